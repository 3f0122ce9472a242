//! The configuration's `moved` and `removed` blocks, which a plan's JSON lacks.

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::{
    expr::{Expression, TraversalOperator},
    structure::Block,
};
use serde_json::Value;
use unmoor_core::terraform::address;

/// No real chain of `moved` blocks comes near this. It ends a circular one.
const LONGEST_CHAIN: usize = 50;

#[derive(Debug, Default)]
pub struct Statements {
    /// By the module's address without keys, then by `to`.
    moved: BTreeMap<(String, String), String>,
    removed: BTreeSet<String>,
    /// A file that may hold such blocks, and did not parse.
    pub unreadable: Option<String>,
}

impl Statements {
    /// `module` is empty or like `module.a.module.b.`.
    pub fn read(&mut self, module: &str, file: &str, text: &str) {
        // Both keywords hold this word.
        if !text.contains("moved") {
            return;
        }
        let blocks = if file.ends_with(".json") {
            in_json(text)
        } else {
            in_hcl(text)
        };
        let Some(blocks) = blocks else {
            self.unreadable = Some(file.into());
            return;
        };
        for (from, to) in blocks.into_iter().filter(|(from, _)| address::is_valid(from)) {
            if let Some(to) = to {
                self.moved.insert((module.into(), to), from);
            } else {
                self.removed.insert(format!("{module}{from}"));
            }
        }
    }

    /// Whether a `removed` block covers the object, or a module around it.
    pub fn removes(&self, object: &str) -> bool {
        let block = address::without_keys(object);
        block
            .match_indices('.')
            .map(|(at, _)| at)
            .chain([block.len()])
            .any(|end| self.removed.contains(&block[..end]))
    }

    /// Terraform allows one source for each target. So a new move must lead to the start of a chain that ends there.
    pub fn head_of_chain(&self, target: &str) -> String {
        let mut head = target.to_owned();
        for _ in 1..LONGEST_CHAIN {
            let Some(source) = self.source_of(&head) else { break };
            head = source;
        }
        head
    }

    /// The `from` of the `moved` block that leads to this address, in any module around it.
    fn source_of(&self, target: &str) -> Option<String> {
        address::scopes(target).into_iter().find_map(|scope| {
            let from = self
                .moved
                .get(&(address::without_keys(scope), target[scope.len()..].to_owned()))?;
            Some(format!("{scope}{from}"))
        })
    }
}

/// Each block's `from`, with its `to` if it is a `moved` block.
type Blocks = Vec<(String, Option<String>)>;

fn in_hcl(text: &str) -> Option<Blocks> {
    let body = hcl_edit::parser::parse_body(text).ok()?;
    let argument = |block: &Block, name| spelled(&block.body.get_attribute(name)?.value);
    let blocks = body
        .blocks()
        .filter(|block| block.has_ident("moved") || block.has_ident("removed"));
    blocks
        .map(|block| Some((argument(block, "from")?, argument(block, "to"))))
        .collect()
}

/// The address as a plan spells it, without the spaces and comments that HCL allows inside.
fn spelled(expression: &Expression) -> Option<String> {
    let traversal = expression.as_traversal()?;
    let mut spelled = traversal.expr.as_variable()?.as_str().to_owned();
    for operator in &traversal.operators {
        let step = match operator.value() {
            TraversalOperator::GetAttr(name) => format!(".{}", name.as_str()),
            TraversalOperator::LegacyIndex(index) => format!("[{}]", index.value()),
            TraversalOperator::Index(Expression::String(key)) => format!("[{}]", Value::from(key.as_str())),
            TraversalOperator::Index(key) => format!("[{}]", key.as_number()?),
            _ => return None,
        };
        spelled.push_str(&step);
    }
    Some(spelled)
}

fn in_json(text: &str) -> Option<Blocks> {
    let body: Value = serde_json::from_str(text).ok()?;
    let one_or_many = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let bodies = one_or_many(&body);
    let blocks = bodies
        .iter()
        .flat_map(|body| [&body["moved"], &body["removed"]])
        .flat_map(one_or_many);
    let argument = |block: &Value, name| block[name].as_str().map(|address: &str| address.trim().to_owned());
    Some(
        blocks
            .filter_map(|block| Some((argument(&block, "from")?, argument(&block, "to"))))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_found_in_both_syntaxes_and_not_in_comments() {
        let mut statements = Statements::default();
        let hcl = "moved {\n from = r.a\n to = r.b[ \"k\" ] # why\n}\nmoved {\n from = r.b[\"k\"]\n to = r.c\n}\n# removed { from = r.x }\n";
        statements.read("module.m.", "main.tf", hcl);
        statements.read("", "gone.tf.json", r#"{"removed": {"from": "module.old"}}"#);
        assert_eq!(statements.head_of_chain("module.m[0].r.c"), "module.m[0].r.a");
        assert_eq!(statements.head_of_chain("r.c"), "r.c");
        assert!(statements.removes("module.old[1].r.x") && !statements.removes("module.older.r.x"));
        assert!(!statements.removes("module.m.r.x") && statements.unreadable.is_none());

        statements.read("", "broken.tf", "removed {");
        assert_eq!(statements.unreadable.as_deref(), Some("broken.tf"));
    }
}
