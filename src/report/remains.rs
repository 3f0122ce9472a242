//! What eksctl or CloudFormation left of a cluster, as parts of the report of `unmoor orphans`.

use itertools::Itertools;
use serde_json::{Value, json};
use unmoor_core::base::text;
use unmoor_core::kinds::PRICES_DATE;
use unmoor_core::orphans::stacks::{Remains, Remnant, RemnantKind};

use super::commands::Speller;
use super::conditions;
use super::markdown::escape;
use super::prices::{cents, cost};

const TITLE: &str = "Made by eksctl or CloudFormation, and never deleted by unmoor";

pub fn plain(all: &[Remains], speller: &Speller) -> String {
    if all.is_empty() {
        return String::new();
    }
    let mut output = format!("{TITLE}:\n\n");
    for remains in all {
        output += &format!("{}\n", heading(remains));
        for remnant in &remains.remnants {
            output += &format!("  {:>9}  {}\n", price(remnant), resource(remnant));
        }
        for command in commands(remains, speller) {
            output += &format!("  {command}\n");
        }
        output += "\n";
    }
    output
}

pub fn markdown(all: &[Remains], speller: &Speller) -> String {
    let mut output = String::new();
    for remains in all {
        let heading = escape(&heading(remains));
        output += &format!("\n## {heading}\n\n{TITLE}.\n\n| Monthly | Resource |\n|-:|-|\n");
        for remnant in &remains.remnants {
            output += &format!("| {} | {} |\n", escape(&price(remnant)), escape(&resource(remnant)));
        }
        let commands = commands(remains, speller);
        if !commands.is_empty() {
            output += &format!("\n{}", text::fenced("sh", &commands.join("\n")));
        }
    }
    output
}

pub fn document(all: &[Remains], speller: &Speller) -> Vec<Value> {
    let resource = |remnant: &Remnant| {
        json!({
            "kind": label(remnant.kind),
            "id": remnant.id,
            "vpc_id": remnant.vpc_id,
            "stack": remnant.stack,
            "monthly_usd": remnant.monthly.map(cents),
        })
    };
    let cluster = |remains: &Remains| {
        json!({
            "name": remains.name,
            "region": remains.region,
            "doubt": remains.doubt.as_ref().map(conditions::doubt),
            "monthly_usd": cents(remains.monthly()),
            "unpriced": remains.unpriced(),
            "resources": remains.remnants.iter().map(resource).collect_vec(),
            "commands": commands(remains, speller),
        })
    };
    all.iter().map(cluster).collect()
}

/// Lines to end the summary with, each after a line break.
pub fn summary(all: &[Remains]) -> String {
    let (dead, doubtful): (Vec<&Remains>, Vec<&Remains>) = all.iter().partition(|remains| remains.doubt.is_none());
    let mut summary = String::new();
    for (group, noun) in [(dead, "dead cluster"), (doubtful, "doubtful cluster")] {
        if group.is_empty() {
            continue;
        }
        let dollars: f64 = group.iter().map(|remains| remains.monthly()).sum();
        let unpriced: usize = group.iter().map(|remains| remains.unpriced()).sum();
        summary += &format!(
            "\nWhat eksctl or CloudFormation made for {} is still there: {}, by list prices of {PRICES_DATE}.",
            text::count(group.len(), noun),
            cost(dollars, unpriced)
        );
    }
    summary
}

fn heading(remains: &Remains) -> String {
    let doubt = remains.doubt.as_ref().map(conditions::doubt);
    text::one_line(&format!(
        "{} ({}): {}{}",
        remains.name,
        remains.region,
        cost(remains.monthly(), remains.unpriced()),
        doubt
            .map(|doubt| format!("; doubtful, since {doubt}"))
            .unwrap_or_default()
    ))
}

fn commands(remains: &Remains, speller: &Speller) -> Vec<String> {
    let speller = speller.in_region(&remains.region);
    remains
        .commands
        .iter()
        .flat_map(|ruling| speller.lines(ruling))
        .collect()
}

fn price(remnant: &Remnant) -> String {
    match remnant.monthly {
        None => "no price".into(),
        Some(dollars) => format!("${:.2}", cents(dollars)),
    }
}

fn resource(remnant: &Remnant) -> String {
    let stack = remnant.stack.as_ref().map(|stack| format!(", of stack {stack}"));
    text::one_line(&format!(
        "{} {}{}",
        label(remnant.kind),
        remnant.id,
        stack.unwrap_or_default()
    ))
}

fn label(kind: RemnantKind) -> &'static str {
    match kind {
        RemnantKind::Instance => "instance",
        RemnantKind::NatGateway => "nat-gateway",
        RemnantKind::Vpc => "vpc",
        RemnantKind::Stack => "stack",
    }
}
