"""The AWS account, as the check itself reads and changes it."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from live_check.run import Failure, Refusal, Run

Fields = dict[str, Any]
T = TypeVar("T")

AWS_ERRORS = (BotoCoreError, ClientError)
POLL_SECONDS = 2
# What EC2 and ELB say of a resource that was made a moment ago.
_NOT_YET_VISIBLE = ("NotFound", "InvalidSecurityGroup", "InvalidTarget")


class Account:
    """Refuses credentials of any account but the run's."""

    def __init__(self, run: Run) -> None:
        try:
            self.session = boto3.Session(region_name=run.region)
            self._endpoint_url = run.endpoint_url
            actual = self._client("sts").get_caller_identity()["Account"]
        except AWS_ERRORS as error:
            raise Refusal(f"cannot tell whose the credentials are: {error}") from error
        if actual != run.account_id:
            raise Refusal(f"the credentials are for account {actual}, not {run.account_id}")
        self.ec2 = self._client("ec2")
        self.eks = self._client("eks")
        self.elb = self._client("elb")
        self.elbv2 = self._client("elbv2")
        self.iam = self._client("iam")
        # An older one would fail at the first listing of ENIs, with the cluster already billed.
        request = self.ec2.meta.service_model.shape_for("DescribeNetworkInterfacesRequest")
        if "IncludeManagedResources" not in request.members:
            raise Refusal("boto3 is too old; run python3 -m pip install --upgrade boto3")

    def _client(self, service: str) -> Any:
        retries = Config(retries={"mode": "standard", "max_attempts": 8})
        return self.session.client(service, endpoint_url=self._endpoint_url, config=retries)

    def enis(self, filters: Mapping[str, str]) -> list[Fields]:
        return listed(
            self.ec2,
            "describe_network_interfaces",
            "NetworkInterfaces",
            Filters=as_filters(filters),
            # Auto Mode's are hidden otherwise.
            IncludeManagedResources=True,
        )


def listed(client: Any, operation: str, items: str, **params: Any) -> list[Fields]:
    return list(client.get_paginator(operation).paginate(**params).search(f"{items} || `[]`"))


def as_filters(filters: Mapping[str, str]) -> list[Fields]:
    return [{"Name": name, "Values": [value]} for name, value in filters.items()]


def as_tags(tags: Mapping[str, str]) -> list[Fields]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tags_of(resource: Fields) -> dict[str, str]:
    tags = resource.get("Tags") or resource.get("TagSet") or []
    return {tag["Key"]: tag.get("Value", "") for tag in tags}


def code_of(error: Exception) -> str:
    """Unlike an error's message, it names nothing in the account."""
    if isinstance(error, ClientError):
        return str(error.response["Error"]["Code"])
    return type(error).__name__


def wait_for(what: str, look: Callable[[], T | None], seconds: float = 600) -> T:
    """`what` can reach the report, so it must name nothing in the account."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s for {what}")
        time.sleep(POLL_SECONDS)
    return found


def once_visible(call: Callable[..., Fields], **params: Any) -> Fields:
    """Makes a call that refers to a new resource, which AWS may not show yet."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return call(**params)
        except ClientError as error:
            if not code_of(error).endswith(_NOT_YET_VISIBLE) or time.monotonic() > deadline:
                raise
        time.sleep(POLL_SECONDS)
