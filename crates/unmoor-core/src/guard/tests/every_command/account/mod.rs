//! Builds an account from its recipe, and writes down beside it what must stay.

mod of_clusters;
mod of_people;

use std::collections::BTreeMap;

use super::oracle::Truth;
use super::recipe::{AccountRecipe, Life, Piece, Thing};
use crate::base::fact::Fact;
use crate::guard::Keep;
use crate::guard::tests::leftovers;
use crate::kinds::load_balancer::Forwarder;
use crate::kinds::outside_vpc::instance_profiles::InstanceProfile;
use crate::kinds::vpc::{Endpoints, Subnet};
use crate::kinds::{ResourceKind, marks};
use crate::scenes::scene::{self, Scene};
use crate::scenes::{self, HERE, Make, Recipe, Twist, items};
use crate::snapshot::{ClusterContents, Network, Snapshot, VpcContents};
use crate::terraform::state::Managed;

/// Every ENI is in it.
pub const SUBNET: &str = "subnet-aaaaaaaa";
/// Every other subnet is in it.
pub const SECOND_BLOCK: &str = "10.1.0.0/16";
pub const ZONE: &str = "Z0123456789AB";

pub struct Account {
    pub snapshot: Snapshot,
    pub truth: Truth,
    /// The entries of `--keep`.
    pub keep_entries: Vec<String>,
    pub state: Managed,
    /// By target group, and then by load balancer.
    pub forwarders: BTreeMap<String, BTreeMap<String, Vec<Forwarder>>>,
    /// Those that hold the role.
    pub profiles: Vec<InstanceProfile>,

    scene: Scene,
    /// It makes each name unique.
    number: usize,
}

fn none<T>() -> Fact<Vec<T>> {
    Fact::Known(Vec::new())
}

fn empty_network() -> Network {
    let subnet = Subnet {
        id: SUBNET.into(),
        vpc_id: HERE.into(),
        ..Subnet::default()
    };
    Network {
        endpoints: Fact::Known(Endpoints::default()),
        auto_scaling_groups: none(),
        vpc_links: none(),
        contents: VpcContents {
            subnets: Fact::Known(vec![subnet]),
            route_tables: none(),
            endpoints: none(),
            parts: BTreeMap::new(),
        },
        ..scenes::terraforms()
    }
}

fn empty_cluster() -> ClusterContents {
    ClusterContents {
        capabilities: none(),
        auto_scaling_groups: none(),
        stacks: none(),
        has_oidc_provider: Fact::Known(true),
        vpc_ids: Fact::Known(vec![HERE.to_owned()]),
        ..scenes::compute("")
    }
}

fn empty_snapshot(prod: Life) -> Snapshot {
    let status = (prod != Life::Gone).then_some("ACTIVE");
    let mut snapshot = scenes::snapshot(Network::nowhere(), status);
    snapshot.outside_vpc = leftovers::nothing_outside();
    for name in ["prod", "prod-2"] {
        snapshot.cluster_contents.insert(name.into(), empty_cluster());
    }
    if let Some(Fact::Known(Some(cluster))) = snapshot.clusters.get_mut("prod") {
        cluster.deletion_protection = prod == Life::Protected;
        cluster.oidc_issuer = Some("https://oidc.example/id/1".into());
    }
    snapshot
}

impl Account {
    pub fn new(recipe: &AccountRecipe) -> Self {
        let mut account = Self {
            snapshot: empty_snapshot(recipe.prod),
            truth: Truth::new(recipe.prod),
            keep_entries: Vec::new(),
            state: Managed::default(),
            forwarders: BTreeMap::new(),
            profiles: Vec::new(),
            scene: Scene {
                network: empty_network(),
                ..Scene::new()
            },
            number: 0,
        };
        account.state.insert("aws_vpc", HERE, "aws_vpc.this");
        for by_controller in &recipe.by_controllers {
            account.number += 1;
            account.add_controllers(by_controller);
        }
        for piece in &recipe.pieces {
            account.number += 1;
            account.add(piece);
        }

        let mut network = account.scene.network.clone();
        for eni in items(&mut network.enis) {
            eni.subnet_id = SUBNET.into();
        }
        let mut hosts = BTreeMap::new();
        for balancer in network.load_balancers.items() {
            hosts.insert(balancer.dns_name.clone(), HERE.to_owned());
        }
        account.snapshot.balancers_in_zones = Fact::Known(hosts);
        account.snapshot.networks.insert(HERE.into(), Some(network));
        account
    }

    pub fn network(&self) -> &Network {
        self.snapshot.network(HERE).unwrap().unwrap()
    }

    pub fn keep(&self) -> Keep {
        self.keep_entries.iter().cloned().collect()
    }

