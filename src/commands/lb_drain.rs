//! `unmoor-lb-drain`: waits until targets have drained, or load balancers are gone.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::process::ExitCode;

use futures::future::try_join_all;
use unmoor_core::agreement::Verdict;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::{duration, ids};
use unmoor_core::drain::{Drain, MARGIN, Replacement, Standing, Until};
use unmoor_core::kinds::target_group::Target;

use super::cli::{self, Invocation, Role};
use super::options::{List, Lists, Session, Switch, TWENTY_MINUTES, list_of};
use crate::execute;
use crate::gateways::aws::Aws;
use crate::inventory::targets::{self, Remains};
use crate::report::lb_drain::{self as words, Report};
use crate::report::outcome::Outcome;
use crate::runtime::progress::Progress;

/// Wait until load balancer targets have drained, or load balancers are gone.
#[derive(clap::Parser)]
#[command(name = "unmoor-lb-drain", group = clap::ArgGroup::new("scope").required(true).multiple(true))]
#[command(after_help = "The default timeout is the longest deregistration delay plus 3m, or 20m with --until deleted.")]
pub(super) struct Options {
    /// A target group
    #[arg(long = "target-group-arn", value_name = "ARN", group = "scope")]
    #[arg(value_parser = list_of(ids::target_group_arn))]
    target_group_arns: Vec<List>,
    /// An Application, Network or Gateway load balancer, with all its target groups
    #[arg(long = "load-balancer-arn", value_name = "ARN", group = "scope")]
    #[arg(value_parser = list_of(ids::load_balancer_arn))]
    load_balancer_arns: Vec<List>,
    /// A Classic load balancer
    #[arg(long = "classic-name", value_name = "NAME", group = "scope", value_parser = list_of(ids::name))]
    classic_names: Vec<List>,
    /// Start the drain by deregistering the targets
    #[arg(long)]
    deregister: bool,
    /// Only this target (instance ID, IP address or ARN, with or without :PORT). An empty list means none
    /// [default: all]
    #[arg(long = "target-id", value_name = "ID", value_parser = list_of(target_id))]
    target_ids: Vec<List>,
    /// What to wait for
    #[arg(long, ignore_case = true, default_value = "drained")]
    until: Until,
    #[command(flatten)]
    switch: Switch,
    #[command(flatten)]
    session: Session,
}

fn target_id(text: &str) -> std::result::Result<String, String> {
    let is_address = text.parse::<IpAddr>().is_ok() || text.parse::<SocketAddr>().is_ok();
    if is_address {
        Ok(text.into())
    } else {
        ids::identifier(text)
    }
}

pub fn main() -> ExitCode {
    cli::run(|_| Role::Hook, async |job: Invocation<Options>| run(job.options).await)
}

