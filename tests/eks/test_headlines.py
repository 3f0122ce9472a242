"""The last line of a run owns up to what will still block the destroy."""

from eks.stage import CLUSTER
from rig.kube.ports import closed_port


def test_the_sweep_counts_the_groups_that_something_else_holds(stage, aws):
    stage.left.backend_group()  # a rule of the kept node group refers to it
    used = stage.left.cluster_group()
    database = aws.seed.eni(stage.subnet, "RDSNetworkInterface", attached=True, groups=[used])
    keep = ["--keep", stage.node_security_group]

    one_kept = stage.sweep(*keep, json=False).expect(3).stdout
    both_kept = stage.sweep(*keep, "--keep", database, json=False).expect(0).stdout

    assert one_kept.count("cure:") == both_kept.count("cure:") == 2
    assert one_kept.splitlines()[-1].startswith("Not clear")
    assert "except 2 groups" in both_kept.splitlines()[-1]


def test_pre_destroy_is_not_clear_while_an_unmanaged_node_group_stays(live, aws):
    aws.seed.node_group(CLUSTER, "by-hand", live.subnets)

    result = live.pre_destroy("--managed-node-group", "[]", json=False).expect(0)

    assert result.stdout.splitlines()[-1].startswith("Not clear")


def test_pre_destroy_is_not_clear_while_it_leaves_a_load_balancer_to_the_sweep(stage):
    with closed_port() as url:
        stage.start_cluster(endpoint=url)
        made = stage.left.ingress()

        result = stage.pre_destroy("--keep", made.target_groups[0]).expect(0)

    assert result.json["status"] == "handed-over"
    assert stage.aws.exists(made.load_balancer)
