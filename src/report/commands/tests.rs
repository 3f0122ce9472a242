//! What the printed lines are.

use std::collections::BTreeSet;

use clap::ValueEnum;
use unmoor_core::eni_owner::{Owner, OwnerKind};
use unmoor_core::guard::{Condition, Ground, Guard, Mandate, Objection, Ruling};
use unmoor_core::kinds::dns_record::{self, DnsRecord};
use unmoor_core::kinds::eni::Eni;
use unmoor_core::kinds::vpc::{Endpoint, Endpoints, InstanceConnectEndpoint};
use unmoor_core::remedy::{Remedy, StateChange, Subcommand};
use unmoor_core::terraform::Engine;

use super::Speller;
use crate::gateways::shell::Shell;

fn speller() -> Speller {
    let shell = Shell {
        region: "eu-west-1".into(),
        profile: Some("ops".into()),
        endpoint_url: None,
        role_arn: Some("arn:role".into()),
    };
    Speller::new(&shell, &["shop/web".to_owned()].into_iter().collect())
}

fn judge(remedy: Remedy) -> Ruling {
    Guard::without_snapshot(Mandate::Advice {
        doomed: ["prod".to_owned()].into(),
    })
    .judge(remedy)
}

#[test]
fn every_run_of_unmoor_carries_the_place_the_role_and_keep() {
    let (cluster, vpc_id) = (|| "prod".to_owned(), || "vpc-1".to_owned());
    for subcommand in [
        Subcommand::Sweep {
            cluster: cluster(),
            vpc_id: vpc_id(),
            also: vec![dns_record::ALSO],
        },
        Subcommand::Cleanup {
            cluster: cluster(),
            vpc_id: vpc_id(),
            also: vec!["volumes".into()],
        },
        Subcommand::PreDestroy {
            cluster: cluster(),
            vpc_id: vpc_id(),
            strip_finalizers: true,
        },
        Subcommand::Orphans {
            cluster: cluster(),
            also: Vec::new(),
        },
        Subcommand::DeleteLeakedEnis {
            subnet_id: "subnet-1".into(),
        },
    ] {
        let command = speller().offer(&judge(Remedy::Run(subcommand))).unwrap();
        assert!(command.contains("run: unmoor "), "{command}");
        assert!(
            command.ends_with(" --region eu-west-1 --profile ops --role-arn arn:role --keep shop/web"),
            "{command}"
        );
    }
}

#[test]
fn only_what_the_guard_allows_stands_bare() {
    let refresh = || Remedy::Terraform(Engine::Tofu, StateChange::Refresh);
    let forbidden = Ruling::Forbidden(
        refresh(),
        Objection {
            about: String::new(),
            ground: Ground::KeepTag,
        },
    );
    assert_eq!(speller().offer(&forbidden), None);
    for (ruling, line) in [
        (judge(refresh()), "tofu apply -refresh-only"),
        (
            Ruling::OnlyIf(refresh(), Condition::Incomplete),
            "# tofu apply -refresh-only",
        ),
        (
            Ruling::OnlyIf(refresh(), Condition::InCluster("a\nb".into())),
            "# in cluster ab: tofu apply -refresh-only",
        ),
        (
            forbidden,
            "# it is tagged unmoor/keep; only if that no longer holds: tofu apply -refresh-only",
        ),
    ] {
        assert_eq!(speller().lines(&ruling), [line]);
    }
}

#[test]
fn a_value_stays_one_word() {
    let words = shlex::split(&speller().aws("x --name {}", &["a'; $(reboot) {}\n"])).unwrap();
    assert_eq!(
        words,
        [
            "aws",
            "x",
            "--name",
            "a'; $(reboot) {}",
            "--region",
            "eu-west-1",
            "--profile",
            "ops"
        ]
    );
}

