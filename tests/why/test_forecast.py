"""`unmoor why --state FILE`: its reads, formats and snapshots.

The core's tests have its decisions, and tests/stacks holds it to real destroys.
"""

import json

import pytest

from rig import manual
from rig.aws import ACCOUNT_ID, REGION
from rig.beyond import Beyond, Zone, dns_name
from rig.kube import objects
from rig.kube.objects import NODE_CLASS_FINALIZER
from rig.waiting import eventually
from why.scenes import SECRET, boxed

HOOK = "terraform_data.cleanup"
ZONE = "aws_route53_zone.shop"
NETWORK = ["aws_vpc.this", "aws_subnet.a", "aws_subnet.b", "aws_security_group.node"]


def resource(address, id, dependencies=(), **attributes):
    type, name = address.split(".")
    instance = {"attributes": {"id": id, **attributes}, "dependencies": list(dependencies)}
    return {"mode": "managed", "type": type, "name": name, "instances": [instance]}


@pytest.fixture
def zone(aws):
    return Zone.create(aws, "shop.test")


@pytest.fixture
def balancer(aws, net, left, zone):
    aws.seed.cluster("prod", net.subnets)
    aws.seed.node_group("prod", "main", net.subnets)
    made = left.ingress("shop/web")
    zone.alias("www.shop.test", dns_name(aws, made))
    zone.ownership("a-www.shop.test")
    return made.load_balancer


@pytest.fixture
def state(net, left, zone, balancer, tmp_path):
    """Writes the state of a stack whose destroy finishes, unless told otherwise."""

    def write(network=(*NETWORK, ZONE), account=ACCOUNT_ID, more=(), **inputs):
        request = {
            "hook": "eks-cleanup",
            "enabled": True,
            "region": REGION,
            "account_id": account,
            "vpc_id": net.vpc,
            "also": ["dns-records"],
            "external_id": SECRET,
            **inputs,
        }
        vpc_arn = f"arn:aws:ec2:{REGION}:{account}:vpc/{net.vpc}"
        resources = [
            resource("aws_vpc.this", net.vpc, arn=vpc_arn),
            resource("aws_subnet.a", net.subnets[0], ["aws_vpc.this"]),
            resource("aws_subnet.b", net.subnets[1], ["aws_vpc.this"]),
            resource("aws_security_group.node", left.node_security_group, ["aws_vpc.this"]),
            resource("aws_eks_cluster.this", "prod", NETWORK),
            resource("aws_eks_node_group.main", "prod:main", [*NETWORK, "aws_eks_cluster.this"]),
            resource(ZONE, zone.id),
            resource("random_string.token", SECRET),
            resource(HOOK, "1", network, input={"value": request}),
            *more,
        ]
        path = tmp_path / "terraform.tfstate"
        path.write_text(json.dumps({"version": 4, "resources": resources}))
        return path

    return write


def test_it_needs_only_whys_policy_and_no_denied_read_passes_for_clear(
    aws, ask, run, state, balancer
):
    path = state()
    aws.enforce_policy(run("unmoor", "policy", "why").expect(0).json)

    forecast = ask("--state", path, "--json").expect(0).json

    (stranger,) = [each for each in forecast["strangers"] if each["id"] == balancer]
    assert (stranger["fate"], stranger["by"]) == ("removed", HOOK)
    assert "aws_subnet.a" in stranger["holds"]
    for action in {call.action for call in aws.helper_calls()} - {"sts:GetCallerIdentity"}:
        denial = aws.faults.deny(action)
        assert action in ask("--state", path).expect(1).stdout
        denial.remove()


