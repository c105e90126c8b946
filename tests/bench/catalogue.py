"""Every system and every workload, in the order in which they run."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import http_workloads as http
import scale_workloads as scale
import steadiness_workloads as steadiness
import tool_workloads as tools
import tree_workloads as tree
import zookeeper_workloads as zk
from etcd_system import Etcd, EtcdWithTls
from measuring import (CLIENTS, DEEP_PATH, TRANSACTION_SIZES, VALUE_SIZES, Figures, Sizes, Workload,
                       memory)
from system import HttpSystem, System, ZooKeeperSystem
from zabd_system import Zabd, ZabdOnRaft, ZabdWithTls
from zookeeper_system import ZooKeeper, ZooKeeperWithTls

VARIANTS: dict[str, type[System]] = {"zabd-raft": ZabdOnRaft, "zabd-tls": ZabdWithTls,
                                     "zookeeper-tls": ZooKeeperWithTls, "etcd-tls": EtcdWithTls}
SYSTEMS: dict[str, type[System]] = {"zabd": Zabd, "zookeeper": ZooKeeper, "etcd": Etcd, **VARIANTS}
GROUPS = ("targets", "wide", "scale", "steadiness")

# For requests of 64 KiB and more, of which a few are enough to saturate a server.
FEW = 12


def _headlines() -> Iterator[Workload]:
    def target(name: str, kind: type, run: Callable[..., Figures],
               for_variants: bool = False) -> Workload:
        return Workload(name, "targets", "headlines", kind, run, for_variants)

    yield target("memory", System, lambda system, _: memory(system, "Memory when empty"))
    for name, label, shape, write_percent, for_variants in (
            ("zk-set-pipelined", "set, pipelined", zk.PIPELINED, 100, True),
            ("zk-set", f"set, {CLIENTS} clients", zk.MANY, 100, True),
            ("zk-set-1", "set, 1 client", zk.ONE, 100, False),
            ("zk-get-pipelined", "get, pipelined", zk.PIPELINED, 0, True),
            ("zk-get", f"get, {CLIENTS} clients", zk.MANY, 0, False),
            ("zk-mix", "90% get and 10% set, pipelined", zk.PIPELINED, 10, False)):
        yield target(name, ZooKeeperSystem, partial(zk.headline, label, shape, write_percent),
                     for_variants)
    yield target("http-put", HttpSystem, partial(http.headline, "PUT", CLIENTS), True)
    yield target("http-get", HttpSystem, partial(http.headline, "GET", CLIENTS), True)
    yield target("http-put-1", HttpSystem, partial(http.headline, "PUT", 1))
    # Last, since a JVM that is killed comes back cold.
    for fate, silent in (("stop", True), ("kill", False)):
        yield target(f"zk-leader-{fate}", ZooKeeperSystem, partial(zk.lose_leader, silent=silent))
        yield target(f"http-leader-{fate}", HttpSystem, partial(http.lose_leader, silent=silent),
                     not silent)


def _large_tree() -> Iterator[Workload]:
    yield Workload("tree-create", "targets", "tree", ZooKeeperSystem, tree.create)
    yield Workload("tree-list", "wide", "tree", ZooKeeperSystem, tree.listing)
    yield Workload("tree-restart", "targets", "tree", ZooKeeperSystem, tree.restart)
    yield Workload("tree-catch-up", "wide", "tree", ZooKeeperSystem, tree.catch_up)
    yield Workload("tree-import", "wide", "tree", ZooKeeper, tree.import_from)


def _wide() -> Iterator[Workload]:
    def both(name: str, over_zookeeper: Callable[..., Figures],
             over_http: Callable[..., Figures]) -> Iterator[Workload]:
        yield Workload(f"zk-{name}", "wide", "wide", ZooKeeperSystem, over_zookeeper)
        yield Workload(f"http-{name}", "wide", "wide", HttpSystem, over_http)

    deep = f"paths {DEEP_PATH.count('/') + 1} deep"
    yield from both("deep", partial(zk.set_and_get, deep, parent=DEEP_PATH),
                    partial(http.put_and_get, deep, parent=DEEP_PATH.replace("level", "layer")))
    yield from both("create-delete", zk.create_and_delete, http.create_list_delete)
    yield from both("locks", zk.locks, http.locks)
    yield from both("churn", zk.churn, http.churn)
    yield from both("watchers", zk.watchers, http.watchers)
    for name, writes in TRANSACTION_SIZES.items():
        clients = CLIENTS if name == "small" else FEW
        yield from both(f"txn-{name}", partial(zk.multi, writes, clients),
                        partial(http.transactions, writes, clients))
    yield Workload("services", "wide", "wide", HttpSystem, http.services)
    for name, divisor in (("crowd", 10), ("crowd-large", 1)):
        yield from both(name, partial(zk.crowd, divisor), partial(http.crowd, divisor))
    # Last, since they swell the logs and the snapshots.
    for name, size in VALUE_SIZES.items():
        clients = CLIENTS if size < 65_536 else FEW
        label = f"{name}, {clients} clients"
        yield from both(f"values-{name.replace(' ', '').lower()}",
                        partial(zk.set_and_get, label, shape=zk.Shape(clients),
                                parent=f"/bench{size}", value_bytes=size),
                        partial(http.put_and_get, label, clients=clients, parent=f"/http{size}",
                                value_bytes=size))


def _tools() -> Iterator[Workload]:
    yield Workload("one-shots", "wide", "tools", HttpSystem, tools.one_shots)
    yield Workload("export", "wide", "tools", HttpSystem, tools.export)
    yield Workload("backup", "wide", "tools", HttpSystem, tools.backup_and_restore)
    yield Workload("import", "wide", "tools", Zabd, tools.import_copy)
    yield Workload("sessions", "wide", "sessions", HttpSystem, http.sessions)


def _at_most_nodes(run: Callable[[Zabd, Sizes], Figures], system: Zabd, sizes: Sizes) -> Figures:
    return run(system, replace(sizes, nodes=sizes.most_nodes, repeats=min(sizes.repeats, 3)))


def _scale() -> Iterator[Workload]:
    steps: dict[str, Callable[[Zabd, Sizes], Figures]] = {
        "growth": scale.growth, "throughput": scale.throughput, "listings": scale.listings,
        "session-close": scale.session_close, "restart": scale.restart,
        "failover": scale.failover, "delete": scale.recursive_delete}
    for name, run in steps.items():
        yield Workload(f"scale-{name}", "scale", "scale", Zabd, run)
    for name, run in steps.items():
        yield Workload(f"scale-most-{name}", "scale", "scale-most", Zabd,
                       partial(_at_most_nodes, run),
                       planned_seconds=lambda sizes: sizes.most_nodes / 30_000)


def _steadiness() -> Iterator[Workload]:
    for name, run in (("slow-link", steadiness.slow_link), ("saturation", steadiness.saturation)):
        yield Workload(name, "steadiness", name, Zabd, run,
                       planned_seconds=lambda sizes: sizes.steady_minutes * 60)


WORKLOADS = {workload.name: workload
             for part in (_headlines, _large_tree, _wide, _tools, _scale, _steadiness)
             for workload in part()}
