//! Proof that a controller made a resource: a cluster's name together with the controller's own mark.
//!
//! A proof says whose the resource is. Whether it may be deleted is for the guard to say.

use std::collections::BTreeSet;

use super::marks::{self, AUTO_MODE_CLUSTER, CONTROLLER_CLUSTER, LEGACY_CONTROLLER_CLUSTER};
use super::object::ObjectKind;
use crate::base::tags::Tags;

/// The second is what Karpenter wrote before version 0.32.
const NODE_POOL_TAGS: [&str; 2] = ["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"];
const SERVICE_NAME: &str = "kubernetes.io/service-name";

/// Maker, its cluster tag, its stack tag, and the kind of object that the stack tag names.
const STACKS: [(Maker, &str, &str, ObjectKind); 9] = [
    (
        Maker::BalancerController,
        CONTROLLER_CLUSTER,
        "ingress.k8s.aws/stack",
        ObjectKind::Ingress,
    ),
    (
        Maker::BalancerController,
        CONTROLLER_CLUSTER,
        "service.k8s.aws/stack",
        ObjectKind::Service,
    ),
    (
        Maker::BalancerController,
        CONTROLLER_CLUSTER,
        "gateway.k8s.aws.alb/stack",
        ObjectKind::Gateway,
    ),
    (
        Maker::BalancerController,
        CONTROLLER_CLUSTER,
        "gateway.k8s.aws.nlb/stack",
        ObjectKind::Gateway,
    ),
    (
        Maker::IngressController,
        LEGACY_CONTROLLER_CLUSTER,
        "ingress.k8s.aws/stack",
        ObjectKind::Ingress,
    ),
    (
        Maker::AutoMode,
        AUTO_MODE_CLUSTER,
        "ingress.eks.amazonaws.com/stack",
        ObjectKind::Ingress,
    ),
    (
        Maker::AutoMode,
        AUTO_MODE_CLUSTER,
        "service.eks.amazonaws.com/stack",
        ObjectKind::Service,
    ),
    (
        Maker::AutoMode,
        AUTO_MODE_CLUSTER,
        "gateway.eks.amazonaws.com.alb/stack",
        ObjectKind::Gateway,
    ),
    (
        Maker::AutoMode,
        AUTO_MODE_CLUSTER,
        "gateway.eks.amazonaws.com.nlb/stack",
        ObjectKind::Gateway,
    ),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Maker {
    BalancerController,
    IngressController,
    CloudProvider,
    AutoMode,
    Eks,
    Karpenter,
    VpcCni,
    Cilium,
    ResourceController,
    ExternalDns,
    VolumeDriver,
    ContainerInsights,
    LatticeController,
}

/// One piece of evidence.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Tag(String, String),
    Key(String),
    Name,
    Description,
    NameAndDescription,
    Path(String),
    Detached,
    InstanceGone(String),
    TaggedFor(String),
    /// The `namespace/name` of the PersistentVolumeClaim that it was made for.
    VolumeClaim(String),
    OwnershipRecord,
    /// It points at, or was opened for, the proved load balancer of this name.
    Balancer(String),
}

impl Mark {
    pub fn tag(key: &str, value: &str) -> Self {
        Self::Tag(key.into(), value.into())
    }

    pub fn key(key: &str) -> Self {
        Self::Key(key.into())
    }
}

/// The Kubernetes object that a resource was made for: `namespace/name`, or the name of an Ingress group.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub kind: ObjectKind,
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Proof {
    /// Usually one. Several if each is tagged as its owner; none for a leaked ENI that names no cluster.
    pub clusters: Vec<String>,
    pub maker: Maker,
    pub source: Option<Source>,
    pub marks: Vec<Mark>,
}

impl Proof {
    pub fn new(cluster: &str, maker: Maker, marks: impl Into<Vec<Mark>>) -> Self {
        Self {
            clusters: vec![cluster.into()],
            maker,
            source: None,
            marks: marks.into(),
        }
    }

