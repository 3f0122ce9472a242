//! Reads what a forecast needs in one region. It makes no call that `why` does not make for the same resources.

use futures::try_join;
use unmoor_core::base::error::Result;
use unmoor_core::forecast::{OBJECT_KINDS, Stack};
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::snapshot::{ClusterContents, Snapshot};

use super::reader::Reader;
use super::{cluster, subjects};
use crate::gateways::aws::{Aws, Filter};
use crate::gateways::kube::Access;

pub async fn read(aws: &Aws, access: &Access, stack: &Stack) -> Result<Snapshot> {
    let reader = Reader::lenient(aws);
    let stack = stack.at(&aws.shell.region);
    let account = aws.identity().await?.account.clone();
    let resources = stack.subjects(&account);
    let mut snapshot = Box::pin(subjects::read(aws, access, &resources)).await?;

    let clusters = reader.clusters(stack.cluster_names(&account)).await?;
    let access = if clusters.len() > 1 {
        access.for_several_clusters()
    } else {
        access.clone()
    };
    for (name, cluster) in &clusters {
        let Some(Some(cluster)) = cluster.known() else { continue };
        let (compute, capabilities) = try_join!(reader.compute_and_addons(name), reader.fact(aws.capabilities(name)))?;
        let mut contents = ClusterContents {
            capabilities,
            ..compute
        };
        if stack.needs_api_server() {
            Box::pin(add_objects(aws, &access, cluster, &mut contents)).await;
        }
        snapshot.cluster_contents.insert(name.clone(), contents);
    }
    snapshot.clusters.extend(clusters);

    // The guard deletes no DNS record while a node anywhere in the region has its cluster's name.
    if stack.has_zone() {
        snapshot.outside_vpc.instances = reader.fact(aws.instances(Filter::everything())).await?;
    }
    Ok(snapshot)
}

/// A kubeconfig leads to one cluster only, so one that leads elsewhere leaves a gap and fails nothing.
async fn add_objects(aws: &Aws, access: &Access, cluster: &Cluster, contents: &mut ClusterContents) {
    let listings = match access.connect(aws, cluster).await {
        Ok(Ok(kube)) => cluster::objects(&kube, &OBJECT_KINDS).await,
        Ok(Err(error)) | Err(error) => Err(error),
    };
    match listings {
        Ok(listings) => contents.objects = listings,
        Err(error) => contents.unusable = Some(cluster::unusable(aws, cluster, &error).await),
    }
}
