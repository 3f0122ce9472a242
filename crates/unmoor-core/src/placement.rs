//! Compares where node groups should be with where they are configured and running.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::base::text;
use crate::kinds::compute::NodeGroup;
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::marks;
use crate::kinds::vpc::Subnet;
use crate::subnets::is_in_zone;

/// What Terraform appends to a `name_prefix`.
const GENERATED_SUFFIX_LENGTH: usize = 26;

pub struct Observed {
    pub cluster: String,
    pub groups: Vec<NodeGroup>,
    /// Those of the cluster's VPC.
    pub subnets: Vec<Subnet>,
    pub instances: Vec<Instance>,
}

#[derive(Debug, Serialize)]
pub struct Mismatch {
    /// `None` for the cluster as a whole.
    group: Option<String>,
    expected: String,
    found: String,
    cause: &'static str,
    fix: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            group,
            expected,
            found,
            cause,
            fix,
        } = self;
        let subject = group
            .as_ref()
            .map_or("The cluster".into(), |group| format!("Node group {group}"));
        write!(
            formatter,
            "{subject}\n  expected: {expected}\n  found: {found}\n  likely cause: {cause}\n  fix: {fix}"
        )
    }
}

type Zones = BTreeSet<String>;

fn show(zones: &Zones) -> String {
    if zones.is_empty() {
        "no zone".into()
    } else {
        text::some_of(zones, usize::MAX)
    }
}

pub fn check(observed: &Observed, expected: &BTreeMap<String, Vec<String>>, min_zones: Option<usize>) -> Vec<Mismatch> {
    let groups = expected
        .iter()
        .flat_map(|(name, zones)| observed.check_named(name, zones));
    groups
        .chain(min_zones.and_then(|least| observed.check_spread(least)))
        .collect()
}

impl Observed {
    fn nodes(&self) -> impl Iterator<Item = &Instance> {
        let is_node = |node: &&Instance| {
            node.state == InstanceState::Running && marks::claims(&node.tags).contains(self.cluster.as_str())
        };
        self.instances.iter().filter(is_node)
    }

    fn configured_zones(&self, group: &NodeGroup) -> Zones {
        let zone = |id: &String| {
            self.subnets
                .iter()
                .find(|subnet| subnet.id == *id)
                .map(|subnet| subnet.zone.clone())
        };
        group
            .subnet_ids
            .iter()
            .map(|id| zone(id).unwrap_or_else(|| format!("(missing {id})")))
            .collect()
    }

    fn check_named(&self, name: &str, zones: &[String]) -> Vec<Mismatch> {
        let zone_name = |zone: &String| {
            self.subnets
                .iter()
                .find(|subnet| is_in_zone(zone, subnet))
                .map(|subnet| subnet.zone.clone())
        };
        let expected: Zones = zones
            .iter()
            .map(|zone| zone_name(zone).unwrap_or_else(|| zone.to_lowercase()))
            .collect();
        let has_generated_name = |group: &&NodeGroup| {
            let suffix = group
                .name
                .strip_prefix(name)
                .map(|rest| rest.strip_prefix('-').unwrap_or(rest));
            suffix.is_some_and(|suffix| {
                suffix.len() == GENERATED_SUFFIX_LENGTH && suffix.chars().all(|c| c.is_ascii_hexdigit())
            })
        };
        let groups: Vec<_> = match self.groups.iter().find(|group| group.name == name) {
            Some(exact) => vec![exact],
            None => self.groups.iter().filter(has_generated_name).collect(),
        };
        if groups.is_empty() {
            let names = text::some_of(self.groups.iter().map(|group| &group.name), 20);
            return vec![Mismatch {
                group: Some(name.into()),
                expected: show(&expected),
                found: format!(
                    "no such node group; the cluster has {}",
                    if names.is_empty() { "none" } else { &names }
                ),
                cause: "the name is misspelt, or the group has not been created",
                fix: "use the name that EKS shows".into(),
            }];
        }
        groups
            .into_iter()
            .filter_map(|group| self.check_group(group, &expected))
            .collect()
    }

