//! Whether a cluster is alive: in a VPC, or anywhere in the region.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::fact::{Fact, Gap};
use crate::base::ids;
use crate::base::tags::Tags;
use crate::eni_owner::{Owner, OwnerKind};
use crate::holds::Holds;
use crate::kinds::cluster::{Cluster, Tagged};
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::marks;
use crate::kinds::proof::{self, Maker};
use crate::snapshot::{Network, Snapshot};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Deleting,
    /// EKS has no cluster of the name here, and yet something may be alive under it.
    Doubtful(Doubt),
    Gone,
}

/// Why a name may not be a dead cluster's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// Nodes other than Karpenter's run under the name, as those of a cluster outside EKS do.
    NodesRun,
    /// Only Karpenter's nodes run under the name, as those of a hosted control plane would.
    KarpenterNodesRun,
    /// Likewise, and one of them, or a pod on it, is a load balancer's target.
    KarpenterNodesServe,
    /// An Auto Scaling group has the name, as that of a cluster outside EKS does while it is scaled to zero.
    HasScalingGroup,
    /// The Auto Scaling groups could not be listed.
    MayHaveScalingGroup,
    /// This account has a control plane of the name here. In a shared VPC, EKS shows each account only its own.
    InAccount(String),
    /// Nothing shows that EKS ever had the name, and this live cluster's controller may be using it.
    AliasOf(String),
    /// EKS has the name in another VPC. These may be a predecessor's, or serve its pods through a peering.
    NamesakeLives,
    /// Only Container Insights has the name, which its agent takes from its configuration, wherever it runs.
    OnlyAgentLogs,
    /// Only old leftovers were asked for, and AWS does not say how old these are.
    UnknownAge,
    /// The name has dots, so it is that of a cluster outside EKS.
    NotAnEksName,
    /// Only Cilium has the name, which need not be the one that EKS knows the cluster by.
    OnlyCiliumsName,
    /// This cluster runs in the VPC that the dead one's stack made.
    SharesVpcWith(String),
}

/// How the caller came by a cluster's name. The less that says about the cluster being dead, the more evidence is
/// weighed besides EKS's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// This run saw EKS drop it.
    Dropped,
    /// A person gave it.
    Given,
    /// cleanup found it on a resource, and waits for every cluster that EKS has in the VPC.
    FoundByCleanup,
    /// It was found on a resource.
    Found,
}

/// Whether a doubt counts against a name being dead, though EKS has no such cluster here.
#[derive(Clone, Copy)]
enum Weight {
    Ignored,
    /// If EKS left a trace of the name here, the name was EKS's, and EKS says that it is gone.
    UnlessEksLeftTrace,
    Counts,
}

impl Basis {
    /// The one table of life.
    fn weight_of(self, doubt: &Doubt) -> Weight {
        match (self, doubt) {
            // A self-managed node can run on for a while after its cluster.
            (Self::Dropped, _) => Weight::Ignored,
            // EKS tags each node that joins one of its clusters. So a target's node that has no such tag has
            // joined a control plane which EKS knows nothing of.
            (_, Doubt::KarpenterNodesServe) => Weight::UnlessEksLeftTrace,
            (Self::Given, Doubt::NodesRun | Doubt::InAccount(_)) => Weight::UnlessEksLeftTrace,
            (Self::Given, _) => Weight::Ignored,
            // Karpenter's nodes run on after their cluster is deleted. If they always counted, a leaked node would
            // make its dead cluster seem alive, and would never be swept.
            (_, Doubt::KarpenterNodesRun | Doubt::NamesakeLives) => Weight::UnlessEksLeftTrace,
            (_, Doubt::HasScalingGroup | Doubt::MayHaveScalingGroup) => Weight::UnlessEksLeftTrace,
            // A second destroy finds the cluster gone already, and its last node still running.
            (Self::FoundByCleanup, Doubt::NodesRun) => Weight::UnlessEksLeftTrace,
            (Self::FoundByCleanup | Self::Found, _) => Weight::Counts,
        }
    }
}

impl Liveness {
    /// EKS's word alone. A namesake in another VPC is someone else's. Where either VPC is unknown,
    /// the cluster counts as here: "gone" needs proof.
    pub fn in_eks(cluster: Option<&Cluster>, vpc_id: Option<&str>) -> Self {
        let Some(cluster) = cluster else { return Self::Gone };
        match (cluster.vpc_id.as_deref(), vpc_id) {
            (Some(own), Some(here)) if own != here => Self::Gone,
            _ if cluster.is_deleting() => Self::Deleting,
            _ => Self::Alive,
        }
    }

    pub fn is_in_eks(&self) -> bool {
        matches!(self, Self::Alive | Self::Deleting)
    }
}

/// The cluster, if it is certain to be in the VPC. pre-destroy acts on a live one, so a doubt counts the other way.
pub fn certainly_in<'a>(vpc_id: &str, name: &str, snapshot: &'a Snapshot) -> Result<Option<&'a Cluster>, Gap> {
    Ok(snapshot
        .cluster(name)?
        .filter(|cluster| cluster.vpc_id.as_deref() == Some(vpc_id)))
}