#[test]
fn a_record_is_selected_by_its_name_type_and_set_alone() {
    let record = DnsRecord {
        zone_id: "Z1".into(),
        name: "*.example.com".into(),
        record_type: "A".into(),
        set_identifier: Some("a`b $(c)".into()),
        ..DnsRecord::default()
    };

    let command = speller().offer(&judge(Remedy::DeleteDnsRecords(vec![record]))).unwrap();

    let (change, listing) = command.split_once(" --change-batch \"$(").unwrap();
    assert!(change.contains("run: aws route53 change-resource-record-sets --hosted-zone-id Z1 "));
    let words = shlex::split(listing.strip_suffix(")\"").unwrap()).unwrap();
    let selection = r#"[?(Name==`"\\052.example.com."` && Type==`"A"` && SetIdentifier==`"a\u0060b $(c)"`)]"#;
    assert!(words.iter().any(|word| word.contains(selection)), "{words:?}");
}

const MSK: &str = "arn:aws:kafka:eu-west-1:111111111111:cluster/events/0a1b-2";
const FIREWALL: &str = "arn:aws:network-firewall:eu-west-1:111111111111:firewall/edge";
const OF_PODS: [(&str, &str); 2] = [
    ("kubernetes.io/cluster/prod", "owned"),
    ("eks:eni:owner", "eks-vpc-resource-controller"),
];
const OF_AUTO_MODE: [(&str, &str); 2] = [
    ("eks:eks-cluster-name", "prod"),
    ("eks:kubernetes-cni-node-name", "node"),
];

fn typed(interface_type: &str, description: &str) -> Eni {
    Eni {
        id: "eni-1".into(),
        account: "111111111111".into(),
        interface_type: interface_type.into(),
        description: description.into(),
        ..Eni::default()
    }
}

fn plain(description: &str) -> Eni {
    typed("interface", description)
}

fn managed(description: &str) -> Eni {
    Eni {
        requester_managed: true,
        ..plain(description)
    }
}

fn requested_by(requester: &str, description: &str) -> Eni {
    Eni {
        requester: requester.into(),
        ..plain(description)
    }
}

fn tagged(eni: Eni, tags: &[(&str, &str)]) -> Eni {
    Eni {
        tags: tags.iter().copied().collect(),
        ..eni
    }
}

fn endpoints() -> Endpoints {
    let endpoint = |id: &str, service: &str| Endpoint {
        id: id.into(),
        service: service.into(),
        ..Endpoint::default()
    };
    Endpoints {
        vpc: vec![
            endpoint("vpce-1", "com.amazonaws.eu-west-1.sts"),
            endpoint("vpce-2", "com.amazonaws.eu-west-1.guardduty-data"),
            Endpoint {
                tags: [("Firewall", FIREWALL)].into_iter().collect(),
                ..endpoint("vpce-3", "vpce-svc")
            },
            Endpoint {
                requester_managed: true,
                ..endpoint("vpce-4", "com.amazonaws.eu-west-1.transfer.server.c-0001")
            },
        ],
        instance_connect: vec![InstanceConnectEndpoint {
            id: "eice-1".into(),
            eni_ids: vec!["eni-1".into()],
        }],
    }
}

