//! `unmoor policy`: the least that each helper must be allowed.

use serde_json::{Value, json};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::ids;
use unmoor_core::kinds::Also;
use unmoor_core::permissions::{self, Extras, Grant, Helper};

use super::options::{List, Lists, choice, list_of};
use crate::report::outcome::Outcome;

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
    /// Also allow patching this webhook configuration, if the controller's chart has a nameOverride
    #[arg(long = "webhook-configuration", value_name = "NAME", value_parser = ids::identifier, requires = "rbac")]
    webhook_configurations: Vec<String>,
    /// Accepted for uniformity: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options) -> Result<Outcome> {
    let helpers = options.helpers.items();
    let document = if options.rbac {
        cluster_role(&helpers, &options)?
    } else {
        iam_policy(&helpers, &options)
    };
    Ok(Outcome::text(Exit::Done, &format!("{document:#}")))
}

fn iam_policy(helpers: &[Helper], options: &Options) -> Value {
    let mut actions = permissions::actions(helpers, options.extras, &options.also.items());
    let vpc_links = actions.remove(&Action::GetVpcLinks.iam_name());
    let mut statements = Vec::new();
    let (changes, reads): (Vec<_>, Vec<_>) = actions.iter().partition(|(_, action)| action.changes_things);
    let (tags, changes): (Vec<_>, Vec<_>) = changes.into_iter().partition(|(_, action)| action.changes_tags());
    for (sid, actions) in [("UnmoorReads", reads), ("UnmoorChanges", changes), ("UnmoorTags", tags)] {
        let names: Vec<&String> = actions.into_iter().map(|(name, _)| name).collect();
        if names.is_empty() {
            continue;
        }
        let mut statement = json!({"Sid": sid, "Effect": "Allow", "Action": names, "Resource": "*"});
        // Where access is granted by tags, the right to write any tag would open far more.
        if sid == "UnmoorTags" {
            statement["Condition"] =
                json!({"ForAllValues:StringLike": {"aws:TagKeys": "unmoor/*"}, "Null": {"aws:TagKeys": "false"}});
        }
        statements.push(statement);
    }
    // API Gateway has one action for all of its reads, among them the values of API keys.
    if let Some(action) = vpc_links {
        statements.push(json!({
            "Sid": "UnmoorReadsVpcLinks",
            "Effect": "Allow",
            "Action": [action.iam_name()],
            "Resource": "arn:*:apigateway:*::/vpclinks",
        }));
    }
    if let Some(arn) = &options.role_arn {
        statements.push(json!({
            "Sid": "UnmoorAssumesRole",
            "Effect": "Allow",
            "Action": ["sts:AssumeRole"],
            "Resource": arn,
        }));
    }
    json!({"Version": "2012-10-17", "Statement": statements})
}

fn cluster_role(helpers: &[Helper], options: &Options) -> Result<Value> {
    let grants = permissions::grants(helpers, options.extras, &options.also.items());
    if grants.is_empty() {
        return Err(Error::bad_input("only cleanup, pre-destroy and why talk to Kubernetes")
            .hint("name one of them, or drop --rbac"));
    }
    if !options.webhook_configurations.is_empty() && !permissions::patches_webhooks(&grants) {
        return Err(Error::bad_input("these helpers patch no webhook configuration")
            .hint("name cleanup, or pre-destroy with --strip-finalizers; or drop --webhook-configuration"));
    }
    let grants = permissions::with_webhook_configurations(grants, &options.webhook_configurations);
    let mut rules: Vec<Value> = grants.chunk_by(is_same_resource).map(rule).collect();
    // Shows that a kubeconfig behind a proxy leads to the right cluster.
    rules.push(json!({"nonResourceURLs": ["/.well-known/openid-configuration"], "verbs": ["get"]}));
    Ok(json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "unmoor"},
        "rules": rules,
    }))
}

fn is_same_resource(a: &Grant, b: &Grant) -> bool {
    (a.kind, a.subresource, &a.name) == (b.kind, b.subresource, &b.name)
}

/// One RBAC rule, for grants that differ only in their verb.
fn rule(grants: &[Grant]) -> Value {
    let first = &grants[0];
    let group = first.kind.resource().group;
    let verbs: Vec<_> = grants.iter().map(|grant| grant.verb).collect();
    let mut rule = json!({"apiGroups": [group], "resources": [first.resource()], "verbs": verbs});
    if let Some(name) = &first.name {
        rule["resourceNames"] = json!([name]);
    }
    rule
}
