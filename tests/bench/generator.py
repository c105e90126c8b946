"""Runs zabd_load, whose headers explain the fields of each command."""

import json
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from harness import BIN
from measuring import Sizes, members_cpu_seconds
from system import Server, System

# For a load that ends at a count of requests or when told to, and so within the workload's limit.
UNTIL_DONE = 86_400.0


class Generator:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        self._process, self._output = process, process.stdout

    def await_start(self) -> None:
        line = self._output.readline()
        assert line == "started\n", line.strip()

    def report(self) -> Any:
        """Waits for its end."""
        last_line = self._output.read().strip().rpartition("\n")[2]
        assert self._process.wait() == 0, last_line or "the load generator crashed"
        return json.loads(last_line)

    def stop(self) -> Any:
        self._process.send_signal(signal.SIGUSR1)
        return self.report()


@contextmanager
def running(command: str, **load: object) -> Iterator[Generator]:
    with tempfile.TemporaryFile("w+") as script:
        script.write(json.dumps(load, default=vars))
        script.seek(0)
        with subprocess.Popen([BIN / "zabd_load", command], stdin=script, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace") as process:
            try:
                yield Generator(process)
            finally:
                process.kill()


def generate(system: System, command: str, **load: object) -> Any:
    """Returns the generator's report, with the members' CPU time meanwhile."""
    before = members_cpu_seconds(system)
    with running(command, **load) as generator:
        return generator.report() | {"members_cpu_seconds": members_cpu_seconds(system) - before}


def addresses(servers: Sequence[Server], protocol: str) -> dict[str, object]:
    certificate = servers[0].certificate
    return {"ports": [server.http_port if protocol == "http" else server.zookeeper_port
                      for server in servers],
            "ca_file": str(certificate.ca_file) if certificate else ""}


def plan(system: System, protocol: str, clients: int, *, seconds: float = UNTIL_DONE,
         requests: int = 0, servers: Sequence[Server] = ()) -> dict[str, object]:
    """Unless told otherwise, clients are spread over all members and a lone one has a follower."""
    servers = servers or (system.servers if clients > 1 else [system.follower()])
    return {"servers": addresses(servers, protocol), "clients": clients, "seconds": seconds,
            "requests": requests}


def rehearsed(system: System, sizes: Sizes, seconds: float, run: Callable[[float], Any]) -> Any:
    """Runs a load for `seconds`, once a JIT compiler has had its time with that very load."""
    if system.needs_warm_up and sizes.warm_up > 0:
        run(sizes.warm_up / 10)
    return run(seconds)
