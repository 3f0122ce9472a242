//! What eksctl or CloudFormation made for a cluster that is gone. It is listed and priced, and never deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Orphan, Query};
use crate::base::tags::Tags;
use crate::guard::liveness::{Basis, Census, Doubt, Liveness};
use crate::guard::{Condition, Guard, Keep, Mandate, Ruling};
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::stack::{NAT_GATEWAY_MONTHLY_PRICE, cluster_of_resource, cluster_of_stack};
use crate::kinds::vpc::PartKind;
use crate::kinds::{Created, marks, proof};
use crate::remedy::Remedy;
use crate::snapshot::Snapshot;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemnantKind {
    Instance,
    NatGateway,
    Vpc,
    Stack,
}

#[derive(Debug, Clone)]
pub struct Remnant {
    pub kind: RemnantKind,
    pub id: String,
    pub vpc_id: Option<String>,
    /// The stack that made it, if its tags say.
    pub stack: Option<String>,
    /// `None` if the price is not known.
    pub monthly: Option<f64>,
    created: Created,
    auto_scaling_group: Option<String>,
}

/// Those of one cluster.
#[derive(Debug, Clone)]
pub struct Remains {
    pub name: String,
    pub region: String,
    pub remnants: Vec<Remnant>,
    pub doubt: Option<Doubt>,
    /// In the order in which to run them. None is allowed, so each is printed as a comment.
    pub commands: Vec<Ruling>,
}

impl Remains {
    pub fn monthly(&self) -> f64 {
        let prices = self.remnants.iter().filter_map(|remnant| remnant.monthly);
        prices.fold(0.0, |sum, price| sum + price)
    }

    pub fn unpriced(&self) -> usize {
        self.remnants.iter().filter(|remnant| remnant.monthly.is_none()).count()
    }
}

impl Remnant {
    /// One that costs nothing.
    fn new(kind: RemnantKind, id: &str, vpc_id: Option<&String>, tags: &Tags) -> Self {
        Self {
            kind,
            id: id.into(),
            vpc_id: vpc_id.cloned(),
            stack: tags.get(marks::STACK_NAME).map(str::to_owned),
            monthly: Some(0.0),
            created: None,
            auto_scaling_group: tags.get(marks::AUTO_SCALING_GROUP).map(str::to_owned),
        }
    }

    /// For one that no stack will take along.
    fn removal(&self) -> Option<Remedy> {
        let id = self.id.clone();
        match (self.kind, &self.auto_scaling_group) {
            // Its group would replace it.
            (RemnantKind::Instance, Some(group)) => Some(Remedy::DeleteAutoScalingGroup(group.clone())),
            (RemnantKind::Instance, None) => Some(Remedy::TerminateInstance(id)),
            (RemnantKind::NatGateway, _) => Some(Remedy::DeletePart {
                kind: PartKind::NatGateway,
                id,
            }),
            (RemnantKind::Vpc | RemnantKind::Stack, _) => None,
        }
    }
}

/// The clusters that something of eksctl's or CloudFormation's names.
pub fn names_in(snapshot: &Snapshot) -> BTreeSet<String> {
    let names = remnants(snapshot, &Keep::default()).into_keys();
    names.map(str::to_owned).collect()
}

