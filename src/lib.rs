//! The library behind unmoor's executables. The executables are the stable interface; this is not.
//!
//! `unmoor-core` and `unmoor-plan` decide. Here `inventory` reads, `execute` makes changes, `report` finds the words,
//! and `commands` puts those in order. `gateways` are the clients that they use.

pub mod commands;
mod execute;
mod gateways;
mod inventory;
mod report;
mod runtime;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn install_command() -> String {
    match env!("CARGO_PKG_REPOSITORY") {
        "" => "cargo install --locked --path . (in unmoor's source)".into(),
        url => format!("cargo install --locked --git {url} unmoor"),
    }
}
