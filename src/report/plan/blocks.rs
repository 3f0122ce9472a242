//! A finding's blocks and commands. What the gate has not allowed is a comment under its condition.

use unmoor_core::base::text::one_line;
use unmoor_plan::Review;
use unmoor_plan::finding::{Cause, Finding};
use unmoor_plan::gate::Condition;

use crate::report::commands;

const FORGETS: &str = "\
# Terraform forgets this and leaves it running. Delete these lines to have it destroyed.
# Otherwise delete them after the apply: they fail every plan in which the address is declared again.
";
const CHANGES_TYPE: &str = "\
# Keep these blocks together: without removed, the apply deletes what it imports. Delete them after the apply.
";

/// What `--write` writes.
pub fn blocks_to_write(review: &Review) -> Vec<String> {
    let mut blocks = Vec::new();
    for finding in &review.findings {
        let Some(hcl) = finding.hcl() else { continue };
        let caution = match finding.cause {
            Cause::Dropped(_) => FORGETS,
            Cause::Retyped { is_moved: false } => CHANGES_TYPE,
            _ => "",
        };
        blocks.push(format!("{caution}{hcl}"));
    }
    blocks
}

pub(super) fn blocks_to_show(finding: &Finding) -> Option<String> {
    let blocks = finding.blocks.as_ref()?;
    let Some(condition) = blocks.condition() else {
        return blocks.allowed().cloned();
    };
    let mut shown = format!("{}\n", comment(condition));
    for line in blocks.proposed().lines().filter(|line| !line.is_empty()) {
        shown += &format!("# {line}\n");
    }
    Some(shown)
}

pub(super) fn commands_to_show(finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if !finding.commands.is_empty() {
        lines.extend(finding.condition().map(comment));
    }
    lines.extend(finding.commands.iter().map(commands::of_plan));
    lines
}

fn comment(condition: &Condition) -> String {
    let words = match condition {
        Condition::ForgetIsGiven => "with --forget".to_owned(),
        Condition::IdIsFilledIn => "with the ID filled in".to_owned(),
        Condition::IsAnotherObjectThan(holder) => format!("if {holder} is another object"),
        Condition::IsNotInState => "if this state does not have the object at another address".to_owned(),
        Condition::AddressIsFree(address) => format!("once {address} is free"),
        Condition::IsNotMovedElsewhere(address) => format!("if {address} is not moved elsewhere"),
    };
    format!("# only {}:", one_line(&words))
}