/// The cluster names that occur in one VPC or in the region, and what stands behind each.
#[derive(Debug, Default)]
pub struct Census {
    vpc_id: Option<String>,
    pub names: BTreeSet<String>,
    /// The account of each control plane whose ENIs are attached.
    control_planes: BTreeMap<String, BTreeSet<String>>,
    with_nodes: BTreeSet<String>,
    with_karpenter_nodes: BTreeSet<String>,
    with_serving_karpenter_nodes: BTreeSet<String>,
    /// Names that EKS itself has written, each with the account if it may be another.
    traces: BTreeSet<(String, Option<String>)>,
    /// Names that only a real cluster writes: a load balancer controller takes whichever it is given.
    real: BTreeSet<String>,
}

impl Census {
    pub fn of(network: &Network) -> Self {
        let mut census = Self {
            vpc_id: Some(network.id.clone()),
            ..Self::default()
        };
        for resource in network.resources() {
            census.add_tags(resource.tags);
            if let Some(name) = written_by_eks(resource.tags) {
                census.traces.insert((name, resource.account.map(str::to_owned)));
            }
        }
        for instance in network.instances.items() {
            if instance.vpc_id == network.id {
                census.add_node(instance);
            }
        }
        if network.instances.items().iter().any(Instance::may_be_hosted_node) {
            census.add_serving_nodes(network);
        }
        for eni in network.enis.items() {
            let Owner {
                kind: OwnerKind::Eks,
                id: Some(name),
                ..
            } = Owner::roughly(eni)
            else {
                continue;
            };
            census.names.insert(name.clone());
            census.real.insert(name.clone());
            census.traces.insert((name.clone(), Some(eni.account.clone())));
            if !eni.detached {
                census
                    .control_planes
                    .entry(name)
                    .or_default()
                    .insert(eni.account.clone());
            }
        }
        // EKS can be asked only about a well-formed name. What another one claims stays a rival's.
        census.names.retain(|name| ids::name(name).as_ref() == Ok(name));
        census
    }

    pub fn of_region(snapshot: &Snapshot) -> Result<Self, Gap> {
        let mut census = Self::default();
        for instance in snapshot.outside_vpc.instances.get()? {
            census.add_node(instance);
        }
        Ok(census)
    }

    fn add_tags(&mut self, tags: &Tags) {
        self.names.extend(marks::claims(tags).into_iter().map(str::to_owned));
        let by_eks = [
            marks::EKS_CLUSTER,
            marks::NODE_GROUP_CLUSTER,
            marks::AUTO_MODE_CLUSTER,
            marks::CNI_CLUSTER,
        ];
        self.real
            .extend(by_eks.iter().filter_map(|key| tags.get(key)).map(str::to_owned));
        let proof = proof::of_balancing(tags).or_else(|| proof::of_karpenter(tags));
        if let Some(proof) = proof.filter(|proof| matches!(proof.maker, Maker::CloudProvider | Maker::Karpenter)) {
            self.real.extend(proof.clusters);
        }
    }

    fn add_node(&mut self, instance: &Instance) {
        // A stopped node counts: a hibernated cluster is meant to resume, and to find its load balancers and volumes.
        if !matches!(instance.state, InstanceState::Running | InstanceState::Stopped) {
            return;
        }
        // EKS removes Auto Mode's nodes a while after their cluster.
        if proof::of_auto_mode_compute(&instance.tags).is_some() {
            return;
        }
        let nodes = if instance.is_karpenters() {
            &mut self.with_karpenter_nodes
        } else {
            &mut self.with_nodes
        };
        for name in marks::claims(&instance.tags) {
            // A bastion that is tagged `shared` is meant to outlive the cluster, and so says nothing of it.
            if !marks::is_shared_with(&instance.tags, name) {
                nodes.insert(name.into());
            }
        }
    }

    fn add_serving_nodes(&mut self, network: &Network) {
        let Some(pools) = network.targets.known() else { return };
        let holds = Holds::of(network);
        for target in pools.values().flatten() {
            let Some(node) = holds.instance_behind(target).filter(|node| node.may_be_hosted_node()) else {
                continue;
            };
            let names = marks::claims(&node.tags).into_iter().map(str::to_owned);
            let living = names.filter(|name| self.with_karpenter_nodes.contains(name));
            self.with_serving_karpenter_nodes.extend(living);
        }
    }

    /// The names of which EKS has left a trace in this account.
    pub fn traced(&self, account: &str) -> impl Iterator<Item = &String> {
        let own = self
            .traces
            .iter()
            .filter(move |(_, owner)| owner.as_ref().is_none_or(|owner| owner == account));
        own.map(|(name, _)| name)
    }

    fn has_trace(&self, name: &str, snapshot: &Snapshot) -> bool {
        self.traced(&snapshot.account).any(|traced| traced == name)
    }

    /// Adds the traces that an earlier snapshot had. A sweep deletes them as it goes.
    pub fn with_traces(mut self, names: &BTreeSet<String>) -> Self {
        self.traces.extend(names.iter().map(|name| (name.clone(), None)));
        self
    }

