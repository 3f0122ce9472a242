//! What an entry of `keep` could have meant, if it names nothing.
//!
//! It may be misspelt. Or it may name an Ingress of nginx, or a member of an Ingress group: their load balancers are
//! tagged with another name, and only the API server knew the link.

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use super::keep;
use crate::base::text::pattern;
use crate::kinds::load_balancer::plain_host;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::{Resource, ResourceKind};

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

/// Those whose names are nearly the entry, or failing that, all of the kinds that have such names.
pub fn may_mean<'a>(entry: &str, candidates: &[Resource<'a>]) -> Vec<Resource<'a>> {
    if is_id(entry) {
        return Vec::new();
    }
    let mut meant = near_misses(entry, candidates);
    if meant.is_empty() {
        meant.extend(candidates.iter().filter(|resource| is_named_like(resource.kind, entry)));
    }
    meant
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
    let is_balancer = matches!(kind, ResourceKind::LoadBalancer | ResourceKind::ClassicLoadBalancer);
    if entry.starts_with('/') {
        kind == ResourceKind::Outside(OutsideKind::LogGroup)
    } else if entry.starts_with("karpenter.k8s.aws/") {
        kind == ResourceKind::Outside(OutsideKind::LaunchTemplate)
    } else if entry.contains('/') || entry.contains(".elb.") {
        is_balancer
    } else if entry.contains('.') {
        kind == ResourceKind::DnsRecord
    } else if entry.contains('_') {
        kind == ResourceKind::Outside(OutsideKind::InstanceProfile)
    } else if entry.starts_with("pvc-") {
        kind == ResourceKind::Outside(OutsideKind::Volume)
    } else {
        // An ENI has no name.
        (kind.blocks_vpc() && kind != ResourceKind::Eni)
            || matches!(kind, ResourceKind::NodeGroup | ResourceKind::FargateProfile)
    }
}
