//! The objects that the user's files spell out, and what is read from each.

use std::collections::{BTreeMap, BTreeSet};

use unmoor_core::base::text;

use super::value::{ObjectId, Step, Value};
use crate::finding::IgnoredKey;
use crate::mistakes::subnets::takes_subnet_ids;

pub struct WrittenKey {
    pub name: String,
    pub line: usize,
    pub holds_cidr: bool,
}

#[derive(Default)]
struct WrittenObject {
    module: String,
    file: String,
    keys: Vec<WrittenKey>,
    /// The first module that it is given to, and its place among the arguments.
    given_to: Option<(String, String)>,
    /// What anything declares or reads. A key that only the caller reads is no mistake.
    read: BTreeSet<String>,
    known_to_modules: BTreeSet<String>,
    uses_every_key: bool,
    is_tested_for_emptiness: bool,
}

impl WrittenObject {
    fn unread_keys(&self) -> Vec<&WrittenKey> {
        let unread: Vec<&WrittenKey> = self.keys.iter().filter(|key| !self.read.contains(&key.name)).collect();
        // `logging = { on = true }` turns a block on, if the module asks whether `length(var.logging) > 0`.
        let is_a_switch = self.is_tested_for_emptiness && unread.len() == self.keys.len();
        if self.uses_every_key || is_a_switch {
            return Vec::new();
        }
        unread
    }

    /// Who writes `version` means `chart_version`, though `verify` is spelled more like it.
    fn nearest_known_key(&self, written: &str) -> Option<&str> {
        let known = self.known_to_modules.iter().map(String::as_str);
        let by_spelling = text::nearest(written, known.clone())?;
        if by_spelling.starts_with(written) {
            return Some(by_spelling);
        }
        let ending = format!("_{written}");
        let with_prefix = known.filter(|key| key.ends_with(&ending));
        text::nearest(written, with_prefix).or(Some(by_spelling))
    }
}

#[derive(Default)]
pub struct Objects {
    written: Vec<WrittenObject>,
    has_given_up: bool,
}

impl Objects {
    pub fn add(&mut self, module: &str, file: &str, keys: Vec<WrittenKey>) -> ObjectId {
        self.written.push(WrittenObject {
            module: module.to_owned(),
            file: file.to_owned(),
            keys,
            ..WrittenObject::default()
        });
        self.written.len() - 1
    }

    /// Part of the configuration was not followed. It could read anything, so nothing is reported.
    pub fn give_up(&mut self) {
        self.has_given_up = true;
    }

    pub fn give_to(&mut self, module: &str, argument: &str, value: &Value) {
        for &id in &value.objects {
            let given_to = &mut self.written[id].given_to;
            given_to.get_or_insert_with(|| (module.to_owned(), argument.to_owned()));
        }
        for (step, part) in &value.parts {
            let place = match step {
                Step::Key(key) => format!("{argument}.{key}"),
                Step::AnyKey | Step::Element => format!("{argument}[*]"),
            };
            self.give_to(module, &place, part);
        }
    }

    /// `module` declares or reads this key of the value.
    pub fn read_key(&mut self, module: &str, value: &Value, key: &str) -> Value {
        for &id in &value.objects {
            let object = &mut self.written[id];
            object.read.insert(key.to_owned());
            if object.module != module {
                object.known_to_modules.insert(key.to_owned());
            }
        }
        value.attribute(key)
    }

    /// A loop, or a key that is computed. The parts that it gives are followed further.
    pub fn read_any_key(&mut self, value: Value) -> Value {
        for &id in &value.objects {
            self.written[id].uses_every_key = true;
        }
        Value::any_of(value.parts.into_values())
    }

    /// The value goes where it cannot be followed, such as into a resource or `jsonencode`.
    pub fn use_whole(&mut self, value: &Value) {
        for &id in &value.objects {
            self.written[id].uses_every_key = true;
        }
        for part in value.parts.values() {
            self.use_whole(part);
        }
    }

    pub fn test_for_emptiness(&mut self, value: &Value) {
        for &id in &value.objects {
            self.written[id].is_tested_for_emptiness = true;
        }
    }

    /// Each with the modules that ignore it: several, if the file's own module is called more than once.
    pub fn ignored_keys(&self) -> BTreeMap<IgnoredKey, BTreeSet<&str>> {
        let mut ignored: BTreeMap<IgnoredKey, BTreeSet<&str>> = BTreeMap::new();
        if self.has_given_up {
            return ignored;
        }
        for object in &self.written {
            let Some((module, argument)) = &object.given_to else {
                continue;
            };
            for key in object.unread_keys() {
                // If the module reads no key at all, nothing shows what it expects.
                let Some(nearest) = object.nearest_known_key(&key.name) else {
                    continue;
                };
                let ignored_key = IgnoredKey {
                    file: object.file.clone(),
                    line: key.line,
                    key: key.name.clone(),
                    argument: argument.clone(),
                    nearest: nearest.to_owned(),
                    has_cidr_for_subnet_id: key.holds_cidr && takes_subnet_ids(nearest),
                };
                let modules = ignored.entry(ignored_key).or_default();
                modules.insert(module.trim_end_matches('.'));
            }
        }
        ignored
    }
}
