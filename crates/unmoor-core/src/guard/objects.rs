//! Kubernetes objects that must stay, because their controller would delete something with them that must.

use super::Guard;
use super::ruling::{Condition, Ground, Objection};
use super::scope::Scope;
use crate::kinds::instance::InstanceState;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::marks;
use crate::kinds::object::{Object, ObjectKind, ObjectRef};
use crate::kinds::proof::{self, Maker, Proof, Source};
use crate::kinds::security_group::SecurityGroup;
use crate::objects::{self, release};
use crate::remedy::Remedy;
use crate::snapshot::ClusterContents;

/// A resource that must stay, and the ways to tell the objects that it was made for.
pub(super) struct Protected {
    id: String,
    source: Option<Source>,
    dns_name: Option<String>,
}

impl Protected {
    fn goes_with(&self, object: &Object) -> bool {
        let has_host = |name: &String| object.hostnames().any(|host| host.eq_ignore_ascii_case(name));
        self.source
            .as_ref()
            .is_some_and(|source| objects::is_source(object, source))
            || self.dns_name.as_ref().is_some_and(has_host)
    }
}

impl<'a> Guard<'a> {
    pub(super) fn check_object_deletion(
        &self,
        scope: &Scope,
        reference: &ObjectRef,
    ) -> Result<Option<Condition>, Objection> {
        // Terraform also runs cleanup when its module is turned off with `count = 0`, in a cluster that is meant to
        // stay. So cleanup, which sets `only`, never deletes an object.
        if !scope.cluster_alive || scope.only.is_some() {
            return Err(Objection::not_asked_for());
        }
        let Some(object) = self.object(scope, reference) else {
            return Ok(Some(Condition::Unchecked));
        };
        // Kubernetes deletes what an object owns along with it. Deleting a Gateway, say, would take its Service, and so
        // a load balancer that is kept.
        let mut staying = self.staying_objects(scope).iter();
        match staying.find(|(other, _)| other.uid == object.uid || objects::depends_on(other, object)) {
            Some((other, ground)) => Err(Objection::new(&other.path(), ground.clone())),
            None if self.network.require_whole().is_err() => Ok(Some(Condition::Unchecked)),
            None => Ok(None),
        }
    }

    /// Only a controller's own finalizers go, and only from an object that is being deleted or whose target group is
    /// gone. Without its finalizer, a live Ingress could later be deleted and leave its load balancer behind.
    pub(super) fn check_release(
        &self,
        scope: &Scope,
        reference: &ObjectRef,
        except: &[String],
    ) -> Result<Option<Condition>, Objection> {
        let Some(object) = self.object(scope, reference) else {
            return Ok(Some(Condition::Unchecked));
        };
        let mut contents = self.snapshot.cluster_contents.values();
        let target_group_is_gone = object
            .text("/spec/targetGroupARN")
            .is_some_and(|arn| contents.any(|contents| contents.missing_target_groups.contains(arn)));
        let leaves_other_finalizers = release::other_finalizers(object)
            .iter()
            .all(|finalizer| except.contains(finalizer));
        if leaves_other_finalizers && (object.deleting || target_group_is_gone) {
            return Ok(None);
        }
        Err(Objection::new(&object.path(), Ground::NotAskedFor))
    }

    /// A volume's tags do not show its PersistentVolume's reclaim policy. Once the cluster is gone, a database's
    /// `Retain` volume looks like any leaked one, so the policy must be read while the API server answers.
    pub(super) fn all_say_delete(&self, cluster: &str, volume_ids: &[String]) -> bool {
        let contents = self.snapshot.cluster_contents.get(cluster);
        let Some(Ok(persistent_volumes)) = contents.map(|contents| contents.objects_of(ObjectKind::PersistentVolume))
        else {
            return false;
        };
        let retained = self.keep.retained_volumes(persistent_volumes);
        volume_ids.iter().all(|id| retained.get(id) == Some(&false))
    }

    /// Whether anything stays for the sake of an object, or an object for its sake.
    pub fn protects_sources(&self, scope: &Scope) -> bool {
        self.protected(scope).iter().any(|protected| protected.source.is_some())
    }

    pub(super) fn is_protected_source(&self, scope: &Scope, source: &Source) -> bool {
        self.protected(scope)
            .iter()
            .any(|protected| protected.source.as_ref() == Some(source))
    }

