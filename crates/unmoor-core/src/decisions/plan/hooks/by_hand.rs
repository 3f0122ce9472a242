//! Clusters and subnets that go with no hook firing, and the command that stands in for the hook.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{CLUSTER, Context, Danger, DangerKind, Hook, danger};
use crate::base::{ids::Arn, shell::Shell};
use crate::model::terraform::plan::{ResourceChange, Verb};

pub(super) fn goes_unguarded(context: &Context, resource: &ResourceChange, hooks: &[Hook]) -> Option<Danger> {
    let is_cluster = resource.kind == CLUSTER;
    if !is_cluster && (resource.kind != "aws_subnet" || hooks.is_empty()) {
        return None;
    }
    let values = resource.change.before.parse();
    let mut guardians: Vec<&Hook> = hooks.iter().filter(|hook| !hook.resource.is(Verb::Create)).collect();
    guardians.retain(|hook| if is_cluster { hook.sweeps(&values) } else { hook.guards_subnet(&values) });
    // A hook that is switched off was switched off on purpose.
    if guardians.iter().any(|hook| hook.silence.is_none()) || (guardians.is_empty() && !is_cluster) {
        return None;
    }
    let pre_destroys = hooks.iter().filter(|hook| is_cluster && hook.precedes(&values));
    let stand_in = StandIn { context, hooks: guardians.iter().copied().chain(pre_destroys).collect(), values: &values };
    let (when, command) = if !is_cluster {
        ("When its deletion hangs", stand_in.eni_wait())
    } else if resource.replaces() && resource.change.after.parse()["name"] == values["name"] {
        // Nothing is swept while a cluster of the name exists, as its successor soon will.
        ("Before the apply", stand_in.for_cluster("pre-destroy", &["keep"]))
    } else {
        ("Beside the apply", stand_in.for_cluster("cleanup", &["keep", "also"]))
    };
    let reason = match guardians.first() {
        Some(hook) => format!("{} {}", hook.resource.address, hook.silence.unwrap_or_default()),
        None => "it has no eks-cleanup hook".into(),
    };
    let fate = if resource.replaces() { "replaced" } else { "deleted" };
    let why = format!("It would be {fate} with no hook firing: {reason}. {when}, run the command by hand.");
    Some(Danger { commands: vec![command], ..danger(DangerKind::HookSkipped, &resource.address, why) })
}

/// Builds a command from the settings of the hooks that it stands in for.
struct StandIn<'a> {
    context: &'a Context<'a>,
    hooks: Vec<&'a Hook<'a>>,
    /// Those of the cluster or subnet.
    values: &'a Value,
}

impl StandIn<'_> {
    /// `None` for a secret.
    fn text(&self, value: &Value) -> Option<String> {
        value.as_str().filter(|text| !self.context.secrets.are_in(text)).map(str::to_owned)
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.text(&self.hooks.first()?.request[key])
    }

    fn shell(&self) -> Shell {
        let own_region = || Some(Arn::parse(self.values["arn"].as_str()?)?.region.into());
        Shell {
            region: self.setting("region").or_else(own_region).unwrap_or("REGION".into()),
            profile: self.setting("profile"),
            role_arn: self.setting("role_arn"),
            endpoint_url: self.setting("endpoint_url"),
        }
    }

    fn eni_wait(&self) -> String {
        let id = self.text(&self.values["id"]).unwrap_or("SUBNET".into());
        self.shell().unmoor("unmoor eni-wait --subnet-id {} --delete-leaked", &[&id])
    }

    /// `lists` are the hooks' inputs to repeat. Without their `keep`, the command would delete what they spare.
    fn for_cluster(&self, job: &str, lists: &[&str]) -> String {
        let vpc_id = self.setting("vpc_id").or_else(|| self.text(&self.values["vpc_config"][0]["vpc_id"]));
        let mut command = format!("unmoor {job} --vpc-id {{}} --cluster-name {{}} --yes");
        let mut values = vec![vpc_id.unwrap_or("VPC".into()), self.text(&self.values["name"]).unwrap_or("NAME".into())];
        for list in lists {
            let entries = self.hooks.iter().filter_map(|hook| hook.request[list].as_array()).flatten();
            // An entry that cannot be shown makes the command fail until it is filled in.
            for entry in entries.map(|entry| self.text(entry).unwrap_or("<sensitive>".into())).collect::<BTreeSet<_>>()
            {
                command += &format!(" --{list} {{}}");
                values.push(entry);
            }
        }
        self.shell().unmoor(&command, &values.iter().map(String::as_str).collect::<Vec<_>>())
    }
}
