"""Cures that would do harm, and after which the next plan would look clean."""

import json
import re

import pytest

from plan.documents import arrives, leaves, plan
from plan.hcl import (
    MEMBER,
    block,
    counted,
    data,
    follower,
    keyed_module,
    module,
    removed,
    secret,
    single,
)
from rig.marks import thorough
from rig.terraform import CURRENT, TOFU

ALIASES = block('provider "random"', 'alias = "east"') + block(
    'provider "random"', 'alias = "west"'
)
NAMED = block('resource "random_id" "this"', "byte_length = 4", 'keepers = { name = "inner" }')


def test_a_joiner_gets_nothing_of_a_leavers(applied):
    def team(*names: str) -> str:
        members = keyed_module("member", {name: name for name in names}, "./member")
        return members + secret("login", f"for_each = toset({json.dumps(names)})")

    project = applied({"main.tf": team("ines", "omar"), "member/main.tf": MEMBER})
    project.edit(team("ines", "petra"))

    report = project.explain()

    assert "moved" not in report.kinds
    assert report.commands == []
    fates = project.next_plan()
    assert fates.moved == {}
    assert 'random_string.login["omar"]' in fates.destroyed


def test_what_everyones_secret_has_says_nothing_of_its_owner(applied):
    def team(name: str) -> str:
        login = secret("login", f'for_each = toset(["{name}"])', 'keepers = { rotation = "3" }')
        return login + keyed_module("seat", {name: name}, "./seat")

    seat = 'variable "name" {}\n' + secret("pin", length=6) + single("role", "reader")
    project = applied({"main.tf": team("omar"), "seat/main.tf": seat})
    project.edit(team("petra"))

    project.explain()

    assert [address for address in project.next_plan().moved if "random_string" in address] == []


def test_what_many_objects_share_is_no_identity(desk):
    """crates/unmoor-plan has the table of cases."""
    strangers = leaves("aws_ebs_volume.a", size=50), arrives("aws_ebs_volume.b", size=50)
    renamed = leaves("aws_iam_role.old", name="ci"), arrives("aws_iam_role.new", name="ci")

    report = desk.explain(plan(*strangers, *renamed))

    assert report.addresses("moved") == {"aws_iam_role.old", "aws_iam_role.new"}
    assert "aws_iam_role.new" in desk.written()
    assert "aws_ebs_volume" not in desk.written()


@pytest.mark.parametrize("given", [[], ["tfplan"], ["plan.json"]], ids=["own", "saved", "json"])
def test_an_object_is_not_moved_to_another_provider_configuration(applied, given):
    def named(label: str, name: str, alias: str) -> str:
        lines = f"provider = random.{alias}", "byte_length = 4", f'keepers = {{ name = "{name}" }}'
        return block(f'resource "random_id" "{label}"', *lines)

    def called(label: str, alias: str) -> str:
        return module(label, f"providers = {{ random = random.{alias} }}", source="./named")

    before = named("a", "crosses", "east") + named("b", "stays", "east") + called("m", "east")
    after = named("c", "crosses", "west") + named("d", "stays", "east") + called("n", "west")
    project = applied({"main.tf": ALIASES + before, "named/main.tf": NAMED})
    project.edit(ALIASES + after)
    project.save_plan()

    project.explain(*given)

    moves = project.next_plan().moved
    if given:
        # A plan's JSON does not say which configuration made an object whose block is gone.
        assert moves.items() <= {("random_id.b", "random_id.d")}
    else:
        assert moves == {"random_id.b": "random_id.d"}


def test_a_new_job_runs_though_an_old_one_had_its_trigger(applied):
    def job(name: str) -> str:
        provisioner = f'provisioner "local-exec" {{ command = "touch {name}.done" }}'
        return single("db", "orders") + follower(name, "db", provisioner)

    project = applied(job("load"))
    project.edit(job("rotate"))

    assert project.explain().kinds == {"ambiguous"}

    project.tf.apply()
    assert (project.dir / "rotate.done").exists()


def test_nothing_is_forgotten_while_a_creation_could_be_the_same_object(applied):
    project = applied(single("base", "old") + follower("link", "base") + secret("token"))
    project.edit(single("base", "new") + follower("tie", "base"))

    project.explain("--forget", "*")

    assert project.next_plan().forgotten == {"random_string.token"}


def test_a_follower_is_not_forgotten_by_a_cure_from_a_plan_file(applied):
    project = applied(single("lan", "alpha") + follower("port", "lan"))
    project.edit(single("network", "alpha") + follower("socket", "network"))

    project.explain(project.save_plan(), "--forget", "*")

    fates = project.next_plan()
    assert fates.moved["terraform_data.lan"] == "terraform_data.network"
    assert fates.forgotten == set()


@pytest.mark.parametrize(
    ("toolchain", "given"),
    [(CURRENT, []), (CURRENT, ["plan.json"]), thorough(TOFU, []), thorough(CURRENT, ["tfplan"])],
    ids=str,
)
def test_a_destroy_that_a_removed_block_asks_for_stays_a_destroy(applied, toolchain, given):
    doomed = ["plain", "in_json", "by_default"]
    before = "".join(single(name, name) for name in [*doomed, "commented"])
    calls = module("whole", 'name = "whole"') + module("child", source="./child")
    files = {"main.tf": before + calls, "child/main.tf": single("inner", "inner")}
    project = applied(files, toolchain)
    everything = set(project.ids())
    in_json = {"from": "terraform_data.in_json", "lifecycle": {"destroy": True}}
    project.tf.write("gone.tf.json", json.dumps({"removed": [in_json]}))
    project.tf.write("child/main.tf", removed("terraform_data.inner", destroy=True))
    # Without `lifecycle`, Terraform destroys and OpenTofu forgets.
    by_default = block("removed", "from = terraform_data.by_default")
    project.edit(
        removed("terraform_data.plain", destroy=True)
        + (removed("terraform_data.by_default", destroy=True) if toolchain == TOFU else by_default)
        + removed("module.whole", destroy=True)
        + f"/*\n{removed('terraform_data.commented', destroy=True)}*/\n"
        + module("child", source="./child")
    )
    project.save_plan()

    report = project.explain(*given, "--forget", "*")

    fates = project.next_plan()
    assert fates.forgotten == {"terraform_data.commented"}
    assert fates.destroyed == everything - fates.forgotten
    assert {address for found in report.findings for address in found["addresses"]} == everything


def test_blocks_that_would_break_a_later_plan_say_to_delete_them(applied):
    project = applied(counted("replica", ["alpha"]))
    project.edit(data("replica", "count = 0"))

    project.explain("--forget", "terraform_data.replica")

    comments = " ".join(re.findall(r"^#.*", project.written(), re.M))
    assert re.search(r"(?i)delete.*\b(after|once)\b.*appl|\b(after|once)\b.*appl.*delete", comments)
    project.apply_without_destroying()
    project.fix.unlink()
    project.edit(counted("replica", ["alpha"]))
    assert project.next_plan().created == {"terraform_data.replica[0]"}
