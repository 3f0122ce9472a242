//! Whether a state's destroy will finish.
//!
//! A stranger is something that Terraform does not manage, and that holds something which it does. The hooks' own
//! planners say which strangers they would delete, given the account as the destroy will leave it to them. The state's
//! dependencies say whether that is in time.

mod clusters;
mod deleters;
mod eni_types;
mod fates;
mod hooks;
mod objects;
mod outside_vpc;
mod owners;
mod projection;
mod stack;
mod strangers;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::hooks::Hooks;
use self::projection::Projection;
use crate::base::fact::{Fact, Gap};
use crate::eni_owner::Owner;
use crate::kinds::ResourceKind;
use crate::kinds::proof::Proof;
use crate::kinds::vpc::PartKind;
use crate::snapshot::{Located, Network, Snapshot};
use crate::teardown::Entry;
use crate::terraform::state::StateResource;
use crate::why::{Finding, Subject, SubjectKind};

pub use self::stack::Stack;

#[derive(Debug, Default)]
pub struct Forecast {
    /// How many of the state's resources can be blocked.
    pub blockable: usize,
    pub hooks: Vec<HookOutlook>,
    pub strangers: Vec<Stranger>,
    pub unchecked: BTreeSet<Unchecked>,
    /// The Kubernetes resources whose terminating objects may not be listed. They do not change the status.
    pub denied_kinds: BTreeSet<String>,
}

impl Forecast {
    pub fn status(&self) -> Finding {
        let stays = |stranger: &Stranger| matches!(stranger.fate, Fate::Stays(_));
        if self.strangers.iter().any(stays) || self.hooks.iter().any(|hook| hook.fails) {
            Finding::Blocked
        } else if self.unchecked.is_empty() {
            Finding::Clear
        } else {
            Finding::Incomplete
        }
    }

    /// A load balancer is found once for its certificate and once for its subnets. It must go in time for both.
    fn add(&mut self, stranger: Stranger) {
        let is_same = |known: &Stranger| known.id == stranger.id && known.what == stranger.what;
        let Some(position) = self.strangers.iter().position(is_same) else {
            self.strangers.push(stranger);
            return;
        };
        let known = &mut self.strangers[position];
        known.holds.extend(stranger.holds);
        match (&mut known.fate, stranger.fate) {
            (Fate::Stays(changes), Fate::Stays(more)) => changes.extend(more),
            (fate, Fate::Stays(changes)) => *fate = Fate::Stays(changes),
            _ => {}
        }
    }
}

#[derive(Debug)]
pub struct HookOutlook {
    pub address: String,
    /// Why it will not do its work.
    pub troubles: Vec<Trouble>,
    /// It fails the destroy. A hook that only does nothing leaves that to the strangers.
    pub fails: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Trouble {
    Disabled,
    Tainted,
    /// The resource at this address waits for the hook, which waits for its deletion.
    DependsOn(String),
    /// It waits for the cluster of this name, which the state lacks.
    AwaitsOtherCluster(String),
    Refuses(Box<Entry>),
    /// It waits for a security group that stays in use.
    AwaitsGroup(Box<Entry>),
    /// pre-destroy waits for the node group or Fargate profile of this name, which the state lacks.
    AwaitsOtherCompute(String),
    /// pre-destroy cannot tell this cluster's destroy from a change to it.
    NoProof,
}

#[derive(Debug)]
pub struct Stranger {
    pub what: What,
    pub id: String,
    pub proof: Option<Proof>,
    /// The addresses of what it holds.
    pub holds: BTreeSet<String>,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq)]
