//! Reads subnets, and where a cluster's nodes run.

use futures::try_join;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::placement::Observed;
use unmoor_core::subnets::{Candidate, candidates};

use super::cluster;
use crate::gateways::aws::{Aws, Filter};

pub async fn candidates_in(aws: &Aws, vpc_id: &str, needs_tiers: bool) -> Result<Vec<Candidate>> {
    let tables = async {
        if needs_tiers {
            aws.route_tables(vpc_id).await
        } else {
            Ok(Vec::new())
        }
    };
    let (subnets, tables) = try_join!(aws.subnets(Filter::vpc(vpc_id)), tables)?;
    Ok(candidates(subnets, &tables))
}

pub async fn placement_of(aws: &Aws, name: &str) -> Result<Observed> {
    let Some(vpc_id) = cluster::existing(aws, name).await?.vpc_id else {
        return Err(Error::failed(format!("cluster {name} has no VPC yet")).hint("wait until it is created"));
    };
    let (groups, subnets, instances) = try_join!(
        aws.node_groups(name),
        aws.subnets(Filter::vpc(&vpc_id)),
        aws.instances(Filter::vpc(&vpc_id))
    )?;
    Ok(Observed {
        cluster: name.into(),
        groups,
        subnets,
        instances,
    })
}
