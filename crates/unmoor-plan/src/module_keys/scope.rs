//! What the names in one module's expressions stand for.

use std::collections::BTreeMap;
use std::mem;

use hcl_edit::expr::Expression;

use super::files::ParsedFile;
use super::objects::Objects;
use super::value::Value;

/// Locals that each hold the one before twice would otherwise fill the memory.
const LARGEST_LOCAL: usize = 50_000;

pub struct Scope<'a> {
    pub objects: &'a mut Objects,
    pub module: &'a str,
    /// The user can edit this module. What a downloaded one writes is not theirs to mend.
    pub is_users_own: bool,
    /// The file of the expression that is being followed.
    pub file: &'a ParsedFile,
    pub variables: BTreeMap<String, Value>,
    pub locals: BTreeMap<String, Local<'a>>,
    /// `each`, and the names that `for` and `dynamic` bring in. The innermost is last.
    pub iterators: Vec<(String, Value)>,
    /// How many expressions are being followed, one within another.
    pub depth: usize,
}

pub enum Local<'a> {
    Written(&'a ParsedFile, &'a Expression),
    Followed(Value),
}

impl Scope<'_> {
    pub fn iterator(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.iterators.iter().rfind(|(iterator, _)| iterator == name)?;
        Some(value)
    }

    /// Each local is followed once, when it is first needed. It is absent meanwhile, which ends a cycle.
    pub fn local(&mut self, name: &str) -> Value {
        let value = match self.locals.remove(name) {
            None => return Value::default(),
            Some(Local::Followed(value)) => value,
            Some(Local::Written(file, expression)) => {
                let outer_file = mem::replace(&mut self.file, file);
                let outer_iterators = mem::take(&mut self.iterators);
                let value = self.follow(expression);
                self.file = outer_file;
                self.iterators = outer_iterators;
                value
            }
        };
        if value.size() > LARGEST_LOCAL {
            self.objects.give_up();
            return Value::default();
        }
        self.locals.insert(name.to_owned(), Local::Followed(value.clone()));
        value
    }
}
