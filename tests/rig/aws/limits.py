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
# AWS's example of a region lock exempts these, and not the tagging API.
_GLOBAL_SERVICES = ("iam", "route53", "sts")


def limit_route_53(aws: LocalAws) -> Rule:
    lock, tokens, then = threading.Lock(), float(ROUTE_53_BUCKET), time.monotonic()

    def draw(call: Call) -> None:
        nonlocal tokens, then
        with lock:
            now = time.monotonic()
            tokens, then = min(ROUTE_53_BUCKET, tokens + (now - then) * ROUTE_53_REFILL), now
            if tokens < 1:
                raise throttling(call)
            tokens -= 1

    return aws.faults.before(draw, "route53:*")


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
