"""Log groups: a size and an age that a test can set, and the ARN that tags are read by."""

from rig.aws.behaviour.exchange import Exchange, Fields, handles
from rig.aws.calls import AwsError


@handles("logs", "DescribeLogGroups")
def describe_groups(exchange: Exchange) -> Fields:
    groups = exchange.moto()["logGroups"]
    return {"logGroups": [exchange.region.overlay(each["logGroupName"], each) for each in groups]}


@handles("logs", "ListTagsForResource")
def list_tags(exchange: Exchange) -> Fields:
    """A group's `arn` ends in `:*`, which this call does not take."""
    if exchange.params["resourceArn"].endswith(":*"):
        raise AwsError("ValidationException", "Invalid resourceArn")
    return exchange.moto()


@handles("logs", "DeleteLogGroup")
def delete_group(exchange: Exchange) -> Fields:
    if exchange.region.overlay(exchange.params["logGroupName"], {}).get(
        "deletionProtectionEnabled"
    ):
        raise AwsError("ValidationException", "The log group has deletion protection enabled.")
    return exchange.moto()
