"""modules/subnets, given subnets of its own state."""

import json

import pytest

from modules.support import CONFIGURATIONS, REPEATED, diagnostics, planned, rewrite
from rig.environment import without_helpers
from rig.manual import blocks

A, B, C = (f"ap-northeast-2{letter}" for letter in "abc")


def changed(result, name):
    return {
        address.split('"')[1]: action
        for address, action in planned(result).items()
        if address.startswith(f"terraform_data.{name}[")
    }


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_a_new_tag_subnet_or_zone_replaces_no_unrelated_node_group(terraform, toolchain):
    subnets = {"10.0.9.0/24": A, "10.0.20.0/24": C}
    tf = terraform(CONFIGURATIONS / "same-state", toolchain)
    assert diagnostics(tf.apply(subnets=subnets, zones=[C, A]), "Warning") == []
    outputs = tf.outputs()
    expected = {zone: outputs["id_by_cidr"][cidr] for cidr, zone in subnets.items()}
    assert outputs["mapped"] == outputs["looked_up"] == expected

    # A tag, a zone in front, and a subnet that is higher by number but lower as text.
    subnets |= {"10.0.3.0/24": B, "10.0.10.0/24": A}
    plan = tf.apply("-json", tags={"Team": "shop"}, subnets=subnets, zones=[B, C, A])
    assert changed(plan, "node_group") == {B: "create"}
    assert changed(plan, "control")[A] == changed(plan, "control")[C] == "replace"

    # A lower subnet takes over its own zone, and a zone goes.
    plan = tf.apply("-json", subnets=subnets | {"10.0.1.0/24": C}, zones=[C, A])
    assert changed(plan, "node_group") == {B: "delete", C: "replace"}

    # Subnets that are in neither AWS nor the state must not stop the rest of a destroy.
    tf.destroy("-target=aws_subnet.this")
    assert "aws_vpc.this: Destruction complete" in tf.destroy().stdout


VPC_MODULE = f"""
resource "terraform_data" "subnet" {{
  count = 2
}}

output "azs" {{
  value = ["{C}", "{A}"]
}}

output "private_subnets" {{
  value = terraform_data.subnet[*].id
}}
"""
BESIDE_THE_VPC_MODULE = """
module "vpc" {
  source = "./vpc"
}

output "all" {
  value = [module.vpc.private_subnets, module.private.subnet_id_by_zone]
}
"""


def test_the_pages_first_example_needs_only_the_vpc_modules_ids_and_zones(terraform):
    (example,) = blocks("modules/subnets/README.md", "hcl")
    tf = terraform({"main.tf": example + BESIDE_THE_VPC_MODULE, "vpc/main.tf": VPC_MODULE})

    tf.apply()

    (first, second), by_zone = tf.outputs()["all"]
    assert by_zone == {C: first, A: second}


def test_a_zone_that_is_unknown_at_plan_time_stops_the_plan(terraform):
    tf = terraform(CONFIGURATIONS / "same-state")
    tf.variables.update(subnets={"10.0.1.0/24": "apne2-az1"}, zones=[A])
    rewrite(tf.dir / "main.tf", "availability_zone =", "availability_zone_id =")

    (error,) = diagnostics(tf.run("plan", check=False), "Error")

    assert "Spell zones as the subnets declare them" in error


def subnet(name, zone, cidr, **tags):
    return {
        "id": name,
        "availability_zone": zone,
        "availability_zone_id": {A: "apne2-az1", C: "apne2-az3"}[zone],
        "cidr_block": "" if ":" in cidr else cidr,
        "ipv6_cidr_block": cidr if ":" in cidr else "",
        "tags": tags or None,
    }


SUBNETS = [
    subnet("a-v6-100", A, "2001:db8:0:100::/64"),
    subnet("a-v6-ff", A, "2001:db8:0:ff::/64"),
    subnet("a-100", A, "10.0.100.0/24", Tier="public"),
    subnet("a-9", A, "10.0.9.0/24", Tier="private", Karpenter=""),
    subnet("c-2", C, "10.0.2.0/24", Tier="private"),
]


