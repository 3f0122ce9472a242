"""What moto does not keep: pending events, and the state that the behaviours add."""

import heapq
import itertools
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rig.aws import backend


@dataclass
class Delays:
    """Seconds that things take. math.inf means until `settle`."""

    eni_release: float = 1
    instance_termination: float = 1
    cluster_deletion: float = 1
    node_group_deletion: float = 1
    # None follows the load balancer's own setting.
    draining: float | None = None


class Schedule:
    """Events happen at the first call after their time, which no caller can tell from on time."""

    def __init__(self) -> None:
        self._pending: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._running_at: float | None = None

    def later(self, seconds: float, event: Callable[[], object]) -> None:
        start = time.monotonic() if self._running_at is None else self._running_at
        heapq.heappush(self._pending, (start + seconds, next(self._order), event))

    def catch_up(self, everything: bool = False) -> None:
        # An event may itself make calls.
        if self._running_at is not None:
            return
        until = math.inf if everything else time.monotonic()
        try:
            while self._pending and self._pending[0][0] <= until:
                self._running_at, _, event = heapq.heappop(self._pending)
                event()
        finally:
            self._running_at = None


@dataclass
class Session:
    role_arn: str
    name: str
    secret_key: str
    expires: float


@dataclass
class World:
    lock: threading.RLock = field(default_factory=threading.RLock)
    delays: Delays = field(default_factory=Delays)
    schedule: Schedule = field(default_factory=Schedule)
    policy: dict[str, Any] | None = None
    simulated_regions: set[str] | None = None
    role_lifetime: float | None = None
    sessions: dict[str, Session] = field(default_factory=dict)
    regions: dict[str, "Region"] = field(default_factory=dict)

    def region(self, name: str) -> "Region":
        if name not in self.regions:
            self.regions[name] = Region(name, self)
        return self.regions[name]


class Region:
    def __init__(self, name: str, world: World) -> None:
        self.name = name
        self.world = world
        self.delays = world.delays
        self.later = world.schedule.later
        # Fields laid over moto's description of a resource: first the behaviours', then a test's.
        self.added: defaultdict[Any, dict[str, Any]] = defaultdict(dict)
        self.shown: defaultdict[Any, dict[str, Any]] = defaultdict(dict)
        # ENI IDs by the load balancer or cluster that owns them.
        self.owned_interfaces: dict[Any, list[str]] = {}
        self.hidden_instances: set[str] = set()
        self.hidden_volumes: set[str] = set()
        # Still shutting down, and already described without their network.
        self.unplaced_instances: set[str] = set()
        self.connect_endpoints: dict[str, dict[str, Any]] = {}
        self.balancer_descriptions: dict[str, dict[str, Any]] = {}
        self.targets: defaultdict[str, dict[tuple[str, int], dict[str, str]]] = defaultdict(dict)
        self.classic_draining: defaultdict[str, set[str]] = defaultdict(set)
        self.nodes: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
        self.addons: defaultdict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        self.access_entries: defaultdict[str, dict[str, dict[str, Any]]] = defaultdict(dict)

    @property
    def ec2(self) -> Any:
        return backend.models("ec2", self.name)

    @property
    def elbv2(self) -> Any:
        return backend.models("elbv2", self.name)

    @property
    def elb(self) -> Any:
        return backend.models("elb", self.name)

    @property
    def eks(self) -> Any:
        return backend.models("eks", self.name)

    def overlay(self, key: Any, description: dict[str, Any]) -> dict[str, Any]:
        return merged(merged(description, self.added.get(key, {})), self.shown.get(key, {}))


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merges nested structures too. A value of None removes the field."""
    result = dict(base)
    for name, value in changes.items():
        both_nested = isinstance(value, dict) and isinstance(base.get(name), dict)
        result[name] = merged(base[name], value) if both_nested else value
    return {name: value for name, value in result.items() if value is not None}
