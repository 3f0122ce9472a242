//! Accounts for tests. Each resource is built from a recipe that knows, without the planner, whose it is.

pub mod runs;
pub mod scene;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::base::fact::Fact;
use crate::base::tags::Tags;
use crate::guard::Scope;
use crate::kinds::cluster::Cluster;
use crate::kinds::compute::{FargateProfile, NodeGroup};
use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::security_group::{Reference, SecurityGroup};
use crate::kinds::target_group::TargetGroup;
use crate::snapshot::{ClusterContents, Network, Snapshot};

pub const HERE: &str = "vpc-here";
const ACCOUNT: &str = "111111111111";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Make {
    Alb,
    ClassicLb,
    TargetGroup,
    AutoModeTargetGroup,
    FrontendGroup,
    BackendGroup,
    ClassicGroup,
    ClusterGroup,
    KarpenterNode,
    CniEni,
    BranchEni,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Twist {
    None,
    /// The cluster's tag without the controller's mark, as Terraform leaves it.
    Unmarked,
    OtherVpc,
    Shared,
    Kept,
    KeepTag,
    AlsoClaimed,
    /// Attached, in an Auto Scaling group, or held by something that stays.
    Held,
}

#[derive(Debug, Clone)]
pub struct Recipe {
    pub make: Make,
    pub cluster: &'static str,
    pub twist: Twist,
}

pub fn recipes() -> impl Strategy<Value = Vec<Recipe>> {
    use {Make::*, Twist::*};
    let makes = [
        Alb,
        ClassicLb,
        TargetGroup,
        AutoModeTargetGroup,
        FrontendGroup,
        BackendGroup,
        ClassicGroup,
        ClusterGroup,
        KarpenterNode,
        CniEni,
        BranchEni,
    ];
    let twists = [
        None,
        None,
        None,
        Unmarked,
        OtherVpc,
        Shared,
        Kept,
        KeepTag,
        AlsoClaimed,
        Held,
    ];
    let clusters = ["prod", "prod", "prod", "prod-2", "pro", "Prod", "prod "];
    let recipe = (
        select(makes.to_vec()),
        select(clusters.to_vec()),
        select(twists.to_vec()),
    );
    proptest::collection::vec(
        recipe.prop_map(|(make, cluster, twist)| Recipe { make, cluster, twist }),
        0..40,
    )
}

impl Recipe {
    pub fn tags(&self) -> Tags {
        let named = |key: &str| (key.to_owned(), self.cluster.to_owned());
        let owned = (format!("kubernetes.io/cluster/{}", self.cluster), "owned".to_owned());
        let (claim, mark) = match self.make {
            Make::Alb | Make::FrontendGroup => (
                named("elbv2.k8s.aws/cluster"),
                Some(("ingress.k8s.aws/stack", "shop/web")),
            ),
            Make::TargetGroup => (
                named("elbv2.k8s.aws/cluster"),
                Some(("gateway.k8s.aws.nlb/stack", "shop/edge")),
            ),
            Make::AutoModeTargetGroup => (
                named("eks:eks-cluster-name"),
                Some(("service.eks.amazonaws.com/stack", "shop/api")),
            ),
            Make::BackendGroup => (
                named("elbv2.k8s.aws/cluster"),
                Some(("elbv2.k8s.aws/resource", "backend-sg")),
            ),
            Make::ClassicLb => (owned, Some(("kubernetes.io/service-name", "shop/old"))),
            Make::KarpenterNode => (owned, Some(("karpenter.sh/nodepool", "default"))),
            Make::BranchEni => (owned, Some(("eks:eni:owner", "eks-vpc-resource-controller"))),
            Make::ClassicGroup => (owned, None),
            Make::ClusterGroup => (named("aws:eks:cluster-name"), None),
            Make::CniEni => (named("cluster.k8s.amazonaws.com/name"), None),
        };
        let extra = match self.twist {
            Twist::Shared => Some((format!("kubernetes.io/cluster/{}", self.cluster), "shared".to_owned())),
            Twist::KeepTag => Some(("unmoor/keep".to_owned(), String::new())),
            Twist::AlsoClaimed => Some(("kubernetes.io/cluster/green".to_owned(), "owned".to_owned())),
            Twist::Held if self.make == Make::KarpenterNode => {
                Some(("aws:autoscaling:groupName".to_owned(), "nodes".to_owned()))
            }
            _ => None,
        };
        let mark = if self.twist == Twist::Unmarked { None } else { mark };
        let mark = mark.map(|(key, value)| (key.to_owned(), value.to_owned()));
        [claim].into_iter().chain(mark).chain(extra).collect()
    }

    /// The Kubernetes object that the resource was made for.
    pub fn object(&self) -> Option<&'static str> {
        match self.make {
            Make::Alb | Make::FrontendGroup => Some("shop/web"),
            Make::TargetGroup => Some("shop/edge"),
            Make::AutoModeTargetGroup => Some("shop/api"),
            Make::ClassicLb | Make::ClassicGroup => Some("shop/old"),
            Make::KarpenterNode => Some("default"),
            _ => None,
        }
    }

    /// An object that has to stay, because its controller would delete this resource with it.
    pub fn held_object(&self) -> Option<&'static str> {
        let proof_overwritten = matches!(self.make, Make::ClassicLb | Make::ClassicGroup);
        let must_stay = matches!(self.twist, Twist::Kept | Twist::KeepTag | Twist::AlsoClaimed)
            || (self.twist == Twist::Shared && !proof_overwritten);
        if self.cluster == "prod" && must_stay {
            self.object()
        } else {
            None
        }
    }

    pub fn is_proved(&self, cluster_alive: bool) -> bool {
        let nothing_can_hold_it = matches!(self.make, Make::Alb | Make::ClassicLb);
        let needs_cluster_gone = matches!(self.make, Make::ClusterGroup | Make::BranchEni);
        self.cluster == "prod"
            && (self.twist == Twist::None || (self.twist == Twist::Held && nothing_can_hold_it))
            && !(cluster_alive && needs_cluster_gone)
    }

    /// Adds the resource, and returns its ID.
    pub fn build(&self, number: usize, network: &mut Network) -> String {
        let (tags, held, account) = (self.tags(), self.twist == Twist::Held, ACCOUNT.to_owned());
        let vpc_id = if self.twist == Twist::OtherVpc {
            "vpc-other"
        } else {
            HERE
        }
        .to_owned();
        let marked = |text: String| {
            if self.twist == Twist::Unmarked {
                "terraform".into()
            } else {
                text
            }
        };
        let id = if self.make == Make::ClassicLb {
            format!("classic{number:02}")
        } else {
            format!("arn:x:loadbalancer/app/resource{number:02}")
        };
        match self.make {
            Make::Alb | Make::ClassicLb => items(&mut network.load_balancers).push(LoadBalancer {
                id: id.clone(),
                name: format!("k8s-shop-web-{number:010}"),
                vpc_id,
                tags,
                ..Default::default()
            }),
            Make::TargetGroup | Make::AutoModeTargetGroup => {
                let load_balancer_arns = if held {
                    vec!["arn:terraforms".into()]
                } else {
                    Vec::new()
                };
                items(&mut network.target_groups).push(TargetGroup {
                    arn: id.clone(),
                    vpc_id,
                    tags,
                    load_balancer_arns,
                    ..Default::default()
                });
            }
            Make::KarpenterNode => items(&mut network.instances).push(Instance {
                id: id.clone(),
                vpc_id,
                tags,
                ..Default::default()
            }),
            Make::CniEni | Make::BranchEni => {
                let (interface_type, text) = if self.make == Make::CniEni {
                    ("interface", "aws-K8S-i-0123abcd")
                } else {
                    ("branch", "aws-k8s-branch-eni")
                };
                let (interface_type, description) = (interface_type.into(), marked(text.into()));
                items(&mut network.enis).push(Eni {
                    id: id.clone(),
                    vpc_id,
                    account,
                    tags,
                    interface_type,
                    description,
                    detached: !held,
                    ..Default::default()
                });
            }
            _ => {
                let name = marked(if self.make == Make::ClusterGroup {
                    format!("eks-cluster-sg-{}-42", self.cluster)
                } else {
                    "k8s-elb-a1".into()
                });
                let description = "Security group for Kubernetes ELB a1 (shop/old)".into();
                items(&mut network.security_groups).push(SecurityGroup {
                    id: id.clone(),
                    vpc_id,
                    account,
                    name,
                    description,
                    tags,
                    ..Default::default()
                });
                items(&mut network.security_groups)[0].references.push(Reference {
                    holder: "sg-nodes".into(),
                    target: id.clone(),
                    ..Default::default()
                });
                if held {
                    items(&mut network.enis)[0].group_ids.push(id.clone());
                }
            }
        }
        id
    }
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn items<T>(listing: &mut Fact<Vec<T>>) -> &mut Vec<T> {
    let Fact::Known(items) = listing else {
        panic!("the scene lacks this listing")
    };
    items
}

