//! The records in a zone that is to go.

use std::collections::BTreeMap;

use super::{SUBNET, Scene, VPC, sweep};
use crate::base::fact::{Fact, Gap};
use crate::guard::Condition;
use crate::kinds::dns_record::{self, DnsRecord};
use crate::remedy::{Remedy, Subcommand};
use crate::scenes::items;
use crate::snapshot::Located;
use crate::why::{Answer, Question, Subject, SubjectKind, explain};

const HOST: &str = "web-1.eu-west-1.elb.amazonaws.com";

fn alias(host: &str) -> DnsRecord {
    DnsRecord {
        zone_id: "Z1".into(),
        name: "shop.example.com".into(),
        record_type: "A".into(),
        hosts: vec![host.into()],
        ..DnsRecord::default()
    }
}

fn ownership() -> DnsRecord {
    DnsRecord {
        name: "a-shop.example.com".into(),
        record_type: "TXT".into(),
        hosts: Vec::new(),
        heritage_values: 1,
        ..alias("")
    }
}

/// Asks about the subnet and the zone.
fn ask(scene: &Scene, records: &[DnsRecord], balancers: Fact<BTreeMap<String, String>>) -> Answer {
    let mut subjects = vec![Subject::new(SubjectKind::Subnet, SUBNET.into())];
    let mut snapshot = scene.snapshot(&subjects);
    let zone = Subject::new(SubjectKind::HostedZone, "Z1".into());
    let located = Located::HostedZone(records.to_vec());
    snapshot.subjects.insert(zone.key(), Fact::Known(Some(located)));
    snapshot.balancers_in_zones = balancers;
    subjects.push(zone);
    let question = Question {
        subjects,
        ..Question::default()
    };
    explain(&question, &snapshot)
}

#[test]
fn the_sweep_takes_the_records_of_external_dns_along() {
    let mut scene = Scene::new();
    scene.add_ingress();
    items(&mut scene.network.load_balancers)[0].dns_name = HOST.into();
    let listed = || Fact::Known(BTreeMap::from([(HOST.to_owned(), VPC.to_owned())]));
    let with_records = Remedy::Run(Subcommand::Sweep {
        cluster: "prod".into(),
        vpc_id: VPC.into(),
        also: vec![dns_record::ALSO],
    });

    assert_eq!(
        ask(&scene, &[alias(HOST), ownership()], listed()).remedies(),
        [with_records]
    );
    assert_eq!(ask(&scene, &[alias(HOST)], listed()).remedies(), [sweep()]);
}

#[test]
fn a_record_whose_load_balancer_is_not_found_may_serve_another_account() {
    let scene = Scene::new();
    let none = || Fact::Known(BTreeMap::new());
    let dangling = vec![alias(HOST), ownership()];

    let by_hand = vec![alias(HOST)];
    let of_other_region = vec![alias("web-1.elb.us-east-2.amazonaws.com"), ownership()];
    for records in [dangling.clone(), by_hand, of_other_region] {
        let answer = ask(&scene, &records, none());
        let condition = Condition::HostIsGone(records[0].hosts[0].clone());
        answer.assert_withholds(Remedy::DeleteDnsRecords(records), condition);
    }

    let denied = Fact::Unknown(Gap::Denied("elasticloadbalancing:DescribeLoadBalancers".into()));
    assert_eq!(ask(&scene, &dangling, denied).remedies(), []);
    let elsewhere = [alias("shop.example.net"), ownership()];
    assert_eq!(ask(&scene, &elsewhere, none()).remedies(), []);
}

#[test]
fn the_record_of_a_live_clusters_load_balancer_gets_no_command() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    scene.add_ingress();
    items(&mut scene.network.load_balancers)[0].dns_name = HOST.into();
    let listed = Fact::Known(BTreeMap::from([(HOST.to_owned(), VPC.to_owned())]));

    let answer = ask(&scene, &[alias(HOST), ownership()], listed);

    assert!(answer.trees[1].blocks());
    assert!(answer.trees[1].all().iter().all(|node| node.steps.is_empty()));
}
