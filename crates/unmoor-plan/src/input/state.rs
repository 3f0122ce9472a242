//! Of a raw state, only which provider configuration each resource was last applied with. A plan does not say.

use std::collections::BTreeMap;

use serde::Deserialize;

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
}

impl RawState {
    /// The module and the alias of the configuration, by the resource's address without its own key.
    pub fn provider_configurations(&self) -> BTreeMap<String, (String, String)> {
        let mut configurations = BTreeMap::new();
        for resource in self.resources.iter().filter(|resource| resource.mode == "managed") {
            if let Some(configuration) = module_and_alias(&resource.provider) {
                let scope = resource
                    .module
                    .as_ref()
                    .map(|module| format!("{module}."))
                    .unwrap_or_default();
                configurations.insert(
                    format!("{scope}{}.{}", resource.resource_type, resource.name),
                    configuration,
                );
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
