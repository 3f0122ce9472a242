//! Whether advice takes along more than the user is already deleting.

use std::collections::BTreeSet;

use super::Guard;
use super::affected::Affected;
use super::ruling::Condition;
use crate::eni_owner::Owner;
use crate::kinds::eni::Eni;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::marks;
use crate::remedy::Remedy;

const LEAST_ALB_SUBNETS: usize = 2;

/// What the user is deleting, where that is less than the VPC.
#[derive(Debug, Clone, Default)]
pub struct Extent {
    /// Subnets, load balancers and the like.
    pub ids: BTreeSet<String>,
    /// The internet gateway, without which nothing keeps its public address.
    pub has_internet_gateway: bool,
}

impl Guard<'_> {
    pub fn within(self, extent: Option<Extent>) -> Self {
        Self { extent, ..self }
    }

    /// The subnets in which an ALB can go on serving, if it has some of the extent's and enough others.
    pub fn subnets_to_keep(&self, balancer: &LoadBalancer) -> Option<Vec<String>> {
        let extent = self.extent.as_ref()?;
        let mut others = balancer.subnet_ids.clone();
        others.retain(|subnet| !extent.ids.contains(subnet));
        let has_enough = (LEAST_ALB_SUBNETS..balancer.subnet_ids.len()).contains(&others.len());
        (balancer.is_application() && has_enough && !self.is_within(&balancer.id, extent)).then_some(others)
    }

    /// A server that merely uses the security group in question, or a load balancer that has other subnets too, is
    /// more than the user has asked to lose.
    pub(super) fn check_extent(&self, remedy: &Remedy, affected: &Affected) -> Option<Condition> {
        let extent = self.extent.as_ref()?;
        // Each of these takes away only the part that is in the way.
        if matches!(
            remedy,
            Remedy::SetSubnets { .. }
                | Remedy::RemovePublicAddress { .. }
                | Remedy::DeleteListener { .. }
                | Remedy::DeleteListenerRule { .. }
        ) {
            return None;
        }
        // eksctl's stack is a part of its cluster, network and all. Any other has a condition already.
        if matches!(remedy, Remedy::DeleteStack { .. }) {
            return None;
        }
        let beyond = affected.items.iter().find(|item| !self.is_within(&item.id, extent))?;
        Some(Condition::TakesAlong(beyond.id.clone()))
    }

    /// What a cluster made is within, since the guard has found before that the cluster is dead or meant to go.
    fn is_within(&self, id: &str, extent: &Extent) -> bool {
        let holds = &self.holds;
        let scaling_groups = self.network.auto_scaling_groups.items();
        if let Some(balancer) = holds.balancer(id) {
            let enis = holds.enis_of(balancer);
            let has_no_other_subnet = balancer.subnet_ids.iter().all(|subnet| extent.ids.contains(subnet));
            let goes_with_gateway = extent.has_internet_gateway && extent.has_all(enis);
            extent.ids.contains(id)
                || balancer.proof().is_some()
                || goes_with_gateway
                || (has_no_other_subnet && extent.has_all(enis))
        } else if let Some(instance) = holds.instance(id) {
            !marks::claims(&instance.tags).is_empty() || extent.has_all(&holds.enis_on(id))
        } else if let Some(eni) = holds.eni(id) {
            match (&eni.instance_id, holds.balancer_behind(eni)) {
                (Some(instance), _) if holds.instance(instance).is_some() => self.is_within(instance, extent),
                (_, Some(balancer)) => self.is_within(&balancer.id, extent),
                // A deleted load balancer's ENIs linger, and carry nothing.
                _ => eni.detached || extent.has(eni) || Owner::roughly(eni).kind.is_load_balancer(),
            }
        } else if let Some(group) = scaling_groups.iter().find(|group| group.name == id) {
            let has_no_other_subnet = group.subnet_ids.iter().all(|subnet| extent.ids.contains(subnet));
            has_no_other_subnet || extent.has_internet_gateway || !marks::claims(&group.tags).is_empty()
        } else {
            true
        }
    }
}

impl Extent {
    fn has(&self, eni: &Eni) -> bool {
        self.ids.contains(&eni.subnet_id) || (self.has_internet_gateway && !eni.public_addresses.is_empty())
    }

    fn has_all(&self, enis: &[&Eni]) -> bool {
        !enis.is_empty() && enis.iter().all(|eni| self.has(eni))
    }
}
