//! What a teardown's own changes need: proof that the resource is the cluster's, and a request for its kind.

use super::affected::{Affected, AffectedResource};
use super::liveness::{Basis, Census, Liveness};
use super::ruling::{Condition, Ground, Objection};
use super::scope::Scope;
use super::{Guard, Mandate};
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::load_balancer::{LoadBalancer, plain_host};
use crate::kinds::outside_vpc::Hindrance;
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{Phase, Removal, Resource, ResourceKind, marks};
use crate::leaks::{self, Parent};
use crate::objects::release;
use crate::remedy::Remedy;

/// A load balancer that is or was the cluster's, as the proof of what was made for it.
pub struct Witness<'a> {
    pub balancer: &'a LoadBalancer,
    clusters: Vec<String>,
}

impl Witness<'_> {
    pub fn proof(&self, maker: Maker) -> Proof {
        Proof {
            clusters: self.clusters.clone(),
            ..Proof::of_nobody(maker, [Mark::Balancer(self.balancer.name.clone())])
        }
    }
}

/// The resource that a deletion is aimed at.
struct Aim {
    kind: ResourceKind,
    is_in_vpc: bool,
    proof: Option<Proof>,
    hindrance: Option<Hindrance>,
}

impl<'a> Guard<'a> {
    /// The proof that what the remedy deletes is the teardown's.
    pub fn proof_for(&self, remedy: &Remedy) -> Option<Proof> {
        let Mandate::Teardown(scope) = self.mandate else {
            return None;
        };
        self.aim_of(scope, remedy)?.proof
    }

    pub(super) fn check_teardown(
        &self,
        scope: &Scope,
        remedy: &Remedy,
        affected: &Affected,
    ) -> Result<Option<Condition>, Objection> {
        let is_asked_for = match remedy {
            Remedy::DeleteObject { object, .. } => return self.check_object_deletion(scope, object),
            Remedy::RemoveFinalizers { object, except } => return self.check_release(scope, object, except),
            Remedy::MarkVolumes { ids, cluster } => scope.names.contains(cluster) && self.all_say_delete(cluster, ids),
            Remedy::DeleteCompute { cluster, .. } => scope.cluster_alive && scope.names.contains(cluster),
            Remedy::SetWebhooksAside(webhooks) => {
                webhooks.names.iter().all(|name| release::is_controllers_webhook(name))
            }
            // A live controller takes the tag off, so it is put on afterwards. But pre-destroy has ended by then, and
            // no later run can see that a load balancer was adopted.
            Remedy::TagAsKept { id, .. } => {
                !scope.cluster_alive || (scope.only.is_none() && self.keep.ground_for(id) == Ground::Adopted)
            }
            Remedy::CreateAdmissionPolicy => scope.cluster_alive && scope.only.is_none(),
            Remedy::DeleteLoadBalancer { unprotect: true, .. } if !scope.disable_deletion_protection => false,
            // These undo unmoor's own changes.
            Remedy::UnmarkVolumes(_) | Remedy::RestoreWebhooks(_) | Remedy::DeleteAdmissionPolicy => true,
            _ => return self.check_deletion(scope, remedy, affected).map(|()| None),
        };
        if !is_asked_for {
            return Err(Objection::not_asked_for());
        }
        self.check_protection(&affected.items, Some(&scope.names))
            .map(|()| None)
    }

    fn check_deletion(&self, scope: &Scope, remedy: &Remedy, affected: &Affected) -> Result<(), Objection> {
        let (Some(aim), Some(target)) = (self.aim_of(scope, remedy), affected.items.first()) else {
            return Err(Objection::not_asked_for());
        };
        // Tags hold only a cluster's name. A load balancer tagged `prod` in another VPC belongs to another `prod`.
        if !aim.is_in_vpc && (aim.kind.blocks_vpc() || aim.proof.is_none()) {
            return Err(Objection::not_asked_for());
        }
        let ground = self.ground_against(scope, &aim, target);
        let dependents = self.check_protection(&affected.items[1..], Some(&scope.names));
        match (ground, dependents) {
            // A load balancer or node that is kept by its ENI's tag would otherwise seem to be named by `keep`.
            (
                Some(Ground::Kept),
                Err(Objection {
                    ground: Ground::KeepTag,
                    ..
                }),
            ) if aim.kind != ResourceKind::SecurityGroup => Err(Objection::new(&target.id, Ground::KeepTag)),
            (Some(ground), _) => Err(Objection::new(&target.id, ground)),
            (None, dependents) => dependents,
        }
    }

