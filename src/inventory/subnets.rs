//! Reads subnets, and where a cluster's nodes run.

use futures::try_join;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::placement::Observed;
use unmoor_core::subnets::{Candidate, Query, candidates};

use super::cluster;
use crate::gateways::aws::{Aws, Filter};

pub async fn candidates_in(aws: &Aws, vpc_id: &str, query: &Query, needs_tiers: bool) -> Result<Vec<Candidate>> {
    let tables = async {
        if needs_tiers {
            aws.route_tables(vpc_id).await
        } else {
            Ok(Vec::new())
        }
    };
    // Without instance types, this makes no call.
    let offerings = aws.offerings(&query.instance_types);
    let (subnets, tables, offerings) = try_join!(aws.subnets(Filter::vpc(vpc_id)), tables, offerings)?;
    Ok(candidates(subnets, &tables, &offerings))
}

/// A VPC that one account shares with another.
pub struct Sharing {
    pub owner: String,
    pub caller: String,
}

/// `None` if the subnets are the caller's own.
pub async fn sharing_of(aws: &Aws, candidates: &[Candidate]) -> Result<Option<Sharing>> {
    let caller = &aws.identity().await?.account;
    let shared = candidates.iter().find(|found| found.subnet.account != *caller);
    Ok(shared.map(|found| Sharing {
        owner: found.subnet.account.clone(),
        caller: caller.clone(),
    }))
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
