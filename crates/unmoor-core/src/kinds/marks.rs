//! What tags say about which cluster a resource belongs to. A claim alone never justifies a deletion.

use std::collections::BTreeSet;

use crate::base::tags::Tags;

const CLUSTER_TAG_PREFIX: &str = "kubernetes.io/cluster/";
pub const CONTROLLER_CLUSTER: &str = "elbv2.k8s.aws/cluster";
pub const LEGACY_CONTROLLER_CLUSTER: &str = "ingress.k8s.aws/cluster";
pub const AUTO_MODE_CLUSTER: &str = "eks:eks-cluster-name";
pub const EKS_CLUSTER: &str = "aws:eks:cluster-name";
pub const CNI_CLUSTER: &str = "cluster.k8s.amazonaws.com/name";
pub const NODE_GROUP_CLUSTER: &str = "eks:cluster-name";
pub const NODE_GROUP: &str = "eks:nodegroup-name";
pub const VOLUME_CLUSTER: &str = "ebs.csi.aws.com/cluster-name";
pub const LEGACY_CLUSTER: &str = "KubernetesCluster";
pub const KARPENTER_CLUSTER: &str = "karpenter.k8s.aws/cluster";
/// unmoor puts it on a volume whose PersistentVolume says `Delete`.
pub const DELETE_WITH_CLUSTER: &str = "unmoor/delete-with-cluster";
/// The ID of the volume that the mark above was made for. A copy has another.
pub const MARKED_VOLUME: &str = "unmoor/marked-volume";
pub const PERSISTENT_VOLUME: &str = "kubernetes.io/created-for/pv/name";
pub const EKSCTL_CLUSTER: &str = "alpha.eksctl.io/cluster-name";
pub const NODE_CLASS: &str = "karpenter.k8s.aws/ec2nodeclass";
pub const AUTO_SCALING_GROUP: &str = "aws:autoscaling:groupName";
pub const STACK_NAME: &str = "aws:cloudformation:stack-name";
const KEEP: &str = "unmoor/keep";
/// As unmoor writes it. Any value counts.
pub const KEEP_TAG: (&str, &str) = (KEEP, "true");

/// Tags whose value is a cluster's name.
const NAMING_TAGS: [&str; 10] = [
    KARPENTER_CLUSTER,
    DELETE_WITH_CLUSTER,
    CONTROLLER_CLUSTER,
    LEGACY_CONTROLLER_CLUSTER,
    AUTO_MODE_CLUSTER,
    EKS_CLUSTER,
    CNI_CLUSTER,
    NODE_GROUP_CLUSTER,
    VOLUME_CLUSTER,
    LEGACY_CLUSTER,
];

pub fn cluster_tag(cluster: &str) -> String {
    format!("{CLUSTER_TAG_PREFIX}{cluster}")
}

fn cluster_tags(tags: &Tags) -> impl Iterator<Item = (&str, &str)> {
    tags.0
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(CLUSTER_TAG_PREFIX)?, value.as_str())))
}

/// Every cluster that any tag names.
pub fn claims(tags: &Tags) -> BTreeSet<&str> {
    let named = NAMING_TAGS.iter().filter_map(|key| tags.get(key));
    named.chain(cluster_tags(tags).map(|(cluster, _)| cluster)).collect()
}

/// The clusters whose lifetime the resource is tied to.
pub fn owners(tags: &Tags) -> impl Iterator<Item = &str> {
    cluster_tags(tags)
        .filter(|(_, value)| *value == "owned")
        .map(|(cluster, _)| cluster)
}

/// The cluster that EKS itself says an instance is a node of.
pub fn joined(tags: &Tags) -> Option<&str> {
    tags.get(EKS_CLUSTER).or(tags.get(NODE_GROUP_CLUSTER))
}

pub fn is_kept(tags: &Tags) -> bool {
    tags.0.keys().any(|key| key.trim().eq_ignore_ascii_case(KEEP))
}

/// `shared` means that the resource must outlive the cluster.
pub fn is_shared(tags: &Tags) -> bool {
    cluster_tags(tags).any(|(cluster, _)| is_shared_with(tags, cluster))
}

pub fn is_shared_with(tags: &Tags, cluster: &str) -> bool {
    tags.get(&cluster_tag(cluster))
        .is_some_and(|value| value.trim().eq_ignore_ascii_case("shared"))
}
