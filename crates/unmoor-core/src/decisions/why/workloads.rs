//! What is stuck inside a cluster.

use super::{
    About, Advice, Node, Subject, Topic,
    explainer::Shared,
    script::{Condition, Stage},
};
use crate::base::shell;
use crate::decisions::objects::{self, ControllerState, Stuck};
use crate::model::{
    eks::{Cluster, Interior},
    fact::Gap,
    kube::{Object, ObjectKind},
};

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
fn needs_stripping(interior: &Interior) -> bool {
    let all = interior.all_objects();
    let waits_in_vain = |object: &&Object| {
        let guards_balancer =
            |name: &String| objects::is_balancer_finalizer(name) || name == objects::release::BINDING_FINALIZER;
        is_stuck(object)
            && object.finalizers.iter().any(guards_balancer)
            && !Stuck::of(object, &all).controller.may_work()
    };
    all.iter().any(waits_in_vain)
}

impl Shared<'_> {
    /// For a Helm release or a namespace that will not go. Its cluster may well be meant to stay.
    pub(super) fn workloads(&mut self, subject: &Subject) -> Result<Vec<Node>, Gap> {
        let Some(cluster) = self.snapshot.cluster(&subject.id)? else { return Ok(vec![self.absence(subject, false)]) };
        let interior = self.snapshot.interiors.get(&subject.id).ok_or(Gap::NotRead)?;
        self.script.condition = Some(Condition::ClusterGoesToo);
        Ok(self.inside_cluster(cluster, interior))
    }

    pub(super) fn pre_destroy(&self, name: &str, vpc_id: &str, interior: &Interior) -> String {
        let strip = if needs_stripping(interior) { " --strip-finalizers" } else { "" };
        let command = format!("unmoor pre-destroy --cluster-name {{}} --vpc-id {{}} --yes{strip}");
        let command = self.shell.unmoor(&command, &[name, vpc_id]);
        format!("{command} {}", shell::join(&self.question.kubernetes_flags)).trim_end().into()
    }

    pub(super) fn inside_cluster(&mut self, cluster: &Cluster, interior: &Interior) -> Vec<Node> {
        let mut nodes = Vec::from_iter(Topic::OidcProvider.gap(&interior.has_oidc_provider));
        if let Some(unusable) = &interior.unusable {
            nodes.push(About::ApiServer(unusable.clone()).advise(Advice::NoApiServer));
            return nodes;
        }
        for (kind, gap) in interior.unlisted_kinds() {
            let topic = if kind == ObjectKind::Namespace { Topic::Namespaces } else { Topic::Objects };
            nodes.push(topic.not_checked(gap.clone()));
        }
        let all = interior.all_objects();
        nodes.extend(self.missing_provider(cluster, interior, &all));
        for object in all.iter().filter(|object| is_stuck(object)) {
            let stuck = Stuck::of(object, &all);
            let advice = Advice::Unstick { controller_may_work: stuck.controller.may_work() };
            let cause = About::Controller(stuck.controller.clone()).advise(advice);
            nodes.push(About::Stuck(stuck).node().with([cause]));
        }
        let namespaces = all.iter().filter(|object| object.kind == ObjectKind::Namespace && object.deleting);
        nodes.extend(namespaces.map(|namespace| terminating(namespace)));
        if let Some(vpc_id) =
            cluster.vpc_id.as_ref().filter(|_| needs_stripping(interior) && !self.has_leftovers(cluster))
        {
            self.script.add(Stage::Teardown, self.pre_destroy(&cluster.name, vpc_id, interior));
        }
        let controllers = objects::CONTROLLERS.iter().filter_map(|name| objects::controller_named(name, &all));
        nodes.extend(controllers.map(|state: ControllerState| {
            About::Controller(state.clone()).advise(Advice::CanCleanUp(state.may_work()))
        }));
        nodes
    }

    /// If so, their tree prints the `pre-destroy`, under whatever conditions they bring.
    fn has_leftovers(&self, cluster: &Cluster) -> bool {
        let vpc_id = cluster.vpc_id.as_deref().unwrap_or_default();
        let is_asked_about = self.script.condition != Some(Condition::ClusterGoesToo);
        is_asked_about
            && super::explainer::teardown_of(&cluster.name, vpc_id, true, self.snapshot)
                .is_ok_and(|one| !one.delete.is_empty())
    }

    fn missing_provider(&mut self, cluster: &Cluster, interior: &Interior, all: &[&Object]) -> Option<Node> {
        let issuer = cluster.oidc_issuer.as_ref().filter(|_| interior.has_oidc_provider.known() == Some(&false))?;
        let uses_irsa = |one: &&&Object| {
            one.kind == ObjectKind::ServiceAccount && one.annotations.has("eks.amazonaws.com/role-arn")
        };
        let accounts: Vec<String> = all.iter().filter(uses_irsa).map(|account| account.path()).collect();
        if accounts.is_empty() {
            return None;
        }
        self.aws(
            Stage::Unlock,
            "iam create-open-id-connect-provider --url {} --client-id-list sts.amazonaws.com",
            &[issuer],
        );
        Some(About::OidcMissing(accounts).advise(Advice::RecreateProvider))
    }
}

/// Its conditions name what remains in it, whichever operator that belongs to.
fn terminating(namespace: &Object) -> Node {
    let causes =
        namespace.conditions().map(|(_, message)| About::Condition(message.into()).advise(Advice::FreeNamespace));
    let node = About::Namespace(namespace.name.clone()).node().with(causes);
    if node.children.is_empty() { node.advise(Advice::FreeNamespace) } else { node }
}
