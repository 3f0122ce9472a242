//! Making other people's text safe to show, and fitting reports to their space.

/// Terraform repeats only the last 8 KiB of a failed hook's output. This leaves room for closing lines.
pub const REPORT_BUDGET: usize = 7000;

pub fn is_hidden(c: char) -> bool {
    // Direction overrides and line separators can disguise what a line says.
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text without control characters, so that it can neither start a line nor steer a terminal.
pub fn one_line(text: &str) -> String {
    text.chars().filter(|c| !is_hidden(*c)).collect()
}

/// Like [`one_line`] for text whose line breaks are unmoor's own.
pub fn printable(text: &str) -> String {
    text.chars().filter(|c| *c == '\n' || !is_hidden(*c)).collect()
}

/// The same JSON document, safe to show. Serialisers escape only the control characters below a space.
pub fn printable_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c > ' ' && is_hidden(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

pub fn shorten(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 ENI`, `2 ENIs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub fn some_of<S: AsRef<str>>(items: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Whole blocks while they fit the budget, then a count of the rest.
pub fn fit(blocks: &[String], budget: usize) -> String {
    let mut text = String::new();
    for (index, block) in blocks.iter().enumerate() {
        if text.len() + block.len() > budget {
            return text + &format!("  ... and {} more; --json lists all\n", blocks.len() - index);
        }
        text += block;
    }
    text
}

/// The candidate that the word was most likely meant to be.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shorten(word, 100).to_lowercase();
    let likeness = |candidate: &str| strsim::jaro_winkler(&word, &candidate.to_lowercase());
    candidates
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

/// A Markdown code block that nothing inside can close.
pub fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(code).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", code.trim_end())
}

/// Compiles a pattern that is written in the source.
pub fn pattern(source: &str) -> regex_lite::Regex {
    regex_lite::Regex::new(source).expect("patterns in the source are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_dropped() {
        assert_eq!(one_line("a\x1b[2J\nb\u{202e}\u{9b}c"), "a[2Jbc");
        assert_eq!(printable("a\r\nb"), "a\nb");
    }

    #[test]
    fn json_keeps_its_meaning_without_raw_control_characters() {
        let value = serde_json::json!({"name": "é\\\u{7f}\u{9b}\u{61c}\u{202e}\u{2066}\n"});
        let json = printable_json(&value.to_string());
        assert_eq!(json, r#"{"name":"é\\\u007f\u009b\u061c\u202e\u2066\n"}"#);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), value);
    }

    #[test]
    fn a_report_is_cut_between_blocks() {
        let blocks = vec!["12345\n".to_owned(); 5];
        assert_eq!(fit(&blocks, 13), "12345\n12345\n  ... and 3 more; --json lists all\n");
        assert_eq!(some_of(["a", "b", "c"], 2), "a, b and 1 more");
    }
}
