//! Which deletions are finished, and what stays.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::base::fact::Fact;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::load_balancer::eni_description;
use crate::kinds::object::NODE_POOL_LABEL;
use crate::kinds::object::ObjectKind::*;
use crate::kinds::target_group::Target;
use crate::scenes::{self, Make, Recipe, Twist, build_all, items, object, ours};

const GRACE: u64 = 60;
const INGRESS: &str = "ingress.k8s.aws/resources";
const KARPENTER: &str = "karpenter.sh/termination";

struct Run {
    finisher: Finisher,
    network: Network,
    ids: Vec<String>,
    objects: Vec<Object>,
    unlisted: Vec<ObjectKind>,
    deleted: Vec<String>,
    released: Vec<String>,
}

impl Run {
    fn new(recipes: &[Recipe], objects: impl Into<Vec<Object>>) -> Self {
        let (mut network, mut ids) = build_all(recipes);
        for (number, instance) in items(&mut network.instances).iter_mut().enumerate() {
            let id = ids.iter_mut().find(|id| **id == instance.id).unwrap();
            *id = format!("i-{number}");
            instance.id = id.clone();
        }
        let keep = recipes
            .iter()
            .zip(&ids)
            .filter(|(recipe, _)| recipe.twist == Twist::Kept)
            .map(|(_, id)| id.clone());
        let scope = Scope {
            keep: keep.collect(),
            ..scenes::scope(true)
        };
        Self {
            finisher: Finisher::new("prod", &scope, Duration::from_secs(GRACE)),
            network,
            ids,
            objects: objects.into(),
            unlisted: Vec::new(),
            deleted: Vec::new(),
            released: Vec::new(),
        }
    }

    /// One step, whose deletions and releases take effect at once.
    fn look(&mut self, second: u64) -> FinisherTurn {
        let mut contents = ClusterContents::default();
        for kind in watched_kinds().into_iter().chain([Deployment]) {
            let own: Vec<Object> = self
                .objects
                .iter()
                .filter(|object| object.kind == kind)
                .cloned()
                .collect();
            let denied = Fact::Unknown(Gap::Denied("list".into()));
            contents.objects.insert(
                kind,
                if self.unlisted.contains(&kind) {
                    denied
                } else {
                    own.into()
                },
            );
        }
        let mut snapshot = scenes::snapshot(&self.network, Some("ACTIVE"));
        snapshot.cluster_contents.insert("prod".into(), contents);
        let turn = self
            .finisher
            .step(&snapshot, &BTreeMap::new(), Duration::from_secs(second))
            .unwrap();
        for Deletion { id, .. } in &turn.due {
            self.deleted.push(id.clone());
            items(&mut self.network.load_balancers).retain(|balancer| balancer.id != *id);
            items(&mut self.network.target_groups).retain(|group| group.arn != *id);
            items(&mut self.network.security_groups).retain(|group| group.id != *id);
            for instance in items(&mut self.network.instances)
                .iter_mut()
                .filter(|instance| instance.id == *id)
            {
                instance.state = InstanceState::ShuttingDown;
            }
        }
        for Release { object, .. } in &turn.releases {
            self.released.push(object.path());
            let others: Vec<String> = release::other_finalizers(object).into_iter().cloned().collect();
            self.objects.retain(|other| other.uid != object.uid);
            if !others.is_empty() {
                self.objects.push(Object {
                    finalizers: others,
                    ..object.clone()
                });
            }
        }
        turn
    }

    /// Steps once a second from `first` on, and returns how many resources and objects have gone so far.
    fn looks(&mut self, first: u64) -> (usize, usize) {
        for second in first..first + 10 {
            self.look(second);
        }
        (self.deleted.len(), self.released.len())
    }

    /// What has gone long after the grace.
    fn finish(&mut self) -> (usize, usize) {
        self.looks(0);
        self.looks(GRACE * 10)
    }
}

fn live(kind: ObjectKind, path: &str, finalizer: &str, body: Value) -> Object {
    Object {
        finalizers: vec![finalizer.into()],
        ..object(kind, path, body)
    }
}

fn going(kind: ObjectKind, path: &str, finalizer: &str, body: Value) -> Object {
    Object {
        deleting: true,
        ..live(kind, path, finalizer, body)
    }
}

fn web() -> Object {
    going(Ingress, "shop/web", INGRESS, json!({}))
}

fn controller(name: &str, ready: u64) -> Object {
    object(
        Deployment,
        &format!("kube-system/{name}"),
        json!({"status": {"readyReplicas": ready}}),
    )
}

