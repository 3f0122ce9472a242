//! Where node groups are configured and running, and how that differs from where they should be.

use std::collections::{BTreeMap, BTreeSet};

use crate::kinds::compute::{Compute, NodeGroup};
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::marks;
use crate::kinds::vpc::Subnet;
use crate::subnets::is_in_zone;

/// What Terraform appends to a `name_prefix`.
const GENERATED_SUFFIX_LENGTH: usize = 26;

pub type Zones = BTreeSet<String>;

pub struct Observed {
    pub cluster: String,
    pub groups: Vec<NodeGroup>,
    /// Those of the cluster's VPC.
    pub subnets: Vec<Subnet>,
    pub instances: Vec<Instance>,
}

/// The number of running nodes in each zone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Nodes(pub BTreeMap<String, usize>);

impl Nodes {
    fn of<'a>(instances: impl Iterator<Item = &'a Instance>) -> Self {
        let mut nodes = Self::default();
        for instance in instances {
            *nodes.0.entry(instance.zone.clone()).or_default() += 1;
        }
        nodes
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    pub fn zones(&self) -> Zones {
        self.0.keys().cloned().collect()
    }
}

/// Where one node group is.
#[derive(Debug)]
pub struct Placement {
    pub name: String,
    pub is_deleting: bool,
    /// The zone of each subnet; `None` if the subnet no longer exists.
    pub subnets: BTreeMap<String, Option<String>>,
    pub nodes: Nodes,
}

impl Placement {
    /// The zones of its subnets.
    pub fn zones(&self) -> Zones {
        self.subnets.values().flatten().cloned().collect()
    }
}

pub struct Overview {
    pub cluster: String,
    pub groups: Vec<Placement>,
    /// Those of no managed node group, such as Karpenter's.
    pub other_nodes: Nodes,
    pub notices: Vec<Notice>,
}

/// What may be a mistake, and may be meant.
#[derive(Debug, PartialEq, Eq)]
pub enum Notice {
    SameSubnets { groups: usize },
    OneZone { nodes: usize, zone: String },
}

