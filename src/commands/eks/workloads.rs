//! The Kubernetes side of `pre-destroy`. It deletes Services, Ingresses, Gateways, NodePools and GlobalAccelerators.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, future::try_join_all, stream};
use unmoor_core::base::error::{Fault, Result};
use unmoor_core::decisions::{
    objects::{self, Stuck},
    teardown::Entry,
};
use unmoor_core::model::{
    fact::Fact,
    kube::{FENCE, Object, ObjectKind},
};

use crate::gateways::kube::Kube;
use crate::report::{objects as words, teardown::Report};
use crate::runtime::progress::say;

const MOST_REQUESTS_AT_ONCE: usize = 8;

pub struct Workloads<'a> {
    pub kube: Kube<'a>,
    /// UIDs whose deletion was rejected.
    pub rejected: BTreeSet<String>,
}

impl Workloads<'_> {
    /// The kinds that a teardown needs, and these.
    pub async fn list(&self, more: &[ObjectKind]) -> Result<BTreeMap<ObjectKind, Fact<Vec<Object>>>> {
        let list = async |kind: &ObjectKind| Ok((*kind, Fact::Known(self.kube.list(*kind).await?)));
        Ok(try_join_all(objects::TEARDOWN_KINDS.iter().chain(more).map(list)).await?.into_iter().collect())
    }

    pub async fn delete(&mut self, due: Vec<(Object, bool)>, deleted: &mut Vec<Entry>, report: &mut Report) {
        let kube = &self.kube;
        let deletions = stream::iter(&due).map(|(object, orphan)| kube.delete(object, *orphan));
        let results: Vec<_> = deletions.buffered(MOST_REQUESTS_AT_ONCE).collect().await;
        for ((object, _), result) in due.into_iter().zip(results) {
            match result {
                Ok(()) => {
                    say(format!("deleted {}", object.title()));
                    let entry = objects::doom(&object);
                    deleted.extend((!deleted.contains(&entry)).then_some(entry));
                }
                // It was replaced since the listing, which the next look will show.
                Err(error) if error.fault == Fault::InUse => {}
                Err(error) => {
                    report.note(format!("{} cannot be deleted: {error}", object.title()));
                    self.rejected.insert(object.uid);
                }
            }
        }
    }

    pub async fn raise_fence(&self, report: &mut Report) {
        report.note(match self.kube.raise_fence().await {
            Ok(()) => words::fence_raised(),
            Err(error) => format!("Re-creation cannot be stopped, so pause its source yourself: {error}"),
        });
    }

    /// Also one that a killed run has left. `was_raised` says that this run has tried to make one.
    pub async fn remove_fence(&self, was_raised: bool, report: &mut Report) {
        match self.kube.remove_fence().await {
            Ok(true) => report.note(format!("Removed the admission policy {FENCE}.")),
            Err(error) if was_raised => report.note(words::fence_stays(&error.message)),
            Ok(false) | Err(_) => {}
        }
    }

    pub async fn diagnose(&self, stuck: &[Object], report: &mut Report) {
        if stuck.is_empty() {
            return;
        }
        let context = self.kube.list_all(&objects::DIAGNOSIS_KINDS).await;
        let known: Vec<&Object> = context.iter().flatten().collect();
        for object in stuck {
            let stuck = Stuck::of(object, &known);
            let controller = match &context {
                Ok(_) => words::controller(&stuck.controller),
                Err(error) => format!("events and controllers were not checked: {error}"),
            };
            report.note(format!("{}; {controller}.", words::stuck(&stuck)));
        }
    }
}
