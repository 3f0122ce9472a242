//! unmoor's hooks, and the clusters that they serve, as a plan shows them.

use std::collections::HashSet;

use serde_json::Value;
use unmoor_core::terraform::address;

use crate::context::Context;
use crate::danger::SkipReason;
use crate::input::plan::{Action, RawJson, ResourceChange, StateResource};

pub const CLUSTER: &str = "aws_eks_cluster";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookKind {
    Cleanup,
    PreDestroy,
    EniWait,
}

/// A `terraform_data` whose destroy-time provisioner runs unmoor.
pub struct Hook<'p> {
    pub kind: HookKind,
    pub address: &'p str,
    /// This plan creates it.
    pub is_new: bool,
    pub request: Value,
    /// What this plan makes of the request; `null` if the hook goes.
    pub planned_request: Value,
    /// `None` if its provisioner runs in this plan.
    pub skip_reason: Option<SkipReason>,
}

/// A cluster of the state.
pub struct Cluster<'p> {
    pub resource: &'p StateResource<'p>,
    pub values: Value,
    pub is_destroyed: bool,
}

impl<'p> Hook<'p> {
    pub fn of(context: &Context, resource: &'p ResourceChange<'p>, tainted: &HashSet<&str>) -> Option<Self> {
        let values = if resource.is(Action::Create) {
            resource.change.after
        } else {
            resource.change.before
        };
        let (kind, request) = read_request(&resource.resource_type, values)?;
        let skip_reason = if !resource.destroys() {
            Some(SkipReason::Stays)
        } else if tainted.contains(resource.address.as_str()) || resource.reason() == "replace_because_tainted" {
            Some(SkipReason::Tainted)
        } else if !context.is_declared(&resource.address) {
            Some(SkipReason::BlockDeleted)
        } else if resource.change.actions.first() == Some(&Action::Create) || resource.deposed.is_some() {
            Some(SkipReason::CreateBeforeDestroy)
        } else {
            None
        };
        Some(Self {
            kind,
            address: &resource.address,
            is_new: resource.is(Action::Create),
            request,
            planned_request: resource.change.after.parse()["input"].take(),
            skip_reason,
        })
    }

    /// For a resource that the plan does not mention, as happens with `-target`.
    pub fn untargeted(resource: &'p StateResource<'p>) -> Option<Self> {
        let (kind, request) = read_request(&resource.resource_type, resource.values)?;
        Some(Self {
            kind,
            address: &resource.address,
            is_new: false,
            request,
            planned_request: Value::Null,
            skip_reason: Some(SkipReason::NotTargeted),
        })
    }

    /// Whether pre-destroy counts the node group or Fargate profile as Terraform's.
    pub fn manages(&self, compute: &StateResource) -> bool {
        let (list, name) = match compute.resource_type.as_str() {
            "aws_eks_node_group" => ("managed_node_groups", "node_group_name"),
            _ => ("managed_fargate_profiles", "fargate_profile_name"),
        };
        let Some(entries) = self.request[list].as_array() else {
            return true;
        };
        let values = compute.values.parse();
        let name = values[name].as_str().unwrap_or_default();
        // An entry may be the provider's ID, `cluster:name`.
        entries
            .iter()
            .filter_map(|entry| entry.as_str()?.rsplit(':').next())
            .any(|prefix| name.starts_with(prefix))
    }

    pub fn is_enabled(&self) -> bool {
        self.request["enabled"] != false
    }

    /// Whether this input of the hook is the ID, or a list with it.
    pub fn lists(&self, input: &str, id: &Value) -> bool {
        let given = &self.request[input];
        !id.is_null() && (given == id || given.as_array().is_some_and(|ids| ids.contains(id)))
    }

    pub fn cleans_up_after(&self, cluster: &Value) -> bool {
        let takes_all = self.request["cluster_names"].as_array().is_none_or(Vec::is_empty);
        let in_vpc = self.lists("vpc_id", &cluster["vpc_config"][0]["vpc_id"]);
        self.kind == HookKind::Cleanup && (self.lists("cluster_names", &cluster["name"]) || (takes_all && in_vpc))
    }

    pub fn is_pre_destroy_of(&self, cluster: &Value) -> bool {
        self.kind == HookKind::PreDestroy && self.lists("cluster_name", &cluster["name"])
    }

    pub fn clears_subnet(&self, subnet: &Value) -> bool {
        let in_vpc = self.lists("vpc_id", &subnet["vpc_id"]) || self.lists("vpc_ids", &subnet["vpc_id"]);
        self.kind != HookKind::PreDestroy && (in_vpc || self.lists("subnet_ids", &subnet["id"]))
    }
}

pub fn depends_on(resource: &StateResource, other: &str) -> bool {
    resource
        .depends_on
        .mentions(&format!("\"{}\"", address::without_keys(other)))
}

fn read_request(resource_type: &str, values: RawJson) -> Option<(HookKind, Value)> {
    if resource_type != "terraform_data" || !values.mentions("\"format_version\"") {
        return None;
    }
    let request = values.parse()["input"].take();
    let kind = match request["hook"].as_str()? {
        "eks-cleanup" => HookKind::Cleanup,
        "eks-pre-destroy" => HookKind::PreDestroy,
        "eni-wait" => HookKind::EniWait,
        _ => return None,
    };
    Some((kind, request))
}
