"""TLS on the two client ports, and the certificates behind it."""

import os
import re
import socket
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from kazoo.security import make_acl

import zk_wire
from harness import BIN, Authority, ClientTls, Curl, NoReply, wait_until
from harness.tls import openssl, user_line
from harness.waiting import DEADLINE
from harness.zookeeper import java_shell
from secured import https, kazoo, logs, write_users
from traffic import Crowd

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def dial(port):
    return socket.create_connection(("127.0.0.1", port), DEADLINE)


def secure(port, context):
    return context.wrap_socket(dial(port), server_hostname="localhost", suppress_ragged_eofs=False)


def use_certificate(member, identity):
    member.config["tls"] = {**member.config["tls"], "certificate": str(identity.certificate),
                            "key": str(identity.key)}


def test_large_values_cross_both_ports(new_ensemble):
    ensemble = new_ensemble(1, tls=True)
    member, value = ensemble[1], os.urandom(1_000_000)
    member.curl.put("/v1/nodes/a", value).expect(201)
    with kazoo(member, ensemble.tls) as client:
        assert client.get("/a")[0] == value
        client.set("/a", value[::-1])
        pipelined = [client.create_async(f"/a/{n}", value[:n * 97]) for n in range(300)]
        assert [reply.get(DEADLINE) for reply in pipelined] == [f"/a/{n}" for n in range(300)]
    assert member.http.get("/v1/nodes/a?raw").body == value[::-1]


