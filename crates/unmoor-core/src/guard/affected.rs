//! What each remedy would harm.

use super::Guard;
use crate::base::fact::Fact;
use crate::base::tags::{NO_TAGS, Tags};
use crate::eni_owner::{self, Owner, OwnerKind};
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::instance::InstanceState;
use crate::kinds::security_group::SecurityGroup;
use crate::kinds::vpc::{PartKind, Subnet};
use crate::kinds::{Dependents, Resource, ResourceKind, marks};
use crate::remedy::{Remedy, Subcommand};
use crate::snapshot::{Located, Network};

/// How badly. It decides which of a resource's marks can forbid the remedy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Harm {
    /// It is deleted. Every mark counts, and so does a cluster that lives.
    Removed,
    /// It goes with something else, or stops working. Its tag for one live cluster is no obstacle:
    /// Terraform's own load balancers and NAT gateways often have one.
    Disturbed,
    /// Only `keep`, and being another account's, count. A node group cannot outlive its cluster whatever
    /// `shared` says, and a rule that refers to a deleted group serves nobody.
    Edited,
}

pub(super) struct AffectedResource<'a> {
    pub id: String,
    pub tags: &'a Tags,
    pub account: Option<&'a str>,
    /// By an entry of `keep`.
    pub is_kept: bool,
    pub harm: Harm,
}

#[derive(Default)]
pub(super) struct Affected<'a> {
    /// The remedy's own target comes first.
    pub items: Vec<AffectedResource<'a>>,
    /// The cluster that the remedy takes apart.
    pub cluster: Option<&'a str>,
    /// The snapshot lacks something that would be among the items.
    pub is_partly_unread: bool,
}

impl<'a> Guard<'a> {
    pub(super) fn affected_by<'r>(&'r self, remedy: &'r Remedy) -> Affected<'r> {
        let mut collector = Collector {
            guard: self,
            affected: Affected::default(),
        };
        collector.add_remedy(remedy);
        collector.affected
    }
}

struct Collector<'r, 'a> {
    guard: &'r Guard<'a>,
    affected: Affected<'r>,
}

