"""Workloads over HTTP/JSON."""

import json
import random
import secrets
import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any

from failover import failover
from generator import addresses, generate, plan, running
from measuring import CLIENTS, VALUE_BYTES, Figure, Figures, Sizes, rate, rate_and_latency, timed
from system import LOOPBACK, Call, HttpSystem, Server

INSTANCES_PER_SERVICE = 10


def values_under(parent: str, count: int, value_bytes: int = VALUE_BYTES) -> dict[str, str]:
    """Random, so that no server gains by compressing them, and the same each time."""
    source = random.Random(0)
    return {f"{parent}/{key}": source.randbytes(value_bytes // 2).hex() for key in range(count)}


def once_each(system: HttpSystem, calls: Sequence[Call], clients: int = CLIENTS) -> Any:
    return generate(system, "http", calls=calls,
                    plan=plan(system, "http", clients, requests=len(calls)))


def repeatedly(system: HttpSystem, calls: Sequence[Call], clients: int, seconds: float) -> Any:
    return generate(system, "http", calls=calls,
                    plan=plan(system, "http", clients, seconds=seconds))


def key_calls(system: HttpSystem, sizes: Sizes, method: str, parent: str = "/http",
              value_bytes: int = VALUE_BYTES) -> list[Call]:
    """A PUT or a GET for each key. All have been written, which also warms the servers up."""
    values = values_under(parent, sizes.keys_for(value_bytes), value_bytes)
    puts = [system.put(*pair) for pair in values.items()]
    if system.lacks(parent):
        once_each(system, puts)
    return puts if method == "PUT" else [system.get(*pair) for pair in values.items()]


def headline(method: str, clients: int, system: HttpSystem, sizes: Sizes) -> Figures:
    seconds = sizes.seconds if method == "PUT" and clients > 1 else sizes.seconds / 2
    return rate_and_latency(f"HTTP {method}, {clients} client{'s' * (clients > 1)}", repeatedly(
        system, key_calls(system, sizes, method), clients, seconds))


def put_and_get(name: str, system: HttpSystem, sizes: Sizes, *, clients: int = CLIENTS,
                parent: str = "/http", value_bytes: int = VALUE_BYTES) -> Figures:
    for method in ("PUT", "GET"):
        calls = key_calls(system, sizes, method, parent, value_bytes)
        yield from rate_and_latency(f"HTTP {method}, {name}",
                                    repeatedly(system, calls, clients, sizes.wide_seconds))


def crowd(divisor: int, system: HttpSystem, sizes: Sizes) -> Figures:
    clients = sizes.most_clients // divisor
    return put_and_get(f"{clients:,} clients", system, sizes, clients=clients)


def time_listing(system: HttpSystem, server: Server, parent: str, children: int) -> float:
    """In seconds."""
    seconds, listing = timed(partial(server.fetch, system.children(parent)))
    count = system.count_children(json.loads(listing))
    assert count == children, f"{parent} has {count} children, not {children}"
    return seconds


def create_list_delete(system: HttpSystem, sizes: Sizes) -> Figures:
    values = values_under("/http-items", sizes.items)
    yield from rate_and_latency(f"HTTP create, {CLIENTS} clients", once_each(
        system, [system.put(*pair) for pair in values.items()]))
    times = [time_listing(system, system.follower(), "/http-items", sizes.items)
             for _ in range(sizes.repeats)]
    yield Figure(f"HTTP listing of {sizes.items:,} children", statistics.median(times) * 1e3, " ms")
    yield from rate_and_latency(f"HTTP delete, {CLIENTS} clients",
                                once_each(system, list(map(system.delete, values))))


def transactions_for(system: HttpSystem, parent: str, keys: int, puts: int) -> list[Call]:
    pairs = list(values_under(parent, keys).items())
    return [system.transaction(dict(pairs[first:first + puts])) for first in range(0, keys, puts)]


def transactions(puts: int, clients: int, system: HttpSystem, sizes: Sizes) -> Figures:
    calls = transactions_for(system, "/txn", max(sizes.keys // puts, 1) * puts, puts)
    once_each(system, calls, clients)
    return rate_and_latency(f"HTTP transactions of {puts:,} puts, {clients} clients",
                            repeatedly(system, calls, clients, sizes.wide_seconds))


def services(system: HttpSystem, sizes: Sizes) -> Figures:
    instances = [(f"service-{number // INSTANCES_PER_SERVICE}", f"instance-{number}")
                 for number in range(sizes.keys)]
    description = json.dumps({"address": "192.0.2.7", "port": 8080, "tags": ["blue"]})
    yield from rate_and_latency("Service registration", once_each(
        system, [system.register(*instance, description) for instance in instances]))
    yield from rate_and_latency(f"Service lookup, {INSTANCES_PER_SERVICE} instances", repeatedly(
        system, [system.look_up(*instance) for instance in instances], CLIENTS, sizes.wide_seconds))


def churn(system: HttpSystem, sizes: Sizes) -> Figures:
    calls = system.session_calls(60)
    return rate_and_latency("HTTP sessions opened and closed", generate(
        system, "http-churn", plan=plan(system, "http", CLIENTS, seconds=sizes.wide_seconds),
        open=calls.open, id_field=calls.id_field, close=calls.close))


async def write_probe(call: Call, server: Server) -> None:
    reader, writer = await server.connect(server.http_port)
    with closing(writer):
        writer.write(f"{call.method} {call.target} HTTP/1.1\r\nHost: {LOOPBACK}\r\n"
                     "Content-Type: application/x-www-form-urlencoded\r\n"
                     f"Content-Length: {len(call.body)}\r\n\r\n{call.body}".encode())
        assert (await reader.readline()).startswith(b"HTTP/1.1 20")


def lose_leader(system: HttpSystem, sizes: Sizes, *, silent: bool) -> Figures:
    key_calls(system, sizes, "PUT")
    return failover(system, partial(write_probe, system.put("/probe", "x")), "HTTP", sizes.repeats,
                    silent=silent)


def locks(system: HttpSystem, sizes: Sizes) -> Figures:
    report = generate(system, "http-locks", servers=addresses(system.servers, "http"),
                      contenders=[system.new_contender() for _ in range(sizes.contenders)],
                      seconds=sizes.wide_seconds)
    yield rate(f"HTTP lock hand-offs, {sizes.contenders} contenders", report["rate"])


def watchers(system: HttpSystem, sizes: Sizes) -> Figures:
    label = f"HTTP change to the last of {sizes.watchers:,} watchers"
    leader = system.leader()
    servers = addresses(sorted(system.servers, key=lambda server: server is not leader), "http")
    medians = []
    # The first change only warms up.
    for way in system.ways_to_watch([secrets.token_hex(50) for _ in range(1 + sizes.repeats)]):
        report = generate(system, "http-watchers", servers=servers, watchers=sizes.watchers,
                          watch=way.watch, changes=way.changes)
        medians.append(statistics.median(report["times_ms"][1:]))
        yield Figure(f"{label}: {way.name}", medians[-1], " ms", detail=True)
    yield Figure(label, min(medians), " ms")


def sessions(system: HttpSystem, sizes: Sizes) -> Figures:
    calls = system.session_calls(sizes.ttl)
    with running("http-sessions", servers=addresses(system.servers, "http"), clients=CLIENTS,
                 sessions=sizes.sessions, renew_every_seconds=sizes.ttl / 3, seconds=3 * sizes.ttl,
                 open=calls.open, id_field=calls.id_field, renew=calls.renew) as generator:
        generator.await_start()
        time.sleep(sizes.ttl)
        system.leader().process.kill()
        report = generator.report()
    name = f"{sizes.sessions:,} sessions of {sizes.ttl} s through a leader kill"
    yield Figure(f"{name}: expired", report["lost"], "")
    yield Figure(f"{name}: longest gap between keep-alives", report["longest_gap_ms"], " ms",
                 detail=True)
