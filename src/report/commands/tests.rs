//! What the printed lines are.

use unmoor_core::guard::{Condition, Ground, Guard, Mandate, Objection, Ruling};
use unmoor_core::remedy::{Remedy, StateChange, Subcommand};
use unmoor_core::terraform::Engine;

use super::Speller;
use crate::gateways::shell::Shell;

fn speller() -> Speller {
    let shell = Shell {
        region: "eu-west-1".into(),
        profile: Some("ops".into()),
        endpoint_url: None,
        role_arn: Some("arn:role".into()),
    };
    Speller::new(&shell, &["shop/web".to_owned()].into_iter().collect())
}

fn judge(remedy: Remedy) -> Ruling {
    Guard::without_snapshot(Mandate::Advice {
        doomed: ["prod".to_owned()].into(),
    })
    .judge(remedy)
}

#[test]
fn every_run_of_unmoor_carries_the_place_the_role_and_keep() {
    let (cluster, vpc_id) = (|| "prod".to_owned(), || "vpc-1".to_owned());
    for subcommand in [
        Subcommand::Sweep {
            cluster: cluster(),
            vpc_id: vpc_id(),
        },
        Subcommand::Cleanup {
            cluster: cluster(),
            vpc_id: vpc_id(),
            also: vec!["volumes".into()],
        },
        Subcommand::PreDestroy {
            cluster: cluster(),
            vpc_id: vpc_id(),
            strip_finalizers: true,
        },
        Subcommand::Orphans {
            cluster: cluster(),
            also: Vec::new(),
        },
        Subcommand::DeleteLeakedEnis {
            subnet_id: "subnet-1".into(),
        },
    ] {
        let command = speller().offer(&judge(Remedy::Run(subcommand))).unwrap();
        assert!(command.contains("run: unmoor "), "{command}");
        assert!(
            command.ends_with(" --region eu-west-1 --profile ops --role-arn arn:role --keep shop/web"),
            "{command}"
        );
    }
}

#[test]
fn only_what_the_guard_allows_stands_bare() {
    let refresh = || Remedy::Terraform(Engine::Tofu, StateChange::Refresh);
    let forbidden = Ruling::Forbidden(
        refresh(),
        Objection {
            about: String::new(),
            ground: Ground::KeepTag,
        },
    );
    assert_eq!(speller().offer(&forbidden), None);
    for (ruling, line) in [
        (judge(refresh()), "tofu apply -refresh-only"),
        (
            Ruling::OnlyIf(refresh(), Condition::Incomplete),
            "# tofu apply -refresh-only",
        ),
        (
            Ruling::OnlyIf(refresh(), Condition::InCluster("a\nb".into())),
            "# in cluster ab: tofu apply -refresh-only",
        ),
        (
            forbidden,
            "# it is tagged unmoor/keep; only if that no longer holds: tofu apply -refresh-only",
        ),
    ] {
        assert_eq!(speller().lines(&ruling), [line]);
    }
}

#[test]
fn a_value_stays_one_word() {
    let words = shlex::split(&speller().aws("x --name {}", &["a'; $(reboot) {}\n"])).unwrap();
    assert_eq!(
        words,
        [
            "aws",
            "x",
            "--name",
            "a'; $(reboot) {}",
            "--region",
            "eu-west-1",
            "--profile",
            "ops"
        ]
    );
}
