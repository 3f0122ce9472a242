"""An account with work for each of a teardown's calls."""

from orphans.scene import one_of_each
from rig.beyond import Beyond
from rig.leftovers import Leftovers


def litter(stage, protected):
    """One of each thing that a teardown reads or deletes."""
    left = stage.left
    left.ingress("shop/web", protected=protected)
    left.service("shop/api")
    left.classic_service()
    left.karpenter_instance()
    left.cni_eni()
    left.volume()
    stage.aws.seed.allow(left.node_security_group, left.backend_group(), egress=True)
    one_of_each(stage)
    # Before 1.7, only its tags say whose a profile is.
    Beyond(stage.aws, stage.cluster).instance_profile(path="/")


def kept(stage):
    """One of each thing that a sweep tags, and an endpoint that it names. Returns `--keep`."""
    aws, beyond = stage.aws, Beyond(stage.aws, stage.cluster)
    aws.seed.endpoint(stage.vpc, stage.subnets)
    left = Leftovers(aws, stage.cluster, stage.vpc, stage.subnets)
    in_the_vpc = [left.cloud_provider_nlb("kept/feed").load_balancer, left.cni_eni()]
    outside = [beyond.insights_log_group(), beyond.instance_profile()]
    return ["--keep", ",".join([*in_the_vpc, *outside])]
