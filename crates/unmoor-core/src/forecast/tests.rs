//! Each case changes one thing about a stack whose destroy finishes.

use serde_json::json;

use super::*;
use crate::kinds::any_object::AnyObject;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::eni::Eni;
use crate::kinds::marks;
use crate::kinds::object::{HELM_NAMESPACE, HELM_RELEASE, NODE_POOL_LABEL, Object, ObjectKind};
use crate::kinds::outside_vpc::log_groups::LogGroup;
use crate::kinds::outside_vpc::volumes::Volume;
use crate::kinds::security_group::Reference;
use crate::kinds::target_group::TargetState;
use crate::kinds::vpc::{Endpoint, Subnet};
use crate::scenes::scene::{NODES_GROUP, OWNED, Scene, dns_name};
use crate::scenes::{self, HERE, items};
use crate::snapshot::VpcContents;
use crate::terraform::state::{self, HookKind, HookSettings, Manifest};

const VPC: &str = "aws_vpc.this";
const SUBNET: &str = "aws_subnet.this";
const NODES: &str = "aws_security_group.node";
const CLUSTER: &str = "aws_eks_cluster.this";
const NODE_GROUP: &str = "aws_eks_node_group.main";
const SITE: &str = "aws_security_group.site";
const ZONE: &str = "aws_route53_zone.site";
const CERTIFICATE: &str = "aws_acm_certificate.site";
const CLEANUP: &str = "terraform_data.cleanup";
const PRE_DESTROY: &str = "terraform_data.pre_destroy";
const RELEASE: &str = "helm_release.shop";
const MANIFEST: &str = "kubectl_manifest.this";

const KARPENTER: &str = "karpenter.k8s.aws";
const AUTO_MODE: &str = "eks.amazonaws.com";
const MANAGED_NODE: &str = "i-0aaaaaaa";

/// The cluster `prod` with a node group, an Ingress and a node of Karpenter's, and the manual's cleanup block.
struct World {
    scene: Scene,
    balancer: String,
    resources: Vec<StateResource>,
    /// By ID, where the scene's network is not enough.
    located: Vec<(String, Fact<Option<Located>>)>,
}

type Twist = fn(&mut World);

impl World {
    fn new() -> Self {
        let mut scene = Scene::new();
        let ingress = scene.ingress("shop/web");
        scene.backend_group(&[&ingress]);
        let cluster_group = scene.cluster_group();
        scene.service_eni("eni-eks", "Amazon EKS prod").group_ids = vec![cluster_group];
        let karpenters = scene.karpenter_node();
        let of_node_group = [OWNED, (marks::NODE_GROUP_CLUSTER, "prod"), (marks::NODE_GROUP, "main")];
        scene.instance(MANAGED_NODE, &of_node_group);
        for (eni, node) in [("eni-karpenter", karpenters.as_str()), ("eni-managed", MANAGED_NODE)] {
            scene.eni_on(eni, node).group_ids = vec![NODES_GROUP.into()];
        }
        scene.compute = scenes::compute("main=ACTIVE");
        scene.compute.capabilities = Vec::new().into();
        scene.outside_vpc.dns_records = Vec::new().into();
        scene.outside_vpc.volumes = Vec::new().into();
        scene.network.contents = VpcContents {
            subnets: Vec::new().into(),
            route_tables: Vec::new().into(),
            endpoints: Vec::new().into(),
            ..VpcContents::default()
        };

        let mut world = Self {
            scene,
            balancer: ingress.balancer,
            resources: Vec::new(),
            located: Vec::new(),
        };
        world.manage(VPC, HERE, &[]);
        world.manage(SUBNET, "subnet-a", &[VPC]);
        world.manage(NODES, NODES_GROUP, &[VPC]);
        world.manage(CLUSTER, "prod", &[VPC, SUBNET, NODES]);
        world.manage(NODE_GROUP, "prod:main", &[VPC, SUBNET, NODES, CLUSTER]);
        world.manage(CLEANUP, "1", &[VPC, SUBNET, NODES]).hook = Some(HookSettings {
            vpc_id: HERE.into(),
            ..HookSettings::default()
        });
        world
    }

