//! What is stuck inside a cluster.

use super::context::Context;
use super::script::{Order, Step};
use super::subject::Subject;
use super::tree::{About, Advice, Node, Topic};
use crate::base::fact::Gap;
use crate::kinds::cluster::Cluster;
use crate::kinds::object::{Object, ObjectKind};
use crate::objects::{self, ControllerState, Stuck};
use crate::remedy::{Remedy, Subcommand};
use crate::snapshot::ClusterContents;

pub const KUBERNETES_KINDS: [ObjectKind; 11] = [
    ObjectKind::Service,
    ObjectKind::Ingress,
    ObjectKind::Gateway,
    ObjectKind::NodePool,
    ObjectKind::NodeClaim,
    ObjectKind::TargetGroupBinding,
    ObjectKind::AutoModeBinding,
    ObjectKind::Deployment,
    ObjectKind::Event,
    ObjectKind::ServiceAccount,
    ObjectKind::Namespace,
];

fn is_stuck(object: &Object) -> bool {
    object.deleting && !object.finalizers.is_empty() && object.kind != ObjectKind::Namespace
}

/// A load balancer's finalizer waits for a controller that is not running.
fn needs_stripping(contents: &ClusterContents) -> bool {
    let all = contents.all_objects();
    for object in &all {
        let guards_balancer = object
            .finalizers
            .iter()
            .any(|name| objects::is_balancer_finalizer(name) || name == objects::release::BINDING_FINALIZER);
        if is_stuck(object) && guards_balancer && !Stuck::of(object, &all).controller.may_work() {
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

        Ok(self.inside_cluster(cluster, contents, false))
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
        let mut release = None;
        if let Some(vpc_id) = &cluster.vpc_id
            && !has_pre_destroy
            && needs_stripping(contents)
        {
            let run = self.judge(Remedy::Run(pre_destroy(&cluster.name, vpc_id, contents)));
            release = Some(Step::change(Order::Teardown, run));
        }
        for object in all.iter().filter(|object| is_stuck(object)) {
            let stuck = Stuck::of(object, &all);
            let advice = Advice::Unstick {
                controller_may_work: stuck.controller.may_work(),
            };
            let cause = About::Controller(stuck.controller.clone()).advise(advice);
            nodes.push(About::Stuck(stuck).node().with([cause]).with_steps(release.clone()));
        }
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
