//! What every executable does around its job: flags or a request in, an [`Outcome`] out.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::{panic, thread};

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command, Parser, value_parser};
use serde_json::json;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text;

use super::options::switch;
use crate::gateways::terraform::request::{self, Request};
use crate::gateways::{input, process};
use crate::report::hook::Hook;
use crate::report::outcome::{Outcome, finish};
use crate::runtime::call_log;
use crate::runtime::progress::say;
use crate::{VERSION, install_command};

/// What Linux gives a main thread. Windows gives 1 MiB, of which a sweep needs nearly all.
const STACK_SIZE: usize = 8 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Runs as a destroy-time provisioner, and can be switched off.
    Hook,
    /// Without flags, reads an `external` query on stdin.
    Lookup,
    Tool,
}

/// The options of a job, and how Terraform called it, if it did.
pub struct Invocation<Options> {
    pub options: Options,
    /// They came from an `external` data source.
    pub is_query: bool,
    pub hook: Option<Hook>,
}

/// `role` is given the first word, which may name a subcommand.
pub fn run<Options: Parser>(
    role: fn(&str) -> Role,
    job: impl AsyncFnOnce(Invocation<Options>) -> Result<Outcome> + Send,
) -> ExitCode {
    process::use_built_in_name_lookup();
    // From here on the main thread must only wait: `process::send_sts_calls_to` counts on that.
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("unmoor".into()).stack_size(STACK_SIZE);
        match builder.spawn_scoped(scope, move || run_on_this_thread::<Options>(role, job)) {
            Ok(worker) => worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(error) => finish(Err(Error::failed(format!("cannot start a thread: {error}")))),
        }
    })
}

fn run_on_this_thread<Options: Parser>(
    role: fn(&str) -> Role,
    job: impl AsyncFnOnce(Invocation<Options>) -> Result<Outcome>,
) -> ExitCode {
    let parsed = match read::<Options>(role) {
        Ok(Reading::Run(parsed)) => parsed,
        Ok(Reading::Answered(outcome)) => return finish(Ok(outcome)),
        Err(error) => return finish(Err(error)),
    };
    let hook = parsed.hook.clone();
    let result = call_log::open().and_then(|()| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::failed(format!("cannot start: {error}")))?;
        let result = runtime.block_on(Box::pin(job(parsed)));
        // Dropping the runtime would wait for a hung name lookup, past the deadline.
        runtime.shutdown_background();
        result
    });
    finish(result.map_err(|error| match &hook {
        Some(hook) => hook.with_way_out(error),
        None => error,
    }))
}

enum Reading<Options> {
    Run(Invocation<Options>),
    /// Help, a version, or a hook that is switched off.
    Answered(Outcome),
}

fn read<Options: Parser>(role: fn(&str) -> Role) -> Result<Reading<Options>> {
    let words: std::result::Result<Vec<String>, _> =
        std::env::args_os().skip(1).map(|word| word.into_string()).collect();
    let mut words = words.map_err(|_| Error::bad_input("an argument is not valid UTF-8"))?;
    let mut command = with_common_flags(Options::command());
    if let Some(least) = take_value(&mut words, "--check-version")? {
        return check_version(command.get_name(), &least).map(Reading::Answered);
    }
    if let Some(shell) = take_value(&mut words, "--completions")? {
        return completions(command, &shell).map(Reading::Answered);
    }
    let role = role(words.first().map_or("", String::as_str));
    if words.is_empty() && role != Role::Lookup {
        return Err(help_instead(&mut command));
    }

    let mut target = command.clone();
    let mut depth = 0;
    while let Some(subcommand) = words.get(depth).and_then(|name| target.find_subcommand(name)) {
        target = subcommand.clone();
        depth += 1;
    }
    let is_query = role == Role::Lookup && words.len() == depth;
    let request = match take_value(&mut words, "--request")? {
        Some(json) => Some(Request::parse(&json)?),
        None if is_query && std::io::stdin().is_terminal() => return Err(help_instead(&mut target)),
        None if is_query => Some(Request::parse(&input::read_stdin(request::SIZE_LIMIT)?)?),
        None => None,
    };
    if role == Role::Hook
        && let Some(outcome) = skipped(&words, request.as_ref())?
    {
        return Ok(Reading::Answered(outcome));
    }
    let has_request = request.is_some();
    let hook = request.as_ref().and_then(Hook::of);
    if let Some(request) = request {
        let before_raw_words = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(before_raw_words..before_raw_words, request.into_flags(&target)?);
    }

    let matches = command.no_binary_name(true).try_get_matches_from(words);
    match matches.and_then(|matches| Options::from_arg_matches(&matches)) {
        Ok(options) => Ok(Reading::Run(Invocation {
            options,
            is_query,
            hook,
        })),
        Err(error) if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => Ok(
            Reading::Answered(Outcome::styled(Exit::Done, error.render().ansi().to_string())),
        ),
        Err(error) => Err(from_clap(&error, has_request)),
    }
}

