"""A node group takes minutes to change in AWS, and a second here. A hook could start too late."""

from collections.abc import Iterator
from contextlib import contextmanager

from rig.aws.calls import Call
from rig.waiting import eventually
from stacks.stack import Stack

# What shows that a hook has seen the node groups. Only pre-destroy reads the add-ons.
CLEANUP = {"eks:ListNodegroups"}
PRE_DESTROY = {"eks:ListNodegroups", "eks:ListAddons"}


@contextmanager
def node_groups_wait_for(reads: set[str], stack: Stack) -> Iterator[None]:
    """Terraform creates and deletes no node group of this stack until a hook has made the reads."""
    missing = set(reads)

    def note(call: Call) -> None:
        if call.params.get("clusterName") == stack.name:
            missing.discard(call.action)

    def wait(call: Call) -> None:
        if call.params["clusterName"] == stack.name:
            eventually(lambda: not missing, f"a hook to call {reads}")

    faults = stack.aws.faults
    rules = [
        faults.after(note, "eks:*"),
        faults.before(wait, "eks:CreateNodegroup", everyone=True),
        faults.before(wait, "eks:DeleteNodegroup", everyone=True),
    ]
    try:
        yield
    finally:
        for rule in rules:
            rule.remove()
