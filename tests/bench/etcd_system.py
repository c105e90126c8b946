"""etcd, with its default settings, through the quickest of its HTTP/JSON interfaces."""

import base64
import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness import Process
from system import (IDS, LOOPBACK, Call, Change, Contender, HttpSystem, Server, SessionCalls, Tool,
                    WayToWatch)


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def gateway(method: str, expected: str, **fields: object) -> Call:
    """A call to the v3 API."""
    return Call("POST", f"/v3/{method}", json.dumps(fields), expected)


class Etcd(HttpSystem):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._peers = {f"etcd{id}": f"http://{LOOPBACK}:{self.ports.reserve()}" for id in IDS}
        self.servers = [self._member(directory / name) for name in self._peers]

    @classmethod
    def version(cls) -> str:
        banner = subprocess.check_output(["etcd", "--version"], text=True)
        return f"etcd {banner.split()[2]}"

    def agreed_leader(self) -> Server | None:
        stats = [server.ask(Call("GET", "/v2/stats/self"), timeout=1) for server in self.servers]
        by_id = {own["id"]: server for own, server in zip(stats, self.servers)}
        leaders = {own["leaderInfo"]["leader"] for own in stats}
        return by_id.get(leaders.pop()) if len(leaders) == 1 else None

    def put(self, key: str, value: str) -> Call:
        return Call("PUT", f"/v2/keys{key}", f"value={value}")

    def get(self, key: str, value: str) -> Call:
        return Call("GET", f"/v2/keys{key}?quorum=true", expected=f'"value":"{value}"')

    def delete(self, key: str) -> Call:
        return Call("DELETE", f"/v2/keys{key}")

    def children(self, key: str) -> Call:
        return Call("GET", f"/v2/keys{key}?quorum=true")

    def count_children(self, listing: Any) -> int:
        return len(listing["node"]["nodes"])

    def transaction(self, values: Mapping[str, str]) -> Call:
        return gateway("kv/txn", '"succeeded":true', success=[
            {"request_put": {"key": encoded(key), "value": encoded(value)}}
            for key, value in values.items()])

    def register(self, service: str, instance: str, description: str) -> Call:
        return Call("PUT", f"/v2/keys/services/{service}/{instance}",
                    f"ttl=3600&value={quote(description)}", instance)

    def look_up(self, service: str, instance: str) -> Call:
        return Call("GET", f"/v2/keys/services/{service}?quorum=true", expected=instance)

    def new_contender(self) -> Contender:
        lease = int(self.servers[0].ask(self.session_calls(3600).open)["ID"])
        key = encoded(f"bench/{lease:x}")
        return Contender(gateway("lock/lock", key, name=encoded("bench"), lease=lease),
                         gateway("lock/unlock", '"revision"', key=key))

    def ways_to_watch(self, values: Sequence[str]) -> list[WayToWatch]:
        v3 = encoded("watched")
        return [
            WayToWatch("v2 wait", Call("GET", "/v2/keys/watched?wait=true&stream=true"),
                       [Change(self.put("/watched", value), value) for value in values]),
            WayToWatch("v3 watch", gateway("watch", '"created":true', create_request={"key": v3}),
                       [Change(gateway("kv/put", '"revision"', key=v3, value=value), value)
                        for value in map(encoded, values)])]

    def session_calls(self, ttl_seconds: int) -> SessionCalls:
        # The reply for a lease that has expired is a 200 without a TTL.
        return SessionCalls(gateway("lease/grant", '"TTL"', TTL=ttl_seconds), "ID",
                            gateway("lease/keepalive", '"TTL"', ID="SESSION"),
                            gateway("lease/revoke", '"revision"', ID="SESSION"))

    def tool(self, server: Server) -> Tool:
        trust = [f"--cacert={self.certificate.ca_file}"] if self.certificate else []
        return Tool(["etcdctl", f"--endpoints={server.url}", "--command-timeout=2m", *trust],
                    get=["get"], put=["put"], lock=["lock", "tool"], export=["get", "--prefix"],
                    backup=["snapshot", "save"])

    def restore_command(self, backup: Path, server: Server) -> Sequence[str | Path]:
        return ["etcdctl", "snapshot", "restore", backup, *self._identity(server.data_dir)]

    def _identity(self, data_dir: Path) -> list[str]:
        cluster = ",".join(f"{name}={url}" for name, url in self._peers.items())
        return [f"--name={data_dir.name}", f"--data-dir={data_dir}", f"--initial-cluster={cluster}",
                f"--initial-advertise-peer-urls={self._peers[data_dir.name]}"]

    def _member(self, data_dir: Path) -> Server:
        process = Process([], data_dir.with_suffix(".log"))
        server = Server(process, data_dir, self.certificate, http_port=self.ports.reserve())
        tls = [f"--cert-file={self.certificate.file}", f"--key-file={self.certificate.key_file}"
               ] if self.certificate else []
        process.command = [
            "etcd", *self._identity(data_dir), *tls, "--enable-v2=true", "--max-txn-ops=10000",
            f"--listen-client-urls={server.url}", f"--advertise-client-urls={server.url}",
            f"--listen-peer-urls={self._peers[data_dir.name]}"]
        return server


class EtcdWithTls(Etcd):
    tls = True
