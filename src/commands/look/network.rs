//! Looks at one VPC, again and again.

use std::collections::{BTreeMap, BTreeSet};

use futures::{future::try_join_all, try_join};
use unmoor_core::base::error::Result;
use unmoor_core::decisions::{
    eni::{Owner, OwnerKind},
    teardown::{self, Questions, Refresh},
};
use unmoor_core::model::{
    Tags,
    balancing::{LoadBalancer, TargetGroup},
    fact::Fact,
    network::{Endpoints, Eni, Vpc},
    snapshot::Network,
};

use super::Reader;
use crate::gateways::aws::{Aws, Filter};

/// Up to this many load balancers and target groups, reading everything again costs less than a second.
const SMALL: usize = 24;

pub struct Survey<'a> {
    reader: Reader<'a>,
    /// The clusters whose load balancers matter; `None` means any.
    names: Option<BTreeSet<String>>,
    /// The latest look. The next one takes from it what it does not read again.
    earlier: Network,
    refresh: Refresh,
}

impl<'a> Survey<'a> {
    pub fn new(reader: Reader<'a>, id: &str, vpc: &Vpc, names: Option<BTreeSet<String>>) -> Self {
        let earlier = Network { id: id.into(), cidrs: vpc.cidrs.clone(), ..Network::default() };
        Self { reader, names, earlier, refresh: Refresh::All }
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

    /// Notes the load balancers that are here now. One that goes before the first look then counts as departed.
    pub async fn note_balancers(&mut self) -> Result<()> {
        self.earlier.departed = self.balancers(|_| false).await?;
        Ok(())
    }

    /// Everything but ELB.
    pub async fn compute(&self) -> Result<Network> {
        let mut network = self.listings().await?;
        self.add_unlisted_instances(&mut network).await?;
        Ok(network)
    }

    async fn listings(&self) -> Result<Network> {
        let (reader, Network { id, cidrs, .. }) = (self.reader, &self.earlier);
        let (security_groups, enis, instances) = try_join!(
            reader.fact(reader.aws.security_groups(Filter::vpc(id))),
            reader.fact(reader.aws.enis(Filter::vpc(id))),
            reader.fact(reader.aws.instances(Filter::vpc(id))),
        )?;
        Ok(Network { id: id.clone(), cidrs: cidrs.clone(), security_groups, enis, instances, ..Network::default() })
    }

    /// `is_distant` picks the load balancers of other VPCs that matter too.
    pub async fn look(&mut self, is_distant: impl Fn(&LoadBalancer) -> bool) -> Result<Network> {
        let reader = self.reader;
        let (mut network, balancers, groups) =
            try_join!(self.listings(), reader.fact(self.balancers(is_distant)), reader.fact(self.target_groups()))?;
        network.target_groups = groups;
        network.load_balancers = balancers.map(|all| {
            let (here, distant) = all.into_iter().partition(|balancer| balancer.vpc_id == network.id);
            network.distant = distant;
            here
        });
        self.add_details(&mut network).await?;
        self.add_unlisted_instances(&mut network).await?;

        let present: BTreeSet<&String> = network.load_balancers.items().iter().map(|balancer| &balancer.id).collect();
        let known = self.earlier.load_balancers.items().iter().chain(&self.earlier.departed);
        network.departed = known.filter(|balancer| !present.contains(&balancer.id)).cloned().collect();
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
        let earlier =
            self.earlier.load_balancers.items().iter().filter(|one| created.get(&one.id) == Some(&one.created));
        let mut tags = self.tags(created.keys().copied(), earlier.map(|one| (&one.id, &one.tags)).collect()).await?;
        Ok(all
            .into_iter()
            .filter_map(|balancer| Some(LoadBalancer { tags: tags.remove(&balancer.id)?, ..balancer }))
            .collect())
    }

    async fn target_groups(&self) -> Result<Vec<TargetGroup>> {
        let mut all = self.reader.aws.target_groups().await?;
        // A Lambda target group has no VPC, yet a load balancer here may forward to it.
        all.retain(|group| {
            group.vpc_id == self.earlier.id || (group.vpc_id.is_empty() && !group.load_balancer_arns.is_empty())
        });
        let earlier = self.earlier.target_groups.items().iter().map(|group| (&group.arn, &group.tags));
        let mut tags = self.tags(all.iter().map(|group| &group.arn), earlier.collect()).await?;
        Ok(all.into_iter().filter_map(|group| Some(TargetGroup { tags: tags.remove(&group.arn)?, ..group })).collect())
    }

    /// What no longer exists is left out.
    async fn tags(
        &self,
        ids: impl Iterator<Item = &String>,
        earlier: BTreeMap<&String, &Tags>,
    ) -> Result<BTreeMap<String, Tags>> {
        let (mut unread, mut tags) = (Vec::new(), BTreeMap::new());
        for id in ids {
            match earlier.get(id).filter(|_| !self.must_read(id) && !self.is_small()) {
                Some(known) => drop(tags.insert(id.clone(), (*known).clone())),
                None => unread.push(id.clone()),
            }
        }
        tags.extend(self.reader.aws.balancing_tags(unread).await?);
        Ok(tags)
    }

    /// Deletion protection, endpoint services and targets.
    async fn add_details(&self, network: &mut Network) -> Result<()> {
        let (reader, aws, earlier) = (self.reader, self.reader.aws, &self.earlier);
        let Questions { mut load_balancers, pools } = Questions::about(network, self.names.as_ref());
        if reader.on_failure != super::OnFailure::Fail {
            // `why` shows the locks of Terraform's load balancers too.
            load_balancers = network.load_balancers.items().iter().collect();
        }
        let seen_before: BTreeSet<&String> =
            Questions::about(earlier, self.names.as_ref()).load_balancers.iter().map(|one| &one.id).collect();

        // AWS enforces the protection itself, so an old reading can do no harm.
        let is_protected = async |balancer: &&LoadBalancer| {
            let id = &balancer.id;
            let protected =
                match earlier.protected.known().filter(|_| self.refresh != Refresh::All && seen_before.contains(id)) {
                    Some(known) => known.contains(id),
                    None => !balancer.is_classic() && aws.has_deletion_protection(id).await?,
                };
            Result::Ok(protected.then(|| id.clone()))
        };
        let known_targets = |pool: &String| earlier.targets.known()?.get(pool).filter(|_| !self.must_read(pool));
        let targets_of = async |pool: &&String| match known_targets(pool) {
            Some(known) => Result::Ok(((*pool).clone(), known.clone())),
            None => Ok(((*pool).clone(), aws.targets(pool).await?.unwrap_or_default())),
        };
        let services = async {
            let possible = load_balancers.iter().any(|balancer| balancer.can_back_endpoint_service());
            if possible { aws.endpoint_services().await } else { Ok(Vec::new()) }
        };
        let (protected, targets, endpoint_services) = try_join!(
            reader.fact(try_join_all(load_balancers.iter().map(is_protected))),
            reader.fact(try_join_all(pools.iter().map(targets_of))),
            reader.fact(services)
        )?;

        let ids = earlier
            .load_balancers
            .items()
            .iter()
            .map(|one| &one.id)
            .chain(earlier.target_groups.items().iter().map(|one| &one.arn));
        let carried_over = ids.filter(|id| !self.must_read(id)).cloned().collect();
        network.carried_over = carried_over;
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

    async fn add_unlisted_instances(&self, network: &mut Network) -> Result<()> {
        let unlisted = teardown::unlisted_instances(network);
        if let Fact::Known(listed) = &mut network.instances {
            match self.reader.fact(self.reader.aws.instances(Filter::new("instance-id", unlisted))).await? {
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
        Filter::new("vpc-id", enis.iter().filter(|eni| Owner::roughly(eni).kind == kind).map(|eni| &eni.vpc_id))
    };
    let (vpc, instance_connect) = try_join!(
        aws.vpc_endpoints(vpcs_with(OwnerKind::VpcEndpoint)),
        aws.instance_connect_endpoints(vpcs_with(OwnerKind::InstanceConnect))
    )?;
    Ok(Endpoints { vpc, instance_connect })
}
