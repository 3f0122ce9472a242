//! The configuration's files: the blocks that they hold, and the trial file that is put among them.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::NamedTempFile;
use unmoor_core::base::error::{Error, Result};
use unmoor_plan::input::statements::Statements;

use crate::gateways::input::{self, MEBIBYTE};

/// Terraform skips a file whose name starts with a dot, so the trial file cannot be hidden.
const TRIAL_PREFIX: &str = "unmoor-trial-";
const ENDINGS: [&str; 4] = [".tf", ".tf.json", ".tofu", ".tofu.json"];
pub(super) const FILE_LIMIT: u64 = 16 * MEBIBYTE;
/// Two levels of hashes, and the part of `source` after `//`.
const CACHE_DEPTH: usize = 8;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub(super) fn configuration_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|path| !name(path).starts_with('.') && ENDINGS.iter().any(|end| name(path).ends_with(end)))
}

/// The folders that Terragrunt has copied this unit into.
fn terragrunt_copies() -> Vec<PathBuf> {
    let Ok(unit) = std::fs::read("terragrunt.hcl") else {
        return Vec::new();
    };
    let cache = ["TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD"]
        .into_iter()
        .find_map(std::env::var_os);
    let mut level = vec![PathBuf::from(cache.unwrap_or(".terragrunt-cache".into()))];
    let mut copies = Vec::new();
    for _ in 0..CACHE_DEPTH {
        let mut deeper = Vec::new();
        for folder in level.iter().flat_map(|parent| entries(parent)) {
            if !folder.is_dir() || name(&folder).starts_with('.') {
                continue;
            }
            if std::fs::read(folder.join("terragrunt.hcl")).is_ok_and(|copied| copied == unit) {
                copies.push(folder);
            } else {
                deeper.push(folder);
            }
        }
        level = deeper;
    }
    copies
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<InstalledModule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstalledModule {
    key: String,
    dir: PathBuf,
}

/// Terragrunt's latest copy, this folder, or the plan file's: the first that has a configuration.
pub(super) fn root_module(plan_file: Option<&Path>) -> Option<PathBuf> {
    let latest_copy = terragrunt_copies()
        .into_iter()
        .max_by_key(|copy| copy.metadata().and_then(|metadata| metadata.modified()).ok());
    let beside_plan = plan_file.and_then(Path::parent).map(Path::to_owned);
    let folders = [latest_copy, Some(PathBuf::from(".")), beside_plan];
    folders
        .into_iter()
        .flatten()
        .find(|folder| configuration_files(folder).next().is_some())
}

/// What `init` has installed: each module's address, like `module.a.module.b.`, and its folder.
pub(super) fn child_modules(root: &Path) -> Vec<(String, PathBuf)> {
    let data = root.join(std::env::var_os("TF_DATA_DIR").unwrap_or(".terraform".into()));
    let Ok(json) = std::fs::read(data.join("modules/modules.json")) else {
        return Vec::new();
    };
    let Ok(manifest) = serde_json::from_slice::<Manifest>(&json) else {
        return Vec::new();
    };
    let children = manifest.modules.into_iter().filter(|module| !module.key.is_empty());
    children
        .map(|module| {
            (
                format!("module.{}.", module.key.replace('.', ".module.")),
                root.join(module.dir),
            )
        })
        .collect()
}

/// The `moved` and `removed` blocks of the root module and of its children.
pub fn statements(plan_file: Option<&Path>) -> Statements {
    let mut statements = Statements::default();
    let Some(root) = root_module(plan_file) else {
        return statements;
    };
    let children = child_modules(&root);
    for (module, folder) in [(String::new(), root)].into_iter().chain(children) {
        for path in configuration_files(&folder).filter(|path| !name(path).starts_with(TRIAL_PREFIX)) {
            let shown = path.display().to_string();
            match File::open(&path)
                .ok()
                .and_then(|file| input::read_bytes(file, &shown, FILE_LIMIT).ok())
            {
                Some(bytes) => statements.read(&module, &shown, &input::into_text(bytes)),
                None => statements.unreadable = Some(shown),
            }
        }
    }
    statements
}

/// Keeps other runs out of this folder until it is dropped: a plan that saw their trial file would look cured.
/// `None` where a folder cannot be locked, as on Windows. There only [`refuse_another_trial`] guards against that.
pub fn lock() -> Result<Option<File>> {
    let Ok(folder) = File::open(".") else { return Ok(None) };
    match folder.try_lock() {
        Ok(()) => Ok(Some(folder)),
        Err(TryLockError::WouldBlock) => {
            Err(Error::bad_input("another unmoor plan is running in this folder").hint("wait for that run to end"))
        }
        Err(TryLockError::Error(_)) => Ok(None),
    }
}

/// With such a file in place, a plan would look cured.
pub fn refuse_another_trial() -> Result<()> {
    let Some(file) = configuration_files(Path::new(".")).find(|file| name(file).starts_with(TRIAL_PREFIX)) else {
        return Ok(());
    };
    Err(
        Error::bad_input(format!("{} is the trial file of another unmoor plan", name(&file)))
            .hint("wait for that run, or delete the file if the run was killed"),
    )
}

/// Blocks in the root module, for as long as this lives.
pub struct Trial(NamedTempFile);

impl Trial {
    pub fn of(blocks: &str) -> std::io::Result<Self> {
        let mut file = tempfile::Builder::new()
            .prefix(TRIAL_PREFIX)
            .suffix(".tf")
            .tempfile_in(".")?;
        write!(
            file,
            "# unmoor plan is trying these blocks. If it is not running, delete this file.\n\n{blocks}"
        )?;
        Ok(Self(file))
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        for copy in terragrunt_copies() {
            let _ = std::fs::remove_file(copy.join(name(self.0.path())));
        }
    }
}
