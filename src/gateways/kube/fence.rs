//! Stops deleted objects from coming back.
//!
//! An admission policy works against any re-creator, even one that runs in another cluster,
//! and changes nothing of theirs.

use http::Method;
use serde_json::{Value, json};

use super::{Call, Kube, REQUEST_LIMIT, collection};
use unmoor_core::base::error::{Result, found};
use unmoor_core::model::kube::{FENCE, ObjectKind};

impl Kube<'_> {
    pub async fn raise_fence(&self) -> Result<()> {
        let rule = |kind: ObjectKind| {
            let resource = kind.resource();
            // A Service can become a load balancer's by an update.
            let operations = if kind == ObjectKind::Service { &["CREATE", "UPDATE"][..] } else { &["CREATE"] };
            json!({"operations": operations, "apiGroups": [resource.group], "apiVersions": ["*"], "resources": [resource.plural]})
        };
        let rules = [ObjectKind::Service, ObjectKind::Ingress, ObjectKind::Gateway, ObjectKind::NodePool].map(rule);
        let policy = json!({
            "matchConstraints": {"resourceRules": rules},
            "validations": [{
                "expression": "request.resource.resource == 'services' && (object.spec.type != 'LoadBalancer' \
                    || (request.operation == 'UPDATE' && oldObject.spec.type == 'LoadBalancer'))",
                "message": format!("this cluster is being destroyed; to undo, delete the admission policy and binding {FENCE}"),
            }],
        });
        self.apply(ObjectKind::AdmissionPolicy, "ValidatingAdmissionPolicy", policy).await?;
        let binding = json!({"policyName": FENCE, "validationActions": ["Deny"]});
        self.apply(ObjectKind::AdmissionPolicyBinding, "ValidatingAdmissionPolicyBinding", binding).await
    }

    /// Returns whether there was anything to remove.
    pub async fn remove_fence(&self) -> Result<bool> {
        let mut was_there = false;
        for kind in [ObjectKind::AdmissionPolicyBinding, ObjectKind::AdmissionPolicy] {
            let path = format!("{}/{FENCE}", collection(kind, "v1", None));
            let plural = kind.resource().plural;
            if found(self.send(Call::get(path.clone(), format!("get {plural}")), REQUEST_LIMIT).await)?.is_some() {
                let call = Call { method: Method::DELETE, path, body: None, permission: format!("delete {plural}") };
                found(self.send(call, REQUEST_LIMIT).await)?;
                was_there = true;
            }
        }
        Ok(was_there)
    }

    /// Server-side apply, unlike a plain create, lets RBAC limit the right to one name.
    async fn apply(&self, kind: ObjectKind, kind_name: &str, spec: Value) -> Result<()> {
        let resource = kind.resource();
        let object = json!({"apiVersion": format!("{}/v1", resource.group), "kind": kind_name, "metadata": {"name": FENCE}, "spec": spec});
        let call = Call {
            method: Method::PATCH,
            path: format!("{}/{FENCE}?fieldManager=unmoor&force=true", collection(kind, "v1", None)),
            body: Some(("application/apply-patch+yaml", object)),
            permission: format!("create and patch {}", resource.plural),
        };
        self.send(call, REQUEST_LIMIT).await.map(drop)
    }
}
