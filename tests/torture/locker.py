"""The lock workload, whatever the interface."""

from abc import abstractmethod

from .clients import GUARDED, Client, unique
from .history import Operation, Outcome, now

# Beyond any lease, so that an abandoned claim is seen to be fenced off.
_ABANDONED_SECONDS = 6


class Locker(Client):
    """Takes the lock in a session of its own, and writes to the guarded key with the token."""

    interface: str

    @abstractmethod
    def acquire(self, op: Operation) -> Outcome:
        """On success, sets the token and the end of the lease."""

    def renew(self, grant: Operation) -> None:
        """Extends the lease, if the interface has a promise for that."""

    @abstractmethod
    def write(self, op: Operation) -> None:
        """Records it. It does not use the lock's session, which would keep that alive."""

    @abstractmethod
    def release(self) -> bool:
        """Tries once to give up the claim, granted or not, and returns whether it is gone."""

    def step(self) -> None:
        grant = Operation(self.interface, "lock")
        grant.finish(self.acquire(grant))
        self.history.record(grant)
        if grant.outcome is not Outcome.OK:
            self._let_go()
            return
        self.renew(grant)
        # Now and then it acts as a holder that has stalled, and writes on until it is refused.
        stalled = self.random.random() < 0.03
        until = now() + (_ABANDONED_SECONDS if stalled else 0)
        while self._write_on_beat(grant) is not Outcome.FENCED:
            if now() > until or self.stopping.is_set():
                break
        grant.held_until = min(grant.held_until, now())
        self._let_go()
        if self.random.random() < 0.3:
            self._write_on_beat(grant)

    def _let_go(self) -> None:
        """Insists, since each election would prolong a claim that is left to expire."""
        while not self.release() and not self.stopping.is_set():
            self.beat.wait(self.random)

    def _write_on_beat(self, grant: Operation) -> Outcome:
        self.beat.wait(self.random)
        op = Operation(self.interface, "fenced write", writes=(GUARDED[self.interface],),
                       value=unique("v"), token=grant.token)
        self.write(op)
        return op.outcome