fn claim(deleting: bool) -> Object {
    let body = json!({"spec": {"nodeClassRef": {"name": "class"}}, "status": {"providerID": "aws:///eu-west-1a/i-0"}});
    let labels = [(NODE_POOL_LABEL, "default")].into_iter().collect();
    Object {
        deleting,
        labels,
        ..live(NodeClaim, "claim", KARPENTER, body)
    }
}

fn node() -> Object {
    going(
        Node,
        "node",
        KARPENTER,
        json!({"spec": {"providerID": "aws:///eu-west-1a/i-0"}}),
    )
}

fn pool() -> Object {
    object(NodePool, "default", json!({}))
}

#[test]
fn the_aws_side_goes_first_and_each_step_takes_two_looks() {
    let mut run = Run::new(&[ours(Make::Alb)], [web()]);
    let gone = [0, 1, 2, 3].map(|second| {
        run.look(second);
        (run.deleted.len(), run.released.len())
    });
    assert_eq!(gone, [(0, 0), (1, 0), (1, 0), (1, 1)]);
}

#[test]
fn a_controller_that_may_work_gets_its_grace() {
    let name = "aws-load-balancer-controller";
    let cloud_providers = going(
        Service,
        "shop/old",
        "service.kubernetes.io/load-balancer-cleanup",
        json!({}),
    );
    for (case, make, objects, unlisted, waits) in [
        ("no replica", Make::Alb, vec![web(), controller(name, 0)], None, false),
        (
            "a ready replica",
            Make::Alb,
            vec![web(), controller(name, 1)],
            None,
            true,
        ),
        (
            "an idle namesake",
            Make::Alb,
            vec![web(), controller(&format!("{name}-old"), 0), controller(name, 2)],
            None,
            true,
        ),
        ("unlisted Deployments", Make::Alb, vec![web()], Some(Deployment), true),
        ("run by EKS", Make::ClassicLb, vec![cloud_providers], None, true),
    ] {
        let mut run = Run::new(&[ours(make)], objects);
        run.unlisted.extend(unlisted);
        run.looks(0);
        assert_eq!(run.looks(GRACE - 10), if waits { (0, 0) } else { (1, 1) }, "{case}");
        assert_eq!(run.looks(GRACE), (1, 1), "{case}");
    }
}

#[test]
fn what_a_live_object_uses_stays() {
    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "Web.elb"}]}}});
    let member = |path, deleting| Object {
        deleting,
        ..live(Ingress, path, "group.ingress.k8s.aws/shop", json!({}))
    };
    for (case, stack, objects, expected) in [
        (
            "a live Ingress",
            "shop/web",
            vec![live(Ingress, "shop/web", INGRESS, json!({}))],
            (0, 0),
        ),
        ("no Ingress at all", "shop/web", vec![], (0, 0)),
        (
            "a Service of the same path",
            "shop/web",
            vec![going(Service, "shop/web", "service.k8s.aws/resources", json!({}))],
            (0, 1),
        ),
        (
            "a live member",
            "shop",
            vec![member("a/a", true), member("b/b", false)],
            (0, 1),
        ),
        (
            "no live member",
            "shop",
            vec![member("a/a", true), member("b/b", true)],
            (1, 2),
        ),
        (
            "another's address",
            "shop/web",
            vec![web(), live(Ingress, "b/b", INGRESS, status.clone())],
            (0, 1),
        ),
        (
            "an Ingress of nginx",
            "shop/web",
            vec![web(), object(Ingress, "b/b", status)],
            (1, 1),
        ),
    ] {
        let mut run = Run::new(&[ours(Make::Alb)], objects);
        let balancer = &mut items(&mut run.network.load_balancers)[1];
        balancer.dns_name = "web.elb".into();
        balancer.tags.0.insert("ingress.k8s.aws/stack".into(), stack.into());
        assert_eq!(run.finish(), expected, "{case}");
    }
}

#[test]
fn a_users_live_binding_keeps_its_target_group_and_the_controllers_own_does_not() {
    for (label, deleted) in [("app", 0), ("gateway.k8s.aws.nlb/stack-name", 1)] {
        let mut run = Run::new(
            &[ours(Make::TargetGroup)],
            [going(Gateway, "shop/edge", "gateway.k8s.aws/nlb", json!({}))],
        );
        let binding = live(
            TargetGroupBinding,
            "shop/b",
            release::BINDING_FINALIZER,
            json!({"spec": {"targetGroupARN": run.ids[0]}}),
        );
        run.objects.push(Object {
            labels: [(label, "edge")].into_iter().collect(),
            ..binding
        });
        assert_eq!(run.finish(), (deleted, 1), "{label}");
    }
}

