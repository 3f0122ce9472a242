//! Frees objects whose AWS resources are gone, even though their controller is dead.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt, stream};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::guard::Allowed;
use unmoor_core::objects::release::is_controllers_webhook;
use unmoor_core::own_changes;

use super::kubernetes;
use crate::gateways::kube::Kube;
use crate::inventory;
use crate::report::notes::Notes;
use crate::report::objects as words;

/// An API server takes a moment to notice that a webhook's policy has changed.
const RETRY_PAUSE: Duration = Duration::from_millis(300);
const MOST_ROUNDS: usize = 12;
/// Each change can wait ten seconds for a webhook that does not answer, and Helm waits five minutes for them all.
const MOST_REQUESTS_AT_ONCE: usize = 32;

/// Removes each object's controller's finalizers. Call [`restore_webhooks`] afterwards.
pub async fn release(kube: &Kube<'_>, releases: &[&Allowed], notes: &Notes) -> Vec<Result<()>> {
    let mut results = vec![Ok(()); releases.len()];
    let mut pending: Vec<usize> = (0..releases.len()).collect();
    for _ in 0..MOST_ROUNDS {
        let attempts = stream::iter(pending).map(async |index| (index, kubernetes::apply(kube, releases[index]).await));
        let answers: Vec<_> = attempts.buffered(MOST_REQUESTS_AT_ONCE).collect().await;
        let mut dead_webhooks = BTreeSet::new();
        pending = Vec::new();
        for (index, answer) in answers {
            if let Err(Error {
                fault: Fault::DeadWebhook(name),
                ..
            }) = &answer
                && is_controllers_webhook(name)
            {
                dead_webhooks.insert(name.clone());
                pending.push(index);
            }
            results[index] = answer;
        }
        if pending.is_empty() {
            break;
        }
        if let Err(error) = set_aside(kube, &dead_webhooks, notes).await {
            for index in pending {
                results[index] = Err(error.clone());
            }
            break;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
    results
}

async fn set_aside(kube: &Kube<'_>, dead: &BTreeSet<String>, notes: &Notes) -> Result<()> {
    let unable = |error: Error| words::cannot_set_aside(dead, &error);
    for configuration in inventory::cluster::webhook_configurations(kube).await.map_err(unable)? {
        let Some(setting_aside) = own_changes::setting_aside(&configuration, dead) else {
            continue;
        };
        // Said first, so that the way back is known even if the run is killed.
        notes.say(words::setting_aside(&setting_aside, &notes.speller));
        match kubernetes::apply(kube, &setting_aside.change).await {
            // Helm is removing it, or another hook has changed it. The next round shows what is left to do.
            Err(error) if matches!(error.fault, Fault::InUse | Fault::NotFound) => {}
            Err(error) if matches!(error.fault, Fault::Denied(_)) => {
                return Err(unable(words::may_not_patch(&configuration, &error)));
            }
            result => result.map_err(unable)?,
        }
    }
    Ok(())
}

/// Puts back what this run, or one that was killed, has set aside. Returns whether nothing is known to be left.
pub async fn restore_webhooks(kube: &Kube<'_>, notes: &Notes) -> bool {
    let mut is_restored = true;
    for round in 1..=MOST_ROUNDS {
        let mut has_conflict = false;
        let configurations = match inventory::cluster::webhook_configurations(kube).await {
            Ok(configurations) => configurations,
            // A role that may not list them cannot have changed them.
            Err(error) => return matches!(error.fault, Fault::Denied(_)),
        };
        for configuration in configurations {
            let Some(restoration) = own_changes::restoration(&configuration) else {
                continue;
            };
            match kubernetes::apply(kube, &restoration).await {
                Ok(()) => notes.say(words::restored(&configuration)),
                Err(error) if error.fault == Fault::NotFound => {}
                Err(error) if error.fault == Fault::InUse && round < MOST_ROUNDS => has_conflict = true,
                Err(error) => {
                    notes.say(words::cannot_restore(&restoration, &error, &notes.speller));
                    is_restored = false;
                }
            }
        }
        if !has_conflict {
            break;
        }
    }
    is_restored
}
