//! Turns reads into facts, and decides what a failed one does.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use futures::future::try_join_all;
use unmoor_core::base::duration;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::guard::liveness;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::snapshot::Snapshot;

use crate::gateways::aws::Aws;
use crate::runtime::waiter::impatiently;

/// What a read that fails does to the snapshot that it is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    /// It fails the snapshot, after every retry that time allows. Deletions rest on such snapshots.
    Fail,
    /// It becomes a gap within seconds, and the rest goes on.
    Gap,
    /// Likewise, even if time has run out.
    GapAtDeadline,
    /// Likewise, and so does a read that takes longer than this: the job is done, and it only adds to the report.
    GapAfter(Duration),
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub aws: &'a Aws,
    pub on_failure: OnFailure,
}

impl<'a> Reader<'a> {
    pub fn strict(aws: &'a Aws) -> Self {
        Self {
            aws,
            on_failure: OnFailure::Fail,
        }
    }

    pub fn lenient(aws: &'a Aws) -> Self {
        Self {
            aws,
            on_failure: OnFailure::Gap,
        }
    }

    pub async fn fact<T>(self, read: impl Future<Output = Result<T>>) -> Result<Fact<T>> {
        let read = Box::pin(read);
        if self.on_failure == OnFailure::Fail {
            return read.await.map(Fact::Known);
        }
        let answer = match self.on_failure {
            OnFailure::GapAfter(limit) => tokio::time::timeout(limit, impatiently(read))
                .await
                .unwrap_or_else(|_| {
                    Err(Error::failed(format!(
                        "the listing takes longer than {}",
                        duration::show(limit)
                    )))
                }),
            _ => impatiently(read).await,
        };
        match answer {
            Ok(value) => Ok(Fact::Known(value)),
            Err(Error {
                fault: Fault::Denied(permission),
                ..
            }) => Ok(Fact::Unknown(Gap::Denied(permission))),
            Err(error) => match error.fault {
                Fault::Deadline | Fault::Credentials if self.on_failure == OnFailure::Gap => Err(error),
                Fault::Unauthenticated => Err(error),
                _ => Ok(Fact::Unknown(Gap::Failed(error.message))),
            },
        }
    }

    /// `None` if a service control policy denies the read, as one that locks regions does.
    pub async fn fact_unless_locked<T>(self, read: impl Future<Output = Result<T>>) -> Result<Option<Fact<T>>> {
        let unless_locked = async {
            match read.await {
                Err(error) if is_denied_by_organization(&error) => Ok(None),
                answer => answer.map(Some),
            }
        };
        Ok(match self.fact(unless_locked).await? {
            Fact::Known(answer) => answer.map(Fact::Known),
            Fact::Unknown(gap) => Some(Fact::Unknown(gap)),
        })
    }

    /// A snapshot that holds nothing yet.
    pub async fn begin(self) -> Result<Snapshot> {
        let since_1970 = SystemTime::now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Ok(Snapshot {
            account: self.aws.identity().await?.account.clone(),
            region: self.aws.shell.region.clone(),
            taken: since_1970.as_millis().try_into().unwrap_or(u64::MAX),
            ..Snapshot::default()
        })
    }

    /// It makes no call unless the snapshot's VPCs and clusters leave a name in question.
    pub async fn names_with_scaling_groups(self, snapshot: &Snapshot) -> Result<Fact<BTreeSet<String>>> {
        if !liveness::needs_scaling_groups(snapshot) {
            return Ok(Fact::default());
        }
        let groups = self.fact(self.aws.all_auto_scaling_groups()).await?;
        Ok(groups.map(|groups| liveness::owners_outside_eks(&groups)))
    }

    pub async fn clusters(
        self,
        names: impl IntoIterator<Item = String>,
    ) -> Result<BTreeMap<String, Fact<Option<Cluster>>>> {
        let read = async |name: String| {
            let cluster = self.fact(self.aws.cluster(&name)).await?;
            Result::Ok((name, cluster))
        };
        Ok(try_join_all(names.into_iter().map(read)).await?.into_iter().collect())
    }
}

/// The code is that of any denial. Only the message names the kind of policy.
fn is_denied_by_organization(error: &Error) -> bool {
    matches!(error.fault, Fault::Denied(_)) && error.message.contains("service control policy")
}

/// For a decision that lacks a fact. A strict reader leaves no gaps, so the usual cause is a saved snapshot.
pub fn incomplete(gap: Gap) -> Error {
    match gap {
        Gap::NotRead => Error::bad_input("the snapshot does not hold what this command needs")
            .hint("give the command, names and IDs that it was saved with, or save a new one"),
        Gap::Denied(permission) => Error::new(Fault::Denied(permission.clone()), format!("{permission} was denied")),
        Gap::Failed(message) => Error::failed(message),
    }
}
