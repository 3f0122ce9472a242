//! What holds a cluster, and what a deleted one has left.

use super::context::{self, Context, Explainer};
use super::script::Order;
use super::subject::Subject;
use super::tree::{About, Advice, Node, Pace, Topic};
use super::workloads;
use crate::base::fact::Gap;
use crate::base::ids;
use crate::guard::{Condition, Ruling};
use crate::kinds::cluster::{Capability, Cluster, Tagged};
use crate::kinds::compute::{Compute, FargateProfile, NodeGroup};
use crate::kinds::marks;
use crate::remedy::{Remedy, Wait};
use crate::snapshot::ClusterContents;
use crate::teardown::{Entry, Lock, Reason};

const EKSCTL_TAGS: [&str; 2] = [
    "alpha.eksctl.io/cluster-name",
    "eksctl.cluster.k8s.io/v1alpha1/cluster-name",
];

impl Context<'_> {
    pub(super) fn cluster(&self, subject: &Subject) -> Result<Vec<Node>, Gap> {
        let name = subject.id.as_str();
        let cluster = self.snapshot.cluster(name)?;
        let contents = self.snapshot.cluster_contents.get(name).ok_or(Gap::NotRead)?;
        let explainer = match cluster.and_then(|cluster| cluster.vpc_id.as_ref()) {
            Some(vpc_id) => self.inside(vpc_id)?,
            None => self.outside_vpcs(),
        };
        let leftovers = Topic::Leftovers.nodes(&contents.vpc_ids, |vpc_ids| {
            let in_vpc = |vpc_id: &String| self.inside(vpc_id)?.leftovers(name, cluster, contents);
            vpc_ids
                .iter()
                .filter_map(|vpc_id| in_vpc(vpc_id).unwrap_or_else(|gap| Some(Topic::Leftovers.not_checked(gap))))
                .collect()
        });
        let mut nodes = Vec::new();
        if let Some(cluster) = cluster {
            nodes.extend(explainer.compute_of(cluster, contents));
            // The leftovers' own `pre-destroy` comes with whatever conditions they bring.
            let has_pre_destroy = leftovers.iter().any(|node| !node.steps.is_empty());
            nodes.extend(self.inside_cluster(cluster, contents, has_pre_destroy));
            nodes.extend(self.disruption_budgets(cluster, contents));
        }
        nodes.extend(leftovers);
        nodes.extend(Topic::AutoScalingGroups.nodes(&contents.auto_scaling_groups, |groups| {
            let own = groups.iter().filter(|group| is_self_managed(group, name, contents));
            own.map(|group| explainer.auto_scaling_group(group, name, cluster))
                .collect()
        }));
        nodes.extend(Topic::Stacks.nodes(&contents.stacks, |stacks| {
            let own = stacks
                .iter()
                .filter(|stack| names_in(stack).any(|own| own == name) && stack.status != "DELETE_COMPLETE");
            own.map(|stack| explainer.stack(stack, name, cluster, contents))
                .collect()
        }));
        if cluster.is_none() {
            let has_traces = nodes.iter().any(Node::blocks);
            nodes.insert(0, self.absence(subject, has_traces));
        }
        Ok(nodes)
    }
}

impl Explainer<'_, '_> {
    fn compute_of(&self, cluster: &Cluster, contents: &ClusterContents) -> Vec<Node> {
        let name = cluster.name.as_str();
        let mut nodes = Vec::new();
        if cluster.is_deleting() {
            nodes.push(About::ControlPlane.advise(Advice::BeingDeleted(Pace::ControlPlane)));
        } else if ["UPDATING", "CREATING"].contains(&cluster.status.as_str()) {
            nodes.push(About::ControlPlane.advise(Advice::Updating));
        }
        if cluster.deletion_protection {
            let unprotect = self.judge(Remedy::UnprotectCluster(name.into()));
            nodes.push(
                About::DeletionProtection
                    .advise(Advice::TurnOff)
                    .change(Order::Unlock, unprotect),
            );
        }
        nodes.extend(Topic::NodeGroups.nodes(&contents.node_groups, |groups| {
            groups.iter().map(|group| self.node_group(name, group)).collect()
        }));
        nodes.extend(Topic::FargateProfiles.nodes(&contents.fargate_profiles, |profiles| {
            profiles
                .iter()
                .map(|profile| self.fargate_profile(name, profile))
                .collect()
        }));
        nodes.extend(Topic::Capabilities.nodes(&contents.capabilities, |capabilities| {
            capabilities
                .iter()
                .map(|capability| self.capability(name, capability))
                .collect()
        }));
        nodes.extend(Topic::Addons.nodes(&contents.addons, |addons| {
            addons
                .iter()
                .map(|addon| About::Addon(addon.clone()).advise(Advice::GoesWithCluster))
                .collect()
        }));
        nodes
    }

