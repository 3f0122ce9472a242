//! EBS volumes. AWS cannot see `Retain`, so only a mark made from the live PersistentVolume lets one be deleted.

use serde::{Deserialize, Serialize};

use super::{Hindrance, Leftover, OutsideKind, Surroundings};
use crate::base::action::{Action, Api};
use crate::base::ids;
use crate::base::tags::Tags;
use crate::kinds::object::Object;
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{Also, Created, ONLY_NAMED, Removal, Traits, marks};

const DRIVERS: [&str; 2] = ["ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com"];

pub const LIST: Action = Action::read(Api::EC2, "DescribeVolumes");
pub const DELETE: Action = Action::change(Api::EC2, "DeleteVolume");
pub const ALSO: Also = Also("volumes");

pub(super) const TRAITS: Traits = Traits {
    label: "volume",
    removal: Removal::OnRequest(ALSO),
    holds_data: true,
    found_by: &[LIST],
    deleted_by: &[DELETE, Action::CreateTags],
    ..ONLY_NAMED
};

pub type Record = Volume;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Volume {
    pub id: String,
    pub volume_type: String,
    pub gibibytes: u32,
    pub iops: u32,
    /// In MiB/s.
    pub throughput: u32,
    pub detached: bool,
    pub deleting: bool,
    pub deleted_with_instance: bool,
    /// Restored from a snapshot, or cloned.
    #[serde(default)]
    pub is_copy: bool,
    pub created: Created,
    pub tags: Tags,
}

impl Volume {
    /// The cluster that it may be deleted with.
    ///
    /// Backups copy a volume's tags, and what someone has restored is meant to stay. So a mark names its volume.
    /// One that names none counts only on a volume that is no copy.
    pub fn marked_for(&self) -> Option<&str> {
        let is_its_own = match self.tags.get(marks::MARKED_VOLUME) {
            Some(id) => id == self.id,
            None => !self.is_copy,
        };
        if is_its_own {
            self.tags.get(marks::DELETE_WITH_CLUSTER)
        } else {
            None
        }
    }
}

/// The `namespace/name` of a volume's PersistentVolumeClaim, which tells a person what is on it.
pub fn claim_in(tags: &Tags) -> Option<String> {
    let namespace = tags.get("kubernetes.io/created-for/pvc/namespace")?;
    let name = tags.get("kubernetes.io/created-for/pvc/name")?;
    Some(format!("{namespace}/{name}"))
}

/// For what only carries a cluster's name, as the driver's volumes and snapshots do.
pub(super) fn named_by(tags: &Tags) -> Option<Proof> {
    let clusters: Vec<String> = marks::claims(tags).into_iter().map(str::to_owned).collect();
    let mark = Mark::TaggedFor(clusters.first()?.clone());
    Some(Proof {
        clusters,
        ..Proof::of_nobody(Maker::VolumeDriver, [mark])
    })
}

pub(super) fn leftovers<'a>(volumes: &'a [Record], _: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for volume in volumes
        .iter()
        .filter(|volume| !volume.deleted_with_instance && !volume.deleting)
    {
        let marked = volume.marked_for().map(|cluster| {
            Proof::new(
                cluster,
                Maker::VolumeDriver,
                [Mark::tag(marks::DELETE_WITH_CLUSTER, cluster), Mark::Detached],
            )
        });
        let (mut proof, hindrance) = match (marked, named_by(&volume.tags)) {
            (Some(proof), _) if volume.detached => (proof, None),
            (Some(mut proof), _) => {
                proof.marks.retain(|mark| *mark != Mark::Detached);
                (proof, Some(Hindrance::InUse))
            }
            (None, Some(proof)) => (
                proof,
                Some(Hindrance::UnmarkedVolume {
                    gibibytes: volume.gibibytes,
                }),
            ),
            (None, None) => continue,
        };
        proof.marks.extend(claim_in(&volume.tags).map(Mark::VolumeClaim));
        let leftover = Leftover::new(OutsideKind::Volume, &volume.id, &volume.tags, volume.created, proof);
        found.push(Leftover {
            hindrance,
            monthly_price: monthly_price(volume),
            ..leftover
        });
    }
    found
}

fn monthly_price(volume: &Volume) -> Option<f64> {
    let size = f64::from(volume.gibibytes);
    let above = |amount: u32, included: u32| f64::from(amount.saturating_sub(included));
    Some(match volume.volume_type.as_str() {
        "gp3" => 0.08 * size + 0.005 * above(volume.iops, 3000) + 0.04 * above(volume.throughput, 125),
        "gp2" => 0.10 * size,
        "io1" | "io2" => 0.125 * size + 0.065 * above(volume.iops, 0),
        "st1" => 0.045 * size,
        "sc1" => 0.015 * size,
        _ => return None,
    })
}

pub fn volume_id(persistent_volume: &Object) -> Option<String> {
    let by_driver = persistent_volume
        .text("/spec/csi/driver")
        .is_some_and(|driver| DRIVERS.contains(&driver));
    let field = if by_driver {
        "/spec/csi/volumeHandle"
    } else {
        "/spec/awsElasticBlockStore/volumeID"
    };
    ids::ec2_id("vol", persistent_volume.text(field)?.rsplit('/').next()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_beyond_the_included_costs_extra() {
        let fast = Volume {
            volume_type: "gp3".into(),
            gibibytes: 100,
            iops: 4000,
            throughput: 150,
            ..Volume::default()
        };
        assert_eq!(monthly_price(&fast), Some(14.0));
    }
}
