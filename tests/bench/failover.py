"""How long writes stop when the leader does."""

import asyncio
import signal
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from harness import wait_until
from measuring import Figure, Figures
from system import Server, System

# Tries once to write through a server, on a new connection, and fails unless it did.
Attempt = Callable[[Server], Awaitable[None]]

# In seconds. Attempts thin out as a pause goes on, lest they become a load of their own.
SHORTEST_GAP, LONGEST_GAP = 0.001, 0.005
ATTEMPT_TIMEOUT = 1
LONGEST_PAUSE = 60
# Pauses that add up to this are set by a timeout, and repeating them would show nothing new.
ENOUGH_PAUSE = 8


async def _time_to_write(attempt: Attempt, server: Server, first: Callable[[], None]) -> float:
    successes: list[float] = []

    async def try_once() -> None:
        with suppress(AssertionError, OSError, EOFError):
            async with asyncio.timeout(ATTEMPT_TIMEOUT):
                await attempt(server)
                successes.append(time.monotonic())

    began = time.monotonic()
    first()
    attempts = []  # Those still under way are cancelled when the event loop ends.
    while not successes and (waited := time.monotonic() - began) < LONGEST_PAUSE:
        attempts.append(asyncio.create_task(try_once()))
        await asyncio.sleep(min(max(waited / 100, SHORTEST_GAP), LONGEST_GAP))
    assert successes, f"no write succeeded in {LONGEST_PAUSE} s"
    return successes[0] - began


def time_to_write(attempt: Attempt, server: Server, first: Callable[[], None]) -> float:
    """Seconds from calling `first` until a write through `server` succeeds.

    Attempts overlap, since one that went to a dead leader may hang long after there is a new one.
    """
    return asyncio.run(_time_to_write(attempt, server, first))


def write_through_each(system: System, attempt: Attempt) -> None:
    """Shows that all members have caught up. One attempt at a time, so as not to slow them."""
    def wrote(server: Server) -> bool:
        with suppress(AssertionError, OSError, EOFError):
            asyncio.run(asyncio.wait_for(attempt(server), 10 * ATTEMPT_TIMEOUT))
            return True
        return False

    for server in system.servers:
        wait_until(partial(wrote, server), "a write succeeds", LONGEST_PAUSE)


def failover(system: System, attempt: Attempt, protocol: str, repeats: int, *,
             silent: bool) -> Figures:
    pauses = []
    for _ in range(repeats):
        write_through_each(system, attempt)
        leader, follower = system.leader().process, system.follower()
        if silent:
            pauses.append(time_to_write(attempt, follower, leader.pause))
            leader.resume()
        else:
            pauses.append(
                time_to_write(attempt, follower, lambda: leader.send_signal(signal.SIGKILL)))
            leader.wait()
            system.start()
        if sum(pauses) > ENOUGH_PAUSE:
            break
    yield Figure(f"Leader {'silent' if silent else 'killed'}, until the next {protocol} write",
                 statistics.median(pauses) * 1000, " ms", "pause")
