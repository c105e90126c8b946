"""Runs workloads on one system, so that one that fails or hangs costs only itself."""

import shutil
import signal
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from catalogue import SYSTEMS
from measuring import Sizes, Workload
from results import Outcome, describe_machine
from system import System

LONGEST_START = 60


class OutOfTime(Exception):
    """Not a TimeoutError, which code that retries would swallow."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise OutOfTime(f"not done after {seconds:.0f} s")

    signal.signal(signal.SIGALRM, interrupt)
    # It repeats, since an asyncio task may keep the exception to itself.
    signal.setitimer(signal.ITIMER_REAL, seconds, 2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


@cache
def version_of(name: str) -> str:
    return SYSTEMS[name].version()


def failure_of(work: Callable[[], None], seconds: float) -> str:
    """Empty if there is none."""
    try:
        with time_limit(seconds):
            work()
    except Exception as error:
        return " ".join(str(error).split()) or type(error).__name__
    return ""


def perform(workload: Workload, system: System, outcome: Outcome) -> None:
    system.start()  # The one before may have killed a member.
    for figure in workload.run(system, outcome.sizes):
        outcome.figures.append(figure)
    system.check_alive()


def run_stage(name: str, workloads: Sequence[Workload], sizes: Sizes,
              parent: Path) -> Generator[Outcome, None, None]:
    """They share an ensemble until one fails. That one's logs are kept."""
    waiting = list(workloads)
    while waiting:
        directory = Path(tempfile.mkdtemp(prefix=f"bench-{name}-", dir=parent)).resolve()
        system = SYSTEMS[name](directory)
        failed = False
        try:
            if no_start := failure_of(system.start, LONGEST_START):
                no_start = f"no empty ensemble starts: {no_start}"
            while waiting and (no_start or not failed):
                workload = waiting.pop(0)
                outcome = Outcome(workload.name, name, version_of(name), describe_machine(parent),
                                  sizes)
                outcome.failure = no_start or failure_of(
                    partial(perform, workload, system, outcome),
                    sizes.time_limit + workload.planned_seconds(sizes))
                failed = bool(outcome.failure)
                yield outcome
        finally:
            system.close()
            if failed:
                directory.rename(parent / f"failed-{workload.name}-{directory.name}")
            else:
                shutil.rmtree(directory)
