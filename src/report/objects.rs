//! Kubernetes objects and their controllers, in words.

use std::collections::BTreeSet;

use unmoor_core::base::error::Error;
use unmoor_core::base::fact::Gap;
use unmoor_core::base::{duration, text};
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::kinds::marks::DELETE_WITH_CLUSTER;
use unmoor_core::kinds::object::{ADMISSION_POLICY, Object, ObjectKind};
use unmoor_core::objects::{ControllerState, Manager, Stuck};
use unmoor_core::own_changes::{self, SettingAside};
use unmoor_core::snapshot::{ClusterContents, Obstacle, Unusable};
use unmoor_core::teardown::Entry;
use unmoor_core::terminating::{Cause, ObjectNotice, Release};
use unmoor_core::volume_marks::Marking;

use super::commands::Speller;
use super::reasons;

pub fn unusable(Unusable { error, cause }: &Unusable) -> String {
    let cause = match cause {
        Obstacle::Known(hint) => return format!("{error}; {hint}"),
        Obstacle::UnknownCaller(caller) => {
            format!("{caller} has no access entry in the cluster (or no line in aws-auth)")
        }
        Obstacle::Rbac(permission) => format!("RBAC does not allow \"{permission}\"; see `unmoor policy --rbac`"),
        Obstacle::Status(status) => format!("the cluster's status is {status}"),
        Obstacle::PrivateEndpoint => "the endpoint is private, and can be reached only from inside the VPC".into(),
        Obstacle::AllowedCidrs(cidrs) => {
            format!(
                "the endpoint's allowed CIDRs are {}, and this machine may be outside them",
                text::some_of(cidrs, 8)
            )
        }
        Obstacle::ThisMachine => {
            "the endpoint is public, so check this machine's network, proxy and trust of the certificate".into()
        }
    };
    format!("{error}. Likely reason: {cause}")
}

pub fn stuck(stuck: &Stuck) -> String {
    let warning = stuck
        .last_warning
        .as_ref()
        .map(|(reason, message)| text::shorten(&format!("{reason}: {message}"), 400));
    let finalizers = text::some_of(&stuck.finalizers, 5);
    let routes = if stuck.is_held_by_routes {
        ", which a controller before version 3 keeps until the Gateway's routes are deleted"
    } else {
        ""
    };
    format!(
        "{} is stuck on finalizer {finalizers}{routes}; last warning: {}",
        stuck.title,
        warning.as_deref().unwrap_or("none")
    )
}

pub fn controller(state: &ControllerState) -> String {
    match state {
        ControllerState::Unseen => "its controller is run by EKS or is not one that unmoor knows".into(),
        ControllerState::Missing(name) => format!("no {name} Deployment is installed"),
        ControllerState::Deployed { path, ready, wanted } => {
            format!("controller {path} has {ready}/{wanted} replicas ready")
        }
    }
}

pub fn came_back(title: &str, by: &Manager) -> String {
    let by = match by {
        Manager::ArgoApplication(name) => format!("Argo CD (application {name})"),
        Manager::FluxKustomization(name) => format!("Flux (Kustomization {name})"),
        Manager::FluxRelease(name) => format!("Flux (HelmRelease {name})"),
        Manager::Owner { kind, name } => format!("its owner, {kind} {name}"),
        Manager::Clients(names) if names.is_empty() => "an unknown client".into(),
        Manager::Clients(names) => text::some_of(names, 3),
    };
    format!("{title} came back: it was re-created by {by}.")
}

pub fn put_back(entry: &Entry) -> String {
    format!(
        "A live controller put back {} {}, {}.",
        entry.kind.label(),
        entry.id,
        reasons::reason(entry)
    )
}

pub fn admission_policy_created(speller: &Speller) -> String {
    format!(
        "The admission policy {ADMISSION_POLICY} now denies new LoadBalancer Services, Ingresses, \
         Gateways and NodePools, until this run ends. If it is killed, undo that with: {}",
        admission_policy_removal(speller)
    )
}

pub fn admission_policy_stays(why: &str, speller: &Speller) -> String {
    format!(
        "The admission policy cannot be removed: {why}. If the cluster stays, run: {}",
        admission_policy_removal(speller)
    )
}

fn admission_policy_removal(speller: &Speller) -> String {
    own_changes::admission_policy_removal()
        .map(|removal| speller.runnable(&removal))
        .unwrap_or_default()
}

pub fn no_api_server(cluster: &str, why: &Unusable) -> String {
    format!(
        "The API server of cluster {cluster} cannot be used, so its stuck objects are not released: {}.",
        unusable(why)
    )
}

pub fn access_ended(cluster: &str, error: &Error) -> String {
    format!(
        "Access to the API server of cluster {cluster} has ended, as it does shortly before a cluster goes: {error}"
    )
}

