//! The cluster's API server. The ambient kubeconfig is never read.

mod connect;
mod discovery;

use std::cell::Cell;
use std::time::Duration;

use http::{Method, header};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};
use unmoor_core::base::error::{Error, Fault, Result, found, with_causes};
use unmoor_core::base::text;
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::object::{
    NODE_POOL_LABEL, Object, ObjectKind, ObjectRef, OwnerReference, READ_ANNOTATIONS, READ_FIELDS,
};
use unmoor_core::permissions::Grant;

use super::aws::Aws;
use super::tls::is_certificate_trouble;
use crate::runtime::call_log::Attempt;
use crate::runtime::waiter::Waiter;

pub use self::connect::{Access, FIRST_CONTACT_LIMIT};
pub use self::discovery::OfferedKind;

/// Outlasts an admission webhook's longest timeout, 30 seconds.
pub const REQUEST_LIMIT: Duration = Duration::from_secs(45);
const PAGE_SIZE: usize = 500;
pub const JSON: &str = "application/json";

pub struct Kube<'a> {
    client: kube::Client,
    /// The cluster to sign EKS tokens for; `None` when a kubeconfig supplies the credentials.
    token_source: Option<(&'a Aws, String)>,
}

pub struct Call<'a> {
    pub method: Method,
    pub path: String,
    pub body: Option<(&'a str, Value)>,
    /// What RBAC must allow, in words.
    pub permission: String,
}

impl<'a> Call<'a> {
    fn get(path: String, permission: String) -> Self {
        Self {
            method: Method::GET,
            path,
            body: None,
            permission,
        }
    }

    pub fn on(object: &ObjectRef, method: Method, content_type: &'a str, body: Value) -> Self {
        let path = format!(
            "{}/{}",
            collection(object.kind, &object.version, object.namespace.as_deref()),
            object.name
        );
        let permission = format!("{} {}", method.as_str().to_lowercase(), object.kind.resource().plural);
        Self {
            method,
            path,
            body: Some((content_type, body)),
            permission,
        }
    }
}

pub fn collection(kind: ObjectKind, version: &str, namespace: Option<&str>) -> String {
    let resource = kind.resource();
    let root = if resource.group.is_empty() {
        "/api".into()
    } else {
        format!("/apis/{}", resource.group)
    };
    let scope = namespace
        .map(|namespace| format!("/namespaces/{namespace}"))
        .unwrap_or_default();
    format!("{root}/{version}{scope}/{}", resource.plural)
}

