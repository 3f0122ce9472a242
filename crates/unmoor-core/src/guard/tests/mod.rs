//! The guard's rulings, and that every command which is run or printed obeys them.

mod every_command;
mod every_kind;
mod leftovers;
mod mandates;
