//! A scene to ask about, and ways to read the answer. Each file beside this one tests one subject.

mod caution;
mod inside;
mod logs;
mod owners;
mod services;
mod state;
mod zones;

use std::collections::{BTreeMap, BTreeSet};

use super::{About, Advice, Answer, Command, Finding, Node, Question, Subject, SubjectKind, explain, failures};
use crate::base::fact::Fact;
use crate::base::tags::Tags;
use crate::eni_owner::OwnerKind;
use crate::eni_owner::tests::{ACCOUNT, REGION, balancer_arn, detached, managed, plain, tagged, typed};
use crate::guard::liveness::{Census, Liveness};
use crate::guard::{Condition, Ruling};
use crate::kinds::cluster::{Cluster, Tagged};
use crate::kinds::compute::NodeGroup;
use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::load_balancer::{Forwarder, LoadBalancer, eni_description};
use crate::kinds::object::ObjectKind;
use crate::kinds::proof::Source;
use crate::kinds::security_group::SecurityGroup;
use crate::kinds::target_group::TargetGroup;
use crate::kinds::vpc::{Endpoint, Endpoints, Part, PartKind, Subnet};
use crate::kinds::{ResourceKind, marks};
use crate::remedy::{Remedy, Subcommand, Wait};
use crate::scenes::items;
use crate::snapshot::{ClusterContents, Located, Network, Snapshot, VpcContents};
use crate::terraform::log;
use crate::terraform::state::Managed;

const VPC: &str = "vpc-0123abcd";
const SUBNET: &str = "subnet-0000000a";
const OTHER_SUBNET: &str = "subnet-0000000b";

type Tag = (&'static str, &'static str);

const OWNED: Tag = ("kubernetes.io/cluster/prod", "owned");
const SHARED: Tag = ("kubernetes.io/cluster/prod", "shared");
const KEEP: Tag = ("unmoor/keep", "");
const BY_CONTROLLER: Tag = ("elbv2.k8s.aws/cluster", "prod");
const FOR_INGRESS: Tag = ("ingress.k8s.aws/stack", "shop/web");
const FOR_SERVICE: Tag = ("kubernetes.io/service-name", "blog/feed");
const FOR_NODE_POOL: Tag = ("karpenter.sh/nodepool", "batch");

/// One VPC with two subnets, of which everything was read. What is added goes into [`SUBNET`].
struct Scene {
    network: Network,
    clusters: Vec<Cluster>,
    /// Those of whichever cluster is asked about.
    contents: ClusterContents,
    /// By load balancer.
    forwarders: BTreeMap<String, Vec<Forwarder>>,
    state: Option<Managed>,
    account_confirmed: bool,
    keep: Vec<String>,
}

impl Scene {
    fn new() -> Self {
        let subnet = |id: &str| Subnet {
            id: id.into(),
            vpc_id: VPC.into(),
            ..Subnet::default()
        };
        let network = Network {
            id: VPC.into(),
            endpoints: Endpoints::default().into(),
            functions: Fact::Known(BTreeMap::new()),
            auto_scaling_groups: none(),
            vpc_links: none(),
            contents: VpcContents {
                subnets: vec![subnet(SUBNET), subnet(OTHER_SUBNET)].into(),
                route_tables: none(),
                endpoints: none(),
                parts: BTreeMap::new(),
            },
            ..Network::empty()
        };
        let contents = ClusterContents {
            node_groups: none(),
            fargate_profiles: none(),
            addons: none(),
            capabilities: none(),
            has_oidc_provider: Fact::Known(true),
            auto_scaling_groups: none(),
            stacks: none(),
            ..ClusterContents::default()
        };
        Self {
            network,
            clusters: Vec::new(),
            contents,
            forwarders: BTreeMap::new(),
            state: None,
            keep: Vec::new(),
            account_confirmed: false,
        }
    }

    fn add_eni(&mut self, id: &str, eni: Eni) -> &mut Eni {
        push(
            &mut self.network.enis,
            Eni {
                id: id.into(),
                vpc_id: VPC.into(),
                subnet_id: SUBNET.into(),
                ..eni
            },
        )
    }

    /// What the VPC CNI of prod left behind when its node went.
    fn add_leaked_eni(&mut self, id: &str) -> &mut Eni {
        self.add_eni(
            id,
            detached(tagged(plain("aws-K8S-i-0123abcd"), &[(marks::CNI_CLUSTER, "prod")])),
        )
    }

