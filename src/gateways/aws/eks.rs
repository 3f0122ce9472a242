//! EKS clusters, their compute, and the token that their API servers accept.

use std::time::{Duration, SystemTime};

use aws_sdk_eks::{Client, types};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures::future::try_join_all;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Result, found};
use unmoor_core::base::ids::domain_of;
use unmoor_core::kinds::cluster::{Capability, Cluster};
use unmoor_core::kinds::compute::{FargateProfile, NodeGroup};

use super::{Aws, created, owned};

impl Aws {
    pub fn eks(&self) -> &Client {
        self.eks.get_or_init(|| Client::new(&self.config))
    }

    pub async fn cluster(&self, name: &str) -> Result<Option<Cluster>> {
        let answer = found(
            self.call(Action::DescribeCluster, || {
                self.eks().describe_cluster().name(name).send()
            })
            .await,
        )?;
        let convert = |answer: aws_sdk_eks::operation::describe_cluster::DescribeClusterOutput| {
            answer
                .cluster
                .map(|found| cluster(name, found))
                .ok_or_else(|| Error::failed("eks:DescribeCluster gave an empty answer"))
        };
        answer.map(convert).transpose()
    }

    pub async fn cluster_names(&self) -> Result<Vec<String>> {
        let send = |token| self.eks().list_clusters().set_next_token(token).send();
        self.pages(Action::ListClusters, send, |page| {
            (page.clusters.unwrap_or_default(), page.next_token)
        })
        .await
    }

    pub async fn node_group_names(&self, cluster: &str) -> Result<Vec<String>> {
        let send = |token| {
            self.eks()
                .list_nodegroups()
                .cluster_name(cluster)
                .set_next_token(token)
                .send()
        };
        self.pages(Action::ListNodegroups, send, |page| {
            (page.nodegroups.unwrap_or_default(), page.next_token)
        })
        .await
    }

    pub async fn node_group(&self, cluster: &str, name: &str) -> Result<Option<NodeGroup>> {
        let send = || {
            self.eks()
                .describe_nodegroup()
                .cluster_name(cluster)
                .nodegroup_name(name)
                .send()
        };
        Ok(found(self.call(Action::DescribeNodegroup, send).await)?
            .and_then(|answer| answer.nodegroup)
            .map(node_group))
    }

    pub async fn node_groups(&self, cluster: &str) -> Result<Vec<NodeGroup>> {
        let names = self.node_group_names(cluster).await?;
        let groups = try_join_all(names.iter().map(|name| self.node_group(cluster, name))).await?;
        Ok(groups.into_iter().flatten().collect())
    }

    pub async fn fargate_profile_names(&self, cluster: &str) -> Result<Vec<String>> {
        let send = |token| {
            self.eks()
                .list_fargate_profiles()
                .cluster_name(cluster)
                .set_next_token(token)
                .send()
        };
        self.pages(Action::ListFargateProfiles, send, |page| {
            (page.fargate_profile_names.unwrap_or_default(), page.next_token)
        })
        .await
    }

    pub async fn fargate_profile(&self, cluster: &str, name: &str) -> Result<Option<FargateProfile>> {
        let send = || {
            self.eks()
                .describe_fargate_profile()
                .cluster_name(cluster)
                .fargate_profile_name(name)
                .send()
        };
        let answer = found(self.call(Action::DescribeFargateProfile, send).await)?;
        Ok(answer
            .and_then(|answer| answer.fargate_profile)
            .map(|profile| FargateProfile {
                name: name.into(),
                status: owned(profile.status().map(|status| status.as_str())),
                tags: profile.tags.into_iter().flatten().collect(),
            }))
    }

    pub async fn fargate_profiles(&self, cluster: &str) -> Result<Vec<FargateProfile>> {
        let names = self.fargate_profile_names(cluster).await?;
        let profiles = try_join_all(names.iter().map(|name| self.fargate_profile(cluster, name))).await?;
        Ok(profiles.into_iter().flatten().collect())
    }

