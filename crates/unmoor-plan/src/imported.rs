//! Plans that import an object and destroy it.

use std::collections::HashMap;

use serde_json::Value;

use crate::context::Context;
use crate::danger::{Danger, Hazard};
use crate::input::plan::ResourceChange;
use crate::providers::Sameness;
use crate::successors::{ids, lineage};

/// Terraform does not notice that two addresses hold one object, and deletes it for the address that goes.
pub fn destroyed_too(context: &Context, planned: &[&ResourceChange]) -> Vec<Danger> {
    let mut imported: HashMap<(String, String), Vec<&ResourceChange>> = HashMap::new();
    for &change in planned.iter().filter(|change| change.change.importing.is_some()) {
        for id in ids(&change.resource_type, &change.change.before.parse()) {
            let key = (lineage(&change.resource_type), id);
            imported.entry(key).or_default().push(change);
        }
    }
    if imported.is_empty() {
        return Vec::new();
    }

    let mut dangers = Vec::new();
    for &old in planned.iter().filter(|change| change.destroys()) {
        let values = old.change.before.parse();
        let mut namesakes: Vec<&ResourceChange> = Vec::new();
        for id in ids(&old.resource_type, &values) {
            namesakes.extend(imported.get(&(lineage(&old.resource_type), id)).into_iter().flatten());
        }
        if let Some(new) = namesakes.iter().find(|new| is_same_object(context, old, &values, new)) {
            let imported_to = new.address.clone();
            dangers.push(Danger::new(&old.address, Hazard::ImportedAndDestroyed { imported_to }));
        }
    }
    dangers
}

/// Two regions, accounts or clusters can each have an object with this ID.
fn is_same_object(context: &Context, old: &ResourceChange, values: &Value, new: &ResourceChange) -> bool {
    let imported = new.change.before.parse();
    match (values["arn"].as_str(), imported["arn"].as_str()) {
        (Some(arn), Some(other)) if !arn.is_empty() && !other.is_empty() => arn == other,
        _ => context.providers.compare(old, new) != Sameness::Different,
    }
}
