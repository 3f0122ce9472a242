"""What holds a cluster, read from AWS and from a real API server."""

import itertools
import math
from http import HTTPStatus

import pytest

from rig.aws import ACCOUNT_ID
from rig.kube import Mode, objects
from rig.kube.controller import IRSA_ERROR
from rig.kube.ports import closed_port, silent_port
from rig.leftovers import cluster_tag
from rig.waiting import eventually
from why import scenes

CONTROLLER = "kube-system/aws-load-balancer-controller"
ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/controller"
OFFICE = "203.0.113.0/24"


@pytest.fixture
def served(kube):
    """The API server of cluster `prod`, which `why` must leave as it is."""
    kube.serve("prod")
    yield kube
    assert kube.changes() == []


@pytest.fixture
def cluster(aws, net):
    return aws.seed.cluster("prod", net.subnets)


def test_an_idle_cluster_is_clear_by_name_and_by_arn(aws, why, cluster, served):
    arn = aws.eks.describe_cluster(name=cluster)["cluster"]["arn"]

    assert why(cluster, arn, code=0).titles == ["cluster prod"]


def test_its_compute_is_listed_and_the_commands_remove_it(aws, why, follow, left, served):
    scenes.busy_cluster(aws, left)
    aws.seed.fargate_profile("prod", "more-jobs", left.subnets)
    aws.eks.update_cluster_config(name="prod", deletionProtection=True)
    issue = {"code": "Ec2SecurityGroupDeletionFailure", "message": "held", "resourceIds": ["sg-1"]}
    aws.show_node_group("prod", "web", status="DELETE_FAILED", health={"issues": [issue]})
    scenes.auto_scaling_group(aws, "neighbours-nodes", left.subnets[0], cluster_tag("prod-2"))
    scenes.stack(aws, "neighbours-stack", {"alpha.eksctl.io/cluster-name": "prod-2"})
    managed = cluster_tag("prod") | {"eks:nodegroup-name": "web"}
    scenes.auto_scaling_group(aws, "eks-web-1234", left.subnets[0], managed)

    protected = why("prod")
    aws.eks.update_cluster_config(name="prod", deletionProtection=False)
    answer = why("prod")

    protected.shows("deletion protection", "turn it off")
    protected.withholds("has deletion protection", "--no-deletion-protection")
    assert protected.live_commands == []
    answer.shows("node group web (DELETE_FAILED)", "Ec2SecurityGroupDeletionFailure: held sg-1")
    answer.shows("Fargate profile jobs [action:")
    answer.shows("add-on vpc-cni [note:")
    answer.shows("Auto Scaling group spot [action:")
    answer.shows("CloudFormation stack eksctl-prod-addon (CREATE_COMPLETE) [action:")
    answer.omits("neighbours", "eks-web-1234")
    aws.show_node_group("prod", "web", status="ACTIVE")
    # EKS would delete this one with its node group.
    aws.client("autoscaling").delete_auto_scaling_group(AutoScalingGroupName="eks-web-1234")
    follow(answer)
    why("prod", code=0)
    aws.eks.delete_cluster(name="prod")


def test_what_is_being_deleted_goes_by_itself(aws, why, net, cluster, served):
    aws.delays.node_group_deletion = aws.delays.cluster_deletion = math.inf
    aws.seed.node_group(cluster, "web", net.subnets)
    aws.eks.delete_nodegroup(clusterName=cluster, nodegroupName="web")

    answer = why(cluster)
    answer.shows("node group web (DELETING) [goes:", "minutes")
    answer.omits("delete-nodegroup")

    aws.settle()
    aws.eks.delete_cluster(name=cluster)
    why(cluster).shows("control plane [goes:", "minutes")


def test_a_missing_oidc_provider_is_the_cause_of_a_stuck_ingress(
    aws, why, run, left, cluster, served
):
    served.deployment(CONTROLLER, ready=2, desired=2)
    served.create(objects.service_account(CONTROLLER, ROLE))
    served.create(objects.service_account("shop/plain"))
    served.controller(left, Mode.DENIED).ingress("shop/web")
    served.delete("Ingress", "shop/web")
    eventually(lambda: IRSA_ERROR in str(served.list("Event")), "the controller's warning")

    answer = why(cluster)

    answer.shows("OIDC provider is missing", CONTROLLER, "[action:")
    answer.shows("Ingress shop/web is stuck on", "ingress.k8s.aws/resources", IRSA_ERROR, "2/2")
    answer.shows("made by its controllers", "for Ingress shop/web", "outlive the cluster")
    answer.omits("shop/plain")
    answer.offers("create-open-id-connect-provider", "unmoor pre-destroy")
    run(*answer.live_commands[0]).expect(0)
    why(cluster).omits("OIDC provider is missing")


def test_a_provider_that_nothing_uses_is_not_missed(why, cluster, served):
    served.create(objects.service_account("shop/plain"))

    why(cluster, code=0).omits("OIDC")


def test_an_oidc_provider_names_the_cluster_that_needs_it(aws, why, net, cluster):
    aws.seed.cluster("unrelated", net.subnets)
    issuer = scenes.issuer_of(aws, cluster)

    missing = why(scenes.provider_arn(issuer))
    present = why(scenes.oidc_provider(aws, issuer), code=0)

    missing.shows("cluster prod uses it", "[action:", "unmoor why prod")
    present.shows("cluster prod uses it", "[note:", "after the cluster's load balancers")
    present.omits("unrelated")


