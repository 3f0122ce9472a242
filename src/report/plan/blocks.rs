//! What `--write` writes.

use unmoor_plan::Review;
use unmoor_plan::finding::FindingKind;

const FORGETS: &str = "\
# Terraform forgets this and leaves it running. Delete these lines to have it destroyed.
# Otherwise delete them after the apply: they fail every plan in which the address is declared again.
";

/// The HCL of each cure that has some.
pub fn blocks_to_write(review: &Review) -> Vec<String> {
    let mut blocks = Vec::new();
    for finding in &review.findings {
        let Some(hcl) = &finding.hcl else { continue };
        let caution = if finding.kind == FindingKind::Dropped {
            FORGETS
        } else {
            ""
        };
        blocks.push(format!("{caution}{hcl}"));
    }
    blocks
}
