"""unmoor-lb-drain, on all four kinds of load balancer."""

import json
import math

import pytest

from rig.aws import ACCOUNT_ID, REGION

POLL = "elasticloadbalancing:Describe*Health"
ARN_PREFIX = f"arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT_ID}"
MISSING_GROUP = f"{ARN_PREFIX}:targetgroup/gone/0123456789abcdef"
MISSING_BALANCER = f"{ARN_PREFIX}:loadbalancer/app/gone/0123456789abcdef"

every_kind = pytest.mark.parametrize(
    "pool", ["application", "network", "gateway", "classic"], indirect=True
)
both_apis = pytest.mark.parametrize("pool", ["application", "classic"], indirect=True)


class Pool:
    """A load balancer with two instances behind it."""

    def __init__(self, aws, net, kind):
        self.aws = aws
        self.classic = kind == "classic"
        self.nodes = sorted(aws.seed.instance(subnet) for subnet in net.subnets)
        if self.classic:
            self.id = aws.seed.classic_load_balancer(
                "web", net.subnets, instances=self.nodes, draining=120
            )
        else:
            self.id = aws.seed.load_balancer("web", net.subnets, kind)
            self.group = aws.seed.target_group(
                "web", net.vpc, self.nodes, delay=120, load_balancer=self.id
            )
        self.flags = ["--classic-name" if self.classic else "--load-balancer-arn", self.id]

    def deregister(self, node):
        if self.classic:
            self.aws.elb.deregister_instances_from_load_balancer(
                LoadBalancerName=self.id, Instances=[{"InstanceId": node}]
            )
        else:
            self.aws.elbv2.deregister_targets(TargetGroupArn=self.group, Targets=[{"Id": node}])

    def listed(self):
        if self.classic:
            states = self.aws.elb.describe_instance_health(LoadBalancerName=self.id)
            return [each["InstanceId"] for each in states["InstanceStates"]]
        health = self.aws.elbv2.describe_target_health(TargetGroupArn=self.group)
        return [each["Target"]["Id"] for each in health["TargetHealthDescriptions"]]

    def delete(self):
        if self.classic:
            self.aws.elb.delete_load_balancer(LoadBalancerName=self.id)
        else:
            self.aws.elbv2.delete_load_balancer(LoadBalancerArn=self.id)


@pytest.fixture
def pool(aws, net, request):
    aws.delays.draining = aws.delays.eni_release = math.inf
    return Pool(aws, net, getattr(request, "param", "application"))


def finish_draining_at_third_poll(aws):
    return aws.faults.before(lambda _: aws.settle(), POLL, nth=3)


@every_kind
def test_it_waits_for_a_draining_target_and_changes_nothing(aws, run, pool):
    leaving, staying = pool.nodes
    pool.deregister(leaving)
    finish_draining_at_third_poll(aws)

    result = run("unmoor-lb-drain", *pool.flags).expect(0)

    assert pool.listed() == [staying]
    assert leaving in result.stderr
    assert staying not in result.stderr
    assert aws.helper_changes() == []


@every_kind
def test_deregister_drains_every_target(aws, run, pool):
    finish_draining_at_third_poll(aws)
    result = run("unmoor-lb-drain", *pool.flags, "--deregister", "--json").expect(0)
    assert result.json == {"status": "clear", "blockers": [], "deregistered": pool.nodes}
    assert pool.listed() == []
    assert len(aws.helper_changes()) == 1


@both_apis
def test_named_targets_are_the_only_ones_deregistered(aws, run, pool):
    leaving, staying = pool.nodes
    finish_draining_at_third_poll(aws)
    run("unmoor-lb-drain", *pool.flags, "--deregister", "--target-id", leaving).expect(0)
    assert pool.listed() == [staying]


def test_an_empty_list_of_targets_is_none_and_null_is_all(aws, run, pool):
    aws.delays.draining = 0
    for target_ids, left in (([], pool.nodes), (None, [])):
        request = {"target_group_arns": [pool.group], "deregister": True, "target_ids": target_ids}
        run("unmoor-lb-drain", "--request", json.dumps(request)).expect(0)
        assert pool.listed() == left


def test_an_address_is_deregistered_on_every_port(aws, run, net):
    group = aws.seed.target_group("pods", net.vpc, type="ip", delay=0)
    targets = [{"Id": "10.0.128.9", "Port": port} for port in (8080, 8443)]
    aws.elbv2.register_targets(TargetGroupArn=group, Targets=targets)
    run("unmoor-lb-drain", "--target-group-arn", group, "--deregister").expect(0)
    assert aws.elbv2.describe_target_health(TargetGroupArn=group)["TargetHealthDescriptions"] == []


@pytest.mark.parametrize(
    ("address", "spelling"),
    [
        ("10.0.128.9", "10.0.128.9:80"),
        ("2001:db8::9", "2001:0DB8:0:0:0:0:0:0009"),
        ("2001:db8::9", "[2001:db8::9]:80"),
    ],
)
def test_a_draining_address_is_found_by_any_spelling(aws, run, net, address, spelling):
    group = aws.seed.target_group("pods", net.vpc, [address], type="ip")
    aws.elbv2.deregister_targets(TargetGroupArn=group, Targets=[{"Id": address}])
    scope = ["unmoor-lb-drain", "--target-group-arn", group, "--timeout", "0", "--json"]

    (blocker,) = run(*scope, "--target-id", spelling).expect(3).json["blockers"]

    (printed,) = (word.rstrip(",") for word in blocker.split() if address in word)
    run(*scope, "--target-id", printed).expect(3)