    /// Its ENI is `eni-of-ID`.
    fn add_instance(&mut self, id: &str, subnet: &str, tags: &[Tag]) -> &mut Instance {
        let eni = self.add_eni(
            &format!("eni-of-{id}"),
            Eni {
                instance_id: Some(id.into()),
                ..plain("")
            },
        );
        eni.subnet_id = subnet.into();
        let instance = Instance {
            id: id.into(),
            vpc_id: VPC.into(),
            tags: to_tags(tags),
            ..Instance::default()
        };
        push(&mut self.network.instances, instance)
    }

    /// It has one instance, `i-NAME`.
    fn add_auto_scaling_group(&mut self, name: &'static str, subnet: &str, tags: &[Tag]) {
        let group = Tagged {
            name: name.into(),
            subnet_ids: vec![subnet.into()],
            vpc_ids: vec![VPC.into()],
            tags: to_tags(tags),
            ..Tagged::default()
        };
        push(&mut self.network.auto_scaling_groups, group.clone());
        push(&mut self.contents.auto_scaling_groups, group);
        let instance = self.add_instance(&format!("i-{name}"), subnet, tags);
        instance.tags.0.insert(marks::AUTO_SCALING_GROUP.into(), name.into());
    }

    /// `path` is such as `app/web/1`, or a Classic name. Its ENI is `eni-of-PATH`. Returns its ID.
    fn add_balancer(&mut self, path: &str, tags: &[Tag]) -> String {
        let id = if path.contains('/') {
            balancer_arn(path)
        } else {
            path.to_owned()
        };
        self.add_eni(&format!("eni-of-{path}"), managed(&eni_description(&id)));
        let balancer = LoadBalancer {
            id: id.clone(),
            name: "k8s-shop-web-0123456789".into(),
            vpc_id: VPC.into(),
            tags: to_tags(tags),
            ..Default::default()
        };
        push(&mut self.network.load_balancers, balancer);
        id
    }

    /// The ALB of prod's Ingress `shop/web`. Returns its ARN.
    fn add_ingress(&mut self) -> String {
        self.add_balancer("app/web/1", &[BY_CONTROLLER, FOR_INGRESS])
    }

    fn protect(&mut self, balancer: &str) {
        known(&mut self.network.protected).insert(balancer.into());
    }

    fn add_target_group(&mut self, arn: &str, balancer: &str, tags: &[Tag]) {
        let group = TargetGroup {
            arn: arn.into(),
            vpc_id: VPC.into(),
            load_balancer_arns: vec![balancer.into()],
            tags: to_tags(tags),
            ..TargetGroup::default()
        };
        push(&mut self.network.target_groups, group);
    }

    fn add_security_group(&mut self, id: &str, tags: &[Tag]) -> &mut SecurityGroup {
        let group = SecurityGroup {
            id: id.into(),
            name: id.into(),
            vpc_id: VPC.into(),
            account: ACCOUNT.into(),
            tags: to_tags(tags),
            ..SecurityGroup::default()
        };
        push(&mut self.network.security_groups, group)
    }

    /// Its ENI is `eni-of-ID`.
    fn add_endpoint(&mut self, id: &str, tags: &[Tag]) {
        self.add_eni(
            &format!("eni-of-{id}"),
            typed("vpc_endpoint", &format!("VPC Endpoint Interface {id}")),
        );
        let endpoint = Endpoint {
            id: id.into(),
            tags: to_tags(tags),
            ..Endpoint::default()
        };
        known(&mut self.network.endpoints).vpc.push(endpoint.clone());
        push(&mut self.network.contents.endpoints, endpoint);
    }

    /// Its ENI is `eni-of-ID`.
    fn add_nat_gateway(&mut self, id: &str) {
        self.add_eni(
            &format!("eni-of-{id}"),
            typed("nat_gateway", &format!("Interface for NAT Gateway {id}")),
        );
        self.add_part(PartKind::NatGateway, id);
    }

    fn add_part(&mut self, kind: PartKind, id: &str) {
        let part = Part {
            kind,
            id: id.into(),
            vpc_id: Some(VPC.into()),
            deleting: false,
            tags: Tags::default(),
        };
        push(self.network.contents.parts.entry(kind).or_insert_with(none), part);
    }

    /// Its control plane's ENI is `eni-of-NAME`.
    fn add_cluster(&mut self, name: &str, status: &str) {
        self.add_eni(&format!("eni-of-{name}"), managed(&format!("Amazon EKS {name}")));
        self.clusters.push(cluster(name, status, VPC));
    }

