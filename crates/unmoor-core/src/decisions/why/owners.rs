//! From ENIs to their owners.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    About, Advice, Node, Topic,
    explainer::{Explainer, Shared},
    script::{Condition, Stage},
};
use crate::decisions::{
    eni::{self, Owner, OwnerKind},
    life::Life,
    ownership,
};
use crate::model::{
    balancing::is_classic,
    network::{Endpoints, Eni},
};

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
    fn endpoints(&self) -> Endpoints {
        self.view.network.endpoints.known().cloned().unwrap_or_default()
    }

    /// One node per owner.
    pub(super) fn enis(&mut self, enis: &[&Eni], blocked: Blocked) -> Vec<Node> {
        let mut nodes = Vec::new();
        for (owner, enis) in eni::by_owner(enis.iter().copied(), &self.endpoints()) {
            let condition = self.condition_for(&owner, &enis, blocked);
            let mut node = self.under(condition, |this| this.owner(&owner, &enis, blocked));
            if owner.kind.needs_endpoints() {
                node = node.with(Topic::EndpointKind.gap(&self.view.network.endpoints));
            }
            nodes.push(About::Enis(enis.iter().map(|eni| eni.id.clone()).collect()).node().with([node]));
        }
        nodes
    }

    /// Adds the command that waits for all of them. `flag` and `id` tell `unmoor eni-wait` where they are.
    pub(super) fn await_enis(&mut self, enis: &[&Eni], flag: &str, id: &str) {
        let withheld = std::mem::take(&mut self.shared.withheld);
        let endpoints = self.endpoints();
        let kinds: BTreeSet<OwnerKind> = enis.iter().map(|eni| Owner::of(eni, &endpoints).kind).collect();
        if kinds.is_subset(&withheld) {
            return;
        }
        let late = kinds.difference(&withheld).filter(|kind| kind.goes_after_hooks(true)).map(|kind| kind.name());
        let late = late.sorted().join(",");
        let also = if late.is_empty() { String::new() } else { format!(" --wait-for {late}") };
        let command = self.shared.shell.unmoor(&format!("unmoor eni-wait {flag} {{}}{also}"), &[id]);
        let in_vain = withheld.iter().any(|kind| !kind.goes_after_hooks(false));
        self.under(in_vain.then_some(Condition::AfterTheComments), |this| {
            this.shared.script.add(Stage::AwaitEnis, command)
        });
    }

    fn condition_for(&mut self, owner: &Owner, enis: &[&Eni], blocked: Blocked) -> Option<Condition> {
        let view = self.view;
        let endpoint = view
            .network
            .endpoints
            .known()
            .and_then(|all| all.vpc.iter().find(|one| Some(&one.id) == owner.id.as_ref()));
        let part_tags = view.network.owner_tags.get(owner.id.as_deref().unwrap_or_default());
        let mut tags = enis.iter().map(|eni| &eni.tags).chain(endpoint.map(|one| &one.tags)).chain(part_tags);
        if let Some(condition) = tags.find_map(Shared::protection) {
            self.shared.withheld.insert(owner.kind);
            return Some(condition);
        }
        if blocked == Blocked::Vpc && owner.kind == OwnerKind::NatGateway && self.shared.question.state.is_none() {
            self.shared.withheld.insert(owner.kind);
            return Some(Condition::NotTerraforms);
        }
        let is_swept = |eni: &Eni| view.sweeper_of(eni.instance_id.as_ref().unwrap_or(&eni.id)).is_some();
        let has_other_groups = |eni: &&Eni| eni.group_ids.len() > 1 && !eni.detached && !is_swept(eni);
        let balancer = view.holds.balancer_behind(enis[0]);
        let is_controllers = balancer.is_some_and(|balancer| ownership::of_balancing(&balancer.tags).is_some());
        let can_give_it_up = blocked == Blocked::Group && enis.iter().all(has_other_groups) && !is_controllers;
        can_give_it_up.then(|| Condition::HasOtherGroups(owner.clone()))
    }

    fn owner(&mut self, owner: &Owner, enis: &[&Eni], blocked: Blocked) -> Node {
        let about = About::Owner(owner.clone());
        let eni = enis[0];
        if eni.account != self.shared.snapshot.account {
            return about.advise(Advice::OtherAccount(eni.account.clone()));
        }
        let balancer_id = owner.load_balancer_id(eni, &self.shared.shell.region);
        let id = balancer_id.as_ref().or(owner.id.as_ref());
        if let Some(node) = id.and_then(|id| self.shared.terraforms(&about, owner.kind.terraform_types(), id)) {
            self.shared.withheld.insert(owner.kind);
            let balancer = self.view.holds.balancer_behind(eni);
            return node.with(balancer.map(|balancer| self.locks_of_subject(balancer)).unwrap_or_default());
        }
        let node = match owner.kind {
            kind if kind.is_load_balancer() => self.balancer_owner(owner, enis),
            OwnerKind::Eks => self.control_plane(owner, enis),
            OwnerKind::Lambda => self.function(owner, enis),
            OwnerKind::VpcCni | OwnerKind::Cilium | OwnerKind::Trunk | OwnerKind::Branch => self.compute(owner, enis),
            OwnerKind::AutoMode | OwnerKind::Instance | OwnerKind::Unknown => self.compute(owner, enis),
            _ => self.service(owner, enis),
        };
        if blocked == Blocked::Other && !self.shared.withheld.remove(&owner.kind) {
            self.await_owner(owner, balancer_id);
        }
        node
    }

    fn await_owner(&mut self, owner: &Owner, balancer_id: Option<String>) {
        if let Some(id) = balancer_id {
            self.await_balancer(&id);
        } else if let (OwnerKind::NatGateway, Some(id)) = (owner.kind, &owner.id) {
            self.aws(Stage::AwaitEnis, "ec2 wait nat-gateway-deleted --nat-gateway-ids {}", &[id]);
        }
    }

    pub(super) fn await_balancer(&mut self, id: &str) {
        let flag = if is_classic(id) { "--classic-name" } else { "--load-balancer-arn" };
        let command = format!("unmoor lb-drain --until deleted {flag} {{}} --account-id {{}}");
        let command = self.shared.shell.unmoor(&command, &[id, &self.shared.snapshot.account]);
        self.shared.script.add(Stage::AwaitEnis, command);
    }

    pub(super) fn remove(&mut self, owner: &Owner, enis: &[&Eni]) {
        for line in owner.removal(enis, self.shared.shell) {
            let script = &mut self.shared.script;
            match owner.kind {
                OwnerKind::Eks => script.add_if(Condition::AfterClusterCommands, Stage::AwaitOwners, line),
                kind if kind.holds_data() => script.add_if(Condition::DataNotNeeded, Stage::DeleteOwners, line),
                _ => script.add(Stage::DeleteOwners, line),
            }
        }
    }

    fn control_plane(&mut self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        if let Some(cluster) = enis.iter().find_map(|eni| self.sweeper_of(&eni.id)) {
            return about.node().with([About::Leaked { cluster }.advise(Advice::Swept(super::Swept::Deleted))]);
        }
        match owner.id.as_ref().and_then(|name| self.view.life(name)) {
            Some(Life::Gone | Life::Doubtful(_) | Life::Deleting) => about.advise(Advice::ClusterGoing),
            Some(Life::Alive) | None => {
                self.remove(owner, enis);
                about.advise(Advice::ClusterFirst)
            }
        }
    }

    fn function(&mut self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        let functions = &self.view.network.functions;
        if enis.iter().all(|eni| eni.detached) {
            if enis.iter().all(|eni| eni.interface_type == "lambda") {
                return about.advise(Advice::OwnerLetGo(owner.kind));
            }
            self.remove(owner, enis);
            return about.advise(Advice::DeleteLeftEni);
        }
        let exists = functions.known().zip(owner.id.as_ref()).and_then(|(functions, name)| functions.get(name));
        if exists == Some(&false) {
            return about.advise(Advice::FunctionDeleted);
        }
        self.remove(owner, enis);
        about.advise(Advice::DeleteOwner(owner.kind)).with(Topic::Function.gap(functions))
    }

    fn service(&mut self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        let detached = enis.iter().all(|eni| eni.detached);
        if owner.kind == OwnerKind::Rds && detached {
            return about.advise(Advice::OwnerLetGo(owner.kind));
        }
        if owner.id.as_ref().is_some_and(|id| self.view.network.being_deleted.contains(id)) {
            return about.advise(Advice::OwnerBeingDeleted(owner.kind));
        }
        self.remove(owner, enis);
        about.advise(if owner.kind == OwnerKind::Dms && detached {
            Advice::DeleteLeftEni
        } else {
            Advice::DeleteOwner(owner.kind)
        })
    }
}
