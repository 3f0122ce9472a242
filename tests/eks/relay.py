"""The network between a helper and the API server, which a test can slow, block or cut."""

import contextlib
import enum
import math
import select
import socket
import socketserver
import threading
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

SLOW_SECONDS = 0.3


class Link(enum.Enum):
    UP = enum.auto()
    SLOW = enum.auto()
    # As a firewall that drops packets.
    HANGING = enum.auto()
    DOWN = enum.auto()


@dataclass
class Connection:
    opened: float = field(default_factory=time.monotonic)
    closed: float = math.inf


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_url: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = ("127.0.0.1", urlsplit(upstream_url).port)
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.link = Link.UP
        self.connections: list[Connection] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.link = Link.DOWN
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        connection = Connection()
        self.server.connections.append(connection)
        with contextlib.suppress(OSError), socket.create_connection(self.server.upstream) as server:
            self._forward(self.request, server)
        connection.closed = time.monotonic()

    def _forward(self, client: socket.socket, server: socket.socket) -> None:
        while self.server.link is not Link.DOWN:
            for source in select.select([client, server], [], [], 0.05)[0]:
                if not (chunk := source.recv(65536)):
                    return
                if self.server.link is Link.SLOW and source is client:
                    time.sleep(SLOW_SECONDS)
                if self.server.link is not Link.HANGING:
                    (server if source is client else client).sendall(chunk)
