//! `unmoor-eks`: `cleanup` beside a cluster's deletion, `pre-destroy` before it, `sweep` after.

mod cleanup;

mod old_marks;
mod pre_destroy;

mod sweep;
mod sweeper;

mod watcher;

use std::process::ExitCode;

use unmoor_core::base::error::Result;
use unmoor_core::guard::Scope;
use unmoor_core::kinds::Also;

use super::check;
use super::cli::{self, Invocation, Role};
use super::options::{Keeping, List, Recording, Session, Switch, choice, list_of, switch};
use crate::report::hook::Hook;
use crate::report::outcome::Outcome;

pub use self::sweeper::carry_out;

/// Remove what Kubernetes made in AWS, so that Terraform can destroy the rest.
#[derive(clap::Parser)]
#[command(name = "unmoor-eks")]
pub(super) enum Options {
    /// Beside a destroy: finish stuck deletions in Kubernetes, then delete what the clusters left
    Cleanup(cleanup::Options),
    /// After the cluster is gone: delete what its controllers left in the VPC
    Sweep(sweep::Options),
    /// While the cluster lives: delete its load balancer objects and NodePools, and wait for AWS
    PreDestroy(pre_destroy::Options),
    /// Check that a hook's credentials reach the right account, and see its VPC. Read-only
    Check(check::Options),
}

/// What every command that deletes a cluster's leftovers takes.
#[derive(clap::Args)]
pub(super) struct Deleting {
    /// Really delete. Without it nothing changes
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    keeping: Keeping,
    /// Turn off deletion protection on the cluster's load balancers
    #[arg(long)]
    disable_deletion_protection: bool,
}

impl Deleting {
    /// With the environment's additions.
    pub fn scope(&self) -> Result<Scope> {
        Ok(Scope {
            keep: self.keeping.keep()?,
            disable_deletion_protection: switch("UNMOOR_DISABLE_DELETION_PROTECTION")?
                || self.disable_deletion_protection,
            ..Scope::default()
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Beyond {
    #[arg(long, value_name = "KIND", value_parser = list_of(choice::<Also>), help = also_help())]
    pub also: Vec<List<Also>>,
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    deleting: Deleting,
    #[command(flatten)]
    switch: Switch,
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    recording: Recording,
}

pub(super) async fn run(options: Options, hook: Option<Hook>) -> Result<Outcome> {
    match options {
        Options::Cleanup(options) => Box::pin(cleanup::run(options, hook)).await,
        Options::Sweep(options) => Box::pin(sweep::run(options, hook)).await,
        Options::PreDestroy(options) => Box::pin(pre_destroy::run(options, hook)).await,
        Options::Check(options) => check::run(options).await,
    }
}

pub fn main() -> ExitCode {
    cli::run(
        |_| Role::Hook,
        async |job: Invocation<Options>| run(job.options, job.hook).await,
    )
}

fn also_help() -> String {
    let kinds = <Also as clap::ValueEnum>::value_variants().iter().map(|also| also.0);
    format!(
        "Also delete these, outside the VPC: {}",
        kinds.collect::<Vec<_>>().join(", ")
    )
}
