//! What the release of an object may touch: its controller's own finalizers, webhooks and bindings.

use serde_json::{Value, json};

use crate::base::ids::Arn;
use crate::kinds::object::{Object, ObjectKind, SET_ASIDE};
use crate::remedy::{Remedy, Webhooks};

pub const WEBHOOK_KINDS: [ObjectKind; 2] = [ObjectKind::ValidatingWebhooks, ObjectKind::MutatingWebhooks];
/// The name of both configurations in the controller's manifests, and by default in its chart.
pub const BALANCER_WEBHOOKS: &str = "aws-load-balancer-webhook";
/// Karpenter had these configurations before version 1.1.
pub const KARPENTER_WEBHOOKS: [&str; 3] = [
    "defaulting.webhook.karpenter.k8s.aws",
    "validation.webhook.karpenter.k8s.aws",
    "validation.webhook.karpenter.sh",
];
pub const BINDING_FINALIZER: &str = "elbv2.k8s.aws/resources";

/// Whether the finalizer belongs to the controller whose work on such an object unmoor can finish.
pub fn is_controllers_finalizer(kind: ObjectKind, finalizer: &str) -> bool {
    match kind {
        ObjectKind::Service | ObjectKind::Ingress | ObjectKind::Gateway => super::is_balancer_finalizer(finalizer),
        ObjectKind::TargetGroupBinding => finalizer == BINDING_FINALIZER,
        ObjectKind::NodeClaim | ObjectKind::Node => finalizer == "karpenter.sh/termination",
        ObjectKind::NodeClass => finalizer == "karpenter.k8s.aws/termination",
        _ => false,
    }
}

pub fn has_controllers_finalizer(object: &Object) -> bool {
    object
        .finalizers
        .iter()
        .any(|finalizer| is_controllers_finalizer(object.kind, finalizer))
}

/// Those that a release leaves in place.
pub fn other_finalizers(object: &Object) -> Vec<&String> {
    object
        .finalizers
        .iter()
        .filter(|finalizer| !is_controllers_finalizer(object.kind, finalizer))
        .collect()
}

pub fn remedy_for(object: &Object) -> Remedy {
    Remedy::RemoveFinalizers {
        object: object.reference(),
        except: other_finalizers(object).into_iter().cloned().collect(),
    }
}

pub fn is_controllers_webhook(name: &str) -> bool {
    [".elbv2.k8s.aws", ".webhook.karpenter.sh", ".webhook.karpenter.k8s.aws"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}

fn webhook_name(webhook: &Value) -> &str {
    webhook["name"].as_str().unwrap_or_default()
}

pub fn has_controllers_webhook(configuration: &Object) -> bool {
    let webhooks = configuration.list("/webhooks");
    webhooks.iter().map(webhook_name).any(is_controllers_webhook)
}

/// Whether the configuration has a webhook of that name which fails closed.
pub fn fails_closed(configuration: &Object, name: &str) -> bool {
    let is_closed = |webhook: &Value| webhook_name(webhook) == name && webhook["failurePolicy"] != "Ignore";
    is_controllers_webhook(name) && configuration.list("/webhooks").iter().any(is_closed)
}

pub fn webhooks_of(configuration: &Object, names: Vec<String>) -> Webhooks {
    let order = configuration
        .list("/webhooks")
        .iter()
        .map(|webhook| webhook_name(webhook).to_owned())
        .collect();
    Webhooks {
        configuration: configuration.reference(),
        names,
        order,
    }
}

/// The record of what must be restored is part of the patch, so a killed run loses nothing.
pub fn webhook_patch(Webhooks { names, order, .. }: &Webhooks, is_aside: bool) -> Value {
    let (policy, record) = if is_aside {
        ("Ignore", names.join(",").into())
    } else {
        ("Fail", Value::Null)
    };
    let patched = order.iter().filter(|name| names.contains(name));
    let webhooks: Vec<Value> = patched
        .map(|name| json!({"name": name, "failurePolicy": policy}))
        .collect();
    // Without this, a merge moves the patched webhooks, and mutating ones are called in their order.
    let order: Vec<Value> = order.iter().map(|name| json!({"name": name})).collect();
    json!({"metadata": {"annotations": {SET_ASIDE: record}}, "$setElementOrder/webhooks": order, "webhooks": webhooks})
}

/// The webhooks that a run has set aside, and that are still there to restore.
pub fn set_aside(configuration: &Object) -> Vec<String> {
    let recorded = configuration.annotations.get(SET_ASIDE).unwrap_or_default();
    let names = configuration.list("/webhooks").iter().map(webhook_name);
    names
        .filter(|name| is_controllers_webhook(name) && recorded.split(',').any(|entry| entry == *name))
        .map(str::to_owned)
        .collect()
}

/// The target group that a binding's finalizer guards, if its absence here would prove that it is gone.
pub fn guarded_group<'a>(binding: &'a Object, account: &str, region: &str) -> Option<&'a str> {
    let arn = binding.text("/spec/targetGroupARN")?;
    let is_here = Arn::parse(arn).is_some_and(|arn| arn.account == account && arn.region == region);
    (is_here
        && binding
            .finalizers
            .iter()
            .any(|finalizer| finalizer == BINDING_FINALIZER))
    .then_some(arn)
}

/// A live controller would have deleted such a binding with its Ingress or Service.
pub fn is_controllers_own(binding: &Object) -> bool {
    binding.labels.0.keys().any(|key| {
        key.split_once('/')
            .is_some_and(|(domain, name)| domain.contains("k8s.aws") && name.starts_with("stack"))
    })
}
