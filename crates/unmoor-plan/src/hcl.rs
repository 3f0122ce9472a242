//! HCL text, laid out as `terraform fmt` would.

use serde_json::Value;
use unmoor_core::base::text;
use unmoor_core::terraform::Engine;

use crate::dialect::Dialect;
use crate::edit::Edit;

pub fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        _ if text::is_hidden(c) => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    format!(
        "\"{}\"",
        text.chars()
            .map(escape)
            .collect::<String>()
            .replace("${", "$${")
            .replace("%{", "%%{")
    )
}

pub fn value(json: &Value) -> String {
    match json {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(", ")),
        Value::Object(map) if map.is_empty() => "{}".into(),
        Value::Object(map) => {
            let entries: Vec<_> = map
                .iter()
                .map(|(key, item)| format!("{} = {}", string(key), value(item)))
                .collect();
            format!("{{ {} }}", entries.join(", "))
        }
        _ => json.to_string(),
    }
}

/// An attribute path, as `ignore_changes` takes it.
pub fn path(steps: &[Value]) -> String {
    let is_name = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphabetic()) && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let step = |step: &Value| match step.as_str() {
        Some(key) if is_name(key) => format!(".{key}"),
        _ => format!("[{}]", value(step)),
    };
    steps
        .iter()
        .map(step)
        .collect::<String>()
        .trim_start_matches('.')
        .to_owned()
}

pub fn blocks(edits: &[Edit], dialect: &Dialect) -> String {
    let mut blocks = Vec::new();
    for edit in edits {
        match edit {
            Edit::Move { from, to } => blocks.push(moved(from, to)),
            Edit::Forget { address } => blocks.push(removed(address, dialect)),
            Edit::Import { address, id } => blocks.push(import(address, id.as_deref().unwrap_or("ID"))),
            Edit::Untaint { .. } => {}
        }
    }
    blocks.join("\n")
}

pub fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n")
}

fn removed(from: &str, dialect: &Dialect) -> String {
    // Before 1.10, OpenTofu always forgets and rejects the lifecycle block.
    let takes_lifecycle = dialect.engine == Engine::Terraform || dialect.since(10);
    let lifecycle = if takes_lifecycle {
        "\n  lifecycle {\n    destroy = false\n  }\n"
    } else {
        ""
    };
    format!("removed {{\n  from = {from}\n{lifecycle}}}\n")
}

pub fn import(to: &str, id: &str) -> String {
    format!("import {{\n  to = {to}\n  id = {}\n}}\n", string(id))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(
            value(&json!({"a": ["${x} %{y} \"\\\n\u{1b}", 1]})),
            r#"{ "a" = ["$${x} %%{y} \"\\\n\u001b", 1] }"#
        );
        assert_eq!(path(&[json!("a"), json!(0), json!("b.c")]), r#"a[0]["b.c"]"#);
    }
}
