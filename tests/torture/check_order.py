"""Linearizability of all keys together, transactions included.

Replies give each key's order of writes, so nothing has to be searched: the history is
linearizable if that order, real time and each session's order do not contradict one another.
"""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from itertools import pairwise

from .check_versions import Versions
from .history import Operation, Outcome, Violation
from .precedence import Instant, Precedence


def check_order(operations: Sequence[Operation], versions: Versions) -> None:
    effective = [op for op in operations if op in versions.applied or op.saw or op.conflict]
    graph = Precedence()
    _add_versions(graph, effective, versions)
    _add_sessions(graph, effective)
    _add_real_time(graph, effective)
    if cycle := graph.short_cycle():
        raise Violation("not linearizable: each of these must precede the next, and the last "
                        "the first", *cycle)


def _add_versions(graph: Precedence, operations: list[Operation], versions: Versions) -> None:
    def writer(key: str, version: int) -> Hashable:
        return versions.writers[key].get(version) or f"the write of version {version} of {key}"

    for key, highest in versions.highest().items():
        for version in range(highest):
            graph.add(writer(key, version), writer(key, version + 1))
    for op in operations:
        if op.conflict:
            graph.add(writer(op.conflict, op.expects[op.conflict] + 1), op)
            continue
        seen = [(key, version) for key, (version, _) in op.saw.items()]
        for key, version in [*seen, *op.expects.items()]:
            graph.add(writer(key, version), op)
            graph.add(op, writer(key, version + 1))


def _add_sessions(graph: Precedence, operations: list[Operation]) -> None:
    latest: dict[str, Operation] = {}
    for op in operations:
        if op.session:
            graph.add(latest.get(op.session, op), op)
            latest[op.session] = op


def _add_real_time(graph: Precedence, operations: list[Operation]) -> None:
    answered = [op for op in operations if op.outcome is not Outcome.UNKNOWN]
    ends = sorted({op.end for op in answered})
    for earlier, later in pairwise(map(Instant, ends)):
        graph.add(earlier, later)
    for op in answered:
        graph.add(op, Instant(op.end))
    for op in operations:
        if not op.may_lag and (finished := bisect_left(ends, op.start)):
            graph.add(Instant(ends[finished - 1]), op)
