//! What can be asked about.

use SubjectKind::*;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::base::ids::{self, Arn};
use crate::terraform::{Engine, address};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumIter, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum SubjectKind {
    Vpc,
    Subnet,
    SecurityGroup,
    Eni,
    InternetGateway,
    NatGateway,
    LoadBalancer,
    TargetGroup,
    Listener,
    OidcProvider,
    Cluster,
    Certificate,
    ElasticIp,
    HostedZone,
    Role,
    CidrBlock,
    LogGroup,
    /// Those of a VPC, for an error about its internet gateway that does not name the gateway.
    PublicAddresses,
    /// What is terminating in a cluster, for a Helm or namespace timeout.
    Workloads,
    /// A resource whose Kubernetes provider has lost its cluster. The ID is its address.
    Provider,
    /// An API server that refused the destroy. The ID is the cluster's name, and then `:PRINCIPAL` if the log shows
    /// whose access entry was deleted.
    Access,
    /// A role that CloudFormation could not delete, and does not name. The ID is `STACK/LOGICAL_ID`, the
    /// logical ID alone, or `unknown`.
    StackRole,
}

pub(super) struct SubjectTraits {
    pub label: &'static str,
    pub id_prefix: Option<&'static str>,
    /// The Terraform types that manage it.
    pub types: &'static [&'static str],
    /// What errors call it, as a pattern.
    pub noun: &'static str,
}

impl SubjectKind {
    pub(super) fn traits(self) -> SubjectTraits {
        let traits = |label, id_prefix, types, noun| SubjectTraits {
            label,
            id_prefix,
            types,
            noun,
        };
        match self {
            Vpc => traits("VPC", Some("vpc"), &["aws_vpc"], "VPC"),
            Subnet => traits("subnet", Some("subnet"), &["aws_subnet"], "Subnet"),
            SecurityGroup => traits("security group", Some("sg"), &["aws_security_group"], "Security ?Group"),
            Eni => traits("ENI", Some("eni"), &["aws_network_interface"], "Network ?Interface|ENI"),
            InternetGateway => traits(
                "internet gateway",
                Some("igw"),
                &["aws_internet_gateway"],
                "Internet ?Gateway ?(?:Attachment)?",
            ),
            NatGateway => traits("NAT gateway", Some("nat"), &["aws_nat_gateway"], "NAT ?Gateway"),
            LoadBalancer => traits("load balancer", None, &["aws_lb", "aws_alb"], "Load ?Balancer|LB"),
            TargetGroup => traits(
                "target group",
                None,
                &["aws_lb_target_group", "aws_alb_target_group"],
                "Target ?Group",
            ),
            Listener => traits("listener", None, &["aws_lb_listener", "aws_alb_listener"], "Listener"),
            OidcProvider => traits(
                "OIDC provider",
                None,
                &["aws_iam_openid_connect_provider"],
                "OIDC ?Provider",
            ),
            Cluster => traits("cluster", None, &["aws_eks_cluster"], "EKS ?Cluster"),
            Certificate => traits("certificate", None, &["aws_acm_certificate"], "Certificate"),
            ElasticIp => traits("Elastic IP", Some("eipalloc"), &["aws_eip"], "EIP|Elastic ?IP"),
            HostedZone => traits("hosted zone", None, &["aws_route53_zone"], "Hosted ?Zone"),
            Role => traits("IAM role", None, &["aws_iam_role"], "IAM ?Role"),
            CidrBlock => {
                let types = &[
                    "aws_vpc_ipv4_cidr_block_association",
                    "aws_vpc_ipv6_cidr_block_association",
                ];
                traits("CIDR block", Some("vpc-cidr-assoc"), types, "CIDR ?Block ?Association")
            }
            LogGroup => traits("log group", None, &[], "Log ?Group"),
            PublicAddresses => traits("the internet gateway of", None, &[], "$^"),
            Workloads => traits("what is terminating in cluster", None, &[], "$^"),
            Provider => traits("the Kubernetes provider of", None, &[], "$^"),
            Access => traits("access to cluster", None, &[], "$^"),
            StackRole => traits("CloudFormation's role", None, &[], "$^"),
        }
    }

