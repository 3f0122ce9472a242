//! The command that stands in for a hook which does not fire.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::documents::{change, commands, create, delete, destroy_plan, plan, review_json, stays};
use crate::command::Command;
use crate::danger::Hazard;

const CLEANUP: &str = "module.cleanup.terraform_data.hook";

fn hook(kind: &str, mut inputs: Value) -> Value {
    inputs["hook"] = kind.into();
    inputs["format_version"] = 1.into();
    json!({"input": inputs})
}

fn cluster() -> Value {
    json!({"name": "prod", "vpc_config": [{"vpc_id": "vpc-1"}]})
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_keeps_all_that_the_hook_keeps(keep in proptest::collection::btree_set("[a-z]{1,8}/[a-z]{1,8}", 0..5), is_targeted: bool) {
        let changes = [
            stays(CLEANUP, hook("eks-cleanup", json!({"vpc_id": "vpc-1", "keep": keep}))),
            delete("aws_eks_cluster.this", cluster()),
            delete("aws_subnet.private", json!({"id": "subnet-1", "vpc_id": "vpc-1"})),
        ];
        let mut document = plan("1.9.0", &changes);
        if is_targeted {
            // `-target` leaves the hook in the state, and out of the changes.
            document["resource_changes"].as_array_mut().unwrap().remove(0);
        }
        let mut kept = Vec::new();
        for command in commands(&review_json("1.9.0", &document, "")) {
            if let Command::Unmoor(_, inputs) = command {
                kept.push(inputs.keep);
            }
        }
        prop_assert_eq!(kept, vec![Vec::from_iter(keep); 2]);
    }
}

#[test]
fn losing_the_node_groups_that_pre_destroy_lists_looks_like_a_destroy() {
    let group = |name| json!({"cluster_name": "prod", "node_group_name": name});
    for (listed, looks_so) in [(json!(["main"]), true), (Value::Null, false)] {
        let inputs = json!({"cluster_name": "prod", "managed_node_groups": listed});
        let changes = [
            delete("module.pre.terraform_data.hook", hook("eks-pre-destroy", inputs)),
            stays("aws_eks_cluster.this", cluster()),
            delete("aws_eks_node_group.main", group("main-1")),
            stays("aws_eks_node_group.spot", group("spot-1")),
        ];
        let review = review_json("1.9.0", &destroy_plan("1.9.0", &changes), "");
        let found = review
            .dangers
            .iter()
            .any(|danger| matches!(danger.hazard, Hazard::LooksLikeDestroy { .. }));
        assert_eq!(found, looks_so, "{listed}");
    }
}

#[test]
fn it_keeps_what_the_same_apply_adds_to_keep() {
    let keeping = |keep: &[&str]| hook("eks-cleanup", json!({"vpc_id": "vpc-1", "keep": keep}));
    for hook in [
        change(CLEANUP, &["update"], None, keeping(&[]), keeping(&["shop/web"])),
        create(CLEANUP, keeping(&["shop/web"])),
    ] {
        let printed = commands(&review_json(
            "1.9.0",
            &plan("1.9.0", &[hook, delete("aws_eks_cluster.this", cluster())]),
            "",
        ));
        assert!(
            matches!(&printed[..], [Command::Unmoor(_, inputs)] if inputs.keep == ["shop/web"]),
            "{printed:?}"
        );
    }
}
