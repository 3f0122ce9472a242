"""Windows gives a program's main thread 1 MiB of stack, so no job may depend on that stack."""

from eks.stage import Stage
from rig import tools


def test_a_sweep_needs_little_of_the_main_threads_stack(aws, run):
    aws.delays.eni_release = 0
    stage = Stage(aws, run)
    balancer = stage.left.ingress().load_balancer
    _, *sweep = stage.command("sweep")

    limited = ["sh", "-c", 'ulimit -c 0 && ulimit -s 512 && exec "$0" "$@"']
    run(*limited, tools.executable("unmoor"), *sweep).expect(0)

    assert not aws.exists(balancer)
