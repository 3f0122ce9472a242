//! Exit codes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    /// Still blocked at the deadline, or something was found.
    Blocked = 3,
}
