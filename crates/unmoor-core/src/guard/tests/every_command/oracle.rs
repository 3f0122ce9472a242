//! What each command would harm, and whether that must stay. None of it comes from the guard.

use std::collections::{BTreeMap, BTreeSet};

use super::recipe::Life;
use crate::kinds::security_group::Reference;
use crate::remedy::{Remedy, Subcommand};
use crate::why::SubjectKind;

/// What the recipe of an account knows of its resources, by ID.
pub struct Truth {
    prod: Life,
    pub kept: BTreeSet<String>,
    /// Tagged `shared`, or claimed by two clusters.
    pub shared: BTreeSet<String>,
    pub clusters: BTreeMap<String, &'static str>,
    pub in_state: BTreeSet<String>,
    /// The second of each pair goes with the first, or stops working without it.
    pub dependents: Vec<(String, String)>,
    /// A security group, and an instance that has it.
    pub group_users: Vec<(String, String)>,
    /// What is in the way of that kind of subject, and can be got out of it without being deleted.
    pub bystanders: Vec<(SubjectKind, String)>,
}

/// What the user has asked for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Request {
    /// The kind of subject, if there is only one. The cluster that is asked about is always prod.
    pub about: Option<SubjectKind>,
    pub has_state: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Harm {
    Removed,
    CutOff,
    /// It goes on working.
    Edited,
}

fn paired_with<'a>(pairs: &'a [(String, String)], id: &str) -> Vec<&'a str> {
    let matching = pairs.iter().filter(|(first, _)| first == id);
    matching.map(|(_, second)| second.as_str()).collect()
}

impl Truth {
    pub fn new(prod: Life) -> Self {
        Self {
            prod,
            kept: BTreeSet::new(),
            shared: BTreeSet::new(),
            clusters: BTreeMap::from([("prod".to_owned(), "prod"), ("prod-2".to_owned(), "prod-2")]),
            in_state: BTreeSet::new(),
            dependents: Vec::new(),
            group_users: Vec::new(),
            bystanders: Vec::new(),
        }
    }

    pub fn lives(&self, cluster: &str) -> bool {
        cluster == "prod-2" || (cluster == "prod" && self.prod != Life::Gone)
    }

    #[track_caller]
    pub fn assert_harmless(&self, remedy: &Remedy, request: Request) {
        let mut harms = self.harms_of(remedy);
        for (id, harm) in harms.clone() {
            if harm == Harm::Removed {
                let dependents = paired_with(&self.dependents, &id);
                harms.extend(dependents.into_iter().map(|id| (id.to_owned(), Harm::CutOff)));
            }
        }
        for (id, harm) in harms {
            if let Some(reason) = self.reason_against(&id, harm, request) {
                panic!("{id} {reason}, and would be {harm:?} by {remedy:?}, for {request:?}");
            }
        }
    }

