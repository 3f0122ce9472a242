//! Leftovers that block nothing. They are always named, and deleted only on request.

mod dns_records;
mod instance_profiles;
mod launch_templates;
mod log_groups;
mod named;
mod nlb_rules;
pub mod volumes;

use std::collections::{BTreeMap, BTreeSet};

use strum::IntoEnumIterator;

pub use self::{
    instance_profiles::cluster_in_name,
    log_groups::{LOG_GROUP_PREFIXES, cluster_of_log_group},
    named::LATTICE_TAG,
};
use super::{Entry, Planner, Reason, Step};
use crate::decisions::{
    marks,
    ownership::{Maker, Mark, Proof},
};
use crate::model::{
    balancing::LoadBalancer,
    fact::Gap,
    outlying::Outlying,
    resource::{Phase, Resource, ResourceKind},
    snapshot::Snapshot,
};

/// The kinds that have a listing of their own.
pub fn listed_kinds() -> impl Iterator<Item = ResourceKind> {
    ResourceKind::iter().filter(|kind| gap_in(&Outlying::default(), *kind).is_some())
}

/// Why the listing of a kind is unknown.
pub fn gap_in(outlying: &Outlying, kind: ResourceKind) -> Option<&Gap> {
    use ResourceKind::*;
    match kind {
        LaunchTemplate => outlying.launch_templates.gap(),
        InstanceProfile => outlying.instance_profiles.gap(),
        LogGroup => outlying.log_groups.gap(),
        Volume => outlying.volumes.gap(),
        VolumeSnapshot => outlying.volume_snapshots.gap(),
        DnsRecord => outlying.dns_records.gap(),
        Accelerator => outlying.accelerators.gap(),
        Certificate => outlying.certificates.gap(),
        Lattice => outlying.lattice.gap(),
        Cluster | Object(_) | NodeGroup | FargateProfile | NlbRule | ClassicLoadBalancer | LoadBalancer => None,
        TargetGroup | Instance | Eni | SecurityGroup => None,
    }
}

/// A resource beyond the VPC whose own marks name a cluster.
pub struct Leftover<'a> {
    pub resource: Resource<'a>,
    pub proof: Proof,
    /// The step that removes it, or why none may.
    removal: Result<Step, Reason>,
}

pub fn leftovers(snapshot: &Snapshot) -> Vec<Leftover<'_>> {
    let mut all = launch_templates::leftovers(snapshot);
    all.extend(instance_profiles::leftovers(snapshot));
    all.extend(log_groups::leftovers(snapshot));
    all.extend(volumes::leftovers(snapshot));
    all.extend(named::leftovers(snapshot));
    all
}

/// A load balancer that is or was the cluster's, as the proof of what was made for it.
struct Witness<'a> {
    balancer: &'a LoadBalancer,
    clusters: Vec<String>,
}

impl Witness<'_> {
    fn proof(&self, maker: Maker) -> Proof {
        Proof {
            clusters: self.clusters.clone(),
            ..Proof::of_nobody(maker, [Mark::Balancer(self.balancer.name.clone())])
        }
    }
}

impl<'a> Planner<'a> {
    pub(super) fn outlying(&mut self) -> Result<(), Gap> {
        let witnesses = self.witnesses();
        self.require_requested_listings(!witnesses.is_empty())?;
        self.nlb_rules(&witnesses);
        self.dns_records(&witnesses);
        self.keep_witnesses_for_last();

        let vpc_is_clear = self.teardown.is_finished_in_vpc();
        for Leftover { resource, proof, removal } in leftovers(self.snapshot) {
            if !proof.is_for(&self.scope.names) {
                continue;
            }
            match removal {
                Ok(step) => {
                    let Some(proof) = self.admit(&resource, Some(proof)) else { continue };
                    self.delete(&resource, proof, step).ready = vpc_is_clear;
                }
                Err(_) if marks::is_kept(resource.tags) => self.leave(&resource, Reason::KeepTag),
                Err(_) if self.is_kept(&resource) => self.leave(&resource, Reason::Kept),
                Err(reason) => self.leave(&resource, reason),
            }
        }
        Ok(())
    }

    /// What is to be deleted must have been listed by the time that its turn comes.
    fn require_requested_listings(&self, has_witnesses: bool) -> Result<(), Gap> {
        for kind in listed_kinds() {
            let requested = self.scope.requests(kind);
            let has_its_turn =
                if kind.phase() == Phase::BeforeBalancers { has_witnesses } else { self.teardown.is_finished_in_vpc() };
            if let Some(gap) = gap_in(&self.snapshot.outlying, kind).filter(|_| requested && has_its_turn) {
                return Err(gap.clone());
            }
        }
        Ok(())
    }

    fn witnesses(&self) -> Vec<Witness<'a>> {
        let network = self.network;
        let going = network.load_balancers.items().iter().filter(|balancer| self.going.contains(&balancer.id));
        // A Classic load balancer may have come back under the same name.
        let departed = network.departed.iter().filter(|balancer| {
            self.scope.has_claim_on(&balancer.tags)
                && !self.scope.keep.covers_balancer(balancer)
                && self.holds.balancer(&balancer.id).is_none()
        });
        let witness = |balancer| Some(Witness { balancer, clusters: self.scope.proof_of(balancer)?.clusters });
        going.chain(departed).filter_map(witness).collect()
    }

    /// A run that is killed must find the load balancer again, or what it proves could never be deleted.
    fn keep_witnesses_for_last(&mut self) {
        let early = self.teardown.delete.iter().filter(|deletion| deletion.kind.phase() == Phase::BeforeBalancers);
        let needed: BTreeSet<String> = early.flat_map(|deletion| deletion.rests_on.iter().cloned()).collect();
        for deletion in self.teardown.delete.iter_mut().filter(|deletion| deletion.kind.phase() == Phase::Balancers) {
            deletion.ready &= !needed.contains(&deletion.id);
        }
    }

    /// Plans the deletion of something that only load balancers prove.
    fn delete_before(&mut self, witnesses: &[&Witness], resource: &Resource, proof: Proof, step: Step) {
        match self.admit(resource, Some(proof)) {
            Some(proof) => {
                let rests_on = witnesses.iter().flat_map(|witness| self.pools_of(witness.balancer)).collect();
                self.delete(resource, proof, step).rests_on = rests_on;
            }
            None if self.scope.failures.contains_key(resource.id) => {
                for Witness { balancer, .. } in witnesses.iter().filter(|one| self.going.contains(&one.balancer.id)) {
                    let Resource { kind, id, .. } = Resource::from(*balancer);
                    self.teardown.refused.push(Entry::new(kind, id, Reason::IsProofOf(resource.id.into())));
                }
            }
            None => {}
        }
    }
}

fn by_key<'w, 'a>(
    witnesses: &'w [Witness<'a>],
    key: impl Fn(&LoadBalancer) -> String,
) -> BTreeMap<String, &'w Witness<'a>> {
    witnesses.iter().map(|witness| (key(witness.balancer), witness)).collect()
}
