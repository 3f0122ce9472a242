"""`unmoor doctor` finds what is missing before a destroy does, and changes nothing."""

import shutil

import pytest

from eks.stage import CLUSTER
from rig import tools
from rig.aws import ACCOUNT_ID, REGION
from rig.kube.ports import closed_port
from setup.policies import FLAGS, MODULE_HELPERS, ROLE, actions, without

SIMULATE = "iam:SimulatePrincipalPolicy"


class Checks(dict):
    """The checks of one run, by name."""

    def named(self, status: str) -> set[str]:
        return {name for name, check in self.items() if check["status"] == status}

    def detail(self, name: str) -> str:
        return self[name]["detail"]


@pytest.fixture
def doctor(aws, run):
    def doctor(*args, code, env=None):
        report = run("unmoor", "doctor", *args, "--json", env=env).expect(code).json
        checks = Checks({check["name"]: check for check in report["checks"]})
        assert report["ok"] == (code == 0) == (checks.named("ok") == set(checks))
        return checks

    yield doctor
    assert aws.helper_changes() == []


@pytest.fixture
def served(stage, kube):
    stage.start_cluster()
    kube.serve(CLUSTER)
    yield kube
    assert kube.changes() == []


def test_the_printed_policy_passes_every_check(aws, run, policy, doctor):
    aws.enforce_policy(policy(*MODULE_HELPERS, "doctor"))
    version = run("unmoor", "--version").expect(0).stdout.split()[-1]

    checks = doctor(code=0)

    assert set(checks) == {"unmoor", "identity", "region", *actions(policy(*MODULE_HELPERS))}
    assert checks.detail("unmoor") == f"unmoor {version}"
    assert checks.detail("identity") == f"arn:aws:iam::{ACCOUNT_ID}:user/tester"
    assert checks.detail("region") == REGION


def test_the_text_has_a_line_for_each_check(aws, run, policy, snapshot):
    denied = "ec2:DescribeVpcs", "ec2:DeleteNetworkInterface"
    aws.enforce_policy(without(policy("eni-wait", "doctor", "--delete-leaked"), *denied))
    version = run("unmoor", "--version").expect(0).stdout.split()[-1]

    result = run("unmoor", "doctor", "eni-wait", "--delete-leaked").expect(1)

    assert result.stdout.replace(version, "VERSION") == snapshot


def test_each_missing_permission_is_the_one_that_fails(aws, policy, doctor):
    everything = [*MODULE_HELPERS, "why", "orphans", *FLAGS]
    needed, full = sorted(actions(policy(*everything))), policy("doctor", *everything)
    # Denying by each bit of an action's index sets every pair of actions apart in a few runs.
    for bit in range(len(needed).bit_length()):
        for value in (0, 1):
            denied = {action for index, action in enumerate(needed) if index >> bit & 1 == value}
            aws.enforce_policy(without(full, *denied))

            checks = doctor(*everything, code=1)

            assert checks.named("failed") == denied
            assert checks.named("not-checked") == set()


def test_a_flags_permission_is_checked_only_with_the_flag(aws, policy, doctor):
    aws.enforce_policy(policy("sweep", "doctor"))

    doctor("sweep", code=0)
    failed = doctor("sweep", "--disable-deletion-protection", code=1).named("failed")

    assert failed == {"elasticloadbalancing:ModifyLoadBalancerAttributes"}


def test_reads_are_really_tried_so_a_denial_that_iam_cannot_foresee_shows(aws, doctor):
    aws.faults.deny("ec2:DescribeRouteTables")

    assert doctor("subnets", code=1).named("failed") == {"ec2:DescribeRouteTables"}
    assert aws.helper_calls(SIMULATE) == []


def test_a_region_lock_denies_only_the_other_regions(aws, doctor):
    aws.simulate_region_lock(REGION)

    doctor("eni-wait", "--delete-leaked", code=0)
    abroad = doctor("eni-wait", "--delete-leaked", "--region", "eu-west-1", code=1)

    assert "service control policy" in abroad.detail("ec2:DeleteNetworkInterface")


def test_without_the_simulator_changes_are_not_checked(aws, policy, doctor):
    sweep = policy("sweep")
    aws.enforce_policy(sweep)

    checks = doctor("sweep", code=1)

    need_a_real_resource = {"iam:ListInstanceProfileTags", "route53:ListResourceRecordSets"}
    changes = {action for statement in sweep["Statement"][1:] for action in statement["Action"]}
    assert checks.named("not-checked") == changes | need_a_real_resource
    assert checks.named("failed") == set()
    assert SIMULATE in checks.detail("ec2:TerminateInstances")


def test_a_read_that_fails_for_another_reason_is_not_checked(aws, doctor):
    aws.faults.error("OptInRequired", "ec2:DescribeSubnets")

    checks = doctor("subnets", code=1)

    assert checks.named("not-checked") == {"ec2:DescribeSubnets"}
    assert "OptInRequired" in checks.detail("ec2:DescribeSubnets")


def test_an_assumed_role_is_simulated_with_its_path(aws, doctor):
    checks = doctor("sweep", "--role-arn", ROLE, code=0)

    assert ":assumed-role/unmoor/" in checks.detail("identity")
    assert [call.params["PolicySourceArn"] for call in aws.helper_calls(SIMULATE)] == [ROLE]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (None, "not on PATH"),
        ("echo unmoor 0.0.1", "older than this unmoor"),
        ("exit 1", "older than this unmoor"),
    ],
    ids=["missing", "old", "broken"],
)
def test_an_unmoor_that_modules_cannot_use_fails_and_the_rest_goes_on(
    doctor, tmp_path, script, reason
):
    if script:
        (tmp_path / "unmoor").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "unmoor").chmod(0o755)

    checks = doctor("subnets", code=1, env={"PATH": str(tmp_path)})

    assert checks.named("failed") == {"unmoor"}
    assert reason in checks.detail("unmoor")
    assert "install with" in checks.detail("unmoor")
    assert "ec2:DescribeSubnets" in checks.named("ok")


