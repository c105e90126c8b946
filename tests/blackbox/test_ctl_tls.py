"""zabctl's TLS, against servers that are set up wrongly, and in health checks."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ctl_support import Shell


class Ready(BaseHTTPRequestHandler):
    """Answers every request as a ready member does /readyz."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.send_response(200)
        self.send_header("X-Zabd-Zxid", "1")
        self.send_header("Content-Length", "0")
        self.end_headers()


@contextmanager
def serving(directory, host="127.0.0.1", client_ca=None, version=ssl.TLSVersion.TLSv1_3):
    """Yields the port of a server that shows member.crt from `directory`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = version
    context.load_cert_chain(directory / "member.crt", directory / "member.key")
    if client_ca:
        context.load_verify_locations(client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    with ThreadingHTTPServer((host, 0), Ready) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture
def sh(tmp_path):
    shell = Shell(tmp_path)
    shell.succeed("zabctl init a -o .")
    return shell


def test_the_name_or_address_is_verified(sh, tmp_path):
    with serving(tmp_path / "a", "127.0.0.2") as port:
        assert "certificate is not for 127.0.0.2" in sh.fail(
            5, f"zabctl wait --ca-file ca/ca.crt -e 127.0.0.2:{port}")
    sh.succeed("openssl req -x509 -newkey ed25519 -nodes -subj /CN=b -keyout member.key "
               "-addext subjectAltName=DNS:b,IP:127.0.0.1 -out member.crt")
    with serving(tmp_path) as port:
        sh.succeed(f"zabctl wait --ca-file member.crt -e 127.0.0.1:{port}")
        assert "certificate is not for localhost" in sh.fail(
            5, f"zabctl wait --ca-file member.crt -e localhost:{port}")


def test_an_endpoint_with_a_bad_certificate_is_passed_over(sh, tmp_path):
    sh.succeed("zabctl init b -o other")
    with serving(tmp_path / "other/b") as bad, \
            serving(tmp_path / "a", version=ssl.TLSVersion.TLSv1_2) as good:
        sh.succeed(f"zabctl wait --ca-file ca/ca.crt -e localhost:{bad},HTTPS://localhost:{good}/")


def test_a_server_that_requires_a_certificate(sh, tmp_path):
    sh.succeed(r"(printf '\xef\xbb\xbf'; sed 's/$/\r/' client/client.pem) > edited.pem")
    with serving(tmp_path / "a", client_ca=tmp_path / "ca/ca.crt") as port:
        wait = f"zabctl wait --ca-file ca/ca.crt -e 127.0.0.1:{port}"
        assert "give --cert-file" in sh.fail(5, wait)
        sh.succeed(f"{wait} --cert-file edited.pem")


def test_https_to_a_plain_member(sh, solo):
    assert "write http://" in sh.fail(5, f"zabctl get / -e https://{solo.address}")


def test_a_file_of_no_use_is_named(sh, solo):
    sh.succeed("openssl pkey -in client/client.key -aes128 -passout pass:word -out locked.key")
    for options, message in [
        ("--ca-file missing", "cannot read missing: No such file"),
        ("--ca-file client/password", "client/password does not hold a CA's certificate"),
        ("--cert-file client/client.crt", "name one with --key-file"),
        ("--cert-file client/client.crt --key-file locked.key", "an unencrypted key"),
        ("--cert-file client/client.crt --key-file a/member.key", "is not the key of"),
        ("--key-file client/client.key", "needs --cert-file"),
    ]:
        assert message in sh.fail(2, f"zabctl get / -e {solo.address} {options}")


def test_an_https_health_check(sh, solo, name, tmp_path):
    with serving(tmp_path / "a") as port:
        register = (f"zabctl -e http://{solo.address} register {name} --address web -p 1 "
                    f"--check https://localhost:{port}/health")
        listed = f"until zabctl services {name} --addresses; do sleep 0.1; done"
        assert sh.succeed(f"{register} --ca-file ca/ca.crt -- sh -c '{listed}'") == "web:1\n"
        sh.succeed(f"{register} -- sh -c 'until grep -q \"unknown CA\" log; do sleep 0.1; done' "
                   "2> log")
