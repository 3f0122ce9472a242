"""unmoor-subnets: which subnet each zone gets, and what is said when there is none."""

import json
from types import SimpleNamespace

import pytest

from rig.aws import ACCOUNT_ID, REGION

A, B, C = (REGION + letter for letter in "abc")
MISSING_VPC = "vpc-0123456789abcdef0"


@pytest.fixture
def vpc(aws):
    """Private subnets on the main route table, and public ones on a table of their own."""
    seed = aws.seed
    vpc = SimpleNamespace(id=seed.vpc("20.0.0.0/16"))
    vpc.public_a = seed.subnet(vpc.id, "20.0.4.0/24", "a", {"role": "edge"})
    vpc.public_c = seed.subnet(vpc.id, "20.0.5.0/24", "c", {"role": "edge"})
    vpc.private_a = seed.subnet(vpc.id, "20.0.1.0/24", "a", {"role": "nodes", "elb": "1"})
    vpc.private_c = seed.subnet(vpc.id, "20.0.2.0/24", "c", {"role": "nodes", "elb": ""})
    vpc.gateway = seed.internet_gateway(vpc.id)
    seed.route_table(vpc.id, [vpc.public_a, vpc.public_c], vpc.gateway)
    seed.subnet(seed.vpc("20.0.0.0/16"), "20.0.1.0/24", "b", {"role": "nodes"})
    return vpc


@pytest.fixture
def lookup(run, vpc):
    def query(**keys):
        return run("unmoor-subnets", stdin={"vpc_id": vpc.id, "retry_for": "0"} | keys)

    return query


def test_the_answer_is_one_line_of_zones_and_subnets(lookup, vpc):
    result = lookup(zones=f"{A},{C}", tier="private").expect(0)
    assert result.json == {A: vpc.private_a, C: vpc.private_c}
    assert result.stdout.count("\n") == 1
    assert result.stderr == ""


def test_each_filter_narrows_the_choice(lookup, vpc):
    private = {A: vpc.private_a, C: vpc.private_c}
    public = {A: vpc.public_a, C: vpc.public_c}
    for keys, expected in [
        ({"tier": "public"}, public),
        ({"tags": json.dumps({"role": "edge"})}, public),
        ({"tags": json.dumps({"elb": "*"})}, private),
        ({"tags": json.dumps({"role": "nodes", "elb": "1"})}, {A: vpc.private_a}),
        ({"cidrs": "20.0.1.0/24,20.0.5.0/24"}, {A: vpc.private_a, C: vpc.public_c}),
        ({"subnet_ids": json.dumps([vpc.public_c])}, {C: vpc.public_c}),
        ({"tier": "private", "subnet_ids": "[]", "cidrs": "", "tags": "{}"}, private),
    ]:
        assert lookup(**keys).expect(0).json == expected, keys


def test_flags_ask_the_same_as_a_query(run, vpc):
    flags = ["--vpc-id", vpc.id, "--zone", A, "--zone", C, "--tag", "role=edge"]
    assert run("unmoor-subnets", *flags).expect(0).json == {A: vpc.public_a, C: vpc.public_c}


def test_keys_are_spelled_as_asked(lookup, vpc):
    found = lookup(zones=f"apne2-az1,{C.upper()}", tier="private").expect(0).json
    assert found == {"apne2-az1": vpc.private_a, C.upper(): vpc.private_c}


def test_the_main_route_table_decides_for_subnets_without_one(aws, lookup, vpc):
    aws.seed.route_table(vpc.id, gateway=vpc.gateway, main=True)
    aws.seed.route_table(vpc.id, [vpc.private_c], aws.seed.nat_gateway(vpc.public_a))
    assert lookup(tier="private").expect(0).json == {C: vpc.private_c}


def test_several_matches_are_an_error_until_pick_says_otherwise(aws, lookup, vpc):
    # Last by number, and first but one as text.
    tenth = aws.seed.subnet(vpc.id, "20.0.10.0/24", "a")
    in_order = [vpc.private_a, vpc.public_a, tenth]

    refused = lookup(zones=A).expect(1)
    assert refused.stdout == ""
    assert all(text in refused.stderr for text in [*in_order, "pick"])
    assert lookup(zones=A, pick="first").expect(0).json == {A: vpc.private_a}
    assert lookup(zones=A, pick="all").expect(0).json == {A: ",".join(in_order)}


def test_details_describe_each_subnet(lookup, vpc):
    found = lookup(zones=C, pick="all", details="true").expect(0).json
    place = {"zone": C, "zone_id": "apne2-az3"}
    assert json.loads(found[C]) == [
        {"id": vpc.private_c, "cidr": "20.0.2.0/24", "tier": "private", **place},
        {"id": vpc.public_c, "cidr": "20.0.5.0/24", "tier": "public", **place},
    ]


