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
pub fn refuse_existing(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        Err(will_not_overwrite(path))
    } else {
        Ok(())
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
    let written = File::create_new(path).and_then(|mut file| file.write_all(blocks.join("\n").as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => will_not_overwrite(path),
        _ => Error::failed(format!("cannot write {}: {error}", path.display()))
            .hint("check that its folder exists and is writable"),
    })?;
    say(format!(
        "wrote {} to {}; it belongs in the root module",
        text::count(blocks.len(), "cure"),
        path.display()
    ));
    Ok(())
}

fn will_not_overwrite(path: &Path) -> Error {
    Error::bad_input(format!(
        "{} already exists, and unmoor never overwrites",
        path.display()
    ))
    .hint("give --write a new file name")
}