    fn node_group(&self, cluster: &str, group: &NodeGroup) -> Node {
        let about = About::NodeGroup {
            name: group.name.clone(),
            status: group.status.clone(),
        };
        let issues = group
            .health_issues
            .iter()
            .map(|issue| About::HealthIssue(issue.clone()).advise(Advice::MendHealth));
        let compute = Compute::from(group);
        if compute.is_deleting() {
            let node = about.advise(Advice::BeingDeleted(Pace::NodeGroup));
            return node.wait(Order::AwaitOwners, wait_for(cluster, &compute)).with(issues);
        }
        let in_state =
            self.context
                .node_if_in_state(&about, &["aws_eks_node_group"], &format!("{cluster}:{}", group.name));
        in_state
            .unwrap_or_else(|| self.doomed_compute(about, cluster, &compute, Order::AwaitOwners))
            .with(issues)
    }

    fn fargate_profile(&self, cluster: &str, profile: &FargateProfile) -> Node {
        let about = About::FargateProfile(profile.name.clone());
        let in_state = self.context.node_if_in_state(
            &about,
            &["aws_eks_fargate_profile"],
            &format!("{cluster}:{}", profile.name),
        );
        // EKS deletes one at a time, so each wait follows its deletion.
        in_state.unwrap_or_else(|| self.doomed_compute(about, cluster, &profile.into(), Order::DeleteOwners))
    }

    fn doomed_compute(&self, about: About, cluster: &str, compute: &Compute, wait_order: Order) -> Node {
        let deletion = self.judge(Remedy::DeleteCompute {
            cluster: cluster.into(),
            kind: compute.kind,
            name: compute.name.into(),
        });
        let condition = deletion.condition();
        let node = about
            .advise(Advice::BlocksCluster)
            .change(Order::DeleteOwners, deletion);
        node.wait(wait_order, wait_for(cluster, compute))
            .only_if(condition.as_ref())
    }

    fn capability(&self, cluster: &str, capability: &Capability) -> Node {
        let about = About::Capability(capability.clone());
        if capability.deleting {
            return about.advise(Advice::BeingDeleted(Pace::Minutes));
        }
        self.context
            .node_if_in_state(&about, &["aws_eks_capability"], &capability.arn)
            .unwrap_or_else(|| {
                let deletion = Remedy::DeleteCapability {
                    cluster: cluster.into(),
                    name: capability.name.clone(),
                };
                about
                    .advise(Advice::BlocksCluster)
                    .change(Order::DeleteOwners, self.judge(deletion))
            })
    }

    fn leftovers(
        &self,
        name: &str,
        cluster: Option<&Cluster>,
        contents: &ClusterContents,
    ) -> Result<Option<Node>, Gap> {
        let teardown = match self.view.teardowns.get(name) {
            Some(planned) => planned.as_ref().map_err(Gap::clone)?,
            None => &context::plan(name, &self.network.id, self.context.snapshot, &self.context.keep)?,
        };
        let cluster_lives = cluster.is_some_and(|cluster| !cluster.is_deleting());
        let mut doomed = Vec::new();
        let mut needs_teardown = false;
        for deletion in &teardown.delete {
            if let Some(node) = self.abandoned_balancer(&deletion.id, teardown) {
                doomed.push(node);
                continue;
            }
            needs_teardown = true;
            let refusals = teardown.halts().filter(|entry| entry.id == deletion.id);
            let refusals = refusals.map(|entry| About::Refusal(entry.clone()).advise(Advice::Cure(entry.clone())));
            let about = About::Leftover {
                kind: deletion.kind,
                id: deletion.id.clone(),
                source: deletion.proof.source.clone(),
            };
            doomed.push(about.advise(Advice::LeftoverOf { cluster_lives }).with(refusals));
        }
        if doomed.is_empty() {
            return Ok(None);
        }
        let vpc_id = self.network.id.clone();
        let node = About::MadeIn(vpc_id.clone()).node().with(doomed);
        if !needs_teardown {
            return Ok(Some(node));
        }
        let run = if cluster_lives {
            workloads::pre_destroy(name, &vpc_id, contents)
        } else {
            self.sweep(name)
        };
        let run = self.judge(Remedy::Run(run));
        let needs_no_judgement = |entry: &Entry| {
            matches!(
                entry.reason,
                Reason::Locked(Lock::DeletionProtection | Lock::EndpointService(_))
            )
        };
        if !teardown.halts().all(needs_no_judgement) {
            return Ok(Some(
                node.change(Order::Teardown, run.only_if(Some(&Condition::AfterCures))),
            ));
        }
        let condition = run.condition();
        Ok(Some(
            node.with_steps(context::unlocks(teardown))
                .change(Order::Teardown, run)
                .only_if(condition.as_ref()),
        ))
    }