#[derive(Debug)]
pub enum Mismatch {
    NoSuchGroup {
        name: String,
        expected: Zones,
        existing: Vec<String>,
    },
    Misplaced {
        group: Placement,
        expected: Zones,
        cause: Cause,
    },
    /// `zones` are those of the running nodes, or without any, those of the groups' subnets.
    TooFewZones {
        least: usize,
        zones: Zones,
        has_nodes: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    ExtraSubnets,
    WrongSubnets,
    StrayNodes,
    UnusedZone,
}

pub fn check(observed: &Observed, expected: &BTreeMap<String, Vec<String>>, min_zones: Option<usize>) -> Vec<Mismatch> {
    let groups = expected
        .iter()
        .flat_map(|(name, zones)| observed.check_named(name, zones));
    groups
        .chain(min_zones.and_then(|least| observed.check_spread(least)))
        .collect()
}

/// What stands before the suffix, if Terraform has appended one.
fn prefix_of(name: &str) -> Option<&str> {
    let (prefix, suffix) = name.split_at_checked(name.len().checked_sub(GENERATED_SUFFIX_LENGTH)?)?;
    suffix.chars().all(|c| c.is_ascii_hexdigit()).then_some(prefix)
}

/// Whether `name` is what the user wrote, or what Terraform made of that.
fn answers_to(name: &str, written: &str) -> bool {
    let is_written = |prefix: &str| prefix == written || prefix.strip_suffix('-') == Some(written);
    name == written || prefix_of(name).is_some_and(is_written)
}

/// With `create_before_destroy`, the group that an apply replaces is still there when that apply is checked.
/// Judging it would fail the very apply that mends its placement.
fn newest_of_each_name(mut groups: Vec<&NodeGroup>) -> Vec<&NodeGroup> {
    groups.sort_by_key(|group| (!Compute::from(*group).is_deleting(), group.created, group.name.clone()));
    let mut newest = BTreeMap::new();
    for group in groups {
        let name = prefix_of(&group.name).unwrap_or(&group.name);
        newest.insert(name.trim_end_matches('-'), group);
    }
    newest.into_values().collect()
}

fn cause_of_mismatch(group: &Placement, expected: &Zones) -> Option<Cause> {
    let configured = group.zones();
    let running = group.nodes.zones();
    if group.subnets.values().any(Option::is_none) || !configured.is_superset(expected) {
        Some(Cause::WrongSubnets)
    } else if configured != *expected {
        Some(Cause::ExtraSubnets)
    } else if !running.is_subset(expected) {
        Some(Cause::StrayNodes)
    } else if running.len() < expected.len().min(group.nodes.total()) {
        Some(Cause::UnusedZone)
    } else {
        None
    }
}

impl Observed {
    pub fn overview(&self) -> Overview {
        let mut groups: Vec<Placement> = self.groups.iter().map(|group| self.placement(group)).collect();
        groups.sort_by(|a, b| a.name.cmp(&b.name));

        let mut notices = Vec::new();
        let staying: Vec<&Placement> = groups.iter().filter(|group| !group.is_deleting).collect();
        if staying.len() > 1 && staying.iter().all(|group| group.subnets == staying[0].subnets) {
            notices.push(Notice::SameSubnets { groups: staying.len() });
        }
        for (zone, nodes) in Nodes::of(self.nodes()).0 {
            if nodes > 1 && nodes == self.nodes().count() {
                notices.push(Notice::OneZone { nodes, zone });
            }
        }

        let others = self
            .nodes()
            .filter(|node| !self.groups.iter().any(|group| is_node_of(group, node)));
        Overview {
            cluster: self.cluster.clone(),
            groups,
            other_nodes: Nodes::of(others),
            notices,
        }
    }

    fn nodes(&self) -> impl Iterator<Item = &Instance> {
        let is_node = |node: &&Instance| {
            node.state == InstanceState::Running && marks::claims(&node.tags).contains(self.cluster.as_str())
        };
        self.instances.iter().filter(is_node)
    }

    fn placement(&self, group: &NodeGroup) -> Placement {
        let mut subnets = BTreeMap::new();
        for id in &group.subnet_ids {
            let subnet = self.subnets.iter().find(|subnet| subnet.id == *id);
            subnets.insert(id.clone(), subnet.map(|subnet| subnet.zone.clone()));
        }
        Placement {
            name: group.name.clone(),
            is_deleting: Compute::from(group).is_deleting(),
            subnets,
            nodes: Nodes::of(self.nodes().filter(|node| is_node_of(group, node))),
        }
    }

    fn groups_called(&self, written: &str) -> Vec<&NodeGroup> {
        let by_name: Vec<&NodeGroup> = self
            .groups
            .iter()
            .filter(|group| answers_to(&group.name, written))
            .collect();
        if !by_name.is_empty() {
            return by_name;
        }
        // If a group of terraform-aws-modules/eks has a `name`, its key shows only in its launch template's name.
        let has_key = |group: &&NodeGroup| {
            let template = group.launch_template.as_deref();
            template.is_some_and(|template| answers_to(template, written))
        };
        self.groups.iter().filter(has_key).collect()
    }

    /// Takes a zone's name or its ID.
    fn zone_name(&self, zone: &str) -> String {
        let subnet = self.subnets.iter().find(|subnet| is_in_zone(zone, subnet));
        subnet.map_or_else(|| zone.to_lowercase(), |subnet| subnet.zone.clone())
    }

