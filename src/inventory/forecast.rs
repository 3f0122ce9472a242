//! Reads what a forecast needs in one region.

use std::collections::BTreeSet;

use futures::try_join;
use itertools::Itertools;
use strum::IntoEnumIterator;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::dns_index::hosts_of;
use unmoor_core::forecast::Stack;
use unmoor_core::guard::Keep;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::object::ObjectKind;
use unmoor_core::kinds::outside_vpc::OutsideKind;
use unmoor_core::kinds::{Also, ResourceKind, dns_record};
use unmoor_core::snapshot::{ClusterContents, Snapshot};

use super::outside_vpc::{Wanted, volumes};
use super::reader::Reader;
use super::{cluster, subjects, terminating};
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
            Box::pin(add_objects(
                reader,
                &access,
                cluster,
                &stack.object_kinds(),
                &mut contents,
            ))
            .await;
        }
        snapshot.cluster_contents.insert(name.clone(), contents);
    }
    snapshot.clusters.extend(clusters);

    let also = stack.kinds_to_search(&snapshot);
    Box::pin(add_requested(reader, &stack.keep(), &also, &mut snapshot)).await?;
    // The guard deletes nothing outside the VPC while a node anywhere in the region has its cluster's name.
    if stack.has_zone() || !also.is_empty() {
        snapshot.outside_vpc.instances = reader.fact(aws.instances(Filter::everything())).await?;
    }
    Ok(snapshot)
}

/// A kubeconfig leads to one cluster only, so one that leads elsewhere leaves a gap and fails nothing.
async fn add_objects(
    reader: Reader<'_>,
    access: &Access,
    cluster: &Cluster,
    kinds: &[ObjectKind],
    contents: &mut ClusterContents,
) {
    let reading = async {
        let kube = access.connect(reader.aws, cluster).await??;
        contents.objects = cluster::objects(&kube, kinds).await?;
        contents.other_terminating = terminating::of_other_kinds(reader, &kube, kinds).await?;
        contents.dead_metrics_apis = terminating::dead_metrics_apis(reader, &kube).await?;
        Ok(())
    };
    if let Err(error) = reading.await {
        contents.unusable = Some(cluster::unusable(reader.aws, cluster, &error).await);
    }
}

/// Lists the kinds of `also` as the hooks would.
async fn add_requested(reader: Reader<'_>, keep: &Keep, also: &BTreeSet<Also>, snapshot: &mut Snapshot) -> Result<()> {
    let outside = &mut snapshot.outside_vpc;
    if also.contains(&dns_record::ALSO) {
        let networks = snapshot.networks.values().flatten();
        let hosts = hosts_of(networks.flat_map(|network| network.load_balancers.items()));
        outside.dns_records = reader.search_zones(hosts, keep).await?.into_records();
    }

    let is_requested = |kind: &OutsideKind| {
        ResourceKind::Outside(*kind)
            .also()
            .is_some_and(|own| also.contains(&own))
    };
    let kinds: Vec<OutsideKind> = OutsideKind::iter().filter(is_requested).collect();
    let names = snapshot.clusters.keys().cloned().collect();
    reader
        .add_outside_vpc(outside, &kinds, Wanted::Of { names: &names, also })
        .await?;

    // A volume need not name its cluster until the hook has marked it.
    for contents in snapshot.cluster_contents.values() {
        if let Ok(persistent_volumes) = contents.objects_of(ObjectKind::PersistentVolume)
            && let Fact::Known(tagged) = &outside.volumes
        {
            let behind = reader.fact(volumes::behind(reader.aws, persistent_volumes)).await?;
            outside.volumes = behind.map(|behind| {
                let all = tagged.iter().cloned().chain(behind);
                all.unique_by(|volume| volume.id.clone()).collect()
            });
        }
    }
    Ok(())
}
