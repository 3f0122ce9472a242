//! The kinds of ENI owner, and what each one's ENIs do when the owner goes.

use serde::Serialize;

use crate::kinds::vpc::Endpoint;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum OwnerKind {
    Alb,
    Nlb,
    Gwlb,
    ClassicLb,
    NatGateway,
    VpcEndpoint,
    Guardduty,
    Lambda,
    Eks,
    VpcCni,
    Trunk,
    Branch,
    Fargate,
    Ecs,
    Rds,
    Elasticache,
    Efs,
    Fsx,
    Opensearch,
    Msk,
    Redshift,
    TransitGateway,
    Resolver,
    ClientVpn,
    Directory,
    Dms,
    Glue,
    Sagemaker,
    ApiGateway,
    NetworkFirewall,
    InstanceConnect,
    GlobalAccelerator,
    Prometheus,
    Cloudfront,
    Agentcore,
    Mq,
    Firehose,
    ServiceEndpoint,
    Cilium,
    AutoMode,
    Instance,
    Unknown,
}

impl OwnerKind {
    pub fn of_endpoint(endpoint: &Endpoint) -> Self {
        if endpoint.service.contains(".guardduty-data") {
            Self::Guardduty
        } else if endpoint.tags.has("Firewall") {
            Self::NetworkFirewall
        } else if endpoint.requester_managed {
            Self::ServiceEndpoint
        } else {
            Self::VpcEndpoint
        }
    }

    /// As `--ignore` and `--wait-for` spell it.
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self)
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Alb => "ALB",
            Self::Nlb => "NLB",
            Self::Gwlb => "Gateway Load Balancer",
            Self::ClassicLb => "Classic load balancer",
            Self::NatGateway => "NAT gateway",
            Self::VpcEndpoint => "VPC endpoint",
            Self::Guardduty => "GuardDuty endpoint",
            Self::Lambda => "Lambda function",
            Self::Eks => "EKS cluster",
            Self::VpcCni => "VPC CNI on instance",
            Self::Trunk => "pod trunk interface",
            Self::Branch => "pod branch interface",
            Self::Fargate => "EKS Fargate pod",
            Self::Ecs => "ECS task",
            Self::Rds => "RDS",
            Self::Elasticache => "ElastiCache",
            Self::Efs => "EFS mount target",
            Self::Fsx => "FSx file system",
            Self::Opensearch => "OpenSearch domain",
            Self::Msk => "MSK cluster",
            Self::Redshift => "Redshift",
            Self::TransitGateway => "transit gateway attachment",
            Self::Resolver => "Route 53 Resolver endpoint",
            Self::ClientVpn => "Client VPN endpoint",
            Self::Directory => "directory",
            Self::Dms => "DMS",
            Self::Glue => "Glue job",
            Self::Sagemaker => "SageMaker",
            Self::ApiGateway => "API Gateway VPC link",
            Self::NetworkFirewall => "Network Firewall",
            Self::InstanceConnect => "Instance Connect endpoint",
            Self::GlobalAccelerator => "Global Accelerator",
            Self::Prometheus => "Prometheus scraper",
            Self::Cloudfront => "CloudFront VPC origin",
            Self::Agentcore => "Bedrock AgentCore",
            Self::Mq => "Amazon MQ broker",
            Self::Firehose => "Firehose stream",
            Self::ServiceEndpoint => "service-managed endpoint",
            Self::Cilium => "Cilium on instance",
            Self::AutoMode => "EKS Auto Mode pod interface",
            Self::Instance => "instance",
            Self::Unknown => "unknown owner",
        }
    }

    pub fn is_load_balancer(self) -> bool {
        matches!(self, Self::Alb | Self::Nlb | Self::Gwlb | Self::ClassicLb)
    }

    /// The Terraform types whose ID or ARN is the one that the owner's ENIs give.
    pub fn terraform_types(self) -> &'static [&'static str] {
        match self {
            Self::Alb | Self::Nlb | Self::Gwlb => &["aws_lb", "aws_alb"],
            Self::ClassicLb => &["aws_elb"],
            Self::NatGateway => &["aws_nat_gateway"],
            Self::VpcEndpoint | Self::Guardduty => &["aws_vpc_endpoint"],
            Self::Lambda => &["aws_lambda_function"],
            Self::Eks => &["aws_eks_cluster"],
            Self::Rds => &["aws_db_proxy"],
            Self::Elasticache => &["aws_elasticache_cluster", "aws_elasticache_replication_group"],
            Self::Efs => &["aws_efs_mount_target"],
            Self::Fsx => &[
                "aws_fsx_lustre_file_system",
                "aws_fsx_ontap_file_system",
                "aws_fsx_openzfs_file_system",
            ],
            Self::Msk => &["aws_msk_cluster"],
            Self::TransitGateway => &["aws_ec2_transit_gateway_vpc_attachment"],
            Self::Resolver => &["aws_route53_resolver_endpoint"],
            Self::ClientVpn => &["aws_ec2_client_vpn_endpoint"],
            Self::Directory => &["aws_directory_service_directory"],
            Self::Sagemaker => &["aws_sagemaker_domain"],
            Self::NetworkFirewall => &["aws_networkfirewall_firewall"],
            Self::InstanceConnect => &["aws_ec2_instance_connect_endpoint"],
            Self::Prometheus => &["aws_prometheus_scraper"],
            Self::Mq => &["aws_mq_broker"],
            // Their ENIs do not give that ID, or Terraform does not manage them.
            Self::VpcCni
            | Self::Trunk
            | Self::Branch
            | Self::Fargate
            | Self::Ecs
            | Self::Opensearch
            | Self::Redshift
            | Self::Dms
            | Self::Glue
            | Self::ApiGateway
            | Self::GlobalAccelerator
            | Self::Cloudfront
            | Self::Agentcore
            | Self::Firehose
            | Self::ServiceEndpoint
            | Self::Cilium
            | Self::AutoMode
            | Self::Instance
            | Self::Unknown => &[],
        }
    }

    pub fn holds_data(self) -> bool {
        use OwnerKind::*;
        matches!(
            self,
            Rds | Elasticache | Fsx | Opensearch | Msk | Redshift | Directory | Sagemaker | Mq | Firehose
        )
    }

    /// Telling these apart, or naming them, takes a lookup of endpoints.
    pub fn needs_endpoints(self) -> bool {
        matches!(
            self,
            Self::VpcEndpoint | Self::Guardduty | Self::ServiceEndpoint | Self::NetworkFirewall | Self::InstanceConnect
        )
    }

    /// Terraform removes these only after a hook returns, so a hook that waited would never return.
    pub fn goes_after_hooks(self, detached: bool) -> bool {
        match self {
            Self::NatGateway | Self::TransitGateway | Self::Resolver | Self::ClientVpn => true,
            Self::Lambda | Self::Rds | Self::Dms => detached,
            _ => self.needs_endpoints(),
        }
    }
}
