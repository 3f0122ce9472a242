"""Commands that fire a hook while the cluster stays. None of them may change anything.

The cases of one test share a stack, since an apply costs more than they do.
"""

from contextlib import contextmanager

from modules.support import destroyed_before, rewrite
from stacks.checks import assert_all_gone, failed_on, said_by
from stacks.gates import PRE_DESTROY, node_groups_wait_for

HOOK = "terraform_data.destroying_this_deletes_the_clusters_load_balancers"
BATCH = 'module.eks.aws_eks_node_group.this["batch"]'
TWO_NODE_GROUPS = {"main": "m5.large", "batch": "c5.large"}
BRIEFLY = {"UNMOOR_PATIENCE": "3s"}
COUNT_TO_ZERO = "count  = var.create ? 1 : 0", "count  = 0"


def assert_still_serving(stack):
    __tracebackhide__ = True
    assert stack.aws.helper_changes() == []
    assert stack.cluster.kube.changes() == []
    assert stack.leftovers() == stack.made_by_kubernetes()


def assert_handed_over(stack, result):
    __tracebackhide__ = True
    assert_still_serving(stack)
    assert "Nothing was changed" in said_by(result, "pre_destroy"), result


@contextmanager
def edited(file, old, new):
    before = file.read_text()
    rewrite(file, old, new)
    try:
        yield
    finally:
        file.write_text(before)


def test_pre_destroy_beside_the_node_groups(stack, subtests):
    # With no CoreDNS add-on to speak for the cluster, the node groups alone must decide.
    prod = stack("prod", "pre_destroy", node_groups=TWO_NODE_GROUPS, addons=[])
    prod.start()
    tf = prod.tf
    block = tf.dir / "pre_destroy.tf"

    with subtests.test("count = 0"), edited(block, *COUNT_TO_ZERO):
        assert_handed_over(prod, tf.apply(env=BRIEFLY))

    tf.apply()
    with subtests.test("-replace of the hook"):
        assert_handed_over(prod, tf.apply(f"-replace=module.pre_destroy[0].{HOOK}", env=BRIEFLY))

    with (
        subtests.test("a target of one node group among several"),
        node_groups_wait_for(PRE_DESTROY, prod),
    ):
        # Longer than the 45 seconds after which a cluster with no node group counts as going.
        patient = {"UNMOOR_PATIENCE": "50s"}
        targets = f"-target={BATCH}", "-target=module.pre_destroy"
        assert_handed_over(prod, tf.destroy(*targets, env=patient))

    tf.apply(node_groups={"main": "m5.large"})
    with (
        subtests.test("count = 0, and the only node group is replaced by create_before_destroy"),
        edited(block, *COUNT_TO_ZERO),
        node_groups_wait_for(PRE_DESTROY, prod),
    ):
        assert_handed_over(prod, tf.apply(node_groups={"main": "m6i.large"}))

    rewrite(tf.dir / "eks/main.tf", "true } # of the node group", "false }")
    tf.apply()
    with (
        subtests.test("count = 0, and the only node group goes before its replacement comes"),
        edited(block, *COUNT_TO_ZERO),
        node_groups_wait_for(PRE_DESTROY, prod),
    ):
        replaced = tf.apply(node_groups={"main": "m7i.large"})
        assert "-/+ destroy and then create replacement" in replaced.stdout
        assert_handed_over(prod, replaced)


def test_pre_destroy_with_depends_on_and_the_cleanup_block(stack, subtests):
    prod = stack(
        "prod", "cleanup_with_count", "pre_destroy_with_depends_on", node_groups=TWO_NODE_GROUPS
    )
    prod.start()
    tf = prod.tf

    with (
        subtests.test("count = 0 on the cleanup block"),
        edited(tf.dir / "cleanup_with_count.tf", *COUNT_TO_ZERO),
    ):
        failed = tf.apply(env=BRIEFLY, check=False)
        assert_still_serving(prod)
        assert failed_on(failed, "exit status 3"), failed
        assert "Stopped waiting" in said_by(failed, "cleanup")
        assert "count = 0" in said_by(failed, "cleanup")

    for target in ('module.eks.aws_eks_addon.this["coredns"]', BATCH):
        with subtests.test(f"a target of {target}"):
            assert_handed_over(prod, tf.destroy(f"-target={target}", env=BRIEFLY))
        tf.apply()

    # UNMOOR_PATIENCE would shorten both waits, and the cleanup must outlast pre-destroy's.
    with subtests.test("a full destroy still finishes"):
        finished = tf.destroy()
        assert destroyed_before(finished, "module.pre_destroy", "module.eks")
        assert_all_gone(prod)
