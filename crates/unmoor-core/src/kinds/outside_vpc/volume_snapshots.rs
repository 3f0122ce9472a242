//! EBS snapshots. They are usually backups that are meant to outlive the cluster.

use serde::{Deserialize, Serialize};

use super::{Leftover, OutsideKind, Surroundings, volumes};
use crate::base::action::{Action, Api};
use crate::base::tags::Tags;
use crate::kinds::{Created, ONLY_NAMED, Traits};

pub const LIST: Action = Action::read(Api::EC2, "DescribeSnapshots");

pub(super) const TRAITS: Traits = Traits {
    label: "snapshot",
    holds_data: true,
    found_by: &[LIST],
    ..ONLY_NAMED
};

pub type Record = VolumeSnapshot;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct VolumeSnapshot {
    pub id: String,
    pub gibibytes: u32,
    pub created: Created,
    pub tags: Tags,
}

pub(super) fn leftovers<'a>(snapshots: &'a [Record], _: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for snapshot in snapshots {
        let Some(proof) = volumes::named_by(&snapshot.tags) else {
            continue;
        };
        let leftover = Leftover::new(
            OutsideKind::VolumeSnapshot,
            &snapshot.id,
            &snapshot.tags,
            snapshot.created,
            proof,
        );
        // An upper bound: snapshots are incremental.
        found.push(Leftover {
            monthly_price: Some(0.05 * f64::from(snapshot.gibibytes)),
            ..leftover
        });
    }
    found
}