pub(super) async fn run(mut options: Options) -> Result<Outcome> {
    let balancers = [options.load_balancer_arns.items(), options.classic_names.items()].concat();
    let groups = options.target_group_arns.items();
    let awaits_deletion = options.until == Until::Deleted;
    if awaits_deletion && balancers.is_empty() && !groups.is_empty() {
        return Err(
            Error::bad_input("until = deleted waits for load balancers, and none was given")
                .hint("give --load-balancer-arn or --classic-name"),
        );
    }
    if options.until == Until::Replaced {
        if options.deregister {
            return Err(
                Error::bad_input("until = replaced only waits, and never deregisters").hint("leave --deregister out")
            );
        }
        // The module asks this when it is first applied, whether or not it has a list of targets.
        if options.target_ids.is_empty() {
            return words::nothing_to_replace(options.session.json);
        }
    }
    options.session.match_place(balancers.iter().chain(&groups))?;
    let aws = options
        .session
        .open(if awaits_deletion { TWENTY_MINUTES } else { MARGIN })
        .await?;

    let mut progress = Progress::new();
    let pools = targets::find_pools(&aws, &balancers, &groups, awaits_deletion).await?;
    if !awaits_deletion && options.session.chosen_timeout()?.is_none() {
        aws.waiter()
            .set_timeout(targets::longest_delay(&aws, &pools).await? + MARGIN);
        progress.mention(format!(
            "waiting up to {}, from the deregistration delay",
            duration::show(aws.waiter().timeout())
        ));
    }
    if options.until == Until::Replaced {
        let replacement = Replacement::new(options.target_ids.items(), aws.waiter().timeout());
        let report = wait_for_old_targets(&aws, &pools, &replacement, &mut progress).await?;
        return report.outcome(options.session.json);
    }
    let drain = Drain {
        deregister: options.deregister,
        only: options.target_ids.given(),
    };
    if drain.only.as_ref().is_some_and(Vec::is_empty) {
        progress.mention("target_ids is an empty list, so no target is deregistered or waited for".into());
    }

    let named = options.target_ids.items();
    let mut blockers: Vec<String> = Vec::new();
    // Pairs of a pool and a target's ID.
    let mut deregistered: BTreeSet<(String, String)> = BTreeSet::new();
    let step = async || {
        let mut waiting = Vec::new();
        let listings = try_join_all(
            pools
                .iter()
                .map(|pool| targets::of_pool(&aws, pool, &named, &deregistered)),
        )
        .await?;
        for (pool, targets) in pools.iter().zip(listings) {
            if let Some(deregistration) = drain.deregistration(&pools, pool, &targets) {
                execute::deregister(&aws, &deregistration).await?;
                let due: Vec<&Target> = targets.iter().filter(|target| drain.must_deregister(target)).collect();
                progress.mention(words::deregistered(pool, &due));
                deregistered.extend(due.into_iter().map(|target| (pool.clone(), target.id.clone())));
            }
            for target in &targets {
                if drain.must_wait_for(target) {
                    waiting.push(words::draining(pool, target));
                }
            }
        }
        if awaits_deletion {
            waiting.extend(remaining_balancers(&aws, &balancers).await?);
        }
        waiting.sort();
        progress.waiting_for(waiting.iter().cloned());
        blockers = waiting;
        aws.set_polling(!blockers.is_empty());
        Ok(Verdict::clear_if(blockers.is_empty()))
    };
    let verdict = aws.waiter().until_clear(step).await?;

    let deregistered = deregistered.into_iter().map(|(_, id)| id).collect();
    let report = Report {
        verdict,
        until: options.until,
        timeout: aws.waiter().timeout(),
        blockers,
        deregistered,
    };
    report.outcome(options.session.json)
}

async fn wait_for_old_targets(
    aws: &Aws,
    pools: &[String],
    replacement: &Replacement,
    progress: &mut Progress,
) -> Result<Report> {
    let mut blockers: Vec<String> = Vec::new();
    // Pairs of a pool and a target's ID.
    let mut seen: BTreeSet<(String, String)> = BTreeSet::new();
    let step = async || {
        let mut waiting = Vec::new();
        let elapsed = aws.waiter().elapsed();
        let listings = try_join_all(pools.iter().map(|pool| targets::of_pool(aws, pool, &[], &seen))).await?;
        for (pool, targets) in pools.iter().zip(listings) {
            let mut foreign = Vec::new();
            for target in &targets {
                seen.insert((pool.clone(), target.id.clone()));
                match replacement.standing(target, elapsed) {
                    Standing::Settled => {}
                    Standing::MayStartDraining => waiting.push(words::may_start_draining(pool, target)),
                    Standing::Draining => waiting.push(words::draining(pool, target)),
                    Standing::Foreign => foreign.push(target),
                }
            }
            if !foreign.is_empty() {
                foreign.sort();
                progress.mention(words::foreign(pool, &foreign));
            }
        }
        waiting.sort();
        progress.waiting_for(waiting.iter().cloned());
        blockers = waiting;
        aws.set_polling(!blockers.is_empty());
        Ok(Verdict::clear_if(blockers.is_empty()))
    };
    let verdict = aws.waiter().until_clear(step).await?;
    Ok(Report {
        verdict,
        until: Until::Replaced,
        timeout: aws.waiter().timeout(),
        blockers,
        deregistered: BTreeSet::new(),
    })
}

/// A line for each load balancer of which something is left.
async fn remaining_balancers(aws: &Aws, ids: &[String]) -> Result<Vec<String>> {
    let all_remains = try_join_all(ids.iter().map(|id| targets::remains(aws, id))).await?;
    let mut lines = Vec::new();
    for (id, remains) in ids.iter().zip(all_remains) {
        match remains {
            Some(Remains::Itself) => lines.push(words::undeleted(id)),
            Some(Remains::Enis(eni_ids)) => lines.push(words::lingering_enis(id, &eni_ids)),
            None => {}
        }
    }
    Ok(lines)
}
