"""zabctl, always told its endpoints, so that it never reaches a daemon of the user's."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .ensemble import BIN, Member
from .waiting import DEADLINE


class Zabctl:
    """Talks to `members`, in that order. The user's own ZABD_ variables and proxies are dropped."""

    def __init__(self, members: Iterable[Member]) -> None:
        members = list(members)
        self.endpoints = ",".join(member.url if member.tls else member.address
                                  for member in members)
        assert self.endpoints, "without endpoints zabctl would use its default"
        self.environment = {
            name: value for name, value in os.environ.items()
            if not name.startswith("ZABD_") and not name.lower().endswith("_proxy")
        } | {"ZABD_ENDPOINTS": self.endpoints, "PATH": f"{BIN}:{os.environ['PATH']}"}
        if tls := members[0].tls:
            self.environment["ZABD_CA_FILE"] = str(tls.ca)
            if tls.identity:
                self.environment["ZABD_CERT_FILE"] = str(tls.identity.certificate)
                self.environment["ZABD_KEY_FILE"] = str(tls.identity.key)

    def __call__(self, *arguments: str | Path,
                 stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        """Runs it to its end. The caller checks the exit status."""
        return subprocess.run([BIN / "zabctl", *arguments], env=self.environment, input=stdin,
                              capture_output=True, timeout=2 * DEADLINE)

    def spawn(self, *arguments: str | Path) -> "subprocess.Popen[bytes]":
        """Leaves it running, with its output on the test's own."""
        return subprocess.Popen([BIN / "zabctl", *arguments], env=self.environment,
                                stdin=subprocess.DEVNULL)
