"""The workloads over HTTP."""

import json
from contextlib import closing, suppress
from random import Random
from typing import Any

from harness import NoReply

from .clients import DATA, HTTP, Beat, Client, key_of, path_of, unique
from .cluster import IDS
from .history import History, Operation, Outcome, Seen, now
from .http_connection import HttpConnection
from .locker import Locker

READS = ("read", "read", "multi-read", "local read")
WRITES = ("write", "compare-and-set", "transaction")
LOCK = "torture"
LEASE = 2


def _seen(nodes: list[Any]) -> dict[str, Seen]:
    return {key_of(node["path"]): Seen(node["stat"]["version"], node["data"]) for node in nodes}


def _steps(op: Operation) -> list[dict[str, Any]]:
    steps = [{"op": "get", "path": path_of(key)} for key in op.keys]
    steps += [{"op": "set", "path": path_of(key), "data": op.value} for key in op.writes]
    checks = [{"op": "check", "path": path_of(key), "version": version}
              for key, version in op.expects.items()]
    return [*checks, *steps]


def _request(op: Operation) -> tuple[str, str, str | None]:
    if len({*op.keys, *op.writes}) > 1:
        return "POST", "/v1/txn", json.dumps({"ops": _steps(op)})
    key, = op.keys or op.writes
    target = f"/v1/nodes{path_of(key)}"
    if op.keys:
        return "GET", target + ("?consistency=local" if op.may_lag else ""), None
    if op.token:
        target += f"?fence={LOCK}:{op.token}"
    elif op.expects:
        target += f"?version={op.expects[key]}"
    return "PUT", target, op.value


def perform(connection: HttpConnection, op: Operation, history: History) -> bool:
    """Records it, and returns whether it succeeded."""
    op.member = connection.member
    # A wiped member's own copy lacks the keys until it has caught up.
    outcome, reply = connection.attempt(*_request(op), may_miss=op.may_lag)
    op.finish(outcome)
    if reply and outcome is Outcome.OK:
        answer = reply.json
        results = answer.get("results", [answer])[-len(op.keys or op.writes):]
        if op.writes:
            op.zxid = answer["zxid"]
            op.made = {key_of(result["path"]): result["stat"]["version"] for result in results}
        else:
            op.saw = _seen(results)
    elif reply and outcome is Outcome.CONFLICT:
        op.conflict = list(op.expects)[reply.json["error"].get("index", 0)]
    history.record(op)
    return outcome is Outcome.OK


class HttpRegisters(Client):
    """Keeps to one member, so that both sides of a partition are always being asked."""

    def __init__(self, history: History, beat: Beat, random: Random, member: int,
                 kinds: tuple[str, ...]) -> None:
        super().__init__(history, beat, random)
        self._connection = HttpConnection(member)
        self._kinds = kinds

    def step(self) -> None:
        perform(self._connection, self.plan(HTTP, self.random.choice(self._kinds)), self.history)


class Ballast(Client):
    """Creates, changes and deletes large nodes, which brings on checkpoints and snapshots."""

    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self._connections = [HttpConnection(id) for id in IDS]

    def step(self) -> None:
        connection = self.random.choice(self._connections)
        target = f"/v1/nodes/torture/ballast/{self.random.randrange(20)}"
        if self.random.random() < 0.2:
            connection.attempt("DELETE", target, may_miss=True)
        else:
            connection.attempt("PUT", target, self.random.randbytes(32 * 1024).hex())


class HttpLocker(Locker):
    interface = HTTP

    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self._connections = [HttpConnection(id) for id in IDS]
        self._session = ""

    def acquire(self, op: Operation) -> Outcome:
        self._session = ""
        connection = self._any_member()
        op.member = connection.member
        outcome, reply = connection.attempt("POST", f"/v1/sessions?ttl={LEASE}s")
        if not reply or outcome is not Outcome.OK:
            return Outcome.REFUSED
        self._session = reply.json["session"]
        outcome, reply = connection.attempt(
            "POST", f"/v1/locks/{LOCK}?session={self._session}&wait=1s")
        if reply and outcome is Outcome.OK:
            op.token = reply.json["token"]
            op.held_until = op.start + LEASE
        return outcome

    def renew(self, grant: Operation) -> None:
        sent = now()
        if self._any_member().attempt("PUT", f"/v1/sessions/{self._session}")[0] is Outcome.OK:
            grant.held_until = sent + LEASE

    def write(self, op: Operation) -> None:
        perform(self._any_member(), op, self.history)

    def release(self) -> bool:
        if not self._session:
            return True
        _, reply = self._any_member().attempt("DELETE", self.random.choice(
            (f"/v1/sessions/{self._session}", f"/v1/locks/{LOCK}?session={self._session}")))
        return reply is not None and reply.status in (200, 404, 409)

    def _any_member(self) -> HttpConnection:
        return self.random.choice(self._connections)


class HttpWatcher(Client):
    """Follows one stream from member to member. It starts anew only if none has the history."""

    def __init__(self, history: History, beat: Beat, random: Random) -> None:
        super().__init__(history, beat, random)
        self.position = 0
        self._stream = unique("stream ")
        self._forgetful: set[int] = set()

    def step(self) -> None:
        if len(self._forgetful) == len(IDS):
            self.position, self._stream, self._forgetful = 0, unique("stream "), set()
        member = self.random.choice([id for id in IDS if id not in self._forgetful])
        after = f"&after={self.position}" if self.position else ""
        move_at = now() + self.random.uniform(1, 10)
        with closing(HttpConnection(member)) as connection, suppress(NoReply):
            for line in connection.lines(f"/v1/watch{DATA}?recursive{after}"):
                self._take(member, json.loads(line))
                if now() > move_at or self.stopping.is_set():
                    break

    def _take(self, member: int, line: Any) -> None:
        if "error" in line:
            assert line["error"]["code"] in ("no_leader", "history_gone"), line
            if line["error"]["code"] == "history_gone":
                self._forgetful.add(member)
            return
        op = Operation(HTTP, "event" if line["events"] else "position", member, may_lag=True,
                       session=self._stream, saw=_seen(line["events"]), zxid=line["zxid"])
        assert len(op.saw) == len(line["events"]), f"an event is repeated in {line}"
        op.finish(Outcome.OK)
        self.history.record(op)
        self.position = op.zxid
        self._forgetful.clear()
