//! What Terraform manages: IDs, addresses, dependencies and the settings of unmoor's hooks.
//! Nothing else of a state is read, since it holds secrets.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::address;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::{Also, ResourceKind};

/// Addresses by Terraform type and ID. A name, unlike an ID, is unique only within its type.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Managed(pub BTreeMap<String, BTreeMap<String, String>>);

/// The type under which a rule is filed, whichever resource holds it.
pub const RULE: &str = "rule";

/// The kind under which a Helm release is filed as a [`Manifest`]. No Kubernetes kind has a space.
pub const RELEASE: &str = "Helm release";

pub fn rule_id(holder: &str, target: &str) -> String {
    format!("{holder}>{target}")
}

/// The ID under which an `aws_route53_record` is filed.
pub fn record_id(record: &DnsRecord) -> String {
    let mut id = format!("{}_{}_{}", record.zone_id, record.name, record.record_type);
    if let Some(set) = &record.set_identifier {
        id = format!("{id}_{set}");
    }
    id
}

/// All that the state's hooks keep. What one of them spares, a printed command must spare too.
pub fn keep_of_hooks(resources: &[StateResource]) -> impl Iterator<Item = &String> {
    resources
        .iter()
        .filter_map(|resource| resource.hook.as_ref())
        .flat_map(|hook| &hook.keep)
}

impl Managed {
    pub fn of(resources: &[StateResource]) -> Self {
        let mut managed = Self::default();
        for resource in resources {
            for name in resource.arn.iter().chain([&resource.id]) {
                if !name.is_empty() {
                    managed.insert(&resource.kind, name, &resource.address);
                }
            }
            if let Some(rule) = &resource.rule {
                managed.insert(RULE, rule, &resource.address);
            }
        }
        managed
    }

    pub fn insert(&mut self, kind: &str, id: &str, address: &str) {
        self.0.entry(kind.into()).or_default().insert(id.into(), address.into());
    }

    pub fn address(&self, kind: &str, id: &str) -> Option<&str> {
        self.0.get(kind)?.get(id).map(String::as_str)
    }

    pub fn ids_of(&self, kind: &str) -> impl Iterator<Item = &String> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::keys)
    }
}

/// One instance of a managed resource.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StateResource {
    pub address: String,
    pub kind: String,
    pub id: String,
    pub arn: Option<String>,
    /// The [`rule_id`], if it is a rule that names another security group.
    pub rule: Option<String>,
    /// Addresses without keys. Terraform records the indirect ones too.
    pub dependencies: BTreeSet<String>,
    /// A zone with `force_destroy` deletes its records, and a group with `revoke_rules_on_delete` the rules on it.
    pub frees_itself: bool,
    pub hook: Option<HookSettings>,
    pub manifest: Option<Manifest>,
}

/// The Kubernetes object that a `kubernetes_manifest` or a `kubectl_manifest` deletes, or a `helm_release`'s release.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    /// Whether the resource waits until the object has gone.
    pub waits: bool,
}

impl StateResource {
    /// Whether a destroy has finished with this one before it starts on the other.
    pub fn goes_before(&self, other: &Self) -> bool {
        self.dependencies.contains(&address::without_keys(&other.address))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HookKind {
    #[default]
    Cleanup,
    /// Release 0.1.0 had it in cleanup's place.
    Sweep,
    PreDestroy,
}

/// What a hook's request says about what it deletes. How it signs in is left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookSettings {
    pub kind: HookKind,
    pub is_disabled: bool,
    /// Terraform runs no provisioner when it destroys a tainted resource.
    pub is_tainted: bool,
    pub account_id: Option<String>,
    pub region: Option<String>,
    pub vpc_id: String,
    pub cluster_names: BTreeSet<String>,
    pub keep: Vec<String>,
    pub also: Vec<String>,
    pub disable_deletion_protection: bool,
    pub managed_node_groups: Option<Vec<String>>,
    pub managed_fargate_profiles: Option<Vec<String>>,
    pub delete_unmanaged: bool,
}

impl HookSettings {
    pub fn asks_for(&self, also: Also) -> bool {
        self.also.iter().any(|word| word == also.0)
    }