    fn auto_scaling_group(&self, group: &Tagged, name: &str, cluster: Option<&Cluster>) -> Node {
        let about = About::AutoScalingGroup(group.name.clone());
        let deletion = self.judge(Remedy::DeleteAutoScalingGroup(group.name.clone()));
        if stays(group, name, &deletion) {
            return about.advise(Advice::Stays);
        }
        let own_vpc = cluster.and_then(|cluster| cluster.vpc_id.as_ref());
        if own_vpc.is_some_and(|own| group.vpc_ids.iter().any(|other| other != own)) {
            return about.advise(Advice::InOtherVpc);
        }
        if group.status.contains("Delete") {
            return about.advise(Advice::BeingDeleted(Pace::Minutes));
        }
        if let Some(node) = self
            .context
            .node_if_in_state(&about, &["aws_autoscaling_group"], &group.name)
        {
            return node;
        }
        let node = about
            .advise(Advice::InstancesOutlive)
            .change(Order::DeleteOwners, deletion);
        // Its name is free text, and the AWS CLI would read a `file://` value from disk.
        let is_safe = !group.name.contains("://") && !group.name.starts_with('-');
        // A cluster outside EKS can have the same name, so only the live cluster's own VPC is proof.
        let is_proved = own_vpc.is_some_and(|own| group.vpc_ids.contains(own));
        if is_safe && is_proved {
            node
        } else {
            node.only_if(Some(&Condition::NameIsNoProof))
        }
    }

    fn stack(&self, stack: &Tagged, name: &str, cluster: Option<&Cluster>, contents: &ClusterContents) -> Node {
        let deletion = self.judge(Remedy::DeleteStack {
            cluster: name.into(),
            name: stack.name.clone(),
        });
        if stays(stack, name, &deletion) {
            return About::Stack {
                name: stack.name.clone(),
                status: String::new(),
            }
            .advise(Advice::Stays);
        }
        let about = About::Stack {
            name: stack.name.clone(),
            status: stack.status.clone(),
        };
        if stack.status == "DELETE_IN_PROGRESS" {
            return about.advise(Advice::BeingDeleted(Pace::Stack));
        }
        if ids::name(&stack.name).is_err() {
            return about.advise(Advice::DeleteStack);
        }
        let mut node = about.advise(Advice::DeleteStack).change(Order::DeleteLast, deletion);
        if contents.protected_stacks.contains(&stack.name) {
            let unprotect = self.judge(Remedy::UnprotectStack {
                cluster: name.into(),
                name: stack.name.clone(),
            });
            let protection = About::TerminationProtection.advise(Advice::TurnOff);
            node = node
                .with([protection.change(Order::Unlock, unprotect)])
                .only_if(Some(&Condition::StackIsProtected(stack.name.clone())));
        }
        // Only eksctl's tag shows that a stack was made for an EKS cluster, and not for a namesake outside EKS.
        let is_proved = cluster.is_some() || EKSCTL_TAGS.iter().any(|key| stack.tags.has(key));
        if is_proved {
            node
        } else {
            node.only_if(Some(&Condition::NameIsNoProof))
        }
    }
}

fn wait_for(cluster: &str, compute: &Compute) -> Wait {
    Wait::Compute {
        cluster: cluster.into(),
        kind: compute.kind,
        name: compute.name.into(),
    }
}

fn names_in(resource: &Tagged) -> impl Iterator<Item = &str> {
    marks::claims(&resource.tags)
        .into_iter()
        .chain(EKSCTL_TAGS.iter().filter_map(|key| resource.tags.get(key)))
}

fn stays(resource: &Tagged, name: &str, deletion: &Ruling) -> bool {
    deletion
        .objection()
        .is_some_and(|objection| objection.about == resource.name)
        || names_in(resource).any(|other| other != name)
}

fn is_self_managed(group: &Tagged, name: &str, contents: &ClusterContents) -> bool {
    let manages_it = |own: &NodeGroup| {
        own.auto_scaling_groups.contains(&group.name) || group.tags.get(marks::NODE_GROUP) == Some(&own.name)
    };
    group.tags.has(&marks::cluster_tag(name)) && !contents.node_groups.items().iter().any(manages_it)
}
