//! Carries out every block and command of a random plan's review on a model of the state.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use unmoor_core::terraform::address;

use super::documents::{
    CURRENT, blocks, change, commands, create, delete, edits, error, forgetting, plan, replace, review_with, stays,
};
use crate::Review;
use crate::command::Command;
use crate::edit::Edit;

const KEEP: [&str; 1] = ["shop/web"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stays,
    Dropped,
    Renamed,
    /// Renamed, and an apply has failed on the new address.
    Collided,
    /// It is still declared, and an apply has failed on a second block with its name.
    Duplicated,
    /// Two new objects have its name.
    Tied,
    Retyped,
}

fn fates() -> impl Strategy<Value = Vec<Fate>> {
    use Fate::{Collided, Dropped, Duplicated, Renamed, Retyped, Stays, Tied};
    let fate = proptest::sample::select(vec![Stays, Dropped, Renamed, Collided, Duplicated, Tied, Retyped]);
    proptest::collection::vec(fate, 1..8)
}

/// Each object's ID is its name.
#[derive(Default)]
struct Scene {
    changes: Vec<Value>,
    log: String,
    /// The ID at each address.
    state: BTreeMap<String, String>,
    /// The ID that the configuration wants at each address.
    wanted: BTreeMap<String, String>,
}

fn values(id: &str) -> Value {
    json!({"name": id, "metadata": [{"name": id}]})
}

impl Scene {
    fn store(&mut self, address: &str, id: &str) -> Value {
        self.state.insert(address.into(), id.into());
        let mut stored = values(id);
        stored["id"] = json!(id);
        stored
    }

    fn want(&mut self, address: &str, id: &str) -> Value {
        self.wanted.insert(address.into(), id.into());
        values(id)
    }

    /// Objects share blocks, so that the instances of one block meet different fates.
    fn add(&mut self, index: usize, fate: Fate) {
        let id = format!("n{index}");
        let is_declared = matches!(fate, Fate::Stays | Fate::Duplicated);
        let block = if is_declared { "kept" } else { "old" };
        let old = format!("kubernetes_namespace.{block}{}[{index}]", index % 2);
        let before = self.store(&old, &id);
        if is_declared {
            self.want(&old, &id);
            self.changes
                .push(change(&old, &["no-op"], None, before.clone(), before));
        } else {
            self.changes.push(delete(&old, before));
        }
        let new_blocks: &[&str] = match fate {
            Fate::Stays | Fate::Dropped => &[],
            Fate::Renamed | Fate::Collided | Fate::Duplicated => &["kubernetes_namespace.new"],
            Fate::Tied => &["kubernetes_namespace.new", "kubernetes_namespace.twin"],
            Fate::Retyped => &["kubernetes_namespace_v1.new"],
        };
        for block in new_blocks {
            let new = format!("{block}[{index}]");
            let after = self.want(&new, &id);
            self.changes.push(create(&new, after));
            if matches!(fate, Fate::Collided | Fate::Duplicated) {
                self.log += &error(&new, &format!("namespaces \"{id}\" already exists"));
            }
        }
    }

    /// A list of three, which then has these elements.
    fn add_list(&mut self, elements: &[usize]) {
        for index in 0..elements.len().max(3) {
            let address = format!("r.list[{index}]");
            let before = (index < 3).then(|| self.store(&address, &format!("e{index}")));
            let element = elements.get(index);
            let after = element.map(|element| self.want(&address, &format!("e{element}")));
            self.changes.push(match (before, after) {
                (Some(before), Some(_)) if element == Some(&index) => stays(&address, before),
                (Some(before), Some(after)) => replace(&address, before, after),
                (Some(before), None) => change(
                    &address,
                    &["delete"],
                    Some("delete_because_count_index"),
                    before,
                    Value::Null,
                ),
                (None, after) => create(&address, after.unwrap()),
            });
        }
    }

    fn add_cluster_whose_hook_stays(&mut self) {
        let request = json!({"hook": "eks-cleanup", "format_version": 1, "vpc_id": "vpc-1", "keep": KEEP,
                             "region": "eu-west-3", "account_id": "111122223333"});
        self.changes
            .push(stays("module.cleanup.terraform_data.hook", json!({"input": request})));
        self.state.insert("aws_eks_cluster.this".into(), "prod".into());
        let cluster = json!({"name": "prod", "vpc_config": [{"vpc_id": "vpc-1"}]});
        self.changes.push(delete("aws_eks_cluster.this", cluster));
    }
}

