//! `unmoor why --state FILE` with no ID: says whether that state's destroy will finish. It only reads.
//!
//! It leaves stdin alone unless the state comes from there. In a scheduled job that may be a pipe which never closes.

use std::path::Path;
use std::time::Duration;

use unmoor_core::base::error::{Error, Result};
use unmoor_core::forecast::{Stack, forecast};

use super::options::{Keeping, Recording, Session};
use crate::gateways::kube::Access;
use crate::gateways::shell::Shell;
use crate::gateways::snapshot_file::Saved;
use crate::gateways::terraform::state;
use crate::inventory;
use crate::report::forecast as report;
use crate::report::outcome::Outcome;
use crate::report::why::Format;

/// For each region.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub struct Request<'a> {
    /// With a saved snapshot, it replaces the state that was saved.
    pub state: Option<&'a Path>,
    pub format: Format,
    pub keeping: &'a Keeping,
    pub session: &'a Session,
    pub access: &'a Access,
    pub recording: &'a Recording,
}

pub async fn run(request: Request<'_>, saved: Option<Saved>) -> Result<Outcome> {
    if request.format == Format::Mermaid {
        return Err(Error::bad_input("a forecast has no chart").hint("use --format text, json or markdown"));
    }
    // Only a run that connects checks the account.
    let account_confirmed = saved.is_none() && request.session.connection.account_id.is_some();
    let mut stack = match (request.state, saved.as_ref().and_then(|saved| saved.forecast.as_ref())) {
        (Some(path), _) => Stack::new(state::read(path)?, account_confirmed),
        (None, Some(stack)) => stack.clone(),
        (None, None) => return Err(Error::bad_input("there is nothing to explain").hint("give an ID, or --state FILE")),
    };
    stack.keep_too(&request.keeping.keep()?);

    let saved = match saved {
        Some(saved) => saved,
        None => {
            let fresh = read(&request, &stack).await?;
            request.recording.save(&fresh)?;
            fresh
        }
    };
    report::outcome(&forecast(&stack, &saved.snapshots), request.format)
}

async fn read(request: &Request<'_>, stack: &Stack) -> Result<Saved> {
    request.access.check().await?;
    let mut saved = Saved {
        shell: Shell::default(),
        question: None,
        forecast: Some(stack.clone()),
        snapshots: Vec::new(),
    };
    for region in stack.regions() {
        // The state says where its resources are. Looked for anywhere else, they would seem to be gone.
        let mut session = request.session.clone();
        if let Some(region) = region {
            session.connection.region = Some(region.into());
        }
        let aws = session.open(DEFAULT_TIMEOUT).await?;
        let reading = Box::pin(inventory::forecast::read(&aws, request.access, stack));
        let snapshot = aws.waiter().bounded(reading).await?;
        if saved.snapshots.is_empty() {
            saved.shell = aws.shell.clone();
        }
        saved.snapshots.push(snapshot);
    }
    Ok(saved)
}
