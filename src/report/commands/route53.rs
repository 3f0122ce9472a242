//! Spells the deletion of DNS records.

use itertools::Itertools;
use serde_json::{Value, json};
use unmoor_core::kinds::dns_record::DnsRecord;

use super::Speller;

impl Speller {
    /// Route 53 wants each record repeated exactly, and unmoor keeps no TXT value. So the command lists them itself.
    pub(super) fn record_deletion(&self, records: &[DnsRecord]) -> Option<String> {
        let zone = &records.first()?.zone_id;
        let filter = records.iter().map(selection).join(" || ");
        let query =
            format!(r#"{{Changes: ResourceRecordSets[?{filter}].{{Action: `"DELETE"`, ResourceRecordSet: @}}}}"#);
        let listing = self.aws(
            "route53 list-resource-record-sets --hosted-zone-id {} --query {} --output json",
            &[zone, &query],
        );
        let change = self.aws("route53 change-resource-record-sets --hosted-zone-id {}", &[zone]);
        Some(format!("{change} --change-batch \"$({listing})\""))
    }
}

/// The JMESPath condition that only this record meets.
fn selection(record: &DnsRecord) -> String {
    // Route 53 lists a wildcard in octal.
    let name = format!("{}.", record.name.replace('*', r"\052"));
    format!(
        "(Name=={} && Type=={} && SetIdentifier=={})",
        literal(&json!(name)),
        literal(&json!(record.record_type)),
        literal(&json!(record.set_identifier))
    )
}

/// A set identifier is free text, and a backtick in it would end the literal.
fn literal(value: &Value) -> String {
    format!("`{}`", value.to_string().replace('`', r"\u0060"))
}
