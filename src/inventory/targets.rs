//! Reads the targets and load balancers that `lb-drain` watches.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::try_join_all;
use futures::try_join;
use unmoor_core::base::error::Result;
use unmoor_core::base::ids;
use unmoor_core::kinds::load_balancer::{eni_description, is_classic};
use unmoor_core::kinds::target_group::{Target, TargetState};

use crate::gateways::aws::{Aws, Filter};

/// The target groups and Classic load balancers whose targets matter.
pub async fn find_pools(
    aws: &Aws,
    balancers: &[String],
    groups: &[String],
    awaits_deletion: bool,
) -> Result<Vec<String>> {
    let (of_balancers, of_groups) = try_join!(
        try_join_all(balancers.iter().map(|id| pools_of_balancer(aws, id, awaits_deletion))),
        try_join_all(groups.iter().map(|arn| pools_of_group(aws, arn)))
    )?;
    let pools: BTreeSet<String> = of_balancers.into_iter().chain(of_groups).flatten().collect();
    Ok(pools.into_iter().collect())
}

async fn pools_of_balancer(aws: &Aws, id: &str, awaits_deletion: bool) -> Result<Vec<String>> {
    let pools: Option<Vec<String>> = if is_classic(id) {
        aws.load_balancer(id).await?.map(|_| vec![id.to_owned()])
    } else {
        let mut groups = aws.target_groups_of(id).await?;
        // With no group there is nothing to poll, so this listing is the one to confirm.
        if groups.as_ref().is_none_or(Vec::is_empty) {
            groups = aws.target_groups_of(id).await?;
        }
        groups.map(|groups| groups.into_iter().map(|group| group.arn).collect())
    };
    // Lingering ENIs show that the load balancer was here.
    if pools.is_none() && (!awaits_deletion || remains(aws, id).await?.is_none()) {
        aws.accept_missing(&format!("load balancer {id}"))?;
    }
    Ok(pools.unwrap_or_default())
}

/// The group itself, if it exists.
async fn pools_of_group(aws: &Aws, arn: &str) -> Result<Vec<String>> {
    if aws.target_group(arn).await?.is_some() {
        return Ok(vec![arn.to_owned()]);
    }
    aws.accept_missing(&format!("target group {arn}"))?;
    Ok(Vec::new())
}

/// `named` are the user's targets, and `seen` pairs of a pool and the ID of a target that was in it.
pub async fn of_pool(
    aws: &Aws,
    pool: &str,
    named: &[String],
    seen: &BTreeSet<(String, String)>,
) -> Result<Vec<Target>> {
    let mut targets = aws.targets(pool).await?.unwrap_or_default();
    if is_classic(pool) {
        // A draining instance may have left the Classic list already, so known ones are asked for by name.
        let ours = seen.iter().filter(|(from, _)| from == pool).map(|(_, id)| id);
        let named = named
            .iter()
            .filter_map(|text| ids::ec2_id("i", text.split(':').next()?).ok());
        let unlisted: BTreeSet<_> = ours
            .cloned()
            .chain(named)
            .filter(|id| targets.iter().all(|target| target.id != *id))
            .collect();
        let answers = try_join_all(unlisted.iter().map(|id| aws.classic_targets(pool, Some(id)))).await?;
        targets.extend(
            answers
                .into_iter()
                .flatten()
                .flatten()
                .filter(|target| target.state == TargetState::Draining),
        );
    }
    Ok(targets)
}

/// What is left of a load balancer.
pub enum Remains {
    Itself,
    Enis(BTreeSet<String>),
}

pub async fn remains(aws: &Aws, id: &str) -> Result<Option<Remains>> {
    if aws.load_balancer(id).await?.is_some() {
        return Ok(Some(Remains::Itself));
    }
    let enis = aws.enis(Filter::new("description", [eni_description(id)])).await?;
    Ok(if enis.is_empty() {
        None
    } else {
        Some(Remains::Enis(enis.into_iter().map(|eni| eni.id).collect()))
    })
}

/// The longest time that a target of any of the pools drains for.
pub async fn longest_delay(aws: &Aws, pools: &[String]) -> Result<Duration> {
    let delays = try_join_all(pools.iter().map(|pool| aws.deregistration_delay(pool))).await?;
    Ok(delays.into_iter().max().unwrap_or_default())
}
