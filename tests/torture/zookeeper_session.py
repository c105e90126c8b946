"""A ZooKeeper session that moves between members, and never repeats a request."""

import socket
import struct
from collections.abc import Callable
from typing import Any

import zk_wire

from .http_connection import CLIENT_TIMEOUT
from .network import host

ZOOKEEPER_PORT = 2181
SESSION_TIMEOUT = 4.0  # The shortest that is granted.

# Connection loss, operation timeout, session expired, session moved.
_DISCONNECTING_ERRORS = (-4, -7, -112, -118)


class ZooKeeperSession:
    """Whatever goes wrong with the connection is an OSError, after which it is disconnected."""

    def __init__(self, on_notification: Callable[[str], None] = lambda path: None) -> None:
        self.id = 0
        self.member = 0  # Zero while disconnected.
        self.zxid = 0  # The highest in any reply.
        self._password = bytes(16)
        self._sent = self._answered = 0
        self._on_notification = on_notification

    def connect(self, member: int) -> None:
        """Resumes the session, or opens one. If it has expired, the next call opens another."""
        self.disconnect()
        self._socket = socket.create_connection((host(member), ZOOKEEPER_PORT), CLIENT_TIMEOUT)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = self._socket.makefile("rb")
        self.member = member
        self._sent = self._answered = 0
        self._write([struct.pack(">iqiqi16s?", 0, self.zxid, int(SESSION_TIMEOUT * 1000),
                                 self.id, 16, self._password, False)])
        _, timeout, self.id, _, self._password = struct.unpack_from(">iiqi16s", self._read())
        if timeout <= 0:
            self.id, self._password = 0, bytes(16)
            raise self._lost("the session has expired")

    def disconnect(self) -> None:
        if self.member:
            self._stream.close()
            self._socket.close()
            self.member = 0

    def send(self, *requests: Any) -> None:
        self._write([struct.pack(">ii", xid, request.op) + request.body
                     for xid, request in enumerate(requests, self._sent + 1)])
        self._sent += len(requests)

    def receive(self) -> Any:
        """The reply to the oldest request that has had none."""
        while (frame := zk_wire.Frame(self._read())).xid == zk_wire.NOTIFICATION_XID:
            self._on_notification(frame.event()[1])
        if frame.error in _DISCONNECTING_ERRORS:
            raise self._lost(f"error {frame.error}")
        self._answered += 1
        assert frame.xid == self._answered, f"reply {frame.xid} came for request {self._answered}"
        self.zxid = max(self.zxid, frame.zxid)
        return frame

    def call(self, request: Any) -> Any:
        """For a request that only a lost connection can fail."""
        self.send(request)
        reply = self.receive()
        assert not reply.error, f"member {self.member} answered {request} with {reply.error}"
        return reply

    def _write(self, payloads: list[bytes]) -> None:
        try:
            self._socket.sendall(b"".join(map(zk_wire.buffer, payloads)))
        except OSError as error:
            raise self._lost(error) from error

    def _read(self) -> bytes:
        return self._read_exactly(int.from_bytes(self._read_exactly(4), "big"))

    def _read_exactly(self, length: int) -> bytes:
        try:
            received = self._stream.read(length)
        except OSError as error:
            raise self._lost(error) from error
        if len(received) < length:
            raise self._lost("the member closed the connection")
        return received

    def _lost(self, why: object) -> ConnectionError:
        self.disconnect()
        return ConnectionError(str(why))
