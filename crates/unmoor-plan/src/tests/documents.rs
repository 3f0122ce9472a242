//! Builds plans and logs as Terraform writes them, and reviews them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use unmoor_core::terraform::{Engine, address, log};

use crate::command::{Command, Program, Subcommand};
use crate::edit::Edit;
use crate::finding::{Finding, FindingKind};
use crate::input::{plan::Plan, state::StateBesideLog, statements::Statements};
use crate::{Dialect, Pattern, Protection, Review, Settings};

pub const CURRENT: &str = "1.15.5";

pub fn change(address: &str, actions: &[&str], reason: Option<&str>, before: Value, after: Value) -> Value {
    let block = address::without_keys(address);
    let mut names = block.rsplit('.');
    json!({"address": address, "mode": "managed", "name": names.next(), "type": names.next(), "action_reason": reason,
           "change": {"actions": actions, "before": before, "after": after}})
}

pub fn delete(address: &str, before: Value) -> Value {
    change(
        address,
        &["delete"],
        Some("delete_because_no_resource_config"),
        before,
        Value::Null,
    )
}

pub fn create(address: &str, after: Value) -> Value {
    change(address, &["create"], None, Value::Null, after)
}

/// The deletion of an object that has an ID, with the reason that its address implies.
pub fn leaves(address: &str, mut before: Value) -> Value {
    before["id"] = json!(format!("id-of-{address}"));
    let reason = if address.ends_with("\"]") {
        "delete_because_each_key"
    } else {
        "delete_because_no_resource_config"
    };
    change(address, &["delete"], Some(reason), before, Value::Null)
}

pub fn stays(address: &str, mut values: Value) -> Value {
    values["id"] = json!(address);
    change(address, &["no-op"], None, values.clone(), values)
}

/// A whole plan, shaped as `version` writes it. Modules nest one level deep.
pub fn plan(version: &str, changes: &[Value]) -> Value {
    let parsed: semver::Version = version.parse().unwrap();
    let release = (parsed.major, parsed.minor);
    let mut listed = changes.to_vec();
    if release < (1, 1) {
        for change in &mut listed {
            change["action_reason"] = Value::Null;
        }
    }
    json!({
        "terraform_version": version,
        "planned_values": values(changes, "after", false),
        "resource_changes": listed,
        "prior_state": {"values": values(changes, "before", release == (0, 12))},
        "configuration": configuration(changes.iter().filter(|change| !change["change"]["after"].is_null())),
    })
}

/// As `plan -destroy` gives it: what is deleted is still declared.
pub fn destroy_plan(version: &str, changes: &[Value]) -> Value {
    let mut document = plan(version, changes);
    document["configuration"] = configuration(changes.iter());
    document
}

fn module_of(change: &Value) -> &str {
    address::scope(change["address"].as_str().unwrap()).trim_end_matches('.')
}

fn block_of(change: &Value) -> String {
    format!(
        "{}.{}",
        change["type"].as_str().unwrap(),
        change["name"].as_str().unwrap()
    )
}

/// The state in a plan of 0.12 has short addresses, without their module and key.
fn values(changes: &[Value], side: &str, has_short_addresses: bool) -> Value {
    let mut modules: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for change in changes.iter().filter(|change| !change["change"][side].is_null()) {
        let instance = change["address"].as_str().unwrap();
        let key = address::own_key(instance).trim_matches(['[', ']']);
        let index: Value = serde_json::from_str(key).unwrap_or_default();
        let shown = if has_short_addresses {
            block_of(change)
        } else {
            instance.to_owned()
        };
        modules.entry(module_of(change)).or_default().push(json!({
            "address": shown, "mode": "managed", "type": change["type"], "name": change["name"], "index": index,
            "values": change["change"][side],
        }));
    }
    let resources = modules.remove("").unwrap_or_default();
    let children: Vec<Value> = modules
        .iter()
        .map(|(module, resources)| json!({"address": module, "resources": resources}))
        .collect();
    json!({"root_module": {"resources": resources, "child_modules": children}})
}

