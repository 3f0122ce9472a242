"""scripts/demo, which is also the test of Helm releases that have no depends_on."""

from rig import tools


def test_the_demo_goes_as_told(run):
    built = {"UNMOOR_BIN_DIR": str(tools.bin_dir())}

    story = run(tools.ROOT / "scripts/demo", env=built, timeout=900).expect(0).stdout

    assert "ok: the destroy fails" in story
    assert "cleanup | released Ingress default/web" in story
    assert "ok: one destroy finishes" in story
