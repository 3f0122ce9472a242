"""cleanup uses the API server when it can, and never depends on it."""

import pytest

from eks.relay import Link, Relay
from eks.stage import CLUSTER
from rig.aws import ACCOUNT_ID
from rig.kube import objects
from rig.kube.ports import closed_port
from rig.waiting import eventually

ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/terraform"


@pytest.fixture
def relay(live, kube, aws):
    with Relay(kube.url) as relay:
        aws.show_cluster(CLUSTER, endpoint=relay.url)
        yield relay


def stuck_ingress(live, kube, name="shop/web"):
    stack = live.left.ingress(name)
    kube.create_terminating(objects.ingress(name, finalizers=["ingress.k8s.aws/resources"]))
    return stack


def complaints(output):
    return [line for line in output.splitlines() if "API server" in line]


def assert_it_finishes(live, cleanup):
    live.delete_cluster()
    result = cleanup.wait().expect(0)
    assert live.surviving(live.left.doomed) == set()
    return result


def test_a_later_request_has_a_token_of_the_renewed_role(live, kube, aws, env):
    entry = kube.serve(CLUSTER)
    aws.role_lifetime = 4

    cleanup = live.start_cleanup("--role-arn", ROLE)
    eventually(lambda: len(set(entry.accepted_keys)) >= 2, "a token of another session")
    stuck_ingress(live, kube)

    cleanup.wait_for("released Ingress shop/web")
    assert env["AWS_ACCESS_KEY_ID"] not in entry.accepted_keys
    assert entry.rejections == []


def test_a_slow_api_server_is_still_used(live, kube, relay):
    relay.link = Link.SLOW
    stuck_ingress(live, kube)

    cleanup = live.start_cleanup()

    cleanup.wait_for("released Ingress shop/web")
    assert complaints(cleanup.output) == []


def test_an_api_server_that_hangs_delays_nothing_in_aws(live, aws, relay):
    relay.link = Link.HANGING
    aws.show_cluster(CLUSTER, resourcesVpcConfig={"endpointPublicAccess": False})
    live.left.ingress()

    def looks_during(connection):
        looks = aws.helper_calls("ec2:DescribeNetworkInterfaces")
        return sum(connection.opened < look.time < connection.closed for look in looks)

    cleanup = live.start_cleanup(json=False)
    eventually(lambda: any(looks_during(each) >= 3 for each in relay.connections), "looks at AWS")
    cleanup.wait_for("API server")

    (complaint,) = complaints(assert_it_finishes(live, cleanup).output)
    assert "private" in complaint


def test_an_api_server_that_is_gone_costs_one_line(stage):
    stage.left.ingress()
    stage.start_cluster()

    cleanup = stage.start_cleanup(json=False)
    cleanup.wait_for("API server")
    stage.await_more_looks()

    assert len(complaints(assert_it_finishes(stage, cleanup).output)) == 1


@pytest.mark.parametrize(
    ("access", "reason"),
    [({"access": False}, "access entry"), ({"cluster_role": {"rules": []}}, "--rbac")],
    ids=["unauthorized", "forbidden"],
)
def test_an_api_server_that_refuses_is_explained_and_the_sweep_follows(live, kube, access, reason):
    stack = stuck_ingress(live, kube)
    kube.serve(CLUSTER, **access)

    cleanup = live.start_cleanup("--grace", "0s")
    cleanup.wait_for(reason)
    live.await_more_looks()

    assert live.surviving(stack.ids) == stack.ids
    assert_it_finishes(live, cleanup)


def test_an_api_server_that_is_lost_midway_is_used_again_when_it_is_back(live, kube, aws, relay):
    cleanup = live.start_cleanup()
    kube.await_more_looks(2)

    relay.link = Link.DOWN
    seen = len(relay.connections)
    eventually(lambda: len(relay.connections) > seen, "another attempt to connect")
    stuck_ingress(live, kube)
    leaked = live.left.cni_eni()
    eventually(lambda: not aws.exists(leaked), "the leaked interface to go")

    relay.link = Link.UP
    cleanup.wait_for("released Ingress shop/web")
    assert_it_finishes(live, cleanup)


def test_access_that_ends_before_the_cluster_does_is_no_error(live, kube):
    live.left.ingress()
    cleanup = live.start_cleanup(json=False)
    kube.await_more_looks(2)

    kube.serve(CLUSTER, access=False)
    cleanup.wait_for("API server")

    assert len(complaints(assert_it_finishes(live, cleanup).output)) == 1


def test_a_kubeconfig_leads_to_a_private_cluster(live, kube, aws, tmp_path):
    stuck_ingress(live, kube)
    with closed_port() as url:
        aws.show_cluster(CLUSTER, endpoint=url)
        config = kube.kubeconfig(tmp_path / "config")

        live.start_cleanup("--kubeconfig", config, "--kube-context", "test")

        kube.await_gone("Ingress", "shop/web")
    assert {request.name for request in kube.changes()} == {"shop/web"}


def test_a_kubeconfig_of_another_cluster_is_not_used_unless_trusted(stage, kube, aws, tmp_path):
    """Its terminating Ingress has the name of one that still serves in this cluster."""
    stage.start_cluster()
    stuck_ingress(stage, kube)
    config = kube.kubeconfig(tmp_path / "config")

    cleanup = stage.start_cleanup("--kubeconfig", config, "--grace", "0s")
    cleanup.wait_for("--trust-kubeconfig")
    stage.await_more_looks()
    cleanup.kill()
    assert kube.changes() == aws.helper_changes() == []

    stage.start_cleanup("--kubeconfig", config, "--trust-kubeconfig")
    kube.await_gone("Ingress", "shop/web")
