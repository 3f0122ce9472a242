"""Each printed IAM policy is all that its helper calls, and no more.

A helper runs under its policy, in an account with work for each of its calls. A flag's absence is
tested in the same account as its presence, so a call made without its flag shows.
"""

import contextlib
import json
import uuid

import pytest

from eks.stage import CLUSTER, PATIENCE
from orphans.clusters import alive, in_own_vpc
from orphans.scene import KINDS, also
from rig.aws import ACCOUNT_ID, REGION
from rig.beyond import Beyond, backdate
from rig.kube import objects
from rig.marks import thorough
from setup.litter import kept, litter
from setup.policies import FLAGS, MODULE_HELPERS, ROLE, actions
from why import scenes

UNPROTECT, UNMANAGED = "--disable-deletion-protection", "--delete-unmanaged"
EVERY_HELPER = [*MODULE_HELPERS, "why", "orphans", "doctor"]
EVERY_KIND = also(*KINDS)


def flag_sets(*sets):
    return pytest.mark.parametrize("flags", sets, ids=lambda flags: " ".join(flags) or "no flags")


def called(aws):
    """IAM lets anyone ask who they are."""
    needed = {permission for call in aws.helper_calls() for permission in call.permissions}
    return needed - {"sts:GetCallerIdentity"}


@pytest.fixture
def exactly(aws, policy):
    @contextlib.contextmanager
    def exactly(*args):
        printed = policy(*args)
        aws.enforce_policy(printed)
        yield
        assert called(aws) - actions(printed) == set(), "called, but not granted"
        assert actions(printed) - called(aws) == set(), "granted, but never called"

    return exactly


def test_subnets(aws, run, stage, exactly):
    with exactly("subnets"):
        run("unmoor-subnets", "--vpc-id", stage.vpc, "--tier", "private").expect(0)
        run("unmoor-subnets", "--vpc-id", stage.vpc, "--instance-type", "t3.micro").expect(0)
        run("unmoor-subnets", "--vpc-id", aws.seed.vpc("10.1.0.0/16"), "--retry-for", 0).expect(1)


def test_placement(aws, run, stage, exactly):
    stage.start_cluster()
    aws.seed.node_group(CLUSTER, "web", [stage.subnet])

    with exactly("placement"):
        run("unmoor-subnets", "placement", "--cluster-name", CLUSTER, "--min-zones", 1).expect(0)


@flag_sets([], ["--delete-leaked"])
def test_eni_wait(aws, run, stage, exactly, flags):
    leaked = [stage.left.cni_eni(), stage.left.trunk_eni()]
    aws.seed.endpoint(stage.vpc, stage.subnets)
    aws.seed.instance_connect_endpoint(stage.subnet)
    scope = ["--vpc-id", stage.vpc, "--subnet-id", stage.subnet]
    scope += ["--security-group-id", stage.node_security_group]
    if not flags:
        aws.faults.before(lambda _: aws.seed.release(*leaked), "ec2:DescribeNetworkI*", nth=7)

    with exactly("eni-wait", *flags):
        run("unmoor-eni-wait", *scope, "--timeout", PATIENCE, *flags).expect(0)


@flag_sets([], ["--deregister"])
def test_lb_drain(aws, run, stage, exactly, flags):
    seed, nodes = aws.seed, [aws.seed.instance(stage.subnet)]
    balancer = seed.load_balancer("web", stage.subnets)
    group = seed.target_group("web", stage.vpc, nodes, load_balancer=balancer)
    classic = seed.classic_load_balancer("old", stage.subnets, instances=nodes, draining=60)
    balancers = ["--load-balancer-arn", balancer, "--classic-name", classic]

    def delete_both(_):
        aws.elbv2.delete_load_balancer(LoadBalancerArn=balancer)
        aws.elb.delete_load_balancer(LoadBalancerName=classic)

    with exactly("lb-drain", *flags):
        run("unmoor-lb-drain", *balancers, "--target-group-arn", group, *flags).expect(0)
        aws.faults.after(delete_both, "elasticloadbalancing:DescribeTargetHealth", nth=1)
        run("unmoor-lb-drain", *balancers, "--until", "deleted", *flags).expect(0)


@flag_sets([], [UNPROTECT, *EVERY_KIND], *(thorough(also(kind)) for kind in KINDS))
def test_sweep(stage, exactly, flags):
    litter(stage, protected=UNPROTECT in flags)
    keep = kept(stage)

    with exactly("sweep", *flags):
        stage.run("unmoor", "sweep", "--cluster-name", CLUSTER, *flags, *keep).expect(0)
        stage.sweep(*flags, *keep).expect(0)

    assert stage.surviving(stage.left.doomed) == set()


def mark_and_unmark(aws, kube):
    """One volume that needs the mark, and one that must lose it."""
    for name, marked in {"Delete": False, "Retain": True}.items():
        volume = Beyond(aws, CLUSTER).volume(marked)
        kube.create(objects.persistent_volume(name.lower(), volume, name))


