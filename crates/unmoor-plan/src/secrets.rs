//! Keeps sensitive values out of the output.
//!
//! Terraform marks a value where it enters, but not every copy that a provider makes of it. So all
//! marked values in the plan are collected, and any value that holds one is hidden too.

use std::{
    collections::{BTreeSet, HashSet},
    ops::Bound,
};

use serde_json::Value;

use crate::finding::Shown;
use crate::hcl;
use crate::input::plan::{DIGEST, Plan, RawJson};

/// Anything shorter, such as `1`, would be found inside most values.
const SHORTEST_SUBSTRING: usize = 4;
const LONGEST_SHOWN: usize = 300;
const SECRET_NAMES: [&str; 4] = ["password", "secret", "token", "private_key"];

#[derive(Default)]
pub struct Secrets {
    short: HashSet<String>,
    /// None is a prefix of another, so one lookup finds the one that a text starts with.
    long: BTreeSet<String>,
}

fn any_scalar(value: &Value, test: &mut impl FnMut(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Number(number) => test(&number.to_string()),
        Value::Array(items) => items.iter().any(|item| any_scalar(item, test)),
        Value::Object(map) => map.values().any(|item| any_scalar(item, test)),
        _ => false,
    }
}

pub fn has_true(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(has_true),
        Value::Object(map) => map.values().any(has_true),
        _ => *marks == true,
    }
}

/// The part of a value, or of its marks, at a path. A mark on a whole covers its parts.
pub fn at<'a>(value: &'a Value, path: &[Value]) -> &'a Value {
    path.iter().fold(value, |inner, step| match (inner, step.as_u64()) {
        (Value::Bool(true), _) => inner,
        (_, Some(index)) => &inner[index as usize],
        _ => &inner[step.as_str().unwrap_or_default()],
    })
}

/// The path up to its first sensitive step, since the keys of a sensitive map are sensitive too.
pub fn printable_path<'a>(path: &'a [Value], marks: &[Value; 2]) -> &'a [Value] {
    for end in 1..path.len() {
        if marks.iter().any(|side| *at(side, &path[..end]) == true) {
            return &path[..end];
        }
    }
    path
}

fn collect_marked(value: &Value, marks: &Value, found: &mut BTreeSet<String>) {
    match marks {
        Value::Bool(true) => {
            any_scalar(value, &mut |text| {
                found.insert(text.to_owned());
                false
            });
        }
        Value::Array(items) => {
            for (index, marks) in items.iter().enumerate() {
                collect_marked(&value[index], marks, found);
            }
        }
        Value::Object(map) => {
            for (key, marks) in map {
                collect_marked(&value[key], marks, found);
            }
        }
        _ => {}
    }
}

impl Secrets {
    pub fn of(plan: &Plan) -> Self {
        let mut found = BTreeSet::new();
        let mut collect = |value: RawJson, marks: RawJson| {
            if marks.mentions("true") {
                collect_marked(&value.parse(), &marks.parse(), &mut found);
            }
        };
        for change in plan.changes().map(|resource| &resource.change) {
            collect(change.before, change.before_sensitive);
            collect(change.after, change.after_sensitive);
        }
        for stored in plan.state_resources() {
            collect(stored.values, stored.sensitive_values);
        }
        for (name, _) in plan
            .configuration
            .root_module
            .variables
            .iter()
            .filter(|(_, variable)| variable.sensitive)
        {
            collect_marked(
                &plan.variables.get(name).copied().unwrap_or_default().parse(),
                &true.into(),
                &mut found,
            );
        }

        let mut secrets = Self::default();
        for secret in found.into_iter().filter(|secret| !secret.is_empty()) {
            if secret.len() < SHORTEST_SUBSTRING {
                secrets.short.insert(secret);
            } else if !secrets.long.last().is_some_and(|shorter| secret.starts_with(shorter)) {
                secrets.long.insert(secret);
            }
        }
        secrets
    }

    pub fn are_in(&self, text: &str) -> bool {
        let starts_with_secret = |rest: &str| {
            let nearest = self
                .long
                .range::<str, _>((Bound::Unbounded, Bound::Included(rest)))
                .next_back();
            nearest.is_some_and(|secret| rest.starts_with(secret))
        };
        self.short.contains(text)
            || (!self.long.is_empty() && text.char_indices().any(|(at, _)| starts_with_secret(&text[at..])))
    }

    /// The value at a path. `marks` are the sensitive marks from before and after the change.
    pub fn show(&self, values: &Value, path: &[Value], marks: &[Value; 2]) -> Shown {
        let value = at(values, path);
        let spelled = hcl::value(value);
        let name = hcl::path(path).to_lowercase();
        let is_marked = marks.iter().any(|side| has_true(at(side, path)));
        if is_marked || SECRET_NAMES.iter().any(|word| name.contains(word)) {
            Shown::Sensitive
        } else if spelled.len() > LONGEST_SHOWN || spelled.contains(DIGEST) {
            Shown::TooLong
        } else if any_scalar(value, &mut |text| self.are_in(text)) {
            Shown::Sensitive
        } else {
            Shown::Hcl(spelled)
        }
    }
}
