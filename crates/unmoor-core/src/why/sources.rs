//! What has become of the Kubernetes objects behind a resource.

use super::context::Explainer;
use super::tree::{About, Advice, Node};
use super::workloads::is_stuck;
use crate::base::fact::Gap;
use crate::guard::Condition;
use crate::guard::liveness::Liveness;
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::proof::Proof;
use crate::objects;
use crate::teardown::{Reason, Teardown};

impl Explainer<'_, '_> {
    /// `None` unless the cluster lives here, and that kind of object was listed.
    fn objects_behind(&self, proof: &Proof) -> Option<Vec<&Object>> {
        let (name, source) = proof.cluster().zip(proof.source.as_ref())?;
        if self.view.liveness(name) != Some(&Liveness::Alive) {
            return None;
        }
        let contents = self.context.snapshot.cluster_contents.get(name)?;
        // An object that shows a load balancer's address still uses it, whatever the tags say.
        let mut hosts = Vec::new();
        for balancer in self.network.load_balancers.items() {
            if balancer.proof().is_some_and(|own| own.source == proof.source) {
                hosts.push(balancer.dns_name.as_str());
            }
        }
        let all = contents.objects_of(source.kind).ok()?;
        let named: Vec<&Object> = all.iter().filter(|object| objects::is_source(object, source)).collect();
        if !named.is_empty() {
            return Some(named);
        }
        let mut users = contents.all_objects();
        users.retain(|object| {
            let mut shown = object.hostnames();
            shown.any(|shown| hosts.iter().any(|host| host.eq_ignore_ascii_case(shown)))
        });
        Some(users)
    }

    /// The cluster lives and the object does not, so no controller will remove the resource or put it back.
    pub(super) fn source_is_gone(&self, proof: &Proof) -> bool {
        // Karpenter's older Provisioners are not listed, and tag their nodes as a NodePool would.
        let is_node = proof
            .source
            .as_ref()
            .is_some_and(|source| source.kind == ObjectKind::NodePool);
        !is_node && self.objects_behind(proof).is_some_and(|behind| behind.is_empty())
    }

    /// If every object behind the resource is being deleted already, deleting it again does nothing.
    pub(super) fn stuck_source(&self, proof: &Proof) -> Option<Node> {
        let behind = self.objects_behind(proof)?;
        if behind.is_empty() || !behind.iter().all(|object| is_stuck(object)) {
            return None;
        }
        let name = proof.cluster()?;
        let cluster = self.context.snapshot.cluster(name).ok()??;
        let contents = self.context.snapshot.cluster_contents.get(name)?;
        // pre-destroy takes every other load balancer of the cluster too.
        let release = self.context.release(cluster, contents);
        let release = release.map(|step| step.only_if(&Condition::ClusterGoesToo));
        let all = contents.all_objects();
        let stuck = behind
            .iter()
            .map(|object| self.context.stuck_object(object, &all, release.as_ref()));
        Some(self.origin(proof).with(stuck))
    }

    /// Among a live cluster's leftovers, a load balancer whose object is gone needs no teardown of the rest.
    pub(super) fn abandoned_balancer(&self, id: &str, teardown: &Teardown) -> Option<Node> {
        let balancer = self.holds.balancer(id)?;
        let mut refusals = teardown.halts().filter(|entry| entry.id == id);
        let is_only_locked = refusals.all(|entry| matches!(entry.reason, Reason::Locked(_)));
        let is_abandoned = is_only_locked && self.source_is_gone(&balancer.proof()?);
        is_abandoned.then(|| self.doomed_balancer(About::LoadBalancer(id.into()), balancer, Advice::Delete))
    }

    /// eksctl waits for a load balancer to go, so its existence is the cause, and not only what would hold it.
    pub(super) fn awaited_balancer(&self, id: &str) -> Result<Vec<Node>, Gap> {
        self.network.load_balancers.get()?;
        let balancer = self.holds.balancer(id).ok_or(Gap::NotRead)?;
        let node = self.doomed_balancer(About::LoadBalancer(id.into()), balancer, Advice::Delete);
        // An old log can name a load balancer whose name has since passed to another.
        let condition = balancer.proof().is_none().then_some(Condition::NothingNeedsIt);
        Ok(vec![node.only_if(condition.as_ref())])
    }
}
