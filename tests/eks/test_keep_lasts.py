"""What is kept stays kept: past the controller, past the hook's run, and past a typo."""

import re
import shlex

import pytest

from eks.stage import CLUSTER, notes
from orphans.scene import also
from plan import documents
from rig.aws import ACCOUNT_ID
from rig.beyond import KEEP, Beyond, present
from rig.hooks import cleanup_hook, cleanup_request
from rig.kube import objects
from rig.kube.controller import INGRESS_TAGS, SERVICE_TAGS
from rig.tags import add_tags, tags_of
from rig.waiting import eventually
from why.scenes import state_file


def follow_sweeps(run, result):
    """Runs each printed sweep that is no comment."""
    sweeps = re.findall(r"^ *(unmoor (?:sweep|cleanup|orphans) .*--yes.*)", result.stdout, re.M)
    assert sweeps, result
    for line in sweeps:
        run(*shlex.split(line)).expect(0)


def test_a_tag_that_the_controller_takes_off_is_remembered(live, kube, aws):
    controller = kube.controller(live.left)
    by_hand = controller.ingress("shop/by-hand").load_balancer
    annotated = {
        controller.ingress("shop/web", annotations={INGRESS_TAGS: "unmoor/keep=1"}).load_balancer,
        controller.service("shop/api", annotations={SERVICE_TAGS: "unmoor/keep=1"}).load_balancer,
    }
    control = controller.ingress("blog/control").load_balancer
    add_tags(aws, by_hand, KEEP)

    cleanup = live.start_cleanup()
    live.await_more_looks(2)
    controller.restart()
    eventually(lambda: "unmoor/keep" not in tags_of(aws, by_hand), "the tag to be taken off")
    live.delete_cluster()
    cleanup.wait().expect(0)

    assert live.surviving({by_hand, control, *annotated}) == {by_hand, *annotated}


@pytest.mark.parametrize("adviser", ["why", "orphans"])
def test_what_a_hook_kept_survives_the_sweep_that_is_printed_next(stage, run, adviser):
    kept = stage.left.ingress("shop/web").ids | stage.left.classic_service("blog/admin").ids
    keep = ["shop/web", "blog/admin"]
    run(*cleanup_hook(stage.vpc, cluster_names=[CLUSTER], keep=keep)).expect(0)
    control = stage.left.cloud_provider_nlb().ids | {stage.left.cluster_group()}

    about = [stage.subnet] if adviser == "why" else []
    follow_sweeps(run, run("unmoor", adviser, *about).expect(3))

    assert stage.surviving(kept | control) == kept


def stored_state(request):
    """Terraform stores a value of no fixed type together with its type."""
    types = {str: "string", bool: "bool", int: "number", list: ["list", "string"]}
    typed = {
        "value": request,
        "type": ["object", {key: types[type(value)] for key, value in request.items()}],
    }
    state = state_file([("managed", "aws_vpc", request["vpc_id"])])
    hook = {"module": "module.cleanup", "mode": "managed", "type": "terraform_data"}
    instance = {"attributes": {"id": "1", "input": typed, "output": typed}}
    state["resources"].append(hook | {"name": "cleanup", "instances": [instance]})
    return state


def shown_state(request):
    """As `terraform show -json` prints it."""

    def resource(module, type, name, **values):
        address = f"{module}.{type}.{name}"
        fields = {"address": address, "mode": "managed", "type": type, "name": name}
        return {"address": module, "resources": [fields | {"values": values}]}

    modules = [
        resource("module.net", "aws_vpc", "this", id=request["vpc_id"]),
        resource("module.cleanup", "terraform_data", "cleanup", id="1", input=request),
    ]
    return {"format_version": "1.0", "values": {"root_module": {"child_modules": modules}}}


@pytest.mark.parametrize("form", [stored_state, shown_state])
def test_why_takes_keep_from_the_hook_in_the_state(stage, run, form):
    kept, control = stage.left.ingress("shop/web"), stage.left.cloud_provider_nlb()
    state = form(cleanup_request(stage.vpc, keep=["shop/web"]))

    follow_sweeps(run, run("unmoor", "why", stage.subnet, "--state", "-", stdin=state).expect(3))

    assert stage.surviving(kept.ids | control.ids) == kept.ids


