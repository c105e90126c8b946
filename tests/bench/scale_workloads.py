"""How zabd's costs grow with the tree, and how long large jobs hold other clients up."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import http_workloads
import zookeeper_client
from generator import generate, running
from measuring import Figure, Figures, Sizes, memory_bytes, rate, timed
from system import Call
from tree_workloads import Tree, grown
from zabd_system import Zabd
from zookeeper_workloads import PIPELINED, Shape, load, lose_leader, prepare

# One client at each member, which together make about one request in a millisecond.
BYSTANDERS = Shape(3, rest_seconds=0.002)
EPHEMERALS_PER_MULTI = 5000


@contextmanager
def bystanders(system: Zabd, sizes: Sizes, during: str) -> Iterator[list[Figure]]:
    """Gives a list, to which their longest waits are added at the end."""
    keys = prepare(system, sizes)
    figures: list[Figure] = []
    with (running("zookeeper", **load(system, keys, BYSTANDERS, 0)) as readers,
          running("zookeeper", **load(system, keys, BYSTANDERS, 100)) as writers):
        readers.await_start()
        writers.await_start()
        yield figures
        time.sleep(0.5)  # Freeing what a job leaves behind counts too.
        for kind, generator in (("read", readers), ("write", writers)):
            figures.append(Figure(f"Longest {kind} during {during}", generator.stop()["max_ms"],
                                  " ms"))


def disturb(system: Zabd, sizes: Sizes, job: str, run: Callable[[], float]) -> Figures:
    """`run` returns the seconds that the job took."""
    with bystanders(system, sizes, job) as figures:
        figures.append(Figure(f"Time for {job}", run(), " s"))
    return figures


def growth(system: Zabd, sizes: Sizes) -> Figures:
    with bystanders(system, sizes, "growth") as figures:
        figures.append(rate("Create, pipelined", Tree(sizes.nodes).grow(system, sizes)["rate"]))
    return [Figure("Anonymous memory per node", memory_bytes(system, "RssAnon") / sizes.nodes,
                   " B"), *figures]


def throughput(system: Zabd, sizes: Sizes) -> Figures:
    keys = grown(system, sizes).keys

    def over_the_tree(verb: str, write_percent: int, seconds: float) -> Figure:
        return rate(f"{verb}, pipelined, over the whole tree", generate(
            system, "zookeeper",
            **load(system, keys, PIPELINED, write_percent, seconds=seconds))["rate"])

    yield over_the_tree("Get", 0, sizes.seconds / 2)
    with bystanders(system, sizes, "pipelined sets and their checkpoints") as figures:
        figures.append(over_the_tree("Set", 100, sizes.seconds))
    yield from figures


def listings(system: Zabd, sizes: Sizes) -> Figures:
    tree = grown(system, sizes)
    where = system.leader(), tree.parents[0], tree.first_family
    yield from disturb(system, sizes, "a ZooKeeper listing of one parent",
                       lambda: zookeeper_client.time_listing(*where))
    yield from disturb(system, sizes, "an HTTP listing of one parent",
                       lambda: http_workloads.time_listing(system, *where))


def session_close(system: Zabd, sizes: Sizes) -> Figures:
    grown(system, sizes)
    leader = system.leader()
    zookeeper_client.create_nodes(leader, "/owned")
    paths = [f"/owned/{number}" for number in range(sizes.stored)]

    async def own_and_close() -> Figures:
        async with zookeeper_client.session_at(leader) as session:
            for first in range(0, len(paths), EPHEMERALS_PER_MULTI):
                await session.create_at_once(paths[first:first + EPHEMERALS_PER_MULTI],
                                             zookeeper_client.EPHEMERAL)
            job = f"the close of a session with {sizes.stored:,} ephemerals"
            with bystanders(system, sizes, job) as figures:
                began = time.monotonic()
                await session.ask(zookeeper_client.CLOSE_SESSION)
                while leader.ask(system.get("/owned", ""))["stat"]["num_children"] > 0:
                    await asyncio.sleep(0.02)
                figures.append(Figure(f"Time for {job}", time.monotonic() - began, " s"))
            return figures

    return asyncio.run(own_and_close())


def failover(system: Zabd, sizes: Sizes) -> Figures:
    grown(system, sizes)
    return lose_leader(system, sizes, silent=False)


def restart(system: Zabd, sizes: Sizes) -> Figures:
    seconds = grown(system, sizes).time_restart(system)
    yield Figure("Restart of all three, per node", seconds / sizes.nodes * 1e6, " µs")


def recursive_delete(system: Zabd, sizes: Sizes) -> Figures:
    parent = grown(system, sizes).parents[0]
    leader, delete = system.leader(), Call("DELETE", f"/v1/nodes{parent}?recursive")
    figures = disturb(system, sizes, "a recursive delete of one parent",
                      lambda: timed(lambda: leader.fetch(delete))[0])
    assert parent[1:] not in leader.ask(system.children("/"))["children"], f"{parent} is left"
    return figures