/// `orphans` are those of the same region. A doubt about one of them holds for its remains too.
pub(super) fn remains(snapshot: &Snapshot, query: &Query, keep: &Keep, orphans: &[Orphan]) -> Vec<Remains> {
    let mut by_name = remnants(snapshot, keep);
    // Without both listings nothing shows whether a cluster lives. The scan reports the gap.
    let Some(instances) = snapshot.outside_vpc.instances.known() else {
        return Vec::new();
    };
    by_name.retain(|name, remnants| {
        let newest = remnants.iter().filter_map(|remnant| remnant.created).max();
        let age = newest.map(|created| Duration::from_millis(snapshot.taken.saturating_sub(created)));
        matches!(snapshot.cluster(name), Ok(None)) && !is_being_created(name, snapshot) && query.admits(name, age)
    });
    let outside_eks = clusters_of_other_nodes(instances);
    let mut all = Vec::new();
    for (name, remnants) in by_name {
        let orphan = orphans.iter().find(|orphan| orphan.name == name);
        let doubt = doubt_in_vpcs(name, &remnants, snapshot)
            .or_else(|| outside_eks.contains(name).then_some(Doubt::NodesRun))
            .or_else(|| orphan?.doubt.clone())
            .or_else(|| query.doubts_age(remnants.iter().any(|remnant| remnant.created.is_some())));
        let mut remains = Remains {
            name: name.into(),
            region: snapshot.region.clone(),
            remnants,
            doubt,
            commands: Vec::new(),
        };
        remains.commands = commands(&remains, snapshot, keep);
        all.push(remains);
    }
    all
}

/// By the cluster's name, without what is kept.
fn remnants<'a>(snapshot: &'a Snapshot, keep: &Keep) -> BTreeMap<&'a str, Vec<Remnant>> {
    let listed = &snapshot.stack_resources;
    let mut kept_stacks = BTreeSet::new();
    for stack in &listed.stacks {
        if marks::is_kept(&stack.tags) || keep.names(&stack.name) {
            kept_stacks.insert(&stack.name);
        }
    }
    let mut by_name: BTreeMap<&str, Vec<Remnant>> = BTreeMap::new();
    let mut add = |cluster: Option<&'a str>, tags: &Tags, remnant: Remnant| {
        // A kept stack's NAT gateway would otherwise seem to have outlasted its stack, and get a command of its own.
        let is_in_kept_stack = remnant.stack.as_ref().is_some_and(|stack| kept_stacks.contains(stack));
        if let Some(name) = cluster
            && !is_in_kept_stack
            && !marks::is_kept(tags)
            && !keep.names(&remnant.id)
        {
            by_name.entry(name).or_default().push(remnant);
        }
    };
    for instance in snapshot.outside_vpc.instances.items() {
        // Karpenter's are the sweep's, whatever tags they were given.
        if !exists(instance) || instance.is_karpenters() {
            continue;
        }
        let remnant = Remnant {
            monthly: instance.monthly_price(),
            created: instance.created,
            ..Remnant::new(
                RemnantKind::Instance,
                &instance.id,
                Some(&instance.vpc_id),
                &instance.tags,
            )
        };
        add(cluster_of_resource(&instance.tags), &instance.tags, remnant);
    }
    for gateway in listed.nat_gateways.iter().filter(|gateway| !gateway.deleting) {
        let remnant = Remnant {
            monthly: Some(NAT_GATEWAY_MONTHLY_PRICE),
            ..Remnant::new(
                RemnantKind::NatGateway,
                &gateway.id,
                gateway.vpc_id.as_ref(),
                &gateway.tags,
            )
        };
        add(cluster_of_resource(&gateway.tags), &gateway.tags, remnant);
    }
    for (id, tags) in &listed.vpcs {
        add(
            cluster_of_resource(tags),
            tags,
            Remnant::new(RemnantKind::Vpc, id, Some(id), tags),
        );
    }
    for stack in listed.stacks.iter().filter(|stack| stack.status != "DELETE_COMPLETE") {
        let remnant = Remnant::new(RemnantKind::Stack, &stack.name, None, &stack.tags);
        add(cluster_of_stack(&stack.tags), &stack.tags, remnant);
    }
    by_name
}

fn exists(instance: &Instance) -> bool {
    matches!(instance.state, InstanceState::Running | InstanceState::Stopped)
}

/// eksctl's stack makes the VPC and the NAT gateway minutes before EKS lists the cluster.
fn is_being_created(name: &str, snapshot: &Snapshot) -> bool {
    let mut stacks = snapshot.stack_resources.stacks.iter();
    stacks.any(|stack| stack.status == "CREATE_IN_PROGRESS" && cluster_of_stack(&stack.tags) == Some(name))
}

