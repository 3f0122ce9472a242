//! Joins ELB's listings with their tags, which take a call of their own.
//!
//! A resource with no entry among the tags was deleted between the two calls, and is left out.

use std::collections::BTreeMap;

use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::load_balancer::LoadBalancer;
use unmoor_core::kinds::target_group::TargetGroup;

pub fn attach_to_balancers(balancers: Vec<LoadBalancer>, mut tags_by_id: BTreeMap<String, Tags>) -> Vec<LoadBalancer> {
    let mut tagged = Vec::new();
    for balancer in balancers {
        if let Some(tags) = tags_by_id.remove(&balancer.id) {
            tagged.push(LoadBalancer { tags, ..balancer });
        }
    }
    tagged
}

pub fn attach_to_target_groups(groups: Vec<TargetGroup>, mut tags_by_arn: BTreeMap<String, Tags>) -> Vec<TargetGroup> {
    let mut tagged = Vec::new();
    for group in groups {
        if let Some(tags) = tags_by_arn.remove(&group.arn) {
            tagged.push(TargetGroup { tags, ..group });
        }
    }
    tagged
}
