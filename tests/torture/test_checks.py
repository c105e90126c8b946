"""The checks accept what is allowed, and reject hand-made histories that are not."""

from collections.abc import Iterator
from random import Random
from typing import Any

import pytest

from .checks import check_history, check_trees
from .history import History, Operation, Outcome, Seen, Violation

OK, UNKNOWN = Outcome.OK, Outcome.UNKNOWN


def write(start: float, end: float, value: str, zxid: int = 0, **made: int) -> Operation:
    return Operation("http", "write", 1, start, end, OK, writes=tuple(made), value=value,
                     made=made, zxid=zxid)


def attempt(start: float, value: str, outcome: Outcome, keys: str = "a") -> Operation:
    return Operation("http", "write", 1, start, start + 1, outcome, writes=tuple(keys), value=value)


def read(start: float, end: float, **saw: tuple[int, str]) -> Operation:
    return Operation("http", "read", 1, start, end, OK, saw={k: Seen(*s) for k, s in saw.items()})


def having(op: Operation, **fields: Any) -> Operation:
    for name, value in fields.items():
        setattr(op, name, value)
    return op


def local(op: Operation, session: str = "s") -> Operation:
    return having(op, may_lag=True, session=session)


def conflict(start: float, version: int) -> Operation:
    return having(attempt(start, "c", Outcome.CONFLICT), expects={"a": version}, conflict="a")


def grant(at: float, until: float, token: int) -> Operation:
    return Operation("http", "lock", 1, 0, at, OK, token=token, held_until=until)


def line(zxid: int, **saw: tuple[int, str]) -> Operation:
    return having(local(read(50, 51, **saw)), kind="event" if saw else "position", zxid=zxid)


def notified(key: str) -> Operation:
    return Operation("zookeeper", "notification", 1, 50, 51, OK, session="s", keys=(key,))


def looked(**saw: tuple[int, str]) -> Operation:
    return having(local(read(50, 51, **saw)), kind="watcher's read")


def armed(seen: tuple[int, str]) -> Operation:
    return having(looked(a=seen), kind="one-shot read")


FIRED = having(notified("a"), kind="one-shot event")
EMPTY, X, Y = (0, ""), (1, "x"), (2, "y")
WATCHED = [write(1, 2, "x", 10, a=1), write(3, 4, "y", 20, a=2), write(5, 6, "z", 30, b=1, c=1)]
Z = (1, "z")

GOOD = {
    "reads beside a write": [write(1, 9, "x", a=1), read(2, 5, a=X), read(3, 6, a=EMPTY)],
    "an unknown write never applies": [attempt(1, "x", UNKNOWN), read(5, 6, a=EMPTY)],
    "an unknown write applies late": [
        attempt(1, "x", UNKNOWN), read(5, 6, a=EMPTY), read(7, 8, a=X)],
    "an unknown write applies unseen": [attempt(1, "x", UNKNOWN), write(5, 6, "y", a=2)],
    "an unknown transaction is half seen": [
        attempt(1, "x", UNKNOWN, "ab"), read(3, 4, a=X), write(5, 6, "y", b=2)],
    "an unknown write causes a conflict": [attempt(1, "x", UNKNOWN), conflict(5, 0)],
    "a local read lags": [write(1, 2, "x", a=1), local(read(3, 4, a=EMPTY))],
    "holders take turns": [grant(1, 2, 5), grant(3, 4, 6)],
    "a grant arrives after its lease": [grant(3, 9, 6), grant(4, 2, 5)],
    "a stalled holder is fenced": [
        grant(1, 2, 5), having(attempt(3, "x", Outcome.FENCED), token=5)],
    "a stream starts midway": [*WATCHED, line(10), line(20, a=Y), line(25), line(30, b=Z, c=Z)],
    "a watch fires once for two writes": [*WATCHED, armed(EMPTY), armed(EMPTY), FIRED, armed(Y)],
    "notifications precede reads": [
        *WATCHED, looked(a=EMPTY, b=EMPTY), notified("a"), notified("a"), notified("b"),
        looked(a=Y, b=Z)],
}

