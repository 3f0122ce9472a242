"""One API call, and the ways in which it can end badly."""

import time
from dataclasses import dataclass, field
from typing import Any

ACCOUNT_ID = "123456789012"

TAGGING = "resourcegroupstaggingapi"
JSON_SERVICES = ("acm", "apigateway", "eks", "lambda", "logs", TAGGING)

# IAM knows API Gateway's calls by their HTTP method.
_READING_VERBS = ("Describe", "List", "Get", "GET", "Simulate", "AssumeRole")
_IAM_PREFIXES = {"elb": "elasticloadbalancing", "elbv2": "elasticloadbalancing", TAGGING: "tag"}


@dataclass
class Call:
    service: str
    operation: str
    params: dict[str, Any]
    region: str
    access_key: str
    user_agent: str
    role_arn: str | None = None
    time: float = field(default_factory=time.monotonic)
    status: int = 0
    error: str | None = None
    # Some SDKs speak CBOR to a service to which others speak JSON.
    cbor: bool = False

    @property
    def action(self) -> str:
        """The name that IAM knows the call by."""
        return f"{_IAM_PREFIXES.get(self.service, self.service)}:{self.operation}"

    @property
    def permissions(self) -> list[str]:
        """All that IAM must allow for the call."""
        if self.action == "cloudformation:DescribeStacks" and "StackName" not in self.params:
            return [self.action, "cloudformation:ListStacks"]
        return [self.action]

    @property
    def changing(self) -> bool:
        return not self.operation.startswith(_READING_VERBS)

    @property
    def by_helper(self) -> bool:
        return "aws-sdk-rust" in self.user_agent


class AwsError(Exception):
    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status


class NoAnswer(Exception):
    """The connection is closed without a reply."""


def denial(call: Call) -> AwsError:
    if call.service == "ec2":
        message = "You are not authorized to perform this operation."
        return AwsError("UnauthorizedOperation", message, 403)
    # The action is left out, as it is by some real denials, so a helper must name it by itself.
    code = "AccessDeniedException" if call.service in JSON_SERVICES else "AccessDenied"
    return AwsError(code, "User is not authorized to perform this operation.", 403)


def throttling(call: Call) -> AwsError:
    if call.service == "ec2":
        return AwsError("RequestLimitExceeded", "Request limit exceeded.", 503)
    if call.service == "eks":
        return AwsError("TooManyRequestsException", "Too Many Requests", 429)
    if call.service == TAGGING:
        return AwsError("ThrottledException", "Rate exceeded")
    code = "ThrottlingException" if call.service in JSON_SERVICES else "Throttling"
    return AwsError(code, "Rate exceeded")


def server_failure(call: Call) -> AwsError:
    codes = {"ec2": "InternalError", "eks": "ServerException"}
    return AwsError(codes.get(call.service, "InternalFailure"), "An internal error occurred.", 500)


def expiry(call: Call) -> AwsError:
    if call.service == "ec2":
        return AwsError("RequestExpired", "Request has expired.")
    code = "ExpiredTokenException" if call.service in JSON_SERVICES else "ExpiredToken"
    return AwsError(code, "The security token included in the request is expired", 403)
