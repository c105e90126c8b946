"""What the clients asked and were told."""

import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

_ORIGIN = time.monotonic()


def now() -> float:
    """Seconds since the run began, on the clock that the members' timers use too."""
    return time.monotonic() - _ORIGIN


class Outcome(StrEnum):
    OK = "ok"
    CONFLICT = "conflict"  # A version did not match, or the lock was another's.
    FENCED = "fenced"  # The token did not hold the lock.
    REFUSED = "refused"  # Never sent, or answered with a promise that nothing changed.
    UNKNOWN = "unknown"  # May take effect at any later time, or never.


class Seen(NamedTuple):
    version: int
    value: str


@dataclass(slots=True, eq=False)
class Operation:
    """A request, or something that a watcher was sent. Keys start empty, at version 0."""

    interface: str
    kind: str
    member: int = 0
    start: float = field(default_factory=now)
    end: float = math.inf
    outcome: Outcome = Outcome.UNKNOWN
    session: str = ""  # Operations that share one take effect in the order recorded.
    may_lag: bool = False  # It need not see what had finished before it began.
    keys: tuple[str, ...] = ()  # What it reads or is notified of.
    writes: tuple[str, ...] = ()
    value: str = ""  # What it writes to each key. No two operations have the same.
    expects: dict[str, int] = field(default_factory=dict)  # Versions seen before it began.
    saw: dict[str, Seen] = field(default_factory=dict)
    made: dict[str, int] = field(default_factory=dict)  # The versions that its writes got.
    conflict: str = ""  # The key whose version did not match.
    zxid: int = 0
    token: int = 0  # Granted to it, or fencing it.
    held_until: float = 0.0  # A grant is certain until its release is sent or its lease is up.

    def finish(self, outcome: Outcome) -> None:
        self.end = now()
        self.outcome = outcome

    def __str__(self) -> str:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return json.dumps({name: round(value, 6) if isinstance(value, float) else value
                           for name, value in values.items() if value and value != math.inf})


class Violation(Exception):
    """A broken promise, with the few operations that show it."""

    def __init__(self, what: str, *evidence: object) -> None:
        super().__init__("\n    ".join([what, *map(str, evidence)]))
        self.evidence = evidence


class History:
    """Any thread may record."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.recent_version: dict[str, int] = {}
        self._last_success: dict[tuple[str, str], float] = {}

    def record(self, operation: Operation) -> None:
        self.operations.append(operation)
        if operation.outcome is Outcome.OK:
            self._last_success[operation.interface, operation.kind] = operation.start
            self.recent_version.update(operation.made)
            if not operation.may_lag:
                self.recent_version.update(
                    {key: seen.version for key, seen in operation.saw.items()})

    def idle(self, kinds: Iterable[tuple[str, str]], since: float) -> list[str]:
        """Those interfaces and kinds of which no operation begun after `since` has succeeded."""
        return [" ".join(kind) for kind in kinds
                if self._last_success.get(kind, -math.inf) < since]

    def save(self, file: Path) -> None:
        with file.open("w") as lines:
            lines.writelines(f"{operation}\n" for operation in self.operations)
