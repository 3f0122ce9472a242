//! `unmoor-eks cleanup`. It runs beside the destroy, and sweeps once the VPC's clusters are gone.

use std::time::Duration;

use unmoor_core::base::error::Result;
use unmoor_core::base::{duration, ids};
use unmoor_core::guard::Scope;
use unmoor_core::sweep::{Job, Sweep};

use super::sweeper::{self, Waiting};
use super::{Beyond, Common};
use crate::commands::options::{List, Lists, duration_in, list_of};
use crate::gateways::kube::Access;
use crate::report::hook::Hook;
use crate::report::outcome::Outcome;

/// Node groups take up to twenty minutes to go, the cluster ten, and load balancers' ENIs more.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60 * 60);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The VPC. Without --also, nothing outside it is touched
    #[arg(long, value_name = "ID", value_parser = ids::vpc)]
    vpc_id: String,
    /// In a VPC that stays: wait for and sweep only this cluster [default: every cluster in the VPC]
    #[arg(long = "cluster-name", value_name = "NAME", value_parser = list_of(ids::name))]
    cluster_names: Vec<List>,
    /// How long a ready controller gets to finish an object that is being deleted
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    grace: Duration,
    /// Stop after this long without a sign of progress. UNMOOR_PATIENCE overrides it
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration::parse)]
    patience: Duration,
    #[command(flatten)]
    beyond: Beyond,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    access: Access,
}

pub async fn run(options: Options, hook: Option<Hook>) -> Result<Outcome> {
    let Options {
        vpc_id,
        cluster_names,
        grace,
        patience,
        beyond,
        common,
        access,
    } = options;
    // A hook's kubeconfig is a path in the state. If this machine lacks the file, the rest can still be done.
    if hook.is_none() {
        access.check().await?;
    }
    let waiting = Waiting {
        grace,
        patience: duration_in("UNMOOR_PATIENCE")?.unwrap_or(patience),
        access,
    };
    let names = cluster_names.items();
    let job = if names.is_empty() {
        Job::WholeVpc
    } else {
        Job::Listed(names.into_iter().collect())
    };
    let scope = Scope {
        vpc_id: Some(vpc_id),
        also: beyond.also.items().into_iter().collect(),
        ..common.deleting.scope()?
    };
    let sweep = Sweep::new(job, scope, !common.deleting.yes);
    let report = match common.recording.open(common.deleting.yes)? {
        Some(saved) => sweeper::replay(sweep, &saved, common.session.json)?,
        None => {
            sweeper::run(
                &common.session.open(DEFAULT_TIMEOUT).await?,
                sweep,
                Some(&waiting),
                &common,
            )
            .await?
        }
    };
    report.outcome(hook.as_ref(), common.session.json)
}
