//! Data sources that are read only during the apply, which makes all that uses them unknown.

use serde_json::Value;
use unmoor_core::terraform::address;

use crate::context::Context;
use crate::finding::{Advice, DependsOn};
use crate::input::plan::ResourceChange;

/// Names the data source that the unknown `argument` of the resource comes from, if there is one.
pub fn explain(context: &Context, resource: &ResourceChange, argument: &str, attribute: &str) -> Option<Advice> {
    let scope = address::scope(&resource.address);
    let mut deferred = context.deferred.to_vec();
    deferred.retain(|data| address::scope(&data.address) == scope);
    if deferred.is_empty() {
        return None;
    }
    let block = context.declared.get(&address::without_keys(&resource.address))?;
    let mut references = Vec::new();
    collect_references(&block.expressions.parse()[argument], &mut references);

    let referenced = deferred
        .iter()
        .find(|data| references.contains(&address::without_keys(&data.address[scope.len()..])));
    let data = match referenced {
        Some(data) => *data,
        // A plan does not show what a local refers to.
        None if references.iter().any(|name| name.starts_with("local.")) => deferred[0],
        None => return None,
    };
    Some(Advice::ReadEarlier {
        attribute: attribute.into(),
        data_source: data.address.clone(),
        is_certain: referenced.is_some(),
        depends_on: depends_on(context, data),
    })
}

fn collect_references(expression: &Value, found: &mut Vec<String>) {
    if let Some(references) = expression["references"].as_array() {
        found.extend(references.iter().filter_map(Value::as_str).map(address::without_keys));
    } else if let Some(blocks) = expression.as_array() {
        for block in blocks {
            collect_references(block, found);
        }
    } else if let Some(arguments) = expression.as_object() {
        for argument in arguments.values() {
            collect_references(argument, found);
        }
    }
}

/// Those of the modules around the data source, and its own.
fn depends_on(context: &Context, data: &ResourceChange) -> Vec<DependsOn> {
    if data.reason() == "read_because_config_unknown" {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (module, call) in context.root.calls_around(&data.address) {
        found.push(DependsOn {
            block: module,
            targets: call.depends_on.clone(),
        });
    }
    let block = address::without_keys(&data.address);
    if let Some(declared) = context.declared.get(&block) {
        found.push(DependsOn {
            block,
            targets: declared.depends_on.clone(),
        });
    }
    found.retain(|depends_on| !depends_on.targets.is_empty());
    found
}
