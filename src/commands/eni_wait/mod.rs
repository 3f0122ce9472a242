//! `unmoor-eni-wait`: waits until ENIs stop blocking subnets, security groups or a VPC.

mod leaks;

use std::{collections::BTreeMap, process::ExitCode};

use self::leaks::LeakCollector;
use super::{
    cli::{self, Job, Role},
    look::endpoints_behind,
    options::{List, Lists, Session, Switch, TWENTY_MINUTES, choice, list_of},
};
use crate::gateways::aws::{Aws, Filter};
use crate::report::eni_wait::Report;
use crate::report::outcome::Outcome;
use crate::runtime::progress::Progress;
use unmoor_core::base::{
    error::{Error, Fault, Result},
    ids,
};
use unmoor_core::decisions::agreement::Verdict;
use unmoor_core::decisions::eni::{Owner, OwnerKind};
use unmoor_core::model::network::{Endpoints, Eni};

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
    switch: Switch,
    #[command(flatten)]
    session: Session,
}

fn kinds_help() -> String {
    let kinds = <OwnerKind as clap::ValueEnum>::value_variants().iter();
    format!("Kinds: {}", kinds.map(|kind| kind.name()).collect::<Vec<_>>().join(", "))
}

pub fn main() -> ExitCode {
    cli::run(|_| Role::Hook, async |job: Job<Options>| run(job.options).await)
}

pub(super) async fn run(options: Options) -> Result<Outcome> {
    let (ignore, wait_for) = (options.ignore.items(), options.wait_for.items());
    if let Some(kind) = ignore.iter().find(|kind| wait_for.contains(kind)) {
        return Err(Error::bad_input(format!("{} is in both ignore and wait_for", kind.label())).hint("keep it in one"));
    }
    let scope = Watched {
        subnets: options.subnet_ids.items(),
        groups: options.security_group_ids.items(),
        vpcs: options.vpc_ids.items(),
    };
    let aws = options.session.open(TWENTY_MINUTES).await?;
    scope.check_existence(&aws).await?;

    let kinds_matter = wait_for.iter().any(|kind| kind.needs_endpoints());
    let (mut progress, mut collector, mut report) = (Progress::new(), LeakCollector::default(), Report::default());
    let look = async || {
        let enis = scope.enis(&aws).await?;
        let endpoints = match endpoints_behind(&aws, &enis).await {
            // These ENIs are not waited for, so a better name for them is not worth failing a destroy.
            Err(error) if !kinds_matter && matches!(error.fault, Fault::Denied(_) | Fault::Failed) => {
                progress.mention(format!("endpoints are not told apart: {error}"));
                Endpoints::default()
            }
            endpoints => endpoints?,
        };
        let (blocking, passed): (Vec<&Eni>, Vec<&Eni>) = enis.iter().partition(|eni| {
            let kind = Owner::of(eni, &endpoints).kind;
            wait_for.contains(&kind) || !(ignore.contains(&kind) || kind.goes_after_hooks(eni.detached))
        });
        report.observe(&blocking, &passed, &endpoints, &aws.shell, &mut progress);
        if options.delete_leaked {
            collector.collect(&aws, &blocking, &mut progress).await?;
        }
        Ok(Verdict::clear_if(blocking.is_empty()))
    };
    let verdict = aws.waiter().until_clear(look).await?;
    report.finish(verdict, collector.deleted(), aws.waiter().timeout(), options.session.json)
}

struct Watched {
    subnets: Vec<String>,
    groups: Vec<String>,
    vpcs: Vec<String>,
}

impl Watched {
    /// In the wrong account or region every listing is empty, which would look like an all-clear.
    async fn check_existence(&self, aws: &Aws) -> Result<()> {
        if aws.account_confirmed {
            return Ok(());
        }
        let mut existing = Vec::new();
        existing
            .extend(aws.subnets(Filter::new("subnet-id", &self.subnets)).await?.into_iter().map(|subnet| subnet.id));
        existing.extend(
            aws.security_groups(Filter::new("group-id", &self.groups)).await?.into_iter().map(|group| group.id),
        );
        for id in &self.vpcs {
            existing.extend(aws.vpc(id).await?.map(|_| id.clone()));
        }
        let missing = self.subnets.iter().chain(&self.groups).chain(&self.vpcs).find(|id| !existing.contains(id));
        missing.map_or(Ok(()), |id| aws.accept_missing(id))
    }

    async fn enis(&self, aws: &Aws) -> Result<Vec<Eni>> {
        let filters = [("subnet-id", &self.subnets), ("group-id", &self.groups), ("vpc-id", &self.vpcs)];
        let listings =
            futures::future::try_join_all(filters.map(|(name, ids)| aws.enis(Filter::new(name, ids)))).await?;
        let by_id: BTreeMap<_, _> = listings.into_iter().flatten().map(|eni| (eni.id.clone(), eni)).collect();
        Ok(by_id.into_values().collect())
    }
}
