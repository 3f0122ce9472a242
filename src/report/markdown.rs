//! Other people's text in Markdown.

/// Keys, values and tags are anyone's text, and must not become markup, links or mentions.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '<' | '>' | '&' | '@' => escaped.push_str(&format!("&#{};", c as u32)),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '!' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