def compute(stage, name):
    stage.aws.seed.node_group(CLUSTER, name, stage.subnets, size=0)
    stage.aws.seed.fargate_profile(CLUSTER, name, stage.subnets)


@flag_sets([], [UNPROTECT, *EVERY_KIND])
def test_cleanup(aws, run, stage, kube, exactly, flags):
    stage.start_cluster()
    kube.serve(CLUSTER)
    litter(stage, protected=UNPROTECT in flags)
    mark_and_unmark(aws, kube)
    compute(stage, "main")
    kube.create_terminating(objects.ingress("shop/web", finalizers=["ingress.k8s.aws/resources"]))
    command = "unmoor-eks", "cleanup", "--vpc-id", stage.vpc, *flags, *kept(stage)

    with exactly("cleanup", *flags):
        run(*command).expect(0)
        cleanup = run.start(*command, "--yes")
        kube.await_gone("Ingress", "shop/web")
        kube.await_more_looks(2)
        aws.eks.delete_nodegroup(clusterName=CLUSTER, nodegroupName="main")
        aws.eks.delete_fargate_profile(clusterName=CLUSTER, fargateProfileName="main")
        stage.delete_cluster()
        cleanup.wait().expect(0)

    assert stage.surviving(stage.left.doomed) == set()


@flag_sets([], ["--yes", *EVERY_KIND])
def test_orphans(aws, run, stage, exactly, flags):
    litter(stage, protected=False)
    stage.left.cluster_group()
    # Only a live name that is also seen in another VPC has its cluster described.
    alive(aws, "staging")
    in_own_vpc(aws, "staging").cluster_group()
    in_own_vpc(aws, "no-trace-of-eks").classic_service()
    keep = kept(stage)

    with exactly("orphans", *flags):
        command = ["unmoor", "orphans", "--all-regions", "--cluster", CLUSTER, *flags, *keep]
        report = run(*command, "--json").expect(0 if flags else 3).json

    assert report["not_checked"] == []


@flag_sets([], [UNPROTECT, "--mark-volumes"], [UNMANAGED, "--strip-finalizers"])
def test_pre_destroy(aws, stage, kube, exactly, flags):
    stage.start_cluster()
    kube.serve(CLUSTER)
    litter(stage, protected=UNPROTECT in flags)
    mark_and_unmark(aws, kube)
    kube.create(objects.global_accelerator("shop/anycast", "web"))
    compute(stage, "stray")
    marks = {"elbv2.k8s.aws/cluster": CLUSTER, "ingress.k8s.aws/stack": "edge/web"}
    adopted = aws.seed.load_balancer("storefront", stage.subnets, tags=marks)
    backdate(aws, CLUSTER, hours=24)
    backdate(aws, adopted, hours=48)
    nothing_managed = ["--managed-node-group", "[]", "--managed-fargate-profile", "[]"]

    with exactly("pre-destroy", *flags):
        as_a_hook = "--request", json.dumps({"hook": "eks-pre-destroy"})
        stage.pre_destroy(*as_a_hook, env={"UNMOOR_PATIENCE": "1s"}).expect(0)
        stage.pre_destroy(*nothing_managed, *flags).expect(0)

    assert stage.surviving(stage.left.doomed) == set()


def test_why(aws, run, stage, kube, exactly):
    left = stage.left
    scenes.busy_cluster(aws, left)
    kube.serve(CLUSTER)
    (target_group,) = left.ingress("shop/web").target_groups
    left.service("shop/api")
    left.classic_service()
    aws.seed.instance_connect_endpoint(stage.subnet)
    aws.seed.transit_gateway_attachment(stage.vpc, stage.subnet)
    provider = scenes.oidc_provider(aws, scenes.issuer_of(aws, CLUSTER))
    resources = [stage.vpc, stage.node_security_group, target_group, provider, CLUSTER]
    ranges = aws.ec2.associate_vpc_cidr_block(VpcId=stage.vpc, CidrBlock="100.64.0.0/16")
    logs = Beyond(aws, CLUSTER).log_group()
    aws.seed.eni(
        stage.subnet, f"AWS Lambda VPC ENI-gone-{uuid.uuid4()}", type="lambda", attached=True
    )
    resources += [
        scenes.certificate(aws),
        scenes.hosted_zone(aws, "example.com", []),
        scenes.role(aws, "nodes", "nodes"),
        scenes.capability(aws, CLUSTER, "gitops"),
        ranges["CidrBlockAssociation"]["AssociationId"],
        aws.ec2.allocate_address(Domain="vpc")["AllocationId"],
        f"arn:aws:logs:{REGION}:{ACCOUNT_ID}:log-group:{logs}",
    ]
    request = {"hook": "eks-cleanup", "vpc_id": stage.vpc, "also": KINDS, "keep": ["/misspelt"]}
    hook = {"mode": "managed", "type": "terraform_data", "name": "cleanup"}
    state = scenes.state_file([("managed", "aws_eks_cluster", CLUSTER)])
    state["resources"].append(hook | {"instances": [{"attributes": {"input": request}}]})

    with exactly("why"):
        run("unmoor", "why", *resources).expect(3)
        run("unmoor", "why", "--state", "-", stdin=state).expect(3)