def test_stuck_objects_show_their_controllers_state(why, left, cluster, served):
    served.deployment(CONTROLLER, ready=0, desired=2)
    dead = served.controller(left, Mode.DEAD)
    dead.service("shop/api")
    dead.ingress("shop/not-deleted")
    (node,) = dead.node_pool("default", nodes=1)
    served.delete("Service", "shop/api")
    served.delete("NodeClaim", f"default-{node}")

    answer = why(cluster)

    answer.shows("Service shop/api is stuck", f"{CONTROLLER} has 0/2 replicas", "bring it back")
    answer.shows("NodeClaim", "karpenter.sh/termination", "no karpenter Deployment")
    answer.omits("shop/not-deleted is stuck")


def test_the_printed_pre_destroy_removes_what_would_outlive_it(aws, why, follow, left, kube):
    kube.serve(aws.seed.cluster("prod", left.subnets))
    stack = kube.controller(left).ingress("shop/web")

    follow(why("prod"))

    assert kube.ids("Ingress") == set()
    assert not any(map(aws.exists, stack.ids))


def test_a_cluster_without_the_custom_resources_is_read_in_full(why, cluster, served):
    served.remove_crds()

    assert why(cluster, code=0).not_checked == []


@pytest.mark.parametrize(
    ("port", "access", "reason"),
    [
        (silent_port, {"endpointPublicAccess": False}, "the endpoint is private"),
        (closed_port, {"publicAccessCidrs": [OFFICE]}, f"allowed CIDRs are {OFFICE}"),
    ],
    ids=["private", "restricted"],
)
def test_an_unreachable_api_server_gets_its_likely_reason(aws, why, cluster, port, access, reason):
    aws.eks.create_addon(clusterName=cluster, addonName="coredns")
    with port() as url:
        aws.show_cluster(cluster, endpoint=url, resourcesVpcConfig=access)

        answer = why(cluster, code=1)

    answer.shows("API server cannot be used", reason, "[not-checked:")
    answer.shows("add-on coredns")


def test_a_missing_access_entry_is_named_once(aws, why, net, kube):
    # The API server remembers tokens for a while, and another test's could equal one for `prod`.
    cluster = aws.seed.cluster("locked", net.subnets)
    kube.serve(cluster, access=False)

    answer = why(cluster, code=1)

    answer.shows("user/tester has no access entry")
    assert len(answer.paths) == 1


def test_it_uses_exactly_the_printed_cluster_role(run, why, cluster, served):
    role = run("unmoor", "policy", "why", "--rbac").expect(0).json
    assert served.accepts(role)
    served.grant(role)

    why(cluster, code=0)

    granted = {
        permission
        for rule in role["rules"]
        if "resources" in rule
        for permission in itertools.product(rule["apiGroups"], rule["resources"], rule["verbs"])
    }
    # It also tries every other kind, and does without those.
    answered = [r for r in served.requests() if r.resource and r.code != HTTPStatus.FORBIDDEN]
    assert {(r.group, r.resource, r.verb) for r in answered} == granted


def test_a_forbidden_listing_is_not_checked_and_the_rest_goes_on(run, ask, why, cluster, served):
    rules = run("unmoor", "policy", "why", "--rbac").expect(0).json["rules"]
    served.grant({"rules": [rule for rule in rules if rule.get("resources") != ["events"]]})
    served.deployment(CONTROLLER, ready=1, desired=1)

    answer = why(cluster, code=1)

    assert answer.not_checked == ["Kubernetes: list events"]
    answer.shows(f"{CONTROLLER} has 1/1")
    assert "`unmoor policy why`, and its --rbac" in ask(cluster).stdout


def test_only_a_named_kubeconfig_is_used(aws, why, cluster, served, tmp_path):
    kubeconfig = served.kubeconfig(tmp_path / "config")
    aws.show_cluster(cluster, endpoint=None)

    why(cluster, env={"KUBECONFIG": str(kubeconfig)}, code=1).shows("API server cannot be used")
    assert served.requests() == []
    why(cluster, "--kubeconfig", kubeconfig, code=0)


def test_a_deleted_clusters_leftovers_are_found_by_its_name(aws, why, follow, left):
    stack = left.ingress("shop/web", protected=True)
    eni = left.cni_eni()

    answer = why("prod")

    answer.shows(left.vpc, stack.name, "for Ingress shop/web", "deletion protection")
    answer.shows(left.vpc, eni, "sweep")
    answer.omits("wrong place")
    follow(answer)
    assert not any(map(aws.exists, left.doomed))
    why("prod", "--account-id", ACCOUNT_ID, code=0)


def test_a_deleted_cluster_is_found_by_a_load_balancer_alone(aws, why, net):
    tags = cluster_tag("prod") | {"kubernetes.io/service-name": "blog/feed"}
    aws.seed.load_balancer("a" * 32, net.subnets, "network", tags=tags)

    why("prod", "--account-id", ACCOUNT_ID).shows("for Service blog/feed")


def test_the_printed_pre_destroy_has_the_flags_that_it_needs(aws, why, left, kube, tmp_path):
    kube.serve(aws.seed.cluster("prod", left.subnets))
    aws.show_cluster("prod", endpoint=None)
    kubeconfig = kube.kubeconfig(tmp_path / "my config")
    access = "--kubeconfig", str(kubeconfig), "--kube-context", "test"
    kube.deployment(CONTROLLER, ready=0, desired=2)
    kube.controller(left, Mode.DEAD).ingress("shop/web")
    kube.delete("Ingress", "shop/web")

    (words,) = (each for each in why("prod", *access).live_commands if "pre-destroy" in each)

    assert {*access, "--strip-finalizers"} <= set(words)
