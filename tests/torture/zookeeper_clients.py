"""The workloads over ZooKeeper's protocol, where only a read that follows a sync is fresh."""

from contextlib import suppress
from random import Random
from typing import Any

import zk_wire

from .clients import DATA, KEYS, REGISTERS, ZOOKEEPER, Beat, Client, key_of, path_of, unique
from .cluster import IDS
from .history import History, Operation, Outcome, Seen, now
from .locker import Locker
from .zookeeper_session import SESSION_TIMEOUT, ZooKeeperSession

KINDS = ("write", "compare-and-set", "transaction", "synced read", "local read",
         "local multi-read")
LOCK = "/torture/lock"
_MULTI_READ = 22


def _requests(op: Operation, claim: str) -> list[Any]:
    if op.keys:
        gets = [zk_wire.get(path_of(key), watch=op.kind == "one-shot read") for key in op.keys]
        read = gets[0] if len(gets) == 1 else zk_wire.multi(*gets, op=_MULTI_READ)
        return [read] if op.may_lag else [zk_wire.sync(), read]
    if len(op.writes) == 1 and not claim:
        key, = op.writes
        return [zk_wire.set_data(path_of(key), op.value, op.expects.get(key, -1))]
    checks = [zk_wire.check(claim)] if claim else [
        zk_wire.check(path_of(key), version) for key, version in op.expects.items()]
    return [zk_wire.multi(*checks, *(zk_wire.set_data(path_of(k), op.value) for k in op.writes))]


def _take_read(op: Operation, reply: Any) -> Outcome:
    assert not reply.error, f"error {reply.error} for {op}"
    for key in op.keys:
        if len(op.keys) > 1:
            reply.part()
        value = (reply.buffer() or b"").decode()
        op.saw[key] = Seen(reply.stat().version, value)
    return Outcome.OK


def _take_write(op: Operation, reply: Any) -> Outcome:
    multi = len(op.writes) > 1 or bool(op.token)
    failed = multi and reply.rest[:4] == zk_wire.int32(-1)
    for index, error in enumerate(reply.failures() if failed else [reply.error]):
        if error == zk_wire.NO_NODE and op.token and index == 0:
            return Outcome.FENCED
        if error:
            assert error == zk_wire.BAD_VERSION, f"error {error} for {op}"
            op.conflict = list(op.expects)[index]
            return Outcome.CONFLICT
    for _ in range(len(op.expects) + bool(op.token) if multi else 0):
        reply.part()
    for key in op.writes:
        if multi:
            reply.part()
        stat = reply.stat()
        op.made[key], op.zxid = stat.version, stat.mzxid
    return Outcome.OK


def perform(session: ZooKeeperSession, ops: list[Operation], history: History,
            claim: str = "") -> None:
    """Pipelines and records them. With a `claim`, a write applies only while that node exists."""
    requests = [_requests(op, claim) for op in ops]
    for op in ops:
        op.member, op.session = session.member, op.session or f"{session.id:x}"
    with suppress(OSError):
        session.send(*(request for group in requests for request in group))
        for op, group in zip(ops, requests):
            *syncs, reply = [session.receive() for _ in group]
            assert not any(sync.error for sync in syncs), f"the sync failed for {op}"
            op.finish(_take_write(op, reply) if op.writes else _take_read(op, reply))
    for op in ops:
        history.record(op)


def _connect(session: ZooKeeperSession, random: Random) -> bool:
    """Connects if it must, and sometimes moves although it need not."""
    if not session.member or random.random() < 0.03:
        with suppress(OSError):
            session.connect(random.choice(IDS))
    return bool(session.member)


def _notification(kind: str, path: str, member: int, session: str) -> Operation:
    op = Operation(ZOOKEEPER, kind, member, keys=(key_of(path),), session=session)
    op.finish(Outcome.OK)
    return op


class ZooKeeperRegisters(Client):
    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self._session = ZooKeeperSession()

    def step(self) -> None:
        if _connect(self._session, self.random):
            kinds = self.random.choices(KINDS, k=self.random.randint(1, 3))
            perform(self._session, [self.plan(ZOOKEEPER, kind) for kind in kinds], self.history)


class ZooKeeperLocker(Locker):
    """The usual recipe: the lowest ephemeral sequential node holds the lock."""

    interface = ZOOKEEPER

    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self._owner = ZooKeeperSession()
        self._writer = ZooKeeperSession()
        self._claim = ""

    def acquire(self, op: Operation) -> Outcome:
        owner = self._owner = ZooKeeperSession()
        op.member = self.random.choice(IDS)
        try:
            owner.connect(op.member)
            self._claim = owner.call(zk_wire.create(
                f"{LOCK}/claim-", flags=zk_wire.EPHEMERAL | zk_wire.SEQUENTIAL)).string()
            name = self._claim.removeprefix(f"{LOCK}/")
            while min(owner.call(zk_wire.children(LOCK)).strings(), default="") != name:
                if now() > op.start + 1:
                    return Outcome.CONFLICT
                self.beat.wait(self.random)
        except OSError:
            return Outcome.UNKNOWN if owner.id else Outcome.REFUSED
        op.token = int(name.removeprefix("claim-")) + 1
        op.held_until = op.start + SESSION_TIMEOUT
        return Outcome.OK

    def write(self, op: Operation) -> None:
        if _connect(self._writer, self.random):
            perform(self._writer, [op], self.history, self._claim)

    def release(self) -> bool:
        with suppress(OSError):
            if self._owner.id and not self._owner.member:
                self._owner.connect(self.random.choice(IDS))
            if self._owner.member:
                self._owner.call(zk_wire.CLOSE)
                self._owner.disconnect()
                return True
        return not self._owner.id


class ZooKeeperWatcher(Client):
    """Keeps a persistent recursive watch, and reads, which shows what it should have been told."""

    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self._session = ZooKeeperSession(self._notified)
        self._connection = ""

    def step(self) -> None:
        with suppress(OSError):
            if not self._session.member:
                self._connection = unique("connection ")
                self._session.connect(self.random.choice(IDS))
                self._session.call(zk_wire.add_watch(DATA, recursive=True))
            read = Operation(ZOOKEEPER, "watcher's read", keys=KEYS, may_lag=True,
                             session=self._connection)
            perform(self._session, [read], self.history)

    def _notified(self, path: str) -> None:
        self.history.record(
            _notification("notification", path, self._session.member, self._connection))


class OneShotWatcher(Client):
    """Reads one key with a watch, again and again, and takes the watch along when it moves."""

    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self._session = ZooKeeperSession(self._notified)
        self._key = random.choice(REGISTERS)
        self._armed = False

    def step(self) -> None:
        session = self._session
        with suppress(OSError):
            if not session.member or self.random.random() < 0.1:
                session.connect(self.random.choice(IDS))
                if self._armed:
                    session.call(zk_wire.set_watches(session.zxid, data=[path_of(self._key)]))
            read = Operation(ZOOKEEPER, "one-shot read", keys=(self._key,), may_lag=True)
            perform(session, [read], self.history)
            self._armed |= read.outcome is Outcome.OK

    def _notified(self, path: str) -> None:
        self._armed = False
        self.history.record(
            _notification("one-shot event", path, self._session.member, f"{self._session.id:x}"))