def test_a_large_request_leaves_no_buffer_with_an_idle_connection(new_ensemble, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0", prepend=":")
    ensemble = new_ensemble(1, tls=True)
    member, context, count = ensemble[1], ensemble.tls.context(), 200

    def resident_kib_after(clients, request):
        for client in clients:
            client.sendall(request)
            assert client.recv(4096).startswith(b"HTTP/1.1 200")
        status = Path(f"/proc/{member.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])
    with ExitStack() as stack:
        clients = [stack.enter_context(secure(member.port, context)) for _ in range(count)]
        before = resident_kib_after(clients, HEALTH)
        large = HEALTH.replace(b"Host", b"X-Padding: " + b"x" * 12_000 + b"\r\nHost")
        assert resident_kib_after(clients, large) - before < 32 * count


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_pipelined_requests_and_a_proper_close(new_ensemble, version):
    ensemble = new_ensemble(1, tls=True)
    context = ensemble.tls.context()
    context.minimum_version = context.maximum_version = version
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF  # An end without close_notify then raises.
    with secure(ensemble[1].port, context) as client, client.makefile("rb") as replies:
        client.sendall(HEALTH * 500 + HEALTH.replace(b"Host", b"Connection: close\r\nHost"))
        assert replies.read().count(b"HTTP/1.1 200") == 501
    with secure(ensemble[1].port, context) as client:
        client.unwrap().close()


def test_mistakes_are_explained(new_ensemble, tmp_path):
    ensemble = new_ensemble(1, tls=True)
    member = ensemble[1]
    reply = Curl(member.port).put("/v1/nodes/a", "x").expect(400)
    assert "use https://" in reply.json["error"]["message"]
    assert zk_wire.word(member, "ruok") == ""
    logs(member, "ZooKeeper client at 127.0.0.1: it sent plain text")

    other, ours = Authority(tmp_path), ensemble.authority
    for tls, reason in [
            (other.client(), "it does not trust this member's certificate"),
            (ClientTls(ours.certificate, other.issue("/CN=ann")), "does not verify against tls."),
            (ClientTls(ours.certificate, ours.issue_expired("/CN=ann")), "has expired")]:
        with pytest.raises(NoReply):
            Curl(member.port, tls).get("/healthz")
        logs(member, reason)
    metrics = member.http.get("/metrics").body.decode()
    assert 'zabd_refusals_total{interface="http",reason="tls_handshake"} 4' in metrics


def test_check_names_the_fault(new_ensemble, tmp_path):
    ensemble = new_ensemble(1, tls=True, start=False)
    member, good = ensemble[1], ensemble[1].config["tls"]
    expired, locked = ensemble.authority.issue_expired("/CN=old"), tmp_path / "locked.key"
    openssl("pkey", "-in", good["key"], "-aes128", "-passout", "pass:word", "-out", locked)
    windows = tmp_path / "windows.crt"
    with open(good["certificate"], "rb") as plain:
        windows.write_bytes(b"\xef\xbb\xbf" + plain.read().replace(b"\n", b"\r\n"))

    for change, message in [
            ({"certificate": windows}, "is valid"),
            ({"key": expired.key}, "is not the key of the first certificate"),
            ({"key": locked}, "passphrase"),
            ({"key": tmp_path / "absent"}, "cannot be read: No such file"),
            ({"certificate": expired.certificate, "key": expired.key}, "expired on 2"),
            ({"client_ca": good["key"]}, "holds no certificate")]:
        member.config["tls"] = good | {key: str(file) for key, file in change.items()}
        member.write_config()
        done = subprocess.run([BIN / "zabd", "--config", member.config_file, "--check"],
                              capture_output=True, text=True, timeout=DEADLINE)
        assert message in done.stdout + done.stderr
        assert done.returncode == (0 if message == "is valid" else 78)


def test_a_new_certificate_is_served_and_a_bad_one_is_not(new_ensemble):
    ensemble = new_ensemble(1, tls=True)
    member, context = ensemble[1], ensemble.tls.context()

    def served(port):
        with secure(port, context) as client:
            return client.getpeercert()["subject"][0][0][1]

    def status(**headers):
        return member.http.get("/v1/status", headers).status

    with secure(member.port, context) as older:
        assert status(Host="a.zab.example") == 403
        use_certificate(member, ensemble.authority.issue(
            "/CN=renewed", "IP:127.0.0.1,DNS:localhost,DNS:*.zab.example"))
        assert member.reload()
        use_certificate(member, ensemble.authority.issue_expired("/CN=old"))
        assert not member.reload()
        assert served(member.port) == served(member.zookeeper_port) == "renewed"
        older.sendall(HEALTH)
        assert older.recv(12) == b"HTTP/1.1 200"
    assert status(Host="a.zab.example", Origin="https://a.zab.example") == 200
    assert status(Host="a.zab.example", Origin="http://a.zab.example") == 403
    assert status(Host="a.b.zab.example") == 403


def test_silent_clients_make_room_for_a_handshake(new_ensemble):
    ensemble = new_ensemble(1, tls=True, start=False)
    member = ensemble[1]
    member.command = ["prlimit", "--nofile=400", *member.command]  # Room for 25 handshakes.
    ensemble.start()
    with ExitStack() as stack:
        silent = [stack.enter_context(dial(member.port)) for _ in range(26)]
        for connection in silent:
            connection.sendall(b"\x16")
        logs(member, "too many TLS handshakes")

        def served():
            try:
                return member.curl.get("/healthz").status == 200
            except NoReply:
                return False

        wait_until(served, "a newcomer is served")
        assert "took too long" not in member.log()


def test_handshakes_run_beside_the_requests(new_ensemble):
    ensemble = new_ensemble(1, tls=True)
    member, context, finished = ensemble[1], ensemble.tls.context(), []

    def shake_hands():
        with secure(member.port, context) as client:
            client.sendall(HEALTH)
            finished.append(client.recv(12))

    with Crowd([shake_hands] * 8):
        wait_until(lambda: member.http.put("/v1/nodes/a").expect(200, 201) and len(finished) > 200,
                   "the handshakes are done")
    assert set(finished) == {b"HTTP/1.1 200"}


def test_x509_acls_bind_both_ports_and_outlast_a_restart(new_ensemble):
    ensemble = new_ensemble(1, tls=True)
    member, authority = ensemble[1], ensemble.authority
    ann = authority.client("/O=Firm/CN=ann")
    with kazoo(member, ann) as client:
        client.create("/own", b"x", [make_acl("auth", "", all=True)])
        client.create("/shared", b"x", [make_acl("x509", "CN=harness", read=True)])
    member.kill()
    ensemble.start()

    with https(member, ann) as client:
        [entry] = client.get("/v1/acls/own").json["acl"]
        assert (entry["scheme"], entry["id"]) == ("x509", "CN=ann,O=Firm")
        assert client.get("/v1/nodes/shared").error == (403, "no_auth")
    member.http.get("/v1/nodes/shared").expect(200)
    assert member.http.get("/v1/nodes/own").error == (403, "no_auth")


def test_a_certificate_never_passes_for_a_password_nor_the_reverse(new_ensemble):
    ensemble = new_ensemble(1, tls=True)
    member, anonymous = ensemble[1], ensemble.authority.client()
    both = user_line("CN=ann", "secret")
    twin = ensemble.authority.client("/CN=ann:hash")
    with kazoo(member, anonymous) as client:
        client.create("/digest", b"", [make_acl("digest", "CN=ann:hash", all=True)])
        client.create("/x509", b"", [make_acl("x509", both, all=True)])
        client.create("/twin", b"", [make_acl("x509", "CN=ann:hash", all=True)])
    with https(member, twin) as client:
        client.get("/v1/nodes/twin").expect(200)
        client.get("/v1/nodes/digest").expect(403)
    Curl(member.port, anonymous)("/v1/nodes/x509", "-u", "CN=ann:secret").expect(403)


def test_the_java_client_with_a_certificate_or_a_password(new_ensemble, tmp_path):
    ensemble = new_ensemble(1, tls=True, require_authentication=True,
                            users_file=write_users(tmp_path / "users", ann="secret"))
    member, authority = ensemble[1], ensemble.authority
    awkward = authority.client(
        "/DC=org/street=1 Way/O=Müller, a=b #1/OU=x+UID=y/CN= ann/emailAddress=a@b")
    output = java_shell(member.zookeeper_address, awkward, ["create /a from-java", "whoami"])
    assert (r"x509: 1.2.840.113549.1.9.1=#1603614062,CN=\ ann,OU=x+UID=y,O=Müller\, a\=b \#1,"
            "STREET=1 Way,DC=org") in output

    output = java_shell(member.zookeeper_address, authority.client(),
                        ["ls /", "addauth digest ann:secret", "get /a"])
    assert "Insufficient permission" in output and "from-java" in output
