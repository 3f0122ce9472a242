//! What every explanation draws on, and the one check on each command that removes something.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::LazyLock,
};

use super::{
    About, Advice, Node, Question, SubjectKind, Topic,
    balancers::unlock_command,
    script::{Condition, Script, Stage},
};
use crate::base::shell::{self, Shell};
use crate::decisions::{
    eni::OwnerKind,
    life::{Census, Life},
    marks,
    ownership::Proof,
    teardown::{self, Reason, Scope, Teardown},
};
use crate::model::{
    Tags,
    fact::Gap,
    holds::Holds,
    kube::ObjectKind,
    snapshot::{Network, Snapshot},
    terraform::state::Managed,
};

const SWEEP: &str = "unmoor sweep --cluster-name {} --vpc-id {} --yes";

/// One VPC, with what a sweep would do for each cluster that EKS no longer has there.
pub(super) struct VpcView<'a> {
    pub network: &'a Network,
    pub holds: Holds<'a>,
    pub lives: BTreeMap<String, Result<Life, Gap>>,
    pub sweeps: BTreeMap<String, Result<Teardown, Gap>>,
    /// The cluster whose sweep deletes each resource.
    swept: HashMap<String, String>,
    pub serving_others: BTreeSet<String>,
}

pub(super) fn teardown_of(name: &str, vpc_id: &str, cluster_alive: bool, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    let remote_networks = snapshot.cluster(name)?.filter(|_| cluster_alive).map(|one| one.remote_networks.clone());
    let scope = Scope {
        vpc_id: Some(vpc_id.into()),
        names: [name.to_owned()].into(),
        cluster_alive,
        remote_networks: remote_networks.unwrap_or_default(),
        ..Scope::default()
    };
    teardown::plan(&scope, snapshot)
}

impl<'a> VpcView<'a> {
    pub fn of(network: &'a Network, snapshot: &Snapshot) -> Self {
        let census = Census::of(network);
        let mut view = Self::bare(network);
        for name in &census.names {
            let life = census.life(name, snapshot);
            if life.as_ref().is_ok_and(|life| !life.is_in_eks()) {
                view.add_sweep(name, teardown_of(name, &network.id, false, snapshot));
            }
            view.lives.insert(name.clone(), life);
        }
        view
    }

    fn bare(network: &'a Network) -> Self {
        let (lives, sweeps, swept, serving_others) = Default::default();
        Self { network, holds: Holds::of(network), lives, sweeps, swept, serving_others }
    }

    pub fn nowhere() -> &'static VpcView<'static> {
        static NETWORK: LazyLock<Network> = LazyLock::new(Network::empty);
        static VIEW: LazyLock<VpcView> = LazyLock::new(|| VpcView::bare(&NETWORK));
        &VIEW
    }

    fn add_sweep(&mut self, name: &str, teardown: Result<Teardown, Gap>) {
        if let Ok(teardown) = &teardown {
            let serving: Vec<_> = teardown.halts().filter(|entry| entry.reason.serving_pool().is_some()).collect();
            self.serving_others.extend(serving.iter().map(|entry| entry.id.clone()));
            for deletion in teardown.delete.iter().filter(|_| serving.is_empty()) {
                self.swept.entry(deletion.id.clone()).or_insert_with(|| name.into());
            }
        }
        self.sweeps.insert(name.into(), teardown);
    }

    pub fn sweeper_of(&self, id: &str) -> Option<&str> {
        self.swept.get(id).map(String::as_str)
    }

    pub fn life(&self, name: &str) -> Option<&Life> {
        self.lives.get(name)?.as_ref().ok()
    }
}

pub(super) struct Shared<'a> {
    pub snapshot: &'a Snapshot,
    pub shell: &'a Shell,
    pub question: &'a Question,
    pub views: &'a BTreeMap<&'a str, VpcView<'a>>,
    pub script: Script,
    pub state_used: Managed,
    /// The kinds of ENI owner that were given no command to run. Waiting for them would be in vain.
    pub withheld: BTreeSet<OwnerKind>,
}

