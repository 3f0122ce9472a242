//! `unmoor policy`: the least that each helper must be allowed.

use serde_json::{Value, json};

use super::options::{List, Lists, choice, list_of};
use crate::report::outcome::{Exit, Outcome};
use unmoor_core::base::{
    error::{Error, Result},
    ids,
};
use unmoor_core::decisions::permissions::{self, Extras, Helper};
use unmoor_core::model::resource::Also;

#[derive(clap::Args)]
pub struct Options {
    /// subnets, placement, eni-wait, lb-drain, cleanup, sweep, pre-destroy, orphans, why or doctor
    #[arg(value_name = "HELPER", required = true, value_parser = list_of(choice::<Helper>))]
    helpers: Vec<List<Helper>>,
    #[command(flatten)]
    extras: Extras,
    /// sweep, cleanup or orphans runs with --also KIND
    #[arg(long, value_name = "KIND", value_parser = list_of(choice::<Also>))]
    also: Vec<List<Also>>,
    /// Add the statement that lets the caller assume this role
    #[arg(long, value_name = "ARN", value_parser = ids::role_arn)]
    role_arn: Option<String>,
    /// Print the Kubernetes ClusterRole instead (cleanup, pre-destroy, why)
    #[arg(long)]
    rbac: bool,
    /// Accepted for uniformity: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options) -> Result<Outcome> {
    let helpers = options.helpers.items();
    let document = if options.rbac { cluster_role(&helpers, &options)? } else { iam_policy(&helpers, &options) };
    Ok(Outcome::text(Exit::Done, &format!("{document:#}")))
}

fn iam_policy(helpers: &[Helper], options: &Options) -> Value {
    let actions = permissions::actions(helpers, options.extras, &options.also.items());
    let statement = |(sid, changing): (&str, bool)| {
        let names: Vec<_> =
            actions.iter().filter(|(_, action)| action.changes_things() == changing).map(|(name, _)| name).collect();
        (!names.is_empty()).then(|| json!({"Sid": sid, "Effect": "Allow", "Action": names, "Resource": "*"}))
    };
    let assume =
        |arn| json!({"Sid": "UnmoorAssumesRole", "Effect": "Allow", "Action": ["sts:AssumeRole"], "Resource": arn});
    let statements = [("UnmoorReads", false), ("UnmoorChanges", true)].into_iter().filter_map(statement);
    json!({"Version": "2012-10-17", "Statement": statements.chain(options.role_arn.as_ref().map(assume)).collect::<Vec<_>>()})
}

fn cluster_role(helpers: &[Helper], options: &Options) -> Result<Value> {
    let grants = permissions::grants(helpers, options.extras, &options.also.items());
    if grants.is_empty() {
        return Err(Error::bad_input("only cleanup, pre-destroy and why talk to Kubernetes")
            .hint("name one of them, or drop --rbac"));
    }
    let rule = |grants: &[permissions::Grant]| {
        let (resource, verbs) = (grants[0].kind.resource(), grants.iter().map(|grant| grant.verb).collect::<Vec<_>>());
        let mut rule = json!({"apiGroups": [resource.group], "resources": [grants[0].resource()], "verbs": verbs});
        if let Some(name) = grants[0].name {
            rule["resourceNames"] = json!([name]);
        }
        rule
    };
    let mut rules: Vec<Value> =
        grants.chunk_by(|a, b| (a.kind, a.subresource, a.name) == (b.kind, b.subresource, b.name)).map(rule).collect();
    // Shows that a kubeconfig behind a proxy leads to the right cluster.
    rules.push(json!({"nonResourceURLs": ["/.well-known/openid-configuration"], "verbs": ["get"]}));
    Ok(
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "unmoor"}, "rules": rules}),
    )
}
