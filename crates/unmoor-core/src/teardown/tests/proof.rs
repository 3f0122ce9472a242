//! Nothing is deleted without proof.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::deleted;
use crate::base::fact::{Fact, Gap};
use crate::guard::Scope;
use crate::remedy::Remedy;
use crate::scenes::scene::{AUTO_MODE, Scene};
use crate::scenes::{self, Recipe, Twist, build_all, scope, snapshot};
use crate::snapshot::Network;
use crate::teardown::plan;

proptest! {
    #![proptest_config(scenes::seeded(1000))]

    #[test]
    fn exactly_what_is_proved_is_deleted(recipes in scenes::recipes(), cluster_alive: bool) {
        let (network, ids) = build_all(&recipes);
        let made = || recipes.iter().zip(&ids);
        let keep = made().filter(|(recipe, _)| recipe.twist == Twist::Kept).map(|(_, id)| id.clone()).collect();
        let held: BTreeSet<_> =
            if cluster_alive { recipes.iter().filter_map(Recipe::held_object).collect() } else { BTreeSet::new() };
        let is_held = |recipe: &Recipe| recipe.object().is_some_and(|path| held.contains(path));
        let goes = |recipe: &Recipe| recipe.is_proved(cluster_alive) && !is_held(recipe);
        let proved: BTreeSet<&str> = made().filter(|(recipe, _)| goes(recipe)).map(|(_, id)| id.as_str()).collect();

        let teardown = plan(&Scope { keep, ..scope(cluster_alive) }, &snapshot(&network, None)).unwrap();

        prop_assert_eq!(deleted(&teardown), proved);
        for deletion in &teardown.delete {
            if let Remedy::DeleteSecurityGroup { revoke, .. } = deletion.remedy() {
                prop_assert_eq!(revoke.iter().map(|reference| &reference.target).collect::<Vec<_>>(), [&deletion.id]);
            }
        }
    }
}

#[test]
fn an_unread_listing_is_never_taken_for_an_empty_one() {
    let forgetters: [fn(&mut Network); 8] = [
        |network| network.enis = Fact::default(),
        |network| network.instances = Fact::default(),
        |network| network.security_groups = Fact::default(),
        |network| network.load_balancers = Fact::default(),
        |network| network.target_groups = Fact::default(),
        |network| network.protected = Fact::default(),
        |network| network.targets = Fact::default(),
        |network| network.endpoint_services = Fact::default(),
    ];
    for forget in forgetters {
        let mut network = scenes::terraforms();
        forget(&mut network);
        assert_eq!(plan(&scope(false), &snapshot(&network, None)).err(), Some(Gap::NotRead));
    }
}

#[test]
fn auto_modes_gateway_tag_is_proof_beside_its_cluster_tag() {
    for (kind, key) in [
        ("app", "gateway.eks.amazonaws.com.alb/stack"),
        ("net", "gateway.eks.amazonaws.com.nlb/stack"),
    ] {
        let mut scene = Scene::new();
        let ours = scene.stack(kind, "shop/edge", &[AUTO_MODE, (key, "shop/edge")]);
        scene.stack(kind, "shop/bare", &[(key, "shop/bare")]);
        scene.stack(
            kind,
            "shop/theirs",
            &[("eks:eks-cluster-name", "prod-2"), (key, "shop/theirs")],
        );

        assert_eq!(scene.sweep().deleted_ids(), ours.ids(), "{key}");
    }
}
