"""A TCP proxy that delays. Unlike netem it needs no privilege and no module in the kernel."""

import asyncio
import random
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial

from system import LOOPBACK

# In seconds, each way.
DELAY, JITTER = 0.020, 0.010
CHUNK_BYTES, MOST_CHUNKS = 2**18, 1024


async def _carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    """Keeps the order, as TCP would."""
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(MOST_CHUNKS)

    async def take() -> None:
        with suppress(OSError):
            while chunk := await source.read(CHUNK_BYTES):
                await under_way.put((time.monotonic() + DELAY + random.uniform(0, JITTER), chunk))
        await under_way.put((0, b""))

    taking = asyncio.create_task(take())
    with closing(sink), suppress(OSError):
        while (item := await under_way.get())[1]:
            await asyncio.sleep(item[0] - time.monotonic())
            sink.write(item[1])
            await sink.drain()
    taking.cancel()


async def _join(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError, asyncio.CancelledError):
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, port)
        await asyncio.gather(_carry(reader, far_writer), _carry(far_reader, writer))


@contextmanager
def slow_links(routes: Mapping[int, int]) -> Iterator[None]:
    """Meanwhile, each port that is a key leads to the port that is its value."""
    over = threading.Event()

    async def serve() -> None:
        listeners = [await asyncio.start_server(partial(_join, far), LOOPBACK, near)
                     for near, far in routes.items()]
        await asyncio.to_thread(over.wait)
        for listener in listeners:
            listener.close()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
