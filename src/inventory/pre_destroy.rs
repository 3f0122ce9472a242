//! Reads what each step of `pre-destroy` needs.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use futures::try_join;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::guard::NAMING_KINDS;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::load_balancer::plain_host;
use unmoor_core::kinds::object::{Object, ObjectKind};
use unmoor_core::kinds::outside_vpc::OutsideKind;
use unmoor_core::objects::TEARDOWN_KINDS;
use unmoor_core::objects::release::guarded_group;
use unmoor_core::pre_destroy::Settings;
use unmoor_core::snapshot::{ClusterContents, Snapshot, Unusable};

use super::cluster;
use super::network::VpcReader;
use super::outside_vpc::{Wanted, volumes};
use super::reader::Reader;
use crate::gateways::aws::Aws;
use crate::gateways::kube::{Access, Kube};

pub struct PreDestroyReader<'a> {
    aws: &'a Aws,
    settings: &'a Settings,
    cluster: &'a Cluster,
    /// One failed listing ends the work in Kubernetes.
    pub kube: std::result::Result<Kube<'a>, Unusable>,
    pub vpc: VpcReader<'a>,
    /// Also the PersistentVolumes, and the volumes behind them.
    pub reads_volumes: bool,
    /// Every node group, and not only those that may be unmanaged.
    pub reads_all_compute: bool,
}

impl<'a> PreDestroyReader<'a> {
    pub async fn open(
        aws: &'a Aws,
        access: &Access,
        settings: &'a Settings,
        cluster: &'a Cluster,
        vpc: VpcReader<'a>,
    ) -> Result<Self> {
        let kube = match aws.waiter().bounded(access.connect(aws, cluster)).await? {
            Ok(kube) => Ok(kube),
            Err(error) => Err(cluster::unusable(aws, cluster, &error).await),
        };
        Ok(Self {
            aws,
            settings,
            cluster,
            kube,
            vpc,
            reads_volumes: false,
            reads_all_compute: false,
        })
    }

    /// Kubernetes is read first, so that an object seen gone has had its effect on what AWS shows.
    pub async fn read(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let mut contents = self.objects().await;
        let hosts: BTreeSet<String> = contents
            .all_objects()
            .into_iter()
            .flat_map(Object::hostnames)
            .map(plain_host)
            .collect();
        let keep = &self.settings.scope.keep;
        let network = self
            .vpc
            .read(|distant| hosts.contains(&plain_host(&distant.dns_name)) || keep.covers_balancer(distant))
            .await?;
        self.add_compute(&mut contents).await?;
        if contents
            .objects_of(ObjectKind::GlobalAccelerator)
            .is_ok_and(|objects| !objects.is_empty())
        {
            let wanted = Wanted::Of {
                names: &self.settings.scope.names,
                also: &self.settings.scope.also,
            };
            Reader::lenient(self.aws)
                .add_outside_vpc(&mut snapshot.outside_vpc, &[OutsideKind::Accelerator], wanted)
                .await?;
        }
        if let Ok(persistent_volumes) = contents.objects_of(ObjectKind::PersistentVolume) {
            snapshot.outside_vpc.volumes = volumes::behind(self.aws, persistent_volumes).await?.into();
        }
        snapshot.networks.insert(network.id.clone(), Some(network));
        snapshot.cluster_contents.insert(self.cluster.name.clone(), contents);
        Ok(())
    }

    /// Adds the TargetGroupBindings, and which of their target groups are gone.
    pub async fn add_bindings(&self, kube: &Kube<'_>, snapshot: &mut Snapshot) -> Result<()> {
        let bindings = kube.list(ObjectKind::TargetGroupBinding).await?;
        let contents = snapshot.cluster_contents.entry(self.cluster.name.clone()).or_default();
        for binding in &bindings {
            if let Some(arn) = guarded_group(binding, &snapshot.account, &snapshot.region)
                && self.aws.target_group(arn).await?.is_none()
            {
                contents.missing_target_groups.insert(arn.into());
            }
        }
        contents.objects.insert(ObjectKind::TargetGroupBinding, bindings.into());
        Ok(())
    }

    async fn objects(&mut self) -> ClusterContents {
        let mut kinds = [&TEARDOWN_KINDS[..], &NAMING_KINDS, &[ObjectKind::GlobalAccelerator]].concat();
        if self.reads_volumes {
            kinds.push(ObjectKind::PersistentVolume);
        }
        if self.settings.skips_dead_controllers {
            kinds.push(ObjectKind::Deployment);
        }
        let unusable = match &self.kube {
            Ok(kube) => {
                let listings = kinds
                    .into_iter()
                    .map(async |kind| Ok((kind, Fact::Known(kube.list(kind).await?))));
                match try_join_all(listings).await {
                    Ok(listings) => {
                        let objects = listings.into_iter().collect();
                        return ClusterContents {
                            objects,
                            ..ClusterContents::default()
                        };
                    }
                    Err(error) => cluster::unusable(self.aws, self.cluster, &error).await,
                }
            }
            Err(unusable) => unusable.clone(),
        };
        self.kube = Err(unusable.clone());
        ClusterContents {
            unusable: Some(unusable),
            ..ClusterContents::default()
        }
    }

    async fn add_compute(&self, contents: &mut ClusterContents) -> Result<()> {
        let aws = self.aws;
        let name = &self.cluster.name;
        let managed = &self.settings.managed;
        let node_groups = async {
            if self.reads_all_compute || managed.node_groups.is_some() {
                aws.node_groups(name).await.map(Fact::Known)
            } else {
                Ok(Fact::default())
            }
        };
        // The profiles also tell whose a Fargate pod is, which is no reason to fail.
        let needs_profiles = self.reads_all_compute || managed.fargate_profiles.is_some();
        let reader = if needs_profiles {
            Reader::strict(aws)
        } else {
            Reader::lenient(aws)
        };
        (contents.node_groups, contents.fargate_profiles) =
            try_join!(node_groups, reader.fact(aws.fargate_profiles(name)))?;
        Ok(())
    }
}
