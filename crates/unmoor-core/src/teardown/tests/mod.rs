//! What a teardown deletes, leaves and refuses.

mod enis;
mod groups;
mod keeping;
mod outside_vpc;
mod proof;
mod targets;

use std::collections::BTreeSet;

use super::Teardown;

fn deleted(teardown: &Teardown) -> BTreeSet<&str> {
    teardown.delete.iter().map(|deletion| deletion.id.as_str()).collect()
}
