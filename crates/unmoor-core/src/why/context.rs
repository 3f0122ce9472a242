//! What every explanation draws on: the snapshot, the user's state, and a guard for each VPC.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::question::Question;
use super::script::{Order, Step};
use super::subject::{Subject, SubjectKind};
use super::tree::{About, Advice, Node, Topic};
use crate::base::fact::{Fact, Gap};
use crate::guard::liveness::{Basis, Census, Liveness};
use crate::guard::{Condition, Extent, Guard, Keep, Mandate, Ruling, Scope, unmatched};
use crate::holds::Holds;
use crate::kinds::Resource;
use crate::kinds::proof::Proof;
use crate::kinds::vpc::PartKind;
use crate::remedy::{Remedy, StateChange};
use crate::snapshot::{Located, Network, Snapshot};
use crate::teardown::{self, Entry, Reason, Teardown};
use crate::terraform::state::Managed;

/// One VPC, with the teardown of each cluster there that is gone, going or asked about.
pub(super) struct VpcView<'a> {
    pub guard: Guard<'a>,
    liveness: BTreeMap<String, Result<Liveness, Gap>>,
    pub teardowns: BTreeMap<String, Result<Teardown, Gap>>,
    /// The cluster whose sweep deletes each resource, by ID.
    swept: HashMap<String, String>,
    /// The IDs of the load balancers whose targets are not their cluster's.
    pub serving_others: BTreeSet<String>,
}

impl<'a> VpcView<'a> {
    fn of(network: Option<&'a Network>, snapshot: &'a Snapshot, question: &Question, keep: &Keep) -> Self {
        let asked_about: Vec<&Subject> = question
            .subjects
            .iter()
            .filter(|subject| subject.kind == SubjectKind::Cluster)
            .collect();
        let mut liveness = BTreeMap::new();
        let mut teardowns = BTreeMap::new();
        if let Some(network) = network {
            let census = Census::of(network);
            for name in &census.names {
                let found = census.liveness(name, Basis::Found, snapshot);
                let is_going = match found {
                    Ok(Liveness::Alive) => asked_about.iter().any(|subject| subject.id == *name),
                    Ok(Liveness::Deleting | Liveness::Doubtful(_) | Liveness::Gone) => true,
                    Err(_) => false,
                };
                if is_going {
                    teardowns.insert(name.clone(), plan(name, &network.id, snapshot, keep));
                }
                liveness.insert(name.clone(), found);
            }
        }

        let mut swept = HashMap::new();
        let mut serving_others = BTreeSet::new();
        let mut may_be_kept = Vec::new();
        for (name, teardown) in &teardowns {
            let Ok(teardown) = teardown else { continue };
            let mut would_refuse = false;
            for Entry { id, reason, .. } in teardown.halts() {
                if reason.serving_pool().is_some() {
                    serving_others.insert(id.clone());
                    would_refuse = true;
                } else if let Reason::MayBeKept(_) = reason {
                    may_be_kept.push(id.clone());
                    would_refuse = true;
                }
            }
            if !would_refuse && liveness[name].as_ref().is_ok_and(|liveness| !liveness.is_in_eks()) {
                for deletion in &teardown.delete {
                    swept.entry(deletion.id.clone()).or_insert_with(|| name.clone());
                }
            }
        }

        let resources: Vec<Resource> = network.into_iter().flat_map(Network::resources).collect();
        for entry in keep.unmatched().filter(|entry| !unmatched::is_id(entry)) {
            may_be_kept.extend(
                unmatched::near_misses(entry, &resources)
                    .iter()
                    .map(|resource| resource.id.to_owned()),
            );
        }
        let doomed = asked_about
            .iter()
            .filter(|subject| subject.doomed)
            .map(|subject| subject.id.clone())
            .collect();
        let guard = Guard::new(snapshot, network, &keep.and(may_be_kept), Mandate::Advice { doomed })
            .within(extent(question, snapshot, network));
        Self {
            guard,
            liveness,
            teardowns,
            swept,
            serving_others,
        }
    }

    pub fn sweeper_of(&self, id: &str) -> Option<&str> {
        self.swept.get(id).map(String::as_str)
    }

    pub fn liveness(&self, name: &str) -> Option<&Liveness> {
        self.liveness.get(name)?.as_ref().ok()
    }
}

