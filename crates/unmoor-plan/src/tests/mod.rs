//! Small hand-built plans. `tests/plan` covers the same ground with real Terraform and OpenTofu.

mod advice;
mod collisions;
mod documents;
mod forgetting;
mod hooks;
mod mistakes;
mod old_plans;
mod pairs;
mod random_plans;
mod refactors;
mod retypes;
mod strangers;
mod verdicts;
