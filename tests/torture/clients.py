"""What all the clients share: the keys, the pace, and a thread each."""

import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from random import Random

from .history import History, Operation, now

HTTP, ZOOKEEPER = "http", "zookeeper"
DATA = "/torture/data"
REGISTERS = ("a", "b", "c", "d")
GUARDED = {HTTP: "http-guarded", ZOOKEEPER: "zookeeper-guarded"}
KEYS = (*REGISTERS, *GUARDED.values())

_serials = count(1)


def path_of(key: str) -> str:
    return f"{DATA}/{key}"


def key_of(path: str) -> str:
    return path.removeprefix(f"{DATA}/")


def unique(prefix: str) -> str:
    return f"{prefix}{next(_serials)}"


@dataclass(frozen=True)
class Beat:
    """Clients and faults all act just after the same instants, so they collide at any rate."""

    period: float

    def wait(self, random: Random) -> None:
        time.sleep(self.period - now() % self.period + random.expovariate(1 / 0.004))


class Client(ABC):
    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        self.history = history
        self.beat = beat
        self.random = random
        self.stopping = threading.Event()

    @abstractmethod
    def step(self) -> None:
        """Does a beat's work. Raises only on what no fault explains."""

    def plan(self, interface: str, kind: str) -> Operation:
        """An operation on random registers."""
        keys = tuple(self.random.sample(REGISTERS, 3))
        op = Operation(interface, kind, may_lag=kind.startswith("local"))
        if kind.endswith("read"):
            op.keys = keys if "multi" in kind else keys[:1]
            return op
        op.value = unique("v")
        op.writes = keys[:2] if kind == "transaction" else keys[:1]
        if kind == "compare-and-set":
            conditions = keys[:1]
        else:
            conditions = tuple(k for k in keys if kind != "write" and self.random.random() < 0.3)
        op.expects = {key: self.history.recent_version.get(key, 0) for key in conditions}
        return op


class Crowd:
    """Runs clients until stopped."""

    def __init__(self, clients: Iterable[Client]) -> None:
        self.failures: list[str] = []
        self._threads = {client: threading.Thread(target=self._run, args=[client], daemon=True)
                         for client in clients}
        for thread in self._threads.values():
            thread.start()

    def stop(self) -> None:
        for client in self._threads:
            client.stopping.set()
        for thread in self._threads.values():
            thread.join()

    def _run(self, client: Client) -> None:
        try:
            while not client.stopping.is_set():
                client.beat.wait(client.random)
                client.step()
        except Exception:
            self.failures.append(traceback.format_exc())
