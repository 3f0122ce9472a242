//! The edits of Terraform's state that a finding can propose. The gate decides which may be written or run.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    /// A `moved` block, or `state mv`.
    Move { from: String, to: String },
    /// A `removed` block, or `state rm`. The object keeps running.
    Forget { address: String },
    /// With no `id`, the user must fill it in.
    Import { address: String, id: Option<String> },
    /// There is no block for this.
    Untaint { address: String },
}

/// Edits that hold together or not at all.
#[derive(Debug, Clone)]
pub(crate) enum Proposal {
    Blocks(Vec<Edit>),
    Commands(Vec<Edit>),
}

impl Edit {
    pub(crate) fn moving(from: &str, to: &str) -> Self {
        Self::Move {
            from: from.into(),
            to: to.into(),
        }
    }

    pub(crate) fn forgetting(address: &str) -> Self {
        Self::Forget {
            address: address.into(),
        }
    }
}
