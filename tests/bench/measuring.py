"""What all workloads share: sizes, figures and their place in a run."""

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from system import System

T = TypeVar("T")

CLIENTS = 48
VALUE_BYTES = 100
# The last is the most that ZooKeeper's default limit on a request leaves room for.
VALUE_SIZES = {"0 B": 0, "4 KiB": 4096, "64 KiB": 65_536, "1 MiB": 1_047_552}
TRANSACTION_SIZES = {"small": 3, "large": 1000}
DEEP_PATH = "".join(f"/level{depth}" for depth in range(1, 32))


def size(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Sizes:
    """Each is an option of the command."""

    seconds: float = size(10.0, "the length of a headline load of writes; others take half")
    wide_seconds: float = size(2.5, "the length of a load in the group wide")
    steady_minutes: float = size(10.0, "minutes of saturating load; the slow link gets a tenth")
    warm_up: float = size(20.0, "seconds of load for each new ZooKeeper ensemble")
    time_limit: float = size(240.0, "seconds that a workload may take beyond its planned length")
    keys: int = size(10_000, "keys in a steady load")
    items: int = size(30_000, "keys to create, list and delete")
    stored: int = size(200_000, "keys to back up and export; ephemerals of one session")
    nodes: int = size(1_000_000, "nodes in the large tree")
    most_nodes: int = size(10_000_000, "nodes in the larger tree of the group scale")
    most_clients: int = size(10_000, "clients in the largest crowd; the other has a tenth")
    contenders: int = size(20, "contenders for the lock")
    watchers: int = size(5_000, "watchers of one key")
    sessions: int = size(10_000, "live sessions")
    ttl: int = size(5, "their TTL, in seconds")
    repeats: int = size(5, "failovers, changes or listings, of which the median counts")

    def keys_for(self, value_bytes: int) -> int:
        """Fewer when values are large."""
        return min(self.keys, 2**24 // max(value_bytes, 1))


@dataclass(frozen=True)
class Figure:
    label: str
    value: float
    unit: str
    # What tells it from the workload's other figures, if a target refers to it.
    aspect: str = ""
    more_is_better: bool = False
    # Left out of the report, unless it has a target or all are asked for.
    detail: bool = False
    # Whose figure it is, if not that of the system that ran the workload.
    system: str = ""

    @property
    def amount(self) -> str:
        return format(self.value, ",.0f" if self.value >= 100 else ".3g") + self.unit


Figures = Iterable[Figure]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    # Workloads of one stage share an ensemble, and leave it fit for those after them.
    stage: str
    # The class of the systems that can run it.
    kind: type
    run: Callable[[Any, Sizes], Figures]
    # Whether it is also for the variants of the systems: Raft and TLS.
    for_variants: bool = False
    planned_seconds: Callable[[Sizes], float] = lambda sizes: sizes.seconds


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Seconds, and the result."""
    began = time.monotonic()
    result = work()
    return time.monotonic() - began, result


def rate(label: str, per_second: float) -> Figure:
    return Figure(label, per_second, "/s", "rate", more_is_better=True)


def rate_and_latency(name: str, report: Mapping[str, float]) -> Figures:
    yield rate(name, report["rate"])
    for aspect, key in (("median", "median_ms"), ("p99", "p99_ms"), ("slowest", "max_ms")):
        yield Figure(f"{name}: {aspect}", report[key], " ms", aspect, detail=True)
    for whose, key in (("members'", "members_cpu_seconds"), ("generator's", "cpu_seconds")):
        yield Figure(f"{name}: {whose} CPU", report[key] / report["requests"] * 1e6, " µs/op",
                     detail=True)


def _read_of_members(system: System, file: str) -> list[str]:
    return [Path(f"/proc/{server.process.pid}/{file}").read_text()
            for server in system.servers if server.process.started]


def members_cpu_seconds(system: System) -> float:
    user_and_system = slice(11, 13)
    return sum(int(ticks) for stat in _read_of_members(system, "stat")
               for ticks in stat.rpartition(")")[2].split()[user_and_system]
               ) / os.sysconf("SC_CLK_TCK")


def memory_bytes(system: System, kind: str) -> int:
    """Of the largest member."""
    statuses = "".join(_read_of_members(system, "status"))
    return max(map(int, re.findall(rf"{kind}:\s*(\d+) kB", statuses))) * 1024


def memory(system: System, name: str) -> Figures:
    for aspect, kind in (("resident", "VmRSS"), ("anonymous", "RssAnon")):
        yield Figure(f"{name}: {aspect}", memory_bytes(system, kind) / 2**20, " MiB", aspect,
                     detail=True)