    fn manage(&mut self, address: &str, id: &str, dependencies: &[&str]) -> &mut StateResource {
        self.resources.push(StateResource {
            address: address.into(),
            kind: address.split('.').next().unwrap().into(),
            id: id.into(),
            dependencies: dependencies.iter().copied().map(str::to_owned).collect(),
            ..StateResource::default()
        });
        self.resources.last_mut().unwrap()
    }

    fn resource(&mut self, address: &str) -> &mut StateResource {
        self.resources.iter_mut().find(|own| own.address == address).unwrap()
    }

    fn hook(&mut self, address: &str) -> &mut HookSettings {
        self.resource(address).hook.as_mut().unwrap()
    }

    fn depend(&mut self, address: &str, on: &str) {
        self.resource(address).dependencies.insert(on.into());
    }

    fn forget(&mut self, address: &str) {
        self.resources.retain(|own| own.address != address);
    }

    fn pre_destroy(&mut self) {
        self.manage(PRE_DESTROY, "2", &[VPC, SUBNET, NODES, CLUSTER]).hook = Some(HookSettings {
            kind: HookKind::PreDestroy,
            vpc_id: HERE.into(),
            cluster_names: ["prod".to_owned()].into(),
            ..HookSettings::default()
        });
    }

    /// Terraform's, and named in the Ingress's annotation.
    fn site_group(&mut self, dependencies: &[&str]) {
        let id = self.scene.security_group("site", "", &[]);
        self.manage(SITE, &id, dependencies);
        items(&mut self.scene.network.load_balancers)[0].group_ids.push(id);
    }

    /// With external-dns's records for the Ingress.
    fn zone(&mut self) {
        let record = |name: &str, record_type: &str| DnsRecord {
            zone_id: "Z1".into(),
            name: name.into(),
            record_type: record_type.into(),
            ..DnsRecord::default()
        };
        let alias = DnsRecord {
            hosts: vec![dns_name(&self.balancer)],
            ..record("www.shop.test", "A")
        };
        let ownership = DnsRecord {
            heritage_values: 1,
            ..record("a-www.shop.test", "TXT")
        };
        let records = vec![alias, ownership, record("shop.test", "MX")];
        self.located
            .push(("Z1".into(), Some(Located::HostedZone(records)).into()));
        self.manage(ZONE, "Z1", &[]);
        self.manage("aws_route53_record.mail", "Z1_shop.test_MX", &[ZONE]);
    }

    fn swept_zone(&mut self) {
        self.zone();
        self.depend(CLEANUP, ZONE);
        self.hook(CLEANUP).also = vec!["dns-records".into()];
    }

    fn certificate(&mut self) {
        let users = Located::Certificate(vec![self.balancer.clone()], Vec::new());
        self.located.push(("certificate".into(), Some(users).into()));
        self.manage(CERTIFICATE, "certificate", &[]);
    }

    fn stray_node_group(&mut self) {
        self.scene.compute.node_groups = scenes::compute("main=ACTIVE by-eksctl=ACTIVE").node_groups;
    }

    fn delete_unmanaged(&mut self) {
        self.pre_destroy();
        self.hook(PRE_DESTROY).managed_node_groups = Some(vec!["main".into()]);
        self.hook(PRE_DESTROY).delete_unmanaged = true;
    }

    fn database(&mut self) {
        self.scene.service_eni("eni-rds", "RDSNetworkInterface").group_ids = vec![NODES_GROUP.into()];
    }

    /// An object of the release `shop`.
    fn released(&mut self, kind: ObjectKind, path: &str, finalizer: &str) -> &mut Object {
        self.manage(RELEASE, "shop", &[CLUSTER, NODE_GROUP]).manifest = Some(Manifest {
            kind: state::RELEASE.into(),
            namespace: Some("shop".into()),
            name: "shop".into(),
            waits: true,
        });
        self.scene.objects.push(Object {
            finalizers: vec![finalizer.into()],
            annotations: [(HELM_RELEASE, "shop")].into_iter().collect(),
            ..scenes::object(kind, path, serde_json::Value::Null)
        });
        self.scene.objects.last_mut().unwrap()
    }

