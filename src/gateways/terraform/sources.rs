//! The source files of the configuration's modules, as `init` has installed them.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use unmoor_plan::module_keys::SourceFile;

use super::folder::{FILE_LIMIT, child_modules, configuration_files, root_module};
use crate::gateways::input;

#[derive(Default)]
pub struct Sources {
    /// By the module's address, which is empty for the root module.
    folders: BTreeMap<String, PathBuf>,
}

impl Sources {
    pub fn find(plan_file: Option<&Path>) -> Self {
        let mut sources = Self::default();
        if let Some(root) = root_module(plan_file) {
            sources.folders.extend(child_modules(&root));
            sources.folders.insert(String::new(), root);
        }
        sources
    }

    /// Every file of the module, or `None` if one cannot be read.
    pub fn read(&self, module: &str) -> Option<Vec<SourceFile>> {
        let mut paths: Vec<PathBuf> = configuration_files(self.folders.get(module)?).collect();
        paths.sort();
        let mut files = Vec::new();
        for path in paths {
            let name = path.strip_prefix(".").unwrap_or(&path).display().to_string();
            let bytes = input::read_bytes(File::open(&path).ok()?, &name, FILE_LIMIT).ok()?;
            let text = String::from_utf8(bytes).ok()?;
            files.push(SourceFile { name, text });
        }
        Some(files)
    }
}
