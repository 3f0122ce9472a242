//! Node groups and Fargate profiles that Terraform does not know, and that would block the cluster's deletion.

use crate::base::fact::Gap;
use crate::kinds::ResourceKind;
use crate::kinds::compute::Compute;
use crate::snapshot::ClusterContents;

/// The names, or name prefixes, of what Terraform manages. Without a list, it manages all of that kind.
#[derive(Debug, Clone, Default)]
pub struct ManagedCompute {
    pub node_groups: Option<Vec<String>>,
    pub fargate_profiles: Option<Vec<String>>,
}

impl ManagedCompute {
    pub fn covers(&self, compute: &Compute) -> bool {
        let list = if compute.kind == ResourceKind::NodeGroup {
            &self.node_groups
        } else {
            &self.fargate_profiles
        };
        list.as_ref()
            .is_none_or(|prefixes| prefixes.iter().any(|prefix| compute.name.starts_with(prefix)))
    }

    /// Those that the lists leave out.
    pub(super) fn others<'a>(&self, contents: &'a ClusterContents) -> Result<Vec<Compute<'a>>, Gap> {
        let mut all: Vec<Compute> = Vec::new();
        if self.node_groups.is_some() {
            all.extend(contents.node_groups.get()?.iter().map(Compute::from));
        }
        if self.fargate_profiles.is_some() {
            all.extend(contents.fargate_profiles.get()?.iter().map(Compute::from));
        }
        all.retain(|compute| !self.covers(compute));
        Ok(all)
    }
}