    pub fn of_nobody(maker: Maker, marks: impl Into<Vec<Mark>>) -> Self {
        Self {
            clusters: Vec::new(),
            maker,
            source: None,
            marks: marks.into(),
        }
    }

    /// From the `owned` tag and one more mark.
    pub fn owned(tags: &Tags, maker: Maker, mark: Mark) -> Option<Self> {
        let clusters: Vec<String> = marks::owners(tags).map(str::to_owned).collect();
        let marks = vec![Mark::Tag(marks::cluster_tag(clusters.first()?), "owned".into()), mark];
        Some(Self {
            clusters,
            maker,
            source: None,
            marks,
        })
    }

    /// From a tag whose value is the cluster's name, and one more mark.
    pub fn named(tags: &Tags, cluster_tag: &str, maker: Maker, mark: Mark) -> Option<Self> {
        let cluster = filled(tags, cluster_tag)?;
        Some(Self::new(cluster, maker, [Mark::tag(cluster_tag, cluster), mark]))
    }

    pub(super) fn made_for(self, kind: ObjectKind, path: &str) -> Self {
        Self {
            source: Some(Source {
                kind,
                path: path.into(),
            }),
            ..self
        }
    }

    pub fn cluster(&self) -> Option<&str> {
        self.clusters.first().map(String::as_str)
    }

    /// What is nobody's may go with any cluster.
    pub fn is_for(&self, names: &BTreeSet<String>) -> bool {
        self.clusters.is_empty() || self.clusters.iter().any(|cluster| names.contains(cluster))
    }
}

fn filled<'a>(tags: &'a Tags, key: &str) -> Option<&'a str> {
    tags.get(key).filter(|value| !value.is_empty())
}

/// The path of the Kubernetes object that the tags name, whichever cluster it is in.
pub fn source_in(tags: &Tags) -> Option<&str> {
    let keys = STACKS
        .iter()
        .map(|(_, _, stack_tag, _)| *stack_tag)
        .chain([SERVICE_NAME])
        .chain(NODE_POOL_TAGS);
    keys.filter_map(|key| filled(tags, key)).next()
}

pub fn by_stack(tags: &Tags) -> Option<Proof> {
    STACKS.iter().find_map(|(maker, cluster_tag, stack_tag, kind)| {
        let stack = filled(tags, stack_tag)?;
        Some(Proof::named(tags, cluster_tag, *maker, Mark::key(stack_tag))?.made_for(*kind, stack))
    })
}

/// For load balancers and target groups.
pub fn of_balancing(tags: &Tags) -> Option<Proof> {
    by_stack(tags).or_else(|| {
        let service = filled(tags, SERVICE_NAME)?;
        Some(Proof::owned(tags, Maker::CloudProvider, Mark::key(SERVICE_NAME))?.made_for(ObjectKind::Service, service))
    })
}

/// The tag and the name of the NodePool that a node was made for.
pub fn node_pool(tags: &Tags) -> Option<(&'static str, &str)> {
    NODE_POOL_TAGS
        .into_iter()
        .find_map(|key| Some((key, filled(tags, key)?)))
}

/// For Karpenter's instances, and the ENIs that it tags like them.
pub fn of_karpenter(tags: &Tags) -> Option<Proof> {
    let (key, pool) = node_pool(tags)?;
    Some(Proof::owned(tags, Maker::Karpenter, Mark::key(key))?.made_for(ObjectKind::NodePool, pool))
}

/// Auto Mode's instances and pod ENIs, which EKS removes itself.
pub fn of_auto_mode_compute(tags: &Tags) -> Option<Proof> {
    let key = ["eks:kubernetes-node-pool-name", "eks:kubernetes-cni-node-name"]
        .into_iter()
        .find(|key| tags.has(key))?;
    Proof::named(tags, AUTO_MODE_CLUSTER, Maker::AutoMode, Mark::key(key))
}
