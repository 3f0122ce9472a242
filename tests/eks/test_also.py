"""What lies beyond the VPC is named, and deleted only with `--also`."""

import json
import re
import time

import pytest

from eks.killing import run_until_killed
from eks.stage import CLUSTER, PATIENCE, notes
from orphans.clusters import in_own_vpc
from orphans.scene import CLIENT, KINDS, Scene, also, one_of_each
from rig.beyond import Beyond, Zone, dns_name, plain_record, present
from rig.kube import Mode
from rig.leftovers import cluster_tag
from rig.marks import thorough

EVERY_KIND = also(*KINDS)
LISTINGS = [
    "ec2:DescribeLaunchTemplates",
    "iam:ListInstanceProfiles",
    "logs:DescribeLogGroups",
    "ec2:DescribeVolumes",
    "route53:ListHostedZones",
]


def gone_since(before, aws):
    return before - present(aws)


def kinds_in(items):
    return {f"{item['kind']}s" for item in items} & set(KINDS)


@pytest.mark.parametrize("job", ["sweep", thorough("cleanup"), thorough("orphans")])
def test_each_kind_goes_and_its_look_alikes_stay(stage, run, job):
    scene = Scene(stage)
    # Without this trace of EKS, a scan would take Karpenter's node for a hosted control plane's.
    stage.left.cluster_group()
    before = scene.everywhere()
    commands = {
        "sweep": stage.command("sweep"),
        "cleanup": stage.command("cleanup"),
        "orphans": ["unmoor", "orphans", "--cluster", CLUSTER, "--yes"],
    }

    run(*commands[job], *EVERY_KIND).expect(0)

    assert before - scene.everywhere() == scene.doomed
    assert stage.surviving(stage.left.doomed) == set()


def test_a_busy_log_group_is_tried_again_and_a_protected_one_is_left(stage, aws):
    beyond = Beyond(aws, CLUSTER)
    busy, protected = beyond.log_group(), beyond.insights_log_group(protected=True)
    aws.faults.error("OperationAbortedException", "logs:DeleteLogGroup", nth=1)
    before = present(aws)

    report = stage.sweep(*also("log-groups")).expect(0).json

    assert gone_since(before, aws) == {busy}
    assert "deletion protection" in str(
        [item for item in report["left"] if item["id"] == protected]
    )


def test_without_also_all_is_named_and_each_kind_needs_its_own_word(stage, aws):
    doomed, beyond = one_of_each(stage), Beyond(aws, CLUSTER)
    retained = beyond.volume()
    only_named = {retained, beyond.snapshot(retained), beyond.certificate(), beyond.accelerator()}
    only_named.add(beyond.lattice_service(stage.vpc))
    before = present(aws)

    assert kinds_in(stage.sweep(yes=False).expect(0).json["left"]) == set(KINDS)
    assert kinds_in(stage.sweep(*EVERY_KIND, yes=False).expect(0).json["delete"]) == set(KINDS)
    assert aws.helper_changes() == []
    report = stage.sweep().expect(0).json

    assert (report["status"], kinds_in(report["left"])) == ("clear", set(KINDS) - {"dns-records"})
    cures = {item["id"]: item.get("cure") for item in report["left"]}
    assert all(re.search("# .*aws ", cures[key]) for key in only_named), cures
    assert gone_since(before, aws) == set()
    # The records and the rule lost their proof with the load balancer.
    for kind in KINDS[:4]:
        before = present(aws)
        stage.sweep(*also(kind, "dns-records", "nlb-rules")).expect(0)
        assert gone_since(before, aws) == doomed[kind]


def test_cleanup_takes_also_from_its_request_and_honours_keep(stage, aws, run):
    doomed = one_of_each(stage)
    keep = [*doomed["launch-templates"], *doomed["instance-profiles"], *doomed["volumes"]]
    kinds = [kind for kind in KINDS if kind != "nlb-rules"]
    request = {"vpc_id": stage.vpc, "yes": True, "also": kinds, "keep": keep, "timeout": PATIENCE}
    request["cluster_names"] = [CLUSTER]
    before = present(aws)

    run("unmoor-eks", "cleanup", "--request", json.dumps(request)).expect(0)

    assert gone_since(before, aws) == doomed["log-groups"] | doomed["dns-records"]
    stage.sweep(*also(*kinds)).expect(0)
    assert present(aws) >= set(keep), "what was kept is tagged, for runs that lack the list"


