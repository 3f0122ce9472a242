//! What is known of a value without computing it: which of the user's objects it may hold, and where.

use std::collections::{BTreeMap, BTreeSet};

pub type ObjectId = usize;

/// The way from a value to one of its parts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    /// A key that is computed, and so could be any.
    AnyKey,
    /// Any element of a list.
    Element,
}

/// Where an expression has several possible results, this holds them all.
#[derive(Debug, Clone, Default)]
pub struct Value {
    /// The objects that the value itself may be, or be merged from.
    pub objects: BTreeSet<ObjectId>,
    pub parts: BTreeMap<Step, Value>,
}

impl Value {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.parts.is_empty()
    }

    pub fn size(&self) -> usize {
        1 + self.objects.len() + self.parts.values().map(Self::size).sum::<usize>()
    }

    pub fn include(&mut self, other: Self) {
        self.objects.extend(other.objects);
        for (step, part) in other.parts {
            self.put(step, part);
        }
    }

    pub fn put(&mut self, step: Step, part: Self) {
        if !part.is_empty() {
            self.parts.entry(step).or_default().include(part);
        }
    }

    pub fn take(&mut self, step: &Step) -> Self {
        self.parts.remove(step).unwrap_or_default()
    }

    /// A list or a map that holds this value.
    pub fn under(self, step: Step) -> Self {
        let mut outer = Self::default();
        outer.put(step, self);
        outer
    }

    pub fn attribute(&self, name: &str) -> Self {
        let steps = [Step::Key(name.to_owned()), Step::AnyKey];
        Self::any_of(steps.iter().filter_map(|step| self.parts.get(step)).cloned())
    }

    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut any = Self::default();
        for value in values {
            any.include(value);
        }
        any
    }

    /// What `[*]` goes through: the elements of a list, or else the value itself.
    pub fn splat(mut self) -> Self {
        let elements = self.take(&Step::Element);
        self.include(elements);
        self
    }

    /// The elements that `flatten` gives.
    pub fn flattened(mut self) -> Self {
        while self.parts.contains_key(&Step::Element) {
            self = self.splat();
        }
        self
    }
}