    fn check_group(&self, group: &NodeGroup, expected: &Zones) -> Option<Mismatch> {
        let configured = self.configured_zones(group);
        let nodes: Vec<_> = self
            .nodes()
            .filter(|node| node.tags.get(marks::NODE_GROUP) == Some(&group.name))
            .collect();
        let running: Zones = nodes.iter().map(|node| node.zone.clone()).collect();
        let set_subnets = || {
            format!(
                "set the group's subnet_ids to subnets in {} only (this replaces the group)",
                show(expected)
            )
        };
        let (cause, fix) = if configured != *expected && configured.is_superset(expected) {
            (
                "the group was given every subnet, as when `subnet_ids` is misspelt (`subnets`) \
                 and the module ignores it",
                set_subnets(),
            )
        } else if configured != *expected {
            (
                "the group's subnets were picked by position or from the wrong list",
                set_subnets(),
            )
        } else if !running.is_subset(expected) {
            (
                "the Auto Scaling group's subnets were changed outside EKS",
                "restore its subnets, then replace the stray nodes".into(),
            )
        } else if running.len() < expected.len().min(nodes.len()) {
            (
                "a zone had no capacity for the instance type, or no free addresses",
                "add instance types, or use one node group per zone".into(),
            )
        } else {
            return None;
        };
        let placed = if nodes.is_empty() {
            String::new()
        } else {
            format!(" in {}", show(&running))
        };
        let found = format!(
            "subnets in {}; {}{placed}",
            show(&configured),
            text::count(nodes.len(), "running node")
        );
        Some(Mismatch {
            group: Some(group.name.clone()),
            expected: show(expected),
            found,
            cause,
            fix,
        })
    }

    /// Zones that an idle group could use do not make up for running nodes that share one.
    fn check_spread(&self, least: usize) -> Option<Mismatch> {
        let running: Zones = self.nodes().map(|node| node.zone.clone()).collect();
        let (what, zones) = if running.is_empty() {
            let configured: Zones = self
                .groups
                .iter()
                .flat_map(|group| self.configured_zones(group))
                .collect();
            ("no running nodes, and subnets", configured)
        } else {
            ("running nodes", running)
        };
        (zones.len() < least).then(|| Mismatch {
            group: None,
            expected: format!("nodes in at least {}", text::count(least, "zone")),
            found: format!("{what} in {}", show(&zones)),
            cause: "groups that share subnets each choose a zone on their own, and can all choose the same one",
            fix: "give each zone a node group of its own, with at least one node".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn causes(subnets: &[&str], nodes: &[&str], expected: &[&str], min_zones: Option<usize>) -> Vec<&'static str> {
        let name = "web-20260101000000000000000001";
        let subnet = |zone: &str| Subnet {
            id: zone.into(),
            zone: zone.into(),
            zone_id: format!("id-{zone}"),
            ..Default::default()
        };
        let tags = [(marks::NODE_GROUP, name), (marks::NODE_GROUP_CLUSTER, "prod")];
        let node = |zone: &&str| Instance {
            zone: zone.to_string(),
            tags: tags.into_iter().collect(),
            ..Default::default()
        };
        let strings = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
        let observed = Observed {
            cluster: "prod".into(),
            groups: vec![NodeGroup {
                name: name.into(),
                subnet_ids: strings(subnets),
                ..Default::default()
            }],
            subnets: ["a", "b", "c"].map(subnet).into(),
            instances: nodes.iter().map(node).collect(),
        };
        let mismatches = check(&observed, &[("web".into(), strings(expected))].into(), min_zones);
        mismatches.iter().map(|mismatch| &mismatch.cause[..25]).collect()
    }

    #[test]
    fn right_placements_pass() {
        assert!(causes(&["a"], &["a"], &["ID-A"], Some(1)).is_empty());
        assert!(causes(&["a", "b"], &["a"], &["a", "b"], None).is_empty());
        assert!(causes(&["a", "b"], &[], &["a", "b"], Some(2)).is_empty());
    }

    #[test]
    fn each_wrong_placement_gets_its_cause() {
        assert_eq!(causes(&["a", "b"], &["a"], &["a"], None), ["the group was given every"]);
        assert_eq!(causes(&["b"], &[], &["a"], None), ["the group's subnets were "]);
        assert_eq!(causes(&["a"], &["c"], &["a"], None), ["the Auto Scaling group's "]);
        assert_eq!(
            causes(&["a", "b"], &["a", "a"], &["a", "b"], Some(2)),
            ["a zone had no capacity fo", "groups that share subnets"]
        );
    }
}
