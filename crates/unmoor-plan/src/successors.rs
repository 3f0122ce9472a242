//! Resource types of one provider that manage the same kind of object, such as `aws_alb` and `aws_lb`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub const RULE: &str = "aws_security_group_rule";
pub const INGRESS_RULE: &str = "aws_vpc_security_group_ingress_rule";
pub const EGRESS_RULE: &str = "aws_vpc_security_group_egress_rule";
const ATTACHMENT: &str = "aws_lb_target_group_attachment";
const KUBERNETES_VERSIONS: [&str; 3] = ["_v1", "_v2", "_v2beta2"];
/// Where a rule lets traffic come from or go to, in the old type and in the new ones.
const PEERS: [&str; 8] = [
    "cidr_blocks",
    "ipv6_cidr_blocks",
    "prefix_list_ids",
    "source_security_group_id",
    "cidr_ipv4",
    "cidr_ipv6",
    "prefix_list_id",
    "referenced_security_group_id",
];

/// The IDs of security group rules, by their names in a plan.
pub type RuleIds = BTreeMap<String, String>;

/// The same for all the types that can manage one object.
pub fn lineage(resource_type: &str) -> String {
    if let Some(rest) = resource_type.strip_prefix("aws_alb") {
        return format!("aws_lb{rest}");
    }
    let common = match resource_type {
        "aws_s3_bucket_object" => "aws_s3_object",
        "kubernetes_daemonset" => "kubernetes_daemon_set",
        INGRESS_RULE | EGRESS_RULE => RULE,
        _ if resource_type.starts_with("kubernetes_") => KUBERNETES_VERSIONS
            .iter()
            .find_map(|version| resource_type.strip_suffix(*version))
            .unwrap_or(resource_type),
        _ => resource_type,
    };
    common.to_owned()
}

/// What the object is known by under every type of its lineage. Empty if the plan does not know that yet.
/// An `aws_security_group_rule` has several if it has several peers: AWS keeps a rule for each.
pub fn names(resource_type: &str, values: &Value) -> Vec<String> {
    let pointers: &[&str] = match lineage(resource_type).as_str() {
        RULE => return rule_names(resource_type, values),
        "aws_s3_object" => &["/bucket", "/key"],
        "aws_lb" | "aws_lb_target_group" => &["/name"],
        "aws_lb_listener" => &["/load_balancer_arn", "/port"],
        "aws_lb_listener_rule" => &["/listener_arn", "/priority"],
        "aws_lb_listener_certificate" => &["/listener_arn", "/certificate_arn"],
        ATTACHMENT => return attachment_id(values).into_iter().collect(),
        _ => &["/metadata/0/name"],
    };
    let mut parts = vec![&values["region"], &values["metadata"][0]["namespace"]];
    for pointer in pointers {
        match values.pointer(pointer) {
            Some(part) if !part.is_null() => parts.push(part),
            _ => return Vec::new(),
        }
    }
    vec![json!(parts).to_string()]
}

fn rule_names(resource_type: &str, values: &Value) -> Vec<String> {
    let Some(group) = text(&values["security_group_id"]) else {
        return Vec::new();
    };
    let (direction, protocol) = match resource_type {
        INGRESS_RULE => (Some("ingress"), text(&values["ip_protocol"])),
        EGRESS_RULE => (Some("egress"), text(&values["ip_protocol"])),
        _ => (text(&values["type"]), text(&values["protocol"])),
    };
    let (from, to) = (&values["from_port"], &values["to_port"]);
    let traffic = match protocol.unwrap_or_default() {
        // For all protocols, the old type has the ports 0 and the new ones have none.
        "-1" | "all" => json!("all"),
        "1" => json!(["icmp", from, to]),
        "6" => json!(["tcp", from, to]),
        "17" => json!(["udp", from, to]),
        "58" => json!(["icmpv6", from, to]),
        other => json!([other.to_lowercase(), from, to]),
    };

    let mut peers = BTreeSet::new();
    for attribute in PEERS {
        peers.extend(text(&values[attribute]));
        peers.extend(values[attribute].as_array().into_iter().flatten().filter_map(text));
    }
    if values["self"] == true {
        peers.insert(group);
    }
    peers
        .into_iter()
        .map(|peer| json!([group, direction, traffic, peer]).to_string())
        .collect()
}

/// The ID by which `new_type` imports the object that has these values in the state.
pub fn import_id(new_type: &str, values: &Value) -> Option<String> {
    match lineage(new_type).as_str() {
        RULE if new_type == RULE => None,
        RULE => text(&values["security_group_rule_id"]).map(str::to_owned),
        "aws_s3_object" => Some(format!("{}/{}", text(&values["bucket"])?, text(&values["key"])?)),
        ATTACHMENT => attachment_id(values),
        _ => text(&values["id"]).map(str::to_owned),
    }
}

/// Its `id` is one that the provider makes up.
fn attachment_id(values: &Value) -> Option<String> {
    let mut id = format!("{},{}", text(&values["target_group_arn"])?, text(&values["target_id"])?);
    if let Some(port) = values["port"].as_u64().filter(|port| *port > 0) {
        id += &format!(",{port}");
    }
    if let Some(zone) = text(&values["availability_zone"]) {
        id += &format!(",{zone}");
    }
    Some(id)
}

/// All that an import could name the object by.
pub fn ids(resource_type: &str, values: &Value) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    match lineage(resource_type).as_str() {
        // An object's `id` may be the key alone, which other buckets have too.
        "aws_s3_object" | ATTACHMENT => return import_id(resource_type, values).into_iter().collect(),
        // A rule with several peers has no ID of AWS's, so only these show that it is an imported one too.
        RULE => ids.extend(rule_names(resource_type, values)),
        _ => {}
    }
    for attribute in ["id", "arn", "identifier", "security_group_rule_id"] {
        ids.extend(text(&values[attribute]).map(str::to_owned));
    }
    ids
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
