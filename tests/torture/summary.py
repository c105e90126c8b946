"""The figures that end a run."""

import re
from collections import Counter
from collections.abc import Iterator

from .history import Outcome, now
from .run import Run


def _tally(counts: Counter[str]) -> str:
    kinds = ", ".join(f"{kind} {count}" for kind, count in sorted(counts.items()))
    return f"{counts.total()} ({kinds})"


def summarize(run: Run) -> Iterator[str]:
    operations = run.history.operations
    epochs = {op.zxid >> 32 for op in operations if op.made}
    streams = {op.session for op in operations if op.kind == "event"}
    catch_ups = Counter(way for member in run.cluster.members
                        for way in re.findall(r"syncing member \d+ by (\w+)", member.log()))
    yield f"minutes     {now() / 60:.1f}"
    yield f"faults      {_tally(run.faults)}"
    yield f"packets     {run.cluster.network.dropped_packets()} dropped"
    yield f"elections   {len(epochs)} whose winner acknowledged a write"
    yield f"catch-ups   {_tally(catch_ups)}"
    yield f"streams     {len(streams)} followed without a break"
    yield f"operations  {len(operations)}"
    yield " " * 30 + "".join(f"{outcome:>10}" for outcome in Outcome)
    counts = Counter((f"{op.interface} {op.kind}", op.outcome) for op in operations)
    for kind in sorted({kind for kind, _ in counts}):
        yield f"  {kind:28}" + "".join(f"{counts[kind, outcome]:10}" for outcome in Outcome)
