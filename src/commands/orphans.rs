//! `unmoor orphans`: everything that dead clusters left in an account.

use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::{duration, ids};
use unmoor_core::guard::Scope;
use unmoor_core::orphans::{self, Orphan, Scans};
use unmoor_core::sweep::{Job, Sweep};

use super::eks::{Beyond, Deleting, carry_out};
use super::options::{List, Lists, Recording, Session, list_of};
use crate::gateways::aws::Aws;
use crate::gateways::snapshot_file::Saved;
use crate::inventory::scan::{self, Regions, Scanned};
use crate::report::commands::Speller;
use crate::report::orphans::{Findings, Format, Swept};
use crate::report::outcome::Outcome;

const SCAN_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const SWEEP_TIMEOUT: Duration = Duration::from_secs(60 * 60);
/// A sweep mostly waits for ENIs, and each of its steps lists the region's load balancers.
const SWEEPS_AT_ONCE: usize = 4;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Scan every enabled region
    #[arg(long)]
    all_regions: bool,
    /// Scan these regions, like eu-west-1,us-east-1
    #[arg(long, value_name = "REGIONS", value_parser = list_of(ids::region))]
    #[arg(conflicts_with_all = ["all_regions", "from_snapshot"])]
    regions: Vec<List>,
    /// Only clusters whose name matches; * stands for any text and ? for one character
    #[arg(long = "cluster", value_name = "PATTERN", value_parser = list_of(pattern))]
    clusters: Vec<List>,
    /// Only clusters whose newest leftover is at least this old, like 1h or 30d
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_age)]
    older_than: Option<Duration>,
    /// How to print the result
    #[arg(long, ignore_case = true, default_value = "text", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    beyond: Beyond,
    #[command(flatten)]
    deleting: Deleting,
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    recording: Recording,
}

fn pattern(text: &str) -> std::result::Result<String, String> {
    let is_valid = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.*?".contains(c));
    if is_valid {
        Ok(text.into())
    } else {
        Err("expected a cluster's name, in which * and ? may stand for the rest".into())
    }
}

impl Options {
    fn regions(&self) -> Result<Regions> {
        match self.regions.given() {
            Some(names) if names.is_empty() => {
                Err(Error::bad_input("--regions names no region").hint("give some, like eu-west-1,us-east-1"))
            }
            Some(names) => Ok(Regions::Named(names)),
            None if self.all_regions => Ok(Regions::Enabled),
            None => Ok(Regions::Own),
        }
    }

    /// With `--regions`, no other region need be set.
    async fn connect(&self) -> Result<Aws> {
        let timeout = if self.deleting.yes { SWEEP_TIMEOUT } else { SCAN_TIMEOUT };
        match self.session.open(timeout).await {
            Err(error) if error.fault == Fault::NoRegion && !self.regions.is_empty() => {
                let mut session = self.session.clone();
                session.connection.region = self.regions.items().into_iter().next();
                session.open(timeout).await
            }
            opened => opened,
        }
    }
}

pub async fn run(options: Options) -> Result<Outcome> {
    let yes = options.deleting.yes;
    let as_json = options.session.json;
    let regions = options.regions()?;
    let query = orphans::Query {
        patterns: options.clusters.items(),
        older_than: options.older_than,
    };
    if yes && query.patterns.is_empty() {
        return Err(Error::bad_input("--yes needs --cluster PATTERN")
            .hint("run without --yes to see the names; --cluster '*' means all"));
    }
    let scope = Scope {
        also: options.beyond.also.items().into_iter().collect(),
        ..options.deleting.scope()?
    };
    let format = if as_json { Format::Json } else { options.format };
    let findings = |saved: &Saved| {
        let scans = Scans::of(&saved.snapshots, &query, &scope.keep);
        Findings::new(scans, &saved.snapshots, Speller::new(&saved.shell, &scope.keep))
    };
    if let Some(saved) = options.recording.open(yes)? {
        return findings(&saved).outcome(format, &options.beyond.also.items());
    }

    let aws = Box::pin(options.connect()).await?;
    let timeout = aws.waiter().timeout();
    if yes {
        // A scan that cannot finish must leave the sweeps some time.
        aws.waiter().set_timeout(timeout / 2);
    }
    let (snapshots, dns_search) = scan::read(&aws, regions, &scope.keep).await?;
    aws.waiter().set_timeout(timeout);
    let saved = Saved {
        shell: aws.shell.clone(),
        question: None,
        forecast: None,
        snapshots,
    };
    options.recording.save(&saved)?;
    let mut findings = findings(&saved);
    if yes {
        // An entry of `keep` need name something of only one of the clusters.
        let mut scope = scope.clone();
        for snapshot in &saved.snapshots {
            scope.keep.learn(snapshot);
        }
        let scanned = Scanned {
            snapshots: &saved.snapshots,
            dns_search: Rc::new(dns_search),
        };
        findings.sweeps = Some(sweep_each(&aws, &findings.scans.dead, &scope, &scanned).await);
    }
    findings.outcome(format, &options.beyond.also.items())
}

async fn sweep_each(home: &Aws, dead: &[Orphan], scope: &Scope, scanned: &Scanned<'_>) -> Vec<Swept> {
    let mut regions: Vec<&String> = dead.iter().map(|orphan| &orphan.region).collect();
    regions.sort();
    regions.dedup();
    // One connection for each region, so that its sweeps share the rate limits.
    let connections: Vec<Aws> = regions.iter().map(|region| home.in_region(region)).collect();
    let jobs = connections.iter().flat_map(|aws| {
        dead.iter()
            .filter(|orphan| orphan.region == aws.shell.region)
            .map(move |orphan| (aws, orphan))
    });
    let sweeps = stream::iter(jobs)
        .map(|(aws, orphan)| sweep(aws, orphan, scope, scanned))
        .buffered(SWEEPS_AT_ONCE);
    sweeps.concat().await
}

async fn sweep(aws: &Aws, orphan: &Orphan, scope: &Scope, scanned: &Scanned<'_>) -> Vec<Swept> {
    let mut vpc_ids: Vec<Option<String>> = orphan.vpc_ids().into_iter().cloned().map(Some).collect();
    if vpc_ids.is_empty() {
        vpc_ids.push(None);
    }
    let mut swept = Vec::new();
    for vpc_id in vpc_ids {
        let job = Job::Named {
            name: orphan.name.clone(),
            previous: Default::default(),
        };
        let mut sweep = Sweep::new(
            job,
            Scope {
                vpc_id: vpc_id.clone(),
                ..scope.clone()
            },
            false,
        );
        sweep.vpc_is_inferred = true;
        let result = Box::pin(carry_out(aws, sweep, None, Some(scanned), false))
            .await
            .map(|(report, _)| report);
        swept.push(Swept {
            cluster: orphan.name.clone(),
            region: orphan.region.clone(),
            vpc_id,
            result,
        });
    }
    swept
}
