//! `unmoor`: the commands for people.

use std::process::ExitCode;

use super::cli::{self, Invocation, Role};
use super::{doctor, eks, eni_wait, lb_drain, orphans, plan, policy, subnets, why};

const HELPERS: &str = "\
The modules' jobs are also smaller executables of their own:
unmoor-subnets, unmoor-eni-wait, unmoor-lb-drain and unmoor-eks.

Exit codes: 0 done, 1 failed or refused, 2 bad input, 3 something was found or still blocks";

/// Find out why Terraform cannot destroy something, and what to do about it.
#[derive(clap::Parser)]
#[command(name = "unmoor", after_help = HELPERS)]
enum Options {
    /// Name what blocks the deletion of an AWS resource, and the commands that clear it. Read-only
    Why(why::Options),
    /// Explain what a Terraform plan destroys or replaces, and write the cure. Never changes state
    Plan(plan::Options),
    /// Check helpers, identity, region and permissions. Read-only
    Doctor(doctor::Options),
    /// Print the least IAM policy, or Kubernetes RBAC, that helpers need
    Policy(policy::Options),
    /// List what dead clusters left in the account, with proof and monthly cost. Deletes only with --yes
    Orphans(orphans::Options),
    #[command(flatten)]
    Eks(eks::Options),
    /// Map zones to subnet IDs; `placement` checks where nodes really run
    Subnets(subnets::Options),
    /// Wait until ENIs stop blocking subnets or security groups
    EniWait(eni_wait::Options),
    /// Wait until targets have drained, or load balancers are gone
    LbDrain(lb_drain::Options),
}

fn role(subcommand: &str) -> Role {
    match subcommand {
        "subnets" => Role::Lookup,
        "eni-wait" | "lb-drain" | "sweep" | "cleanup" | "pre-destroy" | "check" => Role::Hook,
        _ => Role::Tool,
    }
}

pub fn main() -> ExitCode {
    cli::run(role, async |job: Invocation<Options>| match job.options {
        Options::Why(options) => Box::pin(why::run(options)).await,
        Options::Plan(options) => Box::pin(plan::run(options)).await,
        Options::Doctor(options) => Box::pin(doctor::run(options)).await,
        Options::Policy(options) => policy::run(options),
        Options::Orphans(options) => Box::pin(orphans::run(options)).await,
        Options::Eks(options) => eks::run(options, job.hook).await,
        Options::Subnets(options) => subnets::run(options, job.is_query).await,
        Options::EniWait(options) => eni_wait::run(options).await,
        Options::LbDrain(options) => lb_drain::run(options).await,
    })
}