pub fn ours(make: Make) -> Recipe {
    Recipe {
        make,
        cluster: "prod",
        twist: Twist::None,
    }
}

pub fn scope(cluster_alive: bool) -> Scope {
    Scope {
        vpc_id: Some(HERE.into()),
        names: ["prod".to_owned()].into(),
        cluster_alive,
        ..Scope::default()
    }
}

pub fn eni(id: &str) -> Eni {
    Eni {
        id: id.into(),
        vpc_id: HERE.into(),
        account: ACCOUNT.into(),
        ..Eni::default()
    }
}

/// What Terraform made: a load balancer, a database's ENI and the node security group.
pub fn terraforms() -> Network {
    let (vpc_id, account) = (HERE.to_owned(), ACCOUNT.to_owned());
    let tags: Tags = [("kubernetes.io/cluster/prod", "owned")].into_iter().collect();
    let balancer = LoadBalancer {
        id: "arn:terraforms".into(),
        vpc_id: vpc_id.clone(),
        ..Default::default()
    };
    let group = SecurityGroup {
        id: "sg-nodes".into(),
        vpc_id,
        account,
        tags,
        ..Default::default()
    };
    Network {
        id: HERE.into(),
        cidrs: vec!["10.0.0.0/16".parse().unwrap()],
        load_balancers: vec![balancer].into(),
        enis: vec![eni("eni-database")].into(),
        security_groups: vec![group].into(),
        ..Network::empty()
    }
}

