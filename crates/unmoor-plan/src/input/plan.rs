//! A plan, as `show -json` gives it.
//!
//! Attribute values stay unparsed text, borrowed from the input, and are parsed one resource at a time.
//! That keeps a large plan's memory close to its size on disk.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};
use unmoor_core::terraform::address;

/// Parsed JSON takes up to a hundred times the space of its text.
const MOST_PARTS: usize = 20_000;
/// How the text starts that stands in for a wider value.
pub const DIGEST: &str = "digest of a wide value: ";

#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct RawJson<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl RawJson<'_> {
    /// An attribute too wide to hold in memory becomes a digest, which still tells equal from different.
    pub fn parse(self) -> Value {
        let Some(text) = self.0.map(RawValue::get) else {
            return Value::Null;
        };
        let is_wide = text.len() > MOST_PARTS && text.matches(',').nth(MOST_PARTS).is_some();
        if !is_wide {
            return serde_json::from_str(text).unwrap_or_default();
        }
        let attributes = match serde_json::from_str::<BTreeMap<String, RawJson>>(text) {
            Ok(attributes) if attributes.len() < MOST_PARTS => attributes,
            _ => return digest(text),
        };
        let mut room = MOST_PARTS;
        let mut object = serde_json::Map::new();
        for (name, value) in attributes {
            let text = value.0.map_or("", RawValue::get);
            let parts = text.matches(',').count();
            if parts <= room {
                room -= parts;
                object.insert(name, value.parse());
            } else {
                object.insert(name, digest(text));
            }
        }
        Value::Object(object)
    }

    pub fn is_absent(self) -> bool {
        self.0.is_none()
    }

    /// A cheap test that saves most parsing.
    pub fn mentions(self, text: &str) -> bool {
        self.0.is_some_and(|raw| raw.get().contains(text))
    }
}

fn digest(text: &str) -> Value {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
    Value::from(format!("{DIGEST}{hash:x}"))
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Plan<'a> {
    pub format_version: String,
    pub terraform_version: String,
    pub errored: Option<bool>,
    pub applyable: Option<bool>,
    pub complete: Option<bool>,
    #[serde(borrow)]
    pub planned_values: RawJson<'a>,
    #[serde(borrow)]
    pub resource_changes: Option<Vec<ResourceChange<'a>>>,
    #[serde(borrow)]
    prior_state: State<'a>,
    #[serde(borrow)]
    pub configuration: Configuration<'a>,
    #[serde(borrow)]
    pub variables: BTreeMap<String, RawJson<'a>>,
    pub checks: Option<Vec<Check>>,
}

#[derive(Debug, Deserialize)]
pub struct Check {
    status: String,
    pub address: Checked,
    #[serde(default)]
    pub instances: Vec<CheckInstance>,
}

#[derive(Debug, Deserialize)]
pub struct Checked {
    pub kind: String,
    #[serde(default)]
    pub name: String,
}

#[derive(Debug, Deserialize)]
pub struct CheckInstance {
    pub address: CheckedInstance,
    #[serde(default)]
    pub problems: Vec<Problem>,
}

#[derive(Debug, Deserialize)]
pub struct CheckedInstance {
    pub to_display: String,
}

#[derive(Debug, Deserialize)]
pub struct Problem {
    pub message: String,
}

