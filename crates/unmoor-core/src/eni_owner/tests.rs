//! An ENI of every owner: whose it is, what removes it, and whether eni-wait waits for it.

use std::collections::BTreeSet;

use clap::ValueEnum;

use super::Owner;
use super::OwnerKind::{self, *};
use crate::eni_wait::EniWait;
use crate::guard::Keep;
use crate::kinds::eni::Eni;
use crate::kinds::vpc::{Endpoint, Endpoints, InstanceConnectEndpoint, PartKind};
use crate::remedy::Remedy;

pub const ACCOUNT: &str = "111111111111";
pub const REGION: &str = "eu-west-1";
pub const ENI: &str = "eni-1";

const UUID: &str = "01234567-89ab-cdef-0123-456789abcdef";
const ECS_ATTACHMENT: &str = "arn:aws:ecs:eu-west-1:111111111111:attachment/01234567-89ab-cdef-0123-456789abcdef";
const MSK_CLUSTER: &str = "arn:aws:kafka:eu-west-1:111111111111:cluster/events/01234567-89ab-cdef-0123-456789abcdef-2";
const FIREWALL: &str = "arn:aws:network-firewall:eu-west-1:111111111111:firewall/edge";
const GLUE_ROLE: &str = "arn:aws:iam::111111111111:role/etl";

/// An attached ENI, and the owner that must be read from it.
pub struct Case {
    pub kind: OwnerKind,
    pub id: Option<&'static str>,
    pub eni: Eni,
}

impl Case {
    pub fn owner(&self) -> Owner {
        Owner::of(&self.eni, &endpoints())
    }

    fn remedies(&self) -> Vec<Remedy> {
        Remedy::for_owner(&self.owner(), &[&self.eni], REGION)
    }
}

fn named(kind: OwnerKind, id: &'static str, eni: Eni) -> Case {
    Case {
        kind,
        id: Some(id),
        eni,
    }
}

fn unnamed(kind: OwnerKind, eni: Eni) -> Case {
    Case { kind, id: None, eni }
}

pub fn typed(interface_type: &str, description: &str) -> Eni {
    Eni {
        id: ENI.into(),
        account: ACCOUNT.into(),
        interface_type: interface_type.into(),
        description: description.into(),
        ..Eni::default()
    }
}

pub fn plain(description: &str) -> Eni {
    typed("interface", description)
}

pub fn managed(description: &str) -> Eni {
    Eni {
        requester_managed: true,
        ..plain(description)
    }
}

pub fn requested_by(requester: &str, description: &str) -> Eni {
    Eni {
        requester: requester.into(),
        ..plain(description)
    }
}

pub fn tagged(eni: Eni, tags: &[(&str, &str)]) -> Eni {
    Eni {
        tags: tags.iter().copied().collect(),
        ..eni
    }
}

pub fn detached(eni: Eni) -> Eni {
    Eni { detached: true, ..eni }
}

pub fn endpoints() -> Endpoints {
    let endpoint = |id: &str, service: &str| Endpoint {
        id: id.into(),
        service: service.into(),
        ..Endpoint::default()
    };
    let firewall = Endpoint {
        tags: [("Firewall", FIREWALL)].into_iter().collect(),
        ..endpoint("vpce-3", "vpce-svc")
    };
    Endpoints {
        vpc: vec![
            endpoint("vpce-1", "com.amazonaws.eu-west-1.sts"),
            endpoint("vpce-2", "com.amazonaws.eu-west-1.guardduty-data"),
            firewall,
            Endpoint {
                requester_managed: true,
                ..endpoint("vpce-4", "com.amazonaws.eu-west-1.transfer.server.c-0001")
            },
        ],
        instance_connect: vec![InstanceConnectEndpoint {
            id: "eice-1".into(),
            eni_ids: vec![ENI.into()],
        }],
    }
}

