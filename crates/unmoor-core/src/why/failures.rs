//! From a log to what failed or hangs in it. No error is dropped: one that names nothing known is listed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;
use strum::IntoEnumIterator;

use super::SubjectKind::*;
use super::subject::{Subject, SubjectKind};
use crate::base::ids;
use crate::base::text::{self, pattern};
use crate::terraform::{Diagnostic, Engine, Log, Unfinished, address};

/// Each costs calls, and nobody reads more trees than this.
pub const MOST_SUBJECTS: usize = 200;

const STILL_DESTROYING: &str = ": Still destroying...";

/// The first match in an error is usually the resource that failed: providers write "deleting X (ID): cause".
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"EKS ?(?:Cluster|Node ?Group|Fargate ?Profile|Add-[Oo]n|Capability) ?\((?<cluster>[\w-]+)",
        r"|IAM ?Role(?: ?\((?<role>[\w+=.@-]+)\)| (?<bare_role>[\w+=.@-]+): DeleteConflict)",
        r"|[Hh]osted ?[Zz]one ?[('](?:/hostedzone/)?(?<zone>[A-Z0-9]+)[)']",
        r"|Log ?Group ?[('](?<log_group>/aws/[\w./-]+)",
        r"|arn:[\w-]+:elasticloadbalancing:[\w-]+:\d{12}:",
        r"(?:loadbalancer/\w+|targetgroup|listener/\w+/[\w-]+)/[\w-]+/[0-9a-f]+",
        r"|arn:[\w-]+:iam::\d{12}:oidc-provider/[\w./-]*\w",
        r"|arn:[\w-]+:acm:[\w-]+:\d{12}:certificate/[0-9a-f-]{36}",
        r"|(?:vpc-cidr-assoc|vpc|subnet|sg|eni|igw|nat|eipalloc)-(?:[0-9a-f]{17}|[0-9a-f]{8})",
    ))
});
static DELETION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)delet|destroy|detach|releas|disassociat|DependencyViolation|NotEmpty|dependent object|ResourceInUse")
});
/// The cause of such an error can speak of a deletion too.
static OTHER_ACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:error )?(?:creating|reading|updating|modifying|attaching|associating|setting|adding|\w+ tags)\b")
});
/// What AWS itself says after the ID of what it will not delete.
static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^['’]? ?(?:has ?a ?dependent|has ?dependencies|is ?currently ?in ?use|cannot ?be ?deleted",
        r"|in ?account ?\d+ ?is ?in ?use)",
    ))
});
/// For each kind: its name just before an ID, and its name anywhere.
static NOUNS: LazyLock<Vec<(SubjectKind, Regex, Regex)>> = LazyLock::new(|| {
    let regexes = |kind: SubjectKind| {
        let noun = kind.traits().noun;
        (
            kind,
            pattern(&format!(r"(?i)^[^(]*(?:{noun}) ?[('‘]?(?:/hostedzone/)?$")),
            pattern(&format!(r"(?i)\b(?:{noun})\b")),
        )
    };
    SubjectKind::iter().map(regexes).collect()
});
static NO_CLUSTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"https?://(?:localhost|127\.0\.0\.1)(?::80)?/(?:api|version)",
        r"|no configuration has been provided|no client config",
    ))
});
static STUCK_WORKLOAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)uninstall|'Terminating'|namespace.*(?:still exists|timeout|timed out|deadline)|\) still exists")
});
static LOST_ACCESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|: ?)Unauthorized\b|asked for the client to provide credentials|must be logged in to the server")
});
static STUCK_DRAIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"pods are unevictable|violate the pod's disruption budget|PodEvictionFailure"));
/// A hook that gave up waiting for its cluster. Its error quotes its request, and so names a VPC that is not at fault.
static HOOK_WAITED: LazyLock<Regex> = LazyLock::new(|| pattern(r"cluster [\w-]+ is still alive"));
static AWAITED_BALANCERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"waiting ?for ?(?:AWS ?)?load ?balancers ?to ?be ?deleted: ?([\w-]+(?:, ?[\w-]+)*)"));
static ROLE_IN_PROFILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"must remove roles from instance profile"));
static LOGICAL_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"AWS::IAM::Role(?:/|\s*\|\s*)([A-Za-z0-9]+)[: |]"));
/// As eksctl and the CDK name it.
static FAILED_STACK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"waiting for CloudFormation stack "([A-Za-z][A-Za-z0-9-]*)""#,
        r"|AWS::CloudFormation::Stack/([A-Za-z][A-Za-z0-9-]*): DELETE_FAILED",
        r"|The stack named ([A-Za-z][A-Za-z0-9-]*) is in a failed state",
    ))
});
static BARE_TIMEOUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:context (?:deadline exceeded|canceled)|timeout while waiting|timed out waiting|execution halted)")
});
/// These only say that there was an error, and its cause stands elsewhere.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)exit(?:ed with)? (?:status|code) \d|^Job failed|^(?:update|destroy) failed",
        r"|^\d+ errors?(?:\(s\))? occurred:?$",
        r"|^Error applying plan|^Received unexpected error|The following resource\(s\) failed to delete",
        r"|^unexpected status|^failed to delete cluster with nodegroup",
    ))
});

