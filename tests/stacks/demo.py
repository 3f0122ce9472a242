"""The story that scripts/demo tells. It exits non-zero if anything does not go as told."""

import re
import sys
import tempfile
import textwrap
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from modules.support import destroyed_before, diagnostics, side_by_side
from rig.aws import LocalAws
from rig.environment import hermetic_environment
from stacks.checks import failed_on, released
from stacks.neighbour import Neighbour
from stacks.stack import BALANCED, HELM, ON_THE_CONTROLLER, ON_THE_NODES, SHORT_TIMEOUTS, Stack

HELD = BALANCED | {"EC2NodeClass general"}
HOOK_LINE = r"module\.cleanup\.\S+ \(local-exec\): (?!local-exec: )(.*)"
MILESTONE = (
    r"\S*(helm_release|kubernetes_\w+|aws_eks_(cluster|node_group)|aws_vpc)\.\S+: Destruction"
)


def say(text):
    print(f"\n== {text}", flush=True)


def confirm(claim, holds, evidence=""):
    if not holds:
        sys.exit(f"{evidence}\nThis did not go as told: {claim}")
    print(f"ok: {claim}", flush=True)


def show_failure(plain, failed):
    say("Without unmoor")
    print("Timeouts are cut short. The stuck Service's cannot be, so it is freed by hand.")
    for error in diagnostics(failed, "Error"):
        print(textwrap.fill(error, 110, initial_indent="  ", subsequent_indent="    "))
    confirm("the destroy fails", failed_on(failed, "default/web", "still exists"), failed)
    stuck = plain.cluster.terminating()
    waiting = (HELD | {"Namespace shop"}) - {"Service default/api"}
    confirm("objects wait for controllers that are gone", stuck >= waiting, stuck)
    confirm("the cluster and the VPC are still there", plain.has_cluster() and plain.has_vpc())
    confirm("so is all that Kubernetes made", plain.leftovers() == plain.made_by_kubernetes())


def show_success(wired, finished):
    say("With unmoor")
    for line in finished.stdout.splitlines():
        if hook := re.match(HOOK_LINE, line):
            print(f"  cleanup | {hook[1]}")
        elif re.match(f"{MILESTONE}|Destroy complete", line):
            print(f"  {line}")
    confirm("one destroy finishes", finished.code == 0, finished)
    confirm("the hook finished what the controllers could not", released(finished) >= HELD)
    confirm(
        "it deleted no object itself",
        wired.cluster.kube.ids("Ingress") == {"default/by-hand"}
        and wired.cluster.kube.ids("NodePool") == {"by-hand"},
    )
    confirm(
        "the network waited for the hook",
        destroyed_before(finished, "module.cleanup.terraform_data.cleanup", "module.vpc"),
    )
    confirm(
        "the VPC and all that Kubernetes made in it are gone",
        not wired.has_vpc() and not wired.leftovers(),
    )


def tell(aws, plain, wired):
    say("Applying one stack twice on a simulated AWS: without this block, and with it.")
    print(textwrap.indent((wired.tf.dir / "cleanup.tf").read_text(), "  "), flush=True)
    neighbour = Neighbour(aws)
    _, applied = side_by_side(plain.start, wired.start)
    print("Each has an EKS cluster, Helm releases of the Load Balancer Controller and Karpenter,")
    print("Ingresses, a Service, a namespace and NodePools. Some of those were made by hand.")
    print(f"The controllers have made {len(wired.leftovers())} AWS resources in each VPC.")

    say("Running terraform destroy on both. Most of the next two minutes is the provider waiting.")
    failed, finished = side_by_side(
        plain.destroy_past_the_service,
        partial(wired.tf.destroy, check=False),
    )

    show_failure(plain, failed)
    show_success(wired, finished)
    confirm(
        f"cluster {neighbour.name}, in the same account, is untouched", neighbour.is_untouched()
    )
    warnings = diagnostics(applied, "Warning") + diagnostics(finished, "Warning")
    confirm("Terraform raised no warning", not warnings, warnings)


def main():
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="unmoor-demo-")))
        aws = running.enter_context(LocalAws())
        env = hermetic_environment(folder / "home", aws.url)
        stack = partial(Stack, aws, env, folder, without=[ON_THE_NODES, ON_THE_CONTROLLER])
        plain = running.enter_context(closing(stack("plain", HELM, **SHORT_TIMEOUTS)))
        wired = running.enter_context(closing(stack("prod", [*HELM, "cleanup"])))
        tell(aws, plain, wired)


if __name__ == "__main__":
    main()
