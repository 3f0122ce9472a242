"""What is read to tell what must stay. The core's tests have every spelling."""

from eks.stage import CLUSTER, listed, notes
from rig.account import inventory
from rig.kube import objects
from rig.leftovers import Leftovers


def dns_name(aws, arn):
    return aws.elbv2.describe_load_balancers(LoadBalancerArns=[arn])["LoadBalancers"][0]["DNSName"]


def test_the_sweep_keeps_by_name_and_by_tag_and_points_out_what_is_gone(stage, aws):
    left = stage.left
    by_host, by_arn = (left.ingress(path).load_balancer for path in ("shop/web", "shop/blog"))
    host = dns_name(aws, by_host)
    tagged = {
        left.classic_service(tags={"unmoor/keep": "until March"}).name,
        aws.seed.tag(left.cni_eni(), {"unmoor/keep": ""}),
    }
    before = inventory(aws, stage.vpc)
    left.cloud_provider_nlb()

    result = stage.sweep("--keep", f"{host},{by_arn},sg-0123abcd").expect(0)

    assert inventory(aws, stage.vpc) == before
    assert {by_host, by_arn, *tagged} <= listed(result, "left").keys()
    assert "sg-0123abcd" in notes(result)
    assert host not in notes(result)


def test_a_kept_object_keeps_the_service_that_it_owns_or_is_served_by(live, kube, aws):
    gateway = kube.create(objects.gateway("shop/edge"))
    kube.create(objects.service("shop/edge-proxy", owner=gateway))
    kube.create(objects.service("ingress/nginx"))
    kube.create(objects.ingress("shop/site", "nginx"))
    live.left.cloud_provider_nlb("shop/edge-proxy")
    shown = dns_name(aws, live.left.cloud_provider_nlb("ingress/nginx").load_balancer).lower()
    status = {"status": {"loadBalancer": {"ingress": [{"hostname": shown}]}}}
    kube.patch("Ingress", "shop/site", status, subresource="status")
    kube.create(objects.service("blog/control"))

    live.pre_destroy("--grace", "0s", "--keep", "shop/edge,shop/site").expect(0)

    assert [request.name for request in kube.changes()] == ["blog/control"]
    assert aws.helper_changes() == []


def test_a_kept_load_balancer_in_another_vpc_holds_its_service(live, kube, aws):
    far = aws.seed.network("10.1.0.0/16")
    kept = kube.controller(Leftovers(aws, CLUSTER, far.vpc, far.subnets)).service("shop/far")
    kube.controller(live.left).classic_service("blog/control")

    result = live.pre_destroy("--keep", kept.load_balancer).expect(0)

    assert [request.name for request in kube.changes()] == ["blog/control"]
    assert "shop/far" in listed(result, "left")
    assert live.surviving(kept.ids) == kept.ids


def test_a_cluster_with_deletion_protection_loses_nothing(live, kube, aws):
    """It would survive the destroy without its load balancers."""
    aws.show_cluster(CLUSTER, deletionProtection=True)
    controller = kube.controller(live.left)
    controller.classic_service("blog/admin")
    controller.node_pool("default", nodes=1)

    # That flag is about load balancers.
    result = live.pre_destroy("--disable-deletion-protection").expect(1)

    assert "deletion protection" in listed(result, "refused")[CLUSTER]["reason"]
    assert kube.changes() == []
    assert aws.helper_changes() == []