impl<'a> Plan<'a> {
    pub fn changes(&self) -> impl Iterator<Item = &ResourceChange<'a>> {
        self.resource_changes.iter().flatten()
    }

    pub fn state_resources(&self) -> Vec<&StateResource<'a>> {
        let root = &self.prior_state.values.root_module;
        let (mut modules, mut stored) = (Vec::from_iter(&root.child_modules), Vec::from_iter(&root.resources));
        while let Some(module) = modules.pop() {
            stored.extend(&module.resources);
            modules.extend(&module.child_modules);
        }
        stored
    }

    /// A `check` block only warns. Any other condition that fails stops the plan.
    pub fn has_failed_condition(&self) -> bool {
        self.checks
            .iter()
            .flatten()
            .any(|check| check.status == "fail" && check.address.kind != "check")
    }

    /// Adds what old versions leave out, so that the rest of the code sees one format.
    pub fn bring_up_to_date(&mut self) {
        let Ok(version) = semver::Version::parse(&self.terraform_version) else {
            return;
        };
        if (version.major, version.minor) < (0, 13) {
            let root = &mut self.prior_state.values.root_module;
            for stored in &mut root.resources {
                stored.spell_out("");
            }
            let mut modules = Vec::from_iter(&mut root.child_modules);
            while let Some(module) = modules.pop() {
                for stored in &mut module.resources {
                    stored.spell_out(&format!("{}.", module.address));
                }
                modules.extend(&mut module.child_modules);
            }
        }
        if (version.major, version.minor) < (1, 1) {
            self.give_reasons();
        }
    }

    /// Only the deletions of a destroy stay without one.
    fn give_reasons(&mut self) {
        let blocks = self.configuration.root_module.declared();
        let is_declared = |change: &ResourceChange| blocks.contains_key(&address::without_keys(&change.address));
        let is_destroy = !self.planned_values.mentions("\"address\"")
            && self
                .changes()
                .all(|change| change.is(Action::Delete) || change.mode != "managed")
            && self
                .changes()
                .any(|change| change.is(Action::Delete) && is_declared(change));
        for change in self
            .resource_changes
            .iter_mut()
            .flatten()
            .filter(|change| change.action_reason.is_none())
        {
            let reason = if change.replaces() {
                "replace_because_cannot_update"
            } else if is_destroy || !change.is(Action::Delete) {
                continue;
            } else if is_declared(change) {
                "delete_because_no_instance"
            } else {
                "delete_because_no_resource_config"
            };
            change.action_reason = Some(reason.into());
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct ResourceChange<'a> {
    pub address: String,
    /// Where the state has the object, if this plan moves it.
    pub previous_address: Option<String>,
    pub mode: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    #[serde(default)]
    pub provider_name: String,
    pub deposed: Option<String>,
    pub action_reason: Option<String>,
    #[serde(borrow)]
    pub change: Change<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Delete,
    Forget,
    Read,
    /// OpenTofu's, for an ephemeral resource.
    Open,
    NoOp,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Change<'a> {
    pub actions: Vec<Action>,
    #[serde(borrow, default)]
    pub before: RawJson<'a>,
    #[serde(borrow, default)]
    pub after: RawJson<'a>,
    #[serde(borrow, default)]
    pub after_unknown: RawJson<'a>,
    #[serde(borrow, default)]
    pub before_sensitive: RawJson<'a>,
    #[serde(borrow, default)]
    pub after_sensitive: RawJson<'a>,
    #[serde(borrow, default)]
    pub replace_paths: RawJson<'a>,
    pub importing: Option<IgnoredAny>,
}

impl ResourceChange<'_> {
    pub fn is(&self, action: Action) -> bool {
        self.change.actions == [action]
    }

    pub fn destroys(&self) -> bool {
        self.change.actions.contains(&Action::Delete)
    }

    pub fn replaces(&self) -> bool {
        self.destroys() && self.change.actions.contains(&Action::Create)
    }

    pub fn reason(&self) -> &str {
        self.action_reason.as_deref().unwrap_or_default()
    }

    /// The address that `state` commands need.
    pub fn address_in_state(&self) -> &str {
        self.previous_address.as_deref().unwrap_or(&self.address)
    }

    /// Terraform itself moves between no key and `[0]` when `count` comes or goes. Any `moved` block overrides that.
    pub fn has_implied_move(&self) -> bool {
        self.previous_address
            .as_ref()
            .is_some_and(|previous| previous.replace("[0]", "") == self.address.replace("[0]", ""))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    values: StateValues<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct StateValues<'a> {
    #[serde(borrow)]
    root_module: RootModule<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct RootModule<'a> {
    #[serde(borrow)]
    resources: Vec<StateResource<'a>>,
    #[serde(borrow)]
    child_modules: Vec<ChildModule<'a>>,
}

// The elements of each list need an address, so that a list of millions of `{}` is refused and not allocated.
#[derive(Debug, Deserialize)]
struct ChildModule<'a> {
    address: String,
    #[serde(borrow, default)]
    resources: Vec<StateResource<'a>>,
    #[serde(borrow, default)]
    child_modules: Vec<ChildModule<'a>>,
}

