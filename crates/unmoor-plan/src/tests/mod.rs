//! Small hand-built plans. `tests/plan` covers the same ground with real Terraform and OpenTofu.

mod collisions;
mod documents;
mod hooks;
mod mistakes;
mod old_plans;
mod pairs;
mod strangers;
mod verdicts;
