"""The assumptions, what became of each, and the report that a user can post in public."""

import re
from dataclasses import dataclass
from enum import Enum

from live_check.run import Run, say


class Assumption(Enum):
    ONE_DESTROY = "One destroy with the README's block leaves nothing"
    KEEP = "The hook leaves what is tagged `unmoor/keep`"
    ENI_OWNERS = "The ENIs of an ALB, an NLB, a Classic, a NAT gateway and EKS show their owner"
    UNKNOWN_ID = "An unknown ID in a filter matches nothing"
    NLB_DRAINS = "An NLB's target shows `draining` for the whole delay"
    DRAIN_ENDS = "Draining ends within 60 s after the delay"
    CLASSIC_DRAINS = "A draining Classic instance is listed, and described as deregistering"
    PROTECTION_CODE = "Deleting a protected load balancer gives `OperationNotPermitted`"
    TARGET_CODE = "Deleting an ALB that is a target gives `ResourceInUse`"
    CLUSTER_GROUP = "EKS does not come back for its security group, if something held it"
    CONTROL_PLANE_RELEASED = "No control-plane ENI is left once the cluster and the hook are done"
    CONTROL_PLANE_DELETABLE = "A control-plane ENI that stays behind can be deleted"
    FARGATE_OWNER = "A Fargate pod's ENI is recognised"
    FARGATE_GROUP = "A Fargate pod's ENI has the cluster's security group"
    AUTO_MODE_ENI = "An Auto Mode pod's ENI has the tags of its cluster and its node"
    AUTO_MODE_TAGS = "Auto Mode's load balancers have the tags of their cluster and their object"
    AUTO_MODE_FINALIZERS = "Auto Mode's finalizers on a Service and a lone Ingress are known"
    OTHER_OWNERS = "The ENIs of other services, such as FSx and Client VPN, show their owner"
    DETACHED_CODE = "Deleting a service's detached ENI gives `OperationNotPermitted`"


_OUT_OF_REACH = (Assumption.OTHER_OWNERS, Assumption.DETACHED_CODE)
# An ARN, an ID of EC2's kind, an address, or any long run of hex digits, as an account ID is.
_IDENTIFIER = re.compile(
    r"arn:\S+|\b[a-z]+-[0-9a-f]{8,}\b|\b\d+([.-]\d+){3}\b|\b[0-9a-f-]*[0-9a-f]{8,}[0-9a-f-]*\b"
)


@dataclass(frozen=True)
class Finding:
    result: str
    detail: str


class Report:
    def __init__(self, run: Run, version: str) -> None:
        self._run, self._version = run, version
        self._findings: dict[Assumption, Finding] = {}

    def record(self, assumption: Assumption, held: bool, detail: str = "") -> None:
        self._add(assumption, "held" if held else "failed", detail)

    def not_reached(self, assumption: Assumption, reason: str) -> None:
        """Does not replace a result."""
        if assumption not in self._findings:
            self._add(assumption, "not reached", reason)

    @property
    def has_failures(self) -> bool:
        return any(finding.result == "failed" for finding in self._findings.values())

    def markdown(self) -> str:
        place = "another endpoint, not AWS" if self._run.endpoint_url else "AWS"
        lines = [f"Live check of {self._version} on {place}", ""]
        lines += ["|Assumption|Result|Detail|", "|-|-|-|"]
        for assumption in Assumption:
            finding = self._findings.get(assumption)
            finding = finding or Finding("not reached", self._why_not_tried(assumption))
            lines.append(f"|{assumption.value}|{finding.result}|{finding.detail}|")
        return "\n".join([*lines, ""])

    def _add(self, assumption: Assumption, result: str, detail: str) -> None:
        unnamed = detail.replace(self._run.name, "CLUSTER").replace(self._run.account_id, "ID")
        masked = _IDENTIFIER.sub("ID", unnamed)
        self._findings[assumption] = Finding(result, " ".join(masked.replace("|", "/").split()))
        say(f"{result}: {assumption.value}")

    def _why_not_tried(self, assumption: Assumption) -> str:
        if assumption in _OUT_OF_REACH:
            return "the check makes no such resource"
        if assumption.name.startswith("FARGATE") and not self._run.fargate:
            return "needs `--fargate`"
        if assumption.name.startswith("AUTO_MODE") and not self._run.auto_mode:
            return "needs `--auto-mode`"
        return "the run ended before it"
