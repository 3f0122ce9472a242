//! One error type: what went wrong, whether waiting can help, and what to do next.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    BadInput,
    /// Bad input of one sort: no region is set.
    NoRegion,
    /// Waiting cannot help.
    Failed,
    /// The credentials are missing, refused, or of the wrong account.
    Credentials,
    /// The Kubernetes API server does not know the caller.
    Unauthenticated,
    /// The Kubernetes API server could not reach the admission webhook of this name.
    DeadWebhook(String),
    /// The named permission is missing.
    Denied(String),
    /// The service said, in so many words, that the resource does not exist.
    NotFound,
    /// Something still uses the resource.
    InUse,
    /// A 5xx answer, a timeout or a broken connection.
    Passing,
    Throttled,
    /// Time ran out before there was an answer.
    Deadline,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub fault: Fault,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(fault: Fault, message: impl Into<String>) -> Self {
        Self {
            fault,
            message: message.into(),
            hint: None,
        }
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(Fault::BadInput, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Fault::Failed, message)
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

/// Turns an explicit "does not exist" into `None`. Every other error stays one: denied is not gone.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.fault == Fault::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// An error and its causes on one line, without the repeats that wrappers add.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut line = String::new();
    for cause in std::iter::successors(Some(error), |error| error.source()) {
        let text = cause.to_string();
        if !line.contains(&text) {
            line += if line.is_empty() { "" } else { ": " };
            line += &text;
        }
    }
    line
}
