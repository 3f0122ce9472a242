//! unmoor's own hooks: those that would fire at the wrong time, fail to fire, or deadlock.

mod by_hand;
mod firing;
mod wiring;

use std::collections::HashSet;

use serde_json::Value;

use super::{Context, Danger, DangerKind};
use crate::model::terraform::plan::{Plan, ResourceChange, Stored, Verb};

const CLUSTER: &str = "aws_eks_cluster";
const COMPUTE: [&str; 2] = ["aws_eks_node_group", "aws_eks_fargate_profile"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Job {
    Cleanup,
    PreDestroy,
    EniWait,
}

struct Hook<'p> {
    job: Job,
    resource: &'p ResourceChange<'p>,
    request: Value,
    /// Why its provisioner does not run in this plan; `None` if it does.
    silence: Option<&'static str>,
}

/// A cluster of the state.
struct Cluster<'p> {
    stored: &'p Stored<'p>,
    values: Value,
    is_doomed: bool,
}

impl<'p> Hook<'p> {
    fn of(context: &Context, resource: &'p ResourceChange<'p>, tainted: &HashSet<&str>) -> Option<Self> {
        let values = if resource.is(Verb::Create) { resource.change.after } else { resource.change.before };
        if resource.kind != "terraform_data" || !values.mentions("\"format_version\"") {
            return None;
        }
        let request = values.parse()["input"].take();
        let job = match request["hook"].as_str()? {
            "eks-cleanup" => Job::Cleanup,
            "eks-pre-destroy" => Job::PreDestroy,
            "eni-wait" => Job::EniWait,
            _ => return None,
        };
        let silence = if !resource.destroys() {
            Some("stays in this plan")
        } else if tainted.contains(resource.address.as_str()) || resource.reason() == "replace_because_tainted" {
            Some("is tainted, and Terraform runs no provisioner of a tainted resource")
        } else if !context.is_declared(&resource.address) {
            Some("has had its block deleted, and its provisioner with it")
        } else if resource.change.actions.first() == Some(&Verb::Create) || resource.deposed.is_some() {
            Some("is replaced with create_before_destroy, which skips its provisioner")
        } else {
            None
        };
        Some(Self { job, resource, request, silence })
    }

    fn is_enabled(&self) -> bool {
        self.request["enabled"] != false
    }

    fn lists(&self, key: &str, id: &Value) -> bool {
        !id.is_null() && (self.request[key] == *id || self.request[key].as_array().is_some_and(|ids| ids.contains(id)))
    }

    /// Whether it deletes what this cluster leaves.
    fn sweeps(&self, cluster: &Value) -> bool {
        let takes_all = self.request["cluster_names"].as_array().is_none_or(Vec::is_empty);
        let in_vpc = self.lists("vpc_id", &cluster["vpc_config"][0]["vpc_id"]);
        self.job == Job::Cleanup && (self.lists("cluster_names", &cluster["name"]) || (takes_all && in_vpc))
    }

    fn precedes(&self, cluster: &Value) -> bool {
        self.job == Job::PreDestroy && self.lists("cluster_name", &cluster["name"])
    }

    fn guards_subnet(&self, subnet: &Value) -> bool {
        let in_vpc = self.lists("vpc_id", &subnet["vpc_id"]) || self.lists("vpc_ids", &subnet["vpc_id"]);
        self.job != Job::PreDestroy && (in_vpc || self.lists("subnet_ids", &subnet["id"]))
    }
}

fn danger(kind: DangerKind, address: &str, why: String) -> Danger {
    Danger { kind, address: address.into(), why, commands: Vec::new() }
}

pub fn judge(context: &Context, plan: &Plan, planned: &[&ResourceChange]) -> Vec<Danger> {
    let mut stored = plan.stored();
    stored.retain(|resource| resource.mode == "managed");
    let tainted = stored.iter().filter(|resource| resource.tainted).map(|resource| resource.address.as_str()).collect();
    let hooks: Vec<Hook> = planned.iter().filter_map(|resource| Hook::of(context, resource, &tainted)).collect();
    let destroyed: Vec<&ResourceChange> = planned.iter().copied().filter(|change| change.destroys()).collect();
    let mut clusters = Vec::new();
    for stored in stored.iter().filter(|resource| resource.kind == CLUSTER) {
        let is_doomed = destroyed.iter().any(|change| change.address == stored.address);
        clusters.push(Cluster { stored, values: stored.values.parse(), is_doomed });
    }

    let mut dangers = Vec::new();
    let scene = firing::Scene { hooks: &hooks, clusters: &clusters, stored: &stored, planned };
    for hook in hooks.iter().filter(|hook| hook.silence.is_none() && hook.is_enabled()) {
        dangers.extend(scene.judge(hook));
    }
    dangers.extend(destroyed.iter().filter_map(|change| by_hand::goes_unguarded(context, change, &hooks)));
    for hook in hooks.iter().filter(|hook| hook.job != Job::PreDestroy && hook.is_enabled()) {
        dangers.extend(wiring::deadlocks(hook, &stored, &clusters, &plan.configuration.root_module));
    }
    dangers
}
