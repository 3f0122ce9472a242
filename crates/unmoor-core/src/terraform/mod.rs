//! What Terraform and OpenTofu print.

pub mod address;
pub mod log;
pub mod state;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Engine {
    #[default]
    Terraform,
    Tofu,
}

impl Engine {
    pub fn program(self) -> &'static str {
        if self == Self::Tofu { "tofu" } else { "terraform" }
    }
}

/// The output of a run, in text or as `-json` events.
#[derive(Debug, Default)]
pub struct Log {
    pub engine: Option<Engine>,
    pub version: Option<String>,
    pub errors: Vec<Diagnostic>,
    /// The addresses of the IDs that progress lines mention.
    pub addresses: BTreeMap<String, String>,
    /// Deletions that began and never completed.
    pub unfinished: Vec<Unfinished>,
    /// The addresses whose deletion completed.
    pub deleted: BTreeSet<String>,
    /// The EKS clusters that any line names.
    pub clusters: BTreeSet<String>,
    /// What the printed plan replaces with `create_before_destroy`.
    pub created_first: BTreeSet<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Unfinished {
    pub address: String,
    pub id: String,
    /// It was still going on ten seconds later.
    pub hangs: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Diagnostic {
    /// Summary and detail, in the lines that they were wrapped into.
    pub lines: Vec<String>,
    pub address: Option<String>,
}

impl Diagnostic {
    /// Undoes Terraform's wrapping, which breaks at spaces.
    pub fn text(&self) -> String {
        self.lines.join(" ")
    }

    /// Undoes a terminal's wrapping, which breaks anywhere, even inside an ID.
    pub fn unbroken(&self) -> String {
        self.lines.concat()
    }
}