def test_the_bytes_do_not_depend_on_order_or_paging(aws, lookup):
    plain = lookup(pick="all", details="true").expect(0).stdout
    aws.page_size, aws.empty_pages = 1, True
    for seed in range(5):
        aws.shuffle(seed)
        assert lookup(pick="all", details="true").expect(0).stdout == plain


def test_the_control_plane_gets_only_zones_that_eks_accepts(aws, run):
    aws.region = "us-east-1"
    vpc = aws.seed.vpc()
    good = aws.seed.subnet(vpc, "10.0.0.0/24", "a")
    unsuitable = [
        {"AvailabilityZone": "us-east-1e", "AvailabilityZoneId": "use1-az3"},
        {"AvailabilityZone": "us-east-1-bos-1a", "AvailabilityZoneId": "use1-bos1-az1"},
        {"AvailabilityZone": "us-east-1-wl1-bos-wlz-1", "AvailabilityZoneId": "use1-wl1-bos-wlz1"},
        {"OutpostArn": f"arn:aws:outposts:us-east-1:{ACCOUNT_ID}:outpost/op-0123456789abcdef0"},
    ]
    for number, shown in enumerate(unsuitable, 1):
        aws.seed.subnet(vpc, f"10.0.{number}.0/24", "b", **shown)

    command = ["unmoor-subnets", "--vpc-id", vpc, "--region", "us-east-1"]
    assert len(run(*command).expect(0).json) == 5
    assert run(*command, "--eks-control-plane").expect(0).json == {"us-east-1a": good}


def test_a_zone_must_offer_every_instance_type(aws, run, lookup, vpc):
    private_b = aws.seed.subnet(vpc.id, "20.0.3.0/24", "b")
    command = ["unmoor-subnets", "--vpc-id", vpc.id, "--tier", "private"]
    command += ["--instance-type", "t3.micro"]
    assert run(*command).expect(0).json[B] == private_b
    assert list(run(*command, "--instance-type", "t2.micro").expect(0).json) == [A, C]

    refused = lookup(zones=B, instance_types="t2.micro,t3.micro").expect(1)
    assert f"{B} does not offer t2.micro\n" in refused.stderr
    assert "m7g.large" in lookup(instance_types="t3.*").expect(2).stderr


def test_a_zone_never_falls_back_to_another(lookup, vpc):
    refused = lookup(zones=f"{A},{B}", tier="private").expect(1)
    assert refused.stdout == ""
    assert B in refused.stderr

    allowed = lookup(zones=f"{A},{B}", tier="private", allow_missing="true").expect(0)
    assert allowed.json == {A: vpc.private_a}


def test_no_match_names_the_filter_and_what_the_vpc_has(lookup, vpc):
    result = lookup(zones=A, tags=json.dumps({"role": "nodes"}), tier="public").expect(1)
    assert "the filter tier (public) removed the last" in result.stderr
    assert all(text in result.stderr for text in (vpc.private_a, vpc.public_c, "20.0.5.0/24"))
    assert "shared" not in result.stderr


def test_explain_adds_the_problem_only_when_there_is_one(lookup):
    keys = {"tier": "private", "allow_missing": "true", "explain": "true"}
    assert B in lookup(zones=f"{A},{B}", **keys).expect(0).json["problem"]
    assert list(lookup(zones=A, **keys).expect(0).json) == [A]


def test_a_shared_vpc_is_said_to_hide_its_owners_tags(aws, run):
    vpc = aws.seed.vpc()
    aws.seed.subnet(vpc, "10.0.0.0/24", OwnerId="222222222222")
    result = run("unmoor-subnets", "--vpc-id", vpc, "--tag", "role=nodes", "--retry-for", "0")
    assert "222222222222" in result.expect(1).stderr
    assert "invisible" in result.stderr


def test_a_subnet_that_is_not_listed_yet_is_looked_for_again(aws, run, vpc):
    aws.faults.stale("ec2:DescribeSubnets", nth=1)
    result = run("unmoor-subnets", "--vpc-id", vpc.id, "--zone", A, "--tier", "public")
    assert result.expect(0).json == {A: vpc.public_a}


def test_a_missing_vpc_is_gone_only_in_a_confirmed_account(lookup):
    keys = {"vpc_id": MISSING_VPC, "zones": A}
    assert MISSING_VPC in lookup(**keys, allow_missing="true").expect(1).stderr
    assert lookup(**keys, allow_missing="true", account_id=ACCOUNT_ID).expect(0).json == {}
    assert MISSING_VPC in lookup(**keys, account_id=ACCOUNT_ID).expect(1).stderr


def test_allow_missing_does_not_hide_a_denial(aws, lookup):
    aws.faults.deny("ec2:DescribeSubnets")
    result = lookup(zones=A, allow_missing="true", account_id=ACCOUNT_ID).expect(1)
    assert "ec2:DescribeSubnets" in result.stderr
    assert result.stdout == ""
