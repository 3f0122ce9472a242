//! Finds the kinds that an API server offers, and what is being deleted of each.

use serde_json::Value;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::any_object::{AnyObject, resource_name};
use unmoor_core::kinds::object::{HELM_NAMESPACE, HELM_RELEASE};

use super::{Call, Kube, PAGE_SIZE, REQUEST_LIMIT};

/// Leaves out all but the metadata, and so a Secret's data. Some aggregated APIs know only plain JSON.
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A kind that can be listed and deleted.
pub struct OfferedKind {
    kind: String,
    plural: String,
    /// As kubectl takes it.
    pub resource: String,
    path: String,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Kube<'_> {
    /// Such as `v1` and `apps/v1`. A group's versions come in the order that the server prefers.
    pub async fn group_versions(&self) -> Result<Vec<String>> {
        let answer = self
            .send(Call::get("/apis".into(), "discovery".into()), REQUEST_LIMIT)
            .await?;
        let mut all = vec!["v1".to_owned()];
        for group in items(&answer["groups"]) {
            all.extend(
                items(&group["versions"])
                    .iter()
                    .map(|version| text(&version["groupVersion"])),
            );
        }
        Ok(all)
    }

    pub async fn kinds_in(&self, group_version: &str) -> Result<Vec<OfferedKind>> {
        let (root, group) = match group_version.split_once('/') {
            Some((group, _)) => (format!("/apis/{group_version}"), group),
            None => (format!("/api/{group_version}"), ""),
        };
        let Some(answer) = self.get(&root, "discovery".into()).await? else {
            return Ok(Vec::new());
        };
        let mut kinds = Vec::new();
        for offered in items(&answer["resources"]) {
            let plural = text(&offered["name"]);
            let can = |verb: &str| items(&offered["verbs"]).iter().any(|own| own.as_str() == Some(verb));
            let is_subresource = plural.contains('/');
            if can("list") && can("delete") && !is_subresource {
                kinds.push(OfferedKind {
                    kind: text(&offered["kind"]),
                    resource: resource_name(&plural, group),
                    path: format!("{root}/{plural}"),
                    plural,
                });
            }
        }
        Ok(kinds)
    }

    pub async fn terminating(&self, offered: &OfferedKind) -> Result<Vec<AnyObject>> {
        let mut objects = Vec::new();
        let mut token = String::new();
        loop {
            let path = format!("{}?limit={PAGE_SIZE}&continue={token}", offered.path);
            let call = Call::get(path, format!("list {}", offered.plural));
            let page = self.send_accepting(call, METADATA_ONLY, REQUEST_LIMIT).await?;
            for item in items(&page["items"]) {
                let metadata = &item["metadata"];
                if !metadata["deletionTimestamp"].is_null() {
                    objects.push(AnyObject {
                        kind: offered.kind.clone(),
                        resource: offered.resource.clone(),
                        namespace: metadata["namespace"].as_str().map(str::to_owned),
                        name: text(&metadata["name"]),
                        uid: text(&metadata["uid"]),
                        finalizers: items(&metadata["finalizers"]).iter().map(text).collect(),
                        helm_release: metadata["annotations"][HELM_RELEASE].as_str().map(str::to_owned),
                        helm_namespace: metadata["annotations"][HELM_NAMESPACE].as_str().map(str::to_owned),
                    });
                }
            }
            token = text(&page["metadata"]["continue"]);
            if token.is_empty() {
                return Ok(objects);
            }
        }
    }
}
