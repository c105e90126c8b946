"""Watchers are told of every change, once and in order."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from .check_versions import Versions
from .history import Operation, Outcome, Violation


def check_watches(operations: Sequence[Operation], versions: Versions) -> None:
    streams: dict[str, list[Operation]] = defaultdict(list)
    connections: dict[str, list[Operation]] = defaultdict(list)
    one_shots: dict[str, list[Operation]] = defaultdict(list)
    for op in operations:
        if op.kind in ("event", "position"):
            streams[op.session].append(op)
        elif op.kind in ("notification", "watcher's read"):
            connections[op.session].append(op)
        elif op.kind.startswith("one-shot") and op.outcome is Outcome.OK:
            one_shots[op.session].append(op)
    acknowledged = sorted((op for op in operations if op.made), key=lambda op: op.zxid)
    for lines in streams.values():
        _check_lines(lines, versions)
        _check_nothing_skipped(lines, acknowledged)
    for received in connections.values():
        _check_notifications(received, versions)
    for received in one_shots.values():
        _check_one_shots(received)


def _check_lines(lines: list[Operation], versions: Versions) -> None:
    """`lines` are those of one HTTP stream, however often it was resumed."""
    for earlier, later in pairwise(lines):
        if later.zxid < earlier.zxid or (later.saw and later.zxid == earlier.zxid):
            raise Violation("a stream went back or repeated itself", earlier, later)
    latest: dict[str, Operation] = {}
    for line in lines:
        for key, seen in line.saw.items():
            writer = versions.writers[key].get(seen.version)
            if not writer or set(writer.writes) != set(line.saw) or writer.zxid not in (
                    0, line.zxid):
                raise Violation("a line is not one whole transaction under its zxid", writer, line)
            if key in latest and latest[key].saw[key].version + 1 != seen.version:
                raise Violation(f"a stream skipped a version of {key}", latest[key], line)
            latest[key] = line


def _check_nothing_skipped(lines: list[Operation], acknowledged: list[Operation]) -> None:
    for earlier, later in pairwise(lines):
        first = bisect_right(acknowledged, earlier.zxid, key=lambda op: op.zxid)
        for write in acknowledged[first:first + 1]:
            if write.zxid < later.zxid or (write.zxid == later.zxid and not later.saw):
                raise Violation("a stream skipped a write", earlier, write, later)


def _check_notifications(received: list[Operation], versions: Versions) -> None:
    """`received` is what came on one ZooKeeper connection with a persistent watch.

    A notification names only a key, so its version is counted from the last read.
    """
    counted: dict[str, int] = {}
    last_read: dict[str, Operation] = {}
    announced: list[tuple[Operation, Operation]] = []
    for op in received:
        for key, seen in op.saw.items():
            if counted.setdefault(key, seen.version) != seen.version:
                raise Violation(f"between these reads, notifications took {key} to version "
                                f"{counted[key]}", last_read[key], op)
            last_read[key] = op
        if op.kind == "notification" and (key := op.keys[0]) in counted:
            counted[key] += 1
            writer = versions.writers[key].get(counted[key])
            if writer and writer.zxid:
                announced.append((writer, op))
    for earlier, later in pairwise(announced):
        if later[0].zxid < earlier[0].zxid:
            raise Violation("notifications came out of order", *earlier, *later)


def _check_one_shots(received: list[Operation]) -> None:
    """`received` is one session's reads of a key, each of which set a watch, and its events."""
    for earlier, later in pairwise(received):
        if earlier.saw and later.saw and earlier.saw != later.saw:
            raise Violation("a read showed a change before its watch had fired", earlier, later)
    for earlier, event, later in zip(received, received[1:], received[2:]):
        if not event.saw and earlier.saw and earlier.saw == later.saw:
            raise Violation("a watch fired though nothing had changed", earlier, event, later)
