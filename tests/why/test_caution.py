"""A command that could destroy more than was asked for is a comment, with its condition."""

import pytest

from cli.test_eni_owners import DESCRIBED
from rig.aws import ACCOUNT_ID
from rig.leftovers import cluster_tag
from why import scenes
from why.scenes import boxed

DATA_STORES = {
    *("rds", "elasticache", "fsx", "opensearch"),
    *("msk", "redshift", "directory", "sagemaker"),
}


def test_no_data_store_is_deleted_unasked(aws, why, net):
    stores = [owner for owner in DESCRIBED if owner.kind in DATA_STORES]
    for store in stores:
        aws.seed.eni(net.subnets[0], store.description, attached=True, **store.eni)

    answer = why(net.subnets[0])

    assert answer.programs == {"unmoor eni-wait"}
    for store in stores:
        answer.withholds("if its data is not needed" if store.id else "", store.command)


@pytest.mark.parametrize(
    "error",
    [
        "creating EC2 Subnet: InvalidSubnet.Conflict in {vpc}",
        "deleting EC2 VPN Gateway (vgw-0123456789abcdef0) Attachment ({vpc}): timeout",
        "deleting EKS Node Group (prod:web): timeout",
        "deleting EKS Add-On (prod:vpc-cni): timeout",
    ],
    ids=["a creation", "an attachment", "a node group", "an add-on"],
)
def test_an_error_that_is_not_about_deleting_the_resource_deletes_nothing(
    aws, why, left, kube, error
):
    scenes.busy_cluster(aws, left)
    kube.serve("prod")

    answer = why("-", stdin=boxed(f"Error: {error.format(vpc=left.vpc)}"))

    assert answer.live_commands == []
    answer.withholds("only if", "delete-nodegroup")
    answer.withholds("only if all of", "delete-")


def test_an_owner_with_other_groups_is_not_deleted_for_one_of_them(aws, why, net):
    seed = aws.seed
    asked, other = (seed.security_group(net.vpc, name) for name in ("asked", "other"))
    sharing = seed.instance(net.subnets[0], groups=[asked, other])
    alone = seed.instance(net.subnets[0], groups=[asked])

    answer = why(asked)

    answer.withholds("take the group off", f"terminate-instances --instance-ids {sharing}")
    answer.runs(f"terminate-instances --instance-ids {alone}")


def test_a_listener_that_serves_another_target_group_is_not_deleted(aws, why, net):
    seed = aws.seed
    old, new = seed.target_group("old", net.vpc), seed.target_group("new", net.vpc)
    listener = seed.listener(seed.load_balancer("web", net.subnets), old)
    scenes.listener_rule(aws, listener, new)

    answer = why(old)

    answer.withholds("serves other target groups", f"delete-listener --listener-arn {listener}")
    assert answer.live_commands == []


def test_a_load_balancer_that_serves_a_successor_is_not_deleted(aws, why, left):
    successor = aws.seed.instance(left.subnets[1], tags=cluster_tag("next"))
    left.ingress("shop/web", targets=[successor], protected=True)

    answer = why(left.subnets[0])

    answer.shows("ALB", "Ingress shop/web", "still serves healthy targets")
    answer.withholds("once nothing needs it", "delete-load-balancer")
    # Its ENI is the subnet's only one, so a wait could never end.
    assert not [command for command in answer.commands if "unmoor eni-wait" in command]
    assert answer.live_commands == []


def test_a_lock_is_lifted_only_where_the_tree_shows_it(why, left):
    protected = left.ingress("shop/web", protected=True)
    left.cni_eni()
    unlock = f"modify-load-balancer-attributes --load-balancer-arn {protected.load_balancer}"

    outside, inside = why(left.node_security_group), why(left.subnets[0])

    outside.withholds("the sweep deletes this load balancer too", unlock)
    inside.shows(protected.name, "deletion protection")
    inside.runs(unlock, "unmoor sweep")


def test_a_name_that_instances_still_run_under_is_not_swept_unasked(aws, why, left):
    left.ingress("shop/web")
    aws.seed.instance(left.subnets[1], tags=cluster_tag("prod"))

    for resource in (left.subnets[0], "prod"):
        why(resource).withholds("instances still run with that name", "unmoor sweep")


def test_shared_stacks_and_auto_scaling_groups_are_notes(aws, why, net):
    scenes.auto_scaling_group(aws, "pool", net.subnets[0], cluster_tag("prod", "shared"))
    scenes.stack(aws, "network", cluster_tag("prod") | cluster_tag("test"))

    answer = why("prod", "--account-id", ACCOUNT_ID, code=0)

    answer.shows("Auto Scaling group pool [note:", "it stays")
    answer.shows("CloudFormation stack network [note:", "it stays")
    assert answer.commands == []


