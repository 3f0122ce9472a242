//! What `unmoor subnets placement` says.

use serde::Serialize;
use serde_json::{Value, json};
use unmoor_core::base::error::Result;
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text;
use unmoor_core::placement::{Cause, Mismatch, Nodes, Notice, Overview, Placement, Zones};

use super::outcome::Outcome;

/// Nothing was expected, so nothing fails: groups that share their subnets are often meant to.
pub fn overview(overview: &Overview, as_json: bool) -> Result<Outcome> {
    if as_json {
        let document = json!({
            "node_groups": overview.groups.iter().map(group_as_json).collect::<Vec<_>>(),
            "other_nodes": overview.other_nodes.0,
            "notices": overview.notices.iter().map(notice_as_json).collect::<Vec<_>>(),
        });
        return Outcome::json(Exit::Done, &document);
    }
    let mut lines = Vec::new();
    if overview.groups.is_empty() {
        lines.push(format!("Cluster {} has no managed node group.", overview.cluster));
    }
    for group in &overview.groups {
        let status = if group.is_deleting { " (being deleted)" } else { "" };
        lines.push(format!("Node group {}{status}", group.name));
        for (id, zone) in &group.subnets {
            lines.push(match zone {
                Some(zone) => format!("  subnet: {id} in {zone}"),
                None => format!("  subnet: {id}, which no longer exists"),
            });
        }
        lines.push(format!("  running nodes: {}", nodes_by_zone(&group.nodes)));
    }
    if overview.other_nodes.total() > 0 {
        lines.push(format!("Other running nodes: {}", nodes_by_zone(&overview.other_nodes)));
    }
    for each in &overview.notices {
        lines.push(format!("\n{}", notice(each)));
    }
    Ok(Outcome::text(Exit::Done, &lines.join("\n")))
}

fn nodes_by_zone(nodes: &Nodes) -> String {
    if nodes.total() == 0 {
        return "none".into();
    }
    let counts = nodes.0.iter().map(|(zone, count)| format!("{count} in {zone}"));
    text::some_of(counts, usize::MAX)
}

fn notice(notice: &Notice) -> String {
    match notice {
        Notice::SameSubnets { groups } => format!(
            "All {groups} node groups have the same subnets.\n  \
             If each should have its own, check that its key is `subnet_ids`: \
             terraform-aws-modules/eks ignores `subnets`."
        ),
        Notice::OneZone { nodes, zone } => format!(
            "All {nodes} running nodes are in {zone}.\n  \
             To spread them, give each zone a node group of its own, with at least one node."
        ),
    }
}

fn group_as_json(group: &Placement) -> Value {
    json!({"name": group.name, "deleting": group.is_deleting, "subnets": group.subnets, "nodes": group.nodes.0})
}

fn notice_as_json(found: &Notice) -> Value {
    let kind = match found {
        Notice::SameSubnets { .. } => "same-subnets",
        Notice::OneZone { .. } => "one-zone",
    };
    json!({"kind": kind, "message": notice(found)})
}

pub fn checked(cluster: &str, mismatches: &[Mismatch], as_json: bool) -> Result<Outcome> {
    let exit = if mismatches.is_empty() {
        Exit::Done
    } else {
        Exit::Blocked
    };
    if as_json {
        let explained: Vec<Explanation> = mismatches.iter().map(explain).collect();
        return Outcome::json(exit, &json!({"ok": mismatches.is_empty(), "mismatches": explained}));
    }
    Ok(Outcome::text(exit, &report(cluster, mismatches)))
}

pub fn report(cluster: &str, mismatches: &[Mismatch]) -> String {
    if mismatches.is_empty() {
        return format!("The nodes of cluster {cluster} are placed as expected.");
    }
    let paragraphs: Vec<String> = mismatches.iter().map(|mismatch| explain(mismatch).text()).collect();
    paragraphs.join("\n")
}

#[derive(Serialize)]
struct Explanation {
    /// `None` for the cluster as a whole.
    group: Option<String>,
    expected: String,
    found: String,
    cause: &'static str,
    fix: String,
}

impl Explanation {
    fn text(&self) -> String {
        let Self {
            group,
            expected,
            found,
            cause,
            fix,
        } = self;
        let subject = match group {
            Some(group) => format!("Node group {group}"),
            None => "The cluster".to_owned(),
        };
        format!("{subject}\n  expected: {expected}\n  found: {found}\n  likely cause: {cause}\n  fix: {fix}")
    }
}

fn explain(mismatch: &Mismatch) -> Explanation {
    match mismatch {
        Mismatch::NoSuchGroup {
            name,
            expected,
            existing,
        } => {
            let names = if existing.is_empty() {
                "none".to_owned()
            } else {
                text::some_of(existing, 20)
            };
            Explanation {
                group: Some(name.clone()),
                expected: show(expected),
                found: format!("no such node group; the cluster has {names}"),
                cause: "the name is misspelt, or the group has not been created",
                fix: "use the name that EKS shows".into(),
            }
        }
        Mismatch::Misplaced { group, expected, cause } => {
            let (cause, fix) = cause_and_fix(*cause, expected);
            Explanation {
                group: Some(group.name.clone()),
                expected: show(expected),
                found: whereabouts(group),
                cause,
                fix,
            }
        }
        Mismatch::TooFewZones {
            least,
            zones,
            has_nodes,
        } => {
            let what = if *has_nodes {
                "running nodes"
            } else {
                "no running nodes, and subnets"
            };
            Explanation {
                group: None,
                expected: format!("nodes in at least {}", text::count(*least, "zone")),
                found: format!("{what} in {}", show(zones)),
                cause: "groups that share subnets each choose a zone on their own, and can all choose the same one",
                fix: "give each zone a node group of its own, with at least one node".into(),
            }
        }
    }
}

fn cause_and_fix(cause: Cause, expected: &Zones) -> (&'static str, String) {
    let set_subnets = format!(
        "set the group's subnet_ids to subnets in {} only (this replaces the group)",
        show(expected)
    );
    match cause {
        Cause::ExtraSubnets => (
            "the group was given every subnet, as when `subnet_ids` is misspelt (`subnets`) and the module ignores it",
            set_subnets,
        ),
        Cause::WrongSubnets => (
            "the group's subnets were picked by position or from the wrong list",
            set_subnets,
        ),
        Cause::StrayNodes => (
            "the Auto Scaling group's subnets were changed outside EKS",
            "restore its subnets, then replace the stray nodes".into(),
        ),
        Cause::UnusedZone => (
            "a zone had no capacity for the instance type, or no free addresses",
            "add instance types, or use one node group per zone".into(),
        ),
    }
}

fn whereabouts(group: &Placement) -> String {
    let mut configured = group.zones();
    for (id, zone) in &group.subnets {
        if zone.is_none() {
            configured.insert(format!("(missing {id})"));
        }
    }
    let nodes = text::count(group.nodes.total(), "running node");
    let mut found = format!("subnets in {}; {nodes}", show(&configured));
    if group.nodes.total() > 0 {
        found += &format!(" in {}", show(&group.nodes.zones()));
    }
    found
}

fn show(zones: &Zones) -> String {
    if zones.is_empty() {
        "no zone".into()
    } else {
        text::some_of(zones, usize::MAX)
    }
}
