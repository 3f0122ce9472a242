//! What a command ends with. This is the only place that writes to stdout.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use unmoor_core::agreement::Verdict;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text;

pub fn status_of(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Clear { "clear" } else { "blocked" }
}

pub struct Outcome {
    exit: Exit,
    stdout: String,
}

impl Outcome {
    pub fn text(exit: Exit, text: &str) -> Self {
        Self::styled(exit, text::printable(text))
    }

    /// For text whose outside parts are already free of control characters. Colour is dropped off a terminal.
    pub fn styled(exit: Exit, stdout: String) -> Self {
        Self { exit, stdout }
    }

    pub fn json(exit: Exit, document: &impl Serialize) -> Result<Self> {
        let json =
            serde_json::to_string(document).map_err(|error| Error::failed(format!("cannot write JSON: {error}")))?;
        Ok(Self {
            exit,
            stdout: text::printable_json(&json),
        })
    }
}

pub fn finish(result: Result<Outcome>) -> ExitCode {
    let exit = result.and_then(print).unwrap_or_else(|error| {
        let hint = error.hint.map(|hint| format!("hint: {hint}\n")).unwrap_or_default();
        let _ = write!(
            std::io::stderr(),
            "{}",
            text::printable(&format!("error: {}\n{hint}", error.message))
        );
        if matches!(error.fault, Fault::BadInput | Fault::NoRegion) {
            Exit::BadInput
        } else {
            Exit::Failed
        }
    });
    ExitCode::from(exit as u8)
}

fn print(Outcome { exit, stdout }: Outcome) -> Result<Exit> {
    let stdout = stdout.trim_end();
    match if stdout.is_empty() {
        Ok(())
    } else {
        writeln!(anstream::stdout(), "{stdout}")
    } {
        // A reader that has seen enough, such as `head`, changes nothing about the result.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write the result: {error}")))
        }
        _ => Ok(exit),
    }
}
