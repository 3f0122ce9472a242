//! A forecast as text, JSON or Markdown.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Gap;
use unmoor_core::base::text;
use unmoor_core::forecast::{Change, Fate, Forecast, HookOutlook, Stranger, Trouble, Unchecked, What};
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::teardown::{Entry, Lock, Reason};
use unmoor_core::why::Finding;

use super::markdown::escape;
use super::outcome::Outcome;
use super::reasons;
use super::why::{Format, words};

/// Under one heading. An issue or a comment on GitHub holds 65,536 characters.
const MOST_LINES: usize = 30;
const MOST_HELD: usize = 3;

/// A heading, and the lines under it.
type Section = (String, Vec<String>);

pub fn outcome(forecast: &Forecast, format: Format) -> Result<Outcome> {
    let exit = forecast.status().exit();
    match format {
        Format::Json => Outcome::json(exit, &document(forecast)),
        Format::Markdown => Ok(Outcome::text(exit, &markdown(forecast))),
        Format::Text | Format::Mermaid => Ok(Outcome::text(exit, &plain(forecast))),
    }
}

fn plain(forecast: &Forecast) -> String {
    let mut output = format!("{} {}\n", headline(forecast), summary(forecast));
    for (heading, lines) in sections(forecast) {
        output += &format!("\n{}:\n", text::one_line(&heading));
        for line in shown(&lines) {
            output += &format!("  {line}\n");
        }
    }
    output
}

fn markdown(forecast: &Forecast) -> String {
    let headline = headline(forecast).trim_end_matches('.');
    let mut output = format!("## {headline}\n\n{}\n", summary(forecast));
    for (heading, lines) in sections(forecast) {
        output += &format!("\n**{}**\n\n", escape(&text::one_line(&heading)));
        for line in shown(&lines) {
            output += &format!("- {}\n", escape(&line));
        }
    }
    output
}

fn shown(lines: &[String]) -> Vec<String> {
    let mut shown: Vec<String> = lines.iter().take(MOST_LINES).map(|line| text::one_line(line)).collect();
    if lines.len() > MOST_LINES {
        shown.push(format!("and {} more; --json lists all", lines.len() - MOST_LINES));
    }
    shown
}

fn document(forecast: &Forecast) -> Value {
    let of_hook = |hook: &HookOutlook| {
        let troubles: Vec<String> = hook.troubles.iter().map(trouble).collect();
        json!({"address": hook.address, "fails": hook.fails, "troubles": troubles})
    };
    let hooks: Vec<Value> = forecast.hooks.iter().map(of_hook).collect();
    let strangers: Vec<Value> = forecast.strangers.iter().map(record).collect();
    let not_checked = not_checked(forecast);
    json!({"status": forecast.status(), "hooks": hooks, "strangers": strangers, "not_checked": not_checked})
}

fn record(stranger: &Stranger) -> Value {
    let (fate, by) = match &stranger.fate {
        Fate::Removed(hook) => ("removed", Some(hook)),
        Fate::GoesByItself => ("goes", None),
        Fate::PresumedTerraforms(address) => ("presumed-terraforms", Some(address)),
        Fate::Stays(_) => ("stays", None),
    };
    let mut changes = Vec::new();
    if let Fate::Stays(needed) = &stranger.fate {
        for change in needed {
            changes.push(json!({"kind": change_kind(change), "text": advice(change), "reason": why_left(change)}));
        }
    }
    json!({
        "id": stranger.id,
        "label": label(stranger),
        "holds": stranger.holds,
        "fate": fate,
        "by": by,
        "changes": changes,
    })
}

fn headline(forecast: &Forecast) -> &'static str {
    match forecast.status() {
        Finding::Clear => "The destroy should finish.",
        Finding::Blocked => "The destroy will not finish.",
        Finding::Incomplete => "Whether the destroy will finish is not known.",
    }
}

fn summary(forecast: &Forecast) -> String {
    let strangers = forecast.strangers.iter();
    let staying = strangers.filter(|stranger| matches!(stranger.fate, Fate::Stays(_)));
    format!(
        "The state has {} that can be blocked, and {}. {} would be in the way.",
        text::count(forecast.blockable, "resource"),
        text::count(forecast.hooks.len(), "hook"),
        text::count(staying.count(), "stranger"),
    )
}

