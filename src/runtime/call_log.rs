//! `UNMOOR_LOG`: a line for each attempt at a call. It is given no header and no body, so it can hold no secret.

use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::sync::OnceLock;
use std::time::{Instant, SystemTime};

use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::text;

use super::progress::say;

enum Sink {
    Stderr,
    File(File),
}

static SINK: OnceLock<Sink> = OnceLock::new();

/// A file is appended to, since Terraform runs several helpers at once.
pub fn open() -> Result<()> {
    let Some(path) = std::env::var_os("UNMOOR_LOG").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let refuse = |error| {
        Error::bad_input(format!("cannot write UNMOOR_LOG to {}: {error}", path.display()))
            .hint("name a file in a folder that exists, or - for stderr")
    };
    let sink = if path == "-" {
        Sink::Stderr
    } else {
        Sink::File(
            OpenOptions::new()
                .create(true)
                .append(true)
                .open(&path)
                .map_err(refuse)?,
        )
    };
    SINK.get_or_init(|| sink);
    Ok(())
}

/// Writes its line when it is dropped, so that an attempt which is cut off is logged too.
pub struct Attempt {
    service: &'static str,
    action: String,
    number: u32,
    began: Instant,
    result: String,
    request_id: String,
}

impl Attempt {
    pub fn begin(service: &'static str, action: String, attempts: &Cell<u32>) -> Self {
        attempts.set(attempts.get() + 1);
        Self {
            service,
            action,
            number: attempts.get(),
            began: Instant::now(),
            result: "no-answer".into(),
            request_id: "-".into(),
        }
    }

    pub fn end(&mut self, result: &str, request_id: Option<&str>) {
        let word = |text: &str| text::shorten(&text::one_line(text), 100).replace(' ', "_");
        self.result = word(result);
        self.request_id = word(request_id.unwrap_or("-"));
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let Some(sink) = SINK.get() else { return };
        let Self {
            service,
            action,
            number,
            began,
            result,
            request_id,
        } = self;
        let now = humantime::format_rfc3339_millis(SystemTime::now());
        let taken = began.elapsed().as_millis();
        let line =
            format!("{now} {service} {action} attempt={number} ms={taken} result={result} request_id={request_id}");
        match sink {
            Sink::Stderr => say(line),
            // A full disk must not stop a teardown.
            Sink::File(file) => {
                let _ = (&*file).write_all(format!("{line}\n").as_bytes());
            }
        }
    }
}
