//! Pure decisions: records in, conclusions out.

pub mod agreement;
pub mod drain;
pub mod eni;
pub mod keep;
pub mod life;
pub mod marks;
pub mod objects;
pub mod orphans;
pub mod ownership;
pub mod patience;
pub mod permissions;
pub mod placement;
pub mod plan;
pub mod pre_destroy;
pub mod prices;
pub mod subnets;
pub mod sweep;
pub mod teardown;
pub mod terminating;
#[cfg(test)]
mod whole_runs;
pub mod why;
