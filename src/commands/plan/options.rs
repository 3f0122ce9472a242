//! The command line of `unmoor plan`.

use std::path::PathBuf;

use unmoor_core::base::error::{Error, Result};
use unmoor_plan::{Pattern, Protection};

use crate::commands::options::split_list;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    /// Anything is destroyed, replaced or flagged
    Any,
    /// Only a danger, or a plan that is incomplete or failed
    Danger,
}

#[derive(clap::Args)]
pub struct Options {
    /// A plan's JSON, a saved plan, or the output of a failed apply; - is stdin [default: run the plan here]
    #[arg(value_name = "FILE|-")]
    pub(super) file: Option<PathBuf>,
    /// The error output of the plan, or of an apply that failed
    #[arg(long, value_name = "FILE")]
    pub(super) errors: Option<PathBuf>,
    /// Write the blocks that move and import objects to this new file
    #[arg(long, value_name = "FILE")]
    pub(super) write: Option<PathBuf>,
    /// Leave this dropped object, block or module running, outside the state; * stands for anything
    #[arg(long, value_name = "ADDRESS")]
    forget: Vec<String>,
    /// Also move an object that fits one new object alone, if they differ only in what can change in place
    #[arg(long)]
    pub(super) accept_unique: bool,
    /// Also flag the destruction of this resource type, address or module; * stands for anything
    #[arg(long, value_name = "TYPE|ADDRESS")]
    protect: Vec<String>,
    /// When to exit 3
    #[arg(long, ignore_case = true, default_value = "any")]
    fail_on: FailOn,
    /// How to print the result
    #[arg(long, ignore_case = true, default_value = "text", conflicts_with = "json")]
    format: Format,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    /// terraform, tofu, terragrunt, or the path of one [default: the one that initialised this folder]
    #[arg(long, value_name = "PROGRAM")]
    pub(super) engine: Option<PathBuf>,
    /// The version that the cures must suit [default: the plan's]
    #[arg(long, value_name = "VERSION", value_parser = parse_version)]
    pub(super) terraform_version: Option<semver::Version>,
    /// Passed on to the plan that unmoor runs, such as -var-file=prod.tfvars
    #[arg(last = true, value_name = "PLAN ARGUMENTS", conflicts_with = "file")]
    pub(super) plan_arguments: Vec<String>,
}

pub fn parse_version(text: &str) -> std::result::Result<semver::Version, String> {
    let text = text.trim().trim_start_matches('v');
    text.parse()
        .or_else(|_| format!("{text}.0").parse())
        .map_err(|_| "expected a version like 1.5.7".into())
}

impl Options {
    pub(super) fn protection(&self) -> Result<Protection> {
        Protection::new(&globs(&self.protect)?).map_err(|_| bad_option("the --protect patterns are too long"))
    }

    pub(super) fn forget(&self) -> Result<Vec<Pattern>> {
        Pattern::all(&globs(&self.forget)?).map_err(|_| bad_option("the --forget patterns are too long"))
    }

    pub(super) fn fail_on(&self) -> unmoor_plan::FailOn {
        match self.fail_on {
            FailOn::Any => unmoor_plan::FailOn::Any,
            FailOn::Danger => unmoor_plan::FailOn::Danger,
        }
    }

    pub(super) fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }
}

fn globs(arguments: &[String]) -> Result<Vec<String>> {
    let mut globs = Vec::new();
    for argument in arguments {
        // A key in an address may hold a comma, so only lists without keys are split.
        if argument.contains("[\"") && !argument.starts_with('[') {
            globs.push(argument.clone());
        } else {
            globs.extend(split_list(argument).map_err(bad_option)?);
        }
    }
    Ok(globs)
}

fn bad_option(message: impl Into<String>) -> Error {
    Error::bad_input(message).hint("see --help")
}
