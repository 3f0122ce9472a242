//! Objects that are destroyed and made again at the same address.

use std::collections::HashSet;

use serde_json::Value;

use crate::command::Subcommand;
use crate::context::Context;
use crate::finding::{Advice, Cause, Difference, Finding, Shown};
use crate::hcl;
use crate::input::plan::{Plan, ResourceChange};
use crate::mistakes::subnets::narrows_node_group;
use crate::secrets::{at, has_true, printable_path};

pub fn explain(context: &Context, resource: &ResourceChange) -> Finding {
    let addresses = [&resource.address];
    let paths: Vec<Vec<Value>> = serde_json::from_value(resource.change.replace_paths.parse()).unwrap_or_default();
    match resource.reason() {
        "replace_because_tainted" => tainted(context, &resource.address, resource.address_in_state()),
        "replace_by_request" => Finding::new(Cause::ReplaceOption, addresses).advise(Advice::DropReplaceOption),
        "replace_by_triggers" => Finding::new(Cause::ReplaceTriggeredBy, addresses).advise(Advice::UndoTrigger),
        _ if paths.is_empty() => Finding::new(Cause::ReplacedByProvider, addresses).advise(Advice::CompareAttributes),
        _ if narrows_node_group(resource) => Finding {
            advice: vec![Advice::AcceptFewerSubnets],
            ..forced(context, resource, &paths)
        },
        _ => forced(context, resource, &paths),
    }
}

/// The plan omits these objects, but its state shows that they would be replaced.
pub fn tainted_among_omitted(context: &Context, plan: &Plan, omitted: &[ResourceChange]) -> Vec<Finding> {
    let omitted: HashSet<&str> = omitted.iter().map(|change| change.address.as_str()).collect();
    let mut findings = Vec::new();
    for resource in plan.state_resources() {
        if resource.tainted && omitted.contains(resource.address.as_str()) && context.is_declared(&resource.address) {
            findings.push(tainted(context, &resource.address, &resource.address));
        }
    }
    findings
}

fn tainted(context: &Context, address: &str, address_in_state: &str) -> Finding {
    let mut finding = Finding::new(Cause::Tainted, [address]);
    finding.commands.push(context.dialect.command(Subcommand::Untaint {
        address: address_in_state.into(),
    }));
    finding.advise(Advice::Untaint)
}

fn forced(context: &Context, resource: &ResourceChange, paths: &[Vec<Value>]) -> Finding {
    let change = &resource.change;
    let (before, after, unknown) = (
        change.before.parse(),
        change.after.parse(),
        change.after_unknown.parse(),
    );
    let marks = [change.before_sensitive.parse(), change.after_sensitive.parse()];
    let mut differences = Vec::new();
    let mut advice = Vec::new();
    for path in paths {
        let path = printable_path(path, &marks);
        let is_unknown = has_true(at(&unknown, path));
        let difference = Difference {
            path: hcl::path(path),
            before: context.secrets.show(&before, path, &marks),
            after: if is_unknown {
                Shown::KnownAfterApply
            } else {
                context.secrets.show(&after, path, &marks)
            },
        };
        let attribute = difference.path.clone();
        advice.push(match &difference.before {
            _ if is_unknown => Advice::MendUnknownValue { attribute },
            Shown::Hcl(_) if at(&before, path).is_null() => Advice::OmitAttribute { attribute },
            Shown::Hcl(value) => Advice::RestoreValue {
                attribute,
                value: value.clone(),
            },
            _ => Advice::RestoreHiddenValue { attribute },
        });
        differences.push(difference);
    }
    let mut attributes: Vec<String> = differences.iter().map(|difference| difference.path.clone()).collect();
    attributes.dedup();
    advice.push(Advice::IgnoreChanges(attributes));

    let cause = Cause::ForcesReplacement {
        differences,
        is_importing: change.importing.is_some(),
    };
    Finding {
        advice,
        ..Finding::new(cause, [&resource.address])
    }
}
