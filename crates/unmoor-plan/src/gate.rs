//! Every edit of the state, block or command, passes here before it is written or printed as runnable.

use std::collections::HashSet;

use unmoor_core::terraform::address;

use crate::dialect::Dialect;
use crate::edit::Edit;
use crate::hcl;
use crate::input::plan::ResourceChange;
use crate::patterns::Pattern;
use crate::stored::Stored;

/// Only the gate can construct one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Allowed<T>(T);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling<T> {
    Allowed(Allowed<T>),
    /// Shown as a comment, and never written.
    OnlyIf(T, Condition),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Condition {
    ForgetIsGiven,
    IdIsFilledIn,
    /// The state has an object with that ID at this address.
    IsAnotherObjectThan(String),
    /// Nothing was read that shows what the state has.
    IsNotInState,
    AddressIsFree(String),
    IsNotMovedElsewhere(String),
}

impl<T> Ruling<T> {
    fn new(edit: T, condition: Option<Condition>) -> Self {
        match condition {
            None => Self::Allowed(Allowed(edit)),
            Some(condition) => Self::OnlyIf(edit, condition),
        }
    }

    pub fn allowed(&self) -> Option<&T> {
        match self {
            Self::Allowed(Allowed(edit)) => Some(edit),
            Self::OnlyIf(..) => None,
        }
    }

    /// Whether or not it is allowed.
    pub fn proposed(&self) -> &T {
        match self {
            Self::Allowed(Allowed(edit)) | Self::OnlyIf(edit, _) => edit,
        }
    }

    pub fn condition(&self) -> Option<&Condition> {
        match self {
            Self::Allowed(_) => None,
            Self::OnlyIf(_, condition) => Some(condition),
        }
    }
}

pub(crate) struct Gate<'a> {
    stored: &'a Stored<'a>,
    dialect: &'a Dialect,
    forget: &'a [Pattern],
    /// Those of the edits that were allowed so far.
    sources: HashSet<String>,
    targets: HashSet<String>,
}

impl<'a> Gate<'a> {
    pub fn new(stored: &'a Stored<'a>, dialect: &'a Dialect, forget: &'a [Pattern]) -> Self {
        Self {
            stored,
            dialect,
            forget,
            sources: HashSet::new(),
            targets: HashSet::new(),
        }
    }

    pub fn judge_blocks(&mut self, edits: &[Edit]) -> Ruling<String> {
        Ruling::new(hcl::blocks(edits, self.dialect), self.judge(edits))
    }

    pub fn judge_commands(&mut self, edits: &[Edit]) -> Vec<Ruling<Edit>> {
        let condition = self.judge(edits);
        edits
            .iter()
            .map(|edit| Ruling::new(edit.clone(), condition.clone()))
            .collect()
    }

    /// One condition holds for all the edits: half of a swap, or of a change of type, is worse than none.
    fn judge(&mut self, edits: &[Edit]) -> Option<Condition> {
        let condition = self.check_ownership(edits).or_else(|| self.check_addresses(edits));
        if condition.is_none() {
            for (source, target) in edits.iter().filter_map(source_and_target) {
                self.sources.extend(source.map(str::to_owned));
                self.targets.insert(target.to_owned());
            }
        }
        condition
    }

    /// Each object must end up in the state once, unless the user asked to forget it.
    fn check_ownership(&self, edits: &[Edit]) -> Option<Condition> {
        let mut forgotten: HashSet<&str> = HashSet::new();
        for edit in edits {
            let Edit::Forget { address } = edit else { continue };
            let objects = self.forgotten_by(address, edits);
            if objects.is_empty() {
                return Some(Condition::ForgetIsGiven);
            }
            forgotten.extend(objects.into_iter().map(|object| object.address.as_str()));
        }

        let mut imported_again: HashSet<&str> = HashSet::new();
        for edit in edits {
            let Edit::Import { address, id } = edit else { continue };
            let Some(id) = id else {
                return Some(Condition::IdIsFilledIn);
            };
            let holders = self.stored.holders_of(address, id);
            if holders.iter().any(|holder| forgotten.contains(holder)) {
                imported_again.extend(holders);
            } else if let Some(holder) = holders.first() {
                // The state would have the object twice, and the destroy of its old address would delete it.
                return Some(Condition::IsAnotherObjectThan(String::from(*holder)));
            } else if self.stored.is_hidden() {
                return Some(Condition::IsNotInState);
            }
        }

        // A rule that opens port 22 would stay in force, and a leaver would keep the access key.
        let mut left_running = forgotten.difference(&imported_again);
        if left_running.any(|object| !self.stored.is_chosen(self.forget, object)) {
            return Some(Condition::ForgetIsGiven);
        }
        None
    }

    /// An address without a key takes all the instances of its block.
    fn forgotten_by(&self, forgotten: &str, edits: &[Edit]) -> Vec<&'a ResourceChange<'a>> {
        let block = address::without_keys(forgotten);
        let mut objects = Vec::from_iter(self.stored.at(forgotten));
        if !address::has_own_key(forgotten) {
            objects.extend_from_slice(self.stored.of_block(&block));
        }
        for edit in edits {
            if let Edit::Move { from, to } = edit
                && address::without_keys(to) == block
            {
                objects.extend(self.stored.at(from));
            }
        }
        objects
    }

    /// Terraform skips a move onto an occupied address with a warning, and destroys the object that was to move.
    fn check_addresses(&self, edits: &[Edit]) -> Option<Condition> {
        let mut vacated: HashSet<&str> = HashSet::new();
        let mut filled: HashSet<&str> = HashSet::new();
        for (source, target) in edits.iter().filter_map(source_and_target) {
            if let Some(source) = source {
                let was_refilled = filled.remove(source);
                let was_vacated = !vacated.insert(source);
                if self.sources.contains(source) || (was_vacated && !was_refilled) {
                    return Some(Condition::IsNotMovedElsewhere(source.into()));
                }
            }
            let is_occupied = self.stored.occupies(target) && !vacated.contains(target);
            if is_occupied || self.targets.contains(target) || !filled.insert(target) {
                return Some(Condition::AddressIsFree(target.into()));
            }
        }
        None
    }
}

/// Of an edit that puts an object at an address.
fn source_and_target(edit: &Edit) -> Option<(Option<&str>, &str)> {
    match edit {
        Edit::Move { from, to } => Some((Some(from.as_str()), to.as_str())),
        Edit::Import { address, .. } => Some((None, address.as_str())),
        Edit::Forget { .. } | Edit::Untaint { .. } => None,
    }
}
