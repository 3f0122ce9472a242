"""cleanup finishes the deletion of NodeClaims, Nodes and EC2NodeClasses for Karpenter."""

from rig.beyond import KEEP
from rig.kube import Mode, objects, webhooks
from rig.kube.controller import KARPENTER_DEPLOYMENT
from rig.waiting import eventually

FINALIZERS = [objects.NODE_FINALIZER]


def terminated(aws):
    calls = aws.helper_calls("ec2:TerminateInstances")
    return {instance for call in calls for instance in call.params["InstanceIds"]}


def node(live, name, instance):
    return objects.karpenter_node(name, "default", live.left.provider_id(instance))


def claim(live, name, instance):
    return objects.node_claim(
        name, "default", live.left.provider_id(instance), finalizers=FINALIZERS
    )


def test_each_kind_is_released_through_a_dead_webhook_and_live_nodes_stay(live, kube, aws):
    claimed, unclaimed, serving = (live.left.karpenter_instance() for _ in range(3))
    launching = live.left.karpenter_instance(tags={"karpenter.sh/nodeclaim": "launching"})
    kube.create(claim(live, "serving", serving))
    stuck = [
        claim(live, "claimed", claimed),
        objects.node_claim("launching", "default", finalizers=FINALIZERS),
        node(live, "unclaimed", unclaimed),
        objects.node_class("default"),
    ]
    for manifest in stuck:
        kube.create_terminating(manifest)
    kube.create(webhooks.of_a_dead_karpenter())
    eventually(lambda: not kube.accepts(objects.node_claim("probe", "default")), "the webhook")
    before = webhooks.configurations(kube)

    cleanup = live.start_cleanup()
    for manifest in stuck:
        kind, name = manifest["kind"], manifest["metadata"]["name"]
        cleanup.wait_for(f"released {kind} {name}")
        kube.await_gone(kind, name)
    kube.await_more_looks(2)

    assert terminated(aws) == {claimed, launching, unclaimed}
    assert kube.finalizers("NodeClaim", "serving") == FINALIZERS
    assert {request.verb for request in kube.changes()} == {"patch"}
    assert webhooks.configurations(kube) == before


def test_an_instance_that_is_kept_or_that_a_live_claim_names_stays(live, kube, aws):
    kept, serving = live.left.karpenter_instance(tags=KEEP), live.left.karpenter_instance()
    kube.create_terminating(claim(live, "kept", kept))
    kube.create(claim(live, "serving", serving))
    kube.create_terminating(node(live, "serving", serving))

    live.start_cleanup("--grace", "0s")
    kube.await_gone("NodeClaim", "kept")
    kube.await_more_looks()

    assert aws.helper_changes() == []


def test_a_ready_karpenters_drain_is_left_alone_until_its_node_pool_goes(live, kube, aws):
    kube.deployment(KARPENTER_DEPLOYMENT, ready=2, desired=2)
    (instance,) = kube.controller(live.left, Mode.DEAD).node_pool("default", nodes=1)
    (draining,) = kube.ids("NodeClaim")
    kube.delete("NodeClaim", draining)
    kube.create_terminating(node(live, "draining", instance))
    kube.create_terminating(objects.node_class("default"))

    live.start_cleanup("--grace", "0s")
    kube.await_more_looks(4)
    assert kube.changes() == aws.helper_changes() == []

    kube.delete("NodePool", "default")
    kube.await_gone("EC2NodeClass", "default")
    kube.await_gone("Node", "draining")
    assert kube.ids("NodeClaim") == set()
    assert terminated(aws) == {instance}
