//! What is stuck inside a cluster.

use super::context::Context;
use super::script::{Order, Step};
use super::subject::Subject;
use super::tree::{About, Advice, Node, Topic};
use crate::base::fact::Gap;
use crate::kinds::any_object::AnyObject;
use crate::kinds::cluster::Cluster;
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::proof::Source;
use crate::objects::{self, ControllerState, Stuck};
use crate::remedy::{Remedy, Subcommand};
use crate::snapshot::ClusterContents;

pub const KUBERNETES_KINDS: [ObjectKind; 13] = [
    ObjectKind::Service,
    ObjectKind::Ingress,
    ObjectKind::Gateway,
    ObjectKind::NodePool,
    ObjectKind::NodeClaim,
    ObjectKind::NodeClass,
    ObjectKind::PodDisruptionBudget,
    ObjectKind::TargetGroupBinding,
    ObjectKind::AutoModeBinding,
    ObjectKind::Deployment,
    ObjectKind::Event,
    ObjectKind::ServiceAccount,
    ObjectKind::Namespace,
];

pub(super) fn is_stuck(object: &Object) -> bool {
    object.deleting && !object.finalizers.is_empty() && object.kind != ObjectKind::Namespace
}

fn guards_balancer(object: &Object) -> bool {
    let mut finalizers = object.finalizers.iter();
    finalizers.any(|name| objects::is_balancer_finalizer(name) || name == objects::release::BINDING_FINALIZER)
}

/// A load balancer's finalizer waits for a controller that is not running.
fn needs_stripping(contents: &ClusterContents) -> bool {
    let all = contents.all_objects();
    for object in &all {
        if is_stuck(object) && guards_balancer(object) && !Stuck::of(object, &all).controller.may_work() {
            return true;
        }
    }
    false
}

pub(super) fn pre_destroy(cluster: &str, vpc_id: &str, contents: &ClusterContents) -> Subcommand {
    Subcommand::PreDestroy {
        cluster: cluster.into(),
        vpc_id: vpc_id.into(),
        strip_finalizers: needs_stripping(contents),
    }
}

