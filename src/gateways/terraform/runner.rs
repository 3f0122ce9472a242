//! Runs `plan`, `show` and `state pull` with Terraform, OpenTofu or Terragrunt. None changes state.

use std::fs::File;
use std::io::{ErrorKind, Seek};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::text;
use unmoor_core::terraform::{Engine, Log, log};
use unmoor_plan::input::state::RawState;

use super::plan::SIZE_LIMIT;
use crate::gateways::input;
use crate::runtime::interrupts::Interrupts;

#[derive(Debug, Clone)]
pub struct Program(pub PathBuf);

struct Finished {
    success: bool,
    stdout: String,
    stderr: String,
}

/// What running `plan` gave. A plan that failed on `prevent_destroy` is usually saved all the same.
pub struct Planned {
    pub json: Option<String>,
    pub log: Log,
    pub failed: bool,
}

impl Program {
    /// Both engines, with the one that initialised this folder first.
    pub fn candidates() -> Vec<Self> {
        let locked_by_tofu =
            std::fs::read_to_string(".terraform.lock.hcl").is_ok_and(|lock| lock.contains("registry.opentofu.org"));
        let order = if locked_by_tofu {
            [Engine::Tofu, Engine::Terraform]
        } else {
            [Engine::Terraform, Engine::Tofu]
        };
        order.map(|engine| Self(engine.program().into())).into()
    }

    fn is_called(&self, word: &str) -> bool {
        self.0
            .file_name()
            .is_some_and(|name| name.to_string_lossy().contains(word))
    }

    pub fn engine(&self) -> Engine {
        if self.is_called("tofu") {
            Engine::Tofu
        } else {
            Engine::Terraform
        }
    }

    pub fn is_terragrunt(&self) -> bool {
        self.is_called("terragrunt")
    }
}

/// The first lines of the first few errors.
pub fn summaries(log: &Log) -> String {
    let summaries = log.errors.iter().filter_map(|error| error.lines.first());
    text::some_of(summaries.map(|summary| text::shorten(summary, 200)), 5)
}

/// Signals are caught before the first file is made, so that each is removed however the run ends.
pub struct Runner {
    /// To try in turn. Only the one that worked stays.
    pub programs: Vec<Program>,
    interrupts: Option<Interrupts>,
}

impl Runner {
    pub fn new(programs: Vec<Program>) -> Self {
        Self {
            programs,
            interrupts: None,
        }
    }

    /// Of the program that ran. Terragrunt can run either.
    pub fn engine(&self) -> Option<Engine> {
        self.programs
            .first()
            .filter(|program| !program.is_terragrunt())
            .map(Program::engine)
    }

    fn interrupts(&mut self) -> Result<&mut Interrupts> {
        let interrupts = match self.interrupts.take() {
            Some(interrupts) => interrupts,
            None => Interrupts::catch()?,
        };
        Ok(self.interrupts.insert(interrupts))
    }

    pub async fn stop_if_interrupted(&mut self) -> Result<()> {
        match &mut self.interrupts {
            Some(interrupts) => interrupts.check().await,
            None => Ok(()),
        }
    }

