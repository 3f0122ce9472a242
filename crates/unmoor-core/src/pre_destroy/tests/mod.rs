//! What pre-destroy deletes, and when.

mod stages;
mod what_stays;
