//! What a live cluster's API server adds to an answer.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{FOR_SERVICE, OWNED, SUBNET, Scene, VPC, delete_balancer, push, source, to_tags};
use crate::base::fact::{Fact, Gap};
use crate::guard::{Condition, Ground};
use crate::kinds::any_object::AnyObject;
use crate::kinds::cluster::Tagged;
use crate::kinds::object::{Object, ObjectKind};
use crate::remedy::{Remedy, Subcommand};
use crate::scenes::{items, object};
use crate::snapshot::{Obstacle, Unusable};
use crate::terraform::log;
use crate::why::{About, Advice, Answer, Finding, Question, SubjectKind, clusters_behind, explain, failures};

const NAMES_PROD: &str = "data.aws_eks_cluster.this: Read complete after 0s [id=prod]";
const HELM: &str = "Error: uninstallation completed with 1 error(s): context deadline exceeded";

fn live() -> Scene {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    scene.eni("eni-of-prod").subnet_id = super::OTHER_SUBNET.into();
    scene
}

fn stuck(kind: ObjectKind, path: &str, finalizer: &str) -> Object {
    Object {
        deleting: true,
        finalizers: vec![finalizer.into()],
        ..object(kind, path, Value::Null)
    }
}

impl Scene {
    fn list(&mut self, kind: ObjectKind, objects: Vec<Object>) {
        self.contents.objects.insert(kind, objects.into());
    }

    fn ask_about_helm(&self) -> Answer {
        self.ask_about_log(&format!("{NAMES_PROD}\n{HELM}"))
    }

    /// As the command does. Also returns the errors that stay unexplained.
    fn follow(&self, text: &str) -> (Answer, Vec<String>) {
        let found = failures(&log::parse(text), &BTreeSet::new());
        let mut snapshot = self.snapshot(&found.subjects);
        let mut question = Question {
            subjects: found.subjects,
            unexplained: found.unexplained,
            ..Question::default()
        };
        let behind = clusters_behind(&question, &snapshot);
        for name in &behind {
            snapshot.cluster_contents.insert(name.clone(), self.contents.clone());
        }
        question.look_inside(&behind);
        (explain(&question, &snapshot), question.unexplained)
    }
}

fn subnet_error() -> String {
    format!("Error: deleting EC2 Subnet ({SUBNET}): DependencyViolation")
}

fn delete_ingress() -> Remedy {
    Remedy::DeleteSource {
        cluster: "prod".into(),
        source: source(ObjectKind::Ingress, "shop/web"),
    }
}

#[test]
fn an_object_of_any_kind_is_freed_only_on_the_readers_word() {
    let class = stuck(ObjectKind::NodeClass, "spot", "karpenter.k8s.aws/termination");
    let topic = AnyObject {
        kind: "KafkaTopic".into(),
        name: "orders".into(),
        finalizers: vec!["strimzi.io/topic-operator".into()],
        ..AnyObject::default()
    };
    let mut scene = live();
    scene.list(ObjectKind::NodeClass, vec![class.clone()]);
    let topics = Fact::Known(vec![topic.clone()]);
    scene.contents.other_terminating.insert("kafkatopics".into(), topics);

    let answer = scene.ask_about_helm();

    assert_eq!(answer.status, Finding::Blocked);
    for object in [AnyObject::from(&class), topic.clone()] {
        answer.assert_withholds(Remedy::ForceObjectAway(object), Condition::FinalizersNotNeeded);
    }

    scene.keep = vec!["orders".into()];
    let answer = scene.ask_about_helm();
    answer.assert_withholds(Remedy::ForceObjectAway(topic), Condition::Despite(Ground::Kept));
}

#[test]
fn a_kind_that_fails_to_list_is_a_gap_and_one_outside_the_printed_role_is_a_note() {
    for (gap, status) in [
        (Gap::Failed("conversion webhook".into()), Finding::Incomplete),
        (Gap::Denied("Kubernetes: list topics".into()), Finding::Clear),
    ] {
        let mut scene = live();
        scene
            .contents
            .other_terminating
            .insert("topics".into(), Fact::Unknown(gap));

        let answer = scene.ask(&[(SubjectKind::Cluster, "prod")]);

        assert_eq!((answer.status, answer.trees[0].children.len()), (status, 1));
        assert_eq!(scene.ask_about_helm().status, Finding::Incomplete);
    }
}

#[test]
fn only_a_budget_that_holds_pods_stops_a_drain() {
    for (allowed, pods, finding) in [(0, 2, Finding::Blocked), (1, 2, Finding::Clear), (0, 0, Finding::Clear)] {
        let status = json!({"observedGeneration": 1, "disruptionsAllowed": allowed, "expectedPods": pods});
        let kind = ObjectKind::PodDisruptionBudget;
        let mut scene = live();
        scene.list(kind, vec![object(kind, "shop/db", json!({"status": status}))]);

        let answer = scene.ask(&[(SubjectKind::Cluster, "prod")]);

        assert_eq!(answer.status, finding, "{allowed} of {pods}");
        answer.assert_runs_nothing();
        // An uninstall evicts nothing.
        assert_eq!(scene.ask_about_helm().status, Finding::Incomplete);
    }
}

