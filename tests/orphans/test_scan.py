"""`unmoor orphans` lists what dead clusters left, and nothing else."""

import re
from collections import Counter

import pytest

from orphans.clusters import alive, beside, dead, in_own_vpc, leftovers, names, surviving
from rig.account import inventory
from rig.aws.calls import denial
from rig.aws.regions import in_region
from rig.beyond import Beyond, Zone, backdate, dns_name
from rig.leftovers import cluster_tag

HOUR = 3600
LISTINGS = [
    "cloudformation:DescribeStacks",
    "ec2:DescribeNatGateways",
    "ec2:DescribeInstances",
    "ec2:DescribeLaunchTemplates",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSecurityGroups",
    "ec2:DescribeSnapshots",
    "ec2:DescribeVolumes",
    "eks:ListClusters",
    "elasticloadbalancing:DescribeLoadBalancers",
    "elasticloadbalancing:DescribeTargetGroups",
    "iam:ListInstanceProfiles",
    "logs:DescribeLogGroups",
    "tag:GetResources",
]


def dollars(amount):
    return pytest.approx(amount, abs=0.02)


def test_dead_clusters_come_dearest_first_with_proof_age_and_cost(aws, scan):
    cheap, dear, live = in_own_vpc(aws, "a-cheap"), in_own_vpc(aws, "z-dear"), alive(aws, "prod")
    cheap.cluster_group()
    cheap.cni_eni()
    dear.cluster_group()
    alb, classic, node = dear.ingress(), dear.classic_service(), dear.karpenter_instance()
    backdate(aws, alb.load_balancer, hours=48)
    beyond = Beyond(aws, "z-dear")
    volume, logs = beyond.volume(Size=100), beyond.log_group(stored_bytes=10 * 2**30)
    Beyond(aws, "prod").log_group()
    live.karpenter_instance()
    aws.seed.load_balancer("by-hand", dear.subnets, tags=cluster_tag("z-dear"))
    aws.page_size, aws.empty_pages = 3, True

    report = scan(code=3)

    assert (report["status"], names(report)) == ("found", ["z-dear", "a-cheap"])
    assert report["doubtful"] == report["not_checked"] == []
    first, second = map(leftovers, report["clusters"])
    assert (set(first), set(second)) == (dear.doomed | {volume, logs}, cheap.doomed)
    assert all(item["proof"] for item in [*first.values(), *second.values()])
    assert (first[node]["vpc_id"], first[volume]["vpc_id"]) == (dear.vpc, None)
    assert first[alb.load_balancer]["age_seconds"] == pytest.approx(48 * HOUR, abs=HOUR / 4)
    # 730 hours of an ALB, a Classic and a t3.medium; 100 GB of gp3; 10 GB of logs.
    prices = {alb.load_balancer: 16.43, classic.name: 18.25, node: 30.37, volume: 8, logs: 0.3}
    assert {key: first[key]["monthly_usd"] for key in prices} == dollars(prices)
    assert report["monthly_usd"] == dollars(sum(prices.values()))
    assert re.match(r"\d{4}-\d\d", report["prices_date"])
    assert aws.helper_changes() == []


def test_every_kind_beyond_the_vpc_is_named_with_the_way_to_remove_it(aws, scan):
    left, beyond = dead(aws, "ci"), Beyond(aws, "ci")
    nlb, zone = left.cloud_provider_nlb(), Zone.create(aws, "example.com")
    beyond.nlb_rule(
        aws.seed.security_group(left.vpc, "nodes"), f"kubernetes.io/rule/nlb/client={nlb.name}"
    )
    zone.alias("feed.example.com", dns_name(aws, nlb))
    zone.ownership("a-feed.example.com")
    beyond.launch_template()
    beyond.instance_profile()
    beyond.log_group()
    beyond.volume(marked=True)
    retained = beyond.volume()
    only_named = [retained, beyond.snapshot(retained), beyond.certificate(), beyond.accelerator()]
    only_named.append(beyond.lattice_service(left.vpc))
    abroad = Beyond(in_region(aws, "eu-west-1"), "ci")
    abroad.accelerator()
    abroad.instance_profile()

    (cluster,) = scan(code=3)["clusters"]

    found = {key: item for key, item in leftovers(cluster).items() if key not in left.doomed}
    for key in only_named:
        item = found.pop(key)
        assert item["also"] is None and re.fullmatch("# .*aws .*", item["command"]), item
    kinds = ["launch-template", "instance-profile", "nlb-rule", "dns-record", "log-group", "volume"]
    assert Counter((item["kind"], item["also"]) for item in found.values()) == {
        (kind, f"{kind}s"): 1 for kind in kinds
    }


