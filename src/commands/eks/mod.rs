//! `unmoor-eks`: `cleanup` beside a cluster's deletion, `pre-destroy` before it, `sweep` after.

mod cleaner;
mod cleanup;
mod dismantling;
mod pre_destroy;
mod release;
mod sweep;
mod sweeper;
mod unmanaged;
mod volumes;
mod watcher;
mod workloads;

use std::process::ExitCode;

use unmoor_core::base::{
    error::{Error, Result},
    ids,
};
use unmoor_core::decisions::teardown::Scope;
use unmoor_core::model::{network::Vpc, resource::Also};

pub(super) use self::sweeper::carry_out;
use super::{
    check,
    cli::{self, Job, Role},
    options::{List, Lists, Recording, Session, Switch, choice, list_of, split_list, switch},
};
use crate::gateways::aws::Aws;
use crate::report::{hook::Hook, outcome::Outcome};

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
    /// Leave this alone: an ID, an ARN, a name, a DNS name, or NAMESPACE/NAME. UNMOOR_KEEP adds more
    #[arg(long, value_name = "ID", value_parser = list_of(ids::keepable))]
    keep: Vec<List>,
    /// Turn off deletion protection on the cluster's load balancers
    #[arg(long)]
    disable_deletion_protection: bool,
}

impl Deleting {
    /// With the environment's additions.
    pub fn scope(&self) -> Result<Scope> {
        let more = std::env::var_os("UNMOOR_KEEP").unwrap_or_default();
        let more =
            split_list(&more.to_string_lossy()).and_then(|list| list.iter().map(|one| ids::keepable(one)).collect());
        let more: Vec<String> =
            more.map_err(|why| Error::bad_input(format!("UNMOOR_KEEP: {why}")).hint("separate entries with commas"))?;
        Ok(Scope {
            keep: self.keep.items().into_iter().chain(more).collect(),
            disable_deletion_protection: switch("UNMOOR_DISABLE_DELETION_PROTECTION")?
                || self.disable_deletion_protection,
            ..Scope::default()
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Beyond {
    /// Also delete launch-templates, instance-profiles, log-groups, dns-records, nlb-rules or volumes
    #[arg(long, value_name = "KIND", value_parser = list_of(choice::<Also>))]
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

/// `None` if the VPC is known to be gone.
pub(super) async fn find_vpc(aws: &Aws, id: &str) -> Result<Option<Vpc>> {
    let (_, vpc) = futures::try_join!(aws.identity(), aws.vpc(id))?;
    // One empty listing must not end the job before it starts.
    let vpc = if vpc.is_some() { vpc } else { aws.vpc(id).await? };
    if vpc.is_none() {
        aws.accept_missing(id)?;
    }
    Ok(vpc)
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
    cli::run(|_| Role::Hook, async |job: Job<Options>| run(job.options, job.hook).await)
}