impl Context<'_> {
    /// For a Helm release or a namespace that will not go.
    pub(super) fn workloads(&self, subject: &Subject) -> Result<Vec<Node>, Gap> {
        let Some(cluster) = self.snapshot.cluster(&subject.id)? else {
            return Ok(vec![self.absence(subject, false)]);
        };
        let contents = self.snapshot.cluster_contents.get(&subject.id).ok_or(Gap::NotRead)?;

        let mut nodes = self.inside_cluster(cluster, contents, false);
        // Uninstalling evicts no pod, unless it makes Karpenter drain a node.
        let is_draining = |object: &&Object| object.kind == ObjectKind::NodeClaim && object.deleting;
        if contents.all_objects().iter().any(is_draining) {
            nodes.extend(self.disruption_budgets(cluster, contents));
        }
        Ok(nodes)
    }

    /// `has_pre_destroy`: another node has that command already.
    pub(super) fn inside_cluster(
        &self,
        cluster: &Cluster,
        contents: &ClusterContents,
        has_pre_destroy: bool,
    ) -> Vec<Node> {
        let mut nodes = Vec::from_iter(Topic::OidcProvider.gap(&contents.has_oidc_provider));
        if let Some(unusable) = &contents.unusable {
            nodes.push(About::ApiServer(unusable.clone()).advise(Advice::NoApiServer));
            return nodes;
        }
        for (kind, gap) in contents.unlisted_kinds() {
            let topic = if kind == ObjectKind::Namespace {
                Topic::Namespaces
            } else {
                Topic::Objects
            };
            nodes.push(topic.not_checked(gap.clone()));
        }
        let all = contents.all_objects();
        nodes.extend(self.missing_provider(cluster, contents, &all));
        let release = self.release(cluster, contents).filter(|_| !has_pre_destroy);
        for object in all.iter().filter(|object| is_stuck(object)) {
            nodes.push(self.stuck_object(object, &all, release.as_ref()));
        }
        nodes.extend(self.other_terminating(contents));
        let namespaces = all
            .iter()
            .filter(|object| object.kind == ObjectKind::Namespace && object.deleting);
        nodes.extend(namespaces.map(|namespace| terminating(namespace)));
        let controllers = objects::CONTROLLERS
            .iter()
            .filter_map(|name| objects::controller_named(name, &all));
        nodes.extend(controllers.map(|state: ControllerState| {
            About::Controller(state.clone()).advise(Advice::CanCleanUp(state.may_work()))
        }));
        nodes
    }

    /// The run that finishes for a load balancer controller which is not running, if one is needed.
    pub(super) fn release(&self, cluster: &Cluster, contents: &ClusterContents) -> Option<Step> {
        let vpc_id = cluster.vpc_id.as_ref().filter(|_| needs_stripping(contents))?;
        let run = self.judge(Remedy::Run(pre_destroy(&cluster.name, vpc_id, contents)));
        Some(Step::change(Order::Teardown, run))
    }

    /// `all` holds the cluster's events and Deployments.
    pub(super) fn stuck_object(&self, object: &Object, all: &[&Object], release: Option<&Step>) -> Node {
        let stuck = Stuck::of(object, all);
        let controller = About::Controller(stuck.controller.clone());
        // Without its finalizer, such an object would leave a load balancer or an instance behind.
        let cause = if guards_balancer(object) || matches!(object.kind, ObjectKind::NodeClaim | ObjectKind::NodePool) {
            let advice = Advice::Unstick {
                controller_may_work: stuck.controller.may_work(),
            };
            controller.advise(advice).with_steps(release.cloned())
        } else {
            self.forced_away(controller, object.into())
        };
        About::Stuck(stuck).node().with([cause])
    }

    fn forced_away(&self, about: About, object: AnyObject) -> Node {
        let removal = self.judge(Remedy::ForceObjectAway(object));
        about.advise(Advice::FreeObject).change(Order::DeleteParts, removal)
    }

    /// Of the kinds that unmoor knows nothing about.
    fn other_terminating(&self, contents: &ClusterContents) -> Vec<Node> {
        let mut nodes = Vec::new();
        let mut denied = Vec::new();
        for (resource, listing) in &contents.other_terminating {
            match listing.gap() {
                Some(Gap::Denied(_)) => denied.push(resource.clone()),
                Some(gap) => nodes.push(About::FailedListing(resource.clone()).advise(Advice::NotChecked(gap.clone()))),
                None => {}
            }
            for object in listing.items() {
                let about = About::Terminating(object.clone());
                nodes.push(if object.finalizers.is_empty() {
                    about.advise(Advice::AwaitsKubelet)
                } else {
                    self.forced_away(about, object.clone())
                });
            }
        }
        // The printed ClusterRole leaves these out, since the right to list every kind is the right to read Secrets.
        if !denied.is_empty() {
            nodes.push(About::UnlistedKinds(denied).advise(Advice::NotGranted));
        }
        nodes
    }

    /// Those that stop a node from being drained.
    pub(super) fn disruption_budgets(&self, cluster: &Cluster, contents: &ClusterContents) -> Vec<Node> {
        let budgets = contents.objects_of(ObjectKind::PodDisruptionBudget).unwrap_or_default();
        let mut nodes = Vec::new();
        for budget in budgets.iter().filter(|budget| objects::allows_no_eviction(budget)) {
            let deletion = self.judge(Remedy::DeleteSource {
                cluster: cluster.name.clone(),
                source: Source {
                    kind: budget.kind,
                    path: budget.path(),
                },
            });
            let node = About::DisruptionBudget(budget.path()).advise(Advice::AllowEviction);
            nodes.push(node.change(Order::Unlock, deletion));
        }
        nodes
    }

    fn missing_provider(&self, cluster: &Cluster, contents: &ClusterContents, all: &[&Object]) -> Option<Node> {
        if contents.has_oidc_provider.known() != Some(&false) {
            return None;
        }
        let accounts = all.iter().filter(|object| {
            object.kind == ObjectKind::ServiceAccount && object.annotations.has("eks.amazonaws.com/role-arn")
        });
        let accounts: Vec<String> = accounts.map(|account| account.path()).collect();
        if accounts.is_empty() {
            return None;
        }
        let creation = self.judge(Remedy::CreateOidcProvider {
            issuer: cluster.oidc_issuer.clone()?,
        });
        Some(
            About::OidcMissing(accounts)
                .advise(Advice::RecreateProvider)
                .change(Order::Unlock, creation),
        )
    }
}

/// Its conditions name what remains in it, whichever operator that belongs to.
fn terminating(namespace: &Object) -> Node {
    let causes = namespace
        .conditions()
        .map(|(_, message)| About::Condition(message.into()).advise(Advice::FreeNamespace));
    let node = About::Namespace(namespace.name.clone()).node().with(causes);
    if node.children.is_empty() {
        node.advise(Advice::FreeNamespace)
    } else {
        node
    }
}
