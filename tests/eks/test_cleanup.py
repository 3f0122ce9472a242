"""`unmoor-eks cleanup` beside a cluster's deletion, and `unmoor-eks check`."""

import json
import math

from eks.stage import CLUSTER, PATIENCE, listed
from rig.account import inventory
from rig.aws import ACCOUNT_ID, REGION
from rig.beyond import KEEP
from rig.leftovers import Leftovers, cluster_tag, gone_instance
from rig.waiting import eventually

ABSENT_VPC = "vpc-0123456789abcdef0"


def cleanup(stage, *flags, timeout=PATIENCE):
    return ["unmoor-eks", "cleanup", "--vpc-id", stage.vpc, "--timeout", timeout, *flags]


def cluster_with_leftovers(stage, name, live):
    if live:
        stage.aws.seed.cluster(name, stage.subnets)
    left = Leftovers(stage.aws, name, stage.vpc, stage.subnets)
    left.ingress()
    left.karpenter_instance()
    return left.doomed


def test_it_frees_leaked_interfaces_at_once_and_sweeps_every_dead_cluster_at_the_end(
    stage, aws, run
):
    aws.delays.cluster_deletion = math.inf
    stage.start_cluster()
    stage.left.ingress()
    node = stage.left.karpenter_instance()
    leaked = {stage.left.cni_eni(), stage.left.untagged_cni_eni()}
    # Detached, as one is for a moment before the CNI attaches it.
    stage.left.cni_eni(node)
    stage.left.branch_eni()
    renamed = cluster_with_leftovers(stage, "prod-old", live=False)
    renamed.add(Leftovers(aws, "prod-old", stage.vpc, stage.subnets).cluster_group())
    strangers = {
        aws.seed.eni(stage.subnet, "appliance", tags=cluster_tag(CLUSTER)),
        aws.seed.load_balancer("terraform", stage.subnets, tags=cluster_tag(CLUSTER)),
    }
    elsewhere = aws.seed.network("10.1.0.0/16")
    strangers.add(aws.seed.cni_eni(elsewhere.subnets[0], gone_instance(), cluster=CLUSTER))
    doomed = stage.left.doomed | renamed

    process = run.start(*cleanup(stage, "--yes", "--json"))
    eventually(lambda: not stage.surviving(leaked), "the leaked interfaces to go")
    aws.eks.delete_cluster(name=CLUSTER)
    stage.await_more_looks()

    assert {call.params.get("NetworkInterfaceId") for call in aws.helper_changes()} == leaked

    aws.settle()
    result = process.wait().expect(0)

    assert result.json["status"] == "clear"
    assert listed(result, "deleted").keys() >= doomed
    assert stage.surviving(doomed | strangers) == strangers


def test_a_cluster_that_stays_loses_nothing(stage, aws, run):
    stage.start_cluster()
    stage.left.ingress()
    stage.left.cni_eni(stage.left.karpenter_instance())
    stage.left.trunk_eni()
    before = inventory(aws)

    plan = run(*cleanup(stage, "--json")).expect(0)
    result = run(*cleanup(stage, "--yes", timeout="4s")).expect(3)

    assert listed(plan, "delete").keys() >= stage.left.doomed, "as if the cluster were gone"
    assert CLUSTER in result.stdout
    assert aws.helper_changes() == []
    assert inventory(aws) == before


def test_in_a_shared_vpc_it_waits_for_and_sweeps_only_the_named_clusters(stage, aws, run):
    stage.start_cluster()
    stage.left.ingress()
    stage.left.cni_eni()
    others = cluster_with_leftovers(stage, "staging", live=True)
    others |= cluster_with_leftovers(stage, "someone-elses", live=False)
    others.add(aws.seed.cni_eni(stage.subnet, gone_instance(), cluster="staging"))

    process = run.start(*cleanup(stage, "--yes", "--cluster-name", CLUSTER))
    stage.await_more_looks(2)
    aws.eks.delete_cluster(name=CLUSTER)
    process.wait().expect(0)

    assert stage.surviving(stage.left.doomed | others) == others