def test_doctor_adds_its_own_calls_to_the_reads_that_it_tries(aws, run, policy):
    aws.enforce_policy(policy("doctor", "sweep", "--role-arn", ROLE))

    run("unmoor", "doctor", "sweep", "--role-arn", ROLE).expect(0)

    assert called(aws) - actions(policy("sweep")) == actions(policy("doctor", "--role-arn", ROLE))


def test_a_role_adds_the_right_to_assume_that_role_alone(run, stage, policy, exactly):
    stage.start_cluster()
    stage.aws.seed.node_group(CLUSTER, "web", [stage.subnet])
    check = ["placement", "--cluster-name", CLUSTER, "--min-zones", 1]

    with exactly("placement", "--role-arn", ROLE):
        run("unmoor-subnets", *check, "--role-arn", ROLE).expect(0)

    statement = policy("placement", "--role-arn", ROLE)["Statement"][-1]
    assert (statement["Action"], statement["Resource"]) == (["sts:AssumeRole"], ROLE)


def test_why_may_read_neither_api_keys_nor_a_functions_environment(policy):
    statements = policy("why")["Statement"]

    resources = [each["Resource"] for each in statements if "apigateway:GET" in each["Action"]]
    assert resources == ["arn:*:apigateway:*::/vpclinks"]
    of_lambda = {action for action in actions(policy("why")) if action.startswith("lambda:")}
    assert of_lambda == {"lambda:GetFunctionConcurrency"}


def test_a_renamed_webhook_configuration_is_granted_by_its_name(policy):
    plain = policy("cleanup", "--rbac")["rules"]

    rules = policy("cleanup", "--rbac", "--webhook-configuration", "edge-webhook")["rules"]

    added = [(rule["resourceNames"], rule["verbs"]) for rule in rules if rule not in plain]
    assert added == [(["edge-webhook"], ["patch"])] * 2


def test_a_flag_widens_only_the_helpers_that_take_it(policy):
    plain = {helper: policy(helper) for helper in EVERY_HELPER}

    widened = {
        flag: [helper for helper in EVERY_HELPER if policy(helper, flag) != plain[helper]]
        for flag in FLAGS
    }

    assert widened == {
        "--delete-leaked": ["eni-wait"],
        "--deregister": ["lb-drain"],
        UNPROTECT: ["sweep", "pre-destroy", "cleanup"],
        UNMANAGED: ["pre-destroy"],
        "--strip-finalizers": [],
        "--mark-volumes": ["pre-destroy"],
        "--yes": ["orphans"],
        **{f"--also={kind}": ["sweep", "cleanup"] for kind in KINDS},
        "--also=nlb-rules": [],
    }


def test_each_kind_of_also_adds_only_its_own_deletion(policy):
    def changes(*args):
        return set(policy(*args)["Statement"][1]["Action"])

    added = {kind: changes("sweep", *also(kind)) - changes("sweep") for kind in KINDS}

    assert added == {
        "launch-templates": {"ec2:DeleteLaunchTemplate"},
        "instance-profiles": {"iam:DeleteInstanceProfile", "iam:RemoveRoleFromInstanceProfile"},
        "log-groups": {"logs:DeleteLogGroup"},
        "volumes": {"ec2:DeleteVolume"},
        "dns-records": {"route53:ChangeResourceRecordSets"},
        # A sweep revokes rules already.
        "nlb-rules": set(),
    }
    assert [each["Sid"] for each in policy("orphans", *EVERY_KIND)["Statement"]] == ["UnmoorReads"]


def test_several_helpers_get_the_union_with_changes_set_apart(aws, policy):
    together = policy(*EVERY_HELPER, *FLAGS)

    assert actions(together) == set().union(*(actions(policy(h, *FLAGS)) for h in EVERY_HELPER))
    sids = [statement["Sid"] for statement in together["Statement"]]
    assert sids == ["UnmoorReads", "UnmoorChanges", "UnmoorTags", "UnmoorReadsVpcLinks"]
    only_its_own = {"aws:TagKeys": "unmoor/*"}
    assert together["Statement"][2]["Condition"]["ForAllValues:StringLike"] == only_its_own
    for statement in together["Statement"]:
        for action in statement["Action"]:
            reading = action.partition(":")[2].startswith(
                ("Describe", "List", "Get", "GET", "Simulate")
            )
            assert reading == statement["Sid"].startswith("UnmoorReads"), action
    assert aws.calls == []


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ([], "HELPER"),
        (["swep"], "did you mean sweep"),
        (["sweep", "--rbac"], "pre-destroy"),
        (["sweep", "--also", "logs"], "log-groups"),
        (["why", "--rbac", "--webhook-configuration", "edge-webhook"], "--strip-finalizers"),
    ],
    ids=["no helper", "misspelt", "no Kubernetes", "no such kind", "no webhooks"],
)
def test_bad_input_prints_no_policy(run, args, hint):
    result = run("unmoor", "policy", *args).expect(2)

    assert hint in result.stderr
    assert result.stdout == ""
