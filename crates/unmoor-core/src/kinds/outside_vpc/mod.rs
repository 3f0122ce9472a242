//! What a cluster leaves outside its VPC. It blocks nothing, so it is always named, and deleted only on request.

pub mod accelerators;
pub mod certificates;
pub mod instance_profiles;
pub mod lattice;
pub mod launch_templates;
pub mod log_groups;
pub mod volume_snapshots;
pub mod volumes;

use serde::{Deserialize, Serialize};

use super::dns_record::DnsRecord;
use super::instance::Instance;
use super::proof::Proof;
use super::{Created, Resource, ResourceKind, Traits};
use crate::base::fact::{Fact, Gap};
use crate::base::tags::Tags;

/// The one list of these kinds, each with the name of its file here and in the inventory.
///
/// A file here has a `Record`, `TRAITS` and `leftovers`. The name is also the kind's key in a saved snapshot.
#[macro_export]
macro_rules! with_outside_kinds {
    ($then:ident) => {
        $then! {
            LaunchTemplate launch_templates,
            InstanceProfile instance_profiles,
            LogGroup log_groups,
            Volume volumes,
            VolumeSnapshot volume_snapshots,
            Accelerator accelerators,
            Certificate certificates,
            Lattice lattice,
        }
    };
}

macro_rules! declare {
    ($($kind:ident $file:ident,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
        pub enum OutsideKind { $($kind,)+ }

        impl OutsideKind {
            pub fn traits(self) -> &'static Traits {
                match self { $(Self::$kind => &$file::TRAITS,)+ }
            }
        }

        /// A listing that an older snapshot lacks counts as not read.
        #[derive(Debug, Clone, Default, Serialize, Deserialize)]
        #[serde(default)]
        pub struct OutsideVpc {
            $(pub $file: Fact<Vec<$file::Record>>,)+
            pub dns_records: Fact<Vec<DnsRecord>>,
            /// Every instance of the region: any may be a namesake's node, or use a profile.
            pub instances: Fact<Vec<Instance>>,
        }

        impl OutsideVpc {
            /// Why the listing of a kind is unknown.
            pub fn gap(&self, kind: OutsideKind) -> Option<&Gap> {
                match kind { $(OutsideKind::$kind => self.$file.gap(),)+ }
            }

            pub fn leftovers<'a>(&'a self, account: &'a str, region: &'a str) -> Vec<Leftover<'a>> {
                let surroundings = Surroundings { account, region, instances: self.instances.items() };
                let mut all = Vec::new();
                $(all.extend($file::leftovers(self.$file.items(), &surroundings));)+
                all
            }
        }
    };
}
with_outside_kinds!(declare);

/// What a kind's proof may draw on besides its own records.
struct Surroundings<'a> {
    account: &'a str,
    region: &'a str,
    instances: &'a [Instance],
}

/// A resource whose own marks name a cluster.
#[derive(Debug, Clone)]
pub struct Leftover<'a> {
    pub kind: OutsideKind,
    pub resource: Resource<'a>,
    pub proof: Proof,
    /// `None` if the price is not known.
    pub monthly_price: Option<f64>,
    pub hindrance: Option<Hindrance>,
    /// What must be taken out of it before it can be deleted.
    pub parts: &'a [String],
}

/// Why a leftover may not go even on request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hindrance {
    InUse,
    DeletionProtection,
    /// They could hold `unmoor/keep`.
    TagsUnread,
    UnmarkedVolume {
        gibibytes: u32,
    },
}

impl<'a> Leftover<'a> {
    /// One that costs nothing, and that nothing hinders.
    fn new(kind: OutsideKind, id: &'a str, tags: &'a Tags, created: Created, proof: Proof) -> Self {
        let resource = Resource {
            created,
            ..Resource::new(ResourceKind::Outside(kind), id, tags)
        };
        Self {
            kind,
            resource,
            proof,
            monthly_price: Some(0.0),
            hindrance: None,
            parts: &[],
        }
    }
}

/// A resource that only the tagging API was asked about.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TaggedArn {
    pub arn: String,
    pub tags: Tags,
}
