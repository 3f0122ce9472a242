"""The KMS key imported without its index, with the real Google provider."""

from plan.kms_keys import KEY, kms_files
from rig.manual import blocks


def with_a_misplaced_key(project_of, kms, toolchain, *, sibling: bool):
    ring = kms.add_key_ring("main")
    project = project_of(kms_files(ring, ["app", "backups"]), toolchain, kms.env)
    if sibling:
        project.tf.run("import", f"{KEY}[0]", kms.add_key(ring, "app"))
    # Today's versions refuse an import without the index, which older ones allowed.
    project.tf.run("import", f"{KEY}[1]", kms.add_key(ring, "backups"))
    project.tf.run("state", "mv", f"{KEY}[1]", KEY)
    return project


def test_one_moved_block_ends_instance_cannot_be_destroyed(project_of, kms, toolchain):
    project = with_a_misplaced_key(project_of, kms, toolchain, sibling=True)
    project.save_plan()
    assert "Instance cannot be destroyed" in (project.dir / "plan.err").read_text()

    report = project.explain("plan.json")

    assert report.finding("moved")["addresses"] == [KEY, f"{KEY}[1]"]
    assert report.flagged("irreplaceable") == {KEY}
    assert project.fix.read_text().count("moved {") == 1
    assert project.apply_without_destroying() == {}
    assert project.tf.state() == [f"{KEY}[0]", f"{KEY}[1]"]
    assert kms.destroyed_versions == []


def test_a_key_that_terraform_took_for_the_first_is_moved_to_its_place(project_of, kms):
    project = with_a_misplaced_key(project_of, kms, None, sibling=False)

    assert project.explain().kinds == {"moved"}

    assert project.apply_without_destroying() == {f"{KEY}[0]": ["create"]}
    assert kms.destroyed_versions == []


def test_the_manual_shows_what_unmoor_prints_and_writes(project_of, kms):
    project = with_a_misplaced_key(project_of, kms, None, sibling=True)

    result = project.shell(blocks("docs/plan.md", "sh")).expect(3)

    assert [result.stdout] == blocks("docs/plan.md", "text")
    assert [(project.dir / "moved.tf").read_text()] == blocks("docs/plan.md", "hcl")
    assert project.apply_without_destroying() == {}


def test_deleting_the_block_deletes_prevent_destroy_but_not_the_guard(applied, kms):
    project = applied(kms_files(kms.add_key_ring("main"), ["app"]), env=kms.env)
    project.edit("")

    report = project.explain("--fail-on", "danger", "--forget", "module.kms")

    (danger,) = report.dangers
    assert (danger["kind"], danger["address"]) == ("irreplaceable", f"{KEY}[0]")
    assert "prevent_destroy" in danger["why"]
    project.apply_without_destroying()
    assert (project.tf.state(), kms.destroyed_versions) == ([], [])