    /// A NodePool with one node. The release `shop` has the pool, and Karpenter's node class too.
    fn node_pool(&mut self, class_group: &str, class: &str) {
        self.released(ObjectKind::NodePool, "general", "").finalizers.clear();
        if class_group == KARPENTER {
            self.released(ObjectKind::NodeClass, class, "karpenter.k8s.aws/termination");
        }
        let body = json!({"spec": {"nodeClassRef": {"group": class_group, "name": class}}});
        self.scene.objects.push(Object {
            labels: [(NODE_POOL_LABEL, "general")].into_iter().collect(),
            ..scenes::object(ObjectKind::NodeClaim, "general-1", body)
        });
    }

    /// Takes the first object out of its release, and gives it a manifest.
    fn manifest_for_first_object(&mut self, waits: bool, dependencies: &[&str]) {
        let object = &mut self.scene.objects[0];
        object.annotations.0.clear();
        let manifest = Manifest {
            kind: object.kind.name(),
            namespace: object.namespace.clone(),
            name: object.name.clone(),
            waits,
        };
        self.manage(MANIFEST, "", dependencies).manifest = Some(manifest);
    }

    fn budget(&mut self, disruptions_allowed: u32) {
        let body = json!({"status": {"disruptionsAllowed": disruptions_allowed}});
        let budget = scenes::object(ObjectKind::PodDisruptionBudget, "data/db", body);
        self.scene.objects.push(budget);
    }

    /// A terminating object of an operator's, in the namespace `shop`.
    fn terminating_topic(&mut self, finalizer: &str) {
        let topic = AnyObject {
            kind: "KafkaTopic".into(),
            resource: "kafkatopics.kafka.strimzi.io".into(),
            namespace: Some("shop".into()),
            name: "orders".into(),
            finalizers: vec![finalizer.into()],
            ..AnyObject::default()
        };
        let listings = &mut self.scene.compute.other_terminating;
        listings.insert("kafkatopics".into(), vec![topic].into());
    }

    fn dead_metrics_api(&mut self) {
        self.released(ObjectKind::Namespace, "shop", "").finalizers.clear();
        self.scene.compute.dead_metrics_apis = vec!["metrics.k8s.io/v1beta1".into()];
    }

    fn namespace(&mut self, name: &str) {
        self.manage("kubernetes_namespace_v1.app", name, &[CLUSTER]);
    }

    /// The hook deletes log groups and volumes, and the cluster has one of each.
    fn keep_outside_vpc(&mut self, entry: &str) {
        self.hook(CLEANUP).also = vec!["log-groups".into(), "volumes".into()];
        self.hook(CLEANUP).keep = vec![entry.into()];
        let audit_log = LogGroup {
            name: "/aws/eks/prod/cluster".into(),
            tags: Fact::Known(Default::default()),
            ..LogGroup::default()
        };
        self.scene.outside_vpc.log_groups = vec![audit_log].into();
        let volume = Volume {
            id: "vol-0123abcd".into(),
            ..Volume::default()
        };
        self.scene.outside_vpc.volumes = vec![volume].into();
        let spec =
            json!({"persistentVolumeReclaimPolicy": "Delete", "awsElasticBlockStore": {"volumeID": "vol-0123abcd"}});
        let claimed = scenes::object(ObjectKind::PersistentVolume, "pvc-0a1b", json!({"spec": spec}));
        self.scene.objects.push(claimed);
    }

    /// Leaves the cluster and its node group, and no hook.
    fn quiet(&mut self) {
        self.forget(CLEANUP);
        let resources = self.scene.network.resources();
        let ids: Vec<String> = resources.map(|resource| resource.id.to_owned()).collect();
        let staying = [
            NODES_GROUP,
            "sg-eks-cluster-sg-prod-42",
            MANAGED_NODE,
            "eni-managed",
            "eni-eks",
        ];
        for id in ids.iter().filter(|id| !staying.contains(&id.as_str())) {
            self.scene.remove(id);
        }
    }

    /// A second ENI of the node group's node, which the node's end only detaches.
    fn leaking_eni(&mut self, group: &str) {
        self.scene.eni(Eni {
            description: format!("aws-K8S-{MANAGED_NODE}"),
            instance_id: Some(MANAGED_NODE.into()),
            outlives_instance: true,
            group_ids: vec![group.into()],
            ..scenes::eni("eni-leak")
        });
    }

