//! What stands in front of a line: time stamps, counters, and the names of jobs and of Terragrunt's units.

/// The words of a prefix, without what changes from line to line.
pub(super) fn shape(prefix: &str) -> Vec<String> {
    let words = prefix.split_whitespace().filter(|word| !["│", "|"].contains(word));
    words
        .map(|word| {
            if is_counter(word) {
                "#".into()
            } else if word.contains(':') {
                word.replace(|c: char| c.is_ascii_digit(), "")
            } else {
                word.into()
            }
        })
        .collect()
}

/// The words that tell one run of Terraform from another in the same log.
pub(super) fn names(prefix: &str) -> Vec<String> {
    let mut words = shape(prefix);
    words.retain(|word| word.contains(char::is_alphabetic));
    words
}

/// A line number, a time or a duration. `[vpc2]` is a name, and so is an account ID.
fn is_counter(word: &str) -> bool {
    let mut letters = word.split(|c: char| !c.is_alphabetic());
    let has_only_units = letters.all(|run| ["", "h", "m", "s", "ms", "T", "Z", "L"].contains(&run));
    let has_account_id = word.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() == 12);
    word.contains(|c: char| c.is_ascii_digit()) && has_only_units && !has_account_id
}

pub(super) fn differ_only_in_numbers(names: &[String], others: &[String]) -> bool {
    let letters = |words: &[String]| words.join(" ").replace(|c: char| c.is_ascii_digit(), "");
    letters(names) == letters(others)
}
