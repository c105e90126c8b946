"""Namespaces that hold everything a run makes, and vanish with the process that asked for them."""

import os
import subprocess

# nft is in sbin, which a user's PATH may lack.
ENVIRONMENT = {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}

# The command becomes process 1, whose end makes the kernel kill all the others. It dies with
# unshare, and unshare with its parent, even by SIGKILL.
SANDBOX = ["setpriv", "--pdeathsig", "KILL",
           "unshare", *(["--map-root-user"] if os.geteuid() else []),
           "--net", "--pid", "--mount-proc", "--kill-child"]


def obstacle() -> str:
    """Why this user cannot have the sandbox on this machine. Empty if nothing is in the way."""
    trial = subprocess.run(
        [*SANDBOX, "sh", "-ec", "ip link add type veth; nft add table ip trial"],
        env=ENVIRONMENT, capture_output=True, text=True)
    return f"cannot make a network of its own: {trial.stderr.strip()}" if trial.returncode else ""
