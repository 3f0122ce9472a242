//! Marks the volumes that may go with the cluster.

use unmoor_core::base::error::{Error, Result};
use unmoor_core::decisions::{
    marks::DELETE_WITH_CLUSTER,
    teardown::outlying::volumes::{self, Marking},
};
use unmoor_core::model::{kube::Object, outlying::Volume};

use crate::gateways::aws::{Aws, Filter};

pub async fn behind(aws: &Aws, persistent_volumes: &[Object]) -> Result<Vec<Volume>> {
    aws.volumes(Filter::new("volume-id", persistent_volumes.iter().filter_map(volumes::volume_id))).await
}

/// Marks come off first: a stale one is the danger.
pub async fn apply(aws: &Aws, marking: &Marking, cluster: &str) -> Result<()> {
    let explain = |error: Error| Error { message: format!("cannot mark volumes: {error}"), ..error };
    aws.untag(&marking.unmark, DELETE_WITH_CLUSTER).await.map_err(explain)?;
    aws.tag(&marking.mark, DELETE_WITH_CLUSTER, cluster).await.map_err(explain)
}