CYCLE = "not linearizable"
BAD = {
    "stale read": (CYCLE, [write(1, 2, "x", a=1), read(3, 4, a=EMPTY)]),
    "read from the future": (CYCLE, [read(1, 2, a=X), write(3, 4, "x", a=1)]),
    "reads go back": (CYCLE, [attempt(1, "x", UNKNOWN), read(3, 4, a=X), read(5, 6, a=EMPTY)]),
    "writes swap": (CYCLE, [write(1, 2, "y", a=2), write(3, 4, "x", a=1)]),
    "torn read": (CYCLE, [write(1, 9, "x", a=1, b=1), read(2, 8, a=X, b=EMPTY)]),
    "write skew": (CYCLE, [having(write(1, 9, "x", a=1), expects={"b": 0}),
                           having(write(1, 9, "y", b=1), expects={"a": 0})]),
    "long fork": (CYCLE, [write(1, 9, "x", a=1), write(1, 9, "z", b=1),
                          read(1, 9, a=X, b=EMPTY), read(1, 9, a=EMPTY, b=Z)]),
    "early conflict": (CYCLE, [conflict(1, 0), write(5, 6, "x", a=1)]),
    "own write unseen": (CYCLE, [having(write(1, 2, "x", a=1), session="s"),
                                 local(read(1, 3, a=EMPTY))]),
    "session goes back": (CYCLE, [write(1, 9, "x", a=1), local(read(2, 3, a=X)),
                                  local(read(4, 5, a=EMPTY))]),
    "lost write": ("was lost", [write(1, 2, "x", a=1), write(3, 4, "y", a=1)]),
    "doubled write": ("is both", [write(1, 2, "x", a=1), read(3, 4, a=(2, "x"))]),
    "condition ignored": ("is both", [write(1, 2, "x", a=1),
                                      having(write(3, 4, "y", a=2), expects={"a": 0})]),
    "refused write applies": ("have failed", [attempt(1, "x", Outcome.REFUSED), read(3, 4, a=X)]),
    "refused write applies unseen": ("no write can", [attempt(1, "x", Outcome.REFUSED),
                                                      write(3, 4, "y", a=2)]),
    "gap before the unknown write": ("no write can", [write(1, 2, "y", a=2),
                                                      attempt(3, "x", UNKNOWN)]),
    "two gaps for one write": ("no write can", [attempt(1, "x", UNKNOWN), write(3, 4, "y", a=3)]),
    "groundless conflict": ("no write can", [conflict(1, 0)]),
    "invented value": ("nobody wrote", [read(1, 2, a=X)]),
    "half a transaction": ("but not on b", [attempt(1, "x", UNKNOWN, "ab"), read(3, 4, a=X),
                                            write(5, 6, "y", b=1)]),
    "two holders": ("at once", [grant(1, 5, 5), grant(3, 4, 6)]),
    "falling token": ("did not rise", [grant(1, 2, 6), grant(3, 4, 5)]),
    "open fence": ("past the fence", [grant(1, 2, 5), grant(3, 9, 6),
                                      having(write(4, 5, "x", a=1), token=5)]),
    "holders interleave": ("former holder", [
        grant(1, 2, 5), grant(3, 9, 6), having(write(4, 5, "x", a=1), token=6),
        having(write(1, 9, "y", a=2), token=5)]),
    "short lease": ("before its lease", [grant(1, 9, 5),
                                         having(attempt(3, "x", Outcome.FENCED), token=5)]),
    "missing event": ("skipped a write", [*WATCHED, line(10), line(30, b=Z, c=Z)]),
    "missing last event": ("skipped a write", [*WATCHED, line(20), line(30)]),
    "missing event of an unknown write": ("skipped a version", [
        write(1, 2, "x", 10, a=1), attempt(3, "y", UNKNOWN), write(5, 6, "w", 30, a=3),
        line(10, a=X), line(30, a=(3, "w"))]),
    "repeated event": ("repeated", [*WATCHED, line(10, a=X), line(10, a=X)]),
    "swapped events": ("went back", [*WATCHED, line(20, a=Y), line(10, a=X)]),
    "torn event": ("whole transaction", [*WATCHED, line(30, b=Z)]),
    "missing notification": ("took a to version 1", [
        *WATCHED, looked(a=EMPTY), notified("a"), looked(a=Y)]),
    "extra notification": ("took a to version 2", [
        *WATCHED, looked(a=X), notified("a"), looked(a=X)]),
    "silent watch": ("before its watch", [*WATCHED, armed(X), armed(Y)]),
    "groundless watch": ("nothing had changed", [*WATCHED, armed(X), FIRED, armed(X)]),
    "swapped notifications": ("out of order", [
        *WATCHED, looked(a=X, b=EMPTY), notified("b"), notified("a")]),
}


@pytest.mark.parametrize("case", GOOD)
def test_accepts(case: str) -> None:
    check_history(GOOD[case])


@pytest.mark.parametrize("case", BAD)
def test_rejects(case: str) -> None:
    complaint, operations = BAD[case]
    with pytest.raises(Violation, match=complaint):
        check_history(operations)


def correct_history(length: int) -> Iterator[Operation]:
    """Overlapping operations that each take effect at one instant, some without an answer."""
    random = Random(1)
    state = dict.fromkeys("abc", EMPTY)
    for instant in range(length):
        keys = random.sample("abc", random.randint(1, 2))
        start, end = instant - random.uniform(0, 5), instant + random.uniform(0, 5)
        if random.random() < 0.5:
            yield read(start, end, **{key: state[key] for key in keys})
            continue
        value, answered = f"v{instant}", random.random() < 0.8
        if answered or random.random() < 0.5:
            state.update({key: (state[key][0] + 1, value) for key in keys})
        yield (write(start, end, value, instant, **{key: state[key][0] for key in keys})
               if answered else attempt(start, value, UNKNOWN, "".join(keys)))
    yield read(length + 5, length + 6, **state)


def test_one_stale_read_in_a_long_history_is_shown_with_one_write() -> None:
    operations = list(correct_history(3000))
    check_history(operations)
    overwritten = next(op for op in operations[1000:] if "a" in op.made)
    stale = read(2000, 2001, a=(overwritten.made["a"], overwritten.value))
    with pytest.raises(Violation, match=CYCLE) as caught:
        check_history([*operations, stale])
    assert stale in caught.value.evidence
    assert len(caught.value.evidence) <= 3


@pytest.mark.parametrize("odd", [{"/a": 2}, {}, {"/a": 1, "/b": 1}])
def test_trees_must_be_equal(odd: dict[str, int]) -> None:
    check_trees({1: {"/a": 1}, 2: {"/a": 1}})
    with pytest.raises(Violation, match="members 2 and 3 differ"):
        check_trees({1: {"/a": 1}, 2: {"/a": 1}, 3: odd})


def test_only_a_recent_success_is_progress() -> None:
    history = History()
    for op in write(1, 2, "x", a=1), attempt(5, "y", UNKNOWN), read(5, 6, a=X):
        history.record(op)
    assert history.idle([("http", "write"), ("http", "read")], since=4) == ["http write"]
