//! Stops a destroy in which EKS would delete a kept load balancer with its cluster.
//!
//! The module lets a destroy go on past a failure of pre-destroy, so it makes this check in a provisioner of its own.

use std::time::Duration;

use unmoor_core::base::error::Result;
use unmoor_core::base::exit::Exit;
use unmoor_core::ending::{Ending, Tally};
use unmoor_core::kinds::vpc::Vpc;
use unmoor_core::pre_destroy::{Settings, keeping};
use unmoor_core::snapshot::{ClusterContents, Snapshot};

use super::{Options, own_cluster};
use crate::commands::options::TWENTY_MINUTES;
use crate::gateways::aws::Aws;
use crate::gateways::kube::Access;
use crate::inventory::network::VpcReader;
use crate::inventory::{Reader, cluster, incomplete};
use crate::report::commands::Speller;
use crate::report::hook::Hook;
use crate::report::notes::Notes;
use crate::report::outcome::Outcome;
use crate::report::teardown::{Occasion, Report};

pub(super) async fn check(options: &Options, settings: &Settings, hook: Option<&Hook>) -> Result<Outcome> {
    let session = &options.common.session;
    let read = async {
        let aws = session.open(TWENTY_MINUTES).await?;
        let reader = Reader::lenient(&aws);
        let clusters = reader.clusters([settings.cluster.clone()]).await?;
        let snapshot = Snapshot {
            clusters,
            ..reader.begin().await?
        };
        let has_auto_mode =
            own_cluster(settings, &options.vpc_id, &snapshot)?.is_some_and(|cluster| cluster.has_auto_mode);
        Result::Ok((aws, snapshot, has_auto_mode))
    };
    let (aws, mut snapshot, has_auto_mode) = match read.await {
        Ok(read) => read,
        // Nothing shows that anything is kept, and the hook proper reports the same failure.
        Err(error) if hook.is_some() && settings.scope.keep.given().next().is_none() => {
            return Ok(unchecked(&error.message));
        }
        Err(error) => return Err(error),
    };
    if own_cluster(settings, &options.vpc_id, &snapshot)?.is_some() {
        match add_network(&aws, &options.vpc_id, &mut snapshot).await {
            Ok(()) => {}
            // Under Auto Mode, tags that could not be read mean kept.
            Err(error) if has_auto_mode || hook.is_none() => return Err(error),
            Err(error) => return Ok(unchecked(&error.message)),
        }
        add_objects(&aws, &options.access, settings, &mut snapshot).await;
        let notes = Notes::new(Speller::new(&aws.shell, &settings.scope.keep), false);
        if let Some(refusal) = refusal(settings, &snapshot, &notes)? {
            return refusal.outcome(hook, session.json);
        }
    }
    Ok(Outcome::text(
        Exit::Done,
        "No kept load balancer would go with the cluster.",
    ))
}

async fn add_network(aws: &Aws, vpc_id: &str, snapshot: &mut Snapshot) -> Result<()> {
    let network = VpcReader::new(Reader::strict(aws), vpc_id, &Vpc::default(), None)
        .first_reading()
        .await?;
    snapshot.networks.insert(vpc_id.into(), Some(network));
    Ok(())
}

/// Only the API server knows which load balancer serves a kept member of an Ingress group.
pub(super) async fn add_objects(aws: &Aws, access: &Access, settings: &Settings, snapshot: &mut Snapshot) {
    let mut networks = snapshot.networks.values().flatten();
    let has_any = networks.any(|network| !keeping::auto_mode_balancers(&settings.scope, network).is_empty());
    if has_any
        && settings.scope.keep.given().next().is_some()
        && let Ok(Some(own)) = snapshot.cluster(&settings.cluster)
    {
        let (objects, compute) = futures::join!(
            cluster::preview(aws, access, own),
            Reader::lenient(aws).compute(&own.name)
        );
        let contents = ClusterContents {
            objects: objects.objects,
            ..compute.unwrap_or_default()
        };
        snapshot.cluster_contents.insert(settings.cluster.clone(), contents);
    }
}

fn unchecked(cause: &str) -> Outcome {
    Outcome::text(Exit::Done, &format!("Kept load balancers were not checked: {cause}"))
}

pub(super) fn refusal(settings: &Settings, snapshot: &Snapshot, notes: &Notes) -> Result<Option<Report>> {
    let mut tally = Tally::default();
    tally.teardown.refused = keeping::kept_auto_mode_balancers(settings, snapshot).map_err(incomplete)?;
    if tally.teardown.refused.is_empty() {
        return Ok(None);
    }
    let occasion = Occasion::of_pre_destroy(settings, snapshot, Duration::ZERO);
    Ok(Some(Report::new(&occasion, &Ending::Refused, &tally, notes)))
}
