//! Subnets in a plan: a CIDR block where an ID belongs, and a node group that gives some up.

use std::net::IpAddr;

use serde_json::{Value, json};

use crate::context::Context;
use crate::finding::{Cause, Finding, Mistake};
use crate::hcl;
use crate::input::plan::{Action, Plan, ResourceChange};
use crate::secrets::printable_path;

/// Wherever the AWS provider has one of these, it takes subnet IDs.
const ATTRIBUTES: [&str; 4] = ["subnet_id", "subnet_ids", "vpc_subnet_ids", "vpc_zone_identifier"];
/// `subnets` is a vaguer name, so it counts only in these.
const TYPES_WITH_SUBNETS: [&str; 5] = [
    "aws_alb",
    "aws_batch_compute_environment",
    "aws_ecs_service",
    "aws_elb",
    "aws_lb",
];

pub(crate) fn takes_subnet_ids(name: &str) -> bool {
    ATTRIBUTES.contains(&name)
}

pub(crate) fn is_cidr(text: &str) -> bool {
    text.split_once('/')
        .is_some_and(|(address, length)| address.parse::<IpAddr>().is_ok() && length.parse::<u8>().is_ok())
}

/// The plan has each value as AWS would get it, however it was computed.
pub(crate) fn cidrs_as_ids(context: &Context, plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for resource in plan.changes() {
        let change = &resource.change;
        let may_have_subnets = change.after.mentions("subnet") || change.after.mentions("vpc_zone_identifier");
        if !resource.resource_type.starts_with("aws_") || resource.is(Action::NoOp) || !may_have_subnets {
            continue;
        }
        let after = change.after.parse();
        for path in paths_to_cidrs(&resource.resource_type, &after) {
            let marks = [change.before_sensitive.parse(), change.after_sensitive.parse()];
            let path = printable_path(&path, &marks);
            let mistake = Mistake::CidrAsSubnetId {
                attribute: hcl::path(path),
                value: context.secrets.show(&after, path, &marks),
            };
            findings.push(Finding::new(Cause::Mistake(mistake), [&resource.address]));
        }
    }
    findings
}

/// Nested blocks are lists. A map, such as `tags`, is passed over: its keys are the user's, and mean nothing to AWS.
fn paths_to_cidrs(resource_type: &str, block: &Value) -> Vec<Vec<Value>> {
    let mut paths = Vec::new();
    for (name, value) in block.as_object().into_iter().flatten() {
        let takes_ids = takes_subnet_ids(name) || (name == "subnets" && TYPES_WITH_SUBNETS.contains(&resource_type));
        if takes_ids && holds_cidr(value) {
            paths.push(vec![json!(name)]);
        }
        for (index, nested) in value.as_array().into_iter().flatten().enumerate() {
            for within in paths_to_cidrs(resource_type, nested) {
                let mut path = vec![json!(name), json!(index)];
                path.extend(within);
                paths.push(path);
            }
        }
    }
    paths
}

fn holds_cidr(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_cidr),
        _ => value.as_str().is_some_and(is_cidr),
    }
}

/// This is how a group that got every subnet is put in its zone. Advice to restore the old subnets would undo the fix.
pub(crate) fn narrows_node_group(resource: &ResourceChange) -> bool {
    if resource.resource_type != "aws_eks_node_group" {
        return false;
    }
    let (before, after) = (resource.change.before.parse(), resource.change.after.parse());
    let (Some(old), Some(new)) = (before["subnet_ids"].as_array(), after["subnet_ids"].as_array()) else {
        return false;
    };
    !new.is_empty() && new.len() < old.len() && new.iter().all(|subnet| old.contains(subnet))
}
