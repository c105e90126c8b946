"""What the tests of sessions, watches, locks, services and ACLs share."""

import http.client
import json
import secrets
import socket
import time
from contextlib import closing, contextmanager

from harness import KeepAlive, Reply
from harness.waiting import DEADLINE

# Longer than any test waits for a reply, so an answer shows that something woke the request.
LONG = "10m"
BRIEF_SECONDS = 0.3
BRIEF = f"{BRIEF_SECONDS}s"


def message(reply):
    return reply.json["error"]["message"]


def zxid_header(reply):
    return int(reply.headers["x-zabd-zxid"])


def new_key():
    return {"Idempotency-Key": secrets.token_hex(11)}


def new_session(http, ttl="10m"):
    return http.post(f"/v1/sessions?ttl={ttl}").expect(201).json["session"]


def admin(member):
    return {"Authorization": "Bearer " + (member.data_dir / "admin.token").read_text().strip()}


def transact(http, *ops, query=""):
    return http.post(f"/v1/txn{query}", json.dumps({"ops": ops}))


@contextmanager
def pending(member, method, target, body=None, headers={}):
    """A request under way on a connection of its own. Its `receive()` gives the reply."""
    with closing(KeepAlive(member.port)) as client:
        client.send(method, target, body, headers)
        yield client


@contextmanager
def waiting(member, target):
    """A read that has begun to wait. Gives a function that returns its reply."""
    with socket.create_connection(("127.0.0.1", member.port), DEADLINE) as client:
        # Reads that arrive together start together, so the first reply vouches for the second.
        client.sendall(f"HEAD /v1/nodes/ HTTP/1.1\r\n\r\nGET {target} HTTP/1.0\r\n\r\n".encode())
        with client.makefile("rb") as replies:
            def head():
                status = int(replies.readline().split()[1])
                fields = http.client.parse_headers(replies).items()
                return status, {name.lower(): value for name, value in fields}

            head()
            yield lambda: Reply(*head(), replies.read())


def outlasts(member, target, meanwhile=lambda: None):
    """Asserts that a waiting read takes all its time, and returns its reply."""
    started = time.monotonic()
    with waiting(member, f"{target}&wait={BRIEF}") as receive:
        meanwhile()
        reply = receive()
    assert time.monotonic() - started >= BRIEF_SECONDS, f"{target} was answered early"
    return reply


def wakes(member, target, change):
    """The reply of a waiting read, which `change` must bring about."""
    with waiting(member, f"{target}&wait={LONG}") as receive:
        change()
        return receive()


class Stream:
    """An open watch stream. `first` is its first line."""

    def __init__(self, member, target, headers={}):
        self.connection = http.client.HTTPConnection("127.0.0.1", member.port, timeout=DEADLINE)
        self.connection.request("GET", target, headers=headers)
        self.response = self.connection.getresponse()
        assert self.response.status == 200, self.response.read()
        self.first = self.line()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()
        self.connection.close()

    def line(self):
        text = self.response.readline()
        if text.startswith(b"id: "):
            zxid, data, blank = text[4:], self.response.readline(), self.response.readline()
            assert data.startswith(b"data: ") and blank == b"\n"
            text = data[6:]
            assert json.loads(text)["zxid"] == int(zxid)
        return json.loads(text)

    def news(self):
        """The next line that has events or an error."""
        deadline = time.monotonic() + DEADLINE
        while (line := self.line()).get("events") == []:
            assert time.monotonic() < deadline, "only empty lines came"
        return line

    def changes(self):
        return [(event["type"], event["path"]) for event in self.news()["events"]]

    def ended(self):
        return self.response.read() == b""
