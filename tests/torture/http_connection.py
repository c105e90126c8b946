"""HTTP to a member's host, telling what was never sent from what was never answered."""

import http.client
import select
from collections.abc import Iterator
from contextlib import contextmanager

from harness import NoReply, Reply

from .history import Outcome
from .network import host

HTTP_PORT = 2180
# Longer than the members' request_timeout and than the silence of an idle stream.
CLIENT_TIMEOUT = 4.0

_OUTCOMES = {
    "bad_version": Outcome.CONFLICT, "lock_held": Outcome.CONFLICT, "fenced": Outcome.FENCED,
    "no_leader": Outcome.REFUSED, "overloaded": Outcome.REFUSED, "no_session": Outcome.REFUSED,
    "outcome_unknown": Outcome.UNKNOWN,
}


class NotSent(NoReply):
    """The member could not be connected to."""


class HttpConnection:
    """For one thread at a time. Connects when it has to, and never repeats a request."""

    def __init__(self, member: int, token: str = "", timeout: float = CLIENT_TIMEOUT) -> None:
        self.member = member
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._connection = http.client.HTTPConnection(host(member), HTTP_PORT, timeout=timeout)

    def request(self, method: str, target: str, body: str | None = None) -> Reply:
        with self._response(method, target, body) as response:
            headers = {name.lower(): value for name, value in response.getheaders()}
            return Reply(response.status, headers, response.read())

    def attempt(self, method: str, target: str, body: str | None = None,
                may_miss: bool = False) -> tuple[Outcome, Reply | None]:
        """Raises on an error that no fault explains, which `no_node` is unless it `may_miss`."""
        try:
            reply = self.request(method, target, body)
        except NoReply as error:
            return Outcome.REFUSED if isinstance(error, NotSent) else Outcome.UNKNOWN, None
        if reply.status < 300:
            return Outcome.OK, reply
        _, code = reply.error
        if may_miss and code == "no_node":
            return Outcome.REFUSED, reply
        assert code in _OUTCOMES, f"member {self.member}: {method} {target}: {reply.body!r}"
        return _OUTCOMES[code], reply

    def lines(self, target: str) -> Iterator[bytes]:
        """The complete lines of a stream, or of the error that comes in its place."""
        with self._response("GET", target, None) as response:
            yield from (line for line in response if line.endswith(b"\n"))

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _response(self, method: str, target: str,
                  body: str | None) -> Iterator[http.client.HTTPResponse]:
        self._connect()
        try:
            self._connection.request(method, target, body and body.encode(), self._headers)
            yield self._connection.getresponse()
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise NoReply(f"member {self.member}: {error!r}") from error

    def _connect(self) -> None:
        idle = self._connection.sock
        if idle and not select.select([idle], [], [], 0)[0]:
            return
        self.close()
        try:
            self._connection.connect()
        except OSError as error:
            raise NotSent(f"member {self.member}: {error!r}") from error
