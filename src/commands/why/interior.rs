//! Reads a cluster's compute, its Kubernetes objects, and what carries its name.

use futures::{future::try_join_all, try_join};
use unmoor_core::base::{error::Result, ids::partition_of};
use unmoor_core::decisions::{marks, why::KUBERNETES_KINDS};
use unmoor_core::model::eks::{Cluster, Interior, Tagged};

use crate::commands::look::{self, Reader};
use crate::gateways::{
    aws::{Aws, Filter},
    kube::Access,
};

/// Unless `is_whole`, only what explains a stuck workload.
pub async fn read(
    reader: Reader<'_>,
    access: &Access,
    name: &str,
    cluster: Option<&Cluster>,
    is_whole: bool,
) -> Result<Interior> {
    let aws = reader.aws;
    let inside = async {
        match cluster {
            Some(cluster) => kubernetes(reader, access, cluster).await,
            None => Ok(Interior::default()),
        }
    };
    if !is_whole {
        return inside.await;
    }
    let vpc_ids = async {
        match cluster {
            Some(cluster) => Ok(cluster.vpc_id.iter().cloned().collect()),
            None => Ok(look::vpcs_with_traces_of(aws, name).await?.into_iter().collect()),
        }
    };
    let compute = async {
        if cluster.is_none() {
            return Ok(Default::default());
        }
        try_join!(
            reader.fact(aws.node_groups(name)),
            reader.fact(aws.fargate_profiles(name)),
            reader.fact(aws.addon_names(name)),
            reader.fact(aws.capabilities(name))
        )
    };
    let (inside, (node_groups, fargate_profiles, addons, capabilities), vpc_ids, auto_scaling_groups, stacks) = try_join!(
        inside,
        compute,
        reader.fact(vpc_ids),
        reader.fact(auto_scaling_groups(aws, name)),
        reader.fact(aws.stacks())
    )?;
    let stacks = stacks.map(|all| {
        all.into_iter()
            .filter(|stack| stack.tags.0.iter().any(|(key, value)| key.ends_with(name) || value == name))
            .collect()
    });
    Ok(Interior { node_groups, fargate_profiles, addons, capabilities, vpc_ids, auto_scaling_groups, stacks, ..inside })
}

async fn auto_scaling_groups(aws: &Aws, cluster: &str) -> Result<Vec<Tagged>> {
    let groups = aws.auto_scaling_groups_tagged(&marks::cluster_tag(cluster)).await?;
    let subnets = aws.subnets(Filter::new("subnet-id", groups.iter().flat_map(|(_, subnet_ids)| subnet_ids))).await?;
    let placed = |(group, subnet_ids): (Tagged, Vec<String>)| {
        let own = subnets.iter().filter(|subnet| subnet_ids.contains(&subnet.id));
        Tagged { vpc_ids: own.map(|subnet| subnet.vpc_id.clone()).collect(), ..group }
    };
    Ok(groups.into_iter().map(placed).collect())
}

async fn kubernetes(reader: Reader<'_>, access: &Access, cluster: &Cluster) -> Result<Interior> {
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
        Ok(try_join_all(KUBERNETES_KINDS.map(async |kind| Ok((kind, reader.fact(kube.list(kind)).await?)))).await)
    };
    let (has_oidc_provider, listings) = try_join!(reader.fact(provider), listings)?;
    let mut interior = Interior { has_oidc_provider, ..Interior::default() };
    match listings {
        Ok(listings) => interior.objects.extend(listings),
        Err(error) => interior.unusable = Some(look::unusable(aws, cluster, &error).await),
    }
    Ok(interior)
}

async fn provider_arn(aws: &Aws, cluster: &Cluster) -> Result<Option<String>> {
    let (partition, account) = (partition_of(&aws.shell.region), &aws.identity().await?.account);
    let issuer = cluster.oidc_issuer.as_ref().map(|issuer| issuer.trim_start_matches("https://"));
    Ok(issuer.map(|issuer| format!("arn:{partition}:iam::{account}:oidc-provider/{issuer}")))
}

/// The names of the clusters whose issuer an OIDC provider trusts.
pub async fn clusters_using(aws: &Aws, arn: &str) -> Result<Vec<String>> {
    let names = aws.cluster_names().await?;
    let mut users = Vec::new();
    for cluster in try_join_all(names.iter().map(|name| aws.cluster(name))).await?.into_iter().flatten() {
        if provider_arn(aws, &cluster).await?.as_deref() == Some(arn) {
            users.push(cluster.name);
        }
    }
    Ok(users)
}