#[derive(Debug, Default)]
pub struct Failures {
    /// One more than [`MOST_SUBJECTS`] at most.
    pub subjects: Vec<Subject>,
    /// The first line of each error that led to no subject.
    pub unexplained: Vec<String>,
}

/// `clusters` are those that the caller knows of besides the log's.
pub fn failures(log: &Log, clusters: &BTreeSet<String>) -> Failures {
    let clusters = if clusters.is_empty() { &log.clusters } else { clusters };
    let reader = LogReader {
        log,
        clusters,
        stack: only_failed_stack(log),
    };
    let mut failures = Failures::default();
    let mut seen = BTreeSet::new();
    for error in &log.errors {
        let is_new = seen.insert((&error.lines, &error.address));
        if !is_new {
            continue;
        }
        let subjects = reader.error(error);
        let summary = error.lines.first().map_or("", String::as_str);
        if subjects.is_empty() && !WRAPPER.is_match(summary) {
            failures.unexplained.push(text::shorten(&text::one_line(summary), 200));
        }
        let has_room = failures.add(subjects, log);
        if !has_room {
            return failures;
        }
    }
    for deletion in log.unfinished.iter().filter(|deletion| deletion.hangs) {
        let subjects = reader.unfinished(deletion);
        let has_failed = || {
            log.errors
                .iter()
                .any(|error| error.address.as_ref() == Some(&deletion.address))
        };
        if subjects.is_empty() && !has_failed() {
            failures.unexplained.push(format!(
                "{}{STILL_DESTROYING}",
                text::shorten(&text::one_line(&deletion.address), 200)
            ));
        }
        let has_room = failures.add(subjects, log);
        if !has_room {
            break;
        }
    }
    let mut listed = BTreeSet::new();
    failures.unexplained.retain(|summary| listed.insert(summary.clone()));
    failures
}

/// What an unexplained error would lead to, if its cluster were known.
pub(super) fn subject_in_cluster(summary: &str, cluster: &str) -> Option<Subject> {
    let is_hang = summary.strip_suffix(STILL_DESTROYING).is_some_and(is_kubernetes);
    let kind = if LOST_ACCESS.is_match(summary) {
        Access
    } else if is_hang || STUCK_WORKLOAD.is_match(summary) || BARE_TIMEOUT.is_match(summary) {
        Workloads
    } else {
        return None;
    };
    Some(Subject {
        engine: Some(Engine::default()),
        ..named(kind, cluster, None)
    })
}

impl Failures {
    /// Returns whether there is room for more.
    fn add(&mut self, subjects: Vec<Subject>, log: &Log) -> bool {
        for new in subjects {
            match self
                .subjects
                .iter_mut()
                .find(|seen| seen.kind == new.kind && seen.id == new.id)
            {
                Some(seen) => {
                    seen.doomed |= new.doomed;
                    seen.address = seen.address.take().or(new.address);
                }
                None => self.subjects.push(Subject {
                    engine: Some(log.engine.unwrap_or_default()),
                    ..new
                }),
            }
            if self.subjects.len() > MOST_SUBJECTS {
                return false;
            }
        }
        true
    }
}

struct LogReader<'a> {
    log: &'a Log,
    clusters: &'a BTreeSet<String>,
    stack: Option<String>,
}

/// eksctl deletes several stacks at once and mixes their lines, so of two the log does not show which has the role.
fn only_failed_stack(log: &Log) -> Option<String> {
    let mut stacks: BTreeSet<String> = BTreeSet::new();
    let lines = log.errors.iter().flat_map(|error| &error.lines);
    for line in lines.filter(|line| line.contains("stack ") || line.contains("Stack/")) {
        if let Some(found) = FAILED_STACK.captures(line) {
            let name = found.iter().skip(1).flatten().next();
            stacks.extend(name.map(|name| name.as_str().to_owned()));
        }
    }
    stacks.pop_first().filter(|_| stacks.is_empty())
}

fn named(kind: SubjectKind, id: &str, address: Option<&String>) -> Subject {
    Subject {
        doomed: false,
        address: address.cloned(),
        ..Subject::new(kind, id.into())
    }
}

