//! Clusters and subnets that go with no hook firing, and the command that stands in for the hook.

use itertools::Itertools;
use serde_json::Value;
use unmoor_core::base::ids::Arn;
use unmoor_core::guard::{Guard, Mandate};
use unmoor_core::remedy::{self, Remedy};

use super::resources::{CLUSTER, Hook};
use crate::command::{Command, HookInputs};
use crate::context::Context;
use crate::danger::{Danger, Fate, Hazard, Moment, SkippedHook};
use crate::input::plan::ResourceChange;

const SENSITIVE: &str = "<sensitive>";

pub(super) fn goes_without_hook(context: &Context, resource: &ResourceChange, hooks: &[Hook]) -> Option<Danger> {
    let is_cluster = resource.resource_type == CLUSTER;
    if !is_cluster && (resource.resource_type != "aws_subnet" || hooks.is_empty()) {
        return None;
    }
    let values = resource.change.before.parse();
    let serves_it = |hook: &&Hook| {
        if is_cluster {
            hook.cleans_up_after(&values)
        } else {
            hook.clears_subnet(&values)
        }
    };
    let (new_hooks, mut own_hooks): (Vec<&Hook>, Vec<&Hook>) =
        hooks.iter().filter(serves_it).partition(|hook| hook.is_new);
    // This counts a hook with `enabled = false` as firing: it was switched off on purpose.
    if own_hooks.iter().any(|hook| hook.skip_reason.is_none()) || (own_hooks.is_empty() && !is_cluster) {
        return None;
    }
    let skipped = own_hooks.first().and_then(|hook| {
        Some(SkippedHook {
            address: hook.address.into(),
            reason: hook.skip_reason?,
        })
    });

    if is_cluster {
        own_hooks.extend(hooks.iter().filter(|hook| hook.is_pre_destroy_of(&values)));
    }
    // They cannot fire in this apply, and still say what is to be kept.
    own_hooks.extend(new_hooks);
    let stand_in = StandIn {
        context,
        hooks: own_hooks,
        values: &values,
    };
    let cluster = stand_in.unless_secret(&values["name"]).unwrap_or("NAME".into());
    let vpc_id = stand_in.vpc_id().unwrap_or("VPC".into());
    let guard = Guard::without_snapshot(Mandate::Advice {
        doomed: [cluster.clone()].into(),
    });
    let (run_by_hand, run) = if !is_cluster {
        let subnet_id = stand_in.unless_secret(&values["id"]).unwrap_or("SUBNET".into());
        (
            Moment::WhenDeletionHangs,
            remedy::Subcommand::DeleteLeakedEnis { subnet_id },
        )
    } else if resource.replaces() && resource.change.after.parse()["name"] == values["name"] {
        // Cleanup deletes nothing while a cluster of the name exists, as its successor soon will.
        (
            Moment::BeforeApply,
            remedy::Subcommand::PreDestroy {
                cluster,
                vpc_id,
                strip_finalizers: false,
            },
        )
    } else {
        (
            Moment::BesideApply,
            remedy::Subcommand::Cleanup {
                cluster,
                vpc_id,
                also: stand_in.entries("also"),
            },
        )
    };
    let fate = if resource.replaces() {
        Fate::Replaced
    } else {
        Fate::Destroyed
    };
    Some(Danger {
        address: resource.address.clone(),
        hazard: Hazard::NoHookFires {
            fate,
            hook: skipped,
            run_by_hand,
        },
        commands: vec![Command::Unmoor(
            Box::new(guard.judge(Remedy::Run(run))),
            stand_in.inputs(),
        )],
    })
}

/// Gives a command the inputs of the hooks that it stands in for.
struct StandIn<'a> {
    context: &'a Context<'a>,
    hooks: Vec<&'a Hook<'a>>,
    /// Those of the cluster or subnet.
    values: &'a Value,
}

impl StandIn<'_> {
    fn unless_secret(&self, value: &Value) -> Option<String> {
        value
            .as_str()
            .filter(|text| !self.context.secrets.are_in(text))
            .map(str::to_owned)
    }

    /// Left out, a secret profile or role would let the command run under whatever credentials the shell has.
    fn input(&self, name: &str) -> Option<String> {
        let value = &self.hooks.first()?.request[name];
        value
            .is_string()
            .then(|| self.unless_secret(value).unwrap_or(SENSITIVE.into()))
    }

    /// If a secret entry were left out of `keep`, the command would delete what the hook keeps.
    /// Its placeholder is no valid entry, so the command fails until that is filled in.
    fn entries(&self, list: &str) -> Vec<String> {
        let requests = self
            .hooks
            .iter()
            .flat_map(|hook| [&hook.request, &hook.planned_request]);
        let entries = requests.filter_map(|request| request[list].as_array()).flatten();
        entries
            .map(|entry| self.unless_secret(entry).unwrap_or(SENSITIVE.into()))
            .sorted()
            .dedup()
            .collect()
    }

    fn vpc_id(&self) -> Option<String> {
        self.input("vpc_id")
            .or_else(|| self.unless_secret(&self.values["vpc_config"][0]["vpc_id"]))
    }

    fn inputs(&self) -> HookInputs {
        let arn = self.values["arn"].as_str().and_then(Arn::parse);
        let account_in_arn = arn.as_ref().map(|arn| arn.account.to_owned());
        HookInputs {
            account_id: self.input("account_id").or(account_in_arn),
            region: self
                .input("region")
                .unwrap_or_else(|| arn.map_or("REGION", |arn| arn.region).into()),
            profile: self.input("profile"),
            endpoint_url: self.input("endpoint_url"),
            role_arn: self.input("role_arn"),
            keep: self.entries("keep"),
        }
    }
}
