//! Turns a JSON request, or an `external` query, into the flags it stands for.
//!
//! Flags and keys therefore have one definition and one validation: clap's.

use std::fmt;

use clap::{Arg, ArgAction, Command};
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::text;

use crate::gateways::input::{self, MEBIBYTE};
use crate::{VERSION, install_command};

/// Requests live in users' state. Every later version must keep reading this format.
const FORMAT_VERSION: u64 = 1;
pub const SIZE_LIMIT: u64 = MEBIBYTE;
/// Flags about the process rather than the job.
const NOT_KEYS: [&str; 5] = ["request", "help", "version", "check_version", "completions"];

/// For these a blank, such as `join(",", [])`, is passed on and refused, rather than taken as absent.
const ABSENT_MEANS_ALL: [&str; 1] = ["target_ids"];

pub struct Request(Map<String, Value>);

impl Request {
    pub fn parse(json: &str) -> Result<Self> {
        if json.len() as u64 > SIZE_LIMIT {
            return Err(input::too_large("the request", SIZE_LIMIT));
        }
        let json = json.trim_start_matches('\u{feff}').trim();
        let hint = r#"give one JSON object, such as {"region": "eu-west-1"}, or use flags; see --help"#;
        if json.is_empty() {
            return Err(Error::bad_input("the request is empty; expected a JSON object").hint(hint));
        }
        let mut reader = serde_json::Deserializer::from_str(json);
        let keys = reader
            .deserialize_map(UniqueKeys)
            .and_then(|keys| reader.end().map(|()| keys));
        keys.map(Self).map_err(|error| {
            let why = text::shorten(&error.to_string(), 200);
            Error::bad_input(format!("the request is not a valid JSON object: {why}")).hint(hint)
        })
    }

    /// The value of a true-or-false key, before the rest is validated.
    pub fn switch(&self, key: &str) -> Option<bool> {
        self.0.get(key).and_then(as_switch)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn into_flags(mut self, command: &Command) -> Result<Vec<String>> {
        check_format(self.0.remove("format_version"))?;
        // Marks a module's hook in state, for `unmoor plan`.
        self.0.remove("hook");
        let mut flags = Vec::new();
        for (key, value) in self.0 {
            let option = option_for(&key, command)?;
            if option.is_positional() {
                flags.extend(positional(&key, &value)?);
            } else {
                flags.extend(flag(option, &key, value)?);
            }
        }
        Ok(flags)
    }
}

fn check_format(version: Option<Value>) -> Result<()> {
    let Some(version) = version.filter(|version| !version.is_null()) else {
        return Ok(());
    };
    match scalar(&version).and_then(|version| version.trim().parse::<u64>().ok()) {
        Some(1..=FORMAT_VERSION) => Ok(()),
        _ => Err(Error::bad_input(format!(
            "the request has format_version {version}, and unmoor {VERSION} reads up to {FORMAT_VERSION}"
        ))
        .hint(format!("install a newer unmoor: {}", install_command()))),
    }
}

fn option_for<'a>(key: &str, command: &'a Command) -> Result<&'a Arg> {
    let options = || {
        command
            .get_arguments()
            .filter(|arg| !NOT_KEYS.contains(&arg.get_id().as_str()))
    };
    let answers_to = |arg: &&Arg| {
        let singular = arg.get_long().unwrap_or_default().replace('-', "_");
        let repeatable = matches!(arg.get_action(), ArgAction::Append);
        key == arg.get_id() || key == singular || (repeatable && key == format!("{singular}s"))
    };
    options().find(answers_to).ok_or_else(|| {
        let keys: Vec<&str> = options().map(|arg| arg.get_id().as_str()).collect();
        let nearest = text::nearest(key, keys.iter().copied()).unwrap_or_default();
        Error::bad_input(format!(
            "unknown key {:?}; did you mean {nearest:?}?",
            text::shorten(key, 60)
        ))
        .hint(format!("the keys are {}", keys.join(", ")))
    })
}

fn flag(option: &Arg, key: &str, value: Value) -> Result<Option<String>> {
    let long = option.get_long().unwrap_or_default();
    let wrong_type = |expected: &str| Error::bad_input(format!("{key} must be {expected}")).hint("see --help");
    let blank = value.as_str().is_some_and(|text| text.trim().is_empty());
    if value.is_null() || (blank && !ABSENT_MEANS_ALL.contains(&option.get_id().as_str())) {
        return Ok(None);
    }
    let text = match option.get_action() {
        ArgAction::SetTrue => {
            return Ok(as_switch(&value)
                .ok_or_else(|| wrong_type("true or false"))?
                .then(|| format!("--{long}")));
        }
        // The parsers of repeatable flags read JSON lists and maps themselves.
        ArgAction::Append => scalar(&value).unwrap_or_else(|| value.to_string()),
        _ => scalar(&value).ok_or_else(|| wrong_type("a single value"))?,
    };
    Ok(Some(format!("--{long}={}", text.trim())))
}

/// A value that starts with a dash would be read as a flag, so it is refused.
fn positional(key: &str, value: &Value) -> Result<Vec<String>> {
    let decoded = value
        .as_str()
        .and_then(|text| serde_json::from_str::<Vec<Value>>(text).ok());
    let items = decoded
        .or_else(|| value.as_array().cloned())
        .unwrap_or_else(|| vec![value.clone()]);
    let word = |item: &Value| scalar(item).filter(|word| word == "-" || !word.starts_with('-'));
    let words: Option<Vec<String>> = items
        .iter()
        .filter(|item| !item.is_null() && *item != "")
        .map(word)
        .collect();
    words.ok_or_else(|| {
        Error::bad_input(format!("{key} must hold plain values that do not start with -")).hint("see --help")
    })
}

pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

fn as_switch(value: &Value) -> Option<bool> {
    scalar(value)?.trim().to_ascii_lowercase().parse().ok()
}

/// serde_json lets the last of two equal keys win, which would hide a mistake.
struct UniqueKeys;

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Map<String, Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> std::result::Result<Self::Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, value)) = entries.next_entry::<String, Value>()? {
            if map.insert(key.trim().to_owned(), value).is_some() {
                return Err(de::Error::custom(format!("the key {key:?} appears twice")));
            }
        }
        Ok(map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(json: &str) -> Result<Vec<String>> {
        let command = Command::new("x")
            .arg(Arg::new("subnet_ids").long("subnet-id").action(ArgAction::Append))
            .arg(Arg::new("region").long("region"))
            .arg(Arg::new("yes").long("yes").action(ArgAction::SetTrue));
        Request::parse(json)?.into_flags(&command)
    }

    #[test]
    fn keys_become_flags_and_values_cannot() {
        let json = r#"{"format_version": 1, "hook": "x", "region": "--yes", "subnet_ids": ["a"], "yes": "false"}"#;
        assert_eq!(flags(json).unwrap(), ["--region=--yes", r#"--subnet-id=["a"]"#]);
        assert_eq!(
            flags("\u{feff}{\"region\": \"\", \"subnet_ids\": null, \"yes\": true}\r\n").unwrap(),
            ["--yes"]
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (json, expected) in [
            (r#"{"subnets": "a"}"#, r#"did you mean "subnet_ids""#),
            (r#"{"yes": "maybe"}"#, "true or false"),
            (r#"{"region": ["a"]}"#, "a single value"),
            (r#"{"yes": true, "yes": false}"#, "appears twice"),
            (r#"{"format_version": 2}"#, "reads up to 1"),
            ("{} {}", "trailing"),
            (" ", "empty"),
        ] {
            assert!(flags(json).unwrap_err().message.contains(expected), "{json}");
        }
    }
}
