"""The account has three regions enabled, where moto would list some thirty."""

from rig.aws.behaviour.exchange import Exchange, Fields, handles
from rig.environment import REGION

ENABLED = (REGION, "eu-west-1", "us-west-2")
NOT_ENABLED = ("af-south-1",)
OPTED_IN = "regions that a test has enabled as well"


@handles("ec2", "DescribeRegions")
def describe_regions(exchange: Exchange) -> Fields:
    statuses = dict.fromkeys(ENABLED, "opt-in-not-required") | exchange.region.added[OPTED_IN]
    if exchange.params.get("AllRegions"):
        statuses |= dict.fromkeys(NOT_ENABLED, "not-opted-in")
    return {
        "Regions": [
            {"RegionName": name, "Endpoint": f"ec2.{name}.amazonaws.com", "OptInStatus": status}
            for name, status in statuses.items()
        ]
    }
