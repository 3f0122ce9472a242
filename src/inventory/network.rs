//! Reads one VPC, again and again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::try_join_all;
use futures::try_join;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::base::tags::Tags;
use unmoor_core::eni_owner::{Owner, OwnerKind};
use unmoor_core::kinds::eni::Eni;
use unmoor_core::kinds::load_balancer::LoadBalancer;
use unmoor_core::kinds::target_group::{Target, TargetGroup};
use unmoor_core::kinds::vpc::{Endpoints, Vpc};
use unmoor_core::snapshot::Network;
use unmoor_core::teardown::{self, Questions, Refresh};

use super::reader::Reader;
use super::tags::{attach_to_balancers, attach_to_target_groups};
use crate::gateways::aws::{Aws, Filter};

/// Up to this many load balancers and target groups, reading everything again costs less than a second.
const SMALL: usize = 24;

pub struct VpcReader<'a> {
    reader: Reader<'a>,
    /// The clusters whose load balancers matter; `None` means any.
    names: Option<BTreeSet<String>>,
    /// The latest reading. The next one takes from it what it does not read again.
    earlier: Network,
    refresh: Refresh,
    /// Reads the deletion protection of every load balancer, Terraform's too.
    pub reads_all_locks: bool,
}

impl<'a> VpcReader<'a> {
    pub fn new(reader: Reader<'a>, id: &str, vpc: &Vpc, names: Option<BTreeSet<String>>) -> Self {
        let earlier = Network {
            id: id.into(),
            cidrs: vpc.cidrs.clone(),
            ..Network::default()
        };
        Self {
            reader,
            names,
            earlier,
            refresh: Refresh::All,
            reads_all_locks: false,
        }
    }

    /// `busy`: unmoor is deleting, or about to. Otherwise it only watches, and leaves ELB's rate to others.
    pub fn prepare(&mut self, refresh: Refresh, busy: bool) {
        self.refresh = if busy && self.is_small() { Refresh::All } else { refresh };
        self.reader.aws.set_polling(!busy);
    }

    fn is_small(&self) -> bool {
        self.earlier.load_balancers.items().len() + self.earlier.target_groups.items().len() <= SMALL
    }

    fn must_read(&self, id: &str) -> bool {
        match &self.refresh {
            Refresh::All => true,
            Refresh::Only(ids) => ids.contains(id),
        }
    }

    /// What is here without its details. It may go, or lose a tag, before the first step.
    /// A load balancer that goes then counts as departed.
    pub async fn first_reading(&mut self) -> Result<Network> {
        let (network, balancers, groups) = try_join!(self.listings(), self.balancers(|_| false), self.target_groups())?;
        self.earlier.departed = balancers.clone();
        Ok(Network {
            load_balancers: balancers.into(),
            target_groups: groups.into(),
            ..network
        })
    }

    /// Everything but ELB.
    pub async fn compute(&self) -> Result<Network> {
        let mut network = self.listings().await?;
        self.add_unlisted_instances(&mut network).await?;
        Ok(network)
    }

    async fn listings(&self) -> Result<Network> {
        let reader = self.reader;
        let Network { id, cidrs, .. } = &self.earlier;
        let (security_groups, enis, instances) = try_join!(
            reader.fact(reader.aws.security_groups(Filter::vpc(id))),
            reader.fact(reader.aws.enis(Filter::vpc(id))),
            reader.fact(reader.aws.instances(Filter::vpc(id))),
        )?;
        Ok(Network {
            id: id.clone(),
            cidrs: cidrs.clone(),
            security_groups,
            enis,
            instances,
            ..Network::default()
        })
    }

