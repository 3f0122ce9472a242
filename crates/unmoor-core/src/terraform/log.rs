//! Reads errors and unfinished deletions out of any tool's output, whatever stands in front of each line.

mod json;
mod prefix;
mod wrapping;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Deserialize;

use self::prefix::shape;
use self::wrapping::{Unwrapper, has_phrase};
use super::{Diagnostic, Engine, Log, Unfinished};
use crate::base::text::{self, pattern};

/// These bound the work on input that is no log. No tool's error comes near them.
const LONGEST_LINE: usize = 8000;
const MOST_LINES_PER_ERROR: usize = 200;
const DEEPEST_QUOTING: usize = 3;

const ADDRESS: &str = r#"(?:[\w\-\u{80}-\u{24ff}\u{2600}-\u{10ffff}]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.?)+"#;
static ENDS_IN_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:^|[\s:|])({ADDRESS})(?: \(deposed[^)]*\))?$")));
static PROGRESS_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\[id=|\(ID: )([^,\])]+)[,\])]"));
/// Terraform 0.11 lists its errors as `* ADDRESS: message`.
static LISTED_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)\* ((?:module\.[\w-]+\.)*[a-z0-9]+_\w+\.[\w.\[\]-]+)(?: \(\w+\))?: "));
/// The marker, if there is one, is the first group.
static ERROR_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?:^|[^\w"'=-])((?:Error|ERROR):\s+|##\[error\]|\[✖\]\s*)"#,
        r"|(?:^|[\dZ\]:\t]\s+)(error:\s+)",
        // An event that was wrapped or cut off is no longer JSON.
        r#"|"@message": ?"(Error: )"#,
        r"|(?:^|\s)()(?:An error occurred \(|Error (?:delet|wait|detach|apply)|AWS::\S+ DELETE_FAILED|DELETE_FAILED)",
        r"|(?:^|\s)()(?:\d+ pods are unevictable|error when evicting pod)",
    ))
});
/// A line with one of these is an error, even if nothing else says so.
const FAILURES: [&str; 8] = [
    "must remove roles from instance profile",
    "DependencyViolation",
    "ResourceInUse",
    "DeleteConflict",
    "HostedZoneNotEmpty",
    "has dependencies and cannot",
    "has a dependent object",
    "has some mapped public address",
];
/// The quoted configuration under an error can hold anything, secrets too.
static SOURCE_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d+:( |$)|on .* line \d+|[├│])"));
static BUILDKITE_STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b_bk;t=\d+(?:\x07|\x1b\\)"));
static BROKEN_COLOUR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\^\[|\\(?:e|033|x1[bB]|u001[bB])|#033|<0x1b>|ESC|[←␛?\x{fffd}])?\[\d[\d;]*m"));
/// An ARN, the AWS provider's errors, eksctl's lines, and the progress and the requests of unmoor's hooks.
static CLUSTER_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"arn:[\w-]+:eks:[\w-]+:\d{12}:cluster/([\w-]+)",
        r"|EKS (?:Cluster|Node Group|Fargate Profile|Add-On) \(([\w-]+)[:)]",
        r#"|(?:EKS|from|in) cluster "([\w-]+)""#,
        r"|\bcluster ([\w-]+)(?: \(|: | is still )(?:alive|being deleted)",
        r#"|"cluster_name":"([\w-]+)""#,
    ))
});
const PHRASES: [(&str, Option<DeletionEvent>); 9] = [
    (": Destroying...", Some(DeletionEvent::Began)),
    (": Still destroying...", Some(DeletionEvent::Hangs)),
    (": Destruction complete", Some(DeletionEvent::Completed)),
    (": Refreshing state...", None),
    (": Read complete after", None),
    (": Creation complete after", None),
    (": Modifying...", None),
    (": Still modifying...", None),
    (": Still creating...", None),
];
/// The keys under which tools quote output in JSON. An item of a list has none.
const OUTPUT_KEYS: [&str; 9] = [
    "", "@message", "message", "msg", "log", "line", "output", "stdout", "stderr",
];

pub fn parse(output: &str) -> Log {
    let mut reader = LogParser::default();
    reader.text(output, 0);
    let mut unfinished: Vec<_> = reader.unfinished.into_values().collect();
    unfinished.sort_by_key(|(order, _)| *order);
    Log {
        unfinished: unfinished.into_iter().map(|(_, deletion)| deletion).collect(),
        ..reader.log
    }
}