fn configuration<'a>(declared: impl Iterator<Item = &'a Value>) -> Value {
    let mut modules: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for change in declared {
        modules
            .entry(module_of(change))
            .or_default()
            .push(json!({"address": block_of(change)}));
    }
    let resources = modules.remove("").unwrap_or_default();
    let mut calls = serde_json::Map::new();
    for (module, blocks) in modules {
        calls.insert(
            module.trim_start_matches("module.").to_owned(),
            json!({"module": {"resources": blocks}}),
        );
    }
    json!({"root_module": {"resources": resources, "module_calls": calls}})
}

/// An error in its box.
pub fn error(address: &str, message: &str) -> String {
    let text = format!("Error: {message}\n\n  with {address},\n  on main.tf line 1:");
    let lines: Vec<String> = text.lines().map(|line| format!("│ {line}\n")).collect();
    format!("╷\n{}╵\n", lines.concat())
}

pub fn settings(version: &str) -> Settings {
    Settings {
        dialect: Dialect {
            engine: Engine::Terraform,
            version: version.parse().ok(),
            uses_terragrunt: false,
        },
        protection: Protection::new(&[]).unwrap(),
        forget: Vec::new(),
        accept_unique: false,
        tries_cures: false,
        state_beside_log: StateBesideLog::NotRead,
        statements: Statements::default(),
        stored_providers: BTreeMap::new(),
        rule_ids: BTreeMap::new(),
        refused: BTreeMap::new(),
    }
}

pub fn forgetting(version: &str, pattern: &str) -> Settings {
    Settings {
        forget: Pattern::all(&[pattern.to_owned()]).unwrap(),
        ..settings(version)
    }
}

pub fn review_with(settings: &Settings, document: &Value, errors: &str) -> Review {
    let text = document.to_string();
    let mut plan: Plan = serde_json::from_str(&text).unwrap();
    plan.bring_up_to_date();
    crate::review(&plan, &log::parse(errors), !errors.is_empty(), settings)
}

pub fn review_json(version: &str, document: &Value, errors: &str) -> Review {
    review_with(&settings(version), document, errors)
}

/// Sets a field of a block of the root module, in the plan's configuration.
pub fn configure(document: &mut Value, block: &str, field: &str, value: &Value) {
    for declared in document["configuration"]["root_module"]["resources"]
        .as_array_mut()
        .unwrap()
    {
        if declared["address"] == block {
            declared[field] = value.clone();
        }
    }
}

/// The change, with these attributes known only after the apply.
pub fn unknown(mut change: Value, attributes: &[&str]) -> Value {
    for attribute in attributes {
        change["change"]["after_unknown"][*attribute] = json!(true);
    }
    change
}

pub fn replace(address: &str, before: Value, after: Value) -> Value {
    change(
        address,
        &["delete", "create"],
        Some("replace_because_cannot_update"),
        before,
        after,
    )
}

pub fn review_plan(version: &str, changes: &[Value]) -> Review {
    review_json(version, &plan(version, changes), "")
}

pub fn terraform(subcommand: Subcommand) -> Command {
    Command::Terraform(Program::Engine(Engine::Terraform), subcommand)
}

pub fn kinds(review: &Review) -> BTreeSet<FindingKind> {
    review.findings.iter().map(|finding| finding.kind).collect()
}

pub fn addresses(review: &Review, kind: FindingKind) -> BTreeSet<&str> {
    let findings = review.findings.iter().filter(|finding| finding.kind == kind);
    findings
        .flat_map(|finding| &finding.addresses)
        .map(String::as_str)
        .collect()
}

pub fn blocks(review: &Review) -> Vec<String> {
    review
        .findings
        .iter()
        .filter_map(Finding::hcl)
        .map(str::to_owned)
        .collect()
}

/// Those of the commands that the gate has allowed.
pub fn edits(review: &Review) -> Vec<Edit> {
    let commands = commands(review);
    commands.iter().filter_map(Command::allowed_edit).cloned().collect()
}

pub fn commands(review: &Review) -> Vec<Command> {
    let mut commands = Vec::new();
    for finding in &review.findings {
        commands.extend_from_slice(&finding.commands);
    }
    for danger in &review.dangers {
        commands.extend_from_slice(&danger.commands);
    }
    commands
}
