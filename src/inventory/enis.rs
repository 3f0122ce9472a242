//! Reads the ENIs that `eni-wait` watches.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::kinds::eni::Eni;
use unmoor_core::kinds::vpc::Endpoints;
use unmoor_core::leaks::{self, Parent};
use unmoor_core::snapshot::{Network, Snapshot};

use super::reader::Reader;
use crate::gateways::aws::{Aws, Filter};

pub struct Watched {
    pub subnets: Vec<String>,
    pub groups: Vec<String>,
    pub vpcs: Vec<String>,
}

impl Watched {
    /// In the wrong account or region every listing is empty, which would look like an all-clear.
    pub async fn check_existence(&self, aws: &Aws) -> Result<()> {
        if aws.account_confirmed {
            return Ok(());
        }
        let subnets = aws.subnets(Filter::new("subnet-id", &self.subnets)).await?;
        let groups = aws.security_groups(Filter::new("group-id", &self.groups)).await?;
        let mut existing: Vec<String> = subnets.into_iter().map(|subnet| subnet.id).collect();
        existing.extend(groups.into_iter().map(|group| group.id));
        for id in &self.vpcs {
            if aws.vpc(id).await?.is_some() {
                existing.push(id.clone());
            }
        }
        let missing = self
            .subnets
            .iter()
            .chain(&self.groups)
            .chain(&self.vpcs)
            .find(|id| !existing.contains(id));
        missing.map_or(Ok(()), |id| aws.accept_missing(id))
    }

    pub async fn enis(&self, aws: &Aws) -> Result<Vec<Eni>> {
        let filters = [
            ("subnet-id", &self.subnets),
            ("group-id", &self.groups),
            ("vpc-id", &self.vpcs),
        ];
        let listings =
            futures::future::try_join_all(filters.map(|(name, ids)| aws.enis(Filter::new(name, ids)))).await?;
        let by_id: BTreeMap<_, _> = listings
            .into_iter()
            .flatten()
            .map(|eni| (eni.id.clone(), eni))
            .collect();
        Ok(by_id.into_values().collect())
    }
}

/// A snapshot that holds only these ENIs.
pub async fn snapshot_of(aws: &Aws, enis: Vec<Eni>, endpoints: &Fact<Endpoints>) -> Result<Snapshot> {
    let mut snapshot = Reader::strict(aws).begin().await?;
    for (id, enis) in enis.into_iter().into_group_map_by(|eni| eni.vpc_id.clone()) {
        let network = Network {
            id: id.clone(),
            enis: enis.into(),
            endpoints: endpoints.clone(),
            ..Network::default()
        };
        snapshot.networks.insert(id, Some(network));
    }
    Ok(snapshot)
}

/// Adds the instances and clusters that the detached ENIs were made for.
pub async fn add_parents(aws: &Aws, snapshot: &mut Snapshot) -> Result<()> {
    let mut names = BTreeSet::new();
    for network in snapshot.networks.values_mut().flatten() {
        let mut has_instance = false;
        for parent in network
            .enis
            .items()
            .iter()
            .filter(|eni| eni.detached)
            .filter_map(leaks::parent)
        {
            match parent {
                Parent::Instance(_) => has_instance = true,
                Parent::Cluster(name) => names.extend([name]),
            }
        }
        // One listing serves any number of ENIs. An instance that is missing from its VPC has at least begun to end.
        if has_instance {
            network.instances = aws.instances(Filter::vpc(&network.id)).await?.into();
        }
    }
    snapshot.clusters = Reader::strict(aws).clusters(names).await?;
    Ok(())
}
