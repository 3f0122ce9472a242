"""The benchmark's judge of rate limits can say no."""

from dataclasses import replace

import pytest

from benchmarks import rate_limits
from rig.aws import REGION, Call


def calls(count, service, operation, gap=0.0):
    return [Call(service, operation, {}, REGION, "", "", time=n * gap) for n in range(count)]


@pytest.mark.parametrize(
    ("log", "over"),
    [
        (calls(23, "elbv2", "DeleteTargetGroup"), 3),
        (calls(20, "elbv2", "DeleteTargetGroup") + calls(20, "elb", "DeleteLoadBalancer"), 0),
        (calls(20, "elbv2", "DeleteTargetGroup") + calls(21, "elbv2", "DescribeTags"), 1),
        (calls(100, "elbv2", "DeleteLoadBalancer", gap=0.34), 0),
        (calls(51, "ec2", "DeleteSecurityGroup") + calls(100, "ec2", "DescribeVpcs"), 1),
    ],
)
def test_calls_over_a_limit_are_counted(log, over):
    assert len(rate_limits.throttled(log)) == over


def test_the_limits_set_a_least_time():
    assert rate_limits.least_seconds(calls(50, "elbv2", "DeleteLoadBalancer")) == 10


def test_reads_failures_and_other_apis_do_not_raise_the_least_time_for_elb():
    refused = [replace(call, error="ResourceInUse") for call in calls(9, "elbv2", "DeleteListener")]
    wasted = refused + calls(500, "elbv2", "DescribeTags") + calls(500, "ec2", "DeleteVolume")

    assert rate_limits.least_for_elb(calls(50, "elbv2", "DeleteLoadBalancer") + wasted) == 10
