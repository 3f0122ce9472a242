//! Reads a cluster: its compute in EKS, and its objects in Kubernetes.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use futures::try_join;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::guard::NAMING_KINDS;
use unmoor_core::kinds::Also;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::instance::Instance;
use unmoor_core::kinds::object::{Object, ObjectKind};
use unmoor_core::kinds::outside_vpc::volumes;
use unmoor_core::objects::release::WEBHOOK_KINDS;
use unmoor_core::objects::{DIAGNOSIS_KINDS, obstacle};
use unmoor_core::snapshot::{ClusterContents, Unusable};
use unmoor_core::terminating;

use super::reader::Reader;
use crate::gateways::aws::{Aws, Filter};
use crate::gateways::kube::{Access, Kube};

impl Reader<'_> {
    /// With its add-ons, which show whether a cluster without nodes is meant to stay.
    pub async fn compute_and_addons(self, cluster: &str) -> Result<ClusterContents> {
        let (compute, addons) = try_join!(self.compute(cluster), self.fact(self.aws.addon_names(cluster)))?;
        Ok(ClusterContents { addons, ..compute })
    }

    /// The cluster's node groups and Fargate profiles.
    pub async fn compute(self, cluster: &str) -> Result<ClusterContents> {
        let (node_groups, fargate_profiles) = try_join!(
            self.fact(self.aws.node_groups(cluster)),
            self.fact(self.aws.fargate_profiles(cluster))
        )?;
        Ok(ClusterContents {
            node_groups,
            fargate_profiles,
            ..ClusterContents::default()
        })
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
    Ok(listings
        .into_iter()
        .map(|(kind, answer)| (kind, listing(answer)))
        .collect())
}

fn listing(answer: Result<Vec<Object>>) -> Fact<Vec<Object>> {
    match answer {
        Ok(objects) => Fact::Known(objects),
        Err(Error {
            fault: Fault::Denied(permission),
            ..
        }) => Fact::Unknown(Gap::Denied(permission)),
        Err(error) => Fact::Unknown(Gap::Failed(error.message)),
    }
}

pub async fn unusable(aws: &Aws, cluster: &Cluster, error: &Error) -> Unusable {
    let caller = aws.identity().await.map_or("this identity", |identity| &identity.arn);
    Unusable {
        error: error.message.clone(),
        cause: obstacle(cluster, error, caller),
    }
}

/// What `cleanup` watches, added to what EKS has said of the cluster.
pub async fn watched_objects(
    kube: &Kube<'_>,
    also: &BTreeSet<Also>,
    compute: ClusterContents,
) -> Result<ClusterContents> {
    let mut kinds = terminating::watched_kinds();
    kinds.extend(NAMING_KINDS);
    if also.contains(&volumes::ALSO) {
        kinds.push(ObjectKind::PersistentVolume);
    }
    let mut contents = ClusterContents {
        objects: objects(kube, &kinds).await?,
        ..compute
    };
    if !terminating::terminating(&contents).is_empty() {
        // Without them a controller only gets its whole grace.
        contents
            .objects
            .insert(ObjectKind::Deployment, listing(kube.list(ObjectKind::Deployment).await));
    }
    Ok(contents)
}

/// For a dry run: what a watcher would see.
pub async fn preview(aws: &Aws, access: &Access, cluster: &Cluster) -> ClusterContents {
    let kinds = [&terminating::watched_kinds()[..], &NAMING_KINDS].concat();
    let listings = async { objects(&access.connect(aws, cluster).await??, &kinds).await };
    match listings.await {
        Ok(objects) => ClusterContents {
            objects,
            ..ClusterContents::default()
        },
        Err(error) => ClusterContents {
            unusable: Some(unusable(aws, cluster, &error).await),
            ..ClusterContents::default()
        },
    }
}

pub async fn webhook_configurations(kube: &Kube<'_>) -> Result<Vec<Object>> {
    kube.list_all(&WEBHOOK_KINDS).await
}

/// The events and Deployments that explain a stuck object.
pub async fn diagnosis_context(kube: &Kube<'_>) -> Result<Vec<Object>> {
    kube.list_all(&DIAGNOSIS_KINDS).await
}

/// The cluster as it is now, with the instances of its VPC.
pub async fn with_instances(aws: &Aws, cluster: &Cluster) -> Result<(Option<Cluster>, Vec<Instance>)> {
    try_join!(
        aws.cluster(&cluster.name),
        aws.instances(Filter::new("vpc-id", &cluster.vpc_id))
    )
}

pub async fn existing(aws: &Aws, name: &str) -> Result<Cluster> {
    aws.cluster(name).await?.ok_or_else(|| {
        Error::failed(format!("cluster {name} was not found in {}", aws.shell.region))
            .hint("check the name, region and account")
    })
}
