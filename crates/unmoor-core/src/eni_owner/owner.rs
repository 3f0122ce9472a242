//! Reads an ENI's owner from its type, requester and description.
//!
//! Anyone can write a description. Where AWS also sets a type or a requester, that is required too,
//! and an ID taken from a description is kept only if it looks like one.

use std::fmt;

use super::kind::OwnerKind;
use crate::base::ids;
use crate::kinds::eni::Eni;
use crate::kinds::marks;
use crate::kinds::vpc::Endpoints;

const UUID_LENGTH: usize = 36;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub kind: OwnerKind,
    pub id: Option<String>,
    /// The file system of a mount target, or the service that manages an endpoint.
    pub parent: Option<String>,
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, &self.id) {
            (OwnerKind::Trunk | OwnerKind::Branch, Some(cluster)) => {
                write!(formatter, "{} of cluster {cluster}", self.kind.label())
            }
            (OwnerKind::Efs, Some(id)) if let Some(parent) = &self.parent => {
                write!(formatter, "{} {id} of file system {parent}", self.kind.label())
            }
            (OwnerKind::ServiceEndpoint, Some(id)) if let Some(parent) = &self.parent => {
                write!(formatter, "{} {id} to {parent}", self.kind.label())
            }
            (kind, Some(id)) => write!(formatter, "{} {id}", kind.label()),
            (kind, None) => formatter.write_str(kind.label()),
        }
    }
}

type Reading<'a> = (OwnerKind, Option<&'a str>);

impl Owner {
    pub fn of(eni: &Eni, endpoints: &Endpoints) -> Self {
        let (kind, id) = by_type(eni, endpoints)
            .or_else(|| by_description(eni))
            .unwrap_or(match &eni.instance_id {
                Some(instance) => (OwnerKind::Instance, Some(instance)),
                None => (OwnerKind::Unknown, None),
            });
        let parent = match kind {
            OwnerKind::Efs => word(&eni.description, "fs-"),
            OwnerKind::ServiceEndpoint => {
                let endpoint = endpoints.vpc.iter().find(|endpoint| Some(endpoint.id.as_str()) == id);
                endpoint.map(|endpoint| endpoint.service.as_str())
            }
            _ => None,
        };
        Self {
            kind,
            id: id.and_then(|id| ids::identifier(id).ok()),
            parent: parent.map(str::to_owned),
        }
    }

    /// For callers that need not tell one kind of endpoint from another.
    pub fn roughly(eni: &Eni) -> Self {
        Self::of(eni, &Endpoints::default())
    }

    /// Whether its ENIs tell all that a command to remove it needs.
    pub fn is_identified(&self) -> bool {
        use OwnerKind::*;
        let needs_more = [
            ApiGateway,
            ClientVpn,
            Dms,
            Ecs,
            Fargate,
            GlobalAccelerator,
            Glue,
            Prometheus,
            Redshift,
            ServiceEndpoint,
        ];
        self.id.is_some() && !needs_more.contains(&self.kind)
    }

    /// The ARN, or Classic name, of the load balancer that owns the ENI.
    pub fn load_balancer_id(&self, eni: &Eni, region: &str) -> Option<String> {
        if !self.kind.is_load_balancer() {
            return None;
        }
        let id = self.id.as_ref()?;
        let partition = ids::partition_of(region);
        Some(match self.kind {
            OwnerKind::ClassicLb => id.clone(),
            _ => format!(
                "arn:{partition}:elasticloadbalancing:{region}:{}:loadbalancer/{id}",
                eni.account
            ),
        })
    }
}

/// The first word that starts with the prefix, such as `nat-0123` in a sentence.
fn word<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .find(|word| word.starts_with(prefix))
}