/// Owners that unmoor knows only by their ENIs.
pub fn services() -> Vec<Case> {
    let msk = format!("DO NOT DELETE - Amazon MSK network interface for cluster {MSK_CLUSTER}.");
    let transit = "Network Interface for Transit Gateway Attachment tgw-attach-0a1b";
    vec![
        named(
            Lambda,
            "my-fn",
            typed("lambda", &format!("AWS Lambda VPC ENI-my-fn-{UUID}")),
        ),
        unnamed(
            Fargate,
            managed("fargate-ip-10-0-128-9.ap-northeast-2.compute.internal"),
        ),
        named(Ecs, ECS_ATTACHMENT, managed(ECS_ATTACHMENT)),
        unnamed(Rds, requested_by("amazon-rds", "RDSNetworkInterface")),
        named(Rds, "orders", managed("Network interface for DBProxy orders")),
        named(
            Elasticache,
            "cache-1",
            requested_by("amazon-elasticache", "ElastiCache cache-1"),
        ),
        named(
            Elasticache,
            "cache-2",
            requested_by("amazon-elasticache", "ElastiCache+cache-2"),
        ),
        named(
            Efs,
            "fsmt-0e4f",
            typed("efs", "EFS mount target for fs-0a1b (fsmt-0e4f)"),
        ),
        named(Efs, "fsmt-0e4f", managed("EFS mount target for fs-0a1b (fsmt-0e4f)")),
        named(
            Fsx,
            "fs-0f1e",
            managed("[Do not detach or untag] Amazon FSx network interface for fs-0f1e"),
        ),
        named(Opensearch, "logs", requested_by("amazon-elasticsearch", "ES logs")),
        named(
            Opensearch,
            "fargate-logs",
            requested_by("amazon-elasticsearch", "ES fargate-logs"),
        ),
        named(Msk, MSK_CLUSTER, plain(&msk)),
        unnamed(Redshift, requested_by("amazon-redshift", "RedshiftNetworkInterface")),
        named(TransitGateway, "tgw-attach-0a1b", typed("transit_gateway", transit)),
        named(
            Resolver,
            "rslvr-in-0a1b",
            plain("Route 53 Resolver: rslvr-in-0a1b:rni-0c2d"),
        ),
        named(
            ClientVpn,
            "cvpn-endpoint-0a1b",
            plain("ClientVPN Endpoint resource. EndpointID: cvpn-endpoint-0a1b"),
        ),
        named(
            Directory,
            "d-9067012345",
            managed("AWS created network interface for directory d-9067012345"),
        ),
        unnamed(Dms, plain("DMSNetworkInterface")),
        named(
            Glue,
            GLUE_ROLE,
            plain(&format!("Attached to Glue using role: {GLUE_ROLE}")),
        ),
        named(
            Sagemaker,
            "d-abc123",
            plain("[DO NOT DELETE] ENI managed by SageMaker for Studio Domain(d-abc123)"),
        ),
        unnamed(
            Sagemaker,
            plain("[Do not delete] Network Interface created for SageMaker Notebook Instance"),
        ),
        unnamed(ApiGateway, typed("api_gateway_managed", "ENI managed by APIGateway")),
        unnamed(GlobalAccelerator, typed("global_accelerator_managed", "")),
        unnamed(Prometheus, tagged(managed(""), &[("AMPAgentlessScraper", "")])),
        named(
            NetworkFirewall,
            FIREWALL,
            typed("gateway_load_balancer_endpoint", "VPC Endpoint Interface vpce-3"),
        ),
        unnamed(Cloudfront, typed("cloudfront_managed", "")),
        unnamed(Agentcore, typed("agentic_ai", "")),
        named(Mq, "b-0a1b", managed("Amazon MQ network interface for broker b-0a1b")),
        named(
            Firehose,
            "clicks",
            plain("Amazon Kinesis Firehose - 111111111111:clicks:1700000000000."),
        ),
        named(
            ServiceEndpoint,
            "vpce-4",
            typed("vpc_endpoint", "VPC Endpoint Interface vpce-4"),
        ),
        named(InstanceConnect, "eice-1", typed("ec2_instance_connect_endpoint", "")),
    ]
}

/// ENIs that no owner will remove.
pub fn ownerless() -> Vec<Case> {
    let of_pods = [
        ("kubernetes.io/cluster/prod", "owned"),
        ("eks:eni:owner", "eks-vpc-resource-controller"),
    ];
    let of_cilium = [("io.cilium/cilium-managed", "true")];
    let of_auto_mode = [
        ("eks:eks-cluster-name", "prod"),
        ("eks:kubernetes-cni-node-name", "node"),
    ];
    vec![
        named(VpcCni, "i-0123456789abcdef0", plain("aws-K8S-i-0123456789abcdef0")),
        named(Trunk, "prod", tagged(typed("trunk", "aws-k8s-trunk-eni"), &of_pods)),
        named(Branch, "prod", tagged(typed("branch", "aws-k8s-branch-eni"), &of_pods)),
        named(
            Cilium,
            "i-0fedcba9876543210",
            tagged(plain("Cilium-CNI (i-0fedcba9876543210)"), &of_cilium),
        ),
        unnamed(
            AutoMode,
            Eni {
                operator_managed: true,
                ..tagged(plain(""), &of_auto_mode)
            },
        ),
        unnamed(Unknown, plain("made by hand")),
    ]
}

