"""Runs real zabd processes on loopback, for the black-box tests and the benchmark."""

from .client import Client, Curl, KeepAlive, NoReply, Reply
from .ensemble import BIN, Ensemble, Member
from .ports import Ports
from .process import Process
from .tls import Authority, ClientTls
from .waiting import wait_until
from .zabctl import Zabctl

__all__ = [
    "BIN", "Authority", "Client", "ClientTls", "Curl", "Ensemble", "KeepAlive", "Member", "NoReply",
    "Ports", "Process", "Reply", "Zabctl", "wait_until",
]
