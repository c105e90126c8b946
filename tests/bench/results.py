"""What a run has found, and the JSON file that keeps it."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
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


def load(files: Iterable[Path]) -> list[Outcome]:
    """A later outcome replaces an earlier one of the same workload and system."""
    latest = {}
    for file in files:
        for fields in json.loads(file.read_text()):
            latest[fields["workload"], fields["system"]] = Outcome(**fields | {
                "sizes": Sizes(**fields["sizes"]),
                "figures": [Figure(**figure) for figure in fields["figures"]]})
    return list(latest.values())