    pub async fn capabilities(&self, cluster: &str) -> Result<Vec<Capability>> {
        let convert = |capability: &types::CapabilitySummary| Capability {
            arn: owned(capability.arn()),
            name: owned(capability.capability_name()),
            kind: owned(capability.r#type().map(|kind| kind.as_str())),
            deleting: capability.status().is_some_and(|status| status.as_str() == "DELETING"),
        };
        let send = |token| {
            self.eks()
                .list_capabilities()
                .cluster_name(cluster)
                .set_next_token(token)
                .send()
        };
        self.pages(Action::ListCapabilities, send, |page| {
            (page.capabilities().iter().map(convert).collect(), page.next_token)
        })
        .await
    }

    pub async fn addon_names(&self, cluster: &str) -> Result<Vec<String>> {
        let send = |token| {
            self.eks()
                .list_addons()
                .cluster_name(cluster)
                .set_next_token(token)
                .send()
        };
        self.pages(Action::ListAddons, send, |page| {
            (page.addons.unwrap_or_default(), page.next_token)
        })
        .await
    }

    /// A presigned GetCallerIdentity URL. Signing is local and cheap, so each request gets a new one
    /// and no token can grow old.
    pub async fn eks_token(&self, cluster: &str) -> Result<String> {
        self.keyring.refresh(&self.config).await?;
        let cannot_sign = |why: &dyn std::fmt::Display| Error::failed(format!("cannot sign an EKS token: {why}"));
        let identity = self
            .keyring
            .current()
            .ok_or_else(|| cannot_sign(&"no credentials"))?
            .into();
        let region = &self.shell.region;
        let domain = domain_of(region);
        let url = format!("https://sts.{region}.{domain}/?Action=GetCallerIdentity&Version=2011-06-15");
        let mut settings = SigningSettings::default();
        settings.signature_location = SignatureLocation::QueryParams;
        settings.expires_in = Some(Duration::from_secs(60));
        let parameters = v4::SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name("sts")
            .time(SystemTime::now());
        let parameters = parameters
            .settings(settings)
            .build()
            .map_err(|error| cannot_sign(&error))?
            .into();
        let (signature, _) = SignableRequest::new(
            "GET",
            &url,
            [("x-k8s-aws-id", cluster)].into_iter(),
            SignableBody::Bytes(&[]),
        )
        .and_then(|request| sign(request, &parameters))
        .map_err(|error| cannot_sign(&error))?
        .into_parts();
        let mut request = http::Request::get(url).body(()).map_err(|error| cannot_sign(&error))?;
        signature.apply_to_request_http1x(&mut request);
        Ok(format!(
            "k8s-aws-v1.{}",
            URL_SAFE_NO_PAD.encode(request.uri().to_string())
        ))
    }
}

fn cluster(name: &str, cluster: types::Cluster) -> Cluster {
    let network = cluster.resources_vpc_config();
    let remote = cluster.remote_network_config();
    let remote_nodes = remote
        .into_iter()
        .flat_map(|remote| remote.remote_node_networks())
        .flat_map(|network| network.cidrs());
    let remote_pods = remote
        .into_iter()
        .flat_map(|remote| remote.remote_pod_networks())
        .flat_map(|network| network.cidrs());
    Cluster {
        name: name.to_owned(),
        remote_networks: remote_nodes
            .chain(remote_pods)
            .filter_map(|cidr| cidr.parse().ok())
            .collect(),
        status: owned(cluster.status().map(|status| status.as_str())),
        vpc_id: network
            .and_then(|network| network.vpc_id.clone())
            .filter(|id| !id.is_empty()),
        public_endpoint: network.is_none_or(|network| network.endpoint_public_access),
        public_cidrs: network
            .map(|network| network.public_access_cidrs().to_vec())
            .unwrap_or_default(),
        deletion_protection: cluster.deletion_protection == Some(true),
        has_auto_mode: cluster
            .compute_config()
            .is_some_and(|compute| compute.enabled == Some(true)),
        created: super::created(cluster.created_at()),
        endpoint: cluster.endpoint,
        certificate_authority: cluster.certificate_authority.and_then(|authority| authority.data),
        oidc_issuer: cluster.identity.and_then(|identity| identity.oidc?.issuer),
    }
}

fn node_group(group: types::Nodegroup) -> NodeGroup {
    let describe = |issue: &types::Issue| {
        let code = owned(issue.code().map(|code| code.as_str()));
        let message = owned(issue.message());
        format!("{code}: {message} {}", issue.resource_ids().join(" "))
            .trim_end()
            .to_owned()
    };
    let scaling_groups = group
        .resources()
        .into_iter()
        .flat_map(|resources| resources.auto_scaling_groups());
    NodeGroup {
        name: owned(group.nodegroup_name()),
        status: owned(group.status().map(|status| status.as_str())),
        created: created(group.created_at()),
        subnet_ids: group.subnets().to_vec(),
        launch_template: group.launch_template().and_then(|template| template.name.clone()),
        auto_scaling_groups: scaling_groups.filter_map(|group| group.name.clone()).collect(),
        health_issues: group
            .health()
            .into_iter()
            .flat_map(|health| health.issues())
            .map(describe)
            .collect(),
        tags: group.tags().into_iter().flatten().collect(),
    }
}
