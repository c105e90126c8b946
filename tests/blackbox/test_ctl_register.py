"""zabctl register and zabctl services."""

import json
import signal
import socket
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ctl_support import Running, fail, is_alive, succeed
from harness import Zabctl, wait_until

SERVE = "echo $$ $ZABD_SERVICE_ID; until [ -e finish ]; do sleep 0.1; done; exit 7"


@pytest.fixture
def register(tmp_path, name):
    with ExitStack() as cleanup:
        def start(ctl, *options, port=8080):
            return cleanup.enter_context(Running(
                ctl, tmp_path / str(port), "register", name, "--port", str(port), *options,
                "--", "sh", "-c", SERVE))

        yield start


def ports_of(member, name):
    service = member.http.get(f"/v1/services/{name}").expect(200).json
    return [instance["port"] for instance in service["instances"]]


def await_ports(member, name, *ports):
    wait_until(lambda: ports_of(member, name) == list(ports), f"the instances are {ports}")


def test_an_instance_is_listed_while_its_command_runs(ctl, solo, name, register):
    service = register(ctl, "--address", "::1", "--tag", "a", "--tag", "[b,c]",
                       "--meta", "k=v=\x1b", "--ttl", "1h")
    register(ctl, port=8081)
    wait_until(lambda: len(ports_of(solo, name)) == 2, "both are registered")
    assert service.await_lines(1)[0].split()[1] == "[::1]:8080"
    assert succeed(ctl, "services", name, "--tag", "a").decode().split() == [
        "ID", "ADDRESS", "TAGS", "META", "[::1]:8080", "[::1]:8080", "a,[b,c]", "k=v=\\x1b"]
    assert set(succeed(ctl, "services", name, "--addresses").decode().split()) == {
        "[::1]:8080", f"{socket.gethostname()}:8081"}
    services = json.loads(succeed(ctl, "services", "--json"))["services"]
    assert {"name": name, "instances": 2} in services
    assert [name, "2"] in [line.split() for line in succeed(ctl, "services").decode().splitlines()]
    (service.directory / "finish").touch()
    assert service.wait() == 7
    assert ports_of(solo, name) == [8081]
    fail(3, ctl, "services", name, "--tag", "a")


@pytest.mark.parametrize("options, message", [
    (["--port", "70000"], "up to 65535"),
    (["--port", "1", "--meta", "k"], "KEY=VALUE"),
    (["--port", "1", "--id", "a/b"], "cannot be used as a name"),
    (["--port", "1", "--address", "host:80"], "host name or an IP address"),
    (["--port", "1", "--check", "ftp://127.0.0.1:1/"], "curl"),
])
def test_a_mistake_is_reported_before_the_command_runs(ctl, name, options, message):
    assert message in fail(112, ctl, "register", name, *options, "--", "echo", "ran")


def test_a_refused_registration_stops_the_command(ctl, name, register, tmp_path):
    (tmp_path / "token").write_text("wrong")
    assert register(ctl, "--token-file", tmp_path / "token").wait() == 115


def test_a_command_as_the_check(ctl, solo, name, register):
    check = "if [ -e hang ]; then sleep 120 & echo $! >> hung; wait; fi; [ -e well ]"
    service = register(ctl, "--check", check, "--interval", "500ms", "--ttl", "1h")
    wait_until(lambda: "exit code 1" in service.errors, "the check has failed")
    assert ports_of(solo, name) == []
    (service.directory / "well").touch()
    await_ports(solo, name, 8080)
    (service.directory / "hang").touch()
    hung = service.directory / "hung"
    wait_until(lambda: hung.exists() and hung.read_text(), "a check hangs")
    await_ports(solo, name)
    wait_until(lambda: not is_alive(hung.read_text().split()[0]), "the hung check is dead")
    (service.directory / "hang").unlink()
    await_ports(solo, name, 8080)


def test_a_slow_check_does_not_hold_up_heartbeats(ctl, solo, name, register):
    ttl = 4
    check = "[ -e once ] && touch slow && sleep 120; touch once"
    service = register(ctl, "--check", check, "--interval", f"{ttl + 2}s", "--ttl", f"{ttl}s")
    await_ports(solo, name, 8080)
    first = solo.http.get(f"/v1/services/{name}")
    wait_until((service.directory / "slow").exists, "the second check hangs")
    began = (service.directory / "slow").stat().st_mtime
    solo.http.get(f"/v1/services/{name}?wait=20s&after={first.headers['x-zabd-zxid']}").expect(200)
    assert ports_of(solo, name) == [] and time.time() - began > ttl + 1


def test_a_url_as_the_check(ctl, solo, name, register):
    class Health(BaseHTTPRequestHandler):
        status = 204

        def do_GET(self):
            self.send_response(self.status if self.path == "/health?deep=1" else 404)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Health) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for port, url in (1, "http://{}/health?deep=1"), (2, "tcp://{}"):
            register(ctl, "--check", url.format(f"127.0.0.1:{server.server_port}"),
                     "--interval", "300ms", port=port)
        await_ports(solo, name, 1, 2)
        Health.status = 503
        await_ports(solo, name, 2)
        server.shutdown()
        server.socket.shutdown(socket.SHUT_RDWR)
        await_ports(solo, name)


def test_leaving_spares_a_successor_with_the_same_id(ctl, solo, name, register):
    old = register(ctl, "--id", "one", "--ttl", "1h", port=1)
    await_ports(solo, name, 1)
    register(ctl, "--id", "one", "--ttl", "1h", port=2)
    await_ports(solo, name, 2)
    old.process.terminate()
    assert old.wait() == 128 + signal.SIGTERM
    assert ports_of(solo, name) == [2]


def test_the_command_outlasts_an_outage_and_is_registered_again(new_ensemble, name, register):
    ensemble = new_ensemble(1, start=False)
    service = register(Zabctl(ensemble), "--ttl", "2s")
    command = service.await_lines(1)[0].split()[0]
    for _ in range(2):
        ensemble.start()
        await_ports(ensemble[1], name, 8080)
        ensemble.kill()
        ensemble[1].wipe()
    assert is_alive(command)
    service.process.kill()
    wait_until(lambda: not is_alive(command), "the command has followed zabctl")
