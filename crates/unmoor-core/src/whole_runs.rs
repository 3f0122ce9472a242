//! Whole runs on random accounts, against a model of AWS in which things take their time to go.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;

use crate::agreement::Verdict;
use crate::guard::Scope;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::load_balancer::eni_description;
use crate::remedy::Remedy;
use crate::scenes::{self, Make, Recipe, Twist, build_all, items, ours, scope, snapshot};
use crate::snapshot::Network;
use crate::sweep::{Job, Learned, Sweep};
use crate::teardown::Deletion;

struct Account {
    network: Network,
    /// How many steps a deleted thing still shows in.
    lag: u32,
    fading: Vec<(String, u32)>,
}

impl Account {
    /// Gives each load balancer an ENI, which holds every frontend group of its cluster.
    fn new(recipes: &[Recipe], lag: u32) -> (Self, Vec<String>) {
        let (mut network, ids) = build_all(recipes);
        let is_plain = |recipe: &Recipe, make| recipe.make == make && recipe.is_proved(false);
        let groups = recipes
            .iter()
            .zip(&ids)
            .filter(|(recipe, _)| is_plain(recipe, Make::FrontendGroup));
        let group_ids: Vec<String> = groups.map(|(_, id)| id.clone()).collect();
        for (_, id) in recipes
            .iter()
            .zip(&ids)
            .filter(|(recipe, _)| is_plain(recipe, Make::Alb))
        {
            items(&mut network.enis).push(Eni {
                description: eni_description(id),
                requester: "amazon-elb".into(),
                requester_managed: true,
                interface_type: "interface".into(),
                group_ids: group_ids.clone(),
                ..scenes::eni(&format!("eni-of-{id}"))
            });
        }
        (
            Self {
                network,
                lag,
                fading: Vec::new(),
            },
            ids,
        )
    }

    fn carry_out(&mut self, deletion: &Deletion) {
        let (id, network) = (&deletion.id, &mut self.network);
        match deletion.remedy() {
            Remedy::DeleteLoadBalancer { .. } => self.fading.push((format!("eni-of-{id}"), self.lag)),
            Remedy::TerminateInstance(_) => {
                let instance = items(&mut network.instances)
                    .iter_mut()
                    .find(|instance| instance.id == *id)
                    .unwrap();
                instance.state = InstanceState::ShuttingDown;
                return self.fading.push((id.clone(), self.lag));
            }
            Remedy::DeleteSecurityGroup { .. } => {
                assert!(
                    network.enis.items().iter().all(|eni| !eni.group_ids.contains(id)),
                    "{id} is in use"
                );
            }
            _ => {}
        }
        self.remove(id);
    }

    fn remove(&mut self, id: &str) {
        let network = &mut self.network;
        items(&mut network.load_balancers).retain(|balancer| balancer.id != id);
        items(&mut network.target_groups).retain(|group| group.arn != id);
        items(&mut network.security_groups).retain(|group| group.id != id);
        items(&mut network.enis).retain(|eni| eni.id != id);
        items(&mut network.instances).retain(|instance| instance.id != id);
    }

    fn tick(&mut self) {
        for (id, steps) in std::mem::take(&mut self.fading) {
            if steps == 0 {
                self.remove(&id)
            } else {
                self.fading.push((id, steps - 1))
            }
        }
    }
}

fn prod() -> BTreeSet<String> {
    ["prod".to_owned()].into()
}

proptest! {
    #![proptest_config(scenes::seeded(200))]

    #[test]
    fn cleanup_deletes_only_the_dead_clusters_and_is_clear_only_when_all_of_it_is_gone(
        recipes in scenes::recipes(), lag in 0..5u32, alive_for in 0..4u64, deleting_for in 0..4u64, pause in 1..40u64,
    ) {
        // A node in an Auto Scaling group would show that something lives under the name.
        let runs_on = |recipe: &Recipe| {
            recipe.make == Make::KarpenterNode && matches!(recipe.twist, Twist::Held | Twist::Unmarked)
        };
        // An ENI that never comes loose is rightly waited for until the deadline.
        let stays_attached =
            |recipe: &Recipe| matches!(recipe.make, Make::CniEni | Make::BranchEni) && recipe.twist == Twist::Held;
        let recipes: Vec<Recipe> =
            recipes.into_iter().filter(|recipe| !runs_on(recipe) && !stays_attached(recipe)).collect();
        let (mut account, ids) = Account::new(&recipes, lag);
        let made = || recipes.iter().zip(&ids);
        let keep = made().filter(|(recipe, _)| recipe.twist == Twist::Kept).map(|(_, id)| id.clone()).collect();
        let mut sweep = Sweep::new(Job::Listed(prod()), Scope { keep, ..scope(false) }, false);
        let is_clear = (0..100).any(|step| {
            let status = [(alive_for, "ACTIVE"), (alive_for + deleting_for, "DELETING")]
                .into_iter()
                .find(|(until, _)| step < *until);
            let seen = snapshot(&account.network, status.map(|(_, status)| status));
            let turn = sweep.step(&seen, &Learned::default(), Duration::from_secs(step * pause)).unwrap();
            for deletion in &turn.due {
                let (recipe, _) = made().find(|(_, id)| **id == deletion.id).expect("Terraform's must stay");
                assert!(step > 0 && recipe.is_proved(false), "{recipe:?} at step {step}");
                assert!(status.is_none() || recipe.make == Make::CniEni, "{recipe:?} while {status:?}");
                account.carry_out(deletion);
            }
            assert!(status.is_none() || turn.verdict == Verdict::Blocked);
            let is_clear = turn.verdict == Verdict::Clear;
            if !is_clear {
                account.tick();
            }
            is_clear
        });
        prop_assert!(is_clear);
        let left: BTreeSet<&str> = account.network.resources().map(|resource| resource.id).collect();
        prop_assert!(made().all(|(recipe, id)| !recipe.is_proved(false) || !left.contains(id.as_str())));
        prop_assert!(left.iter().all(|id| !id.starts_with("eni-of-")), "{left:?}");
    }

}

#[test]
fn a_sweep_refuses_a_cluster_of_any_status_but_deleting() {
    let (network, _) = build_all(&[ours(Make::Alb)]);
    for status in ["ACTIVE", "CREATING", "UPDATING", "FAILED", "PENDING", "NEW"] {
        let mut sweep = Sweep::new(
            Job::Named {
                name: "prod".into(),
                previous: BTreeSet::new(),
            },
            scope(false),
            false,
        );
        let turn = sweep
            .step(&snapshot(&network, Some(status)), &Learned::default(), Duration::ZERO)
            .unwrap();
        assert_eq!(
            (turn.verdict, turn.teardown.refused.len(), turn.teardown.delete.len()),
            (Verdict::Settled, 1, 0)
        );
    }
}

#[test]
fn a_control_planes_eni_goes_only_after_a_minute_detached() {
    let mut network = scenes::terraforms();
    let (description, interface_type) = ("Amazon EKS prod".into(), "interface".into());
    items(&mut network.enis).push(Eni {
        description,
        interface_type,
        detached: true,
        ..scenes::eni("eni-1")
    });
    let mut sweep = Sweep::new(Job::Listed(prod()), scope(false), false);
    for (seconds, due) in [(0, 0), (59, 0), (60, 1)] {
        assert_eq!(
            sweep
                .step(
                    &snapshot(&network, None),
                    &Learned::default(),
                    Duration::from_secs(seconds)
                )
                .unwrap()
                .due
                .len(),
            due
        );
    }
}
