//! What holds a cluster, and what a deleted one has left.

use super::{
    About, Advice, Node, Pace, Subject, Topic,
    balancers::unlock_command,
    explainer::{Shared, teardown_of},
    script::{Condition, Stage},
};
use crate::base::ids;
use crate::decisions::{
    life::Life,
    marks,
    teardown::{self, Reason, Teardown},
};
use crate::model::{
    eks::{Capability, Cluster, FargateProfile, Interior, NodeGroup, Tagged},
    fact::Gap,
};

pub(super) const DELETE_NODE_GROUP: &str = "eks delete-nodegroup --cluster-name {} --nodegroup-name {}";
pub(super) const DELETE_AUTO_SCALING_GROUP: &str =
    "autoscaling delete-auto-scaling-group --auto-scaling-group-name {} --force-delete";
const SWEEP: &str = "unmoor sweep --cluster-name {} --vpc-id {} --yes";
const EKSCTL_TAGS: [&str; 2] = ["alpha.eksctl.io/cluster-name", "eksctl.cluster.k8s.io/v1alpha1/cluster-name"];

impl Shared<'_> {
    pub(super) fn cluster(&mut self, subject: &Subject) -> Result<Vec<Node>, Gap> {
        let name = subject.id.as_str();
        let cluster = self.snapshot.cluster(name)?;
        let interior = self.snapshot.interiors.get(name).ok_or(Gap::NotRead)?;
        let mut nodes = Vec::new();
        if let Some(cluster) = cluster {
            nodes.extend(self.compute_of(cluster, interior));
            nodes.extend(self.inside_cluster(cluster, interior));
        }
        nodes.extend(Topic::Leftovers.nodes(&interior.vpc_ids, |vpc_ids| {
            vpc_ids.iter().filter_map(|vpc_id| self.leftovers(name, cluster, vpc_id, interior)).collect()
        }));
        nodes.extend(Topic::AutoScalingGroups.nodes(&interior.auto_scaling_groups, |groups| {
            let own = groups.iter().filter(|group| is_self_managed(group, name, interior));
            own.map(|group| self.auto_scaling_group(group, name, cluster)).collect()
        }));
        nodes.extend(Topic::Stacks.nodes(&interior.stacks, |stacks| {
            let own = stacks
                .iter()
                .filter(|stack| names_in(stack).any(|one| one == name) && stack.status != "DELETE_COMPLETE");
            own.map(|stack| self.stack(stack, name)).collect()
        }));
        if cluster.is_none() {
            let has_traces = nodes.iter().any(Node::blocks);
            nodes.insert(0, self.absence(subject, has_traces));
        }
        Ok(nodes)
    }

    fn compute_of(&mut self, cluster: &Cluster, interior: &Interior) -> Vec<Node> {
        let name = cluster.name.as_str();
        let mut nodes = Vec::new();
        if cluster.is_deleting() {
            nodes.push(About::ControlPlane.advise(Advice::BeingDeleted(Pace::ControlPlane)));
        }
        if cluster.deletion_protection {
            self.aws(Stage::Unlock, "eks update-cluster-config --name {} --no-deletion-protection", &[name]);
            nodes.push(About::DeletionProtection.advise(Advice::TurnOff));
        }
        nodes.extend(
            Topic::NodeGroups.nodes(&interior.node_groups, |groups| {
                groups.iter().map(|group| self.node_group(name, group)).collect()
            }),
        );
        nodes.extend(Topic::FargateProfiles.nodes(&interior.fargate_profiles, |profiles| {
            profiles.iter().map(|profile| self.fargate_profile(name, profile)).collect()
        }));
        nodes.extend(Topic::Capabilities.nodes(&interior.capabilities, |capabilities| {
            capabilities.iter().map(|capability| self.capability(name, capability)).collect()
        }));
        nodes.extend(Topic::Addons.nodes(&interior.addons, |addons| {
            addons.iter().map(|addon| About::Addon(addon.clone()).advise(Advice::GoesWithCluster)).collect()
        }));
        nodes
    }

    fn node_group(&mut self, cluster: &str, group: &NodeGroup) -> Node {
        let about = About::NodeGroup { name: group.name.clone(), status: group.status.clone() };
        let issues =
            group.health_issues.iter().map(|issue| About::HealthIssue(issue.clone()).advise(Advice::MendHealth));
        let wait = "eks wait nodegroup-deleted --cluster-name {} --nodegroup-name {}";
        if group.status == "DELETING" {
            self.aws(Stage::AwaitOwners, wait, &[cluster, &group.name]);
            return about.advise(Advice::BeingDeleted(Pace::NodeGroup)).with(issues);
        }
        if let Some(node) = self.terraforms(&about, &["aws_eks_node_group"], &format!("{cluster}:{}", group.name)) {
            return node.with(issues);
        }
        // A node group cannot outlive its cluster, whatever `shared` says.
        let objection = Shared::protection(&group.tags).filter(|_| marks::is_kept(&group.tags));
        self.aws_if(objection.clone(), Stage::AwaitOwners, wait, &[cluster, &group.name]);
        self.aws_if(objection, Stage::DeleteOwners, DELETE_NODE_GROUP, &[cluster, &group.name]);
        about.advise(Advice::BlocksCluster).with(issues)
    }

    fn fargate_profile(&mut self, cluster: &str, profile: &FargateProfile) -> Node {
        let name = profile.name.as_str();
        let about = About::FargateProfile(name.into());
        if let Some(node) = self.terraforms(&about, &["aws_eks_fargate_profile"], &format!("{cluster}:{name}")) {
            return node;
        }
        let objection = marks::is_kept(&profile.tags).then_some(Condition::Protected(teardown::Protection::KeepTag));
        // EKS deletes one at a time, so each wait follows its deletion.
        for verb in ["delete-fargate-profile", "wait fargate-profile-deleted"] {
            let command = format!("eks {verb} --cluster-name {{}} --fargate-profile-name {{}}");
            self.aws_if(objection.clone(), Stage::DeleteOwners, &command, &[cluster, name]);
        }
        about.advise(Advice::BlocksCluster)
    }

    fn capability(&mut self, cluster: &str, capability: &Capability) -> Node {
        let about = About::Capability(capability.clone());
        if capability.deleting {
            return about.advise(Advice::BeingDeleted(Pace::Minutes));
        }
        self.terraforms(&about, &["aws_eks_capability"], &capability.arn).unwrap_or_else(|| {
            let command = "eks delete-capability --cluster-name {} --capability-name {}";
            self.aws(Stage::DeleteOwners, command, &[cluster, &capability.name]);
            about.advise(Advice::BlocksCluster)
        })
    }

    fn leftovers(&mut self, name: &str, cluster: Option<&Cluster>, vpc_id: &str, interior: &Interior) -> Option<Node> {
        let teardown = match teardown_of(name, vpc_id, cluster.is_some(), self.snapshot) {
            Ok(teardown) => teardown,
            Err(gap) => return Some(Topic::Leftovers.not_checked(gap)),
        };
        let cluster_lives = cluster.is_some_and(|cluster| !cluster.is_deleting());
        let mut doomed = Vec::new();
        for deletion in &teardown.delete {
            let refusals = teardown.halts().filter(|entry| entry.id == deletion.id);
            let refusals = refusals.map(|entry| About::Refusal(entry.clone()).advise(Advice::Cure(entry.clone())));
            let about =
                About::Leftover { kind: deletion.kind, id: deletion.id.clone(), source: deletion.proof.source.clone() };
            doomed.push(about.advise(Advice::LeftoverOf { cluster_lives }).with(refusals));
        }
        if doomed.is_empty() {
            return None;
        }
        let command = match cluster_lives {
            true => self.pre_destroy(name, vpc_id, interior),
            false => self.shell.unmoor(SWEEP, &[name, vpc_id]),
        };
        self.add_teardown(command, &teardown, self.views.get(vpc_id).and_then(|view| view.life(name)));
        Some(About::MadeIn(vpc_id.into()).node().with(doomed))
    }

    fn add_teardown(&mut self, command: String, teardown: &Teardown, life: Option<&Life>) {
        let needs_judgement = |entry: &teardown::Entry| {
            !matches!(
                entry.reason,
                Reason::Locked(teardown::Lock::DeletionProtection | teardown::Lock::EndpointService(_))
            )
        };
        if teardown.halts().any(needs_judgement) {
            return self.script.add_if(Condition::AfterCures, Stage::Teardown, command);
        }
        let unlocks = teardown.refused.iter().filter_map(|entry| match &entry.reason {
            Reason::Locked(lock) => Some((Stage::Unlock, unlock_command(lock, &entry.id, self.shell))),
            _ => None,
        });
        for (stage, command) in unlocks.chain([(Stage::Teardown, command)]).collect::<Vec<_>>() {
            match life {
                Some(Life::Doubtful(doubt)) => self.script.add_if(Condition::Doubt(doubt.clone()), stage, command),
                _ => self.script.add(stage, command),
            }
        }
    }

    /// Outside a VPC a name is no identity, so the command is runnable only for a group in the live cluster's own.
    fn auto_scaling_group(&mut self, group: &Tagged, name: &str, cluster: Option<&Cluster>) -> Node {
        let about = About::AutoScalingGroup(group.name.clone());
        if stays(group, name) {
            return about.advise(Advice::Stays);
        }
        let own_vpc = cluster.and_then(|cluster| cluster.vpc_id.as_ref());
        if own_vpc.is_some_and(|own| group.vpc_ids.iter().any(|other| other != own)) {
            return about.advise(Advice::InOtherVpc);
        }
        if group.status.contains("Delete") {
            return about.advise(Advice::BeingDeleted(Pace::Minutes));
        }
        if let Some(node) = self.terraforms(&about, &["aws_autoscaling_group"], &group.name) {
            return node;
        }
        // Its name is free text, and the AWS CLI would read a `file://` value from disk.
        let is_safe = !group.name.contains("://") && !group.name.starts_with('-');
        let is_proved = own_vpc.is_some_and(|own| group.vpc_ids.contains(own));
        let objection = (!is_proved || !is_safe).then_some(Condition::NameIsNoProof);
        self.aws_if(objection, Stage::DeleteOwners, DELETE_AUTO_SCALING_GROUP, &[&group.name]);
        about.advise(Advice::InstancesOutlive)
    }

    fn stack(&mut self, stack: &Tagged, name: &str) -> Node {
        let about = About::Stack { name: stack.name.clone(), status: stack.status.clone() };
        if stays(stack, name) {
            return About::Stack { name: stack.name.clone(), status: String::new() }.advise(Advice::Stays);
        }
        if stack.status == "DELETE_IN_PROGRESS" {
            return about.advise(Advice::BeingDeleted(Pace::Stack));
        }
        // Only eksctl's tag shows that a stack was made for an EKS cluster, and not for a namesake outside EKS.
        let by_eksctl = EKSCTL_TAGS.iter().any(|key| stack.tags.has(key));
        let is_alive = self.snapshot.cluster(name).is_ok_and(|cluster| cluster.is_some());
        if let Ok(stack_name) = ids::name(&stack.name) {
            let objection = (!by_eksctl && !is_alive).then_some(Condition::NameIsNoProof);
            self.aws_if(objection, Stage::DeleteLast, "cloudformation delete-stack --stack-name {}", &[&stack_name]);
        }
        about.advise(Advice::DeleteStack)
    }
}

fn names_in(resource: &Tagged) -> impl Iterator<Item = &str> {
    marks::claims(&resource.tags).into_iter().chain(EKSCTL_TAGS.iter().filter_map(|key| resource.tags.get(key)))
}

fn stays(resource: &Tagged, name: &str) -> bool {
    teardown::protection(&resource.tags, &[name.to_owned()].into()).is_some()
        || names_in(resource).any(|other| other != name)
}

fn is_self_managed(group: &Tagged, name: &str, interior: &Interior) -> bool {
    let manages_it = |own: &NodeGroup| {
        own.auto_scaling_groups.contains(&group.name) || group.tags.get(marks::NODE_GROUP) == Some(&own.name)
    };
    group.tags.has(&marks::cluster_tag(name)) && !interior.node_groups.items().iter().any(manages_it)
}
