"""HTTP requests to calls, and results to HTTP replies, by the API models.

Results are encoded here because moto's encoder is too slow for listings of thousands.
"""

import json
import re
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from xml.sax.saxutils import escape

from moto.core import cbor
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request
from moto.core.routing import get_service_router
from moto.core.utils import get_service_model

from rig.aws.calls import JSON_SERVICES, TAGGING, AwsError, Call
from rig.environment import REGION

# Calls to any other service go to moto unread.
MODELLED = (
    "autoscaling",
    "cloudformation",
    "ec2",
    "eks",
    "elb",
    "elbv2",
    "iam",
    "logs",
    "route53",
    "sts",
    TAGGING,
)

_CREDENTIAL = re.compile(r"([^/ =]+)/\d{8}/([^/]+)/([^/]+)/aws4_request")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f]")


@dataclass
class HttpRequest:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes

    def for_moto(self) -> Any:
        return Request.from_primitives(self.method, self.url, self.headers, self.body)


@dataclass
class HttpReply:
    status: int
    headers: dict[str, str]
    body: bytes


def operation_model(call: Call) -> Any:
    return get_service_model(call.service).operation_model(call.operation)


def decode(http: HttpRequest) -> Call:
    request = http.for_moto()
    signature = request.headers.get("Authorization") or request.args.get("X-Amz-Credential", "")
    scope = _CREDENTIAL.search(signature)
    # Only STS takes unsigned calls.
    access_key, region, service = scope.groups() if scope else ("", REGION, "sts")
    if service == "elasticloadbalancing":
        service = "elb" if request.values.get("Version") == "2012-06-01" else "elbv2"
    if service == "tagging":
        service = TAGGING
    call = Call(service, "", {}, region, access_key, request.headers.get("User-Agent", ""))
    if service == "lambda":
        call.operation = get_service_router(service).match(request)[0].name
        return call
    if service not in MODELLED:
        call.operation = request.headers.get("X-Amz-Target", request.method).split(".")[-1]
        if call.action in ("acm:DeleteCertificate", "acm:DescribeCertificate"):
            call.params = json.loads(http.body)
        return call

    url_params = {}
    if service in ("eks", "logs", "route53", TAGGING):
        operation, url_params = get_service_router(service).match(request)
        call.operation = operation.name
    else:
        call.operation = request.values["Action"]
    model = operation_model(call)
    call.cbor = "smithy-protocol" in request.headers
    protocol = "json" if service == TAGGING and not call.cbor else model.metadata["protocol"]
    call.params = PROTOCOL_PARSERS[protocol](model).parse(
        {
            "method": request.method,
            "values": request.values,
            "headers": request.headers,
            "body": request.data,
            "url_path": request.path,
            "url_params": url_params,
        }
    )
    return call


def encode(call: Call, result: dict[str, Any]) -> HttpReply:
    model = operation_model(call)
    if call.cbor:
        return _cbor_reply(200, result)
    if call.service in JSON_SERVICES:
        body = json.dumps(result, default=datetime.timestamp)
        return HttpReply(200, {"Content-Type": "application/json"}, body.encode())
    members = _xml(model.output_shape, result) if model.output_shape else ""
    if call.service == "ec2":
        inner = _element("requestId", uuid.uuid4()) + members
    elif call.service == "route53":
        inner = members
    else:
        metadata = _element("ResponseMetadata", _element("RequestId", uuid.uuid4()))
        inner = _element(f"{call.operation}Result", members) + metadata
    return _xml_reply(200, f"{call.operation}Response", inner)


def encode_error(call: Call, error: AwsError) -> HttpReply:
    if call.cbor:
        return _cbor_reply(error.status, {"__type": error.code, "message": error.message})
    if call.service in JSON_SERVICES:
        headers = {"Content-Type": "application/json", "x-amzn-ErrorType": error.code}
        return HttpReply(error.status, headers, json.dumps({"message": error.message}).encode())
    fields = _element("Code", error.code) + _element("Message", _text(error.message))
    if call.service == "ec2":
        inner = _element("Errors", _element("Error", fields)) + _element("RequestID", uuid.uuid4())
        return _xml_reply(error.status, "Response", inner)
    side = _element("Type", "Sender" if error.status < 500 else "Receiver")
    inner = _element("Error", side + fields) + _element("RequestId", uuid.uuid4())
    return _xml_reply(error.status, "ErrorResponse", inner)


def _cbor_reply(status: int, fields: dict[str, Any]) -> HttpReply:
    headers = {"Content-Type": "application/cbor", "smithy-protocol": "rpc-v2-cbor"}
    return HttpReply(status, headers, cbor.dumps(fields))


def _xml_reply(status: int, root: str, inner: str) -> HttpReply:
    body = '<?xml version="1.0" encoding="UTF-8"?>\n' + _element(root, inner)
    return HttpReply(status, {"Content-Type": "text/xml;charset=UTF-8"}, body.encode())


def _element(name: str, inner: object) -> str:
    return f"<{name}>{inner}</{name}>"


def _text(value: object) -> str:
    return _CONTROL_CHARACTERS.sub(lambda found: f"&#{ord(found[0])};", escape(str(value)))


def _xml(shape: Any, value: Any) -> str:
    match shape.type_name:
        case "structure":
            members = ((shape.members[name], name, v) for name, v in value.items() if v is not None)
            return "".join(
                _element(member.serialization.get("name", name), _xml(member, item))
                for member, name, item in members
            )
        case "list":
            tag = shape.member.serialization.get("name", "member")
            return "".join(_element(tag, _xml(shape.member, item)) for item in value)
        case "map":
            return "".join(
                _element(
                    "entry", _element("key", _text(k)) + _element("value", _xml(shape.value, v))
                )
                for k, v in value.items()
            )
        case "boolean":
            return "true" if value else "false"
        case "timestamp":
            in_utc = value.astimezone(UTC) if value.tzinfo else value
            return f"{in_utc:%Y-%m-%dT%H:%M:%S}.000Z"
        case _:
            return _text(value)
