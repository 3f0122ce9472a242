//! The words for a mistake in the configuration.

use itertools::Itertools;
use unmoor_core::base::text;
use unmoor_plan::finding::{IgnoredKey, Mistake};

use super::values;

/// Room for placement-check's report on a cluster with many node groups.
const LONGEST_MESSAGE: usize = 4000;

pub fn why(mistake: &Mistake) -> String {
    match mistake {
        Mistake::CidrAsSubnetId { attribute, value } => format!(
            "{attribute} is {}, but AWS takes a subnet's ID there, not its CIDR block. Give the ID, which starts \
             with subnet-.",
            values::value(value)
        ),
        Mistake::FailedCheck(messages) if messages.is_empty() => {
            "Its message is not shown, because it holds a sensitive value.".into()
        }
        Mistake::FailedCheck(messages) => {
            let unwrapped = messages.iter().flat_map(|message| message.split_whitespace()).join(" ");
            text::shorten(&unwrapped, LONGEST_MESSAGE)
        }
        Mistake::IgnoredKey(ignored) => ignored_key(ignored),
    }
}

fn ignored_key(ignored: &IgnoredKey) -> String {
    let mut why = format!(
        "{} line {} sets {} in {}. The module neither declares nor reads that key, so it has no effect. \
         The nearest key that it knows is {}.",
        ignored.file, ignored.line, ignored.key, ignored.argument, ignored.nearest
    );
    if ignored.has_cidr_for_subnet_id {
        why += " That takes subnet IDs, not CIDR blocks.";
    }
    why
}
