"""One run: start, rounds of faults under load, and the last reads."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from itertools import product
from pathlib import Path
from random import Random

from . import http_clients, zookeeper_clients
from .checks import check_trees
from .clients import HTTP, KEYS, ZOOKEEPER, Beat, Client, Crowd, path_of
from .cluster import IDS, Cluster, Member
from .faults import FAULTS, ONLY_FIRST, Round
from .history import History, Operation, Violation, now
from .http_clients import Ballast, HttpLocker, HttpRegisters, HttpWatcher
from .http_connection import HttpConnection
from .zookeeper_clients import OneShotWatcher, ZooKeeperLocker, ZooKeeperRegisters, ZooKeeperWatcher
from .zookeeper_session import SESSION_TIMEOUT

# After each round, writes must succeed again. All the rest must do so every minute.
_WRITES = [(HTTP, "write"), (ZOOKEEPER, "write")]
_EVERYTHING = [
    *product([HTTP], {*http_clients.READS, *http_clients.WRITES, "event"}),
    *product([ZOOKEEPER], [*zookeeper_clients.KINDS, "notification", "one-shot event"]),
    *product([HTTP, ZOOKEEPER], ["lock", "fenced write"])]


class Run:
    def __init__(self, directory: Path, protocol: str, seed: int, rate: float) -> None:
        self.history = History()
        self.faults: Counter[str] = Counter()
        self.cluster = Cluster(directory, protocol)
        self._log = directory / "faults.log"
        self._random = Random(seed)
        self._beat = Beat(1 / rate)
        self._streams = [HttpWatcher(*self._equipment()) for _ in range(2)]
        self._crowds: list[Crowd] = []

    def perform(self, seconds: float, kinds: Sequence[str]) -> None:
        """Goes on until the time is up and each kind of fault has struck."""
        self.cluster.revive()
        self._create_nodes(self.cluster.healthy_leader())
        leader = self.cluster.healthy_leader()
        workers = Crowd(self._workers())
        self._crowds = [workers, Crowd([*self._streams, ZooKeeperWatcher(*self._equipment())])]
        self._await_progress()
        deck = self._deal(kinds)
        while now() < seconds or self.faults.keys() < set(kinds):
            self._play_round(leader, next(deck), kinds)
            self._await_progress()
            leader = self.cluster.healthy_leader()
        workers.stop()
        self._read_the_end()
        self._check_clients()
        check_trees(self.cluster.final_trees())
        for member in self.cluster.members:
            member.terminate()

    def close(self) -> None:
        """Returns once the history has every request that was sent."""
        for crowd in self._crowds:
            crowd.stop()

    def _equipment(self) -> tuple[History, Beat, Random]:
        return self.history, self._beat, Random(self._random.random())

    def _workers(self) -> Iterator[Client]:
        yield Ballast(*self._equipment())
        yield OneShotWatcher(*self._equipment())
        for id in IDS:
            yield HttpRegisters(*self._equipment(), id, http_clients.READS)
            yield HttpRegisters(*self._equipment(), id, http_clients.WRITES)
            yield ZooKeeperRegisters(*self._equipment())
        for _ in range(2):
            yield HttpLocker(*self._equipment())
            yield ZooKeeperLocker(*self._equipment())

    def _create_nodes(self, through: Member) -> None:
        for path in zookeeper_clients.LOCK, *map(path_of, KEYS):
            self.cluster.insist(lambda: self.cluster.ask(through, "POST", f"/v1/nodes{path}"),
                                f"{path} exists", 201, 409)

    def _deal(self, kinds: Sequence[str]) -> Iterator[str]:
        while True:
            yield from self._random.sample(kinds, len(kinds))

    def _play_round(self, leader: Member, first: str, kinds: Sequence[str]) -> None:
        # A generator of its own, so that timing in this round does not alter the next ones.
        random = Random(self._random.random())
        companions = [kind for kind in kinds if kind not in (first, *ONLY_FIRST)]
        paired = companions and first != "kill-all" and random.random() < 0.5
        second = random.choice(companions) if paired else None
        gap, length = random.choice((0, 0.01, 0.1, 0.7)), random.uniform(0.3, 3)
        if now() > 60 and random.random() < 0.1:
            length += SESSION_TIMEOUT + 1
        self._beat.wait(random)
        round = Round(self.cluster, leader, random)
        self._note(f"{leader} leads")
        self._strike(round, first)
        if second:
            time.sleep(gap)
            self._strike(round, second)
        time.sleep(length)
        self._note("healing")
        round.end()

    def _strike(self, round: Round, kind: str) -> None:
        self._note(f"{kind}: {FAULTS[kind](round)}")
        self.faults[kind] += 1

    def _note(self, text: str) -> None:
        """Gives the time as the history has it, and as the members' logs do."""
        with self._log.open("a") as log:
            print(f"{now():9.3f} {datetime.now():%T.%f} {text}", file=log)

    def _await_progress(self) -> None:
        began = now()

        def idle() -> list[str]:
            self._check_clients()
            return self.history.idle(_WRITES, began) + self.history.idle(_EVERYTHING, began - 60)

        try:
            self.cluster.wait(lambda: not idle(), "the clients make progress")
        except TimeoutError as error:
            raise Violation(f"{error}; these do not succeed", *idle()) from None

    def _check_clients(self) -> None:
        for crowd in self._crowds:
            if crowd.failures:
                raise Violation("a client met what no fault explains", crowd.failures[0])

    def _read_the_end(self) -> None:
        """A lost write shows in these reads, and a lost event once the streams have caught up."""
        for id in IDS:
            with closing(HttpConnection(id)) as connection:
                self.cluster.wait(lambda: http_clients.perform(
                    connection, Operation(HTTP, "multi-read", keys=KEYS), self.history),
                    f"member {id} answers a last read")
        last = max(op.zxid for op in self.history.operations if op.writes)
        self.cluster.wait(lambda: all(stream.position >= last for stream in self._streams),
                          "the streams reach the last write")
