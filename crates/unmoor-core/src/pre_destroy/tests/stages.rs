//! The state machine, fed snapshots by hand.

use itertools::Itertools;
use serde_json::json;

use crate::base::fact::Fact;
use crate::kinds::object::{ObjectKind, OwnerReference};
use crate::pre_destroy::*;
use crate::scenes::{self, Make, build_all, object, ours};

struct Run {
    state: State,
    settings: Settings,
    network: Network,
    ids: Vec<String>,
    objects: Vec<Object>,
}

impl Run {
    /// An Ingress with its load balancer, and a NodePool with its node.
    fn new() -> Self {
        let (network, ids) = build_all(&[ours(Make::Alb), ours(Make::KarpenterNode)]);
        let (cluster, grace) = ("prod".into(), Duration::from_secs(100));
        let settings = Settings {
            cluster,
            grace,
            scope: scenes::scope(true),
            ..Settings::default()
        };
        let objects = vec![
            object(ObjectKind::Ingress, "shop/web", json!({})),
            object(ObjectKind::NodePool, "default", json!({})),
        ];
        Self {
            state: State::default(),
            settings,
            network,
            ids,
            objects,
        }
    }

    /// What the step deletes, in Kubernetes and in AWS. A deleted object stays, terminating.
    fn look(&mut self, seconds: u64) -> (Vec<String>, PreDestroyTurn) {
        let mut snapshot = scenes::snapshot(&self.network, Some("ACTIVE"));
        let mut objects = BTreeMap::from([(ObjectKind::Deployment, Vec::new())]);
        for object in &self.objects {
            objects.entry(object.kind).or_default().push(object.clone());
        }
        let objects = objects
            .into_iter()
            .map(|(kind, own)| (kind, Fact::Known(own)))
            .collect();
        snapshot.cluster_contents.insert(
            "prod".into(),
            ClusterContents {
                objects,
                ..ClusterContents::default()
            },
        );
        let seen = Observation {
            snapshot: &snapshot,
            rejected: &BTreeSet::new(),
            failures: &BTreeMap::new(),
        };
        let (state, turn) = step(self.state.clone(), &self.settings, &seen, Duration::from_secs(seconds)).unwrap();
        self.state = state;
        let mut deleted: Vec<String> = turn
            .effects
            .iter()
            .flat_map(Effect::deleted_objects)
            .map(ObjectRef::path)
            .collect();
        for object in &mut self.objects {
            object.deleting |= deleted.contains(&object.path());
        }
        for effect in &turn.effects {
            if let Effect::Clean(due) = effect {
                deleted.extend(due.iter().map(|deletion| deletion.id.clone()));
            }
        }
        (deleted, turn)
    }
}

#[test]
fn a_dead_controller_gets_its_grace_and_nodes_go_after_load_balancers() {
    let mut run = Run::new();
    let (balancer, node) = (run.ids[0].clone(), run.ids[1].clone());
    assert!(run.look(0).0.is_empty(), "one look is not enough");
    assert_eq!(run.look(1).0, ["shop/web"]);
    assert!(run.look(99).0.is_empty());
    assert_eq!(run.look(100).0, ["default", balancer.as_str()]);
    scenes::items(&mut run.network.load_balancers).pop();
    assert!(run.look(199).0.is_empty());
    assert_eq!(run.look(200).0, [node]);
    scenes::items(&mut run.network.instances).clear();
    assert_eq!(
        (run.look(201).1.verdict, run.state.handed_over),
        (Verdict::Clear, false)
    );
}

#[test]
fn a_hook_does_not_wait_for_controllers_that_have_no_replica() {
    let mut run = Run::new();
    run.settings.skips_dead_controllers = true;
    run.objects[0].finalizers = vec!["ingress.k8s.aws/resources".into()];
    let deleted: Vec<String> = (0..4).flat_map(|seconds| run.look(seconds).0).unique().collect();
    assert_eq!(deleted[..3], ["shop/web", "default", run.ids[0].as_str()]);
    assert_eq!(deleted[3..], [run.ids[1].as_str()]);
}

#[test]
fn an_object_that_comes_back_raises_the_fence_once() {
    let mut run = Run::new();
    run.look(0);
    for (uid, raises) in [("second", true), ("third", false)] {
        run.objects[0].uid = uid.into();
        assert_eq!(
            run.look(1)
                .1
                .effects
                .iter()
                .any(|effect| matches!(effect, Effect::CreateAdmissionPolicy(_))),
            raises
        );
    }
}