def test_plan_takes_keep_from_a_hook_whose_block_was_deleted(stage, run):
    kept, control = stage.left.ingress("shop/web"), stage.left.cloud_provider_nlb()
    request = cleanup_request(stage.vpc, keep=["shop/web"])
    plan = documents.plan(
        documents.leaves("module.hook.terraform_data.this", input=request),
        documents.leaves("aws_eks_cluster.this", name=CLUSTER, vpc_config=[{"vpc_id": stage.vpc}]),
    )

    follow_sweeps(run, run("unmoor", "plan", "-", stdin=plan).expect(3))

    assert stage.surviving(kept.ids | control.ids) == kept.ids


def test_a_misspelt_entry_stops_the_hook_and_the_printed_way_on_works(stage, run):
    meant, control = stage.left.ingress("shop/web"), stage.left.ingress("blog/feed")
    hook = cleanup_hook(stage.vpc, cluster_names=[CLUSTER], keep=["shop/wbe"])

    refusal = run(*hook).expect(1)

    assert stage.surviving(meant.ids) == meant.ids
    way_on = re.search(r"To go on: (.*) terraform destroy", refusal.output)
    assert way_on, refusal

    run(*hook, env=dict(word.split("=", 1) for word in shlex.split(way_on[1]))).expect(0)

    assert stage.surviving(meant.ids | control.ids) == meant.ids


def test_a_misspelt_entry_saves_what_also_would_delete(stage, aws):
    beyond = Beyond(aws, CLUSTER)
    meant, control = beyond.log_group(), beyond.insights_log_group()
    misspelt = meant.replace("cluster", "clustre")

    refusal = stage.sweep(*also("log-groups"), "--keep", misspelt).expect(1)

    assert misspelt in refusal.output
    assert meant in present(aws)

    stage.sweep(*also("log-groups"), "--keep", meant).expect(0)

    assert present(aws) & {meant, control} == {meant}


def test_an_id_or_arn_that_is_gone_is_only_a_note(stage, aws):
    arn = f"arn:aws:elasticloadbalancing:{aws.region}:{ACCOUNT_ID}:loadbalancer/app/old/{1:016}"
    gone = ["sg-0123456789abcdef0", arn]
    stage.left.ingress()

    result = stage.sweep("--keep", ",".join(gone)).expect(0)

    assert [entry for entry in gone if entry not in notes(result)] == []
    assert stage.surviving(stage.left.doomed) == set()


def test_a_kept_nginx_ingress_does_not_lose_the_load_balancer_in_front_of_it(stage):
    """Its tags name nginx's Service, and only the API server knew what that served."""
    nginx, control = stage.left.cloud_provider_nlb("ingress/nginx"), stage.left.ingress("blog/web")

    stage.sweep("--keep", "shop/site").expect(1)

    assert stage.surviving(nginx.ids) == nginx.ids

    stage.sweep("--keep", "ingress/nginx").expect(0)

    assert stage.surviving(nginx.ids | control.ids) == nginx.ids


def test_an_object_stays_while_its_load_balancers_tags_cannot_be_read(live, kube, aws):
    kept = kube.controller(live.left).ingress("shop/web", tags=KEEP)
    aws.faults.deny("elasticloadbalancing:DescribeTags")

    live.pre_destroy().expect(1)

    assert kube.changes() == []
    assert live.surviving(kept.ids) == kept.ids


def test_an_accelerator_stays_while_its_tags_cannot_be_read(live, kube, aws):
    status = {"status": {"acceleratorARN": Beyond(aws, CLUSTER).accelerator()}}
    kube.create(objects.global_accelerator("shop/anycast", "web") | status)
    denial = aws.faults.deny("tag:GetResources")

    live.pre_destroy()

    assert kube.ids("GlobalAccelerator") == {"shop/anycast"}

    denial.remove()
    live.pre_destroy().expect(0)

    assert kube.ids("GlobalAccelerator") == set()


def test_a_kept_auto_mode_load_balancer_fails_pre_destroy(live, kube):
    """EKS would delete it with the cluster, so only a failure here saves it."""
    controller = kube.controller(live.left)
    auto_mode, ordinary = controller.auto_mode_service("auto/api"), controller.service("shop/api")

    result = live.pre_destroy("--keep", "auto/api,shop/api")

    assert result.code in (1, 3), result
    assert auto_mode.name in result.output
    assert live.surviving(auto_mode.ids) == auto_mode.ids

    live.pre_destroy("--keep", "shop/api").expect(0)

    assert live.surviving(auto_mode.ids | ordinary.ids) == ordinary.ids
