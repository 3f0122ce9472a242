"""A control proves something only if its controllers would have finished, had they been spared."""

from contextlib import closing

import pytest

from rig import manual
from rig.aws import ACCOUNT_ID
from rig.kube import objects
from rig.kube.api import Api, ApiError
from rig.waiting import eventually
from stacks.access import sign_token
from stacks.cluster import Cluster
from stacks.controller import Network
from stacks.stack import PARTS

NAME = "prod"
ROLES = (f"{NAME}-aws-load-balancer-controller", f"{NAME}-karpenter")
POLICY = (
    '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}'
)


class Supports:
    """What the controllers stand on. Each method takes one thing away, or gives it back."""

    def __init__(self, aws, cluster):
        self.aws, self.cluster = aws, cluster
        net = aws.seed.network()
        table = aws.ec2.create_route_table(VpcId=net.vpc)["RouteTable"]["RouteTableId"]
        nodes = aws.seed.security_group(net.vpc, "node", "Nodes")
        self.network = Network(net.vpc, list(net.subnets), list(net.subnets), table, nodes)
        self._nat = aws.seed.nat_gateway(net.subnets[0])
        aws.seed.cluster(NAME, net.subnets)
        for role in ROLES:
            aws.client("iam").create_role(RoleName=role, AssumeRolePolicyDocument=POLICY)
        cluster.install_controllers_by_hand()
        for support in (self.nodes, self.policies, self.route):
            support(present=True)

    def releases(self, present):
        for name in ("kube-system/aws-load-balancer-controller", "kube-system/karpenter"):
            if present:
                self.cluster.kube.create(objects.deployment(name, 2))
            else:
                self.cluster.kube.delete("Deployment", name)

    def nodes(self, present):
        if present:
            self.aws.seed.node_group(NAME, "main", self.network.private_subnets)
        else:
            self.aws.eks.delete_nodegroup(clusterName=NAME, nodegroupName="main")
            self.aws.settle()

    def policies(self, present):
        iam = self.aws.client("iam")
        for role in ROLES:
            if present:
                iam.put_role_policy(RoleName=role, PolicyName="all", PolicyDocument=POLICY)
            else:
                iam.delete_role_policy(RoleName=role, PolicyName="all")

    def route(self, present):
        table = self.network.private_route_table_id
        route = {"RouteTableId": table, "DestinationCidrBlock": "0.0.0.0/0"}
        if present:
            self.aws.ec2.create_route(**route, NatGatewayId=self._nat)
        else:
            self.aws.ec2.delete_route(**route)


@pytest.fixture
def cluster(aws, tmp_path):
    with closing(Cluster(aws, NAME, tmp_path)) as made:
        yield made


def test_the_controllers_finish_a_deletion_only_with_all_that_they_stand_on(aws, cluster, subtests):
    supports, kube = Supports(aws, cluster), cluster.kube
    cluster.start_controllers(supports.network)
    cluster.load_balancer_controller.seconds_to_delete = cluster.karpenter.seconds_to_delete = 0

    for support, keeps_the_pods in [
        (supports.releases, False),
        (supports.nodes, False),
        (supports.policies, True),
        (supports.route, True),
    ]:
        name = support.__name__
        with subtests.test(name):
            before = cluster.made_in_aws()
            kube.create(objects.node_pool(name))
            cluster.add_ingress(f"default/{name}", {})
            cluster.let_controllers_run()
            made = cluster.made_in_aws() - before
            balancer = cluster.load_balancer_controller.balancers[f"Ingress default/{name}"]
            (instance,) = [each for each in made if each.startswith("i-")]

            support(present=False)
            cluster.let_controllers_run()
            kube.delete("Ingress", f"default/{name}")
            kube.delete("NodePool", name)
            eventually(lambda: len(cluster.terminating()) == 2, "the NodeClaim's deletion")
            cluster.let_controllers_run()

            assert all(map(aws.exists, made))
            assert kube.accepts(objects.ingress("default/probe")) == keeps_the_pods

            support(present=True)
            eventually(lambda: not cluster.terminating(), "the controllers to finish")
            assert not any(map(aws.exists, {instance, *balancer.ids}))


def test_access_ends_with_the_access_entry(aws, cluster, tmp_path):
    aws.seed.cluster(NAME, aws.seed.network().subnets)
    entry = {"clusterName": NAME, "principalArn": f"arn:aws:iam::{ACCOUNT_ID}:user/tester"}

    def gets_in():
        with closing(Api(cluster.kube.url, tmp_path / "ca.crt", sign_token(NAME))) as api:
            try:
                return bool(api.list("Namespace"))
            except ApiError as error:
                assert error.code == 401
                return False

    assert not gets_in()
    aws.eks.create_access_entry(**entry)
    eventually(gets_in, "access")
    aws.eks.delete_access_entry(**entry)
    eventually(lambda: not gets_in(), "access to end")


def test_the_block_is_the_readmes():
    (block,) = manual.blocks("README.md", "hcl", 'module "cleanup"')

    assert (PARTS / "cleanup.tf").read_text() == block.replace("./unmoor/", "../../")
