//! Data sources that are read only during the apply, which makes all that uses them unknown.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use unmoor_core::terraform::address;

use crate::context::Context;
use crate::finding::{Advice, DependsOn};
use crate::input::plan::{RawJson, ResourceChange};

/// A name in an expression, such as `var.zone`, and the module instance that it is written in.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Reference {
    scope: String,
    name: String,
}

impl Reference {
    /// The first test is the cheap one, for plans with thousands of module instances.
    fn is_beside(&self, data: &ResourceChange) -> bool {
        data.address.starts_with(&self.scope) && address::scope(&data.address) == self.scope
    }

    fn names(&self, data: &ResourceChange) -> bool {
        self.is_beside(data)
            && address::without_keys(&data.address[self.scope.len()..]) == address::without_keys(&self.name)
    }
}

/// Names the data source that the unknown `argument` of the resource comes from, if there is one.
pub fn explain(context: &Context, resource: &ResourceChange, argument: &str, attribute: &str) -> Option<Advice> {
    if context.deferred.is_empty() {
        return None;
    }
    let block = context.declared.get(&address::without_keys(&resource.address))?;
    let scope = address::scope(&resource.address);
    let direct = references(scope, &block.expressions.parse()[argument], block.for_each_expression);

    let mut reached = Vec::new();
    let mut beside_locals = Vec::new();
    for reference in trace(context, &direct) {
        for &data in context.deferred {
            if reference.names(data) {
                reached.push(data);
            } else if reference.name.starts_with("local.") && reference.is_beside(data) {
                // A plan does not show what a local refers to.
                beside_locals.push(data);
            }
        }
    }
    let suspects = if reached.is_empty() { beside_locals } else { reached };
    // One without `depends_on` may only be waiting for one that has it.
    let data = suspects
        .into_iter()
        .min_by_key(|data| depends_on(context, data).is_empty())?;
    Some(Advice::ReadEarlier {
        attribute: attribute.into(),
        data_source: data.address.clone(),
        // A variable or an output may be an object, of which the resource takes another part.
        is_certain: direct.iter().any(|reference| reference.names(data)),
        depends_on: depends_on(context, data),
    })
}

/// These references and all that they lead to, nearest first.
fn trace(context: &Context, direct: &[Reference]) -> Vec<Reference> {
    let mut pending: VecDeque<Reference> = direct.iter().cloned().collect();
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    while let Some(reference) = pending.pop_front() {
        if seen.insert(reference.clone()) {
            pending.extend(made_from(context, &reference).unwrap_or_default());
            found.push(reference);
        }
    }
    found
}

/// What gives a variable, a module's output or a deferred data source its value.
fn made_from(context: &Context, reference: &Reference) -> Option<Vec<Reference>> {
    let scope = reference.scope.as_str();
    match address::steps(&reference.name)[..] {
        ["var", variable] => {
            let (_, call) = context.root.calls_around(scope).pop()?;
            let caller = address::scopes(scope).into_iter().nth_back(1)?;
            let arguments = call.expressions.parse();
            Some(references(caller, &arguments[variable], call.for_each_expression))
        }
        ["module", module, output] => {
            let inner = format!("{scope}module.{module}.");
            let (_, call) = context.root.calls_around(&inner).pop()?;
            let value = call.module.outputs.get(output)?.parse();
            Some(references(&inner, &value["expression"], RawJson::default()))
        }
        ["data", _, _] => {
            let data = context.deferred.iter().find(|data| reference.names(data))?;
            let block = context.declared.get(&address::without_keys(&data.address))?;
            Some(references(scope, &block.expressions.parse(), block.for_each_expression))
        }
        _ => None,
    }
}

fn references(scope: &str, expression: &Value, for_each: RawJson) -> Vec<Reference> {
    let mut names = Vec::new();
    collect_names(expression, &mut names);
    if names.iter().any(|name| name.starts_with("each.value")) {
        collect_names(&for_each.parse(), &mut names);
    }
    let in_scope = |name: String| Reference {
        scope: scope.into(),
        name,
    };
    names.into_iter().map(in_scope).collect()
}

fn collect_names(expression: &Value, found: &mut Vec<String>) {
    if let Some(references) = expression["references"].as_array() {
        found.extend(references.iter().filter_map(Value::as_str).map(str::to_owned));
    } else if let Some(blocks) = expression.as_array() {
        for block in blocks {
            collect_names(block, found);
        }
    } else if let Some(arguments) = expression.as_object() {
        for argument in arguments.values() {
            collect_names(argument, found);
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
