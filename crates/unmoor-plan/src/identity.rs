//! What an object's attributes say about which object it is.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::generated::Generated;

/// Attributes that name an object of any type. `addon_name` and the like name only the type that they are called after.
const NAMES: [&str; 8] = [
    "id",
    "name",
    "name_prefix",
    "identifier",
    "filename",
    "creation_token",
    "allocation_id",
    "key",
];
const NAME_ENDINGS: [&str; 6] = ["", "_name", "_name_prefix", "_prefix", "_id", "_identifier"];
/// Everything inside these identifies the logical resources that have them.
const NAME_MAPS: [&str; 3] = ["triggers", "triggers_replace", "keepers"];
const RANGES: [&str; 2] = ["cidr_block", "ip_cidr_range"];
/// An address range is unique only within one of these.
const NETWORKS: [&str; 2] = ["vpc_id", "network"];
/// Many objects share these, yet two that differ in one are two objects.
const SETTINGS: [&str; 8] = [
    "project",
    "location",
    "region",
    "zone",
    "availability_zone",
    "namespace",
    "type",
    "key_name",
];
/// What an object is attached to, beside the attributes that end in `_id`, `_arn` and the like.
const PLACES: [&str; 11] = [
    "bucket",
    "key_ring",
    "role",
    "member",
    "user",
    "group",
    "destination_cidr_block",
    "port",
    "from_port",
    "to_port",
    "repository",
];
/// Every provider updates these in place.
const LABELS: [&str; 5] = ["tags", "tags_all", "labels", "effective_labels", "terraform_labels"];
/// Types that are nothing but a link or a setting of another object. What they are attached to identifies them.
const ATTACHMENTS: [&str; 14] = [
    "attachment",
    "association",
    "rule",
    "route",
    "member",
    "membership",
    "binding",
    "policy",
    "permission",
    "listener",
    "subscription",
    "entry",
    "configuration",
    "tag",
];

/// How much an attribute says about which object this is, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// May differ in one and the same object. All that follow may not.
    Other,
    Setting,
    Network,
    Range,
    Place,
    NameTag,
    Name,
}

fn weigh(resource_type: &str, path: &[Value]) -> Weight {
    let keys: Vec<&str> = path.iter().filter_map(Value::as_str).collect();
    match keys[..] {
        ["keepers", key, ..] if !Generated::by(resource_type).is_identified_by_keeper(key) => Weight::Setting,
        [top, ..] if NAME_MAPS.contains(&top) => Weight::Name,
        ["input"] => Weight::Name,
        ["key_name"] if resource_type == "aws_key_pair" => Weight::Name,
        [key] | ["metadata" | "input", key] if NAMES.contains(&key) => Weight::Name,
        [key] if path.len() == 1 && is_named_after_type(resource_type, key) => Weight::Name,
        [key] if RANGES.contains(&key) => Weight::Range,
        [key] if NETWORKS.contains(&key) => Weight::Network,
        [key] | ["metadata", key] if SETTINGS.contains(&key) => Weight::Setting,
        [key] if PLACES.contains(&key) || ["_id", "_arn", "name", "_prefix"].iter().any(|end| key.ends_with(end)) => {
            Weight::Place
        }
        ["tags", "Name"] => Weight::NameTag,
        _ => Weight::Other,
    }
}

fn is_attachment(resource_type: &str) -> bool {
    resource_type
        .rsplit('_')
        .next()
        .is_some_and(|last| ATTACHMENTS.contains(&last))
        || (resource_type.starts_with("aws_s3_bucket_") && !resource_type.ends_with("_object"))
}

/// `addon_name` names an `aws_eks_addon`. Its `cluster_name` does not: all addons of the cluster share that.
fn is_named_after_type(resource_type: &str, key: &str) -> bool {
    let mut stems = NAME_ENDINGS.iter().filter_map(|ending| key.strip_suffix(ending));
    !is_attachment(resource_type)
        && stems.any(|stem| resource_type.strip_suffix(stem).is_some_and(|rest| rest.ends_with('_')))
}

/// The type that objects are compared within.
pub fn family(resource_type: &str) -> &str {
    if resource_type == "null_resource" {
        "terraform_data"
    } else {
        resource_type
    }
}

/// The attributes under the names that they have in the type's family.
pub fn as_in_family(resource_type: &str, mut values: Value) -> Value {
    if resource_type == "null_resource"
        && let Some(attributes) = values.as_object_mut()
    {
        let triggers = attributes.remove("triggers").unwrap_or_default();
        attributes.insert("triggers_replace".into(), triggers);
    }
    values
}

