//! What `why` is asked. A saved snapshot holds it.

use serde::{Deserialize, Serialize};

use super::subject::Subject;
use crate::terraform::state::Managed;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Question {
    pub subjects: Vec<Subject>,
    pub unexplained: Vec<String>,
    /// `None` without `--state`.
    pub state: Option<Managed>,
    /// Whether `account_id` was given, and so was checked.
    pub account_confirmed: bool,
    pub has_external_id: bool,
    /// The flags that reached the API server, which a printed `pre-destroy` needs too.
    pub kubernetes_flags: Vec<String>,
    /// The entries of `--keep`.
    #[serde(default)]
    pub keep: Vec<String>,
}