def test_an_untagged_leak_is_deleted_alone_and_no_cluster_is_swept_for_it(aws, why, follow, left):
    eni = left.untagged_cni_eni()
    balancer = aws.seed.load_balancer(
        "a" * 32,
        left.subnets[1:],
        "network",
        tags=cluster_tag("prod") | {"kubernetes.io/service-name": "blog/feed"},
    )

    answer = why(left.subnets[0])

    answer.omits("sweep")
    follow(answer)
    assert not aws.exists(eni)
    assert aws.exists(balancer)


def test_commands_found_through_a_role_say_who_must_run_them(aws, why, net):
    role = f"arn:aws:iam::{ACCOUNT_ID}:role/teardown"
    aws.seed.nat_gateway(net.subnets[0])

    answer = why(net.subnets[0], "--role-arn", role)

    answer.runs("unmoor eni-wait", f"--role-arn {role}")
    assert answer.commands[0].startswith("#")
    assert role in answer.commands[0]


def node_of(aws, group, subnet, tags):
    """An Auto Scaling group with one running instance."""
    scenes.auto_scaling_group(aws, group, subnet, tags)
    return aws.seed.instance(subnet, tags=tags | {"aws:autoscaling:groupName": group})


def test_an_auto_scaling_group_with_a_kept_member_is_not_deleted(aws, why, net):
    node_of(aws, "workers", net.subnets[0], {})
    kept = {"aws:autoscaling:groupName": "workers", "unmoor/keep": "true"}
    why(net.subnets[0]).runs("delete-auto-scaling-group")
    aws.seed.instance(net.subnets[1], tags=kept)

    why(net.subnets[0]).spares("delete-auto-scaling-group")


def test_the_rules_that_admit_a_kept_load_balancer_are_not_revoked(why, left):
    left.classic_service(tags={"unmoor/keep": "true"})

    answer = why(left.vpc)

    assert "revoke-security-group-ingress" in " ".join(answer.commands)
    answer.spares("revoke-security-group-ingress")


def test_no_auto_scaling_group_of_someone_elses_is_force_deleted(aws, why, net, kube):
    subnet, elsewhere = net.subnets[0], aws.seed.network("10.1.0.0/16").subnets[0]
    kube.serve(aws.seed.cluster("prod", net.subnets))
    node_of(aws, "own", net.subnets[1], cluster_tag("prod"))
    node_of(aws, "namesakes", elsewhere, cluster_tag("prod"))
    node_of(aws, "pool", subnet, cluster_tag("prod", "shared"))
    node_of(aws, "kops-nodes", subnet, cluster_tag("kops"))

    of_cluster, of_subnet, of_name = why("prod"), why(subnet), why("kops")

    of_cluster.runs("--auto-scaling-group-name own --force-delete")
    of_cluster.spares("namesakes", "pool", "kops-nodes")
    of_subnet.shows("Auto Scaling group pool")
    of_subnet.shows("Auto Scaling group kops-nodes")
    of_subnet.spares("--force-delete", "terminate-instances", "wait instance-terminated")
    of_name.spares("--force-delete")


def test_a_controllers_other_name_for_a_live_cluster_is_not_swept(aws, why, left):
    aws.seed.cluster("prod-eks", left.subnets)
    left.ingress("shop/web", protected=True)

    for resource in (left.subnets[0], "prod"):
        answer = why(resource)
        answer.withholds("", "unmoor sweep")
        answer.spares("load-balancer")


def test_what_is_tagged_to_be_kept_gets_no_command_to_run(aws, why, left):
    seed, subnet, keep = aws.seed, left.subnets[0], {"unmoor/keep": ""}
    kept = [
        seed.load_balancer("by-hand", left.subnets, tags=keep, protected=True),
        left.ingress("shop/web", tags=keep).load_balancer,
        seed.instance(subnet, tags=keep),
        left.karpenter_instance(tags=keep),
        seed.eni(subnet, tags=keep),
        seed.security_group(left.vpc, "kept", tags=keep),
        seed.endpoint(left.vpc, [subnet], tags=keep),
    ]
    stranger = seed.instance(subnet)

    answer = why(left.vpc)

    answer.spares(*kept)
    answer.runs(f"terminate-instances --instance-ids {stranger}")
