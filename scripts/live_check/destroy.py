"""The one destroy, and the assumptions that it puts to the test."""

import contextlib
import re

from live_check.account import Account, Fields, wait_for
from live_check.inventory import Inventory, Resource, is_control_plane
from live_check.leftovers import Leftovers, Network
from live_check.probes import traits
from live_check.report import Assumption, Report
from live_check.run import Failure, Run, say
from live_check.terraform import Terraform

# AWS's listings can show a deleted resource for a while.
_LISTING_LAG_SECONDS = 30


class Destroy:
    def __init__(self, account: Account, run: Run, terraform: Terraform, report: Report) -> None:
        self._account, self._run, self._terraform, self._report = account, run, terraform, report

    def once(self, network: Network, made: Leftovers) -> None:
        enis = self._account.enis({"vpc-id": network.vpc_id})
        control_plane = [eni for eni in enis if is_control_plane(eni, self._run)]
        finished = True
        try:
            self._terraform.destroy()
        except Failure as failure:
            say(str(failure))
            finished = False

        def resources() -> list[Resource]:
            return Inventory(self._account, self._run).resources()

        if finished:
            with contextlib.suppress(Failure):
                wait_for(
                    "the listings",
                    lambda: all(each.id == made.kept for each in resources()),
                    _LISTING_LAG_SECONDS,
                )
        left = resources()
        kinds = sorted({each.kind for each in left if each.id != made.kept})
        detail = "" if finished else "the destroy failed. "
        detail += f"Left: {', '.join(kinds)}" if kinds else ""
        self._report.record(Assumption.ONE_DESTROY, finished and not kinds, detail)

        left_ids = {each.id for each in left}
        # A hook that stopped early may have spared it by chance.
        if finished or made.kept not in left_ids:
            self._report.record(Assumption.KEEP, made.kept in left_ids)
        if self._run.name not in left_ids:
            self._cluster_group(network.cluster_security_group, left_ids)
            self._control_plane(control_plane, left_ids)

    def _hook_deleted(self, resource: str) -> bool:
        log = self._terraform.log.read_text(errors="replace")
        return bool(re.search(rf"\(local-exec\): (\[\w+\] )?deleted [^:\n]*{resource}\b", log))

    def _cluster_group(self, group: str, left: set[str]) -> None:
        """The node holds it until the cluster has gone: only then does the hook terminate it."""
        stayed = self._hook_deleted(group) or group in left
        self._report.record(Assumption.CLUSTER_GROUP, stayed)

    def _control_plane(self, enis: list[Fields], left: set[str]) -> None:
        if not enis:
            for assumption in Assumption.CONTROL_PLANE_RELEASED, Assumption.CONTROL_PLANE_DELETABLE:
                self._report.not_reached(assumption, "no ENI had the expected description")
            return
        ids = [eni["NetworkInterfaceId"] for eni in enis]
        self._report.record(
            Assumption.CONTROL_PLANE_RELEASED, left.isdisjoint(ids), traits(enis[0])
        )
        if any(map(self._hook_deleted, ids)):
            self._report.record(Assumption.CONTROL_PLANE_DELETABLE, True)
        else:
            self._report.not_reached(Assumption.CONTROL_PLANE_DELETABLE, "the hook deleted none")
