//! Whole runs on random accounts, against a model of AWS in which things take their time to go.

use std::{collections::BTreeSet, time::Duration};

use proptest::prelude::*;

use super::{
    agreement::Verdict,
    sweep::{Job, Sweep},
    teardown::{Deletion, Step},
    why::{self, Question, Subject, SubjectKind},
};
use crate::base::shell::Shell;
use crate::model::{
    balancing::eni_description,
    network::{Eni, InstanceState},
    snapshot::{Located, Network},
};
use crate::scenes::{self, HERE, Make, Recipe, Twist, build_all, items, ours, scope, snapshot};

struct Account {
    network: Network,
    /// How many looks a deleted thing still shows in.
    lag: u32,
    fading: Vec<(String, u32)>,
}

impl Account {
    /// Gives each load balancer an ENI, which holds every frontend group of its cluster.
    fn new(recipes: &[Recipe], lag: u32) -> (Self, Vec<String>) {
        let (mut network, ids) = build_all(recipes);
        let is_plain = |recipe: &Recipe, make| recipe.make == make && recipe.is_proved(false);
        let groups = recipes.iter().zip(&ids).filter(|(recipe, _)| is_plain(recipe, Make::FrontendGroup));
        let group_ids: Vec<String> = groups.map(|(_, id)| id.clone()).collect();
        for (_, id) in recipes.iter().zip(&ids).filter(|(recipe, _)| is_plain(recipe, Make::Alb)) {
            items(&mut network.enis).push(Eni {
                description: eni_description(id),
                requester: "amazon-elb".into(),
                requester_managed: true,
                interface_type: "interface".into(),
                group_ids: group_ids.clone(),
                ..scenes::eni(&format!("eni-of-{id}"))
            });
        }
        (Self { network, lag, fading: Vec::new() }, ids)
    }

    fn carry_out(&mut self, Deletion { id, step, .. }: &Deletion) {
        let network = &mut self.network;
        match step {
            Step::DeleteLoadBalancer { .. } => self.fading.push((format!("eni-of-{id}"), self.lag)),
            Step::TerminateInstance => {
                let instance = items(&mut network.instances).iter_mut().find(|one| one.id == *id).unwrap();
                instance.state = InstanceState::ShuttingDown;
                return self.fading.push((id.clone(), self.lag));
            }
            Step::DeleteSecurityGroup { .. } => {
                assert!(network.enis.items().iter().all(|eni| !eni.group_ids.contains(id)), "{id} is in use");
            }
            _ => {}
        }
        self.remove(id);
    }

    fn remove(&mut self, id: &str) {
        let network = &mut self.network;
        items(&mut network.load_balancers).retain(|one| one.id != id);
        items(&mut network.target_groups).retain(|one| one.arn != id);
        items(&mut network.security_groups).retain(|one| one.id != id);
        items(&mut network.enis).retain(|one| one.id != id);
        items(&mut network.instances).retain(|one| one.id != id);
    }

    fn tick(&mut self) {
        for (id, looks) in std::mem::take(&mut self.fading) {
            if looks == 0 { self.remove(&id) } else { self.fading.push((id, looks - 1)) }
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
        let runs_on = |one: &Recipe| one.make == Make::KarpenterNode && matches!(one.twist, Twist::Held | Twist::Unmarked);
        // An ENI that never comes loose is rightly waited for until the deadline.
        let stays_attached = |one: &Recipe| matches!(one.make, Make::CniEni | Make::BranchEni) && one.twist == Twist::Held;
        let recipes: Vec<Recipe> = recipes.into_iter().filter(|one| !runs_on(one) && !stays_attached(one)).collect();
        let (mut account, ids) = Account::new(&recipes, lag);
        let made = || recipes.iter().zip(&ids);
        let keep = made().filter(|(recipe, _)| recipe.twist == Twist::Kept).map(|(_, id)| id.clone()).collect();
        let mut sweep = Sweep::new(Job::Listed(prod()), super::teardown::Scope { keep, ..scope(false) }, false);
        let is_clear = (0..100).any(|look| {
            let status = [(alive_for, "ACTIVE"), (alive_for + deleting_for, "DELETING")].into_iter().find(|(until, _)| look < *until);
            let seen = snapshot(&account.network, status.map(|(_, status)| status));
            let turn = sweep.look(&seen, Duration::from_secs(look * pause)).unwrap();
            for deletion in &turn.due {
                let (recipe, _) = made().find(|(_, id)| **id == deletion.id).expect("Terraform's must stay");
                assert!(look > 0 && recipe.is_proved(false), "{recipe:?} at look {look}");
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

    #[test]
    fn no_runnable_command_of_why_removes_what_is_kept_shared_or_a_live_clusters(recipes in scenes::recipes()) {
        let (mut network, ids) = build_all(&recipes);
        for balancer in network.load_balancers.items().to_vec() {
            let (description, requester) = (eni_description(&balancer.id), "amazon-elb".into());
            let id = format!("eni-{}", network.enis.items().len());
            items(&mut network.enis).push(Eni { description, requester, requester_managed: true, ..scenes::eni(&id) });
        }
        for instance in network.instances.items().to_vec() {
            let id = format!("eni-{}", network.enis.items().len());
            items(&mut network.enis).push(Eni { instance_id: Some(instance.id), ..scenes::eni(&id) });
        }
        let (subject, mut snapshot) = (Subject::new(SubjectKind::Vpc, HERE.into()), snapshot(&network, None));
        snapshot.subjects.insert(subject.key(), Some(Located::Vpc).into());

        let answer = why::explain(&Question { subjects: vec![subject], ..Question::default() }, &snapshot, &Shell::default());

        let must_stay = |one: &Recipe| one.cluster == "prod-2" || matches!(one.twist, Twist::Shared | Twist::KeepTag);
        for line in answer.lines.iter().filter(|line| line.is_runnable()) {
            let harmed = recipes.iter().zip(&ids).find(|(recipe, id)| must_stay(recipe) && line.command.contains(*id));
            prop_assert!(harmed.is_none() && !line.command.contains("--cluster-name prod-2"), "{harmed:?}: {}", line.command);
        }
        prop_assert_eq!(answer.status, why::Status::Blocked);
    }
}

#[test]
fn a_sweep_refuses_a_cluster_of_any_status_but_deleting() {
    let (network, _) = build_all(&[ours(Make::Alb)]);
    for status in ["ACTIVE", "CREATING", "UPDATING", "FAILED", "PENDING", "NEW"] {
        let mut sweep = Sweep::new(Job::Named { name: "prod".into(), previous: BTreeSet::new() }, scope(false), false);
        let turn = sweep.look(&snapshot(&network, Some(status)), Duration::ZERO).unwrap();
        assert_eq!((turn.verdict, turn.teardown.refused.len(), turn.teardown.delete.len()), (Verdict::Settled, 1, 0));
    }
}

#[test]
fn a_control_planes_eni_goes_only_after_a_minute_detached() {
    let mut network = scenes::terraforms();
    let (description, interface_type) = ("Amazon EKS prod".into(), "interface".into());
    items(&mut network.enis).push(Eni { description, interface_type, detached: true, ..scenes::eni("eni-1") });
    let mut sweep = Sweep::new(Job::Listed(prod()), scope(false), false);
    for (seconds, due) in [(0, 0), (59, 0), (60, 1)] {
        assert_eq!(sweep.look(&snapshot(&network, None), Duration::from_secs(seconds)).unwrap().due.len(), due);
    }
}
