//! Tags what a run keeps, so that later runs leave it too.

use std::collections::BTreeSet;

use unmoor_core::guard::Allowed;
use unmoor_core::remedy::Remedy;

use crate::gateways::aws::Aws;
use crate::report::notes::Notes;

#[derive(Default)]
pub struct KeepTags {
    tried: BTreeSet<Remedy>,
}

impl KeepTags {
    /// Each is tried once. A failure stops nothing: the resource is still kept from this run.
    pub async fn put_on(&mut self, aws: &Aws, tags: &[Allowed], notes: &Notes) {
        for tag in tags {
            if let Remedy::TagAsKept { kind, id } = tag.remedy()
                && self.tried.insert(tag.remedy().clone())
            {
                let result = Box::pin(super::apply(aws, tag)).await;
                notes.on_keep_tag(*kind, id, &result);
            }
        }
    }
}