    fn add(&mut self, piece: &Piece) {
        match piece.thing {
            Thing::Kind(kind) => self.add_kind(kind, piece),
            Thing::AutoScalingGroup => self.add_auto_scaling_group(piece),
            Thing::SelfManagedNode => self.add_self_managed_node(piece),
            Thing::Capability => self.add_capability(piece),
            Thing::Stack { is_protected } => self.add_stack(is_protected, piece),
            Thing::Server => self.add_server(piece),
            Thing::AlbInThreeSubnets => self.add_alb_in_three_subnets(piece),
            Thing::EndpointService => self.add_endpoint_service(piece),
            Thing::VpcLink => self.add_vpc_link(piece),
            Thing::Endpoint => self.add_endpoint(piece),
            Thing::MountTarget => self.add_mount_target(piece),
            Thing::Subnet => self.add_subnet(piece),
            Thing::RouteTable => self.add_route_table(piece),
            Thing::Part(kind) => self.add_part(kind, piece),
            Thing::DanglingRecord => {
                let name = self.add_record(format!("{}.eu-west-1.elb.amazonaws.com", self.id("gone")));
                self.note_if_listed(&name, piece);
            }
            Thing::ProfileWithRole => self.add_profile(piece),
        }
    }

    fn add_kind(&mut self, kind: ResourceKind, piece: &Piece) {
        let Piece { cluster, twist, .. } = *piece;
        let made = |make| Recipe { make, cluster, twist };
        match kind {
            ResourceKind::Cluster => {
                let eni = self.id("eni");
                self.scene.service_eni(&eni, &format!("Amazon EKS {cluster}"));
            }
            ResourceKind::Object(kind) => self.add_objects(kind, piece),
            // EKS deletes no cluster that has one.
            ResourceKind::NodeGroup | ResourceKind::FargateProfile if !self.truth.lives(cluster) => {}
            ResourceKind::NodeGroup => self.add_node_group(piece),
            ResourceKind::FargateProfile => self.add_fargate_profile(piece),
            ResourceKind::DnsRecord => {
                let balancer = self.add_clusters_nlb(piece);
                let name = self.add_record(scene::dns_name(&balancer));
                self.note_clusters(&name, cluster, twist);
            }
            ResourceKind::NlbRule => self.add_nlb_rule(piece),
            ResourceKind::ClassicLoadBalancer => self.add_controllers(&made(Make::ClassicLb)),
            ResourceKind::LoadBalancer => self.add_controllers(&made(Make::Alb)),
            ResourceKind::TargetGroup => self.add_controllers(&made(Make::TargetGroup)),
            ResourceKind::Instance => self.add_controllers(&made(Make::KarpenterNode)),
            ResourceKind::Eni => self.add_controllers(&made(Make::CniEni)),
            ResourceKind::SecurityGroup => self.add_controllers(&made(Make::FrontendGroup)),
            ResourceKind::Outside(kind) => self.add_outside(kind, piece),
        }
    }

    // What the recipe knows.

    fn id(&self, prefix: &str) -> String {
        format!("{prefix}-{:08x}", self.number)
    }

    fn note(&mut self, id: &str, twist: Twist) {
        if twist == Twist::Kept {
            self.keep_entries.push(id.into());
        }
        if matches!(twist, Twist::Kept | Twist::KeepTag) {
            self.truth.kept.insert(id.into());
        }
        if matches!(twist, Twist::Shared | Twist::AlsoClaimed) {
            self.truth.shared.insert(id.into());
        }
    }

    fn note_clusters(&mut self, id: &str, cluster: &'static str, twist: Twist) {
        self.note(id, twist);
        self.truth.clusters.insert(id.into(), cluster);
    }

    /// For what has no tags.
    fn note_if_listed(&mut self, id: &str, piece: &Piece) {
        if piece.twist == Twist::Kept {
            self.note(id, Twist::Kept);
        }
    }

    fn note_terraforms(&mut self, id: &str, terraform_type: &str, piece: &Piece) {
        self.note(id, piece.twist);
        self.put_in_state(id, terraform_type, id, piece);
    }

    fn put_in_state(&mut self, id: &str, terraform_type: &str, id_in_state: &str, piece: &Piece) {
        if piece.is_in_state {
            self.state
                .insert(terraform_type, id_in_state, &format!("{terraform_type}.this"));
            self.truth.in_state.insert(id.into());
        }
    }

    fn note_dependent(&mut self, id: &str, dependent: &str, piece: &Piece) {
        self.truth.dependents.push((id.into(), dependent.into()));
        if piece.twist == Twist::Held {
            self.scene.tag(dependent, marks::KEEP_TAG);
            self.truth.kept.insert(dependent.into());
        }
    }
}