#[test]
fn what_a_live_controller_puts_back_is_handed_over_and_not_chased() {
    let mut run = Run::new();
    for seconds in [0, 1, 100] {
        run.look(seconds);
    }
    let newcomer = ours(Make::Alb).build(7, &mut run.network);
    assert!(
        [101, 102, 300]
            .into_iter()
            .all(|seconds| !run.look(seconds).0.contains(&newcomer))
    );
    assert!(run.state.handed_over);
}

#[test]
fn a_kept_load_balancer_holds_its_ingress_and_the_accelerator_in_front() {
    let mut run = Run::new();
    let endpoints = json!([{"endpointGroups": [{"endpoints": [{"type": "Ingress", "name": "web"}]}]}]);
    let accelerator = |path| {
        object(
            ObjectKind::GlobalAccelerator,
            path,
            json!({"spec": {"listeners": endpoints}}),
        )
    };
    run.objects
        .extend([accelerator("shop/front"), accelerator("blog/front")]);
    run.settings.scope.keep = [run.ids[0].clone()].into_iter().collect();
    run.look(0);
    let (deleted, turn) = run.look(1);
    assert_eq!((deleted, turn.leaves_objects), (vec!["blog/front".to_owned()], true));
}

#[test]
fn a_controller_that_will_not_delete_a_gateway_with_routes_is_not_waited_for() {
    for (version, routes, reason, is_direct) in [
        ("v2.17.1", 1, "", true),
        ("", 0, "FailedDeleteRoutesAttached", true),
        ("v2.17.1", 0, "", false),
        ("v3.0.0", 1, "", false),
        ("", 1, "FailedDeployModel", false),
    ] {
        let status = json!({"status": {"listeners": [{"attachedRoutes": routes}]}});
        let gateway = Object {
            finalizers: vec!["gateway.k8s.aws/alb".into()],
            ..object(ObjectKind::Gateway, "shop/edge", status)
        };
        let controller = Object {
            labels: [("app.kubernetes.io/version", version)].into_iter().collect(),
            ..object(
                ObjectKind::Deployment,
                "kube-system/aws-load-balancer-controller",
                json!({}),
            )
        };
        let warning = json!({"reason": reason, "involvedObject": {"uid": gateway.uid}});
        let mut run = Run::new();
        run.objects = vec![gateway, controller, object(ObjectKind::Event, "shop/warning", warning)];

        for second in 0..4 {
            run.look(second);
        }

        assert_eq!(
            run.state.balancers.is_direct(),
            is_direct,
            "{version} {routes} {reason}"
        );
    }
}

#[test]
fn a_kept_gateway_keeps_the_service_that_it_owns() {
    let mut run = Run::new();
    let mut service = object(
        ObjectKind::Service,
        "shop/gw-istio",
        json!({"spec": {"type": "LoadBalancer"}}),
    );
    service.owners.push(OwnerReference {
        uid: "Gateway shop/gw".into(),
        ..OwnerReference::default()
    });
    run.objects
        .extend([service, object(ObjectKind::Gateway, "shop/gw", json!({}))]);
    run.settings.scope.keep = ["shop/gw".to_owned()].into_iter().collect();
    run.look(0);
    assert_eq!(run.look(1).0, ["shop/web"]);
}

#[test]
fn a_load_balancer_stays_kept_when_its_kept_object_is_no_longer_seen() {
    let mut run = Run::new();
    scenes::items(&mut run.network.load_balancers)[1].dns_name = "edge.elb".into();
    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "edge.elb"}]}}});
    run.objects = vec![object(ObjectKind::Ingress, "blog/behind-nginx", status)];
    run.settings.scope.keep = ["blog/behind-nginx".to_owned()].into_iter().collect();
    run.look(0);
    run.objects.clear();
    let balancer = run.ids[0].clone();
    assert!(
        [1, 2, 500]
            .into_iter()
            .all(|seconds| !run.look(seconds).0.contains(&balancer))
    );
}

#[test]
fn a_dry_run_and_a_refusal_delete_nothing() {
    let (mut dry, mut locked) = (Run::new(), Run::new());
    dry.settings.dry_run = true;
    locked.network.protected = BTreeSet::from([locked.ids[0].clone()]).into();
    for run in [&mut dry, &mut locked] {
        for seconds in [0, 1, 500] {
            let (deleted, turn) = run.look(seconds);
            assert_eq!((deleted, turn.verdict), (Vec::new(), Verdict::Settled));
        }
    }
}
