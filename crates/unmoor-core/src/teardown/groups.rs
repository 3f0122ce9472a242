//! Security groups, and what holds them.

use super::reason::{Entry, Reason};
use super::{Deletion, Planner};
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::{Condition, Ground, Objection};
use crate::holds::Holder;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::security_group::{Reference, SecurityGroup};
use crate::kinds::{Resource, ResourceKind};
use crate::remedy::Remedy;

/// What to expect of something that uses a group and is not the teardown's to remove. The worst comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Goes,
    Stays,
    IsKept,
}

impl<'a> Planner<'a> {
    pub(super) fn security_groups(&mut self) {
        for group in self.network.security_groups.items() {
            if group.is_guarddutys() {
                self.name_if_unused(group);
            } else if !self.scope.cluster_alive || self.guard.is_controllers_group(group) {
                self.security_group(group);
            }
        }
    }

    /// While GuardDuty's endpoint uses the group, the endpoint is named.
    fn name_if_unused(&mut self, group: &SecurityGroup) {
        if self.scope.cluster_alive || !self.holds.enis_on(&group.id).is_empty() {
            return;
        }
        let deletion = self.guard.judge_cure(Remedy::DeleteSecurityGroup {
            id: group.id.clone(),
            revoke: Vec::new(),
        });
        let vpc_goes = Condition::AllIsDoomed(self.network.id.clone());
        let entry = Entry::new(ResourceKind::SecurityGroup, &group.id, Reason::LeftByGuardDuty);
        self.teardown
            .left
            .push(entry.with_cure(deletion.only_if(Some(&vpc_goes))));
    }

    fn security_group(&mut self, group: &'a SecurityGroup) {
        let resource = Resource::from(group);
        let revoke: Vec<Reference> = self
            .holds
            .rules_on(&group.id)
            .into_iter()
            .map(|(_, rule)| rule.clone())
            .collect();
        let ruling = self.guard.judge(Remedy::DeleteSecurityGroup {
            id: group.id.clone(),
            revoke,
        });
        let objection = ruling.objection().cloned();
        if let Some(objection) = objection
            .as_ref()
            .filter(|objection| objection.about == group.id || objection.ground == Ground::NotAskedFor)
        {
            self.tag_if_kept(&resource, ruling.remedy());
            if self.stays_for_stray_tag(&resource, ruling.remedy(), &objection.ground) {
                return self.leave(&resource, Reason::StrayTag(objection.ground.clone()));
            }
            return self.leave_because(&resource, &objection.ground);
        }
        let users: Vec<(&str, Holder)> = self.holds.on(&group.id).iter().filter_map(user).collect();
        let strangers = users.iter().filter(|(id, _)| !self.going.contains(*id));
        let worst = strangers.map(|(id, holder)| (self.fate(holder), *id)).max();

        match (worst, objection) {
            (Some((fate @ (Fate::Stays | Fate::IsKept), holder)), _) => {
                self.leave(
                    &resource,
                    Reason::UsedBy {
                        holder: holder.into(),
                        on_request: fate == Fate::IsKept,
                    },
                );
            }
            (_, Some(Objection { about, ground })) if self.holds.group(&about).is_some() => {
                let on_request = !matches!(ground, Ground::OtherAccount(_));
                self.leave(
                    &resource,
                    Reason::ReferredToBy {
                        group: about,
                        on_request,
                    },
                );
            }
            (Some((Fate::Goes, holder)), _) => self.wait_for(&resource, Reason::AwaitsHolder(holder.into())),
            (None, Some(Objection { about, .. })) => self.leave(
                &resource,
                Reason::UsedBy {
                    holder: about,
                    on_request: false,
                },
            ),
            (None, None) => {
                if let Some(deletion) = self.deletion(&resource, ruling) {
                    self.delete(Deletion {
                        ready: users.is_empty(),
                        ..deletion
                    });
                }
            }
        }
    }

    fn fate(&self, user: &Holder) -> Fate {
        let (resource, owner) = match user {
            Holder::Eni(eni) => (Resource::from(*eni), self.owner_of(eni)),
            Holder::LoadBalancer(balancer) => (Resource::from(*balancer), None),
            _ => return Fate::Stays,
        };
        let involved = || owner.iter().chain([&resource]);
        if involved().any(|resource| self.guard.must_outlive(resource)) {
            return Fate::IsKept;
        }
        let cannot_be_deleted = involved().any(|resource| self.scope.failures.contains_key(resource.id));
        // While the cluster lives, a pod's ENI may use the group for any length of time, so pre-destroy does not wait.
        // The sweep will see the group again.
        if cannot_be_deleted || self.scope.cluster_alive {
            return Fate::Stays;
        }
        let goes = match user {
            Holder::Eni(eni) => self.goes_soon(eni) || (self.scope.whole_vpc && !goes_after_hooks(eni)),
            _ => self.scope.whole_vpc,
        };
        if goes { Fate::Goes } else { Fate::Stays }
    }

    fn owner_of(&self, eni: &Eni) -> Option<Resource<'a>> {
        let node = eni.instance_id.as_deref().and_then(|id| self.holds.instance(id));
        node.map(Resource::from)
            .or_else(|| self.holds.balancer_behind(eni).map(Resource::from))
    }

    /// Whether the ENI is of a sort that lingers after its owner. Nothing shows whether that owner is gone.
    fn goes_soon(&self, eni: &Eni) -> bool {
        if let Some(id) = &eni.instance_id {
            let is_ending = |state| matches!(state, InstanceState::ShuttingDown | InstanceState::Terminated);
            return !eni.outlives_instance && self.holds.instance(id).is_none_or(|node| is_ending(node.state));
        }
        match Owner::roughly(eni).kind {
            OwnerKind::Lambda => eni.interface_type == "lambda",
            OwnerKind::Fargate | OwnerKind::Ecs | OwnerKind::Branch => {
                !eni.detached && !self.scope.has_rival(&eni.tags)
            }
            OwnerKind::Unknown => eni.is_service_managed(),
            OwnerKind::Dms => false,
            kind if kind.is_load_balancer() => self.holds.balancer_behind(eni).is_none(),
            _ => eni.detached && eni.is_service_managed(),
        }
    }
}

fn goes_after_hooks(eni: &Eni) -> bool {
    Owner::roughly(eni).kind.goes_after_hooks(eni.detached)
}

fn user<'a>(holder: &Holder<'a>) -> Option<(&'a str, Holder<'a>)> {
    match holder {
        Holder::Eni(eni) => Some((&eni.id, *holder)),
        Holder::LoadBalancer(balancer) => Some((&balancer.id, *holder)),
        Holder::Rule(..) | Holder::EndpointService(_) | Holder::TargetGroup(_) => None,
    }
}
