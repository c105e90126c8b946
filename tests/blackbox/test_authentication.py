"""require_authentication, users_file, and what a reload takes away."""

import socket
import subprocess
from contextlib import ExitStack

import pytest
from kazoo.exceptions import AuthFailedError, NoAuthError

import zk_wire as zk
from harness import BIN, Authority, NoReply, wait_until
from harness.tls import basic, user_line
from harness.waiting import DEADLINE
from secured import https, kazoo, logs, write_users

ANN, BOB = basic("ann", "secret"), basic("bob", "pässword")
MOST_STRANGERS = 256


@pytest.fixture
def users(tmp_path):
    write_users(tmp_path / "users", ann="secret", bob="pässword")
    return tmp_path / "users"


@pytest.fixture
def guarded(new_ensemble, users):
    """A member without TLS, which the raw client cannot speak."""
    ensemble = new_ensemble(1, require_authentication=True, users_file=str(users), start=False)
    ensemble[1].start()
    ensemble[1].wait_ready()
    return ensemble[1]


def sessions(member):
    lines = member.http.get("/metrics", member.admin()).body.decode().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("zabd_sessions "))


def test_http_serves_only_those_it_knows(guarded):
    for headers in [{}, basic("ann", "guess"), basic("hunter2", ""), {"Authorization": "Bearer x"}]:
        for method, target in [("GET", "/v1/nodes/"), ("PUT", "/v1/nodes/a"), ("GET", "/metrics"),
                               ("GET", "/v1/status"), ("POST", "/v1/sessions"), ("GET", "/none")]:
            reply = guarded.http.request(method, target, None, headers)
            assert reply.error == (401, "unauthenticated")
            assert "Basic" in reply.headers["www-authenticate"]
        guarded.http.get("/healthz", headers).expect(200)
    for headers in [ANN, BOB, guarded.admin()]:
        assert guarded.http.get("/v1/nodes/a", headers).error == (404, "no_node")
    guarded.http.post("/v1/leader", headers=ANN).expect(403)

    logs(guarded, "wrong admin token")
    log = guarded.log()
    assert log.count('wrong password for the user "ann"') == 1 and "not in users_file" in log
    assert "guess" not in log and "hunter2" not in log


def test_a_stranger_is_refused_before_its_body(guarded):
    for start, framing in [("PUT /v1/nodes/a", "Content-Length: 1000000\r\nExpect: 100-continue"),
                           ("GET /healthz", "Transfer-Encoding: chunked")]:
        with socket.create_connection(("127.0.0.1", guarded.port), DEADLINE) as stranger:
            stranger.sendall(f"{start} HTTP/1.1\r\n{framing}\r\n\r\n".encode())
            assert stranger.recv(4096).startswith(b"HTTP/1.1 401")
    value = bytes(1_000_000)
    with https(guarded, None) as client:
        client.put("/v1/nodes/a", value, ANN).expect(201)
        refusal = client.put("/v1/nodes/a", value, basic("ann", "guess")).expect(401)
        assert refusal.headers["connection"] == "close"


def test_an_idle_stranger_is_dropped_long_before_a_user(guarded):
    def ask(client, target, header):
        client.sendall(f"HEAD {target} HTTP/1.1\r\n{header}\r\n".encode())
        assert client.recv(4096).startswith(b"HTTP/1.1 200")
    address, login = ("127.0.0.1", guarded.port), f"Authorization: {ANN['Authorization']}\r\n"
    with socket.create_connection(address, DEADLINE) as user:
        ask(user, "/v1/status", login)
        with socket.create_connection(address, 10 + DEADLINE) as stranger:
            ask(stranger, "/healthz", "")
            assert stranger.recv(4096) == b""
        ask(user, "/healthz", "")


def test_logins_stay_while_authentication_waits_for_a_restart(new_ensemble, users):
    ensemble = new_ensemble(1, tls=True, require_authentication=True, users_file=str(users))
    member = ensemble[1]
    write_users(users, bob="pässword")
    assert member.reload()
    del member.config["require_authentication"], member.config["users_file"]
    del member.config["tls"]["client_ca"]
    assert member.reload()
    logs(member, "need a restart: tls, require_authentication, users_file")
    with https(member, ensemble.authority.client()) as client:
        client.get("/v1/status", BOB).expect(200)
        client.get("/v1/status", ANN).expect(401)
    member.http.get("/v1/status").expect(200)


