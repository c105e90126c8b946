"""Works out which write made each version of each key, and that no two claim the same."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .history import Operation, Outcome, Seen, Violation


class Versions:
    """Raises Violation if the replies admit no single sequence of writes for each key.

    A write of unknown outcome counts as applied once anyone has seen its value.
    """

    def __init__(self, operations: Sequence[Operation]) -> None:
        self.writers: dict[str, dict[int, Operation]] = defaultdict(dict)
        self.applied: set[Operation] = set()
        self._by_value = {op.value: op for op in operations if op.writes}
        self._placed: dict[tuple[Operation, str], tuple[int, Operation]] = {}
        self._witnesses: dict[str, dict[int, Operation]] = defaultdict(dict)
        for op in operations:
            for key, version in op.made.items():
                self._place(op, key, version, op)
            for key, seen in op.saw.items():
                self._explain(op, key, seen)
            if op.outcome is Outcome.CONFLICT and op.conflict:
                self._witness(op.conflict, op.expects[op.conflict] + 1, op)
        for op in operations:
            if op in self.applied:
                for key in op.expects.keys() & op.writes:
                    self._place(op, key, op.expects[key] + 1, op)
        for key in self._witnesses:
            self._check_gaps(key)

    def highest(self) -> dict[str, int]:
        return {key: max(witnesses) for key, witnesses in self._witnesses.items()}

    def _explain(self, reader: Operation, key: str, seen: Seen) -> None:
        if seen == (0, ""):
            return
        writer = self._by_value.get(seen.value)
        if not writer or key not in writer.writes or seen.version < 1:
            raise Violation(f"{key} had a value that nobody wrote there", reader)
        if writer.outcome not in (Outcome.OK, Outcome.UNKNOWN):
            raise Violation("a write that was said to have failed took effect", writer, reader)
        self._place(writer, key, seen.version, reader)

    def _place(self, writer: Operation, key: str, version: int, witness: Operation) -> None:
        known, first = self._placed.setdefault((writer, key), (version, witness))
        if known != version:
            raise Violation(f"one write is both version {known} and version {version} of {key}",
                            *dict.fromkeys([writer, first, witness]))
        rival = self.writers[key].setdefault(version, writer)
        if rival is not writer:
            raise Violation(f"a write was lost: two made version {version} of {key}",
                            *dict.fromkeys([rival, self._placed[rival, key][1], writer, witness]))
        self.applied.add(writer)
        self._witness(key, version, witness)

    def _witness(self, key: str, version: int, op: Operation) -> None:
        """Keeps the first operation to finish that shows the version to exist."""
        known = self._witnesses[key].setdefault(version, op)
        if op.end < known.end and op.outcome is not Outcome.UNKNOWN:
            self._witnesses[key][version] = op

    def _gaps(self, key: str) -> Iterator[tuple[int, Operation]]:
        """The versions whose value nobody saw, highest first, each with the earliest proof."""
        witnesses = self._witnesses[key]
        proof = witnesses[max(witnesses)]
        for version in range(max(witnesses), 0, -1):
            proof = min(proof, witnesses.get(version, proof), key=_certain_by)
            if version not in self.writers[key]:
                yield version, proof

    def _check_gaps(self, key: str) -> None:
        """Each gap needs a write of unknown outcome to itself, one that began in time."""
        spare = sorted((op for op in self._by_value.values() if op.outcome is Outcome.UNKNOWN
                        and key in op.writes and (op, key) not in self._placed),
                       key=lambda op: op.start, reverse=True)
        conditional = {op.expects[key] + 1: op for op in spare if key in op.expects}
        blind = [op for op in spare if key not in op.expects]
        gaps = list(self._gaps(key))
        owed = [op for op in blind if op in self.applied]
        if len(owed) > len(gaps):
            raise Violation(f"a transaction took effect, but not on {key}", *owed[:len(gaps) + 1])
        for version, proof in reversed(gaps):
            if version in conditional and conditional[version].start <= _certain_by(proof):
                continue
            if not blind or blind.pop().start > _certain_by(proof):
                raise Violation(f"no write can have made version {version} of {key}", proof)


def _certain_by(op: Operation) -> float:
    return math.inf if op.outcome is Outcome.UNKNOWN else op.end
