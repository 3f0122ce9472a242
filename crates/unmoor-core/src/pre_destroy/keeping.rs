//! Where `keep` stops pre-destroy.

use super::Settings;
use super::selection::{ObjectsToDelete, entry_of};
use crate::base::fact::Gap;
use crate::base::tags::NO_TAGS;
use crate::guard::{Allowed, Ground, Guard, Keep, Scope, unmatched};
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::proof::Maker;
use crate::kinds::{Resource, marks};
use crate::snapshot::{Network, Snapshot};

use crate::teardown::{Entry, Reason};

/// The load balancers that EKS would delete with the cluster, and that are kept or that a misspelt entry could mean.
/// No proof is needed to say so, since nothing changes.
pub fn kept_auto_mode_balancers(settings: &Settings, snapshot: &Snapshot) -> Result<Vec<Entry>, Gap> {
    let mut scope = Scope {
        cluster_alive: true,
        ..settings.scope.clone()
    };
    scope.keep.learn(snapshot);
    let guard = Guard::for_teardown(&scope, snapshot)?;
    let all: Vec<Resource> = guard.network.resources().collect();
    let mut refused = Vec::new();
    for balancer in auto_mode_balancers(&scope, guard.network) {
        let resource = Resource::from(balancer);
        let could_mean_it = |entry: &&String| {
            unmatched::may_mean(entry, &all)
                .iter()
                .any(|meant| meant.id == balancer.id)
        };
        let reason = if marks::is_kept(resource.tags) {
            Reason::Forbidden(Ground::KeepTag)
        } else if guard.is_kept(&resource) {
            Reason::Forbidden(Ground::Kept)
        } else if let Some(entry) = scope.keep.unmatched().find(could_mean_it) {
            Reason::MayBeKept(entry.clone())
        } else {
            continue;
        };
        refused.push(Entry::new(
            resource.kind,
            resource.id,
            Reason::AutoModeDeletesIt(Box::new(reason)),
        ));
    }
    Ok(refused)
}

pub fn auto_mode_balancers<'a>(scope: &Scope, network: &'a Network) -> Vec<&'a LoadBalancer> {
    let is_auto_modes = |balancer: &&LoadBalancer| {
        scope
            .proof_of(balancer)
            .is_some_and(|proof| proof.maker == Maker::AutoMode)
    };
    network.load_balancers.items().iter().filter(is_auto_modes).collect()
}

/// The objects and compute that an entry which names nothing could have meant. The planner does the same in AWS.
pub(super) fn may_be_kept(keep: &Keep, selection: &ObjectsToDelete, unmanaged: &[(Entry, Allowed)]) -> Vec<Entry> {
    let mut doomed: Vec<Entry> = selection.doomed().map(|object| entry_of(&object.reference())).collect();
    doomed.extend(unmanaged.iter().map(|(entry, _)| entry.clone()));
    let candidates: Vec<Resource> = doomed
        .iter()
        .map(|entry| Resource::new(entry.kind, &entry.id, &NO_TAGS))
        .collect();
    let mut refused = Vec::new();
    for entry in keep.unmatched() {
        for meant in unmatched::may_mean(entry, &candidates) {
            refused.push(Entry::new(meant.kind, meant.id, Reason::MayBeKept(entry.clone())));
        }
    }
    refused
}
