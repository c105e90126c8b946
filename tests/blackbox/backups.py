"""What the tests of backups share, with a second implementation of the file's framing."""

import ctypes
import json
import struct
from pathlib import Path

from ctl_support import PATIENT, succeed
from harness import Zabctl

FIXTURES = Path(__file__).parents[1] / "fixtures"
HEADER_BYTES = 36

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
_xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
_xxh3.restype = ctypes.c_uint64


def xxh3(content, seed=0):
    return _xxh3(content, len(content), seed)


def pieces_of(backup):
    """The header's fields, then each frame's length and payload, all without their checksums."""
    pieces, at = [backup[:HEADER_BYTES - 8]], HEADER_BYTES
    while length := int.from_bytes(backup[at:at + 4], "little"):
        pieces += [backup[at:at + 4], backup[at + 12:at + 12 + length]]
        at += 12 + length + 8
    return pieces + [bytes(4)]


def sealed(pieces):
    """The reverse of pieces_of."""
    backup, checksum = b"", 0
    for piece in pieces:
        checksum = xxh3(piece, checksum)
        backup += piece + struct.pack("<Q", checksum)
    return backup


def run(member, *arguments, stdin=b""):
    """Runs zabctl with --json, and returns what it printed."""
    return json.loads(succeed(Zabctl([member]), "--json", *arguments, stdin=stdin))


def refusal(member, *arguments, stdin=b""):
    done = Zabctl([member])(*PATIENT, *arguments, stdin=stdin)
    assert done.returncode > 0 and not done.stdout, done
    return done.stderr.decode()


def configured(member):
    """The options that name a member, which need not have run yet."""
    member.config_file.write_text(json.dumps(member.config))
    return "--config", member.config_file


def token_of(member):
    return "--token-file", member.data_dir / "admin.token"


def restore(file, members, *options):
    return [run(member, "restore", file, *configured(member), *options) for member in members]


def nodes_of(member, path="/", query=""):
    reply = member.http.get(f"/v1/nodes{path}?recursive{query}", member.admin()).expect(200)
    return {node["path"]: node for node in reply.json["nodes"]}
