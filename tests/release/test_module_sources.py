"""The modules, fetched as a user fetches them: from a registry, a URL or git."""

import gzip
import re
import shutil
from pathlib import Path

import pytest

from modules.old_states import RELEASES, OldStack
from modules.support import destroyed_before, hook_output, in_state, planned, unwrapped
from release.artifacts import VERSION, tagged_repository
from release.hosting import DOWNLOAD, MODULE
from rig.leftovers import Leftovers
from rig.marks import thorough
from rig.terraform import CURRENT, OLD_PROVIDER, OLDEST, TOFU

STACK = (Path(__file__).parent / "stack/main.tf").read_text()
# OLD_PROVIDER runs on the oldest Terraform.
ALL = [CURRENT, TOFU, thorough(OLD_PROVIDER), thorough(OLDEST)]
REPEATED = [CURRENT, thorough(TOFU), thorough(OLD_PROVIDER), thorough(OLDEST)]
ORDER = [
    ("module.pre_destroy", "terraform_data.cluster"),
    ("terraform_data.cluster", "module.eni_wait"),
    ("module.root.*terraform_data.cleanup", "terraform_data.subnets"),
    ("module.root.*terraform_data.cleanup", "terraform_data.group"),
    ("module.root.*terraform_data.cleanup", "terraform_data.gateway"),
    ("module.cleanup.*terraform_data.cleanup", "terraform_data.other_network"),
]


def sourced(text, package, query="", version=None):
    def source(local):
        folder = f"/{local[1]}" if local[1] else ""
        pin = f'\n  version = "{version}"' if version else ""
        return f'source = "{package}{folder}{query}"{pin}'

    return re.sub(r'source = "\.\./\.\.(.*)"', source, text)


def from_the_registry(text, hosting):
    return sourced(text, hosting.registry_source, version=VERSION)


def as_written_through_the_registry(state):
    """There, each of unmoor's modules keeps its resources in the module `impl`."""
    return re.sub(r'("module": "module\.(?!vpc|eks)[^"]+)"', r'\1.module.impl"', state)


@pytest.fixture
def apply_here_and_destroy_there(aws, fetch, tmp_path):
    def scenario(toolchain, here, there=None):
        net, other = aws.seed.network(), aws.seed.network("10.1.0.0/16")
        node = aws.seed.instance(net.subnets[1])
        group = aws.seed.target_group("web", net.vpc, targets=[node], delay=1)
        variables = {"vpc_id": net.vpc, "other_vpc_id": other.vpc, "target_group_arn": group}

        first, _ = fetch(here, toolchain, variables)
        first.apply()
        outputs = first.outputs()
        assert outputs["subnet_ids"] == net.subnets[:1]
        assert "absent" in outputs["placement"]
        state = (first.dir / "terraform.tfstate").read_text()
        assert str(tmp_path) not in state
        shutil.rmtree(first.dir.parent.parent)

        left = Leftovers(aws, "prod", net.vpc, net.subnets)
        left.ingress()
        left.cni_eni()
        doomed = {*left.doomed, Leftovers(aws, "staging", other.vpc, other.subnets).cni_eni()}
        second, _ = fetch(there or here, toolchain, variables)
        second.write("terraform.tfstate", state)
        destroyed = second.destroy()

        assert [found for found in doomed if aws.exists(found)] == []
        targets = aws.elbv2.describe_target_health(TargetGroupArn=group)
        assert targets["TargetHealthDescriptions"] == []
        assert re.search("^Clear", hook_output(destroyed, "eni_wait"), re.M), destroyed
        assert [pair for pair in ORDER if not destroyed_before(destroyed, *pair)] == [], destroyed
        assert second.state() == []

    return scenario


@pytest.mark.parametrize("toolchain", ALL, ids=str)
def test_the_registry_needs_nothing_on_path(apply_here_and_destroy_there, hosting, toolchain):
    apply_here_and_destroy_there(toolchain, from_the_registry(STACK, hosting))
    assert {f"/v1/{MODULE}/{VERSION}/download", DOWNLOAD, "/asset/1"} <= set(hosting.asked)


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_the_archive_and_then_the_registrys_git_repository(
    apply_here_and_destroy_there, hosting, toolchain
):
    """No apply follows the switch, so the destroy starts from a state with the old addresses."""
    archive = sourced(STACK, hosting.archive_url)
    git = sourced(STACK, hosting.git_source, f"?ref=v{VERSION}")
    apply_here_and_destroy_there(toolchain, archive, git)


@pytest.mark.parametrize("toolchain", [CURRENT, thorough(TOFU)], ids=str)
def test_the_projects_own_repository_takes_the_helpers_from_path(
    apply_here_and_destroy_there, env, unpacked, tmp_path, toolchain
):
    url = tagged_repository(tmp_path / "unmoor.git")
    env["PATH"] = str(unpacked)
    apply_here_and_destroy_there(toolchain, sourced(STACK, f"git::{url}", f"?ref=v{VERSION}"))


@pytest.mark.parametrize("toolchain", [CURRENT, TOFU, OLDEST], ids=str)
def test_another_archive_at_the_same_address_fails_init(fetch, hosting, toolchain):
    # Still a sound archive of the same files, so only the checksum can object.
    hosting.archive += gzip.compress(b"")

    tf, refused = fetch(from_the_registry(STACK, hosting), toolchain, check=False)

    assert "Checksums did not match" in unwrapped(refused.expect(1))
    assert list(tf.dir.rglob("bin/*/unmoor")) == []


@pytest.mark.parametrize("toolchain", ALL, ids=str)
@pytest.mark.parametrize("former_source", ["folder", "registry"])
def test_a_released_state_upgrades_with_no_hook_fired_or_lost(
    aws, fetch, hosting, former_source, toolchain
):
    stack = OldStack(aws, RELEASES[-1])
    files = stack.upgraded()
    if former_source == "registry":
        files["terraform.tfstate"] = as_written_through_the_registry(files["terraform.tfstate"])
    tf, _ = fetch(files | {"main.tf": from_the_registry(files["main.tf"], hosting)}, toolchain)
    before = {found["attributes"]["id"] for found in in_state(tf).values()}

    actions = planned(tf.apply("-json"))

    assert set(actions.values()) <= {"move", "update", "create"}
    assert all(".module.impl.terraform_data." in address for address in actions)
    assert before <= {found["attributes"]["id"] for found in in_state(tf).values()}
    assert aws.helper_changes() == []

    stack.assert_every_hook_ran(tf.destroy())
