//! Deletes Route 53 records.

use aws_sdk_route53::{Client, types};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::kinds::dns_record::DnsRecord;

use crate::gateways::aws::Change;
use crate::inventory::before_change;

impl Change<'_> {
    /// All or none, so that no record is left without its ownership record. Route 53 wants each repeated exactly.
    pub(super) async fn delete_dns_records(&self, records: &[DnsRecord]) -> Result<()> {
        let Some(DnsRecord { zone_id, .. }) = records.first() else {
            return Ok(());
        };
        let unbuilt = |error| Error::failed(format!("cannot build a Route 53 change: {error}"));
        let mut changes = Vec::new();
        for wanted in records {
            let set = before_change::record_set(self.aws, wanted).await?;
            changes.push(
                types::Change::builder()
                    .action(types::ChangeAction::Delete)
                    .resource_record_set(set)
                    .build()
                    .map_err(unbuilt)?,
            );
        }
        let batch = types::ChangeBatch::builder()
            .set_changes(Some(changes))
            .build()
            .map_err(unbuilt)?;
        let request = Client::new(&self.aws.config)
            .change_resource_record_sets()
            .hosted_zone_id(zone_id)
            .change_batch(batch);
        self.send(Action::ChangeResourceRecordSets, || request.clone().send())
            .await
    }
}
