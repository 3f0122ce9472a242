"""How a module chooses between a bundled helper and PATH."""

import json
import platform
import re
import shutil

import pytest

from modules.support import INSTALL_PAGE, MODULES, SUPPORTED, hook_output
from rig import tools
from rig.environment import without_helpers

PLATFORMS = ("linux_amd64", "linux_arm64", "darwin_universal", "windows_amd64")
HERE = {
    ("Linux", "x86_64"): "linux_amd64",
    ("Linux", "aarch64"): "linux_arm64",
}.get((platform.system(), platform.machine()), "darwin_universal")

ARCH = "proc/sys/kernel/arch"
GLIBC_X86 = {"lib64/ld-linux-x86-64.so.2": ""}
GLIBC_ARM = {"lib/ld-linux-aarch64.so.1": ""}
WINDOWS = {"Windows/System32/ntdll.dll": ""}

# The system files of each machine, and its platform.
MACHINES = {
    "new-x86": ({ARCH: "x86_64\n"}, "linux_amd64"),
    "new-arm-with-x86-libraries": ({ARCH: "aarch64\n"} | GLIBC_X86, "linux_arm64"),
    "riscv-with-x86-libraries": ({ARCH: "riscv64\n"} | GLIBC_X86, None),
    "old-x86": (GLIBC_X86, "linux_amd64"),
    "old-arm": (GLIBC_ARM, "linux_arm64"),
    "old-x86-alpine": ({"lib/ld-musl-x86_64.so.1": ""}, "linux_amd64"),
    "old-arm-alpine": ({"lib/ld-musl-aarch64.so.1": ""}, "linux_arm64"),
    "old-with-both-libraries": (GLIBC_X86 | GLIBC_ARM, None),
    "mac": ({"System/Library/CoreServices/SystemVersion.plist": ""}, "darwin_universal"),
    "windows": (WINDOWS, "windows_amd64"),
    "windows-on-arm": (WINDOWS | {"Windows/System32/xtajit.dll": ""}, None),
    "other": ({}, None),
}
# What `unmoor` needs in place of a helper's name.
JOBS = {"unmoor-eks": [], "unmoor-eni-wait": ["eni-wait"]}


def bundled(name):
    return f"bin/{name}/unmoor" + (".exe" if name == "windows_amd64" else "")


@pytest.mark.parametrize("toolchain", SUPPORTED, ids=str)
def test_a_machine_never_picks_the_bundle_of_another(terraform, toolchain):
    archives = {"full": PLATFORMS, "x86": ("linux_amd64",), "source": ()}
    template = (MODULES / "helper-path.tftpl").read_text()
    files, outputs, expected = {}, {}, {}
    for archive, platforms in archives.items():
        files |= {f"{archive}/{bundled(name)}": "" for name in platforms}
    for machine, (system_files, own) in MACHINES.items():
        files |= {f"{machine}/{path}": text for path, text in system_files.items()}
        rooted = template.replace('("/', f'("{machine}/').replace('("C:/', f'("{machine}/')
        files[f"{machine}.tftpl"] = rooted
        for archive, platforms in archives.items():
            module = f"{archive}/modules/eks-cleanup"
            for helper, job in JOBS.items():
                call = (
                    f'templatefile("{machine}.tftpl", {{from = "{module}", helper = "{helper}"}})'
                )
                outputs[f"{machine}_{archive}_{helper}"] = {"value": f"${{jsondecode({call})}}"}
                expected[f"{machine}_{archive}_{helper}"] = (
                    [f"{module}/../../{bundled(own)}", *job]
                    if own in platforms
                    else ["unmoor", *job]
                )
    tf = terraform(files | {"main.tf.json": json.dumps({"output": outputs})}, toolchain)

    tf.apply()

    assert tf.outputs() == expected


def test_a_module_that_was_copied_without_the_template_needs_only_unmoor():
    code = "".join(file.read_text() for file in MODULES.glob("*/*.tf"))

    fallbacks = re.findall(r'helper = "unmoor-([a-z-]+)" \}\)\), (\[.*?\])', code)

    assert len(fallbacks) == code.count('/helper-path.tftpl"')
    for job, command in fallbacks:
        assert json.loads(command) == (["unmoor"] if job == "eks" else ["unmoor", job])


EVERY_MODULE = """
variable "vpc_id" {}
variable "target_group_arn" {}

module "subnets" {
  source = "../../modules/subnets"
  vpc_id = var.vpc_id
  zones  = ["ap-northeast-2a"]
}
module "placement" {
  source       = "../../modules/placement-check"
  cluster_name = "prod"
  min_zones    = 1
}
module "cleanup" {
  source        = "../../modules/eks-cleanup"
  vpc_id        = var.vpc_id
  cluster_names = ["prod"]
}
module "pre_destroy" {
  source       = "../../modules/eks-pre-destroy"
  cluster_name = "prod"
  vpc_id       = var.vpc_id
}
module "eni_wait" {
  source     = "../../modules/eni-wait"
  subnet_ids = module.subnets.subnet_ids
}
module "drain" {
  source            = "../../modules/lb-drain"
  target_group_arns = [var.target_group_arn]
  deregister        = true
}
"""


def bundle(tf, *platforms):
    for name in platforms:
        folder = tf.dir / "../../bin" / name
        folder.mkdir(parents=True)
        (folder / "unmoor").symlink_to(tools.executable("unmoor"))


def test_apply_in_one_folder_and_destroy_from_another(aws, env, terraform, tmp_path):
    vpc = aws.seed.network().vpc
    group = aws.seed.target_group("web", vpc, ["10.0.1.10"], type="ip", delay=0)
    variables = {"vpc_id": vpc, "target_group_arn": group}
    first, second = (terraform(EVERY_MODULE, variables=variables) for _ in range(2))
    bundle(first, HERE)

    first.apply()
    state = (first.dir / "terraform.tfstate").read_text()
    assert state.count(f"/bin/{HERE}/unmoor") == 9, "six version checks and three reads"
    assert str(tmp_path) not in state
    shutil.rmtree(first.dir.parent.parent)
    second.write("terraform.tfstate", state)

    bundle(second, *(name for name in PLATFORMS if name != HERE))
    assert INSTALL_PAGE in second.destroy(check=False, env=without_helpers(env)).expect(1).stderr

    bundle(second, HERE)
    destroyed = second.destroy(env=without_helpers(env))
    for hook in ("cleanup", "pre_destroy", "eni_wait", "drain"):
        assert len(hook_output(destroyed, hook).splitlines()) > 1, destroyed
    assert [call.operation for call in aws.helper_changes()] == ["DeregisterTargets"]


def test_every_module_works_with_unmoor_alone_on_path(aws, env, terraform, tmp_path):
    vpc = aws.seed.network().vpc
    group = aws.seed.target_group("web", vpc, ["10.0.1.10"], type="ip", delay=0)
    tf = terraform(EVERY_MODULE, variables={"vpc_id": vpc, "target_group_arn": group})
    (tmp_path / "alone").mkdir()
    (tmp_path / "alone/unmoor").symlink_to(tools.executable("unmoor"))
    alone = {"PATH": str(tmp_path / "alone")}

    tf.apply(env=alone)
    destroyed = tf.destroy(env=alone)

    for hook in ("cleanup", "pre_destroy", "eni_wait", "drain"):
        assert len(hook_output(destroyed, hook).splitlines()) > 1, destroyed
