//! Connection options and the environment, read as Terraform's AWS provider reads them.

use std::time::Duration;

use aws_config::BehaviorVersion;
use aws_config::identity::IdentityCache;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{self, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_types::SdkConfig;
use aws_types::os_shim_internal::{Env, Fs};
use aws_types::region::Region;
use unmoor_core::base::error::{Error, Fault, Result, with_causes};
use unmoor_core::base::ids;

use super::credentials::{AssumedRole, Keyring};
use crate::gateways::process;
use crate::gateways::shell::Shell;
use crate::gateways::tls::roots_as_pem;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// AWS region [default: AWS_REGION, or the profile's]
    #[arg(long, value_parser = ids::region)]
    pub region: Option<String>,
    /// Profile to use; it wins over keys in the environment
    #[arg(long)]
    pub profile: Option<String>,
    /// Role to assume
    #[arg(long, value_name = "ARN", value_parser = ids::role_arn)]
    pub role_arn: Option<String>,
    /// External ID for the role
    #[arg(long, value_name = "ID", requires = "role_arn")]
    pub external_id: Option<String>,
    /// Refuse any other account, and count a missing resource as already gone
    #[arg(long, value_name = "ID", value_parser = ids::account)]
    pub account_id: Option<String>,
    /// Send AWS calls to this URL
    #[arg(long, value_name = "URL", value_parser = endpoint_url)]
    pub endpoint_url: Option<String>,
}

fn endpoint_url(text: &str) -> std::result::Result<String, String> {
    let usable = |uri: http::Uri| matches!(uri.scheme_str(), Some("http" | "https")) && !text.contains('@');
    let valid = text.trim().parse().is_ok_and(usable);
    valid
        .then(|| text.trim().into())
        .ok_or_else(|| "expected a URL like https://host:port".into())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

impl Connection {
    /// Applies `UNMOOR_PROFILE` and `UNMOOR_ROLE_ARN`, which replace what a hook has in state.
    pub fn overridden(&self) -> Result<Self> {
        // CI systems set unset variables to nothing, so a blank drops a setting only where the account is checked.
        let read = |name| match std::env::var(name).ok()?.trim() {
            "" => self.account_id.as_ref().map(|_| None),
            "-" => Some(None),
            value => Some(Some(value.to_owned())),
        };
        let mut connection = self.clone();
        if let Some(profile) = read("UNMOOR_PROFILE") {
            connection.profile = profile;
        }
        if let Some(role) = read("UNMOOR_ROLE_ARN") {
            let refuse =
                |why| Error::bad_input("UNMOOR_ROLE_ARN is not a role's ARN").hint(format!("{why}, or - for none"));
            connection.role_arn = role.as_deref().map(ids::role_arn).transpose().map_err(refuse)?;
        }
        Ok(connection)
    }

    pub(super) async fn load(&self) -> Result<(SdkConfig, Keyring, Shell)> {
        if let Some(url) = &self.endpoint_url {
            process::send_sts_calls_to(url);
        }
        let named = self
            .profile
            .clone()
            .or_else(|| variable("AWS_PROFILE"))
            .or_else(|| variable("AWS_DEFAULT_PROFILE"));
        let profile = named.unwrap_or_else(|| "default".into());
        let profile_bundle = self.inspect_profile(&profile).await?;
        let http = http_client(variable("AWS_CA_BUNDLE").or(profile_bundle).as_deref())?;

        // The waiter does all retrying. Saying so here also keeps the SDK from reading
        // AWS_RETRY_MODE and AWS_MAX_ATTEMPTS, some valid values of which make it panic.
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .http_client(http.clone())
            .profile_name(&profile)
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT).build())
            .identity_cache(IdentityCache::no_cache());
        if let Some(region) = self
            .region
            .clone()
            .or_else(|| variable("AWS_REGION"))
            .or_else(|| variable("AWS_DEFAULT_REGION"))
        {
            loader = loader.region(Region::new(region));
        }
        if let Some(url) = &self.endpoint_url {
            loader = loader.endpoint_url(url);
        }
        let config = loader.load().await;
        let region = config
            .region()
            .map(Region::to_string)
            .filter(|region| ids::region(region).as_ref() == Ok(region));
        let region = region.ok_or_else(|| {
            Error::new(Fault::NoRegion, "no valid AWS region is set")
                .hint("give region (--region), or set AWS_REGION, like eu-west-1")
        })?;

        // The SDK's chain would let keys in the environment beat the profile that was asked for.
        let source = match config.credentials_provider() {
            Some(chain) if self.profile.is_none() => chain,
            _ => {
                let settings = ProviderConfig::without_region()
                    .with_behavior_version(Some(BehaviorVersion::latest()))
                    .with_http_client(http)
                    .with_region(config.region().cloned());
                let provider = ProfileFileCredentialsProvider::builder()
                    .configure(&settings)
                    .profile_name(profile);
                SharedCredentialsProvider::new(provider.build())
            }
        };
        let role = self.role_arn.clone().map(|arn| AssumedRole {
            arn,
            external_id: self.external_id.clone(),
        });
        let keyring = Keyring::new(source, role);
        let shell = Shell {
            region,
            profile: self.profile.clone(),
            endpoint_url: self.endpoint_url.clone(),
            role_arn: self.role_arn.clone(),
        };
        Ok((
            config.into_builder().credentials_provider(keyring.provider()).build(),
            keyring,
            shell,
        ))
    }

    /// Refuses a profile that cannot work, and returns its `ca_bundle`.
    async fn inspect_profile(&self, name: &str) -> Result<Option<String>> {
        let in_use = self.profile.is_some() || variable("AWS_ACCESS_KEY_ID").is_none();
        let profiles = match aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), None).await {
            Ok(profiles) => profiles,
            Err(error) if in_use => {
                return Err(
                    Error::failed(format!("cannot read the AWS configuration: {}", with_causes(&error)))
                        .hint("mend that line of the config or credentials file"),
                );
            }
            Err(_) => return Ok(None),
        };
        match profiles.get_profile(name) {
            None if in_use && name != "default" => Err(Error::new(
                Fault::Credentials,
                format!("the AWS profile {name:?} does not exist"),
            )
            .hint("`aws configure list-profiles` shows those that do")),
            Some(profile) if in_use && profile.get("mfa_serial").is_some() && profile.get("role_arn").is_some() => {
                Err(Error::new(
                    Fault::Credentials,
                    format!("the profile {name:?} has mfa_serial, and a helper cannot ask for a code"),
                )
                .hint("export temporary keys first (`aws configure export-credentials`), or use credential_process"))
            }
            profile => Ok(profile.and_then(|profile| profile.get("ca_bundle")).map(str::to_owned)),
        }
    }
}

fn http_client(ca_bundle: Option<&str>) -> Result<SharedHttpClient> {
    let trust = TrustStore::empty().with_pem_certificate(roots_as_pem(ca_bundle)?);
    let context = TlsContext::builder().with_trust_store(trust).build();
    let context = context.map_err(|error| Error::failed(format!("cannot set up TLS: {}", with_causes(&error))))?;
    Ok(Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector
            .tls_provider(tls::Provider::Rustls(CryptoMode::Ring))
            .tls_context(context.clone())
            .build()
    }))
}