/// The names under which nodes run that may be those of a cluster outside EKS. eksctl makes nodes only for EKS,
/// but anyone's stack can start a node.
fn clusters_of_other_nodes(instances: &[Instance]) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for instance in instances.iter().filter(|instance| exists(instance)) {
        let tags = &instance.tags;
        let is_for_eks = tags.has(marks::EKSCTL_CLUSTER)
            || marks::joined(tags).is_some()
            || proof::of_auto_mode_compute(tags).is_some();
        if !is_for_eks && !instance.is_karpenters() {
            names.extend(
                marks::claims(tags)
                    .into_iter()
                    .filter(|name| !marks::is_shared_with(tags, name)),
            );
        }
    }
    names
}

/// A successor is often made in the VPC of an eksctl cluster, and then needs that stack's NAT gateway.
fn doubt_in_vpcs(name: &str, remnants: &[Remnant], snapshot: &Snapshot) -> Option<Doubt> {
    let vpc_ids: BTreeSet<&String> = remnants.iter().filter_map(|remnant| remnant.vpc_id.as_ref()).collect();
    for vpc_id in vpc_ids {
        let Ok(Some(network)) = snapshot.network(vpc_id) else {
            continue;
        };
        let census = Census::of(network);
        if let Some(other) = census.running().find(|other| *other != name) {
            return Some(Doubt::SharesVpcWith(other.clone()));
        }
        if let Ok(Liveness::Doubtful(doubt @ Doubt::InAccount(_))) = census.liveness(name, Basis::Found, snapshot) {
            return Some(doubt);
        }
    }
    None
}

fn commands(remains: &Remains, snapshot: &Snapshot, keep: &Keep) -> Vec<Ruling> {
    let doubt = remains.doubt.clone().map(|doubt| match doubt {
        Doubt::SharesVpcWith(other) => Condition::ClusterLives(other),
        other => Condition::Doubt(other),
    });
    let judge = |remedy: Remedy, vpc_id: Option<&str>, caution: Condition| {
        let network = vpc_id.and_then(|id| snapshot.network(id).ok().flatten());
        let advice = Mandate::Advice {
            doomed: BTreeSet::new(),
        };
        let ruling = Guard::new(snapshot, network, keep, advice).judge(remedy);
        ruling.only_if(Some(doubt.as_ref().unwrap_or(&caution)))
    };
    let mut stacks: Vec<&String> = remains
        .remnants
        .iter()
        .filter(|remnant| remnant.kind == RemnantKind::Stack)
        .map(|remnant| &remnant.id)
        .collect();
    // The other stacks import what the cluster's own exports, and CloudFormation will not delete it before them.
    let clusters_own = format!("eksctl-{}-cluster", remains.name);
    stacks.sort_by_key(|stack| (**stack == clusters_own, *stack));

    let mut commands = Vec::new();
    let mut removals = BTreeSet::new();
    for remnant in &remains.remnants {
        let goes_with_stack = remnant.stack.as_ref().is_some_and(|own| stacks.contains(&own));
        if let Some(removal) = remnant.removal().filter(|_| !goes_with_stack)
            && removals.insert(removal.clone())
        {
            commands.push(judge(removal, remnant.vpc_id.as_deref(), Condition::NothingNeedsIt));
        }
    }
    for stack in stacks {
        let (cluster, name) = (remains.name.clone(), stack.clone());
        if snapshot.stack_resources.protected_stacks.contains(stack) {
            let unprotection = Remedy::UnprotectStack {
                cluster: cluster.clone(),
                name: name.clone(),
            };
            commands.push(judge(unprotection, None, Condition::StackHoldsNothingElse));
        }
        commands.push(judge(
            Remedy::DeleteStack { cluster, name },
            None,
            Condition::StackHoldsNothingElse,
        ));
    }
    commands
}
