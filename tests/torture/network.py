"""A network namespace for each member, joined by a router that can drop their packets.

The router is the namespace that this process runs in, so clients reach every member whatever is
cut between the members.
"""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path

Link = tuple[int, int]  # From one member to another.


def host(id: int) -> str:
    return f"10.0.{id}.2"


def _run(*command: str, script: str = "") -> str:
    return subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True,
                          check=True).stdout


class Network:
    """Lasts as long as the namespaces of this process, so there is nothing to undo."""

    def __init__(self, directory: Path, ids: Iterable[int]) -> None:
        if _run("ip", "link", "show", "up"):
            raise RuntimeError("this network namespace is in use; run scripts/torture")
        self._directory = directory
        Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
        _run("nft", "--file", "-", script="""
            add table ip torture
            add counter ip torture dropped
            add chain ip torture faults { type filter hook forward priority 0; }
        """)
        for id in ids:
            self._attach(id)

    def enter(self, id: int) -> list[str]:
        """What to put before a command to run it on that member's host."""
        return ["nsenter", f"--net={self._namespace(id)}"]

    def drop(self, links: Iterable[Link], percent: int = 100) -> None:
        _run("nft", "--file", "-", script="".join(
            f"add rule ip torture faults ip saddr {host(source)} ip daddr {host(target)} "
            f"numgen random mod 100 <= {percent - 1} counter name dropped drop\n"
            for source, target in links))

    def heal(self) -> None:
        _run("nft", "flush chain ip torture faults")

    def dropped_packets(self) -> int:
        listing = json.loads(_run("nft", "--json", "list counter ip torture dropped"))
        return int(listing["nftables"][-1]["counter"]["packets"])

    def _namespace(self, id: int) -> Path:
        return self._directory / f"{id}.net"

    def _attach(self, id: int) -> None:
        namespace, router = self._namespace(id), f"10.0.{id}.1"
        namespace.touch()
        _run("unshare", f"--net={namespace}", "true")
        _run("ip", "link", "add", f"member{id}", "type", "veth", "peer", "name", "uplink",
             "netns", str(namespace))
        _run("ip", "-batch", "-", script=f"""
            address add {router}/24 dev member{id}
            link set member{id} up""")
        _run(*self.enter(id), "ip", "-batch", "-", script=f"""
            link set lo up
            address add {host(id)}/24 dev uplink
            link set uplink up
            route add default via {router}""")