    /// A node group of prod. It has one instance, `i-NAME`.
    fn add_node_group(&mut self, name: &'static str) {
        let tags = [OWNED, (marks::NODE_GROUP_CLUSTER, "prod"), (marks::NODE_GROUP, name)];
        self.add_instance(&format!("i-{name}"), SUBNET, &tags);
        let group = NodeGroup {
            name: name.into(),
            status: "ACTIVE".into(),
            ..NodeGroup::default()
        };
        push(&mut self.contents.node_groups, group);
    }

    fn eni(&mut self, id: &str) -> &mut Eni {
        items(&mut self.network.enis)
            .iter_mut()
            .find(|eni| eni.id == id)
            .expect("the scene has this ENI")
    }

    /// Asks about a resource that must be found blocked.
    #[track_caller]
    fn why_blocked(&self, kind: SubjectKind, id: &str) -> Answer {
        let answer = self.ask(&[(kind, id)]);
        assert_eq!(answer.status, Finding::Blocked, "{:#?}", answer.trees);
        answer
    }

    fn ask(&self, subjects: &[(SubjectKind, &str)]) -> Answer {
        self.answer(
            subjects
                .iter()
                .map(|&(kind, id)| Subject::new(kind, id.into()))
                .collect(),
        )
    }

    fn ask_about_log(&self, text: &str) -> Answer {
        let found = failures(&log::parse(text), &BTreeSet::new());
        assert!(found.unexplained.is_empty(), "{found:?}");
        self.answer(found.subjects)
    }

    /// Checks what holds for every answer: no path from a subject ends without advice.
    fn answer(&self, subjects: Vec<Subject>) -> Answer {
        let snapshot = self.snapshot(&subjects);
        let question = Question {
            subjects,
            state: self.state.clone(),
            keep: self.keep.clone(),
            account_confirmed: self.account_confirmed,
            ..Question::default()
        };
        let answer = explain(&question, &snapshot);
        for node in answer.nodes() {
            assert!(
                node.advice.is_some() || !node.children.is_empty(),
                "no advice on {:?}",
                node.about
            );
        }
        answer
    }

    /// As the command does, it reads the contents only of the clusters that are asked about.
    fn snapshot(&self, subjects: &[Subject]) -> Snapshot {
        let mut snapshot = Snapshot {
            account: ACCOUNT.into(),
            region: REGION.into(),
            networks: BTreeMap::from([(VPC.to_owned(), Some(self.network.clone()))]),
            ..Snapshot::default()
        };
        let mut names = Census::of(&self.network).names;
        for subject in subjects {
            if let Some(name) = subject.cluster_name() {
                let vpc_ids = if names.contains(name) {
                    vec![VPC.to_owned()]
                } else {
                    Vec::new()
                };
                let contents = ClusterContents {
                    vpc_ids: Fact::Known(vpc_ids),
                    ..self.contents.clone()
                };
                snapshot.cluster_contents.insert(name.into(), contents);
                names.insert(name.into());
            } else if subject.kind != SubjectKind::StackRole {
                snapshot
                    .subjects
                    .insert(subject.key(), Fact::Known(self.locate(subject)));
            }
        }
        for name in names {
            let cluster = self.clusters.iter().find(|cluster| cluster.name == name).cloned();
            snapshot.clusters.insert(name, Fact::Known(cluster));
        }
        snapshot
    }

    fn locate(&self, subject: &Subject) -> Option<Located> {
        let (network, id) = (&self.network, subject.id.as_str());
        match subject.kind {
            SubjectKind::Vpc => (id == VPC).then_some(Located::Vpc),
            SubjectKind::Subnet => {
                let subnet = network.contents.subnets.items().iter().find(|subnet| subnet.id == id)?;
                Some(Located::Subnet(subnet.clone()))
            }
            SubjectKind::SecurityGroup => {
                let group = network.security_groups.items().iter().find(|group| group.id == id)?;
                Some(Located::SecurityGroup(group.clone(), Fact::Known(BTreeMap::new())))
            }
            SubjectKind::LoadBalancer => {
                let balancer = network
                    .load_balancers
                    .items()
                    .iter()
                    .find(|balancer| balancer.id == id || balancer.name == id)?;
                Some(Located::LoadBalancer(balancer.clone()))
            }
            SubjectKind::TargetGroup => {
                let group = network.target_groups.items().iter().find(|group| group.arn == id)?;
                Some(Located::TargetGroup(
                    group.clone(),
                    Fact::Known(self.forwarders.clone()),
                ))
            }
            kind => panic!("a scene has no {}", kind.label()),
        }
    }
}