fn by_type<'a>(eni: &'a Eni, endpoints: &'a Endpoints) -> Option<Reading<'a>> {
    let text = eni.description.as_str();
    Some(match eni.interface_type.as_str() {
        "network_load_balancer" => (OwnerKind::Nlb, text.strip_prefix("ELB ")),
        "gateway_load_balancer" => (OwnerKind::Gwlb, text.strip_prefix("ELB ")),
        "nat_gateway" | "natGateway" => (OwnerKind::NatGateway, word(text, "nat-")),
        "vpc_endpoint" | "gateway_load_balancer_endpoint" => endpoint(word(text, "vpce-"), endpoints),
        "lambda" => (
            OwnerKind::Lambda,
            text.strip_prefix("AWS Lambda VPC ENI-").map(without_uuid),
        ),
        "trunk" if !text.starts_with("arn:") => (OwnerKind::Trunk, marks::claims(&eni.tags).pop_first()),
        "branch" if !text.starts_with("arn:") => (OwnerKind::Branch, marks::claims(&eni.tags).pop_first()),
        "efs" => (OwnerKind::Efs, word(text, "fsmt-")),
        "transit_gateway" => (OwnerKind::TransitGateway, word(text, "tgw-attach-")),
        "api_gateway_managed" => (OwnerKind::ApiGateway, None),
        "global_accelerator_managed" => (OwnerKind::GlobalAccelerator, None),
        "cloudfront_managed" => (OwnerKind::Cloudfront, None),
        "agentic_ai" => (OwnerKind::Agentcore, None),
        "ec2_instance_connect_endpoint" => {
            let listed = endpoints
                .instance_connect
                .iter()
                .find(|endpoint| endpoint.eni_ids.contains(&eni.id));
            (
                OwnerKind::InstanceConnect,
                listed
                    .map(|endpoint| endpoint.id.as_str())
                    .or_else(|| word(text, "eice-")),
            )
        }
        _ => return None,
    })
}

fn endpoint<'a>(id: Option<&'a str>, endpoints: &'a Endpoints) -> Reading<'a> {
    let Some(endpoint) = endpoints.vpc.iter().find(|endpoint| Some(endpoint.id.as_str()) == id) else {
        return (OwnerKind::VpcEndpoint, id);
    };
    match OwnerKind::of_endpoint(endpoint) {
        OwnerKind::NetworkFirewall => (OwnerKind::NetworkFirewall, endpoint.tags.get("Firewall")),
        kind => (kind, id),
    }
}

fn without_uuid(name: &str) -> &str {
    let is_uuid = |tail: &str| {
        tail.split('-').map(str::len).eq([0, 8, 4, 4, 4, 12]) && tail.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
    };
    let split = name
        .len()
        .checked_sub(UUID_LENGTH + 1)
        .and_then(|at| name.split_at_checked(at));
    split
        .filter(|(_, tail)| is_uuid(tail))
        .map_or(name, |(function, _)| function)
}

fn by_description(eni: &Eni) -> Option<Reading<'_>> {
    let text = eni.description.as_str();
    let is_instance = |id: &&str| ids::ec2_id("i", id).is_ok();
    if let Some(instance) = text.strip_prefix("aws-K8S-").filter(is_instance) {
        return Some((OwnerKind::VpcCni, Some(instance)));
    }
    let in_brackets = text
        .strip_prefix("Cilium-CNI (")
        .and_then(|rest| rest.strip_suffix(')'));
    if let Some(instance) = in_brackets.filter(is_instance) {
        return Some((OwnerKind::Cilium, Some(instance)));
    }
    if eni.instance_id.is_some() && !eni.requester_managed {
        return None;
    }
    of_named_service(eni).or_else(|| of_unnamed_service(eni))
}

