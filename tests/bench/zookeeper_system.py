"""Debian's ZooKeeper, with the sample's timing and tuned for speed on few cores."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness import Process
from harness.zookeeper import JAVA, class_path, mode_of
from system import IDS, LOOPBACK, Server, ZooKeeperSystem

# TLS needs these, and Debian's jar does not name them.
NETTY = ("netty-codec", "netty-resolver", "netty-transport-native-unix-common")
JVM = (JAVA, "-cp", class_path(*NETTY), "-XX:+UseParallelGC", "-Xms2g", "-Xmx3g",
       "-Dzookeeper.commitProcessor.numWorkerThreads=0", "-Dzookeeper.nio.numWorkerThreads=0",
       "-Dzookeeper.digest.enabled=false", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error")
SETTINGS = {"tickTime": 2000, "initLimit": 10, "syncLimit": 5, "maxClientCnxns": 0,
            "clientPortAddress": LOOPBACK, "clientPortListenBacklog": 4096,
            "admin.enableServer": "false"}


def server_process(main_class: str, config_file: Path, config: Mapping[str, object]) -> Process:
    config_file.write_text("".join(f"{k}={v}\n" for k, v in {**SETTINGS, **config}.items()))
    return Process([*JVM, f"org.apache.zookeeper.server.{main_class}", config_file],
                   config_file.with_suffix(".log"))


class ZooKeeper(ZooKeeperSystem):
    needs_warm_up = True

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        peers = {f"server.{id}": f"{LOOPBACK}:{self.ports.reserve()}:{self.ports.reserve()}"
                 for id in IDS}
        self._plain_ports = [self.ports.reserve() for _ in IDS]
        self.servers = [self._member(id, port, peers) for id, port in zip(IDS, self._plain_ports)]

    @classmethod
    def version(cls) -> str:
        banner = subprocess.check_output([*JVM, "org.apache.zookeeper.version.VersionInfoMain"],
                                         text=True)
        return f"ZooKeeper {banner.split()[3].split('-')[0]}"

    def agreed_leader(self) -> Server | None:
        modes = [mode_of(port) for port in self._plain_ports]
        agreed = modes.count("follower") == 2 and "leader" in modes
        return self.servers[modes.index("leader")] if agreed else None

    def config_file(self, id: int) -> Path:
        return self.directory / f"{id}.cfg"

    def _member(self, id: int, port: int, peers: Mapping[str, str]) -> Server:
        home = self.directory / str(id)
        home.mkdir()
        (home / "myid").write_text(str(id))
        config: dict[str, object] = {**peers, "dataDir": home, "clientPort": port}
        if self.certificate:
            port = self.ports.reserve()
            key_store = home / "key.pem"
            key_store.write_text(self.certificate.key_file.read_text()
                                 + self.certificate.file.read_text())
            config |= {
                "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
                "secureClientPort": port, "secureClientPortAddress": LOOPBACK,
                "ssl.keyStore.location": key_store, "ssl.trustStore.location": key_store,
                "ssl.clientAuth": "none"}
        process = server_process("quorum.QuorumPeerMain", self.config_file(id), config)
        return Server(process, home / "version-2", self.certificate, zookeeper_port=port)


class ZooKeeperWithTls(ZooKeeper):
    tls = True
