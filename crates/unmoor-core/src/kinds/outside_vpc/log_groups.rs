//! The control plane's log group, and those of Container Insights. The name is the only mark.

use serde::{Deserialize, Serialize};

use super::{Hindrance, Leftover, OutsideKind, Surroundings};
use crate::base::action::{Action, Api};
use crate::base::fact::Fact;
use crate::base::tags::{NO_TAGS, Tags};
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{Also, Created, ONLY_NAMED, Removal, Traits};

pub const LOG_GROUP_PREFIXES: [&str; 2] = ["/aws/eks/", "/aws/containerinsights/"];

const LOGS: Api = Api::Service("logs");
pub const LIST: Action = Action::read(LOGS, "DescribeLogGroups");
pub const LIST_TAGS: Action = Action::read(LOGS, "ListTagsForResource");
pub const TAG: Action = Action::change(LOGS, "TagResource");
pub const DELETE: Action = Action::change(LOGS, "DeleteLogGroup");
pub const ALSO: Also = Also("log-groups");

pub(super) const TRAITS: Traits = Traits {
    label: "log-group",
    removal: Removal::OnRequest(ALSO),
    holds_data: true,
    found_by: &[LIST],
    deleted_by: &[LIST_TAGS, DELETE, TAG],
    ..ONLY_NAMED
};

pub type Record = LogGroup;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LogGroup {
    pub name: String,
    pub arn: String,
    pub stored_bytes: u64,
    pub has_retention: bool,
    #[serde(default)]
    pub deletion_protection: bool,
    pub created: Created,
    /// Read only before a deletion.
    pub tags: Fact<Tags>,
}

pub fn cluster_of_log_group(name: &str) -> Option<(&str, Maker)> {
    match name.split('/').collect::<Vec<_>>()[..] {
        ["", "aws", "eks", cluster, "cluster"] => Some((cluster, Maker::Eks)),
        [
            "",
            "aws",
            "containerinsights",
            cluster,
            "application" | "dataplane" | "host" | "performance" | "prometheus",
        ] => Some((cluster, Maker::ContainerInsights)),
        _ => None,
    }
}

pub(super) fn leftovers<'a>(groups: &'a [Record], _: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for group in groups {
        let Some((cluster, maker)) = cluster_of_log_group(&group.name) else {
            continue;
        };
        let tags = group.tags.known().unwrap_or(&NO_TAGS);
        let proof = Proof::new(cluster, maker, [Mark::Name]);
        let hindrance = if group.deletion_protection {
            Some(Hindrance::DeletionProtection)
        } else {
            group.tags.gap().map(|_| Hindrance::TagsUnread)
        };
        found.push(Leftover {
            monthly_price: Some(0.03 * group.stored_bytes as f64 / f64::from(1 << 30)),
            hindrance,
            ..Leftover::new(OutsideKind::LogGroup, &group.name, tags, group.created, proof)
        });
    }
    found
}