@pytest.mark.parametrize("namesake", ["in EKS", "self-managed", "created during the run"])
def test_nothing_beyond_the_vpc_goes_while_a_namesake_lives_in_the_region(stage, aws, namesake):
    one_of_each(stage)
    subnets = in_own_vpc(aws, CLUSTER).subnets
    if namesake == "in EKS":
        aws.seed.cluster(CLUSTER, subnets)
    elif namesake == "self-managed":
        aws.seed.instance(subnets[0], tags=cluster_tag(CLUSTER))
    else:
        aws.faults.after(lambda _: aws.seed.cluster(CLUSTER, subnets), "eks:Desc*", nth=1)
    before = present(aws)

    report = stage.sweep(*EVERY_KIND).expect(0).json

    assert gone_since(before, aws) == set()
    assert kinds_in(report["deleted"]) == set()
    assert stage.surviving(stage.left.doomed) == set()


def test_a_live_cluster_keeps_all_of_it(stage, aws):
    one_of_each(stage)
    stage.start_cluster()

    stage.sweep(*EVERY_KIND).expect(1)

    assert aws.helper_changes() == []


def test_a_record_on_a_later_page_goes_with_its_ownership_before_the_load_balancer(stage, aws):
    stack, zone = stage.left.ingress(), Zone.create(aws, "example.com")
    Zone.create(aws, "a-first-zone.example")
    zone.add(*(plain_record(f"host{n}.example.com", "A", "192.0.2.1") for n in range(310)))
    doomed = {
        zone.alias("www.example.com", dns_name(aws, stack)),
        zone.ownership("a-www.example.com"),
    }
    before = present(aws)
    aws.page_size = 1
    aws.faults.error("PriorRequestNotComplete", "route53:Change*", nth=1)

    stage.sweep(*also("dns-records")).expect(0)

    assert gone_since(before, aws) == doomed
    done = [call.operation for call in aws.helper_changes() if not call.error]
    assert done.count("ChangeResourceRecordSets") == 1
    assert done.index("ChangeResourceRecordSets") < done.index("DeleteLoadBalancer")


def published(aws, zone, name, stack):
    return {zone.alias(name, dns_name(aws, stack)), zone.ownership(f"a-{name}")}


def test_cleanup_reads_route_53_only_for_dns_records_and_then_once(stage, aws):
    zones = [Zone.create(aws, f"example{number}.com") for number in range(3)]
    zones[1].plain("www.example1.com", "A", "192.0.2.1")
    stage.left.cloud_provider_nlb()
    stage.cleanup().expect(0)
    assert aws.helper_calls("route53:*") == []

    records = published(aws, zones[0], "www.example0.com", stage.left.ingress())
    stage.cleanup(*also("dns-records")).expect(0)

    assert present(aws) & records == set()
    assert len(aws.helper_calls("route53:ListHostedZones")) == 1
    read = [call.params["HostedZoneId"] for call in aws.helper_calls("route53:ListResource*")]
    assert [read.count(zone.id) for zone in zones[1:]] == [1, 0]


def test_records_go_whose_load_balancer_went_while_the_cluster_lived(live, kube, aws):
    zone, controller = Zone.create(aws, "example.com"), kube.controller(live.left, Mode.DEAD)
    by_its_controller = live.left.service("shop/api")
    records = published(aws, zone, "api.example.com", by_its_controller)
    records |= published(aws, zone, "www.example.com", controller.ingress("shop/web"))
    before = present(aws)

    cleanup = live.start_cleanup(*also("dns-records"))
    live.await_more_looks()
    kube.delete("Ingress", "shop/web")
    kube.await_gone("Ingress", "shop/web")
    live.left.remove(by_its_controller)
    live.await_more_looks(2)
    live.delete_cluster()
    cleanup.wait().expect(0)

    assert gone_since(before, aws) == records