/// Each: the kind, the owner's ID if its ENI tells one, the ENI, and the AWS CLI's command.
#[rustfmt::skip]
fn owners() -> Vec<(&'static str, &'static str, Eni, &'static str)> {
    vec![
        ("alb", "app/web/1", managed("ELB app/web/1"),
            "elbv2 delete-load-balancer --load-balancer-arn \
             arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/app/web/1"),
        ("nlb", "net/api/1", typed("network_load_balancer", "ELB net/api/1"),
            "elbv2 delete-load-balancer --load-balancer-arn \
             arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/net/api/1"),
        ("gwlb", "gwy/ids/1", typed("gateway_load_balancer", "ELB gwy/ids/1"),
            "elbv2 delete-load-balancer --load-balancer-arn \
             arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/gwy/ids/1"),
        ("classic-lb", "old", managed("ELB old"), "elb delete-load-balancer --load-balancer-name old"),
        ("nat-gateway", "nat-1", typed("nat_gateway", "Interface for NAT Gateway nat-1"),
            "ec2 delete-nat-gateway --nat-gateway-id nat-1"),
        ("vpc-endpoint", "vpce-1", typed("vpc_endpoint", "VPC Endpoint Interface vpce-1"),
            "ec2 delete-vpc-endpoints --vpc-endpoint-ids vpce-1"),
        ("guardduty", "vpce-2", typed("vpc_endpoint", "VPC Endpoint Interface vpce-2"),
            "ec2 delete-vpc-endpoints --vpc-endpoint-ids vpce-2"),
        ("network-firewall", FIREWALL, typed("gateway_load_balancer_endpoint", "VPC Endpoint Interface vpce-3"),
            "network-firewall delete-firewall --firewall-arn \
             arn:aws:network-firewall:eu-west-1:111111111111:firewall/edge"),
        ("service-endpoint", "vpce-4", typed("vpc_endpoint", "VPC Endpoint Interface vpce-4"),
            "ec2 describe-vpc-endpoints --vpc-endpoint-ids vpce-4"),
        ("instance-connect", "eice-1", typed("ec2_instance_connect_endpoint", ""),
            "ec2 delete-instance-connect-endpoint --instance-connect-endpoint-id eice-1"),
        ("eks", "prod", managed("Amazon EKS prod"), "eks delete-cluster --name prod"),
        ("instance", "i-1", Eni { instance_id: Some("i-1".into()), ..plain("") },
            "ec2 terminate-instances --instance-ids i-1"),
        ("lambda", "my-fn", typed("lambda", "AWS Lambda VPC ENI-my-fn-01234567-89ab-cdef-0123-456789abcdef"),
            "lambda delete-function --function-name my-fn"),
        ("vpc-cni", "i-0123abcd", plain("aws-K8S-i-0123abcd"),
            "ec2 delete-network-interface --network-interface-id eni-1"),
        ("trunk", "prod", tagged(typed("trunk", "aws-k8s-trunk-eni"), &OF_PODS),
            "ec2 delete-network-interface --network-interface-id eni-1"),
        ("branch", "prod", tagged(typed("branch", "aws-k8s-branch-eni"), &OF_PODS),
            "ec2 delete-network-interface --network-interface-id eni-1"),
        ("fargate", "", managed("fargate-ip-10-0-128-9.eu-west-1.compute.internal"),
            "eks delete-fargate-profile --cluster-name CLUSTER --fargate-profile-name NAME"),
        ("ecs", "arn:aws:ecs:eu-west-1:111111111111:attachment/0a1b",
            managed("arn:aws:ecs:eu-west-1:111111111111:attachment/0a1b"),
            "ecs stop-task --cluster CLUSTER --task TASK"),
        ("rds", "", requested_by("amazon-rds", "RDSNetworkInterface"),
            "rds delete-db-instance --db-instance-identifier NAME"),
        ("rds", "orders", managed("Network interface for DBProxy orders"),
            "rds delete-db-proxy --db-proxy-name orders"),
        ("elasticache", "cache-1", requested_by("amazon-elasticache", "ElastiCache cache-1"),
            "elasticache delete-cache-cluster --cache-cluster-id cache-1"),
        ("elasticache", "cache-2", requested_by("amazon-elasticache", "ElastiCache+cache-2"),
            "elasticache delete-cache-cluster --cache-cluster-id cache-2"),
        ("efs", "fsmt-0e4f", typed("efs", "EFS mount target for fs-0a1b (fsmt-0e4f)"),
            "efs delete-mount-target --mount-target-id fsmt-0e4f"),
        ("fsx", "fs-0f1e", managed("[Do not detach or untag] Amazon FSx network interface for fs-0f1e"),
            "fsx delete-file-system --file-system-id fs-0f1e"),
        ("opensearch", "logs", requested_by("amazon-elasticsearch", "ES logs"),
            "opensearch delete-domain --domain-name logs"),
        ("opensearch", "fargate-logs", requested_by("amazon-elasticsearch", "ES fargate-logs"),
            "opensearch delete-domain --domain-name fargate-logs"),
        ("msk", MSK, plain(&format!("DO NOT DELETE - Amazon MSK network interface for cluster {MSK}.")),
            "kafka delete-cluster --cluster-arn arn:aws:kafka:eu-west-1:111111111111:cluster/events/0a1b-2"),
        ("redshift", "", requested_by("amazon-redshift", "RedshiftNetworkInterface"),
            "redshift delete-cluster --cluster-identifier NAME"),
        ("transit-gateway", "tgw-attach-0a1b",
            typed("transit_gateway", "Network Interface for Transit Gateway Attachment tgw-attach-0a1b"),
            "ec2 delete-transit-gateway-vpc-attachment --transit-gateway-attachment-id tgw-attach-0a1b"),
        ("resolver", "rslvr-in-0a1b", plain("Route 53 Resolver: rslvr-in-0a1b:rni-0c2d"),
            "route53resolver delete-resolver-endpoint --resolver-endpoint-id rslvr-in-0a1b"),
        ("client-vpn", "cvpn-endpoint-0a1b", plain("ClientVPN Endpoint resource. EndpointID: cvpn-endpoint-0a1b"),
            "ec2 disassociate-client-vpn-target-network --client-vpn-endpoint-id cvpn-endpoint-0a1b"),
        ("directory", "d-9067012345", managed("AWS created network interface for directory d-9067012345"),
            "ds delete-directory --directory-id d-9067012345"),
        ("dms", "", plain("DMSNetworkInterface"), "dms delete-replication-instance --replication-instance-arn ARN"),
        ("glue", "arn:aws:iam::111111111111:role/etl",
            plain("Attached to Glue using role: arn:aws:iam::111111111111:role/etl"),
            "glue batch-stop-job-run --job-name NAME --job-run-ids RUN"),
        ("sagemaker", "d-abc123", plain("[DO NOT DELETE] ENI managed by SageMaker for Studio Domain(d-abc123)"),
            "sagemaker delete-domain --domain-id d-abc123"),
        ("sagemaker", "", plain("[Do not delete] Network Interface created for SageMaker Notebook Instance"),
            "sagemaker delete-notebook-instance --notebook-instance-name NAME"),
        ("api-gateway", "", typed("api_gateway_managed", "ENI managed by APIGateway"),
            "apigatewayv2 delete-vpc-link --vpc-link-id ID"),
        ("global-accelerator", "", typed("global_accelerator_managed", ""),
            "globalaccelerator delete-endpoint-group --endpoint-group-arn ARN"),
        ("prometheus", "", tagged(managed(""), &[("AMPAgentlessScraper", "")]), "amp delete-scraper --scraper-id ID"),
        ("cloudfront", "", typed("cloudfront_managed", ""), "cloudfront delete-vpc-origin --id ID --if-match ETAG"),
        ("agentcore", "", typed("agentic_ai", ""),
            "bedrock-agentcore-control delete-agent-runtime --agent-runtime-id ID"),
        ("mq", "b-0a1b", managed("Amazon MQ network interface for broker b-0a1b"),
            "mq delete-broker --broker-id b-0a1b"),
        ("firehose", "clicks", plain("Amazon Kinesis Firehose - 111111111111:clicks:1700000000000."),
            "firehose delete-delivery-stream --delivery-stream-name clicks"),
        ("cilium", "i-0123abcd", plain("Cilium-CNI (i-0123abcd)"),
            "ec2 delete-network-interface --network-interface-id eni-1"),
        ("auto-mode", "", tagged(plain(""), &OF_AUTO_MODE),
            "ec2 delete-network-interface --network-interface-id eni-1"),
        ("unknown", "", plain("made by hand"), "ec2 delete-network-interface --network-interface-id eni-1"),
    ]
}

#[test]
fn every_owner_is_named_with_its_id_and_its_removal() {
    let mut kinds = BTreeSet::new();
    for (kind, id, eni, command) in owners() {
        let owner = Owner::of(&eni, &endpoints());
        let remedies = Remedy::for_owner(&owner, &[&eni], "eu-west-1").into_iter();
        let lines: Vec<String> = remedies.flat_map(|remedy| speller().lines(&judge(remedy))).collect();

        assert_eq!(owner.kind.name(), kind);
        assert_eq!(serde_json::json!(owner.kind), kind);
        assert_eq!(owner.id.as_deref().unwrap_or_default(), id, "{kind}");
        let last = lines.last().unwrap();
        assert!(last.contains(&format!("aws {command} --")), "{kind}: {lines:?}");
        kinds.insert(owner.kind);
    }
    assert_eq!(Vec::from_iter(kinds), OwnerKind::value_variants());
}