    fn check_named(&self, name: &str, zones: &[String]) -> Vec<Mismatch> {
        let expected: Zones = zones.iter().map(|zone| self.zone_name(zone)).collect();
        let groups = newest_of_each_name(self.groups_called(name));
        if groups.is_empty() {
            return vec![Mismatch::NoSuchGroup {
                name: name.into(),
                expected,
                existing: self.groups.iter().map(|group| group.name.clone()).collect(),
            }];
        }
        let mut mismatches = Vec::new();
        for group in groups {
            let group = self.placement(group);
            if let Some(cause) = cause_of_mismatch(&group, &expected) {
                let expected = expected.clone();
                mismatches.push(Mismatch::Misplaced { group, expected, cause });
            }
        }
        mismatches
    }

    /// Zones that an idle group could use do not make up for running nodes that share one.
    fn check_spread(&self, least: usize) -> Option<Mismatch> {
        let running = Nodes::of(self.nodes()).zones();
        let has_nodes = !running.is_empty();
        let zones: Zones = if has_nodes {
            running
        } else {
            self.groups
                .iter()
                .flat_map(|group| self.placement(group).zones())
                .collect()
        };
        if zones.len() >= least {
            return None;
        }
        Some(Mismatch::TooFewZones {
            least,
            zones,
            has_nodes,
        })
    }
}

fn is_node_of(group: &NodeGroup, node: &Instance) -> bool {
    node.tags.get(marks::NODE_GROUP) == Some(group.name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "web-20260101000000000000000001";
    const NEW: &str = "web-20260202000000000000000002";

    /// A group's name, the zones of its subnets, and those of its nodes. Each letter is a zone.
    type Group<'a> = (&'a str, &'a str, &'a str);

    fn letters(zones: &str) -> Vec<String> {
        zones.chars().map(String::from).collect()
    }

    /// The groups were made in the order given. A subnet has the name of its zone.
    fn cluster(groups: &[Group<'_>]) -> Observed {
        let subnet = |zone: &str| Subnet {
            id: zone.into(),
            zone: zone.into(),
            zone_id: format!("id-{zone}"),
            ..Default::default()
        };
        let mut observed = Observed {
            cluster: "prod".into(),
            groups: Vec::new(),
            subnets: ["a", "b", "c"].map(subnet).into(),
            instances: Vec::new(),
        };
        for (created, &(name, subnets, nodes)) in (0_u64..).zip(groups) {
            observed.groups.push(NodeGroup {
                name: name.into(),
                created: Some(created),
                subnet_ids: letters(subnets),
                ..Default::default()
            });
            let tags = [(marks::NODE_GROUP, name), (marks::NODE_GROUP_CLUSTER, "prod")];
            for zone in letters(nodes) {
                observed.instances.push(Instance {
                    zone,
                    tags: tags.into_iter().collect(),
                    ..Default::default()
                });
            }
        }
        observed
    }

    fn verdicts(observed: &Observed, name: &str, zones: &str) -> Vec<String> {
        let word = |mismatch: &Mismatch| match mismatch {
            Mismatch::Misplaced { cause, .. } => format!("{cause:?}"),
            Mismatch::NoSuchGroup { .. } => "NoSuchGroup".to_owned(),
            Mismatch::TooFewZones { .. } => "TooFewZones".to_owned(),
        };
        let expected = BTreeMap::from([(name.to_owned(), letters(zones))]);
        check(observed, &expected, None).iter().map(word).collect()
    }

    #[test]
    fn each_wrong_placement_gets_its_cause() {
        for (subnets, nodes, expected, cause) in [
            ("a", "a", "a", ""),
            ("ab", "a", "ab", ""),
            ("ab", "", "ab", ""),
            ("ab", "a", "a", "ExtraSubnets"),
            ("b", "", "a", "WrongSubnets"),
            ("az", "a", "a", "WrongSubnets"),
            ("a", "c", "a", "StrayNodes"),
            ("ab", "aa", "ab", "UnusedZone"),
        ] {
            let observed = cluster(&[(OLD, subnets, nodes)]);
            assert_eq!(
                verdicts(&observed, "web", expected).concat(),
                cause,
                "{subnets}, {nodes}"
            );
        }
    }

    #[test]
    fn a_zone_may_be_given_by_its_id() {
        let expected = BTreeMap::from([("web".to_owned(), vec!["ID-A".to_owned()])]);
        assert!(check(&cluster(&[(OLD, "a", "a")]), &expected, Some(1)).is_empty());
    }

    #[test]
    fn the_spread_counts_nodes_and_without_any_subnets() {
        for (nodes, is_enough) in [("ab", true), ("aa", false), ("", true)] {
            let mismatches = check(&cluster(&[(OLD, "ab", nodes)]), &BTreeMap::new(), Some(2));
            assert_eq!(mismatches.is_empty(), is_enough, "{nodes}");
        }
    }

    #[test]
    fn only_the_newest_group_of_a_name_is_judged() {
        for (older, newer) in [(OLD, NEW), ("web", NEW), (OLD, "web")] {
            let mut mended = cluster(&[(older, "ab", "b"), (newer, "a", "a")]);
            assert!(verdicts(&mended, "web", "a").is_empty(), "{older}, {newer}");
            mended.groups.reverse();
            assert!(verdicts(&mended, "web", "a").is_empty(), "{newer}, {older}");

            let broken = cluster(&[(older, "a", "a"), (newer, "ab", "b")]);
            assert_eq!(verdicts(&broken, "web", "a"), ["ExtraSubnets"], "{older}, {newer}");
        }
    }

    #[test]
    fn a_newer_group_hides_none_that_is_named_in_full_or_outlasts_it() {
        let mut observed = cluster(&[(OLD, "ab", "b"), (NEW, "a", "a")]);
        assert_eq!(verdicts(&observed, OLD, "a"), ["ExtraSubnets"]);
        observed.groups[1].status = "DELETING".into();
        assert_eq!(verdicts(&observed, "web", "a"), ["ExtraSubnets"]);
    }

    #[test]
    fn a_group_is_found_by_its_prefix_or_else_by_its_launch_template() {
        let mut observed = cluster(&[(OLD, "b", ""), ("api", "a", "")]);
        observed.groups[0].launch_template = Some("one-20260101000000000000000003".into());
        observed.groups[1].launch_template = Some("web".into());
        for (written, verdict) in [
            ("web", "WrongSubnets"),
            ("web-", "WrongSubnets"),
            ("one", "WrongSubnets"),
            ("api", ""),
            ("we", "NoSuchGroup"),
            ("on", "NoSuchGroup"),
        ] {
            assert_eq!(verdicts(&observed, written, "a").concat(), verdict, "{written}");
        }
    }

    #[test]
    fn the_overview_points_out_shared_subnets_and_a_single_zone() {
        let notices = |groups: &[Group<'_>]| cluster(groups).overview().notices;
        let same = || Notice::SameSubnets { groups: 2 };
        let one_zone = || Notice::OneZone {
            nodes: 2,
            zone: "a".into(),
        };
        assert_eq!(notices(&[("one", "ab", "a"), ("two", "ba", "a")]), [same(), one_zone()]);
        assert_eq!(notices(&[("one", "ab", "a"), ("two", "ab", "b")]), [same()]);
        assert_eq!(notices(&[("one", "ab", "aa")]), [one_zone()]);
        assert!(notices(&[("one", "a", "a"), ("two", "b", "b")]).is_empty());
        assert!(notices(&[("one", "ab", "a")]).is_empty());
        assert!(notices(&[]).is_empty());
    }

    #[test]
    fn nodes_outside_the_groups_count_towards_the_spread() {
        let mut observed = cluster(&[("one", "a", "aa"), ("gone", "b", "b")]);
        observed.groups.pop();
        let overview = observed.overview();
        assert_eq!(overview.other_nodes, Nodes(BTreeMap::from([("b".to_owned(), 1)])));
        assert!(overview.notices.is_empty());
    }
}
