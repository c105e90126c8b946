"""An ensemble of zabd processes."""

import json
import os
import re
import secrets
import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .client import Curl, KeepAlive, NoReply
from .ports import Ports
from .process import Process
from .tls import Authority, ClientTls
from .waiting import wait_until

BIN = Path(os.environ.get("ZABD_BIN", Path(__file__).parents[3] / "build/bin")).resolve()

_SANITIZER_REPORT = re.compile(r"^.*(?:(?:ERROR|WARNING): \w+Sanitizer|: runtime error: ).*$", re.M)


class Member(Process):
    """One zabd. Changes to `config` take effect when it next starts or reloads."""

    def __init__(self, id: int, directory: Path, ports: Ports, peer_address: str,
                 config: dict[str, Any], tls: ClientTls | None = None) -> None:
        self.id = id
        self.tls = tls
        self.port = ports.reserve()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self.zookeeper_port = ports.reserve()
        self.zookeeper_address = f"127.0.0.1:{self.zookeeper_port}"
        self.peer_address = peer_address
        self.data_dir = directory / f"{id}.data"
        self.config_file = directory / f"{id}.yaml"
        listen = {"http": self.address, "zookeeper": self.zookeeper_address}
        self.config: dict[str, Any] = {
            "id": id, "data_dir": str(self.data_dir), "listen": listen, **config}
        self.http = KeepAlive(self.port, tls=tls)
        self.curl = Curl(self.port, tls)
        super().__init__([BIN / "zabd", "--config", self.config_file], directory / f"{id}.log")

    def __repr__(self) -> str:
        return f"member {self.id}"

    def write_config(self) -> None:
        self.config_file.write_text(json.dumps(self.config, indent=2))  # JSON is YAML too.

    def spawn(self) -> None:
        self.write_config()
        super().spawn()

    def reload(self) -> bool:
        """Sends SIGHUP with `config` as it is now, and returns whether the member took it."""
        self.write_config()
        seen = len(self.log())
        self.send_signal(signal.SIGHUP)
        verdict = wait_until(lambda: re.search("reloaded|cannot reload", self.log()[seen:]),
                             f"{self} has reloaded")
        return verdict[0] == "reloaded"

    def start(self) -> None:
        """Returns once it answers, which it does with or without a quorum."""
        self.spawn()
        self.wait_listening()

    def wipe(self) -> None:
        assert not self.started, f"{self} is still running"
        shutil.rmtree(self.data_dir)

    def admin(self) -> dict[str, str]:
        """The header that makes a request to this member an administrator's."""
        token = Path(self.config.get("admin_token_file", self.data_dir / "admin.token"))
        return {"Authorization": f"Bearer {token.read_text().strip()}"}

    def status(self) -> Any:
        return self.http.get("/v1/status").expect(200).json

    def wait_listening(self) -> None:
        wait_until(lambda: self._says_yes("/healthz"), f"{self} listens")

    def wait_ready(self) -> None:
        wait_until(lambda: self._says_yes("/readyz"), f"{self} is ready")

    def check(self) -> None:
        """Fails if it has crashed or a sanitizer has spoken."""
        self.check_alive()
        report = _SANITIZER_REPORT.search(self.log())
        assert not report, f"{self}: {report[0]}"

    def _says_yes(self, target: str) -> bool:
        self.check_alive()
        try:
            return self.http.get(target).status == 200
        except NoReply:
            return False