def test_a_stranger_can_only_log_in(guarded):
    with zk.Client(guarded) as client:
        for request in [zk.get("/"), zk.exists("/", True), zk.children("/"), zk.create("/a"),
                        zk.multi(zk.get("/"), op=22), zk.add_watch("/", True), zk.sync(),
                        zk.set_watches(0, child=["/"])]:
            assert client.call(request).error == zk.NO_AUTH
        client.do(zk.auth("", "ip"))
        assert client.call(zk.get("/")).error == zk.NO_AUTH
        client.send(zk.auth("ann:secret"), zk.create("/a"), zk.auth("own:login"), zk.get("/a"))
        assert [client.frame().error for _ in range(4)] == [0] * 4
    with zk.Client(guarded, client.session) as resumed:
        assert resumed.call(zk.get("/a")).error == zk.NO_AUTH
    for login in ["ann:guess", "own:login"]:
        with zk.Client(guarded) as client:
            client.send(zk.auth(login), zk.delete("/a"))
            assert client.frame().error == zk.AUTH_FAILED and client.ended()
    guarded.http.get("/v1/nodes/a", ANN).expect(200)
    assert zk.word(guarded, "ruok") == "imok"
    for word in ["srvr", "stat", "mntr", "conf", "cons", "envi", "wchs"]:
        assert zk.word(guarded, word).startswith("This member requires authentication")


def test_strangers_pile_up_no_sessions_and_lock_nobody_out(guarded):
    with ExitStack() as stack:
        crowd = [stack.enter_context(zk.Wire(guarded)) for _ in range(MOST_STRANGERS + 50)]
        for wire in crowd:
            wire.greet()
        crowd[0].welcome()
        assert sessions(guarded) <= MOST_STRANGERS
        with zk.Client(guarded) as client:
            client.do(zk.auth("ann:secret"), zk.get("/"))
        logs(guarded, "it did not log in in time")
    wait_until(lambda: sessions(guarded) == 1, "only the user's session is left")


def test_kazoo_with_a_password_over_tls(new_ensemble, users):
    ensemble = new_ensemble(1, tls=True, require_authentication=True, users_file=str(users))
    anonymous = ensemble.authority.client()
    with kazoo(ensemble[1], anonymous, "ann:secret") as client:
        client.create("/a", b"x")
    with kazoo(ensemble[1], anonymous) as client:
        with pytest.raises(NoAuthError):
            client.get("/a")
        with pytest.raises(AuthFailedError):
            client.add_auth("digest", "ann:guess")
    logs(ensemble[1], 'ZooKeeper client at 127.0.0.1: wrong password for the user "ann"')


def test_a_removed_user_is_cut_off_and_the_others_stay(guarded, users):
    with zk.Client(guarded) as ann, zk.Client(guarded) as bob, https(guarded, None) as waiting:
        ann.do(zk.auth("ann:secret"), zk.create("/a"))
        bob.do(zk.auth("bob:pässword"))
        zxid = guarded.http.get("/v1/nodes/a", ANN).headers["x-zabd-zxid"]
        waiting.send("GET", f"/v1/nodes/a?after={zxid}&wait=25s", headers=ANN)
        guarded.http.get("/v1/status", ANN).expect(200)

        users.write_text("ann:secret\n")
        assert not guarded.reload()
        assert "line 1 of" in guarded.log() and "ann:secret" not in guarded.log()
        ann.do(zk.get("/"))

        write_users(users, bob="pässword")
        assert guarded.reload()
        guarded.http.get("/v1/status", ANN).expect(401)
        assert ann.ended()
        with pytest.raises(NoReply):
            waiting.receive()
        bob.do(zk.get("/"))


def test_a_removed_authority_is_cut_off(new_ensemble, tmp_path):
    ensemble = new_ensemble(1, tls=True, require_authentication=True)
    member, states = ensemble[1], []
    with kazoo(member, ensemble.tls) as client:
        client.add_listener(states.append)
        member.config["tls"]["client_ca"] = str(Authority(tmp_path).certificate)
        assert member.reload()
        member.http.get("/v1/status").expect(401)
        wait_until(lambda: states, "the connection is lost")
    logs(member, "ZooKeeper client at 127.0.0.1: the authority of its certificate is no longer")


def test_the_users_file_as_editors_save_it(guarded, users):
    users.write_bytes(f"\ufeff# Users: two\r\n\r\n  {user_line('ann', 'new')}  # Since May\r\n"
                      f"{user_line('ann', 'secret')}".encode())
    assert guarded.reload()
    for headers, status in [(ANN, 200), (basic("ann", "new"), 200), (BOB, 401)]:
        guarded.http.get("/v1/status", headers).expect(status)


@pytest.mark.parametrize("text, message", [
    ("listen: {http: 0.0.0.0:2180}\nrequire_authentication: true", "is valid"),
    ("listen: {zookeeper: 0.0.0.0:2181}", "set require_authentication: true"),
    ("require_authentication: true\nallow_anonymous: true", "contradict each other"),
    ("tls: {certificate: a.crt}", "tls needs a certificate and a key"),
    ("users_file: absent", "cannot read users_file"),
    ("other_secret_file: secret", "needs secret_file")])
def test_check(tmp_path, text, message):
    (tmp_path / "zabd.yaml").write_text(text)
    done = subprocess.run([BIN / "zabd", "--config", tmp_path / "zabd.yaml", "--check"],
                          capture_output=True, text=True, timeout=DEADLINE)
    assert message in done.stdout + done.stderr
