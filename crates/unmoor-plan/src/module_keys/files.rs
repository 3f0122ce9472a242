//! The files of one module, parsed.

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

/// A file without these words can neither read a value nor change where one goes.
const TELLING_WORDS: [&str; 7] = ["variable", "var.", "var[", "locals", "local.", "local[", "module"];

pub struct SourceFile {
    pub name: String,
    pub text: String,
}

pub struct ParsedFile {
    pub name: String,
    pub body: Body,
    line_ends: Vec<usize>,
}

impl ParsedFile {
    pub fn line_of(&self, expression: &Expression) -> usize {
        let start = expression.span().map_or(0, |span| span.start);
        1 + self.line_ends.partition_point(|&end| end < start)
    }
}

/// `None` unless the whole module is understood: the one file that is not may be the one that reads the key.
pub fn parse(sources: Vec<SourceFile>) -> Option<Vec<ParsedFile>> {
    let mut files = Vec::new();
    for SourceFile { name, text } in sources {
        if is_plain_hcl(&name) {
            files.push(ParsedFile {
                name,
                body: hcl_edit::parser::parse_body(&text).ok()?,
                line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            });
        } else if TELLING_WORDS.iter().any(|word| text.contains(word)) {
            return None;
        }
    }
    Some(files)
}

/// JSON has another syntax. An override file, or a `.tofu` file, replaces what other files say.
fn is_plain_hcl(name: &str) -> bool {
    name.ends_with(".tf") && !name.ends_with("override.tf")
}

pub fn label(block: &Block) -> &str {
    block.labels.first().map_or("", |label| label.as_str())
}

pub fn argument<'a>(block: &'a Block, name: &str) -> Option<&'a Expression> {
    block.body.get_attribute(name).map(|attribute| &attribute.value)
}
