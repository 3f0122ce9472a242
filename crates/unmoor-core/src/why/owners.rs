//! From ENIs to their owners.

use std::collections::BTreeSet;

use super::context::Explainer;
use super::script::{Order, Step};
use super::tree::{About, Advice, Node, Topic};
use crate::eni_owner::{self, Owner, OwnerKind};
use crate::guard::Condition;
use crate::guard::liveness::Liveness;
use crate::kinds::eni::Eni;
use crate::remedy::{EniPlace, Remedy, Wait};
use crate::snapshot::Snapshot;

/// What the ENIs are in the way of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blocked {
    Vpc,
    Subnet,
    /// An owner with other groups needs only to give up this one.
    Group,
    /// Something that no helper can wait for, so each owner is awaited by itself.
    Other,
}

impl Explainer<'_, '_> {
    /// One node per owner.
    pub(super) fn enis(&self, enis: &[&Eni], blocked: Blocked) -> Vec<Node> {
        let endpoints = self.network.endpoints.known().cloned().unwrap_or_default();
        let mut nodes = Vec::new();
        for (owner, enis) in eni_owner::by_owner(enis.iter().copied(), &endpoints) {
            let mut node = self
                .owner(&owner, &enis)
                .only_if(self.condition_for(&owner, &enis, blocked).as_ref());
            if blocked == Blocked::Other && !node.is_left_to_reader() {
                node = node.with_steps(self.wait_for_owner(&owner, enis[0]));
            }
            if owner.kind.needs_endpoints() {
                node = node.with(Topic::EndpointKind.gap(&self.network.endpoints));
            }
            nodes.push(
                About::Enis(owner.kind, enis.iter().map(|eni| eni.id.clone()).collect())
                    .node()
                    .with([node]),
            );
        }
        nodes
    }

    fn condition_for(&self, owner: &Owner, enis: &[&Eni], blocked: Blocked) -> Option<Condition> {
        match blocked {
            Blocked::Vpc if owner.kind == OwnerKind::NatGateway => {
                self.condition_for_parts(self.network.contents.subnets.items())
            }
            Blocked::Group if self.can_give_up_a_group(enis) => Some(Condition::HasOtherGroups(owner.clone())),
            _ => None,
        }
    }

    fn can_give_up_a_group(&self, enis: &[&Eni]) -> bool {
        // A controller would put its load balancer's groups back.
        let is_controllers = self
            .holds
            .balancer_behind(enis[0])
            .is_some_and(|balancer| balancer.proof().is_some());
        !is_controllers
            && enis.iter().all(|eni| {
                let is_swept = self
                    .view
                    .sweeper_of(eni.instance_id.as_ref().unwrap_or(&eni.id))
                    .is_some();
                eni.group_ids.len() > 1 && !eni.detached && !is_swept
            })
    }

    fn owner(&self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        let eni = enis[0];
        if eni.account != self.context.snapshot.account {
            return about.advise(Advice::OtherAccount(eni.account.clone()));
        }
        let id = owner
            .load_balancer_id(eni, &self.context.snapshot.region)
            .or(owner.id.clone());
        if let Some(node) = id.and_then(|id| self.context.node_if_in_state(&about, owner.kind.terraform_types(), &id)) {
            return node.with(
                self.holds
                    .balancer_behind(eni)
                    .map(|balancer| self.locks(balancer))
                    .unwrap_or_default(),
            );
        }
        match owner.kind {
            kind if kind.is_load_balancer() => self.balancer_owner(owner, enis),
            OwnerKind::Eks => self.control_plane(owner, enis),
            OwnerKind::Lambda => self.function(owner, enis),
            OwnerKind::VpcCni
            | OwnerKind::Cilium
            | OwnerKind::Trunk
            | OwnerKind::Branch
            | OwnerKind::AutoMode
            | OwnerKind::Instance
            | OwnerKind::Unknown => self.compute(owner, enis),
            _ => self.service(owner, enis),
        }
    }

    fn wait_for_owner(&self, owner: &Owner, eni: &Eni) -> Option<Step> {
        let Snapshot { account, region, .. } = self.context.snapshot;
        if eni.account != *account {
            return None;
        }
        let wait = match owner.kind {
            OwnerKind::NatGateway => Wait::NatGateway(owner.id.clone()?),
            _ => Wait::LoadBalancer {
                id: owner.load_balancer_id(eni, region)?,
                account: account.clone(),
            },
        };
        Some(Step::wait(Order::AwaitEnis, wait))
    }

