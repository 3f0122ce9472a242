//! Puts together the progress lines that a terminal or a mail program has wrapped.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::PHRASES;
use crate::base::text::pattern;

/// A shorter line that ends in an address is whole: nothing wraps that early.
const NARROWEST_PAGE: usize = 60;
const LONGEST_PROGRESS_LINE: usize = 1000;

/// The ID has no spaces, so an error after a line that was cut off is never taken for the rest of it.
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r": Destruction complete|: (?:Destroying\.{3}|Still destroying\.{3}|Refreshing state\.{3}",
        r"|(?:Read|Creation) complete after \w+) ?(?:\[id=|\(ID: ?)[^\s\])]+(?: ?[\dhms]+ ?elapsed)?[\])]$",
    ))
});

#[derive(Default)]
pub(super) struct Unwrapper {
    /// What was read last, unless it was a whole progress line.
    head: String,
}

impl Unwrapper {
    /// The whole progress line if this line ends one, and otherwise the line itself.
    pub fn unwrapped(&mut self, line: &str) -> String {
        let head = std::mem::take(&mut self.head);
        if has_phrase(line) {
            let is_rest = line.starts_with(':') || ends_inside_address(&head);
            let text = if is_rest { head + line } else { line.to_owned() };
            if !is_whole(&text) {
                self.head.clone_from(&text);
            }
            return text;
        }
        // A break may have replaced a space.
        let joined = [format!("{head}{line}"), format!("{head} {line}")];
        if let Some(whole) = joined.iter().find(|text| is_whole(text)) {
            return whole.clone();
        }
        let is_middle = |text: &String| has_phrase(text) && text.len() < LONGEST_PROGRESS_LINE;
        self.head = joined.into_iter().find(is_middle).unwrap_or_else(|| line.to_owned());
        line.to_owned()
    }
}

pub(super) fn has_phrase(text: &str) -> bool {
    PHRASES.iter().any(|(phrase, _)| text.contains(phrase))
}

fn is_whole(text: &str) -> bool {
    has_phrase(text) && WHOLE.is_match(text)
}

fn ends_inside_address(line: &str) -> bool {
    let last_word = line.rsplit(' ').next().unwrap_or_default();
    line.len() >= NARROWEST_PAGE && last_word.starts_with("module.")
}
