"""ZooKeeper's files: read to look inside real ones, and written where a server would not."""

import ctypes
import gzip
import io
import struct
import zlib
from typing import NamedTuple

from zk_wire import acl_list, buffer

OPEN = ((31, "world", "anyone"),)
NODE_STAT = struct.Struct(">qqqqqiiiqq")
LOG_HEADER = b"ZKLG" + struct.pack(">iq", 2, 0)


def zxid_of(file):
    return int(file.name.split(".")[1], 16)


def listed(data_dir, kind):
    return sorted((data_dir / "version-2").glob(f"{kind}.*"), key=zxid_of)


def take(stream, layout):
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))[0]


def take_buffer(stream):
    return stream.read(max(take(stream, ">i"), 0))


def decompressed(file):
    raw = file.read_bytes()
    if file.suffix != ".snappy":
        return gzip.decompress(raw) if file.suffix == ".gz" else raw
    snappy, stream, blocks = ctypes.CDLL("libsnappy.so.1"), io.BytesIO(raw[16:]), []
    while stream.tell() < len(raw) - 16:
        block, size = take_buffer(stream), ctypes.c_size_t(1 << 16)
        out = ctypes.create_string_buffer(size.value)
        length = ctypes.c_size_t(len(block))
        assert snappy.snappy_uncompress(block, length, out, ctypes.byref(size)) == 0
        blocks.append(out.raw[:size.value])
    return b"".join(blocks)


def is_fuzzy(snapshot):
    """Whether a node in it was changed after the zxid in its name."""
    stream = io.BytesIO(decompressed(snapshot)[16:])
    stream.read(12 * take(stream, ">i"))
    for _ in range(take(stream, ">i")):
        take(stream, ">q")
        for _ in range(take(stream, ">i")):
            take(stream, ">i"), take_buffer(stream), take_buffer(stream)
    while take_buffer(stream) != b"/":
        take_buffer(stream)
        _, _, mzxid, *_, pzxid = NODE_STAT.unpack(stream.read(NODE_STAT.size))
        if max(mzxid, pzxid) > zxid_of(snapshot):
            return True
    return False


def read_log(file):
    stream, records = io.BytesIO(file.read_bytes()[16:] + bytes(12)), []
    while take(stream, ">q"):
        records.append(take_buffer(stream))
        stream.read(1)
    return records


def log_bytes(records):
    """Without the padding."""
    return LOG_HEADER + b"".join(
        struct.pack(">q", zlib.adler32(record)) + buffer(record) + b"B" for record in records)


def record(zxid, type, body, session=7):
    """With no digest, as before ZooKeeper 3.6."""
    return struct.pack(">qiqqi", session, 0, zxid, 1000, type) + body


class Node(NamedTuple):
    path: str
    data: bytes = b""
    acl: tuple | None = OPEN  # None is an ACL that the snapshot's table lacks.
    owner: int = 0
    mtime: int = 0
    created: int = 0


def sealed(raw):
    return raw + struct.pack(">q", zlib.adler32(raw)) + buffer("/")


def write_data_dir(data_dir, nodes=(), records=None, zxid=1):
    """A snapshot at `zxid` with no trailer, and a log that by default only opens a session."""
    nodes = [Node(""), Node("/zookeeper"), Node("/zookeeper/quota"), *nodes]
    acls = list({node.acl for node in nodes} - {None})
    raw = b"ZKSN" + struct.pack(">iqii", 2, -1, 0, len(acls))
    raw += b"".join(struct.pack(">q", key) + acl_list(acl) for key, acl in enumerate(acls))
    raw += b"".join(
        buffer(node.path) + buffer(node.data) + NODE_STAT.pack(
            acls.index(node.acl) if node.acl else len(acls), 1, 1, 0, node.mtime, 0, node.created,
            0, node.owner, 1) for node in nodes)
    files = data_dir / "version-2"
    files.mkdir(parents=True)
    (files / f"snapshot.{zxid:x}").write_bytes(sealed(raw + buffer("/")))
    records = records or [record(zxid + 1, -10, struct.pack(">i", 4000))]
    (files / f"log.{zxid + 1:x}").write_bytes(log_bytes(records))
    return data_dir