/// `--zones a,b` is as natural as `--zone a --zone b`.
fn with_plurals(command: Command) -> Command {
    let add_plural = |arg: Arg| {
        let plural = arg.get_id().as_str().replace('_', "-");
        let differs =
            matches!(arg.get_action(), ArgAction::Append) && arg.get_long().is_some_and(|long| long != plural);
        if differs { arg.alias(plural) } else { arg }
    };
    command.mut_args(add_plural).mut_subcommands(with_plurals)
}

fn with_common_flags(command: Command) -> Command {
    let flag = |id: &'static str, value: &'static str, help: &'static str| {
        Arg::new(id)
            .long(id.replace('_', "-"))
            .value_name(value)
            .help(help)
            .help_heading("General")
    };
    let name = command.get_name().to_owned();
    with_plurals(command)
        .bin_name(name)
        .version(VERSION)
        .arg(flag("request", "JSON", "The options as one JSON object with snake_case keys").global(true))
        .arg(flag(
            "check_version",
            "VERSION",
            "Fail if this executable is older than VERSION",
        ))
        .arg(flag("completions", "SHELL", "Print shell completions").value_parser(value_parser!(clap_complete::Shell)))
}

/// Removes `--flag VALUE` or `--flag=VALUE`. These flags act before the others are validated.
fn take_value(words: &mut Vec<String>, flag: &str) -> Result<Option<String>> {
    let is_flag = |word: &String| {
        word.strip_prefix(flag)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
    };
    let Some(at) = words.iter().position(is_flag) else {
        return Ok(None);
    };
    let value = match words.remove(at).split_once('=') {
        Some((_, value)) => value.to_owned(),
        None if at < words.len() => words.remove(at),
        None => return Err(Error::bad_input(format!("{flag} needs a value")).hint("see --help")),
    };
    if words.iter().any(is_flag) {
        return Err(Error::bad_input(format!("{flag} is given twice")).hint("give it once"));
    }
    Ok(Some(value))
}

/// Comes before validation: switching a hook off must work whatever else its state holds.
fn skipped(words: &[String], request: Option<&Request>) -> Result<Option<Outcome>> {
    let has = |word: &str| words.iter().any(|given| given == word);
    let key = |key| request.and_then(|request| request.switch(key));
    let reason = if ["--help", "-h", "--version", "-V", "help"].into_iter().any(has) {
        return Ok(None);
    } else if switch("UNMOOR_SKIP")? {
        "UNMOOR_SKIP is set"
    } else if key("enabled") == Some(false) || words.iter().any(|word| word.eq_ignore_ascii_case("--enabled=false")) {
        "enabled is false"
    } else {
        return Ok(None);
    };
    say(format!("skipped, because {reason}: nothing was checked or changed"));
    // `check` answers an `external` data source, which needs a document.
    if has("--json") || key("json") == Some(true) || words.first().is_some_and(|job| job == "check") {
        return Outcome::json(Exit::Done, &json!({"status": "skipped"})).map(Some);
    }
    Ok(Some(Outcome::text(Exit::Done, "")))
}

fn check_version(name: &str, least: &str) -> Result<Outcome> {
    let parse = |version: &str| {
        semver::Version::parse(version.trim())
            .map_err(|_| Error::bad_input("--check-version takes a version like 0.1.0"))
    };
    if parse(VERSION)? < parse(least)? {
        return Err(Error::failed(format!(
            "{name} {VERSION} is too old: this module needs {least} or later"
        ))
        .hint(format!("install a newer one: {}", install_command())));
    }
    Outcome::json(Exit::Done, &json!({"version": VERSION}))
}

fn completions(mut command: Command, shell: &str) -> Result<Outcome> {
    let shell: clap_complete::Shell = shell
        .parse()
        .map_err(|_| Error::bad_input("--completions takes bash, elvish, fish, powershell or zsh"))?;
    let name = command.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, &name, &mut script);
    // Its bash script spells a hyphen in the executable's name in two ways, and so finds no subcommand.
    let script = input::into_text(script).replace(&name.replace('-', "__subcmd__"), &name.replace('-', "__"));
    Ok(Outcome::styled(Exit::Done, script))
}

fn help_instead(command: &mut Command) -> Error {
    Error::bad_input(format!(
        "no options were given\n\n{}",
        command.render_help().to_string().trim_end()
    ))
}

fn from_clap(error: &clap::Error, has_request: bool) -> Error {
    let rendered = error.render().to_string();
    let lines = rendered
        .lines()
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more information"));
    // A line can quote a value of any length; its end holds the reason.
    let trim = |line: &str| match line.char_indices().rev().nth(600) {
        Some((tail, _)) if tail > 100 => format!("{}{}", text::shorten(line, 60), &line[tail..]),
        _ => line.to_owned(),
    };
    let message = lines
        .filter(|line| !line.is_empty())
        .take(12)
        .map(trim)
        .collect::<Vec<_>>()
        .join("\n");
    let keys = if has_request {
        "; in a request, each flag is a snake_case key (--vpc-id is vpc_id)"
    } else {
        ""
    };
    Error::bad_input(message.trim_start_matches("error: ")).hint(format!("see --help{keys}"))
}
