//! Options and value parsers that several commands share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::ids::{self, Arn};
use unmoor_core::base::{duration, text};
use unmoor_core::guard::Keep;

use crate::gateways::aws::{Aws, Connection};
use crate::gateways::snapshot_file::{self, Saved};
use crate::gateways::terraform::request::scalar;
use crate::runtime::waiter::Waiter;

pub const TWENTY_MINUTES: Duration = Duration::from_secs(20 * 60);

type Parsed<T> = std::result::Result<T, String>;

/// One use of a repeatable flag, which may itself hold a comma-separated or JSON list.
#[derive(Debug, Clone)]
pub struct List<T = String>(Vec<T>);

fn starts_with_ipv6(text: &str) -> bool {
    let address = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    address.is_some_and(|(address, _)| address.parse::<std::net::Ipv6Addr>().is_ok())
}

pub fn split_list(text: &str) -> Parsed<Vec<String>> {
    let text = text.trim();
    let items: Vec<String> = if text.starts_with(['[', '{']) && !starts_with_ipv6(text) {
        let items: Vec<Option<String>> = serde_json::from_str(text).map_err(|_| "expected a list of strings")?;
        items.into_iter().flatten().collect()
    } else {
        text.split([',', '\n']).map(str::to_owned).collect()
    };
    Ok(items
        .iter()
        .map(|item| item.trim().to_owned())
        .filter(|item| !item.is_empty())
        .collect())
}

pub fn list_of<T>(item: fn(&str) -> Parsed<T>) -> impl Fn(&str) -> Parsed<List<T>> + Clone {
    move |text| {
        let items = split_list(text)?;
        // An unset shell variable must not pass for "nothing to keep" or "nothing to wait for".
        if items.is_empty() && !text.trim_start().starts_with('[') {
            return Err("the value is empty; write [] for an empty list".into());
        }
        let name_culprit = |entry: &str, why| {
            if items.len() > 1 {
                format!("{:?}: {why}", text::shorten(entry, 80))
            } else {
                why
            }
        };
        items
            .iter()
            .map(|entry| item(entry).map_err(|why| name_culprit(entry, why)))
            .collect::<Parsed<_>>()
            .map(List)
    }
}

pub fn choice<T: clap::ValueEnum>(text: &str) -> Parsed<T> {
    T::from_str(&text.replace('_', "-"), true).map_err(|_| {
        let names: Vec<_> = T::value_variants().iter().filter_map(T::to_possible_value).collect();
        let names = || names.iter().map(|name| name.get_name());
        format!(
            "did you mean {}? The choices are {}",
            text::nearest(text, names()).unwrap_or_default(),
            text::some_of(names(), 50)
        )
    })
}

pub trait Lists<T> {
    /// Every item once, in order.
    fn items(&self) -> Vec<T>;

    /// Tells an empty list from an option that was not given.
    fn given(&self) -> Option<Vec<T>>;
}

impl<T: Clone + Ord> Lists<T> for Vec<List<T>> {
    fn items(&self) -> Vec<T> {
        let mut items: Vec<T> = self.iter().flat_map(|list| list.0.clone()).collect();
        items.sort();
        items.dedup();
        items
    }

    fn given(&self) -> Option<Vec<T>> {
        (!self.is_empty()).then(|| self.items())
    }
}

/// One use of a flag that takes `KEY=VALUE` or a JSON object. A list as a value stays JSON.
#[derive(Debug, Clone)]
pub struct Pairs(Vec<(String, String)>);

pub fn pairs(text: &str) -> Parsed<Pairs> {
    let wrong = || "expected KEY=VALUE, or a JSON object (jsonencode a map)".to_owned();
    if !text.trim_start().starts_with(['{', '[']) {
        let (key, value) = text
            .split_once('=')
            .filter(|(key, _)| !key.trim().is_empty())
            .ok_or_else(wrong)?;
        return Ok(Pairs(vec![(key.trim().into(), value.trim().into())]));
    }
    let map: BTreeMap<String, Value> = serde_json::from_str(text).map_err(|_| wrong())?;
    let as_text = |(key, value): (String, Value)| match scalar(&value) {
        Some(text) => Ok((key, text)),
        None if value.is_array() => Ok((key, value.to_string())),
        None => Err(format!("the value of {key:?} must be a string")),
    };
    map.into_iter().map(as_text).collect::<Parsed<_>>().map(Pairs)
}

pub fn merge(uses: &[Pairs]) -> Result<BTreeMap<String, String>> {
    let mut map = BTreeMap::new();
    for (key, value) in uses.iter().flat_map(|pairs| &pairs.0) {
        if map
            .insert(key.clone(), value.clone())
            .is_some_and(|earlier| earlier != *value)
        {
            return Err(
                Error::bad_input(format!("{key:?} is given twice, with different values")).hint("give it once"),
            );
        }
    }
    Ok(map)
}

/// An environment variable that is on or off. A value that could mean either is refused.
pub fn switch(name: &str) -> Result<bool> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "y" | "on" => Ok(true),
        "" | "0" | "false" | "no" | "n" | "off" => Ok(false),
        other => {
            Err(Error::bad_input(format!("{name} is {:?}", text::shorten(other, 60)))
                .hint("set it to 1 or 0, or unset it"))
        }
    }
}