def test_an_unknown_price_is_not_shown_as_free(aws, run, scan):
    left = in_own_vpc(aws, "ci")
    left.cluster_group()
    node = left.karpenter_instance()
    change = {"InstanceId": node, "InstanceType": {"Value": "p5.48xlarge"}}
    aws.ec2.modify_instance_attribute(**change)

    (cluster,) = scan(code=3)["clusters"]

    assert (leftovers(cluster)[node]["monthly_usd"], cluster["unpriced"]) == (None, 1)
    assert "no known price" in run("unmoor", "orphans").expect(3).stdout


def test_an_account_with_only_live_clusters_is_clear(aws, run, scan):
    alive(aws, "prod").karpenter_instance()
    Beyond(aws, "prod").launch_template()
    aws.seed.cluster("leaving", aws.seed.network().subnets, status="DELETING")

    report = scan(code=0)

    assert (report["status"], report["clusters"], report["doubtful"]) == ("clear", [], [])


def test_text_and_markdown_give_the_cost_and_a_command_that_works(aws, run, scan):
    left, live = dead(aws, "ci-7"), alive(aws, "prod")
    command = scan(code=3)["clusters"][0]["command"]

    text = run("unmoor", "orphans").expect(3).stdout
    markdown = run("unmoor", "orphans", "--format", "markdown").expect(3).stdout

    for output in (text, markdown):
        assert "ci-7" in output
        assert "$16.43" in output
        assert "estimate" in output.lower()
        assert command in output
    assert sum(line.startswith("|") for line in markdown.splitlines()) >= 3
    run("sh", "-euc", command).expect(0)
    assert (surviving(left), surviving(live)) == (set(), live.doomed)


def test_the_printed_command_keeps_what_the_scan_was_told_to_keep(aws, run, scan):
    left = dead(aws, "ci-7")
    left.ingress("shop/stays")
    (cluster,) = scan("--keep", "shop/stays", code=3)["clusters"]
    shown = {leftover["id"] for leftover in cluster["leftovers"]}
    unshown = left.doomed - shown
    assert any(":loadbalancer/" in one for one in unshown)

    run("sh", "-euc", cluster["command"]).expect(0)

    assert surviving(left) == unshown


def test_a_name_from_a_tag_is_neither_shell_nor_a_pattern_in_the_command(aws, run, scan, tmp_path):
    other = dead(aws, "other")
    for name in ("x; touch ran", "*"):
        in_own_vpc(aws, name).cni_eni()
    report = scan(code=3)

    for cluster in report["clusters"] + report["doubtful"]:
        if cluster["name"] != "other" and cluster["command"]:
            run("sh", "-c", cluster["command"], cwd=tmp_path)

    assert not (tmp_path / "ran").exists()
    assert surviving(other) == other.doomed


def test_the_doubtful_are_shown_apart_and_never_swept(aws, scan):
    kops = dead(aws, "self-managed")
    aws.seed.instance(kops.subnets[0], tags=cluster_tag("self-managed"))
    dead(aws, "moved")
    host = alive(aws, "moved")
    beside(host, "controllers-own-name").ingress("shop/alias")
    Beyond(aws, "on-premises").insights_log_group()
    before = inventory(aws)

    report = scan("--cluster", "*", "--also", "log-groups", "--yes", code=3)

    assert report["clusters"] == []
    assert sorted(names(report, "doubtful")) == [
        "controllers-own-name",
        "moved",
        "on-premises",
        "self-managed",
    ]
    assert len({cluster["reason"] for cluster in report["doubtful"]}) == 4
    shown = {key for cluster in report["doubtful"] for key in leftovers(cluster)}
    assert shown & host.doomed == set()
    assert (inventory(aws), aws.helper_changes()) == (before, [])


