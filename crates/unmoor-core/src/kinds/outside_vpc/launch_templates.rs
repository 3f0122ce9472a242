//! Karpenter's launch templates.

use serde::{Deserialize, Serialize};

use super::{Leftover, OutsideKind, Surroundings};
use crate::base::action::{Action, Api};
use crate::base::tags::Tags;
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{Also, Created, ONLY_NAMED, Removal, Traits, marks};

pub const LIST: Action = Action::read(Api::EC2, "DescribeLaunchTemplates");
pub const DELETE: Action = Action::change(Api::EC2, "DeleteLaunchTemplate");

pub(super) const TRAITS: Traits = Traits {
    label: "launch-template",
    removal: Removal::OnRequest(Also("launch-templates")),
    found_by: &[LIST],
    deleted_by: &[DELETE, Action::CreateTags],
    ..ONLY_NAMED
};

pub type Record = LaunchTemplate;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LaunchTemplate {
    pub id: String,
    pub name: String,
    pub created: Created,
    pub tags: Tags,
}

fn proof(LaunchTemplate { name, tags, .. }: &LaunchTemplate) -> Option<Proof> {
    if !name.starts_with("karpenter.k8s.aws/") && !name.starts_with("Karpenter-") {
        return None;
    }
    // Up to version 1.0 Karpenter had a cluster tag of its own.
    let by_own_tag = Proof::named(tags, marks::KARPENTER_CLUSTER, Maker::Karpenter, Mark::Name);
    if by_own_tag.is_some() || !tags.has(marks::NODE_CLASS) {
        return by_own_tag;
    }
    Proof::named(
        tags,
        marks::AUTO_MODE_CLUSTER,
        Maker::Karpenter,
        Mark::key(marks::NODE_CLASS),
    )
}

pub(super) fn leftovers<'a>(templates: &'a [Record], _: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for template in templates {
        let Some(proof) = proof(template) else { continue };
        let mut leftover = Leftover::new(
            OutsideKind::LaunchTemplate,
            &template.id,
            &template.tags,
            template.created,
            proof,
        );
        leftover.resource.name = &template.name;
        found.push(leftover);
    }
    found
}
