"""What a run has found, and the JSON file that keeps it."""

import json
import os
import re
import statistics
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from measuring import Figure, Sizes


@dataclass
class Outcome:
    """Of one workload on one system. It may have some figures and still have failed."""

    workload: str
    system: str
    version: str
    machine: str
    sizes: Sizes
    figures: list[Figure] = field(default_factory=list)
    failure: str = ""


def describe_machine(directory: Path) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = subprocess.check_output(["df", "--output=fstype", directory], text=True)
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}, "
            f"{memory:.0f} GiB, {file_system.split()[-1]}, Linux {os.uname().release}")


def save(outcomes: Iterable[Outcome], file: Path) -> None:
    partial = file.with_name(f"{file.name}.partial")
    partial.write_text(json.dumps(list(map(asdict, outcomes)), indent=1))
    partial.replace(file)


def median_of(runs: Sequence[Outcome]) -> Outcome:
    """It has failed if any of them has. Raises ValueError unless they measured the same thing."""
    for fact in "version", "machine", "sizes":
        if any(getattr(run, fact) != getattr(runs[0], fact) for run in runs):
            raise ValueError(f"the runs of {runs[0].workload} on {runs[0].system} differ in {fact}")
    alike: dict[tuple[str, str], list[Figure]] = {}
    for run in runs:
        for figure in run.figures:
            alike.setdefault((figure.label, figure.system), []).append(figure)
    return replace(
        runs[-1], failure="; ".join(run.failure for run in runs if run.failure),
        figures=[replace(figures[0], value=statistics.median(figure.value for figure in figures))
                 for figures in alike.values()])


def load(files: Iterable[Path]) -> list[Outcome]:
    """Several runs of a workload on one system give the median of each figure."""
    runs: dict[tuple[str, str], list[Outcome]] = {}
    for file in files:
        for fields in json.loads(file.read_text()):
            runs.setdefault((fields["workload"], fields["system"]), []).append(Outcome(**fields | {
                "sizes": Sizes(**fields["sizes"]),
                "figures": [Figure(**figure) for figure in fields["figures"]]}))
    return list(map(median_of, runs.values()))