    fn snapshot(&mut self, stack: &Stack) -> Snapshot {
        if let Fact::Known(enis) = &mut self.scene.network.enis {
            enis.iter_mut().for_each(|eni| eni.subnet_id = "subnet-a".into());
        }
        let mut snapshot = scenes::snapshot(&self.scene.network, None);
        snapshot.clusters = [("prod".to_owned(), Fact::Known(Some(self.scene.cluster.clone())))].into();
        snapshot.outside_vpc = self.scene.outside_vpc.clone();
        snapshot.outside_vpc.instances = self.scene.network.instances.clone();
        let mut contents = self.scene.compute.clone();
        for kind in stack.object_kinds() {
            let listed = self.scene.objects.iter().filter(|object| object.kind == kind);
            contents.objects.insert(kind, Fact::Known(listed.cloned().collect()));
        }
        snapshot.cluster_contents.insert("prod".into(), contents);
        for subject in stack.subjects(&snapshot.account) {
            let given = self.located.iter().find(|(id, _)| *id == subject.id);
            let located = given.map_or(Fact::Known(Some(Located::Vpc)), |(_, located)| located.clone());
            snapshot.subjects.insert(subject.key(), located);
        }
        snapshot
    }
}

fn forecast_after(twist: Twist) -> Forecast {
    let mut world = World::new();
    twist(&mut world);
    let stack = Stack::new(world.resources.clone(), false);
    let snapshot = world.snapshot(&stack);
    forecast(&stack, &[snapshot])
}

/// Without the planner's reasons.
fn changes_in(forecast: &Forecast) -> BTreeSet<Change> {
    let mut all = BTreeSet::new();
    for stranger in &forecast.strangers {
        let Fate::Stays(changes) = &stranger.fate else { continue };
        all.extend(changes.iter().map(|change| match change {
            Change::RemoveByHand(_) => Change::RemoveByHand(None),
            other => other.clone(),
        }));
    }
    all
}