def test_a_listing_that_only_names_leftovers_does_not_hold_up_the_destroy(stage, aws):
    stage.left.ingress()
    profiles = [Beyond(aws, CLUSTER).instance_profile(role=False) for _ in range(30)]
    aws.page_size = 1
    slow_pages = aws.faults.before(lambda _: time.sleep(1), "iam:ListInstanceProfiles")

    result = stage.cleanup().expect(0)

    assert 0 < slow_pages.hits < len(profiles)
    assert result.json["status"] == "clear"
    assert stage.surviving(stage.left.doomed) == set()


def test_a_record_that_is_repointed_at_the_last_moment_stays(stage, aws):
    stack, zone = stage.left.ingress(), Zone.create(aws, "example.com")
    zone.alias("www.example.com", dns_name(aws, stack))
    zone.ownership("a-www.example.com")
    before = present(aws)

    def repoint(_):
        zone.alias("www.example.com", "successor-1.elb.amazonaws.com")

    aws.faults.before(repoint, "route53:Change*", nth=1)

    stage.sweep(*also("dns-records")).expect(0)

    assert gone_since(before, aws) == set()
    assert stage.surviving(stack.ids) == set()


def test_the_records_and_rules_of_a_refused_load_balancer_stay(stage, aws):
    stack, zone = stage.left.cloud_provider_nlb(protected=True), Zone.create(aws, "example.com")
    zone.alias("www.example.com", dns_name(aws, stack))
    zone.ownership("a-www.example.com")
    Beyond(aws, CLUSTER).nlb_rule(stage.node_security_group, f"{CLIENT}={stack.name}")
    before = present(aws)

    stage.sweep(*EVERY_KIND).expect(1)

    assert gone_since(before, aws) == set()


def test_a_load_balancer_stays_for_as_long_as_its_record_cannot_be_deleted(stage, aws):
    doomed = one_of_each(stage)
    denial = aws.faults.deny("route53:ChangeResourceRecordSets")

    assert "route53:ChangeResourceRecordSets" in stage.sweep(*EVERY_KIND).expect(1).output
    denial.remove()
    stage.sweep(*EVERY_KIND).expect(0)

    assert present(aws) & doomed["dns-records"] == set()


def test_killed_after_every_change_it_loses_no_proof(stage, aws, run):
    doomed = one_of_each(stage)
    Beyond(aws, "staging").launch_template()
    before, killed_at = present(aws), set()
    expected = set().union(*doomed.values())

    while call := run_until_killed(aws, run, stage.command("sweep", *EVERY_KIND), nth=1):
        killed_at.add(call.operation)
        gone = gone_since(before, aws)
        assert gone <= expected
        assert len(gone & doomed["dns-records"]) in (0, 2)

    assert len(killed_at) >= 3
    assert gone_since(before, aws) == expected
    assert stage.surviving(stage.left.doomed) == set()


def test_a_denied_listing_is_a_note_without_also_and_a_failure_with_it(stage, aws):
    one_of_each(stage)
    before = present(aws)
    for kind, action in zip(KINDS, LISTINGS, strict=False):
        rule = aws.faults.deny(action)
        assert action in stage.sweep(*also(kind)).expect(1).output
        rule.remove()
        stage.left.cloud_provider_nlb()

    for action in LISTINGS:
        aws.faults.deny(action)
    result = stage.sweep().expect(0)

    assert all(action in notes(result) for action in LISTINGS if "route53" not in action)
    assert gone_since(before, aws) == set()


def test_nothing_goes_whose_tags_could_not_be_read(stage, aws):
    beyond = Beyond(aws, CLUSTER)
    beyond.log_group()
    beyond.instance_profile()
    aws.faults.deny("logs:ListTagsForResource")
    aws.faults.deny("iam:ListInstanceProfileTags")

    stage.sweep(*EVERY_KIND).expect(1)

    assert aws.helper_changes() == []


def test_one_denied_deletion_is_reported_and_the_rest_is_finished(stage, aws):
    doomed = one_of_each(stage)
    before = present(aws)
    aws.faults.deny("logs:DeleteLogGroup")

    report = stage.sweep(*EVERY_KIND).expect(1).json

    assert report["status"] == "failed"
    assert {item["id"] for item in report["failed"]} == doomed.pop("log-groups")
    assert gone_since(before, aws) == set().union(*doomed.values())
