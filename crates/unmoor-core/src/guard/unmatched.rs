//! What an entry of `keep` could have meant, if it names nothing.
//!
//! It may be misspelt. Or it may name an Ingress of nginx, or a member of an Ingress group: their load balancers are
//! tagged with another name, and only the API server knew the link.

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use super::keep::{self, Keep};
use crate::base::text::pattern;
use crate::kinds::load_balancer::plain_host;
use crate::kinds::object::ObjectKind;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::{Resource, ResourceKind, proof};

/// A swapped pair of letters is one edit.
const MOST_EDITS: usize = 2;

/// AWS makes these up and people paste them, so one that names nothing is of something that has gone.
static ID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:arn:|(?:app|net|gwy)/[\w-]+/[0-9a-f]+$|targetgroup/|Z[A-Z0-9]{11,}(?:/|$)",
        r"|(?i:(?:sg|eni|i|vol|snap|lt|nat|vpce|vpc|subnet)-(?:[0-9a-f]{17}|[0-9a-f]{8}))(?:/|$))",
    ))
});

pub fn is_id(entry: &str) -> bool {
    ID.is_match(entry)
}

impl Keep {
    /// Whether an entry that has named nothing is a name, and so may be misspelt.
    pub fn seeks_name(&self) -> bool {
        self.unmatched().any(|entry| !is_id(entry))
    }
}

/// Those whose names are nearly the entry, or failing that, all of the kinds that have such names.
pub fn may_mean<'a>(entry: &str, candidates: &[Resource<'a>]) -> Vec<Resource<'a>> {
    if is_id(entry) {
        return Vec::new();
    }
    let near = near_misses(entry, candidates);
    let is_meant = |resource: &&Resource| {
        if near.is_empty() {
            return is_named_like(resource.kind, entry);
        }
        // `shop/app` may be spelt right and name an Ingress of nginx, although `shop/api` has a load balancer.
        let may_be_its_front = entry.contains('/') && may_serve_other_objects(resource);
        near.iter().any(|own| own.id == resource.id) || (may_be_its_front && is_named_like(resource.kind, entry))
    };
    candidates.iter().filter(is_meant).copied().collect()
}

/// A Service's load balancer may be nginx's or a Gateway's, and an Ingress group's has members.
fn may_serve_other_objects(resource: &Resource) -> bool {
    let source = proof::of_balancing(resource.tags).and_then(|proof| proof.source);
    let is_front = source.is_some_and(|source| source.kind == ObjectKind::Service || !source.path.contains('/'));
    is_balancer(resource.kind) && is_front
}

fn is_balancer(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::LoadBalancer | ResourceKind::ClassicLoadBalancer)
}

/// The resources with a name that is the fewest edits from the entry, if that is within a slip of the hand.
pub fn near_misses<'a>(entry: &str, candidates: &[Resource<'a>]) -> Vec<Resource<'a>> {
    let entry = plain_host(entry);
    let edits = |resource: &Resource| {
        let names = keep::names_of(resource);
        names.iter().map(|name| strsim::damerau_levenshtein(&entry, name)).min()
    };
    let near = candidates
        .iter()
        .copied()
        .filter(|resource| edits(resource) <= Some(MOST_EDITS));
    near.min_set_by_key(edits)
}

/// Whether resources of the kind have names of the entry's shape.
fn is_named_like(kind: ResourceKind, entry: &str) -> bool {
    let entry = entry.to_ascii_lowercase();
    let is_volume = kind == ResourceKind::Outside(OutsideKind::Volume);
    if entry.starts_with('/') {
        kind == ResourceKind::Outside(OutsideKind::LogGroup)
    } else if entry.starts_with("karpenter.k8s.aws/") {
        kind == ResourceKind::Outside(OutsideKind::LaunchTemplate)
    } else if entry.contains(".elb.") {
        is_balancer(kind)
    } else if entry.contains('/') {
        is_balancer(kind) || is_volume
    } else if entry.contains('.') {
        kind == ResourceKind::DnsRecord
    } else if entry.contains('_') {
        kind == ResourceKind::Outside(OutsideKind::InstanceProfile)
    } else if entry.starts_with("pvc-") {
        is_volume
    } else {
        // An ENI has no name.
        (kind.blocks_vpc() && kind != ResourceKind::Eni)
            || matches!(kind, ResourceKind::NodeGroup | ResourceKind::FargateProfile)
            || is_volume
    }
}
