"""What the tests of TLS and authentication share."""

from contextlib import closing, contextmanager

from kazoo.client import KazooClient

from harness import KeepAlive, wait_until
from harness.tls import user_line
from harness.waiting import DEADLINE


def write_users(file, **passwords):
    file.write_text("".join(user_line(*pair) + "\n" for pair in passwords.items()))
    return str(file)


def https(member, tls):
    return closing(KeepAlive(member.port, tls=tls))


@contextmanager
def kazoo(member, tls, login=None):
    client = KazooClient(member.zookeeper_address, timeout=DEADLINE,
                         auth_data=[("digest", login)] if login else None, **tls.kazoo_options())
    try:
        client.start(DEADLINE)
        yield client
    finally:
        client.stop()
        client.close()


def logs(member, text):
    wait_until(lambda: text in member.log(), f"{member} logs {text!r}")
