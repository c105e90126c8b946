"""What a member tells systemd, heard on a notify socket of the test's own."""

import os
import secrets
import signal
import socket
import time
from contextlib import suppress

import pytest

from harness import wait_until
from harness.waiting import DEADLINE


class Supervisor:
    def __init__(self, listener):
        self.listener = listener
        self.heard = []

    def spawn(self, member, *variables):
        address = "@" + self.listener.getsockname()[1:].decode()
        member.command = ["env", f"NOTIFY_SOCKET={address}", *variables, *member.command]
        member.spawn()

    def drain(self):
        """Returns what has been said and not yet looked at."""
        with suppress(BlockingIOError):
            while True:
                self.heard += self.listener.recv(4096).decode().splitlines()
        heard, self.heard = self.heard, []
        return heard

    def expect(self, start):
        """Passes over all up to the next assignment that starts so, and returns that."""
        def said():
            self.heard = self.drain()
            while self.heard:
                if (line := self.heard.pop(0)).startswith(start):
                    return line
        return wait_until(said, f"the member says {start}")


@pytest.fixture
def systemd(new_ensemble):
    """Closes before the members stop, so that none blocks on a full socket."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0zabd-test-{secrets.token_hex(8)}")
        listener.setblocking(False)
        yield Supervisor(listener)


def test_ready_needs_no_quorum_and_the_status_follows_the_role(new_ensemble, systemd):
    ensemble = new_ensemble(3, start=False)
    member = ensemble[1]
    systemd.spawn(member)
    systemd.expect("READY=1")
    assert member.http.get("/readyz").status == 503
    socket.create_connection(("127.0.0.1", member.zookeeper_port), DEADLINE).close()
    assert "looking, waiting for " in systemd.expect("STATUS=")

    ensemble.start()
    wait_until(lambda: all(each.status()["voter"] for each in ensemble), "all have a vote")
    for leader, role in [(1, "leader"), (2, "follower of member 2")]:
        member.http.post(f"/v1/leader?to={leader}", headers=member.admin()).expect(200)
        systemd.expect(f"STATUS=member 1: {role} in epoch ")
    member.terminate()
    heard = systemd.drain()
    assert heard[-2:] == ["STOPPING=1", "STATUS=stopping"]
    assert "WATCHDOG=1" not in heard


def test_a_member_that_cannot_listen_is_never_ready(new_ensemble, systemd):
    member = new_ensemble(1, start=False)[1]
    with socket.create_server(("127.0.0.1", member.zookeeper_port)):
        systemd.spawn(member)
        assert member.wait() == os.EX_TEMPFAIL
    assert systemd.drain() == []


def test_the_watchdog_is_fed_by_the_thread_that_serves(new_ensemble, systemd, tmp_path):
    member = new_ensemble(1, start=False)[1]
    member.log_file = tmp_path / "pipe"
    os.mkfifo(member.log_file)
    pipe = os.open(member.log_file, os.O_RDWR | os.O_NONBLOCK)
    systemd.spawn(member, "WATCHDOG_USEC=200000")
    member.log_file = tmp_path / "unused"
    for _ in range(3):
        systemd.expect("WATCHDOG=1")

    # With its log full, the state's thread sticks at its next line; the other threads are well.
    with suppress(BlockingIOError):
        while os.write(pipe, b"\n"):
            pass
    member.send_signal(signal.SIGHUP)

    def starved():
        time.sleep(0.5)
        return "WATCHDOG=1" not in systemd.drain()
    wait_until(starved, "the watchdog is no longer fed")

    os.read(pipe, 1 << 20)
    systemd.expect("WATCHDOG=1")
    systemd.listener.close()
    member.terminate()
    os.close(pipe)


def test_a_reload_ends_in_ready_even_if_the_file_is_bad(new_ensemble, systemd):
    member = new_ensemble(1, start=False)[1]
    systemd.spawn(member)
    systemd.expect("READY=1")
    for text, outcome in [(member.config_file.read_text(), "reloaded"), ("id: 0", "cannot reload")]:
        member.config_file.write_text(text)
        member.send_signal(signal.SIGHUP)
        systemd.expect("RELOADING=1")
        systemd.expect("READY=1")
        assert outcome in member.log()