/// Descriptions that end in the owner's name.
fn of_named_service(eni: &Eni) -> Option<Reading<'_>> {
    // Each: the description's start, the kind, and the requester that must have made it.
    const PREFIXES: [(&str, OwnerKind, Option<&str>); 11] = [
        ("ELB ", OwnerKind::ClassicLb, Some("amazon-elb")),
        ("Amazon EKS ", OwnerKind::Eks, None),
        ("Network interface for DBProxy ", OwnerKind::Rds, None),
        ("ElastiCache ", OwnerKind::Elasticache, Some("amazon-elasticache")),
        ("ElastiCache+", OwnerKind::Elasticache, Some("amazon-elasticache")),
        ("ES ", OwnerKind::Opensearch, Some("amazon-elasticsearch")),
        (
            "DO NOT DELETE - Amazon MSK network interface for cluster ",
            OwnerKind::Msk,
            None,
        ),
        (
            "AWS created network interface for directory ",
            OwnerKind::Directory,
            None,
        ),
        ("Attached to Glue using role: ", OwnerKind::Glue, None),
        ("Amazon MQ network interface for broker ", OwnerKind::Mq, None),
        ("Amazon Kinesis Firehose - ", OwnerKind::Firehose, None),
    ];
    let (kind, name) = PREFIXES.iter().find_map(|(prefix, kind, requester)| {
        let name = eni.description.strip_prefix(prefix)?;
        requester
            .is_none_or(|requester| is_made_by(eni, requester))
            .then_some((*kind, name))
    })?;
    Some(match kind {
        OwnerKind::ClassicLb if name.starts_with("app/") => (OwnerKind::Alb, Some(name)),
        OwnerKind::ClassicLb if name.starts_with("net/") => (OwnerKind::Nlb, Some(name)),
        OwnerKind::ClassicLb if name.starts_with("gwy/") => (OwnerKind::Gwlb, Some(name)),
        OwnerKind::Eks if name == "Fargate" || name.starts_with("Fargate ") => (OwnerKind::Fargate, None),
        // `ACCOUNT:STREAM:TIME.`
        OwnerKind::Firehose => (kind, name.split(':').nth(1)),
        _ => (kind, Some(name.trim_end_matches('.'))),
    })
}

fn is_made_by(eni: &Eni, requester: &str) -> bool {
    eni.requester_managed || eni.requester == requester
}

