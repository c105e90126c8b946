"""zabd, with its default settings."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import BIN, Ensemble, Member
from system import (Call, Change, Contender, HttpSystem, Server, SessionCalls, Tool, WayToWatch,
                    ZooKeeperSystem)

ZABCTL = BIN / "zabctl"
STATUS = Call("GET", "/v1/status")


class Zabd(HttpSystem, ZooKeeperSystem):
    protocol = "zab"

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.ensemble = Ensemble(directory, 3, protocol=self.protocol)
        for member in self.ensemble:
            if self.certificate:
                member.config["tls"] = {"certificate": str(self.certificate.file),
                                        "key": str(self.certificate.key_file)}
        self.servers = [
            Server(member, member.data_dir, self.certificate, member.port, member.zookeeper_port)
            for member in self.ensemble]

    @classmethod
    def version(cls) -> str:
        return subprocess.check_output([BIN / "zabd", "--version"], text=True).strip()

    def agreed_leader(self) -> Server | None:
        statuses = [server.ask(STATUS, timeout=2) for server in self.servers]
        leaders = {status["ready"] and status["leader"] for status in statuses}
        leader = leaders.pop()
        return self.servers[leader - 1] if leader and not leaders else None

    def epoch(self) -> int:
        return int(self.leader().ask(STATUS)["epoch"])

    def close(self) -> None:
        super().close()
        self.ensemble.close()

    def put(self, key: str, value: str) -> Call:
        return Call("PUT", f"/v1/nodes{key}", value)

    def get(self, key: str, value: str) -> Call:
        return Call("GET", f"/v1/nodes{key}", expected=f'"data":"{value}"')

    def delete(self, key: str) -> Call:
        return Call("DELETE", f"/v1/nodes{key}")

    def children(self, key: str) -> Call:
        return Call("GET", f"/v1/nodes{key}?children")

    def count_children(self, listing: Any) -> int:
        return len(listing["children"])

    def transaction(self, values: Mapping[str, str]) -> Call:
        ops = [{"op": "put", "path": key, "data": value} for key, value in values.items()]
        return Call("POST", "/v1/txn", json.dumps({"ops": ops}), f'"{ops[-1]["path"]}"')

    def register(self, service: str, instance: str, description: str) -> Call:
        return Call("PUT", f"/v1/services/{service}/{instance}?ttl=1h", description, instance)

    def look_up(self, service: str, instance: str) -> Call:
        return Call("GET", f"/v1/services/{service}", expected=instance)

    def new_contender(self) -> Contender:
        session = self.servers[0].ask(self.session_calls(3600).open)["session"]
        lock = f"/v1/locks/bench?session={session}"
        return Contender(Call("POST", f"{lock}&wait=30s", expected='"token"'), Call("DELETE", lock))

    def ways_to_watch(self, values: Sequence[str]) -> list[WayToWatch]:
        return [WayToWatch("stream", Call("GET", "/v1/watch/watched", expected='"zxid"'),
                           [Change(self.put("/watched", value), value) for value in values])]

    def session_calls(self, ttl_seconds: int) -> SessionCalls:
        return SessionCalls(Call("POST", f"/v1/sessions?ttl={ttl_seconds}s"), "session",
                            Call("PUT", "/v1/sessions/SESSION"),
                            Call("DELETE", "/v1/sessions/SESSION"))

    def tool(self, server: Server) -> Tool:
        trust = [f"--ca-file={self.certificate.ca_file}"] if self.certificate else []
        return Tool([ZABCTL, f"--endpoints={server.url}", "--timeout=2m", *trust],
                    get=["get"], put=["put"], lock=["lock", "tool", "--"], export=["export"],
                    backup=[f"--token-file={server.data_dir / 'admin.token'}", "backup"])

    def restore_command(self, backup: Path, server: Server) -> Sequence[str | Path]:
        assert isinstance(server.process, Member)
        return [ZABCTL, "restore", backup, "--config", server.process.config_file]


class ZabdOnRaft(Zabd):
    protocol = "raft"


class ZabdWithTls(Zabd):
    tls = True
