"""What a first answer must read to be whole. The core's tests have the decisions."""

import gzip

from rig.kube import objects
from why import scenes
from why.scenes import SECRET, boxed

HERITAGE = '"heritage=external-dns,external-dns/owner=prod"'


def test_a_log_file_leads_into_the_cluster_and_to_objects_of_any_kind(
    aws, why, ask, left, kube, tmp_path
):
    kube.serve(aws.seed.cluster("prod", left.subnets))
    left.ingress("shop/web")
    kube.create_terminating(objects.ingress("shop/web", finalizers=["ingress.k8s.aws/resources"]))
    kube.create_terminating(objects.node_class("spot"))
    held = {"finalizers": ["example.com/vault"], "annotations": {"example.com/copy": SECRET}}
    kube.create_terminating(objects.manifest("Secret", "shop/keys", **held))
    kube.create(objects.manifest("ConfigMap", "shop/idle", finalizers=["example.com/idle"]))
    text = boxed(f"Error: deleting EC2 Subnet ({left.subnets[0]}): DependencyViolation")
    text += boxed("Error: uninstallation completed with 1 error(s): context deadline exceeded")
    log, packed, saved = (tmp_path / name for name in ("a,b.log", "destroy.log.gz", "saved.json"))
    log.write_text(text)
    packed.write_bytes(gzip.compress(text.encode()))

    answer = why(log, "--snapshot", saved)

    answer.shows(left.subnets[0], "ALB", "Ingress shop/web is stuck")
    answer.shows("cluster prod", "EC2NodeClass spot", "karpenter.k8s.aws/termination")
    answer.shows("cluster prod", "Secret shop/keys", "example.com/vault")
    answer.withholds("finalizers", "kubectl patch ec2nodeclasses.karpenter.k8s.aws spot")
    answer.withholds("finalizers", "kubectl patch secrets keys --namespace shop")
    answer.omits("kubectl delete", "shop/idle")
    assert (answer.unexplained, answer.not_checked, answer.live_commands) == ([], [], [])
    assert SECRET not in saved.read_text()
    assert why("--from-snapshot", saved).paths == answer.paths
    assert "unpacked" in ask(packed).expect(2).stderr


def test_a_budget_and_a_stacks_protection_are_read(aws, why, net, kube):
    kube.serve(aws.seed.cluster("prod", net.subnets))
    for name, allowed in (("db", 0), ("web", 1)):
        kube.create(objects.manifest("PodDisruptionBudget", f"shop/{name}", spec={}))
        status = {"observedGeneration": 1, "expectedPods": 2, "disruptionsAllowed": allowed}
        kube.patch("PodDisruptionBudget", f"shop/{name}", {"status": status}, subresource="status")
    tags = {"alpha.eksctl.io/cluster-name": "prod"}
    scenes.stack(aws, "eksctl-prod-cluster", tags, EnableTerminationProtection=True)

    answer = why("prod")

    answer.shows("PodDisruptionBudget shop/db", "--disable-nodegroup-eviction")
    answer.omits("shop/web")
    answer.shows("eksctl-prod-cluster", "termination protection")
    answer.withholds("termination protection", "--no-enable-termination-protection")


def test_the_printed_commands_empty_a_zone_of_what_external_dns_left(aws, why, follow, left):
    arn = left.ingress("shop/web").load_balancer
    (balancer,) = aws.elbv2.describe_load_balancers(LoadBalancerArns=[arn])["LoadBalancers"]
    gone = f"gone-1.{aws.region}.elb.amazonaws.com"
    records = [
        ("shop", "CNAME", balancer["DNSName"]),
        ("cname-shop", "TXT", HERITAGE),
        ("*.old", "CNAME", gone),
        ("cname-*.old", "TXT", HERITAGE),
        ("mail", "A", "192.0.2.25"),
    ]
    zone = scenes.hosted_zone(aws, "apps.example.com", records)

    answer = why(zone)

    answer.runs("unmoor sweep", "--also dns-records")
    condition = f"only if {gone} no longer resolves: "
    answer.withholds(condition, "route53 change-resource-record-sets")
    answer.commands = [line.removeprefix(f"# {condition}") for line in answer.commands]
    follow(answer)
    (path,) = why(zone).paths
    assert "mail.apps.example.com" in path[-1]
