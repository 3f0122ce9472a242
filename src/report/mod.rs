//! All wording: text, JSON, Markdown and Mermaid.

pub mod dismantling;
pub mod eni_wait;
pub mod hook;
pub mod journal;
pub mod notes;
pub mod objects;
pub mod orphans;
pub mod outcome;
pub mod plan;
pub mod reasons;
pub mod teardown;
pub mod why;
