"""How a withheld command and its condition are printed. The core's tests say which are withheld."""

from rig.aws import ACCOUNT_ID
from rig.leftovers import cluster_tag
from why import scenes
from why.scenes import boxed


def test_each_condition_is_put_in_words_before_its_command(aws, why, left):
    seed, subnet = aws.seed, left.subnets[0]
    asked, other = (seed.security_group(left.vpc, name) for name in ("asked", "other"))
    sharing = seed.instance(subnet, groups=[asked, other])
    alone = seed.instance(subnet, groups=[asked])
    seed.eni(subnet, "ES logs", attached=True, requester="amazon-elasticsearch", groups=[asked])
    old, new = seed.target_group("old", left.vpc), seed.target_group("new", left.vpc)
    listener = seed.listener(seed.load_balancer("web", left.subnets), old)
    scenes.listener_rule(aws, listener, new)
    protected = left.ingress("shop/web", protected=True)
    unlock = f"modify-load-balancer-attributes --load-balancer-arn {protected.load_balancer}"
    left.cni_eni()

    answer = why(asked, old, left.node_security_group)

    answer.withholds("take the group off", f"terminate-instances --instance-ids {sharing}")
    answer.withholds("is to go too", f"terminate-instances --instance-ids {alone}")
    answer.withholds("if its data is not needed", "opensearch delete-domain")
    answer.withholds("serves other target groups", f"delete-listener --listener-arn {listener}")
    answer.withholds("the sweep deletes this load balancer too", unlock)

    answer = why(subnet)

    answer.shows(protected.name, "deletion protection")
    answer.runs(unlock, "unmoor sweep")

    seed.instance(left.subnets[1], tags=cluster_tag("prod"))

    why("prod").withholds("instances still run with that name", "unmoor sweep")


def test_a_load_balancer_that_serves_a_successor_says_so(aws, why, left):
    successor = aws.seed.instance(left.subnets[1], tags=cluster_tag("next"))
    left.ingress("shop/web", targets=[successor], protected=True)

    answer = why(left.subnets[0])

    answer.shows("ALB", "Ingress shop/web", "still serves healthy targets")
    answer.withholds("once nothing needs it", "delete-load-balancer")


def test_a_clusters_groups_and_stacks_are_read_with_their_tags_and_vpcs(aws, why, left, kube):
    scenes.busy_cluster(aws, left)
    kube.serve("prod")
    elsewhere = aws.seed.network("10.1.0.0/16").subnets[0]
    scenes.auto_scaling_group(aws, "namesakes", elsewhere, cluster_tag("prod"))
    scenes.auto_scaling_group(aws, "pool", left.subnets[0], cluster_tag("prod", "shared"))
    scenes.stack(aws, "network", cluster_tag("prod") | cluster_tag("test"))

    answer = why("prod")

    answer.runs("delete-auto-scaling-group --auto-scaling-group-name spot --force-delete")
    answer.spares("namesakes")
    answer.shows("Auto Scaling group pool [note:", "it stays")
    answer.shows("CloudFormation stack network [note:", "it stays")

    answer = why("-", stdin=boxed("Error: deleting EKS Add-On (prod:vpc-cni): timeout"))

    answer.withholds("only if", "delete-nodegroup")
    answer.withholds("only if all of", "delete-")


def test_the_keep_tag_is_read_from_every_kind(aws, why, left):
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


def test_commands_found_through_a_role_say_who_must_run_them(aws, why, net):
    role = f"arn:aws:iam::{ACCOUNT_ID}:role/teardown"
    aws.seed.nat_gateway(net.subnets[0])

    answer = why(net.subnets[0], "--role-arn", role)

    answer.runs("unmoor eni-wait", f"--role-arn {role}")
    assert answer.commands[0].startswith("#")
    assert role in answer.commands[0]