    pub fn label(self) -> &'static str {
        self.traits().label
    }

    pub(super) fn is_managed_at(self, address: &str) -> bool {
        address::resource_type(address).is_some_and(|kind| self.traits().types.contains(&kind.as_str()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub kind: SubjectKind,
    pub id: String,
    /// Set if it came from a log.
    pub engine: Option<Engine>,
    pub address: Option<String>,
    /// False if the log was not about deleting it, so that removing what holds it may not be wanted.
    pub doomed: bool,
}

impl Subject {
    pub fn new(kind: SubjectKind, id: String) -> Self {
        Self {
            kind,
            id,
            engine: None,
            address: None,
            doomed: true,
        }
    }

    /// Its place in a snapshot. A role and a cluster can have one name.
    pub fn key(&self) -> String {
        format!("{:?}:{}", self.kind, self.id)
    }

    /// The cluster that must be looked into to explain it.
    pub fn cluster_name(&self) -> Option<&str> {
        match self.kind {
            Cluster | Workloads => Some(self.id.as_str()),
            Access => self.id.split(':').next(),
            _ => None,
        }
    }

    /// Whether it is a load balancer that eksctl waited for, which gives only the name.
    pub fn is_balancer_name(&self) -> bool {
        self.kind == LoadBalancer && Arn::parse(&self.id).is_none()
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(arn) = Arn::parse(text) {
            return Self::from_arn(text, &arn);
        }
        if let Some(zone) = hosted_zone(text) {
            return Ok(Self::new(HostedZone, zone));
        }
        if text.starts_with("/aws/") {
            return Ok(Self::new(LogGroup, ids::keepable(text)?));
        }
        // `sg-prod` is a fine name for a cluster, while `sg-0123` is a cut-off ID.
        let parts = text
            .rsplit_once('-')
            .filter(|(_, digits)| digits.chars().all(|c| c.is_ascii_hexdigit()));
        let (prefix, digits) = parts.unwrap_or_default();
        let has_prefix = |kind: &SubjectKind| {
            kind.traits()
                .id_prefix
                .is_some_and(|own| own.eq_ignore_ascii_case(prefix))
        };
        match SubjectKind::iter().find(has_prefix) {
            Some(kind) => Ok(Self::new(kind, ids::ec2_id(&prefix.to_ascii_lowercase(), text)?)),
            None if digits.len() == 17 && !prefix.contains('-') => {
                Err(format!("{prefix}- IDs are not supported; ask about the VPC or subnet"))
            }
            None => Ok(Self::new(
                Cluster,
                ids::name(text).map_err(|_| "expected an ID, an ARN, a cluster name, or a log file that exists")?,
            )),
        }
    }

    fn from_arn(text: &str, arn: &Arn) -> Result<Self, String> {
        let (kind, id) = match (arn.service, &arn.resource.split('/').collect::<Vec<_>>()[..]) {
            ("elasticloadbalancing", ["loadbalancer", ..]) => (LoadBalancer, ids::load_balancer_arn(text)?),
            ("elasticloadbalancing", ["targetgroup", ..]) => (TargetGroup, ids::target_group_arn(text)?),
            ("elasticloadbalancing", ["listener", _, _, _, _]) => (Listener, ids::identifier(text)?),
            ("iam", ["oidc-provider", ..]) => (OidcProvider, ids::identifier(text)?),
            ("iam", ["role", .., name]) => (Role, ids::identifier(name)?),
            ("acm", ["certificate", _]) => (Certificate, ids::identifier(text)?),
            ("route53", ["hostedzone", id]) => (HostedZone, ids::name(id)?),
            ("eks", ["cluster", name]) => (Cluster, ids::name(name)?),
            ("eks", ["nodegroup" | "fargateprofile" | "capability", name, ..]) => {
                return Ok(Self {
                    doomed: false,
                    ..Self::new(Cluster, ids::name(name)?)
                });
            }
            ("ec2", [_, id]) => return Self::parse(id).and_then(Self::unless_cluster),
            ("logs", _) if let Some(name) = arn.resource.strip_prefix("log-group:") => {
                (LogGroup, ids::keepable(name.trim_end_matches(":*"))?)
            }
            _ => return Err(UNKNOWN_ARN.into()),
        };
        Ok(Self::new(kind, id))
    }

    fn unless_cluster(self) -> Result<Self, String> {
        if self.kind == Cluster {
            Err(UNKNOWN_ARN.into())
        } else {
            Ok(self)
        }
    }
}

const UNKNOWN_ARN: &str = "expected the ARN of a load balancer, target group, listener, certificate, role, \
    OIDC provider, hosted zone, log group or cluster";

fn hosted_zone(text: &str) -> Option<String> {
    let id = text.strip_prefix("/hostedzone/").unwrap_or(text);
    let is_plain = id.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let has_usual_shape = id.starts_with('Z') && id.len() >= 12;
    (is_plain && !id.is_empty() && (has_usual_shape || id != text)).then(|| id.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_off_id_is_not_taken_for_a_cluster() {
        assert!(Subject::parse("sg-0123").is_err() && Subject::parse("vol-0123456789abcdef0").is_err());
        assert_eq!(Subject::parse("sg-prod").unwrap().kind, Cluster);
        assert_eq!(Subject::parse("vpc-cidr-assoc-0123abcd").unwrap().kind, CidrBlock);
    }
}