impl<'r> Collector<'r, '_> {
    fn add_remedy(&mut self, remedy: &'r Remedy) {
        use Harm::{Disturbed, Edited, Removed};
        let holds = &self.guard.holds;
        let network = self.guard.network;
        match remedy {
            Remedy::DeleteLoadBalancer { id, .. } => self.add_load_balancer(id, Removed),
            Remedy::UnprotectLoadBalancer(arn) | Remedy::SetSubnets { arn, .. } => {
                self.add_load_balancer(arn, Disturbed)
            }
            Remedy::DeleteListener { load_balancer, .. } | Remedy::DeleteListenerRule { load_balancer, .. } => {
                // A controller's load balancer is its cluster's, listeners and all.
                let is_controllers = holds
                    .balancer(load_balancer)
                    .is_some_and(|balancer| balancer.proof().is_some());
                self.add_load_balancer(load_balancer, if is_controllers { Removed } else { Disturbed });
            }
            Remedy::DeleteTargetGroup(arn) => self.add_found(holds.target_group(arn), Removed),
            Remedy::DeleteEndpointService(id) | Remedy::RejectEndpointConnections(id) => {
                let service = network
                    .endpoint_services
                    .items()
                    .iter()
                    .find(|service| service.id == *id);
                self.add_front(id, service.map(|service| (&service.tags, &service.load_balancer_arns)));
            }
            Remedy::DeleteVpcLink(id) => {
                let link = network.vpc_links.items().iter().find(|link| link.id == *id);
                self.add_front(id, link.map(|link| (&link.tags, &link.load_balancer_arns)));
            }
            Remedy::DeleteDnsRecords(records) => self.add_dns_records(records),

            Remedy::TerminateInstance(id) => self.add_found(holds.instance(id), Removed),
            Remedy::DeleteAutoScalingGroup(name) => self.add_auto_scaling_group(name, Removed),
            Remedy::DeleteEni(id) => self.add_eni_and_its_node(id, Removed),
            Remedy::RemovePublicAddress { eni, .. } => self.add_eni_and_its_node(eni, Disturbed),
            Remedy::DeleteEniOwner(owner) => self.add_eni_owner(owner),

            Remedy::DeleteSecurityGroup { id, revoke } => {
                self.add_found(holds.group(id), Removed);
                for reference in revoke {
                    self.add_found(self.security_group(&reference.holder), Edited);
                }
            }
            Remedy::RevokeReference(reference) => {
                self.add_found(self.security_group(&reference.holder), Edited);
                if let Some(admitted) = holds.group(&reference.target) {
                    self.add_found(Some(admitted), Edited);
                }
                self.add_dependents(Dependents::Users, &reference.target, Removed);
            }
            Remedy::RevokeNlbRule(rule) => {
                self.add_tagged(&rule.id(), Some(&NO_TAGS), Removed);
                self.add_found(holds.group(&rule.group_id), Edited);
            }
            Remedy::DeleteEndpoint(id) => {
                self.add_tagged(id, network.endpoint(id).map(|endpoint| &endpoint.tags), Disturbed);
                self.add_enis_of(|owner| owner.id.as_ref() == Some(id));
            }
            Remedy::DeleteSubnet(id) => self.add_tagged(id, self.subnet(id).map(|subnet| &subnet.tags), Removed),
            Remedy::DeleteRouteTable(id) => {
                let table = network
                    .contents
                    .route_tables
                    .items()
                    .iter()
                    .find(|table| table.id == *id);
                self.add_tagged(id, table.map(|table| &table.tags), Removed);
            }
            Remedy::DeletePart {
                kind: PartKind::NatGateway,
                id,
            } => {
                self.add_tagged(id, network.part_tags(id), Disturbed);
                self.add_enis_of(|owner| owner.id.as_ref() == Some(id));
            }
            Remedy::DeletePart { id, .. } | Remedy::DetachPart { id, .. } => {
                self.add_tagged(id, network.part_tags(id), Removed)
            }

            Remedy::DeleteCompute { cluster, kind, name } => self.add_compute(cluster, *kind, name),
            Remedy::DeleteStack { cluster, name } | Remedy::UnprotectStack { cluster, name } => {
                let contents = self.guard.snapshot.cluster_contents.get(cluster);
                let stacks = contents.map_or(&[][..], |contents| contents.stacks.items());
                let stack = stacks.iter().find(|stack| stack.name == *name);
                self.add_tagged(name, stack.map(|stack| &stack.tags), Removed);
                self.affected.cluster = Some(cluster);
                self.add_stack_resources(cluster, name);
            }
            Remedy::DeleteCluster(cluster)
            | Remedy::UnprotectCluster(cluster)
            | Remedy::DeleteCapability { cluster, .. }
            | Remedy::Run(Subcommand::PreDestroy { cluster, .. }) => self.affected.cluster = Some(cluster),

            Remedy::DeleteOutside { kind, id, .. } => {
                let leftover = self.guard.leftovers().get(&(*kind, id.as_str()));
                self.add_found(leftover.map(|leftover| leftover.resource), Removed);
            }
            // Whatever runs with the profile loses its permissions.
            Remedy::RemoveRoleFromProfile { profile, .. } => {
                self.add_tagged(profile, self.profile_tags(profile), Disturbed)
            }
            Remedy::MarkVolumes { ids, .. } => {
                let volumes = self.guard.snapshot.outside_vpc.volumes.items();
                for id in ids {
                    let volume = volumes.iter().find(|volume| volume.id == *id);
                    self.add_tagged(id, volume.map(|volume| &volume.tags), Edited);
                }
            }

            // `objects` has the rules for what a controller deletes along with an object.
            Remedy::DeleteObject { .. } | Remedy::DeleteSource { .. } | Remedy::RemoveFinalizers { .. } => {}
            Remedy::ForceObjectAway(object) => self.add_tagged(&object.path(), Some(&NO_TAGS), Edited),
            // These remove no resource.
            Remedy::DeregisterTargets { .. }
            | Remedy::CreateOidcProvider { .. }
            | Remedy::CreateAccessEntry { .. }
            | Remedy::GrantClusterAdmin { .. }
            | Remedy::UnmarkVolumes(_)
            | Remedy::TagAsKept { .. }
            | Remedy::SetWebhooksAside(_)
            | Remedy::RestoreWebhooks(_)
            | Remedy::CreateAdmissionPolicy
            | Remedy::DeleteAdmissionPolicy
            | Remedy::Run(_)
            | Remedy::Terraform(..) => {}
        }
    }

    /// Notes that the ruling depends on this listing, in case it could not be read.
    fn require<T>(&mut self, listing: &Fact<T>) {
        self.affected.is_partly_unread |= listing.gap().is_some();
    }

    /// A resource that the snapshot should have, and what its kind takes along.
    fn add_found(&mut self, found: Option<impl Into<Resource<'r>>>, harm: Harm) {
        let Some(resource) = found.map(Into::into) else {
            self.affected.is_partly_unread = true;
            return;
        };
        let Resource {
            id,
            tags,
            account,
            kind,
            ..
        } = resource;
        self.affected.items.push(AffectedResource {
            id: id.into(),
            tags,
            account,
            is_kept: self.guard.is_kept(&resource),
            harm,
        });
        if harm == Harm::Removed {
            for dependents in kind.traits().takes_along {
                self.add_dependents(*dependents, id, harm);
            }
        }
    }

    /// Something that is no [`Resource`], since no teardown ever meets it.
    fn add_tagged(&mut self, id: &str, tags: Option<&'r Tags>, harm: Harm) {
        self.affected.is_partly_unread |= tags.is_none();
        let tags = tags.unwrap_or(&NO_TAGS);
        let is_kept = self.guard.keep.names(id);
        self.affected.items.push(AffectedResource {
            id: id.into(),
            tags,
            account: None,
            is_kept,
            harm,
        });
    }

    fn add_dependents(&mut self, dependents: Dependents, id: &str, harm: Harm) {
        let holds = &self.guard.holds;
        let network = self.guard.network;
        match dependents {
            Dependents::Enis => {
                self.require(&network.enis);
                let enis = holds
                    .balancer(id)
                    .map_or_else(|| holds.enis_on(id), |balancer| holds.enis_of(balancer).to_vec());
                for eni in enis {
                    self.add_found(Some(eni), Harm::Disturbed);
                }
            }
            Dependents::Nodes => {
                self.require(&network.instances);
                for node in network.instances.items() {
                    // Two clusters in one VPC may each have a group called `default`.
                    let is_anothers = marks::joined(&node.tags).is_some_and(|own| Some(own) != self.affected.cluster);
                    if is_anothers || node.tags.get(marks::NODE_GROUP) != Some(id) {
                        continue;
                    }
                    self.add_found(Some(node), harm);
                    let group_name = node.tags.get(marks::AUTO_SCALING_GROUP);
                    let groups = network.auto_scaling_groups.items();
                    if let Some(group) = groups.iter().find(|group| Some(group.name.as_str()) == group_name) {
                        self.add_tagged(&group.name, Some(&group.tags), harm);
                    }
                }
            }
            Dependents::Users => {
                self.require(&network.enis);
                self.require(&network.instances);
                self.require(&network.load_balancers);
                for balancer in holds.balancers_on(id) {
                    self.add_load_balancer(&balancer.id, harm);
                }
                for eni in holds.enis_on(id) {
                    self.add_found(Some(eni), Harm::Disturbed);
                    if let Some(instance) = eni.instance_id.as_deref().and_then(|id| holds.instance(id)) {
                        self.add_found(Some(instance), Harm::Disturbed);
                    }
                }
            }
        }
    }

    fn add_load_balancer(&mut self, id: &str, harm: Harm) {
        let balancer = self.guard.holds.balancer(id);
        self.add_found(balancer, harm);
        // A successor may have taken over a dead cluster's load balancer, old tags and all. Only the targets show that,
        // so the deletion is unchecked unless the whole VPC was read.
        if harm == Harm::Removed && balancer.is_some_and(|balancer| balancer.proof().is_some()) {
            self.affected.is_partly_unread |= self.guard.network.require_whole().is_err();
        }
    }

    /// An endpoint service or a VPC link, and the load balancers whose traffic it carries.
    fn add_front(&mut self, id: &str, front: Option<(&'r Tags, &'r Vec<String>)>) {
        self.add_tagged(id, front.map(|(tags, _)| tags), Harm::Disturbed);
        for balancer in front
            .into_iter()
            .flat_map(|(_, arns)| arns)
            .filter_map(|arn| self.guard.holds.balancer(arn))
        {
            self.add_found(Some(balancer), Harm::Disturbed);
        }
    }

    fn add_dns_records(&mut self, records: &[DnsRecord]) {
        for record in records {
            let is_kept = [&record.id(), &record.name, &record.zone_id]
                .iter()
                .any(|name| self.guard.keep.names(name));
            self.affected.items.push(AffectedResource {
                id: record.id(),
                tags: &NO_TAGS,
                account: None,
                is_kept,
                harm: Harm::Removed,
            });
        }
    }

    /// The VPC CNI tags an ENI with the cluster's name only if it was configured to. So the node's tags are checked
    /// too, or an untagged ENI of a live cluster's node would seem to be nobody's.
    fn add_eni_and_its_node(&mut self, id: &str, harm: Harm) {
        let holds = &self.guard.holds;
        self.add_found(holds.eni(id), harm);
        let Some(eni) = holds.eni(id) else { return };
        let owner = Owner::roughly(eni);
        let plugins_node = if matches!(owner.kind, OwnerKind::VpcCni | OwnerKind::Cilium) {
            owner.id
        } else {
            None
        };
        let Some(node_id) = eni.instance_id.clone().or(plugins_node) else {
            return;
        };
        self.require(&self.guard.network.instances);
        if let Some(node) = holds
            .instance(&node_id)
            .filter(|node| node.state != InstanceState::Terminated)
        {
            let is_kept = self.guard.is_kept(&node.into());
            self.affected.items.push(AffectedResource {
                id: node_id,
                tags: &node.tags,
                account: None,
                is_kept,
                harm,
            });
        }
    }

    fn add_eni_owner(&mut self, owner: &Owner) {
        if let Some(id) = &owner.id {
            let tags = self.guard.network.tags_of_owner(id).unwrap_or(&NO_TAGS);
            self.add_tagged(id, Some(tags), Harm::Disturbed);
        }
        self.add_enis_of(|other| other == owner);
    }

    fn add_enis_of(&mut self, is_owner: impl Fn(&Owner) -> bool) {
        let network = self.guard.network;
        self.require(&network.enis);
        let by_owner = self.guard.enis_by_owner.get_or_init(|| {
            eni_owner::by_owner(
                network.enis.items(),
                &network.endpoints.known().cloned().unwrap_or_default(),
            )
        });
        for (_, enis) in by_owner.iter().filter(|(owner, _)| is_owner(owner)) {
            for eni in enis {
                self.add_found(Some(*eni), Harm::Disturbed);
            }
        }
    }

    /// `--force-delete` terminates every instance of the group, so one instance tagged `unmoor/keep` forbids it.
    fn add_auto_scaling_group(&mut self, name: &str, harm: Harm) {
        let network = self.guard.network;
        let of_clusters = self
            .guard
            .snapshot
            .cluster_contents
            .values()
            .flat_map(|contents| contents.auto_scaling_groups.items());
        match network
            .auto_scaling_groups
            .items()
            .iter()
            .chain(of_clusters)
            .find(|group| group.name == name)
        {
            Some(group) => self.add_tagged(name, Some(&group.tags), harm),
            None => self.require(&network.auto_scaling_groups),
        }
        self.require(&network.instances);
        for instance in network.instances.items() {
            if instance.tags.get(marks::AUTO_SCALING_GROUP) == Some(name) {
                self.add_found(Some(instance), harm);
            }
        }
    }

    /// A stack takes its resources along, and an Auto Scaling group or a node group among them takes its instances.
    fn add_stack_resources(&mut self, cluster: &str, stack: &str) {
        let snapshot = self.guard.snapshot;
        let is_in_stack = |tags: &Tags| tags.get(marks::STACK_NAME) == Some(stack);
        let mut groups = Vec::new();
        if let Some(contents) = snapshot.cluster_contents.get(cluster) {
            groups.extend(
                contents
                    .auto_scaling_groups
                    .items()
                    .iter()
                    .map(|group| (&group.name, &group.tags)),
            );
            groups.extend(
                contents
                    .node_groups
                    .items()
                    .iter()
                    .map(|group| (&group.name, &group.tags)),
            );
        }
        groups.retain(|(_, tags)| is_in_stack(tags));
        for (name, tags) in &groups {
            self.add_tagged(name, Some(tags), Harm::Edited);
        }
        let listed = &snapshot.stack_resources;
        let gateways = listed.nat_gateways.iter().map(|gateway| (&gateway.id, &gateway.tags));
        let vpcs = listed.vpcs.iter().map(|(id, tags)| (id, tags));
        for (id, tags) in gateways.chain(vpcs) {
            if is_in_stack(tags) {
                self.add_tagged(id, Some(tags), Harm::Edited);
            }
        }
        for resource in snapshot.networks.values().flatten().flat_map(Network::resources) {
            let own_groups = [marks::AUTO_SCALING_GROUP, marks::NODE_GROUP].map(|key| resource.tags.get(key));
            if is_in_stack(resource.tags) || groups.iter().any(|(name, _)| own_groups.contains(&Some(name.as_str()))) {
                self.add_found(Some(resource), Harm::Edited);
            }
        }
    }

    fn add_compute(&mut self, cluster: &'r str, kind: ResourceKind, name: &str) {
        let snapshot = self.guard.snapshot;
        let tags = match snapshot.cluster(cluster) {
            // EKS has no record left that could say `unmoor/keep`.
            Ok(None) => Some(&NO_TAGS),
            _ => snapshot
                .cluster_contents
                .get(cluster)
                .and_then(|contents| contents.tags_of(kind, name)),
        };
        self.add_tagged(name, tags, Harm::Edited);
        self.affected.cluster = Some(cluster);
        for dependents in kind.traits().takes_along {
            self.add_dependents(*dependents, name, Harm::Edited);
        }
    }

    fn subjects(&self) -> impl Iterator<Item = &'r Located> + use<'r> {
        self.guard
            .snapshot
            .subjects
            .values()
            .filter_map(|subject| subject.known()?.as_ref())
    }

    /// Here, or in a peered VPC.
    fn security_group(&self, id: &str) -> Option<&'r SecurityGroup> {
        self.guard.holds.group(id).or_else(|| {
            self.subjects().find_map(|subject| match subject {
                Located::SecurityGroup(_, peers) => peers.known()?.values().flatten().find(|group| group.id == id),
                _ => None,
            })
        })
    }

    fn subnet(&self, id: &str) -> Option<&'r Subnet> {
        let of_blocks = self.subjects().flat_map(|subject| match subject {
            Located::CidrBlock(_, _, subnets) => subnets.as_slice(),
            _ => &[],
        });
        self.guard
            .network
            .contents
            .subnets
            .items()
            .iter()
            .chain(of_blocks)
            .find(|subnet| subnet.id == id)
    }

    fn profile_tags(&self, name: &str) -> Option<&'r Tags> {
        self.subjects().find_map(|subject| match subject {
            Located::Role(profiles) => profiles.iter().find(|profile| profile.name == name)?.tags.known(),
            _ => None,
        })
    }
}
