//! Karpenter's instance profiles. They are the account's, so a cluster's name alone could be another region's.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Hindrance, Leftover, OutsideKind, Surroundings};
use crate::base::action::{Action, Api};
use crate::base::fact::Fact;
use crate::base::tags::{NO_TAGS, Tags};
use crate::kinds::instance::InstanceState;
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{Also, Created, ONLY_NAMED, Removal, Traits, marks};

const REGION_TAG: &str = "topology.kubernetes.io/region";

pub const LIST: Action = Action::read(Api::IAM, "ListInstanceProfiles");
pub const LIST_FOR_ROLE: Action = Action::read(Api::IAM, "ListInstanceProfilesForRole");
pub const LIST_TAGS: Action = Action::read(Api::IAM, "ListInstanceProfileTags");
pub const REMOVE_ROLE: Action = Action::change(Api::IAM, "RemoveRoleFromInstanceProfile");
pub const TAG: Action = Action::change(Api::IAM, "TagInstanceProfile");
pub const DELETE: Action = Action::change(Api::IAM, "DeleteInstanceProfile");

pub(super) const TRAITS: Traits = Traits {
    label: "instance-profile",
    removal: Removal::OnRequest(Also("instance-profiles")),
    found_by: &[LIST, LIST_TAGS],
    deleted_by: &[REMOVE_ROLE, DELETE, TAG],
    ..ONLY_NAMED
};

pub type Record = InstanceProfile;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct InstanceProfile {
    pub name: String,
    pub arn: String,
    pub path: String,
    pub roles: Vec<String>,
    pub created: Created,
    /// They cost a call each, so they are read only where they matter.
    pub tags: Fact<Tags>,
}

/// Karpenter names a profile `CLUSTER_NUMBER`. That only says whose tags are worth reading.
pub fn cluster_in_name(profile: &InstanceProfile) -> Option<&str> {
    let (cluster, number) = profile.name.rsplit_once('_')?;
    (!number.is_empty() && number.chars().all(|c| c.is_ascii_digit())).then_some(cluster)
}

fn proof(profile: &InstanceProfile, region: &str) -> Option<Proof> {
    let cluster = cluster_in_name(profile)?;
    let Some(tags) = profile.tags.known() else {
        let has_path = profile.path.starts_with(&format!("/karpenter/{region}/{cluster}/"));
        return has_path.then(|| Proof::new(cluster, Maker::Karpenter, [Mark::Path(profile.path.clone())]));
    };
    let is_marked =
        tags.has(marks::NODE_CLASS) && tags.get(REGION_TAG) == Some(region) && marks::claims(tags).contains(cluster);
    let marks = [
        Mark::TaggedFor(cluster.into()),
        Mark::key(marks::NODE_CLASS),
        Mark::tag(REGION_TAG, region),
    ];
    is_marked.then(|| Proof::new(cluster, Maker::Karpenter, marks))
}

pub(super) fn leftovers<'a>(profiles: &'a [Record], surroundings: &Surroundings) -> Vec<Leftover<'a>> {
    // IAM deletes a profile that instances use, and they lose their permissions.
    let users = surroundings
        .instances
        .iter()
        .filter(|instance| instance.state != InstanceState::Terminated);
    let in_use: BTreeSet<&str> = users
        .filter_map(|user| user.profile_arn.as_deref()?.rsplit('/').next())
        .collect();

    let mut found = Vec::new();
    for profile in profiles {
        let Some(proof) = proof(profile, surroundings.region) else {
            continue;
        };
        let hindrance = if in_use.contains(profile.name.as_str()) {
            Some(Hindrance::InUse)
        } else {
            profile.tags.gap().map(|_| Hindrance::TagsUnread)
        };
        let tags = profile.tags.known().unwrap_or(&NO_TAGS);
        let leftover = Leftover::new(
            OutsideKind::InstanceProfile,
            &profile.name,
            tags,
            profile.created,
            proof,
        );
        found.push(Leftover {
            hindrance,
            parts: &profile.roles,
            ..leftover
        });
    }
    found
}
