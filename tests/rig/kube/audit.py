"""What the helpers asked of the API server, from its audit log."""

import json
from dataclasses import dataclass
from pathlib import Path

from rig.kube.authenticator import USER

# The stage "RequestReceived" is logged before the request is served, so a reader misses nothing.
POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [{"level": "Metadata", "users": [USER]}, {"level": "None"}],
}


@dataclass(frozen=True)
class Request:
    verb: str
    group: str
    resource: str
    """Empty for a path such as /version."""
    subresource: str
    name: str
    path: str
    code: int | None

    @property
    def rbac_resource(self) -> str:
        return "/".join(filter(None, [self.resource, self.subresource]))

    @property
    def changing(self) -> bool:
        reads = self.verb in ("get", "list", "watch") or self.group == "authorization.k8s.io"
        return not reads


def read(log: Path, offset: int) -> list[Request]:
    with log.open("rb") as file:
        file.seek(offset)
        events = [json.loads(line) for line in file if line.endswith(b"\n")]
    last_stages = {event["auditID"]: event for event in events}
    return [_request(event) for event in last_stages.values()]


def _request(event: dict) -> Request:
    target = event.get("objectRef", {})
    return Request(
        verb=event["verb"],
        group=target.get("apiGroup", ""),
        resource=target.get("resource", ""),
        subresource=target.get("subresource", ""),
        name="/".join(filter(None, [target.get("namespace"), target.get("name")])),
        path=event["requestURI"].partition("?")[0],
        code=event.get("responseStatus", {}).get("code"),
    )