#[test]
fn nothing_goes_while_the_bindings_cannot_be_listed() {
    let mut run = Run::new(&[ours(Make::Alb)], [web()]);
    run.unlisted.push(TargetGroupBinding);
    assert_eq!(run.finish(), (0, 0));
}

#[test]
fn a_refusal_holds_its_own_object_and_no_other() {
    let old = going(Service, "shop/old", "service.k8s.aws/resources", json!({}));
    let mut run = Run::new(
        &[ours(Make::Alb), ours(Make::FrontendGroup), ours(Make::ClassicLb)],
        [web(), old],
    );
    run.network.protected = BTreeSet::from([run.ids[0].clone()]).into();
    run.finish();
    assert_eq!(
        (&run.deleted[..], &run.released[..]),
        (&run.ids[2..], &["shop/old".to_owned()][..])
    );
    assert!(matches!(&run.look(999).notices[..], [ObjectNotice::Refused(entry)] if entry.id == run.ids[0]));

    run.network.protected = BTreeSet::new().into();
    assert_eq!(run.looks(1000), (3, 2));
}

#[test]
fn a_security_group_goes_after_its_object_unless_that_has_come_back() {
    for (comes_back, deleted) in [(false, 2), (true, 1)] {
        let mut run = Run::new(&[ours(Make::Alb), ours(Make::FrontendGroup)], [web()]);
        items(&mut run.network.enis).push(Eni {
            description: eni_description(&run.ids[0]),
            requester: "amazon-elb".into(),
            requester_managed: true,
            interface_type: "interface".into(),
            group_ids: vec![run.ids[1].clone()],
            ..scenes::eni("eni-of-the-alb")
        });
        assert_eq!(run.looks(0), (1, 1));
        items(&mut run.network.enis).pop();
        if comes_back {
            run.objects.push(object(Ingress, "shop/web", json!({})));
        }
        assert_eq!(run.looks(10), (deleted, 1));
    }
}

#[test]
fn other_finalizers_stay_and_are_named() {
    let mut ingress = web();
    ingress.finalizers.push("example.com/audit".into());
    let mut run = Run::new(
        &[ours(Make::Alb)],
        [ingress, going(Gateway, "a/b", "gateway.k8s.aws/resources", json!({}))],
    );
    assert_eq!(run.looks(0), (1, 1));
    let named = |turn: FinisherTurn| {
        turn.notices
            .iter()
            .filter(|notice| matches!(notice, ObjectNotice::OtherFinalizers(..)))
            .count()
    };
    assert_eq!((named(run.look(10)), named(run.look(GRACE))), (1, 2));
    assert_eq!(run.looks(GRACE * 10), (1, 1));
}

#[test]
fn karpenters_objects_are_finished_unless_it_may_be_an_ordinary_drain() {
    let (ready, dead) = (controller("karpenter", 1), controller("karpenter", 0));
    let class = || going(NodeClass, "class", "karpenter.k8s.aws/termination", json!({}));
    let auto_claim = going(
        NodeClaim,
        "auto",
        KARPENTER,
        json!({"spec": {"nodeClassRef": {"group": "eks.amazonaws.com"}}}),
    );
    let auto_node = Object {
        labels: [("eks.amazonaws.com/compute-type", "auto")].into_iter().collect(),
        ..node()
    };
    for (case, objects, expected) in [
        ("a drain", vec![ready.clone(), pool(), claim(true), node()], (0, 0)),
        ("its pool is gone", vec![ready.clone(), claim(true)], (1, 1)),
        (
            "its pool is going",
            vec![
                ready.clone(),
                Object {
                    deleting: true,
                    ..pool()
                },
                claim(true),
            ],
            (1, 1),
        ),
        ("no replica", vec![dead.clone(), pool(), claim(true), node()], (1, 2)),
        ("a live claim", vec![dead.clone(), claim(false)], (0, 0)),
        ("a Node alone", vec![dead.clone(), node()], (1, 1)),
        (
            "the Node of a live claim",
            vec![dead.clone(), claim(false), node()],
            (0, 0),
        ),
        ("Auto Mode", vec![auto_claim, auto_node], (0, 0)),
        (
            "a class after its claim",
            vec![ready.clone(), claim(true), class()],
            (1, 2),
        ),
        ("a class in use", vec![ready, pool(), claim(false), class()], (0, 0)),
        (
            "a class in use, and no replica",
            vec![dead, pool(), claim(false), class()],
            (0, 1),
        ),
    ] {
        let mut run = Run::new(&[ours(Make::KarpenterNode), ours(Make::KarpenterNode)], objects);
        assert_eq!(run.finish(), expected, "{case}");
        assert!(
            !run.deleted.contains(&run.ids[1]),
            "{case}: the pool's other node must stay"
        );
    }
}