/// What needs doing comes first.
fn sections(forecast: &Forecast) -> Vec<Section> {
    let mut sections = Vec::new();
    for hook in forecast.hooks.iter().filter(|hook| !hook.troubles.is_empty()) {
        let effect = if hook.fails { "fail" } else { "change nothing" };
        let lines: Vec<String> = hook.troubles.iter().map(trouble).collect();
        sections.push((format!("The hook {} will {effect}", hook.address), lines));
    }

    let mut to_change: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut harmless: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for stranger in &forecast.strangers {
        let line = format!(
            "{} holds {}",
            label(stranger),
            text::some_of(&stranger.holds, MOST_HELD)
        );
        let heading = match &stranger.fate {
            Fate::Removed(hook) => format!("Removed in time by {hook}"),
            Fate::GoesByItself => "These go by themselves".into(),
            Fate::PresumedTerraforms(address) => format!("Taken to belong to {address}, since an ENI does not say"),
            Fate::Stays(changes) => {
                for change in changes {
                    let reason = why_left(change).map(|reason| format!(": {reason}"));
                    let lines = to_change.entry(advice(change)).or_default();
                    lines.push(format!("{line}{}", reason.unwrap_or_default()));
                }
                continue;
            }
        };
        harmless.entry(heading).or_default().push(line);
    }
    sections.extend(to_change);
    let lines = not_checked(forecast);
    if !lines.is_empty() {
        sections.push(("Not checked".into(), lines));
    }
    sections.extend(harmless);
    sections
}

fn label(stranger: &Stranger) -> String {
    let id = stranger.id.as_str();
    let thing = match &stranger.what {
        What::Resource(ResourceKind::LoadBalancer) => format!("load balancer {}", short_name(id)),
        What::Resource(kind) => format!("{} {id}", kind.label().replace('-', " ")),
        What::EniOf(owner) => format!("ENI {id} of {owner}"),
        What::Subnet => format!("subnet {id}"),
        What::RouteTable => format!("route table {id}"),
        What::Endpoint => format!("VPC endpoint {id}"),
        What::Part(kind) => format!("{} {id}", words::part(*kind)),
        What::Rule => format!("a security group rule in {id}"),
        What::Capability => format!("capability {id}"),
        What::OtherObject(kind) => format!("{kind} {id}"),
        What::DeadApi => format!("the dead API {id}"),
        What::CertificateUser => id.to_owned(),
        What::DeletionProtection => format!("the deletion protection of {id}"),
    };
    match &stranger.proof {
        Some(proof) => format!("{thing} ({})", reasons::origin(proof)),
        None => thing,
    }
}

fn change_kind(change: &Change) -> &'static str {
    match change {
        Change::AddCleanup => "add-cleanup",
        Change::MendHook(_) => "mend-hook",
        Change::AddToNetwork(_) => "add-to-network",
        Change::AddDnsRecords => "add-dns-records",
        Change::AddPreDestroy(_) => "add-pre-destroy",
        Change::FreeFromCluster(_) => "free-from-cluster",
        Change::DeleteUnmanaged => "delete-unmanaged",
        Change::TurnOffProtection => "turn-off-protection",
        Change::RemoveFinalizers(_) => "remove-finalizers",
        Change::DeletePoolFirst => "delete-pool-first",
        Change::AllowEviction => "allow-eviction",
        Change::RemoveByHand(_) => "remove-by-hand",
    }
}

