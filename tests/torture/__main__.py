"""Runs five members under faults, and checks what their clients saw."""

import argparse
import math
import secrets
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness import BIN

from .checks import check_history
from .faults import FAULTS
from .history import Violation
from .run import Run
from .sandbox import ENVIRONMENT, SANDBOX, obstacle
from .summary import summarize


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/torture", description=__doc__)
    parser.add_argument("--protocol", choices=("zab", "raft"), default="zab", help="default: zab")
    parser.add_argument("--minutes", type=positive, default=5,
                        help="default: 5; it runs on until each fault has struck")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6),
                        help="fixes the order of the faults, though not the members' timing")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS),
                        metavar="FAULT", help=f"default: all of {', '.join(FAULTS)}")
    parser.add_argument("--rate", type=positive, default=10,
                        help="steps a second of each client; default: 10")
    parser.add_argument("--keep", action="store_true",
                        help="keep the history, logs and data, as after a failure")
    parser.add_argument("--sandboxed-in", type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


def failure_of(action: Callable[[], None]) -> str:
    try:
        action()
    except Violation as violation:
        return str(violation)
    except Exception:
        return traceback.format_exc()
    return ""


def run_and_check(options: argparse.Namespace, directory: Path) -> int:
    with closing(Run(directory, options.protocol, options.seed, options.rate)) as run:
        mishap = failure_of(lambda: run.perform(options.minutes * 60, options.faults))
    run.history.save(directory / "history.jsonl")
    print(*summarize(run), sep="\n", flush=True)
    violation = failure_of(lambda: check_history(run.history.operations))
    print("\n".join(f"FAILED: {text}" for text in (violation, mishap) if text) or "passed")
    return 1 if violation or mishap else 0


def run_in_sandbox(options: argparse.Namespace) -> int:
    if not (BIN / "zabd").is_file():
        sys.exit(f"torture: there is no zabd in {BIN}")
    if reason := obstacle():
        sys.exit(f"torture: {reason}\nIt needs root, or a kernel that allows user namespaces.")
    directory = tempfile.mkdtemp(prefix="zabd-torture-")
    print(f"{options.protocol}, seed {options.seed}, in {directory}", flush=True)
    status = subprocess.run(
        [*SANDBOX, sys.executable, "-m", "torture", *sys.argv[1:], f"--seed={options.seed}",
         f"--sandboxed-in={directory}"], env=ENVIRONMENT, process_group=0).returncode
    if status or options.keep:
        print(f"The history, faults.log and the members' logs and data are in {directory}")
    else:
        shutil.rmtree(directory)
    return status


def main() -> int:
    options = parse_arguments()
    if options.sandboxed_in:
        return run_and_check(options, options.sandboxed_in)
    try:
        return run_in_sandbox(options)
    except KeyboardInterrupt:
        return 130


sys.exit(main())
