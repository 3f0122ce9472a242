//! One module per job: read the request, observe, decide, act, report.

mod check;
mod cli;
mod doctor;
pub mod eks;
pub mod eni_wait;
mod forecast;
pub mod lb_drain;

mod options;
mod orphans;
mod plan;
mod policy;
pub mod subnets;
pub mod unmoor;
mod why;
