"""What the tests of zabctl share."""

import os
import re
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from harness import BIN, wait_until
from harness.waiting import DEADLINE

# Far above zabctl's default, which a sanitized ensemble on a busy machine can exceed.
PATIENT = ("--timeout", f"{DEADLINE:g}s")


def succeed(ctl, *arguments, stdin=b""):
    """Returns the standard output."""
    done = ctl(*PATIENT, *arguments, stdin=stdin)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fail(code, ctl, *arguments, stdin=b""):
    """Returns the message, having checked that nothing else was printed."""
    done = ctl(*PATIENT, *arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (code, b""), done.stderr
    return done.stderr.decode()


class Shell:
    """Runs lines of bash in `directory`, each after `prelude`, with no endpoint of the user's."""

    def __init__(self, directory):
        self.directory = directory
        self.prelude = ""

    def run(self, line):
        environment = {
            name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")
        } | {"PATH": f"{BIN}:{os.environ['PATH']}", "ZABD_TIMEOUT": PATIENT[1],
             # An empty list is refused, so a line that names no endpoint cannot use the default.
             "ZABD_ENDPOINTS": ","}
        return subprocess.run(
            ["timeout", f"{2 * DEADLINE:g}", "bash", "-ec", f"{self.prelude}\n{line}"],
            cwd=self.directory, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
            text=True)

    def succeed(self, line):
        """Returns the standard output."""
        done = self.run(line)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fail(self, code, line):
        """Returns the message."""
        done = self.run(line)
        assert done.returncode == code, done.stderr
        return done.stderr


class Running:
    """A zabctl in the background, in a session of its own, with `directory` as its working one."""

    def __init__(self, ctl, directory, *arguments):
        directory.mkdir(exist_ok=True)
        self.directory = directory
        with open(directory / "stdout", "wb") as out, open(directory / "stderr", "wb") as errors:
            self.process = subprocess.Popen(
                [BIN / "zabctl", *PATIENT, *arguments], env=ctl.environment, cwd=directory,
                stdin=subprocess.DEVNULL, stdout=out, stderr=errors, start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        assert "Sanitizer" not in self.errors

    @property
    def lines(self):
        """The whole lines on its standard output so far."""
        return (self.directory / "stdout").read_text().split("\n")[:-1]

    @property
    def errors(self):
        return (self.directory / "stderr").read_text()

    def await_lines(self, count):
        def enough():
            ended = self.process.poll() is not None
            assert len(self.lines) >= count or not ended, self.errors
            return len(self.lines) >= count

        wait_until(enough, f"zabctl has printed {count} lines")
        return self.lines

    def wait(self):
        return self.process.wait(2 * DEADLINE)


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


class Relay:
    """Stands in for a member, and spoils the replies to requests that match `pattern`.

    Of such a reply it passes on `keep` bytes. Then it hangs up or, if `mute`, says no more.
    """

    def __init__(self, member, pattern, keep=0, mute=False):
        self.spoiled = 0
        self.tls = None
        self._port, self._pattern, self._keep, self._mute = member.port, pattern, keep, mute
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._port))
                doomed = threading.Event()
                for pump in self._requests, self._replies:
                    threading.Thread(
                        target=pump, args=(client, server, doomed), daemon=True).start()

    def _requests(self, client, server, doomed):
        with suppress(OSError), client, server:
            while data := client.recv(65536):
                if re.match(self._pattern, data):
                    doomed.set()
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _replies(self, client, server, doomed):
        room = self._keep
        with suppress(OSError):
            while data := server.recv(65536):
                if doomed.is_set() and len(data) > room:
                    self.spoiled += 1
                    client.sendall(data[:room])
                    break
                room -= len(data) if doomed.is_set() else 0
                client.sendall(data)
            if not self._mute:
                client.shutdown(socket.SHUT_RDWR)
