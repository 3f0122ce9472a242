//! Node groups and Fargate profiles that Terraform does not know, and that would block the cluster's deletion.

use futures::try_join;
use unmoor_core::base::{
    error::{Error, Fault, Result},
    ids,
};
use unmoor_core::decisions::{pre_destroy::Managed, teardown::Entry};
use unmoor_core::model::{eks::Interior, fact::Fact, resource::ResourceKind};

use crate::commands::{
    look::Reader,
    options::{List, Lists, list_of},
};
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
            return Err(Error::bad_input("delete_unmanaged needs to know what Terraform manages")
                .hint("give managed_node_groups or managed_fargate_profiles; an empty list means none"));
        }
        Ok(())
    }

    pub fn managed(&self) -> Managed {
        Managed {
            node_groups: self.managed_node_groups.given(),
            fargate_profiles: self.managed_fargate_profiles.given(),
        }
    }
}

/// The compute that the lists are to be compared with.
pub async fn read(aws: &Aws, cluster: &str, managed: &Managed) -> Result<Interior> {
    let node_groups = async {
        match managed.node_groups {
            Some(_) => aws.node_groups(cluster).await.map(Fact::Known),
            None => Ok(Fact::default()),
        }
    };
    // The profiles also tell whose a Fargate pod is, which is no reason to fail.
    let reader = if managed.fargate_profiles.is_some() { Reader::strict(aws) } else { Reader::lenient(aws) };
    let (node_groups, fargate_profiles) = try_join!(node_groups, reader.fact(aws.fargate_profiles(cluster)))?;
    Ok(Interior { node_groups, fargate_profiles, ..Interior::default() })
}

pub async fn delete(aws: &Aws, cluster: &str, doomed: Vec<Entry>, deleted: &mut Vec<Entry>) -> Result<()> {
    // EKS deletes one Fargate profile at a time.
    let profile_in_progress =
        doomed.iter().any(|entry| entry.kind == ResourceKind::FargateProfile && deleted.contains(entry));
    let mut may_delete_profile = !profile_in_progress;
    for entry in doomed {
        let result = match entry.kind {
            _ if deleted.contains(&entry) => continue,
            ResourceKind::NodeGroup => aws.delete_node_group(cluster, &entry.id).await,
            _ if std::mem::take(&mut may_delete_profile) => aws.delete_fargate_profile(cluster, &entry.id).await,
            _ => continue,
        };
        match result {
            Ok(()) => {
                say(format!("deleting {} {}: {}", entry.kind.label(), entry.id, reasons::reason(&entry)));
                deleted.push(entry);
            }
            // An earlier run, or someone else, has a deletion under way.
            Err(error) if error.fault == Fault::InUse => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
