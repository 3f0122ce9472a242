//! Node groups and Fargate profiles that Terraform does not know, and that would block the cluster's deletion.

use crate::decisions::keep::Keep;
use crate::model::{
    eks::{Compute, Interior},
    fact::Gap,
    resource::ResourceKind,
    snapshot::Network,
};

/// The names, or name prefixes, of what Terraform manages. Without a list, it manages all of that kind.
#[derive(Debug, Clone, Default)]
pub struct Managed {
    pub node_groups: Option<Vec<String>>,
    pub fargate_profiles: Option<Vec<String>>,
}

impl Managed {
    pub fn covers(&self, compute: &Compute) -> bool {
        let list = if compute.kind == ResourceKind::NodeGroup { &self.node_groups } else { &self.fargate_profiles };
        list.as_ref().is_none_or(|prefixes| prefixes.iter().any(|prefix| compute.name.starts_with(prefix)))
    }

    /// The others, each with whether it is kept.
    pub(super) fn others<'a>(
        &self,
        interior: &'a Interior,
        keep: &Keep,
        network: &Network,
    ) -> Result<Vec<(Compute<'a>, bool)>, Gap> {
        let mut all: Vec<Compute> = Vec::new();
        if self.node_groups.is_some() {
            all.extend(interior.node_groups.get()?.iter().map(Compute::from));
        }
        if self.fargate_profiles.is_some() {
            all.extend(interior.fargate_profiles.get()?.iter().map(Compute::from));
        }
        all.retain(|compute| !self.covers(compute));
        Ok(all.into_iter().map(|compute| (compute, keep.covers_compute(&compute, network))).collect())
    }
}