def test_a_target_with_a_port_is_deregistered_on_that_port_only(aws, run, net):
    group = aws.seed.target_group("pods", net.vpc, type="ip", delay=0)
    leaving, staying = ({"Id": "10.0.128.9", "Port": port} for port in (8080, 8443))
    aws.elbv2.register_targets(TargetGroupArn=group, Targets=[leaving, staying])

    flags = ["--target-group-arn", group, "--deregister", "--target-id", "10.0.128.9:8080"]
    run("unmoor-lb-drain", *flags).expect(0)

    left = aws.elbv2.describe_target_health(TargetGroupArn=group)["TargetHealthDescriptions"]
    assert [each["Target"] for each in left] == [staying]


def test_only_deregistration_counts_as_draining(aws, run, net, pool):
    aws.seed.target_health(pool.group, pool.nodes[0], "unhealthy.draining")
    empty = aws.seed.target_group("empty", net.vpc)
    bare = aws.seed.load_balancer("bare", net.subnets)
    scope = [*pool.flags, "--target-group-arn", empty, "--load-balancer-arn", bare]
    assert run("unmoor-lb-drain", *scope).expect(0).stdout.startswith("Drained")


@both_apis
def test_the_deadline_names_what_still_drains(run, pool):
    pool.deregister(pool.nodes[0])
    assert pool.nodes[0] in run("unmoor-lb-drain", *pool.flags, "--timeout", "0").expect(3).stdout


@both_apis
def test_the_default_timeout_follows_the_longest_delay(aws, run, net, pool):
    quick = aws.seed.target_group("quick", net.vpc, delay=5)
    result = run("unmoor-lb-drain", *pool.flags, "--target-group-arn", quick).expect(0)
    assert "waiting up to 5m" in result.stderr


@both_apis
def test_replaced_waits_for_a_drain_that_starts_after_it(aws, run, pool):
    old, new = pool.nodes
    command = ["unmoor-lb-drain", *pool.flags, "--until", "replaced", "--target-id", new]
    waiter = run.start(*command)
    waiter.wait_for("may start draining")
    pool.deregister(old)
    waiter.wait_for(", draining from")
    assert waiter.running

    aws.settle()
    assert waiter.wait().expect(0).stdout.startswith("Replaced")
    run(*command, "--deregister").expect(2)
    assert aws.helper_changes() == []


def test_replaced_does_not_wait_long_for_the_targets_of_others(run, pool):
    theirs, ours = pool.nodes
    flags = ["--until", "replaced", "--target-id", ours, "--timeout", "0"]
    result = run("unmoor-lb-drain", *pool.flags, *flags).expect(0)
    assert f"not waiting for {theirs}" in result.stderr


@every_kind
def test_deleted_means_the_load_balancer_and_then_its_interfaces(aws, run, pool):
    waiter = run.start("unmoor-lb-drain", *pool.flags, "--until", "deleted")
    waiter.wait_for("to be deleted")
    pool.delete()
    waiter.wait_for("the ENIs of")
    assert waiter.running

    aws.settle()
    assert waiter.wait().expect(0).stdout.startswith("Deleted")
    assert aws.helper_changes() == []


def test_the_interfaces_of_a_namesake_are_not_waited_for(aws, run, net):
    aws.seed.classic_load_balancer("web-2", net.subnets)
    flags = ["--classic-name", "web", "--until", "deleted", "--account-id", ACCOUNT_ID]
    run("unmoor-lb-drain", *flags, "--timeout", "0").expect(0)


def test_a_group_deleted_during_the_wait_is_drained(aws, run, net, pool):
    group = aws.seed.target_group("spare", net.vpc, pool.nodes)
    aws.faults.before(lambda _: aws.elbv2.delete_target_group(TargetGroupArn=group), POLL, nth=2)
    run("unmoor-lb-drain", "--target-group-arn", group, "--deregister").expect(0)
    assert not aws.exists(group)


@pytest.mark.parametrize(
    "scope",
    [
        ["--target-group-arn", MISSING_GROUP],
        ["--load-balancer-arn", MISSING_BALANCER],
        ["--load-balancer-arn", MISSING_BALANCER, "--until", "deleted"],
        ["--classic-name", "gone"],
    ],
    ids=["group", "balancer", "deleted", "classic"],
)
def test_something_never_seen_is_gone_only_in_a_confirmed_account(run, scope):
    assert scope[1] in run("unmoor-lb-drain", *scope).expect(1).stderr
    run("unmoor-lb-drain", *scope, "--account-id", ACCOUNT_ID).expect(0)


def test_the_region_comes_from_the_arn(aws, run):
    aws.region = "eu-west-1"
    group = aws.seed.target_group("far", aws.seed.vpc())
    run("unmoor-lb-drain", "--target-group-arn", group).expect(0)
    assert {call.region for call in aws.helper_calls()} == {"eu-west-1"}


def test_a_run_killed_after_deregistering_is_finished_by_the_next(aws, run, pool):
    aws.faults.hang(POLL, nth=2)
    first = run.start("unmoor-lb-drain", *pool.flags, "--deregister")
    first.wait_for("deregistered")
    first.kill()
    aws.faults.clear()
    finish_draining_at_third_poll(aws)

    run("unmoor-lb-drain", *pool.flags, "--deregister").expect(0)
    assert pool.listed() == []
    assert len(aws.helper_changes()) == 1
