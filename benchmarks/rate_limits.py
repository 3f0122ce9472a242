"""Replays a call log through the token buckets that AWS documents.

The figures are from "Request throttling for the Amazon EC2 API" and "Request throttling for the
Elastic Load Balancing API", and deliberately not from unmoor's source.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from rig.aws.calls import Call

ELB_CALLS_PER_SECOND = 10
# From CloudWatch Logs' quotas.
LOGS_CALLS_PER_SECOND = {"DescribeLogGroups": 10, "DeleteLogGroup": 10, "ListTagsForResource": 5}


@dataclass(frozen=True)
class Bucket:
    name: str
    size: int
    refill: int


def buckets(call: Call) -> list[Bucket]:
    if call.service in ("elb", "elbv2"):
        account = Bucket(call.service, 40, ELB_CALLS_PER_SECOND)
        if call.operation.startswith(("Register", "Deregister")):
            return [account, Bucket(f"{call.service} registration", 20, 4)]
        return [account, Bucket(f"{call.service} changes", 20, 3)] if call.changing else [account]
    if call.service == "logs" and (rate := LOGS_CALLS_PER_SECOND.get(call.operation)):
        return [Bucket(call.action, rate, rate)]
    if call.service != "ec2":
        return []
    if call.operation == "DeleteNetworkInterface":
        return [Bucket(call.action, 100, 5)]
    return [Bucket(call.action, 50, 5) if call.changing else Bucket(call.action, 100, 20)]


def throttled(calls: Iterable[Call]) -> list[Call]:
    """The calls that would have found a bucket empty, if all were full at the start."""
    levels: dict[Bucket, tuple[float, float]] = {}
    refused = []
    for call in sorted(calls, key=lambda call: call.time):
        tokens = {}
        for bucket in buckets(call):
            left, then = levels.get(bucket, (bucket.size, call.time))
            tokens[bucket] = min(bucket.size, left + (call.time - then) * bucket.refill)
        if any(left < 1 for left in tokens.values()):
            refused.append(call)
        else:
            levels |= {bucket: (left - 1, call.time) for bucket, left in tokens.items()}
    return refused


def least_seconds(calls: Iterable[Call]) -> float:
    """No client could make these calls in less time without being throttled."""
    drawn = [bucket for call in calls for bucket in buckets(call)]
    return max([0, *((drawn.count(each) - each.size) / each.refill for each in set(drawn))])


def least_for_elb(calls: Iterable[Call]) -> float:
    """Counts only the changes that took effect, so that wasted calls cannot raise the bar."""
    changes = (call for call in calls if call.changing and not call.error)
    return least_seconds(call for call in changes if call.service == "elbv2")