    /// `None` if the program is not installed.
    async fn run(&mut self, program: &Program, arguments: &[&str]) -> Result<Option<Finished>> {
        let cannot_run = |error| {
            Error::failed(format!("cannot run {}: {error}", program.0.display()))
                .hint("name a working one with --engine")
        };
        let interrupts = self.interrupts()?;
        interrupts.check().await?;
        // These files have no name. Unlike pipes they never fill up, and a grandchild cannot hold them open.
        let stdout = tempfile::tempfile().map_err(cannot_run)?;
        let stderr = tempfile::tempfile().map_err(cannot_run)?;
        let mut command = Command::new(&program.0);
        command
            .args(arguments)
            .env("CHECKPOINT_DISABLE", "1")
            .stdin(Stdio::null());
        command
            .stdout(stdout.try_clone().map_err(cannot_run)?)
            .stderr(stderr.try_clone().map_err(cannot_run)?);
        let child = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            spawned => spawned.map_err(cannot_run)?,
        };
        let success = interrupts.wait_for(child).await?;
        let read = |mut file: File| {
            file.rewind().map_err(cannot_run)?;
            input::read_bytes(file, "the plan", SIZE_LIMIT).map(input::into_text)
        };
        Ok(Some(Finished {
            success,
            stdout: read(stdout)?,
            stderr: read(stderr)?,
        }))
    }

    pub async fn version(&mut self, engine: Engine) -> Result<Option<String>> {
        let Some(program) = self.programs.iter().find(|program| program.engine() == engine).cloned() else {
            return Ok(None);
        };
        let answer = self
            .run(&program, &["version", "-json"])
            .await?
            .map(|run| run.stdout)
            .unwrap_or_default();
        let answer: serde_json::Value = serde_json::from_str(&answer).unwrap_or_default();
        Ok(answer["terraform_version"].as_str().map(str::to_owned))
    }

    pub async fn pull_state(&mut self) -> Result<Option<RawState>> {
        let pulled = self.run(&self.programs[0].clone(), &["state", "pull"]).await?;
        Ok(pulled.and_then(|run| serde_json::from_str(&run.stdout).ok()))
    }

    fn not_installed(&self) -> Error {
        let names: Vec<_> = self
            .programs
            .iter()
            .map(|program| program.0.display().to_string())
            .collect();
        Error::failed(format!("{} was not found", names.join(" or ")))
            .hint("name it with --engine, or pass the plan's JSON")
    }

    /// A saved plan holds secrets, so it goes in a folder that only this user can read, and is removed.
    fn private_folder(&mut self) -> Result<tempfile::TempDir> {
        self.interrupts()?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("unmoor").tempdir();
        folder.map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))
    }

    /// Only the engine that saved a plan can show it, so each is tried.
    async fn show(&mut self, saved: &Path) -> Result<String> {
        let mut failure = None;
        for program in self.programs.clone() {
            let Some(shown) = self.run(&program, &["show", "-json", &saved.to_string_lossy()]).await? else {
                continue;
            };
            if shown.success {
                self.programs = vec![program];
                return Ok(shown.stdout);
            }
            let why = summaries(&log::parse(&shown.stderr));
            failure.get_or_insert(
                Error::failed(format!("{} cannot read the saved plan: {why}", program.0.display()))
                    .hint("run in the folder where the plan was made, with the same engine and version (--engine)"),
            );
        }
        Err(failure.unwrap_or_else(|| self.not_installed()))
    }

    pub async fn show_saved(&mut self, bytes: &[u8]) -> Result<String> {
        let folder = self.private_folder()?;
        let saved = folder.path().join("plan");
        std::fs::write(&saved, bytes).map_err(|error| Error::failed(format!("cannot copy the saved plan: {error}")))?;
        self.show(&saved).await
    }

    pub async fn plan(&mut self, extra: &[String]) -> Result<Planned> {
        let folder = self.private_folder()?;
        let saved = folder.path().join("plan");
        let out = format!("-out={}", saved.display());
        let mut arguments = vec!["plan", "-input=false", "-json"];
        arguments.extend(extra.iter().map(String::as_str));
        arguments.push(out.as_str());
        for program in self.programs.clone() {
            let Some(run) = self.run(&program, &arguments).await? else {
                continue;
            };
            self.programs = vec![program];
            let log = log::parse(&format!("{}\n{}", run.stdout, run.stderr));
            let json = if saved.exists() {
                Some(self.show(&saved).await?)
            } else {
                None
            };
            // With -detailed-exitcode a good plan also ends in a non-zero status.
            let failed = !run.success && (!log.errors.is_empty() || json.is_none());
            return Ok(Planned { json, log, failed });
        }
        Err(self.not_installed())
    }
}
