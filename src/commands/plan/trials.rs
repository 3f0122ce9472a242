//! Proves a cure by planning again with it. What that plan reveals is tried in turn.

use itertools::Itertools;
use unmoor_core::base::error::Result;
use unmoor_core::base::text;
use unmoor_core::terraform::Log;
use unmoor_plan::finding::{Finding, Refusal};
use unmoor_plan::input::errors::is_collision;
use unmoor_plan::rule_lookup::{self, RuleIds};
use unmoor_plan::{Review, Settings};

use crate::gateways::terraform::folder::{self, Trial};
use crate::gateways::terraform::plan::parse;
use crate::gateways::terraform::runner::{Planned, Runner};
use crate::runtime::progress::say;

/// A refactor needs a plan for each module boundary that its references cross, and one for each refusal.
const MOST_TRIALS: usize = 20;

/// The plan with the blocks that were accepted so far.
pub struct Baseline {
    pub json: String,
    pub log: Log,
    pub failed: bool,
    /// The review that was made while the plan was parsed. It serves once: a refusal changes what a review gives.
    pub known_review: Option<Review>,
}

impl Baseline {
    fn review(&mut self, settings: &Settings) -> Result<Review> {
        if let Some(review) = self.known_review.take() {
            return Ok(review);
        }
        Ok(unmoor_plan::review(
            &parse(&self.json)?.unwrap_or_default(),
            &self.log,
            self.failed,
            settings,
        ))
    }

    /// Becomes the trial's plan, unless that refuses some of the blocks. Returns those.
    fn advance(&mut self, tried: &[Finding], trial: Planned, settings: &Settings) -> Result<Vec<(String, Refusal)>> {
        let Planned { json, mut log, failed } = trial;
        let plan = json.as_deref().map(parse).transpose()?.flatten();
        let refusals = unmoor_plan::refusals(tried, plan.as_ref(), &log, &self.log);
        if refusals.is_empty() {
            // Only an apply finds that an object exists already, so no new plan repeats those errors.
            let earlier = std::mem::take(&mut self.log);
            log.errors.extend(earlier.errors.into_iter().filter(is_collision));
            log.created_first = earlier.created_first;
            let review = unmoor_plan::review(&plan.unwrap_or_default(), &log, failed, settings);
            *self = Self {
                json: json.unwrap_or_default(),
                log,
                failed,
                known_review: Some(review),
            };
        }
        Ok(refusals)
    }
}

/// `first` is returned as it is if no trial can be made.
pub async fn prove(
    first: Review,
    mut baseline: Baseline,
    settings: &mut Settings,
    runner: &mut Runner,
    arguments: &[String],
) -> Result<Review> {
    let mut accepted: Vec<Finding> = Vec::new();
    let mut plans_made = 0;
    settings.tries_cures = true;
    settings.rule_ids = look_up_rules(&baseline, settings, runner, arguments).await?;
    loop {
        let mut remaining = baseline.review(settings)?;
        let mut untried: Vec<Finding> = remaining
            .findings
            .extract_if(.., |finding| finding.hcl().is_some())
            .collect();
        untried.retain(|finding| accepted.iter().all(|cure| cure.hcl() != finding.hcl()));
        if untried.is_empty() {
            return Ok(first.after_trials(accepted, remaining));
        }
        if plans_made == MOST_TRIALS {
            for block in untried.iter().filter_map(Finding::hcl) {
                settings
                    .refused
                    .insert(block.to_owned(), Refusal::NotTried { plans_made });
            }
            continue;
        }

        let blocks = accepted.iter().chain(&untried).filter_map(Finding::hcl).join("\n");
        let purpose = format!("with {}", text::count(accepted.len() + untried.len(), "cure"));
        let Some(trial) = plan_with(&blocks, &purpose, runner, arguments).await? else {
            return Ok(first);
        };
        plans_made += 1;

        let refusals = baseline.advance(&untried, trial, settings)?;
        if refusals.is_empty() {
            accepted.extend(untried);
        }
        settings.refused.extend(refusals);
    }
}

/// Empty if none is needed, or if the plan that reads them fails. The rules that needed one then get no cure.
async fn look_up_rules(
    baseline: &Baseline,
    settings: &Settings,
    runner: &mut Runner,
    arguments: &[String],
) -> Result<RuleIds> {
    // A large plan takes long to parse, and few have such a rule.
    if !baseline.json.contains("aws_security_group_rule") {
        return Ok(RuleIds::new());
    }
    let plan = parse(&baseline.json)?.unwrap_or_default();
    let Some(blocks) = rule_lookup::blocks(&plan, settings) else {
        return Ok(RuleIds::new());
    };
    let trial = plan_with(&blocks, "to read the IDs of security group rules", runner, arguments).await?;
    let Some(json) = trial.and_then(|trial| trial.json) else {
        return Ok(RuleIds::new());
    };
    Ok(rule_lookup::ids_in(&parse(&json)?.unwrap_or_default()))
}

/// `None` if the folder takes no trial file.
async fn plan_with(blocks: &str, purpose: &str, runner: &mut Runner, arguments: &[String]) -> Result<Option<Planned>> {
    let trial_file = match Trial::of(blocks) {
        Ok(file) => file,
        Err(error) => {
            say(format!("cannot put a trial file in this folder: {error}"));
            return Ok(None);
        }
    };
    say(format!("planning again {purpose}"));
    let trial = runner.plan(arguments).await?;
    drop(trial_file);
    folder::refuse_another_trial()?;
    Ok(Some(trial))
}
