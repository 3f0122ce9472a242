//! How far one side of the teardown, load balancers or nodes, has come.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::kinds::Created;
use crate::teardown::{Deletion, Teardown};

#[derive(Debug, Clone, Default)]
pub(super) enum Stage {
    #[default]
    NotBegun,
    /// The objects are deleted, and their controller is given time.
    WithController { since: Duration },
    /// unmoor deletes in AWS, but only what existed when it began to.
    Direct {
        since: Duration,
        known: BTreeSet<(String, Created)>,
    },
}

impl Stage {
    /// Returns how long ago the stage began.
    pub fn begin(&mut self, now: Duration) -> Duration {
        match self {
            Self::NotBegun => {
                *self = Self::WithController { since: now };
                Duration::ZERO
            }
            Self::WithController { since } | Self::Direct { since, .. } => now - *since,
        }
    }

    pub fn go_direct(&mut self, teardown: &Teardown) {
        if let Self::WithController { since } = *self {
            let known = teardown
                .delete
                .iter()
                .map(|deletion| (deletion.id.clone(), deletion.created))
                .collect();
            *self = Self::Direct { since, known };
        }
    }

    pub fn has_begun(&self) -> bool {
        !matches!(self, Self::NotBegun)
    }

    pub fn is_direct(&self) -> bool {
        matches!(self, Self::Direct { .. })
    }

    pub fn came_after(&self, deletion: &Deletion) -> bool {
        matches!(self, Self::Direct { known, .. } if !known.contains(&(deletion.id.clone(), deletion.created)))
    }
}
