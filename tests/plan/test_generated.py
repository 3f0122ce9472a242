"""Random refactors on the real engines. UNMOOR_TEST_SEEDS=N makes `thorough` try N of them."""

import os

import pytest

from plan.networks import PORTS, NetworkRefactor
from plan.refactors import MODULES, Refactor, addresses
from rig.marks import thorough
from rig.terraform import CURRENT, OLDEST, TOFU

ALWAYS = 3
SEEDS = int(os.environ.get("UNMOOR_TEST_SEEDS", "45"))


@pytest.mark.parametrize("seed", [*range(ALWAYS), *map(thorough, range(ALWAYS, SEEDS))])
def test_after_the_cure_everyone_has_their_own_objects_and_no_others(applied, seed):
    toolchain = [CURRENT, TOFU, OLDEST][seed % 3]
    refactor = Refactor(seed, removed_blocks=toolchain != OLDEST)
    project = applied(MODULES | {"main.tf": refactor.text_before()}, toolchain)
    old, new = addresses(refactor.before), addresses(refactor.after)
    ids = project.ids()
    owners = {ids[address]: owner for owner, address in old.items()}
    project.edit(refactor.text_after())

    report = project.explain()

    if report.commands:
        project.shell(report.commands).expect(0)
    fates = project.next_plan()
    project.tf.run("apply", "tfplan")
    ids = project.ids()
    assert set(ids) == set(new.values()), report.result
    found = {owner: owners.get(ids[address]) for owner, address in new.items()}
    assert found == {owner: owner if owner in old else None for owner in new}, report.result
    # A leaver who is parked by a command is destroyed at another address, so they are counted.
    assert len(fates.destroyed) == len(old.keys() - new.keys()), report.result
    assert set(addresses(refactor.condemned).values()) <= fates.destroyed, report.result


@pytest.mark.parametrize("seed", [0, *map(thorough, range(1, 1 + SEEDS // 9))])
def test_a_network_keeps_what_was_retagged_or_retyped_and_loses_the_rest(applied, aws, env, seed):
    def subnets() -> dict[int, str]:
        found = aws.ec2.describe_subnets()["Subnets"]
        ours = [one for one in found if one["CidrBlock"].startswith("10.8.")]
        return {int(one["CidrBlock"].split(".")[2]): one["SubnetId"] for one in ours}

    def open_ports() -> dict[int, str]:
        found = aws.ec2.describe_security_group_rules()["SecurityGroupRules"]
        ours = [one for one in found if one.get("CidrIpv4") == "10.0.0.0/8"]
        return {one["FromPort"]: one["SecurityGroupRuleId"] for one in ours}

    refactor = NetworkRefactor(seed)
    project = applied(refactor.text_before(), env=env)
    old_subnets, old_rules = subnets(), open_ports()
    project.edit(refactor.text_after())

    report = project.explain("--accept-unique")

    assert project.next_plan().created == set(), report.result
    project.tf.run("apply", "tfplan")
    assert subnets() == {octet: old_subnets[octet] for octet in refactor.kept_octets}
    assert open_ports() == {port: old_rules[port] for port in PORTS if port != refactor.closed_port}
