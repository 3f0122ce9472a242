//! Turns changes into findings. Each cause of destruction has a file.

pub mod ambiguities;
mod deferrals;
pub mod drops;
mod evidence;
mod forgetting;
pub mod imports;
pub mod incomplete;
pub mod moves;
mod relocations;
pub mod replacements;
pub mod retypes;
mod shifts;