#[test]
fn a_load_balancer_leads_helms_error_to_its_cluster() {
    let mut scene = live();
    scene.add_ingress();
    let ingress = stuck(ObjectKind::Ingress, "shop/web", "ingress.k8s.aws/resources");
    scene.list(ObjectKind::Ingress, vec![ingress]);
    let bucket = "deleting S3 Bucket (logs): BucketNotEmpty";

    let (answer, unexplained) = scene.follow(&format!("{}\n{HELM}\nError: {bucket}", subnet_error()));

    assert_eq!(unexplained, [bucket]);
    assert_eq!(
        answer.trees[1].about,
        About::Subject(SubjectKind::Workloads, "prod".into())
    );
    let unstick = Advice::Unstick {
        controller_may_work: false,
    };
    assert_eq!(answer.verdict_on("eni-of-app/web/1").1, [unstick]);
    let release = Remedy::Run(Subcommand::PreDestroy {
        cluster: "prod".into(),
        vpc_id: VPC.into(),
        strip_finalizers: true,
    });
    assert_eq!(answer.remedies(), [release]);
    answer.assert_runs_nothing();
}

#[test]
fn only_an_object_that_may_still_live_is_to_be_deleted() {
    let mut scene = live();
    let balancer = scene.add_ingress();
    let denied = Fact::Unknown(Gap::Denied("Kubernetes: list ingresses".into()));
    let living = Fact::Known(vec![object(ObjectKind::Ingress, "shop/web", Value::Null)]);
    for (listing, remedy) in [
        (denied, delete_ingress()),
        (living, delete_ingress()),
        (Fact::Known(Vec::new()), delete_balancer(&balancer)),
    ] {
        scene.contents.objects.insert(ObjectKind::Ingress, listing);

        let (answer, _) = scene.follow(&subnet_error());

        assert_eq!(answer.remedies(), [remedy]);
        answer.assert_runs_nothing();
    }
}

#[test]
fn a_load_balancer_that_no_object_uses_has_a_command_of_its_own() {
    let mut scene = live();
    scene.add_balancer("feed", &[OWNED, FOR_SERVICE]);
    items(&mut scene.network.load_balancers)[0].dns_name = "feed.elb.example".into();
    scene.list(ObjectKind::Service, Vec::new());

    let answer = scene.why_blocked(SubjectKind::Cluster, "prod");

    assert!(answer.trees[0].all_advice().contains(&&Advice::ObjectIsGone));
    assert_eq!(answer.runnable(), [delete_balancer("feed")]);

    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "feed.elb.example"}]}}});
    scene.list(
        ObjectKind::Service,
        vec![object(ObjectKind::Service, "blog/renamed", status)],
    );
    let answer = scene.why_blocked(SubjectKind::Cluster, "prod");

    assert!(matches!(
        answer.runnable()[..],
        [Remedy::Run(Subcommand::PreDestroy { .. })]
    ));
}

#[test]
fn lost_access_is_restored_for_the_principal_that_is_known() {
    let role = "arn:aws:iam::111111111111:role/deploy";
    let user = "arn:aws:iam::111111111111:user/ana";
    let session = "arn:aws:sts::111111111111:assumed-role/deploy/job";
    let deleted = format!(
        "aws_eks_access_entry.a: Destroying... [id=prod:{role}]\naws_eks_access_entry.a: Destruction complete after 1s"
    );
    for (progress, refused, principal) in [
        (deleted.as_str(), Some(session), Some(role)),
        (NAMES_PROD, Some(user), Some(user)),
        (NAMES_PROD, Some(session), None),
        (NAMES_PROD, None, None),
    ] {
        let mut scene = live();
        scene.contents.unusable = refused.map(|caller| Unusable {
            error: "Unauthorized".into(),
            cause: Obstacle::UnknownCaller(caller.into()),
        });

        let answer = scene.ask_about_log(&format!("{progress}\nError: Unauthorized"));

        let creation = Remedy::CreateAccessEntry {
            cluster: "prod".into(),
            principal: principal.map(str::to_owned),
        };
        answer.assert_withholds(creation, Condition::MayAdminister);
        answer.assert_runs_nothing();
        let blames_token = answer.trees[0].all_advice().contains(&&Advice::RenewToken);
        assert_eq!(blames_token, refused.is_none());
    }
}

#[test]
fn a_stacks_termination_protection_is_named_and_respected() {
    let mut scene = live();
    for name in ["eksctl-guarded", "eksctl-plain"] {
        let stack = Tagged {
            name: name.into(),
            tags: to_tags(&[("alpha.eksctl.io/cluster-name", "prod")]),
            ..Tagged::default()
        };
        push(&mut scene.contents.stacks, stack);
    }
    scene.contents.protected_stacks.insert("eksctl-guarded".into());
    let delete = |name: &str| Remedy::DeleteStack {
        cluster: "prod".into(),
        name: name.into(),
    };
    let unprotect = Remedy::UnprotectStack {
        cluster: "prod".into(),
        name: "eksctl-guarded".into(),
    };

    let answer = scene.why_blocked(SubjectKind::Cluster, "prod");

    assert_eq!(
        answer.remedies(),
        [unprotect, delete("eksctl-guarded"), delete("eksctl-plain")]
    );
    assert_eq!(answer.runnable(), [delete("eksctl-plain")]);
}

#[test]
fn an_error_of_kubernetes_is_not_cleared_by_the_end_of_its_cluster() {
    let scene = Scene {
        account_confirmed: true,
        ..Scene::new()
    };
    for error in [HELM, "Error: Unauthorized"] {
        let answer = scene.ask_about_log(&format!("{NAMES_PROD}\n{error}"));
        assert_eq!(answer.status, Finding::Incomplete, "{error}");
    }
}
