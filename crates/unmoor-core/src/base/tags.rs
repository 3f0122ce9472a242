//! The tags of an AWS resource, or the labels of a Kubernetes object.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub static NO_TAGS: Tags = Tags(BTreeMap::new());

/// The keys whose values decisions read. A snapshot is meant for bug reports, and so saves no others.
const READ_KEYS: &[&str] = &[
    "AWSServiceName",
    "AmazonFSx.FileSystemId",
    "Firewall",
    "KubernetesCluster",
    "alb.ingress.kubernetes.io/group.name",
    "alb.ingress.kubernetes.io/load-balancer-name",
    "alpha.eksctl.io/cluster-name",
    "app.kubernetes.io/name",
    "app.kubernetes.io/version",
    "application-networking.k8s.aws/ManagedBy",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "aws:autoscaling:groupName",
    "aws:cloudformation:stack-name",
    "aws:eks:cluster-name",
    "cluster.k8s.amazonaws.com/name",
    "ebs.csi.aws.com/cluster-name",
    "eks.amazonaws.com/compute-type",
    "eks:cluster-name",
    "eks:eks-cluster-name",
    "eks:eni:owner",
    "eks:nodegroup-name",
    "eksctl.cluster.k8s.io/v1alpha1/cluster-name",
    "elbv2.k8s.aws/cluster",
    "elbv2.k8s.aws/cluster-region",
    "elbv2.k8s.aws/resource",
    "helm.toolkit.fluxcd.io/name",
    "ingress.k8s.aws/cluster",
    "ingressclass.kubernetes.io/is-default-class",
    "io.cilium/cilium-managed",
    "io.cilium/cluster-name",
    "karpenter.k8s.aws/cluster",
    "karpenter.sh/nodeclaim",
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
    "kubernetes.io/created-for/pv/name",
    "kubernetes.io/created-for/pvc/name",
    "kubernetes.io/created-for/pvc/namespace",
    "kubernetes.io/ingress.class",
    "kubernetes.io/service-name",
    "kustomize.toolkit.fluxcd.io/name",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
    "node.k8s.amazonaws.com/instance_id",
    "service.beta.kubernetes.io/aws-load-balancer-name",
    "topology.kubernetes.io/region",
    "unmoor/delete-with-cluster",
    "unmoor/marked-volume",
    "unmoor/set-aside",
    "vpcresources.k8s.aws/trunk-eni-id",
];

/// Of these, decisions ask only whether they are there.
const NOTICED_KEYS: &[&str] = &[
    "AMPAgentlessScraper",
    "eks.amazonaws.com/role-arn",
    "eks:kubernetes-cni-node-name",
    "eks:kubernetes-node-pool-name",
    "karpenter.k8s.aws/ec2nodeclass",
    "unmoor/keep",
];

fn is_read(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or_default();
    let is_controllers = domain.contains("k8s.aws") || domain.contains("eks.amazonaws.com");
    READ_KEYS.contains(&key)
        || key.starts_with("kubernetes.io/cluster/")
        || (is_controllers && name.starts_with("stack"))
        || key.ends_with("gateway-name")
}

fn is_noticed(key: &str) -> bool {
    NOTICED_KEYS
        .iter()
        .any(|noticed| noticed.eq_ignore_ascii_case(key.trim()))
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Tags(pub BTreeMap<String, String>);

impl Tags {
    pub fn get(&self, key: &str) -> Option<&str> {
        debug_assert!(is_read(key), "a snapshot would not save the value of {key}");
        self.0.get(key).map(String::as_str)
    }

    pub fn has(&self, key: &str) -> bool {
        debug_assert!(is_read(key) || is_noticed(key), "a snapshot would not save {key}");
        self.0.contains_key(key)
    }
}

impl Serialize for Tags {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut saved = BTreeMap::new();
        for (key, value) in &self.0 {
            if is_read(key) {
                saved.insert(key, value.as_str());
            } else if is_noticed(key) {
                saved.insert(key, "");
            }
        }
        saved.serialize(serializer)
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Tags {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        )
    }
}
