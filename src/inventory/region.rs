//! Reads a whole region. The calls grow with pages, and not with clusters.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use futures::try_join;
use strum::IntoEnumIterator;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::guard::liveness::Census;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::load_balancer::LoadBalancer;
use unmoor_core::kinds::marks;
use unmoor_core::kinds::outside_vpc::OutsideKind;
use unmoor_core::kinds::target_group::TargetGroup;
use unmoor_core::snapshot::{Network, RegionLock, Snapshot};
use unmoor_core::{orphans, teardown};

use super::global::GlobalListings;
use super::network::VpcReader;
use super::outside_vpc::Wanted;
use super::reader::Reader;
use super::tags::{attach_to_balancers, attach_to_target_groups};
use crate::gateways::aws::{Aws, Filter};

impl Reader<'_> {
    /// All but the DNS records.
    pub(super) async fn region(self, global: &GlobalListings<'_>) -> Result<Snapshot> {
        let aws = self.aws;
        let mut snapshot = self.begin().await?;
        // Without this listing no cluster can be called dead, so the others would only be more denials to report.
        let Some(listed) = self.fact_unless_locked(aws.cluster_names()).await? else {
            snapshot.region_lock = Some(RegionLock::Own);
            return Ok(snapshot);
        };
        let living: BTreeSet<String> = listed.items().iter().cloned().collect();
        let kinds: Vec<_> = OutsideKind::iter().filter(|kind| !GlobalListings::has(*kind)).collect();
        let (balancers, target_groups, groups, enis, instances, profiles, accelerators, ()) = try_join!(
            self.fact(tagged_balancers(aws)),
            self.fact(tagged_target_groups(aws)),
            self.fact(aws.security_groups(Filter::everything())),
            self.fact(aws.enis(Filter::everything())),
            self.fact(aws.instances(Filter::everything())),
            Box::pin(global.instance_profiles(&living)),
            Box::pin(global.accelerators()),
            self.add_outside_vpc(&mut snapshot.outside_vpc, &kinds, Wanted::AllBut(&living)),
        )?;
        let gaps = [
            listed.gap(),
            balancers.gap(),
            target_groups.gap(),
            groups.gap(),
            enis.gap(),
            instances.gap(),
        ];
        snapshot.regional_gaps = gaps.into_iter().flatten().cloned().collect();

        let mut networks = BTreeMap::new();
        spread(
            balancers,
            &mut networks,
            |balancer| &balancer.vpc_id,
            |network| &mut network.load_balancers,
        );
        spread(
            target_groups,
            &mut networks,
            |group| &group.vpc_id,
            |network| &mut network.target_groups,
        );
        spread(
            groups,
            &mut networks,
            |group| &group.vpc_id,
            |network| &mut network.security_groups,
        );
        spread(enis, &mut networks, |eni| &eni.vpc_id, |network| &mut network.enis);
        spread(
            instances.clone(),
            &mut networks,
            |instance| &instance.vpc_id,
            |network| &mut network.instances,
        );
        let by_id: BTreeMap<&String, _> = instances
            .items()
            .iter()
            .map(|instance| (&instance.id, instance))
            .collect();
        for network in networks.values_mut() {
            let unlisted = teardown::unlisted_instances(network);
            if let Fact::Known(own) = &mut network.instances {
                own.extend(unlisted.iter().filter_map(|id| by_id.get(id).copied().cloned()));
            }
        }
        snapshot.networks = networks.into_iter().map(|(id, network)| (id, Some(network))).collect();
        snapshot.outside_vpc.instances = instances;
        snapshot.outside_vpc.instance_profiles = profiles;
        match accelerators {
            Some(listing) => snapshot.outside_vpc.accelerators = listing,
            None => snapshot.region_lock = Some(RegionLock::OfAccelerators),
        }
        self.add_stack_resources(&mut snapshot, &listed).await?;
        self.add_clusters(&mut snapshot, listed).await?;
        snapshot.names_with_scaling_groups = self.names_with_scaling_groups(&snapshot).await?;
        Ok(snapshot)
    }

    /// A live cluster is described only if its name also occurs in a VPC that lacks its control plane.
    async fn add_clusters(self, snapshot: &mut Snapshot, listed: Fact<Vec<String>>) -> Result<()> {
        let mut to_describe: BTreeSet<String> = BTreeSet::new();
        for network in snapshot.networks.values().flatten() {
            let census = Census::of(network);
            let without_control_plane = census.names.iter().filter(|name| !census.has_control_plane(name));
            to_describe.extend(
                without_control_plane
                    .filter(|name| listed.items().contains(name))
                    .cloned(),
            );
        }
        for name in orphans::names_in(snapshot) {
            let cluster = listed.clone().map(|listed| {
                listed.contains(&name).then(|| Cluster {
                    name: name.clone(),
                    ..Cluster::default()
                })
            });
            snapshot.clusters.insert(name, cluster);
        }
        snapshot.clusters.extend(self.clusters(to_describe).await?);
        Ok(())
    }
}

