//! Sets a dead controller's admission webhooks aside, and puts them back.

use http::Method;
use serde_json::Value;
use unmoor_core::base::error::Result;
use unmoor_core::decisions::objects::release::webhook_patch;
use unmoor_core::model::kube::Object;

use super::{Call, Kube, REQUEST_LIMIT};

impl Kube<'_> {
    pub async fn set_webhooks_aside(&self, configuration: &Object, names: &[String]) -> Result<()> {
        self.merge(configuration, webhook_patch(configuration, names, true)).await
    }

    pub async fn restore_webhooks(&self, configuration: &Object, names: &[String]) -> Result<()> {
        self.merge(configuration, webhook_patch(configuration, names, false)).await
    }

    /// Fails if the configuration has changed since it was read: two hooks must not overwrite each other's record.
    async fn merge(&self, configuration: &Object, mut patch: Value) -> Result<()> {
        patch["metadata"]["resourceVersion"] = configuration.resource_version.clone().into();
        let call = Call::on(configuration, Method::PATCH, "application/strategic-merge-patch+json", patch);
        self.send(call, REQUEST_LIMIT).await.map(drop)
    }
}
