//! A state tells what Terraform manages from what it does not.

use serde_json::{Value, json};

use super::{OTHER_SUBNET, OWNED, SUBNET, Scene, VPC, delete_security_group, push};
use crate::eni_owner::tests::{balancer_arn, detached, plain};
use crate::guard::Condition;
use crate::kinds::vpc::{PartKind, RouteTable};
use crate::remedy::Remedy;
use crate::terraform::state::{Managed, StateDocument};
use crate::why::{Advice, Finding, SubjectKind};

/// Its address is `module.net.TYPE.this["ID"]`.
fn resource(mode: &str, kind: &str, id: &str) -> Value {
    let instance = json!({"index_key": id, "attributes": {"id": id}});
    json!({"module": "module.net", "mode": mode, "type": kind, "name": "this", "instances": [instance]})
}

fn state(resources: &[Value]) -> Managed {
    let text = json!({"version": 4, "resources": resources}).to_string();
    serde_json::from_str::<StateDocument>(&text)
        .unwrap()
        .into_resources()
        .map(|resources| Managed::of(&resources))
        .unwrap()
}

fn crowded_vpc() -> Scene {
    let mut scene = Scene::new();
    scene.add_security_group("sg-nodes", &[OWNED]);
    scene.add_security_group("sg-only-read", &[]);
    scene.add_part(PartKind::InternetGateway, "igw-1");
    push(
        &mut scene.network.contents.route_tables,
        RouteTable {
            id: "rtb-1".into(),
            ..RouteTable::default()
        },
    );
    scene.add_nat_gateway("nat-1");
    let balancer = scene.add_balancer("app/own/1", &[]);
    scene.protect(&balancer);
    scene.add_instance("i-1", SUBNET, &[]);
    scene.add_eni("eni-stray", detached(plain("")));
    scene
}

fn deletions_of_parts() -> [Remedy; 5] {
    [
        Remedy::DeleteSubnet(SUBNET.into()),
        Remedy::DeleteSubnet(OTHER_SUBNET.into()),
        Remedy::DeleteRouteTable("rtb-1".into()),
        Remedy::DeletePart {
            kind: PartKind::InternetGateway,
            id: "igw-1".into(),
        },
        Remedy::DeletePart {
            kind: PartKind::NatGateway,
            id: "nat-1".into(),
        },
    ]
}

#[test]
fn without_a_state_the_networks_own_parts_may_be_terraforms() {
    let answer = crowded_vpc().why_blocked(SubjectKind::Vpc, VPC);

    for remedy in deletions_of_parts() {
        answer.assert_withholds(remedy, Condition::NotTerraforms);
    }
}

#[test]
fn another_stacks_state_does_not_make_strangers_of_the_networks_parts() {
    let another_network = [("aws_vpc", "vpc-other"), ("aws_subnet", "subnet-elsewhere")];
    let the_clusters_layer = [("aws_security_group", "sg-nodes"), ("aws_instance", "i-1")];
    for managed in [another_network, the_clusters_layer] {
        let mut resources = Vec::from(managed.map(|(kind, id)| resource("managed", kind, id)));
        resources.push(resource("data", "aws_vpc", VPC));
        let scene = Scene {
            state: Some(state(&resources)),
            ..crowded_vpc()
        };

        let answer = scene.why_blocked(SubjectKind::Vpc, VPC);

        for remedy in deletions_of_parts() {
            answer.assert_withholds(remedy, Condition::InNoOtherState);
        }
    }
}

#[test]
fn a_state_in_which_only_the_vpc_is_left_makes_strangers_of_its_parts() {
    let scene = Scene {
        state: Some(state(&[resource("managed", "aws_vpc", VPC)])),
        ..crowded_vpc()
    };

    let runnable = scene.why_blocked(SubjectKind::Vpc, VPC).runnable();

    for remedy in deletions_of_parts() {
        assert!(runnable.contains(&remedy), "{remedy:?} in {runnable:#?}");
    }
}

#[test]
fn what_is_in_the_state_is_labelled_and_only_strangers_get_commands() {
    let balancer = balancer_arn("app/own/1");
    let managed = [
        ("aws_subnet", SUBNET),
        ("aws_security_group", "sg-nodes"),
        ("aws_internet_gateway", "igw-1"),
        ("aws_route_table", "rtb-1"),
        ("aws_nat_gateway", "nat-1"),
        ("aws_lb", balancer.as_str()),
        ("aws_instance", "i-1"),
    ];
    let mut resources = Vec::from(managed.map(|(kind, id)| resource("managed", kind, id)));
    resources.push(resource("data", "aws_security_group", "sg-only-read"));
    let scene = Scene {
        state: Some(state(&resources)),
        ..crowded_vpc()
    };

    let answer = scene.why_blocked(SubjectKind::Vpc, VPC);

    for (kind, id) in managed {
        let address = format!("module.net.{kind}.this[\"{id}\"]");
        let node = answer
            .nodes()
            .into_iter()
            .find(|node| node.address.as_ref() == Some(&address));
        assert_eq!(
            node.and_then(|node| node.advice.clone()),
            Some(Advice::Terraforms),
            "{address}"
        );
    }
    let of_strangers = [
        Remedy::DeleteEni("eni-stray".into()),
        Remedy::DeleteSubnet(OTHER_SUBNET.into()),
        delete_security_group("sg-only-read"),
    ];
    assert_eq!(answer.runnable(), of_strangers);
    assert_eq!(answer.runnable_waits(), []);
    answer.assert_withholds(Remedy::UnprotectLoadBalancer(balancer), Condition::NotInConfiguration);
    assert_eq!(
        answer.remedies().len(),
        of_strangers.len() + 1,
        "{:#?}",
        answer.commands
    );
}

#[test]
fn a_vpc_that_holds_only_what_terraform_manages_is_clear() {
    let subnets = [SUBNET, OTHER_SUBNET].map(|id| resource("managed", "aws_subnet", id));
    let scene = Scene {
        state: Some(state(&subnets)),
        ..Scene::new()
    };

    let answer = scene.ask(&[(SubjectKind::Vpc, VPC)]);

    assert_eq!(answer.status, Finding::Clear);
    assert!(answer.commands.is_empty(), "{:#?}", answer.commands);
}
