//! Creates that failed because the object was there already.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex_lite::Regex;
use unmoor_core::base::text::pattern;
use unmoor_core::terraform::{Log, address};

use crate::context::Context;
use crate::edit::{Edit, Proposal};
use crate::finding::{Advice, Cause, Finding};
use crate::input::{
    errors::is_collision,
    plan::{Action, ResourceChange},
};

/// Azure and Google quote the very ID that an import takes.
static QUOTED_ID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"resource with the ID "([^"]+)" already exists"#,
        r#"|[ '"\[](projects/[^\s'"\]]+)['"\]]? already exists"#,
        r#"|"resourceName": ?"(projects/[^\s"]+)""#,
    ))
});
static AWS_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)creating [\w -]+ \(([^()\s]+)\)"));
static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"namespaces "([\w-]+)" already exists"#));

/// Types whose import ID is the name in the provider's "creating X (NAME)". For others that would be a wrong ID.
const IMPORTED_BY_NAME: [&str; 22] = [
    "aws_cloudwatch_log_group",
    "aws_db_instance",
    "aws_db_parameter_group",
    "aws_db_subnet_group",
    "aws_dynamodb_table",
    "aws_ecr_repository",
    "aws_eks_access_entry",
    "aws_eks_addon",
    "aws_eks_cluster",
    "aws_eks_fargate_profile",
    "aws_eks_node_group",
    "aws_elasticache_subnet_group",
    "aws_iam_group",
    "aws_iam_instance_profile",
    "aws_iam_role",
    "aws_iam_user",
    "aws_key_pair",
    "aws_kms_alias",
    "aws_lambda_function",
    "aws_rds_cluster",
    "aws_s3_bucket",
    "aws_ssm_parameter",
];

/// A creation that failed because the object exists.
struct Collision<'a> {
    address: &'a str,
    change: Option<&'a ResourceChange<'a>>,
    message: String,
}

fn collisions<'a>(planned: &[&'a ResourceChange<'a>], log: &'a Log) -> Vec<Collision<'a>> {
    let mut collisions = Vec::new();
    let mut seen = HashSet::new();
    for error in &log.errors {
        let Some(address) = error.address.as_deref() else {
            continue;
        };
        if !is_collision(error) || !address::is_valid(address) || !seen.insert(address) {
            continue;
        }
        let change = planned
            .iter()
            .copied()
            .find(|change| change.address == address && change.deposed.is_none());
        if !change.is_some_and(is_settled) {
            collisions.push(Collision {
                address,
                change,
                message: error.text(),
            });
        }
    }
    collisions
}

/// Since the error, an object has been moved or imported to the address.
fn is_settled(resource: &ResourceChange) -> bool {
    let was_moved = resource.previous_address.is_some() && !resource.has_implied_move();
    was_moved || resource.change.importing.is_some() || resource.is(Action::NoOp) || resource.is(Action::Update)
}

/// The old and the new address of each object of this state that a creation collided with.
pub fn with_own_objects(context: &Context, planned: &[&ResourceChange], log: &Log) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for collision in collisions(planned, log) {
        let Some(id) = import_id(collision.address, collision.change, &collision.message) else {
            continue;
        };
        for holder in context.stored.holders_of(collision.address, &id) {
            pairs.push((holder.to_owned(), collision.address.to_owned()));
        }
    }
    pairs
}

/// `moving` holds the addresses that other findings bring an object to.
pub fn explain(context: &Context, planned: &[&ResourceChange], log: &Log, moving: &HashSet<&str>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for collision in collisions(planned, log) {
        let Collision { address, change, .. } = collision;
        // An import would put one object in the state twice, and the destroy of the old one would delete it.
        let is_created_first = log.created_first.contains(address)
            || change.is_some_and(|change| change.change.actions == [Action::Create, Action::Delete]);
        if is_created_first {
            findings.push(Finding::new(Cause::CollidesWithItself, [address]).advise(Advice::DoNotImport));
        } else if !moving.contains(address) {
            findings.push(import(context, address, change, &collision.message));
        }
    }
    findings
}

fn import(context: &Context, address: &str, change: Option<&ResourceChange>, message: &str) -> Finding {
    if message.contains("BucketAlreadyExists") {
        return Finding::new(Cause::ExistsOutsideState, [address]).advise(Advice::BucketNameTaken);
    }
    let id = import_id(address, change, message);
    let holders = context.stored.holders_of(address, id.as_deref().unwrap_or_default());
    let id = id.filter(|id| context.may_print_id(id));
    let (cause, advice) = match holders.first() {
        Some(holder) => (Cause::ExistsInState(String::from(*holder)), Advice::MoveInstead),
        None if id.is_none() => (Cause::ExistsOutsideState, Advice::FindImportId),
        None if context.stored.is_hidden() => (Cause::ExistsOutsideState, Advice::MoveInstead),
        None => (Cause::ExistsOutsideState, Advice::Import),
    };
    let takes_a_block = id.is_some() && context.dialect.since(5);
    let edits = vec![Edit::Import {
        address: address.into(),
        id,
    }];
    let proposal = if takes_a_block {
        Proposal::Blocks(edits)
    } else {
        Proposal::Commands(edits)
    };
    Finding::new(cause, [address]).advise(advice).propose(proposal)
}

fn import_id(address: &str, change: Option<&ResourceChange>, message: &str) -> Option<String> {
    let block = address::without_keys(address);
    let resource_type = block.rsplit('.').nth(1).unwrap_or_default();
    // Google's error does not name the bucket, but the plan does.
    if resource_type == "google_storage_bucket"
        && let Some(change) = change
    {
        let after = change.change.after.parse();
        if let Some(name) = after["name"].as_str() {
            return Some(name.to_owned());
        }
    }
    let pattern = match resource_type {
        "kubernetes_namespace" | "kubernetes_namespace_v1" => &NAMESPACE,
        _ if IMPORTED_BY_NAME.contains(&resource_type) => &AWS_NAME,
        _ => &QUOTED_ID,
    };
    Some(
        pattern
            .captures(message)?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str()
            .to_owned(),
    )
}
