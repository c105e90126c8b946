"""A graph of what must come before what. An order exists unless it has a cycle."""

from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

# Each search for a shorter cycle may cross the whole graph.
_SEARCHES = 12


@dataclass(frozen=True, slots=True)
class Instant:
    """A point in time. A chain of them orders n operations with O(n) edges."""

    time: float


class Precedence:
    def __init__(self) -> None:
        self._later: dict[Hashable, list[Hashable]] = defaultdict(list)

    def add(self, earlier: Hashable, later: Hashable) -> None:
        if earlier != later:
            self._later[earlier].append(later)

    def short_cycle(self) -> list[Hashable]:
        """Its nodes in order, without the instants. Empty if there is no cycle."""
        try:
            TopologicalSorter(self._later).prepare()
        except CycleError as error:
            return self._shorten(_without_instants(error.args[1][:0:-1]))
        return []

    def _shorten(self, cycle: list[Hashable]) -> list[Hashable]:
        tried: set[Hashable] = set()
        while len(tried) < _SEARCHES and (untried := [n for n in cycle if n not in tried]):
            origin = untried[len(untried) // 2]
            tried.add(origin)
            cycle = min(cycle, self._shortest_through(origin), key=len)
        return cycle

    def _shortest_through(self, origin: Hashable) -> list[Hashable]:
        """Searches breadth first, with instants costing nothing. `origin` is on a cycle."""
        came_from: dict[Hashable, Hashable] = {}
        queue = deque([origin])
        while origin not in came_from:
            node = queue.popleft()
            for later in self._later.get(node, ()):
                if later not in came_from:
                    came_from[later] = node
                    (queue.appendleft if isinstance(later, Instant) else queue.append)(later)
        path = [came_from[origin]]
        while path[-1] != origin:
            path.append(came_from[path[-1]])
        return _without_instants(path[::-1])


def _without_instants(nodes: list[Hashable]) -> list[Hashable]:
    return [node for node in nodes if not isinstance(node, Instant)]
