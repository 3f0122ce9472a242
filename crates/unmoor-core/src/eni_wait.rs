//! Which ENIs `eni-wait` waits for, which it may delete, and what would remove the others.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::agreement::Agreement;
use crate::eni_owner::{self, Owner, OwnerKind};
use crate::guard::{Allowed, Guard, Keep, Mandate, Ruling};
use crate::kinds::eni::Eni;
use crate::kinds::vpc::Endpoints;
use crate::leaks::{self, Parent};
use crate::remedy::Remedy;
use crate::snapshot::Snapshot;

#[derive(Debug, Clone, Default)]
pub struct EniWait {
    pub ignore: Vec<OwnerKind>,
    pub wait_for: Vec<OwnerKind>,
    pub keep: Keep,
    /// Abandoned in the last snapshot. One stale listing could hide a live instance, so it takes two.
    abandoned: Agreement<String>,
}

/// The ENIs of one owner.
#[derive(Debug)]
pub struct OwnedEnis<'a> {
    pub owner: Owner,
    pub enis: Vec<&'a Eni>,
    pub remedies: Vec<Ruling>,
}

#[derive(Debug)]
pub struct LeakedEni {
    pub id: String,
    /// What is gone.
    pub parent: Parent,
    pub deletion: Allowed,
}

impl EniWait {
    pub fn new(ignore: Vec<OwnerKind>, wait_for: Vec<OwnerKind>, keep: Keep) -> Self {
        Self {
            ignore,
            wait_for,
            keep,
            abandoned: Agreement::default(),
        }
    }

    pub fn waits_for(&self, eni: &Eni, endpoints: &Endpoints) -> bool {
        let kind = Owner::of(eni, endpoints).kind;
        self.wait_for.contains(&kind) || !(self.ignore.contains(&kind) || kind.goes_after_hooks(eni.detached))
    }

    /// Those that are waited for, or else the others. The snapshot holds the watched ENIs, and no more.
    pub fn owners<'a>(&self, snapshot: &'a Snapshot, waited_for: bool) -> Vec<OwnedEnis<'a>> {
        let mut owners = Vec::new();
        for network in snapshot.networks.values().flatten() {
            let guard = Guard::new(
                snapshot,
                Some(network),
                &self.keep,
                Mandate::Advice {
                    doomed: BTreeSet::new(),
                },
            );
            let endpoints = network.endpoints.known().cloned().unwrap_or_default();
            let enis = network
                .enis
                .items()
                .iter()
                .filter(|eni| self.waits_for(eni, &endpoints) == waited_for);
            for (owner, enis) in eni_owner::by_owner(enis, &endpoints) {
                let remedies = Remedy::for_owner(&owner, &enis, &snapshot.region);
                owners.push(OwnedEnis {
                    remedies: remedies.into_iter().map(|remedy| guard.judge(remedy)).collect(),
                    owner,
                    enis,
                });
            }
        }
        owners.sort_by(|a, b| a.owner.cmp(&b.owner));
        owners
    }

    /// The leaked ENIs that this snapshot and the last one agree on.
    pub fn step(&mut self, snapshot: &Snapshot, now: Duration) -> Vec<LeakedEni> {
        let mut leaked = Vec::new();
        for network in snapshot.networks.values().flatten() {
            let guard = Guard::new(snapshot, Some(network), &self.keep, Mandate::LeakedEnis);
            let endpoints = network.endpoints.known().cloned().unwrap_or_default();
            for eni in network
                .enis
                .items()
                .iter()
                .filter(|eni| eni.detached && self.waits_for(eni, &endpoints))
            {
                if let Some(parent) = leaks::parent(eni)
                    && let Ruling::Allowed(deletion) = guard.judge(Remedy::DeleteEni(eni.id.clone()))
                {
                    leaked.push(LeakedEni {
                        id: eni.id.clone(),
                        parent,
                        deletion,
                    });
                }
            }
        }
        self.abandoned.record(now, leaked.iter().map(|eni| eni.id.clone()));
        leaked.retain(|eni| self.abandoned.confirms(&eni.id));
        leaked
    }
}