def test_a_scheduled_job_gets_markdown_whatever_its_stdin_and_region(run, state, tmp_path):
    state(network=NETWORK)
    by_hand, scheduled = manual.blocks("docs/forecast.md", "sh")
    open_pipe = "mkfifo pipe; exec 0<>pipe; "
    elsewhere = {"AWS_REGION": "us-east-1"}

    text = run("sh", "-c", by_hand, cwd=tmp_path).expect(3).stdout
    run("sh", "-c", open_pipe + scheduled, env=elsewhere, cwd=tmp_path, timeout=60).expect(3)

    assert f"Add {ZONE} to the cleanup block's network" in text
    page = (tmp_path / "forecast.md").read_text()
    assert page.startswith("## The destroy will not finish\n")
    assert r"- dns record www.shop.test A holds aws\_route53\_zone.shop" in page


def test_a_snapshot_replays_it_and_holds_no_secret(aws, ask, state, tmp_path):
    saved = tmp_path / "snapshot.json"
    live = ask("--state", state(network=NETWORK), "--snapshot", saved).expect(3)
    calls = len(aws.calls)

    assert ask("--from-snapshot", saved).expect(3).stdout == live.stdout
    ask("--from-snapshot", saved, "--state", state()).expect(0)
    assert "no chart" in ask("--state", state(), "--format", "mermaid").expect(2).stderr

    assert len(aws.calls) == calls
    assert SECRET not in saved.read_text() + live.output


def test_a_state_of_another_account_is_never_clear(ask, state):
    result = ask("--state", state(account="210987654321"))

    assert result.code in (1, 3), result
    assert "account 210987654321" in result.stdout


def test_a_log_beside_the_state_is_still_explained(why, net, state):
    log = boxed(f"Error: deleting EC2 Subnet ({net.subnets[0]}): DependencyViolation")

    why("-", "--state", state(), stdin=log).shows("aws_subnet.a", "Ingress shop/web")


def test_a_misspelt_entry_of_keep_is_looked_for_among_all_that_also_deletes(aws, ask, run, state):
    Beyond(aws, "prod").log_group()
    Zone.create(aws, "other.test").plain("www.other.test", "A", "192.0.2.1")
    also = ["dns-records", "log-groups", "launch-templates", "instance-profiles"]
    aws.enforce_policy(run("unmoor", "policy", "why").expect(0).json)

    ask("--state", state(also=also, keep=["/aws/eks/prod/cluster", "www.other.test"])).expect(0)
    text = ask("--state", state(also=also, keep=["/aws/eks/prod/clsuter"])).expect(3).stdout

    assert "it refuses log group /aws/eks/prod/cluster" in text


def test_it_finds_what_is_stuck_in_a_release_or_a_namespace(aws, ask, run, state, kube):
    kube.serve("prod")
    in_cluster = ["aws_eks_cluster.this"]
    release = resource("helm_release.pools", "pools", in_cluster)
    path = state(more=[release, resource("kubernetes_namespace_v1.shop", "shop", in_cluster)])
    held = {"finalizers": ["example.com/vault"]}
    released = {"annotations": {"meta.helm.sh/release-name": "pools"}}
    kube.create_terminating(objects.manifest("Secret", "blog/keys", **held))
    kube.create(objects.manifest("EC2NodeClass", "spot", [NODE_CLASS_FINALIZER], **released))
    kube.create(objects.dead_metrics_api())

    def fates():
        strangers = ask("--state", path, "--json").expect(0).json["strangers"]
        return {each["id"]: each["fate"] for each in strangers}

    eventually(lambda: fates().get("metrics.k8s.io/v1beta1") == "removed", "the API to be offered")
    assert fates()["spot"] == "removed"

    kube.create_terminating(objects.manifest("Secret", "shop/keys", **held))
    kube.create_terminating(objects.manifest("ConfigMap", "blog/sizes", **held, **released))
    text = ask("--state", path).expect(3).stdout
    assert "Secret shop/keys holds kubernetes_namespace_v1.shop" in text
    assert "ConfigMap blog/sizes holds helm_release.pools" in text

    kube.grant(run("unmoor", "policy", "why", "--rbac").expect(0).json)
    assert "RBAC does not allow listing" in ask("--state", path).expect(0).stdout
