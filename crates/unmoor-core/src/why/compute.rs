//! Instances, and the ENIs that network plugins make for them.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Explainer;
use super::script::{Order, Step};
use super::tree::{About, Advice, Node, SweepAction, Topic};
use crate::base::ids;
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::Condition;
use crate::guard::liveness::Liveness;
use crate::kinds::eni::Eni;
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::{ResourceKind, marks, proof};
use crate::remedy::{Remedy, Wait};

impl Explainer<'_, '_> {
    pub(super) fn compute(&self, owner: &Owner, enis: &[&Eni]) -> Node {
        let instance_ids: BTreeSet<&String> = enis.iter().filter_map(|eni| eni.instance_id.as_ref()).collect();
        let mut causes: Vec<Node> = instance_ids.into_iter().map(|id| self.instance(id, enis)).collect();
        let mut swept = BTreeMap::new();
        let mut loose = Vec::new();
        let mut in_use = Vec::new();
        for eni in enis.iter().filter(|eni| eni.instance_id.is_none()) {
            if let Some(node) = self
                .context
                .node_if_in_state(&described(eni), &["aws_network_interface"], &eni.id)
            {
                causes.push(node);
            // A sweep of any name would take an untagged ENI, so that says nothing of whose it is.
            } else if let Some(cluster) = self.view.sweeper_of(&eni.id)
                && !marks::claims(&eni.tags).is_empty()
            {
                swept.entry(cluster).or_insert(&eni.id);
            } else if owner.kind == OwnerKind::Unknown {
                causes.push(self.unknown_eni(eni));
            } else if eni.detached && !eni.is_service_managed() {
                loose.push(*eni);
            } else {
                in_use.push(*eni);
            }
        }
        causes.extend(swept.into_values().filter_map(|id| self.leaked(id)));
        if let Some(first) = loose.first() {
            let deletions = loose
                .iter()
                .map(|eni| Step::change(Order::Unlock, self.judge(Remedy::DeleteEni(eni.id.clone()))));
            causes.push(
                described(first)
                    .advise(Advice::DeleteUnlessAttaching)
                    .with_steps(deletions),
            );
        }
        if let Some(eni) = in_use.first() {
            let advice = if owner.kind == OwnerKind::Branch {
                Advice::GoesWithPod
            } else {
                Advice::HeldByService
            };
            causes.push(
                About::Described {
                    description: eni.description.clone(),
                    detached: false,
                }
                .advise(advice),
            );
        }
        if owner.kind == OwnerKind::Instance && causes.len() == 1 {
            return causes.remove(0);
        }
        About::Owner(owner.clone()).node().with(causes)
    }

    /// Unknown ENIs need not have one owner, so each is shown with all that hints at its own.
    fn unknown_eni(&self, eni: &Eni) -> Node {
        let about = About::UnknownEni {
            id: eni.id.clone(),
            description: eni.description.clone(),
            interface_type: eni.interface_type.clone(),
            requester: eni.requester.clone(),
            detached: eni.detached,
        };
        if !eni.detached || eni.is_service_managed() {
            return about.advise(Advice::HeldByService);
        }
        let deletion = self.judge(Remedy::DeleteEni(eni.id.clone()));
        about.advise(Advice::FindMaker).change(Order::Unlock, deletion)
    }

    /// For an ENI that a sweep deletes.
    pub(super) fn leaked(&self, id: &str) -> Option<Node> {
        let about = About::Leaked {
            cluster: self.view.sweeper_of(id)?.into(),
        };
        Some(
            about
                .advise(Advice::Swept(SweepAction::Deleted))
                .with_steps(self.sweep_of(id)?),
        )
    }

