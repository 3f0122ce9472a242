//! Node groups and Fargate profiles that Terraform does not know, and that would block the cluster's deletion.

use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::ids;
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::ResourceKind;
use unmoor_core::pre_destroy::ManagedCompute;
use unmoor_core::teardown::Entry;

use crate::commands::options::{List, Lists, list_of};
use crate::execute;
use crate::gateways::aws::Aws;
use crate::report::reasons;
use crate::runtime::progress::say;

#[derive(clap::Args)]
pub struct Unmanaged {
    /// The name, or name prefix, of a node group that Terraform manages; the others are named. An empty list means none
    #[arg(long = "managed-node-group", value_name = "NAME", value_parser = list_of(name))]
    managed_node_groups: Vec<List>,
    /// The same for a Fargate profile; the others are named. An empty list means none
    #[arg(long = "managed-fargate-profile", value_name = "NAME", value_parser = list_of(name))]
    managed_fargate_profiles: Vec<List>,
    /// Delete the node groups and Fargate profiles that are not in those lists
    #[arg(long)]
    pub delete_unmanaged: bool,
}

/// The AWS provider's ID for either is `cluster:name`.
fn name(text: &str) -> std::result::Result<String, String> {
    ids::name(text.split_once(':').map_or(text, |(_, name)| name))
}

impl Unmanaged {
    pub fn check(&self) -> Result<()> {
        if self.delete_unmanaged && self.managed_node_groups.is_empty() && self.managed_fargate_profiles.is_empty() {
            return Err(
                Error::bad_input("delete_unmanaged needs to know what Terraform manages")
                    .hint("give managed_node_groups or managed_fargate_profiles; an empty list means none"),
            );
        }
        Ok(())
    }

    pub fn managed(&self) -> ManagedCompute {
        ManagedCompute {
            node_groups: self.managed_node_groups.given(),
            fargate_profiles: self.managed_fargate_profiles.given(),
        }
    }
}

pub async fn delete(aws: &Aws, doomed: Vec<(Entry, Allowed)>, deleted: &mut Vec<Entry>) -> Result<()> {
    // EKS deletes one Fargate profile at a time.
    let mut has_profile_in_progress = doomed
        .iter()
        .any(|(entry, _)| entry.kind == ResourceKind::FargateProfile && deleted.contains(entry));
    for (entry, deletion) in doomed {
        let is_profile = entry.kind == ResourceKind::FargateProfile;
        if deleted.contains(&entry) || (is_profile && has_profile_in_progress) {
            continue;
        }
        has_profile_in_progress |= is_profile;
        match execute::apply(aws, &deletion).await {
            Ok(()) => {
                say(format!(
                    "deleting {} {}: {}",
                    entry.kind.label(),
                    entry.id,
                    reasons::reason(&entry)
                ));
                deleted.push(entry);
            }
            // An earlier run, or someone else, has a deletion under way.
            Err(error) if error.fault == Fault::InUse => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
