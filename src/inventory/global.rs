//! The listings that belong to no region. A scan makes each once, however many regions it covers.

use std::collections::BTreeSet;

use tokio::sync::OnceCell;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Fact;
use unmoor_core::kinds::outside_vpc::instance_profiles::{InstanceProfile, cluster_in_name};
use unmoor_core::kinds::outside_vpc::{OutsideKind, TaggedArn};

use super::outside_vpc::{Wanted, accelerators, instance_profiles};
use super::reader::Reader;

pub struct GlobalListings<'a> {
    reader: Reader<'a>,
    is_for_one_region: bool,
    instance_profiles: OnceCell<Fact<Vec<InstanceProfile>>>,
    accelerators: OnceCell<Option<Fact<Vec<TaggedArn>>>>,
}

impl<'a> GlobalListings<'a> {
    pub fn new(reader: Reader<'a>, regions: usize) -> Self {
        Self {
            reader,
            is_for_one_region: regions == 1,
            instance_profiles: OnceCell::new(),
            accelerators: OnceCell::new(),
        }
    }

    pub fn has(kind: OutsideKind) -> bool {
        matches!(kind, OutsideKind::InstanceProfile | OutsideKind::Accelerator)
    }

    /// But for those of the clusters that live in the caller's region.
    pub async fn instance_profiles(&self, living: &BTreeSet<String>) -> Result<Fact<Vec<InstanceProfile>>> {
        // A name that lives in one region may be dead in the next.
        let nobody = BTreeSet::new();
        let wanted = Wanted::AllBut(if self.is_for_one_region { living } else { &nobody });
        let list = || self.reader.fact(instance_profiles::list(self.reader.aws, wanted));
        let mut listing = self.instance_profiles.get_or_try_init(list).await?.clone();
        if let Fact::Known(profiles) = &mut listing {
            profiles.retain(|profile| cluster_in_name(profile).is_none_or(|name| !living.contains(name)));
        }
        Ok(listing)
    }

    /// `None` if the account is locked out of the region that lists them.
    pub async fn accelerators(&self) -> Result<Option<Fact<Vec<TaggedArn>>>> {
        let nobody = BTreeSet::new();
        let wanted = Wanted::AllBut(&nobody);
        let list = || {
            self.reader
                .fact_unless_locked(accelerators::list(self.reader.aws, wanted))
        };
        Ok(self.accelerators.get_or_try_init(list).await?.clone())
    }
}
