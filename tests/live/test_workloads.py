"""scripts/live with Fargate and Auto Mode, whose part in AWS the test plays."""

import pytest

from live.check import everything_in
from rig.kube import objects
from rig.kube.loop import repeating
from rig.leftovers import EKS_TAG, Leftovers

PODS = "/api/v1/namespaces/default/pods"
FINALIZERS = {"Service": "service.eks.amazonaws.com/resources", "Ingress": "planted.test/unknown"}


class Eks:
    """Gives each pod an ENI, and each object a finalizer and a load balancer."""

    def __init__(self, aws, kube, live):
        self.aws, self.kube, self.live = aws, kube, live
        self.enis = []

    def reconcile(self):
        for pod in self.kube.call("GET", PODS).json()["items"]:
            if "podIP" not in pod["status"]:
                self._place(pod["metadata"]["name"])
        for kind, finalizer in FINALIZERS.items():
            found = self.kube.get(kind, "default/auto")
            if found and finalizer not in found["metadata"].get("finalizers", []):
                network = self._network()
                left = Leftovers(
                    self.aws, self.live.cluster, network["vpcId"], network["subnetIds"]
                )
                make = left.auto_mode_service if kind == "Service" else left.auto_mode_ingress
                make("default/auto")
                self.kube.patch(kind, "default/auto", {"metadata": {"finalizers": [finalizer]}})

    def remove_pods(self, _call):
        self.aws.seed.release(*self.enis)

    def _network(self):
        cluster = self.aws.eks.describe_cluster(name=self.live.cluster)["cluster"]
        return cluster["resourcesVpcConfig"]

    def _place(self, pod):
        network = self._network()
        node_tags = {EKS_TAG: self.live.cluster, "eks:kubernetes-cni-node-name": "node"}
        eni = self.aws.seed.eni(
            network["subnetIds"][0],
            f"fargate-ip-10-0-0-9 of {self.live.cluster}" if pod == "fargate" else "",
            groups=[network["clusterSecurityGroupId"]],
            tags=None if pod == "fargate" else node_tags,
            attached=True,
            managed=pod != "fargate",
        )
        self.enis.append(eni)
        described = self.aws.ec2.describe_network_interfaces(NetworkInterfaceIds=[eni])
        status = {"status": {"podIP": described["NetworkInterfaces"][0]["PrivateIpAddress"]}}
        headers = {"Content-Type": "application/merge-patch+json"}
        self.kube.call("PATCH", f"{PODS}/{pod}/status", json=status, headers=headers)


@pytest.mark.thorough
def test_fargate_and_auto_mode_are_tried_on_request(aws, kube, live):
    aws.delays.draining = None
    before = everything_in(aws)
    eks = Eks(aws, kube, live)
    kube.create(objects.manifest("ServiceAccount", "default/default"))
    aws.faults.after(lambda _: kube.serve(live.cluster), "ec2:RunInstances", everyone=True)
    aws.faults.after(eks.remove_pods, "eks:DeleteCluster", everyone=True)

    try:
        with repeating(eks.reconcile):
            live("--fargate", "--auto-mode").expect(1)
    finally:
        kube.call("DELETE", PODS)

    (finalizers,) = live.assumptions("failed").values()
    assert finalizers.startswith(", ".join(sorted(FINALIZERS.values())))
    assert len(live.assumptions("held")) == 15, live.report
    assert "`fargate-ip-ID of CLUSTER`" in live.report
    assert everything_in(aws) == before