/// Owners that unmoor reads for themselves, each with what removes it.
pub fn resources() -> Vec<(Case, Remedy)> {
    let delete_balancer = |path: &str| Remedy::DeleteLoadBalancer {
        id: balancer_arn(path),
        unprotect: false,
    };
    vec![
        (
            named(Alb, "app/web/1", managed("ELB app/web/1")),
            delete_balancer("app/web/1"),
        ),
        (
            named(Nlb, "net/api/1", typed("network_load_balancer", "ELB net/api/1")),
            delete_balancer("net/api/1"),
        ),
        (
            named(Gwlb, "gwy/ids/1", typed("gateway_load_balancer", "ELB gwy/ids/1")),
            delete_balancer("gwy/ids/1"),
        ),
        (
            named(ClassicLb, "old", managed("ELB old")),
            Remedy::DeleteLoadBalancer {
                id: "old".into(),
                unprotect: false,
            },
        ),
        (
            named(
                NatGateway,
                "nat-1",
                typed("nat_gateway", "Interface for NAT Gateway nat-1"),
            ),
            Remedy::DeletePart {
                kind: PartKind::NatGateway,
                id: "nat-1".into(),
            },
        ),
        (
            named(
                VpcEndpoint,
                "vpce-1",
                typed("vpc_endpoint", "VPC Endpoint Interface vpce-1"),
            ),
            Remedy::DeleteEndpoint("vpce-1".into()),
        ),
        (
            named(
                Guardduty,
                "vpce-2",
                typed("vpc_endpoint", "VPC Endpoint Interface vpce-2"),
            ),
            Remedy::DeleteEndpoint("vpce-2".into()),
        ),
        (
            named(Eks, "prod", managed("Amazon EKS prod")),
            Remedy::DeleteCluster("prod".into()),
        ),
        (
            named(
                Instance,
                "i-1",
                Eni {
                    instance_id: Some("i-1".into()),
                    ..plain("")
                },
            ),
            Remedy::TerminateInstance("i-1".into()),
        ),
    ]
}

pub fn balancer_arn(path: &str) -> String {
    format!("arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT}:loadbalancer/{path}")
}

fn all_cases() -> Vec<Case> {
    let resources = resources().into_iter().map(|(case, _)| case);
    resources.chain(services()).chain(ownerless()).collect()
}

#[test]
fn the_table_has_every_kind() {
    let kinds: BTreeSet<OwnerKind> = all_cases().iter().map(|case| case.kind).collect();

    assert_eq!(Vec::from_iter(kinds), OwnerKind::value_variants());
}

#[test]
fn every_owner_is_read_with_its_id() {
    for case in all_cases() {
        let owner = case.owner();

        assert_eq!(
            (owner.kind, owner.id.as_deref()),
            (case.kind, case.id),
            "{:?}",
            case.eni
        );
    }
}

#[test]
fn a_mount_target_names_its_file_system_with_or_without_its_own_type() {
    let description = "EFS mount target for fs-0a1b (fsmt-0e4f)";
    for eni in [typed("efs", description), managed(description)] {
        assert_eq!(Owner::roughly(&eni).parent.as_deref(), Some("fs-0a1b"), "{eni:?}");
    }
}

#[test]
fn every_owner_has_its_remedy() {
    for (case, remedy) in resources() {
        assert_eq!(case.remedies(), [remedy]);
    }
    for case in services() {
        assert_eq!(case.remedies(), [Remedy::DeleteEniOwner(case.owner())]);
    }
    for case in ownerless() {
        assert_eq!(case.remedies(), [Remedy::DeleteEni(ENI.into())], "{:?}", case.kind);
    }
}

#[test]
fn what_terraform_deletes_after_the_hook_is_not_waited_for() {
    let deleted_later = [
        NatGateway,
        VpcEndpoint,
        ServiceEndpoint,
        Guardduty,
        TransitGateway,
        Resolver,
        NetworkFirewall,
        ClientVpn,
        InstanceConnect,
    ];
    for case in all_cases() {
        let is_waited_for = EniWait::default().waits_for(&case.eni, &endpoints());

        assert_eq!(is_waited_for, !deleted_later.contains(&case.kind), "{:?}", case.kind);
    }
}

#[test]
fn detached_enis_that_the_provider_clears_are_not_waited_for() {
    for case in services()
        .into_iter()
        .filter(|case| [Lambda, Rds, Dms].contains(&case.kind))
    {
        let eni = detached(case.eni);

        assert!(!EniWait::default().waits_for(&eni, &endpoints()), "{eni:?}");
    }
}

#[test]
fn ignore_and_wait_for_change_what_is_waited_for() {
    let wait = EniWait::new(vec![Alb], vec![NatGateway], Keep::default());

    assert!(!wait.waits_for(&managed("ELB app/web/1"), &endpoints()));
    assert!(wait.waits_for(&typed("nat_gateway", "Interface for NAT Gateway nat-1"), &endpoints()));
}

#[test]
fn an_eni_that_only_poses_as_an_owner_is_waited_for() {
    for description in [
        "Interface for NAT Gateway nat-0123456789abcdef0",
        "ELB app/web/0123456789abcdef",
    ] {
        let eni = detached(plain(description));

        assert_eq!(Owner::roughly(&eni).kind, Unknown, "{description}");
        assert!(EniWait::default().waits_for(&eni, &endpoints()), "{description}");
    }
}
