"""The Load Balancer Controller's admission webhook."""

import base64
import json
from collections.abc import Callable

from rig.aws.calls import NoAnswer
from rig.aws.server import Server
from rig.aws.wire import HttpReply, HttpRequest
from rig.certificates import Authority


class Webhook:
    """It allows everything while the controller has pods, and otherwise does not answer."""

    def __init__(self, has_pods: Callable[[], bool]) -> None:
        authority = Authority()
        self._has_pods = has_pods
        self._server = Server(self._review, authority.server_context())
        self.client_config = {
            "url": self._server.url,
            "caBundle": base64.b64encode(authority.pem).decode(),
        }

    def close(self) -> None:
        self._server.close()

    def _review(self, request: HttpRequest) -> HttpReply:
        if not self._has_pods():
            raise NoAnswer
        review = json.loads(request.body)
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": True}
        return HttpReply(200, {"Content-Type": "application/json"}, json.dumps(review).encode())
