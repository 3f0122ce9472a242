//! Finds old and new objects that fit each other and nothing else.
//!
//! It is a hash join on the attributes that the new object already has, so time grows with the plan,
//! not with its square.

use std::collections::{BTreeMap, HashMap};

use crate::identity::{Fingerprint, HashedAttribute, hash};

pub struct Candidate<'a> {
    pub id: usize,
    pub fingerprint: &'a Fingerprint,
    /// Must be equal as well.
    pub label: &'a str,
}

impl Candidate<'_> {
    /// `None` if it lacks one of the attributes.
    fn join_key(&self, paths: &[u64]) -> Option<u64> {
        let values: Option<Vec<u64>> = paths.iter().map(|path| self.fingerprint.get(*path)).collect();
        Some(hash((values?, self.label)))
    }
}

/// The IDs of objects that agree.
#[derive(Default)]
struct Bucket {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// Pairs of an old and a new `id` that agree on every attribute that must.
pub fn unique_pairs(
    old: &[Candidate],
    new: &[Candidate],
    must_agree: impl Fn(&HashedAttribute) -> bool,
) -> Vec<(usize, usize)> {
    if new.is_empty() {
        return Vec::new();
    }
    let buckets = join(old, new, must_agree);
    // An old object can be in several buckets, since new ones differ in which attributes they have.
    let mut fits: HashMap<usize, usize> = HashMap::new();
    for bucket in &buckets {
        for id in &bucket.old {
            *fits.entry(*id).or_default() += bucket.new.len();
        }
    }
    let mut pairs = Vec::new();
    for bucket in &buckets {
        if let ([from], [to]) = (&bucket.old[..], &bucket.new[..])
            && fits[from] == 1
        {
            pairs.push((*from, *to));
        }
    }
    pairs
}

/// New objects that have the same attributes share a pass.
fn join(old: &[Candidate], new: &[Candidate], must_agree: impl Fn(&HashedAttribute) -> bool) -> Vec<Bucket> {
    let mut new_by_paths: BTreeMap<Vec<u64>, Vec<&Candidate>> = BTreeMap::new();
    for candidate in new {
        let compared = candidate
            .fingerprint
            .attributes
            .iter()
            .filter(|attribute| must_agree(attribute));
        new_by_paths
            .entry(compared.map(|attribute| attribute.path).collect())
            .or_default()
            .push(candidate);
    }
    let mut old_by_path: HashMap<u64, Vec<&Candidate>> = HashMap::new();
    for candidate in old {
        for attribute in &candidate.fingerprint.attributes {
            old_by_path.entry(attribute.path).or_default().push(candidate);
        }
    }

    let all_old = Vec::from_iter(old);
    let mut joined = Vec::new();
    for (paths, candidates) in new_by_paths {
        let mut buckets: BTreeMap<u64, Bucket> = BTreeMap::new();
        for candidate in candidates {
            if let Some(key) = candidate.join_key(&paths) {
                buckets.entry(key).or_default().new.push(candidate.id);
            }
        }
        // A pass visits only the objects that have its rarest path, so unique map keys stay cheap.
        let rarest = paths
            .iter()
            .map(|path| old_by_path.get(path).map_or(&[][..], Vec::as_slice))
            .min_by_key(|list| list.len());
        for candidate in rarest.unwrap_or(&all_old) {
            if let Some(bucket) = candidate.join_key(&paths).and_then(|key| buckets.get_mut(&key)) {
                bucket.old.push(candidate.id);
            }
        }
        joined.extend(buckets.into_values().filter(|bucket| !bucket.old.is_empty()));
    }
    joined
}
