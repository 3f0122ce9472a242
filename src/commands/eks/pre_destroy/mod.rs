//! `unmoor-eks pre-destroy`: its options, and what comes before the first change.

mod dismantling;
mod kept;
mod run;
mod unmanaged;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use unmoor_core::base::error::Result;
use unmoor_core::base::{duration, ids};
use unmoor_core::ending::{Ending, Tally};
use unmoor_core::guard::{Scope, liveness};
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::pre_destroy::dismantling::DEFAULT_PATIENCE;
use unmoor_core::pre_destroy::{self, Observation, Settings, State};
use unmoor_core::snapshot::Snapshot;

use self::dismantling::ProofWait;
use self::run::{Run, RunProgress};
use self::unmanaged::Unmanaged;
use super::Common;
use crate::commands::options::{TWENTY_MINUTES, duration_in, switch};
use crate::execute::cleaner::Cleaner;
use crate::gateways::aws::Aws;
use crate::gateways::kube::Access;
use crate::gateways::snapshot_file::Saved;
use crate::inventory::network::{VpcReader, find_vpc};
use crate::inventory::pre_destroy::PreDestroyReader;
use crate::inventory::{Reader, incomplete};
use crate::report::commands::Speller;
use crate::report::hook::Hook;
use crate::report::notes::Notes;
use crate::report::outcome::Outcome;
use crate::report::teardown::{Occasion, Report};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The cluster's exact name
    #[arg(long, value_name = "NAME", value_parser = ids::name)]
    cluster_name: String,
    /// The cluster's VPC. Nothing outside it is deleted
    #[arg(long, value_name = "ID", value_parser = ids::vpc)]
    vpc_id: String,
    /// How long controllers get to clean up, before the AWS side is cleaned directly
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    grace: Duration,
    /// Once the AWS side is clear, remove load balancer finalizers that are still stuck
    #[arg(long)]
    strip_finalizers: bool,
    /// Tag the volumes whose PersistentVolume says Delete, so that --also volumes may delete them later
    #[arg(long)]
    mark_volumes: bool,
    /// Change nothing, and fail only if EKS would delete a kept Auto Mode load balancer with the cluster
    #[arg(long)]
    check_kept: bool,
    #[command(flatten)]
    unmanaged: Unmanaged,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    access: Access,
}

impl Options {
    fn settings(&self, is_hook: bool) -> Result<Settings> {
        let cluster = self.cluster_name.clone();
        let deleting = &self.common.deleting;
        Ok(Settings {
            scope: Scope {
                vpc_id: Some(self.vpc_id.clone()),
                names: [cluster.clone()].into(),
                ..deleting.scope()?
            },
            cluster,
            grace: self.grace,
            dry_run: !deleting.yes,
            managed: self.unmanaged.managed(),
            skips_dead_controllers: is_hook,
            delete_unmanaged: self.unmanaged.delete_unmanaged,
        })
    }
}

pub async fn run(options: Options, hook: Option<Hook>) -> Result<Outcome> {
    let Common {
        session,
        recording,
        deleting,
        ..
    } = &options.common;
    options.unmanaged.check()?;
    let settings = options.settings(hook.is_some())?;
    // By hand, --yes is a person's word that the cluster is going. A hook's request cannot say so.
    let needs_proof = hook.is_some() && deleting.yes && !switch("UNMOOR_FORCE")?;
    let patience = duration_in("UNMOOR_PATIENCE")?.unwrap_or(DEFAULT_PATIENCE);
    if let Some(saved) = recording.open(deleting.yes)? {
        return replay(&options, &settings, &saved)?.outcome(None, session.json);
    }
    if options.check_kept {
        return kept::check(&options, &settings, hook.as_ref()).await;
    }
    options.access.check().await?;
    let aws = session.open(TWENTY_MINUTES).await?;
    let (report, snapshot) = carry_out(&aws, &options, &settings, needs_proof.then_some(patience)).await?;
    recording.save(&Saved {
        shell: aws.shell.clone(),
        question: None,
        forecast: None,
        snapshots: vec![snapshot],
    })?;
    report.outcome(hook.as_ref(), session.json)
}

fn own_cluster<'a>(settings: &Settings, vpc_id: &str, snapshot: &'a Snapshot) -> Result<Option<&'a Cluster>> {
    liveness::certainly_in(vpc_id, &settings.cluster, snapshot).map_err(incomplete)
}

