"""Workloads on a large tree."""

import shutil
import statistics
from typing import Any

from failover import write_through_each
from generator import generate, running
from harness import wait_until
from harness.zookeeper import mode_of
from measuring import Figure, Figures, Sizes, memory, rate_and_latency, timed
from system import ZooKeeperSystem
from tool_workloads import run_tool
from zabd_system import ZABCTL
from zookeeper_client import create_nodes, time_listing, write_probe
from zookeeper_system import ZooKeeper, server_process
from zookeeper_workloads import MANY, PIPELINED, Keys, load, prepare, write_each


class Tree:
    """Each million of the nodes has a parent of its own."""

    FAMILY = 1_000_000

    def __init__(self, nodes: int) -> None:
        last = (nodes - 1) // self.FAMILY
        width = len(str(last))
        self.parents = [f"/large{number:0{width}}" for number in range(last + 1)]
        self.first_family = min(nodes, self.FAMILY)
        self.keys = Keys(f"/large{'#' * width}/######", nodes)

    def grow(self, system: ZooKeeperSystem, sizes: Sizes) -> Any:
        """Returns the generator's report, or None if the ensemble has the tree already."""
        prepare(system, sizes)
        if not system.lacks("tree"):
            return None
        create_nodes(system.leader(), *self.parents)
        return write_each(system, self.keys, "create")

    def read_back(self, system: ZooKeeperSystem, **limits: Any) -> None:
        generate(system, "zookeeper",
                 **load(system, self.keys, PIPELINED, 0, requests=self.keys.count, **limits))

    def time_restart(self, system: ZooKeeperSystem) -> float:
        """Seconds from starting three killed members until each has taken a write."""
        system.kill()
        seconds = time_start(system)
        self.read_back(system)
        return seconds


def time_start(system: ZooKeeperSystem) -> float:
    return timed(system.start)[0] + timed(lambda: write_through_each(system, write_probe))[0]


def grown(system: ZooKeeperSystem, sizes: Sizes) -> Tree:
    tree = Tree(sizes.nodes)
    tree.grow(system, sizes)
    return tree


def create(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    yield from rate_and_latency(f"ZooKeeper create, pipelined, {sizes.nodes:,} nodes",
                                Tree(sizes.nodes).grow(system, sizes))
    yield from memory(system, f"Memory at {sizes.nodes:,} nodes")


def listing(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    tree = grown(system, sizes)
    times = [time_listing(system.follower(), tree.parents[0], tree.first_family)
             for _ in range(sizes.repeats)]
    yield Figure(f"ZooKeeper listing of {tree.first_family:,} children",
                 statistics.median(times) * 1000, " ms")


def restart(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    yield Figure(f"Restart of all three at {sizes.nodes:,} nodes",
                 grown(system, sizes).time_restart(system), " s", "time")


def catch_up(system: ZooKeeperSystem, sizes: Sizes) -> Figures:
    tree = grown(system, sizes)
    wiped = system.follower()
    wiped.process.kill()
    shutil.rmtree(wiped.data_dir)
    others = [server for server in system.servers if server is not wiped]
    with running("zookeeper",
                 **load(system, prepare(system, sizes), MANY, 100, servers=others)) as writers:
        writers.await_start()
        seconds = time_start(system)
        report = writers.stop()
    tree.read_back(system, servers=[wiped])
    name = f"Catching up a wiped member on {sizes.nodes:,} nodes, under load"
    yield Figure(name, seconds, " s")
    yield Figure(f"{name}: slowest write", report["max_ms"], " ms")


def import_from(system: ZooKeeper, sizes: Sizes) -> Figures:
    """Both read the files of one member."""
    grown(system, sizes)
    system.kill()
    label = f"Importing ZooKeeper's files of {sizes.nodes:,} nodes, beside its own start from them"
    seconds, _ = run_tool(ZABCTL, "import-zookeeper", "--zoo-cfg", system.config_file(1),
                          "--out", system.directory / "imported")
    yield Figure(label, seconds, " s", system="zabd")

    port = system.ports.reserve()
    alone = server_process("ZooKeeperServerMain", system.directory / "alone.cfg",
                           {"dataDir": system.servers[0].data_dir.parent, "clientPort": port})
    alone.spawn()
    try:
        seconds, _ = timed(lambda: wait_until(lambda: mode_of(port), "ZooKeeper has loaded", 300))
    finally:
        alone.kill()
    yield Figure(label, seconds, " s")
