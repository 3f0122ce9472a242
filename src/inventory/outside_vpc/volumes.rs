//! EBS volumes.

use std::collections::BTreeSet;

use aws_sdk_ec2::types;
use itertools::Itertools;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::marks::{DELETE_WITH_CLUSTER, KEEP_TAG};
use unmoor_core::kinds::object::Object;
use unmoor_core::kinds::outside_vpc::volumes::{DELETE, LIST, Volume, volume_id};

use super::Wanted;
use crate::gateways::aws::ec2::{self, describe};
use crate::gateways::aws::{Aws, Change, Filter, created, owned};

const PAGE_SIZE: i32 = 500;

pub async fn list(aws: &Aws, wanted: Wanted<'_>) -> Result<Vec<Volume>> {
    let found = wanted
        .by_cluster_tags(async |filter| matching(aws, filter).await)
        .await?;
    Ok(found.into_iter().unique_by(|volume| volume.id.clone()).collect())
}

pub async fn behind(aws: &Aws, persistent_volumes: &[Object]) -> Result<Vec<Volume>> {
    matching(
        aws,
        Filter::new("volume-id", persistent_volumes.iter().filter_map(volume_id)),
    )
    .await
}

pub async fn marked_for(aws: &Aws, clusters: &BTreeSet<String>) -> Result<Vec<Volume>> {
    matching(aws, Filter::new(&format!("tag:{DELETE_WITH_CLUSTER}"), clusters)).await
}

async fn matching(aws: &Aws, filter: Filter) -> Result<Vec<Volume>> {
    let convert = |volume: &types::Volume| Volume {
        id: owned(volume.volume_id()),
        volume_type: owned(volume.volume_type().map(|kind| kind.as_str())),
        gibibytes: volume.size().unwrap_or_default().unsigned_abs(),
        iops: volume.iops().unwrap_or_default().unsigned_abs(),
        throughput: volume.throughput().unwrap_or_default().unsigned_abs(),
        detached: volume.state() == Some(&types::VolumeState::Available) && volume.attachments().is_empty(),
        deleting: matches!(
            volume.state(),
            Some(types::VolumeState::Deleting | types::VolumeState::Deleted)
        ),
        deleted_with_instance: volume
            .attachments()
            .iter()
            .any(|attachment| attachment.delete_on_termination() == Some(true)),
        is_copy: volume.snapshot_id().is_some_and(|id| !id.is_empty()) || volume.source_volume_id().is_some(),
        created: created(volume.create_time()),
        tags: ec2::tags(volume.tags()),
    };
    let request = || {
        aws.ec2()
            .describe_volumes()
            .include_managed_resources(true)
            .max_results(PAGE_SIZE)
    };
    describe!(aws, LIST, filter, request(), volumes, convert)
}

/// AWS refuses an attached volume.
pub async fn delete(change: &Change<'_>, id: &str, _: &[String]) -> Result<()> {
    change
        .send(DELETE, || change.aws.ec2().delete_volume().volume_id(id).send())
        .await
}

pub async fn tag(change: &Change<'_>, id: &str) -> Result<()> {
    change.tag_in_ec2(id, &[KEEP_TAG]).await
}