    /// Those words of `also` that this version knows.
    pub fn requested_kinds(&self) -> impl Iterator<Item = Also> {
        let known = ResourceKind::all().filter_map(ResourceKind::also);
        known.filter(|also| self.asks_for(*also))
    }

    /// `None` for any other `terraform_data`.
    fn from_input(input: &Value, is_tainted: bool) -> Option<Self> {
        // A state file puts the value beside its type, and `show -json` does not.
        let request = input.get("value").unwrap_or(input);
        let text = |key: &str| request[key].as_str().map(str::to_owned);
        let list = |key: &str| Vec::<String>::deserialize(&request[key]).ok();
        let kind = match request["hook"].as_str()? {
            "eks-cleanup" => HookKind::Cleanup,
            "eks-sweep" => HookKind::Sweep,
            "eks-pre-destroy" => HookKind::PreDestroy,
            _ => return None,
        };
        let mut cluster_names = BTreeSet::from_iter(text("cluster_name"));
        cluster_names.extend(list("cluster_names").unwrap_or_default());
        cluster_names.extend(list("previous_cluster_names").unwrap_or_default());
        Some(Self {
            kind,
            is_disabled: request["enabled"] == false,
            is_tainted,
            account_id: text("account_id"),
            region: text("region"),
            vpc_id: text("vpc_id").unwrap_or_default(),
            cluster_names,
            keep: list("keep").unwrap_or_default(),
            also: list("also").unwrap_or_default(),
            disable_deletion_protection: request["disable_deletion_protection"] == true,
            managed_node_groups: list("managed_node_groups"),
            managed_fargate_profiles: list("managed_fargate_profiles"),
            delete_unmanaged: request["delete_unmanaged"] == true,
        })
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
    pub fn into_resources(self) -> Result<Vec<StateResource>, &'static str> {
        match (self.version, &self.resources) {
            (Some(4), Some(_)) => {}
            (Some(..4), _) if self.lineage.is_some() => return Err("a state of Terraform 0.11 or older"),
            _ if self.format_version.is_some() => {}
            _ => return Err("neither a state file nor the output of `show -json`"),
        }
        let mut resources = Vec::new();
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
                let is_tainted = instance.status.as_deref() == Some("tainted");
                resources.push(StateResource {
                    address: format!("{module}{}.{}{key}", block.kind, block.name),
                    dependencies: instance.dependencies,
                    ..instance.attributes.read(&block.kind, is_tainted)
                });
            }
        }
        let mut modules = vec![self.prior_state.map_or(self.values, |state| state.values).root_module];
        while let Some(module) = modules.pop() {
            for resource in module
                .resources
                .into_iter()
                .filter(|resource| resource.mode == "managed")
            {
                resources.push(StateResource {
                    address: resource.address,
                    dependencies: resource.depends_on,
                    ..resource.values.read(&resource.kind, resource.tainted)
                });
            }
            modules.extend(module.child_modules);
        }
        // `show -json` and `state pull` succeed in the wrong folder or workspace. Taken for a state, their output
        // would hide the hooks' `keep`, and any forecast from it would be clear.
        if resources.is_empty() {
            return Err("no state, or that of a folder or workspace in which nothing is applied");
        }
        resources.sort_by(|a, b| a.address.cmp(&b.address));
        Ok(resources)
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
    index_key: Option<Box<RawValue>>,
    status: Option<String>,
    attributes: Attributes,
    #[serde(default)]
    dependencies: BTreeSet<String>,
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
    #[serde(default)]
    depends_on: BTreeSet<String>,
    #[serde(default)]
    tainted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    id: Attribute,
    arn: Attribute,

    security_group_id: Attribute,
    source_security_group_id: Attribute,
    referenced_security_group_id: Attribute,
    revoke_rules_on_delete: Attribute,

    zone_id: Attribute,
    fqdn: Attribute,
    #[serde(rename = "type")]
    record_type: Attribute,
    set_identifier: Attribute,
    force_destroy: Attribute,

    input: Attribute,

