//! What Terraform and OpenTofu give a review: the plan, its errors, the configuration's blocks and the state.

pub mod errors;
pub mod plan;
pub mod state;
pub mod statements;
