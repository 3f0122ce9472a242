//! The executables on this machine.

use std::io::ErrorKind;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use unmoor_core::base::error::{Error, Result};

const ANSWER_LIMIT: Duration = Duration::from_secs(20);

/// Whether this executable is `bin/PLATFORM/unmoor` of an unpacked module archive.
pub fn is_bundled_with_modules() -> bool {
    let Ok(executable) = std::env::current_exe() else {
        return false;
    };
    let Some(bin) = executable.ancestors().nth(2) else {
        return false;
    };
    // Cargo's `target/release/unmoor` lies as near to the modules, which do not run it.
    bin.ends_with("bin") && bin.with_file_name("modules").join("helper-path.tftpl").is_file()
}

/// The first line of `program --version`; `None` if it is not on `PATH`.
pub async fn version_line(program: &str) -> Result<Option<String>> {
    let mut command = Command::new(program);
    // Terraform would otherwise ask its makers for the latest version.
    command
        .arg("--version")
        .env("CHECKPOINT_DISABLE", "1")
        .stdin(Stdio::null())
        .kill_on_drop(true);
    match tokio::time::timeout(ANSWER_LIMIT, command.output()).await {
        Ok(Ok(output)) => Ok(Some(
            String::from_utf8_lossy(&output.stdout)
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned(),
        )),
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(Err(error)) => Err(Error::failed(format!("cannot run {program}: {error}"))),
        Err(_) => Err(Error::failed(format!("{program} --version did not answer"))),
    }
}
