//! Creates that failed because the object was there already.

use std::{collections::BTreeSet, sync::LazyLock};

use regex_lite::Regex;
use unmoor_core::base::text::pattern;
use unmoor_core::terraform::{Log, address};

use crate::command::Subcommand;
use crate::context::Context;
use crate::finding::{Advice, Cause, Finding};
use crate::hcl;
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

pub fn explain(context: &Context, planned: &[&ResourceChange], log: &Log) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen: BTreeSet<String> = BTreeSet::new();
    for error in &log.errors {
        let Some(address) = &error.address else { continue };
        if !is_collision(error) || !address::is_valid(address) || seen.contains(address) {
            continue;
        }
        seen.insert(address.clone());
        let change = planned
            .iter()
            .copied()
            .find(|change| change.address == *address && change.deposed.is_none());
        // An import would put one object in the state twice, and the destroy of the old one would delete it.
        let is_created_first = log.created_first.contains(address)
            || change.is_some_and(|change| change.change.actions == [Action::Create, Action::Delete]);
        if is_created_first {
            findings.push(Finding::new(Cause::CollidesWithItself, [address]).advise(Advice::DoNotImport));
        } else {
            findings.push(import(context, address, change, &error.text()));
        }
    }
    findings
}

fn import(context: &Context, address: &str, change: Option<&ResourceChange>, message: &str) -> Finding {
    let mut finding = Finding::new(Cause::ExistsOutsideState, [address]);
    if message.contains("BucketAlreadyExists") {
        return finding.advise(Advice::BucketNameTaken);
    }
    // An ID that starts with a dash would be read as an option of the command.
    let id = import_id(address, change, message).filter(|id| !id.starts_with('-') && !context.secrets.are_in(id));
    let command = context.dialect.command(Subcommand::Import {
        address: address.into(),
        id: id.clone(),
    });
    let Some(id) = id else {
        return finding.advise(Advice::FindImportId(command));
    };
    if context.dialect.since(5) {
        finding.hcl = Some(hcl::import(address, &id));
    } else {
        finding.commands.push(command);
    }
    finding.advise(Advice::Import)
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