def mapping(cases):
    modules = {
        name: {"source": "../../modules/subnets", "subnets": SUBNETS, **inputs}
        for name, inputs in cases.items()
    }
    outputs = {name: {"value": f"${{module.{name}}}"} for name in cases}
    return {"main.tf.json": json.dumps({"module": modules, "output": outputs})}


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_filters_and_picks_without_the_helper(terraform, env, toolchain):
    cases = {
        "all": {"zones": [C, A], "pick": "all"},
        "first": {"zones": [C, A], "pick": "first"},
        "by_zone_id": {"zones": ["apne2-az3", A.upper()], "tags": {"Tier": "private"}},
        "any_value": {"zones": [A, C], "tags": {"Karpenter": "*"}, "allow_missing": True},
        "by_cidr": {"zones": [A], "cidrs": ["10.0.100.0/24", "10.0.2.0/24"]},
        "nothing": {"zones": [B], "allow_missing": True, "pick": "all"},
    }
    tf = terraform(mapping(cases), toolchain)

    tf.apply(env=without_helpers(env))

    got = tf.outputs()
    in_a = ["a-9", "a-100", "a-v6-ff", "a-v6-100"]
    assert got["all"]["subnet_ids"] == ["c-2", *in_a]
    assert got["all"]["subnet_ids_by_zone"] == {A: in_a, C: ["c-2"]}
    assert got["all"]["subnet_id_by_zone"] == {A: "a-9", C: "c-2"}
    assert got["first"]["subnet_ids"] == ["c-2", "a-9"]
    assert got["first"]["details"][C] == [
        {"id": "c-2", "cidr": "10.0.2.0/24", "zone": C, "zone_id": "apne2-az3", "tier": "unknown"}
    ]
    assert got["by_zone_id"]["subnet_id_by_zone"] == {"apne2-az3": "c-2", A.upper(): "a-9"}
    assert got["any_value"]["subnet_id_by_zone"] == {A: "a-9"}
    assert got["by_cidr"]["subnet_ids"] == ["a-100"]
    assert not any(got["nothing"].values())


def test_no_match_or_several_say_why(terraform):
    cases = {
        "several": {"zones": [A, C], "tags": {"Tier": "*"}},
        "empty_zone": {"zones": [B, C]},
        "filtered_out": {"zones": [C], "tags": {"Tier": "public"}},
    }

    errors = diagnostics(terraform(mapping(cases)).run("plan", check=False), "Error")

    assert len(errors) == len(cases)
    for message in (
        f"Several subnets match in {A}: 10.0.9.0/24, 10.0.100.0/24. Add a filter",
        f"None of the given subnets is in {B}.",
        f"leave none of the subnets in {C}: 10.0.2.0/24.",
    ):
        assert any(message in error for error in errors), errors


def test_zones_that_eks_refuses_or_that_lack_an_instance_type(aws, terraform):
    aws.region = "us-east-1"
    listed = aws.ec2.describe_availability_zones()["AvailabilityZones"]
    name_of = {zone["ZoneId"]: zone["ZoneName"] for zone in listed}
    good, old, local = name_of["use1-az1"], name_of["use1-az3"], "us-east-1-bos-1a"
    # As terraform-aws-modules/vpc gives them: no zone ID, and no CIDR to sort by.
    subnets = [
        {"id": "good-2", "availability_zone": good},
        {"id": "good-1", "availability_zone": good},
        {"id": "outpost", "availability_zone": good, "outpost_arn": "arn:aws:outposts:::op-1"},
        {"id": "old", "availability_zone": old},
        {"id": "local", "availability_zone": local},
    ]
    control_plane = {"subnets": subnets, "eks_control_plane": True, "pick": "all"}
    types = {"subnets": subnets, "instance_types": ["t2.micro", "t3.micro"], "pick": "first"}
    lenient = {"zones": [good, old, local], "allow_missing": True}
    cases = {
        "control_plane": control_plane | lenient,
        "both_types": types | lenient,
        "one_type": types | lenient | {"instance_types": ["t2.micro"]},
    }
    tf = terraform(mapping(cases) | {"provider.tf": 'provider "aws" { region = "us-east-1" }'})

    tf.apply()

    assert {name: got["subnet_ids"] for name, got in tf.outputs().items()} == {
        "control_plane": ["good-2", "good-1"],
        "both_types": ["good-2"],
        "one_type": ["good-2", "old"],
    }
    strict = {"zones": [good, old]}
    cases = {"control_plane": control_plane | strict, "both_types": types | strict}
    tf.write("main.tf.json", mapping(cases)["main.tf.json"])
    errors = diagnostics(tf.run("plan", check=False), "Error")
    assert len(errors) == len(cases), errors
    for message in (f"EKS puts no control plane in {old}.", f"{old} does not offer t3.micro."):
        assert any(message in error for error in errors), errors
