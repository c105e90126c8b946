"""scripts/torture itself: each fault once, and what is left after a failure or a SIGKILL."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from harness import BIN, wait_until

from .faults import FAULTS
from .sandbox import obstacle

SCRIPT = Path(__file__).parents[2] / "scripts/torture"
Start = Callable[..., "subprocess.Popen[str]"]


@pytest.fixture
def torture(tmp_path: Path) -> Iterator[Start]:
    if reason := obstacle():
        pytest.skip(reason)
    with ExitStack() as cleanup:
        def start(*options: str) -> "subprocess.Popen[str]":
            run = cleanup.enter_context(subprocess.Popen(
                [SCRIPT, *options], stdout=subprocess.PIPE, text=True,
                env={**os.environ, "ZABD_BIN": str(BIN), "TMPDIR": str(tmp_path)}))
            cleanup.callback(run.kill)
            return run

        yield start


def processes_in(directory: Path) -> dict[int, bytes]:
    """The command lines that mention it, by process id."""
    commands = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            commands[int(process.name)] = (process / "cmdline").read_bytes()
    return {pid: line for pid, line in commands.items() if bytes(directory) + b"/" in line}


def start_endless(torture: Start, directory: Path) -> "subprocess.Popen[str]":
    run = torture("--faults", "handover", "--rate", "3")
    wait_until(lambda: list(directory.glob("*/faults.log")), "the faults begin", 120, 0.1)
    return run


@pytest.mark.parametrize("protocol, first", [("zab", 0), ("raft", 1)])
def test_promises_hold_under_faults(torture: Start, tmp_path: Path, protocol: str,
                                    first: int) -> None:
    faults = list(FAULTS)[first::2]
    run = torture("--protocol", protocol, "--minutes", "0.2", "--rate", "4", "--faults", *faults)
    output, _ = run.communicate(timeout=500)
    assert run.returncode == 0, output
    assert all(f"{fault} " in output for fault in faults)
    assert "packets     0 dropped" not in output
    assert not list(tmp_path.iterdir())


def test_a_member_that_dies_unasked_fails_the_run(torture: Start, tmp_path: Path) -> None:
    run = start_endless(torture, tmp_path)
    victim, = (pid for pid, line in processes_in(tmp_path).items() if b"/3.yaml" in line)
    os.kill(victim, signal.SIGKILL)
    output, _ = run.communicate(timeout=120)
    assert run.returncode == 1
    assert "member 3 ended by itself" in output
    assert next(tmp_path.glob("*/history.jsonl")).stat().st_size


def test_nothing_outlives_a_killed_run(torture: Start, tmp_path: Path) -> None:
    run = start_endless(torture, tmp_path)
    assert len(processes_in(tmp_path)) >= 5
    assert str(tmp_path) not in Path("/proc/self/mounts").read_text()
    run.kill()
    wait_until(lambda: not processes_in(tmp_path), "its processes are gone")
