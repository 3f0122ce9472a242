//! Karpenter's NodeClaims, Nodes and EC2NodeClasses, and the instances behind them.

use std::collections::BTreeSet;

use super::AwsSide;
use crate::base::fact::Gap;
use crate::kinds::object::{NODE_POOL_LABEL, Object, ObjectKind};
use crate::objects;
use crate::snapshot::{ClusterContents, Network};
use crate::teardown::Teardown;

/// Karpenter puts it on an instance once that has joined the cluster.
const NODE_CLAIM_TAG: &str = "karpenter.sh/nodeclaim";

pub(super) fn may_step_in(object: &Object, contents: &ClusterContents, karpenter_may_work: bool) -> Result<bool, Gap> {
    let claims = contents.objects_of(ObjectKind::NodeClaim)?;
    if object.kind == ObjectKind::NodeClass {
        // Its claims go first. A working Karpenter rightly holds a class that live claims still use.
        let mut users = claims.iter().filter(|claim| {
            objects::is_karpenters(claim) && claim.text("/spec/nodeClassRef/name") == Some(&object.name)
        });
        return Ok(!users.any(|claim| claim.deleting || karpenter_may_work));
    }
    if is_auto_modes(object, claims) {
        return Ok(false);
    }
    // A working Karpenter can wait for hours on a disruption budget while it replaces a node. To terminate that node
    // would kill a serving cluster's pods, so unmoor does it only if the NodePool is going too.
    Ok(!karpenter_may_work || pool_is_going(object, contents.objects_of(ObjectKind::NodePool)?))
}

/// Auto Mode's objects have Karpenter's labels and finalizer. EKS runs their controller, out of sight.
fn is_auto_modes(object: &Object, claims: &[Object]) -> bool {
    if object.kind == ObjectKind::NodeClaim {
        return !objects::is_karpenters(object);
    }
    object.labels.get("eks.amazonaws.com/compute-type") == Some("auto")
        || claim_of(object, claims).is_some_and(|claim| !objects::is_karpenters(claim))
}

fn pool_is_going(object: &Object, pools: &[Object]) -> bool {
    let owner = object
        .owners
        .iter()
        .find(|owner| owner.kind == "NodePool")
        .map(|owner| owner.name.as_str());
    let Some(name) = object.labels.get(NODE_POOL_LABEL).or(owner) else {
        return false;
    };
    !pools.iter().any(|pool| pool.name == name && !pool.deleting)
}

/// A provider ID is `aws:///ZONE/INSTANCE`.
fn instance_in_provider_id(object: &Object) -> Option<&str> {
    let provider_id = object.text("/status/providerID").or(object.text("/spec/providerID"))?;
    provider_id.strip_prefix("aws://")?.rsplit('/').next()
}

fn claim_of<'a>(node: &Object, claims: &'a [Object]) -> Option<&'a Object> {
    let instance = instance_in_provider_id(node);
    claims.iter().find(|claim| {
        node.owners.iter().any(|owner| owner.uid == claim.uid)
            || (instance.is_some() && instance_in_provider_id(claim) == instance)
    })
}

fn instance_of<'a>(object: &'a Object, network: &'a Network) -> Option<&'a str> {
    if let Some(id) = instance_in_provider_id(object) {
        return Some(id);
    }
    if object.kind != ObjectKind::NodeClaim {
        return None;
    }
    let mut instances = network.instances.items().iter();
    instances
        .find(|instance| instance.tags.get(NODE_CLAIM_TAG) == Some(&object.name))
        .map(|instance| instance.id.as_str())
}

/// Whether a NodeClaim that is not being deleted stands for the object's instance.
fn has_live_claim(object: &Object, contents: &ClusterContents) -> bool {
    let Ok(claims) = contents.objects_of(ObjectKind::NodeClaim) else {
        return true;
    };
    object.kind == ObjectKind::Node && claim_of(object, claims).is_some_and(|claim| !claim.deleting)
}

pub(super) fn abandoned_instances(
    overdue: &[&Object],
    contents: &ClusterContents,
    network: &Network,
) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for object in overdue {
        if matches!(object.kind, ObjectKind::NodeClaim | ObjectKind::Node) && !has_live_claim(object, contents) {
            ids.extend(instance_of(object, network).map(str::to_owned));
        }
    }
    ids
}

pub(super) fn behind(object: &Object, contents: &ClusterContents, network: &Network, teardown: &Teardown) -> AwsSide {
    let Some(id) = instance_of(object, network) else {
        return AwsSide::Done(Vec::new());
    };
    if teardown.failed.iter().any(|entry| entry.id == id) {
        return AwsSide::Refused;
    }
    if teardown.delete.iter().any(|deletion| deletion.id == id) {
        return AwsSide::Pending;
    }
    let left: Vec<_> = teardown.left.iter().filter(|entry| entry.id == id).cloned().collect();
    // Without its Node, a live claim's instance would run on outside the cluster.
    if !left.is_empty() && has_live_claim(object, contents) {
        return AwsSide::Refused;
    }
    AwsSide::Done(left)
}