/// Sorts a region's listing into its VPCs.
fn spread<T>(
    listing: Fact<Vec<T>>,
    networks: &mut BTreeMap<String, Network>,
    vpc_id: fn(&T) -> &String,
    field: fn(&mut Network) -> &mut Fact<Vec<T>>,
) {
    let Fact::Known(items) = listing else { return };
    for item in items.into_iter().filter(|item| !vpc_id(item).is_empty()) {
        let id = vpc_id(&item);
        let network = networks.entry(id.clone()).or_insert_with(|| Network {
            id: id.clone(),
            ..Network::default()
        });
        match field(network) {
            Fact::Known(own) => own.push(item),
            unread => *unread = vec![item].into(),
        }
    }
}

async fn tagged_balancers(aws: &Aws) -> Result<Vec<LoadBalancer>> {
    let all = aws.load_balancers().await?;
    let tags = aws
        .balancing_tags(all.iter().map(|balancer| balancer.id.clone()).collect())
        .await?;
    Ok(attach_to_balancers(all, tags))
}

async fn tagged_target_groups(aws: &Aws) -> Result<Vec<TargetGroup>> {
    let all = aws.target_groups().await?;
    let tags = aws
        .balancing_tags(all.iter().map(|group| group.arn.clone()).collect())
        .await?;
    Ok(attach_to_target_groups(all, tags))
}

/// A deleted cluster no longer says where it was, but what it left does.
pub async fn vpcs_with_traces_of(aws: &Aws, name: &str) -> Result<BTreeSet<String>> {
    let by_key = || Filter::new("tag-key", [marks::cluster_tag(name)]);
    let by_value = |key: &str| Filter::new(&format!("tag:{key}"), [name]);
    let of_groups = [
        by_key(),
        by_value(marks::CONTROLLER_CLUSTER),
        by_value(marks::AUTO_MODE_CLUSTER),
        by_value(marks::EKS_CLUSTER),
    ];
    let (groups, enis, instances, balancers, target_groups) = try_join!(
        try_join_all(of_groups.map(|filter| aws.security_groups(filter))),
        try_join_all([by_key(), by_value(marks::CNI_CLUSTER)].map(|filter| aws.enis(filter))),
        aws.instances(by_key()),
        tagged_balancers(aws),
        tagged_target_groups(aws),
    )?;

    let mut vpc_ids: BTreeSet<String> = BTreeSet::new();
    vpc_ids.extend(groups.into_iter().flatten().map(|group| group.vpc_id));
    vpc_ids.extend(enis.into_iter().flatten().map(|eni| eni.vpc_id));
    vpc_ids.extend(instances.into_iter().map(|instance| instance.vpc_id));
    // ELB cannot filter by tag, so its listings hold those of every cluster.
    for balancer in balancers {
        if marks::claims(&balancer.tags).contains(name) {
            vpc_ids.insert(balancer.vpc_id);
        }
    }
    for group in target_groups {
        if marks::claims(&group.tags).contains(name) {
            vpc_ids.insert(group.vpc_id);
        }
    }
    vpc_ids.retain(|id| !id.is_empty());
    Ok(vpc_ids)
}

/// The VPCs in which something carries one of the names.
pub async fn traces_of(aws: &Aws, names: BTreeSet<String>) -> Result<Snapshot> {
    let reader = Reader::strict(aws);
    let mut snapshot = reader.begin().await?;
    for name in &names {
        for vpc_id in vpcs_with_traces_of(aws, name).await? {
            // Deletion protection and targets are left for the sweep itself to read.
            let mut vpc = VpcReader::new(reader, &vpc_id, &Default::default(), Some(BTreeSet::new()));
            snapshot.networks.insert(vpc_id, Some(vpc.read(|_| false).await?));
        }
    }
    Ok(snapshot)
}