#[test]
fn these_destroys_finish() {
    let cases: &[(&str, Twist)] = &[
        ("the manual's block", |_| {}),
        ("no stranger and no hook", World::quiet),
        ("a node security group that only the cluster depends on", |world| {
            world.resource(CLEANUP).dependencies.remove(NODES);
        }),
        ("a group, a certificate and a zone in network", |world| {
            world.site_group(&[VPC]);
            world.certificate();
            world.zone();
            for address in [SITE, CERTIFICATE, ZONE] {
                world.depend(CLEANUP, address);
            }
            world.hook(CLEANUP).also = vec!["dns-records".into()];
        }),
        ("entries of keep for what only also deletes", |world| {
            world.swept_zone();
            let entries = [
                "/aws/eks/prod/cluster",
                "pvc-0a1b",
                "vol-0123456789abcdef0",
                "prod_1234567890",
                "karpenter.k8s.aws/1234567890",
                "Z0123456789ABCDEF/www.other.test",
            ];
            world.hook(CLEANUP).keep = entries.map(str::to_owned).into();
        }),
        (
            "a kept name in another zone, and a hook that deletes no record",
            |world| {
                world.zone();
                world.resource(ZONE).frees_itself = true;
                world.hook(CLEANUP).keep = vec!["www.other.test".into()];
            },
        ),
        ("a kept log group", |world| {
            world.keep_outside_vpc("/aws/eks/prod/cluster")
        }),
        ("a kept PersistentVolume", |world| world.keep_outside_vpc("pvc-0a1b")),
        (
            "a release's node class, with a budget that the hook overrides",
            |world| {
                world.node_pool(KARPENTER, "general");
                world.budget(0);
            },
        ),
        ("a pool whose manifest goes before its class", |world| {
            world.node_pool(KARPENTER, "general");
            world.manifest_for_first_object(false, &[RELEASE]);
        }),
        (
            "a budget, and only managed nodes, which EKS ends all the same",
            |world| {
                world.namespace("shop");
                world.budget(0);
            },
        ),
        ("a pool of Auto Mode, with a budget that allows an eviction", |world| {
            world.node_pool(AUTO_MODE, "private");
            world.budget(1);
        }),
        ("a pool of Auto Mode's own class, with a strict budget", |world| {
            world.node_pool(AUTO_MODE, "default");
            world.budget(0);
        }),
        ("a pool of Auto Mode, with a budget that Terraform deletes", |world| {
            world.node_pool(AUTO_MODE, "private");
            world.budget(0);
            world.namespace("data");
        }),
        ("a stuck object that goes only with the cluster", |world| {
            world.namespace("blog");
            world.terminating_topic("strimzi.io/topic-operator");
        }),
        ("a finalizer of the control plane's", |world| {
            world.namespace("shop");
            world.terminating_topic("foregroundDeletion");
        }),
        ("a stuck object whose manifest does not wait", |world| {
            world
                .released(ObjectKind::NodeClass, "general", "acme.test/hold")
                .deleting = true;
            world.manifest_for_first_object(false, &[]);
        }),
        ("a dead metrics API, which the hook gets past", World::dead_metrics_api),
        (
            "a stuck object of a release of the same name in another namespace",
            |world| {
                let object = world.released(ObjectKind::Ingress, "blog/web", "acme.test/hold");
                object.deleting = true;
                object.annotations.0.insert(HELM_NAMESPACE.into(), "blog".into());
            },
        ),
        ("a zone with force_destroy", |world| {
            world.zone();
            world.resource(ZONE).frees_itself = true;
        }),
        ("a group of the cluster's, with pre-destroy", |world| {
            world.site_group(&[VPC, CLUSTER]);
            world.pre_destroy();
        }),
        ("a group of the cluster's that only a leaked ENI holds", |world| {
            let id = world.scene.security_group("apps", "", &[]);
            world.manage("aws_security_group.apps", &id, &[VPC, CLUSTER]);
            world.leaking_eni(&id);
        }),
        ("a stray node group, with delete_unmanaged", |world| {
            world.stray_node_group();
            world.delete_unmanaged();
        }),
        ("deletion protection that the hook may lift", |world| {
            world.scene.protect_from_deletion(&world.balancer);
            world.hook(CLEANUP).disable_deletion_protection = true;
        }),
        ("a healthy target on a node that goes first", |world| {
            let network = &mut world.scene.network;
            let pool = items(&mut network.target_groups)[0].arn.clone();
            let eni = items(&mut network.enis).iter_mut().find(|eni| eni.id == "eni-managed");
            eni.unwrap().addresses = vec!["10.0.0.7/32".parse().unwrap()];
            world.scene.register(&pool, &[("10.0.0.7", TargetState::Healthy)]);
        }),
        ("Terraform's database", |world| {
            world.database();
            world.manage("aws_db_instance.main", "db-1", &[SUBNET, NODES]);
        }),
        ("a release's Ingress", |world| {
            world.released(ObjectKind::Ingress, "shop/web", "ingress.k8s.aws/resources");
        }),
        ("a release's Service of the cloud provider, and no hook", |world| {
            world.quiet();
            world.scene.classic_service("shop/old");
            world.released(
                ObjectKind::Service,
                "shop/old",
                "service.kubernetes.io/load-balancer-cleanup",
            );
        }),
    ];
    for (name, twist) in cases {
        let forecast = forecast_after(*twist);
        assert_eq!(forecast.status(), Finding::Clear, "{name}: {forecast:#?}");
    }
}

