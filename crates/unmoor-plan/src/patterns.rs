//! The addresses that `--protect` and `--forget` take.

use regex_lite::Regex;
use unmoor_core::terraform::address;

/// `*` stands for anything, and a module or block covers all that is inside it.
pub struct Pattern {
    pub text: String,
    regex: Regex,
}

#[derive(Debug)]
pub struct PatternsTooLong;

/// The regular expression that matches what one of the patterns covers.
pub(crate) fn any_of<'a>(patterns: impl Iterator<Item = &'a str>) -> String {
    let alternatives: Vec<_> = patterns
        .map(|glob| regex_lite::escape(glob).replace(r"\*", ".*"))
        .collect();
    format!(r"^(?:{})(?:$|[.\[])", alternatives.join("|"))
}

impl Pattern {
    pub fn all(globs: &[String]) -> Result<Vec<Self>, PatternsTooLong> {
        let mut patterns = Vec::new();
        for glob in globs {
            let text = glob.trim();
            let regex = Regex::new(&any_of(std::iter::once(text))).map_err(|_| PatternsTooLong)?;
            patterns.push(Self {
                text: text.into(),
                regex,
            });
        }
        Ok(patterns)
    }

    pub fn covers(&self, instance: &str) -> bool {
        self.regex.is_match(instance) || self.regex.is_match(&address::without_keys(instance))
    }

    pub fn has_wildcard(&self) -> bool {
        self.text.contains('*')
    }
}
