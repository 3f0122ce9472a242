//! Terraform's protocols and output formats.

pub mod folder;
pub mod plan;
pub mod request;
pub mod runner;
pub mod sources;
pub mod state;
