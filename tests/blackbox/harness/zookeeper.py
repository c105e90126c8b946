"""Debian's ZooKeeper on loopback: what zabd is compared with, and imports from."""

import re
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .ports import Ports
from .process import Process
from .tls import ClientTls
from .waiting import DEADLINE, wait_until

JARS = Path("/usr/share/java")
JAVA = "/usr/lib/jvm/default-java/bin/java"
# These runs are short, so a quick start counts for more than peak speed.
JVM_FLAGS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m",
             "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")


def class_path(*jars: str) -> str:
    """ZooKeeper, a logger that writes to standard error, and these others of Debian's jars."""
    return ":".join(str(JARS / f"{jar}.jar") for jar in ("zookeeper", "slf4j-simple", *jars))


def java_shell(address: str, tls: ClientTls, commands: Sequence[str]) -> str:
    """Types `commands` into ZooKeeper's own shell, over TLS, and returns all that it prints."""
    netty = [f"netty-{part}" for part in ("handler", "transport", "transport-native-epoll",
                                          "transport-native-unix-common", "buffer", "codec",
                                          "common", "resolver")]
    return subprocess.run(
        [JAVA, *JVM_FLAGS, "-Dfile.encoding=UTF-8", *tls.java_options(),
         "-cp", class_path("commons-cli", *netty), "org.apache.zookeeper.ZooKeeperMain",
         "-server", address],
        input="".join(f"{command}\n" for command in [*commands, "quit"]), encoding="utf-8",
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=3 * DEADLINE).stdout


def mode_of(port: int) -> str | None:
    """Such as "standalone" or "leader", or nothing if the server does not serve clients."""
    try:
        # A server that is still starting may accept and then never answer.
        with socket.create_connection(("127.0.0.1", port), timeout=2) as probe:
            probe.sendall(b"srvr")
            mode = re.search(r"^Mode: (\w+)", probe.makefile().read(), re.MULTILINE)
    except OSError:
        return None
    return mode[1] if mode else None


class ZooKeeper(Process):
    """One standalone server with its files in `directory`. Nothing runs until start().

    `config` holds further zoo.cfg keys and `properties` Java system properties. Changes to either
    take effect when it next starts.
    """

    def __init__(self, directory: Path, config: Mapping[str, object] = {},
                 properties: Mapping[str, object] = {}) -> None:
        self._ports = Ports()
        self.port = self._ports.reserve()
        self.address = f"127.0.0.1:{self.port}"
        self.data_dir = directory / "data"
        self.config_file = directory / "zoo.cfg"
        self.config = {
            "dataDir": self.data_dir, "clientPortAddress": "127.0.0.1", "clientPort": self.port,
            "tickTime": 2000, "maxClientCnxns": 0, "admin.enableServer": "false",
            "extendedTypesEnabled": "true", **config}
        self.properties = dict(properties)
        super().__init__([], directory / "zookeeper.log")

    def __repr__(self) -> str:
        return "ZooKeeper"

    def spawn(self) -> None:
        self.config_file.write_text("".join(f"{k}={v}\n" for k, v in self.config.items()))
        self.command = [
            JAVA, *JVM_FLAGS, *(f"-D{k}={v}" for k, v in self.properties.items()),
            "-cp", class_path(), "org.apache.zookeeper.server.ZooKeeperServerMain",
            self.config_file]
        super().spawn()

    def start(self) -> None:
        """Returns once it serves clients."""
        self.spawn()
        wait_until(self._serves, f"{self} serves", 3 * DEADLINE)

    def stop(self) -> None:
        """Sends SIGTERM and waits. The JVM's status is then 143, which terminate() refuses."""
        self.send_signal(signal.SIGTERM)
        self.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self._ports.close()
        if self.started:
            self.kill()

    def _serves(self) -> bool:
        self.check_alive()
        return mode_of(self.port) == "standalone"
