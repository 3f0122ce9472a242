//! The IDs of the rules that an `aws_security_group_rule` with several peers stands for.
//!
//! AWS keeps a rule for each peer, and the newer resource types import one by its ID. The state has none of those IDs,
//! so a plan with data sources reads them, through the user's own provider configuration.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::context::Settings;
use crate::hcl;
use crate::input::plan::{Action, Plan};
use crate::providers::stored_configuration;
use crate::successors::{EGRESS_RULE, INGRESS_RULE, RULE, names};

pub use crate::successors::RuleIds;

const LABEL: &str = "unmoor_lookup_";

/// The data sources that read the rules. `None` if the plan needs no such ID.
pub fn blocks(plan: &Plan, settings: &Settings) -> Option<String> {
    let mut created = plan.changes().filter(|change| change.is(Action::Create));
    if !created.any(|change| [INGRESS_RULE, EGRESS_RULE].contains(&change.resource_type.as_str())) {
        return None;
    }
    let mut groups = BTreeSet::new();
    for old in plan
        .changes()
        .filter(|change| change.resource_type == RULE && change.is(Action::Delete))
    {
        let values = old.change.before.parse();
        let (module, alias) = stored_configuration(&settings.stored_providers, old).unwrap_or_default();
        // The root module cannot use a provider that another module configures.
        if names(RULE, &values).len() > 1
            && module.is_empty()
            && let Some(group) = values["security_group_id"].as_str()
        {
            groups.insert((group.to_owned(), placement(alias, &values["region"])));
        }
    }
    let mut blocks = groups
        .iter()
        .enumerate()
        .map(|(number, (group, placement))| data_sources(&format!("{LABEL}{number}"), group, placement));
    (!groups.is_empty()).then(|| blocks.join("\n"))
}

/// The arguments that lead to the old rule's account and region. Only version 6 of the provider has `region`.
fn placement(alias: &str, region: &Value) -> String {
    let mut arguments = String::new();
    if !alias.is_empty() {
        arguments += &format!("  provider = aws.{alias}\n");
    }
    if let Some(region) = region.as_str() {
        arguments += &format!("  region = {}\n", hcl::string(region));
    }
    arguments
}

fn data_sources(label: &str, group: &str, placement: &str) -> String {
    let groups = hcl::value(&json!([group]));
    format!(
        r#"data "aws_vpc_security_group_rules" "{label}" {{
{placement}  filter {{
    name   = "group-id"
    values = {groups}
  }}
}}

data "aws_vpc_security_group_rule" "{label}" {{
{placement}  for_each               = toset(data.aws_vpc_security_group_rules.{label}.ids)
  security_group_rule_id = each.key
}}
"#
    )
}

/// `plan` was made with the [`blocks`].
pub fn ids_in(plan: &Plan) -> RuleIds {
    let mut ids = RuleIds::new();
    for rule in plan.state_resources() {
        if rule.resource_type != "aws_vpc_security_group_rule" || !rule.name.starts_with(LABEL) {
            continue;
        }
        let values = rule.values.parse();
        let new_type = if values["is_egress"] == true {
            EGRESS_RULE
        } else {
            INGRESS_RULE
        };
        if let (Some(name), Some(id)) = (
            names(new_type, &values).pop(),
            values["security_group_rule_id"].as_str(),
        ) {
            ids.insert(name, id.to_owned());
        }
    }
    ids
}
