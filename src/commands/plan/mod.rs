//! `unmoor plan`: explains what a plan destroys, and writes the cure. It never changes state.

mod options;
mod source;
mod trials;
mod write;

use std::collections::BTreeMap;

use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text::one_line;
use unmoor_core::terraform::{Engine, Log};
use unmoor_plan::command::{self, Command, Subcommand};
use unmoor_plan::finding::FindingKind;
use unmoor_plan::input::errors::blocked_addresses;
use unmoor_plan::input::plan::Plan;
use unmoor_plan::input::state::StateBesideLog;
use unmoor_plan::module_keys;
use unmoor_plan::{Dialect, Pattern, Review, Settings, Verdict};

use self::options::{Format, parse_version};
use self::source::PlanSource;
use self::trials::Baseline;
use crate::gateways::terraform::folder;
use crate::gateways::terraform::plan::not_a_plan;
use crate::gateways::terraform::runner::{Program, Runner, summaries};
use crate::gateways::terraform::sources::Sources;
use crate::report::outcome::Outcome;
use crate::report::{commands, plan as report};
use crate::runtime::progress::say;

pub use self::options::Options;

pub async fn run(options: Options) -> Result<Outcome> {
    let protection = options.protection()?;
    let forget = options.forget()?;
    if let Some(path) = &options.write {
        write::check_path(path)?;
    }
    let runs_plans = options.file.is_none();
    let _lock = if runs_plans { folder::lock()? } else { None };
    let mut runner = Runner::new(match &options.engine {
        Some(path) => vec![Program(path.clone())],
        None => Program::candidates(),
    });
    let PlanSource {
        text,
        log,
        engine,
        failed,
    } = match &options.file {
        Some(path) => PlanSource::read(path, options.errors.as_deref(), &mut runner).await?,
        None => PlanSource::run(options.errors.as_deref(), &mut runner, &options.plan_arguments).await?,
    };

    let (plan, log) = source::plan_or_log(text.as_deref(), log)?;
    let has_plan = plan.is_some();
    let dialect = dialect(&options, engine, plan.as_ref(), &log, &mut runner).await?;
    let stored_providers = if runs_plans && plan.as_ref().is_some_and(unmoor_plan::has_several_of_a_provider) {
        runner
            .pull_state()
            .await?
            .map(|state| state.provider_configurations())
            .unwrap_or_default()
    } else {
        BTreeMap::new()
    };
    let state_beside_log = match &text {
        Some(text) if !has_plan && !log.errors.is_empty() => state_beside_log(text, &mut runner).await?,
        _ => StateBesideLog::NotRead,
    };
    let mut settings = Settings {
        dialect,
        protection,
        forget,
        accept_unique: options.accept_unique,
        tries_cures: false,
        state_beside_log,
        statements: folder::statements(options.file.as_deref()),
        stored_providers,
        rule_ids: BTreeMap::new(),
        refused: BTreeMap::new(),
    };

    let mut review = unmoor_plan::review(&plan.unwrap_or_default(), &log, failed || !has_plan, &settings);
    if !runs_plans && !has_plan && !review.has(FindingKind::Exists) {
        return Err(not_a_plan(
            "plain text or -json events, which lack the values that a plan's JSON has",
        ));
    }
    // Without a plan, the installed modules may be older than the configuration.
    let ignored_keys = if has_plan {
        let sources = Sources::find(options.file.as_deref());
        module_keys::ignored_keys(|module| sources.read(module))
    } else {
        Vec::new()
    };
    if runs_plans && failed && !explains_failure(&review, has_plan, &log) {
        let findings = review.findings.iter().chain(&ignored_keys);
        for mistake in findings.filter(|finding| finding.is_mistake()) {
            say(report::as_line(mistake));
        }
        return Err(plan_failed(settings.dialect.engine, &log));
    }
    if runs_plans && let Some(json) = text {
        let baseline = Baseline {
            json,
            log,
            failed,
            known_review: None,
        };
        review = trials::prove(review, baseline, &mut settings, &mut runner, &options.plan_arguments).await?;
    }
    review.findings.extend(ignored_keys);
    runner.stop_if_interrupted().await?;
    check_forget(&settings.forget, &review)?;
    if let Some(path) = &options.write {
        write::save_blocks(path, &review)?;
    }
    conclude(&review, &options)
}

/// A log does not show whether the object that exists is this state's own, under an old address.
async fn state_beside_log(log: &str, runner: &mut Runner) -> Result<StateBesideLog> {
    Ok(match runner.pull_state().await? {
        Some(state) => StateBesideLog::Read(state.holders()),
        None if log.contains("targeting is in effect") => StateBesideLog::HiddenByTarget,
        None => StateBesideLog::NotRead,
    })
}

/// After a mistyped address, the apply would destroy what its owner takes to be safe.
fn check_forget(patterns: &[Pattern], review: &Review) -> Result<()> {
    for pattern in patterns.iter().filter(|pattern| !review.has_finding_under(pattern)) {
        let message = format!(
            "--forget {} matches nothing that this plan destroys",
            one_line(&pattern.text)
        );
        if !pattern.has_wildcard() {
            return Err(
                Error::bad_input(message).hint("run without it to see the addresses, and quote them for the shell")
            );
        }
        say(message);
    }
    Ok(())
}

/// `ran` is the engine that made or showed the plan, if unmoor ran one.
async fn dialect(
    options: &Options,
    ran: Option<Engine>,
    plan: Option<&Plan<'_>>,
    log: &Log,
    runner: &mut Runner,
) -> Result<Dialect> {
    let chosen = if options.engine.is_some() {
        runner.engine()
    } else {
        None
    };
    let engine = ran
        .or(chosen)
        .or(plan.map(Dialect::engine_of))
        .or(log.engine)
        .unwrap_or_default();
    let version = if options.terraform_version.is_some() {
        options.terraform_version.clone()
    } else {
        let stated = match (plan, &log.version) {
            (Some(plan), _) => Some(plan.terraform_version.clone()),
            (None, Some(version)) => Some(version.clone()),
            (None, None) => runner.version(engine).await?,
        };
        stated.and_then(|stated| parse_version(&stated).ok())
    };
    Ok(Dialect {
        engine,
        version,
        uses_terragrunt: runner.programs[0].is_terragrunt(),
    })
}

/// A plan that failed for a mistake in the configuration is an error. One that `prevent_destroy` stopped is not.
fn explains_failure(review: &Review, has_plan: bool, log: &Log) -> bool {
    let found_something = review
        .findings
        .iter()
        .any(|finding| finding.kind != FindingKind::MissingFromPlan && !finding.is_mistake());
    !blocked_addresses(log).is_empty() || (has_plan && found_something)
}

fn plan_failed(engine: Engine, log: &Log) -> Error {
    let plan = Command::Terraform(command::Program::Engine(engine), Subcommand::Plan);
    Error::failed(format!("the plan failed: {}", summaries(log)))
        .hint(format!("run `{}` to see it all", commands::of_plan(&plan)))
}

fn conclude(review: &Review, options: &Options) -> Result<Outcome> {
    let exit = match review.verdict(options.fail_on()) {
        Verdict::Pass => Exit::Done,
        Verdict::Stop => Exit::Blocked,
    };
    match options.format() {
        Format::Json => Outcome::json(exit, &report::json(review)),
        Format::Markdown => Ok(Outcome::text(exit, &report::markdown(review))),
        Format::Text => Ok(Outcome::text(exit, &report::text(review, options.write.is_some()))),
    }
}
