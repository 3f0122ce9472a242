//! Load balancers that someone made, and then tagged so that a controller adopts them.
//!
//! Their tags are the controller's own. But an adopted one keeps its name, and may be older than its cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::liveness;
use crate::base::text::pattern;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::object::{NAME_ANNOTATIONS, Object, ObjectKind};
use crate::kinds::proof::{self, Maker, Source};
use crate::objects;
use crate::snapshot::{ClusterContents, Snapshot};

/// Where an object asks for a name, besides its own annotations.
pub const NAMING_KINDS: [ObjectKind; 2] = [ObjectKind::IngressClassParams, ObjectKind::LoadBalancerConfiguration];

/// A frontend NLB has its ALB's name, with as much of the hash as fits.
static GENERATED_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^k8s-.*-(?:[0-9a-f]{10}|[0-9a-f]{6,10}-nlb)$"));

/// The load balancers, the cluster and its objects are seldom in one snapshot, so each is remembered.
#[derive(Debug, Clone, Default)]
pub(super) struct Adoptions {
    /// The controllers' load balancers whose names are not generated ones, by ID.
    custom_named: BTreeMap<String, LoadBalancer>,
    cluster_creations: BTreeMap<String, u64>,
    /// The IDs of those whose name an object has asked for. In an Ingress group, that object may be the first to go.
    asked_for: BTreeSet<String>,
    adopted: BTreeSet<String>,
}

impl Adoptions {
    pub fn contains(&self, id: &str) -> bool {
        self.adopted.contains(id)
    }

    pub fn extend(&mut self, other: &Self) {
        self.custom_named.extend(other.custom_named.clone());
        self.cluster_creations.extend(other.cluster_creations.clone());
        self.asked_for.extend(other.asked_for.iter().cloned());
        self.adopted.extend(other.adopted.iter().cloned());
    }

    pub fn learn(&mut self, snapshot: &Snapshot) {
        for network in snapshot.networks.values().flatten() {
            for balancer in network.load_balancers.items() {
                let Some(proof) = proof::by_stack(&balancer.tags) else {
                    continue;
                };
                // Version 1 of the controller adopted nothing, and made up its names in another way.
                if proof.maker == Maker::IngressController || GENERATED_NAME.is_match(&balancer.name) {
                    continue;
                }
                self.custom_named.insert(balancer.id.clone(), balancer.clone());
                // A namesake in another VPC is younger than all that its predecessor made.
                if let Some(name) = proof.cluster()
                    && let Ok(Some(cluster)) = liveness::certainly_in(&network.id, name, snapshot)
                    && let Some(created) = cluster.created
                {
                    self.cluster_creations.insert(name.into(), created);
                }
            }
        }
        for balancer in self.custom_named.values() {
            let Some(proof) = balancer.proof() else { continue };
            let Some(cluster) = proof.cluster() else { continue };
            let is_older = match (balancer.created, self.cluster_creations.get(cluster)) {
                // In seconds, since the two services need not give their times with the same precision.
                (Some(created), Some(&cluster_created)) => created / 1000 < cluster_created / 1000,
                _ => false,
            };
            let is_asked_for = match (snapshot.cluster_contents.get(cluster), &proof.source) {
                (Some(contents), Some(source)) => is_asked_for(&balancer.name, source, contents),
                _ => None,
            };
            if is_asked_for == Some(true) {
                self.asked_for.insert(balancer.id.clone());
            }
            let is_unasked = is_asked_for == Some(false) && !self.asked_for.contains(&balancer.id);
            if is_older || is_unasked {
                self.adopted.insert(balancer.id.clone());
            }
        }
    }
}

/// `None` if the object has gone, or not all that could ask was listed.
fn is_asked_for(name: &str, source: &Source, contents: &ClusterContents) -> Option<bool> {
    let all = contents.all_objects();
    let members: Vec<&Object> = all
        .iter()
        .copied()
        .filter(|object| objects::is_source(object, source))
        .collect();
    let mut asked: Vec<&str> = Vec::new();
    for member in &members {
        asked.extend(NAME_ANNOTATIONS.iter().filter_map(|key| member.annotations.get(key)));
    }
    for object in all.iter().filter(|object| NAMING_KINDS.contains(&object.kind)) {
        asked.extend(object.text("/spec/loadBalancerName"));
    }
    // An ALB's frontend NLB has the ALB's name, shortened to fit.
    let is_frontend_of = |asked: &str| name.strip_suffix("-nlb").is_some_and(|start| asked.starts_with(start));
    if asked.iter().any(|asked| *asked == name || is_frontend_of(asked)) {
        return Some(true);
    }
    let all_was_listed = NAMING_KINDS.iter().all(|kind| contents.objects_of(*kind).is_ok());
    (all_was_listed && !members.is_empty()).then_some(false)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::base::fact::Fact;
    use crate::guard::{Ground, Scope};
    use crate::kinds::marks::KEEP_TAG;
    use crate::scenes::scene::Scene;
    use crate::scenes::{object, snapshot};
    use crate::teardown::{Reason, plan};

    /// The load balancer `edge` of the Ingress `shop/web`.
    fn scene() -> (Scene, String) {
        let mut scene = Scene::new();
        let id = scene.ingress("shop/web").balancer;
        scene.balancer(&id).name = "edge".into();
        (scene, id)
    }

    fn look(scene: &Scene, asks_for_name: bool, lists_naming_kinds: bool) -> Snapshot {
        let mut ingress = object(ObjectKind::Ingress, "shop/web", Value::Null);
        if asks_for_name {
            ingress.annotations = [(NAME_ANNOTATIONS[0], "edge")].into_iter().collect();
        }
        let mut contents = ClusterContents::default();
        contents.objects.insert(ObjectKind::Ingress, vec![ingress].into());
        if lists_naming_kinds {
            contents
                .objects
                .extend(NAMING_KINDS.map(|kind| (kind, Fact::Known(Vec::new()))));
        }
        let mut seen = snapshot(&scene.network, Some("ACTIVE"));
        seen.cluster_contents.insert("prod".into(), contents);
        seen
    }

    #[test]
    fn a_name_is_unasked_only_if_all_that_could_ask_was_seen_and_none_ever_did() {
        for (case, looks, is_adopted) in [
            ("nothing asks", &[(false, true)][..], true),
            ("a class may ask", &[(false, false)], false),
            ("the one that asked has gone", &[(true, true), (false, true)], false),
        ] {
            let (scene, id) = scene();
            let mut adoptions = Adoptions::default();
            for &(asks_for_name, lists_naming_kinds) in looks {
                adoptions.learn(&look(&scene, asks_for_name, lists_naming_kinds));
            }
            assert_eq!(adoptions.contains(&id), is_adopted, "{case}");
        }
    }

    #[test]
    fn it_is_still_called_adopted_once_the_run_has_tagged_it() {
        let (mut scene, id) = scene();
        let mut scope: Scope = scene.scope.clone();
        scope.keep.learn(&look(&scene, false, true));
        scene.tag(&id, KEEP_TAG);

        let teardown = plan(&scope, &snapshot(&scene.network, None)).unwrap();

        let entry = teardown.left.iter().find(|entry| entry.id == id).unwrap();
        assert_eq!(entry.reason, Reason::Forbidden(Ground::Adopted));
    }
}
