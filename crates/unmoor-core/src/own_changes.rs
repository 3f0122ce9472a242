//! The changes that unmoor makes in a cluster for the length of a run, and their undoing.

use std::collections::BTreeSet;

use crate::guard::{Allowed, Guard, Mandate, Scope};
use crate::kinds::object::Object;
use crate::objects::release;
use crate::remedy::Remedy;

pub struct SettingAside {
    pub change: Allowed,
    /// For a person, in case the run is killed.
    pub undo: Allowed,
    /// The webhooks that were not aside before.
    pub names: Vec<String>,
}

fn allow(remedy: Remedy) -> Option<Allowed> {
    Guard::without_snapshot(Mandate::Teardown(&Scope::default()))
        .judge(remedy)
        .allowed()
        .cloned()
}

/// `None` unless the configuration has one of the dead webhooks, and that fails closed.
pub fn setting_aside(configuration: &Object, dead: &BTreeSet<String>) -> Option<SettingAside> {
    let names: Vec<String> = dead
        .iter()
        .filter(|name| release::fails_closed(configuration, name))
        .cloned()
        .collect();
    if names.is_empty() {
        return None;
    }
    let all = release::webhooks_of(
        configuration,
        [release::set_aside(configuration), names.clone()].concat(),
    );
    Some(SettingAside {
        change: allow(Remedy::SetWebhooksAside(all.clone()))?,
        undo: allow(Remedy::RestoreWebhooks(all))?,
        names,
    })
}

/// `None` unless a run, which may have been killed, has set some of the configuration's webhooks aside.
pub fn restoration(configuration: &Object) -> Option<Allowed> {
    let names = release::set_aside(configuration);
    if names.is_empty() {
        return None;
    }
    allow(Remedy::RestoreWebhooks(release::webhooks_of(configuration, names)))
}

pub fn admission_policy_removal() -> Option<Allowed> {
    allow(Remedy::DeleteAdmissionPolicy)
}
