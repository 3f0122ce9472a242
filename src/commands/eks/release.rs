//! Frees objects whose AWS resources are gone, even though their controller is dead.

use std::{collections::BTreeSet, time::Duration};

use futures::{StreamExt, stream};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::decisions::objects::release;
use unmoor_core::model::kube::{Object, ObjectKind};

use crate::gateways::{aws::Aws, kube::Kube};
use crate::report::{notes::Notes, objects as words};

/// An API server takes a moment to notice that a webhook's policy has changed.
const RETRY_PAUSE: Duration = Duration::from_millis(300);
const MOST_ROUNDS: usize = 12;
/// Each change can wait ten seconds for a webhook that does not answer, and Helm waits five minutes for them all.
const MOST_REQUESTS_AT_ONCE: usize = 32;

/// Removes each object's controller's finalizers. Call [`restore_webhooks`] afterwards.
pub async fn release(kube: &Kube<'_>, objects: &[&Object], notes: &Notes) -> Vec<Result<()>> {
    let mut results = vec![Ok(()); objects.len()];
    let mut pending: Vec<usize> = (0..objects.len()).collect();
    for _ in 0..MOST_ROUNDS {
        let attempts = stream::iter(pending).map(async |index| (index, remove_finalizers(kube, objects[index]).await));
        let answers: Vec<_> = attempts.buffered(MOST_REQUESTS_AT_ONCE).collect().await;
        let mut dead_webhooks = BTreeSet::new();
        pending = Vec::new();
        for (index, answer) in answers {
            if let Err(Error { fault: Fault::DeadWebhook(name), .. }) = &answer
                && release::is_controllers_webhook(name)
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

async fn remove_finalizers(kube: &Kube<'_>, object: &Object) -> Result<()> {
    match object.kind {
        ObjectKind::Namespace => kube.finalize_namespace(object).await,
        _ => kube.set_finalizers(object, &release::other_finalizers(object)).await,
    }
}

async fn set_aside(kube: &Kube<'_>, dead: &BTreeSet<String>, notes: &Notes) -> Result<()> {
    let unable = |error: Error| words::cannot_set_aside(dead, &error);
    for configuration in kube.list_all(&release::WEBHOOK_KINDS).await.map_err(unable)? {
        let new: Vec<&String> = dead.iter().filter(|name| release::fails_closed(&configuration, name)).collect();
        if new.is_empty() {
            continue;
        }
        let mut names = release::set_aside(&configuration);
        names.extend(new.iter().copied().cloned());
        // Said first, so that the way back is known even if the run is killed.
        notes.say(words::setting_aside(&new, &configuration, &names));
        match kube.set_webhooks_aside(&configuration, &names).await {
            // Helm is removing it, or another hook has changed it. The next round shows what is left to do.
            Err(error) if matches!(error.fault, Fault::InUse | Fault::NotFound) => {}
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
        let configurations = match kube.list_all(&release::WEBHOOK_KINDS).await {
            Ok(configurations) => configurations,
            // A role that may not list them cannot have changed them.
            Err(error) => return matches!(error.fault, Fault::Denied(_)),
        };
        for configuration in configurations {
            let names = release::set_aside(&configuration);
            if names.is_empty() {
                continue;
            }
            match kube.restore_webhooks(&configuration, &names).await {
                Ok(()) => notes.say(words::restored(&configuration)),
                Err(error) if error.fault == Fault::NotFound => {}
                Err(error) if error.fault == Fault::InUse && round < MOST_ROUNDS => has_conflict = true,
                Err(error) => {
                    notes.say(words::cannot_restore(&configuration, &names, &error));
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

/// For `--strip-finalizers`. Returns the objects that are still stuck.
pub async fn strip_finalizers<'a>(kube: &Kube<'_>, stuck: &[&'a Object], notes: &Notes) -> Vec<&'a Object> {
    let (balancers, mut still_stuck): (Vec<&Object>, Vec<&Object>) = stuck
        .iter()
        .partition(|object| object.kind != ObjectKind::NodeClaim && release::has_controllers_finalizer(object));
    for (object, result) in balancers.iter().zip(release(kube, &balancers, notes).await) {
        if result.is_err() || !release::other_finalizers(object).is_empty() {
            still_stuck.push(object);
        }
        notes.say(match result {
            Ok(()) => format!("Stripped the load balancer finalizers of {}.", object.title()),
            Err(error) => format!("The finalizers of {} cannot be stripped: {error}", object.title()),
        });
    }
    still_stuck
}

/// A binding keeps its namespace until the controller has deregistered targets, from a group that may be gone.
pub async fn release_bindings(kube: &Kube<'_>, aws: &Aws, notes: &Notes) -> Result<()> {
    let account = &aws.identity().await?.account;
    let all = kube.list(ObjectKind::TargetGroupBinding).await?;
    let mut dangling = Vec::new();
    for binding in &all {
        if let Some(arn) = release::guarded_group(binding, account, &aws.shell.region)
            && aws.target_group(arn).await?.is_none()
        {
            dangling.push(binding);
        }
    }
    for (binding, mut result) in dangling.iter().zip(release(kube, &dangling, notes).await) {
        if result.is_ok() && !binding.deleting && release::is_controllers_own(binding) {
            result = kube.delete(binding, false).await;
        }
        notes.say(match result {
            Ok(()) => format!("Released {}, whose target group is gone.", binding.title()),
            Err(error) => format!("{} cannot be released: {error}", binding.title()),
        });
    }
    Ok(())
}