def test_unmoor_alone_on_path_is_enough(doctor, tmp_path):
    (tmp_path / "unmoor").symlink_to(tools.executable("unmoor"))

    assert "unmoor" in doctor("subnets", code=0, env={"PATH": str(tmp_path)})


@pytest.mark.parametrize(("folder", "code"), [("bin/linux_amd64", 0), ("target/release", 1)])
def test_only_the_unmoor_that_its_modules_run_needs_nothing_on_path(run, tmp_path, folder, code):
    shutil.copytree(tools.ROOT / "modules", tmp_path / "modules")
    (tmp_path / folder).mkdir(parents=True)
    copy = shutil.copy(tools.executable("unmoor"), tmp_path / folder)

    result = run(copy, "doctor", "subnets", env={"PATH": str(tmp_path)}).expect(code)

    assert ("bundled with its modules" in result.stdout) == (code == 0)


@pytest.mark.parametrize(
    ("flags", "unset", "check", "reason"),
    [
        ([], ["AWS_REGION", "AWS_DEFAULT_REGION"], "region", "AWS_REGION"),
        ([], ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "identity", "credentials"),
        (["--profile", "absent"], [], "identity", "absent"),
        (["--account-id", "222233334444"], [], "identity", "222233334444"),
    ],
    ids=["no region", "no credentials", "unknown profile", "another account"],
)
def test_without_a_region_or_an_identity_no_permission_is_checked(
    aws, doctor, flags, unset, check, reason
):
    checks = doctor(*flags, code=1, env=dict.fromkeys(unset))

    assert checks.named("failed") == {check}
    assert reason in checks.detail(check)
    assert checks.named("not-checked") == {"permissions"}
    assert checks.named("ok") == {"unmoor"}
    assert set(aws.helper_actions()) <= {"sts:GetCallerIdentity"}


def test_the_region_that_is_shown_is_the_one_that_is_called(aws, doctor):
    assert doctor("--region", "eu-west-1", code=0).detail("region") == "eu-west-1"

    assert {call.region for call in aws.helper_calls("ec2:*")} == {"eu-west-1"}


def test_the_printed_role_passes_and_a_missing_rule_is_named(policy, doctor, served):
    role = policy("pre-destroy", "--rbac")
    args = "pre-destroy", "--cluster-name", CLUSTER
    served.grant(role)

    assert "Kubernetes: delete services" in doctor(*args, code=0)
    assert doctor(*args, "--strip-finalizers", code=1).named("failed") == {
        "Kubernetes: patch services",
        "Kubernetes: patch ingresses.networking.k8s.io",
        "Kubernetes: patch gateways.gateway.networking.k8s.io",
        *(
            f"Kubernetes: {verb} targetgroupbindings.elbv2.k8s.aws"
            for verb in ("list", "patch", "delete")
        ),
        *(
            f"Kubernetes: {verb} {kind}webhookconfigurations.admissionregistration.k8s.io{name}"
            for verb, name in (("list", ""), ("patch", " aws-load-balancer-webhook"))
            for kind in ("mutating", "validating")
        ),
    }
    assert doctor(*args, "--mark-volumes", code=1).named("failed") == {
        "Kubernetes: list persistentvolumes"
    }
    flags = "--strip-finalizers", "--mark-volumes"
    served.grant(policy("pre-destroy", "--rbac", *flags))
    doctor(*args, *flags, code=0)


def test_cleanups_role_is_checked_rule_by_rule(policy, doctor, served):
    role = policy("cleanup", "--rbac")
    args = "cleanup", "--cluster-name", CLUSTER
    served.grant(role)

    checks = doctor(*args, code=0)
    assert {"Kubernetes: patch nodeclaims.karpenter.sh", "eks:ListNodegroups"} <= checks.keys()
    assert [name for name in checks if name.startswith("Kubernetes: delete")] == []
    assert doctor(*args, "--also", "volumes", code=1).named("failed") == {
        "Kubernetes: list persistentvolumes"
    }

    rules = [rule for rule in role["rules"] if "update" not in rule["verbs"]]
    served.grant({"rules": rules})
    assert doctor(*args, code=1).named("failed") == {"Kubernetes: update namespaces/finalize"}


def test_a_missing_access_entry_is_named(aws, stage, kube, doctor):
    # The API server remembers tokens for a while, and another test's could equal one for `prod`.
    cluster = aws.seed.cluster("unentered", stage.subnets)
    kube.serve(cluster, access=False)

    checks = doctor("pre-destroy", "--cluster-name", cluster, code=1)

    assert checks.named("failed") == {"Kubernetes"}
    assert "user/tester has no access entry" in checks.detail("Kubernetes")


def test_a_missing_or_unreachable_cluster_fails(aws, stage, doctor):
    args = "pre-destroy", "--cluster-name", CLUSTER
    assert "was not found" in doctor(*args, code=1).detail("Kubernetes")

    stage.start_cluster()
    with closed_port() as url:
        aws.show_cluster(CLUSTER, endpoint=url, resourcesVpcConfig={"endpointPublicAccess": False})

        assert "the endpoint is private" in doctor(*args, code=1).detail("Kubernetes")