/// Visits each value that is set. After an import, "" and false stand where the configuration has null.
/// `timeouts` are left out: they tell Terraform how long to wait, and nothing about the object.
pub fn each_attribute(
    resource_type: &str,
    value: &Value,
    path: &mut Vec<Value>,
    visit: &mut impl FnMut(&[Value], &Value, Weight),
) {
    let is_top = path.is_empty();
    let mut descend = |step: Value, inner| {
        path.push(step);
        each_attribute(resource_type, inner, path, visit);
        path.pop();
    };
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                descend(index.into(), item);
            }
        }
        Value::Object(map) => {
            for (key, item) in map {
                if !is_top || key != "timeouts" {
                    descend(key.as_str().into(), item);
                }
            }
        }
        Value::Null | Value::Bool(false) => {}
        _ if value == "" => {}
        _ => visit(path, value, weigh(resource_type, path)),
    }
}

pub fn hash(item: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    item.hash(&mut hasher);
    hasher.finish()
}

/// The hash of the path of a top-level attribute.
pub fn path_hash(attribute: &str) -> u64 {
    hash(&[Value::from(attribute)][..])
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct HashedAttribute {
    pub path: u64,
    pub value: u64,
    pub weight: Weight,
    /// Not in the plan, but expected from a reference. It can show that two objects are one, never that they are two.
    pub is_expected: bool,
    /// A tag or a label.
    pub is_label: bool,
}

/// An object's attributes, small enough to keep for every object of a large plan.
#[derive(Debug, Default)]
pub struct Fingerprint {
    /// Sorted by path.
    pub attributes: Vec<HashedAttribute>,
}

impl Fingerprint {
    pub fn of(resource_type: &str, values: Value) -> Self {
        let mut attributes = Vec::new();
        each_attribute(
            resource_type,
            &as_in_family(resource_type, values),
            &mut Vec::new(),
            &mut |path, value, weight| {
                attributes.push(HashedAttribute {
                    path: hash(path),
                    value: hash(value),
                    weight,
                    is_expected: false,
                    is_label: path
                        .first()
                        .and_then(Value::as_str)
                        .is_some_and(|top| LABELS.contains(&top)),
                })
            },
        );
        attributes.sort();
        attributes.shrink_to_fit();
        Self { attributes }
    }

    pub fn add_expected(&mut self, resource_type: &str, attribute: &str, value: &Value) {
        let weight = weigh(resource_type, &[Value::from(attribute)]);
        self.attributes.push(HashedAttribute {
            path: path_hash(attribute),
            value: hash(value),
            weight,
            is_expected: true,
            is_label: false,
        });
        self.attributes.sort();
    }

    pub fn get(&self, path: u64) -> Option<u64> {
        let position = self
            .attributes
            .binary_search_by_key(&path, |attribute| attribute.path)
            .ok()?;
        Some(self.attributes[position].value)
    }

    pub fn has(&self, weight: Weight) -> bool {
        self.attributes.iter().any(|attribute| attribute.weight == weight)
    }

    /// It is this object even if other settings have changed.
    pub fn is_named(&self) -> bool {
        self.has(Weight::Name) || self.has(Weight::NameTag) || (self.has(Weight::Range) && self.has(Weight::Network))
    }

    pub fn is_attached(&self, resource_type: &str) -> bool {
        is_attachment(resource_type) && (self.has(Weight::Place) || self.has(Weight::Network))
    }

    /// For each attribute that both have and that passes the test, whether it is equal.
    fn compare(&self, old: &Self, test: impl Fn(&HashedAttribute) -> bool) -> impl Iterator<Item = bool> {
        let known = self
            .attributes
            .iter()
            .filter(move |attribute| test(attribute) && !attribute.is_expected);
        known.filter_map(move |attribute| Some(old.get(attribute.path)? == attribute.value))
    }

    pub fn differs_in(&self, old: &Self, test: impl Fn(&HashedAttribute) -> bool) -> bool {
        self.compare(old, test).any(|is_equal| !is_equal)
    }

    pub fn contradicts(&self, old: &Self, least: Weight) -> bool {
        self.differs_in(old, |attribute| attribute.weight >= least)
    }

    /// The least weight at which a difference shows two objects to be two.
    fn decisive_weight(&self, old: &Self) -> Weight {
        let mut names = self.compare(old, |attribute| attribute.weight == Weight::Name);
        if names.next().is_some() {
            Weight::Name
        } else {
            Weight::Setting
        }
    }

    pub fn could_be(&self, old: &Self) -> bool {
        !self.contradicts(old, self.decisive_weight(old))
    }

    /// The same, whatever their tags: a refactor often changes the `Name` tag along with the address.
    pub fn could_be_retagged(&self, old: &Self) -> bool {
        let least = self.decisive_weight(old);
        !self.differs_in(old, |attribute| attribute.weight >= least && !attribute.is_label)
    }
}
