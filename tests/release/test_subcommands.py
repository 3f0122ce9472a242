"""The `unmoor` of the module archive does each helper's job, and answers as the helper does."""

import json

import pytest

from release.artifacts import VERSION
from rig.leftovers import Leftovers

HELPERS = {
    "subnets": ["unmoor-subnets"],
    "eni-wait": ["unmoor-eni-wait"],
    "lb-drain": ["unmoor-lb-drain"],
    "sweep": ["unmoor-eks", "sweep"],
    "cleanup": ["unmoor-eks", "cleanup"],
    "pre-destroy": ["unmoor-eks", "pre-destroy"],
    "check": ["unmoor-eks", "check"],
}


@pytest.fixture
def unmoor(module):
    (only,) = module.glob("bin/*/*")
    return only


def test_flags_requests_and_stdin_give_the_helpers_answers(aws, run, unmoor, unpacked):
    net = aws.seed.network()
    eni = Leftovers(aws, "prod", net.vpc, net.subnets[:1]).cni_eni()
    group = aws.seed.target_group("web", net.vpc)
    cluster = {"format_version": 1, "cluster_name": "prod", "vpc_id": net.vpc}
    placement = {"format_version": "1", "cluster_name": "prod", "min_zones": "2"}
    # The job, its arguments, its stdin, and something that the answer must hold.
    questions = [
        ("subnets", ["--vpc-id", net.vpc], None, net.subnets[1]),
        ("subnets", [], {"format_version": "1", "vpc_id": net.vpc}, net.subnets[1]),
        ("subnets", ["placement"], placement, "cluster prod was not found"),
        ("eni-wait", ["--subnet-id", net.subnets[1], "--json"], None, '"status":"clear"'),
        ("lb-drain", ["--target-group-arn", group, "--json"], None, '"status":"clear"'),
        ("sweep", ["--request", json.dumps(cluster)], None, eni),
        ("cleanup", ["--vpc-id", net.vpc], None, eni),
        ("pre-destroy", ["--cluster-name", "prod", "--vpc-id", net.vpc], None, "already gone"),
        (
            "check",
            ["--request", json.dumps({"format_version": 1, "vpc_id": net.vpc})],
            None,
            '"status":"ok"',
        ),
    ]
    for job, arguments, stdin, expected in questions:
        helper, *words = HELPERS[job]
        theirs = run(unpacked / helper, *words, *arguments, stdin=stdin)
        ours = run(unmoor, job, *arguments, stdin=stdin).expect(theirs.code)
        assert expected in ours.stdout, ours
        assert ours.stdout == theirs.stdout
    assert aws.helper_changes() == []


@pytest.mark.parametrize("job", HELPERS)
def test_a_job_is_listed_and_checks_the_version(run, unmoor, job):
    assert f"\n  {job} " in run(unmoor, "--help").expect(0).stdout
    assert f"unmoor {job}" in run(unmoor, job, "--help").expect(0).stdout
    assert VERSION in run(unmoor, job, "--check-version", VERSION).expect(0).json.values()
    newer = run(unmoor, job, "--check-version", "99.0.0")
    assert newer.code != 0
    assert "99.0.0" in newer.stderr
