"""The waiter under faults: denied, throttled or unreachable is never taken for gone."""

import json
from types import SimpleNamespace

import pytest

from rig.aws import ACCOUNT_ID
from rig.environment import refusing_address

POLL = "ec2:DescribeNetworkInterfaces"


@pytest.fixture(params=["unmoor-subnets", "unmoor-eni-wait", "unmoor-lb-drain"])
def job(aws, net, request):
    """A run with nothing to wait for, and the call that it depends on."""
    if request.param == "unmoor-lb-drain":
        scope = ["--target-group-arn", aws.seed.target_group("web", net.vpc)]
        action = "elasticloadbalancing:DescribeTargetHealth"
    else:
        scope = ["--vpc-id", net.vpc]
        action = POLL if request.param == "unmoor-eni-wait" else "ec2:DescribeSubnets"
    return SimpleNamespace(command=[request.param, *scope], action=action)


@pytest.fixture
def wait(run, net):
    def eni_wait(*flags, **options):
        return run("unmoor-eni-wait", "--vpc-id", net.vpc, *flags, **options)

    return eni_wait


def test_passing_faults_are_retried(aws, run, job):
    faults = aws.faults.throttle, aws.faults.fail, aws.faults.drop
    rules = [fault(job.action, nth=nth) for nth, fault in enumerate(faults, 1)]
    assert "retrying" in run(*job.command).expect(0).stderr
    assert [rule.hits for rule in rules] == [1, 1, 1]


def test_fips_with_a_custom_endpoint_is_not_retried(wait):
    result = wait("--timeout", "5s", env={"AWS_USE_FIPS_ENDPOINT": "true"}).expect(1)
    assert "retrying" not in result.stderr
    assert "AWS_USE_FIPS_ENDPOINT" in result.stderr.splitlines()[-1]


def test_a_denial_stops_at_once_and_names_the_action(aws, run, job):
    denial = aws.faults.deny(job.action)
    result = run(*job.command).expect(1)
    assert denial.hits == 1
    assert result.stdout == ""
    error, hint = result.stderr.splitlines()[-2:]
    assert error.startswith("error: ") and job.action in error
    assert hint.startswith("hint: ")


def test_a_hung_connection_cannot_outlast_the_deadline(aws, run, job):
    aws.faults.hang()
    result = run(*job.command, "--timeout", "1s").expect(1)
    assert "timed out" in result.stderr
    assert result.stdout == ""


def test_a_hung_attempt_is_given_up_and_made_again(aws, wait):
    hang = aws.faults.hang(POLL, nth=1)
    wait().expect(0)
    assert hang.hits == 1


@pytest.mark.parametrize("fault", ["throttle", "fail"])
def test_a_fault_that_lasts_is_a_failure_and_not_an_all_clear(aws, wait, fault):
    getattr(aws.faults, fault)(POLL)
    assert wait("--timeout", "2s").expect(1).stdout == ""


def test_an_unreachable_endpoint_is_not_an_all_clear(wait):
    flags = ["--endpoint-url", f"http://{refusing_address()}", "--account-id", ACCOUNT_ID]
    assert wait(*flags, "--timeout", "1s").expect(1).stdout == ""


def test_a_deadline_during_a_hang_reports_the_blockers_last_seen(aws, net, wait):
    eni = aws.seed.eni(net.subnets[0])
    aws.faults.hang(POLL, nth=2)
    assert eni in wait("--timeout", "6s").expect(3).stdout


def test_one_stale_listing_is_not_an_all_clear(aws, net, wait):
    eni = aws.seed.eni(net.subnets[0])
    aws.faults.stale(POLL, nth=[1, 3])
    aws.faults.before(lambda _: aws.seed.release(eni), POLL, nth=5)
    wait().expect(0)
    assert not aws.exists(eni)


def test_a_listing_that_breaks_off_is_not_complete(aws, net, wait):
    aws.seed.eni(net.subnets[0])
    aws.empty_pages = True
    aws.faults.error("InvalidPaginationToken", POLL, nth=2)
    assert wait().expect(1).stdout == ""


def test_it_finishes_with_one_call_in_five_failing(aws, net, wait):
    leaked = [aws.seed.cni_eni(net.subnets[0], f"i-{number:017x}") for number in range(20)]
    rules = aws.faults.throttle(ratio=0.1, seed=1), aws.faults.fail(ratio=0.1, seed=2)
    assert wait("--delete-leaked", "--json").expect(0).json["deleted"] == sorted(leaked)
    assert all(rule.hits for rule in rules)


def test_the_environment_overrides_the_timeout(aws, net, wait):
    aws.seed.eni(net.subnets[0])
    wait("--timeout", "1h", env={"UNMOOR_TIMEOUT": "0"}).expect(3)
    assert len(aws.helper_calls(POLL)) == 1


@pytest.mark.parametrize("helper", ["unmoor-eni-wait", "unmoor-lb-drain"])
@pytest.mark.parametrize(
    ("keys", "variables"),
    [({"enabled": False}, {}), ({}, {"UNMOOR_SKIP": "1"})],
    ids=["off", "skip"],
)
def test_a_hook_that_is_switched_off_says_so_whatever_it_holds(aws, run, helper, keys, variables):
    request = {"timeout": "never", "json": True, **keys}
    result = run(helper, "--request", json.dumps(request), env=variables).expect(0)
    assert result.json["status"] == "skipped"
    assert aws.calls == []
