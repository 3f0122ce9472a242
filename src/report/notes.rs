//! What a run says on its way, each thing once.

use std::{cell::RefCell, rc::Rc};

use serde::{Serialize, Serializer};

use crate::runtime::progress::say;

/// Its clones are the same list, so that loops which run side by side can share one.
#[derive(Debug, Clone, Default)]
pub struct Notes(Rc<RefCell<Vec<String>>>);

impl Notes {
    pub fn say(&self, note: String) {
        if self.add(&note) {
            say(note);
        }
    }

    /// Records the note without saying it. Returns whether it is new.
    pub(super) fn add(&self, note: &str) -> bool {
        let mut notes = self.0.borrow_mut();
        let is_new = !notes.iter().any(|known| known == note);
        if is_new {
            notes.push(note.into());
        }
        is_new
    }
}

impl Serialize for Notes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.borrow().serialize(serializer)
    }
}
