//! Gets the plan's JSON and its errors, from a file, from stdin, or by running the plan.

use std::fs::File;
use std::io::IsTerminal;
use std::path::Path;

use unmoor_core::base::error::{Error, Result};
use unmoor_core::terraform::{Engine, Log, log};
use unmoor_plan::input::plan::Plan;

use crate::gateways::input;
use crate::gateways::terraform::folder;
use crate::gateways::terraform::plan::{self, SIZE_LIMIT};
use crate::gateways::terraform::runner::Runner;
use crate::runtime::progress::say;

pub struct PlanSource {
    /// `None` if the plan was run and saved nothing.
    pub text: Option<String>,
    pub log: Log,
    /// Known if unmoor ran it.
    pub engine: Option<Engine>,
    pub failed: bool,
}

impl PlanSource {
    pub async fn read(path: &Path, errors: Option<&Path>, runner: &mut Runner) -> Result<Self> {
        let bytes = read(path)?;
        let log = read_errors(errors)?;
        let (engine, text) = if plan::is_saved_plan(&bytes) {
            let json = runner.show_saved(&bytes).await?;
            (runner.engine(), json)
        } else {
            (None, input::into_text(bytes))
        };
        Ok(Self {
            text: Some(text),
            failed: !log.errors.is_empty(),
            log,
            engine,
        })
    }

    pub async fn run(errors: Option<&Path>, runner: &mut Runner, arguments: &[String]) -> Result<Self> {
        let earlier = read_errors(errors)?;
        folder::refuse_another_trial()?;
        say("running a plan in this folder");
        let mut planned = runner.plan(arguments).await?;
        planned.log.created_first = earlier.created_first;
        planned.log.errors.extend(earlier.errors);
        Ok(Self {
            text: planned.json,
            engine: planned.log.engine.or(runner.engine()),
            log: planned.log,
            failed: planned.failed,
        })
    }
}

/// The plan if the text is one; otherwise the text is a log, and its errors join the others.
pub fn plan_or_log(text: Option<&str>, errors: Log) -> Result<(Option<Plan<'_>>, Log)> {
    let Some(text) = text else { return Ok((None, errors)) };
    if let Some(plan) = plan::parse(text)? {
        return Ok((Some(plan), errors));
    }
    let mut log = log::parse(text);
    log.errors.extend(errors.errors);
    Ok((None, log))
}

fn read_errors(path: Option<&Path>) -> Result<Log> {
    let Some(path) = path else { return Ok(Log::default()) };
    Ok(log::parse(&input::into_text(read(path)?)))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        if std::io::stdin().is_terminal() {
            return Err(plan::not_a_plan("a terminal"));
        }
        return input::read_bytes(std::io::stdin(), "the input", SIZE_LIMIT);
    }
    let name = path.display().to_string();
    let file = File::open(path)
        .map_err(|error| Error::bad_input(format!("cannot read {name}: {error}")).hint("check the path"))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > SIZE_LIMIT) {
        return Err(input::too_large(&name, SIZE_LIMIT));
    }
    input::read_bytes(file, &name, SIZE_LIMIT)
}
