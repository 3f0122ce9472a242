//! The part of a state that a forecast needs. A saved snapshot holds it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::deleters::is_kubernetes;
use super::eni_types;
use crate::base::ids::{self, Arn};
use crate::guard::{Keep, unmatched};
use crate::kinds::Also;
use crate::kinds::cluster::Cluster;
use crate::kinds::outside_vpc::volumes;
use crate::kinds::security_group::Reference;
use crate::snapshot::Snapshot;
use crate::terraform::address;
use crate::terraform::state::{self, HookSettings, StateResource};
use crate::why::{Subject, SubjectKind};

pub(super) const CLUSTER: &str = "aws_eks_cluster";
pub(super) const ZONE: &str = "aws_route53_zone";
pub(super) const GROUP: &str = "aws_security_group";
pub(super) const CERTIFICATE: &str = "aws_acm_certificate";

const BLOCKABLE: [(&str, SubjectKind); 7] = [
    ("aws_vpc", SubjectKind::Vpc),
    ("aws_subnet", SubjectKind::Subnet),
    ("aws_internet_gateway", SubjectKind::InternetGateway),
    (GROUP, SubjectKind::SecurityGroup),
    (CLUSTER, SubjectKind::Cluster),
    (ZONE, SubjectKind::HostedZone),
    (CERTIFICATE, SubjectKind::Certificate),
];
/// How the types start that could be taken for strangers, besides the owners of ENIs.
const HOLDERS: [&str; 17] = [
    "aws_alb",
    "aws_api_gateway_domain_name",
    "aws_apigatewayv2_domain_name",
    "aws_autoscaling_group",
    "aws_cloudfront_distribution",
    "aws_cognito_user_pool_domain",
    "aws_egress_only_internet_gateway",
    "aws_eks_",
    "aws_instance",
    "aws_lb",
    "aws_network_acl",
    "aws_network_interface",
    "aws_route53_record",
    "aws_route_table",
    "aws_security_group_rule",
    "aws_vpc_",
    "aws_vpn_gateway",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stack {
    resources: Vec<StateResource>,
    /// Whether `--account-id` was given, and so was checked.
    account_confirmed: bool,
}

impl Stack {
    /// Drops every other resource. Some have a secret for an ID, as a `random_string` does.
    pub fn new(mut resources: Vec<StateResource>, account_confirmed: bool) -> Self {
        resources.retain(matters);
        let blocks: BTreeSet<String> = resources
            .iter()
            .map(|resource| address::without_keys(&resource.address))
            .collect();
        for resource in &mut resources {
            resource.dependencies.retain(|block| blocks.contains(block));
        }
        Self {
            resources,
            account_confirmed,
        }
    }

    /// Adds to every hook's `keep`, as `UNMOOR_KEEP` does in a destroy.
    pub fn keep_too(&mut self, keep: &Keep) {
        for hook in self.resources.iter_mut().filter_map(|resource| resource.hook.as_mut()) {
            hook.keep.extend(keep.given().cloned());
        }
    }

    /// Where to look. `None` stands for the user's default, if the state names no region.
    pub fn regions(&self) -> Vec<Option<&str>> {
        let named: BTreeSet<&str> = self.located().filter_map(region_of).collect();
        if named.is_empty() {
            return vec![None];
        }
        named.into_iter().map(Some).collect()
    }

    /// The stack without what is to be checked in other regions.
    pub fn at(&self, region: &str) -> Self {
        // A zone is in no region. Its records are judged where the load balancers are that they point at.
        let of_hooks = self.hooks().filter_map(|(hook, _)| region_of(hook));
        let of_clusters = self.of_kind(CLUSTER).filter_map(region_of);
        let home = of_hooks
            .chain(of_clusters)
            .chain(self.located().filter_map(region_of))
            .next();

        let mut here = self.clone();
        here.resources
            .retain(|resource| !is_located(resource) || region_of(resource).or(home).is_none_or(|own| own == region));
        here
    }

    /// What must be looked up in this account, besides the clusters.
    pub fn subjects(&self, account: &str) -> Vec<Subject> {
        let mut subjects: Vec<Subject> = self
            .blockable_in(account)
            .into_iter()
            .map(|(_, subject)| subject)
            .collect();
        subjects.retain(|subject| subject.kind != SubjectKind::Cluster);
        let vpc_ids: BTreeSet<&String> = self
            .hooks_in(account)
            .into_iter()
            .map(|(_, hook)| &hook.vpc_id)
            .collect();
        for vpc_id in vpc_ids {
            // This kind has the VPC's ENIs and load balancers read, and not its own parts.
            if !vpc_id.is_empty() && self.find(vpc_id).is_none() {
                subjects.push(Subject::new(SubjectKind::PublicAddresses, vpc_id.clone()));
            }
        }
        subjects
    }

    /// The state's own clusters, and those that its hooks name.
    pub fn cluster_names(&self, account: &str) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (_, subject) in self.blockable_in(account) {
            if subject.kind == SubjectKind::Cluster {
                names.insert(subject.id);
            }
        }
        for (_, hook) in self.hooks_in(account) {
            names.extend(hook.cluster_names.iter().filter(|name| !name.is_empty()).cloned());
        }
        names
    }

    pub fn has_zone(&self) -> bool {
        self.of_kind(ZONE).next().is_some()
    }

    /// Only the API server knows an object's finalizers, and which load balancer a kept `shop/web` shares.
    pub fn needs_api_server(&self) -> bool {
        let mut kept = self.hooks().flat_map(|(_, hook)| &hook.keep);
        self.has_kubernetes_objects() || kept.any(|entry| names_object(entry)) || self.needs_persistent_volumes()
    }

    /// Whether a hook that deletes volumes keeps what may be the name of a PersistentVolume or of its claim.
    pub(super) fn needs_persistent_volumes(&self) -> bool {
        // A name with dots is taken for a host's.
        let is_plain = |entry: &String| !entry.contains(['/', '.']) && !unmatched::is_id(entry);
        let may_be_one = |entry: &String| is_plain(entry) || names_object(entry);
        self.hooks()
            .any(|(_, hook)| hook.asks_for(volumes::ALSO) && hook.keep.iter().any(may_be_one))
    }

    pub fn keep(&self) -> Keep {
        self.hooks().flat_map(|(_, hook)| hook.keep.clone()).collect()
    }

    /// The kinds of `also` in which a kept name is still to be looked for. If it fits nothing there, its hook refuses.
    pub fn kinds_to_search(&self, snapshot: &Snapshot) -> BTreeSet<Also> {
        let mut kinds = BTreeSet::new();
        for (_, hook) in self.hooks_in(&snapshot.account) {
            let mut keep: Keep = hook.keep.iter().cloned().collect();
            keep.learn(snapshot);
            if keep.seeks_name() {
                kinds.extend(hook.requested_kinds());
            }
        }
        kinds
    }

    pub(super) fn has_kubernetes_objects(&self) -> bool {
        self.resources.iter().any(is_kubernetes)
    }

    pub(super) fn blockable(&self) -> impl Iterator<Item = &StateResource> {
        self.resources
            .iter()
            .filter(|resource| subject_kind(resource).is_some())
    }

    pub(super) fn blockable_in(&self, account: &str) -> Vec<(&StateResource, Subject)> {
        let mut found = Vec::new();
        for resource in &self.resources {
            if let Some(kind) = subject_kind(resource)
                && may_be_in(resource, account)
            {
                found.push((resource, Subject::new(kind, resource.id.clone())));
            }
        }
        found
    }

    fn located(&self) -> impl Iterator<Item = &StateResource> {
        self.resources.iter().filter(|resource| is_located(resource))
    }

    pub(super) fn hooks(&self) -> impl Iterator<Item = (&StateResource, &HookSettings)> {
        let resources = self.resources.iter();
        resources.filter_map(|resource| Some((resource, resource.hook.as_ref()?)))
    }

    pub(super) fn hooks_in(&self, account: &str) -> Vec<(&StateResource, &HookSettings)> {
        self.hooks().filter(|(hook, _)| may_be_in(hook, account)).collect()
    }

    pub(super) fn other_accounts(&self, account: &str) -> Vec<String> {
        let accounts = self.located().filter_map(account_of);
        accounts.filter(|own| *own != account).map(str::to_owned).collect()
    }

    pub(super) fn is_surely_in(&self, resource: &StateResource, account: &str) -> bool {
        self.account_confirmed || account_of(resource) == Some(account)
    }

    pub(super) fn all(&self) -> &[StateResource] {
        &self.resources
    }

    pub(super) fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &StateResource> {
        self.resources.iter().filter(move |resource| resource.kind == kind)
    }

    /// For an ARN, or an ID that says its own kind, such as `subnet-0123`.
    pub(super) fn find(&self, id: &str) -> Option<&StateResource> {
        // These have the ID of what they only configure, and a destroy leaves that in place.
        let configures = |kind: &str| kind.ends_with("_policy") || kind.ends_with("_options") || kind.ends_with("_dns");
        self.resources
            .iter()
            .find(|resource| has_id(resource, id) && !configures(&resource.kind))
    }

    /// For a name, which is unique only within its type.
    pub(super) fn named(&self, kinds: &[&str], name: &str) -> Option<&StateResource> {
        self.resources
            .iter()
            .find(|resource| has_id(resource, name) && kinds.contains(&resource.kind.as_str()))
    }

    pub(super) fn has_rule(&self, reference: &Reference) -> bool {
        let id = Some(state::rule_id(&reference.holder, &reference.target));
        self.resources.iter().any(|resource| resource.rule == id)
    }

    pub(super) fn living_clusters<'a>(&'a self, snapshot: &'a Snapshot) -> Vec<(&'a StateResource, &'a Cluster)> {
        let mut living = Vec::new();
        for resource in self.of_kind(CLUSTER) {
            if let Ok(Some(cluster)) = snapshot.cluster(&resource.id) {
                living.push((resource, cluster));
            }
        }
        living
    }
}

