"""Whether load or a slow link makes zabd elect a leader without need."""

import sys
import time

from generator import plan, running
from http_workloads import key_calls
from measuring import CLIENTS, Figure, Figures, Sizes, rate
from slow_link import DELAY, JITTER, slow_links
from zabd_system import Zabd
from zookeeper_workloads import PIPELINED, load, prepare

# A failed request ends only its round.
ROUND_SECONDS = 30


def count_elections(name: str, system: Zabd, sizes: Sizes, seconds: float) -> Figures:
    keys, puts = prepare(system, sizes), key_calls(system, sizes, "PUT")
    first_epoch, end = system.epoch(), time.monotonic() + seconds
    reports, failures = [], 0
    while (length := min(end - time.monotonic(), ROUND_SECONDS)) > 0.1:
        with (running("zookeeper", **load(system, keys, PIPELINED, 100, seconds=length)) as one,
              running("http", plan=plan(system, "http", CLIENTS, seconds=length), calls=puts)
              as other):
            try:
                reports += [one.report(), other.report()]
            except AssertionError as error:
                print(f"  a round failed: {error}", file=sys.stderr)
                failures += 1
                system.leader()
    yield Figure(f"{name}: elections", system.epoch() - first_epoch, "")
    yield Figure(f"{name}: rounds with a failed request", failures, "")
    assert reports, "every round failed"
    yield rate(f"{name}: writes", sum(report["requests"] for report in reports) / seconds)
    yield Figure(f"{name}: slowest write", max(report["max_ms"] for report in reports), " ms")


def saturation(system: Zabd, sizes: Sizes) -> Figures:
    seconds = sizes.steady_minutes * 60
    return count_elections(f"{seconds:g} s of saturating load", system, sizes, seconds)


def slow_link(system: Zabd, sizes: Sizes) -> Figures:
    system.kill()
    routes = {}
    for member in system.ensemble:
        member.config["listen"]["peer"] = behind = system.ensemble.spare_address()
        routes[int(member.peer_address.split(":")[1])] = int(behind.split(":")[1])
    seconds = sizes.steady_minutes * 6
    name = f"{seconds:g} s of load, peer links of {DELAY * 1e3:g} to {(DELAY + JITTER) * 1e3:g} ms"
    with slow_links(routes):
        system.start()
        yield from count_elections(name, system, sizes, seconds)
