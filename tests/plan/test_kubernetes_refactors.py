"""A change of type on the real Kubernetes provider and API server."""

import json

import pytest

from plan.hcl import block
from rig.marks import thorough
from rig.terraform import CURRENT, OLDEST, TOFU


@pytest.mark.parametrize("toolchain", [CURRENT, thorough(TOFU), thorough(OLDEST)], ids=str)
def test_a_namespace_and_what_is_in_it_survive_the_change_to_v1(applied, kube, toolchain):
    def configuration(suffix: str) -> str:
        kubeconfig = f"config_path = {json.dumps(str(kube.admin_kubeconfig))}"
        inside = f"namespace = kubernetes_namespace{suffix}.app.metadata[0].name"
        return (
            block('provider "kubernetes"', kubeconfig)
            + block(f'resource "kubernetes_namespace{suffix}" "app"', 'metadata { name = "app" }')
            + block(
                f'resource "kubernetes_config_map{suffix}" "sizes"',
                block("metadata", 'name = "sizes"', inside),
            )
        )

    def uids() -> list[str]:
        both = kube.get("Namespace", "app"), kube.get("ConfigMap", "app/sizes")
        return [each["metadata"]["uid"] for each in both]

    project = applied(configuration(""), toolchain)
    before = uids()
    project.edit(configuration("_v1"))

    report = project.explain()

    assert report.flagged("irreplaceable") == {"kubernetes_namespace.app"}
    if report.commands:
        project.shell(report.commands).expect(0)
    assert ["create"] not in project.apply_without_destroying().values(), report.result
    assert set(project.ids()) == {"kubernetes_namespace_v1.app", "kubernetes_config_map_v1.sizes"}
    assert uids() == before
    kube.delete("Namespace", "app")
