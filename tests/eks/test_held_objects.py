"""What pre-destroy says of the things that it must leave. The core's tests have the rules."""

from eks.stage import listed
from rig.account import inventory
from rig.kube import objects


def test_what_was_made_for_a_held_object_is_left_to_the_sweep(live, kube, aws):
    """Without grace, whatever is not held is deleted directly."""
    kube.create(objects.service("shop/api"))
    stack, kept = live.left.service("shop/api"), live.left.backend_group()
    before = inventory(aws, live.vpc)
    kube.create(objects.service("blog/control"))
    live.left.cloud_provider_nlb("blog/control")

    result = live.pre_destroy("--grace", "0s", "--keep", kept).expect(0)

    assert [request.name for request in kube.changes()] == ["blog/control"]
    assert inventory(aws, live.vpc) == before
    assert {"shop/api", *stack.ids} <= listed(result, "left").keys()
    assert "sweep" in listed(result, "left")[stack.load_balancer]["reason"]
    assert result.json["status"] == "handed-over"


def test_neither_keep_nor_a_refusal_promises_to_save_an_auto_mode_load_balancer(live):
    kept = live.left.auto_mode_service().load_balancer
    protected = live.left.auto_mode_ingress(protected=True).load_balancer
    ordinary = live.left.ingress(protected=True).load_balancer

    result = live.pre_destroy("--keep", kept).expect(1)

    named = listed(result, "left") | listed(result, "refused")
    warned = {arn for arn in (kept, protected, ordinary) if "EKS deletes" in named[arn]["reason"]}
    assert warned == {kept, protected}
