//! From a log to its answer. `tests/logs.txt` has the forms that errors take.

use super::{SUBNET, Scene, VPC};
use crate::remedy::{Remedy, StateChange};
use crate::terraform::Engine;
use crate::why::{About, Finding, SubjectKind};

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

    assert_eq!(answer.status, Finding::Clear);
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
