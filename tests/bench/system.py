"""What the workloads need of a system under test: three members on loopback."""

import asyncio
import http.client
import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Ports, Process, wait_until
from harness.tls import Authority

LOOPBACK = "127.0.0.1"
IDS = (1, 2, 3)


class Certificate:
    """The one that all members show, and what a client needs to trust it."""

    def __init__(self, directory: Path) -> None:
        authority = Authority(directory)
        identity = authority.issue("/CN=bench")
        self.file, self.key_file = identity.certificate, identity.key
        self.ca_file, self.trust = authority.certificate, authority.client().context()


@dataclass(frozen=True)
class Call:
    """An HTTP request, and some text that the right reply contains."""

    method: str
    target: str
    body: str = ""
    expected: str = ""


@dataclass(frozen=True)
class Server:
    process: Process
    data_dir: Path
    certificate: Certificate | None
    http_port: int = 0
    zookeeper_port: int = 0

    @property
    def url(self) -> str:
        return f"http{'s' if self.certificate else ''}://{LOOPBACK}:{self.http_port}"

    async def connect(self, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        trust = self.certificate.trust if self.certificate else None
        return await asyncio.open_connection(LOOPBACK, port, ssl=trust)

    def fetch(self, call: Call, timeout: float = 120) -> bytes:
        """The body of the reply, which must be a success."""
        connection = http.client.HTTPConnection(LOOPBACK, self.http_port, timeout)
        if self.certificate:
            connection = http.client.HTTPSConnection(LOOPBACK, self.http_port, timeout=timeout,
                                                     context=self.certificate.trust)
        with closing(connection):
            connection.request(call.method, call.target, call.body or None)
            reply = connection.getresponse()
            body = reply.read()
        assert reply.status // 100 == 2 and call.expected.encode() in body, (
            f"wrong reply to {call.method} {call.target}: {reply.status} {body[:300]!r}")
        return body

    def ask(self, call: Call, timeout: float = 120) -> Any:
        return json.loads(self.fetch(call, timeout))


class System(ABC):
    servers: Sequence[Server]
    tls = False
    needs_warm_up = False

    def __init__(self, directory: Path) -> None:
        """Prepares to run in `directory`, and starts nothing."""
        self.directory = directory
        self.ports = Ports()
        self.certificate = Certificate(directory) if self.tls else None
        self._prepared: set[str] = set()

    @classmethod
    @abstractmethod
    def version(cls) -> str:
        """Its name and version."""

    @abstractmethod
    def agreed_leader(self) -> Server | None:
        """Asks each member once. May fail like a connection to one that is not listening yet."""

    def leader(self) -> Server:
        """Waits until all three agree."""
        def look() -> Server | None:
            self.check_alive()
            with suppress(OSError, http.client.HTTPException):
                return self.agreed_leader()
            return None

        return wait_until(look, "the members agree on a leader", 300)

    def follower(self) -> Server:
        leader = self.leader()
        return next(server for server in self.servers if server is not leader)

    def lacks(self, preparation: str) -> bool:
        """True only the first time, for what several workloads on one ensemble need."""
        missing = preparation not in self._prepared
        self._prepared.add(preparation)
        return missing

    def check_alive(self) -> None:
        for server in self.servers:
            server.process.check_alive()

    def start(self) -> None:
        """Starts the members that are down, and waits for a leader."""
        for server in self.servers:
            if not server.process.started:
                server.process.spawn()
        self.leader()

    def kill(self) -> None:
        for server in self.servers:
            with suppress(AssertionError):  # It is down already.
                server.process.kill()

    def close(self) -> None:
        """Stops all members and removes their data. Their logs stay."""
        self.kill()
        self.ports.close()
        for server in self.servers:
            shutil.rmtree(server.data_dir, ignore_errors=True)


class ZooKeeperSystem(System):
    """Speaks ZooKeeper's protocol."""


@dataclass(frozen=True)
class Contender:
    acquire: Call
    release: Call


@dataclass(frozen=True)
class Change:
    write: Call
    sign: str


@dataclass(frozen=True)
class WayToWatch:
    name: str
    watch: Call
    changes: list[Change]


@dataclass(frozen=True)
class SessionCalls:
    """SESSION in the last two stands for the field `id_field` of the reply to the first."""

    open: Call
    id_field: str
    renew: Call
    close: Call


@dataclass(frozen=True)
class Tool:
    """A command-line client, aimed at one member, and its arguments for each job."""

    command: Sequence[str | Path]
    get: Sequence[str]
    put: Sequence[str]
    lock: Sequence[str]
    export: Sequence[str]
    backup: Sequence[str]


class HttpSystem(System):
    """Offers keys, locks, watches and sessions over HTTP/JSON, and has a command-line client.

    Keys are paths with a leading slash, and neither they nor values need escaping.
    """

    @abstractmethod
    def put(self, key: str, value: str) -> Call:
        """Creates or sets it, and creates any missing parents."""

    @abstractmethod
    def get(self, key: str, value: str) -> Call:
        """A linearizable read, which must find `value`."""

    @abstractmethod
    def delete(self, key: str) -> Call:
        """Of a key that exists."""

    @abstractmethod
    def children(self, key: str) -> Call:
        """A linearizable listing."""

    @abstractmethod
    def count_children(self, listing: Any) -> int:
        """In the reply to `children`."""

    @abstractmethod
    def transaction(self, values: Mapping[str, str]) -> Call:
        """Puts them all at once, where the command-line client sees them."""

    @abstractmethod
    def register(self, service: str, instance: str, description: str) -> Call:
        """For an hour."""

    @abstractmethod
    def look_up(self, service: str, instance: str) -> Call:
        """Lists all instances, among which that one must be."""

    @abstractmethod
    def new_contender(self) -> Contender:
        """For the one lock, with a session of its own that needs no keep-alive for an hour."""

    @abstractmethod
    def ways_to_watch(self, values: Sequence[str]) -> list[WayToWatch]:
        """Each way to follow one key while it is set to each of `values`."""

    @abstractmethod
    def session_calls(self, ttl_seconds: int) -> SessionCalls:
        """How to open a session, keep it alive and close it."""

    @abstractmethod
    def tool(self, server: Server) -> Tool:
        """With the right to take a backup."""

    @abstractmethod
    def restore_command(self, backup: Path, server: Server) -> Sequence[str | Path]:
        """Makes the data directory of `server`, which is missing."""
