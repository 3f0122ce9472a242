//! All wording: text, JSON, Markdown and Mermaid.

pub mod commands;
mod conditions;
pub mod dismantling;
pub mod doctor;
pub mod eni_wait;
pub mod forecast;
pub mod hook;
pub mod journal;
pub mod lb_drain;
mod markdown;
pub mod notes;
pub mod objects;
pub mod orphans;
pub mod outcome;
pub mod placement;
pub mod plan;
mod prices;
pub mod reasons;
mod remains;
pub mod subnets;
pub mod teardown;
pub mod why;