    manifest: Attribute,
    kind: Attribute,
    namespace: Attribute,
    name: Attribute,
    wait: Attribute,
    apply_only: Attribute,
}

impl Attributes {
    fn read(&self, kind: &str, is_tainted: bool) -> StateResource {
        let mut resource = StateResource {
            kind: kind.into(),
            id: self.id.text().unwrap_or_default(),
            arn: self.arn.text(),
            rule: self.rule(),
            manifest: match kind {
                "kubernetes_manifest" => self.kubernetes_manifest(),
                "helm_release" => self.helm_release(),
                "kubectl_manifest" => self.kubectl_manifest(),
                _ => None,
            },
            frees_itself: self.force_destroy.is_true() || self.revoke_rules_on_delete.is_true(),
            ..StateResource::default()
        };
        // A record's own ID has its name as the configuration spells it, which may lack the zone's.
        if kind == "aws_route53_record"
            && let Some(record) = self.record()
        {
            resource.id = record_id(&record);
        }
        if kind == "terraform_data"
            && let Some(input) = self.input.get::<Value>()
        {
            resource.hook = HookSettings::from_input(&input, is_tainted);
        }
        resource
    }

    fn rule(&self) -> Option<String> {
        let source = self.source_security_group_id.text();
        let target = source.or_else(|| self.referenced_security_group_id.text())?;
        Some(rule_id(&self.security_group_id.text()?, &target))
    }

    fn kubernetes_manifest(&self) -> Option<Manifest> {
        let stored: Value = self.manifest.get()?;
        // A state file puts the value beside its type, and `show -json` does not.
        let object = if stored["kind"].is_null() {
            &stored["value"]
        } else {
            &stored
        };
        let text = |pointer: &str| object.pointer(pointer)?.as_str().map(str::to_owned);
        Some(Manifest {
            kind: text("/kind")?,
            namespace: text("/metadata/namespace"),
            name: text("/metadata/name")?,
            waits: true,
        })
    }

    fn helm_release(&self) -> Option<Manifest> {
        Some(Manifest {
            kind: RELEASE.into(),
            namespace: self.namespace.text(),
            name: self.name.text().or_else(|| self.id.text())?,
            waits: self.wait.get() != Some(false),
        })
    }

    fn kubectl_manifest(&self) -> Option<Manifest> {
        if self.apply_only.is_true() {
            return None;
        }
        Some(Manifest {
            kind: self.kind.text()?,
            namespace: self.namespace.text(),
            name: self.name.text()?,
            waits: self.wait.is_true(),
        })
    }

    fn record(&self) -> Option<DnsRecord> {
        let name = self.fqdn.text()?.to_ascii_lowercase();
        Some(DnsRecord {
            zone_id: self.zone_id.text()?,
            name: name.trim_end_matches('.').replace(r"\052", "*"),
            record_type: self.record_type.text()?,
            set_identifier: self.set_identifier.text(),
            ..DnsRecord::default()
        })
    }
}

/// It is used only if it has the expected type. Other providers give these names other types.
#[derive(Default, Deserialize)]
struct Attribute(Option<Box<RawValue>>);