impl Answer {
    fn nodes(&self) -> Vec<&Node> {
        self.trees.iter().flat_map(Node::all).collect()
    }

    #[track_caller]
    fn node(&self, about: &About) -> &Node {
        let found = self.nodes().into_iter().find(|node| node.about == *about);
        found.unwrap_or_else(|| panic!("no {about:?} in {:#?}", self.trees))
    }

    /// The kind of the ENI's owner, and all the advice below it.
    fn verdict_on(&self, eni: &str) -> (OwnerKind, Vec<Advice>) {
        for node in self.nodes() {
            if let About::Enis(kind, ids) = &node.about
                && ids.iter().any(|id| id == eni)
            {
                return (*kind, node.all_advice().into_iter().cloned().collect());
            }
        }
        panic!("no {eni} in {:#?}", self.trees)
    }

    /// Each Kubernetes object of prod that the trees name, with whether prod lives.
    fn origins(&self) -> Vec<(Source, Liveness)> {
        let mut origins = Vec::new();
        for node in self.nodes() {
            if let About::Origin(proof, Some(liveness)) = &node.about {
                assert_eq!(proof.cluster(), Some("prod"));
                origins.push((
                    proof.source.clone().expect("the proof names an object"),
                    liveness.clone(),
                ));
            }
        }
        origins
    }

    fn rulings(&self) -> impl Iterator<Item = &Ruling> {
        self.commands.iter().filter_map(|command| match command {
            Command::Change(ruling) => Some(ruling),
            Command::Wait(..) => None,
        })
    }

    /// Every change that is printed, as a comment or not, in order.
    fn remedies(&self) -> Vec<Remedy> {
        self.rulings().map(Ruling::remedy).cloned().collect()
    }

    /// The changes that are not comments, in order.
    fn runnable(&self) -> Vec<Remedy> {
        self.rulings()
            .filter_map(Ruling::allowed)
            .map(|allowed| allowed.remedy().clone())
            .collect()
    }

    fn runnable_waits(&self) -> Vec<Wait> {
        let mut waits = Vec::new();
        for command in &self.commands {
            if let Command::Wait(wait, None) = command {
                waits.push(wait.clone());
            }
        }
        waits
    }

    #[track_caller]
    fn assert_withholds(&self, remedy: Remedy, condition: Condition) {
        let ruling = self.rulings().find(|ruling| *ruling.remedy() == remedy);
        assert_eq!(
            ruling.and_then(Ruling::condition),
            Some(condition),
            "{remedy:?} in {:#?}",
            self.commands
        );
    }

    #[track_caller]
    fn assert_runs_nothing(&self) {
        assert!(
            self.commands.iter().all(|command| command.condition().is_some()),
            "{:#?}",
            self.commands
        );
    }
}

fn none<T>() -> Fact<Vec<T>> {
    Fact::Known(Vec::new())
}

fn known<T>(fact: &mut Fact<T>) -> &mut T {
    let Fact::Known(value) = fact else {
        panic!("the scene lacks this fact")
    };
    value
}

fn push<T>(listing: &mut Fact<Vec<T>>, item: T) -> &mut T {
    let all = items(listing);
    all.push(item);
    all.last_mut().expect("it was just pushed")
}

fn to_tags(tags: &[Tag]) -> Tags {
    tags.iter().copied().collect()
}

fn cluster(name: &str, status: &str, vpc_id: &str) -> Cluster {
    Cluster {
        name: name.into(),
        status: status.into(),
        vpc_id: Some(vpc_id.into()),
        ..Cluster::default()
    }
}

fn source(kind: ObjectKind, path: &str) -> Source {
    Source {
        kind,
        path: path.into(),
    }
}

fn sweep() -> Remedy {
    Remedy::Run(Subcommand::Sweep {
        cluster: "prod".into(),
        vpc_id: VPC.into(),
        also: Vec::new(),
    })
}

fn delete_balancer(id: &str) -> Remedy {
    Remedy::DeleteLoadBalancer {
        id: id.into(),
        unprotect: false,
    }
}

fn delete_security_group(id: &str) -> Remedy {
    Remedy::DeleteSecurityGroup {
        id: id.into(),
        revoke: Vec::new(),
    }
}

fn delete_node_group(name: &str) -> Remedy {
    Remedy::DeleteCompute {
        cluster: "prod".into(),
        kind: ResourceKind::NodeGroup,
        name: name.into(),
    }
}