    /// `is_distant` picks the load balancers of other VPCs that matter too.
    pub async fn read(&mut self, is_distant: impl Fn(&LoadBalancer) -> bool) -> Result<Network> {
        let reader = self.reader;
        let (mut network, balancers, groups) = try_join!(
            self.listings(),
            reader.fact(self.balancers(is_distant)),
            reader.fact(self.target_groups())
        )?;
        network.target_groups = groups;
        network.load_balancers = balancers.map(|all| {
            let (here, distant) = all.into_iter().partition(|balancer| balancer.vpc_id == network.id);
            network.distant = distant;
            here
        });
        self.add_details(&mut network).await?;
        self.add_unlisted_instances(&mut network).await?;

        let present: BTreeSet<&String> = network
            .load_balancers
            .items()
            .iter()
            .map(|balancer| &balancer.id)
            .collect();
        let known = self.earlier.load_balancers.items().iter().chain(&self.earlier.departed);
        network.departed = known
            .filter(|balancer| !present.contains(&balancer.id))
            .cloned()
            .collect();
        self.earlier = Network {
            enis: Fact::default(),
            instances: Fact::default(),
            security_groups: Fact::default(),
            ..network.clone()
        };
        Ok(network)
    }

    async fn balancers(&self, is_distant: impl Fn(&LoadBalancer) -> bool) -> Result<Vec<LoadBalancer>> {
        let mut all = self.reader.aws.load_balancers().await?;
        all.retain(|balancer| balancer.vpc_id == self.earlier.id || is_distant(balancer));
        // A Classic load balancer can come back under its name, with other tags.
        let created: BTreeMap<_, _> = all.iter().map(|balancer| (&balancer.id, balancer.created)).collect();
        let mut earlier = BTreeMap::new();
        for balancer in self.earlier.load_balancers.items() {
            if created.get(&balancer.id) == Some(&balancer.created) {
                earlier.insert(&balancer.id, &balancer.tags);
            }
        }
        let tags = self.tags(created.keys().copied(), earlier).await?;
        Ok(attach_to_balancers(all, tags))
    }

    async fn target_groups(&self) -> Result<Vec<TargetGroup>> {
        let mut all = self.reader.aws.target_groups().await?;
        // A Lambda target group has no VPC, yet a load balancer here may forward to it.
        all.retain(|group| {
            group.vpc_id == self.earlier.id || (group.vpc_id.is_empty() && !group.load_balancer_arns.is_empty())
        });
        let earlier = self
            .earlier
            .target_groups
            .items()
            .iter()
            .map(|group| (&group.arn, &group.tags));
        let tags = self.tags(all.iter().map(|group| &group.arn), earlier.collect()).await?;
        Ok(attach_to_target_groups(all, tags))
    }

    /// What no longer exists is left out.
    async fn tags(
        &self,
        ids: impl Iterator<Item = &String>,
        earlier: BTreeMap<&String, &Tags>,
    ) -> Result<BTreeMap<String, Tags>> {
        let mut unread = Vec::new();
        let mut tags = BTreeMap::new();
        for id in ids {
            match earlier.get(id) {
                Some(&known) if !self.must_read(id) && !self.is_small() => {
                    tags.insert(id.clone(), known.clone());
                }
                _ => unread.push(id.clone()),
            }
        }
        tags.extend(self.reader.aws.balancing_tags(unread).await?);
        Ok(tags)
    }

