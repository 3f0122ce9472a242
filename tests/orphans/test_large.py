"""`unmoor orphans` and `--also dns-records` in a large account that is locked to some regions."""

from collections import Counter

import pytest

from orphans.clusters import alive, dead, in_own_vpc, leftovers, names, surviving
from rig.aws.calls import denial
from rig.aws.limits import limit_logs, limit_route_53, lock_regions, slow_pages
from rig.aws.regions import in_region
from rig.beyond import Beyond, Zone, dns_name, plain_record, present


def zone_of(aws, name, records):
    zone = Zone.create(aws, name)
    zone.add(*(plain_record(f"host{n}.{name}", "A", "192.0.2.1") for n in range(records)))
    return zone


def publish(left, zone):
    name = f"{left.cluster}.example.com"
    return {zone.alias(name, dns_name(left.aws, left.ingress())), zone.ownership(f"a-{name}")}


def whole_readings(aws):
    """By zone ID."""
    calls = aws.helper_calls("route53:ListResourceRecordSets")
    return Counter(c.params["HostedZoneId"] for c in calls if "StartRecordName" not in c.params)


def kinds(cluster):
    return {item["kind"] for item in cluster["leftovers"]}


def test_global_services_are_read_once_for_all_regions_and_empty_zones_not_at_all(aws, scan):
    Zone.create(aws, "empty.example")
    zone, expected = Zone.create(aws, "example.com"), {}
    for name, place in {"here": aws, "abroad": in_region(aws, "eu-west-1")}.items():
        publish(in_own_vpc(place, name), zone)
        beyond = Beyond(place, name)
        expected[name] = {beyond.instance_profile(), beyond.accelerator()}
        expected[name].add(f"{zone.id}/{name}.example.com")
    limit_route_53(aws)

    report = scan("--all-regions", code=3)

    everything = set().union(*expected.values())
    assert {c["name"]: set(leftovers(c)) & everything for c in report["clusters"]} == expected
    assert whole_readings(aws) == {zone.id: 1}
    calls = Counter(aws.helper_actions())
    assert (calls["route53:ListHostedZones"], calls["iam:ListInstanceProfiles"]) == (1, 1)
    searches = [call.params for call in aws.helper_calls("tag:GetResources")]
    assert str(searches).count("globalaccelerator") == 1


def test_many_log_groups_are_swept_within_the_rates_of_logs(aws, scan):
    groups = set()
    for name in ("ci1", "ci2", "ci3"):
        dead(aws, name)
        streams = ("application", "dataplane", "host", "performance", "prometheus")
        groups |= {Beyond(aws, name).insights_log_group(stream) for stream in streams}
    limit_logs(aws)

    scan("--cluster", "ci*", "--also", "log-groups", "--yes", code=0)

    assert groups & present(aws) == set()
    calls = aws.helper_calls("logs:*")
    # A busy machine can deliver a few calls in a bunch, however evenly they were sent.
    assert sum(call.error == "ThrottlingException" for call in calls) <= 3


def test_no_zone_is_read_for_the_load_balancers_of_live_clusters(aws, scan):
    publish(alive(aws, "prod"), Zone.create(aws, "example.com"))

    scan(code=0)

    assert aws.helper_calls("route53:*") == []


@pytest.mark.parametrize("job", ["orphans", "cleanup"])
def test_zones_are_read_once_and_then_only_the_records_to_delete(aws, run, job):
    aws.delays.eni_release = 0
    zone, bystander = zone_of(aws, "example.com", 301), zone_of(aws, "example.net", 1)
    clusters = [in_own_vpc(aws, f"ci{n}") for n in range(2 if job == "orphans" else 1)]
    doomed = set().union(*(publish(left, zone) for left in clusters))
    before = present(aws)
    commands = {
        "orphans": ["unmoor", "orphans", "--cluster", "ci*"],
        "cleanup": ["unmoor-eks", "cleanup", "--vpc-id", clusters[0].vpc],
    }

    run(*commands[job], "--also", "dns-records", "--yes").expect(0)

    assert {key for key in before - present(aws) if "example" in key} == doomed
    assert whole_readings(aws) == {zone.id: 1, bystander.id: 1}
    assert len(aws.helper_calls("iam:ListInstanceProfiles")) == 1
    searches = [call.params for call in aws.helper_calls("tag:GetResources")]
    assert str(searches).count("globalaccelerator") == 1


def test_a_record_that_is_repointed_after_the_scan_stays(aws, scan):
    left, zone = in_own_vpc(aws, "ci"), Zone.create(aws, "example.com")
    records = publish(left, zone)

    def repoint(_):
        zone.alias("ci.example.com", "successor-1.elb.amazonaws.com")

    aws.faults.after(repoint, "route53:ListResourceRecordSets", nth=1)

    scan("--cluster", "ci", "--also", "dns-records", "--yes", code=0)

    assert records <= present(aws)
    assert surviving(left) == set()


def test_a_load_balancer_stays_while_a_zone_that_may_point_at_it_is_unread(aws, scan):
    publish(in_own_vpc(aws, "ci"), Zone.create(aws, "example.com"))
    aws.faults.deny("route53:ListResourceRecordSets")

    scan("--cluster", "ci", "--also", "dns-records", "--yes", code=1)

    assert aws.helper_changes() == []


@pytest.mark.thorough
def test_findings_are_reported_when_the_zones_outlast_the_timeout(aws, run):
    zone_of(aws, "a-large.example", 301)
    publish(in_own_vpc(aws, "ci"), Zone.create(aws, "example.com"))
    aws.faults.hang("route53:ListResourceRecordSets", nth=3)

    result = run("unmoor", "orphans", "--json", "--timeout", "25s").expect(3)

    assert {"load-balancer", "dns-record"} <= kinds(result.json["clusters"][0])
    (unfinished,) = result.json["not_checked"]
    assert "DNS check is unfinished: 1 of 2" in unfinished
    assert "still reading DNS records" in result.stderr


@pytest.mark.thorough
def test_a_slow_page_is_waited_for(aws, scan):
    dead(aws, "ci")
    slow = slow_pages(aws, "ec2:DescribeInstances", 11)

    report = scan(code=3)

    assert (names(report), report["not_checked"], slow.hits) == (["ci"], [], 1)


def test_a_region_lock_fails_neither_a_clean_scan_nor_a_sweep(aws, scan):
    lock_regions(aws, aws.region)

    (note,) = scan(code=0)["notes"]
    assert "Accelerators" in note and "service control policy" in note

    left = dead(aws, "ci")
    scan("--cluster", "ci", "--yes", code=0)
    assert surviving(left) == set()


def test_another_denial_of_the_accelerators_is_still_a_gap(aws, scan):
    def deny_oregon(call):
        if call.region == "us-west-2":
            raise denial(call)

    aws.faults.before(deny_oregon)

    assert scan(code=1)["not_checked"] == ["tag:GetResources"]


def test_locked_regions_are_named_once_and_can_be_left_out(aws, run, scan):
    lock_regions(aws, aws.region, "eu-west-1")

    (locked,) = scan("--all-regions", code=1)["not_checked"]
    assert locked.startswith("us-west-2 (a service control policy")

    scan("--regions", f"{aws.region},eu-west-1", code=0)
    dead(aws, "here")
    dead(in_region(aws, "eu-west-1"), "abroad")
    assert names(scan("--regions", "eu-west-1", code=3)) == ["abroad"]
    assert "eu-west-1" in run("unmoor", "orphans", "--regions", "eu-wset-1").expect(2).stderr
