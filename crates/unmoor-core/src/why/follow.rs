//! From a load balancer or a node in the way to the live cluster behind it.

use std::collections::BTreeSet;

use super::failures::subject_in_cluster;
use super::question::Question;
use super::tree::{About, Node};
use crate::guard::liveness::Liveness;
use crate::snapshot::Snapshot;

/// The live clusters whose objects stand behind something that blocks. Their API servers have the rest of the answer.
pub fn clusters_behind(question: &Question, snapshot: &Snapshot) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let any_lives = snapshot
        .clusters
        .keys()
        .any(|name| matches!(snapshot.cluster(name), Ok(Some(_))));
    if !any_lives {
        return names;
    }
    let answer = super::explain(question, snapshot);
    for node in answer.trees.iter().flat_map(Node::all) {
        if let About::Origin(proof, Some(Liveness::Alive)) = &node.about {
            names.extend(proof.cluster().map(str::to_owned));
        }
    }
    names
}

impl Question {
    /// Looks in these clusters for the cause of each error that named no cluster, as a Helm timeout does not.
    pub fn look_inside(&mut self, clusters: &BTreeSet<String>) {
        for summary in std::mem::take(&mut self.unexplained) {
            let found: Vec<_> = clusters
                .iter()
                .filter_map(|cluster| subject_in_cluster(&summary, cluster))
                .collect();
            if found.is_empty() {
                self.unexplained.push(summary);
            }
            for subject in found {
                if self.subjects.iter().all(|other| other.key() != subject.key()) {
                    self.subjects.push(subject);
                }
            }
        }
    }
}
