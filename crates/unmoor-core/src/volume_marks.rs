//! Which volumes to mark for deletion with their cluster, and which marks to take off again.

use std::collections::BTreeSet;

use crate::guard::{Allowed, Guard, Keep, Mandate, Scope};
use crate::kinds::object::ObjectKind;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::outside_vpc::volumes::Volume;
use crate::kinds::{Resource, ResourceKind, marks};
use crate::remedy::Remedy;
use crate::snapshot::Snapshot;

#[derive(Debug, Default)]
pub struct Marking {
    pub mark: Vec<String>,
    /// Marked earlier, by this cluster or a predecessor, and now meant to stay.
    pub unmark: Vec<String>,
    /// Marks come off first. If the run is killed in between, a volume that has since become `Retain` must not keep the
    /// mark that lets a sweep delete it.
    pub changes: Vec<Allowed>,
}

/// `None` unless the snapshot has the cluster's PersistentVolumes, and the volumes that they name.
pub fn marking(cluster: &str, keep: &Keep, snapshot: &Snapshot) -> Option<Marking> {
    let persistent_volumes = snapshot
        .cluster_contents
        .get(cluster)?
        .objects_of(ObjectKind::PersistentVolume)
        .ok()?;
    let retained = keep.retained_volumes(persistent_volumes);
    let scope = Scope {
        names: [cluster.into()].into(),
        cluster_alive: true,
        ..Scope::default()
    };
    let guard = Guard::new(snapshot, None, keep, Mandate::Teardown(&scope));

    let mut marking = Marking::default();
    for volume in snapshot.outside_vpc.volumes.known()? {
        let Some(&is_retained) = retained.get(&volume.id) else {
            continue;
        };
        let resource = Resource::new(ResourceKind::Outside(OutsideKind::Volume), &volume.id, &volume.tags);
        let mark = volume.tags.get(marks::DELETE_WITH_CLUSTER);
        match (is_retained || guard.is_kept(&resource), mark) {
            (true, Some(_)) => marking.unmark.push(volume.id.clone()),
            (false, _) if volume.marked_for() != Some(cluster) => marking.mark.push(volume.id.clone()),
            _ => {}
        }
    }
    let remedies = [
        Remedy::UnmarkVolumes(marking.unmark.clone()),
        Remedy::MarkVolumes {
            ids: marking.mark.clone(),
            cluster: cluster.into(),
        },
    ];
    for remedy in remedies {
        marking.changes.push(guard.judge(remedy).allowed()?.clone());
    }
    Some(marking)
}

/// Takes every mark of these clusters off. `None` if there is none.
///
/// A PersistentVolume may have become `Retain` since an earlier run marked its volume. If this run could not list
/// it, the old mark would have the data deleted. So a mark lasts only until the next run that finds its cluster alive.
pub fn removal_of_old_marks(clusters: &BTreeSet<String>, volumes: &[Volume]) -> Option<Marking> {
    let mut unmark = Vec::new();
    for volume in volumes {
        if volume.marked_for().is_some_and(|cluster| clusters.contains(cluster)) {
            unmark.push(volume.id.clone());
        }
    }
    if unmark.is_empty() {
        return None;
    }
    let scope = Scope::default();
    let ruling = Guard::without_snapshot(Mandate::Teardown(&scope)).judge(Remedy::UnmarkVolumes(unmark.clone()));
    Some(Marking {
        mark: Vec::new(),
        unmark,
        changes: vec![ruling.allowed()?.clone()],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_these_clusters_old_marks_come_off() {
        let marked = |id: &str, cluster: &str| Volume {
            id: id.into(),
            tags: [(marks::DELETE_WITH_CLUSTER, cluster)].into_iter().collect(),
            ..Volume::default()
        };
        let volumes = [marked("vol-1", "prod"), marked("vol-2", "green")];

        let removal = removal_of_old_marks(&["prod".to_owned()].into(), &volumes).unwrap();

        assert_eq!(
            removal.changes[0].remedy(),
            &Remedy::UnmarkVolumes(vec!["vol-1".into()])
        );
    }
}