def test_a_cluster_outside_eks_is_named_and_left(stage, aws, run):
    # EKS leaves no trace of its own cluster here, but the run has seen it alive.
    aws.delays.eni_release = 0
    stage.start_cluster()
    stage.left.ingress()
    kops = cluster_with_leftovers(stage, "kops", live=False)
    kops.add(aws.seed.instance(stage.subnet, tags=cluster_tag("kops")))
    # Perhaps the work of that cluster's controller, under a name of its own.
    kops |= Leftovers(aws, "kops-ingress", stage.vpc, stage.subnets).ingress().ids

    process = run.start(*cleanup(stage, "--yes", "--json"))
    stage.await_more_looks(2)
    aws.eks.delete_cluster(name=CLUSTER)
    result = process.wait().expect(3)

    assert result.json["status"] == "handed-over"
    assert "kops" in json.dumps([result.json["notes"], result.json["left"]])
    assert stage.surviving(stage.left.doomed | kops) == kops


def test_a_cluster_that_cannot_be_seen_is_not_taken_for_dead(stage, aws, run):
    stage.start_cluster()
    stage.left.ingress()
    aws.faults.deny("eks:*")

    result = run(*cleanup(stage, "--yes", timeout="10s")).expect(1)

    assert "eks:" in result.stderr
    assert aws.helper_changes() == []


def test_a_mistyped_name_is_answered_with_the_names_that_have_leftovers(stage, aws, run):
    assert "nothing to delete" in run(*cleanup(stage)).expect(0).stdout.lower()
    stage.left.ingress()

    for job in ("cleanup", "sweep"):
        flags = "--vpc-id", stage.vpc, "--cluster-name", "prdo", "--yes"
        assert CLUSTER in run("unmoor-eks", job, *flags).expect(0).output
    assert aws.helper_changes() == []


def test_thirty_load_balancers_fit_in_fifty_lines(stage, run):
    names = [stage.left.ingress(f"shop/web{number}").name for number in range(30)]

    result = run(*cleanup(stage, "--yes")).expect(0)

    assert len(result.output.splitlines()) <= 50, result
    assert [name for name in names if name not in result.output] == []
    assert "arn:" not in result.stderr
    assert stage.surviving(stage.left.doomed) == set()


def test_left_alone_names_what_will_block_and_not_terraforms_own_network(stage, aws, run):
    aws.seed.nat_gateway(stage.subnet)
    aws.seed.endpoint(stage.vpc, stage.subnets)
    terraforms = {*aws.eni_ids(stage.vpc), stage.node_security_group}
    kept = stage.left.cloud_provider_nlb("blog/kept", tags=KEEP)
    stage.left.cni_eni()

    result = run(*cleanup(stage, "--yes")).expect(0)

    _, _, left_alone = result.stdout.partition("Left alone")
    assert kept.name in left_alone
    assert [each for each in terraforms if each in left_alone] == []


def check(run, env=None, **keys):
    request = {"format_version": 1, "hook": "eks-cleanup", "account_id": ACCOUNT_ID} | keys
    return run("unmoor-eks", "check", "--request", json.dumps(request), stdin="{}", env=env)


def test_check_passes_with_an_answer_that_the_external_provider_takes(stage, run):
    for keys in ({}, {"vpc_id": stage.vpc}):
        answer = check(run, **keys).expect(0).json
        assert {type(value) for value in answer.values()} == {str}


def test_check_names_the_wrong_account_or_region(stage, run):
    assert "210987654321" in check(run, account_id="210987654321").expect(1).stderr
    unseen = check(run, vpc_id=ABSENT_VPC).expect(1).stderr
    assert ABSENT_VPC in unseen
    assert REGION in unseen


def test_check_asks_nothing_for_a_hook_that_is_off(aws, run):
    assert check(run, vpc_id=None, enabled=False).expect(0).json
    assert check(run, vpc_id=ABSENT_VPC, env={"UNMOOR_SKIP": "1"}).expect(0).json
    assert aws.helper_calls() == []


def test_an_override_does_not_lift_the_account_check(stage, aws, run):
    stage.left.ingress()
    request = {"vpc_id": stage.vpc, "yes": True, "account_id": ACCOUNT_ID, "hook": "eks-cleanup"}
    stranger = {"UNMOOR_ROLE_ARN": "arn:aws:iam::210987654321:role/deploy"}

    result = run("unmoor-eks", "cleanup", "--request", json.dumps(request), env=stranger)

    assert "210987654321" in result.expect(1).stderr
    assert aws.helper_changes() == []
