//! The VPC of the cluster `prod`, built piece by piece with the names and tags that each controller uses.

use std::collections::BTreeSet;

use super::{ACCOUNT, HERE, eni, items, scope, terraforms};
use crate::base::fact::Fact;
use crate::base::tags::Tags;
use crate::guard::Scope;
use crate::kinds::cluster::Cluster;
use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::load_balancer::{LoadBalancer, eni_description, short_name};
use crate::kinds::object::Object;
use crate::kinds::outside_vpc::OutsideVpc;
use crate::kinds::security_group::{Reference, SecurityGroup};
use crate::kinds::target_group::{Target, TargetGroup, TargetState};
use crate::snapshot::{ClusterContents, Network};

pub type Tag<'a> = (&'a str, &'a str);
/// Adds to a scene, and returns the ID or name that the test is about.
pub type Build = fn(&mut Scene) -> String;

pub const OWNED: Tag<'static> = ("kubernetes.io/cluster/prod", "owned");
pub const SHARED: Tag<'static> = ("kubernetes.io/cluster/prod", "shared");
pub const OWNED_BY_GREEN: Tag<'static> = ("kubernetes.io/cluster/green", "owned");
const CONTROLLER: Tag<'static> = ("elbv2.k8s.aws/cluster", "prod");
pub const AUTO_MODE: Tag<'static> = ("eks:eks-cluster-name", "prod");

pub const ELB: &str = "arn:aws:elasticloadbalancing:eu-west-1:111111111111";
/// Terraform's security group for the nodes.
pub const NODES_GROUP: &str = "sg-nodes";
pub const FRONTEND_DESCRIPTION: &str = "[k8s] Managed SecurityGroup for LoadBalancer";
/// An instance that EC2 does not list, unless the test adds it.
pub const NODE: &str = "i-0123abcd";

/// The AWS side of one Kubernetes object.
pub struct Stack {
    pub balancer: String,
    pub target_groups: Vec<String>,
    pub groups: Vec<String>,
}

impl Stack {
    pub fn ids(&self) -> BTreeSet<&str> {
        self.target_groups
            .iter()
            .chain(&self.groups)
            .chain([&self.balancer])
            .map(String::as_str)
            .collect()
    }
}

pub struct Scene {
    pub network: Network,
    pub outside_vpc: OutsideVpc,
    pub scope: Scope,

    // Only pre-destroy sees these: by the time of the sweep, the cluster is gone.
    pub cluster: Cluster,
    pub compute: ClusterContents,
    pub objects: Vec<Object>,
}

fn to_tags(tags: &[Tag]) -> Tags {
    tags.iter().copied().collect()
}

fn to_ids(ids: &[&str]) -> Vec<String> {
    ids.iter().copied().map(str::to_owned).collect()
}

/// `k8s-shop-web` for `shop/web`.
fn name_for(path: &str) -> String {
    format!("k8s-{}", path.replace('/', "-"))
}

pub fn dns_name(balancer: &str) -> String {
    format!("{}.elb.amazonaws.com", short_name(balancer))
}

impl Scene {
    /// It holds nothing but [`NODES_GROUP`].
    pub fn new() -> Self {
        let (name, status, vpc_id) = ("prod".into(), "ACTIVE".into(), Some(HERE.into()));
        Self {
            network: Network {
                load_balancers: Vec::new().into(),
                enis: Vec::new().into(),
                ..terraforms()
            },
            outside_vpc: OutsideVpc::default(),
            scope: scope(false),
            cluster: Cluster {
                name,
                status,
                vpc_id,
                ..Cluster::default()
            },
            compute: ClusterContents::default(),
            objects: Vec::new(),
        }
    }

    /// Adds an entry to `--keep`.
    pub fn keep(&mut self, entry: &str) {
        self.scope.keep = self.scope.keep.given().cloned().chain([entry.to_owned()]).collect();
    }

    // What controllers make.

    pub fn ingress(&mut self, path: &str) -> Stack {
        self.stack("app", path, &[CONTROLLER, ("ingress.k8s.aws/stack", path)])
    }

    pub fn service(&mut self, path: &str) -> Stack {
        self.stack("net", path, &[CONTROLLER, ("service.k8s.aws/stack", path)])
    }

    pub fn auto_mode_ingress(&mut self, path: &str) -> Stack {
        self.stack("app", path, &[AUTO_MODE, ("ingress.eks.amazonaws.com/stack", path)])
    }

    pub fn auto_mode_service(&mut self, path: &str) -> Stack {
        self.stack("net", path, &[AUTO_MODE, ("service.eks.amazonaws.com/stack", path)])
    }

