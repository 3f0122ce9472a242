//! What a reading of AWS or Kubernetes found, or why it did not. An unread listing must never pass for an empty one.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Gap {
    /// The snapshot did not need it.
    NotRead,
    /// The named permission is missing.
    Denied(String),
    /// The call kept failing, with this message.
    Failed(String),
}

impl Gap {
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Denied(_))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Fact<T> {
    Known(T),
    Unknown(Gap),
}

impl<T> Default for Fact<T> {
    fn default() -> Self {
        Self::Unknown(Gap::NotRead)
    }
}

impl<T> From<T> for Fact<T> {
    fn from(value: T) -> Self {
        Self::Known(value)
    }
}

impl<T> Fact<T> {
    pub fn get(&self) -> Result<&T, Gap> {
        match self {
            Self::Known(value) => Ok(value),
            Self::Unknown(gap) => Err(gap.clone()),
        }
    }

    pub fn known(&self) -> Option<&T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Unknown(_) => None,
        }
    }

    pub fn gap(&self) -> Option<&Gap> {
        match self {
            Self::Known(_) => None,
            Self::Unknown(gap) => Some(gap),
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Fact<U> {
        match self {
            Self::Known(value) => Fact::Known(convert(value)),
            Self::Unknown(gap) => Fact::Unknown(gap),
        }
    }
}

impl<T> Fact<Vec<T>> {
    /// For callers that conclude nothing from an absence, or that report the gap themselves.
    pub fn items(&self) -> &[T] {
        self.known().map_or(&[], Vec::as_slice)
    }
}
