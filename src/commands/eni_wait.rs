//! `unmoor-eni-wait`: waits until ENIs stop blocking subnets, security groups or a VPC.

use std::collections::BTreeSet;
use std::process::ExitCode;

use futures::future::join_all;
use unmoor_core::agreement::Verdict;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::base::ids;
use unmoor_core::eni_owner::OwnerKind;
use unmoor_core::eni_wait::{EniWait, LeakedEni};

use super::cli::{self, Invocation, Role};
use super::options::{Keeping, List, Lists, Session, Switch, TWENTY_MINUTES, choice, list_of};
use crate::execute;
use crate::gateways::aws::Aws;
use crate::inventory::enis::{self, Watched};
use crate::inventory::network::endpoints_behind;
use crate::report::commands::Speller;
use crate::report::eni_wait::Report;
use crate::report::outcome::Outcome;
use crate::runtime::progress::Progress;

/// Wait until no network interface blocks the deletion of subnets, security groups or a VPC.
#[derive(clap::Parser)]
#[command(name = "unmoor-eni-wait", after_help = kinds_help())]
#[command(group = clap::ArgGroup::new("scope").required(true).multiple(true))]
pub(super) struct Options {
    /// Wait for the ENIs in this subnet
    #[arg(long = "subnet-id", value_name = "ID", group = "scope", value_parser = list_of(ids::subnet))]
    subnet_ids: Vec<List>,
    /// Wait for the ENIs that use this security group
    #[arg(long = "security-group-id", value_name = "ID", group = "scope", value_parser = list_of(ids::security_group))]
    security_group_ids: Vec<List>,
    /// Wait for the ENIs in this VPC
    #[arg(long = "vpc-id", value_name = "ID", group = "scope", value_parser = list_of(ids::vpc))]
    vpc_ids: Vec<List>,
    /// Delete detached ENIs whose instance (VPC CNI) or cluster (trunk, branch) is gone
    #[arg(long)]
    delete_leaked: bool,
    /// Do not wait for, or delete, ENIs of this kind
    #[arg(long, value_name = "KIND", value_parser = list_of(choice::<OwnerKind>))]
    ignore: Vec<List<OwnerKind>>,
    /// Also wait for a kind that Terraform usually deletes later, such as nat-gateway
    #[arg(long, value_name = "KIND", value_parser = list_of(choice::<OwnerKind>))]
    wait_for: Vec<List<OwnerKind>>,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    switch: Switch,
    #[command(flatten)]
    session: Session,
}

fn kinds_help() -> String {
    let kinds = <OwnerKind as clap::ValueEnum>::value_variants().iter();
    format!(
        "Kinds: {}",
        kinds.map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    )
}

pub fn main() -> ExitCode {
    cli::run(|_| Role::Hook, async |job: Invocation<Options>| run(job.options).await)
}

pub(super) async fn run(options: Options) -> Result<Outcome> {
    let ignore = options.ignore.items();
    let wait_for = options.wait_for.items();
    if let Some(kind) = ignore.iter().find(|kind| wait_for.contains(kind)) {
        return Err(
            Error::bad_input(format!("{} is in both ignore and wait_for", kind.label())).hint("keep it in one"),
        );
    }
    let scope = Watched {
        subnets: options.subnet_ids.items(),
        groups: options.security_group_ids.items(),
        vpcs: options.vpc_ids.items(),
    };
    let keep = options.keeping.keep()?;
    let aws = options.session.open(TWENTY_MINUTES).await?;
    scope.check_existence(&aws).await?;
    let speller = Speller::new(&aws.shell, &keep);
    let kinds_matter = wait_for.iter().any(|kind| kind.needs_endpoints());
    let mut wait = EniWait::new(ignore, wait_for, keep);
    let mut progress = Progress::new();
    let mut report = Report::default();
    let mut deleted = BTreeSet::new();
    let step = async || {
        let enis = scope.enis(&aws).await?;
        let endpoints = match endpoints_behind(&aws, &enis).await {
            // These ENIs are not waited for, so a better name for them is not worth failing a destroy.
            Err(error) if !kinds_matter && matches!(error.fault, Fault::Denied(_) | Fault::Failed) => {
                progress.mention(format!("endpoints are not told apart: {error}"));
                Fact::Unknown(Gap::Failed(error.message))
            }
            endpoints => Fact::Known(endpoints?),
        };
        let mut snapshot = enis::snapshot_of(&aws, enis, &endpoints).await?;
        if options.delete_leaked {
            enis::add_parents(&aws, &mut snapshot).await?;
        }
        let blocking = wait.owners(&snapshot, true);
        report.observe(&blocking, &wait.owners(&snapshot, false), &speller, &mut progress);
        if options.delete_leaked {
            let leaked = wait.step(&snapshot, aws.waiter().elapsed());
            deleted.extend(delete(&aws, &leaked, &mut progress).await?);
        }
        Ok(Verdict::clear_if(blocking.is_empty()))
    };
    let verdict = aws.waiter().until_clear(step).await?;
    report.finish(
        verdict,
        deleted.into_iter().collect(),
        aws.waiter().timeout(),
        options.session.json,
    )
}

/// Returns the IDs of those that are gone now.
async fn delete(aws: &Aws, leaked: &[LeakedEni], progress: &mut Progress) -> Result<Vec<String>> {
    let results = join_all(leaked.iter().map(|eni| execute::delete_eni(aws, &eni.deletion))).await;
    let mut deleted = Vec::new();
    let mut failure = None;
    for (eni, result) in leaked.iter().zip(results) {
        match result {
            Ok(()) => {
                progress.mention(crate::report::eni_wait::deleted(eni));
                deleted.push(eni.id.clone());
            }
            Err(error) if error.fault == Fault::InUse => {
                progress.mention(format!("{} is in use after all: {error}", eni.id))
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(deleted), Err)
}