/// Fargate's description is unconfirmed, so it is guessed at last.
fn of_unnamed_service(eni: &Eni) -> Option<Reading<'_>> {
    const FILE_SYSTEM_TAG: &str = "AmazonFSx.FileSystemId";
    let text = eni.description.as_str();
    Some(
        if text.starts_with("arn:") && text.contains(":ecs:") && text.contains(":attachment/") {
            (OwnerKind::Ecs, Some(text))
        } else if text == "RDSNetworkInterface" && is_made_by(eni, "amazon-rds") {
            (OwnerKind::Rds, None)
        } else if text.starts_with("EFS mount target for ") && eni.requester_managed {
            (OwnerKind::Efs, word(text, "fsmt-"))
        } else if text.contains("Amazon FSx") || eni.tags.has(FILE_SYSTEM_TAG) {
            (OwnerKind::Fsx, word(text, "fs-").or(eni.tags.get(FILE_SYSTEM_TAG)))
        } else if text == "RedshiftNetworkInterface" {
            (OwnerKind::Redshift, None)
        } else if text.starts_with("Route 53 Resolver: ") {
            (OwnerKind::Resolver, word(text, "rslvr-"))
        } else if text.starts_with("ClientVPN Endpoint resource") {
            (OwnerKind::ClientVpn, word(text, "cvpn-endpoint-"))
        } else if text == "DMSNetworkInterface" {
            (OwnerKind::Dms, None)
        } else if text.contains("SageMaker for Studio Domain") || text.contains("SageMaker Notebook Instance") {
            (OwnerKind::Sagemaker, word(text, "d-"))
        } else if text.starts_with("AWS Lambda VPC ENI: ") {
            // Until 2019 Lambda's ENIs had no type of their own, and named no function.
            (OwnerKind::Lambda, None)
        } else if eni.tags.has("AMPAgentlessScraper") {
            (OwnerKind::Prometheus, word(text, "s-"))
        } else if eni.tags.get("AWSServiceName") == Some("GlobalAccelerator") {
            (OwnerKind::GlobalAccelerator, None)
        } else if eni.tags.has("eks:kubernetes-cni-node-name") && eni.tags.has(marks::AUTO_MODE_CLUSTER) {
            (OwnerKind::AutoMode, None)
        } else if word(text, "fargate-").is_some() {
            (OwnerKind::Fargate, None)
        } else {
            return None;
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::vpc::Endpoint;

    fn eni(interface_type: &str, managed: bool, description: &str) -> Eni {
        Eni {
            interface_type: interface_type.into(),
            requester_managed: managed,
            description: description.into(),
            ..Eni::default()
        }
    }

    #[test]
    fn owners_and_their_ids_are_read() {
        for (eni, expected) in [
            (eni("interface", true, "ELB app/web/0123"), "ALB app/web/0123"),
            (eni("interface", true, "ELB a1b2"), "Classic load balancer a1b2"),
            (
                eni(
                    "lambda",
                    false,
                    "AWS Lambda VPC ENI-my-fn-01234567-89ab-cdef-0123-456789abcdef",
                ),
                "Lambda function my-fn",
            ),
            (
                eni("lambda", false, "AWS Lambda VPC ENI-my-fn"),
                "Lambda function my-fn",
            ),
            (
                eni("efs", true, "EFS mount target for fs-1 (fsmt-2)"),
                "EFS mount target fsmt-2 of file system fs-1",
            ),
            (
                eni("interface", true, "ES fargate-logs"),
                "OpenSearch domain fargate-logs",
            ),
            (
                eni(
                    "interface",
                    false,
                    "AWS Lambda VPC ENI: 01234567-89ab-cdef-0123-456789abcdef",
                ),
                "Lambda function",
            ),
            (
                eni("interface", false, "Cilium-CNI (i-0123abcd)"),
                "Cilium on instance i-0123abcd",
            ),
            (
                eni("interface", false, "Amazon EKS Fargate-prod"),
                "EKS cluster Fargate-prod",
            ),
            (
                eni("interface", true, "Route 53 Resolver: rslvr-in-1:rni-2"),
                "Route 53 Resolver endpoint rslvr-in-1",
            ),
            (
                eni("interface", true, "Amazon EKS fargate-prod"),
                "EKS cluster fargate-prod",
            ),
            (
                eni("interface", false, "aws-K8S-i-0123abcd"),
                "VPC CNI on instance i-0123abcd",
            ),
        ] {
            assert_eq!(Owner::roughly(&eni).to_string(), expected);
        }
    }

    #[test]
    fn a_description_cannot_pose_as_an_owner_or_smuggle_an_option() {
        for text in [
            "Interface for NAT Gateway nat-1",
            "ELB app/web/0123",
            "RDSNetworkInterface",
            "aws-K8S-anything",
        ] {
            assert_eq!(
                Owner::roughly(&eni("interface", false, text)).kind,
                OwnerKind::Unknown,
                "{text}"
            );
        }
        assert_eq!(
            Owner::roughly(&eni("interface", true, "Amazon EKS --profile=other")).id,
            None
        );
    }

    #[test]
    fn guardduty_is_told_from_other_endpoints() {
        let endpoint = Endpoint {
            id: "vpce-1".into(),
            service: "com.amazonaws.eu-west-1.guardduty-data".into(),
            ..Default::default()
        };
        let endpoints = Endpoints {
            vpc: vec![endpoint],
            ..Default::default()
        };
        let kind = |id| {
            Owner::of(
                &eni("vpc_endpoint", true, &format!("VPC Endpoint Interface {id}")),
                &endpoints,
            )
            .kind
        };
        assert_eq!(
            (kind("vpce-1"), kind("vpce-2")),
            (OwnerKind::Guardduty, OwnerKind::VpcEndpoint)
        );
    }
}