    fn contents(&self, scope: &Scope) -> impl Iterator<Item = &'a ClusterContents> {
        scope
            .names
            .iter()
            .filter_map(|name| self.snapshot.cluster_contents.get(name))
    }

    fn object(&self, scope: &Scope, reference: &ObjectRef) -> Option<&'a Object> {
        let mut own_kind = self
            .contents(scope)
            .filter_map(|contents| contents.objects_of(reference.kind).ok())
            .flatten();
        own_kind.find(|object| object.uid == reference.uid)
    }

    fn staying_objects(&self, scope: &Scope) -> &[(&'a Object, Ground)] {
        self.staying_objects.get_or_init(|| {
            let all: Vec<&Object> = self.contents(scope).flat_map(ClusterContents::all_objects).collect();
            let mut staying: Vec<_> = all
                .iter()
                .filter_map(|object| Some((*object, self.ground_for(scope, object)?)))
                .collect();
            // An accelerator's static addresses cannot be had again, and clients may be configured with them. So it
            // stays if an Ingress or Service behind it does.
            let fronts = all
                .iter()
                .filter_map(|front| Some((*front, self.ground_for_front(scope, front, &staying)?)));
            let fronts: Vec<_> = fronts.collect();
            staying.extend(fronts);
            staying
        })
    }

    fn ground_for(&self, scope: &Scope, object: &Object) -> Option<Ground> {
        if let Some(protected) = self
            .protected(scope)
            .iter()
            .find(|protected| protected.goes_with(object))
        {
            return Some(Ground::WouldDelete(protected.id.clone()));
        }
        if self.keep.covers_object(object) {
            return Some(Ground::Kept);
        }
        let arn = object.text("/status/acceleratorARN")?;
        // The tagging API lags, so one that it does not list may have any tag.
        let mut listed = self.snapshot.outside_vpc.accelerators.items().iter();
        let must_stay = listed
            .find(|accelerator| accelerator.arn == arn)
            .is_none_or(|accelerator| marks::is_kept(&accelerator.tags) || marks::is_shared(&accelerator.tags));
        (must_stay || self.keep.names(arn)).then(|| Ground::WouldDelete(arn.into()))
    }

    fn ground_for_front(&self, scope: &Scope, front: &Object, staying: &[(&Object, Ground)]) -> Option<Ground> {
        if let Some((_, ground)) = staying.iter().find(|(object, _)| objects::is_endpoint(front, object)) {
            return Some(ground.clone());
        }
        let mut arns = objects::endpoints(front).filter_map(|endpoint| endpoint["endpointID"].as_str());
        let arn = arns
            .find(|arn| self.keep.names(arn) || self.protected(scope).iter().any(|protected| protected.id == *arn))?;
        Some(Ground::WouldDelete(arn.into()))
    }

    fn protected(&self, scope: &Scope) -> &[Protected] {
        self.protected.get_or_init(|| {
            let mut finder = Finder {
                guard: self,
                scope,
                found: Vec::new(),
            };
            finder.load_balancers();
            finder.target_groups();
            finder.instances();
            finder.security_groups();
            finder.found
        })
    }
}

struct Finder<'g, 'a> {
    guard: &'g Guard<'a>,
    scope: &'g Scope,
    found: Vec<Protected>,
}

impl Finder<'_, '_> {
    /// Whether a controller that deleted the resource would harm something that must stay.
    fn is_protected(&self, remedy: &Remedy, proof: Option<&Proof>) -> bool {
        let mut items = self.guard.affected_by(remedy).items;
        // A security group's users are not deleted with it.
        if matches!(remedy, Remedy::DeleteSecurityGroup { .. }) {
            items.truncate(1);
        }
        match self
            .guard
            .check_protection(&items, Some(&self.scope.names))
            .map_err(|objection| objection.ground)
        {
            Ok(()) | Err(Ground::OtherAccount(_)) => false,
            Err(Ground::Rivals { .. }) => proof.is_some(),
            Err(_) => true,
        }
    }

