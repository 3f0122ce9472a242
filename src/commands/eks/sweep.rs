//! `unmoor-eks sweep`. It acts only while EKS says that no cluster of that name is in that VPC.

use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::{ids, text};
use unmoor_core::guard::Scope;
use unmoor_core::snapshot::Snapshot;
use unmoor_core::sweep::{Job, Sweep, vpcs_with_leftovers};

use super::{Beyond, Common, sweeper};
use crate::commands::options::{List, Lists, TWENTY_MINUTES, list_of};
use crate::inventory::region;
use crate::report::hook::Hook;
use crate::report::outcome::Outcome;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The cluster's exact name
    #[arg(long, value_name = "NAME", value_parser = ids::name)]
    cluster_name: String,
    /// The cluster's VPC. Without --also, nothing outside it is touched [default: the one that holds its leftovers]
    #[arg(long, value_name = "ID", value_parser = ids::vpc)]
    vpc_id: Option<String>,
    /// A former name of the cluster, whose leftovers go too
    #[arg(long = "previous-cluster-name", value_name = "NAME", value_parser = list_of(ids::name))]
    previous_cluster_names: Vec<List>,
    #[command(flatten)]
    beyond: Beyond,
    #[command(flatten)]
    common: Common,
}

pub async fn run(options: Options, hook: Option<Hook>) -> Result<Outcome> {
    let Options {
        cluster_name: name,
        vpc_id,
        previous_cluster_names,
        beyond,
        common,
    } = options;
    if vpc_id.is_none() && hook.is_some() {
        return Err(Error::bad_input("a hook's request must have vpc_id").hint("set the module's vpc_id, and apply"));
    }
    let scope = Scope {
        vpc_id,
        also: beyond.also.items().into_iter().collect(),
        ..common.deleting.scope()?
    };
    let job = Job::Named {
        name,
        previous: previous_cluster_names.items().into_iter().collect(),
    };
    let mut sweep = Sweep::new(job, scope, !common.deleting.yes);
    sweep.vpc_is_inferred = sweep.scope.vpc_id.is_none();

    if let Some(saved) = common.recording.open(common.deleting.yes)? {
        if sweep.vpc_is_inferred {
            sweep.scope.vpc_id = only_vpc(&sweep, &saved.snapshots[0])?;
        }
        return sweeper::replay(sweep, &saved, common.session.json)?.outcome(None, common.session.json);
    }
    let aws = common.session.open(TWENTY_MINUTES).await?;
    if sweep.vpc_is_inferred {
        let snapshot = aws
            .waiter()
            .bounded(region::traces_of(&aws, sweep.job.given_names()))
            .await?;
        sweep.scope.vpc_id = only_vpc(&sweep, &snapshot)?;
    }
    sweeper::run(&aws, sweep, None, &common)
        .await?
        .outcome(hook.as_ref(), common.session.json)
}

/// The VPC that holds the cluster's leftovers; `None` if only what lies beyond a VPC is asked for and left.
fn only_vpc(sweep: &Sweep, snapshot: &Snapshot) -> Result<Option<String>> {
    let names = sweep.job.given_names();
    let cluster = text::some_of(&names, 3);
    match &vpcs_with_leftovers(&names, snapshot)[..] {
        [vpc_id] => Ok(Some(vpc_id.clone())),
        [] if !sweep.scope.also.is_empty() => Ok(None),
        [] => Err(Error::bad_input(format!(
            "no VPC in {} of account {} holds leftovers of cluster {cluster}",
            snapshot.region, snapshot.account
        ))
        .hint(
            "check the name and the region, or give --vpc-id; `unmoor orphans` lists the clusters that have leftovers",
        )),
        several => Err(Error::bad_input(format!(
            "cluster {cluster} has leftovers in several VPCs: {}",
            text::some_of(several, 10)
        ))
        .hint("choose one with --vpc-id")),
    }
}
