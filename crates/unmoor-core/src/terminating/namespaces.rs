//! Namespaces that stay terminating.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::text::pattern;
use crate::kinds::object::Object;
use crate::objects::release;
use crate::snapshot::ClusterContents;

const DISCOVERY_FAILURE: &str = "NamespaceDeletionDiscoveryFailure";

/// The message counts the APIs that failed, and then lists each as `GROUP/VERSION: error`.
static FAILING_COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) failing"));
static FAILING_GROUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:server APIs:|,) ([a-z0-9.-]+)/v\w+: "));

/// Whether the namespace is empty, and waits only for a metrics API whose server has lost its nodes.
///
/// Metrics APIs store nothing. Any other API that does not answer may still have objects in the namespace, which
/// removing its finalizer would orphan.
pub(super) fn only_metrics_hold(namespace: &Object, contents: &ClusterContents) -> bool {
    let [(DISCOVERY_FAILURE, message)] = namespace.conditions().collect::<Vec<_>>()[..] else {
        return false;
    };
    let groups: Vec<String> = FAILING_GROUP
        .captures_iter(message)
        .map(|found| found[1].to_owned())
        .collect();
    let counted = FAILING_COUNT.captures(message).and_then(|found| found[1].parse().ok());
    let names_all = !groups.is_empty() && counted.is_none_or(|count: usize| count == groups.len());
    let all_are_metrics = groups
        .iter()
        .all(|group| group == "metrics.k8s.io" || group.ends_with(".metrics.k8s.io"));
    names_all && all_are_metrics && objects_in(namespace, contents).is_empty()
}

/// Whether something holds it that unmoor is not going to remove.
pub(super) fn is_held_by_others(namespace: &Object, contents: &ClusterContents) -> bool {
    namespace.conditions().next().is_some()
        && !only_metrics_hold(namespace, contents)
        && !objects_in(namespace, contents)
            .into_iter()
            .any(release::has_controllers_finalizer)
}

/// Those of the kinds that were listed.
fn objects_in<'a>(namespace: &Object, contents: &'a ClusterContents) -> Vec<&'a Object> {
    let mut objects = contents.all_objects();
    objects.retain(|object| object.namespace.as_ref() == Some(&namespace.name));
    objects
}
