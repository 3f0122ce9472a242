//! The one guard. A change that unmoor makes and a change that it prints both pass [`Guard::judge`].
//!
//! Nothing else can make an [`Allowed`], and both the code that runs a change and the code that prints a runnable
//! command demand one.

mod adoptions;
mod affected;
mod extent;
mod keep;
pub mod liveness;
mod objects;
mod ruling;
mod scope;
mod teardown;
#[cfg(test)]
mod tests;
pub mod unmatched;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use self::affected::{Affected, AffectedResource, Harm};
use self::liveness::{Basis, Census, Liveness};
use crate::base::fact::{Fact, Gap};
use crate::eni_owner::{Owner, OwnerKind};
use crate::holds::Holds;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::eni::Eni;
use crate::kinds::object::Object;
use crate::kinds::outside_vpc::{Leftover, OutsideKind};
use crate::kinds::{Resource, marks, proof};
use crate::leaks::{self, Parent};
use crate::remedy::{Remedy, StateChange, Subcommand};
use crate::snapshot::{Network, Snapshot};

pub use self::{
    adoptions::NAMING_KINDS,
    extent::Extent,
    keep::{Keep, fragile_keep_tags},
    ruling::{Condition, Ground, Objection, Ruling},
    scope::{Scope, Terminating},
    teardown::Witness,
};

/// A remedy that the guard has let through.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Allowed(Remedy);

impl Allowed {
    pub fn remedy(&self) -> &Remedy {
        &self.0
    }
}

