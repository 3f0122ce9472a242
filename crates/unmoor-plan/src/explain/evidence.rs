//! The attributes that two objects share, or differ in, as they may be shown.

use std::cmp::Reverse;

use serde_json::Value;

use crate::context::Context;
use crate::finding::{Attribute, Difference};
use crate::hcl;
use crate::identity::{Weight, as_in_family, each_attribute};
use crate::pairing::ChangeRef;
use crate::secrets::{at, printable_path};

const MOST_ATTRIBUTES: usize = 4;

/// The values of an old object and of a new one.
pub struct Comparison<'p> {
    resource_type: &'p str,
    before: Value,
    after: Value,
    marks: [Value; 2],
}

impl<'p> Comparison<'p> {
    pub fn of(from: ChangeRef, to: ChangeRef<'p>) -> Self {
        let mut before = from.change.before.parse();
        let mut before_marks = from.change.before_sensitive.parse();
        if from.resource_type != to.resource_type {
            before = as_in_family(&from.resource_type, before);
            before_marks = as_in_family(&from.resource_type, before_marks);
        }
        Self {
            resource_type: &to.resource_type,
            before,
            after: to.change.after.parse(),
            marks: [before_marks, to.change.after_sensitive.parse()],
        }
    }

    /// Those of the equal attributes that identify an object.
    pub fn shared_paths(&self) -> Vec<Vec<Value>> {
        self.paths(|is_equal, weight| is_equal && weight != Weight::Other)
    }

    pub fn shared(&self, context: &Context) -> Vec<Attribute> {
        let mut attributes = Vec::new();
        for path in self.shared_paths() {
            let value = context.secrets.show(&self.after, &path, &self.marks);
            attributes.push(Attribute {
                path: hcl::path(&path),
                value,
            });
        }
        attributes
    }

    /// Empty if nothing that is known differs.
    pub fn differences(&self, context: &Context) -> Vec<Difference> {
        let mut differences = Vec::new();
        for path in self.paths(|is_equal, _| !is_equal) {
            differences.push(Difference {
                path: hcl::path(&path),
                before: context.secrets.show(&self.before, &path, &self.marks),
                after: context.secrets.show(&self.after, &path, &self.marks),
            });
        }
        differences
    }

    /// The few of the greatest weight that pass the test, which takes whether both sides are equal.
    fn paths(&self, test: impl Fn(bool, Weight) -> bool) -> Vec<Vec<Value>> {
        let mut paths = Vec::new();
        each_attribute(
            self.resource_type,
            &self.after,
            &mut Vec::new(),
            &mut |path, value, weight| {
                if test(at(&self.before, path) == value, weight) {
                    paths.push((Reverse(weight), printable_path(path, &self.marks).to_vec()));
                }
            },
        );
        paths.sort_by_key(|(weight, _)| *weight);
        paths.dedup();
        paths.into_iter().take(MOST_ATTRIBUTES).map(|(_, path)| path).collect()
    }
}
