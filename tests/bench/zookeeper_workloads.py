"""Workloads over ZooKeeper's protocol, on a small tree."""

import statistics
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from failover import failover
from generator import addresses, generate, plan, rehearsed
from measuring import CLIENTS, VALUE_BYTES, Figure, Figures, Sizes, rate, rate_and_latency
from system import ZooKeeperSystem
from zookeeper_client import create_nodes, write_probe


@dataclass(frozen=True)
class Shape:
    clients: int
    depth: int = 1
    rest_seconds: float = 0


PIPELINED, MANY, ONE = Shape(12, 128), Shape(CLIENTS), Shape(1)


@dataclass(frozen=True)
class Keys:
    path: str
    count: int
    value_bytes: int = VALUE_BYTES

    @classmethod
    def under(cls, parent: str, count: int, value_bytes: int = VALUE_BYTES) -> "Keys":
        return cls(f"{parent}/{'#' * len(str(count - 1))}", count, value_bytes)


def load(system: ZooKeeperSystem, keys: Keys, shape: Shape, write_percent: int, *,
         write: str = "set", batch: int = 1, **limits: Any) -> dict[str, object]:
    """The generator's fields. `limits` are those of a plan."""
    return {"plan": plan(system, "zookeeper", shape.clients, **limits), "path": keys.path,
            "keys": keys.count, "value_bytes": keys.value_bytes, "write": write,
            "write_percent": write_percent, "batch": batch, "depth": shape.depth,
            "rest_seconds": shape.rest_seconds}


def write_each(system: ZooKeeperSystem, keys: Keys, write: str, shape: Shape = PIPELINED) -> Any:
    return generate(system, "zookeeper",
                    **load(system, keys, shape, 100, write=write, requests=keys.count))


def existing_keys(system: ZooKeeperSystem, sizes: Sizes, parent: str = "/bench",
                  value_bytes: int = VALUE_BYTES) -> Keys:
    keys = Keys.under(parent, sizes.keys_for(value_bytes), value_bytes)
    if system.lacks(parent):
        create_nodes(system.leader(), *accumulate(f"/{name}" for name in parent.split("/")[1:]))
        write_each(system, keys, "create")
    return keys


def prepare(system: ZooKeeperSystem, sizes: Sizes) -> Keys:
    """Creates the usual keys, and gives a JIT compiler its time with reads and writes."""
    keys = existing_keys(system, sizes)
    if system.needs_warm_up and sizes.warm_up > 0 and system.lacks("warm-up"):
        for shape in (PIPELINED, MANY):
            generate(system, "zookeeper",
                     **load(system, keys, shape, 50, seconds=sizes.warm_up / 2))
    return keys


def steady(name: str, system: ZooKeeperSystem, sizes: Sizes, keys: Keys, shape: Shape,
           write_percent: int, seconds: float, batch: int = 1) -> Figures:
    return rate_and_latency(f"ZooKeeper {name}", rehearsed(
        system, sizes, seconds, lambda length: generate(system, "zookeeper", **load(
            system, keys, shape, write_percent, batch=batch, seconds=length))))


def headline(name: str, shape: Shape, write_percent: int, system: ZooKeeperSystem,
             sizes: Sizes) -> Figures:
    seconds = sizes.seconds if write_percent and shape != ONE else sizes.seconds / 2
    return steady(name, system, sizes, prepare(system, sizes), shape, write_percent, seconds)


def set_and_get(name: str, system: ZooKeeperSystem, sizes: Sizes, *, shape: Shape = MANY,
                parent: str = "/bench", value_bytes: int = VALUE_BYTES) -> Figures:
    prepare(system, sizes)
    keys = existing_keys(system, sizes, parent, value_bytes)
    for verb, write_percent in (("set", 100), ("get", 0)):
        yield from steady(f"{verb}, {name}", system, sizes, keys, shape, write_percent,
                          sizes.wide_seconds)


def crowd(divisor: int, system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    clients = sizes.most_clients // divisor
    return set_and_get(f"{clients:,} clients", system, sizes, shape=Shape(clients))


def multi(sets: int, clients: int, system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    return steady(f"multi of {sets:,} sets, {clients} clients", system, sizes,
                  prepare(system, sizes), Shape(clients), 100, sizes.wide_seconds, batch=sets)


def create_and_delete(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    prepare(system, sizes)
    create_nodes(system.leader(), "/items")
    keys = Keys.under("/items", sizes.items)
    reports = rehearsed(system, sizes, 0, lambda _: {
        write: write_each(system, keys, write, MANY) for write in ("create", "delete")})
    for write, report in reports.items():
        yield from rate_and_latency(f"ZooKeeper {write}, {CLIENTS} clients", report)


def churn(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    prepare(system, sizes)
    return rate_and_latency("ZooKeeper sessions opened and closed", rehearsed(
        system, sizes, sizes.wide_seconds, lambda length: generate(
            system, "zookeeper-churn", plan=plan(system, "zookeeper", CLIENTS, seconds=length))))


def locks(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    prepare(system, sizes)
    create_nodes(system.leader(), "/lock")
    report = rehearsed(system, sizes, sizes.wide_seconds, lambda length: generate(
        system, "zookeeper-locks", servers=addresses(system.servers, "zookeeper"), path="/lock",
        contenders=sizes.contenders, seconds=length))
    yield rate(f"ZooKeeper lock hand-offs, {sizes.contenders} contenders", report["rate"])


def watchers(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    prepare(system, sizes)
    leader = system.leader()
    create_nodes(leader, "/followed")
    servers = sorted(system.servers, key=lambda server: server is not leader)
    # The first half of the changes only warm up.
    report = generate(system, "zookeeper-watchers", servers=addresses(servers, "zookeeper"),
                      watchers=sizes.watchers, path="/followed", changes=2 * sizes.repeats)
    yield Figure(f"ZooKeeper change to the last of {sizes.watchers:,} watchers",
                 statistics.median(report["times_ms"][sizes.repeats:]), " ms")


def lose_leader(system: ZooKeeperSystem, sizes: Sizes, *, silent: bool) -> Figures:
    prepare(system, sizes)
    return failover(system, write_probe, "ZooKeeper", sizes.repeats, silent=silent)