/// What the user is deleting. `None` if that is the whole VPC.
fn extent(question: &Question, snapshot: &Snapshot, network: Option<&Network>) -> Option<Extent> {
    let vpc_id = network.map(|network| &network.id);
    let mut extent = Extent::default();
    for subject in question.subjects.iter().filter(|subject| subject.doomed) {
        let located = snapshot
            .subjects
            .get(&subject.key())
            .and_then(Fact::known)
            .and_then(Option::as_ref);
        match located {
            Some(Located::Vpc) if Some(&subject.id) != vpc_id => {}
            Some(Located::Vpc) if subject.kind == SubjectKind::PublicAddresses => extent.has_internet_gateway = true,
            Some(Located::Vpc) => return None,
            Some(Located::Gateway(gateway)) if gateway.kind == PartKind::InternetGateway => {
                extent.has_internet_gateway |= gateway.vpc_id.as_ref() == vpc_id;
            }
            Some(Located::CidrBlock(block, _, subnets)) => {
                let inside = subnets
                    .iter()
                    .filter(|subnet| subnet.cidrs.iter().any(|cidr| block.contains(cidr)));
                extent.ids.extend(inside.map(|subnet| subnet.id.clone()));
            }
            _ => {
                extent.ids.insert(subject.id.clone());
            }
        }
    }
    Some(extent)
}

/// What `pre-destroy` would do for a cluster that EKS has in the VPC, or else what `sweep` would.
pub(super) fn plan(name: &str, vpc_id: &str, snapshot: &Snapshot, keep: &Keep) -> Result<Teardown, Gap> {
    let cluster = snapshot
        .cluster(name)?
        .filter(|cluster| Liveness::in_eks(Some(cluster), Some(vpc_id)).is_in_eks());
    let scope = Scope {
        vpc_id: Some(vpc_id.into()),
        names: [name.to_owned()].into(),
        cluster_alive: cluster.is_some(),
        remote_networks: cluster
            .map(|cluster| cluster.remote_networks.clone())
            .unwrap_or_default(),
        keep: keep.clone(),
        ..Scope::default()
    };
    teardown::plan(&scope, snapshot)
}

pub(super) struct Context<'a> {
    /// With what the kept Kubernetes objects stand for.
    pub keep: Keep,
    pub snapshot: &'a Snapshot,
    pub question: &'a Question,
    views: BTreeMap<&'a str, VpcView<'a>>,
    outside_vpcs: VpcView<'a>,
    /// The part of the user's state that was looked up.
    pub state_used: RefCell<Managed>,
}

impl<'a> Context<'a> {
    pub fn new(question: &'a Question, snapshot: &'a Snapshot) -> Self {
        let mut keep: Keep = question.keep.iter().cloned().collect();
        keep.learn(snapshot);
        let networks = snapshot.networks.values().flatten();
        Self {
            snapshot,
            question,
            views: networks
                .map(|network| {
                    (
                        network.id.as_str(),
                        VpcView::of(Some(network), snapshot, question, &keep),
                    )
                })
                .collect(),
            outside_vpcs: VpcView::of(None, snapshot, question, &keep),
            state_used: RefCell::default(),
            keep,
        }
    }

    pub fn inside(&self, vpc_id: &str) -> Result<Explainer<'_, 'a>, Gap> {
        Ok(self.explainer(self.views.get(vpc_id).ok_or(Gap::NotRead)?))
    }

    pub fn outside_vpcs(&self) -> Explainer<'_, 'a> {
        self.explainer(&self.outside_vpcs)
    }

