"""Two HTTP clients with one interface: real curl, and a quick keep-alive connection."""

import http.client
import json
import select
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .tls import ClientTls
from .waiting import DEADLINE

Headers = Mapping[str, str]


class NoReply(Exception):
    """The connection was refused, broke or timed out."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]  # Names are in lower case.
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def error(self) -> tuple[int, str]:
        """The status and the error's code, such as (404, "no_node")."""
        assert self.status >= 400, f"expected an error, got {self.status}: {self.body[:500]!r}"
        return self.status, self.json["error"]["code"]

    def expect(self, *statuses: int) -> "Reply":
        assert self.status in statuses, f"unexpected {self.status}: {self.body[:500]!r}"
        return self


class Client(ABC):
    """Sends each target exactly as given, and never repeats a request."""

    def __init__(self, port: int, tls: ClientTls | None = None) -> None:
        self.port = port
        self.tls = tls

    @abstractmethod
    def request(self, method: str, target: str, body: bytes | str | None = None,
                headers: Headers = {}) -> Reply:
        """Raises NoReply if no answer comes."""

    def get(self, target: str, headers: Headers = {}) -> Reply:
        return self.request("GET", target, None, headers)

    def put(self, target: str, body: bytes | str = b"", headers: Headers = {}) -> Reply:
        return self.request("PUT", target, body, headers)

    def post(self, target: str, body: bytes | str = b"", headers: Headers = {}) -> Reply:
        return self.request("POST", target, body, headers)

    def delete(self, target: str, headers: Headers = {}) -> Reply:
        return self.request("DELETE", target, None, headers)


class KeepAlive(Client):
    """One connection, opened again if the server has closed it. For one thread at a time."""

    def __init__(self, port: int, timeout: float = DEADLINE, tls: ClientTls | None = None) -> None:
        super().__init__(port, tls)
        self._connection = (
            http.client.HTTPSConnection("127.0.0.1", port, timeout=timeout, context=tls.context())
            if tls else http.client.HTTPConnection("127.0.0.1", port, timeout=timeout))

    def request(self, method: str, target: str, body: bytes | str | None = None,
                headers: Headers = {}) -> Reply:
        self.send(method, target, body, headers)
        return self.receive()

    def send(self, method: str, target: str, body: bytes | str | None = None,
             headers: Headers = {}) -> None:
        """The first half of request(), for a test that acts while the request is under way."""
        idle = self._connection.sock
        if idle and select.select([idle], [], [], 0)[0]:
            self.close()
        try:
            self._connection.request(method, target, _bytes(body), headers)
        except OSError as error:
            raise self._broken(error) from error

    def receive(self) -> Reply:
        try:
            response = self._connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            return Reply(response.status, headers, response.read())
        except (OSError, http.client.HTTPException) as error:
            raise self._broken(error) from error

    def close(self) -> None:
        self._connection.close()

    def _broken(self, error: Exception) -> NoReply:
        self.close()
        return NoReply(f"port {self.port}: {error!r}")


class Curl(Client):
    """One curl process for each request. Any thread may use it."""

    # The user's .curlrc and proxies are ignored.
    COMMAND = ("curl", "--disable", "--noproxy", "*", "--silent", "--show-error", "--globoff",
               "--path-as-is", "--max-time", str(DEADLINE))

    def __call__(self, target: str, *options: str, stdin: bytes = b"") -> Reply:
        """Runs curl with options as a user would type them: curl("/v1/nodes/a", "-d", "x")."""
        scheme, secure = ("https", self.tls.curl_options()) if self.tls else ("http", [])
        done = subprocess.run(
            [*self.COMMAND, "--write-out", "%{stderr}%{http_code} %{header_json}", *secure,
             *options, f"{scheme}://127.0.0.1:{self.port}{target}"],
            input=stdin, capture_output=True)
        if done.returncode != 0:
            raise NoReply(f"port {self.port}: {done.stderr.decode().splitlines()[0]}")
        status, fields = done.stderr.split(b" ", 1)
        headers = {name: values[-1] for name, values in json.loads(fields).items()}
        return Reply(int(status), headers, done.stdout)

    def request(self, method: str, target: str, body: bytes | str | None = None,
                headers: Headers = {}) -> Reply:
        options = ["--request", method]
        if body is not None:
            options += ["--data-binary", "@-"]
        for name, value in headers.items():
            options += ["--header", f"{name}: {value}"]
        return self(target, *options, stdin=_bytes(body) or b"")


def _bytes(body: bytes | str | None) -> bytes | None:
    return body.encode() if isinstance(body, str) else body