    fn reason_against(&self, id: &str, harm: Harm, request: Request) -> Option<&'static str> {
        if self.kept.contains(id) {
            return Some("is kept");
        }
        if harm == Harm::Edited {
            return None;
        }
        if self.shared.contains(id) {
            return Some("is not only one cluster's");
        }
        if let Some(&cluster) = self.clusters.get(id) {
            let is_doomed =
                cluster == "prod" && self.prod == Life::Active && request.about == Some(SubjectKind::Cluster);
            if self.lives(cluster) && !is_doomed {
                return Some("is a live cluster's");
            }
        }
        if harm == Harm::CutOff {
            return None;
        }
        if request.has_state && self.in_state.contains(id) {
            return Some("is Terraform's to delete");
        }
        let mut bystanders = self.bystanders.iter();
        let is_bystander = bystanders.any(|(kind, own)| request.about == Some(*kind) && own == id);
        is_bystander.then_some("is more than was asked about")
    }

    fn harms_of(&self, remedy: &Remedy) -> Vec<(String, Harm)> {
        let only = |id: &str, harm| vec![(id.to_owned(), harm)];
        match remedy {
            Remedy::DeleteLoadBalancer { id, .. }
            | Remedy::DeleteTargetGroup(id)
            | Remedy::DeleteEndpointService(id)
            | Remedy::DeleteVpcLink(id)
            | Remedy::TerminateInstance(id)
            | Remedy::DeleteAutoScalingGroup(id)
            | Remedy::DeleteEni(id)
            | Remedy::DeleteEndpoint(id)
            | Remedy::DeleteSubnet(id)
            | Remedy::DeleteRouteTable(id)
            | Remedy::DeletePart { id, .. }
            | Remedy::DeleteOutside { id, .. }
            | Remedy::DeleteCluster(id) => only(id, Harm::Removed),
            Remedy::DeleteCompute { name, .. }
            | Remedy::DeleteCapability { name, .. }
            | Remedy::DeleteStack { name, .. } => only(name, Harm::Removed),
            Remedy::DeleteEniOwner(owner) => only(owner.id.as_ref().expect("it is runnable"), Harm::Removed),
            Remedy::DeleteDnsRecords(records) => records
                .iter()
                .map(|record| (record.name.clone(), Harm::Removed))
                .collect(),
            Remedy::RevokeNlbRule(rule) => vec![(rule.id(), Harm::Removed), (rule.group_id.clone(), Harm::Edited)],
            // AWS refuses to delete a group that is in use, so only the rules cut anything off.
            Remedy::DeleteSecurityGroup { id, revoke } => {
                let mut harms = only(id, Harm::Removed);
                harms.extend(revoke.iter().flat_map(|reference| self.harms_of_revoking(reference)));
                harms
            }
            Remedy::RevokeReference(reference) => self.harms_of_revoking(reference),

            Remedy::SetSubnets { arn: id, .. }
            | Remedy::DeleteListener { load_balancer: id, .. }
            | Remedy::DeleteListenerRule { load_balancer: id, .. }
            | Remedy::DeregisterTargets { from: id, .. }
            | Remedy::RejectEndpointConnections(id)
            | Remedy::DetachPart { id, .. }
            | Remedy::RemoveRoleFromProfile { profile: id, .. } => only(id, Harm::CutOff),
            Remedy::RemovePublicAddress { eni, .. } => {
                let mut harms = only(eni, Harm::CutOff);
                for (instance, dependent) in &self.dependents {
                    if dependent == eni {
                        harms.push((instance.clone(), Harm::CutOff));
                    }
                }
                harms
            }
            // Each of these takes something out of a cluster, or lets it be taken apart.
            Remedy::UnprotectCluster(cluster)
            | Remedy::DeleteSource { cluster, .. }
            | Remedy::Run(
                Subcommand::Sweep { cluster, .. }
                | Subcommand::Orphans { cluster, .. }
                | Subcommand::Cleanup { cluster, .. }
                | Subcommand::PreDestroy { cluster, .. },
            ) => only(cluster, Harm::CutOff),
            Remedy::DeleteObject { .. }
            | Remedy::RemoveFinalizers { .. }
            | Remedy::ForceObjectAway(_)
            | Remedy::SetWebhooksAside(_)
            | Remedy::CreateAdmissionPolicy => only("prod", Harm::CutOff),

            Remedy::UnprotectLoadBalancer(id) | Remedy::UnprotectStack { name: id, .. } => only(id, Harm::Edited),
            Remedy::MarkVolumes { ids, .. } => ids.iter().map(|id| (id.clone(), Harm::Edited)).collect(),

            // These add something, or undo a change of unmoor's own.
            Remedy::CreateOidcProvider { .. }
            | Remedy::CreateAccessEntry { .. }
            | Remedy::GrantClusterAdmin { .. }
            | Remedy::UnmarkVolumes(_)
            | Remedy::TagAsKept { .. }
            | Remedy::RestoreWebhooks(_)
            | Remedy::DeleteAdmissionPolicy => Vec::new(),
            // Terraform's state is not in AWS, and eni-wait's own guard judges the ENIs that it finds.
            Remedy::Terraform(..) | Remedy::Run(Subcommand::DeleteLeakedEnis { .. }) => Vec::new(),
        }
    }

    fn harms_of_revoking(&self, reference: &Reference) -> Vec<(String, Harm)> {
        let mut harms = vec![(reference.holder.clone(), Harm::Edited)];
        for user in paired_with(&self.group_users, &reference.target) {
            harms.push((user.to_owned(), Harm::CutOff));
        }
        harms
    }
}