    fn ground_against(&self, scope: &Scope, aim: &Aim, target: &AffectedResource) -> Option<Ground> {
        let protection = self
            .check_protection(std::slice::from_ref(target), Some(&scope.names))
            .err();
        let protection = protection.map(|objection| objection.ground);
        if let Some(kept @ (Ground::KeepTag | Ground::Kept | Ground::Adopted)) = protection {
            return Some(kept);
        }
        // What could not go in any case is named for that, so that `orphans` still counts it.
        if let Some(ground) = aim.proof.as_ref().and_then(|proof| never_goes(scope, aim, proof)) {
            return Some(ground);
        }
        match protection {
            Some(Ground::Rivals { names, .. }) => {
                return Some(Ground::Rivals {
                    names,
                    ours_too: aim.proof.is_some(),
                });
            }
            Some(ground) => return Some(ground),
            None => {}
        }
        // A live controller made this after the run had begun deleting. It would make another each time, and the run
        // would never end.
        if scope.newcomers.contains(&target.id) {
            return Some(Ground::PutBack);
        }
        // The cluster's tag alone is no proof: Terraform's own node security group and self-managed nodes have it too.
        let Some(proof) = &aim.proof else {
            return Some(if scope.has_claim_on(target.tags) {
                Ground::Unmarked
            } else {
                Ground::NotAskedFor
            });
        };
        self.ground_from_object(scope, &target.id, proof)
            .or_else(|| self.ground_from_request(scope, aim.kind, proof))
            .or_else(|| scope.failures.get(&target.id).cloned().map(Ground::Failed))
    }

    fn ground_from_object(&self, scope: &Scope, id: &str, proof: &Proof) -> Option<Ground> {
        if let Some(only) = &scope.only {
            // A NodeClaim that is being deleted takes its own instance, whatever else its NodePool holds.
            if only.instances.contains(id) {
                return None;
            }
            if !proof
                .source
                .as_ref()
                .is_some_and(|source| only.sources.contains(source))
            {
                return Some(Ground::ObjectLives);
            }
        }
        let source = proof.source.as_ref()?;
        (scope.cluster_alive && self.is_protected_source(scope, source)).then_some(Ground::ObjectStays)
    }

    fn ground_from_request(&self, scope: &Scope, kind: ResourceKind, proof: &Proof) -> Option<Ground> {
        let also = kind.also()?;
        if !scope.also.contains(&also) {
            return Some(Ground::NotRequested(also, proof.clone().into()));
        }
        // One stray tag in this VPC may name a cluster that lived elsewhere, and whose audit log is still wanted.
        // A DNS record or an NLB's rule is tied to a load balancer that goes in this run, and not to the name. Left
        // behind, it would point at nothing, block its zone's deletion, and have no proof in any later run.
        let is_found = proof.clusters.iter().any(|name| scope.found_names.contains(name));
        if is_found && kind.phase() == Phase::Afterwards {
            return Some(Ground::NameNotGiven(proof.clone().into()));
        }
        // Outside a VPC, only the name ties a resource to its cluster. If `prod` was created again in another VPC, the
        // launch templates and log groups of that name may be the new one's. A name that cannot be checked counts as
        // alive.
        let region = self.region.get_or_init(|| Census::of_region(self.snapshot));
        let is_dead = |name: &String| {
            region
                .as_ref()
                .is_ok_and(|region| region.liveness(name, Basis::Given, self.snapshot) == Ok(Liveness::Gone))
        };
        let is_hosted_elsewhere = self.snapshot.outside_vpc.instances.items().iter().any(|node| {
            let has_the_name = marks::owners(&node.tags).any(|name| proof.clusters.iter().any(|own| own == name));
            has_the_name && node.may_be_hosted_node() && node.vpc_id != self.network.id
        });
        if proof.clusters.iter().all(is_dead) && !is_hosted_elsewhere {
            None
        } else {
            Some(Ground::NamesakeLives(proof.clone().into()))
        }
    }

    /// `None` unless the remedy is a deletion that a teardown makes, of something that the snapshot has.
    fn aim_of(&self, scope: &Scope, remedy: &Remedy) -> Option<Aim> {
        let holds = &self.holds;
        let in_vpc = |resource: Resource, proof| Aim {
            kind: resource.kind,
            is_in_vpc: resource.vpc_id == scope.vpc_id.as_deref(),
            proof,
            hindrance: None,
        };
        let outside = |kind, proof| Aim {
            kind,
            is_in_vpc: false,
            proof,
            hindrance: None,
        };
        let mut aim = match remedy {
            Remedy::DeleteLoadBalancer { id, .. } => holds
                .balancer(id)
                .map(|balancer| in_vpc(balancer.into(), balancer.proof()))?,
            Remedy::DeleteTargetGroup(arn) => holds
                .target_group(arn)
                .map(|group| in_vpc(group.into(), group.proof()))?,
            Remedy::DeleteSecurityGroup { id, .. } => {
                let group = holds.group(id)?;
                // The cluster security group that EKS makes is needed for as long as the cluster lives, even at a
                // moment when no ENI uses it.
                in_vpc(
                    group.into(),
                    group
                        .proof()
                        .filter(|proof| !scope.cluster_alive || proof.maker != Maker::Eks),
                )
            }
            Remedy::DeleteEni(id) => holds
                .eni(id)
                .map(|eni| in_vpc(eni.into(), self.abandonment(scope, eni)))?,
            Remedy::TerminateInstance(id) => {
                let instance = holds.instance(id)?;
                Aim {
                    is_in_vpc: self.is_here(instance),
                    ..in_vpc(instance.into(), instance.proof())
                }
            }
            Remedy::RevokeNlbRule(rule) => {
                let witness = self
                    .witnesses()
                    .iter()
                    .find(|witness| witness.balancer.name == rule.balancer_name);
                outside(
                    ResourceKind::NlbRule,
                    witness.map(|witness| witness.proof(Maker::CloudProvider)),
                )
            }
            Remedy::DeleteDnsRecords(records) => outside(ResourceKind::DnsRecord, self.proof_of_records(records)),
            Remedy::DeleteOutside { kind, id, .. } => {
                let leftover = self.leftovers().get(&(*kind, id.as_str()))?;
                Aim {
                    hindrance: leftover.hindrance,
                    ..outside(ResourceKind::Outside(*kind), Some(leftover.proof.clone()))
                }
            }
            _ => return None,
        };
        aim.proof = aim.proof.filter(|proof| proof.is_for(&scope.names));
        Some(aim)
    }

