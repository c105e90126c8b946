"""The faults. They come in rounds of one or two, and each round begins with five healthy voters."""

import signal
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from random import Random

from .cluster import IDS, Cluster, Member
from .network import Link


def _links(sources: Iterable[Member], targets: Iterable[Member]) -> list[Link]:
    return [(source.id, target.id) for source, target in product(sources, targets)]


class Round:
    """Each fault returns what it did, for the log."""

    def __init__(self, cluster: Cluster, leader: Member, random: Random) -> None:
        self._cluster = cluster
        self._leader = leader
        self._random = random
        # Requests run beside the next fault, which may thus strike in the middle of a change.
        self._requests = ThreadPoolExecutor()
        self._restore: Callable[[], None] = lambda: None

    def end(self) -> None:
        self._cluster.revive()
        self._requests.shutdown()
        self._restore()

    def partition(self) -> str:
        minority, majority = self._split()
        self._cluster.network.drop(_links(minority, majority) + _links(majority, minority))
        return f"{minority} from the rest"

    def one_way(self) -> str:
        sources, targets = self._random.sample(self._split(), 2)
        self._cluster.network.drop(_links(sources, targets))
        return f"nothing gets from {sources} to {targets}"

    def bridge(self) -> str:
        members = self._random.sample(self._cluster.members, len(IDS))
        left, right = members[:2], members[3:]
        self._cluster.network.drop(_links(left, right) + _links(right, left))
        return f"only {members[2]} reaches both {left} and {right}"

    def loss(self) -> str:
        percent = self._random.choice((5, 15, 30, 50))
        self._cluster.network.drop(product(IDS, IDS), percent)
        return f"{percent}% of packets"

    def kill(self) -> str:
        return self._kill(self._lineup()[:self._random.randint(1, 3)])

    def kill_all(self) -> str:
        return self._kill([member for member in self._cluster.members if member.started])

    def stop(self) -> str:
        victims = self._lineup()[:1]
        for member in victims:
            member.terminate()
        return str(victims)

    def pause(self) -> str:
        victims = self._lineup()[:self._random.randint(1, 2)]
        for member in victims:
            member.pause()
        return str(victims)

    def handover(self) -> str:
        through, heir = self._random.choices(self._cluster.members, k=2)
        query = "" if heir is self._leader else f"?to={heir.id}"
        self._requests.submit(self._cluster.ask, through, "POST", f"/v1/leader{query}")
        return f"/v1/leader{query} through {through}"

    def demote(self) -> str:
        cluster = self._cluster
        member, through = self._lineup()[:2]
        self._requests.submit(cluster.enrol, member, through, "observer")

        def promote() -> None:
            for role in "observer", "voter":
                cluster.insist(lambda: cluster.enrol(member, through, role),
                               f"{member} is given the role of {role}", 200)

        self._restore = promote
        return f"{member} through {through}"

    def remove(self) -> str:
        cluster = self._cluster
        member, through = self._lineup()[:2]
        member.leaving = True
        self._requests.submit(cluster.remove, member, through)

        def add_back() -> None:
            cluster.insist(lambda: cluster.remove(member, through), f"{member} is removed",
                           200, 404)
            status = member.wait()
            assert status == 0, f"{member} exited with status {status} on its removal"
            member.leaving = False
            member.wipe(contact=through)
            member.spawn()
            cluster.insist(lambda: cluster.enrol(member, through, "voter"), f"{member} is added",
                           200, 201)

        self._restore = add_back
        return f"{member} through {through}"

    def wipe(self) -> str:
        member, contact = self._lineup()[:2]
        member.kill()
        member.wipe(self._random.choice((contact, None)))
        member.spawn()
        return str(member)

    def _lineup(self) -> list[Member]:
        """The members that may be signalled, shuffled. Half the time the leader is put first."""
        members = self._random.sample(self._cluster.members, len(IDS))
        if self._random.random() < 0.5:
            members.sort(key=lambda member: member is not self._leader)
        return [m for m in members if m.started and not m.paused and not m.leaving]

    def _split(self) -> tuple[list[Member], list[Member]]:
        minority = self._lineup()[:self._random.randint(1, 2)]
        return minority, [member for member in self._cluster.members if member not in minority]

    def _kill(self, victims: list[Member]) -> str:
        for member in victims:
            member.send_signal(signal.SIGKILL)
        for member in victims:
            member.wait()
        return str(victims)


FAULTS: dict[str, Callable[[Round], str]] = {
    fault.__name__.replace("_", "-"): fault for fault in (
        Round.partition, Round.one_way, Round.bridge, Round.loss, Round.kill, Round.kill_all,
        Round.stop, Round.pause, Round.handover, Round.demote, Round.remove, Round.wipe)}

# Never second in a round: the roster changes by one member at a time, and a disk is wiped only
# while the others all vote. SIGTERM could come before a wiped member is able to handle it.
ONLY_FIRST = ("demote", "remove", "wipe", "stop")
