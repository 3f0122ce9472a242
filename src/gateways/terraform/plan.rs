//! Tells a plan from the things that people pass instead of one.

use serde_json::error::Category;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::text;
use unmoor_core::terraform::address;
use unmoor_plan::input::plan::{Plan, ResourceChange};

use crate::gateways::input::MEBIBYTE;

pub const SIZE_LIMIT: u64 = 256 * MEBIBYTE;
const HOW_TO_MAKE_ONE: &str = "make the plan's JSON with: terraform plan -out=plan.bin; \
    terraform show -json plan.bin > plan.json (or tofu); or run unmoor plan with no file";

pub fn not_a_plan(what: impl std::fmt::Display) -> Error {
    Error::bad_input(format!("the input is {what}")).hint(HOW_TO_MAKE_ONE)
}

pub fn is_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// UTF-8, or UTF-16 with a byte order mark. `None` if it is not valid: with a replacement character in its key,
/// a `moved` block would miss its object, and the apply would destroy that.
pub fn decode(mut bytes: Vec<u8>) -> Option<String> {
    if let Some(rest) = bytes.strip_prefix(b"\xff\xfe") {
        return from_utf16(rest, u16::from_le_bytes);
    }
    if let Some(rest) = bytes.strip_prefix(b"\xfe\xff") {
        return from_utf16(rest, u16::from_be_bytes);
    }
    if bytes.starts_with(b"\xef\xbb\xbf") {
        bytes.drain(..3);
    }
    String::from_utf8(bytes).ok()
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    if !rest.is_empty() {
        return None;
    }
    char::decode_utf16(pairs.iter().copied().map(unit))
        .map(|decoded| decoded.ok())
        .collect()
}

/// `None` for text and for `-json` events, which are read as a log.
pub fn parse(input: &str) -> Result<Option<Plan<'_>>> {
    let input = input.trim();
    if input.is_empty() {
        return Err(not_a_plan("empty"));
    }
    let is_event = input
        .lines()
        .next()
        .is_some_and(|line| text::shorten(line, 200).contains("\"@level\""));
    if !input.starts_with('{') || is_event {
        return Ok(None);
    }
    let mut plan: Plan = serde_json::from_str(input).map_err(|error| unreadable(&error))?;
    refuse_unsound(&plan, input)?;
    plan.bring_up_to_date();
    Ok(Some(plan))
}

/// serde's own message can quote a value, and the value can be a secret.
fn unreadable(error: &serde_json::Error) -> Error {
    let what = match error.classify() {
        Category::Eof => "JSON that is cut off",
        Category::Data => "JSON that is not shaped like a plan",
        _ => "not valid JSON",
    };
    not_a_plan(format!("{what}, at line {} column {}", error.line(), error.column()))
}

/// Every field of a plan is optional, so a state or any other JSON would pass for a plan that destroys nothing.
fn refuse_unsound(plan: &Plan, input: &str) -> Result<()> {
    if plan.planned_values.is_absent() && plan.resource_changes.is_none() {
        let is_state = input.contains("\"lineage\"") || !plan.format_version.is_empty();
        return Err(not_a_plan(if is_state {
            "a state, not a plan: it does not say what will change"
        } else {
            "JSON, but not a plan"
        }));
    }
    if !["", "0", "1"].contains(&plan.format_version.split('.').next().unwrap_or_default()) {
        return Err(Error::bad_input(format!(
            "the plan has format_version {}, which is newer than this unmoor reads",
            text::shorten(&plan.format_version, 10)
        ))
        .hint("install a newer unmoor"));
    }
    if !plan.changes().all(has_valid_addresses) {
        return Err(not_a_plan("a plan with a malformed resource address"));
    }
    // Only managed resources are examined, so any other mode would pass as harmless.
    if plan
        .changes()
        .any(|change| change.destroys() && !["managed", "data"].contains(&change.mode.as_str()))
    {
        return Err(not_a_plan("a plan that deletes a resource of an unknown mode"));
    }
    Ok(())
}

/// Addresses are copied into HCL, so one with a line break could add a block of its own.
fn has_valid_addresses(change: &ResourceChange) -> bool {
    address::is_valid(&change.address) && change.previous_address.as_deref().is_none_or(address::is_valid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_valid_text_is_decoded() {
        let cases: [(&[u8], Option<&str>); 7] = [
            (b"\xc3\xa9", Some("é")),
            (b"\xef\xbb\xbf\xc3\xa9", Some("é")),
            (b"\xff\xfe\xe9\x00", Some("é")),
            (b"\xfe\xff\x00\xe9", Some("é")),
            (b"caf\xe9", None),
            (b"\xff\xfe\x00\xd8a\x00", None),
            (b"\xff\xfe{", None),
        ];
        for (bytes, expected) in cases {
            assert_eq!(decode(bytes.to_vec()).as_deref(), expected, "{bytes:?}");
        }
    }

    #[test]
    fn other_input_is_named() {
        for (input, expected) in [
            (r#"{"version": 4, "lineage": "x", "resources": []}"#, "a state"),
            (r#"{"format_version": "1.0", "values": {}}"#, "a state"),
            (r#"{"format_version": "1.2", "resource_changes": [{"addr"#, "cut off"),
            (r#"{"resource_changes": "hush"}"#, "not shaped like a plan"),
            ("{}", "not a plan"),
            (
                r#"{"resource_changes": [{"address": "a.b", "mode": "Managed", "type": "a", "name": "b",
                    "change": {"actions": ["delete"]}}]}"#,
                "unknown mode",
            ),
        ] {
            let error = parse(input).unwrap_err();
            assert!(
                error.message.contains(expected) && !error.message.contains("hush"),
                "{error}"
            );
        }
        assert!(parse("{\"@level\":\"info\"}\n{\"@level\":\"info\"}").unwrap().is_none());
    }
}
