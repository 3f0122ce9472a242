//! Turns changes into findings. Each cause of destruction has a file.

pub mod ambiguities;
pub mod drops;
mod evidence;
pub mod imports;
pub mod incomplete;
pub mod moves;
mod relocations;
pub mod replacements;
mod shifts;
