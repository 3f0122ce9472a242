//! The stacks, NAT gateways and VPCs of the clusters that EKS does not list.

use std::collections::BTreeSet;

use futures::try_join;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::kinds::cluster::Tagged;
use unmoor_core::kinds::stack::{StackResources, cluster_of_resource, cluster_of_stack};
use unmoor_core::orphans::stacks::names_in;
use unmoor_core::snapshot::Snapshot;

use super::reader::Reader;
use crate::gateways::aws::Aws;

impl Reader<'_> {
    /// Call it once the region's instances are in the snapshot. `living` is EKS's listing.
    pub(super) async fn add_stack_resources(self, snapshot: &mut Snapshot, living: &Fact<Vec<String>>) -> Result<()> {
        let Some(living) = living.known() else { return Ok(()) };
        let is_gone = |cluster: Option<&str>| cluster.is_some_and(|name| !living.iter().any(|other| other == name));
        let stacks = with_protection(self.aws, |stack| is_gone(cluster_of_stack(&stack.tags)));
        let (stacks, nat_gateways, vpcs) = try_join!(
            self.fact(stacks),
            self.fact(self.aws.all_nat_gateways()),
            self.fact(self.aws.vpc_tags()),
        )?;
        let gaps = [stacks.gap(), nat_gateways.gap(), vpcs.gap()];
        snapshot.regional_gaps.extend(gaps.into_iter().flatten().cloned());

        let (stacks, protected_stacks) = stacks.known().cloned().unwrap_or_default();
        let mut listed = StackResources {
            stacks,
            protected_stacks,
            nat_gateways: nat_gateways.items().to_vec(),
            vpcs: vpcs.items().to_vec(),
        };
        listed
            .nat_gateways
            .retain(|gateway| is_gone(cluster_of_resource(&gateway.tags)));
        listed.vpcs.retain(|(_, tags)| is_gone(cluster_of_resource(tags)));
        snapshot.stack_resources = listed;
        for name in names_in(snapshot) {
            if !living.contains(&name) {
                snapshot.clusters.insert(name, Fact::Known(None));
            }
        }
        Ok(())
    }
}

/// The wanted stacks, and the names of those that have termination protection. They are asked about in turn, as
/// CloudFormation is quick to throttle.
pub(super) async fn with_protection(
    aws: &Aws,
    is_wanted: impl Fn(&Tagged) -> bool,
) -> Result<(Vec<Tagged>, BTreeSet<String>)> {
    let mut stacks = aws.stacks().await?;
    stacks.retain(is_wanted);
    let mut protected = BTreeSet::new();
    for stack in &stacks {
        let is_going = ["DELETE_IN_PROGRESS", "DELETE_COMPLETE"].contains(&stack.status.as_str());
        if !is_going && aws.has_termination_protection(&stack.name).await? {
            protected.insert(stack.name.clone());
        }
    }
    Ok((stacks, protected))
}
