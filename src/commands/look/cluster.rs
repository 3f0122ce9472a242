//! Looks into a cluster: its compute in EKS, and its objects in Kubernetes.

use std::collections::BTreeMap;

use futures::{future::join_all, try_join};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::model::{
    eks::Interior,
    fact::{Fact, Gap},
    kube::{Object, ObjectKind},
};

use super::Reader;
use crate::gateways::kube::Kube;

impl Reader<'_> {
    /// The cluster's node groups and Fargate profiles.
    pub async fn compute(self, cluster: &str) -> Result<Interior> {
        let (node_groups, fargate_profiles) =
            try_join!(self.fact(self.aws.node_groups(cluster)), self.fact(self.aws.fargate_profiles(cluster)))?;
        Ok(Interior { node_groups, fargate_profiles, ..Interior::default() })
    }
}

/// A kind that cannot be listed is a gap. If none can, the API server is of no use.
pub async fn objects(kube: &Kube<'_>, kinds: &[ObjectKind]) -> Result<BTreeMap<ObjectKind, Fact<Vec<Object>>>> {
    let listings = join_all(kinds.iter().map(async |kind| (*kind, kube.list(*kind).await))).await;
    if let Some((_, Err(error))) = listings.first()
        && listings.iter().all(|(_, listing)| listing.is_err())
    {
        return Err(error.clone());
    }
    Ok(listings.into_iter().map(|(kind, answer)| (kind, listing(answer))).collect())
}

pub fn listing(answer: Result<Vec<Object>>) -> Fact<Vec<Object>> {
    match answer {
        Ok(objects) => Fact::Known(objects),
        Err(Error { fault: Fault::Denied(permission), .. }) => Fact::Unknown(Gap::Denied(permission)),
        Err(error) => Fact::Unknown(Gap::Failed(error.message)),
    }
}
