//! EBS snapshots.

use aws_sdk_ec2::types;
use itertools::Itertools;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::outside_vpc::volume_snapshots::{LIST, VolumeSnapshot};

use super::Wanted;
use crate::gateways::aws::ec2::{self, describe};
use crate::gateways::aws::{Aws, Filter, created, owned};

pub use super::only_named::{delete, tag};

const PAGE_SIZE: i32 = 1000;

pub async fn list(aws: &Aws, wanted: Wanted<'_>) -> Result<Vec<VolumeSnapshot>> {
    let found = wanted
        .by_cluster_tags(async |filter| matching(aws, filter).await)
        .await?;
    Ok(found.into_iter().unique_by(|snapshot| snapshot.id.clone()).collect())
}

async fn matching(aws: &Aws, filter: Filter) -> Result<Vec<VolumeSnapshot>> {
    let convert = |snapshot: &types::Snapshot| VolumeSnapshot {
        id: owned(snapshot.snapshot_id()),
        gibibytes: snapshot.volume_size().unwrap_or_default().unsigned_abs(),
        created: created(snapshot.start_time()),
        tags: ec2::tags(snapshot.tags()),
    };
    let request = || aws.ec2().describe_snapshots().owner_ids("self").max_results(PAGE_SIZE);
    describe!(aws, LIST, filter, request(), snapshots, convert)
}
