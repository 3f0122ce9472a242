//! Saved snapshots. Every later version must keep reading this format.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::text;
use unmoor_core::forecast::Stack;
use unmoor_core::snapshot::Snapshot;
use unmoor_core::why::Question;

use super::input::{self, MEBIBYTE};
use super::shell::Shell;
use crate::{VERSION, install_command};

const FORMAT: &str = "unmoor-snapshot";
const FORMAT_VERSION: u64 = 2;
const HEADER_LENGTH: u64 = 64;
const SIZE_LIMIT: u64 = 128 * MEBIBYTE;

#[derive(Serialize, Deserialize)]
pub struct Saved {
    /// Where the printed commands were aimed.
    pub shell: Shell,
    /// What `why` was asked.
    pub question: Option<Question>,
    /// What a forecast took from the state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Stack>,
    /// One for each region; only `orphans --all-regions` and a forecast have more.
    pub snapshots: Vec<Snapshot>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    format: String,
    format_version: u64,
    unmoor_version: String,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    saved: &'a Saved,
}

/// The file appears whole or not at all, and only its owner can read it.
pub fn write(path: &Path, saved: &Saved) -> Result<()> {
    let header = Header {
        format: FORMAT.into(),
        format_version: FORMAT_VERSION,
        unmoor_version: VERSION.into(),
    };
    let write = || -> std::io::Result<()> {
        let mut file = scratch_beside(path)?;
        file.write_all(&serde_json::to_vec(&Document { header, saved })?)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| unwritable(path, &error))
}

/// Fails before any call is made.
pub fn check_writable(path: &Path) -> Result<()> {
    scratch_beside(path).map_err(|error| unwritable(path, &error))?;
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(HEADER_LENGTH).read_to_end(&mut start)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(unwritable(path, &error)),
        Ok(_) if start.is_empty() || start.starts_with(format!(r#"{{"format":"{FORMAT}""#).as_bytes()) => Ok(()),
        // It could be the state, given to the wrong flag.
        Ok(_) => Err(Error::bad_input(format!(
            "{} exists, and is not a snapshot as unmoor writes it",
            path.display()
        ))
        .hint("give --snapshot another name, or remove that file")),
    }
}

fn scratch_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    tempfile::NamedTempFile::new_in(
        path.parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new(".")),
    )
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::bad_input(format!(
        "cannot write the snapshot {}: {}",
        path.display(),
        error.kind()
    ))
    .hint("name a file in a folder that exists")
}

pub fn read(path: &Path) -> Result<Saved> {
    let name = path.display().to_string();
    let refuse = |why: String| {
        Error::bad_input(format!("cannot use {name} as a snapshot: {why}"))
            .hint("make one with --snapshot FILE, and copy it whole")
    };
    let bytes = input::read_bytes(
        File::open(path).map_err(|error| refuse(error.to_string()))?,
        &name,
        SIZE_LIMIT,
    )?;
    let is_ours = bytes
        .windows(FORMAT.len())
        .take(200)
        .any(|window| window == FORMAT.as_bytes());
    let header: Header = match serde_json::from_slice(&bytes) {
        Err(error) if error.is_eof() && (is_ours || bytes.is_empty()) => return Err(refuse("it is cut off".into())),
        Err(error) if is_ours => {
            return Err(refuse(format!(
                "it is damaged at line {}, column {}",
                error.line(),
                error.column()
            )));
        }
        header => header.unwrap_or_default(),
    };
    if header.format != FORMAT {
        return Err(refuse("it was not written by unmoor --snapshot".into()));
    }
    if !(1..=FORMAT_VERSION).contains(&header.format_version) {
        let message = format!(
            "{name} has format_version {}, and unmoor {VERSION} reads up to {FORMAT_VERSION}",
            header.format_version
        );
        return Err(Error::bad_input(message).hint(format!("install a newer unmoor: {}", install_command())));
    }
    let parsed = match header.format_version {
        1 => serde_json::from_slice(&bytes)
            .map(from_format_1)
            .and_then(serde_json::from_value),
        _ => serde_json::from_slice(&bytes),
    };
    let saved: Saved =
        parsed.map_err(|error| refuse(format!("it is damaged: {}", text::shorten(&error.to_string(), 200))))?;
    if saved.snapshots.is_empty() {
        return Err(refuse("it holds no snapshot".into()));
    }
    Ok(saved)
}

/// Format 1 had only the names of Fargate profiles, and listed apart the compute that was tagged `unmoor/keep`.
fn from_format_1(mut document: Value) -> Value {
    let snapshots = document
        .get_mut("snapshots")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    for interiors in snapshots.filter_map(|snapshot| snapshot.get_mut("interiors")?.as_object_mut()) {
        for contents in interiors.values_mut() {
            let kept = contents["kept_compute"].as_array().cloned().unwrap_or_default();
            for profile in known(contents, "fargate_profiles") {
                *profile = json!({"name": profile, "status": "", "tags": {}});
            }
            for listing in ["node_groups", "fargate_profiles"] {
                for compute in known(contents, listing)
                    .iter_mut()
                    .filter(|compute| kept.contains(&compute["name"]))
                {
                    if let Some(tags) = compute.get_mut("tags").and_then(Value::as_object_mut) {
                        tags.insert("unmoor/keep".into(), "".into());
                    }
                }
            }
        }
    }
    document
}

fn known<'a>(record: &'a mut Value, listing: &str) -> &'a mut [Value] {
    record
        .pointer_mut(&format!("/{listing}/Known"))
        .and_then(Value::as_array_mut)
        .map_or(&mut [], Vec::as_mut_slice)
}

#[cfg(test)]
mod tests {
    use unmoor_core::kinds::compute::NodeGroup;
    use unmoor_core::kinds::marks;
    use unmoor_core::snapshot::ClusterContents;

    use super::*;

    #[test]
    fn what_format_1_lists_as_kept_compute_stays_kept() {
        let node_groups = ["spot", "main"].map(|name| NodeGroup {
            name: name.into(),
            ..NodeGroup::default()
        });
        let mut contents = json!(ClusterContents {
            node_groups: node_groups.to_vec().into(),
            ..ClusterContents::default()
        });
        contents["fargate_profiles"] = json!({"Known": ["batch", "dns"]});
        contents["kept_compute"] = json!(["spot", "batch"]);

        let mut document = from_format_1(json!({"snapshots": [{"interiors": {"prod": contents}}]}));

        let contents: ClusterContents =
            serde_json::from_value(document["snapshots"][0]["interiors"]["prod"].take()).unwrap();
        let kept: Vec<_> = contents
            .compute()
            .unwrap()
            .iter()
            .map(|compute| (compute.name, marks::is_kept(compute.tags)))
            .collect();
        assert_eq!(kept, [("spot", true), ("main", false), ("batch", true), ("dns", false)]);
    }
}
