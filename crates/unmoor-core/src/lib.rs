//! unmoor's decisions. Nothing here does I/O or reads a clock, and no SDK is compiled.
//!
//! The executables are the stable interface; this crate is not.

pub mod agreement;
pub mod base;
pub mod dns_index;
pub mod drain;
pub mod ending;
pub mod eni_owner;
pub mod eni_wait;
pub mod forecast;
pub mod guard;
pub mod holds;
pub mod kinds;
pub mod leaks;
pub mod objects;
pub mod orphans;
pub mod own_changes;
pub mod patience;
pub mod permissions;
pub mod placement;
pub mod pre_destroy;
pub mod remedy;
pub mod snapshot;
pub mod subnets;
pub mod sweep;
pub mod teardown;
pub mod terminating;
pub mod terraform;
pub mod volume_marks;
pub mod why;

#[cfg(test)]
mod scenes;
#[cfg(test)]
mod whole_runs;