#[test]
fn these_do_not_and_each_gets_its_own_change() {
    use Change::*;
    let by_hand = || vec![RemoveByHand(None)];
    let mend = |hook: &str| vec![MendHook(hook.into())];
    let cases: &[(&str, Twist, Vec<Change>)] = &[
        ("no block", |world| world.forget(CLEANUP), vec![AddCleanup]),
        (
            "a disabled block",
            |world| world.hook(CLEANUP).is_disabled = true,
            vec![AddCleanup],
        ),
        (
            "a tainted hook",
            |world| world.hook(CLEANUP).is_tainted = true,
            vec![AddCleanup],
        ),
        (
            "a hook that refers to the cluster",
            |world| world.depend(CLEANUP, CLUSTER),
            mend(CLEANUP),
        ),
        (
            "a cluster of another state",
            |world| {
                world.forget(CLUSTER);
                world.forget(NODE_GROUP);
            },
            mend(CLEANUP),
        ),
        (
            "a protected load balancer",
            |world| world.scene.protect_from_deletion(&world.balancer),
            mend(CLEANUP),
        ),
        (
            "a kept load balancer",
            |world| world.hook(CLEANUP).keep = vec!["shop/web".into()],
            by_hand(),
        ),
        (
            "a misspelt entry of keep",
            |world| {
                world.hook(CLEANUP).also = vec!["volumes".into()];
                world.hook(CLEANUP).keep = vec!["shop/wbe".into()];
            },
            mend(CLEANUP),
        ),
        (
            "a misspelt log group",
            |world| world.keep_outside_vpc("/aws/eks/prod/clsuter"),
            mend(CLEANUP),
        ),
        (
            "a misspelt PersistentVolume",
            |world| world.keep_outside_vpc("pvc-0a1c"),
            mend(CLEANUP),
        ),
        (
            "a misspelt record",
            |world| {
                world.swept_zone();
                world.hook(CLEANUP).keep = vec!["www.shpo.test".into()];
            },
            mend(CLEANUP),
        ),
        (
            "a release's node class, and no hook",
            |world| {
                world.quiet();
                world.node_pool(KARPENTER, "general");
            },
            vec![AddCleanup],
        ),
        (
            "a release's node class, and a pool that Terraform does not know",
            |world| {
                world.node_pool(KARPENTER, "general");
                world.scene.objects[0].annotations.0.clear();
            },
            vec![DeletePoolFirst],
        ),
        (
            "a pool whose manifest goes after its class",
            |world| {
                world.node_pool(KARPENTER, "general");
                world.manifest_for_first_object(true, &[]);
                world.depend(RELEASE, MANIFEST);
            },
            vec![DeletePoolFirst],
        ),
        (
            "a pool of Auto Mode, with a budget that stops its drain",
            |world| {
                world.node_pool(AUTO_MODE, "private");
                world.budget(0);
            },
            vec![AllowEviction],
        ),
        (
            "an operator's object that is stuck in Terraform's namespace",
            |world| {
                world.namespace("shop");
                world.terminating_topic("strimzi.io/topic-operator");
            },
            vec![RemoveFinalizers(vec!["strimzi.io/topic-operator".into()])],
        ),
        (
            "a stuck object whose manifest waits",
            |world| {
                world
                    .released(ObjectKind::NodeClass, "general", "acme.test/hold")
                    .deleting = true;
                world.manifest_for_first_object(true, &[]);
            },
            vec![RemoveFinalizers(vec!["acme.test/hold".into()])],
        ),
        (
            "a dead metrics API, and no hook",
            |world| {
                world.quiet();
                world.dead_metrics_api();
            },
            vec![AddCleanup],
        ),
        (
            "a stuck object in a release's namespace",
            |world| {
                world.released(ObjectKind::Namespace, "shop", "").finalizers.clear();
                world.terminating_topic("acme.test/hold");
            },
            vec![RemoveFinalizers(vec!["acme.test/hold".into()])],
        ),
        (
            "a stuck object whose definition Terraform deletes",
            |world| {
                world.terminating_topic("acme.test/hold");
                world.manage("kubernetes_manifest.topics", "", &[]).manifest = Some(Manifest {
                    kind: "CustomResourceDefinition".into(),
                    namespace: None,
                    name: "kafkatopics.kafka.strimzi.io".into(),
                    waits: true,
                });
            },
            vec![RemoveFinalizers(vec!["acme.test/hold".into()])],
        ),
        (
            "Terraform's own claim, which is stuck",
            |world| {
                world.terminating_topic("acme.test/hold");
                let listings = world.scene.compute.other_terminating.values_mut();
                listings.for_each(|listing| items(listing)[0].kind = "PersistentVolumeClaim".into());
                world.manage("kubernetes_persistent_volume_claim_v1.orders", "shop/orders", &[]);
            },
            vec![RemoveFinalizers(vec!["acme.test/hold".into()])],
        ),
        (
            "an ENI that will leak, and no hook",
            |world| {
                world.quiet();
                world.leaking_eni(NODES_GROUP);
            },
            vec![AddCleanup],
        ),
        (
            "the group of an earlier cluster of the same name, and no hook",
            |world| {
                world.quiet();
                let tags = [OWNED, (marks::EKS_CLUSTER, "prod")];
                world.scene.security_group("eks-cluster-sg-prod-41", "", &tags);
            },
            vec![AddCleanup],
        ),
        (
            "a Service that Terraform does not delete, and no hook",
            |world| {
                world.quiet();
                world.scene.classic_service("shop/old");
            },
            vec![AddCleanup],
        ),
        (
            "a group outside network",
            |world| world.site_group(&[VPC]),
            vec![AddToNetwork(SITE.into())],
        ),
        (
            "a certificate outside network",
            World::certificate,
            vec![AddToNetwork(CERTIFICATE.into())],
        ),
        (
            "a zone outside network",
            World::zone,
            vec![AddToNetwork(ZONE.into()), AddDnsRecords],
        ),
        (
            "a record that Terraform does not know",
            |world| {
                world.swept_zone();
                world.forget("aws_route53_record.mail");
            },
            by_hand(),
        ),
        (
            "a group of the cluster's",
            |world| world.site_group(&[VPC, CLUSTER]),
            vec![AddPreDestroy(SITE.into())],
        ),
        (
            "a pre-destroy that holds the node group back",
            |world| {
                world.site_group(&[VPC, CLUSTER]);
                world.pre_destroy();
                world.depend(PRE_DESTROY, NODE_GROUP);
            },
            mend(PRE_DESTROY),
        ),
        (
            "a pre-destroy under Auto Mode",
            |world| {
                world.site_group(&[VPC, CLUSTER]);
                world.pre_destroy();
                world.scene.cluster.has_auto_mode = true;
            },
            mend(PRE_DESTROY),
        ),
        ("a stray node group", World::stray_node_group, vec![DeleteUnmanaged]),
        (
            "a stray node group that pre-destroy takes for Terraform's",
            |world| {
                world.stray_node_group();
                world.pre_destroy();
            },
            vec![DeleteUnmanaged],
        ),
        (
            "a stray node group that is kept",
            |world| {
                world.stray_node_group();
                world.delete_unmanaged();
                world.hook(PRE_DESTROY).keep = vec!["by-eksctl".into()];
            },
            vec![DeleteUnmanaged],
        ),
        (
            "a protected cluster",
            |world| world.scene.cluster.deletion_protection = true,
            vec![TurnOffProtection],
        ),
        ("a database made by hand", World::database, by_hand()),
        (
            "such a database beside Terraform's, which has other groups",
            |world| {
                world.database();
                world.manage("aws_db_instance.main", "db-1", &[SUBNET]);
            },
            by_hand(),
        ),
        (
            "a subnet and an endpoint made by hand",
            |world| {
                let contents = &mut world.scene.network.contents;
                items(&mut contents.subnets).push(Subnet {
                    id: "subnet-b".into(),
                    ..Subnet::default()
                });
                items(&mut contents.endpoints).push(Endpoint {
                    id: "vpce-1".into(),
                    ..Endpoint::default()
                });
            },
            by_hand(),
        ),
        (
            "a rule in the default group",
            |world| {
                let holder = world.scene.security_group("default", "", &[]);
                let groups = items(&mut world.scene.network.security_groups);
                groups.last_mut().unwrap().references.push(Reference {
                    holder,
                    target: NODES_GROUP.into(),
                    ..Reference::default()
                });
            },
            by_hand(),
        ),
        (
            "a release's Ingress, with a hook that starts after the cluster",
            |world| {
                world.released(ObjectKind::Ingress, "shop/web", "ingress.k8s.aws/resources");
                world.depend(CLUSTER, CLEANUP);
            },
            vec![AddCleanup],
        ),
        (
            "an object that is stuck on someone else's finalizer",
            |world| {
                world
                    .released(ObjectKind::Ingress, "shop/web", "acme.test/hold")
                    .deleting = true
            },
            vec![RemoveFinalizers(vec!["acme.test/hold".into()])],
        ),
    ];
    for (name, twist, expected) in cases {
        let forecast = forecast_after(*twist);
        assert_eq!(forecast.status(), Finding::Blocked, "{name}: {forecast:#?}");
        assert_eq!(changes_in(&forecast), BTreeSet::from_iter(expected.clone()), "{name}");
    }
}