/// The IDs of what the recipes made, in their order.
pub fn build_all(recipes: &[Recipe]) -> (Network, Vec<String>) {
    let mut network = terraforms();
    let ids = recipes
        .iter()
        .enumerate()
        .map(|(number, recipe)| recipe.build(number, &mut network))
        .collect();
    (network, ids)
}

/// `status` is that of prod, if EKS has it. The look-alike prod-2 always lives.
pub fn snapshot(network: &Network, status: Option<&str>) -> Snapshot {
    let cluster = |name: &str, status: Option<&str>| {
        let cluster = |status: &str| Cluster {
            name: name.into(),
            status: status.into(),
            vpc_id: Some(HERE.into()),
            ..Cluster::default()
        };
        (name.to_owned(), Fact::Known(status.map(cluster)))
    };
    let others = ["pro", "Prod", "green"].map(|name| cluster(name, None));
    Snapshot {
        account: ACCOUNT.into(),
        region: "eu-west-1".into(),
        networks: [(HERE.into(), Some(network.clone()))].into(),
        clusters: [cluster("prod", status), cluster("prod-2", Some("ACTIVE"))]
            .into_iter()
            .chain(others)
            .collect(),
        ..Snapshot::default()
    }
}

/// Its UID is its kind and path.
pub fn object(kind: ObjectKind, path: &str, body: serde_json::Value) -> Object {
    let (namespace, name) = match path.split_once('/') {
        Some((namespace, name)) => (Some(namespace.into()), name),
        None => (None, path),
    };
    Object {
        kind,
        namespace,
        name: name.into(),
        uid: format!("{kind:?} {path}"),
        body,
        ..Object::default()
    }
}

/// From words such as `main=ACTIVE`. A name that starts with `fargate` is a Fargate profile's.
pub fn compute(words: &str) -> ClusterContents {
    let (mut node_groups, mut profiles) = (Vec::new(), Vec::new());
    for (name, status) in words.split_whitespace().map(|word| word.split_once('=').unwrap()) {
        let (name, status) = (name.to_owned(), status.to_owned());
        if name.starts_with("fargate") {
            profiles.push(FargateProfile {
                name,
                status,
                ..FargateProfile::default()
            });
        } else {
            node_groups.push(NodeGroup {
                name,
                status,
                ..NodeGroup::default()
            });
        }
    }
    ClusterContents {
        node_groups: node_groups.into(),
        fargate_profiles: profiles.into(),
        addons: Vec::new().into(),
        ..ClusterContents::default()
    }
}
