//! The edits that take objects out of the state and leave them running.

use unmoor_core::terraform::address;

use crate::context::Context;
use crate::dialect::Dialect;
use crate::edit::{Edit, Proposal};
use crate::identity::hash;
use crate::input::plan::ResourceChange;

/// Whether these instances of one block are all that it has, and the block is gone.
/// Otherwise a `removed` block would also forget those that should move or be destroyed.
pub fn are_whole_block(context: &Context, block: &str, instances: &[&ResourceChange]) -> bool {
    context.stored.of_block(block).len() == instances.len()
        && instances
            .iter()
            .all(|change| change.reason() == "delete_because_no_resource_config" && change.previous_address.is_none())
}

pub fn whole_block(dialect: &Dialect, block: &str, instances: &[&ResourceChange]) -> Vec<Edit> {
    if has_removed_blocks(dialect) {
        return vec![Edit::forgetting(block)];
    }
    // Removing an address without a key also removes its keyed siblings, so it goes last.
    let last_first = instances.iter().rev();
    last_first.map(|change| Edit::forgetting(&change.address)).collect()
}

/// `removed` takes only whole blocks, so the instance first moves to a block of its own.
pub fn instance(dialect: &Dialect, change: &ResourceChange) -> Vec<Edit> {
    let block = format!(
        "{}.{}_kept_{:08x}",
        change.resource_type,
        change.name,
        hash(&change.address) as u32
    );
    let has_key = address::has_own_key(&change.address);
    // Without a key on one side, `moved` and `state rm` would take the instance's siblings too.
    let parked = if has_key { block.clone() } else { format!("{block}[0]") };
    if has_removed_blocks(dialect) {
        vec![Edit::moving(&change.address, &parked), Edit::forgetting(&block)]
    } else if has_key {
        vec![Edit::forgetting(change.address_in_state())]
    } else {
        vec![
            Edit::moving(change.address_in_state(), &parked),
            Edit::forgetting(&parked),
        ]
    }
}

pub fn propose(dialect: &Dialect, edits: Vec<Edit>) -> Proposal {
    if has_removed_blocks(dialect) {
        Proposal::Blocks(edits)
    } else {
        Proposal::Commands(edits)
    }
}

fn has_removed_blocks(dialect: &Dialect) -> bool {
    dialect.since(7)
}
