//! Reads a cluster's compute, its Kubernetes objects, and what carries its name.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use futures::try_join;
use unmoor_core::base::error::Result;
use unmoor_core::base::ids::partition_of;
use unmoor_core::kinds::cluster::{Cluster, Tagged};
use unmoor_core::kinds::marks;
use unmoor_core::snapshot::ClusterContents;
use unmoor_core::why::KUBERNETES_KINDS;

use super::reader::Reader;
use super::{cluster, region, terminating};
use crate::gateways::aws::{Aws, Filter};
use crate::gateways::kube::Access;

/// Unless `is_whole`, only what explains a stuck workload.
pub async fn read(
    reader: Reader<'_>,
    access: &Access,
    name: &str,
    cluster: Option<&Cluster>,
    is_whole: bool,
) -> Result<ClusterContents> {
    if !is_whole {
        return kubernetes(reader, access, cluster).await;
    }
    let aws = reader.aws;
    let vpc_ids = async {
        match cluster {
            Some(cluster) => Ok(cluster.vpc_id.iter().cloned().collect()),
            None => Ok(region::vpcs_with_traces_of(aws, name).await?.into_iter().collect()),
        }
    };
    let (inside, in_eks, vpc_ids, auto_scaling_groups, stacks) = try_join!(
        kubernetes(reader, access, cluster),
        eks_parts(reader, name, cluster.is_some()),
        reader.fact(vpc_ids),
        reader.fact(auto_scaling_groups(aws, name)),
        reader.fact(stacks(aws, name))
    )?;
    let protected_stacks = stacks.known().map(|(_, protected)| protected.clone());
    Ok(ClusterContents {
        node_groups: in_eks.node_groups,
        fargate_profiles: in_eks.fargate_profiles,
        addons: in_eks.addons,
        capabilities: in_eks.capabilities,
        vpc_ids,
        auto_scaling_groups,
        stacks: stacks.map(|(all, _)| all),
        protected_stacks: protected_stacks.unwrap_or_default(),
        ..inside
    })
}

/// The cluster's node groups, Fargate profiles, add-ons and capabilities.
async fn eks_parts(reader: Reader<'_>, name: &str, exists: bool) -> Result<ClusterContents> {
    if !exists {
        return Ok(ClusterContents::default());
    }
    let aws = reader.aws;
    let (node_groups, fargate_profiles, addons, capabilities) = try_join!(
        reader.fact(aws.node_groups(name)),
        reader.fact(aws.fargate_profiles(name)),
        reader.fact(aws.addon_names(name)),
        reader.fact(aws.capabilities(name))
    )?;
    Ok(ClusterContents {
        node_groups,
        fargate_profiles,
        addons,
        capabilities,
        ..ClusterContents::default()
    })
}

/// The stacks whose tags name the cluster, and the names of those that have termination protection.
async fn stacks(aws: &Aws, cluster: &str) -> Result<(Vec<Tagged>, BTreeSet<String>)> {
    super::stacks::with_protection(aws, |stack| {
        let mut tags = stack.tags.0.iter();
        tags.any(|(key, value)| key.ends_with(cluster) || value == cluster)
    })
    .await
}

async fn auto_scaling_groups(aws: &Aws, cluster: &str) -> Result<Vec<Tagged>> {
    let groups = aws.auto_scaling_groups_tagged(&marks::cluster_tag(cluster)).await?;
    let subnets = aws
        .subnets(Filter::new(
            "subnet-id",
            groups.iter().flat_map(|group| &group.subnet_ids),
        ))
        .await?;
    let mut placed = Vec::new();
    for group in groups {
        let own = subnets.iter().filter(|subnet| group.subnet_ids.contains(&subnet.id));
        placed.push(Tagged {
            vpc_ids: own.map(|subnet| subnet.vpc_id.clone()).collect(),
            ..group
        });
    }
    Ok(placed)
}

async fn kubernetes(reader: Reader<'_>, access: &Access, cluster: Option<&Cluster>) -> Result<ClusterContents> {
    let Some(cluster) = cluster else {
        return Ok(ClusterContents::default());
    };
    let aws = reader.aws;
    let provider = async {
        match provider_arn(aws, cluster).await? {
            Some(arn) => aws.has_oidc_provider(&arn).await,
            None => Ok(true),
        }
    };
    let listings = async {
        let kube = match access.connect(aws, cluster).await? {
            Ok(kube) => kube,
            Err(error) => return Ok(Err(error)),
        };
        let known =
            try_join_all(KUBERNETES_KINDS.map(async |kind| Result::Ok((kind, reader.fact(kube.list(kind)).await?))));
        let others = Box::pin(terminating::of_other_kinds(reader, &kube, &KUBERNETES_KINDS));
        let both = try_join!(known, others);
        Result::Ok(both)
    };
    let (has_oidc_provider, listings) = try_join!(reader.fact(provider), listings)?;
    let mut contents = ClusterContents {
        has_oidc_provider,
        ..ClusterContents::default()
    };
    match listings {
        Ok((known, others)) => {
            contents.objects.extend(known);
            contents.other_terminating = others;
        }
        Err(error) => contents.unusable = Some(cluster::unusable(aws, cluster, &error).await),
    }
    Ok(contents)
}

async fn provider_arn(aws: &Aws, cluster: &Cluster) -> Result<Option<String>> {
    let partition = partition_of(&aws.shell.region);
    let account = &aws.identity().await?.account;
    let issuer = cluster
        .oidc_issuer
        .as_ref()
        .map(|issuer| issuer.trim_start_matches("https://"));
    Ok(issuer.map(|issuer| format!("arn:{partition}:iam::{account}:oidc-provider/{issuer}")))
}

/// The names of the clusters whose issuer an OIDC provider trusts.
pub async fn clusters_using(aws: &Aws, arn: &str) -> Result<Vec<String>> {
    let names = aws.cluster_names().await?;
    let mut users = Vec::new();
    for cluster in try_join_all(names.iter().map(|name| aws.cluster(name)))
        .await?
        .into_iter()
        .flatten()
    {
        if provider_arn(aws, &cluster).await?.as_deref() == Some(arn) {
            users.push(cluster.name);
        }
    }
    Ok(users)
}
