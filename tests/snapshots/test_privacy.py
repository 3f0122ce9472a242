"""A snapshot is meant for bug reports, so it holds only the tag values that decisions read."""

import re

import pytest

from rig.beyond import KEEP, Beyond

COMMANDS = {
    "why": lambda stage: ["why", stage.vpc],
    "sweep": lambda stage: ["sweep", "--cluster-name", stage.cluster, "--vpc-id", stage.vpc],
    "cleanup": lambda stage: ["cleanup", "--vpc-id", stage.vpc],
    "orphans": lambda _: ["orphans"],
}


def private(kind):
    return {"owner": f"private-{kind}@example.com"}


@pytest.mark.parametrize("command", COMMANDS)
def test_unrelated_tag_values_are_not_saved(aws, run, stage, tmp_path, command):
    seed, left, beyond = aws.seed, stage.left, Beyond(aws, stage.cluster)
    doomed = left.ingress("shop/web", tags=private("ingress"))
    left.classic_service(tags=private("classic") | KEEP)
    left.karpenter_instance(tags=private("node"))
    seed.tag(left.cni_eni(), private("eni"))
    seed.tag(left.cluster_group(), private("group"))
    seed.tag(stage.vpc, private("vpc"))
    seed.tag(stage.subnet, private("subnet"))
    seed.instance(stage.subnet, tags=private("server"))
    seed.endpoint(stage.vpc, stage.subnets, tags=private("endpoint"))
    seed.cluster("neighbour", seed.network("10.1.0.0/16").subnets, tags=private("cluster"))
    beyond.volume(tags=private("volume"))
    beyond.log_group(tags=private("logs"))
    beyond.launch_template(tags=private("template"))
    beyond.instance_profile(tags=private("profile"))
    asked, file = ["unmoor", *COMMANDS[command](stage), "--json"], tmp_path / "saved.json"

    unsaved = run(*asked)
    run(*asked, "--snapshot", file).expect(unsaved.code)
    replayed = run(*asked, "--from-snapshot", file).expect(unsaved.code)

    assert doomed.name in replayed.stdout
    assert replayed.json.get("commands") == unsaved.json.get("commands")
    assert replayed.json.get("delete") == unsaved.json.get("delete")
    assert sorted(set(re.findall(r"private-\w+", file.read_text()))) == []