impl Attribute {
    fn get<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.0.as_ref()?.get()).ok()
    }

    fn text(&self) -> Option<String> {
        self.get::<String>().filter(|text| !text.is_empty())
    }

    fn is_true(&self) -> bool {
        self.get::<bool>().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resources(document: &Value) -> Vec<StateResource> {
        let document: StateDocument = serde_json::from_str(&document.to_string()).unwrap();
        document.into_resources().unwrap()
    }

    #[test]
    fn both_formats_give_the_same_hook_and_nothing_of_how_it_signs_in() {
        let request = json!({
            "hook": "eks-cleanup", "enabled": true, "vpc_id": "vpc-1", "cluster_names": ["prod"],
            "keep": ["shop/web"], "also": ["dns-records"], "external_id": "hunter2", "profile": null,
        });
        let stored = json!({"version": 4, "resources": [{
            "module": "module.cleanup[0]", "mode": "managed", "type": "terraform_data", "name": "cleanup",
            "instances": [{
                "status": "tainted",
                "attributes": {"id": "1", "input": {"value": request, "type": ["object", {"hook": "string"}]}},
                "dependencies": ["module.vpc.aws_subnet.this"],
            }],
        }]});
        let shown = json!({"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [{
            "address": "module.cleanup[0].terraform_data.cleanup", "mode": "managed", "type": "terraform_data",
            "tainted": true,
            "values": {"id": "1", "input": request},
            "depends_on": ["module.vpc.aws_subnet.this"],
        }]}]}}});
        let subnet = StateResource {
            address: r#"module.vpc["a"].aws_subnet.this[1]"#.into(),
            ..StateResource::default()
        };

        let read = resources(&stored);

        assert_eq!(read, resources(&shown));
        assert!(read[0].goes_before(&subnet) && !subnet.goes_before(&read[0]));
        let settings = read[0].hook.as_ref().unwrap();
        assert!(settings.is_tainted && !settings.is_disabled && settings.cluster_names.contains("prod"));
        assert_eq!(settings.keep, ["shop/web"]);
        assert_eq!(settings.also, ["dns-records"]);
        assert!(!format!("{read:?}").contains("hunter2"));
    }

    #[test]
    fn a_record_is_filed_under_its_full_name() {
        for (fqdn, set, expected) in [
            ("www.shop.test", "", "Z1_www.shop.test_A"),
            (r"\052.Shop.test.", "blue", "Z1_*.shop.test_A_blue"),
        ] {
            let values = json!({"id": "Z1_www_A", "zone_id": "Z1", "fqdn": fqdn, "type": "A", "set_identifier": set});
            let instances = json!([{"attributes": values}]);
            let block = json!({"mode": "managed", "type": "aws_route53_record", "name": "www", "instances": instances});
            assert_eq!(resources(&json!({"version": 4, "resources": [block]}))[0].id, expected);
        }
    }

    #[test]
    fn a_manifest_gives_its_object_and_none_of_its_data() {
        let secret = json!({"kind": "Secret", "metadata": {"namespace": "shop", "name": "db"}, "data": "hunter2"});
        let applied = json!({"kind": "Secret", "namespace": "shop", "name": "db", "yaml_body": "hunter2"});
        let with = |key: &str| {
            let mut values = applied.clone();
            values[key] = true.into();
            values
        };
        for (kind, values, waits) in [
            ("kubernetes_manifest", json!({"manifest": secret}), Some(true)),
            (
                "kubernetes_manifest",
                json!({"manifest": {"value": secret, "type": []}}),
                Some(true),
            ),
            ("kubectl_manifest", applied.clone(), Some(false)),
            ("kubectl_manifest", with("wait"), Some(true)),
            ("kubectl_manifest", with("apply_only"), None),
        ] {
            let block = json!({"mode": "managed", "type": kind, "name": "db", "instances": [{"attributes": values}]});

            let read = resources(&json!({"version": 4, "resources": [block]}));

            let expected = waits.map(|waits| Manifest {
                kind: "Secret".into(),
                namespace: Some("shop".into()),
                name: "db".into(),
                waits,
            });
            assert_eq!(read[0].manifest, expected, "{values}");
            assert!(!format!("{read:?}").contains("hunter2"));
        }
    }

    #[test]
    fn a_document_that_shows_no_state_is_refused() {
        let subnet = r#"{"address": "aws_subnet.a", "mode": "managed", "type": "aws_subnet", "values": {"id": "s"}}"#;
        let shown = format!(r#"{{"format_version": "1.0", "values": {{"root_module": {{"resources": [{subnet}]}}}}}}"#);
        for (text, is_accepted) in [
            (shown.as_str(), true),
            (r#"{"format_version": "1.0"}"#, false),
            (r#"{"version": 4, "lineage": "x", "resources": []}"#, false),
            (
                r#"{"format": "unmoor-snapshot", "format_version": 2, "snapshots": []}"#,
                false,
            ),
        ] {
            let document: StateDocument = serde_json::from_str(text).unwrap();
            assert_eq!(document.into_resources().is_ok(), is_accepted, "{text}");
        }
    }
}
