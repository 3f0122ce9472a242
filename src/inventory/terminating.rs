//! Reads what is being deleted in a cluster, of every kind that its API server offers.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use unmoor_core::base::error::{Result, found};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::kinds::any_object::{AnyObject, resource_name};
use unmoor_core::kinds::object::ObjectKind;

use super::reader::Reader;
use crate::gateways::kube::{Kube, OfferedKind};

/// A cluster with many operators has hundreds of kinds, and its API server throttles a flood.
const MOST_AT_ONCE: usize = 16;

/// Events are never stuck. A metrics API stores nothing, and is often dead by the time of a destroy.
fn stores_objects(group_version: &str) -> bool {
    !group_version.starts_with("events.k8s.io/") && !is_metrics(group_version)
}

fn is_metrics(group_version: &str) -> bool {
    group_version.contains("metrics.")
}

pub async fn dead_metrics_apis(reader: Reader<'_>, kube: &Kube<'_>) -> Result<Vec<String>> {
    let mut dead = Vec::new();
    for version in reader.fact(kube.group_versions()).await?.items() {
        if is_metrics(version) && matches!(reader.fact(kube.kinds_in(version)).await?.gap(), Some(Gap::Failed(_))) {
            dead.push(version.clone());
        }
    }
    Ok(dead)
}

/// By resource, leaving out the `known` kinds and those of which nothing is being deleted.
pub async fn of_other_kinds(
    reader: Reader<'_>,
    kube: &Kube<'_>,
    known: &[ObjectKind],
) -> Result<BTreeMap<String, Fact<Vec<AnyObject>>>> {
    let mut listings = BTreeMap::new();
    let mut versions = match reader.fact(kube.group_versions()).await? {
        Fact::Known(versions) => versions,
        Fact::Unknown(gap) => {
            listings.insert("objects of other kinds".to_owned(), Fact::Unknown(gap));
            return Ok(listings);
        }
    };
    versions.retain(|version| stores_objects(version));

    let mut seen = BTreeSet::new();
    for kind in known {
        let resource = kind.resource();
        seen.insert(resource_name(resource.plural, resource.group));
    }
    let mut kinds: Vec<OfferedKind> = Vec::new();
    for batch in versions.chunks(MOST_AT_ONCE) {
        let answers = try_join_all(batch.iter().map(|version| reader.fact(kube.kinds_in(version)))).await?;
        for (version, answer) in batch.iter().zip(answers) {
            match answer {
                // Every version of a kind serves the same objects.
                Fact::Known(all) => kinds.extend(all.into_iter().filter(|kind| seen.insert(kind.resource.clone()))),
                Fact::Unknown(gap) => {
                    listings.insert(format!("objects of {version}"), Fact::Unknown(gap));
                }
            }
        }
    }

    for batch in kinds.chunks(MOST_AT_ONCE) {
        // A definition that is deleted meanwhile takes its objects along.
        let reads = batch
            .iter()
            .map(|kind| reader.fact(async move { found(kube.terminating(kind).await) }));
        for (kind, answer) in batch.iter().zip(try_join_all(reads).await?) {
            let listing = answer.map(Option::unwrap_or_default);
            if listing.gap().is_some() || !listing.items().is_empty() {
                listings.insert(kind.resource.clone(), listing);
            }
        }
    }
    Ok(listings)
}