    pub fn has_control_plane(&self, name: &str) -> bool {
        self.control_planes.contains_key(name)
    }

    /// The names that have a control plane here, or nodes other than Karpenter's.
    pub fn running(&self) -> impl Iterator<Item = &String> {
        self.control_planes.keys().chain(&self.with_nodes)
    }

    pub fn liveness(&self, name: &str, basis: Basis, snapshot: &Snapshot) -> Result<Liveness, Gap> {
        let cluster = snapshot.cluster(name)?;
        let in_eks = Liveness::in_eks(cluster, self.vpc_id.as_deref());
        if in_eks.is_in_eks() {
            return Ok(in_eks);
        }
        let mut doubts = Vec::new();
        doubts.extend(self.other_account_with(name, snapshot).map(Doubt::InAccount));
        if self.with_nodes.contains(name) {
            doubts.push(Doubt::NodesRun);
        }
        if cluster.is_some() {
            doubts.push(Doubt::NamesakeLives);
        }
        if self.with_serving_karpenter_nodes.contains(name) {
            doubts.push(Doubt::KarpenterNodesServe);
        } else if self.with_karpenter_nodes.contains(name) {
            doubts.push(Doubt::KarpenterNodesRun);
        }
        match &snapshot.names_with_scaling_groups {
            Fact::Known(names) if names.contains(name) => doubts.push(Doubt::HasScalingGroup),
            // They are read only where a name needs it.
            Fact::Known(_) | Fact::Unknown(Gap::NotRead) => {}
            Fact::Unknown(_) => doubts.push(Doubt::MayHaveScalingGroup),
        }
        for doubt in doubts {
            let counts = match basis.weight_of(&doubt) {
                Weight::Ignored => false,
                Weight::UnlessEksLeftTrace => !self.has_trace(name, snapshot),
                Weight::Counts => true,
            };
            if counts {
                return Ok(Liveness::Doubtful(doubt));
            }
        }
        Ok(match self.user_of_alias(name, basis, snapshot)? {
            Some(other) => Liveness::Doubtful(Doubt::AliasOf(other)),
            None => Liveness::Gone,
        })
    }

    fn other_account_with(&self, name: &str, snapshot: &Snapshot) -> Option<String> {
        let mut accounts = self.control_planes.get(name)?.iter();
        accounts.find(|account| **account != snapshot.account).cloned()
    }

    /// A live cluster here whose load balancer controller may have been given the name.
    fn user_of_alias(&self, name: &str, basis: Basis, snapshot: &Snapshot) -> Result<Option<String>, Gap> {
        if self.real.contains(name) || matches!(basis, Basis::Dropped | Basis::Given) {
            return Ok(None);
        }
        for other in self.running().chain(&self.with_karpenter_nodes) {
            if !self.names.contains(other) {
                continue;
            }
            // cleanup waits for EKS's own clusters.
            let may_use_the_name = match Liveness::in_eks(snapshot.cluster(other)?, self.vpc_id.as_deref()) {
                Liveness::Alive | Liveness::Deleting => basis == Basis::Found,
                _ => self.lives_outside_eks(other, snapshot),
            };
            if may_use_the_name {
                return Ok(Some(other.clone()));
            }
        }
        Ok(None)
    }

    fn lives_outside_eks(&self, name: &str, snapshot: &Snapshot) -> bool {
        self.with_nodes.contains(name)
            || self.other_account_with(name, snapshot).is_some()
            || (self.with_karpenter_nodes.contains(name) && !self.has_trace(name, snapshot))
    }

    /// Whether a cluster other than these has a control plane or running nodes here.
    pub fn has_neighbour(&self, names: &BTreeSet<String>) -> bool {
        self.running().any(|other| !names.contains(other))
    }
}

/// Whether some VPC has a name that only an Auto Scaling group could still show to be alive.
pub fn needs_scaling_groups(snapshot: &Snapshot) -> bool {
    snapshot.networks.values().flatten().any(|network| {
        let census = Census::of(network);
        let mut unknown = census
            .names
            .iter()
            .filter(|name| matches!(snapshot.cluster(name), Ok(None)));
        unknown.any(|name| !census.has_trace(name, snapshot))
    })
}

/// The clusters that own these Auto Scaling groups, but for the groups that EKS or eksctl made.
pub fn owners_outside_eks(groups: &[Tagged]) -> BTreeSet<String> {
    let is_of_eks = |tags: &Tags| marks::joined(tags).or(tags.get(marks::EKSCTL_CLUSTER)).is_some();
    let others = groups.iter().filter(|group| !is_of_eks(&group.tags));
    others
        .flat_map(|group| marks::owners(&group.tags))
        .map(str::to_owned)
        .collect()
}

/// Karpenter writes Auto Mode's cluster tag too, so that one counts only beside Auto Mode's own marks.
fn written_by_eks(tags: &Tags) -> Option<String> {
    if let Some(name) = marks::joined(tags) {
        return Some(name.into());
    }
    let proof = proof::by_stack(tags).or_else(|| proof::of_auto_mode_compute(tags))?;
    if proof.maker == Maker::AutoMode {
        proof.clusters.into_iter().next()
    } else {
        None
    }
}