    /// An instance that is shutting down may no longer say where it is. Its ENIs do.
    pub fn is_here(&self, instance: &Instance) -> bool {
        instance.vpc_id == self.network.id || !self.holds.enis_on(&instance.id).is_empty()
    }

    /// Proof that the ENI is abandoned, unless it served another cluster's node.
    pub fn abandonment(&self, scope: &Scope, eni: &Eni) -> Option<Proof> {
        let is_gone = |cluster: &str| !scope.cluster_alive && scope.names.contains(cluster);
        let proof = leaks::abandonment(eni, &self.snapshot.account, |id| self.holds.instance(id), is_gone)?;
        let on_rival_node = match leaks::parent(eni) {
            Some(Parent::Instance(id)) => self.holds.instance(&id).is_some_and(|node| scope.has_rival(&node.tags)),
            _ => false,
        };
        let of_rival = on_rival_node || (proof.clusters.is_empty() && self.uses_rival_group(scope, eni));
        (!of_rival).then_some(proof)
    }

    /// An untagged ENI's security groups still show which cluster it served.
    pub fn uses_rival_group(&self, scope: &Scope, eni: &Eni) -> bool {
        self.holds
            .groups_of(eni)
            .iter()
            .any(|group| scope.has_rival(&group.tags))
    }

    /// The load balancers that may go, and those of the cluster's that have gone during this run.
    pub fn witnesses(&self) -> &[Witness<'a>] {
        let Mandate::Teardown(scope) = self.mandate else {
            return &[];
        };
        self.witnesses.get_or_init(|| {
            let going = self.network.load_balancers.items().iter().filter(|balancer| {
                let remedy = Remedy::DeleteLoadBalancer {
                    id: balancer.id.clone(),
                    unprotect: false,
                };
                self.judge(remedy).objection().is_none()
            });
            // A Classic load balancer's ID is its name. If one has come back under that name, the rules and records
            // that mention it are the new one's.
            let departed = self.network.departed.iter().filter(|balancer| {
                scope.has_claim_on(&balancer.tags)
                    && !self.keep.covers_balancer(balancer)
                    && self.holds.balancer(&balancer.id).is_none()
            });
            let witness = |balancer| {
                Some(Witness {
                    balancer,
                    clusters: scope.proof_of(balancer)?.clusters,
                })
            };
            going.chain(departed).filter_map(witness).collect()
        })
    }

    /// Every host in the records must be a load balancer that is going. A weighted or multi-valued record that also
    /// points at a successor's still carries traffic.
    fn proof_of_records(&self, records: &[DnsRecord]) -> Option<Proof> {
        let mut first = None;
        for host in records.iter().flat_map(|record| &record.hosts) {
            let witness = self
                .witnesses()
                .iter()
                .find(|witness| plain_host(&witness.balancer.dns_name) == *host)?;
            first = first.or(Some(witness));
        }
        let mut proof = first?.proof(Maker::ExternalDns);
        proof.marks.push(Mark::OwnershipRecord);
        Some(proof)
    }
}

fn never_goes(scope: &Scope, aim: &Aim, proof: &Proof) -> Option<Ground> {
    let proof = Box::new(proof.clone());
    match (aim.kind.traits().removal, aim.hindrance) {
        (Removal::Never, _) => Some(Ground::OnlyNamed(proof)),
        // Tags cost a call each, and are read only on request.
        (Removal::OnRequest(also), Some(Hindrance::TagsUnread)) if !scope.also.contains(&also) => {
            Some(Ground::NotRequested(also, proof))
        }
        (_, Some(hindrance)) => Some(Ground::Hindered(hindrance, proof)),
        (_, None) => None,
    }
}