/// An object in the state before the plan.
#[derive(Debug, Deserialize)]
pub struct StateResource<'a> {
    pub address: String,
    pub mode: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    #[serde(borrow, default)]
    index: RawJson<'a>,
    #[serde(default)]
    pub provider_name: String,
    #[serde(default)]
    pub tainted: bool,
    pub deposed_key: Option<String>,
    #[serde(borrow, default)]
    pub values: RawJson<'a>,
    #[serde(borrow, default)]
    pub sensitive_values: RawJson<'a>,
    /// The blocks it depends on, directly or not, without keys.
    #[serde(borrow, default)]
    pub depends_on: RawJson<'a>,
}

impl StateResource<'_> {
    /// Terraform 0.12 gives the address without its module and its key.
    fn spell_out(&mut self, scope: &str) {
        let key = if self.index.is_absent() {
            String::new()
        } else {
            format!("[{}]", self.index.parse())
        };
        let mode = if self.mode == "data" { "data." } else { "" };
        self.address = format!("{scope}{mode}{}.{}{key}", self.resource_type, self.name);
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Configuration<'a> {
    #[serde(borrow)]
    pub root_module: Module<'a>,
    pub provider_config: BTreeMap<String, ProviderConfiguration>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProviderConfiguration {
    pub name: String,
    pub full_name: Option<String>,
    pub alias: Option<String>,
    pub module_address: Option<String>,
    pub expressions: Option<IgnoredAny>,
}

impl ProviderConfiguration {
    /// The module that has the `provider` block, and the alias. Both are empty for the default configuration.
    pub fn module_and_alias(&self) -> (&str, &str) {
        let has_block = self.expressions.is_some();
        let module = if has_block {
            self.module_address.as_deref()
        } else {
            None
        };
        (module.unwrap_or_default(), self.alias.as_deref().unwrap_or_default())
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Module<'a> {
    #[serde(borrow)]
    pub resources: Vec<ResourceBlock<'a>>,
    #[serde(borrow)]
    pub module_calls: BTreeMap<String, ModuleCall<'a>>,
    pub variables: BTreeMap<String, Variable>,
    #[serde(borrow)]
    pub outputs: BTreeMap<String, RawJson<'a>>,
}

#[derive(Debug, Deserialize)]
pub struct ResourceBlock<'a> {
    /// Within its module.
    pub address: String,
    #[serde(default)]
    pub depends_on: Vec<String>,
    #[serde(default)]
    pub provider_config_key: String,
    #[serde(borrow, default)]
    pub expressions: RawJson<'a>,
    #[serde(borrow, default)]
    pub for_each_expression: RawJson<'a>,
    #[serde(borrow, default)]
    pub provisioners: RawJson<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModuleCall<'a> {
    #[serde(borrow)]
    pub module: Module<'a>,
    #[serde(borrow)]
    pub expressions: RawJson<'a>,
    #[serde(borrow)]
    pub for_each_expression: RawJson<'a>,
    pub depends_on: Vec<String>,
    source: String,
}

impl ModuleCall<'_> {
    /// `init` would overwrite an edit of such a module.
    pub fn is_downloaded(&self) -> bool {
        !self.source.is_empty() && !self.source.starts_with(['.', '/'])
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Variable {
    pub sensitive: bool,
}

impl<'a> Module<'a> {
    /// The module blocks that lead to a resource, outermost first, each with its address.
    pub fn calls_around(&self, instance: &str) -> Vec<(String, &ModuleCall<'a>)> {
        let mut calls = Vec::new();
        let mut module = self;
        for scope in address::scopes(instance).into_iter().skip(1) {
            let block = address::without_keys(scope.trim_end_matches('.'));
            let name = block.rsplit('.').next().unwrap_or_default();
            let Some(call) = module.module_calls.get(name) else {
                break;
            };
            module = &call.module;
            calls.push((block, call));
        }
        calls
    }

    /// All resource blocks, here and below, by address.
    pub fn declared(&self) -> BTreeMap<String, &ResourceBlock<'a>> {
        let nested = self.module_calls.iter().flat_map(|(name, call)| {
            call.module
                .declared()
                .into_iter()
                .map(move |(address, block)| (format!("module.{name}.{address}"), block))
        });
        self.resources
            .iter()
            .map(|block| (address::without_keys(&block.address), block))
            .chain(nested)
            .collect()
    }
}
