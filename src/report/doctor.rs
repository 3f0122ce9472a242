//! The checks of `unmoor doctor`, as text or JSON.

use serde::Serialize;
use serde_json::json;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text;

use super::outcome::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckResult {
    Ok,
    Failed,
    NotChecked,
}

#[derive(Serialize)]
pub struct Check {
    name: String,
    status: CheckResult,
    detail: String,
}

impl Check {
    pub fn new(name: &str, status: CheckResult, detail: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            detail: text::one_line(&detail.into()),
        }
    }

    pub fn failed(name: &str, error: &Error) -> Self {
        let hint = error.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
        Self::new(name, CheckResult::Failed, format!("{error}{hint}"))
    }
}

pub fn outcome(checks: &[Check], as_json: bool) -> Result<Outcome> {
    let troubles = checks.iter().filter(|check| check.status != CheckResult::Ok).count();
    let exit = if troubles == 0 { Exit::Done } else { Exit::Failed };
    if as_json {
        return Outcome::json(exit, &json!({"ok": troubles == 0, "checks": checks}));
    }
    let mut report: String = checks.iter().map(line).collect();
    if troubles == 0 {
        report += "All checks passed.";
    } else {
        report += &format!("{} did not pass.", text::count(troubles, "check"));
    }
    Ok(Outcome::text(exit, &report))
}

fn line(Check { name, status, detail }: &Check) -> String {
    let status = match status {
        CheckResult::Ok => "ok",
        CheckResult::Failed => "FAILED",
        CheckResult::NotChecked => "not checked",
    };
    format!("{status:<12} {name}: {detail}\n")
}
