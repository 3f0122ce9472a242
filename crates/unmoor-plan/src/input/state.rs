//! Of a raw state, what a plan or a log does not say: each resource's provider configuration, and its objects' IDs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::successors::{ids, lineage};

/// The addresses that hold an object, by the lineage of its type and by its ID.
pub type Holders = BTreeMap<(String, String), Vec<String>>;

/// What is known of the state when only a log was given.
#[derive(Debug)]
pub enum StateBesideLog {
    NotRead,
    Read(Holders),
    /// It could not be read, and `-target` may have left the object's old address out of the run.
    HiddenByTarget,
}

#[derive(Debug, Deserialize)]
pub struct RawState {
    resources: Vec<Resource>,
}

#[derive(Debug, Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    #[serde(default)]
    provider: String,
    #[serde(default)]
    instances: Vec<Instance>,
}

#[derive(Debug, Deserialize)]
struct Instance {
    #[serde(default)]
    attributes: Identifiers,
}

/// The other attributes may be secrets, and are not kept.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
struct Identifiers {
    id: Value,
    arn: Value,
    identifier: Value,
}

impl Resource {
    /// Without its own key.
    fn address(&self) -> String {
        match &self.module {
            Some(module) => format!("{module}.{}.{}", self.resource_type, self.name),
            None => format!("{}.{}", self.resource_type, self.name),
        }
    }
}

impl RawState {
    pub fn holders(&self) -> Holders {
        let mut holders = Holders::new();
        for resource in self.resources.iter().filter(|resource| resource.mode == "managed") {
            for instance in &resource.instances {
                for id in ids(&resource.resource_type, &json!(instance.attributes)) {
                    let key = (lineage(&resource.resource_type), id);
                    holders.entry(key).or_default().push(resource.address());
                }
            }
        }
        holders
    }

    /// The module and the alias of the configuration, by the resource's address without its own key.
    pub fn provider_configurations(&self) -> BTreeMap<String, (String, String)> {
        let mut configurations = BTreeMap::new();
        for resource in self.resources.iter().filter(|resource| resource.mode == "managed") {
            if let Some(configuration) = module_and_alias(&resource.provider) {
                configurations.insert(resource.address(), configuration);
            }
        }
        configurations
    }
}

/// From `module.m.provider["registry/namespace/aws"].alias`.
fn module_and_alias(provider: &str) -> Option<(String, String)> {
    let (module, rest) = provider.split_once("provider[")?;
    let (_, alias) = rest.split_once(']')?;
    Some((
        module.trim_end_matches('.').into(),
        alias.trim_start_matches('.').into(),
    ))
}
