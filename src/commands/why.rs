//! `unmoor why`: names what blocks a deletion. It only reads.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::ids::Arn;
use unmoor_core::base::text;
use unmoor_core::terraform::log;
use unmoor_core::terraform::state::{Managed, keep_of_hooks};
use unmoor_core::why::{self, Failures, MOST_SUBJECTS, Question, Subject, SubjectKind};

use super::forecast;
use super::options::{Keeping, Recording, Session};
use crate::gateways::input::{self, MEBIBYTE};
use crate::gateways::kube::Access;
use crate::gateways::snapshot_file::Saved;
use crate::gateways::terraform::state;
use crate::inventory::subjects;
use crate::report::outcome::Outcome;
use crate::report::why::{self as report, Format};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);
const LOG_SIZE_LIMIT: u64 = 64 * MEBIBYTE;
const HOW_TO_SAVE_A_LOG: &str =
    "errors go to stderr, so run: terraform destroy 2>&1 | tee destroy.log; unmoor why destroy.log";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The ID or ARN of what will not go: a VPC, subnet, security group, ENI, gateway, Elastic IP, CIDR association,
    /// load balancer, listener, target group, certificate, hosted zone, role, OIDC provider or log group.
    /// Or a cluster's name. Or the file of a failed or hanging destroy's log, with - for stdin
    #[arg(value_name = "ID|ARN|CLUSTER|LOG", required_unless_present_any = ["from_snapshot", "state"])]
    resources: Vec<String>,
    /// A state file or `show -json` output (- for stdin). What is in it is labelled, and gets no command.
    /// With no ID and no log: will this state's destroy finish?
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// How to print the result
    #[arg(long, ignore_case = true, default_value = "text", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    recording: Recording,
}

pub async fn run(mut options: Options) -> Result<Outcome> {
    let format = if options.session.json {
        Format::Json
    } else {
        options.format
    };
    let saved = options.recording.open(false)?;
    if options.resources.is_empty() && saved.as_ref().is_none_or(|saved| saved.forecast.is_some()) {
        let request = forecast::Request {
            state: options.state.as_deref(),
            format,
            keeping: &options.keeping,
            session: &options.session,
            access: &options.access,
            recording: &options.recording,
        };
        return Box::pin(forecast::run(request, saved)).await;
    }
    if let Some(Saved {
        shell,
        question,
        snapshots,
        ..
    }) = saved
    {
        let mut question = replayed_question(&options, question)?;
        let behind = why::clusters_behind(&question, &snapshots[0]);
        question.look_inside(&behind);
        return report::outcome(&why::explain(&question, &snapshots[0]), &question, &shell, format);
    }

    let mut question = question(&options)?;
    let regional = question
        .subjects
        .iter()
        .map(|subject| &subject.id)
        .chain(&options.resources);
    options
        .session
        .match_place(regional.filter(|id| Arn::parse(id).is_some_and(|arn| !arn.region.is_empty())))?;
    options.access.check().await?;
    let aws = options.session.open(DEFAULT_TIMEOUT).await?;
    let mut snapshot = aws
        .waiter()
        .bounded(subjects::read(&aws, &options.access, &question.subjects))
        .await?;
    let behind = why::clusters_behind(&question, &snapshot);
    let adding = Box::pin(subjects::add_objects(&aws, &options.access, &behind, &mut snapshot));
    aws.waiter().bounded(adding).await?;
    question.look_inside(&behind);
    let answer = why::explain(&question, &snapshot);
    let outcome = report::outcome(&answer, &question, &aws.shell, format);

    // Of the state, only the addresses that the answer shows are kept.
    question.state = question.state.map(|_| answer.state_used);
    options.recording.save(&Saved {
        shell: aws.shell.clone(),
        question: Some(question),
        forecast: None,
        snapshots: vec![snapshot],
    })?;
    outcome
}

/// The question that was saved with a snapshot, as far as the options do not replace it.
fn replayed_question(options: &Options, saved: Option<Question>) -> Result<Question> {
    let saved_keep = saved.as_ref().map(|saved| saved.keep.clone()).unwrap_or_default();
    let mut replayed = if options.resources.is_empty() {
        let Some(saved) = saved else {
            let message = "the snapshot was saved by sweep, cleanup, pre-destroy or orphans, and not by why";
            return Err(Error::bad_input(message).hint("replay it with the command that saved it"));
        };
        let (state, keep) = state_and_keep(options)?;
        Question {
            state: state.or(saved.state),
            keep,
            ..saved
        }
    } else {
        let saved = saved.unwrap_or_default();
        let asked = question(options)?;
        Question {
            account_confirmed: saved.account_confirmed,
            kubernetes_flags: saved.kubernetes_flags,
            has_external_id: saved.has_external_id,
            state: asked.state.or(saved.state),
            ..asked
        }
    };
    replayed.keep.extend(saved_keep);
    Ok(replayed)
}

/// What the state manages, and all that its hooks, the flags and the environment keep.
fn state_and_keep(options: &Options) -> Result<(Option<Managed>, Vec<String>)> {
    let mut keep: BTreeSet<String> = options.keeping.keep()?.given().cloned().collect();
    let resources = options.state.as_deref().map(state::read).transpose()?;
    keep.extend(keep_of_hooks(resources.as_deref().unwrap_or_default()).map(|entry| entry.trim().to_owned()));
    Ok((resources.as_deref().map(Managed::of), keep.into_iter().collect()))
}

