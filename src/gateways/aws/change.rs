//! The sending of one allowed change to AWS.

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::request_id::RequestId;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::guard::Allowed;

use super::Aws;

pub struct Change<'a> {
    pub aws: &'a Aws,
    pub allowed: &'a Allowed,
}

impl Change<'_> {
    /// What is already absent counts as done, so that an interrupted run can start again.
    pub async fn send<T, E, F>(&self, action: Action, send: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        T: RequestId,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        found(self.aws.change(self.allowed, action, send).await).map(drop)
    }
}