#[derive(Default)]
enum Within {
    #[default]
    Nothing,
    Warning,
    /// With the shape of what stood before it, which its later lines may repeat.
    Error(Vec<String>),
}

#[derive(Default)]
struct LogParser {
    log: Log,
    within: Within,
    lines_read: usize,
    unwrapper: Unwrapper,
    /// That of the diagnostic whose JSON fields are being read.
    severity: String,
    previous_key: String,
    /// By the names in the line's prefix, which tell Terragrunt's units apart, and by address.
    unfinished: BTreeMap<(Vec<String>, String), (usize, Unfinished)>,
    /// The resource of the CloudFormation event that is being read: its ID and its type.
    stack_resource: (String, String),
    /// The address in the latest heading of a replacement in a printed plan.
    replaced: Option<String>,
}

/// The first line of an error, taken apart.
struct ErrorStart<'a> {
    /// What stands before the error, such as a time stamp.
    prefix: &'a str,
    summary: &'a str,
    address: Option<String>,
}

fn without_colours(line: &str) -> String {
    // Buildkite's time stamp ends in a way that no terminal standard knows.
    let unstamped = if line.contains("\x1b_") {
        BUILDKITE_STAMP.replace_all(line, "")
    } else {
        line.into()
    };
    anstream::adapter::strip_str(&unstamped).to_string()
}

/// A web page, an editor or a system log drops the escape byte of a colour, or shows something in its place.
fn without_broken_colours(line: String) -> String {
    let is_code = |rest: &str| {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        after.len() < rest.len() && after.starts_with('m')
    };
    if line.split('[').skip(1).any(is_code) {
        BROKEN_COLOUR.replace_all(&line, "").into_owned()
    } else {
        line
    }
}

/// Web pages and chat programs replace spaces and dots. An instance key keeps what it has.
fn plain(line: &str) -> String {
    let stripped = without_broken_colours(without_colours(line).chars().take(LONGEST_LINE).collect());
    let mut plain = String::new();
    let mut in_key = false;
    for c in stripped.chars() {
        in_key = if in_key {
            !(c == ']' && plain.ends_with('"'))
        } else {
            c == '"' && plain.ends_with('[')
        };
        match c {
            _ if in_key => plain.push(c),
            '…' => plain.push_str("..."),
            _ if c.is_whitespace() && c != '\t' => plain.push(' '),
            _ if c == '\t' || !text::is_hidden(c) => plain.push(c),
            _ => {}
        }
    }
    plain
}

fn names_a_failure(line: &str) -> bool {
    FAILURES.iter().any(|words| line.contains(words))
}

/// A cluster's ID is its name, and that of a node group or an add-on is `CLUSTER:NAME`.
fn cluster_in_id<'a>(address: &str, id: &'a str) -> Option<&'a str> {
    if address
        .split('.')
        .any(|step| matches!(step, "aws_eks_cluster" | "aws_eks_cluster_auth"))
    {
        return Some(id);
    }
    if address.split('.').any(|step| step.starts_with("aws_eks_")) {
        return id.split_once(':').map(|(cluster, _)| cluster);
    }
    None
}

impl LogParser {
    /// `depth` counts the JSON strings that the text was quoted in.
    fn text(&mut self, text: &str, depth: usize) {
        for line in text.lines().flat_map(|line| line.split('\r')) {
            self.raw_line(line, depth);
        }
    }

    fn raw_line(&mut self, line: &str, depth: usize) {
        let json = line
            .find("{\"@level\"")
            .or_else(|| line.trim_start().starts_with('{').then_some(0));
        let event = json.and_then(|start| serde_json::from_str::<Event>(&line[start..]).ok());
        if let Some(event) = event.filter(Event::is_terraforms) {
            return self.event(event, &line[..json.unwrap_or_default()]);
        }
        let line = without_colours(line);
        if depth < DEEPEST_QUOTING
            && let Some(json) = json::within(&line).filter(|json| json::is_readable(json))
        {
            for (key, value) in json::Strings(json) {
                self.json_field(&key, &value, depth);
            }
            return;
        }
        // GitHub Actions escapes the line breaks of what it quotes, and so does a program that prints a string.
        let has_quoted_breaks = ["\\nError: ", "\\n│", "\\n\\u", "\\n\\x1b"]
            .iter()
            .any(|start| line.contains(start));
        let quoted_break = if has_quoted_breaks || has_phrase(&line) {
            "\\n"
        } else {
            "\n"
        };
        for part in line.split("%0A").flat_map(|part| part.split(quoted_break)) {
            let whole = self.unwrapper.unwrapped(plain(part).trim());
            self.line(&whole);
        }
    }

