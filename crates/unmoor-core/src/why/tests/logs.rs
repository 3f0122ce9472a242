//! From a log to its answer. `tests/logs.txt` has the forms that errors take.

use super::{BY_CONTROLLER, FOR_INGRESS, SUBNET, Scene, VPC, delete_balancer, sweep};
use crate::guard::Condition;
use crate::remedy::{Remedy, StateChange};
use crate::scenes::items;
use crate::terraform::Engine;
use crate::why::{About, Advice, Finding, SubjectKind};

const GONE: &str = "subnet-0123456789abcdef0";

/// A diagnostic as Terraform prints it.
fn boxed(lines: &[&str]) -> String {
    format!("╷\n│ {}\n╵\n", lines.join("\n│ "))
}

#[test]
fn trees_come_in_the_order_of_their_errors() {
    let log = [
        boxed(&[&format!("Error: deleting EC2 VPC ({VPC}): DependencyViolation")]),
        boxed(&["Error: deleting EKS Cluster (prod): ResourceInUseException"]),
        boxed(&[&format!("Error: deleting EC2 Subnet ({SUBNET}): DependencyViolation")]),
    ];

    let answer = Scene::new().ask_about_log(&log.concat());

    let titles: Vec<About> = answer.trees.into_iter().map(|tree| tree.about).collect();
    let expected = [
        (SubjectKind::Vpc, VPC),
        (SubjectKind::Cluster, "prod"),
        (SubjectKind::Subnet, SUBNET),
    ];
    assert_eq!(titles, expected.map(|(kind, id)| About::Subject(kind, id.into())));
}

#[test]
fn a_tree_has_the_address_that_its_error_gives() {
    let log = boxed(&[
        "Error: a problem",
        "",
        "  with aws_subnet.a,",
        "",
        &format!("{SUBNET} has dependencies"),
    ]);

    let answer = Scene::new().ask_about_log(&log);

    assert_eq!(answer.status, Finding::Incomplete);
    assert_eq!(answer.trees[0].address.as_deref(), Some("aws_subnet.a"));
}

#[test]
fn what_only_uses_a_resource_that_is_gone_is_refreshed_and_not_forgotten() {
    let instance = boxed(&[
        &format!("Error: creating EC2 Instance: {GONE} does not exist"),
        "  with aws_instance.web,",
    ]);
    let node_groups = [
        boxed(&[
            "Error: reading EKS Node Group (prod:web)",
            "  with aws_eks_node_group.web,",
        ]),
        boxed(&[
            "Error: reading EKS Node Group (prod:batch)",
            "  with aws_eks_node_group.batch,",
        ]),
    ];
    let scene = Scene {
        account_confirmed: true,
        ..Scene::new()
    };

    for log in [instance, node_groups.concat()] {
        let answer = scene.ask_about_log(&log);

        assert_eq!(answer.status, Finding::Blocked, "{log}");
        assert_eq!(
            answer.runnable(),
            [Remedy::Terraform(Engine::Terraform, StateChange::Refresh)],
            "{log}"
        );
        assert_eq!(answer.commands.len(), 1, "{log}");
    }
}

#[test]
fn an_error_without_a_cause_is_no_all_clear_and_a_plain_question_is() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    let log = "Error: deleting EKS Cluster (prod): ResourceInUseException: it has an update in progress";

    let answer = scene.ask_about_log(log);

    assert_eq!(answer.status, Finding::Incomplete);
    assert_eq!(answer.trees[0].advice, Some(Advice::NoCauseFound));
    assert_eq!(scene.ask(&[(SubjectKind::Cluster, "prod")]).status, Finding::Clear);

    scene.clusters[0].status = "UPDATING".into();
    let answer = scene.ask_about_log(log);

    assert_eq!(answer.status, Finding::Blocked);
    assert_eq!(answer.node(&About::ControlPlane).advice, Some(Advice::Updating));
}

#[test]
fn a_load_balancer_that_eksctl_names_is_deleted_only_if_a_controller_made_it() {
    let log = "Error: deadline surpassed waiting for AWS load balancers to be deleted: web";
    let scene_with = |tags: &[super::Tag]| {
        let mut scene = Scene::new();
        let arn = scene.add_balancer("app/web/1", tags);
        items(&mut scene.network.load_balancers)[0].name = "web".into();
        (scene, arn)
    };

    let (scene, _) = scene_with(&[BY_CONTROLLER, FOR_INGRESS]);
    assert_eq!(scene.ask_about_log(log).runnable(), [sweep()]);

    let (scene, arn) = scene_with(&[]);
    let answer = scene.ask_about_log(log);
    answer.assert_withholds(delete_balancer(&arn), Condition::NothingNeedsIt);
}

#[test]
fn a_role_without_a_name_gets_its_cause_and_nothing_to_run() {
    let log = "[✖]  AWS::IAM::Role/Workers: DELETE_FAILED must remove roles from instance profile first.";

    let answer = Scene::new().ask_about_log(log);

    let advice = &answer.node(&About::UnknownProfile).advice;
    assert!(matches!(advice, Some(Advice::FindRole { .. })));
    assert!(matches!(answer.remedies()[..], [Remedy::RemoveRoleFromProfile { .. }]));
    answer.assert_runs_nothing();
}

#[test]
fn a_role_is_looked_up_in_the_only_stack_that_failed() {
    let role = "[✖]  AWS::IAM::Role/Workers: DELETE_FAILED must remove roles from instance profile first.\n";
    let waited = "[✖]  unexpected status \"DELETE_FAILED\" while waiting for CloudFormation stack \"ng-a\"\n";
    let event = "[✖]  AWS::CloudFormation::Stack/ng-b: DELETE_FAILED The following resource(s) failed to delete\n";
    let cdk = "Error: The stack named Orders is in a failed state. The following resource(s) failed to delete\n";
    for (lines, expected) in [
        (vec![waited, role], "ng-a"),
        (vec![event, role], "ng-b"),
        (vec![role, cdk], "Orders"),
        (vec![waited, event, role], "STACK"),
        (vec![role], "STACK"),
    ] {
        let answer = Scene::new().ask_about_log(&lines.concat());

        let advice = &answer.node(&About::UnknownProfile).advice;
        let Some(Advice::FindRole { stack, logical_id, .. }) = advice else {
            panic!("{advice:?}");
        };
        assert_eq!((stack.as_str(), logical_id.as_deref()), (expected, Some("Workers")));
    }
}
