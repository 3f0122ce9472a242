//! Takes off the volume marks that earlier runs made.

use std::collections::BTreeSet;

use unmoor_core::base::error::Result;
use unmoor_core::volume_marks;

use crate::execute;
use crate::gateways::aws::Aws;
use crate::inventory::outside_vpc::volumes;

pub async fn remove(aws: &Aws, clusters: &BTreeSet<String>) -> Result<()> {
    let marked = volumes::marked_for(aws, clusters).await?;
    match volume_marks::removal_of_old_marks(clusters, &marked) {
        Some(removal) => execute::mark_volumes(aws, &removal).await,
        None => Ok(()),
    }
}
