//! Leftovers that block nothing.

use super::deleted;
use crate::base::fact::Fact;
use crate::guard::{Ground, Scope};
use crate::kinds::outside_vpc::Hindrance;
use crate::kinds::outside_vpc::log_groups::{self, LogGroup};
use crate::kinds::outside_vpc::volumes::{self, Volume};
use crate::scenes::{self, scope, snapshot};
use crate::teardown::{Reason, plan};

#[test]
fn what_lies_beyond_the_vpc_goes_only_on_request_and_with_every_namesake_gone() {
    let group = |name: &str, tags: &[(&str, &str)]| LogGroup {
        name: name.into(),
        tags: Fact::Known(tags.iter().copied().collect()),
        ..LogGroup::default()
    };
    let volume = |id: &str, mark: &str, detached| Volume {
        id: id.into(),
        detached,
        tags: [
            ("ebs.csi.aws.com/cluster", "true"),
            ("CSIVolumeName", "pvc-1"),
            ("kubernetes.io/cluster/prod", "owned"),
            ("unmoor/delete-with-cluster", mark),
        ]
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .collect(),
        ..Volume::default()
    };
    for (also, status, expected) in [
        (&[][..], None, &[][..]),
        (&[log_groups::ALSO], None, &["/aws/eks/prod/cluster"]),
        (&[volumes::ALSO], None, &["vol-marked"]),
        (&[log_groups::ALSO, volumes::ALSO], Some("ACTIVE"), &[]),
    ] {
        let mut snapshot = snapshot(&scenes::terraforms(), status);
        snapshot.outside_vpc.instances = Vec::new().into();
        snapshot.outside_vpc.log_groups = Fact::Known(vec![
            group("/aws/eks/prod/cluster", &[]),
            group("/aws/eks/prod-2/cluster", &[]),
            group("/aws/containerinsights/prod/host", &[("unmoor/keep", "")]),
        ]);
        snapshot.outside_vpc.volumes = Fact::Known(vec![
            volume("vol-marked", "prod", true),
            volume("vol-retained", "", true),
            volume("vol-attached", "prod", false),
            volume("vol-anothers", "prod-2", true),
        ]);
        let teardown = plan(
            &Scope {
                also: also.iter().copied().collect(),
                ..scope(false)
            },
            &snapshot,
        )
        .unwrap();
        assert_eq!(Vec::from_iter(deleted(&teardown)), expected, "{also:?} {status:?}");
    }
}

#[test]
fn a_log_group_with_deletion_protection_is_left_and_named() {
    let group = |name: &str, deletion_protection| LogGroup {
        name: name.into(),
        deletion_protection,
        tags: Fact::Known(Default::default()),
        ..LogGroup::default()
    };
    let (protected, control) = ("/aws/eks/prod/cluster", "/aws/containerinsights/prod/host");
    let mut snapshot = snapshot(&scenes::terraforms(), None);
    snapshot.outside_vpc.instances = Vec::new().into();
    snapshot.outside_vpc.log_groups = vec![group(protected, true), group(control, false)].into();
    let scope = Scope {
        also: [log_groups::ALSO].into(),
        ..scope(false)
    };

    let teardown = plan(&scope, &snapshot).unwrap();

    assert_eq!(Vec::from_iter(deleted(&teardown)), [control]);
    let left = teardown.left.iter().find(|entry| entry.id == protected).unwrap();
    assert!(matches!(
        left.reason,
        Reason::Forbidden(Ground::Hindered(Hindrance::DeletionProtection, _))
    ));
}
