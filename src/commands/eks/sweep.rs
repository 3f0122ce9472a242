//! `unmoor-eks sweep`. It acts only while EKS says that no cluster of that name is in that VPC.

use std::collections::BTreeSet;

use unmoor_core::base::{
    error::{Error, Result},
    ids, text,
};
use unmoor_core::decisions::{
    sweep::{Job, Sweep},
    teardown::{self, Scope},
};
use unmoor_core::model::snapshot::Snapshot;

use super::{Beyond, Common, sweeper};
use crate::commands::{
    look::{self, Reader, Survey},
    options::{List, Lists, TWENTY_MINUTES, list_of},
};
use crate::gateways::aws::Aws;
use crate::report::{hook::Hook, outcome::Outcome};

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
    let Options { cluster_name: name, vpc_id, previous_cluster_names, beyond, common } = options;
    if vpc_id.is_none() && hook.is_some() {
        return Err(Error::bad_input("a hook's request must have vpc_id").hint("set the module's vpc_id, and apply"));
    }
    let scope = Scope { vpc_id, also: beyond.also.items().into_iter().collect(), ..common.deleting.scope()? };
    let job = Job::Named { name, previous: previous_cluster_names.items().into_iter().collect() };
    let mut sweep = Sweep::new(job, scope, !common.deleting.yes);
    sweep.vpc_is_inferred = sweep.scope.vpc_id.is_none();

    if let Some(saved) = common.recording.open(common.deleting.yes)? {
        if sweep.vpc_is_inferred {
            sweep.scope.vpc_id = only_vpc(&sweep, &saved.snapshots[0])?;
        }
        return sweeper::replay(sweep, &saved, common.session.json)?.outcome(None);
    }
    let aws = common.session.open(TWENTY_MINUTES).await?;
    if sweep.vpc_is_inferred {
        let snapshot = aws.waiter().bounded(look_for_traces(&aws, sweep.job.given_names())).await?;
        sweep.scope.vpc_id = only_vpc(&sweep, &snapshot)?;
    }
    sweeper::run(&aws, sweep, None, &common).await?.outcome(hook.as_ref())
}

async fn look_for_traces(aws: &Aws, names: BTreeSet<String>) -> Result<Snapshot> {
    let reader = Reader::strict(aws);
    let mut snapshot = reader.begin().await?;
    for name in &names {
        for vpc_id in look::vpcs_with_traces_of(aws, name).await? {
            // Locks and targets are for the sweep's own looks to read.
            let mut survey = Survey::new(reader, &vpc_id, &Default::default(), Some(BTreeSet::new()));
            snapshot.networks.insert(vpc_id, Some(survey.look(|_| false).await?));
        }
    }
    Ok(snapshot)
}

/// The VPC that holds the cluster's leftovers; `None` if only what lies beyond a VPC is asked for and left.
fn only_vpc(sweep: &Sweep, snapshot: &Snapshot) -> Result<Option<String>> {
    let names = sweep.job.given_names();
    let has_leftovers = |vpc_id: &&String| {
        let scope = Scope { vpc_id: Some((*vpc_id).clone()), names: names.clone(), ..Scope::default() };
        let is_own = |deletion: &teardown::Deletion| !deletion.proof.clusters.is_empty();
        teardown::survey(&scope, snapshot).is_ok_and(|teardown| teardown.delete.iter().any(is_own))
    };
    let cluster = text::some_of(&names, 3);
    match snapshot.networks.keys().filter(has_leftovers).collect::<Vec<_>>()[..] {
        [vpc_id] => Ok(Some(vpc_id.clone())),
        [] if !sweep.scope.also.is_empty() => Ok(None),
        [] => Err(Error::bad_input(format!(
            "no VPC in {} of account {} holds leftovers of cluster {cluster}",
            snapshot.region, snapshot.account
        ))
        .hint(
            "check the name and the region, or give --vpc-id; `unmoor orphans` lists the clusters that have leftovers",
        )),
        ref several => Err(Error::bad_input(format!(
            "cluster {cluster} has leftovers in several VPCs: {}",
            text::some_of(several, 10)
        ))
        .hint("choose one with --vpc-id")),
    }
}