fn absence(settings: &Settings, snapshot: &Snapshot) -> Ending {
    Ending::ClusterAbsent {
        is_elsewhere: matches!(snapshot.cluster(&settings.cluster), Ok(Some(_))),
    }
}

fn replay(options: &Options, settings: &Settings, saved: &Saved) -> Result<Report> {
    let snapshot = &saved.snapshots[0];
    let notes = Notes::new(
        Speller::new(&saved.shell, &settings.scope.keep),
        !options.common.session.json,
    );
    let occasion = Occasion::of_pre_destroy(settings, snapshot, Duration::ZERO);
    if own_cluster(settings, &options.vpc_id, snapshot)?.is_none() {
        return Ok(Report::new(
            &occasion,
            &absence(settings, snapshot),
            &Tally::default(),
            &notes,
        ));
    }
    let seen = Observation {
        snapshot,
        rejected: &BTreeSet::new(),
        failures: &BTreeMap::new(),
    };
    let (_, turn) = pre_destroy::step(State::default(), settings, &seen, Duration::ZERO).map_err(incomplete)?;
    notes.on_pre_destroy(&turn, settings, snapshot);
    let tally = Tally {
        teardown: turn.teardown,
        doomed: turn.doomed,
        deleted: Vec::new(),
    };
    Ok(Report::new(&occasion, &Ending::Planned, &tally, &notes))
}

/// With a `patience`, it first waits for proof that the cluster is going.
async fn carry_out(
    aws: &Aws,
    options: &Options,
    settings: &Settings,
    patience: Option<Duration>,
) -> Result<(Report, Snapshot)> {
    let reader = Reader::strict(aws);
    let notes = Notes::new(
        Speller::new(&aws.shell, &settings.scope.keep),
        settings.dry_run && !options.common.session.json,
    );
    let vpc = find_vpc(aws, &options.vpc_id).await?;
    let snapshot = Snapshot {
        clusters: reader.clusters([settings.cluster.clone()]).await?,
        ..reader.begin().await?
    };
    let timeout = aws.waiter().timeout();
    let occasion = Occasion::of_pre_destroy(settings, &snapshot, timeout);
    let (Some(cluster), Some(vpc)) = (own_cluster(settings, &options.vpc_id, &snapshot)?.cloned(), vpc) else {
        return Ok((
            Report::new(&occasion, &absence(settings, &snapshot), &Tally::default(), &notes),
            snapshot,
        ));
    };
    let mut vpc = VpcReader::new(reader, &options.vpc_id, &vpc, Some(settings.scope.names.clone()));
    let mut state = State::default();
    let mut dismantling = None;
    if let Some(patience) = patience
        && !cluster.is_deleting()
    {
        // The nodes drain during the wait, which restarts the controller, and that takes keep tags off.
        let mut first = snapshot.clone();
        first
            .networks
            .insert(options.vpc_id.clone(), Some(vpc.first_reading().await?));
        kept::add_objects(aws, &options.access, settings, &mut first).await;
        state.remember(settings, &first);
        if let Some(refusal) = kept::refusal(settings, &first, &notes)? {
            return Ok((refusal, first));
        }
        let proof = ProofWait {
            aws,
            access: &options.access,
            cluster: &cluster,
            managed: &settings.managed,
            patience,
        };
        match Box::pin(proof.wait()).await? {
            Ok(proved) => dismantling = Some(proved),
            Err(why) => {
                return Ok((
                    Report::new(&occasion, &Ending::NoProof(why), &Tally::default(), &notes),
                    snapshot,
                ));
            }
        }
        // The node groups' deletion may have used most of the time.
        aws.waiter().set_timeout(aws.waiter().elapsed() + timeout);
    }
    let mut reader = PreDestroyReader::open(aws, &options.access, settings, &cluster, vpc).await?;
    reader.reads_volumes = options.mark_volumes;
    reader.reads_all_compute = dismantling.is_some();
    let mut run = Run {
        aws,
        settings,
        reader,
        dismantling,
        snapshot,
        access: &options.access,
        strips_finalizers: options.strip_finalizers,
        cluster: &cluster,
        cleaner: &Cleaner::new(aws),
        notes: &notes,
        progress: RunProgress::new(state),
    };
    let (ending, tally) = run.carry_out().await?;
    Ok((Report::new(&occasion, &ending, &tally, &notes), run.snapshot))
}
