//! One connection to AWS. Every call gets a rate limit, fresh credentials and retries.

mod account;
pub mod balancing;
mod change;
mod classic;
mod credentials;
pub mod dns;
pub mod ec2;
mod eks;
mod faults;

mod neighbours;

mod rate_limit;
mod settings;
mod tagging;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::SdkConfig;
use aws_types::region::Region;
use aws_types::request_id::RequestId;
use unmoor_core::base::action::{Action, Api};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::Created;

use self::credentials::Keyring;
use self::rate_limit::RateLimits;
use super::shell::Shell;
use crate::runtime::call_log::Attempt;
use crate::runtime::waiter::Waiter;

pub use self::{change::Change, ec2::Filter, settings::Connection};

#[derive(Debug, Clone)]
pub struct Identity {
    pub account: String,
    pub arn: String,
}

pub struct Aws {
    pub shell: Shell,
    /// Whether `account_id` was given, and so was checked.
    pub account_confirmed: bool,
    pub config: SdkConfig,
    keyring: Rc<Keyring>,
    waiter: Rc<Waiter>,
    limits: RateLimits,
    /// Route 53 and IAM count the calls of the whole account, so all regions share these.
    global_limits: Rc<RateLimits>,
    identity: tokio::sync::OnceCell<Identity>,
    // Made on first use, so that an executable links only the services it calls.
    ec2: OnceCell<aws_sdk_ec2::Client>,
    eks: OnceCell<aws_sdk_eks::Client>,
    elb: OnceCell<aws_sdk_elasticloadbalancingv2::Client>,
    classic: OnceCell<aws_sdk_elasticloadbalancing::Client>,
}

impl Aws {
    /// Refuses another account than `account_id` before any other call.
    pub async fn connect(connection: &Connection, waiter: Rc<Waiter>) -> Result<Self> {
        let (config, keyring, shell) = waiter.bounded(connection.load()).await?;
        let aws = Self::new(shell, connection.account_id.is_some(), config, Rc::new(keyring), waiter);
        if let Some(expected) = &connection.account_id {
            let Identity { account, arn } = aws.identity().await?;
            if account != expected {
                return Err(Error::new(
                    Fault::Credentials,
                    format!("these credentials are for account {account} ({arn}), but account_id is {expected}"),
                )
                .hint("helpers do not see the provider block: give them its profile or role_arn too"));
            }
        }
        Ok(aws)
    }

    fn new(shell: Shell, account_confirmed: bool, config: SdkConfig, keyring: Rc<Keyring>, waiter: Rc<Waiter>) -> Self {
        Self {
            shell,
            account_confirmed,
            config,
            keyring,
            waiter,
            limits: RateLimits::default(),
            global_limits: Rc::default(),
            identity: tokio::sync::OnceCell::new(),
            ec2: OnceCell::new(),
            eks: OnceCell::new(),
            elb: OnceCell::new(),
            classic: OnceCell::new(),
        }
    }

    /// The same credentials and deadline, aimed at another region.
    pub fn in_region(&self, region: &str) -> Self {
        let config = self.config.to_builder().region(Region::new(region.to_owned())).build();
        let keyring = Rc::clone(&self.keyring);
        let waiter = Rc::clone(&self.waiter);
        let elsewhere = Self::new(
            self.shell.in_region(region),
            self.account_confirmed,
            config,
            keyring,
            waiter,
        );
        Self {
            identity: self.identity.clone(),
            global_limits: Rc::clone(&self.global_limits),
            ..elsewhere
        }
    }

    /// While unmoor only watches, it leaves at least half of ELB's rate to the controllers that do the work.
    pub fn set_polling(&self, polling: bool) {
        self.limits.polling.set(polling);
    }

    pub fn waiter(&self) -> &Waiter {
        &self.waiter
    }

    pub async fn identity(&self) -> Result<&Identity> {
        self.identity
            .get_or_try_init(async || {
                let sts = aws_sdk_sts::Client::new(&self.config);
                let caller = self
                    .call(Action::GetCallerIdentity, || sts.get_caller_identity().send())
                    .await?;
                Ok(Identity {
                    account: caller.account.unwrap_or_default(),
                    arn: caller.arn.unwrap_or_default(),
                })
            })
            .await
    }

    /// Lets a missing resource count as already gone, if the account is known to be the right one.
    pub fn accept_missing(&self, what: &str) -> Result<()> {
        if self.account_confirmed {
            return Ok(());
        }
        Err(Error::failed(format!(
            "{what} was not found in {}; this may be the wrong account or region",
            self.shell.region
        ))
        .hint(
            "check the region and credentials; with account_id (--account-id), \
             a missing resource counts as already gone",
        ))
    }

    /// A read. It refuses any other call, so that none can get past the guard.
    pub async fn call<T, E, F>(&self, action: Action, send: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        T: RequestId,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        if action.changes_things {
            return Err(Error::failed(format!(
                "{} was not put to the guard; this is a fault in unmoor",
                action.iam_name()
            )));
        }
        self.send(action, send).await
    }

    pub async fn change<T, E, F>(&self, _: &Allowed, action: Action, send: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        T: RequestId,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        self.send(action, send).await
    }

    async fn send<T, E, F>(&self, action: Action, send: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        T: RequestId,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let is_global = [Api::ROUTE_53, Api::IAM].contains(&action.api);
        let limits = if is_global { &*self.global_limits } else { &self.limits };
        let admit = async || {
            let turn = limits.wait_for_turn(action).await;
            self.keyring.refresh(&self.config).await?;
            Ok(turn)
        };
        let attempts = Cell::new(0);
        let attempt = async || {
            let answer = logged(action, &attempts, Box::pin(send())).await;
            answer
                .inspect(|_| self.keyring.accepted())
                .map_err(|error| self.keyring.judge(action, &error))
        };
        self.waiter.retry(&action.iam_name(), admit, attempt).await
    }

    /// Every page of a listing. A page can be empty and still have a successor.
    pub async fn pages<T, Page, E, F>(
        &self,
        action: Action,
        send: impl Fn(Option<String>) -> F,
        read: impl Fn(Page) -> (Vec<T>, Option<String>),
    ) -> Result<Vec<T>>
    where
        F: Future<Output = std::result::Result<Page, SdkError<E, HttpResponse>>>,
        Page: RequestId,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let mut items = Vec::new();
        let mut token = None;
        loop {
            let (page, next) = read(self.call(action, || send(token.clone())).await?);
            items.extend(page);
            token = next.filter(|next| !next.is_empty());
            if token.is_none() {
                return Ok(items);
            }
        }
    }
}

/// One attempt, with its line in `UNMOOR_LOG`.
async fn logged<T: RequestId, E: ProvideErrorMetadata>(
    action: Action,
    attempts: &Cell<u32>,
    sending: impl Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
) -> std::result::Result<T, SdkError<E, HttpResponse>> {
    let mut attempt = Attempt::begin("aws", action.iam_name(), attempts);
    let answer = sending.await;
    match &answer {
        Ok(output) => attempt.end("ok", output.request_id()),
        Err(error) => {
            let status = error.raw_response().map(|response| response.status().to_string());
            let request_id = error.meta().extra("aws_request_id").or(error.request_id());
            attempt.end(
                error.code().or(status.as_deref()).unwrap_or("no-connection"),
                request_id,
            );
        }
    }
    answer
}

pub fn created(time: Option<&aws_smithy_types::DateTime>) -> Created {
    time?.to_millis().ok()?.try_into().ok()
}

pub fn owned(text: Option<&str>) -> String {
    text.unwrap_or_default().to_owned()
}
