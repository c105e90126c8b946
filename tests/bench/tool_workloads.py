"""Workloads for the command-line clients."""

import os
import shutil
import statistics
import subprocess
from pathlib import Path

from http_workloads import once_each, transactions_for, values_under
from measuring import Figure, Figures, Sizes, timed
from system import HttpSystem
from zabd_system import Zabd

PARENT = "/stored"
RUNS_PER_REPEAT = 4


def run_tool(*command: str | Path) -> tuple[float, bytes]:
    """Seconds, and its output. The user's own settings cannot aim it elsewhere."""
    environment = {"PATH": os.environ["PATH"]}
    seconds, done = timed(lambda: subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True))
    assert done.returncode == 0, f"{Path(command[0]).name} failed: {done.stderr[-300:]!r}"
    return seconds, done.stdout


def one_shots(system: HttpSystem, sizes: Sizes) -> Figures:
    tool = system.tool(system.follower())
    for name, arguments, expected in (("put", [*tool.put, "/tool", "marker"], b""),
                                      ("get", [*tool.get, "/tool"], b"marker"),
                                      ("lock", [*tool.lock, "echo", "held"], b"held")):
        runs = [run_tool(*tool.command, *arguments)
                for _ in range(RUNS_PER_REPEAT * sizes.repeats)]
        assert all(expected in output for _, output in runs), f"wrong output from {name}"
        yield Figure(f"Command line: {name}",
                     statistics.median(seconds for seconds, _ in runs) * 1000, " ms")


def store(system: HttpSystem, sizes: Sizes) -> None:
    if system.lacks(PARENT):
        once_each(system, transactions_for(system, PARENT, sizes.stored, 500), clients=3)


def time_export(system: HttpSystem, sizes: Sizes, parent: str = PARENT) -> tuple[float, bytes]:
    tool = system.tool(system.follower())
    seconds, output = run_tool(*tool.command, *tool.export, parent)
    last_value = values_under(parent, sizes.stored).popitem()[1]
    assert output.count(f"{parent}/".encode()) == sizes.stored and last_value.encode() in output, (
        f"{parent} lacks some of its keys")
    return seconds, output


def export(system: HttpSystem, sizes: Sizes) -> Figures:
    store(system, sizes)
    yield Figure(f"Export of {sizes.stored:,} keys", time_export(system, sizes)[0], " s")


def import_copy(system: Zabd, sizes: Sizes) -> Figures:
    store(system, sizes)
    file = system.directory / "export.jsonl"
    file.write_bytes(time_export(system, sizes)[1])
    seconds, _ = run_tool(*system.tool(system.follower()).command, "import", "--to=/copy", file)
    time_export(system, sizes, "/copy")
    yield Figure(f"Import of {sizes.stored:,} keys", seconds, " s")


def backup_and_restore(system: HttpSystem, sizes: Sizes) -> Figures:
    store(system, sizes)
    time_export(system, sizes)  # A linearizable read, so the member that is asked has all keys.
    tool, file = system.tool(system.follower()), system.directory / "backup"
    yield Figure(f"Backup of {sizes.stored:,} keys",
                 run_tool(*tool.command, *tool.backup, file)[0], " s")
    system.kill()
    times = []
    for server in system.servers:
        shutil.rmtree(server.data_dir)
        times.append(run_tool(*system.restore_command(file, server))[0])
    system.start()
    time_export(system, sizes)
    yield Figure(f"Restore of {sizes.stored:,} keys to one member", statistics.median(times), " s")
