"""The local AWS as a test sees it, and the path of a call through it."""

import json
import random
import ssl
import threading
import time
import traceback
import uuid
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, Self

from rig.aws import backend, behaviour, clients, inventory, wire
from rig.aws.behaviour import identity
from rig.aws.calls import AwsError, Call, NoAnswer
from rig.aws.faults import Faults, StaleListing
from rig.aws.paging import Pager, Shaping, listing_of
from rig.aws.seed import Seed
from rig.aws.server import Server
from rig.aws.wire import HttpReply, HttpRequest
from rig.aws.world import World, merged
from rig.environment import REGION, SECRET_KEY

_moto_in_use = threading.Lock()


class LocalAws:
    """An empty account, served on loopback until closed. moto allows one to a process."""

    def __init__(self, region: str = REGION) -> None:
        if not _moto_in_use.acquire(blocking=False):
            raise RuntimeError("another LocalAws is open in this process")
        backend.reset()
        self.region = region
        self.calls: list[Call] = []
        self.latency = 0.0
        # These three shape the helpers' listings only.
        self.page_size: int | None = None
        self.empty_pages = False
        self._order: random.Random | None = None
        self._replies: dict[str, HttpReply] | None = None

        self._closing = threading.Event()
        self._world = World()
        self._pager = Pager()
        self._clients: dict[tuple[str, str], Any] = {}
        self.delays = self._world.delays
        self.faults = Faults(self._closing)
        self.seed = Seed(self.client, lambda: self._world.region(self.region), self._world.lock)
        self._servers = [Server(self._answer_caller)]
        self.url = self._servers[0].url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._world.lock:
            self._closing.set()
        for server in self._servers:
            server.close()
        _moto_in_use.release()

    def serve_tls(self, context: ssl.SSLContext) -> str:
        """Serves the same account over HTTPS as well, and returns that URL."""
        self._servers.append(Server(self._answer_caller, context))
        return self._servers[-1].url

    # The test's own view

    def client(self, service: str, region: str | None = None) -> Any:
        """A boto3 client that no fault, policy or delay touches, and that is not logged."""
        key = service, region or self.region
        if key not in self._clients:
            self._clients[key] = clients.in_process(*key, self._answer_test)
        return self._clients[key]

    @property
    def ec2(self) -> Any:
        return self.client("ec2")

    @property
    def elbv2(self) -> Any:
        return self.client("elbv2")

    @property
    def elb(self) -> Any:
        return self.client("elb")

    @property
    def eks(self) -> Any:
        return self.client("eks")

    def exists(self, resource: str) -> bool:
        with self._world.lock:
            self._world.schedule.catch_up()
            return inventory.exists(self._world.region(self.region), resource)

    def eni_ids(self, vpc: str | None = None) -> list[str]:
        with self._world.lock:
            self._world.schedule.catch_up()
            interfaces = self._world.region(self.region).ec2.enis.values()
            return [eni.id for eni in interfaces if vpc in (None, eni.vpc_id)]

    def helper_calls(self, action: str = "*") -> list[Call]:
        return [call for call in self.calls if call.by_helper and fnmatchcase(call.action, action)]

    def helper_actions(self) -> list[str]:
        return [call.action for call in self.helper_calls()]

    def helper_changes(self) -> list[Call]:
        return [call for call in self.helper_calls() if call.changing]

    def secret_key(self, access_key: str) -> str:
        session = self._world.sessions.get(access_key)
        return session.secret_key if session else SECRET_KEY

    # Settings

    @property
    def role_lifetime(self) -> float | None:
        """Overrides the DurationSeconds of AssumeRole."""
        return self._world.role_lifetime

    @role_lifetime.setter
    def role_lifetime(self, seconds: float | None) -> None:
        self._world.role_lifetime = seconds

    def enforce_policy(self, policy: dict[str, Any] | str | None) -> None:
        self._world.policy = json.loads(policy) if isinstance(policy, str) else policy

    def simulate_region_lock(self, *allowed: str) -> None:
        """IAM's simulator then meets a service control policy that denies all other regions."""
        self._world.simulated_regions = set(allowed)

    def shuffle(self, seed: int) -> None:
        self._order = random.Random(seed)

    def freeze(self) -> None:
        """From now on a repeated call gets its first answer, so a benchmark does not time moto."""
        self._replies = {}

    def later(self, seconds: float, event: Callable[[], object]) -> None:
        with self._world.lock:
            self._world.schedule.later(seconds, event)

    def settle(self) -> None:
        """Everything that is pending happens now."""
        with self._world.lock:
            self._world.schedule.catch_up(everything=True)

    def show_cluster(self, name: str, /, **fields: Any) -> None:
        self._show(("cluster", name), fields)

    def show_node_group(self, cluster: str, name: str, /, **fields: Any) -> None:
        self._show(("nodegroup", cluster, name), fields)

    def show_addon(self, cluster: str, name: str, /, **fields: Any) -> None:
        self._show(("addon", cluster, name), fields)

    def _show(self, key: tuple[str, ...], fields: dict[str, Any]) -> None:
        with self._world.lock:
            shown = self._world.region(self.region).shown
            shown[key] = merged(shown[key], fields) | {k: v for k, v in fields.items() if v is None}

    # The path of a call

    def _answer_test(self, http: HttpRequest) -> HttpReply:
        call = wire.decode(http)
        try:
            return self._serve(call, http)
        except AwsError as error:
            return wire.encode_error(call, error)

    def _answer_caller(self, http: HttpRequest) -> HttpReply:
        call = wire.decode(http)
        self.calls.append(call)
        time.sleep(self.latency)
        try:
            identity.authorize(self._world, call)
            self.faults.run_before(call)
            reply = self._serve_or_repeat(call, http)
        except StaleListing:
            reply = wire.encode(call, {})
        except NoAnswer:
            raise
        except Exception as problem:
            error = problem if isinstance(problem, AwsError) else _own_failure(problem)
            call.error = error.code
            reply = wire.encode_error(call, error)
        call.status = reply.status
        self.faults.run_after(call)
        return replace(reply, headers=reply.headers | {"x-amzn-RequestId": str(uuid.uuid4())})

    def _serve_or_repeat(self, call: Call, http: HttpRequest) -> HttpReply:
        if self._replies is None:
            return self._serve(call, http)
        question = repr((call.region, call.service, call.operation, call.params, call.cbor))
        with self._world.lock:
            if question not in self._replies:
                self._replies[question] = self._serve(call, http)
            return self._replies[question]

    def _serve(self, call: Call, http: HttpRequest) -> HttpReply:
        with self._world.lock:
            if self._closing.is_set():
                raise NoAnswer
            self._world.schedule.catch_up()
            exchange = behaviour.Exchange(call, self._world.region(call.region))
            handler = behaviour.handler_for(call)
            if listing := listing_of(call):
                awkward = Shaping(self.page_size, self.empty_pages, self._order)
                shaping = awkward if call.by_helper else Shaping()
                everything = partial(handler or behaviour.Exchange.moto, exchange)
                return wire.encode(call, self._pager.page(call, listing, shaping, everything))
            if handler:
                return wire.encode(call, handler(exchange) or {})
            return backend.forward(call, http)


def _own_failure(problem: Exception) -> AwsError:
    """Not a 5xx, which the caller would retry for minutes instead of showing."""
    traceback.print_exception(problem)
    return AwsError("LocalAwsFailure", repr(problem))
