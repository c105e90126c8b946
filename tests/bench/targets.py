"""What zabd aims for, and whether a run meets it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from measuring import Figure
from results import Outcome


@dataclass(frozen=True)
class Target:
    """Either so many times better than the peer, or at most so much whatever the peer does."""

    workload: str
    aspect: str
    peer: str
    times: float = 0
    at_most: float = 0


TARGETS = (
    Target("zk-set-pipelined", "rate", "zookeeper", 8),
    Target("zk-set", "rate", "zookeeper", 3),
    Target("zk-set", "p99", "zookeeper", 2),
    Target("zk-set-1", "median", "zookeeper", 1 / 0.6),
    Target("zk-get-pipelined", "rate", "zookeeper", 6),
    Target("zk-get", "rate", "zookeeper", 1.2),
    Target("zk-mix", "rate", "zookeeper", 6),
    Target("tree-create", "rate", "zookeeper", 6),
    Target("tree-create", "slowest", "zookeeper", 10),
    Target("http-put", "rate", "etcd", 3.5),
    Target("http-get", "rate", "etcd", 5),
    Target("http-put-1", "median", "etcd", 1 / 0.6),
    Target("zk-leader-kill", "pause", "zookeeper", 10),
    Target("http-leader-stop", "pause", "etcd", 2),
    Target("tree-create", "anonymous", "zookeeper", at_most=250),
    Target("tree-restart", "time", "zookeeper", 5),
    Target("memory", "resident", "zookeeper", at_most=15),
)


def times_better(ours: Figure | None, theirs: Figure | None) -> float | None:
    if not (ours and theirs and ours.value and theirs.value):
        return None
    return ours.value / theirs.value if ours.more_is_better else theirs.value / ours.value


@dataclass(frozen=True)
class Verdict:
    target: Target
    label: str
    ours: Figure | None
    theirs: Figure | None

    @property
    def ratio(self) -> float | None:
        return times_better(self.ours, self.theirs)

    @property
    def met(self) -> bool | None:
        """None if a figure is missing."""
        if self.target.at_most:
            return self.ours.value <= self.target.at_most if self.ours else None
        return self.ratio >= self.target.times if self.ratio else None


def verdicts(outcomes: Sequence[Outcome]) -> Iterator[Verdict]:
    """For the targets whose workloads have run on zabd or the peer."""
    for target in TARGETS:
        found = {outcome.system: next((f for f in outcome.figures if f.aspect == target.aspect),
                                      None)
                 for outcome in outcomes
                 if outcome.workload == target.workload and outcome.system in ("zabd", target.peer)}
        if found:
            ours, theirs = found.get("zabd"), found.get(target.peer)
            either = ours or theirs
            yield Verdict(target, either.label if either else target.workload, ours, theirs)
