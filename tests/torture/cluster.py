"""The five members, and what an operator does to bring them back to health."""

import json
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from harness import BIN, NoReply, Process, Reply, wait_until

from .history import Violation
from .http_connection import HTTP_PORT, HttpConnection
from .network import Network, host
from .zookeeper_session import ZOOKEEPER_PORT

T = TypeVar("T")

IDS = (1, 2, 3, 4, 5)
# Only a failure waits this long, and TCP backs off for many seconds after heavy loss.
PATIENCE = 60.0


def peer_address(id: int) -> str:
    return f"{host(id)}:2888"


class Member(Process):
    def __init__(self, id: int, directory: Path, network: Network, protocol: str) -> None:
        self.id = id
        self.leaving = False  # Its removal was asked for, so it may exit with status 0.
        self._data_dir = directory / f"{id}.data"
        self._config_file = directory / f"{id}.yaml"
        self._config = {
            "id": id, "protocol": protocol, "data_dir": self._data_dir.name,
            "secret_file": "secret", "admin_token_file": "admin.token", "allow_anonymous": True,
            "listen": {"http": f"{host(id)}:{HTTP_PORT}",
                       "zookeeper": f"{host(id)}:{ZOOKEEPER_PORT}"},
            "request_timeout": "2s",
            # Those that keep no log bring others up to date by snapshot.
            "retained_log": "0" if id % 2 else "128MiB"}
        self._configure(members=[{"id": id, "address": peer_address(id)} for id in IDS])
        super().__init__([*network.enter(id), BIN / "zabd", "--config", self._config_file],
                         directory / f"{id}.log")

    def __repr__(self) -> str:
        return f"member {self.id}"

    def check_alive(self) -> None:
        if not (self.leaving and self.started and self._current().poll() == 0):
            super().check_alive()

    def wipe(self, contact: "Member | None") -> None:
        """With a `contact`, it will join through that member. Otherwise its file stays."""
        shutil.rmtree(self._data_dir)
        if contact:
            self._configure(join=peer_address(contact.id))

    def _configure(self, **peers: object) -> None:
        self._config_file.write_text(json.dumps(self._config | peers))


class Cluster:
    def __init__(self, directory: Path, protocol: str) -> None:
        self.network = Network(directory, IDS)
        self._token = secrets.token_hex(32)
        for name, text in ("secret", secrets.token_hex(32)), ("admin.token", self._token):
            (directory / name).touch(0o600)
            (directory / name).write_text(text)
        self.members = [Member(id, directory, self.network, protocol) for id in IDS]

    def ask(self, member: Member, method: str, target: str, body: object = None) -> Reply | None:
        """Sends one request as the administrator. None if no answer comes."""
        connection = HttpConnection(member.id, self._token, PATIENCE)
        try:
            return connection.request(method, target, None if body is None else json.dumps(body))
        except NoReply:
            return None
        finally:
            connection.close()

    def enrol(self, member: Member, through: Member, role: str) -> Reply | None:
        return self.ask(through, "POST", "/v1/members",
                        {"id": member.id, "address": peer_address(member.id), "role": role})

    def remove(self, member: Member, through: Member) -> Reply | None:
        return self.ask(through, "DELETE", f"/v1/members/{member.id}")

    def wait(self, condition: Callable[[], T | None], what: str) -> T:
        def check() -> T | None:
            for member in self.members:
                member.check_alive()
            return condition()

        return wait_until(check, what, PATIENCE, interval=0.1)

    def insist(self, request: Callable[[], Reply | None], what: str, *statuses: int) -> None:
        self.wait(lambda: (reply := request()) and reply.status in statuses, what)

    def revive(self) -> None:
        """Ends every cut, pause and outage."""
        self.network.heal()
        for member in self.members:
            if member.paused:
                member.resume()
            if not member.started:
                member.spawn()

    def healthy_leader(self) -> Member:
        """Waits until all five are voters that follow one leader, in the view of each."""
        try:
            return self.wait(self._agreed_leader, "five voters follow one leader")
        except TimeoutError as error:
            raise Violation(str(error), *(self._get(member, "/v1/status")
                                          for member in self.members)) from None

    def final_trees(self) -> dict[int, dict[str, object]]:
        return self.wait(self._trees_at_one_zxid, "all members are at one zxid")

    def _get(self, member: Member, target: str) -> Any:
        reply = self.ask(member, "GET", target)
        return reply.json if reply and reply.status == 200 else None

    def _agreed_leader(self) -> Member | None:
        leaders = set()
        for member in self.members:
            status = self._get(member, "/v1/status")
            if not (status and status["ready"] and status["voter"]):
                return None
            leaders.add(status["leader"])
        # The read brings each up to date with any change of the roster.
        for member in self.members:
            roster = self._get(member, "/v1/nodes/") and self._get(member, "/v1/members")
            if not roster or sum(entry["voter"] for entry in roster["members"]) != len(IDS):
                return None
        return next((member for member in self.members if leaders == {member.id}), None)

    def _trees_at_one_zxid(self) -> dict[int, dict[str, object]] | None:
        trees, zxids = {}, set()
        for member in self.members:
            reply = self.ask(member, "GET", "/v1/nodes/?recursive&consistency=local")
            if not reply:
                return None
            trees[member.id] = {node["path"]: node for node in reply.expect(200).json["nodes"]}
            zxids.add(reply.headers["x-zabd-zxid"])
        return trees if len(zxids) == 1 else None
