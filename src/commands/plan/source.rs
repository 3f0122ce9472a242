//! Gets the plan's JSON and its errors, from a file, from stdin, or by running the plan.

use std::fs::File;
use std::io::{IsTerminal, Read};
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
            (None, decode(path, bytes)?)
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
        folder::refuse_another_trial()?;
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
    Ok(log::parse(&decode(path, read(path)?)?))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        if std::io::stdin().is_terminal() {
            return Err(plan::not_a_plan("a terminal"));
        }
        return read_to_limit(std::io::stdin(), "the input");
    }
    let name = path.display().to_string();
    let file = File::open(path)
        .map_err(|error| Error::bad_input(format!("cannot read {name}: {error}")).hint("check the path"))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > SIZE_LIMIT) {
        return Err(input::too_large(&name, SIZE_LIMIT));
    }
    read_to_limit(file, &name)
}

/// The bytes as they are, since decoding on the way would hide what is not valid.
fn read_to_limit(source: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(SIZE_LIMIT + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::bad_input(format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(input::too_large(name, SIZE_LIMIT));
    }
    Ok(bytes)
}

fn decode(path: &Path, bytes: Vec<u8>) -> Result<String> {
    plan::decode(bytes).ok_or_else(|| {
        let name = if path == Path::new("-") {
            "the input".to_owned()
        } else {
            path.display().to_string()
        };
        Error::bad_input(format!("{name} is not valid UTF-8 or UTF-16"))
            .hint("save it again as UTF-8, or run unmoor plan with no file")
    })
}
