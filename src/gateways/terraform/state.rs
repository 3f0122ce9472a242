//! Reads a state for what Terraform manages.

use std::fs::File;
use std::path::Path;

use unmoor_core::base::error::{Error, Result};
use unmoor_core::terraform::state::{StateDocument, StateResource};

use crate::gateways::input::{self, MEBIBYTE};

const SIZE_LIMIT: u64 = 256 * MEBIBYTE;

pub fn read(path: &Path) -> Result<Vec<StateResource>> {
    let refuse = |why: &dyn std::fmt::Display| {
        Error::bad_input(format!("cannot use the state {}: {why}", path.display()))
            .hint("give the output of `terraform state pull` or `terraform show -json`")
    };
    let bytes = if path == Path::new("-") {
        input::read_bytes(std::io::stdin(), "the state", SIZE_LIMIT)?
    } else {
        let file = File::open(path).map_err(|error| refuse(&error))?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > SIZE_LIMIT) {
            return Err(input::too_large("the state", SIZE_LIMIT));
        }
        input::read_bytes(file, "the state", SIZE_LIMIT)?
    };
    // The parser's own message can quote a value, and a state holds secrets.
    let document: StateDocument = serde_json::from_slice(&bytes).map_err(|error| {
        if error.is_eof() {
            refuse(&"it is empty or cut off")
        } else {
            refuse(&format!(
                "it is not a state's JSON, from line {}, column {}",
                error.line(),
                error.column()
            ))
        }
    })?;
    document
        .into_resources()
        .map_err(|what| refuse(&format!("it is {what}")))
}