/// Read back from the text that would be written.
fn written(review: &Review) -> Vec<Edit> {
    let mut edits = Vec::new();
    for block in blocks(review).join("\n").split("\n}\n") {
        let argument = |name: &str| {
            let line = block.lines().find(|line| line.trim_start().starts_with(name)).unwrap();
            line.split_once("= ").unwrap().1.to_owned()
        };
        match block.split_whitespace().next() {
            Some("moved") => edits.push(Edit::moving(&argument("from "), &argument("to "))),
            Some("removed") => edits.push(Edit::forgetting(&argument("from "))),
            Some("import") => edits.push(Edit::Import {
                address: argument("to "),
                id: Some(argument("id ").trim_matches('"').to_owned()),
            }),
            other => assert_eq!(other, None),
        }
    }
    edits
}

fn carry_out(edit: &Edit, state: &mut BTreeMap<String, String>, forgotten: &mut BTreeSet<String>) {
    match edit {
        Edit::Move { from, to } => {
            let id = state.remove(from).expect("an object is moved twice");
            assert_eq!(state.insert(to.clone(), id), None, "{to} is occupied");
        }
        Edit::Forget { address: block } => {
            let gone = state.extract_if(.., |at, _| at == block || address::without_keys(at) == *block);
            forgotten.extend(gone.map(|(_, id)| id));
        }
        Edit::Import { address, id } => {
            assert_eq!(
                state.insert(address.clone(), id.clone().unwrap()),
                None,
                "{address} is occupied"
            );
        }
        Edit::Untaint { .. } => panic!("nothing is tainted"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_cure_loses_doubles_or_misplaces_an_object(
        fates in fates(),
        mut elements in Just(vec![0usize, 1, 2, 3, 4]).prop_shuffle(),
        length in 1..5usize,
        asked in 0..8usize,
        version in proptest::sample::select(vec![CURRENT, "1.5.7", "1.0.11"]),
    ) {
        let mut scene = Scene::default();
        for (index, fate) in fates.iter().enumerate() {
            scene.add(index, *fate);
        }
        elements.truncate(length);
        scene.add_list(&elements);
        scene.add_cluster_whose_hook_stays();
        let settings = forgetting(version, &format!("kubernetes_namespace.*[{asked}]"));

        let review = review_with(&settings, &plan(version, &scene.changes), &scene.log);

        let mut state = scene.state.clone();
        let mut forgotten = BTreeSet::new();
        for edit in edits(&review).iter().chain(&written(&review)) {
            carry_out(edit, &mut state, &mut forgotten);
        }
        let held: BTreeSet<&String> = state.values().collect();
        assert_eq!(held.len(), state.len(), "one ID is at two addresses: {state:?}");
        for (index, fate) in fates.iter().enumerate() {
            let id = format!("n{index}");
            let is_left_running = *fate == Fate::Dropped && index == asked;
            assert_eq!(held.contains(&id), !is_left_running, "{id}");
            assert_eq!(forgotten.contains(&id), is_left_running || *fate == Fate::Retyped, "{id}");
            if !matches!(fate, Fate::Dropped | Fate::Tied) {
                let is_in_place = state.iter().any(|(at, held)| *held == id && scene.wanted.get(at) == Some(&id));
                assert!(is_in_place, "{id} in {state:?}");
            }
        }
        assert!(forgotten.iter().all(|id| id.starts_with('n')), "{forgotten:?}");
        for (index, element) in elements.iter().enumerate().filter(|(_, element)| **element < 3) {
            assert_eq!(state.get(&format!("r.list[{index}]")), Some(&format!("e{element}")));
        }

        let mut sweeps = 0;
        for command in commands(&review) {
            if let Command::Unmoor(_, inputs) = command {
                assert_eq!(inputs.keep, KEEP);
                assert_eq!(inputs.account_id.as_deref(), Some("111122223333"));
                assert_eq!(inputs.region, "eu-west-3");
                sweeps += 1;
            }
        }
        assert_eq!(sweeps, 1);
    }
}