def test_a_denied_listing_is_not_checked_and_never_exit_0(aws, scan):
    for action in LISTINGS:
        rule = aws.faults.deny(action)

        report = scan(code=1)

        rule.remove()
        assert report["status"] == "incomplete", action
        assert action in str(report["not_checked"])


def test_what_could_be_listed_is_reported_beside_what_could_not(aws, scan):
    dead(aws, "ci")
    aws.faults.deny("route53:*")

    report = scan(code=3)

    assert names(report) == ["ci"]
    assert "route53:ListHostedZones" in str(report["not_checked"])


@pytest.mark.parametrize("action", ["eks:*", "eks:DescribeCluster", "ec2:DescribeInstances"])
def test_no_cluster_is_called_dead_without_the_listings_that_show_life(aws, run, action):
    alive(aws, "prod")
    dead(aws, "prod")
    aws.seed.instance(dead(aws, "self-managed").subnets[0], tags=cluster_tag("self-managed"))
    aws.faults.deny(action)

    result = run("unmoor", "orphans", "--json", "--cluster", "*", "--yes")

    assert result.code in (1, 3), result
    assert result.json["clusters"] == []
    assert result.json["not_checked"]
    assert aws.helper_changes() == []


def test_older_than_goes_by_the_newest_leftover(aws, scan):
    for name, hours in {"old": (72, 50), "recent": (72, 1)}.items():
        left = in_own_vpc(aws, name)
        backdate(aws, left.cloud_provider_nlb().load_balancer, hours[0])
        backdate(aws, Beyond(aws, name).log_group(), hours[1])
    in_own_vpc(aws, "ageless").cluster_group()

    report = scan("--older-than", "24h", code=3)

    assert (names(report), names(report, "doubtful")) == (["old"], ["ageless"])
    assert report["clusters"][0]["age_seconds"] == pytest.approx(50 * HOUR, abs=HOUR / 4)
    assert scan("--older-than", "100h", "--cluster", "old", code=0)["clusters"] == []


def test_a_name_is_judged_in_each_region_by_itself(aws, run, scan):
    ireland = in_region(aws, "eu-west-1")
    here, there = alive(aws, "prod"), dead(ireland, "prod")
    Beyond(aws, "prod").instance_profile()
    profile = Beyond(ireland, "prod").instance_profile()
    scan(code=0)

    (cluster,) = scan("--all-regions", code=3)["clusters"]

    assert (cluster["region"], set(leftovers(cluster))) == ("eu-west-1", there.doomed | {profile})
    assert "af-south-1" not in {call.region for call in aws.calls}
    run("sh", "-euc", cluster["command"]).expect(0)
    assert (surviving(here), surviving(there)) == (here.doomed, set())


def test_a_region_that_is_denied_does_not_hide_the_others(aws, scan):
    def deny_oregon(call):
        if call.region == "us-west-2":
            raise denial(call)

    aws.faults.before(deny_oregon)
    assert "us-west-2" in str(scan("--all-regions", code=1)["not_checked"])

    dead(in_region(aws, "eu-west-1"), "ci")
    assert names(scan("--all-regions", code=3)) == ["ci"]


def test_calls_do_not_grow_with_the_number_of_clusters(aws, scan):
    def calls_with(numbers):
        for name in (f"ci-{number}" for number in numbers):
            dead(aws, name).cni_eni()
            beyond = Beyond(aws, name)
            beyond.launch_template()
            beyond.instance_profile(role=False)
            beyond.log_group()
        aws.calls.clear()
        assert len(scan(code=3)["clusters"]) == numbers.stop
        return Counter(aws.helper_actions())

    # Eight clusters' tags still fit in one batch.
    assert calls_with(range(1)) == calls_with(range(1, 8))
