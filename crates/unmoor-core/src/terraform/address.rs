//! Resource addresses. Terraform prints them as valid HCL, so they are copied and never re-escaped.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::text::pattern;

static VALID: LazyLock<Regex> = LazyLock::new(|| {
    let step = r#"[\w\-\u{80}-\u{10ffff}]+(\[(\d+|"([^"\\\n\r]|\\[^\n\r])*")\])?"#;
    pattern(&format!(r"^{step}(\.{step})+$"))
});

/// What fails this could break out of the HCL block it is written into.
pub fn is_valid(address: &str) -> bool {
    VALID.is_match(address)
}

/// Where the instance keys are, brackets included.
fn key_spans(address: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    let mut quoted = false;
    let mut escaped = false;
    for (at, c) in address.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            '[' if !quoted => start = at,
            ']' if !quoted => spans.push(start..at + 1),
            _ => {}
        }
    }
    spans
}

/// The address of the block: `module.a.x.y` for `module.a["k"].x.y[0]`.
pub fn without_keys(address: &str) -> String {
    let mut bare = address.to_owned();
    for span in key_spans(address).into_iter().rev() {
        bare.replace_range(span, "");
    }
    bare
}

/// `aws_subnet` for `module.a.aws_subnet.b[0]`; `None` for a data source.
pub fn resource_type(address: &str) -> Option<String> {
    let bare = without_keys(address);
    let mut steps = bare.split('.');
    loop {
        match steps.next()? {
            "module" => steps.next()?,
            "data" => return None,
            kind => return Some(kind.into()),
        };
    }
}

/// The `count` indexes in the address; `None` if it has a `for_each` key.
pub fn indexes(address: &str) -> Option<Vec<u64>> {
    key_spans(address)
        .into_iter()
        .map(|span| address.get(span.start + 1..span.end - 1)?.parse().ok())
        .collect()
}

/// The address with its innermost key replaced by an index, or with one added.
pub fn with_index(address: &str, index: u64) -> String {
    let mut moved = address.to_owned();
    moved.replace_range(
        key_spans(address).pop().unwrap_or(address.len()..address.len()),
        &format!("[{index}]"),
    );
    moved
}

pub fn has_own_key(address: &str) -> bool {
    address.ends_with(']')
}

/// The parts between the dots, each with its key.
pub fn steps(address: &str) -> Vec<&str> {
    let keys = key_spans(address);
    let dots = address
        .match_indices('.')
        .map(|(at, _)| at)
        .filter(|at| !keys.iter().any(|key| key.contains(at)));
    let mut steps = Vec::new();
    let mut start = 0;
    for end in dots.chain([address.len()]) {
        steps.push(&address[start..end]);
        start = end + 1;
    }
    steps
}

/// The module instances around a resource, as prefixes of its address: `""`, `module.a[0].` and so on inwards.
pub fn scopes(address: &str) -> Vec<&str> {
    let mut scopes = vec![""];
    let mut end = 0;
    for call in steps(address).chunks_exact(2).take_while(|call| call[0] == "module") {
        end += call[0].len() + call[1].len() + 2;
        scopes.extend(address.get(..end));
    }
    scopes
}

/// The innermost of [`scopes`].
pub fn scope(address: &str) -> &str {
    scopes(address).pop().unwrap_or_default()
}

/// The last key with its brackets, or nothing if the address does not end in one.
pub fn own_key(address: &str) -> &str {
    key_spans(address)
        .pop()
        .filter(|span| span.end == address.len())
        .map_or("", |span| &address[span])
}

/// The `for_each` keys.
pub fn names(address: &str) -> Vec<&str> {
    key_spans(address)
        .into_iter()
        .map(|span| &address[span])
        .filter(|key| key.starts_with("[\""))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_anything() {
        let address = r#"module.a["x\"].y[1"].r.né[2]"#;
        assert!(is_valid(address));
        assert_eq!(without_keys(address), "module.a.r.né");
        assert_eq!(
            (indexes(address), indexes("module.a[1].r.x[2]")),
            (None, Some(vec![1, 2]))
        );
        assert_eq!(with_index("module.a[1].r.x", 9), "module.a[9].r.x");
        assert_eq!(
            (scopes(address), own_key(address)),
            (vec!["", r#"module.a["x\"].y[1"]."#], "[2]")
        );
    }

    #[test]
    fn text_that_would_leave_a_block_is_no_address() {
        assert!(
            !["r.x\n}", "r.x[\"a\"]\"]", "-lock=false", "r"]
                .into_iter()
                .any(is_valid)
        );
    }
}
