//! Whether a cluster is alive: in a VPC, or anywhere in the region.

use std::collections::BTreeSet;

use crate::base::fact::Gap;
use crate::base::ids;
use crate::base::tags::Tags;
use crate::eni_owner::{Owner, OwnerKind};
use crate::kinds::cluster::Cluster;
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
    /// Nothing shows that EKS ever had the name, and this live cluster's controller may be using it.
    AliasOf(String),
    /// EKS has the name in another VPC. These leftovers may be a predecessor's.
    NamesakeLives,
    /// Only Container Insights has the name, which its agent takes from its configuration, wherever it runs.
    OnlyAgentLogs,
    /// Only old leftovers were asked for, and AWS does not say how old these are.
    UnknownAge,
}

/// How the caller came by a cluster's name. The less that says about the cluster being dead, the more evidence is
/// weighed besides EKS's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// A person gave the name and the VPC, to say that the cluster is dead.
    Named,
    /// cleanup was given the name, or saw EKS drop it.
    Awaited,
    /// cleanup found it on a resource, and waits for every cluster that EKS has in the VPC.
    FoundByCleanup,
    /// It was found on a resource.
    Found,
}

/// The reasons that may count against a name being dead, though EKS has no such cluster here.
struct Suspicions {
    /// Nodes still run under the name, as those of a kOps cluster would.
    running_nodes: bool,
    /// A cluster outside EKS runs in the VPC, and its load balancer controller may have been given the name.
    alias_of_cluster_outside_eks: bool,
    /// The same, for an EKS cluster of another name.
    alias_of_eks_cluster: bool,
}

impl Basis {
    fn suspicions(self) -> Suspicions {
        let all = Suspicions {
            running_nodes: true,
            alias_of_cluster_outside_eks: true,
            alias_of_eks_cluster: true,
        };
        let none = Suspicions {
            running_nodes: false,
            alias_of_cluster_outside_eks: false,
            alias_of_eks_cluster: false,
        };
        match self {
            Self::Named => none,
            Self::Awaited => Suspicions {
                running_nodes: true,
                ..none
            },
            Self::FoundByCleanup => Suspicions {
                alias_of_eks_cluster: false,
                ..all
            },
            Self::Found => all,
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
    pub with_control_plane: BTreeSet<String>,
    with_nodes: BTreeSet<String>,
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
        }
        for instance in network.instances.items() {
            if instance.vpc_id == network.id {
                census.add_node(instance);
            }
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
            if !eni.detached {
                census.with_control_plane.insert(name);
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
        // Karpenter's and Auto Mode's nodes can run on after their cluster is deleted. If they counted, a leaked node
        // would make its dead cluster seem alive, and would never be swept.
        if instance.is_karpenters() || proof::of_auto_mode_compute(&instance.tags).is_some() {
            return;
        }
        // A bastion that is tagged `shared` is meant to outlive the cluster, and so says nothing of it.
        let names = marks::claims(&instance.tags).into_iter();
        self.with_nodes.extend(
            names
                .filter(|name| !marks::is_shared_with(&instance.tags, name))
                .map(str::to_owned),
        );
    }

    pub fn liveness(&self, name: &str, basis: Basis, snapshot: &Snapshot) -> Result<Liveness, Gap> {
        let in_eks = Liveness::in_eks(snapshot.cluster(name)?, self.vpc_id.as_deref());
        if in_eks.is_in_eks() {
            return Ok(in_eks);
        }
        let suspicions = basis.suspicions();
        if suspicions.running_nodes && self.with_nodes.contains(name) {
            return Ok(Liveness::Doubtful(Doubt::NodesRun));
        }
        if self.real.contains(name) || !suspicions.alias_of_cluster_outside_eks {
            return Ok(Liveness::Gone);
        }
        for other in self
            .with_control_plane
            .union(&self.with_nodes)
            .filter(|other| self.names.contains(*other))
        {
            let may_use_the_name = match Liveness::in_eks(snapshot.cluster(other)?, self.vpc_id.as_deref()) {
                Liveness::Alive | Liveness::Deleting => suspicions.alias_of_eks_cluster,
                _ => self.with_nodes.contains(other),
            };
            if may_use_the_name {
                return Ok(Liveness::Doubtful(Doubt::AliasOf(other.clone())));
            }
        }
        Ok(Liveness::Gone)
    }

    /// Whether a cluster other than these has a control plane or running nodes here.
    pub fn has_neighbour(&self, names: &BTreeSet<String>) -> bool {
        self.with_control_plane
            .union(&self.with_nodes)
            .any(|other| !names.contains(other))
    }
}