    /// A string of Terraform's events when they are not one to a line, of CloudFormation's, or of any other JSON.
    fn json_field(&mut self, key: &str, value: &str, depth: usize) {
        let is_in_error = matches!(self.within, Within::Error(_));
        let previous_key = std::mem::replace(&mut self.previous_key, key.into());
        match key {
            "severity" => self.severity = value.into(),
            "summary" if !self.severity.is_empty() => {
                // An event's `@message` has said the same.
                let latest = self.log.errors.last().and_then(|error| error.lines.first());
                let is_repeat = is_in_error && latest.is_some_and(|line| value.starts_with(line.as_str()));
                if std::mem::take(&mut self.severity) != "error" {
                    self.within = Within::Warning;
                } else if !is_repeat {
                    self.begin_error("", &plain(value), None);
                }
            }
            "detail" | "ResourceStatusReason" if is_in_error => self.continue_error(&plain(value)),
            // Where keys are sorted, an address comes first, and would be taken for the previous error's.
            "address" if is_in_error && previous_key == "detail" => self.continue_error(&format!("with {value},")),

            "PhysicalResourceId" => {
                self.stack_resource.0 = value.into();
                self.within = Within::Nothing;
            }
            "ResourceType" => self.stack_resource.1 = value.replace("::", " "),
            "ResourceStatus" if value == "DELETE_FAILED" => {
                let (id, kind) = std::mem::take(&mut self.stack_resource);
                self.begin_error("", &format!("deleting {kind} ({id}):"), None);
            }
            "ResourceStatus" => self.within = Within::Nothing,

            // These tell of no error, or quote configuration, which can hold anything.
            "detail" | "ResourceStatusReason" | "ResourceProperties" | "code" | "context" => {}
            _ if OUTPUT_KEYS.contains(&key) => self.text(value, depth + 1),
            _ if value.contains("Error: ") || value.contains('\n') || names_a_failure(value) || has_phrase(value) => {
                self.within = Within::Nothing;
                self.text(value, depth + 1);
                self.within = Within::Nothing;
            }
            _ => self.read_cluster_names(value),
        }
    }

    fn read_cluster_names(&mut self, line: &str) {
        if !line.contains("cluster") && !line.contains("EKS ") {
            return;
        }
        for found in CLUSTER_NAME.captures_iter(line) {
            let name = found.iter().skip(1).flatten().next();
            self.log.clusters.extend(name.map(|name| name.as_str().to_owned()));
        }
    }

    fn line(&mut self, line: &str) {
        self.lines_read += 1;
        self.read_cluster_names(line);
        if let Some(heading) = line.strip_suffix(" must be replaced") {
            self.replaced = heading
                .split_once("# ")
                .map(|(_, address)| address.replace(" is tainted, so", ""));
        } else if line.contains("+/- resource \"") {
            self.log.created_first.extend(self.replaced.take());
        }
        let was_progress = self.read_progress(line);
        if was_progress {
            return;
        }
        let boxed = line.split_once('│').map(|(_, content)| content.trim());
        let content = boxed.unwrap_or_else(|| self.without_prefix(line));
        if content.starts_with("OpenTofu ") || line.contains(" tofu: ") {
            self.log.engine = Some(Engine::Tofu);
        }
        let in_box = boxed.is_some() && !matches!(self.within, Within::Nothing);
        if let Some(summary) = content.strip_prefix("Error: ") {
            self.begin_error(&line[..line.len() - content.len()], summary, None);
        } else if content.starts_with("Warning: ") || (!in_box && line.contains(" Warning: ")) {
            self.within = Within::Warning;
        } else if !in_box
            && !line.ends_with(['╵', '╷'])
            && let Some(start) = self.error_start(line, content)
        {
            self.begin_error(start.prefix, start.summary, start.address);
        } else if line.contains(['╵', '╷'])
            || (!in_box && (line.contains("_COMPLETE") || line.contains("_IN_PROGRESS")))
        {
            self.within = Within::Nothing;
        } else if matches!(self.within, Within::Error(_)) && !content.is_empty() {
            self.continue_error(content);
        }
    }

