//! Reads a change's target again, where the API wants it repeated whole or may lack it.

use aws_sdk_route53::types::ResourceRecordSet;
use serde_json::Value;
use unmoor_core::base::error::{Error, Fault, Result, found};
use unmoor_core::kinds::dns_record::DnsRecord;
use unmoor_core::kinds::object::ObjectKind;

use crate::gateways::aws::{self, Aws};
use crate::gateways::kube::{Kube, collection};

/// The record as Route 53 spells it.
pub async fn record_set(aws: &Aws, wanted: &DnsRecord) -> Result<ResourceRecordSet> {
    let sets = found(aws.record_sets(&wanted.zone_id, &wanted.name).await)?.unwrap_or_default();
    let unchanged = sets
        .into_iter()
        .find(|set| aws::dns::record(&wanted.zone_id, set) == *wanted);
    unchanged.ok_or_else(|| {
        Error::new(
            Fault::InUse,
            format!("the record {} has changed since it was read", wanted.name),
        )
    })
}

/// With every field. It is for an object that is in no namespace.
pub async fn whole_object(kube: &Kube<'_>, kind: ObjectKind, name: &str) -> Result<Option<Value>> {
    let path = format!("{}/{name}", collection(kind, "v1", None));
    kube.get(&path, format!("get {}", kind.resource().plural)).await
}
