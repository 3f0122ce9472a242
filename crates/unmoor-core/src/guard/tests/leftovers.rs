//! A resource of any kind outside the VPC.

use serde_json::{Value, json};

use crate::base::tags::Tags;
use crate::kinds::marks;
use crate::kinds::outside_vpc::instance_profiles::InstanceProfile;
use crate::kinds::outside_vpc::lattice::LATTICE_TAG;
use crate::kinds::outside_vpc::launch_templates::LaunchTemplate;
use crate::kinds::outside_vpc::log_groups::LogGroup;
use crate::kinds::outside_vpc::volume_snapshots::VolumeSnapshot;
use crate::kinds::outside_vpc::volumes::Volume;
use crate::kinds::outside_vpc::{OutsideKind, OutsideVpc, TaggedArn};
use crate::scenes::{HERE, items};
use crate::snapshot::Snapshot;

fn plus<const N: usize>(tags: &Tags, more: [(&str, &str); N]) -> Tags {
    let mut all: Tags = more.into_iter().collect();
    all.0.extend(tags.0.clone());
    all
}

/// Every listing is read, and empty.
pub fn nothing_outside() -> OutsideVpc {
    let listings = json!(OutsideVpc::default())
        .as_object()
        .unwrap()
        .keys()
        .map(|key| (key.clone(), json!({"Known": []})))
        .collect();
    serde_json::from_value(Value::Object(listings)).unwrap()
}

/// Adds one that is proved to be the cluster's, and has these tags too. Returns its ID.
pub fn add(snapshot: &mut Snapshot, kind: OutsideKind, cluster: &str, tags: &Tags) -> String {
    let number = snapshot.leftovers().len();
    let (id, outside) = (format!("{cluster}_{number}"), &mut snapshot.outside_vpc);
    let tagged = |tags| TaggedArn { arn: id.clone(), tags };
    match kind {
        OutsideKind::LaunchTemplate => items(&mut outside.launch_templates).push(LaunchTemplate {
            id: id.clone(),
            name: format!("karpenter.k8s.aws/{number}"),
            tags: plus(tags, [(marks::KARPENTER_CLUSTER, cluster)]),
            created: None,
        }),
        OutsideKind::InstanceProfile => {
            let marks = [
                (marks::NODE_CLASS, "default"),
                ("topology.kubernetes.io/region", &snapshot.region),
                (marks::AUTO_MODE_CLUSTER, cluster),
            ];
            let profile = InstanceProfile {
                name: id.clone(),
                tags: plus(tags, marks).into(),
                ..Default::default()
            };
            items(&mut outside.instance_profiles).push(profile);
        }
        OutsideKind::LogGroup => {
            let name = format!("/aws/eks/{cluster}/cluster");
            items(&mut outside.log_groups).push(LogGroup {
                name: name.clone(),
                tags: tags.clone().into(),
                ..Default::default()
            });
            return name;
        }
        OutsideKind::Volume => {
            let tags = plus(tags, [(marks::DELETE_WITH_CLUSTER, cluster)]);
            items(&mut outside.volumes).push(Volume {
                id: id.clone(),
                detached: true,
                tags,
                ..Default::default()
            });
        }
        OutsideKind::VolumeSnapshot => {
            let tags = plus(tags, [(marks::VOLUME_CLUSTER, cluster)]);
            items(&mut outside.volume_snapshots).push(VolumeSnapshot {
                id: id.clone(),
                tags,
                ..Default::default()
            });
        }
        OutsideKind::Accelerator => {
            let marks = [
                ("aga.k8s.aws/stack", "shop/front"),
                ("elbv2.k8s.aws/cluster-region", &snapshot.region),
                (marks::CONTROLLER_CLUSTER, cluster),
            ];
            items(&mut outside.accelerators).push(tagged(plus(tags, marks)));
        }
        OutsideKind::Certificate => {
            let marks = [
                ("ingress.k8s.aws/stack", "shop/web"),
                (marks::CONTROLLER_CLUSTER, cluster),
            ];
            items(&mut outside.certificates).push(tagged(plus(tags, marks)));
        }
        OutsideKind::Lattice => {
            let manager = format!("{}/{cluster}/{HERE}", snapshot.account);
            items(&mut outside.lattice).push(tagged(plus(tags, [(LATTICE_TAG, &manager)])));
        }
    }
    id
}
