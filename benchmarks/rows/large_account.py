"""`unmoor orphans` in an account that is large, slow or locked to one region."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, Watched, empty_account, require_same
from benchmarks.table import Line, duration, megabytes
from rig.aws import LocalAws, backend
from rig.aws.behaviour.enabled_regions import ENABLED
from rig.aws.limits import enable_regions, limit_route_53, lock_regions, slow_pages
from rig.beyond import Beyond, Zone, dns_name, plain_record, present
from rig.leftovers import Leftovers

SCAN = ("unmoor", "orphans", "--json")
DELETE_RECORDS = ("--also", "dns-records", "--yes")
MORE_REGIONS = (
    *("ap-northeast-1", "ap-northeast-3", "ap-south-1", "ap-southeast-1", "ap-southeast-2"),
    *("ca-central-1", "eu-central-1", "eu-north-1", "eu-west-2", "eu-west-3", "sa-east-1"),
    *("us-east-1", "us-east-2", "us-west-1"),
)


@dataclass(frozen=True)
class Scanned:
    watched: Watched
    memory: int
    # Empty if nothing was printed.
    report: dict[str, Any]

    def __str__(self) -> str:
        return f"exit {self.watched.code}, dead clusters found: {self.found}"

    @property
    def found(self) -> int:
        return len(self.report.get("clusters", []))

    @property
    def not_checked(self) -> list[str]:
        return list(self.report.get("not_checked", []))


def scan(bench: Bench, *flags: str) -> Scanned:
    """Any exit code is a result. Only stderr counts against a silence."""
    output, memory = bench.scratch / "report", bench.scratch / "memory"
    measured = ("time", "--quiet", "--format=%M", f"--output={memory}")
    watched = bench.watch("sh", "-c", 'exec "$@" >"$0"', output, *measured, *SCAN, *flags)
    return Scanned(watched, int(memory.read_text()) * 1024, json.loads(output.read_text() or "{}"))


def dead_cluster(aws: LocalAws, name: str, zone: Zone | None = None) -> Leftovers:
    net = aws.seed.network()
    left = Leftovers(aws, name, net.vpc, net.subnets)
    stack = left.ingress(f"{name}/web")
    if zone:
        zone.alias(f"{name}.example.com", dns_name(aws, stack))
        zone.ownership(f"a-{name}.example.com")
    return left


def add_zones(aws: LocalAws, count: int, records: int) -> list[Zone]:
    """They share one set of records, so that millions cost no more than one zone's."""
    zones = [Zone.create(aws, f"zone{n}.example") for n in range(count)]
    if records:
        hosts = (f"host{n}.zone0.example" for n in range(records))
        zones[0].add(*(plain_record(host, "CNAME", f"to.{host}") for host in hosts))
        models = backend.models("route53", "aws").zones
        for zone in zones:
            models[zone.id].listed = models[zones[0].id].listed
    return zones


def many_regions(quick: bool) -> Iterator[Line]:
    more, zones = ((), 3) if quick else (MORE_REGIONS, 30)
    with empty_account() as bench:
        enable_regions(bench.aws, *more)
        add_zones(bench.aws, zones, records=0)
        dead_cluster(bench.aws, "ci")
        limit_route_53(bench.aws)

        result = scan(bench, "--all-regions")

        calls = bench.aws.helper_calls("route53:*")
        throttled = sum(call.error is not None for call in calls)
        zones_read = len(bench.aws.helper_calls("route53:ListResourceRecordSets"))
        to_iam = len(bench.aws.helper_calls("iam:*"))
        require_same("found, and not checked", (result.found, result.not_checked), (1, []))
        yield Line(
            f"`unmoor orphans`, {len(ENABLED) + len(more)} regions, {zones} empty zones",
            0,
            f"calls to IAM: {to_iam}; "
            f"to Route 53: {len(calls)}, of which {zones_read} for records "
            f"and {throttled} throttled",
        )


def large_zones(quick: bool) -> Iterator[Line]:
    zones, records, timeout = (50, 1000, "20s") if quick else (200, 10_000, "60s")
    with empty_account() as bench:
        add_zones(bench.aws, zones, records)
        dead_cluster(bench.aws, "ci")
        limit_route_53(bench.aws)

        result = scan(bench, "--timeout", timeout)

        silence = result.watched.longest_silence
        unfinished = re.search(r"DNS check is unfinished: (\d+) of", str(result.not_checked))
        dns = f"named as unfinished after {unfinished[1]} zones" if unfinished else "not named"
        yield Line(
            f"`unmoor orphans --timeout {timeout}`, {zones} zones of {records:,} records",
            0,
            f"{result}; DNS check {dns}; longest silence {duration(silence)}; "
            f"{megabytes(result.memory)}",
        )


