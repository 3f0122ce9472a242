//! Finds the strings in a line of JSON, which may be one line of a pretty-printed document.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::de::IgnoredAny;

use crate::base::text::{self, pattern};

/// No time stamp or job name is longer.
const LONGEST_PREFIX: usize = 300;

/// Errors quote names before a colon too, as in `release "mesh": timed out`, so a value must follow.
static FIRST_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:^|\s)[\[{\s]*"[\w@.-]+" ?: ?(?:["{\[]|(?:-?[\d.]+|true|false|null)(?:[,}]|$))"#));

/// The line from where its JSON begins. `None` for ordinary text, and for an error that only quotes JSON.
pub(super) fn within(line: &str) -> Option<&str> {
    if !line.contains('"') {
        return None;
    }
    let line = line.trim();
    if is_quoted_output(line) {
        return Some(line);
    }
    let start = FIRST_KEY.find(&text::shorten(line, LONGEST_PREFIX))?.start();
    let (prefix, json) = line.split_at_checked(start)?;
    let is_quoted = ["Error", "error:", "│", "✖", "_FAILED"]
        .iter()
        .any(|word| prefix.contains(word));
    (!is_quoted).then_some(json)
}

/// A string, or a list of them. One quoted word is more likely the wrapped end of an error.
fn is_quoted_output(line: &str) -> bool {
    line.trim_start_matches('[').starts_with('"')
        && line.contains(' ')
        && serde_json::from_str::<IgnoredAny>(line.trim_end_matches(',')).is_ok()
}

/// Each string value in turn, with its key. The key of an item of a list is empty.
pub(super) struct Strings<'a>(pub &'a str);

impl Iterator for Strings<'_> {
    type Item = (String, String);

    fn next(&mut self) -> Option<Self::Item> {
        let mut key = String::new();
        loop {
            let from_quote = &self.0[self.0.find('"')?..];
            let mut reader = serde_json::Deserializer::from_str(from_quote).into_iter::<String>();
            let string = reader.next()?.ok()?;
            self.0 = from_quote[reader.byte_offset()..].trim_start();
            let Some(value) = self.0.strip_prefix(':') else {
                return Some((key, string));
            };
            key = if value.trim_start().starts_with('"') {
                string
            } else {
                String::new()
            };
        }
    }
}

/// Whether every string in it can be read. One that is cut off, or escaped as JSON does not, cannot.
pub(super) fn is_readable(json: &str) -> bool {
    let mut strings = Strings(json);
    strings.by_ref().for_each(drop);
    !strings.0.contains('"')
}
