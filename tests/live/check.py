"""scripts/live, aimed at the local AWS."""

import json
import sys
from pathlib import Path

from rig import tools
from rig.aws import ACCOUNT_ID, LocalAws
from rig.environment import refusing_address
from rig.helpers import Helpers, Process


class LiveCheck:
    def __init__(self, aws: LocalAws, run: Helpers, folder: Path) -> None:
        self.aws, self.run, self.folder = aws, run, folder

    def start(self, *flags, account=ACCOUNT_ID, stdin="yes\n", env=None) -> Process:
        # The environment's endpoints refuse, so whatever ignored the option would fail.
        nowhere = f"http://{refusing_address()}"
        env = {"AWS_ENDPOINT_URL": nowhere, "AWS_ENDPOINT_URL_EC2": nowhere} | (env or {})
        command = [sys.executable, tools.ROOT / "scripts/live", "--account-id", account]
        options = ["--endpoint-url", self.aws.url, "--folder", self.folder, *flags]
        return self.run.start(*command, *options, stdin=stdin, env=env)

    def __call__(self, *flags, **options):
        return self.start(*flags, **options).wait(600)

    @property
    def record(self) -> dict:
        return json.loads((self.folder / "run.json").read_text())

    @property
    def cluster(self) -> str:
        return f"unmoor-live-{self.record['id']}"

    @property
    def report(self) -> str:
        return (self.folder / "report.md").read_text()

    def assumptions(self, result: str) -> dict[str, str]:
        """Those with this result, and the detail of each."""
        rows = [line.split("|") for line in self.report.splitlines() if line.startswith("|")]
        return {row[1]: row[3] for row in rows if row[2] == result}


def everything_in(aws: LocalAws) -> set[str]:
    ec2 = aws.ec2
    listings = [
        (ec2.describe_vpcs()["Vpcs"], "VpcId"),
        (ec2.describe_addresses()["Addresses"], "AllocationId"),
        (ec2.describe_internet_gateways()["InternetGateways"], "InternetGatewayId"),
        (ec2.describe_security_groups()["SecurityGroups"], "GroupId"),
        (aws.elbv2.describe_load_balancers()["LoadBalancers"], "LoadBalancerArn"),
        (aws.elbv2.describe_target_groups()["TargetGroups"], "TargetGroupArn"),
        (aws.elb.describe_load_balancers()["LoadBalancerDescriptions"], "LoadBalancerName"),
        (aws.client("iam").list_roles()["Roles"], "RoleName"),
    ]
    ids = {item[key] for items, key in listings for item in items}
    instances = [
        instance["InstanceId"]
        for reservation in ec2.describe_instances()["Reservations"]
        for instance in reservation["Instances"]
        if instance["State"]["Name"] == "running"
    ]
    return {*ids, *instances, *aws.eni_ids(), *aws.eks.list_clusters()["clusters"]}
