//! What a scan finds beyond the sweep's own kinds and names.

use super::stacks::{self, Remains};
use super::{Query, ScanStatus, Scans};
use crate::base::exit::Exit;
use crate::base::fact::Fact;
use crate::base::tags::Tags;
use crate::guard::Keep;
use crate::guard::liveness::Doubt;
use crate::kinds::cluster::{Cluster, Tagged};
use crate::kinds::eni::Eni;
use crate::kinds::marks::{AUTO_SCALING_GROUP, EKSCTL_CLUSTER, KEEP_TAG, STACK_NAME};
use crate::kinds::outside_vpc::volumes::Volume;
use crate::kinds::proof::Mark;
use crate::kinds::vpc::{Part, PartKind};
use crate::remedy::Remedy;
use crate::scenes::scene::{NODE, OWNED, OWNED_BY_GREEN, SHARED, Scene, Tag};
use crate::scenes::{self, HERE};
use crate::snapshot::Snapshot;

const EKSCTL: Tag<'static> = (EKSCTL_CLUSTER, "prod");
const CLUSTERS_STACK: &str = "eksctl-prod-cluster";
const NODES_STACK: &str = "eksctl-prod-nodegroup-ng";

fn tags(pairs: &[Tag]) -> Tags {
    pairs.iter().copied().collect()
}

/// EKS does not have prod.
fn snapshot_of(scene: &Scene) -> Snapshot {
    let mut snapshot = scenes::snapshot(&scene.network, None);
    snapshot.outside_vpc.instances = scene.network.instances.clone();
    snapshot
}

fn scan(snapshot: &Snapshot) -> Scans {
    Scans::of(std::slice::from_ref(snapshot), &Query::default(), &Keep::default())
}

/// A node, a NAT gateway, the VPC and both stacks.
fn left_by_eksctl(mut scene: Scene) -> Snapshot {
    let node = [OWNED, EKSCTL, (AUTO_SCALING_GROUP, "ng"), (STACK_NAME, NODES_STACK)];
    scene.instance(NODE, &node).instance_type = "m5.large".into();
    let in_stack = tags(&[EKSCTL, (STACK_NAME, CLUSTERS_STACK)]);
    let mut snapshot = snapshot_of(&scene);
    let listed = &mut snapshot.stack_resources;
    for name in [CLUSTERS_STACK, NODES_STACK] {
        listed.stacks.push(Tagged {
            name: name.into(),
            tags: tags(&[EKSCTL]),
            ..Tagged::default()
        });
    }
    listed.nat_gateways.push(Part {
        kind: PartKind::NatGateway,
        id: "nat-1".into(),
        vpc_id: Some(HERE.into()),
        deleting: false,
        tags: in_stack.clone(),
    });
    listed.vpcs.push((HERE.into(), in_stack));
    snapshot
}

fn commands(remains: &Remains) -> Vec<Remedy> {
    assert!(remains.commands.iter().all(|ruling| ruling.allowed().is_none()));
    remains.commands.iter().map(|ruling| ruling.remedy().clone()).collect()
}

#[test]
fn eksctls_remains_are_priced_and_their_stacks_named_in_order() {
    let mut snapshot = left_by_eksctl(Scene::new());
    snapshot.stack_resources.protected_stacks.insert(CLUSTERS_STACK.into());

    let scans = scan(&snapshot);

    let [remains] = &scans.remains[..] else {
        panic!("{scans:?}")
    };
    let ids: Vec<&str> = remains.remnants.iter().map(|remnant| remnant.id.as_str()).collect();
    assert_eq!(ids, [NODE, "nat-1", HERE, CLUSTERS_STACK, NODES_STACK]);
    assert_eq!((&remains.doubt, (remains.monthly() * 100.0).round()), (&None, 10293.0));
    let deletion = |name: &str| Remedy::DeleteStack {
        cluster: "prod".into(),
        name: name.into(),
    };
    let unprotection = Remedy::UnprotectStack {
        cluster: "prod".into(),
        name: CLUSTERS_STACK.into(),
    };
    assert_eq!(
        commands(remains),
        [deletion(NODES_STACK), unprotection, deletion(CLUSTERS_STACK)]
    );
    assert!(scans.dead.is_empty(), "there is nothing for --yes to sweep");
    assert_eq!(
        (scans.status(), scans.exit(Some(&[]))),
        (ScanStatus::Found, Exit::Blocked)
    );
}

#[test]
fn what_has_outlasted_its_stack_gets_a_command_of_its_own() {
    let mut snapshot = left_by_eksctl(Scene::new());
    snapshot.stack_resources.stacks.clear();
    let gateway = Remedy::DeletePart {
        kind: PartKind::NatGateway,
        id: "nat-1".into(),
    };

    assert_eq!(
        commands(&scan(&snapshot).remains[0]),
        [Remedy::DeleteAutoScalingGroup("ng".into()), gateway]
    );
}

#[test]
fn a_kept_stack_keeps_what_it_made() {
    let mut tagged = left_by_eksctl(Scene::new());
    tagged.stack_resources.stacks[0].tags = tags(&[EKSCTL, KEEP_TAG]);
    let by_name: Keep = [CLUSTERS_STACK.to_owned()].into_iter().collect();
    for (snapshot, keep) in [(tagged, Keep::default()), (left_by_eksctl(Scene::new()), by_name)] {
        let scans = Scans::of(&[snapshot], &Query::default(), &keep);

        let remnants = &scans.remains[0].remnants;
        let ids: Vec<&str> = remnants.iter().map(|remnant| remnant.id.as_str()).collect();
        assert_eq!(ids, [NODE, NODES_STACK]);
    }
}

