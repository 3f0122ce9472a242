"""What the eks-cleanup block adds to a destroy that would have finished without it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from benchmarks.harness import DELAY, Bench, Run, empty_account, median_seconds, require_same
from benchmarks.table import Line, duration
from rig.kube import Kube, KubeServer
from rig.terraform import Terraform

WITH_BLOCK, WITHOUT_BLOCK = "with-block", "without-block"
# Long enough for the hook to start and see the cluster going, and within one poll of the provider.
CLUSTER_DELETION = 8
HOOK_ENDED = "module.cleanup.terraform_data.cleanup: Destruction complete"

STACK = """
variable "name" {}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "this" {
  count             = 2
  vpc_id            = aws_vpc.this.id
  availability_zone = ["ap-northeast-2a", "ap-northeast-2c"][count.index]
  cidr_block        = "10.0.${count.index}.0/24"
}

resource "aws_security_group" "node" {
  vpc_id = aws_vpc.this.id
}

resource "aws_eks_cluster" "this" {
  name     = var.name
  role_arn = "arn:aws:iam::123456789012:role/eks"

  vpc_config { subnet_ids = aws_subnet.this[*].id }

  depends_on = [aws_security_group.node]
}

output "vpc_id" {
  value = aws_vpc.this.id
}
"""

BLOCK = """
module "cleanup" {
  source = "../../modules/eks-cleanup"

  vpc_id  = aws_vpc.this.id
  network = [aws_subnet.this, aws_security_group.node.id]
}
"""


@dataclass(frozen=True)
class Destroy:
    seconds: float
    # These two count from the moment when EKS no longer had the cluster.
    to_first_subnet: float
    to_end_of_hook: float | None


def applied(bench: Bench, name: str, configuration: str) -> Terraform:
    stack = Terraform(configuration, bench.scratch / name, bench.env, variables={"name": name})
    stack.apply()
    return stack


def plan(bench: Bench, stack: Terraform) -> Run:
    return bench.run(stack.command, "plan", "-destroy", cwd=stack.dir)


def destroy(bench: Bench, stack: Terraform) -> Destroy:
    aws, vpc = bench.aws, stack.outputs()["vpc_id"]
    aws.calls.clear()

    run = bench.watch(stack.command, "destroy", "-auto-approve", "-no-color", cwd=stack.dir)

    require_same(f"exit code after\n{run.output}", run.code, 0)
    require_same("the VPC exists", aws.exists(vpc), False)
    require_same("what the hook had to change", aws.helper_changes(), [])

    def first(operation: str) -> float:
        made = (call for call in aws.calls if call.operation == operation and not call.error)
        return next(made).time + aws.latency

    cluster_gone = first("DeleteCluster") + CLUSTER_DELETION
    hook_ended = run.moment_of(HOOK_ENDED)
    return Destroy(
        run.seconds,
        first("DeleteSubnet") - cluster_gone,
        None if hook_ended is None else hook_ended - cluster_gone,
    )


def comparison(work: str, with_block: float, without: float) -> Line:
    ours = f"{duration(with_block)} ({with_block - without:+.1f} s)"
    return Line(work, DELAY, ours, f"without the block: {duration(without)}")


def measure(quick: bool) -> Iterator[Line]:
    with (
        empty_account(DELAY) as bench,
        KubeServer(bench.scratch / "kube") as server,
        closing(Kube(server, bench.aws)) as kube,
    ):
        bench.aws.delays.cluster_deletion = CLUSTER_DELETION
        bench.aws.delays.eni_release = 0
        kube.serve(WITH_BLOCK)
        hooked = applied(bench, WITH_BLOCK, STACK + BLOCK)
        plain = applied(bench, WITHOUT_BLOCK, STACK)

        plans, plain_plans = [], []
        for _ in range(1 if quick else 3):
            plans.append(plan(bench, hooked))
            plain_plans.append(plan(bench, plain))
        ours, without = destroy(bench, hooked), destroy(bench, plain)

    if ours.to_end_of_hook is None:
        raise RuntimeError("the hook did not run")
    # One destroy varies by more than the block adds, so only the parts are given a difference.
    yield Line(
        "`terraform destroy` with the eks-cleanup block, nothing left by Kubernetes",
        DELAY,
        duration(ours.seconds),
        f"without the block: {duration(without.seconds)}",
    )
    yield comparison("Of that, the plan", median_seconds(plans), median_seconds(plain_plans))
    yield comparison(
        "Of that, cluster gone to first subnet deleted",
        ours.to_first_subnet,
        without.to_first_subnet,
    )
    yield Line("Cluster gone to the hook's end", DELAY, duration(ours.to_end_of_hook))
