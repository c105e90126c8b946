"""kazoo's own tests, as Debian ships them, against three members.

kazoo_suite/passing.txt names all but those that stop or reconfigure a server, need SASL or kazoo's
own CI, or aim at other addresses.

Many expect one session to see another's write without a sync, which holds only on the same member.
So each shard keeps to one member, and together they use all three.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kazoo

SUITE = Path(kazoo.__file__).parent / "tests"
ADAPTER = Path(__file__).parent / "kazoo_suite"
SHARDS = 4  # The tests mostly wait.
SHARD_TIMEOUT = 300  # Some wait without a deadline of their own.


def run_shard(tests, hosts):
    """Returns how many passed, and the report if anything went wrong."""
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "external_ensemble", "-p", "no:cacheprovider",
         "--assert=plain", "--quiet", "--color=no", "--tb=short", "-ra", "--disable-warnings",
         "-o", "faulthandler_timeout=90", *tests],
        cwd=SUITE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        timeout=SHARD_TIMEOUT,
        env={**os.environ, "ZK_HOSTS": hosts, "PYTHONPATH": str(ADAPTER), "PYTEST_ADDOPTS": "",
             "PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    passed = sum(map(int, re.findall(r"^(\d+) passed", done.stdout, re.M)))
    return passed, "" if (done.returncode, passed) == (0, len(tests)) else done.stdout


def test_kazoos_own_suite_passes(new_ensemble, protocol):
    hosts = [member.zookeeper_address for member in new_ensemble(3, protocol=protocol)]
    tests = (ADAPTER / "passing.txt").read_text().split()
    with ThreadPoolExecutor(SHARDS) as pool:
        shards = [pool.submit(run_shard, tests[n::SHARDS], hosts[n % 3]) for n in range(SHARDS)]
    counts, reports = zip(*(shard.result() for shard in shards))
    assert not any(reports), "\n".join(reports)
    assert sum(counts) == 452