    fn without_prefix<'a>(&self, line: &'a str) -> &'a str {
        let mut rest = line;
        if let Within::Error(prefix) = &self.within {
            for expected in prefix {
                let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                if shape(word).first() != Some(expected) {
                    return line;
                }
                rest = after.trim_start();
            }
        }
        rest.strip_prefix('|').unwrap_or(rest).trim_start()
    }

    /// Recognizes the first line of an error that is not in Terraform's usual form.
    fn error_start<'a>(&self, line: &'a str, content: &str) -> Option<ErrorStart<'a>> {
        if matches!(self.within, Within::Error(_)) && SOURCE_LINE.is_match(content) {
            return None;
        }
        if line.contains("* ")
            && let Some(found) = LISTED_ERROR.captures(line)
        {
            let whole = found.get(0).map_or(0..0, |whole| whole.range());
            let address = Some(found[1].to_owned());
            return Some(ErrorStart {
                prefix: &line[..whole.start],
                summary: &line[whole.end..],
                address,
            });
        }
        let may_begin = ["rror", "ERROR", "✖", "DELETE_FAILED", "unevictable"]
            .iter()
            .any(|word| line.contains(word));
        let found = if may_begin { ERROR_START.captures(line) } else { None };
        if let Some(marker) = found.and_then(|found| found.iter().skip(1).flatten().next()) {
            return Some(ErrorStart {
                prefix: &line[..marker.start()],
                summary: &line[marker.end()..],
                address: None,
            });
        }
        if matches!(self.within, Within::Nothing) && names_a_failure(line) {
            return Some(ErrorStart {
                prefix: "",
                summary: line,
                address: None,
            });
        }
        None
    }

    fn begin_error(&mut self, prefix: &str, summary: &str, address: Option<String>) {
        self.log.errors.push(Diagnostic {
            lines: vec![summary.trim().into()],
            address,
        });
        self.within = Within::Error(shape(prefix));
    }

    fn continue_error(&mut self, content: &str) {
        let Some(error) = self.log.errors.last_mut() else {
            return;
        };
        match content.strip_prefix("with ").and_then(|rest| rest.strip_suffix(',')) {
            Some(address) if error.address.is_none() => error.address = Some(address.into()),
            _ if error.lines.len() >= MOST_LINES_PER_ERROR => self.within = Within::Nothing,
            _ if SOURCE_LINE.is_match(content) => {}
            _ => error.lines.push(content.into()),
        }
    }

    /// Returns whether the line tells of a resource's progress.
    fn read_progress(&mut self, line: &str) -> bool {
        let Some((at, stage)) = PHRASES
            .iter()
            .find_map(|(phrase, stage)| Some((line.find(phrase)?, *stage)))
        else {
            return false;
        };
        let Some(address) = ENDS_IN_ADDRESS.captures(&line[..at]).and_then(|found| found.get(1)) else {
            return false;
        };
        let id = PROGRESS_ID.captures(&line[at..]).map(|found| found[1].to_owned());
        self.record(&line[..address.start()], address.as_str(), id, stage);
        self.within = Within::Nothing;
        true
    }

    fn record(&mut self, prefix: &str, address: &str, id: Option<String>, stage: Option<DeletionEvent>) {
        // Terraform cuts the middle out of a long ID, except in the first line about it.
        let id = id.filter(|id| !id.contains("...") && !id.ends_with(" elapsed"));
        if let Some(id) = &id {
            self.log.addresses.insert(id.clone(), address.into());
            let cluster = cluster_in_id(address, id);
            self.log
                .clusters
                .extend(cluster.filter(|name| *name != "arn").map(str::to_owned));
        }
        let key = (prefix::names(prefix), address.to_owned());
        match stage {
            None => {}
            Some(DeletionEvent::Completed) => {
                // A unit says that it begins before it says that it is done. So if nothing began under these names,
                // their numbers count the lines, as in `line8`.
                if self.unfinished.remove(&key).is_none() {
                    self.unfinished
                        .retain(|(names, own), _| own != address || !prefix::differ_only_in_numbers(names, &key.0));
                }
                self.log.deleted.insert(address.into());
            }
            Some(stage) => {
                let new = (
                    self.lines_read,
                    Unfinished {
                        address: address.into(),
                        ..Unfinished::default()
                    },
                );
                let (_, deletion) = self.unfinished.entry(key).or_insert(new);
                deletion.hangs = stage == DeletionEvent::Hangs;
                // The first line is the shorter one. Wrapped, a later one can have a line number inside its ID.
                if let Some(id) = id.filter(|_| !deletion.hangs || deletion.id.is_empty()) {
                    deletion.id = id;
                }
            }
        }
    }

    fn event(&mut self, event: Event, prefix: &str) {
        self.lines_read += 1;
        if let Some(quoted) = &event.msg {
            for line in quoted.split(['\n', '\r']) {
                self.line(plain(line).trim());
            }
        }
        if event.kind == "provision_progress" {
            self.read_cluster_names(&text::shorten(&event.message, LONGEST_LINE));
        }
        if event.kind == "version" {
            self.log.engine = Some(if event.tofu.is_some() {
                Engine::Tofu
            } else {
                Engine::Terraform
            });
            self.log.version = event.tofu.or(event.terraform);
        }
        if let Some(hook) = event.hook {
            let stage = match event.kind.as_str() {
                _ if hook.action != "delete" => None,
                "apply_start" => Some(DeletionEvent::Began),
                "apply_progress" => Some(DeletionEvent::Hangs),
                "apply_complete" => Some(DeletionEvent::Completed),
                _ => None,
            };
            self.record(prefix, &hook.resource.addr, hook.id_value, stage);
        }
        if let Some(diagnostic) = event.diagnostic.filter(|diagnostic| diagnostic.severity == "error") {
            let lines = [diagnostic.summary, diagnostic.detail]
                .into_iter()
                .filter(|text| !text.is_empty());
            let lines = lines
                .map(|text| text::shorten(&text, LONGEST_LINE).replace('\n', " "))
                .collect();
            self.log.errors.push(Diagnostic {
                lines,
                address: diagnostic.address,
            });
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DeletionEvent {
    Began,
    Hangs,
    Completed,
}

/// A line of `-json` output, or of Terragrunt's JSON log. Other fields are skipped, however wide.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "@message")]
    message: String,
    terraform: Option<String>,
    tofu: Option<String>,
    hook: Option<EventHook>,
    diagnostic: Option<EventDiagnostic>,
    msg: Option<String>,
}

impl Event {
    /// Every JSON object reads as an event, since no field is required.
    fn is_terraforms(&self) -> bool {
        let is_typed = self.kind == "version" || (!self.kind.is_empty() && !self.message.is_empty());
        is_typed || self.hook.is_some() || self.diagnostic.is_some() || self.msg.is_some()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventHook {
    resource: HookResource,
    action: String,
    id_value: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookResource {
    addr: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventDiagnostic {
    severity: String,
    summary: String,
    detail: String,
    address: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_colours_and_timestamps_are_dropped() {
        let output = "aws_subnet.a[\"x y\"]: Destroying... [id=subnet-1]\r\n\x1b[31m╷\x1b[0m\r\n\
            2026-01-01T00:00:00.1Z \x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mdeleting (sub\r\n│ net-1)\r\n│ \r\n\
            │   with aws_subnet.a,\r\n│   on main.tf line 3, in resource:\r\n│    3: password = \"hush\"\r\n\
            ╵\r\nbye\r\n";
        let log = parse(output);
        assert_eq!(
            log.errors,
            [Diagnostic {
                lines: vec!["deleting (sub".into(), "net-1)".into()],
                address: Some("aws_subnet.a".into())
            }]
        );
        assert_eq!(log.addresses["subnet-1"], "aws_subnet.a[\"x y\"]");
    }

    #[test]
    fn events_give_the_engine_and_errors_but_not_warnings() {
        let log = parse(concat!(
            r#"{"type":"version","tofu":"1.11.5"}"#,
            "\n",
            r#"{"diagnostic":{"severity":"warning","summary":"w"}}"#,
            "\n",
            r#"{"diagnostic":{"severity":"error","summary":"e","detail":""}}"#,
        ));
        assert_eq!(
            (log.engine, log.errors.len(), log.errors[0].text()),
            (Some(Engine::Tofu), 1, "e".into())
        );
    }
}