    /// Deletion protection, endpoint services and targets.
    async fn add_details(&self, network: &mut Network) -> Result<()> {
        let reader = self.reader;
        let aws = self.reader.aws;
        let earlier = &self.earlier;
        let Questions {
            mut load_balancers,
            pools,
        } = Questions::about(network, self.names.as_ref());
        if self.reads_all_locks {
            load_balancers = network.load_balancers.items().iter().collect();
        }
        let seen_before: BTreeSet<&String> = Questions::about(earlier, self.names.as_ref())
            .load_balancers
            .iter()
            .map(|balancer| &balancer.id)
            .collect();

        let protections = load_balancers
            .iter()
            .map(|balancer| self.id_if_protected(balancer, &seen_before));
        let services = async {
            let possible = load_balancers
                .iter()
                .any(|balancer| balancer.can_back_endpoint_service());
            if possible {
                aws.endpoint_services().await
            } else {
                Ok(Vec::new())
            }
        };
        let (protected, targets, endpoint_services) = try_join!(
            reader.fact(try_join_all(protections)),
            reader.fact(try_join_all(pools.iter().map(|pool| self.targets_of(pool)))),
            reader.fact(services)
        )?;

        let balancer_ids = earlier.load_balancers.items().iter().map(|balancer| &balancer.id);
        let group_arns = earlier.target_groups.items().iter().map(|group| &group.arn);
        network.carried_over = balancer_ids
            .chain(group_arns)
            .filter(|id| !self.must_read(id))
            .cloned()
            .collect();
        network.protected = match network.load_balancers.gap() {
            Some(gap) => Fact::Unknown(gap.clone()),
            None => protected.map(|ids| ids.into_iter().flatten().collect()),
        };
        network.targets = match network.target_groups.gap() {
            Some(gap) => Fact::Unknown(gap.clone()),
            None => targets.map(BTreeMap::from_iter),
        };
        network.endpoint_services = endpoint_services;
        Ok(())
    }

    /// AWS enforces deletion protection itself, so an old reading of it can do no harm.
    async fn id_if_protected(
        &self,
        balancer: &LoadBalancer,
        seen_before: &BTreeSet<&String>,
    ) -> Result<Option<String>> {
        let id = &balancer.id;
        let is_protected = match self.earlier.protected.known() {
            Some(known) if self.refresh != Refresh::All && seen_before.contains(id) => known.contains(id),
            _ => !balancer.is_classic() && self.reader.aws.has_deletion_protection(id).await?,
        };
        Ok(is_protected.then(|| id.clone()))
    }

    /// A pool is a target group or a Classic load balancer.
    async fn targets_of(&self, pool: &str) -> Result<(String, Vec<Target>)> {
        let targets = match self.earlier.targets.known().and_then(|known| known.get(pool)) {
            Some(known) if !self.must_read(pool) => known.clone(),
            _ => self.reader.aws.targets(pool).await?.unwrap_or_default(),
        };
        Ok((pool.to_owned(), targets))
    }

    async fn add_unlisted_instances(&self, network: &mut Network) -> Result<()> {
        let unlisted = teardown::unlisted_instances(network);
        if let Fact::Known(listed) = &mut network.instances {
            match self
                .reader
                .fact(self.reader.aws.instances(Filter::new("instance-id", unlisted)))
                .await?
            {
                Fact::Known(more) => listed.extend(more),
                unknown => network.instances = unknown,
            }
        }
        Ok(())
    }
}

/// Makes no call unless one of the ENIs is an endpoint's.
pub async fn endpoints_behind(aws: &Aws, enis: &[Eni]) -> Result<Endpoints> {
    let vpcs_with = |kind: OwnerKind| {
        Filter::new(
            "vpc-id",
            enis.iter()
                .filter(|eni| Owner::roughly(eni).kind == kind)
                .map(|eni| &eni.vpc_id),
        )
    };
    let (vpc, instance_connect) = try_join!(
        aws.vpc_endpoints(vpcs_with(OwnerKind::VpcEndpoint)),
        aws.instance_connect_endpoints(vpcs_with(OwnerKind::InstanceConnect))
    )?;
    Ok(Endpoints { vpc, instance_connect })
}

/// `None` if the VPC is known to be gone.
pub async fn find_vpc(aws: &Aws, id: &str) -> Result<Option<Vpc>> {
    let (_, vpc) = try_join!(aws.identity(), aws.vpc(id))?;
    // One empty listing must not end the job before it starts.
    let vpc = if vpc.is_some() { vpc } else { aws.vpc(id).await? };
    if vpc.is_none() {
        aws.accept_missing(id)?;
    }
    Ok(vpc)
}

/// Whether the VPC shows within `lag`.
pub async fn vpc_appears(aws: &Aws, id: &str, lag: Duration) -> Result<bool> {
    Ok(aws
        .waiter()
        .settle(lag, async || aws.vpc(id).await, Option::is_some)
        .await?
        .is_some())
}
