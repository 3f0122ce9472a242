//! Proof that a cluster is being destroyed.
//!
//! Terraform does not tell a hook why it fired: `count = 0`, `-replace` and `-target` all look like a destroy.
//! So the hook changes nothing until it has seen Terraform take the cluster's compute away.

use std::collections::BTreeSet;
use std::time::Duration;

use super::unmanaged::ManagedCompute;
use crate::base::fact::Gap;
use crate::kinds::cluster::Cluster;
use crate::kinds::compute::Compute;
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::{ResourceKind, marks};
use crate::patience::count_workloads;
use crate::snapshot::ClusterContents;
use crate::terminating::terminating;

/// Longer than cleanup's grace, for which a stuck Helm release holds the node groups back.
pub const DEFAULT_PATIENCE: Duration = Duration::from_secs(90);
/// Without `create_before_destroy`, a replacement is made only after the old node group has gone,
/// and looks like a destroy until then. The provider takes up to ten seconds to notice, and then asks at once.
pub const REPLACEMENT_WINDOW: Duration = Duration::from_secs(45);
/// Terraform deletes it before the node groups, and a cluster that is meant to stay rarely loses it.
const DNS_ADDON: &str = "coredns";

type Key = (ResourceKind, String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Evidence {
    Proved,
    /// These are Terraform's, and still there. With none, a replacement may yet appear.
    Pending(Vec<Key>),
    Lacking(NoProof),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoProof {
    NoCompute,
    NewCompute(Key),
    /// These are Terraform's, and nothing is deleting them.
    ComputeStays {
        staying: Vec<Key>,
        others_went: bool,
    },
    AddonsStay,
    /// Auto Mode or self-managed nodes can serve without any node group.
    OtherCompute,
    Unread(Gap),
    OutOfTime(Duration),
}

#[derive(Debug, Clone)]
pub struct Dismantling {
    managed: ManagedCompute,
    patience: Duration,
    /// Everything that the first snapshot had and no later one has missed. Anything else is new.
    known: BTreeSet<Key>,
    terraforms: BTreeSet<Key>,
    first_addons: Vec<String>,
    fewest_addons: usize,
    fewest_workloads: usize,
    /// By UID.
    terminating: BTreeSet<String>,
    last_activity: Duration,
    gone_since: Option<Duration>,
}

impl Dismantling {
    pub fn begin(
        contents: &ClusterContents,
        managed: &ManagedCompute,
        patience: Duration,
        now: Duration,
    ) -> Result<Self, Gap> {
        let compute = contents.compute()?;
        Ok(Self {
            managed: managed.clone(),
            patience,
            known: compute.iter().map(Compute::key).collect(),
            terraforms: compute
                .iter()
                .filter(|compute| managed.covers(compute))
                .map(Compute::key)
                .collect(),
            first_addons: contents.addons.get()?.clone(),
            fewest_addons: usize::MAX,
            fewest_workloads: usize::MAX,
            terminating: BTreeSet::new(),
            last_activity: now,
            gone_since: None,
        })
    }

    /// A node group or Fargate profile that is being made shows that the cluster is meant to stay.
    pub fn new_compute(&mut self, contents: &ClusterContents) -> Result<Option<Key>, Gap> {
        let compute = contents.compute()?;
        let new = compute
            .iter()
            .find(|compute| compute.status == "CREATING" || !self.known.contains(&compute.key()));
        self.known
            .retain(|key| compute.iter().any(|compute| compute.key() == *key));
        Ok(new.map(Compute::key))
    }

    pub fn step(&mut self, contents: &ClusterContents, now: Duration) -> Result<Evidence, Gap> {
        if self.terraforms.is_empty() {
            return Ok(Evidence::Lacking(NoProof::NoCompute));
        }
        if let Some(new) = self.new_compute(contents)? {
            return Ok(Evidence::Lacking(NoProof::NewCompute(new)));
        }
        let mut remaining = contents.compute()?;
        remaining.retain(|compute| self.managed.covers(compute));
        if remaining.is_empty() {
            return self.after_the_last(contents, now);
        }
        let has_activity = self.record_activity(contents)?;
        if has_activity || remaining.iter().any(Compute::is_deleting) {
            self.last_activity = now;
        }
        let staying: Vec<Key> = remaining.iter().map(Compute::key).collect();
        if now - self.last_activity < self.patience || remaining.iter().any(Compute::is_deleting) {
            return Ok(Evidence::Pending(staying));
        }
        let others_went = staying.len() < self.terraforms.len();
        Ok(Evidence::Lacking(NoProof::ComputeStays { staying, others_went }))
    }

    fn after_the_last(&mut self, contents: &ClusterContents, now: Duration) -> Result<Evidence, Gap> {
        let gone_since = *self.gone_since.get_or_insert(now);
        if now - gone_since < REPLACEMENT_WINDOW {
            return Ok(Evidence::Pending(Vec::new()));
        }
        // A move to Karpenter deletes the last node group too, in a cluster that goes on serving. It leaves the
        // add-ons, which a destroy does not.
        let addons = contents.addons.get()?;
        let all_stay = self.first_addons.iter().all(|addon| addons.contains(addon));
        if all_stay && addons.iter().any(|addon| addon == DNS_ADDON) {
            return Ok(Evidence::Lacking(NoProof::AddonsStay));
        }
        Ok(Evidence::Proved)
    }

    /// Returns whether Terraform is still busy with the add-ons and Helm releases that go before the node groups.
    fn record_activity(&mut self, contents: &ClusterContents) -> Result<bool, Gap> {
        let addons = contents.addons.get()?.len();
        let mut has_activity = addons < self.fewest_addons;
        self.fewest_addons = addons.min(self.fewest_addons);
        if !contents.objects.is_empty() {
            let workloads = count_workloads(contents);
            has_activity |= workloads < self.fewest_workloads;
            self.fewest_workloads = workloads.min(self.fewest_workloads);
        }
        for object in terminating(contents)
            .into_iter()
            .filter(|object| object.namespace.is_some())
        {
            has_activity |= self.terminating.insert(object.uid.clone());
        }
        Ok(has_activity)
    }
}

/// Whether the cluster can go on serving without node groups, as after a move to Auto Mode or to self-managed nodes.
pub fn has_other_compute(cluster: &Cluster, instances: &[Instance]) -> bool {
    let is_self_managed_node = |instance: &Instance| {
        instance.state == InstanceState::Running
            && instance.tags.has(marks::AUTO_SCALING_GROUP)
            && !instance.tags.has(marks::NODE_GROUP)
            && marks::claims(&instance.tags).contains(cluster.name.as_str())
    };
    cluster.has_auto_mode || instances.iter().any(is_self_managed_node)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kinds::object::{Object, ObjectKind};
    use crate::scenes;

    /// The second of the first step that decides, and what it decides. Each state holds until the next one's second.
    fn outcome(managed: Option<&str>, states: &[(u64, ClusterContents)]) -> (u64, String) {
        let managed = ManagedCompute {
            node_groups: managed.map(|prefix| vec![prefix.into()]),
            fargate_profiles: None,
        };
        let mut dismantling = Dismantling::begin(&states[0].1, &managed, DEFAULT_PATIENCE, Duration::ZERO).unwrap();
        for second in 0..2000 {
            let (_, contents) = states.iter().rfind(|(since, _)| *since <= second).unwrap();
            let word = match dismantling.step(contents, Duration::from_secs(second)).unwrap() {
                Evidence::Pending(_) => continue,
                Evidence::Proved => "Proved".into(),
                Evidence::Lacking(why) => format!("{why:?}"),
            };
            return (second, word.split([' ', '(']).next().unwrap().into());
        }
        panic!("it never decides");
    }

    #[test]
    fn only_the_end_of_all_of_terraforms_compute_is_proof() {
        type Case<'a> = (&'a str, Option<&'a str>, &'a [(u64, &'a str)], (u64, &'a str));
        let cases: [Case; 14] = [
            (
                "a destroy",
                None,
                &[(0, "a=ACTIVE"), (20, "a=DELETING"), (600, "")],
                (645, "Proved"),
            ),
            (
                "Fargate too",
                None,
                &[(0, "a=DELETING fargate=DELETING"), (9, "fargate=DELETING"), (99, "")],
                (144, "Proved"),
            ),
            (
                "a stranger stays",
                Some("a-"),
                &[(0, "a-1=DELETING eksctl=ACTIVE"), (9, "eksctl=ACTIVE")],
                (54, "Proved"),
            ),
            (
                "count = 0, -replace or a target of CoreDNS",
                None,
                &[(0, "a=ACTIVE")],
                (90, "ComputeStays"),
            ),
            (
                "a target of one among several",
                None,
                &[(0, "a=DELETING b=ACTIVE"), (9, "b=ACTIVE")],
                (98, "ComputeStays"),
            ),
            (
                "a Fargate profile stays",
                Some("a"),
                &[(0, "a=DELETING fargate=ACTIVE"), (9, "fargate=ACTIVE")],
                (98, "ComputeStays"),
            ),
            (
                "a failed deletion",
                None,
                &[(0, "a=DELETING"), (9, "a=DELETE_FAILED")],
                (98, "ComputeStays"),
            ),
            (
                "create before destroy",
                None,
                &[(0, "a=ACTIVE"), (3, "a=ACTIVE b=CREATING")],
                (3, "NewCompute"),
            ),
            (
                "the same, begun before the hook",
                Some("a"),
                &[(0, "a=ACTIVE b=CREATING")],
                (0, "NewCompute"),
            ),
            (
                "destroy before create",
                None,
                &[(0, "a=DELETING"), (300, ""), (344, "b=CREATING")],
                (344, "NewCompute"),
            ),
            (
                "the same, under one name",
                None,
                &[(0, "a=DELETING"), (300, ""), (310, "a=ACTIVE")],
                (310, "NewCompute"),
            ),
            (
                "the same, under an unlisted name",
                Some("a"),
                &[(0, "a=DELETING"), (9, "b=ACTIVE")],
                (9, "NewCompute"),
            ),
            ("Auto Mode", None, &[(0, "")], (0, "NoCompute")),
            (
                "only a stranger",
                Some("a"),
                &[(0, "eksctl=DELETING")],
                (0, "NoCompute"),
            ),
        ];
        for (case, managed, states, (second, word)) in cases {
            let states: Vec<_> = states
                .iter()
                .map(|(since, words)| (*since, scenes::compute(words)))
                .collect();
            assert_eq!(outcome(managed, &states), (second, word.into()), "{case}");
        }
    }

    #[test]
    fn a_cluster_that_keeps_its_addons_is_not_going() {
        let with = |words, addons: &str| ClusterContents {
            addons: addons.split_whitespace().map(str::to_owned).collect::<Vec<_>>().into(),
            ..scenes::compute(words)
        };
        for (before, after, word) in [
            ("coredns vpc-cni", "coredns vpc-cni", "AddonsStay"),
            ("coredns vpc-cni", "", "Proved"),
            ("aws-guardduty-agent", "aws-guardduty-agent", "Proved"),
        ] {
            assert_eq!(
                outcome(None, &[(0, with("a=DELETING", before)), (9, with("", after))]).1,
                word,
                "{after}"
            );
        }
    }

    #[test]
    fn auto_mode_and_self_managed_nodes_can_serve_on() {
        let cluster = Cluster {
            name: "prod".into(),
            ..Cluster::default()
        };
        let node = |keys: &[&str]| Instance {
            tags: keys.iter().map(|key| (*key, "owned")).collect(),
            ..Instance::default()
        };
        let (own, in_group) = ("kubernetes.io/cluster/prod", marks::AUTO_SCALING_GROUP);
        assert!(has_other_compute(
            &Cluster {
                has_auto_mode: true,
                ..cluster.clone()
            },
            &[]
        ));
        assert!(has_other_compute(&cluster, &[node(&[own, in_group])]));
        let others = [
            node(&[own]),
            node(&[in_group]),
            node(&[own, in_group, marks::NODE_GROUP]),
        ];
        assert!(!has_other_compute(&cluster, &others));
    }

    #[test]
    fn each_helm_release_that_goes_renews_the_wait() {
        let with_services = |count| {
            let services = vec![scenes::object(ObjectKind::Service, "a/b", json!({})); count];
            ClusterContents {
                objects: [(ObjectKind::Service, services.into())].into(),
                ..scenes::compute("a=ACTIVE")
            }
        };
        let states = [
            (0, scenes::compute("a=ACTIVE")),
            (1, with_services(3)),
            (80, with_services(2)),
        ];
        assert_eq!(outcome(None, &states), (170, "ComputeStays".into()));
    }

    #[test]
    fn a_stuck_helm_release_renews_the_wait_once() {
        let ingress = Object {
            deleting: true,
            finalizers: vec!["x".into()],
            ..scenes::object(ObjectKind::Ingress, "a/b", json!({}))
        };
        let stuck = ClusterContents {
            objects: [(ObjectKind::Ingress, vec![ingress].into())].into(),
            ..scenes::compute("a=ACTIVE")
        };
        assert_eq!(
            outcome(None, &[(0, scenes::compute("a=ACTIVE")), (80, stuck)]),
            (170, "ComputeStays".into())
        );
    }
}
