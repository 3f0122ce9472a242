//! Objects that are destroyed and made again at the same address.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::Value;

use super::deferrals;
use crate::context::Context;
use crate::edit::{Edit, Proposal};
use crate::finding::{Advice, Cause, Difference, Finding, Shown};
use crate::hcl;
use crate::input::plan::{Plan, ResourceChange};
use crate::mistakes::subnets::narrows_node_group;
use crate::secrets::{at, has_true, printable_path};

pub fn explain(context: &Context, resource: &ResourceChange) -> Finding {
    let addresses = [&resource.address];
    let paths: Vec<Vec<Value>> = serde_json::from_value(resource.change.replace_paths.parse()).unwrap_or_default();
    match resource.reason() {
        "replace_because_tainted" => tainted(&resource.address, resource.address_in_state()),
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
            findings.push(tainted(&resource.address, &resource.address));
        }
    }
    findings
}

fn tainted(address: &str, address_in_state: &str) -> Finding {
    let untaint = Edit::Untaint {
        address: address_in_state.into(),
    };
    Finding::new(Cause::Tainted, [address])
        .advise(Advice::Untaint)
        .propose(Proposal::Commands(vec![untaint]))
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
    let calls = context.root.calls_around(&resource.address);
    let downloaded = calls.iter().find(|(_, call)| call.is_downloaded());
    for path in paths {
        let path = printable_path(up_to_a_set(path), &marks);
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
        advice.push(if is_unknown {
            let argument = path.first().and_then(Value::as_str).unwrap_or_default();
            deferrals::explain(context, resource, argument, &attribute)
                .unwrap_or(Advice::MendUnknownValue { attribute })
        } else if let Some((module, _)) = downloaded {
            let module = module.clone();
            Advice::RestoreThroughInputs { attribute, module }
        } else {
            restore(&difference, at(&before, path), path.len() > 1)
        });
        differences.push(difference);
    }
    if downloaded.is_none() {
        let attributes = differences.iter().map(|difference| difference.path.clone());
        advice.push(Advice::IgnoreChanges(attributes.unique().collect()));
    }

    let cause = Cause::ForcesReplacement {
        differences,
        is_importing: change.importing.is_some(),
    };
    Finding {
        advice,
        ..Finding::new(cause, [&resource.address])
    }
}

/// A plan names an element of a set by its whole value, which HCL cannot do.
fn up_to_a_set(path: &[Value]) -> &[Value] {
    let end = path.iter().position(|step| !step.is_string() && !step.is_u64());
    &path[..end.unwrap_or(path.len())]
}

fn restore(difference: &Difference, old_value: &Value, is_nested: bool) -> Advice {
    let attribute = difference.path.clone();
    let Shown::Hcl(value) = difference.before.clone() else {
        return Advice::RestoreHiddenValue { attribute };
    };
    // A plan shows nested blocks as a list of objects.
    let may_be_blocks = old_value[0].is_object();
    if old_value.is_null() || old_value.as_array().is_some_and(Vec::is_empty) {
        Advice::OmitAttribute { attribute }
    } else if is_nested || may_be_blocks {
        Advice::RestorePart { attribute, value }
    } else {
        Advice::RestoreValue { attribute, value }
    }
}
