"""What the tests of the modules share."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from rig import tools
from rig.marks import thorough
from rig.terraform import CURRENT, OLD_PROVIDER, TOFU

# OLD_PROVIDER runs on Terraform 1.5.7, so these three cover both oldest versions.
SUPPORTED = (CURRENT, TOFU, OLD_PROVIDER)
# The examples always run on all three, and use every module.
REPEATED = (CURRENT, thorough(TOFU), thorough(OLD_PROVIDER))

MODULES = tools.ROOT / "modules"
EXAMPLES = tools.ROOT / "examples"
CONFIGURATIONS = Path(__file__).parent / "configurations"
INSTALL_PAGE = "docs/install.md"


def side_by_side(*jobs):
    """Runs the jobs at once, since the AWS provider spends most of its time asleep."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def load_managed_policies(aws):
    """Call this before anything else uses the account: moto decides when it first meets IAM."""
    with mock.patch.dict(os.environ, MOTO_IAM_LOAD_MANAGED_POLICIES="true"):
        aws.client("iam").get_policy(PolicyArn="arn:aws:iam::aws:policy/AmazonEKSClusterPolicy")


def add_root_module(tf):
    """Makes `source = "../.."` work in the copy."""
    for file in tools.ROOT.glob("*.tf"):
        shutil.copy(file, tf.dir.parent.parent)


def rewrite(file, old, new):
    text = file.read_text()
    assert old in text, f"{file} lacks {old}"
    file.write_text(text.replace(old, new))


def remove_unmoor(tf, output, direct):
    """Turns a copy of an example into its control, wired `direct` in place of a hook's output."""
    (tf.dir / "unmoor.tf").unlink()
    rewrite(tf.dir / "main.tf", output, direct)


def give_up_sooner(folder, *addresses):
    """The provider retries a blocked deletion for up to 20 minutes, too long for a control."""
    blocks = [
        'resource "{}" "{}" {{\n  timeouts {{\n    delete = "15s"\n  }}\n}}\n'.format(*a.split("."))
        for a in addresses
    ]
    (folder / "timeouts_override.tf").write_text("\n".join(blocks))


def leak_on_nodes(aws, cluster):
    """Gives each managed node a CNI interface in its security groups, which outlives the node."""
    filters = [
        {"Name": "tag:aws:eks:cluster-name", "Values": [cluster]},
        {"Name": "instance-state-name", "Values": ["running"]},
    ]
    leaks = {
        aws.seed.cni_eni(
            node["SubnetId"],
            node["InstanceId"],
            attached=True,
            groups=[group["GroupId"] for group in node["SecurityGroups"]],
        )
        for reservation in aws.ec2.describe_instances(Filters=filters)["Reservations"]
        for node in reservation["Instances"]
    }
    assert leaks, f"{cluster} has no nodes"
    return leaks


def planned(result):
    """Address to action, from a plan or apply with -json. That is one run fewer than `show`."""
    events = map(json.loads, result.stdout.splitlines())
    changes = [event["change"] for event in events if event["type"] == "planned_change"]
    return {c["resource"]["addr"]: c["action"] for c in changes if c["action"] != "read"}


def in_state(tf):
    """Each managed resource's one instance, by address."""
    state = json.loads((tf.dir / "terraform.tfstate").read_text())
    return {
        ".".join(filter(None, [r.get("module"), r["type"], r["name"]])): r["instances"][0]
        for r in state["resources"]
        if r["mode"] == "managed" and r["instances"]
    }


def unwrapped(result):
    """Terraform breaks its messages into lines."""
    return " ".join(result.output.split())


def diagnostics(result, severity):
    """The errors or warnings of a run, each on one line."""
    # The external provider quotes Go's "Error: exec: …" inside an error of its own.
    start = r"^(?=Error: (?!exec:)|Warning: )"
    blocks = re.split(start, f"{result.stdout}\n{result.stderr}", flags=re.M)
    return [" ".join(block.split()) for block in blocks if block.startswith(f"{severity}: ")]


def hook_output(result, module):
    """What the helper of a module printed."""
    return "\n".join(
        re.findall(rf"^module\.{module}\.\S+ \(local-exec\): (.*)", result.stdout, flags=re.M)
    )


def destroyed_before(result, first, second):
    """Whether all addresses that start with `first` were gone before any of `second` was begun."""
    ends = [m.end() for m in re.finditer(rf"^{first}.*: Destruction complete", result.stdout, re.M)]
    starts = [m.start() for m in re.finditer(rf"^{second}.*: Destroying", result.stdout, re.M)]
    return max(ends) < min(starts)