def multiplied(saved: Path, count: int) -> Path:
    """A snapshot with copies of cluster `ci-000`. moto would take minutes to make as many."""
    document = json.loads(saved.read_text())
    (snapshot,) = document["snapshots"]
    original = json.dumps(snapshot)
    for number in range(1, count):
        text = re.sub(r"\b(ci-?)000", rf"\g<1>{number:03}", original)
        text = re.sub(r"\b((?:vpc|sg|eni|vol|snap)-[0-9a-f]{8,})", rf"\g<1>{number:03}", text)
        copy = json.loads(text)
        snapshot["networks"] |= copy["networks"]
        snapshot["clusters"] |= copy["clusters"]
        for kind, listing in copy["outlying"].items():
            snapshot["outlying"][kind]["Known"] += listing["Known"]
    path = saved.with_name(f"{count}.json")
    path.write_text(json.dumps(document))
    return path


def many_clusters(quick: bool) -> Iterator[Line]:
    few, many = (10, 100) if quick else (50, 500)
    with empty_account() as bench:
        dead_cluster(bench.aws, "ci-000", Zone.create(bench.aws, "example.com"))
        beyond, saved = Beyond(bench.aws, "ci-000"), bench.scratch / "one.json"
        for _ in range(5):
            beyond.snapshot(beyond.volume())
        (one,) = json.loads(bench.run(*SCAN, "--snapshot", saved, code=3).stdout)["clusters"]

        cpu = {}
        for count in (few, many):
            path = multiplied(saved, count)
            runs = [bench.run(*SCAN, "--from-snapshot", path, code=3) for _ in range(3)]
            sizes = [len(each["leftovers"]) for each in json.loads(runs[0].stdout)["clusters"]]
            require_same("leftovers", Counter(sizes), {len(one["leftovers"]): count})
            cpu[count] = min(run.cpu_seconds for run in runs)

        yield Line(
            f"`unmoor orphans --from-snapshot`, {many} dead clusters with volumes and snapshots",
            None,
            f"{duration(cpu[many])} of CPU",
            f"with {few}: {duration(cpu[few])}",
            cpu[many] / cpu[few],
        )


def records_deleted(quick: bool) -> Iterator[Line]:
    clusters, zones = (2, 2) if quick else (20, 20)
    with empty_account() as bench:
        aws = bench.aws
        aws.delays.eni_release = 0
        add_zones(aws, zones - 1, records=1)
        own = Zone.create(aws, "example.com")
        # More than a page, or the whole zone would take fewer calls than a cluster's names.
        own.add(*(plain_record(f"host{n}.example.com", "A", "192.0.2.1") for n in range(301)))
        for n in range(clusters):
            dead_cluster(aws, f"ci-{n}", own)
        limit_route_53(aws)

        run = bench.run("unmoor", "orphans", "--cluster", "ci-*", *DELETE_RECORDS)

        require_same("records left", [key for key in present(aws) if "ci-" in key], [])
        pages = aws.helper_calls("route53:ListResourceRecordSets")
        whole = sum("StartRecordName" not in call.params for call in pages)
        throttled = sum(call.error is not None for call in aws.helper_calls("route53:*"))
        yield Line(
            f"`unmoor orphans --also dns-records --yes`, {clusters} dead clusters, {zones} zones",
            0,
            f"{duration(run.seconds)}; {whole} readings of a whole zone, "
            f"{len(pages) - whole} further calls for records, {throttled} throttled",
        )


def region_lock(_quick: bool) -> Iterator[Line]:
    with empty_account() as bench:
        bench.aws.delays.eni_release = 0
        lock_regions(bench.aws, bench.aws.region)

        clean = scan(bench).watched.code
        denials = str(scan(bench, "--all-regions").not_checked)
        chosen = scan(bench, "--regions", bench.aws.region).watched.code
        left = dead_cluster(bench.aws, "ci")
        swept = scan(bench, "--cluster", "ci", "--yes").watched.code

        require_same("what remains", list(filter(bench.aws.exists, left.doomed)), [])
        denied = [region for region in ENABLED if region != bench.aws.region]
        named_once = sum(denials.count(region) == 1 for region in denied)
        cause = "with" if "service control policy" in denials else "without"
        yield Line(
            "`unmoor orphans`, a policy allows one region",
            0,
            f"exit {clean} when clean, {chosen} with `--regions`, {swept} with `--yes`; "
            f"`--all-regions` names {named_once} of {len(denied)} denied regions once, "
            f"{cause} the cause",
        )


def slow_page(_quick: bool) -> Iterator[Line]:
    with empty_account() as bench:
        dead_cluster(bench.aws, "ci")
        slow = slow_pages(bench.aws, "ec2:DescribeInstances", 11)

        result = scan(bench)

        yield Line(
            "`unmoor orphans`, one page takes 11 s",
            0,
            f"{duration(result.watched.seconds)}, {result}; attempts at the page: {slow.hits}; "
            f"checks left out: {len(result.not_checked)}",
        )
