//! Keeps credentials fresh through a long wait.
//!
//! Loading them here, not inside each call, lets a denied AssumeRole be told from a denied call.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::SdkConfig;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Fault, Result, with_causes};

use super::faults;

const REFRESH_MARGIN: Duration = Duration::from_secs(300);
/// What Terraform allows a `credential_process`.
const LOAD_LIMIT: Duration = Duration::from_secs(60);
const MOST_LOADS_IN_VAIN: u32 = 3;
const ASSUME_ROLE_LIMIT: Duration = Duration::from_secs(10);

pub struct AssumedRole {
    pub arn: String,
    pub external_id: Option<String>,
}

pub struct Keyring {
    source: SharedCredentialsProvider,
    role: Option<AssumedRole>,
    current: Arc<Mutex<Option<Credentials>>>,
    refresh_at: Cell<Option<SystemTime>>,
    refreshing: tokio::sync::Mutex<()>,
    /// How often credentials were loaded since AWS last accepted any.
    loads_in_vain: Cell<u32>,
}

impl Keyring {
    pub fn new(source: SharedCredentialsProvider, role: Option<AssumedRole>) -> Self {
        let refresh_at = Cell::new(Some(SystemTime::UNIX_EPOCH));
        Self {
            source,
            role,
            current: Arc::default(),
            refresh_at,
            refreshing: Default::default(),
            loads_in_vain: Cell::new(0),
        }
    }

    /// Hands the SDK whatever was loaded last.
    pub fn provider(&self) -> SharedCredentialsProvider {
        let current = Arc::clone(&self.current);
        SharedCredentialsProvider::new(provide_credentials_fn(move || {
            let credentials = current.lock().unwrap_or_else(PoisonError::into_inner).clone();
            async move { credentials.ok_or_else(CredentialsError::not_loaded_no_source) }
        }))
    }

    pub fn current(&self) -> Option<Credentials> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub async fn refresh(&self, config: &SdkConfig) -> Result<()> {
        let _alone = self.refreshing.lock().await;
        if self.refresh_at.get().is_none_or(|at| SystemTime::now() < at) {
            return Ok(());
        }
        let mut credentials = self.load().await?;
        self.loads_in_vain.set(self.loads_in_vain.get() + 1);
        if let Some(role) = &self.role {
            credentials = Box::pin(assume(role, credentials, config)).await?;
        }
        self.refresh_at.set(credentials.expiry().map(|expiry| {
            let lifetime = expiry.duration_since(SystemTime::now()).unwrap_or_default();
            expiry - REFRESH_MARGIN.min(lifetime / 2)
        }));
        *self.current.lock().unwrap_or_else(PoisonError::into_inner) = Some(credentials);
        Ok(())
    }

    async fn load(&self) -> Result<Credentials> {
        let loaded = tokio::time::timeout(LOAD_LIMIT, self.source.provide_credentials()).await;
        loaded
            .unwrap_or_else(|_| Err(CredentialsError::provider_timed_out(LOAD_LIMIT)))
            .map_err(|error| {
                let message = match error {
                    CredentialsError::CredentialsNotLoaded(_) => "no AWS credentials were found".to_owned(),
                    _ => format!("cannot load AWS credentials: {}", with_causes(&error)),
                };
                // A source that has worked in this run is more likely to be unwell than wrong.
                Error::new(
                    if self.current().is_some() {
                        Fault::Passing
                    } else {
                        Fault::Credentials
                    },
                    message,
                )
                .hint(
                    "helpers do not see the provider block: give profile or role_arn, \
                 set AWS_PROFILE or keys in the environment, or log in again",
                )
            })
    }

    pub fn accepted(&self) {
        self.loads_in_vain.set(0);
    }

    /// Classifies a failed call. Expired credentials are a passing fault if they can be renewed.
    pub fn judge<E>(&self, action: Action, error: &SdkError<E, HttpResponse>) -> Error
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let mut judged = faults::classify(action, error);
        // A source that keeps handing out expired keys will not mend itself.
        let may_renew = self.refresh_at.get().is_some() && self.loads_in_vain.get() < MOST_LOADS_IN_VAIN;
        if error.code().is_some_and(faults::means_expired) && may_renew {
            self.refresh_at.set(Some(SystemTime::UNIX_EPOCH));
            judged.fault = Fault::Passing;
        }
        judged
    }
}

async fn assume(role: &AssumedRole, source: Credentials, config: &SdkConfig) -> Result<Credentials> {
    let settings = aws_sdk_sts::config::Builder::from(config)
        .credentials_provider(source)
        .build();
    let request = aws_sdk_sts::Client::from_conf(settings)
        .assume_role()
        .role_arn(&role.arn)
        .role_session_name("unmoor")
        .set_external_id(role.external_id.clone());
    let answer = tokio::time::timeout(
        ASSUME_ROLE_LIMIT,
        super::logged(Action::AssumeRole, &Cell::new(0), request.send()),
    )
    .await
    .map_err(|_| Error::new(Fault::Passing, "sts:AssumeRole: no answer"))?
    .map_err(|error| match faults::classify(Action::AssumeRole, &error) {
        denied if matches!(denied.fault, Fault::Denied(_)) => {
            let hint = format!("check the trust policy of {}, and external_id", role.arn);
            Error::new(Fault::Credentials, denied.message).hint(hint)
        }
        other => other,
    })?;
    let keys = answer
        .credentials
        .ok_or_else(|| Error::failed("sts:AssumeRole returned no credentials"))?;
    let expiry = SystemTime::try_from(keys.expiration).ok();
    Ok(Credentials::new(
        keys.access_key_id,
        keys.secret_access_key,
        Some(keys.session_token),
        expiry,
        "AssumeRole",
    ))
}
