//! Each kind of resource, against each reason to stay.

use super::leftovers;
use crate::base::tags::Tags;
use crate::guard::Guard;
use crate::guard::ruling::{Condition, Ground, Ruling};
use crate::guard::scope::Scope;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::outside_vpc::OutsideVpc;
use crate::kinds::security_group::NlbRule;
use crate::kinds::{Phase, ResourceKind};
use crate::remedy::Remedy;
use crate::scenes::{self, HERE, Make, build_all, items, ours};
use crate::snapshot::{Network, Snapshot};

struct Case {
    snapshot: Snapshot,
    id: String,
    remedy: Remedy,
}

/// One of prod's, with these tags too. `None` for a kind that has no deletion of its own to judge.
fn case(kind: ResourceKind, tags: &Tags) -> Option<Case> {
    let make = match kind {
        ResourceKind::Cluster | ResourceKind::Object(_) => return None,
        ResourceKind::ClassicLoadBalancer => Make::ClassicLb,
        ResourceKind::TargetGroup => Make::TargetGroup,
        ResourceKind::Instance => Make::KarpenterNode,
        ResourceKind::Eni => Make::CniEni,
        ResourceKind::SecurityGroup => Make::FrontendGroup,
        ResourceKind::LoadBalancer
        | ResourceKind::DnsRecord
        | ResourceKind::NlbRule
        | ResourceKind::NodeGroup
        | ResourceKind::FargateProfile
        | ResourceKind::Outside(_) => Make::Alb,
    };
    let (mut network, mut ids) = build_all(&[ours(make)]);
    let mut id = ids.remove(0);
    // A record or a rule has no tags, and stays with its load balancer.
    if kind.blocks_vpc() || kind.phase() == Phase::BeforeBalancers {
        last_tags(&mut network, make).0.extend(tags.0.clone());
    }
    let balancer = items(&mut network.load_balancers).last_mut().unwrap();
    (balancer.name, balancer.dns_name) = ("edge".into(), "edge.elb".into());
    let mut snapshot = scenes::snapshot(&network, None);
    snapshot.outside_vpc = leftovers::nothing_outside();
    let remedy = match kind {
        ResourceKind::TargetGroup => Remedy::DeleteTargetGroup(id.clone()),
        ResourceKind::Instance => Remedy::TerminateInstance(id.clone()),
        ResourceKind::Eni => Remedy::DeleteEni(id.clone()),
        ResourceKind::SecurityGroup => Remedy::DeleteSecurityGroup {
            id: id.clone(),
            revoke: Vec::new(),
        },
        ResourceKind::DnsRecord => {
            let record = DnsRecord {
                name: "shop.example".into(),
                hosts: vec!["edge.elb".into()],
                ..Default::default()
            };
            id = record.name.clone();
            Remedy::DeleteDnsRecords(vec![record])
        }
        ResourceKind::NlbRule => {
            let rule = NlbRule {
                group_id: "sg-nodes".into(),
                balancer_name: "edge".into(),
                ..Default::default()
            };
            id = rule.id();
            Remedy::RevokeNlbRule(rule)
        }
        ResourceKind::NodeGroup | ResourceKind::FargateProfile => {
            let mut contents = scenes::compute("main=ACTIVE fargate=ACTIVE");
            items(&mut contents.node_groups)[0].tags = tags.clone();
            items(&mut contents.fargate_profiles)[0].tags = tags.clone();
            snapshot = scenes::snapshot(&network, Some("ACTIVE"));
            snapshot.cluster_contents.insert("prod".into(), contents);
            id = if kind == ResourceKind::NodeGroup {
                "main"
            } else {
                "fargate"
            }
            .into();
            Remedy::DeleteCompute {
                cluster: "prod".into(),
                kind,
                name: id.clone(),
            }
        }
        ResourceKind::Outside(kind) => {
            id = leftovers::add(&mut snapshot, kind, "prod", tags);
            Remedy::DeleteOutside {
                kind,
                id: id.clone(),
                parts: Vec::new(),
            }
        }
        _ => Remedy::DeleteLoadBalancer {
            id: id.clone(),
            unprotect: false,
        },
    };
    Some(Case { snapshot, id, remedy })
}

fn last_tags(network: &mut Network, make: Make) -> &mut Tags {
    match make {
        Make::TargetGroup => &mut items(&mut network.target_groups).last_mut().unwrap().tags,
        Make::KarpenterNode => &mut items(&mut network.instances).last_mut().unwrap().tags,
        Make::CniEni => &mut items(&mut network.enis).last_mut().unwrap().tags,
        Make::FrontendGroup => &mut items(&mut network.security_groups).last_mut().unwrap().tags,
        _ => &mut items(&mut network.load_balancers).last_mut().unwrap().tags,
    }
}

impl Case {
    /// By a teardown of prod that asks for every kind.
    fn ruling(&self, keep: &[&str]) -> Ruling {
        let scope = Scope {
            keep: keep.iter().map(|entry| entry.to_string()).collect(),
            also: ResourceKind::all().filter_map(ResourceKind::also).collect(),
            ..scenes::scope(matches!(self.remedy, Remedy::DeleteCompute { .. }))
        };
        Guard::for_teardown(&scope, &self.snapshot)
            .unwrap()
            .judge(self.remedy.clone())
    }
}

fn cases(tags: &[(&str, &str)]) -> Vec<(ResourceKind, Case)> {
    let tags = tags.iter().copied().collect();
    ResourceKind::all()
        .filter_map(|kind| Some((kind, case(kind, &tags)?)))
        .collect()
}

#[test]
fn what_is_proved_may_go_unless_its_kind_is_only_named() {
    for (kind, case) in cases(&[]) {
        let is_only_named = matches!(kind, ResourceKind::Outside(_)) && kind.also().is_none();
        assert_eq!(
            case.ruling(&[]).allowed().is_some(),
            !is_only_named,
            "{kind:?}: {:?}",
            case.ruling(&[])
        );
    }
}

#[test]
fn keep_forbids_every_kind() {
    for (kind, case) in cases(&[]) {
        assert_eq!(
            case.ruling(&[&case.id]).condition(),
            Some(Condition::Despite(Ground::Kept)),
            "{kind:?}"
        );
    }
}

#[test]
fn the_keep_tag_forbids_every_kind() {
    for (kind, case) in cases(&[("unmoor/keep", "")]) {
        assert!(case.ruling(&[]).objection().is_some(), "{kind:?}");
    }
}

#[test]
fn shared_and_a_rivals_tag_forbid_all_that_could_outlive_the_cluster() {
    for tag in [
        ("kubernetes.io/cluster/prod", "shared"),
        ("kubernetes.io/cluster/green", "owned"),
    ] {
        for (kind, case) in cases(&[tag]) {
            assert_eq!(
                case.ruling(&[]).objection().is_some(),
                kind.phase() != Phase::Cluster,
                "{kind:?} {tag:?}"
            );
        }
    }
}

#[test]
fn what_was_not_read_is_never_allowed() {
    for (kind, mut case) in cases(&[]) {
        case.snapshot.networks.insert(
            HERE.into(),
            Some(Network {
                id: HERE.into(),
                ..Network::default()
            }),
        );
        case.snapshot.outside_vpc = OutsideVpc::default();
        case.snapshot.cluster_contents.clear();
        assert_eq!(case.ruling(&[]).allowed(), None, "{kind:?}");
    }
}