class Ensemble:
    """Members numbered from 1, voters first, with their files in `directory`.

    `config` holds further keys for every member's configuration. A lone member opens a peer port
    only if it is `joinable`. With `tls`, certificates come from `authority`, and the members' own
    clients show one for CN=harness. Nothing runs until start().
    """

    def __init__(self, directory: Path, voters: int = 3, *, observers: int = 0,
                 protocol: str = "zab", peer_host: str = "127.0.0.1", joinable: bool = False,
                 tls: bool = False, **config: Any) -> None:
        self.directory = directory
        self.secret_file = directory / "secret"
        self.secret_file.touch(0o600)
        self.secret_file.write_text(secrets.token_hex(32))
        self._ports = Ports()
        self._peer_host = peer_host
        self.tls: ClientTls | None = None
        if tls:
            self.authority = Authority(directory)
            self.tls = self.authority.client("/CN=harness")
            own = self.authority.issue("/CN=member")
            config["tls"] = {"certificate": str(own.certificate), "key": str(own.key),
                             "client_ca": str(self.authority.certificate)}
        self._config = config = {"protocol": protocol, **config}
        addresses = {id: self.spare_address() for id in range(1, voters + observers + 1)}
        if len(addresses) > 1 or joinable:
            members = [{"id": id, "address": address,
                        "role": "voter" if id <= voters else "observer"}
                       for id, address in addresses.items()]
            config = {"secret_file": str(self.secret_file), "members": members, **config}
        self.members = [Member(id, directory, self._ports, address, config, self.tls)
                        for id, address in addresses.items()]
        self._outsiders: list[Member] = []

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __getitem__(self, id: int) -> Member:
        return {member.id: member for member in self}[id]

    def spare_address(self) -> str:
        host = f"[{self._peer_host}]" if ":" in self._peer_host else self._peer_host
        return f"{host}:{self._ports.reserve(self._peer_host)}"

    def joiner(self, id: int, contact: Member) -> Member:
        """Prepares a member that knows only `contact`. It is an outsider until enrolled."""
        directory = self.directory / f"joiner-{len(self.everyone())}"
        directory.mkdir()
        config = {"secret_file": str(self.secret_file), "join": contact.peer_address}
        member = Member(id, directory, self._ports, self.spare_address(), config | self._config,
                        self.tls)
        self._outsiders.append(member)
        return member

    def enrol(self, member: Member) -> None:
        """Counts it among the members from now on. The running ensemble is not told."""
        self._outsiders.remove(member)
        self.members.append(member)

    def disown(self, member: Member) -> None:
        """The reverse of enrol()."""
        self.members.remove(member)
        self._outsiders.append(member)

    def everyone(self) -> list[Member]:
        return self.members + self._outsiders

    def awake(self) -> list[Member]:
        return [member for member in self if member.started and not member.paused]

    def start(self) -> None:
        """Starts the members that are down, and returns once all have a leader."""
        down = [member for member in self if not member.started]
        for member in down:
            member.spawn()
        for member in down:
            member.wait_listening()
        self.leader()

    def kill(self) -> None:
        """Sends SIGKILL to all before waiting for any, as a power cut would."""
        up = [member for member in self if member.started]
        for member in up:
            member.send_signal(signal.SIGKILL)
        for member in up:
            member.wait()

    def replace_leader(self) -> None:
        """Kills the leader, and starts it again once the others have elected one."""
        self.leader().kill()
        self.leader()
        self.start()

    def leader(self) -> Member:
        """Waits until all members that are awake are ready under one of them, and returns it."""
        return wait_until(self._agreed_leader, "the members agree on a leader")

    def followers(self) -> list[Member]:
        """The members that are awake and do not lead, observers last."""
        leader = self.leader()
        return [member for member in self.awake() if member is not leader]

    def check(self) -> None:
        for member in self.everyone():
            member.check()

    def close(self) -> None:
        """Stops every member, then fails if any had crashed or did not stop cleanly."""
        with ExitStack() as steps:
            steps.callback(self.check)
            steps.callback(self._ports.close)
            for member in self.everyone():
                steps.callback(member.http.close)
                if member.started:
                    steps.callback(member.terminate)

    def _agreed_leader(self) -> Member | None:
        for member in self:
            member.check_alive()
        statuses = {member: member.status() for member in self.awake()}
        for member, status in statuses.items():
            if status["role"] == "leader" and all(
                    other["ready"] and other["leader"] == member.id for other in statuses.values()):
                return member
        return None
