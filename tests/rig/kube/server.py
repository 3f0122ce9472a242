"""A real kube-apiserver and etcd on loopback."""

import base64
import json
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

import requests

from rig import tools
from rig.certificates import Authority
from rig.kube import audit
from rig.kube.api import Api, ApiError
from rig.kube.authenticator import USER, Authenticator
from rig.kube.ports import free_ports
from rig.waiting import eventually

# Only a name in tokens and documents. Nothing requests it.
ISSUER = "https://oidc.eks.ap-northeast-2.amazonaws.com/id/0123456789ABCDEF0123456789ABCDEF"
START_ATTEMPTS = 3


class ExitedError(Exception):
    pass


class KubeServer:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.audit_log = directory / "audit.log"
        self.admin_token, self.user_token = secrets.token_hex(), secrets.token_hex()
        self._authority = Authority()
        self.ca = base64.b64encode(self._authority.pem).decode()
        self.ca_file = self._write("ca.crt", self._authority.pem)

    def __enter__(self) -> "KubeServer":
        # Another process can take a free port before the servers bind it.
        for _ in range(START_ATTEMPTS - 1):
            try:
                return self._start()
            except ExitedError:
                continue
        return self._start()

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def garbage_collector(self) -> AbstractContextManager[None]:
        return self.controllers("garbage-collector-controller")

    @contextmanager
    def controllers(self, *names: str) -> Iterator[None]:
        """Runs these of kube-controller-manager's controllers."""
        flags = {
            "kubeconfig": self.admin_kubeconfig,
            "controllers": ",".join(names),
            "leader-elect": "false",
            "secure-port": 0,
        }
        with self._process("kube-controller-manager", flags):
            yield

    def _start(self) -> "KubeServer":
        port, etcd_port, peer_port = free_ports(3)
        self.url = f"https://127.0.0.1:{port}"
        self.admin_kubeconfig = self._write(
            "admin.kubeconfig", kubeconfig(self.url, self.ca, self.admin_token)
        )
        with ExitStack() as running:
            self.authenticator = running.enter_context(closing(Authenticator()))
            commands = {
                "etcd": self._etcd_flags(etcd_port, peer_port),
                "kube-apiserver": self._api_server_flags(port, etcd_port),
            }
            processes = {
                name: running.enter_context(self._process(name, flags))
                for name, flags in commands.items()
            }
            api = Api(self.url, self.ca_file, self.admin_token)
            running.callback(api.close)
            eventually(lambda: self._ready(api, processes), "kube-apiserver", timeout=240)
            self._running = running.pop_all()
        return self

    def _ready(self, api: Api, processes: dict[str, subprocess.Popen]) -> bool:
        for name, process in processes.items():
            if process.poll() is not None:
                raise ExitedError((self.directory / f"{name}.log").read_text()[-2000:])
        try:
            return api.call("GET", "/readyz").ok and bool(api.get("Namespace", "default"))
        except (ApiError, requests.RequestException):
            return False

    def _etcd_flags(self, port: int, peer_port: int) -> dict:
        clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{peer_port}"
        return {
            "data-dir": self.directory / f"etcd-{port}",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": "true",
        }

    def _api_server_flags(self, port: int, etcd_port: int) -> dict:
        identity = self._write("server.pem", self._authority.server_pem())
        tokens = f"{self.admin_token},admin,1,system:masters\n{self.user_token},{USER},2\n"
        webhook = kubeconfig(self.authenticator.url, None, None)
        return {
            "etcd-servers": f"http://127.0.0.1:{etcd_port}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "172.20.0.0/16",
            "tls-cert-file": identity,
            "tls-private-key-file": identity,
            "service-account-issuer": ISSUER,
            "service-account-key-file": identity,
            "service-account-signing-key-file": identity,
            "authorization-mode": "RBAC",
            "token-auth-file": self._write("tokens.csv", tokens.encode()),
            "authentication-token-webhook-config-file": self._write("webhook.json", webhook),
            "authentication-token-webhook-version": "v1",
            "authentication-token-webhook-cache-ttl": "0s",
            "audit-policy-file": self._write("audit.json", json.dumps(audit.POLICY).encode()),
            "audit-log-path": self.audit_log,
            "enable-priority-and-fairness": "false",
        }

    @contextmanager
    def _process(self, name: str, flags: dict) -> Iterator[subprocess.Popen]:
        command = [tools.path(name), *(f"--{flag}={value}" for flag, value in flags.items())]
        with (
            (self.directory / f"{name}.log").open("w") as log,
            subprocess.Popen(command, env={}, stdout=log, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def _write(self, name: str, content: bytes) -> Path:
        path = self.directory / name
        path.write_bytes(content)
        return path


def kubeconfig(server: str, ca: str | None, token: str | None) -> bytes:
    cluster = {"server": server} | ({"certificate-authority-data": ca} if ca else {})
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token} if token else {}}],
    }
    return json.dumps(config).encode()
