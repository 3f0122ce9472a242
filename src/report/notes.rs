//! What a run says on its way, each thing once.

use std::cell::RefCell;

use super::commands::Speller;
use crate::runtime::progress;

/// Loops that run side by side share one.
pub struct Notes {
    pub speller: Speller,
    /// A run that takes minutes says a note at once. A plan is read whole, and has its notes at the end.
    defers: bool,
    all: RefCell<Vec<String>>,
    deferred: RefCell<Vec<String>>,
}

impl Notes {
    pub fn new(speller: Speller, defers: bool) -> Self {
        Self {
            speller,
            defers,
            all: RefCell::default(),
            deferred: RefCell::default(),
        }
    }

    pub fn say(&self, note: String) {
        if self.defers {
            self.say_at_end(note);
        } else if self.add(&note) {
            progress::say(note);
        }
    }

    pub(super) fn say_at_end(&self, note: String) {
        if self.add(&note) {
            self.deferred.borrow_mut().push(note);
        }
    }

    /// All notes, and those that stderr has not had.
    pub(super) fn take(&self) -> (Vec<String>, Vec<String>) {
        (self.all.take(), self.deferred.take())
    }

    /// Returns whether the note is new.
    fn add(&self, note: &str) -> bool {
        let mut all = self.all.borrow_mut();
        let is_new = !all.iter().any(|known| known == note);
        if is_new {
            all.push(note.into());
        }
        is_new
    }
}
