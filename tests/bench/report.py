"""Outcomes as Markdown tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from catalogue import WORKLOADS
from measuring import Figure
from results import Outcome
from targets import Verdict, times_better, verdicts

NAMES = {"zookeeper": "ZooKeeper", "zookeeper-tls": "ZooKeeper, TLS", "etcd-tls": "etcd, TLS",
         "zabd-tls": "zabd, TLS", "zabd-raft": "zabd, Raft"}

# A figure in each column that has one, or a word in its place.
Row = dict[str, Figure | str]


def name_of(system: str) -> str:
    return NAMES.get(system, system)


def as_times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 100 else 0}f}×"


def table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if not rows:
        return
    widths = [max(3, *map(len, column)) for column in zip(head, *rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    yield f"\n### {title}\n"
    for label, *cells in (head, rule, *rows):
        yield f"| {' | '.join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])} |"


def target_row(verdict: Verdict) -> list[str]:
    target, ours, theirs = verdict.target, verdict.ours, verdict.theirs
    unit = ours.unit if ours else ""
    return [verdict.label, ours.amount if ours else "", name_of(target.peer),
            theirs.amount if theirs else "", as_times(verdict.ratio),
            f"at most {target.at_most:g}{unit}" if target.at_most else f"{target.times:.3g}×",
            {True: "yes", False: "**no**", None: "unknown"}[verdict.met]]


def rows_of(outcomes: Sequence[Outcome], details: bool) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for workload in WORKLOADS:
        own = [outcome for outcome in outcomes if outcome.workload == workload]
        labels = []
        for outcome in own:
            for figure in outcome.figures:
                if details or not figure.detail:
                    rows.setdefault(figure.label, {})[figure.system or outcome.system] = figure
                    labels.append(figure.label)
        for outcome in own:
            for label in (labels or [workload]) if outcome.failure else []:
                rows.setdefault(label, {}).setdefault(outcome.system, "failed")
    return rows


def comparison(title: str, rows: Mapping[str, Row], first: str, *others: str) -> Iterator[str]:
    """The advantage of `first` over each of the others. As another, zabd brings no rows."""
    subjects = {first, *(other for other in others if other != "zabd")}
    rows = {label: row for label, row in rows.items() if subjects & row.keys()}
    others = tuple(other for other in others if any(other in row for row in rows.values()))

    def cells(row: Row) -> list[str]:
        figures = {name: cell for name, cell in row.items() if isinstance(cell, Figure)}
        return [*(figures[name].amount if name in figures else str(row.get(name, ""))
                  for name in (first, *others)),
                *(as_times(times_better(figures.get(first), figures.get(name))) for name in others)]

    return table(title, ["Work", *map(name_of, (first, *others)),
                         *(f"Times better than {name_of(name)}" for name in others)],
                 [[label, *cells(row)] for label, row in rows.items()])


def scale_table(outcomes: Sequence[Outcome], details: bool) -> Iterator[str]:
    """The sizes take the place of systems."""
    by_size = [replace(outcome, workload=outcome.workload.replace("-most", ""), system="{:,} nodes"
                       .format(outcome.sizes.most_nodes if "-most" in outcome.workload
                               else outcome.sizes.nodes))
               for outcome in outcomes if outcome.system == "zabd"]
    columns = sorted({outcome.system for outcome in by_size}, key=lambda text: (len(text), text))

    def cells(row: Row) -> list[str]:
        found = [row.get(column, "") for column in columns]
        figures = [cell for cell in found if isinstance(cell, Figure)]
        change = f"{figures[-1].value / figures[0].value - 1:+.0%}" if len(figures) > 1 else ""
        return [*(cell.amount if isinstance(cell, Figure) else cell for cell in found), change]

    return table("Scale", ["zabd", *columns, "Change"],
                 [[label, *cells(row)] for label, row in rows_of(by_size, details).items()])


def report(outcomes: Sequence[Outcome], details: bool) -> Iterator[str]:
    def in_group(group: str) -> list[Outcome]:
        return [outcome for outcome in outcomes if WORKLOADS[outcome.workload].group == group]

    for facts in ([o.machine for o in outcomes], [o.version for o in outcomes]):
        yield "; ".join(dict.fromkeys(facts)) + "."
    judged = list(verdicts(outcomes))
    yield from table("Targets", ["Work", "zabd", "Peer", "Its figure", "Times better", "Target",
                                 "Met"], list(map(target_row, judged)))
    shown = {verdict.label for verdict in judged}
    rest = {label: row for label, row in rows_of(in_group("targets"), details).items()
            if label not in shown}
    yield from comparison("Beside the targets", rest, "zabd", "zookeeper", "etcd")
    yield from comparison("Wide", rows_of(in_group("wide"), details), "zabd", "zookeeper", "etcd")
    everything = rows_of(outcomes, details)
    yield from comparison("Raft", everything, "zabd-raft", "zabd")
    yield from comparison("TLS", everything, "zabd-tls", "zookeeper-tls", "etcd-tls", "zabd")
    yield from scale_table(in_group("scale"), details)
    yield from comparison("Steadiness", rows_of(in_group("steadiness"), details), "zabd")
    if failed := [outcome for outcome in outcomes if outcome.failure]:
        yield "\n### Failures\n"
        yield from (f"- `{o.workload}` on {name_of(o.system)}: {o.failure}" for o in failed)
