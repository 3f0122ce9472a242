//! Objects that look alike and are not the same. After a move between them, the next plan would look clean.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::documents::{CURRENT, addresses, blocks, create, leaves, review_plan};
use crate::finding::FindingKind;

fn with(mut values: Value, shared: &Value) -> Value {
    values
        .as_object_mut()
        .unwrap()
        .extend(shared.as_object().unwrap().clone());
    values
}

#[test]
fn what_many_objects_share_is_no_identity() {
    let region = json!({"region": "eu-west-1"});
    let zone = with(json!({"availability_zone": "eu-west-1b"}), &region);
    let server = with(
        json!({"ami": "ami-0abc", "key_name": "shared", "subnet_id": "subnet-1"}),
        &zone,
    );
    let disk = with(json!({"size": 50, "type": "gp3"}), &zone);
    let vpc = with(json!({"cidr_block": "172.16.0.0/16"}), &region);
    let subnet = with(json!({"cidr_block": "10.9.0.0/24"}), &zone);
    let group = with(json!({"name": "web"}), &region);
    let queue = json!({"name": "jobs"});
    // What both have; the old address and its own values; the new address and its own values.
    let strangers = [
        (
            disk,
            "aws_ebs_volume.disk[\"acme\"]",
            json!({}),
            "aws_ebs_volume.disk[\"globex\"]",
            json!({}),
        ),
        (
            server,
            "aws_instance.jump",
            json!({"instance_type": "t3.nano"}),
            "aws_instance.ledger",
            json!({"instance_type": "r6i.large"}),
        ),
        (
            vpc,
            "aws_vpc.trial",
            json!({"tags": {"Name": "trial"}}),
            "aws_vpc.live",
            json!({"tags": {"Name": "live"}}),
        ),
        (
            subnet,
            "aws_subnet.here",
            json!({"vpc_id": "vpc-1"}),
            "aws_subnet.there",
            json!({"vpc_id": "vpc-2"}),
        ),
        (
            group,
            "aws_security_group.one",
            json!({"vpc_id": "vpc-1"}),
            "aws_security_group.two",
            json!({"vpc_id": "vpc-2"}),
        ),
        (
            queue,
            "aws_sqs_queue.dublin",
            region,
            "aws_sqs_queue.ohio",
            json!({"region": "us-east-2"}),
        ),
    ];
    let mut changes = vec![
        leaves("aws_iam_role.old", json!({"name": "ci"})),
        create("aws_iam_role.new", json!({"name": "ci"})),
    ];
    let mut created = Vec::new();
    for (shared, old, before, new, after) in strangers {
        changes.push(leaves(old, with(before, &shared)));
        changes.push(create(new, with(after, &shared)));
        created.push(new);
    }

    let review = review_plan(CURRENT, &changes);

    assert_eq!(
        addresses(&review, FindingKind::Moved),
        BTreeSet::from(["aws_iam_role.old", "aws_iam_role.new"])
    );
    let written = blocks(&review).concat();
    for address in created {
        assert!(!written.contains(address), "{written}");
    }
}