#[test]
fn what_was_not_read_never_passes_for_clear() {
    fn denied<T>() -> Fact<T> {
        Fact::Unknown(Gap::Denied("a:Read".into()))
    }
    let cases: &[(&str, Twist)] = &[
        ("ENIs", |world| world.scene.network.enis = denied()),
        ("load balancers", |world| world.scene.network.load_balancers = denied()),
        ("instances", |world| world.scene.network.instances = denied()),
        ("targets", |world| world.scene.network.targets = denied()),
        ("route tables", |world| {
            world.scene.network.contents.route_tables = denied()
        }),
        ("node groups", |world| world.scene.compute.node_groups = denied()),
        ("capabilities", |world| world.scene.compute.capabilities = denied()),
        ("a subnet", |world| world.located.push(("subnet-a".into(), denied()))),
        ("a missing subnet", |world| {
            world.located.push(("subnet-a".into(), Fact::Known(None)))
        }),
        ("the other zones, for a kept name", |world| {
            world.swept_zone();
            world.hook(CLEANUP).keep = vec!["www.other.test".into()];
            world.scene.outside_vpc.dns_records = denied();
        }),
        ("log groups, for a kept name", |world| {
            world.keep_outside_vpc("/aws/eks/prod/cluster");
            world.scene.outside_vpc.log_groups = denied();
        }),
        ("a kind that a terminating namespace may hold", |world| {
            world.released(ObjectKind::Namespace, "shop", "orphan").deleting = true;
            world
                .scene
                .compute
                .other_terminating
                .insert("kafkatopics".into(), denied());
        }),
        ("another account", |world| {
            world.manage(CERTIFICATE, "c", &[]).arn = Some("arn:aws:acm:eu-west-1:222222222222:certificate/c".into());
        }),
        ("another region", |world| {
            world.resource(VPC).arn = Some(format!("arn:aws:ec2:eu-west-1:111111111111:vpc/{HERE}"));
            world.manage(CERTIFICATE, "c", &[]).arn = Some("arn:aws:acm:us-east-1:111111111111:certificate/c".into());
        }),
    ];
    for (name, twist) in cases {
        let forecast = forecast_after(*twist);
        assert_eq!(forecast.status(), Finding::Incomplete, "{name}: {forecast:#?}");
    }
}

