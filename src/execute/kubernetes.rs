//! Changes in Kubernetes. Each fails if its object is no longer the one that was read.

use http::Method;
use serde_json::{Value, json};
use unmoor_core::base::error::{Error, Fault, Result, found};
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::object::{ADMISSION_POLICY, ObjectKind, ObjectRef};
use unmoor_core::objects::release::webhook_patch;
use unmoor_core::own_changes;
use unmoor_core::remedy::{Remedy, Webhooks};

use crate::gateways::kube::{Call, JSON, Kube, collection};
use crate::inventory::before_change;

pub async fn apply(kube: &Kube<'_>, allowed: &Allowed) -> Result<()> {
    let change = KubeChange { kube, allowed };
    match allowed.remedy() {
        Remedy::DeleteObject { object, orphan } => change.delete(object, *orphan).await,
        Remedy::RemoveFinalizers { object, .. } if object.kind == ObjectKind::Namespace => {
            change.finalize_namespace(object).await
        }
        Remedy::RemoveFinalizers { object, except } => change.set_finalizers(object, except).await,
        Remedy::SetWebhooksAside(webhooks) => change.patch_webhooks(webhooks, true).await,
        Remedy::RestoreWebhooks(webhooks) => change.patch_webhooks(webhooks, false).await,
        Remedy::CreateAdmissionPolicy => change.create_admission_policy().await,
        other => Err(super::only_printed(other)),
    }
}

/// Also one that a killed run has left. Returns whether there was one.
pub async fn delete_admission_policy(kube: &Kube<'_>) -> Result<bool> {
    let Some(allowed) = own_changes::admission_policy_removal() else {
        return Ok(false);
    };
    let mut was_there = false;
    for kind in [ObjectKind::AdmissionPolicyBinding, ObjectKind::AdmissionPolicy] {
        let path = format!("{}/{ADMISSION_POLICY}", collection(kind, "v1", None));
        let plural = kind.resource().plural;
        if before_change::whole_object(kube, kind, ADMISSION_POLICY)
            .await?
            .is_some()
        {
            let call = Call {
                method: Method::DELETE,
                path,
                body: None,
                permission: format!("delete {plural}"),
            };
            found(kube.change(&allowed, call).await)?;
            was_there = true;
        }
    }
    Ok(was_there)
}

struct KubeChange<'a> {
    kube: &'a Kube<'a>,
    allowed: &'a Allowed,
}

impl KubeChange<'_> {
    async fn send(&self, call: Call<'_>) -> Result<()> {
        self.kube.change(self.allowed, call).await
    }

    async fn delete(&self, object: &ObjectRef, orphan: bool) -> Result<()> {
        let propagation = if orphan { "Orphan" } else { "Background" };
        let options = json!({"preconditions": {"uid": object.uid}, "propagationPolicy": propagation});
        found(self.send(Call::on(object, Method::DELETE, JSON, options)).await).map(drop)
    }

    async fn set_finalizers(&self, object: &ObjectRef, finalizers: &[String]) -> Result<()> {
        let patch = json!({"metadata": {"resourceVersion": object.resource_version, "finalizers": finalizers}});
        found(
            self.send(Call::on(object, Method::PATCH, "application/merge-patch+json", patch))
                .await,
        )
        .map(drop)
    }

    async fn patch_webhooks(&self, webhooks: &Webhooks, is_aside: bool) -> Result<()> {
        let configuration = &webhooks.configuration;
        let mut patch = webhook_patch(webhooks, is_aside);
        // Two hooks must not overwrite each other's record of what is aside.
        patch["metadata"]["resourceVersion"] = configuration.resource_version.clone().into();
        self.send(Call::on(
            configuration,
            Method::PATCH,
            "application/strategic-merge-patch+json",
            patch,
        ))
        .await
    }

    /// Removes the namespace controller's own finalizer.
    async fn finalize_namespace(&self, namespace: &ObjectRef) -> Result<()> {
        let path = format!(
            "{}/{}",
            collection(namespace.kind, &namespace.version, None),
            namespace.name
        );
        // The subresource takes no patch, and would drop whatever a partial object leaves out.
        let Some(mut whole) = before_change::whole_object(self.kube, namespace.kind, &namespace.name).await? else {
            return Ok(());
        };
        if whole["metadata"]["resourceVersion"] != namespace.resource_version {
            return Err(Error::new(Fault::InUse, "it has changed since it was read"));
        }
        if let Some(Value::Array(finalizers)) = whole.pointer_mut("/spec/finalizers") {
            finalizers.retain(|finalizer| finalizer != "kubernetes");
        }
        let call = Call {
            method: Method::PUT,
            path: format!("{path}/finalize"),
            body: Some((JSON, whole)),
            permission: "update namespaces/finalize".into(),
        };
        found(self.send(call).await).map(drop)
    }

    /// It stops any re-creator, even one that runs in another cluster, and changes nothing of theirs.
    async fn create_admission_policy(&self) -> Result<()> {
        let rule = |kind: ObjectKind| {
            let resource = kind.resource();
            // A Service can become a load balancer's by an update.
            let operations = if kind == ObjectKind::Service {
                &["CREATE", "UPDATE"][..]
            } else {
                &["CREATE"]
            };
            json!({
                "operations": operations,
                "apiGroups": [resource.group],
                "apiVersions": ["*"],
                "resources": [resource.plural],
            })
        };
        let rules = [
            ObjectKind::Service,
            ObjectKind::Ingress,
            ObjectKind::Gateway,
            ObjectKind::NodePool,
        ]
        .map(rule);
        let policy = json!({
            "matchConstraints": {"resourceRules": rules},
            "validations": [{
                "expression": "request.resource.resource == 'services' && (object.spec.type != 'LoadBalancer' \
                    || (request.operation == 'UPDATE' && oldObject.spec.type == 'LoadBalancer'))",
                "message": format!("this cluster is being destroyed; to undo, \
                    delete the admission policy and binding {ADMISSION_POLICY}"),
            }],
        });
        self.apply(ObjectKind::AdmissionPolicy, "ValidatingAdmissionPolicy", policy)
            .await?;
        let binding = json!({"policyName": ADMISSION_POLICY, "validationActions": ["Deny"]});
        self.apply(
            ObjectKind::AdmissionPolicyBinding,
            "ValidatingAdmissionPolicyBinding",
            binding,
        )
        .await
    }

    /// Server-side apply, unlike a plain create, lets RBAC limit the right to one name.
    async fn apply(&self, kind: ObjectKind, kind_name: &str, spec: Value) -> Result<()> {
        let resource = kind.resource();
        let object = json!({
            "apiVersion": format!("{}/v1", resource.group),
            "kind": kind_name,
            "metadata": {"name": ADMISSION_POLICY},
            "spec": spec,
        });
        let call = Call {
            method: Method::PATCH,
            path: format!(
                "{}/{ADMISSION_POLICY}?fieldManager=unmoor&force=true",
                collection(kind, "v1", None)
            ),
            body: Some(("application/apply-patch+yaml", object)),
            permission: format!("create and patch {}", resource.plural),
        };
        self.send(call).await
    }
}