    /// A load balancer with a target group and a security group, all under the same tags.
    pub fn stack(&mut self, kind: &str, path: &str, tags: &[Tag]) -> Stack {
        let name = name_for(path);
        let group = self.security_group(&format!("{name}-front"), FRONTEND_DESCRIPTION, tags);
        let balancer = self.load_balancer(kind, &name, tags, &[group.as_str()]);
        self.balancer(&balancer).name = format!("{name}-0123456789");
        let target_group = self.target_group(&format!("{name}-80"), tags, &[balancer.as_str()]);
        Stack {
            balancer,
            target_groups: vec![target_group],
            groups: vec![group],
        }
    }

    pub fn cloud_provider_nlb(&mut self, path: &str) -> Stack {
        let (name, tags) = (name_for(path), [OWNED, ("kubernetes.io/service-name", path)]);
        let balancer = self.load_balancer("net", &name, &tags, &[]);
        let target_group = self.target_group(&format!("{name}-80"), &tags, &[balancer.as_str()]);
        Stack {
            balancer,
            target_groups: vec![target_group],
            groups: Vec::new(),
        }
    }

    pub fn classic_service(&mut self, path: &str) -> Stack {
        let name = name_for(path);
        let description = format!("Security group for Kubernetes ELB {name} ({path})");
        let group = self.security_group(&format!("k8s-elb-{name}"), &description, &[OWNED]);
        self.add_balancer(&name, &[OWNED, ("kubernetes.io/service-name", path)], &[group.as_str()]);
        Stack {
            balancer: name,
            target_groups: Vec::new(),
            groups: vec![group],
        }
    }

    /// The group that the controller's load balancers share, and that a rule of [`NODES_GROUP`] lets in.
    pub fn backend_group(&mut self, users: &[&Stack]) -> String {
        let id = self.security_group(
            "k8s-traffic-prod",
            "",
            &[CONTROLLER, ("elbv2.k8s.aws/resource", "backend-sg")],
        );
        let rule = Reference {
            holder: NODES_GROUP.into(),
            target: id.clone(),
            ..Reference::default()
        };
        items(&mut self.network.security_groups)[0].references.push(rule);
        for balancer in items(&mut self.network.load_balancers) {
            if users.iter().any(|user| user.balancer == balancer.id) {
                balancer.group_ids.push(id.clone());
            }
        }
        for interface in items(&mut self.network.enis) {
            if users
                .iter()
                .any(|user| eni_description(&user.balancer) == interface.description)
            {
                interface.group_ids.push(id.clone());
            }
        }
        id
    }

    pub fn cluster_group(&mut self) -> String {
        self.security_group("eks-cluster-sg-prod-42", "", &[OWNED, ("aws:eks:cluster-name", "prod")])
    }

    /// [`NODE`], in the NodePool `default`.
    pub fn karpenter_node(&mut self) -> String {
        self.instance(NODE, &[OWNED, ("karpenter.sh/nodepool", "default")])
            .id
            .clone()
    }

    /// Detached, and made for [`NODE`].
    pub fn cni_eni(&mut self, tags: &[Tag]) -> &mut Eni {
        let description = format!("aws-K8S-{NODE}");
        self.eni(Eni {
            description,
            detached: true,
            tags: to_tags(tags),
            ..eni("eni-cni")
        })
    }

    // Single resources.

    /// `kind` is `app` or `net`. Its ENI is `eni-NAME`.
    pub fn load_balancer(&mut self, kind: &str, name: &str, tags: &[Tag], groups: &[&str]) -> String {
        let arn = format!("{ELB}:loadbalancer/{kind}/{name}/1");
        self.add_balancer(&arn, tags, groups);
        arn
    }

    fn add_balancer(&mut self, id: &str, tags: &[Tag], groups: &[&str]) {
        let name = short_name(id);
        items(&mut self.network.load_balancers).push(LoadBalancer {
            id: id.into(),
            name: name.into(),
            vpc_id: HERE.into(),
            dns_name: dns_name(id),
            group_ids: to_ids(groups),
            tags: to_tags(tags),
            ..LoadBalancer::default()
        });
        self.service_eni(&format!("eni-{name}"), &eni_description(id)).group_ids = to_ids(groups);
    }

    pub fn target_group(&mut self, name: &str, tags: &[Tag], balancers: &[&str]) -> String {
        let arn = format!("{ELB}:targetgroup/{name}/1");
        items(&mut self.network.target_groups).push(TargetGroup {
            arn: arn.clone(),
            name: name.into(),
            vpc_id: HERE.into(),
            load_balancer_arns: to_ids(balancers),
            tags: to_tags(tags),
            ..TargetGroup::default()
        });
        arn
    }

