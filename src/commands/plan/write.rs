//! `--write`: the blocks go to a new file.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::text;
use unmoor_plan::Review;

use crate::report::plan::blocks_to_write;
use crate::runtime::progress::say;

/// Fails early, so that a long plan is not made in vain.
pub fn check_path(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(will_not_overwrite(path));
    }
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() && !folder.is_dir() => {
            let message = format!("cannot write {}: {} is no folder", path.display(), folder.display());
            Err(Error::bad_input(message).hint("make that folder, or give --write another path"))
        }
        _ => Ok(()),
    }
}

pub fn save_blocks(path: &Path, review: &Review) -> Result<()> {
    let blocks = blocks_to_write(review);
    if blocks.is_empty() {
        say(format!(
            "no cure here is a block, so {} was not written",
            path.display()
        ));
        return Ok(());
    }
    write_whole(path, &blocks.join("\n")).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => will_not_overwrite(path),
        _ => Error::failed(format!("cannot write {}: {error}", path.display()))
            .hint("check that its folder is writable, and that the disk has room"),
    })?;
    say(format!(
        "wrote {} to {}; it belongs in the root module",
        text::count(blocks.len(), "cure"),
        path.display()
    ));
    Ok(())
}

/// A file that is cut off could hold an import without the `removed` block that goes with it.
fn write_whole(path: &Path, content: &str) -> std::io::Result<()> {
    let mut file = File::create_new(path)?;
    let written = file.write_all(content.as_bytes()).and_then(|()| file.sync_all());
    drop(file);
    if written.is_err() {
        let _ = std::fs::remove_file(path);
    }
    written
}

fn will_not_overwrite(path: &Path) -> Error {
    Error::bad_input(format!(
        "{} already exists, and unmoor never overwrites",
        path.display()
    ))
    .hint("give --write a new file name")
}
