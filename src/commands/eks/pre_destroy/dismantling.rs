//! The pre-destroy hook's wait for proof that its cluster is being destroyed. It changes nothing.

use std::time::Duration;

use unmoor_core::agreement::Verdict;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::fact::Gap;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::compute::Compute;
use unmoor_core::objects::TEARDOWN_KINDS;
use unmoor_core::pre_destroy::ManagedCompute;
use unmoor_core::pre_destroy::dismantling::{Dismantling, Evidence, NoProof, has_other_compute};
use unmoor_core::snapshot::ClusterContents;

use crate::gateways::aws::Aws;
use crate::gateways::kube::Access;
use crate::inventory::{Reader, cluster, incomplete};
use crate::report::dismantling as words;
use crate::runtime::progress::Progress;

/// On top of the waiter's own. Node groups take minutes to go.
const PAUSE: Duration = Duration::from_secs(1);

pub struct ProofWait<'a> {
    pub aws: &'a Aws,
    pub access: &'a Access,
    pub cluster: &'a Cluster,
    pub managed: &'a ManagedCompute,
    pub patience: Duration,
}

impl ProofWait<'_> {
    /// With the proof comes the watch for new compute, which must go on.
    pub async fn wait(&self) -> Result<std::result::Result<Dismantling, NoProof>> {
        match self.watch().await {
            Err(Error {
                fault: Fault::Denied(permission),
                ..
            }) => Ok(Err(NoProof::Unread(Gap::Denied(permission)))),
            result => result,
        }
    }

    async fn watch(&self) -> Result<std::result::Result<Dismantling, NoProof>> {
        let waiter = self.aws.waiter();
        let first = self.read_eks().await?;
        let mut dismantling =
            Dismantling::begin(&first, self.managed, self.patience, waiter.elapsed()).map_err(incomplete)?;
        let mut evidence = dismantling.step(&first, waiter.elapsed()).map_err(incomplete)?;
        if let Evidence::Lacking(why) = evidence {
            return Ok(Err(why));
        }
        // The objects only show that Terraform is still busy, so the wait can do without them.
        let mut kube = waiter.bounded(self.access.connect(self.aws, self.cluster)).await?.ok();
        let mut progress = Progress::new();
        let step = async || {
            tokio::time::sleep(PAUSE).await;
            let mut contents = self.read_eks().await?;
            let compute = contents.compute().map_err(incomplete)?;
            let has_begun = compute.is_empty() || compute.iter().any(Compute::is_deleting);
            if !has_begun && let Some(connection) = &kube {
                match cluster::objects(connection, &TEARDOWN_KINDS).await {
                    Ok(objects) => contents.objects = objects,
                    Err(_) => kube = None,
                }
            }
            evidence = dismantling.step(&contents, waiter.elapsed()).map_err(incomplete)?;
            Ok(match &evidence {
                Evidence::Pending(remaining) => {
                    progress.waiting_for([words::awaited(remaining)]);
                    Verdict::Blocked
                }
                Evidence::Proved | Evidence::Lacking(_) => Verdict::Settled,
            })
        };
        waiter.until_clear(step).await?;
        Ok(match evidence {
            Evidence::Proved if self.has_other_compute().await? => Err(NoProof::OtherCompute),
            Evidence::Proved => Ok(dismantling),
            Evidence::Lacking(why) => Err(why),
            Evidence::Pending(_) => Err(NoProof::OutOfTime(waiter.timeout())),
        })
    }

    /// The cluster is read again, since the apply that took its node groups may have switched Auto Mode on.
    async fn has_other_compute(&self) -> Result<bool> {
        let (cluster, instances) = cluster::with_instances(self.aws, self.cluster).await?;
        Ok(cluster.is_some_and(|cluster| has_other_compute(&cluster, &instances)))
    }

    async fn read_eks(&self) -> Result<ClusterContents> {
        Reader::strict(self.aws).compute_and_addons(&self.cluster.name).await
    }
}
