"""examples/eks-cleanup: one destroy finishes, whatever Kubernetes left."""

import pytest

from modules.forecast import changes_forecast
from modules.support import (
    SUPPORTED,
    destroyed_before,
    diagnostics,
    hook_output,
    load_managed_policies,
    side_by_side,
)
from modules.teardown import Cleanup, Neighbour
from rig.kube import Mode
from rig.kube.ports import closed_port
from rig.manual import blocks
from rig.terraform import TOFU

HOOK = "module.cleanup.terraform_data.cleanup"


def test_the_example_on_every_toolchain_beside_its_control(aws, env, tmp_path, request):
    """They share a test because all of them mostly wait."""
    load_managed_policies(aws)
    neighbour = Neighbour(aws, "stack-0-2")
    control = Cleanup(aws, env, tmp_path, "plain", unmoor=False)
    stacks = [
        Cleanup(aws, env, tmp_path, f"stack-{index}", toolchain)
        for index, toolchain in enumerate(SUPPORTED)
    ]
    for stack in (control, *stacks):
        request.addfinalizer(stack.close)

    applied = side_by_side(*(stack.apply for stack in (control, *stacks)))
    assert changes_forecast(control.tf) == {"add-cleanup"}
    assert [changes_forecast(stack.tf) for stack in stacks] == [set()] * len(stacks)
    failed, *destroyed = side_by_side(
        lambda: control.tf.destroy(check=False), *(stack.tf.destroy for stack in stacks)
    )

    assert "DependencyViolation" in failed.expect(1).stderr
    assert control.vpc in control.remains()
    for stack, result in zip(stacks, destroyed, strict=True):
        assert stack.remains() == []
        assert destroyed_before(result, "aws_security_group.apps", "aws_eks_cluster")
        assert destroyed_before(result, HOOK, "(module.vpc|aws_security_group.node)")
        (volume,) = stack.leftovers.volumes
        assert aws.exists(volume)
        assert volume in hook_output(result, "cleanup")
    assert neighbour.untouched()
    assert not any(diagnostics(result, "Warning") for result in (*applied, *destroyed))


@pytest.mark.thorough
def test_pre_destroys_block_with_and_without_an_api_server(aws, env, kube, tmp_path, request):
    load_managed_policies(aws)
    neighbour = Neighbour(aws, "prod-2")
    served = Cleanup(aws, env, tmp_path, "prod")
    unreachable = Cleanup(aws, env, tmp_path, "unreachable", TOFU)
    stacks = served, unreachable
    (block,) = blocks("modules/eks-pre-destroy/README.md", "terraform")
    for stack in stacks:
        request.addfinalizer(stack.close)
        stack.tf.write("pre_destroy.tf", block)
    kube.serve(served.name)

    with closed_port() as url:
        aws.show_cluster(unreachable.name, endpoint=url)
        applied = side_by_side(*(stack.apply for stack in stacks))
        for stack in stacks:
            aws.seed.node_group(stack.name, "by-hand", stack.tf.outputs()["private_subnet_ids"])
        controller = kube.controller(served.public, Mode.HEALTHY)
        controller.ingress("shop/checkout")
        controller.service("shop/payments")
        destroyed = side_by_side(*(stack.tf.destroy for stack in stacks))

    assert not kube.ids("Ingress")
    assert "shop/payments" not in kube.ids("Service")
    assert "API server" in hook_output(destroyed[1], "pre_destroy")
    for stack, result in zip(stacks, destroyed, strict=True):
        assert stack.remains() == []
        assert "by-hand" in hook_output(result, "pre_destroy")
        assert destroyed_before(result, "module.pre_destroy", "aws_eks_cluster")
        assert all(map(aws.exists, stack.leftovers.volumes))
    assert neighbour.untouched()
    assert not any(diagnostics(result, "Warning") for result in (*applied, *destroyed))
