//! Ends the deletion of a namespace.

use http::Method;
use serde_json::Value;
use unmoor_core::base::error::{Error, Fault, Result, found};
use unmoor_core::model::kube::Object;

use super::{Call, JSON, Kube, REQUEST_LIMIT, collection};

impl Kube<'_> {
    /// Removes the namespace controller's own finalizer. Fails if the namespace has changed since it was read.
    pub async fn finalize_namespace(&self, namespace: &Object) -> Result<()> {
        let path = format!("{}/{}", collection(namespace.kind, &namespace.version, None), namespace.name);
        // The subresource takes no patch, and would drop whatever a partial object leaves out.
        let read = self.send(Call::get(path.clone(), "get namespaces".into()), REQUEST_LIMIT).await;
        let Some(mut whole) = found(read)? else { return Ok(()) };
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
        found(self.send(call, REQUEST_LIMIT).await).map(drop)
    }
}