impl Kube<'_> {
    /// `None` if there is no such object. `permission` is what RBAC must allow, in words.
    pub async fn get(&self, path: &str, permission: String) -> Result<Option<Value>> {
        found(self.send(Call::get(path.into(), permission), REQUEST_LIMIT).await)
    }

    pub async fn change(&self, _: &Allowed, call: Call<'_>) -> Result<()> {
        self.send(call, REQUEST_LIMIT).await.map(drop)
    }

    async fn send(&self, call: Call<'_>, limit: Duration) -> Result<Value> {
        self.send_accepting(call, JSON, limit).await
    }

    async fn send_accepting(&self, call: Call<'_>, accept: &str, limit: Duration) -> Result<Value> {
        let token = async || match &self.token_source {
            Some((aws, cluster)) => aws.eks_token(cluster).await.map(Some),
            None => Ok(None),
        };
        let attempts = Cell::new(0);
        let attempt = async || {
            let mut request = http::Request::builder()
                .method(&call.method)
                .uri(&call.path)
                .header(header::ACCEPT, accept);
            if let Some(token) = token().await? {
                request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
            }
            let request = match &call.body {
                Some((content_type, body)) => request
                    .header(header::CONTENT_TYPE, *content_type)
                    .body(body.to_string().into_bytes()),
                None => request.body(Vec::new()),
            };
            let request =
                request.map_err(|error| Error::failed(format!("cannot build a Kubernetes request: {error}")))?;
            self.exchange(request, &call.permission, &attempts).await
        };
        let mut waiter = Waiter::new(limit).quiet();
        // A change waits for each dead admission webhook in turn.
        if call.method != Method::GET {
            waiter = waiter.with_unhurried_attempts();
        }
        let answer = waiter.retry("Kubernetes", async || Ok(()), attempt).await;
        // This request's own limit is not the helper's deadline.
        answer.map_err(|error| {
            if error.fault == Fault::Deadline {
                Error::new(Fault::Passing, error.message)
            } else {
                error
            }
        })
    }

    async fn exchange(&self, request: http::Request<Vec<u8>>, permission: &str, attempts: &Cell<u32>) -> Result<Value> {
        let mut attempt = Attempt::begin("kubernetes", permission.replace(' ', ":"), attempts);
        let sent = self.client.send(request.map(kube::client::Body::from)).await;
        let (head, body) = sent
            .inspect_err(|_| attempt.end("no-connection", None))
            .map_err(|error| unsent(&error))?
            .into_parts();
        let body = body.collect_bytes().await.map_err(|error| unsent(&error))?;
        let result = if head.status.is_success() {
            "ok"
        } else {
            head.status.as_str()
        };
        attempt.end(result, head.headers.get("audit-id").and_then(|id| id.to_str().ok()));

        let answer: Option<Value> = serde_json::from_slice(&body).ok();
        if !head.status.is_success() {
            let message = answer.as_ref().and_then(|status| status["message"].as_str());
            return Err(refusal(
                permission,
                head.status.as_u16(),
                message.or(head.status.canonical_reason()).unwrap_or_default(),
            ));
        }
        answer.ok_or_else(|| Error::failed("the Kubernetes API server's answer is not JSON"))
    }

    /// All objects of a kind. A custom resource that is not installed has none.
    pub async fn list(&self, kind: ObjectKind) -> Result<Vec<Object>> {
        let resource = kind.resource();
        for version in resource.versions {
            match self.list_at(kind, version).await {
                Err(error) if error.fault == Fault::NotFound && resource.optional => {}
                listed => return listed,
            }
        }
        Ok(Vec::new())
    }

    pub async fn list_all(&self, kinds: &[ObjectKind]) -> Result<Vec<Object>> {
        Ok(futures::future::try_join_all(kinds.iter().map(|kind| self.list(*kind)))
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    async fn list_at(&self, kind: ObjectKind, version: &str) -> Result<Vec<Object>> {
        let only = match kind {
            ObjectKind::Event => "&fieldSelector=type%3DWarning".into(),
            ObjectKind::Node => format!("&labelSelector={NODE_POOL_LABEL}"),
            _ => String::new(),
        };
        let mut objects = Vec::new();
        let mut token = String::new();
        loop {
            // Continue tokens are URL-safe base64.
            let path = format!(
                "{}?limit={PAGE_SIZE}{only}&continue={token}",
                collection(kind, version, None)
            );
            let answer = self
                .send(
                    Call::get(path, format!("list {}", kind.resource().plural)),
                    REQUEST_LIMIT,
                )
                .await?;
            let page: Page = serde_json::from_value(answer).map_err(|error| {
                Error::failed(format!("cannot read the list of {}: {error}", kind.resource().plural))
            })?;
            objects.extend(
                page.items
                    .into_iter()
                    .flatten()
                    .map(|item| item.into_object(kind, version)),
            );
            token = page.metadata["continue"].as_str().unwrap_or_default().to_owned();
            if token.is_empty() {
                return Ok(objects);
            }
        }
    }

    /// Asks whether RBAC allows something. The review is not stored.
    pub async fn may(
        &self,
        Grant {
            kind,
            subresource,
            name,
            verb,
        }: &Grant,
    ) -> Result<bool> {
        let resource = kind.resource();
        let attributes = json!({
            "verb": verb,
            "group": resource.group,
            "resource": resource.plural,
            "subresource": subresource,
            "name": name,
        });
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": attributes},
        });
        let call = Call {
            method: Method::POST,
            path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews".into(),
            body: Some((JSON, review)),
            permission: "create selfsubjectaccessreviews".into(),
        };
        Ok(self.send(call, REQUEST_LIMIT).await?["status"]["allowed"] == true)
    }
}

/// A request that got no answer.
fn unsent(error: &kube::Error) -> Error {
    // The message of a failed exec plugin holds its output, which can be a token.
    if matches!(error, kube::Error::Auth(_)) {
        return Error::failed("the kubeconfig's credentials cannot be loaded");
    }
    let message = text::shorten(&with_causes(error), 300);
    if message.contains("auth exec") {
        return Error::failed("the kubeconfig's exec plugin failed");
    }
    Error::new(
        if is_certificate_trouble(&message) {
            Fault::Failed
        } else {
            Fault::Passing
        },
        message,
    )
}

