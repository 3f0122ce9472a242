//! Follows values through the blocks of one module, and into the modules that it calls.

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::expr::Expression;
use hcl_edit::structure::Block;

use super::files::{ParsedFile, argument, label};
use super::objects::Objects;
use super::scope::{Local, Scope};
use super::value::{Step, Value};

const META_ARGUMENTS: [&str; 5] = ["source", "version", "count", "providers", "depends_on"];

pub struct ModuleCall {
    /// Empty, or like `module.a.module.b.`.
    pub address: String,
    is_users_own: bool,
    pub arguments: BTreeMap<String, Value>,
}

impl ModuleCall {
    pub fn root() -> Self {
        Self {
            address: String::new(),
            is_users_own: true,
            arguments: BTreeMap::new(),
        }
    }

    pub fn may_hold_objects(&self) -> bool {
        self.is_users_own || self.arguments.values().any(|value| !value.is_empty())
    }

    /// If the files lack one of the arguments, they are of another version than the call was written for.
    pub fn fits(&self, files: &[ParsedFile]) -> bool {
        let blocks = files.iter().flat_map(|file| file.body.get_blocks("variable"));
        let declared: BTreeSet<&str> = blocks.map(label).collect();
        self.arguments.keys().all(|name| declared.contains(name.as_str()))
    }
}

/// Returns the calls that the module makes. Its outputs are not followed: what they hold counts as used.
pub fn follow(mut call: ModuleCall, files: &[ParsedFile], objects: &mut Objects) -> Vec<ModuleCall> {
    let Some(first_file) = files.first() else {
        return Vec::new();
    };
    let mut scope = Scope {
        objects,
        module: &call.address,
        is_users_own: call.is_users_own,
        file: first_file,
        variables: BTreeMap::new(),
        locals: BTreeMap::new(),
        iterators: Vec::new(),
        depth: 0,
    };
    for file in files {
        scope.file = file;
        for block in file.body.get_blocks("variable") {
            scope.declare_variable(block, call.arguments.remove(label(block)).unwrap_or_default());
        }
        for local in file.body.get_blocks("locals").flat_map(|block| block.body.attributes()) {
            let name = local.key.as_str().to_owned();
            scope.locals.insert(name, Local::Written(file, &local.value));
        }
    }

    let mut calls = Vec::new();
    for file in files {
        scope.file = file;
        for block in file.body.blocks() {
            match block.ident.as_str() {
                "variable" => scope.follow_nested_blocks(block),
                "locals" => {
                    for local in block.body.attributes() {
                        scope.local(local.key.as_str());
                    }
                }
                "module" => calls.push(scope.follow_module_call(block)),
                _ => scope.follow_repeated_block(block, "each"),
            }
        }
    }
    calls
}

impl Scope<'_> {
    fn declare_variable(&mut self, block: &Block, given: Value) {
        let mut value = match argument(block, "default") {
            Some(default) if self.module.is_empty() => self.follow(default),
            _ => given,
        };
        if let Some(constraint) = argument(block, "type") {
            value = self.convert(value, constraint);
        }
        self.variables.insert(label(block).to_owned(), value);
    }

    fn follow_module_call(&mut self, block: &Block) -> ModuleCall {
        let source = argument(block, "source").and_then(Expression::as_str);
        let is_local = source.is_some_and(|source| source.starts_with("./") || source.starts_with("../"));
        let mut call = ModuleCall {
            address: format!("{}module.{}.", self.module, label(block)),
            is_users_own: self.is_users_own && is_local,
            arguments: BTreeMap::new(),
        };
        self.begin_for_each(block, "each");
        for attribute in block.body.attributes() {
            let name = attribute.key.as_str();
            if META_ARGUMENTS.contains(&name) {
                self.use_whole(&attribute.value);
            } else if name != "for_each" {
                let value = self.follow(&attribute.value);
                self.objects.give_to(&call.address, name, &value);
                call.arguments.insert(name.to_owned(), value);
            }
        }
        self.follow_nested_blocks(block);
        self.iterators.pop();
        call
    }

    /// A block that may have `for_each`, such as a resource or `dynamic`.
    fn follow_repeated_block(&mut self, block: &Block, iterator: &str) {
        self.begin_for_each(block, iterator);
        for attribute in block.body.attributes() {
            let names_iterator = block.has_ident("dynamic") && attribute.has_key("iterator");
            if !attribute.has_key("for_each") && !names_iterator {
                self.use_whole(&attribute.value);
            }
        }
        self.follow_nested_blocks(block);
        self.iterators.pop();
    }

    fn follow_nested_blocks(&mut self, parent: &Block) {
        for block in parent.body.blocks() {
            if block.has_ident("dynamic") {
                let named = argument(block, "iterator").and_then(Expression::as_variable);
                self.follow_repeated_block(block, named.map_or(label(block), |name| name.as_str()));
            } else {
                for attribute in block.body.attributes() {
                    self.use_whole(&attribute.value);
                }
                self.follow_nested_blocks(block);
            }
        }
    }

    /// Adds one iterator, which stands for nothing if the block has no `for_each`.
    fn begin_for_each(&mut self, block: &Block, iterator: &str) {
        let elements = match argument(block, "for_each") {
            Some(collection) => self.follow_elements(collection),
            None => Value::default(),
        };
        let each = elements.under(Step::Key("value".into()));
        self.iterators.push((iterator.to_owned(), each));
    }
}