    fn instance(&self, id: &str, enis: &[&Eni]) -> Node {
        let about = About::Instance(id.into());
        let instance = self.holds.instance(id);
        if let Some(node) = self.context.node_if_in_state(&about, &["aws_instance"], id) {
            return node;
        }
        if let Some((proof, sweep)) = instance.and_then(Instance::proof).zip(self.sweep_of(id)) {
            return about
                .node()
                .with([self.origin(&proof).advise(Advice::Swept(SweepAction::Terminated))])
                .with_steps(sweep);
        }
        if let Some(managed) = instance.filter(|instance| instance.operator_managed) {
            return self.managed_instance(about, managed);
        }
        if let Some(group) = instance.and_then(|instance| self.group_if_in_state(instance)) {
            return about.node().with([group]);
        }
        let mut node = about
            .node()
            .with(Topic::Runner.gap(&self.network.instances))
            .wait(Order::AwaitOwners, Wait::Instance(id.into()));
        for eni in enis
            .iter()
            .filter(|eni| eni.outlives_instance && eni.instance_id.as_deref() == Some(id))
        {
            node = node.change(Order::DeleteEnis, self.judge(Remedy::DeleteEni(eni.id.clone())));
        }
        if instance.is_some_and(|instance| instance.state == InstanceState::ShuttingDown) {
            return node.advise(Advice::ShuttingDown);
        }
        self.end_instance(node, id, instance)
    }

    fn group_if_in_state(&self, instance: &Instance) -> Option<Node> {
        if let Some((cluster, group)) = node_group(instance) {
            let id = format!("{cluster}:{group}");
            return self
                .context
                .node_if_in_state(&About::NodeGroupOf { group, cluster }, &["aws_eks_node_group"], &id);
        }
        let name = instance.tags.get(marks::AUTO_SCALING_GROUP)?;
        self.context
            .node_if_in_state(&About::AutoScalingGroup(name.into()), &["aws_autoscaling_group"], name)
    }

    fn end_instance(&self, node: Node, id: &str, instance: Option<&Instance>) -> Node {
        let termination = self.judge(Remedy::TerminateInstance(id.into()));
        // The instance goes whichever command ends it.
        let condition = termination.condition();
        let (cause, deletion) = if let Some((cluster, group)) = instance.and_then(node_group) {
            let deletion = Remedy::DeleteCompute {
                cluster: cluster.clone(),
                kind: ResourceKind::NodeGroup,
                name: group.clone(),
            };
            (About::NodeGroupOf { group, cluster }.node(), deletion)
        } else if let Some(group) = instance.and_then(|instance| tag(instance, marks::AUTO_SCALING_GROUP)) {
            let unchecked = Topic::AutoScalingGroups.gap(&self.network.auto_scaling_groups);
            (
                About::AutoScalingGroup(group.clone()).node().with(unchecked),
                Remedy::DeleteAutoScalingGroup(group),
            )
        } else if let Some(source) = self.live_source(instance.and_then(Instance::proof).as_ref()) {
            // Deleting the object is a comment, and so must be the wait for its instance.
            let condition = condition.unwrap_or(Condition::AfterTheComments);
            return node
                .only_if(Some(&condition))
                .with([source.only_if(termination.condition().as_ref())]);
        } else {
            return node
                .advise(Advice::Terminate)
                .change(Order::DeleteOwners, termination)
                .only_if(condition.as_ref());
        };
        let deletion = self.judge(deletion).only_if(condition.as_ref());
        let condition = deletion.condition();
        node.with([cause.advise(Advice::DeleteGroup).change(Order::DeleteOwners, deletion)])
            .only_if(condition.as_ref())
    }

    /// EC2 refuses to terminate an instance that a service runs.
    fn managed_instance(&self, about: About, instance: &Instance) -> Node {
        let Some(proof) = proof::of_auto_mode_compute(&instance.tags) else {
            return about.advise(Advice::RemoveThroughService);
        };
        let advice = match proof.cluster().and_then(|name| self.view.liveness(name)) {
            Some(Liveness::Gone | Liveness::Doubtful(_) | Liveness::Deleting) => Advice::EksRemovesIt,
            Some(Liveness::Alive) | None => Advice::DeleteNodePool,
        };
        about.node().with([self.origin(&proof).advise(advice)])
    }
}

fn described(eni: &Eni) -> About {
    About::Described {
        description: eni.description.clone(),
        detached: eni.detached,
    }
}

/// A tag's value, if it is safe in a command.
fn tag(instance: &Instance, key: &str) -> Option<String> {
    ids::identifier(instance.tags.get(key)?).ok()
}

fn node_group(instance: &Instance) -> Option<(String, String)> {
    tag(instance, marks::NODE_GROUP_CLUSTER).zip(tag(instance, marks::NODE_GROUP))
}
