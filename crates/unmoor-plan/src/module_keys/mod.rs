//! Keys that a caller writes inside a module's argument, and that the module neither declares nor reads.
//!
//! Terraform drops such a key in silence, so no plan shows it. Instead, each object that the user's files spell out
//! is followed through locals, loops and module calls, and every key that is read from it is noted.
//! Once it reaches anything that is not understood here, all of its keys count as read.

mod blocks;
mod expressions;
mod files;
mod objects;
mod scope;
#[cfg(test)]
mod tests;
mod types;
mod value;

use self::blocks::ModuleCall;
use self::objects::Objects;
use crate::finding::{Cause, Finding, Mistake};

pub use self::files::SourceFile;

/// `read_module` gives all files of a module, or nothing. The module's address is empty or like `module.a.module.b.`.
pub fn ignored_keys(read_module: impl Fn(&str) -> Option<Vec<SourceFile>>) -> Vec<Finding> {
    let mut objects = Objects::default();
    let mut calls = vec![ModuleCall::root()];
    while let Some(call) = calls.pop() {
        if !call.may_hold_objects() {
            continue;
        }
        match read_module(&call.address).and_then(files::parse) {
            Some(files) if call.fits(&files) => calls.extend(blocks::follow(call, &files, &mut objects)),
            _ => {
                for value in call.arguments.values() {
                    objects.use_whole(value);
                }
            }
        }
    }

    let mut findings = Vec::new();
    for (key, modules) in objects.ignored_keys() {
        findings.push(Finding::new(Cause::Mistake(Mistake::IgnoredKey(key)), modules));
    }
    findings
}