    /// Returns whether the resource is protected.
    fn check(&mut self, id: &str, remedy: &Remedy, proof: Option<Proof>) -> bool {
        let proof = proof.filter(|proof| proof.is_for(&self.scope.names));
        if !self.is_protected(remedy, proof.as_ref()) {
            return false;
        }
        self.found.push(Protected {
            id: id.into(),
            source: proof.and_then(|proof| proof.source),
            dns_name: None,
        });
        // A security group may name no object: it goes with the last load balancer that uses it.
        for balancer in self.guard.holds.balancers_on(id) {
            self.protect_object_of(balancer, id);
        }
        true
    }

    /// For the sake of `id`.
    fn protect_object_of(&mut self, balancer: &LoadBalancer, id: &str) {
        let source = self.scope.proof_of(balancer).and_then(|proof| proof.source);
        self.found.push(Protected {
            id: id.into(),
            source,
            dns_name: Some(balancer.dns_name.clone()),
        });
    }

    fn load_balancers(&mut self) {
        let guard = self.guard;
        let scope = self.scope;
        for balancer in guard.network.load_balancers.items() {
            let LoadBalancer { id, dns_name, .. } = balancer;
            let is_protected = self.check(
                id,
                &Remedy::DeleteLoadBalancer {
                    id: id.clone(),
                    unprotect: false,
                },
                balancer.proof(),
            );
            let stays = is_protected || scope.proof_of(balancer).is_none() || scope.failures.contains_key(id);
            // A controller can find a load balancer by name, whatever its tags now say. The cloud provider would delete
            // one that was retagged as `shared` along with its Service, so the object that shows its address stays.
            if stays && !scope.newcomers.contains(id) {
                self.found.push(Protected {
                    id: id.clone(),
                    source: None,
                    dns_name: Some(dns_name.clone()),
                });
            }
        }
        for balancer in &guard.network.distant {
            if guard.keep.covers_balancer(balancer) || guard.must_outlive(&balancer.into()) {
                self.protect_object_of(balancer, &balancer.id);
            }
        }
    }

    fn target_groups(&mut self) {
        for group in self.guard.network.target_groups.items() {
            self.check(&group.arn, &Remedy::DeleteTargetGroup(group.arn.clone()), group.proof());
            if group.proof().is_some_and(|proof| proof.is_for(&self.scope.names)) {
                continue;
            }
            // The cloud provider deletes every target group of its load balancer, whoever made it.
            for balancer in self.guard.holds.balancers_on(&group.arn) {
                if balancer
                    .proof()
                    .is_some_and(|proof| proof.maker == Maker::CloudProvider)
                {
                    self.protect_object_of(balancer, &group.arn);
                }
            }
        }
    }

    fn instances(&mut self) {
        let guard = self.guard;
        for node in guard.network.instances.items() {
            if node.state == InstanceState::Terminated || !guard.is_here(node) {
                continue;
            }
            if node.proof().is_some() {
                self.check(&node.id, &Remedy::TerminateInstance(node.id.clone()), node.proof());
                continue;
            }
            // Retagging a node as shared removes its proof, and Karpenter would still terminate it with its NodePool.
            let Some((_, pool)) = proof::node_pool(&node.tags) else {
                continue;
            };
            let of_this_cluster = marks::claims(&node.tags)
                .iter()
                .any(|cluster| self.scope.names.contains(*cluster));
            if of_this_cluster && guard.must_outlive(&node.into()) {
                let source = Source {
                    kind: ObjectKind::NodePool,
                    path: pool.into(),
                };
                self.found.push(Protected {
                    id: node.id.clone(),
                    source: Some(source),
                    dns_name: None,
                });
            }
        }
    }

    fn security_groups(&mut self) {
        for group in self.guard.network.security_groups.items() {
            if self.guard.is_controllers_group(group) {
                let remedy = Remedy::DeleteSecurityGroup {
                    id: group.id.clone(),
                    revoke: Vec::new(),
                };
                self.check(&group.id, &remedy, group.proof());
            }
        }
    }
}

impl Guard<'_> {
    /// Whether a controller of a live cluster would delete the group along with an object.
    pub fn is_controllers_group(&self, group: &SecurityGroup) -> bool {
        // Retagging a group as shared removes its proof, and its controller would still delete it.
        let is_retagged = group.name.starts_with("k8s-") && self.must_outlive(&group.into());
        is_retagged || group.proof().is_some_and(|proof| proof.maker != Maker::Eks)
    }
}