/// An environment variable that overrides a duration for one run.
pub fn duration_in(name: &str) -> Result<Option<Duration>> {
    let Some(text) = std::env::var(name).ok().filter(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };
    duration::parse(&text)
        .map(Some)
        .map_err(|why| Error::bad_input(format!("{name} is {text:?}")).hint(why))
}

/// The options of every command that calls AWS.
#[derive(Debug, Clone, clap::Args)]
pub struct Session {
    /// Give up after this long, like 90s or 20m; 0 looks once. UNMOOR_TIMEOUT overrides it
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    timeout: Option<Duration>,
    /// Print the result as one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub connection: Connection,
}

impl Session {
    pub fn chosen_timeout(&self) -> Result<Option<Duration>> {
        Ok(duration_in("UNMOOR_TIMEOUT")?.or(self.timeout))
    }

    /// An ARN says where its resource is. Looked for anywhere else, it would seem to be gone.
    pub fn match_place<'a>(&mut self, ids: impl Iterator<Item = &'a String>) -> Result<()> {
        let connection = &mut self.connection;
        for arn in ids.filter_map(|id| Arn::parse(id)) {
            let region = connection.region.get_or_insert_with(|| arn.region.into());
            let account = connection.account_id.as_deref().unwrap_or(arn.account);
            if region != arn.region || account != arn.account {
                return Err(Error::bad_input(format!(
                    "{} is in region {} of account {}, not region {region} of account {account}",
                    arn.resource, arn.region, arn.account
                ))
                .hint("use one run for each region and account"));
            }
        }
        Ok(())
    }

    /// Starts the clock, and connects.
    pub async fn open(&self, default_timeout: Duration) -> Result<Aws> {
        let waiter = Waiter::new(self.chosen_timeout()?.unwrap_or(default_timeout));
        Aws::connect(&self.connection.overridden()?, Rc::new(waiter)).await
    }
}

#[derive(Debug, Clone, clap::Args)]
pub struct Switch {
    /// With --enabled=false, or UNMOOR_SKIP=1, say so and do nothing
    // A false value never gets this far: see `cli::skipped`.
    #[arg(long, value_name = "BOOL", require_equals = true, ignore_case = true)]
    #[arg(value_parser = ["true"], hide_possible_values = true)]
    enabled: Option<String>,
}

#[derive(clap::Args)]
pub struct Keeping {
    /// Leave this alone: an ID, an ARN, a name, a DNS name, or NAMESPACE/NAME. UNMOOR_KEEP adds more
    #[arg(long, value_name = "ID", value_parser = list_of(ids::keepable))]
    keep: Vec<List>,
}

impl Keeping {
    /// With the environment's additions.
    pub fn keep(&self) -> Result<Keep> {
        let entries = self.keep.items().into_iter().chain(keep_entries_in("UNMOOR_KEEP")?);
        let mut keep: Keep = entries.collect();
        keep.allow_unmatched(&keep_entries_in("UNMOOR_ALLOW_UNMATCHED")?);
        Ok(keep)
    }
}

fn keep_entries_in(variable: &str) -> Result<Vec<String>> {
    let refuse = |why| Error::bad_input(format!("{variable}: {why}")).hint("separate entries with commas");
    let entries = split_list(&std::env::var_os(variable).unwrap_or_default().to_string_lossy()).map_err(refuse)?;
    entries
        .iter()
        .map(|entry| ids::keepable(entry).map_err(refuse))
        .collect()
}

/// Saving what was read, and answering from such a file.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Snapshots")]
pub struct Recording {
    /// Save what was seen to this file. It holds IDs, names and the tags that unmoor reads, and no credentials
    #[arg(long, value_name = "FILE", conflicts_with = "from_snapshot")]
    snapshot: Option<PathBuf>,
    /// Answer from a saved file, with no network and no credentials
    #[arg(long, value_name = "FILE")]
    from_snapshot: Option<PathBuf>,
}

impl Recording {
    /// The saved file, if the answer is to come from one. Neither flag goes with a run that deletes.
    pub fn open(&self, deletes: bool) -> Result<Option<Saved>> {
        if deletes && (self.snapshot.is_some() || self.from_snapshot.is_some()) {
            return Err(
                Error::bad_input("--snapshot and --from-snapshot cannot be used with --yes").hint("leave --yes out"),
            );
        }
        self.snapshot
            .as_deref()
            .map(snapshot_file::check_writable)
            .transpose()?;
        self.from_snapshot.as_deref().map(snapshot_file::read).transpose()
    }

    pub fn save(&self, saved: &Saved) -> Result<()> {
        self.snapshot
            .as_deref()
            .map_or(Ok(()), |path| snapshot_file::write(path, saved))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_may_be_untidy() {
        for text in [" a , b,\r\n", r#"["a", " b", null, ""]"#] {
            assert_eq!(split_list(text).unwrap(), ["a", "b"]);
        }
        assert!(split_list("[1]").is_err());
    }

    #[test]
    fn pairs_come_from_flags_or_json_and_must_agree() {
        let uses = [pairs("a=b=c").unwrap(), pairs(r#"{"k=1": 1}"#).unwrap()];
        assert_eq!(
            merge(&uses).unwrap(),
            [("a".into(), "b=c".into()), ("k=1".into(), "1".into())].into()
        );
        assert!(merge(&[pairs("a=1").unwrap(), pairs("a=2").unwrap()]).is_err());
    }
}
