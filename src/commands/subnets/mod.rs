//! `unmoor-subnets`: zones to subnet IDs, and a check of where nodes really run.

mod lookup;
mod placement;

use std::process::ExitCode;

use unmoor_core::base::error::Result;

use super::cli::{self, Invocation, Role};
use crate::report::outcome::Outcome;

/// Map availability zones to subnet IDs. Without arguments, reads a Terraform `external` query on stdin.
#[derive(clap::Parser)]
#[command(
    name = "unmoor-subnets",
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
#[group(skip)]
pub(super) struct Options {
    #[command(subcommand)]
    command: Option<SubnetsCommand>,
    #[command(flatten)]
    lookup: lookup::Options,
}

#[derive(clap::Subcommand)]
enum SubnetsCommand {
    /// Show each node group's subnets, zones and nodes, or check them against the zones you expect
    Placement(placement::Options),
}

pub fn main() -> ExitCode {
    cli::run(
        |_| Role::Lookup,
        async |job: Invocation<Options>| run(job.options, job.is_query).await,
    )
}

pub(super) async fn run(options: Options, is_query: bool) -> Result<Outcome> {
    match options.command {
        Some(SubnetsCommand::Placement(options)) => placement::run(options, is_query).await,
        None => lookup::run(options.lookup).await,
    }
}
