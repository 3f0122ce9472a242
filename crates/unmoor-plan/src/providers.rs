//! Whether two objects belong to one provider configuration. A move to another would orphan the object in its account.

use std::collections::BTreeMap;

use unmoor_core::terraform::address;

use crate::input::plan::{Plan, ProviderConfiguration, ResourceBlock, ResourceChange};

#[derive(Debug, PartialEq, Eq)]
pub enum Sameness {
    Same,
    Different,
    Unknown,
}

pub struct Providers<'a> {
    configurations: &'a BTreeMap<String, ProviderConfiguration>,
    declared: &'a BTreeMap<String, &'a ResourceBlock<'a>>,
    stored: &'a BTreeMap<String, (String, String)>,
}

/// Only then must the state be asked.
pub fn has_several_of_a_provider(plan: &Plan) -> bool {
    plan.configuration
        .provider_config
        .values()
        .any(|configuration| configuration.module_and_alias() != ("", ""))
}

impl<'a> Providers<'a> {
    pub fn new(
        plan: &'a Plan,
        declared: &'a BTreeMap<String, &'a ResourceBlock<'a>>,
        stored: &'a BTreeMap<String, (String, String)>,
    ) -> Self {
        Self {
            configurations: &plan.configuration.provider_config,
            declared,
            stored,
        }
    }

    fn configured(&self, change: &ResourceChange) -> Option<(&str, &str)> {
        let block = self.declared.get(&address::without_keys(&change.address))?;
        Some(
            self.configurations
                .get(&block.provider_config_key)
                .map_or(("", ""), ProviderConfiguration::module_and_alias),
        )
    }

    pub fn compare(&self, old: &ResourceChange, new: &ResourceChange) -> Sameness {
        if old.resource_type == "null_resource" && new.resource_type == "terraform_data" {
            return Sameness::Same;
        } else if old.provider_name != new.provider_name {
            return Sameness::Different;
        }
        if self.has_only_default_configuration(&old.provider_name) {
            return Sameness::Same;
        }
        let before = stored_configuration(self.stored, old).or_else(|| self.configured(old));
        match before.zip(self.configured(new)) {
            Some((before, after)) if before == after => Sameness::Same,
            Some(_) => Sameness::Different,
            None => Sameness::Unknown,
        }
    }

    fn has_only_default_configuration(&self, provider_name: &str) -> bool {
        self.configurations.values().all(|configuration| {
            let is_of_provider = match &configuration.full_name {
                Some(full_name) => full_name == provider_name,
                None => provider_name.rsplit('/').next() == Some(configuration.name.as_str()),
            };
            !is_of_provider || configuration.module_and_alias() == ("", "")
        })
    }
}

/// The module and alias of the configuration that made the object.
pub fn stored_configuration<'a>(
    stored: &'a BTreeMap<String, (String, String)>,
    change: &ResourceChange,
) -> Option<(&'a str, &'a str)> {
    let instance = change.address_in_state();
    let resource = &instance[..instance.len() - address::own_key(instance).len()];
    let (module, alias) = stored.get(resource)?;
    Some((module.as_str(), alias.as_str()))
}
