"""All the checks of a history, and of the trees at its end."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from .check_locks import check_locks
from .check_order import check_order
from .check_versions import Versions
from .check_watches import check_watches
from .history import Operation, Violation


def check_history(operations: Sequence[Operation]) -> None:
    """Raises the first Violation that it finds."""
    versions = Versions(operations)
    check_locks(operations, versions)
    check_watches(operations, versions)
    check_order(operations, versions)


def check_trees(trees: Mapping[int, Mapping[str, object]]) -> None:
    """`trees` has each member's nodes by path, all at one zxid."""
    for (one, ours), (other, theirs) in pairwise(trees.items()):
        for path in sorted({*ours, *theirs}):
            if ours.get(path) != theirs.get(path):
                raise Violation(f"members {one} and {other} differ at {path}",
                                ours.get(path), theirs.get(path))
