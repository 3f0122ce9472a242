//! What every other module may use.

pub mod action;
pub mod duration;
pub mod error;
pub mod exit;
pub mod fact;
pub mod ids;
pub mod tags;
pub mod text;
