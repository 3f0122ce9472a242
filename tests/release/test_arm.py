"""The build for Linux on Arm, as the module archive holds it, under qemu."""

import shutil
import subprocess
import sys

import pytest

from release.artifacts import (
    MODULE_ARCHIVE,
    MOST_ARCHIVE_BYTES,
    SCRIPT,
    TARGET,
    arm_bin_dir,
    static_bin_dir,
)
from release.elf import assert_static_pie_with_symbols
from rig import tools
from rig.account import inventory
from rig.certificates import Authority
from rig.leftovers import Leftovers
from scripts.releasing.files import xz

pytestmark = pytest.mark.thorough
QEMU = tools.ARM / "bin/qemu-execve-aarch64"


@pytest.fixture(scope="module")
def unmoor(tmp_path_factory):
    built, out = tmp_path_factory.mktemp("built"), tmp_path_factory.mktemp("dist")
    (built / TARGET).symlink_to(static_bin_dir())
    (built / "aarch64-unknown-linux-gnu").symlink_to(arm_bin_dir())
    subprocess.run([sys.executable, SCRIPT, "--pack", built, "--out", out], check=True)
    shutil.unpack_archive(out / MODULE_ARCHIVE, out / "module")
    return out / "module/bin/linux_arm64/unmoor"


def test_it_is_a_small_static_pie_for_arm(run, unmoor):
    assert "AArch64" in run("readelf", "--file-header", unmoor).expect(0).stdout
    assert_static_pie_with_symbols(run, unmoor)
    assert len(xz(unmoor.read_bytes())) < MOST_ARCHIVE_BYTES


def test_the_lookup_over_tls(aws, run, unmoor, tmp_path):
    """The TLS library has assembly code of its own for Arm."""
    net, authority = aws.seed.network(), Authority()
    (tmp_path / "ca.pem").write_bytes(authority.pem)
    url = aws.serve_tls(authority.server_context())
    env = {"AWS_ENDPOINT_URL": url, "AWS_CA_BUNDLE": str(tmp_path / "ca.pem")}

    found = run(QEMU, unmoor, "subnets", "--vpc-id", net.vpc, env=env).expect(0).json

    assert list(found.values()) == net.subnets


def test_a_sweep(aws, run, unmoor):
    net, other = aws.seed.network(), aws.seed.network("10.1.0.0/16")
    doomed = Leftovers(aws, "prod", net.vpc, net.subnets).everything()
    Leftovers(aws, "prod-2", other.vpc, other.subnets).everything()
    before = inventory(aws, other.vpc)

    run(QEMU, unmoor, "sweep", "--cluster-name", "prod", "--vpc-id", net.vpc, "--yes").expect(0)

    assert list(filter(aws.exists, doomed)) == []
    assert inventory(aws, other.vpc) == before