/// eksctl ends its error with their names, so a later line belongs to the list only if a terminal wrapped it.
fn awaited_balancers(error: &Diagnostic) -> Vec<Subject> {
    let mut lines = error.lines.iter();
    let mut text = lines.next().cloned().unwrap_or_default();
    for line in lines.take_while(|line| !line.replace(", ", "").contains(' ') || line.contains("deleted:")) {
        text += line;
    }
    let Some(found) = AWAITED_BALANCERS.captures(&text) else {
        return Vec::new();
    };
    let names = found[1].split(',').filter_map(|name| ids::name(name).ok());
    names.map(|name| Subject::new(LoadBalancer, name)).collect()
}

fn is_kubernetes(address: &str) -> bool {
    address::resource_type(address).is_some_and(|kind| {
        ["helm_", "kubernetes_", "kubectl_"]
            .iter()
            .any(|prefix| kind.starts_with(prefix))
    })
}

impl LogReader<'_> {
    fn error(&self, error: &Diagnostic) -> Vec<Subject> {
        let text = error.text();
        let unbroken = error.unbroken();
        let says = |words: &Regex| words.is_match(&text) || words.is_match(&unbroken);
        if says(&NO_CLUSTER) {
            return self.without_cluster(error);
        }
        if says(&HOOK_WAITED) && !self.clusters.is_empty() {
            return self.in_each_cluster(Workloads);
        }
        let balancers = awaited_balancers(error);
        if !balancers.is_empty() {
            return balancers;
        }
        let mentioned = self.mentioned(error);
        if let Some(subject) = mentioned
            .as_ref()
            .filter(|subject| subject.doomed || matches!(subject.kind, Cluster | LogGroup))
        {
            return vec![subject.clone()];
        }
        if says(&LOST_ACCESS) {
            return self.lost_access();
        }
        if says(&STUCK_DRAIN) {
            return self.in_each_cluster(Cluster);
        }
        let unfinished = self.behind(error, &text);
        if !unfinished.is_empty() {
            return unfinished;
        }
        if says(&ROLE_IN_PROFILE) && mentioned.as_ref().is_none_or(|subject| subject.kind != Role) {
            let id = match (&self.stack, LOGICAL_ID.captures(&text)) {
                (Some(stack), Some(found)) => format!("{stack}/{}", &found[1]),
                (None, Some(found)) => found[1].to_owned(),
                (_, None) => "unknown".to_owned(),
            };
            return vec![named(StackRole, &id, None)];
        }
        let has_addresses = unbroken.replace(' ', "").contains("mappedpublicaddress");
        match mentioned {
            Some(vpc) if vpc.kind == Vpc && has_addresses => {
                vec![Subject::new(PublicAddresses, vpc.id)]
            }
            Some(subject) => vec![subject],
            None if says(&STUCK_WORKLOAD) => self.in_each_cluster(Workloads),
            None => Vec::new(),
        }
    }

    fn without_cluster(&self, error: &Diagnostic) -> Vec<Subject> {
        let unfinished = self
            .log
            .unfinished
            .iter()
            .map(|deletion| &deletion.address)
            .filter(|address| is_kubernetes(address));
        let addresses: Vec<&String> = if error.address.is_some() {
            error.address.iter().collect()
        } else {
            unfinished.collect()
        };
        let subjects: Vec<Subject> = addresses
            .into_iter()
            .map(|address| named(Provider, address, Some(address)))
            .collect();
        if subjects.is_empty() {
            vec![named(Provider, "unknown", None)]
        } else {
            subjects
        }
    }

    fn lost_access(&self) -> Vec<Subject> {
        let mut subjects = self.in_each_cluster(Access);
        for subject in &mut subjects {
            // An entry's ID is `CLUSTER:PRINCIPAL`. Of several, the log does not show which was the destroy's own.
            let start = format!("{}:arn:", subject.id);
            let mut entries: Vec<String> = Vec::new();
            for (id, at) in &self.log.addresses {
                let is_entry = address::resource_type(at).is_some_and(|kind| kind == "aws_eks_access_entry");
                if is_entry && id.starts_with(&start) && self.log.deleted.contains(at) {
                    entries.extend(ids::identifier(id).ok());
                }
            }
            if let [only] = &entries[..] {
                subject.id.clone_from(only);
            }
        }
        subjects
    }

    fn in_each_cluster(&self, kind: SubjectKind) -> Vec<Subject> {
        self.clusters
            .iter()
            .filter_map(|name| Some(named(kind, &ids::name(name).ok()?, None)))
            .collect()
    }

    /// The resource that the error's text names.
    fn mentioned(&self, error: &Diagnostic) -> Option<Subject> {
        // A terminal's wrapping breaks anywhere, even inside an ID.
        let text = error.unbroken();
        let is_refused =
            |found: &regex_lite::Captures| found.get(0).is_some_and(|whole| REFUSED.is_match(&text[whole.end()..]));
        let first = MENTION.captures(&text)?;
        let refused = if first.name("cluster").is_some() {
            None
        } else {
            MENTION.captures_iter(&text).find(is_refused)
        };
        let about_deletion = DELETION.is_match(&text) && !OTHER_ACT.is_match(&text);
        match (self.subject(&first, &text, error), refused) {
            (Some(subject), _) if subject.doomed => Some(Subject {
                doomed: about_deletion,
                ..subject
            }),
            (_, Some(refused)) => self.subject(&refused, &text, error).map(|subject| Subject {
                doomed: about_deletion,
                ..subject
            }),
            (subject, None) => subject,
        }
    }

    /// Doomed here means only that the error is about this resource, and not about one attached to it.
    fn subject(&self, found: &regex_lite::Captures, text: &str, error: &Diagnostic) -> Option<Subject> {
        let groups = [
            ("cluster", Cluster),
            ("role", Role),
            ("bare_role", Role),
            ("zone", HostedZone),
            ("log_group", LogGroup),
        ];
        let (mut subject, place) = match groups.iter().find_map(|(name, kind)| Some((found.name(name)?, *kind))) {
            Some((id, kind)) => (Subject::new(kind, ids::keepable(id.as_str()).ok()?), id.range()),
            None => (Subject::parse(&found[0]).ok()?, found.get(0)?.range()),
        };
        if subject.kind == LogGroup {
            return text
                .contains("AlreadyExists")
                .then(|| named(LogGroup, &subject.id, error.address.as_ref()));
        }
        // An error about a missing subnet can come from any resource that uses it.
        let mut addresses = error.address.iter().chain(self.log.addresses.get(&subject.id));
        subject.address = addresses.find(|address| subject.kind.is_managed_at(address)).cloned();

        let follows_its_name = NOUNS
            .iter()
            .any(|(kind, before, _)| *kind == subject.kind && before.is_match(&text[..place.start]));
        let names_a_part = [") Rule", ") rule", ") Tag", ") tag", ") Policy"]
            .iter()
            .any(|part| text[place.end..].starts_with(part));
        let is_at_address = subject.address.is_some() && subject.address == error.address;
        let is_about_a_range = subject.kind == Vpc && text.contains("InvalidCidrBlock");
        subject.doomed = (follows_its_name && !names_a_part && !is_about_a_range) || is_at_address;
        Some(subject)
    }

    /// For an error that does not name what failed: the unfinished deletions that it can be about.
    fn behind(&self, error: &Diagnostic, text: &str) -> Vec<Subject> {
        let unfinished = self.log.unfinished.iter();
        if let Some(address) = &error.address {
            // Terraform 0.11 leaves the module out.
            let at_address = unfinished
                .filter(|deletion| deletion.address == *address || deletion.address.ends_with(&format!(".{address}")));
            return at_address.flat_map(|deletion| self.unfinished(deletion)).collect();
        }
        let all = unfinished
            .take(MOST_SUBJECTS + 1)
            .flat_map(|deletion| self.unfinished(deletion));
        if BARE_TIMEOUT.is_match(text) {
            return all.collect();
        }
        let is_meant = |kind: SubjectKind| {
            let is_gateways = kind == InternetGateway && text.contains("mapped public address");
            is_gateways
                || NOUNS
                    .iter()
                    .any(|(own, _, anywhere)| *own == kind && anywhere.is_match(text))
        };
        let meant: Vec<Subject> = all
            .filter(|subject| DELETION.is_match(text) && is_meant(subject.kind))
            .collect();
        // "VPC" occurs in errors about its parts too.
        let has_part = meant.iter().any(|subject| subject.kind != Vpc);
        meant
            .into_iter()
            .filter(|subject| subject.kind != Vpc || !has_part)
            .collect()
    }

    fn unfinished(&self, Unfinished { address, id, .. }: &Unfinished) -> Vec<Subject> {
        if is_kubernetes(address) {
            return self.in_each_cluster(Workloads);
        }
        let earlier = || {
            self.log
                .addresses
                .iter()
                .find(|(_, at)| *at == address)
                .map(|(id, _)| id)
        };
        let Some(id) = Some(id).filter(|id| !id.is_empty()).or_else(earlier) else {
            return Vec::new();
        };
        let subject = match SubjectKind::iter().find(|kind| kind.is_managed_at(address)) {
            Some(kind @ (Role | Cluster | HostedZone)) => ids::identifier(id).ok().map(|id| Subject::new(kind, id)),
            Some(kind) => Subject::parse(id).ok().filter(|subject| subject.kind == kind),
            None if address::resource_type(address).is_some_and(|kind| kind.starts_with("aws_eks_")) => {
                let cluster = id.split([':', ',']).next().and_then(|name| ids::name(name).ok());
                return cluster.map(|name| named(Cluster, &name, None)).into_iter().collect();
            }
            None => None,
        };
        subject
            .map(|subject| Subject {
                address: Some(address.clone()),
                ..subject
            })
            .into_iter()
            .collect()
    }
}
