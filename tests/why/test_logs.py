"""From a log to the answer. crates/unmoor-core/tests/logs.txt has the forms that logs take."""

import pytest

from rig import tools
from rig.aws import ACCOUNT_ID
from rig.kube import objects
from rig.waiting import eventually
from why import scenes
from why.scenes import boxed

BUCKET = "deleting S3 Bucket (assets): BucketNotEmpty"
LOCALHOST = 'Get "http://localhost/api/v1/namespaces/shop": dial tcp [::1]:80: connection refused'
HELM = "uninstallation completed with 1 error(s): timed out waiting for the condition"


def test_other_tools_logs_get_the_answer_that_the_id_gets(aws, why, net):
    subnet, group = net.subnets[0], aws.seed.security_group(net.vpc, "app")
    aws.seed.eni(subnet, groups=[group])
    logs = {
        subnet: [
            f"08:00:00.001 STDERR [vpc] tofu: │ Error: deleting EC2 Subnet ({subnet}): timeout",
            f"[✖]  AWS::EC2::Subnet/A: DELETE_FAILED The subnet '{subnet}' has dependencies",
            f"aws_subnet.a: Still destroying... [id={subnet}, 9m0s elapsed]",
        ],
        group: [
            f"* aws_security_group.a: DependencyViolation: resource {group} has a dependent object",
            f"Error: deleting Security Group ({group}): timeout".replace(" ", "\xa0"),
        ],
    }

    for resource, forms in logs.items():
        by_id = why(resource)
        by_id.runs("delete-network-interface")
        for log in forms:
            assert why("-", stdin=log).commands == by_id.commands, log


def test_an_error_without_an_answer_is_listed_and_is_no_all_clear(ask, why, net):
    log = boxed(f"Error: deleting EC2 Subnet ({net.subnets[0]}): timeout")
    alone = why("-", stdin=log, code=1)
    alone.shows("no cause")
    assert alone.unexplained == []
    log += boxed(f"Error: {BUCKET}")

    (listed,) = why("-", stdin=log, code=1).unexplained

    assert BUCKET in listed
    for format in ("text", "mermaid"):
        assert "BucketNotEmpty" in ask("-", "--format", format, stdin=log).expect(1).stdout
    assert BUCKET in ask("-", stdin=boxed(f"Error: {BUCKET}")).expect(2).stderr


def test_public_addresses_are_explained_and_their_vpc_is_not_emptied(aws, why, net):
    public, private = aws.seed.eni(net.subnets[0]), aws.seed.instance(net.subnets[0])
    aws.seed.internet_gateway(net.vpc)
    address = scenes.elastic_ip(aws, public)
    log = (
        "9:14:07 AM | DELETE_FAILED | AWS::EC2::VPCGatewayAttachment | Gateway\n"
        f"Network {net.vpc} has some mapped public address(es). Please unmap those public "
        "address(es) before detaching the gateway.\n"
    )

    answer = why("-", stdin=log)

    answer.shows(address, public)
    answer.runs("disassociate-address")
    answer.omits(private, "delete-subnet")


def test_a_provider_that_dials_localhost_gets_its_cause_and_the_state_command(why):
    address = 'module.apps.kubernetes_namespace.this["shop"]'

    answer = why("-", stdin=boxed(f"Error: {LOCALHOST}", "", f"  with {address},"))

    answer.shows("localhost", "[action:")
    # While the cluster lives, forgetting the object would leave it running.
    answer.withholds("", f"terraform state rm '{address}'")


@pytest.fixture
def stuck_namespace(run, kube):
    """Kubernetes' own controller writes the conditions, held up by an operator's finalizer."""
    flags = "--controllers=namespace-controller", "--leader-elect=false", "--secure-port=0"
    kube.create(objects.manifest("ConfigMap", "streams/topic", finalizers=["example.com/topics"]))
    kube.delete("Namespace", "streams")
    controller = run.start(
        tools.path("kube-controller-manager"), f"--kubeconfig={kube.admin_kubeconfig}", *flags
    )
    try:
        status = lambda: str(kube.get("Namespace", "streams")["status"])  # noqa: E731
        eventually(lambda: "example.com/topics" in status(), "the conditions", 120)
        yield "streams"
    finally:
        controller.kill()
        kube.patch("ConfigMap", "streams/topic", {"metadata": {"finalizers": None}})
        released = kube.get("Namespace", "streams") | {"spec": {"finalizers": []}}
        kube.call("PUT", "/api/v1/namespaces/streams/finalize", json=released)


def test_a_helm_timeout_shows_what_is_terminating_and_spares_the_cluster(
    aws, why, left, kube, stuck_namespace
):
    scenes.busy_cluster(aws, left)
    kube.serve("prod")
    kube.create(objects.ingress("shop/web", finalizers=["ingress.k8s.aws/resources"]))
    kube.delete("Ingress", "shop/web")
    log = "data.aws_eks_cluster.main: Read complete after 0s [id=prod]\n" + boxed(f"Error: {HELM}")

    answer = why("-", "--account-id", ACCOUNT_ID, stdin=log)

    answer.shows("prod", stuck_namespace, "example.com/topics")
    answer.shows("prod", stuck_namespace, "configmaps")
    answer.shows("prod", "Ingress shop/web is stuck")
    answer.spares("delete-", "--yes")
    assert answer.unexplained == []
    assert kube.changes() == []
    why("prod").shows(stuck_namespace, "example.com/topics")
