"""Old plans, errors, and JSON of an awkward shape. crates/unmoor-plan has the tables of cases."""

import json

import pytest

from plan.documents import arrives, change, leaves, plan
from plan.project import Report, words
from rig.marks import thorough


def error(address: str, message: str) -> str:
    lines = [*f"Error: {message}".splitlines(), "", f"  with {address},", "  on main.tf line 1:"]
    return "╷\n" + "".join(f"│ {line}\n" for line in lines) + "╵\n"


def test_an_old_plan_gives_no_reasons_and_is_no_destroy_for_that(desk):
    given = plan(
        leaves("aws_iam_role.old", name="ci"),
        arrives("aws_iam_role.new", name="ci"),
        version="0.12.31",
    )

    report = desk.explain(given)

    assert (report.status, report.kinds) == ("found", {"moved"})
    assert "terraform state mv aws_iam_role.old aws_iam_role.new" in report.commands
    assert desk.written() == ""


@pytest.mark.parametrize("with_plan", [True, False], ids=["plan-and-log", "log"])
def test_a_replacement_that_collides_with_itself_gets_no_import(desk, with_plan):
    address = "aws_iam_role.worker"
    log = (
        "+/- create replacement and then destroy\n\n"
        f'  # {address} must be replaced\n+/- resource "aws_iam_role" "worker" {{\n    }}\n\n'
        f"{address}: Creating...\n"
    ) + error(address, "creating IAM Role (worker): EntityAlreadyExists: Role already exists.")
    (desk.dir / "apply.log").write_text(log)
    before, after = (
        {"id": "worker", "name": "worker", "path": "/"},
        {"name": "worker", "path": "/a/"},
    )
    replaced = change(address, before, after, "create", "delete")
    replaced["change"]["replace_paths"] = [["path"]]
    replaced["action_reason"] = "replace_because_cannot_update"

    report = (
        desk.explain(plan(replaced), "--errors", "apply.log") if with_plan else desk.explain(log)
    )

    said = " ".join(map(words, report.findings))
    assert "create_before_destroy" in said
    assert "outside this state" not in said
    assert (desk.written(), report.commands) == ("", [])


def wide(item: str) -> str:
    return f"[{(item + ',') * (39 * 10**6 // (len(item) + 1))}{item}]"


def under_two_gigabytes(desk, text: str):
    (desk.dir / "wide").write_text(text)
    command = "ulimit -v 2000000 && exec unmoor plan wide --json"
    return desk.run("/bin/sh", "-c", command, cwd=desk.dir, timeout=600)


@pytest.mark.parametrize(
    ("side", "item"), [("before", '{"a":0}'), thorough("before", "0"), thorough("after", "0")]
)
def test_a_wide_value_fits_in_memory(desk, side, item):
    old, new = leaves("aws_iam_role.old", name="ci"), arrives("aws_iam_role.new", name="ci")
    given = plan(old, new)
    body = given["resource_changes"][side == "after"]["change"]
    body[side] = body[side] | {"rules": "WIDE"}

    result = under_two_gigabytes(desk, json.dumps(given).replace('"WIDE"', wide(item)))

    findings = Report(result.expect(3)).findings
    assert any(old["address"] in finding["addresses"] for finding in findings)


@pytest.mark.parametrize("part", ["state", thorough("checks"), thorough("event")])
def test_other_wide_json_is_read_or_refused_but_never_fatal(desk, part):
    given = plan(leaves("aws_iam_role.old", name="ci"), version="1.5.7")
    if part == "state":
        given["prior_state"]["values"]["root_module"]["resources"] = "WIDE"
    elif part == "checks":
        given["checks"] = "WIDE"
    else:
        given = {"@level": "info", "changes": "WIDE"}
    item = "{}" if part == "state" else '{"a":0}'

    result = under_two_gigabytes(desk, json.dumps(given).replace('"WIDE"', wide(item)))

    assert result.code in (2, 3), result.stderr
