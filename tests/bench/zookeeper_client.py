"""The few requests in ZooKeeper's protocol that workloads make outside the load generator."""

import asyncio
import struct
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

from system import Server

CLOSE_SESSION, CREATE, GET_CHILDREN, MULTI = -11, 1, 8, 14
PERSISTENT, EPHEMERAL, SEQUENTIAL = 0, 1, 2


def sized(payload: bytes) -> bytes:
    return struct.pack(">i", len(payload)) + payload


def creation(path: str, flags: int) -> bytes:
    """Of an empty node that anyone may use."""
    open_acl = struct.pack(">ii", 1, 31) + sized(b"world") + sized(b"anyone")
    return sized(path.encode()) + sized(b"") + open_acl + struct.pack(">i", flags)


@dataclass(frozen=True)
class Session:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def exchange(self, payload: bytes) -> bytes:
        self.writer.write(sized(payload))
        return await self.reader.readexactly(int.from_bytes(await self.reader.readexactly(4)))

    async def ask(self, opcode: int, arguments: bytes = b"") -> bytes:
        """The body of the reply, which must be a success."""
        reply = await self.exchange(struct.pack(">ii", 1, opcode) + arguments)
        _xid, _zxid, error = struct.unpack_from(">iqi", reply)
        assert error == 0, f"error {error} for opcode {opcode}"
        return reply[16:]

    async def create_at_once(self, paths: Sequence[str], flags: int) -> None:
        part, end = struct.pack(">i?i", CREATE, False, -1), struct.pack(">i?i", -1, True, -1)
        reply = await self.ask(MULTI, b"".join(part + creation(p, flags) for p in paths) + end)
        assert int.from_bytes(reply[:4]) == CREATE, f"cannot create {paths[0]} and the rest"


@asynccontextmanager
async def session_at(server: Server) -> AsyncIterator[Session]:
    """Leaves the session to expire, unless the caller closes it."""
    session = Session(*await server.connect(server.zookeeper_port))
    with closing(session.writer):
        await session.exchange(struct.pack(">iqiq", 0, 0, 40_000, 0) + sized(bytes(16)) + b"\0")
        yield session


async def write_probe(server: Server) -> None:
    async with session_at(server) as session:
        await session.ask(CREATE, creation("/probe-", SEQUENTIAL))


def create_nodes(server: Server, *paths: str) -> None:
    async def create() -> None:
        async with session_at(server) as session:
            await session.create_at_once(paths, PERSISTENT)

    asyncio.run(create())


def time_listing(server: Server, path: str, children: int) -> float:
    """In seconds."""
    async def list_once() -> float:
        async with session_at(server) as session:
            began = time.monotonic()
            reply = await session.ask(GET_CHILDREN, sized(path.encode()) + b"\0")
            count = int.from_bytes(reply[:4])
            assert count == children, f"{path} has {count} children, not {children}"
            return time.monotonic() - began

    return asyncio.run(list_once())
