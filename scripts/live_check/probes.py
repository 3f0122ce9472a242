"""The assumptions about EC2 and ELB that can be tried while the stack stands."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from botocore.exceptions import ClientError

from live_check.account import AWS_ERRORS, Account, Fields, as_filters, code_of, wait_for
from live_check.leftovers import DRAIN_SECONDS, Leftovers
from live_check.report import Assumption, Report
from live_check.run import Failure, Run, say

_OWNERS = {"alb", "nlb", "classic-lb", "nat-gateway", "eks"}
# What lb-drain's default timeout adds to the delay.
_DRAIN_MARGIN_SECONDS = 60


@contextmanager
def trying(report: Report, *assumptions: Assumption) -> Iterator[None]:
    """A probe that cannot be carried out says nothing of its assumptions, and stops no other."""
    try:
        yield
    except (Failure, *AWS_ERRORS) as error:
        say(f"A probe stopped: {error}")
        for assumption in assumptions:
            reason = str(error) if isinstance(error, Failure) else code_of(error)
            report.not_reached(assumption, reason)


def owners_of_enis(run: Run) -> dict[str, str]:
    """The kind of owner that unmoor reads from each ENI in the VPC."""
    where = ["--vpc-id", str(run.vpc_id), "--region", run.region, "--account-id", run.account_id]
    command = ["unmoor", "eni-wait", *where, "--timeout", "0", "--json"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode not in (0, 3):
        say(answer.stderr)
        raise Failure(f"unmoor eni-wait exited with {answer.returncode}")
    found = json.loads(answer.stdout)
    groups = found["blockers"] + found["not_waited_for"]
    return {eni: group["kind"] for group in groups for eni in group["interfaces"]}


def traits(eni: Fields) -> str:
    return f"type `{eni['InterfaceType']}`, RequesterManaged {eni.get('RequesterManaged', False)}"


class Probes:
    def __init__(self, account: Account, run: Run, made: Leftovers, report: Report) -> None:
        self._account, self._run, self._made, self._report = account, run, made, report

    def all(self) -> None:
        with trying(self._report, Assumption.UNKNOWN_ID):
            self._unknown_id()
        with trying(self._report, Assumption.NLB_DRAINS, Assumption.DRAIN_ENDS):
            self._nlb_draining()
        with trying(self._report, Assumption.CLASSIC_DRAINS):
            self._classic_draining()
        # After the health checks, by which time every load balancer has its ENIs.
        with trying(self._report, Assumption.ENI_OWNERS):
            self._eni_owners()
        # Last, because where their assumption is wrong these delete a load balancer.
        with trying(self._report, Assumption.TARGET_CODE):
            self._refused_deletion(Assumption.TARGET_CODE, self._made.alb, "ResourceInUse")
        with trying(self._report, Assumption.PROTECTION_CODE):
            self._protection()

    def _unknown_id(self) -> None:
        filters = as_filters({"subnet-id": "subnet-0123456789abcdef0"})
        try:
            subnets = self._account.ec2.describe_subnets(Filters=filters)["Subnets"]
        except ClientError as error:
            if not code_of(error).startswith("Invalid"):
                raise
            self._report.record(Assumption.UNKNOWN_ID, False, code_of(error))
        else:
            self._report.record(Assumption.UNKNOWN_ID, not subnets)

    def _nlb_draining(self) -> None:
        elbv2, group = self._account.elbv2, self._made.nlb_targets
        target = {"TargetGroupArn": group, "Targets": [{"Id": self._made.node}]}
        seen: set[str] = set()

        def state_is(wanted: str) -> Callable[[], bool]:
            def look() -> bool:
                answer = elbv2.describe_target_health(**target)["TargetHealthDescriptions"]
                state = answer[0]["TargetHealth"]["State"] if answer else "unused"
                seen.add(state)
                return state == wanted

            return look

        delay = {"Key": "deregistration_delay.timeout_seconds", "Value": str(DRAIN_SECONDS)}
        elbv2.modify_target_group_attributes(TargetGroupArn=group, Attributes=[delay])
        wait_for("the NLB's target to be healthy", state_is("healthy"))
        started = time.monotonic()
        elbv2.deregister_targets(**target)
        wait_for("the NLB's target to leave", state_is("unused"))
        took = time.monotonic() - started

        detail = f"left after {took:.0f} s, with a delay of {DRAIN_SECONDS} s"
        drained = "draining" in seen and took >= DRAIN_SECONDS
        self._report.record(Assumption.NLB_DRAINS, drained, detail)
        in_time = took <= DRAIN_SECONDS + _DRAIN_MARGIN_SECONDS
        self._report.record(Assumption.DRAIN_ENDS, in_time, detail)

    def _classic_draining(self) -> None:
        elb, name = self._account.elb, self._made.classic

        def states() -> list[Fields]:
            return list(elb.describe_instance_health(LoadBalancerName=name)["InstanceStates"])

        draining = {"ConnectionDraining": {"Enabled": True, "Timeout": DRAIN_SECONDS}}
        elb.modify_load_balancer_attributes(LoadBalancerName=name, LoadBalancerAttributes=draining)
        wait_for(
            "the Classic's instance to be in service",
            lambda: any(each["State"] == "InService" for each in states()),
        )
        elb.deregister_instances_from_load_balancer(
            LoadBalancerName=name, Instances=[{"InstanceId": self._made.node}]
        )
        descriptions: set[str] = set()

        def is_draining() -> bool:
            return any("deregistration currently in progress" in each for each in descriptions)

        def has_answer() -> bool:
            listed = states()
            descriptions.update(each.get("Description", "") for each in listed)
            return is_draining() or not listed

        wait_for("the Classic's instance to drain or leave", has_answer)
        if descriptions:
            detail = "; ".join(sorted(descriptions))
            self._report.record(Assumption.CLASSIC_DRAINS, is_draining(), detail)
        else:
            reason = "it left at once, as one with no connections may"
            self._report.not_reached(Assumption.CLASSIC_DRAINS, reason)

    def _eni_owners(self) -> None:
        owners = owners_of_enis(self._run)
        troubles = {f"none is `{kind}`" for kind in _OWNERS - set(owners.values())}
        for eni in self._account.enis({"vpc-id": str(self._run.vpc_id)}):
            # Any other description may name something of the account's.
            is_ours = self._run.id in eni["Description"]
            if owners.get(eni["NetworkInterfaceId"]) == "unknown":
                description = f", `{eni['Description']}`" if is_ours else ""
                troubles.add(f"one is unknown: {traits(eni)}{description}")
        self._report.record(Assumption.ENI_OWNERS, not troubles, "; ".join(sorted(troubles)))

    def _protection(self) -> None:
        nlb = self._made.nlb
        set_protection(self._account, nlb, True)
        try:
            self._refused_deletion(Assumption.PROTECTION_CODE, nlb, "OperationNotPermitted")
        finally:
            with suppress(self._account.elbv2.exceptions.LoadBalancerNotFoundException):
                set_protection(self._account, nlb, False)

    def _refused_deletion(self, assumption: Assumption, balancer: str, expected: str) -> None:
        try:
            self._account.elbv2.delete_load_balancer(LoadBalancerArn=balancer)
        except ClientError as error:
            if code_of(error) in ("AccessDenied", "Throttling", "ExpiredToken"):
                raise
            self._report.record(assumption, code_of(error) == expected, code_of(error))
        else:
            self._report.record(assumption, False, "it was deleted")


def set_protection(account: Account, balancer: str, on: bool) -> None:
    setting = {"Key": "deletion_protection.enabled", "Value": str(on).lower()}
    account.elbv2.modify_load_balancer_attributes(LoadBalancerArn=balancer, Attributes=[setting])
