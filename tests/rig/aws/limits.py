"""What a large account in an organization meets, and a small one does not."""

import threading
import time

from rig.aws.behaviour.enabled_regions import OPTED_IN
from rig.aws.calls import ACCOUNT_ID, AwsError, Call, denial, throttling
from rig.aws.faults import Rule
from rig.aws.local import LocalAws
from rig.aws.regions import state_of

# From "Amazon Route 53 API throttling": one bucket for all callers and regions of an account.
ROUTE_53_BUCKET = 50
ROUTE_53_REFILL = 10
# From "CloudWatch Logs quotas": each action is counted apart.
LOGS_CALLS_PER_SECOND = {"DescribeLogGroups": 10, "DeleteLogGroup": 10, "ListTagsForResource": 5}
# AWS's example of a region lock exempts these, and not the tagging API.
_GLOBAL_SERVICES = ("iam", "route53", "sts")


def _limit(aws: LocalAws, action: str, bucket: int, refill: int) -> Rule:
    lock, tokens, then = threading.Lock(), float(bucket), time.monotonic()

    def draw(call: Call) -> None:
        nonlocal tokens, then
        with lock:
            now = time.monotonic()
            tokens, then = min(bucket, tokens + (now - then) * refill), now
            if tokens < 1:
                raise throttling(call)
            tokens -= 1

    return aws.faults.before(draw, action)


def limit_route_53(aws: LocalAws) -> Rule:
    return _limit(aws, "route53:*", ROUTE_53_BUCKET, ROUTE_53_REFILL)


def limit_logs(aws: LocalAws) -> None:
    for operation, rate in LOGS_CALLS_PER_SECOND.items():
        _limit(aws, f"logs:{operation}", rate, rate)


def lock_regions(aws: LocalAws, *allowed: str) -> Rule:
    """A service control policy that denies every other region."""

    def judge(call: Call) -> None:
        if call.region in allowed or call.service in _GLOBAL_SERVICES:
            return
        plain = denial(call)
        message = (
            f"User: arn:aws:iam::{ACCOUNT_ID}:user/test is not authorized to perform:"
            f" {call.action} with an explicit deny in a service control policy"
        )
        raise AwsError(plain.code, message, plain.status)

    return aws.faults.before(judge)


def slow_pages(aws: LocalAws, action: str, seconds: float) -> Rule:
    """Every attempt takes as long: the page is large, and not lost."""
    return aws.faults.before(lambda _: time.sleep(seconds), action)


def enable_regions(aws: LocalAws, *regions: str) -> None:
    state_of(aws).added[OPTED_IN] |= dict.fromkeys(regions, "opted-in")