fn question(options: &Options) -> Result<Question> {
    let (logs, lists): (Vec<&str>, Vec<&str>) = options
        .resources
        .iter()
        .map(String::as_str)
        .partition(|argument| is_log_file(argument));
    let words = lists.iter().flat_map(|list| list.split(','));
    let (dashes, words): (Vec<&str>, Vec<&str>) = words
        .filter(|word| !word.trim().is_empty())
        .partition(|word| *word == "-");
    let reads_log = !dashes.is_empty();
    if reads_log && options.state.as_deref() == Some(Path::new("-")) {
        return Err(
            Error::bad_input("the log and the state cannot both come from stdin").hint("save one of them to a file")
        );
    }
    let mut given = Vec::new();
    for word in words {
        given.push(parse_subject(word)?);
    }
    let (state, keep) = state_and_keep(options)?;

    let Failures {
        mut subjects,
        unexplained,
    } = if reads_log || !logs.is_empty() {
        failed_in(&read_logs(&logs, reads_log)?, &given, state.as_ref())?
    } else {
        Failures::default()
    };
    given.retain(|subject| !only_locates_workloads(subject, &subjects));
    for subject in &mut given {
        // The log's error must still find its cause.
        let failed = subjects.iter().find(|failed| failed.key() == subject.key());
        subject.engine = failed.and_then(|failed| failed.engine);
    }
    subjects.splice(0..0, given);
    let mut seen = BTreeSet::new();
    subjects.retain(|subject| seen.insert(subject.key()));
    if subjects.is_empty() {
        return Err(
            Error::bad_input("there is nothing to explain").hint("give an ID, an ARN, a cluster name, or a log")
        );
    }
    if subjects.len() > MOST_SUBJECTS {
        return Err(Error::bad_input(format!(
            "there are more resources to explain than the limit of {MOST_SUBJECTS}"
        ))
        .hint("ask about their VPC instead, or give a part of the log"));
    }
    let connection = &options.session.connection;
    Ok(Question {
        subjects,
        unexplained,
        state,
        account_confirmed: connection.account_id.is_some(),
        has_external_id: connection.external_id.is_some(),
        kubernetes_flags: options.access.flags(),
        keep,
    })
}

fn parse_subject(word: &str) -> Result<Subject> {
    Subject::parse(word)
        .map_err(|why| Error::bad_input(format!("{:?}: {why}", text::shorten(word, 120))).hint("see unmoor why --help"))
}

/// Beside a log of Helm's, a cluster's name says where the workloads are. It does not say that the cluster is to go.
fn only_locates_workloads(given: &Subject, failed: &[Subject]) -> bool {
    given.kind == SubjectKind::Cluster
        && failed
            .iter()
            .any(|subject| subject.kind != SubjectKind::Cluster && subject.cluster_name() == Some(given.id.as_str()))
}

/// What could be a cluster's name is one, whatever lies in this folder: kubeconfigs are often named after theirs.
fn is_log_file(argument: &str) -> bool {
    argument != "-" && Subject::parse(argument).is_err() && Path::new(argument).exists()
}

/// As one log, so that a later one can complete what hangs in an earlier one.
fn read_logs(paths: &[&str], with_stdin: bool) -> Result<String> {
    let mut texts = Vec::new();
    for path in paths {
        let what = format!("the log {}", text::one_line(path));
        let file = File::open(path).map_err(|error| Error::bad_input(format!("cannot read {what}: {error}")))?;
        texts.push(input::require_text(
            input::read_bytes(file, &what, LOG_SIZE_LIMIT)?,
            &what,
        )?);
    }
    if with_stdin {
        if std::io::stdin().is_terminal() {
            let message = "- reads Terraform's output from stdin, which is a terminal";
            return Err(Error::bad_input(message).hint(HOW_TO_SAVE_A_LOG));
        }
        let bytes = input::read_bytes(std::io::stdin(), "the input", LOG_SIZE_LIMIT)?;
        texts.push(input::require_text(bytes, "the input")?);
    }
    Ok(texts.join("\n"))
}

fn failed_in(output: &str, given: &[Subject], state: Option<&Managed>) -> Result<Failures> {
    let mut log = log::parse(output);
    if log.clusters.is_empty() {
        log.clusters.extend(
            state
                .into_iter()
                .flat_map(|state| state.ids_of("aws_eks_cluster"))
                .cloned(),
        );
    }
    let clusters = given
        .iter()
        .filter(|subject| subject.kind == SubjectKind::Cluster)
        .map(|subject| subject.id.clone());
    let failures = why::failures(&log, &clusters.collect());
    if !failures.subjects.is_empty() || (!given.is_empty() && !failures.unexplained.is_empty()) {
        return Ok(failures);
    }
    if failures.unexplained.is_empty() {
        return Err(
            Error::bad_input("the input holds no Terraform error, and no deletion that hangs").hint(HOW_TO_SAVE_A_LOG),
        );
    }
    let errors: String = failures
        .unexplained
        .iter()
        .take(20)
        .map(|error| format!("\n  {error}"))
        .collect();
    let count = text::count(failures.unexplained.len(), "error");
    Err(Error::bad_input(format!(
        "the input has {count}, about nothing that unmoor why knows:{errors}"
    ))
    .hint(
        "give an ID; for an error of Helm or Kubernetes, add the cluster's name after the log; \
         for \"Instance cannot be destroyed\", run unmoor plan",
    ))
}