/// What the user has asked for. It sets what a remedy needs, beyond harming nothing that must stay.
#[derive(Debug, Clone)]
pub enum Mandate<'a> {
    /// To remove what is proved to be these clusters'.
    Teardown(&'a Scope),
    /// To delete ENIs whose instance or cluster is gone.
    LeakedEnis,
    /// To deregister the targets of these target groups and Classic load balancers.
    Drain(&'a [String]),
    /// To be told what frees a resource. Of the clusters that live, only these are meant to go.
    Advice { doomed: BTreeSet<String> },
}

/// Judges remedies in one VPC, or outside any.
pub struct Guard<'a> {
    pub snapshot: &'a Snapshot,
    /// Empty if there is no VPC.
    pub network: &'a Network,
    pub holds: Holds<'a>,
    pub census: Census,
    pub dns_records: &'a Fact<Vec<DnsRecord>>,
    mandate: Mandate<'a>,
    /// `None` if the whole VPC is in question.
    extent: Option<Extent>,
    keep: Keep,
    /// The IDs of what is kept in the VPC.
    kept: BTreeSet<&'a str>,

    // These take a pass over the snapshot each, and few rulings need them.
    region: OnceCell<Result<Census, Gap>>,
    leftovers: OnceCell<BTreeMap<(OutsideKind, &'a str), Leftover<'a>>>,
    enis_by_owner: OnceCell<BTreeMap<Owner, Vec<&'a Eni>>>,
    witnesses: OnceCell<Vec<Witness<'a>>>,
    protected: OnceCell<Vec<objects::Protected>>,
    staying_objects: OnceCell<Vec<(&'a Object, Ground)>>,
}

impl<'a> Guard<'a> {
    pub fn new(snapshot: &'a Snapshot, network: Option<&'a Network>, keep: &Keep, mandate: Mandate<'a>) -> Self {
        let census = network.map(Census::of).unwrap_or_default();
        let network = network.unwrap_or(Network::nowhere());
        let holds = Holds::of(network);
        Self {
            kept: keep.resolve(network, &holds),
            keep: keep.clone(),
            snapshot,
            network,
            holds,
            census,
            dns_records: &snapshot.outside_vpc.dns_records,
            mandate,
            extent: None,
            region: OnceCell::new(),
            leftovers: OnceCell::new(),
            enis_by_owner: OnceCell::new(),
            witnesses: OnceCell::new(),
            protected: OnceCell::new(),
            staying_objects: OnceCell::new(),
        }
    }

    pub fn for_teardown(scope: &'a Scope, snapshot: &'a Snapshot) -> Result<Self, Gap> {
        let network = match &scope.vpc_id {
            Some(id) => snapshot.network(id)?,
            None => None,
        };
        Ok(Self::new(snapshot, network, &scope.keep, Mandate::Teardown(scope)))
    }

    /// Of what lies outside the VPC, it knows only these. That spares it a pass over all of a region's.
    pub(crate) fn among(self, leftovers: &[Leftover<'a>], dns_records: &'a Fact<Vec<DnsRecord>>) -> Self {
        let mut by_id = BTreeMap::new();
        for leftover in leftovers {
            by_id.insert((leftover.kind, leftover.resource.id), leftover.clone());
        }
        Self {
            leftovers: OnceCell::from(by_id),
            dns_records,
            ..self
        }
    }

    /// For a caller that has read nothing. It allows only what rests on no resource.
    pub fn without_snapshot(mandate: Mandate<'a>) -> Self {
        static NOTHING: LazyLock<Snapshot> = LazyLock::new(Snapshot::default);
        Self::new(&NOTHING, None, &Keep::default(), mandate)
    }

    pub fn judge(&self, remedy: Remedy) -> Ruling {
        self.judge_under(&self.mandate, remedy)
    }

    /// For what a teardown does not do itself, and tells its reader of.
    pub fn judge_cure(&self, remedy: Remedy) -> Ruling {
        match self.mandate {
            Mandate::Teardown(scope) => self.judge_under(
                &Mandate::Advice {
                    doomed: scope.names.clone(),
                },
                remedy,
            ),
            _ => self.judge(remedy),
        }
    }

    fn judge_under(&self, mandate: &Mandate, remedy: Remedy) -> Ruling {
        let affected = self.affected_by(&remedy);
        let finding = match mandate {
            Mandate::Teardown(scope) => self.check_teardown(scope, &remedy, &affected),
            Mandate::LeakedEnis => self.check_leak(&remedy, &affected),
            Mandate::Drain(pools) => check_drain(pools, &remedy),
            Mandate::Advice { doomed } => self.check_advice(doomed, &remedy, &affected),
        };
        match finding {
            Err(objection) => Ruling::Forbidden(remedy, objection),
            Ok(Some(condition)) => Ruling::OnlyIf(remedy, condition),
            // If the listing of ENIs was denied, for example, one of a load balancer's could be tagged `unmoor/keep`
            // without anyone knowing.
            Ok(None) if affected.is_partly_unread => Ruling::OnlyIf(remedy, Condition::Unchecked),
            Ok(None) => Ruling::Allowed(Allowed(remedy)),
        }
    }

    pub fn is_kept(&self, resource: &Resource) -> bool {
        self.kept.contains(resource.id) || self.keep.covers(resource)
    }

    /// Whether someone has asked for it to stay, with `keep` or with a `shared` tag.
    pub fn must_outlive(&self, resource: &Resource) -> bool {
        self.is_kept(resource) || marks::is_shared(resource.tags)
    }

    /// What lies outside the VPC, of any cluster.
    pub fn leftovers(&self) -> &BTreeMap<(OutsideKind, &'a str), Leftover<'a>> {
        self.leftovers.get_or_init(|| {
            self.snapshot
                .leftovers()
                .into_iter()
                .map(|leftover| ((leftover.kind, leftover.resource.id), leftover))
                .collect()
        })
    }

    /// The first reason why one of the resources must stay. `names` are the clusters on whose behalf they would go.
    fn check_protection(&self, items: &[AffectedResource], names: Option<&BTreeSet<String>>) -> Result<(), Objection> {
        // The tag is named before anything else, since it is the one thing that the reader would have to undo.
        if let Some(item) = items.iter().find(|item| marks::is_kept(item.tags)) {
            // unmoor itself tags an adopted load balancer, which is no reason to stop saying why it stays.
            let is_adopted = self.keep.ground_for(&item.id) == Ground::Adopted;
            return Err(Objection::new(
                &item.id,
                if is_adopted { Ground::Adopted } else { Ground::KeepTag },
            ));
        }
        for item in items {
            if let Some(ground) = self.protection_of(item, names) {
                return Err(Objection::new(&item.id, ground));
            }
        }
        Ok(())
    }

    fn protection_of(&self, item: &AffectedResource, names: Option<&BTreeSet<String>>) -> Option<Ground> {
        if item.is_kept {
            return Some(self.keep.ground_for(&item.id));
        }
        // A VPC that is shared between accounts shows the other accounts' resources too, and one of those accounts may
        // have a cluster of the same name.
        if let Some(account) = item.account.filter(|account| *account != self.snapshot.account) {
            return Some(Ground::OtherAccount(account.into()));
        }
        if item.harm == Harm::Edited {
            return None;
        }
        if marks::is_shared(item.tags) {
            return Some(Ground::Shared);
        }
        // People give a stack's load balancer the controller's tags, so that the controller adopts it.
        if let Some(stack) = item.tags.get(marks::STACK_NAME)
            && item.harm == Harm::Removed
            && proof::of_balancing(item.tags).is_some()
        {
            return Some(Ground::InStack(stack.into()));
        }
        // In a blue/green move the successor adds its own tag to what it takes over, and the old tag stays. To delete
        // by the old tag alone would take down the new cluster's load balancer.
        let claims = marks::claims(item.tags);
        let rivals: Vec<String> = match names {
            Some(names) if item.harm == Harm::Removed || claims.len() > 1 => claims
                .into_iter()
                .filter(|name| !names.contains(*name))
                .map(str::to_owned)
                .collect(),
            _ => claims.into_iter().skip(1).map(str::to_owned).collect(),
        };
        (!rivals.is_empty()).then_some(Ground::Rivals {
            names: rivals,
            ours_too: false,
        })
    }

    fn check_leak(&self, remedy: &Remedy, affected: &Affected) -> Result<Option<Condition>, Objection> {
        let Remedy::DeleteEni(id) = remedy else {
            return Err(Objection::not_asked_for());
        };
        self.check_protection(&affected.items, None)?;
        let Some(eni) = self.holds.eni(id) else {
            return Ok(Some(Condition::Unchecked));
        };
        let cluster_is_gone = match leaks::parent(eni) {
            Some(Parent::Instance(_)) => false,
            Some(Parent::Cluster(name)) => {
                self.census.liveness(&name, Basis::Given, self.snapshot) == Ok(Liveness::Gone)
            }
            None => return Err(Objection::new(id, Ground::NotAskedFor)),
        };
        match leaks::abandonment(
            eni,
            &self.snapshot.account,
            |id| self.holds.instance(id),
            |_| cluster_is_gone,
        ) {
            Some(_) => Ok(None),
            None => Err(Objection::new(id, Ground::NotAskedFor)),
        }
    }

    fn check_advice(
        &self,
        doomed: &BTreeSet<String>,
        remedy: &Remedy,
        affected: &Affected,
    ) -> Result<Option<Condition>, Objection> {
        self.check_protection(&affected.items, None)?;
        // A rule that admits a live cluster's nodes, to a database say, carries that cluster's traffic. While they are
        // scaled to zero, only their group's tag shows that.
        let is_cut_off = |item: &AffectedResource| match remedy {
            Remedy::RevokeReference(rule) => item.id == rule.target || self.holds.instance(&item.id).is_some(),
            _ => false,
        };
        let removed = affected
            .items
            .iter()
            .filter(|item| item.harm == Harm::Removed || is_cut_off(item));
        let claimants = removed.filter_map(|item| marks::claims(item.tags).first().copied());
        for name in affected.cluster.into_iter().chain(claimants) {
            match self.census.liveness(name, Basis::Found, self.snapshot) {
                Ok(Liveness::Gone | Liveness::Deleting) => {}
                Ok(Liveness::Doubtful(doubt)) => return Ok(Some(Condition::Doubt(doubt))),
                // The protection may be what stopped a destroy in the wrong workspace.
                Ok(Liveness::Alive) if doomed.contains(name) && self.has_deletion_protection(name) => {
                    return Ok(Some(Condition::ClusterIsProtected(name.into())));
                }
                // `unmoor plan` asks EKS nothing. A read that failed is another matter: it may hide a successor.
                Ok(Liveness::Alive) | Err(Gap::NotRead) if doomed.contains(name) => {}
                Ok(Liveness::Alive) | Err(_) => return Ok(Some(Condition::ClusterLives(name.into()))),
            }
        }
        Ok(self
            .judgement_for(remedy)
            .or_else(|| self.check_extent(remedy, affected)))
    }

    fn has_deletion_protection(&self, cluster: &str) -> bool {
        matches!(self.snapshot.cluster(cluster), Ok(Some(cluster)) if cluster.deletion_protection)
    }

    fn knows_tags_of(&self, owner: &Owner) -> bool {
        // A mount target cannot be tagged.
        owner.kind == OwnerKind::Efs
            || owner
                .id
                .as_ref()
                .is_some_and(|id| self.network.tags_of_owner(id).is_some())
    }

    fn is_eksctls_stack(&self, cluster: &str, name: &str) -> bool {
        let Some(contents) = self.snapshot.cluster_contents.get(cluster) else {
            return false;
        };
        let stack = contents.stacks.items().iter().find(|stack| stack.name == name);
        name.starts_with("eksctl-") && stack.is_some_and(|stack| stack.tags.get(marks::EKSCTL_CLUSTER) == Some(cluster))
    }

    /// What only the reader can know.
    fn judgement_for(&self, remedy: &Remedy) -> Option<Condition> {
        match remedy {
            Remedy::DeleteEniOwner(owner) if !owner.is_identified() => Some(Condition::Incomplete),
            Remedy::DeleteEniOwner(owner) if owner.kind.holds_data() => Some(Condition::DataNotNeeded),
            Remedy::DeleteEniOwner(owner) if !self.knows_tags_of(owner) => Some(Condition::TagsUnread),
            // Any stack can be tagged with a cluster's name, and may hold the network or a database as well.
            Remedy::DeleteStack { cluster, name } if !self.is_eksctls_stack(cluster, name) => {
                Some(Condition::StackHoldsNothingElse)
            }
            Remedy::DeleteOutside { kind, .. } if kind.traits().holds_data => Some(Condition::DataNotNeeded),
            Remedy::DeleteOutside {
                kind: OutsideKind::Accelerator,
                ..
            } => Some(Condition::IsDisabled),
            Remedy::DeleteOutside { .. } | Remedy::DeregisterTargets { .. } => Some(Condition::NothingNeedsIt),
            Remedy::ForceObjectAway(_) => Some(Condition::FinalizersNotNeeded),
            Remedy::UnprotectStack { name, .. } => Some(Condition::StackIsProtected(name.clone())),
            Remedy::CreateAccessEntry { .. } | Remedy::GrantClusterAdmin { .. } => Some(Condition::MayAdminister),
            Remedy::RejectEndpointConnections(_) => Some(Condition::HasConnections),
            Remedy::DeleteSource { cluster, .. } => Some(Condition::InCluster(cluster.clone())),
            Remedy::Terraform(_, StateChange::Forget { address: None } | StateChange::Import { address: None, .. }) => {
                Some(Condition::Incomplete)
            }
            // A sweep that is given its VPC takes the reader's word that the name is dead. Printed without the doubt,
            // it could delete the load balancers of a cluster that runs outside EKS.
            Remedy::Run(Subcommand::Sweep { cluster, .. }) => {
                match self.census.liveness(cluster, Basis::Found, self.snapshot) {
                    Ok(Liveness::Doubtful(doubt)) => Some(Condition::Doubt(doubt)),
                    Ok(_) => None,
                    Err(_) => Some(Condition::Unchecked),
                }
            }
            _ => None,
        }
    }
}

fn check_drain(pools: &[String], remedy: &Remedy) -> Result<Option<Condition>, Objection> {
    match remedy {
        Remedy::DeregisterTargets { from, .. } if pools.contains(from) => Ok(None),
        _ => Err(Objection::not_asked_for()),
    }
}