pub fn unlisted_kinds(contents: &ClusterContents) -> Vec<String> {
    let note = |(kind, gap): (ObjectKind, &Gap)| {
        let why = match gap {
            Gap::Denied(permission) => format!("\"{permission}\" is denied; see `unmoor policy --rbac`"),
            _ => reasons::gap(gap),
        };
        format!("{} objects were not checked: {why}.", kind.name())
    };
    contents.unlisted_kinds().map(note).collect()
}

pub fn cannot_finish(cluster: &str, error: &Error) -> String {
    format!("The stuck objects of cluster {cluster} cannot be released yet: {error}")
}

pub fn would_release(object: &Object) -> String {
    format!(
        "{} is being deleted. With --yes, that is finished if its controller cannot finish it.",
        object.title()
    )
}

pub fn released(
    Release {
        object, cause, left, ..
    }: &Release,
) -> String {
    let mut line = format!("released {}: ", object.title());
    line += &match cause {
        Cause::NoReadyController(state) => controller(state),
        Cause::GraceIsOver(grace) => format!("its controller has not finished within {}", duration::show(*grace)),
        Cause::DeadMetricsApi => "only a metrics API that no longer answers held it".into(),
    };
    for entry in left {
        line += &format!(
            "; {} {} stays: {}",
            entry.kind.label(),
            short_name(&entry.id),
            reasons::reason(entry)
        );
    }
    line
}

pub fn cannot_release(object: &Object, error: &Error) -> String {
    let mut note = format!("{} cannot be released: {error}", object.title());
    // A webhook that answers cannot be set aside, and the controller's refuses any change once the class has gone.
    if error.message.contains("invalid ingress class") {
        note += ". Create its IngressClass again, or uninstall the controller";
    }
    note
}

pub fn notice(notice: &ObjectNotice, speller: &Speller) -> String {
    match notice {
        ObjectNotice::OtherFinalizers(object, removal) => {
            let cure = speller
                .offer(removal)
                .map(|offer| format!("; {offer}"))
                .unwrap_or_default();
            format!(
                "{} is held by finalizer {}, which is not unmoor's to remove{cure}",
                object.title(),
                text::some_of(&object.finalizers, 5)
            )
        }
        ObjectNotice::StuckNamespace(namespace) => {
            let conditions = namespace.conditions().map(|(_, message)| text::shorten(message, 400));
            format!(
                "{} is still terminating: {}",
                namespace.title(),
                conditions.collect::<Vec<_>>().join("; ")
            )
        }
        ObjectNotice::Refused(entry) => {
            format!(
                "Its object keeps its finalizer, because of {}",
                reasons::with_cure(entry, speller)
            )
        }
    }
}

pub fn setting_aside(SettingAside { names, undo, .. }: &SettingAside, speller: &Speller) -> String {
    let names = text::some_of(names, 5);
    let undo = speller.runnable(undo);
    format!("The webhook {names} cannot be reached, and is set aside for a moment. To undo by hand: {undo}")
}

pub fn cannot_set_aside(names: &BTreeSet<String>, error: &Error) -> Error {
    Error::failed(format!(
        "the webhook {} cannot be reached, nor set aside: {error}",
        text::some_of(names, 5)
    ))
}

pub fn may_not_patch(configuration: &Object, error: &Error) -> Error {
    Error::failed(format!(
        "{error}; see `unmoor policy --rbac --webhook-configuration {}`",
        configuration.name
    ))
}

pub fn restored(configuration: &Object) -> String {
    format!("Restored the webhooks of {}.", configuration.title())
}

pub fn cannot_restore(restoration: &Allowed, error: &Error, speller: &Speller) -> String {
    format!(
        "The webhooks cannot be restored: {error}. Run: {}",
        speller.runnable(restoration)
    )
}

pub fn old_marks_stay(error: &Error) -> String {
    format!(
        "No volume will be deleted, since earlier runs' marks could not be taken off: {error}. See `unmoor policy cleanup --also volumes`."
    )
}

pub fn cannot_mark(error: &Error) -> String {
    format!("Volumes without a mark will stay: {error}. See `unmoor policy cleanup --also volumes`.")
}

pub fn marking(Marking { mark, unmark, .. }: &Marking, planned: bool) -> String {
    let (marked, took) = if planned {
        ("Would mark", "would take")
    } else {
        ("Marked", "took")
    };
    let list = |ids: &[String]| {
        if ids.is_empty() {
            String::new()
        } else {
            format!(" ({})", text::some_of(ids, 10))
        }
    };
    let mut note = format!(
        "{marked} {} with {DELETE_WITH_CLUSTER}{}",
        text::count(mark.len(), "volume"),
        list(mark)
    );
    if !unmark.is_empty() {
        note += &format!(
            ", and {took} that mark off {}{}",
            text::count(unmark.len(), "retained volume"),
            list(unmark)
        );
    }
    note + "."
}