#[test]
fn a_kept_vpc_or_nat_gateway_forbids_the_deletion_of_its_stack_alone() {
    for id in [HERE, "nat-1"] {
        let keep: Keep = [id.to_owned()].into_iter().collect();

        let scans = Scans::of(&[left_by_eksctl(Scene::new())], &Query::default(), &keep);

        let [of_nodes, of_cluster] = &scans.remains[0].commands[..] else {
            panic!("{scans:?}")
        };
        assert!(of_nodes.objection().is_none(), "{id}");
        assert_eq!(
            of_cluster.objection().map(|objection| objection.about.as_str()),
            Some(id)
        );
    }
}

#[test]
fn a_cluster_that_lives_or_was_not_checked_has_no_remains() {
    let changes: [fn(&mut Snapshot); 4] = [
        |snapshot| drop(snapshot.clusters.insert("prod".into(), Some(Cluster::default()).into())),
        |snapshot| drop(snapshot.clusters.insert("prod".into(), Fact::default())),
        |snapshot| snapshot.outside_vpc.instances = Fact::default(),
        |snapshot| snapshot.stack_resources.stacks[0].status = "CREATE_IN_PROGRESS".into(),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut snapshot = left_by_eksctl(Scene::new());
        change(&mut snapshot);
        assert!(scan(&snapshot).remains.is_empty(), "case {number}");
    }
}

#[test]
fn remains_are_doubtful_where_something_may_live_on() {
    for (tag, doubt) in [
        (OWNED, Doubt::NodesRun),
        (OWNED_BY_GREEN, Doubt::SharesVpcWith("green".into())),
    ] {
        let mut scene = Scene::new();
        scene.instance("i-other", &[tag]);

        let scans = scan(&left_by_eksctl(scene));

        assert_eq!(scans.remains[0].doubt, Some(doubt));
        assert_eq!(commands(&scans.remains[0]).len(), 2);
    }
}

#[test]
fn only_a_stacks_resource_that_is_one_clusters_alone_is_listed() {
    let in_stack = (STACK_NAME, "network");
    let cases: [(&[Tag], bool); 7] = [
        (&[EKSCTL], true),
        (&[OWNED, in_stack], true),
        (&[OWNED], false),
        (&[in_stack], false),
        (&[EKSCTL, SHARED], false),
        (&[EKSCTL, OWNED_BY_GREEN], false),
        (&[EKSCTL, KEEP_TAG], false),
    ];
    for (pairs, is_listed) in cases {
        let mut snapshot = Snapshot::default();
        snapshot.stack_resources.vpcs.push((HERE.into(), tags(pairs)));
        assert_eq!(stacks::names_in(&snapshot).contains("prod"), is_listed, "{pairs:?}");
    }
}

#[test]
fn a_name_with_dots_is_doubtful() {
    let owned = ("kubernetes.io/cluster/shop.k8s.local", "owned");
    let service = ("kubernetes.io/service-name", "shop/api");
    let mut scene = Scene::new();
    let left = scene.load_balancer("net", "left", &[owned, service], &[]);
    scene.load_balancer("net", "kept", &[owned, service, KEEP_TAG], &[]);
    scene.load_balancer("net", "by-hand", &[owned], &[]);

    let scans = scan(&snapshot_of(&scene));

    let [orphan] = &scans.doubtful[..] else {
        panic!("{scans:?}")
    };
    assert_eq!(
        (orphan.name.as_str(), &orphan.doubt),
        ("shop.k8s.local", &Some(Doubt::NotAnEksName))
    );
    assert_eq!(
        Vec::from_iter(orphan.leftovers.iter().map(|leftover| &leftover.entry.id)),
        [&left]
    );
    assert!(scans.dead.is_empty());
}

#[test]
fn ciliums_name_shows_a_leaked_eni_that_no_other_name_does() {
    for (has_node, expected) in [(false, &["mesh-1"][..]), (true, &[])] {
        let mut scene = Scene::new();
        scene.remove("sg-nodes");
        scene.eni(Eni {
            description: format!("Cilium-CNI ({NODE})"),
            detached: true,
            tags: tags(&[
                ("io.cilium/cilium-managed", "true"),
                ("io.cilium/cluster-name", "mesh-1"),
            ]),
            ..scenes::eni("eni-cilium")
        });
        if has_node {
            scene.instance("i-other", &[("kubernetes.io/cluster/prod-2", "owned")]);
        }

        let scans = scan(&snapshot_of(&scene));

        assert_eq!(
            Vec::from_iter(scans.doubtful.iter().map(|orphan| orphan.name.as_str())),
            expected
        );
        assert!(scans.dead.is_empty());
    }
}

#[test]
fn a_volume_shows_its_claim() {
    let mut snapshot = snapshot_of(&Scene::new());
    let volume = Volume {
        id: "vol-1".into(),
        detached: true,
        tags: tags(&[
            OWNED,
            ("kubernetes.io/created-for/pvc/namespace", "monitoring"),
            ("kubernetes.io/created-for/pvc/name", "metrics-db-0"),
        ]),
        ..Volume::default()
    };
    snapshot.outside_vpc.volumes = vec![volume].into();

    let scans = scan(&snapshot);

    let proof = scans.dead[0].leftovers[0].entry.reason.proof().unwrap();
    assert!(
        proof
            .marks
            .contains(&Mark::VolumeClaim("monitoring/metrics-db-0".into()))
    );
}
