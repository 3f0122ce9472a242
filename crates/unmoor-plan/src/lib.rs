//! Why a Terraform plan destroys things, the least drastic cure for each, and what a pipeline should stop for.
//!
//! [`review()`] takes a plan and gives typed findings and dangers. Nothing here does I/O or writes a sentence.
//! The executables are the stable interface; this crate is not.

pub mod command;
mod context;
pub mod danger;
mod dialect;
pub mod edit;
mod explain;
pub mod finding;
pub mod gate;
mod generated;
mod hcl;
mod hooks;
mod identity;
mod imported;
pub mod input;
pub mod mistakes;
pub mod module_keys;
mod pairing;
mod patterns;
mod proof;
mod protection;
mod providers;
mod review;
pub mod rule_lookup;
mod secrets;
mod stored;
mod successors;
#[cfg(test)]
mod tests;

pub use self::{
    context::Settings,
    dialect::Dialect,
    patterns::{Pattern, PatternsTooLong},
    proof::refusals,
    protection::Protection,
    providers::has_several_of_a_provider,
    review::{FailOn, Review, Status, Verdict, review},
};
