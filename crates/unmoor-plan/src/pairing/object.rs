//! One address of the plan: what the state has there, and what the configuration wants there.

use std::cell::OnceCell;

use serde_json::Value;
use unmoor_core::terraform::address;

use crate::context::Context;
use crate::generated::{Generated, is_credential};
use crate::identity::{Fingerprint, family};
use crate::input::plan::{Action, ResourceChange};

pub type ChangeRef<'p> = &'p ResourceChange<'p>;

/// What a pair was made by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Attributes,
    References,
    Siblings,
    /// `--accept-unique`.
    OnlyFit,
    /// `--accept-unique`, for objects that differ in what may be updated in place.
    NearFit,
    /// An error says that the new object exists, with the ID of the old one.
    Collision,
}

#[derive(Clone, Copy)]
pub struct Pair<'p> {
    pub from: ChangeRef<'p>,
    pub to: ChangeRef<'p>,
    pub basis: Basis,
}

/// An attribute that is taken from another object, as in `vpc_id = aws_vpc.main.id`.
pub struct Reference {
    pub attribute: String,
    /// That object and its attribute, if the configuration shows them.
    pub referenced: Option<(usize, String)>,
}

pub struct Object<'p> {
    pub change: ChangeRef<'p>,
    before: OnceCell<Fingerprint>,
    after: OnceCell<Fingerprint>,
    /// Where the old object is wanted.
    pub(super) moves_to: Option<(usize, Basis)>,
    /// The old object that is wanted here.
    pub(super) comes_from: Option<usize>,
    /// Those whose value is neither known nor expected yet.
    pub(super) unresolved: Vec<Reference>,
}

impl<'p> Object<'p> {
    pub(super) fn new(change: ChangeRef<'p>) -> Self {
        Self {
            change,
            before: OnceCell::new(),
            after: OnceCell::new(),
            moves_to: None,
            comes_from: None,
            unresolved: Vec::new(),
        }
    }

    pub fn before(&self) -> &Fingerprint {
        self.before
            .get_or_init(|| Fingerprint::of(&self.change.resource_type, self.change.change.before.parse()))
    }

    pub fn after(&self) -> &Fingerprint {
        self.after
            .get_or_init(|| Fingerprint::of(&self.change.resource_type, self.change.change.after.parse()))
    }

    /// Notes the value that an attribute will have once the object that it refers to has moved.
    pub(super) fn add_expected(&mut self, attribute: &str, value: &Value) {
        let change = self.change;
        let mut after = self
            .after
            .take()
            .unwrap_or_else(|| Fingerprint::of(&change.resource_type, change.change.after.parse()));
        after.add_expected(&change.resource_type, attribute, value);
        self.after = OnceCell::from(after);
    }

    pub(super) fn forget_expected(&mut self) {
        if let Some(after) = self.after.get_mut() {
            after.attributes.retain(|attribute| !attribute.is_expected);
        }
    }

    pub fn exists(&self) -> bool {
        !self.change.is(Action::Create)
    }

    pub fn is_declared(&self) -> bool {
        !self.change.is(Action::Delete) && !self.change.is(Action::Forget)
    }

    pub fn is_unpaired_delete(&self) -> bool {
        self.change.is(Action::Delete) && self.moves_to.is_none()
    }

    /// A deletion with no reason is of an object that the plan omits, which may well stay.
    pub fn is_dropped(&self) -> bool {
        self.is_unpaired_delete() && self.change.action_reason.is_some()
    }

    pub fn is_unpaired_create(&self) -> bool {
        self.change.is(Action::Create) && self.comes_from.is_none()
    }

    /// Such instances of one block may have traded places.
    pub(super) fn is_updated_or_replaced(&self) -> bool {
        self.change.is(Action::Update) || self.change.reason() == "replace_because_cannot_update"
    }

    /// It has a name, or it is a link between objects that it names.
    pub(super) fn has_own_identity(&self) -> bool {
        self.after().is_named() || self.after().is_attached(&self.change.resource_type)
    }
}

/// Triggers say when a job runs, and two jobs can share them. Moved onto another job, the new one would never run.
pub fn is_another_job(context: &Context, old: ChangeRef, new: ChangeRef) -> bool {
    let old_module = address::without_keys(address::scope(&old.address));
    let new_module = address::without_keys(address::scope(&new.address));
    // `module.load.null_resource.this` and `module.rotate.null_resource.this` have one name by convention only.
    let are_nested = old_module.starts_with(&new_module) || new_module.starts_with(&old_module);
    // `job["migrate"]` and `job["seed"]` share their block, and often its trigger, but run different commands.
    let has_same_name = old.name == new.name && are_nested && !have_other_keys(old, new);
    if family(&new.resource_type) != "terraform_data" || has_same_name {
        return false;
    }
    let block = context.declared.get(&address::without_keys(&new.address));
    block.is_some_and(|block| !block.provisioners.is_absent())
}

/// Whether the object in the state has a value that its owner must not share.
pub(super) fn holds_a_secret(old: ChangeRef) -> bool {
    Generated::by(&old.resource_type).needs_same_key()
        || is_credential(&old.resource_type)
        || old.change.before_sensitive.mentions("true")
}

/// `["alice"]` and `["bob"]` are two people, unless the objects themselves say otherwise.
pub fn keys_differ(old: &Object, new: &Object) -> bool {
    have_other_keys(old.change, new.change)
}

pub fn have_other_keys(old: ChangeRef, new: ChangeRef) -> bool {
    let old_keys = address::names(&old.address);
    let new_keys = address::names(&new.address);
    !old_keys.is_empty() && !new_keys.is_empty() && old_keys != new_keys
}