    pub(super) fn removal(&self, owner: &Owner, enis: &[&Eni]) -> Vec<Step> {
        let remedies = Remedy::for_owner(owner, enis, &self.context.snapshot.region).into_iter();
        remedies
            .map(|remedy| Step::change(Order::DeleteOwners, self.judge(remedy)))
            .collect()
    }

    fn control_plane(&self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        if let Some(leaked) = enis.iter().find_map(|eni| self.leaked(&eni.id)) {
            return about.node().with([leaked]);
        }
        match owner.id.as_ref().and_then(|name| self.view.liveness(name)) {
            Some(Liveness::Gone | Liveness::Doubtful(_) | Liveness::Deleting) => about.advise(Advice::ClusterGoing),
            Some(Liveness::Alive) | None => {
                let deletion = self.removal(owner, enis).into_iter().map(|step| Step {
                    order: Order::AwaitOwners,
                    ..step
                });
                about
                    .advise(Advice::ClusterFirst)
                    .with_steps(deletion)
                    .only_if(Some(&Condition::AfterClusterCommands))
            }
        }
    }

    fn function(&self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        let functions = &self.network.functions;
        if enis.iter().all(|eni| eni.detached) {
            if enis.iter().all(|eni| eni.interface_type == "lambda") {
                return about.advise(Advice::OwnerLetGo(owner.kind));
            }
            return about
                .advise(Advice::DeleteLeftEni)
                .with_steps(self.removal(owner, enis));
        }
        let exists = functions
            .known()
            .zip(owner.id.as_ref())
            .and_then(|(functions, name)| functions.get(name));
        if exists == Some(&false) {
            return about.advise(Advice::FunctionDeleted);
        }
        about
            .advise(Advice::DeleteOwner(owner.kind))
            .with(Topic::Function.gap(functions))
            .with_steps(self.removal(owner, enis))
    }

    fn service(&self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        let detached = enis.iter().all(|eni| eni.detached);
        if owner.kind == OwnerKind::Rds && detached {
            return about.advise(Advice::OwnerLetGo(owner.kind));
        }
        if owner
            .id
            .as_ref()
            .is_some_and(|id| self.network.being_deleted.contains(id))
        {
            return about.advise(Advice::OwnerBeingDeleted(owner.kind));
        }
        let advice = if matches!(owner.kind, OwnerKind::Dms | OwnerKind::Glue) && detached {
            Advice::DeleteLeftEni
        } else {
            Advice::DeleteOwner(owner.kind)
        };
        let node = about.advise(advice).with_steps(self.removal(owner, enis));
        if owner.kind == OwnerKind::Guardduty {
            return node.with(self.guardduty_group(owner, enis[0]));
        }
        node
    }
}

impl Node {
    /// Whether its removal is Terraform's business, or needs a decision, so that a wait for it could be in vain.
    fn is_left_to_reader(&self) -> bool {
        let nodes = self.all();
        let mut conditions = nodes
            .iter()
            .flat_map(|node| &node.steps)
            .filter_map(|step| step.command.condition());
        // These two are on steps that the deletion may well do without.
        nodes.iter().any(|node| node.address.is_some())
            || conditions
                .any(|condition| !matches!(condition, Condition::HasConnections | Condition::SweepRefusesUntil))
    }

    /// Adds the command that waits for all the ENIs below it.
    pub(super) fn await_enis(self, place: EniPlace) -> Self {
        let mut going = BTreeSet::new();
        let mut staying = BTreeSet::new();
        for node in self.all() {
            let About::Enis(kind, _) = node.about else { continue };
            if node.is_left_to_reader() {
                staying.insert(kind);
            } else {
                going.insert(kind);
            }
        }
        going.retain(|kind| !staying.contains(kind));
        if going.is_empty() {
            return self;
        }
        // eni-wait passes over these unless it is told otherwise.
        let also = going.into_iter().filter(|kind| kind.goes_after_hooks(true)).collect();
        let wait = Step::wait(Order::AwaitEnis, Wait::Enis { place, also });
        if staying.iter().all(|kind| kind.goes_after_hooks(false)) {
            self.with_steps([wait])
        } else {
            self.with_steps([wait.only_if(&Condition::AfterTheComments)])
        }
    }
}
