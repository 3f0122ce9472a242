//! What Terraform manages: IDs and addresses. Nothing else of a state is read, since it holds secrets.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

/// Addresses by Terraform type and ID. A name, unlike an ID, is unique only within its type.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Managed(pub BTreeMap<String, BTreeMap<String, String>>);

/// The type under which a rule is filed, whichever resource holds it.
pub const RULE: &str = "rule";

pub fn rule_id(holder: &str, target: &str) -> String {
    format!("{holder}>{target}")
}

impl Managed {
    pub fn insert(&mut self, kind: &str, id: &str, address: &str) {
        self.0.entry(kind.into()).or_default().insert(id.into(), address.into());
    }

    pub fn address(&self, kind: &str, id: &str) -> Option<&str> {
        self.0.get(kind)?.get(id).map(String::as_str)
    }

    pub fn ids_of(&self, kind: &str) -> impl Iterator<Item = &String> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::keys)
    }

    fn add(&mut self, kind: &str, address: &str, values: Attributes) {
        let Attributes {
            id,
            arn,
            security_group_id,
            source_security_group_id,
            referenced_security_group_id,
            ..
        } = &values;
        for name in [id, arn].into_iter().filter_map(Text::get) {
            self.insert(kind, name, address);
        }
        let target = source_security_group_id.get().or(referenced_security_group_id.get());
        if let (Some(holder), Some(target)) = (security_group_id.get(), target) {
            self.insert(RULE, &rule_id(holder, target), address);
        }
    }
}

/// A state file, or the output of `show -json` for a state or a plan.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateDocument {
    version: Option<u64>,
    format_version: Option<IgnoredAny>,
    lineage: Option<IgnoredAny>,
    resources: Option<Vec<StoredBlock>>,
    values: Values,
    prior_state: Option<Box<StateDocument>>,
}

impl StateDocument {
    /// The error says what the document is instead.
    pub fn into_managed(self) -> Result<Managed, &'static str> {
        match (self.version, &self.resources) {
            (Some(4), Some(_)) => {}
            (Some(..4), _) if self.lineage.is_some() => return Err("a state of Terraform 0.11 or older"),
            _ if self.format_version.is_some() => {}
            _ => return Err("neither a state file nor the output of `show -json`"),
        }
        let is_state_file = self.resources.is_some();
        let mut managed = Managed::default();
        for block in self
            .resources
            .into_iter()
            .flatten()
            .filter(|block| block.mode == "managed")
        {
            let module = block.module.map(|module| module + ".").unwrap_or_default();
            for instance in block.instances {
                let key = instance
                    .index_key
                    .map(|key| format!("[{}]", key.get()))
                    .unwrap_or_default();
                managed.add(
                    &block.kind,
                    &format!("{module}{}.{}{key}", block.kind, block.name),
                    instance.attributes,
                );
            }
        }
        let mut modules = vec![self.prior_state.map_or(self.values, |state| state.values).root_module];
        while let Some(module) = modules.pop() {
            for resource in module
                .resources
                .into_iter()
                .filter(|resource| resource.mode == "managed")
            {
                managed.add(&resource.kind, &resource.address, resource.values);
            }
            modules.extend(module.child_modules);
        }
        // `show -json` in the wrong folder succeeds. Taken for a state, its output would make all of a VPC a stranger's.
        if !is_state_file && managed.0.is_empty() {
            return Err("no state, or that of a folder in which nothing was applied");
        }
        Ok(managed)
    }
}

#[derive(Deserialize)]
struct StoredBlock {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    instances: Vec<StoredInstance>,
}

#[derive(Deserialize)]
struct StoredInstance {
    index_key: Option<Box<serde_json::value::RawValue>>,
    attributes: Attributes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Values {
    root_module: ShownModule,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct ShownModule {
    resources: Vec<ShownResource>,
    child_modules: Vec<ShownModule>,
}

#[derive(Deserialize)]
struct ShownResource {
    address: String,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    values: Attributes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    id: Text,
    arn: Text,
    security_group_id: Text,
    source_security_group_id: Text,
    referenced_security_group_id: Text,
}

/// An attribute that is used if it is a plain string. Other providers give these names other types.
#[derive(Default, Deserialize)]
struct Text(Option<Box<serde_json::value::RawValue>>);

impl Text {
    fn get(&self) -> Option<&str> {
        serde_json::from_str::<&str>(self.0.as_ref()?.get())
            .ok()
            .filter(|text| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_that_shows_no_state_is_refused() {
        let subnet = r#"{"address": "aws_subnet.a", "mode": "managed", "type": "aws_subnet", "values": {"id": "s"}}"#;
        let shown = format!(r#"{{"format_version": "1.0", "values": {{"root_module": {{"resources": [{subnet}]}}}}}}"#);
        for (text, is_accepted) in [
            (shown.as_str(), true),
            (r#"{"format_version": "1.0"}"#, false),
            (
                r#"{"format": "unmoor-snapshot", "format_version": 2, "snapshots": []}"#,
                false,
            ),
        ] {
            let document: StateDocument = serde_json::from_str(text).unwrap();
            assert_eq!(document.into_managed().is_ok(), is_accepted, "{text}");
        }
    }
}
