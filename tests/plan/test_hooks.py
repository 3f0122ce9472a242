"""The guard around unmoor's own hooks, with the real modules on the local AWS."""

import itertools
import json
import shlex
from dataclasses import dataclass

import pytest

from plan import stack as parts
from plan.project import Project, Report
from plan.stack import CLEANUP, CLUSTER, NODE_GROUPS, NODE_SECURITY_GROUP, PRE_DESTROY, stack
from rig.aws import LocalAws
from rig.environment import hermetic_environment
from rig.marks import thorough
from rig.terraform import Terraform

KEEP = 'keep = ["adopted", "shop/web"]'
RETIRED = parts.pre_destroy(count=0)
SUBNETS = "aws_subnet.private"


@dataclass
class Applied:
    """One stack for all tests. They plan without refreshing, so none sees what another did."""

    aws: LocalAws
    project: Project
    state: bytes

    def guard(self, main: str, *args: str, code: int = 3) -> Report:
        self.project.edit(main)
        flags = "--json", "--fail-on", "danger", "--", "-refresh=false"
        return Report(self.project.unmoor(*flags, *args).expect(code))

    def apply(self, main: str) -> None:
        self.project.edit(main)
        self.project.tf.apply("-refresh=false")

    def attribute(self, kind: str, name: str) -> str:
        resources = json.loads(self.state)["resources"]
        (found,) = [r for r in resources if (r["type"], r["name"]) == (kind, name)]
        return found["instances"][0]["attributes"]["id"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hooks")
    with LocalAws() as aws:
        files = {"main.tf": stack(), "eks/main.tf": parts.EKS_MODULE}
        project = Project(Terraform(files, folder, hermetic_environment(folder / "home", aws.url)))
        project.tf.apply()
        yield Applied(aws, project, project.state_bytes())


@pytest.fixture
def live(shared):
    shared.project.state_file.write_bytes(shared.state)
    return shared


def kinds(report: Report) -> set[str]:
    return {danger["kind"] for danger in report.dangers}


def commands(report: Report, helper: str) -> list[str]:
    return [line for danger in report.dangers for line in danger["commands"] if helper in line]


def values(command: str, flag: str) -> list[str]:
    """What a printed command gives a flag, which may be repeated or take a list."""
    words = shlex.split(command)
    given = [value for name, value in itertools.pairwise(words) if name == flag]
    return [item for value in given for item in value.split(",")]


def test_the_documented_wiring_is_clean(live):
    assert live.guard(stack(), code=0).status == "clean"


def test_a_full_destroy_fires_every_hook_in_its_turn(live):
    assert live.guard(stack(), "-destroy", code=0).dangers == []


@pytest.mark.parametrize(
    ("main", "args"),
    [
        (stack(cleanup=parts.cleanup(count=0)), []),
        (stack(), ["-destroy", "-target=module.cleanup"]),
        thorough(stack(), [f"-replace={CLEANUP}"]),
    ],
    ids=["count-zero", "targeted-destroy", "replace"],
)
def test_a_cleanup_that_would_fire_while_its_cluster_stays(live, main, args):
    (danger,) = live.guard(main, *args).dangers

    assert (danger["kind"], danger["address"]) == ("hook-fires", CLEANUP)
    assert CLUSTER in danger["why"]


@pytest.mark.parametrize("target", ["module.eks", "module.pre_destroy"])
def test_a_targeted_destroy_that_harms_nothing(live, target):
    """The first fires cleanup, through the node security group."""
    report = live.guard(stack(), "-destroy", f"-target={target}")

    assert report.dangers == []
    assert report.status == "incomplete", "as every targeted plan is"


@pytest.mark.parametrize(
    ("main", "args"),
    [
        (stack(pre_destroy=RETIRED), []),
        thorough(stack(), [f"-replace={PRE_DESTROY}"]),
        (stack(pre_destroy=RETIRED, eks=parts.eks('node_groups = ["system"]')), []),
        (stack(pre_destroy=RETIRED, eks=parts.eks('node_groups = ["next"]')), []),
    ],
    ids=["count-zero", "replace", "one-group-stays", "a-group-is-created"],
)
def test_pre_destroy_may_fire_while_its_cluster_keeps_a_node_group(live, main, args):
    assert live.guard(main, *args, code=0).dangers == []


@pytest.mark.parametrize(
    ("main", "args"),
    [
        (stack(pre_destroy=RETIRED, eks=parts.eks("node_groups = []")), []),
        (stack(), ["-destroy", "-target=module.pre_destroy", f"-target={NODE_GROUPS}"]),
    ],
    ids=["apply", "targeted-destroy"],
)
def test_pre_destroy_would_take_the_loss_of_every_node_group_for_a_destroy(live, main, args):
    (danger,) = live.guard(main, *args).dangers

    assert (danger["kind"], danger["address"]) == ("hook-fires", PRE_DESTROY)
    assert "prod" in danger["why"]


@pytest.mark.parametrize(
    "wiring",
    ["depends_on = [module.eks]", "managed_node_groups = module.eks.node_group_names"],
    ids=["depends-on", "attribute"],
)
def test_a_pre_destroy_that_depends_on_a_node_group_would_do_nothing(live, wiring):
    main = stack(pre_destroy=parts.pre_destroy(wiring))
    live.apply(main)

    (danger,) = live.guard(main, "-destroy").dangers

    assert (danger["kind"], danger["address"]) == ("hook-skipped", PRE_DESTROY)
    assert live.guard(main, code=0).dangers == []


def test_pre_destroy_would_delete_what_only_cleanup_keeps(live):
    main = stack(cleanup=parts.cleanup(KEEP), pre_destroy=parts.pre_destroy('keep = ["adopted"]'))
    live.apply(main)

    (danger,) = live.guard(main, "-destroy").dangers

    assert (danger["kind"], danger["address"]) == ("hook-fires", PRE_DESTROY)
    assert "keep" in danger["why"]

    alike = stack(cleanup=parts.cleanup(KEEP), pre_destroy=parts.pre_destroy(KEEP))
    live.apply(alike)
    assert live.guard(alike, "-destroy", code=0).dangers == []


@pytest.mark.thorough
def test_a_hook_that_was_switched_off_may_go(live):
    live.apply(stack(cleanup=parts.cleanup("enabled = false")))

    assert live.guard(stack(cleanup=parts.cleanup(count=0)), code=0).dangers == []


@pytest.mark.thorough
def test_deleting_the_hooks_blocks_fires_nothing_and_harms_no_cluster_that_stays(live):
    assert live.guard(stack(cleanup="", pre_destroy=""), code=0).dangers == []


def test_a_replaced_subnet_gets_the_wait_to_run_by_hand(live):
    subnet = live.attribute("aws_subnet", "spare")
    blocker = live.aws.seed.eni(subnet, attached=True)

    report = live.guard(stack(spare=parts.spare_subnet("10.0.8.0/24")))

    assert report.flagged("hook-skipped") == {"aws_subnet.spare"}
    by_hand = commands(report, "unmoor eni-wait")
    assert blocker in live.project.shell(by_hand, env={"UNMOOR_TIMEOUT": "0"}).expect(3).stdout
    live.aws.seed.release(blocker)
    live.project.shell(by_hand).expect(0)


@pytest.mark.thorough
def test_a_subnet_deleted_together_with_its_hooks_block(live):
    report = live.guard(stack(spare="", wait=""))

    assert report.flagged("hook-skipped") == {"aws_subnet.spare"}
    assert live.attribute("aws_subnet", "spare") in commands(report, "unmoor eni-wait")[0]


@pytest.mark.parametrize(
    "swapped",
    [{"eks": parts.eks(name="next")}, {"eks": "", "pre_destroy": ""}],
    ids=["renamed", "removed"],
)
def test_a_cluster_that_goes_while_its_hook_stays_gets_the_cleanup_to_run_by_hand(live, swapped):
    hook = parts.cleanup(KEEP, 'also = ["log-groups", "volumes"]', network=SUBNETS)
    live.apply(stack(cleanup=hook))

    report = live.guard(stack(cleanup=hook, **swapped))

    assert report.flagged("hook-skipped") == {CLUSTER}
    (command,) = commands(report, "unmoor")
    vpc = live.attribute("aws_vpc", "this")
    assert command.startswith(f"unmoor cleanup --vpc-id {vpc} --cluster-name prod ")
    assert "--yes" in shlex.split(command)
    assert values(command, "--keep") == ["adopted", "shop/web"]
    assert values(command, "--account-id") == ["123456789012"]
    assert values(command, "--also") == ["log-groups", "volumes"]


def test_the_cleanup_that_a_rename_prints_does_the_hooks_job(live):
    report = live.guard(stack(eks=parts.eks(name="next")))
    subnet = live.attribute("aws_subnet", "private")
    leaked = live.aws.seed.cni_eni(subnet, "i-0123456789abcdef0", cluster="prod")
    for group in ("system", "apps"):
        live.aws.eks.delete_nodegroup(clusterName="prod", nodegroupName=group)
    live.aws.settle()
    live.aws.eks.delete_cluster(name="prod")

    live.project.shell(commands(report, "unmoor cleanup")).expect(0)

    assert not live.aws.exists(leaked)


def test_a_cluster_that_is_replaced_under_its_name_gets_pre_destroy_to_run_by_hand(live):
    main = stack(cleanup=parts.cleanup(KEEP), pre_destroy=parts.pre_destroy(KEEP))
    live.apply(main)

    report = live.guard(main, f"-replace={CLUSTER}")

    assert report.flagged("hook-skipped") == {CLUSTER}
    (command,) = commands(report, "unmoor")
    assert command.startswith("unmoor pre-destroy ")
    assert values(command, "--cluster-name") == ["prod"]
    assert values(command, "--keep") == ["adopted", "shop/web"]


def test_a_tainted_hook_does_not_fire_in_a_destroy(live):
    live.project.tf.run("taint", CLEANUP)

    report = live.guard(stack(), "-destroy")

    assert kinds(report) == {"hook-skipped"}
    assert any("tainted" in danger["why"] for danger in report.dangers)
    assert commands(report, "unmoor cleanup")


@pytest.mark.parametrize("args", [[], thorough(["-destroy"])], ids=["apply", "destroy"])
def test_a_cluster_deleted_together_with_its_hooks_blocks(live, args):
    report = live.guard(stack(cleanup="", eks="", pre_destroy=""), *args)

    assert CLUSTER in report.flagged("hook-skipped")
    assert values(commands(report, "unmoor cleanup")[0], "--cluster-name") == ["prod"]


def test_the_documented_wiring_is_clean_in_a_first_plan(live):
    live.project.state_file.unlink()

    assert live.guard(stack(), code=0).status == "clean"


@pytest.mark.parametrize("first_plan", [False, thorough(True)], ids=["applied", "first-plan"])
def test_depends_on_a_wait_deadlocks_the_node_security_group(live, first_plan):
    if first_plan:
        live.project.state_file.unlink()

    report = live.guard(stack(eks=parts.eks("depends_on = [module.wait]")))

    assert kinds(report) == {"deadlock"}
    assert NODE_SECURITY_GROUP in report.result.stdout


@pytest.mark.thorough
def test_a_vpc_id_that_comes_through_a_wait_deadlocks_too(live):
    through = 'length(module.wait.subnet_ids) > 0 ? aws_vpc.this.id : ""'

    assert kinds(live.guard(stack(eks=parts.eks(vpc_id=through)))) == {"deadlock"}


@pytest.mark.parametrize("first_plan", [False, True], ids=["applied", "first-plan"])
@pytest.mark.parametrize(
    "hook",
    [
        parts.cleanup(network="module.eks"),
        parts.cleanup(network="[aws_subnet.private, module.eks]"),
        parts.cleanup("cluster_names = [module.eks.cluster_name]"),
        thorough(parts.cleanup("depends_on = [module.eks]")),
    ],
    ids=["network", "in-the-network", "cluster-names", "depends-on"],
)
def test_a_cleanup_that_waits_for_a_cluster_that_waits_for_it(live, hook, first_plan):
    if first_plan:
        live.project.state_file.unlink()

    report = live.guard(stack(cleanup=hook))

    assert kinds(report) == {"deadlock"}
    assert report.flagged("deadlock") == {CLEANUP}


@pytest.mark.thorough
def test_a_wait_for_a_cluster_that_waits_for_it(live):
    wait = parts.wait("aws_subnet.private[*].id", "depends_on = [module.eks]")

    assert kinds(live.guard(stack(wait=wait))) == {"deadlock"}