fn matters(resource: &StateResource) -> bool {
    let kind = resource.kind.as_str();
    let is_holder = HOLDERS.iter().any(|start| kind.starts_with(start));
    is_located(resource) || is_holder || is_kubernetes(resource) || eni_types::has_enis(kind)
}

/// The names of log groups and of Karpenter's launch templates have slashes too.
fn names_object(entry: &str) -> bool {
    let Some((namespace, _)) = entry.split_once('/') else {
        return false;
    };
    !namespace.is_empty() && !namespace.contains('.') && !unmatched::is_id(entry)
}

fn has_id(resource: &StateResource, id: &str) -> bool {
    !id.is_empty() && (resource.id == id || resource.arn.as_deref() == Some(id))
}

fn is_located(resource: &StateResource) -> bool {
    resource.hook.is_some() || subject_kind(resource).is_some()
}

fn subject_kind(resource: &StateResource) -> Option<SubjectKind> {
    let known = BLOCKABLE.iter().find(|(kind, _)| *kind == resource.kind);
    known.map(|(_, subject)| *subject)
}

fn region_of(resource: &StateResource) -> Option<&str> {
    let region = match &resource.hook {
        Some(hook) => hook.region.as_deref()?,
        None => Arn::parse(resource.arn.as_deref()?)?.region,
    };
    // It becomes part of a host name.
    ids::region(region).is_ok_and(|valid| valid == region).then_some(region)
}

fn account_of(resource: &StateResource) -> Option<&str> {
    let account = match &resource.hook {
        Some(hook) => hook.account_id.as_deref()?,
        None => Arn::parse(resource.arn.as_deref()?)?.account,
    };
    (!account.is_empty()).then_some(account)
}

fn may_be_in(resource: &StateResource, account: &str) -> bool {
    account_of(resource).is_none_or(|own| own == account)
}