pub enum What {
    Resource(ResourceKind),
    /// It is known only by its ENI.
    EniOf(Owner),
    Subnet,
    RouteTable,
    Endpoint,
    Part(PartKind),
    /// Its ID is that of the group or the peered VPC that has it.
    Rule,
    Capability,
    /// A Kubernetes object of this kind, which unmoor knows nothing about.
    OtherObject(String),
    /// A metrics API that does not answer.
    DeadApi,
    CertificateUser,
    DeletionProtection,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fate {
    /// By the hook at this address, in time.
    Removed(String),
    GoesByItself,
    /// Its ENI does not name it, and fits the resource at this address.
    PresumedTerraforms(String),
    /// Until all of these are done.
    Stays(BTreeSet<Change>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    AddCleanup,
    /// The hook at this address has a [`Trouble`].
    MendHook(String),
    /// The resource at this address does not wait for the sweep.
    AddToNetwork(String),
    AddDnsRecords,
    /// The resource at this address must go before the cluster, and the sweep comes after.
    AddPreDestroy(String),
    /// Likewise, and pre-destroy would not remove what holds it.
    FreeFromCluster(String),
    DeleteUnmanaged,
    TurnOffProtection,
    RemoveFinalizers(Vec<String>),
    /// A NodePool's nodes hold their node class, and Terraform does not delete the pool before that.
    DeletePoolFirst,
    AllowEviction,
    /// No hook removes it. The entry has the planner's reason, if it gives one.
    RemoveByHand(Option<Box<Entry>>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unchecked {
    Read(Gap),
    /// The state has resources in this account, which is not the one that was read.
    OtherAccount(String),
    /// AWS lacks the resource at this address, and nothing shows that the account is the right one.
    Missing(String),
    ApiServer {
        cluster: String,
        error: String,
    },
    /// The state has Kubernetes objects, and no cluster that lives.
    ObjectsWithoutCluster,
}

/// There must be a snapshot for each of [`Stack::regions`].
pub fn forecast(stack: &Stack, snapshots: &[Snapshot]) -> Forecast {
    let mut forecast = Forecast {
        blockable: stack.blockable().count(),
        ..Forecast::default()
    };
    for region in stack.regions().into_iter().flatten() {
        if !snapshots.iter().any(|snapshot| snapshot.region == region) {
            forecast.unchecked.insert(Unchecked::Read(Gap::NotRead));
        }
    }
    let mut has_cluster = false;
    for snapshot in snapshots {
        let stack = &stack.at(&snapshot.region);
        let projection = Projection::of(stack, snapshot);
        let hooks = Hooks::plan(stack, snapshot, &projection, &mut forecast);
        let mut region = Region {
            stack,
            snapshot,
            projection: &projection,
            hooks: &hooks,
            forecast: &mut forecast,
        };
        region.check_all();
        has_cluster |= !stack.living_clusters(snapshot).is_empty();
        let others = stack.other_accounts(&snapshot.account);
        forecast
            .unchecked
            .extend(others.into_iter().map(Unchecked::OtherAccount));
    }
    if stack.has_kubernetes_objects() && !has_cluster {
        forecast.unchecked.insert(Unchecked::ObjectsWithoutCluster);
    }
    forecast
}

/// Adds one region's part to the forecast.
struct Region<'a, 'f> {
    stack: &'a Stack,
    snapshot: &'a Snapshot,
    projection: &'a Projection<'a>,
    hooks: &'a Hooks<'a>,
    forecast: &'f mut Forecast,
}

impl<'a> Region<'a, '_> {
    fn check_all(&mut self) {
        let (stack, snapshot, projection) = (self.stack, self.snapshot, self.projection);
        for (resource, subject) in stack.blockable_in(&snapshot.account) {
            if let Err(gap) = self.check(resource, &subject) {
                self.note_gap(&gap);
            }
        }
        for subject in stack.subjects(&snapshot.account) {
            match snapshot.subjects.get(&subject.key()) {
                Some(Fact::Known(_)) => {}
                Some(Fact::Unknown(gap)) => self.note_gap(gap),
                None => self.note_gap(&Gap::NotRead),
            }
        }
        for gap in snapshot.clusters.values().filter_map(Fact::gap) {
            self.note_gap(gap);
        }
        for network in projection.without_clusters.networks.values().flatten() {
            self.note_gaps_in(network);
            // Without the load balancers, for example, each one's ENIs would seem to be on their way out.
            if network.require_whole().is_ok() {
                self.check_network(network);
            }
        }
    }

    /// What is in a VPC is checked with its network.
    fn check(&mut self, resource: &'a StateResource, subject: &Subject) -> Result<(), Gap> {
        let snapshot = self.snapshot;
        if subject.kind == SubjectKind::Cluster {
            return match snapshot.cluster(&subject.id)? {
                Some(cluster) => self.check_cluster(resource, cluster),
                None => {
                    self.note_missing(resource);
                    Ok(())
                }
            };
        }
        match snapshot.subjects.get(&subject.key()).ok_or(Gap::NotRead)?.get()? {
            None => self.note_missing(resource),
            Some(Located::HostedZone(records)) => self.check_zone(resource, records),
            Some(Located::Certificate(users, balancers)) => self.check_certificate(resource, users, balancers),
            Some(Located::SecurityGroup(_, peers)) => self.check_peered_rules(resource, peers.get()?),
            Some(_) => {}
        }
        Ok(())
    }

    /// A destroy passes over what is already gone. But in the wrong account, everything seems so.
    fn note_missing(&mut self, resource: &StateResource) {
        if !self.stack.is_surely_in(resource, &self.snapshot.account) {
            let missing = Unchecked::Missing(resource.address.clone());
            self.forecast.unchecked.insert(missing);
        }
    }

    fn note_gap(&mut self, gap: &Gap) {
        self.forecast.unchecked.insert(Unchecked::Read(gap.clone()));
    }

    fn note_gaps_in(&mut self, network: &Network) {
        let mut gaps = vec![
            network.load_balancers.gap(),
            network.target_groups.gap(),
            network.security_groups.gap(),
            network.enis.gap(),
            network.instances.gap(),
            network.protected.gap(),
            network.endpoint_services.gap(),
            network.targets.gap(),
        ];
        let contents = &network.contents;
        if self.stack.find(&network.id).is_some() {
            gaps.extend([
                contents.subnets.gap(),
                contents.route_tables.gap(),
                contents.endpoints.gap(),
            ]);
            gaps.extend(contents.parts.values().map(Fact::gap));
        }
        let about_owners = [
            network.endpoints.gap(),
            network.functions.gap(),
            network.auto_scaling_groups.gap(),
            network.vpc_links.gap(),
        ];
        gaps.extend(about_owners.into_iter().filter(|gap| *gap != Some(&Gap::NotRead)));
        for gap in gaps.into_iter().flatten() {
            self.note_gap(gap);
        }
    }

    fn add(&mut self, what: What, id: &str, held: &StateResource, fate: Fate) {
        self.forecast.add(Stranger {
            what,
            id: id.into(),
            proof: None,
            holds: [held.address.clone()].into(),
            fate,
        });
    }
}

impl Fate {
    fn until(change: Change) -> Self {
        Self::Stays([change].into())
    }

    fn by_hand() -> Self {
        Self::until(Change::RemoveByHand(None))
    }
}
