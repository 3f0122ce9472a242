//! EBS volumes. AWS cannot see `Retain`, so only a mark made from the live PersistentVolume lets one be deleted.

use std::collections::BTreeMap;

use super::Leftover;
use crate::base::ids;
use crate::decisions::{
    keep::Keep,
    marks,
    ownership::{Maker, Mark, Proof},
    teardown::{Reason, Step},
};
use crate::model::{
    Tags,
    kube::Object,
    outlying::Volume,
    resource::{Resource, ResourceKind},
    snapshot::Snapshot,
};

const DRIVERS: [&str; 2] = ["ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com"];

/// For what only carries a cluster's name, as the driver's volumes and snapshots do.
pub(super) fn named_by(tags: &Tags) -> Option<Proof> {
    let clusters: Vec<String> = marks::claims(tags).into_iter().map(str::to_owned).collect();
    let mark = Mark::TaggedFor(clusters.first()?.clone());
    Some(Proof { clusters, ..Proof::of_nobody(Maker::VolumeDriver, [mark]) })
}

fn resource(volume: &Volume) -> Resource<'_> {
    Resource { created: volume.created, ..Resource::new(ResourceKind::Volume, &volume.id, &volume.tags) }
}

pub(super) fn leftovers(snapshot: &Snapshot) -> Vec<Leftover<'_>> {
    let mut found = Vec::new();
    for volume in snapshot.outlying.volumes.items().iter().filter(|one| !one.deleted_with_instance && !one.deleting) {
        let marked = Proof::named(&volume.tags, marks::DELETE_WITH_CLUSTER, Maker::VolumeDriver, Mark::Detached);
        let (proof, removal) = match (marked, named_by(&volume.tags)) {
            (Some(proof), _) if volume.detached => (proof, Ok(Step::DeleteVolume)),
            (Some(mut proof), _) => {
                proof.marks.retain(|mark| *mark != Mark::Detached);
                (proof.clone(), Err(Reason::StillInUse(proof)))
            }
            (None, Some(proof)) => (proof.clone(), Err(Reason::UnmarkedVolume { gibibytes: volume.gibibytes, proof })),
            (None, None) => continue,
        };
        found.push(Leftover { resource: resource(volume), proof, removal });
    }
    found
}

pub fn volume_id(persistent_volume: &Object) -> Option<String> {
    let by_driver = persistent_volume.text("/spec/csi/driver").is_some_and(|driver| DRIVERS.contains(&driver));
    let field = if by_driver { "/spec/csi/volumeHandle" } else { "/spec/awsElasticBlockStore/volumeID" };
    ids::ec2_id("vol", persistent_volume.text(field)?.rsplit('/').next()?).ok()
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Marking {
    pub mark: Vec<String>,
    /// Marked earlier, by this cluster or a predecessor, and now meant to stay.
    pub unmark: Vec<String>,
}

/// The IDs of the PersistentVolumes' volumes, each with whether it is to be retained.
pub fn policies(persistent_volumes: &[Object], keep: &Keep) -> BTreeMap<String, bool> {
    let mut policies = BTreeMap::new();
    for object in persistent_volumes {
        let Some(id) = volume_id(object) else { continue };
        let says_delete = object.text("/spec/persistentVolumeReclaimPolicy") == Some("Delete");
        *policies.entry(id).or_default() |= !says_delete || keep.names(&object.name);
    }
    policies
}

/// `volumes` are those that the PersistentVolumes name.
pub fn marking(cluster: &str, persistent_volumes: &[Object], volumes: &[Volume], keep: &Keep) -> Marking {
    let policies = policies(persistent_volumes, keep);
    let mut marking = Marking::default();
    for volume in volumes {
        let Some(&is_retained) = policies.get(&volume.id) else { continue };
        let mark = volume.tags.get(marks::DELETE_WITH_CLUSTER);
        if is_retained || keep.covers(&resource(volume)) {
            marking.unmark.extend(mark.map(|_| volume.id.clone()));
        } else if mark != Some(cluster) {
            marking.mark.push(volume.id.clone());
        }
    }
    marking
}
