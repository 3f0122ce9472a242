"""Removes what a run made. It does without unmoor's hook, which may be what has failed."""

import time

from live_check.account import AWS_ERRORS, POLL_SECONDS, Account, code_of
from live_check.inventory import Inventory, Resource
from live_check.run import Failure, Run, say
from live_check.terraform import Terraform

# A deleted load balancer's ENIs hold its security groups for some minutes.
_PATIENCE_SECONDS = 20 * 60
_STILL_HELD = ("DependencyViolation", "InUse", "InvalidParameterValue")


def clean_up(account: Account, run: Run, terraform: Terraform) -> None:
    _delete_leftovers(account, run)
    # What EKS leaves can fail the first destroy, and can be deleted only after it.
    for _ in range(2):
        if not terraform.addresses():
            return
        try:
            terraform.destroy_without_the_hook()
        except Failure as failure:
            say(str(failure))
        _delete_leftovers(account, run)


def what_is_left(account: Account, run: Run, terraform: Terraform) -> list[str]:
    resources, errors = _read(account, run)
    return [
        *map(str, resources),
        *(f"{address}, in Terraform's state" for address in terraform.addresses()),
        *(f"perhaps more, since a listing failed: {error}" for error in sorted(errors)),
    ]


def _read(account: Account, run: Run) -> tuple[list[Resource], set[str]]:
    """What can be listed, and the errors of what cannot.

    Credentials that may not use EKS or ELB fail the run, and must still get the rest deleted.
    """
    try:
        inventory = Inventory(account, run)
    except AWS_ERRORS as error:
        return [], {str(error)}
    resources: list[Resource] = []
    errors: set[str] = set()
    for listing in inventory.listings():
        try:
            resources.extend(listing())
        except AWS_ERRORS as error:
            errors.add(str(error))
    return resources, errors


def _delete_leftovers(account: Account, run: Run) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    deleted: set[str] = set()
    refused: set[str] = set()
    empty_readings = 0
    # One empty reading can be stale, and miss what was made just before an interrupt.
    while empty_readings < 2 and time.monotonic() < deadline:
        resources, _ = _read(account, run)
        due = [(each, each.delete) for each in resources if each.delete and each.id not in refused]
        empty_readings = 0 if due else empty_readings + 1
        for resource, delete in due:
            if resource.id in deleted:
                continue
            try:
                delete()
            except AWS_ERRORS as error:
                if not code_of(error).endswith((*_STILL_HELD, "NotFound")):
                    say(f"Cannot delete {resource}: {error}")
                    refused.add(resource.id)
            else:
                say(f"Deleted {resource}")
                deleted.add(resource.id)
        time.sleep(POLL_SECONDS)