/// The API server marks a webhook's part in a failure only by how its message begins.
fn refusal(permission: &str, code: u16, message: &str) -> Error {
    let dead_webhook = message
        .strip_prefix("Internal error occurred: failed calling webhook \"")
        .and_then(|rest| rest.split('"').next());
    let fault = match code {
        _ if let Some(name) = dead_webhook => Fault::DeadWebhook(name.into()),
        _ if message.starts_with("admission webhook \"") => Fault::Failed,
        // A dead Karpenter's would be retried at every listing, and hold the other kinds up.
        _ if message.contains("conversion webhook for") => Fault::Failed,
        401 => Fault::Unauthenticated,
        403 => Fault::Denied(format!("Kubernetes: {permission}")),
        404 => Fault::NotFound,
        409 => Fault::InUse,
        429 => Fault::Throttled,
        500.. => Fault::Passing,
        _ => Fault::Failed,
    };
    Error::new(
        fault,
        format!("{} (HTTP {code})", text::shorten(&text::one_line(message), 500)),
    )
}

#[derive(Deserialize)]
struct Page {
    metadata: Value,
    items: Option<Vec<ListedObject>>,
}

#[derive(Deserialize)]
struct ListedObject {
    metadata: ObjectMeta,
    #[serde(flatten)]
    body: Value,
}

impl ListedObject {
    fn into_object(self, kind: ObjectKind, version: &str) -> Object {
        let Self { metadata, body } = self;
        let writers = metadata
            .managed_fields
            .into_iter()
            .flatten()
            .filter(|entry| entry.subresource.is_none());
        let owners = metadata.owner_references.into_iter().flatten();
        Object {
            kind,
            version: version.into(),
            namespace: metadata.namespace,
            name: metadata.name.unwrap_or_default(),
            uid: metadata.uid.unwrap_or_default(),
            resource_version: metadata.resource_version.unwrap_or_default(),
            deleting: metadata.deletion_timestamp.is_some(),
            finalizers: metadata.finalizers.unwrap_or_default(),
            labels: metadata.labels.into_iter().flatten().collect(),
            annotations: metadata
                .annotations
                .into_iter()
                .flatten()
                .filter(|(key, _)| READ_ANNOTATIONS.contains(&key.as_str()))
                .collect(),
            owners: owners
                .map(|owner| OwnerReference {
                    kind: owner.kind,
                    name: owner.name,
                    uid: owner.uid,
                })
                .collect(),
            managers: writers.filter_map(|entry| entry.manager).collect(),
            body: read_fields(body),
        }
    }
}

fn read_fields(mut body: Value) -> Value {
    let mut kept = Value::Null;
    for pointer in READ_FIELDS {
        if let Some(value) = body.pointer_mut(pointer) {
            *pointer
                .split('/')
                .skip(1)
                .fold(&mut kept, |parent, key| &mut parent[key]) = value.take();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_webhooks_own_failure_is_a_webhooks() {
        for (code, message, fault) in [
            (
                409,
                r#"Operation cannot be fulfilled on ingresses "github-webhook": modified"#,
                Fault::InUse,
            ),
            (404, r#"services "webhook" not found"#, Fault::NotFound),
            (
                500,
                "conversion webhook for karpenter.sh/v1beta1, Kind=NodeClaim failed",
                Fault::Failed,
            ),
            (
                403,
                r#"admission webhook "policy.example" denied the request"#,
                Fault::Failed,
            ),
            (
                500,
                r#"Internal error occurred: failed calling webhook "a.b": refused"#,
                Fault::DeadWebhook("a.b".into()),
            ),
        ] {
            assert_eq!(refusal("", code, message).fault, fault, "{message}");
        }
    }

    #[test]
    fn fields_that_no_decision_reads_are_dropped() {
        let body = json!({"spec": {"replicas": 2, "template": {"spec": {"containers": [{"env": "hush"}]}}}});
        assert_eq!(read_fields(body), json!({"spec": {"replicas": 2}}));
    }
}
