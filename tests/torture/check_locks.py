"""Mutual exclusion and fencing. Each interface has one lock, which guards one key."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from .check_versions import Versions
from .history import Operation, Outcome, Violation


def check_locks(operations: Sequence[Operation], versions: Versions) -> None:
    for interface in sorted({op.interface for op in operations}):
        with_token = [op for op in operations if op.token and op.interface == interface]
        grants = sorted((op for op in with_token if not op.writes), key=lambda op: op.end)
        writes = [op for op in with_token if op.writes]
        _check_exclusion(grants)
        _check_superseded(grants, [op for op in writes if op in versions.applied])
        _check_lease(grants, writes)
    for writers in versions.writers.values():
        fenced = (op for _, op in sorted(writers.items()) if op.token)
        for earlier, later in pairwise(fenced):
            if later.token < earlier.token:
                raise Violation("a former holder wrote after a later one", earlier, later)


def _check_exclusion(grants: list[Operation]) -> None:
    # A grant that arrived after its lease was up says nothing about the time of its arrival.
    for earlier, later in pairwise(op for op in grants if op.end < op.held_until):
        if later.end < earlier.held_until:
            raise Violation("two held the lock at once", earlier, later)
        if later.token <= earlier.token:
            raise Violation("the token did not rise from one holder to the next", earlier, later)


def _newer(one: Operation, other: Operation) -> Operation:
    return other if other.token > one.token else one


def _check_superseded(grants: list[Operation], applied: list[Operation]) -> None:
    newest = list(accumulate(grants, _newer))
    for write in applied:
        granted = bisect_left(grants, write.start, key=lambda op: op.end)
        if granted and newest[granted - 1].token > write.token:
            raise Violation("a write got past the fence after the lock had moved on",
                            newest[granted - 1], write)


def _check_lease(grants: list[Operation], writes: list[Operation]) -> None:
    by_token = {op.token: op for op in grants}
    for write in writes:
        grant = by_token[write.token]
        if write.outcome is Outcome.FENCED and write.end < grant.held_until:
            raise Violation("a holder lost the lock before its lease was up", grant, write)
