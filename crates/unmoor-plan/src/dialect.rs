//! The engine and version that the cures must suit.

use semver::Version;
use unmoor_core::terraform::Engine;

use crate::input::plan::Plan;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Engine(Engine),
    Terragrunt,
}

#[derive(Debug, Clone)]
pub struct Dialect {
    pub engine: Engine,
    /// `None` is taken for a current one.
    pub version: Option<Version>,
    pub uses_terragrunt: bool,
}

impl Dialect {
    pub fn engine_of(plan: &Plan) -> Engine {
        if plan
            .changes()
            .any(|change| change.provider_name.starts_with("registry.opentofu.org/"))
        {
            return Engine::Tofu;
        }
        // Terraform has written `applyable` since 1.8; OpenTofu does not.
        let is_recent =
            Version::parse(&plan.terraform_version).is_ok_and(|version| (version.major, version.minor) >= (1, 8));
        if is_recent && plan.errored.is_some() && plan.applyable.is_none() {
            Engine::Tofu
        } else {
            Engine::Terraform
        }
    }

    /// Whether the version is at least 1.`minor`.
    pub(crate) fn since(&self, minor: u64) -> bool {
        self.version
            .as_ref()
            .is_none_or(|version| (version.major, version.minor) >= (1, minor))
    }

    pub(crate) fn program(&self) -> Program {
        if self.uses_terragrunt {
            Program::Terragrunt
        } else {
            Program::Engine(self.engine)
        }
    }

    /// Whether a `moved` block may change the type, if the provider agrees.
    pub(crate) fn asks_providers_to_move(&self) -> bool {
        self.since(if self.engine == Engine::Tofu { 10 } else { 8 })
    }

    pub(crate) fn can_move(&self, from_type: &str, to_type: &str) -> bool {
        let first = if self.engine == Engine::Tofu { 10 } else { 9 };
        from_type == to_type || ((from_type, to_type) == ("null_resource", "terraform_data") && self.since(first))
    }
}
