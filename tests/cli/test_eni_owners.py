"""unmoor-eni-wait reads owners from AWS. Rust's tables have every owner, and its command."""

import re
from pathlib import Path

from rig.aws import ACCOUNT_ID, REGION

FIREWALL = f"arn:aws:network-firewall:{REGION}:{ACCOUNT_ID}:firewall/edge"
MODULE = Path(__file__).parents[2] / "modules/eni-wait/main.tf"


def seed_owners(aws, net):
    """One for each field and each listing that tells an owner. Returns their kinds and IDs."""
    seed, subnets = aws.seed, net.subnets
    seed.endpoint(
        net.vpc, subnets, "vpce-svc", tags={"Firewall": FIREWALL}, type="GatewayLoadBalancer"
    )
    seed.eni(subnets[0], "ES logs", attached=True, requester="amazon-elasticsearch")
    seed.eni(subnets[0], attached=True, tags={"AMPAgentlessScraper": ""})
    pod_tags = {"eks:eks-cluster-name": "prod", "eks:kubernetes-cni-node-name": "node"}
    seed.eni(subnets[0], attached=True, managed=True, tags=pod_tags)
    return {
        ("alb", seed.load_balancer("alb", subnets).partition("/")[2]),
        ("nlb", seed.load_balancer("nlb", subnets, "network").partition("/")[2]),
        ("gwlb", seed.load_balancer("gwlb", subnets, "gateway").partition("/")[2]),
        ("classic-lb", seed.classic_load_balancer("old", subnets)),
        ("nat-gateway", seed.nat_gateway(subnets[0])),
        ("vpc-endpoint", seed.endpoint(net.vpc, subnets)),
        ("guardduty", seed.endpoint(net.vpc, subnets, "guardduty-data")),
        ("network-firewall", FIREWALL),
        ("instance-connect", seed.instance_connect_endpoint(subnets[0])),
        ("eks", seed.cluster("prod", subnets)),
        ("instance", seed.instance(subnets[0])),
        ("opensearch", "logs"),
        ("prometheus", None),
        ("auto-mode", None),
    }


def look(run, net, *flags):
    return run("unmoor-eni-wait", "--vpc-id", net.vpc, "--timeout", "0", "--json", *flags)


def kinds(groups):
    return {group["kind"] for group in groups}


def test_owners_are_read_and_reported_with_their_ids_and_commands(aws, run, net):
    owners = seed_owners(aws, net)

    report = look(run, net).expect(3).json

    groups = report["blockers"] + report["not_waited_for"]
    commands = {(each["kind"], each["owner_id"]): "\n".join(each["commands"]) for each in groups}
    assert set(commands) == owners
    assert all(commands.values())
    assert "opensearch delete-domain --domain-name logs" in commands["opensearch", "logs"]
    assert sorted(eni for each in groups for eni in each["interfaces"]) == sorted(aws.eni_ids())

    listed = run("unmoor-eni-wait", "--help").expect(0).stdout.partition("Kinds:")[2]
    in_module = MODULE.read_text().partition("owner_kinds = [")[2].partition("]")[0]
    assert re.findall(r"[\w-]+", listed) == re.findall(r"[\w-]+", in_module)


def test_wait_for_and_ignore_change_what_blocks(aws, run, net):
    aws.seed.nat_gateway(net.subnets[0])
    aws.seed.load_balancer("web", net.subnets)
    neither = look(run, net, "--ignore", "alb").expect(0)
    assert kinds(neither.json["blockers"]) == set()
    assert kinds(neither.json["not_waited_for"]) == {"alb", "nat-gateway"}
    both = look(run, net, "--wait-for", "nat-gateway").expect(3)
    assert kinds(both.json["blockers"]) == {"alb", "nat-gateway"}


def test_the_printed_commands_clear_the_vpc(aws, run, net):
    aws.seed.load_balancer("web", net.subnets)
    aws.seed.eni(net.subnets[0], "$(exit 1) 'quoted'")
    blockers = look(run, net).expect(3).json["blockers"]
    commands = {each["kind"]: line for each in blockers for line in each["commands"]}

    # eni-wait has not read the load balancer's tags, which could say to keep it.
    condition, _, deletion = commands["alb"].partition(": ")
    assert condition == "# whose it is could not be checked; if nothing needs it"
    run("sh", "-ec", f"{deletion}\n{commands['unknown']}").expect(0)

    aws.settle()
    assert aws.eni_ids(net.vpc) == []