    pub fn security_group(&mut self, name: &str, description: &str, tags: &[Tag]) -> String {
        let id = format!("sg-{name}");
        items(&mut self.network.security_groups).push(SecurityGroup {
            id: id.clone(),
            vpc_id: HERE.into(),
            account: ACCOUNT.into(),
            name: name.into(),
            description: description.into(),
            tags: to_tags(tags),
            ..SecurityGroup::default()
        });
        id
    }

    pub fn instance(&mut self, id: &str, tags: &[Tag]) -> &mut Instance {
        let instances = items(&mut self.network.instances);
        instances.push(Instance {
            id: id.into(),
            vpc_id: HERE.into(),
            tags: to_tags(tags),
            ..Instance::default()
        });
        instances.last_mut().unwrap()
    }

    /// Attached to the instance, and deleted with it.
    pub fn eni_on(&mut self, id: &str, instance: &str) -> &mut Eni {
        self.eni(Eni {
            instance_id: Some(instance.into()),
            ..eni(id)
        })
    }

    /// Attached, and managed by the AWS service that made it.
    pub fn service_eni(&mut self, id: &str, description: &str) -> &mut Eni {
        self.eni(Eni {
            description: description.into(),
            requester_managed: true,
            ..eni(id)
        })
    }

    pub fn eni(&mut self, interface: Eni) -> &mut Eni {
        let enis = items(&mut self.network.enis);
        enis.push(interface);
        enis.last_mut().unwrap()
    }

    // Changes to what is there.

    pub fn balancer(&mut self, id: &str) -> &mut LoadBalancer {
        let mut all = items(&mut self.network.load_balancers).iter_mut();
        all.find(|balancer| balancer.id == id)
            .expect("the scene has the load balancer")
    }

    pub fn tag(&mut self, id: &str, (key, value): Tag) {
        let Network {
            load_balancers,
            target_groups,
            security_groups,
            instances,
            enis,
            ..
        } = &mut self.network;
        let mut all: Vec<(&String, &mut Tags)> = Vec::new();
        all.extend(
            items(load_balancers)
                .iter_mut()
                .map(|balancer| (&balancer.id, &mut balancer.tags)),
        );
        all.extend(
            items(target_groups)
                .iter_mut()
                .map(|group| (&group.arn, &mut group.tags)),
        );
        all.extend(
            items(security_groups)
                .iter_mut()
                .map(|group| (&group.id, &mut group.tags)),
        );
        all.extend(
            items(instances)
                .iter_mut()
                .map(|instance| (&instance.id, &mut instance.tags)),
        );
        all.extend(
            items(enis)
                .iter_mut()
                .map(|interface| (&interface.id, &mut interface.tags)),
        );
        let (_, tags) = all
            .into_iter()
            .find(|(own, _)| own.as_str() == id)
            .expect("the scene has the resource");
        tags.0.insert(key.into(), value.into());
    }

    /// Replaces the targets of a target group or a Classic load balancer.
    pub fn register(&mut self, pool: &str, targets: &[(&str, TargetState)]) {
        let Fact::Known(pools) = &mut self.network.targets else {
            panic!("the scene lacks targets")
        };
        let targets = targets.iter().map(|&(id, state)| Target {
            id: id.into(),
            state,
            ..Target::default()
        });
        pools.insert(pool.into(), targets.collect());
    }

    pub fn protect_from_deletion(&mut self, balancer: &str) {
        let Fact::Known(protected) = &mut self.network.protected else {
            panic!("the scene lacks attributes")
        };
        protected.insert(balancer.into());
    }

    /// Deletes a resource as AWS would, with its ENIs and with whatever refers to it.
    pub fn remove(&mut self, id: &str) {
        let network = &mut self.network;
        items(&mut network.load_balancers).retain(|balancer| balancer.id != id);
        items(&mut network.target_groups).retain(|group| group.arn != id);
        items(&mut network.security_groups).retain(|group| group.id != id);
        items(&mut network.instances).retain(|instance| instance.id != id);
        items(&mut network.enis).retain(|interface| {
            let is_its_own =
                interface.description == eni_description(id) || interface.instance_id.as_deref() == Some(id);
            interface.id != id && !is_its_own
        });
        for group in items(&mut network.target_groups) {
            group.load_balancer_arns.retain(|arn| arn != id);
        }
        for group in items(&mut network.security_groups) {
            group.references.retain(|rule| rule.target != id);
        }
    }
}
