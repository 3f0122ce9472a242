"""What the tests of whole stacks ask of a run."""

import re

from modules.support import diagnostics, hook_output


def said_by(result, module):
    """What a hook printed, whether or not its block has a count."""
    return hook_output(result, rf"{module}(?:\[0\])?")


def released(result):
    """The objects whose finalizer the cleanup removed, as `Kind namespace/name`."""
    return set(re.findall(r"^released (\w+ [^\s:]+)", said_by(result, "cleanup"), re.M))


def failed_on(result, *words):
    """Whether one of Terraform's errors has all these words."""
    errors = diagnostics(result.expect(1), "Error")
    return any(all(word in error for word in words) for error in errors)


def assert_all_gone(stack):
    __tracebackhide__ = True
    assert stack.in_state() == set()
    assert stack.leftovers() == set()
    assert not stack.has_cluster()
    assert not stack.has_vpc()


def assert_only_the_cluster_gone(stack):
    __tracebackhide__ = True
    assert stack.leftovers() == set()
    assert not stack.has_cluster()
    assert not stack.aws.exists(stack.network.node_security_group_id)
    assert all(map(stack.aws.exists, stack.network.public_subnets + stack.network.private_subnets))


def assert_stuck_on_the_node_security_group(stack, result):
    __tracebackhide__ = True
    assert failed_on(result, "DependencyViolation", stack.network.node_security_group_id), result
    assert not stack.has_cluster()
    assert stack.leftovers() == stack.made_by_kubernetes()