fn advice(change: &Change) -> String {
    match change {
        Change::AddCleanup => {
            "Add an enabled eks-cleanup block that nothing depends on, with the VPC's module in network, and apply"
                .into()
        }
        Change::MendHook(hook) => format!("Mend {hook}, which would not get as far as these"),
        Change::AddToNetwork(address) => format!("Add {address} to the cleanup block's network, and apply"),
        Change::AddDnsRecords => "Add \"dns-records\" to the cleanup block's also, and apply".into(),
        Change::AddPreDestroy(address) => {
            format!("Add the eks-pre-destroy block, and apply: {address} goes before the cluster, and the sweep after")
        }
        Change::FreeFromCluster(address) => {
            format!("Make {address} independent of the cluster, and add it to the cleanup block's network")
        }
        Change::DeleteUnmanaged => "Terraform does not know these. Import or delete them; or, unless they are kept, \
            give eks-pre-destroy managed_node_groups, managed_fargate_profiles and delete_unmanaged"
            .into(),
        Change::TurnOffProtection => "Turn deletion protection off, and apply".into(),
        Change::RemoveFinalizers(finalizers) => format!(
            "Already terminating, and no hook removes {}. Mend its controller, or remove that finalizer",
            text::some_of(finalizers, 5)
        ),
        Change::DeletePoolFirst => "Their nodes hold a node class that Terraform waits for. \
            Delete them first, or manage them in a resource that depends on the class's"
            .into(),
        Change::AllowEviction => "These allow no eviction, so Auto Mode may not drain the nodes of a class that \
            Terraform waits for. Delete them first"
            .into(),
        Change::RemoveByHand(_) => {
            "No hook removes these. Import or remove them; unmoor why, with the ID of what they hold, tells how".into()
        }
    }
}

fn why_left(change: &Change) -> Option<String> {
    let Change::RemoveByHand(Some(entry)) = change else {
        return None;
    };
    // The label names an ENI's owner already.
    (!matches!(entry.reason, Reason::BelongsTo(..))).then(|| reasons::reason(entry))
}

fn trouble(trouble: &Trouble) -> String {
    match trouble {
        Trouble::Disabled => "enabled is false".into(),
        Trouble::Tainted => "it is tainted, and Terraform does not run a tainted hook; apply, to replace it".into(),
        Trouble::DependsOn(address) => {
            format!("it waits for {address} to go, and also depends on it; remove that reference, and apply")
        }
        Trouble::AwaitsOtherCluster(name) => format!(
            "it waits for cluster {name}, which this state does not have; \
             destroy that first, or set cluster_names to this state's clusters"
        ),
        Trouble::Refuses(entry) => format!("it refuses {}{}", about(entry), way_out(entry)),
        Trouble::AwaitsGroup(entry) => format!("it waits in vain for {}", about(entry)),
        Trouble::AwaitsOtherCompute(name) => format!(
            "it waits for {name}, which this state does not have; \
             list Terraform's own in managed_node_groups and managed_fargate_profiles"
        ),
        Trouble::NoProof => "it will see no proof that the cluster is going; destroy with UNMOOR_FORCE=1".into(),
    }
}

fn about(entry: &Entry) -> String {
    let kind = entry.kind.label().replace('-', " ");
    format!("{kind} {}: {}", short_name(&entry.id), reasons::reason(entry))
}

fn way_out(entry: &Entry) -> &'static str {
    match entry.reason {
        Reason::Locked(Lock::DeletionProtection) => "; set disable_deletion_protection, and apply",
        Reason::MayBeKept(_) => "; correct or remove that entry, and apply",
        _ => "; unmoor cleanup, run without --yes, prints the cure",
    }
}

fn not_checked(forecast: &Forecast) -> Vec<String> {
    let mut lines: Vec<String> = forecast.unchecked.iter().map(unchecked).collect();
    if !forecast.denied_kinds.is_empty() {
        lines.push(format!(
            "terminating {}, which RBAC does not allow listing",
            text::some_of(&forecast.denied_kinds, 5)
        ));
    }
    lines
}

fn unchecked(unchecked: &Unchecked) -> String {
    match unchecked {
        Unchecked::Read(Gap::Denied(permission)) => {
            format!("{permission} was denied; unmoor policy why prints what is needed")
        }
        Unchecked::Read(Gap::NotRead) => "the snapshot lacks a part of what this state needs".into(),
        Unchecked::Read(Gap::Failed(message)) => message.clone(),
        Unchecked::OtherAccount(account) => {
            format!("what the state has in account {account}, since the credentials are for another")
        }
        Unchecked::Missing(address) => format!("{address} was not found; with --account-id it counts as gone"),
        Unchecked::ApiServer { cluster, error } => format!("the Kubernetes API of cluster {cluster}: {error}"),
        Unchecked::ObjectsWithoutCluster => {
            "the state's Helm releases and Kubernetes objects, since it has no cluster that lives".into()
        }
    }
}