#[test]
fn a_node_goes_beside_a_kept_one_and_as_the_target_of_a_refused_load_balancer() {
    let kept = Recipe {
        twist: Twist::KeepTag,
        ..ours(Make::KarpenterNode)
    };
    let mut run = Run::new(&[ours(Make::KarpenterNode), kept, ours(Make::ClassicLb)], [claim(true)]);
    run.objects
        .push(going(Service, "shop/old", "service.k8s.aws/resources", json!({})));
    run.network.protected = BTreeSet::from([run.ids[2].clone()]).into();
    run.network.targets = BTreeMap::from([(
        run.ids[2].clone(),
        vec![Target {
            id: "i-0".into(),
            ..Target::default()
        }],
    )])
    .into();
    run.finish();
    assert_eq!((run.deleted, run.released), (vec!["i-0".into()], vec!["claim".into()]));
}

#[test]
fn unlisted_node_pools_are_not_taken_for_deleted_ones() {
    let mut run = Run::new(&[ours(Make::KarpenterNode)], [controller("karpenter", 1), claim(true)]);
    run.unlisted.push(NodePool);
    assert_eq!(run.finish(), (0, 0));
}

#[test]
fn a_namespace_is_finalized_only_if_nothing_but_a_metrics_api_holds_it() {
    let discovery = |count: usize, groups: &[&str]| {
        let failures: Vec<String> = groups
            .iter()
            .map(|group| format!("{group}/v1beta1: stale GroupVersion discovery: {group}/v1beta1"))
            .collect();
        let message = format!(
            "Discovery failed for some groups, {count} failing: \
             unable to retrieve the complete list of server APIs: {}",
            failures.join(", ")
        );
        json!({"type": "NamespaceDeletionDiscoveryFailure", "status": "True", "message": message})
    };
    let metrics = discovery(1, &["metrics.k8s.io"]);
    let content = |status| json!({"type": "NamespaceContentRemaining", "status": status});
    for (conditions, is_released) in [
        (json!([metrics, content("False")]), true),
        (
            json!([discovery(2, &["external.metrics.k8s.io", "metrics.k8s.io"])]),
            true,
        ),
        (json!([metrics, content("True")]), false),
        (json!([discovery(2, &["metrics.k8s.io", "projectcalico.org"])]), false),
        (json!([discovery(2, &["metrics.k8s.io"])]), false),
        (json!([discovery(1, &["mymetrics.k8s.io"])]), false),
        (json!([]), false),
    ] {
        let namespace = Object {
            deleting: true,
            ..object(Namespace, "shop", json!({"status": {"conditions": conditions}}))
        };
        assert_eq!(
            Run::new(&[], [namespace]).finish(),
            (0, usize::from(is_released)),
            "{conditions}"
        );
    }
}

proptest! {
    #![proptest_config(scenes::seeded(200))]

    #[test]
    fn only_what_is_proved_and_stands_behind_a_terminating_object_goes(
        recipes in scenes::recipes(),
        deleting in proptest::collection::vec(any::<bool>(), 5),
    ) {
        let mut objects = vec![
            web(),
            going(Gateway, "shop/edge", "gateway.k8s.aws/nlb", json!({})),
            going(Service, "shop/api", "service.eks.amazonaws.com/resources", json!({})),
            going(Service, "shop/old", "service.kubernetes.io/load-balancer-cleanup", json!({})),
            claim(true),
        ];
        for (object, deleting) in objects.iter_mut().zip(deleting) {
            object.deleting = deleting;
        }
        let mut terminating: Vec<String> = objects.iter().filter(|object| object.deleting).map(Object::path).collect();
        let mut run = Run::new(&recipes, objects);
        run.finish();

        for id in &run.deleted {
            let (recipe, _) = recipes.iter().zip(&run.ids).find(|(_, own)| *own == id).expect("Terraform's must stay");
            let path = if id == "i-0" { Some("claim") } else { recipe.object() };
            let is_terminating = terminating.iter().any(|going| Some(going.as_str()) == path);
            prop_assert!(recipe.is_proved(true) && is_terminating, "{recipe:?}");
        }
        terminating.sort();
        run.released.sort();
        prop_assert_eq!(run.released, terminating);
    }
}
