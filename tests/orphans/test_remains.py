"""What is read and printed of stacks and volumes. The core's tests have the decisions."""

from orphans.clusters import alive
from rig.beyond import Beyond
from rig.leftovers import cluster_tag
from why import scenes

EKSCTL, STACK = "alpha.eksctl.io/cluster-name", "aws:cloudformation:stack-name"


def test_eksctls_remains_are_priced_and_never_deleted(aws, run, scan):
    seed, net, play = aws.seed, aws.seed.network(), {EKSCTL: "play"}
    own = scenes.stack(aws, "eksctl-play-cluster", play, EnableTerminationProtection=True)
    nodes = scenes.stack(aws, "eksctl-play-nodegroup-ng", play)
    node = seed.instance(net.subnets[0], tags=cluster_tag("play") | play | {STACK: nodes})
    gateway = seed.tag(seed.nat_gateway(net.subnets[0]), play | {STACK: own})
    seed.tag(net.vpc, play | {STACK: own})
    alive(aws, "prod")
    scenes.stack(aws, "eksctl-prod-cluster", {EKSCTL: "prod"})

    (remains,) = scan("--cluster", "*", "--yes", code=3)["remains"]
    text = run("unmoor", "orphans", "--cluster", "play").expect(3).stdout

    assert (remains["name"], remains["doubt"]) == ("play", None)
    prices = {item["id"]: item["monthly_usd"] for item in remains["resources"]}
    assert prices == {node: 30.37, gateway: 32.85, net.vpc: 0, own: 0, nodes: 0}
    expected = [
        f"delete-stack --stack-name {nodes} ",
        f"update-termination-protection --stack-name {own} ",
        f"delete-stack --stack-name {own} ",
    ]
    for command, words in zip(remains["commands"], expected, strict=True):
        assert command.startswith("# ") and words in command and command in text
    assert "$32.85" in text and "No dead cluster" not in text
    assert aws.helper_changes() == []


def test_a_volume_shows_its_claim_without_raw_control_characters(aws, run):
    claim = "kubernetes.io/created-for/pvc"
    tags = {f"{claim}/namespace": "monitoring", f"{claim}/name": "metrics-db-0\u202e\x9b"}
    Beyond(aws, "team-0").volume(tags=tags)
    Beyond(aws, "shop.k8s.local").volume()

    result = run("unmoor", "orphans", "--json").expect(3)

    (volume,) = result.json["clusters"][0]["leftovers"]
    assert "monitoring/metrics-db-0\u202e\x9b" in volume["proof"]
    assert result.stdout.isascii()
    assert [cluster["name"] for cluster in result.json["doubtful"]] == ["shop.k8s.local"]
