//! Makes the changes that the guard has allowed. Nothing else in unmoor changes anything in AWS or Kubernetes.

pub mod cleaner;
mod dns;
mod ec2;
mod eks;
mod elb;
pub mod keep_tags;
pub mod kubernetes;
pub mod release;

use futures::future::join_all;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::marks::KEEP_TAG;
use unmoor_core::remedy::Remedy;
use unmoor_core::volume_marks::Marking;

use crate::gateways::aws::{Aws, Change};
use crate::inventory::outside_vpc;

/// Lifts what would make AWS refuse the change itself.
async fn prepare(aws: &Aws, allowed: &Allowed) -> Result<()> {
    let change = Change { aws, allowed };
    match allowed.remedy() {
        Remedy::DeleteLoadBalancer { id, unprotect: true } => change.disable_deletion_protection(id).await,
        Remedy::DeleteSecurityGroup { revoke, .. } => join_all(revoke.iter().map(|reference| change.revoke(reference)))
            .await
            .into_iter()
            .collect(),
        _ => Ok(()),
    }
}

pub async fn apply(aws: &Aws, allowed: &Allowed) -> Result<()> {
    let change = Change { aws, allowed };
    match allowed.remedy() {
        Remedy::DeleteLoadBalancer { id, .. } => change.delete_load_balancer(id).await,
        Remedy::DeleteTargetGroup(arn) => change.delete_target_group(arn).await,
        Remedy::DeleteDnsRecords(records) => change.delete_dns_records(records).await,
        Remedy::TerminateInstance(id) => change.terminate_instance(id).await,
        Remedy::DeleteEni(id) => change.delete_eni(id).await,
        Remedy::DeleteSecurityGroup { id, .. } => change.delete_security_group(id).await,
        Remedy::RevokeNlbRule(rule) => change.revoke_range(rule).await,
        Remedy::DeleteCompute {
            cluster,
            kind: ResourceKind::NodeGroup,
            name,
        } => change.delete_node_group(cluster, name).await,
        Remedy::DeleteCompute { cluster, name, .. } => change.delete_fargate_profile(cluster, name).await,
        Remedy::DeleteOutside { kind, id, parts } => Box::pin(outside_vpc::delete(&change, *kind, id, parts)).await,
        Remedy::MarkVolumes { ids, cluster } => change.mark_volumes(ids, cluster).await,
        Remedy::UnmarkVolumes(ids) => change.unmark_volumes(ids).await,
        Remedy::TagAsKept { kind, id } => match kind {
            ResourceKind::ClassicLoadBalancer => change.tag_classic(id, KEEP_TAG).await,
            ResourceKind::LoadBalancer | ResourceKind::TargetGroup => change.tag_in_elb(id, KEEP_TAG).await,
            ResourceKind::Outside(kind) => Box::pin(outside_vpc::tag(&change, *kind, id)).await,
            _ => change.tag_in_ec2(id, &[KEEP_TAG]).await,
        },
        other => Err(only_printed(other)),
    }
}

/// Apart from [`apply`], so that `unmoor-eni-wait` does not link the clients of every other deletion.
pub async fn delete_eni(aws: &Aws, allowed: &Allowed) -> Result<()> {
    match allowed.remedy() {
        Remedy::DeleteEni(id) => Change { aws, allowed }.delete_eni(id).await,
        other => Err(only_printed(other)),
    }
}

pub async fn deregister(aws: &Aws, allowed: &Allowed) -> Result<()> {
    match allowed.remedy() {
        Remedy::DeregisterTargets { from, targets } => Change { aws, allowed }.deregister(from, targets).await,
        other => Err(only_printed(other)),
    }
}

pub async fn mark_volumes(aws: &Aws, marking: &Marking) -> Result<()> {
    for change in &marking.changes {
        apply(aws, change).await.map_err(|error| Error {
            message: format!("cannot mark volumes: {error}"),
            ..error
        })?;
    }
    Ok(())
}

fn only_printed(remedy: &Remedy) -> Error {
    Error::failed(format!("unmoor does not make this change itself: {remedy:?}"))
}