    fn explainer<'c>(&'c self, view: &'c VpcView<'a>) -> Explainer<'c, 'a> {
        Explainer {
            context: self,
            view,
            network: view.guard.network,
            holds: &view.guard.holds,
        }
    }

    /// For a remedy that affects nothing in a VPC.
    pub fn judge(&self, remedy: Remedy) -> Ruling {
        self.outside_vpcs.guard.judge(remedy)
    }

    pub fn address_of(&self, types: &[&str], id: &str) -> Option<String> {
        let state = self.question.state.as_ref()?;
        let (kind, address) = types.iter().find_map(|kind| Some((kind, state.address(kind, id)?)))?;
        self.state_used.borrow_mut().insert(kind, id, address);
        Some(address.into())
    }

    /// What is in the user's state is Terraform's to delete, and gets no command.
    pub fn node_if_in_state(&self, about: &About, types: &[&str], id: &str) -> Option<Node> {
        let address = self.address_of(types, id)?;
        Some(Node {
            address: Some(address),
            ..about.clone().advise(Advice::Terraforms)
        })
    }

    /// The subject does not exist. That proves little, unless the account is known to be right or has its traces.
    pub fn absence(&self, subject: &Subject, has_traces: bool) -> Node {
        let confirmed = self.question.account_confirmed || has_traces;
        let about = About::Absent {
            account: self.snapshot.account.clone(),
            region: self.snapshot.region.clone(),
            confirmed,
        };
        let Some(engine) = subject.engine else {
            return about.advise(Advice::NeedsNoDeleting);
        };
        // The release or object that failed is still in the state, and its provider will find no cluster.
        if matches!(subject.kind, SubjectKind::Workloads | SubjectKind::Access) {
            return about.advise(Advice::NoCauseFound);
        }
        if subject.kind == SubjectKind::LogGroup || subject.is_balancer_name() {
            return about.advise(Advice::NeedsNoDeleting);
        }
        let node = about.advise(Advice::MendState);
        let refresh = self.judge(Remedy::Terraform(engine, StateChange::Refresh));
        let Some(address) = subject.address.clone() else {
            return node.change(Order::MendState, refresh);
        };
        let forget = self.judge(Remedy::Terraform(
            engine,
            StateChange::Forget { address: Some(address) },
        ));
        if confirmed {
            return node.change(Order::MendState, forget);
        }
        // In the wrong account the resource only seems gone. A refresh is safe even then; `state rm` would orphan it.
        node.change(Order::MendState, refresh)
            .change(Order::MendState, forget.only_if(Some(&Condition::RightPlace)))
    }
}

/// Builds the trees for the resources of one VPC.
pub(super) struct Explainer<'c, 'a> {
    pub context: &'c Context<'a>,
    pub view: &'c VpcView<'a>,
    pub network: &'a Network,
    pub holds: &'c Holds<'a>,
}

impl Explainer<'_, '_> {
    pub fn judge(&self, remedy: Remedy) -> Ruling {
        self.view.guard.judge(remedy)
    }

    /// Makes comments of the node's commands if the load balancer still carries a successor's traffic.
    pub fn unless_serving_others(&self, node: Node, balancer_id: &str) -> Node {
        if self.view.serving_others.contains(balancer_id) {
            node.only_if(Some(&Condition::NothingNeedsIt))
        } else {
            node
        }
    }

    /// The sweep that deletes the resource, if one does. Locks that the tree shows are lifted there, and
    /// the sweep's other locks are for the reader to judge.
    pub fn sweep_of(&self, id: &str) -> Option<Vec<Step>> {
        let name = self.view.sweeper_of(id)?;
        let mut steps = Vec::new();
        for unlock in unlocks(self.view.teardowns[name].as_ref().ok()?) {
            steps.push(unlock.only_if(&Condition::SweepRefusesUntil));
        }
        steps.push(Step::change(Order::Teardown, self.judge(Remedy::Run(self.sweep(name)))));
        Some(steps)
    }

    /// The Kubernetes object and cluster that a resource was made for.
    pub fn origin(&self, proof: &Proof) -> Node {
        let name = proof.cluster().unwrap_or_default();
        let node = About::Origin(proof.clone(), self.view.liveness(name).cloned()).node();
        match (self.view.liveness.get(name), self.view.teardowns.get(name)) {
            (Some(Err(gap)), _) => node.with([Topic::ClusterLife.not_checked(gap.clone())]),
            (_, Some(Err(gap))) => node.with([Topic::Sweep.not_checked(gap.clone())]),
            _ => node,
        }
    }

    /// While the object lives, its controller would put back whatever is deleted in AWS.
    pub fn live_source(&self, proof: Option<&Proof>) -> Option<Node> {
        let proof = proof?;
        let cluster = proof
            .cluster()
            .filter(|name| self.view.liveness(name) == Some(&Liveness::Alive))?;
        if self.source_is_gone(proof) {
            return None;
        }
        if let Some(stuck) = self.stuck_source(proof) {
            return Some(stuck);
        }
        let deletion = self.judge(Remedy::DeleteSource {
            cluster: cluster.into(),
            source: proof.source.clone()?,
        });
        let node = self.origin(proof).advise(Advice::DeleteObject {
            cluster: cluster.into(),
        });
        Some(node.change(Order::Teardown, deletion))
    }
}

/// The commands that lift what makes a teardown refuse.
pub(super) fn unlocks(teardown: &Teardown) -> Vec<Step> {
    let cures = teardown.refused.iter().filter_map(|entry| entry.cure.as_deref());
    cures.map(|cure| Step::change(Order::Unlock, cure.clone())).collect()
}