impl Shared<'_> {
    pub fn aws(&mut self, stage: Stage, command: &str, values: &[&str]) {
        self.script.add(stage, self.shell.aws(command, values));
    }

    pub fn aws_if(&mut self, condition: Option<Condition>, stage: Stage, command: &str, values: &[&str]) {
        match condition {
            Some(condition) => self.script.add_if(condition, stage, self.shell.aws(command, values)),
            None => self.aws(stage, command, values),
        }
    }

    pub fn address_of(&mut self, types: &[&str], id: &str) -> Option<String> {
        let state = self.question.state.as_ref()?;
        let (kind, address) = types.iter().find_map(|kind| Some((kind, state.address(kind, id)?)))?;
        self.state_used.insert(kind, id, address);
        Some(address.into())
    }

    /// The node for a resource that is in the user's state. It gets no command.
    pub fn terraforms(&mut self, about: &About, types: &[&str], id: &str) -> Option<Node> {
        let address = self.address_of(types, id)?;
        Some(Node { address: Some(address), ..about.clone().advise(Advice::Terraforms) })
    }

    /// Locks in the tree are lifted where they are shown. Others are for the reader to judge.
    pub fn add_sweep(&mut self, name: &str, view: &VpcView) {
        for entry in view.sweeps.get(name).into_iter().flatten().flat_map(|teardown| &teardown.refused) {
            if let Reason::Locked(lock) = &entry.reason {
                self.script.add_if(
                    Condition::SweepRefusesUntil,
                    Stage::Unlock,
                    unlock_command(lock, &entry.id, self.shell),
                );
            }
        }
        let sweep = self.shell.unmoor(SWEEP, &[name, &view.network.id]);
        match view.life(name) {
            Some(Life::Doubtful(doubt)) => self.script.add_if(Condition::Doubt(doubt.clone()), Stage::Teardown, sweep),
            _ => self.script.add(Stage::Teardown, sweep),
        }
    }

    /// What the teardown's gate would hold against the tags, whichever one cluster they name.
    pub fn protection(tags: &Tags) -> Option<Condition> {
        let first = marks::claims(tags).into_iter().take(1).map(str::to_owned).collect();
        teardown::protection(tags, &first).map(Condition::Protected)
    }
}

/// Builds the trees for resources of one VPC, and adds their cures to the script.
pub(super) struct Explainer<'s, 'a> {
    pub view: &'a VpcView<'a>,
    pub shared: &'s mut Shared<'a>,
}

impl Explainer<'_, '_> {
    pub fn aws(&mut self, stage: Stage, command: &str, values: &[&str]) {
        self.shared.aws(stage, command, values);
    }

    /// Why a command that removes a resource with these tags may not simply be run.
    pub fn objection(&self, tags: &Tags) -> Option<Condition> {
        Shared::protection(tags).or_else(|| self.objection_to_cluster(marks::claims(tags).first()?))
    }

    pub fn objection_to_cluster(&self, name: &str) -> Option<Condition> {
        let subjects = &self.shared.question.subjects;
        let is_doomed = subjects.iter().any(|one| one.kind == SubjectKind::Cluster && one.doomed && one.id == name);
        match self.view.life(name) {
            Some(Life::Gone | Life::Deleting) => None,
            Some(Life::Alive) if is_doomed => None,
            Some(Life::Doubtful(doubt)) => Some(Condition::Doubt(doubt.clone())),
            Some(Life::Alive) | None => Some(Condition::ClusterLives(name.into())),
        }
    }

    /// Runs `explain` with its commands as comments, if there is a condition.
    pub fn under<T>(&mut self, condition: Option<Condition>, explain: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.shared.script.condition.clone();
        self.shared.script.condition = outer.iter().chain(&condition).max_by_key(|one| one.gravity()).cloned();
        let result = explain(self);
        self.shared.script.condition = outer;
        result
    }

    /// The cluster whose sweep deletes the resource. Adds that sweep to the script.
    pub fn sweeper_of(&mut self, id: &str) -> Option<String> {
        let name = self.view.sweeper_of(id)?;
        self.shared.add_sweep(name, self.view);
        Some(name.into())
    }

    /// The Kubernetes object and cluster that a resource was made for.
    pub fn origin(&self, proof: &Proof) -> Node {
        let name = proof.cluster().unwrap_or_default();
        let node = About::Origin(proof.clone(), self.view.life(name).cloned()).node();
        match (self.view.lives.get(name), self.view.sweeps.get(name)) {
            (Some(Err(gap)), _) => node.with([Topic::ClusterLife.not_checked(gap.clone())]),
            (_, Some(Err(gap))) => node.with([Topic::Sweep.not_checked(gap.clone())]),
            _ => node,
        }
    }

    /// While the cluster lives, its controller would put back whatever is deleted in AWS.
    pub fn live_source(&mut self, proof: Option<&Proof>) -> Option<Node> {
        let proof = proof?;
        let cluster = proof.cluster().filter(|name| self.view.life(name) == Some(&Life::Alive))?;
        let source = proof.source.as_ref()?;
        let kind = source.kind.name().to_lowercase();
        let command = match source.path.split_once('/') {
            Some((namespace, name)) => shell::join(["kubectl", "delete", &kind, "--namespace", namespace, name]),
            None if source.kind == ObjectKind::Ingress => {
                format!("delete every Ingress of group {}", shell::join([&source.path]))
            }
            None => shell::join(["kubectl", "delete", &kind, &source.path]),
        };
        self.shared.script.add_if(Condition::InCluster(cluster.into()), Stage::Teardown, command);
        Some(self.origin(proof).advise(Advice::DeleteObject { cluster: cluster.into() }))
    }
}