#[test]
fn without_a_hook_the_budget_that_stops_karpenters_drain_is_named() {
    let forecast = forecast_after(|world| {
        world.quiet();
        world.node_pool(KARPENTER, "general");
        world.budget(0);
    });

    let named: Vec<&str> = forecast.strangers.iter().map(|stranger| stranger.id.as_str()).collect();
    assert!(named.contains(&"data/db") && named.contains(&"general"), "{named:?}");
}

#[test]
fn pre_destroy_fails_a_destroy_only_for_a_kept_load_balancer_of_auto_mode() {
    let fails = |twist: Twist| {
        let hooks = forecast_after(twist).hooks;
        hooks.iter().any(|hook| hook.address == PRE_DESTROY && hook.fails)
    };
    assert!(fails(|world| {
        world.pre_destroy();
        world.scene.auto_mode_ingress("auto/web");
        world.hook(PRE_DESTROY).keep = vec!["auto/web".into()];
    }));
    assert!(!fails(|world| {
        world.pre_destroy();
        world.scene.protect_from_deletion(&world.balancer);
    }));
}

#[test]
fn only_a_kept_object_needs_the_api_server() {
    let cases = [
        ("shop/web", true),
        ("/aws/eks/prod/cluster", false),
        ("karpenter.k8s.aws/1234567890", false),
        ("Z0123456789ABCDEF/www.shop.test", false),
        ("arn:aws:iam::111111111111:instance-profile/nodes", false),
    ];
    for (entry, is_needed) in cases {
        let mut world = World::new();
        world.hook(CLEANUP).keep = vec![entry.into()];
        assert_eq!(
            Stack::new(world.resources, false).needs_api_server(),
            is_needed,
            "{entry}"
        );
    }
}

#[test]
fn a_stack_drops_what_it_has_no_use_for() {
    let mut world = World::new();
    world.manage("random_string.token", "hunter2", &[]);
    world.depend(CLUSTER, "random_string.token");

    let saved = serde_json::to_string(&Stack::new(world.resources, false)).unwrap();

    assert!(saved.contains(NODE_GROUP) && !saved.contains("hunter2") && !saved.contains("random_string"));
}
