"""zabctl's commands on nodes, and what all its commands share."""

import base64
import json
import random
import subprocess

import pytest

from ctl_support import fail, succeed
from harness import BIN, Zabctl, wait_until

LARGEST_VALUE = 1_047_552


def close_to_all_but(member, path, user):
    basic = {"Authorization": "Basic " + base64.b64encode(user.encode()).decode()}
    acl = {"acl": [{"scheme": "auth", "perms": ["all"]}]}
    member.http.put(f"/v1/acls{path}", json.dumps(acl), basic).expect(200)


def test_values_pass_byte_for_byte(ctl, solo, root):
    for value in b"", b"\xef\xbb\xbfa\r\n\0\x1b[2J\xff", random.Random(1).randbytes(LARGEST_VALUE):
        assert succeed(ctl, "put", root, stdin=value) == b""
        assert solo.http.get(f"/v1/nodes{root}?raw").body == value
        assert succeed(ctl, "get", root) == value
    assert "limit of 1047552" in fail(2, ctl, "put", root, stdin=bytes(LARGEST_VALUE + 1))


def test_an_argument_is_a_value_whatever_it_looks_like(ctl, solo, root):
    cases = ["++"], ["[a,b]"], ["get"], [""], ["-5"], ["--", "--json"], ["--", "--x="]
    for *before, value in cases:
        succeed(ctl, "put", root, *before, value, stdin=b"not this")
        assert solo.http.get(f"/v1/nodes{root}?raw").body == value.encode()


def test_a_path_is_not_taken_for_part_of_a_url(ctl, root):
    name = "a b?recursive&x=%41#é+"
    assert succeed(ctl, "create", f"{root}/{name}", "v").decode() == f"{root}/{name}\n"
    assert succeed(ctl, "ls", f"{root}/").decode() == f"{name}\n"


def test_each_kind_of_failure_has_its_exit_code(ctl, root):
    assert "does not exist" in fail(3, ctl, "get", root)
    fail(3, ctl, "put", "--no-parents", f"{root}/a", "x")
    succeed(ctl, "create", f"{root}/a", "x")
    fail(4, ctl, "create", f"{root}/a", "y")
    fail(4, ctl, "put", "--version", "1", f"{root}/a", "y")
    fail(4, ctl, "put", "--fence", "nobody:1", f"{root}/a", "y")
    fail(4, ctl, "delete", root)
    fail(5, ctl, "put", "/zabd/a", "x")
    assert succeed(ctl, "get", f"{root}/a") == b"x"
    succeed(ctl, "put", "--version", "0", f"{root}/a", "y")
    succeed(ctl, "delete", "-r", root)
    assert json.loads(fail(3, ctl, "--json", "ls", root))["error"]["code"] == "no_node"


@pytest.mark.parametrize("arguments, message", [
    (["gte", "/a"], "did you mean 'get'?"),
    (["put", "/a", "x", "--verison", "3"], "did you mean '--version'?"),
    (["put", "/a", "x", "--version="], "--version takes a whole number"),
    (["create", "/a", "x", "--version", "3"], "unknown option '--version'"),
    (["put", "/a", "two", "words"], "unexpected argument 'words'"),
    (["put", "/a", "x", "--ttl", "10"], "such as 500ms"),
    (["get"], "PATH is required"),
    (["get", "a"], "starts with a slash"),
    (["delete", "-r", ""], "the path is empty"),
    (["delete", "-r", "/"], "--everything"),
    (["delete", "-r", "//"], "an empty name"),
    (["get", "/a", "-e", "ftp://127.0.0.1:1"], "only http://"),
    (["get", "/a", "-e", ""], "endpoints is empty"),
    (["get", "/a", "--user", "alice"], "NAME:PASSWORD"),
    (["txn", "/no/such/file"], "No such file"),
])
def test_bad_input_is_named(ctl, arguments, message):
    assert message in fail(2, ctl, *arguments)


def test_sequential_and_expiring_nodes(ctl, solo, root):
    names = [succeed(ctl, "create", "-s", f"{root}/", "x").decode() for _ in range(2)]
    assert names == [f"{root}/0000000000\n", f"{root}/0000000001\n"]
    succeed(ctl, "put", "--ttl", "1s", f"{root}/brief", "x")
    wait_until(lambda: solo.http.get(f"/v1/nodes{root}/brief").status == 404, "the node expires")


def test_listings(ctl, solo, root):
    for path, value in {"a/x": "1", "a/y": b"\xff\xfe", "b/z": "é" * 50}.items():
        solo.http.put(f"/v1/nodes{root}/{path}", value).expect(201)
    assert succeed(ctl, "ls", root) == b"a\nb\n"
    assert succeed(ctl, "ls", "-r", f"{root}/b").decode() == f"{root}/b\n{root}/b/z\n"
    assert succeed(ctl, "tree", root).decode().splitlines() == [
        root,
        "├── a",
        "│   ├── x = 1",
        "│   └── y (2 bytes, binary)",
        "└── b",
        f"    └── z = {'é' * 30}... (100 bytes)",
    ]
    assert succeed(ctl, "tree", "--depth", "1", root).decode() == f"{root}\n├── a\n└── b\n"
    stat = dict(line.split() for line in succeed(ctl, "get", "--stat", root).decode().splitlines())
    assert (stat["num_children"], stat["ctime"][-1]) == ("2", "Z")
    last = solo.http.put(f"/v1/nodes{root}/b/z", "later").json["zxid"]
    for command, query in ("get", ""), ("ls", "?children"):
        printed = json.loads(succeed(ctl, command, "--json", root))
        assert printed.pop("zxid") >= last
        assert printed == solo.http.get(f"/v1/nodes{root}{query}").json


def test_text_cannot_control_the_terminal(ctl, root):
    hostile = "\x1b]0;title\x07\n\x7f\x9b2J\u202e"
    succeed(ctl, "put", f"{root}/\u202eexe", hostile)
    assert succeed(ctl, "tree", root).decode().splitlines()[1] == (
        r"└── \u202eexe = \x1b]0;title\x07\n\x7f\u009b2J\u202e")
    as_json = succeed(ctl, "--json", "get", f"{root}/\u202eexe").decode()
    assert json.loads(as_json)["data"] == hostile
    messages = fail(2, ctl, "get", f"/{hostile}"), fail(2, ctl, "--json", "get", b"/\xff\x1b")
    for text in as_json, *messages:
        assert text.removesuffix("\n").isprintable()


def test_a_transaction_is_all_or_nothing(ctl, root, tmp_path):
    ops = [{"op": "create", "path": root, "data": "a\tb"}, {"op": "get", "path": root}]
    doomed = json.dumps({"ops": [*ops, {"op": "check", "path": root, "version": 7}]}).encode()
    assert "ops[2]" in fail(4, ctl, "txn", stdin=doomed)
    assert json.loads(fail(4, ctl, "txn", "--json", stdin=doomed))["error"]["index"] == 2
    file = tmp_path / "ops.json"
    file.write_text(json.dumps({"ops": ops}, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert succeed(ctl, "txn", file).decode() == f"{root}\n{root}\ta\\tb\n"


def test_credentials(ctl, solo, root, tmp_path):
    succeed(ctl, "put", root, "secret")
    close_to_all_but(solo, root, "alice:pass:word")
    fail(5, ctl, "get", root)
    assert succeed(ctl, "get", root, "--user", "alice:pass:word") == b"secret"
    ctl.environment["ZABD_USER"] = "alice:wrong"
    fail(5, ctl, "get", root)
    token = tmp_path / "token"
    token.write_text((solo.data_dir / "admin.token").read_text().strip() + " \r\n", "utf-8-sig")
    assert succeed(ctl, "get", root, "--token-file", token) == b"secret"
    succeed(ctl, "delete", root, "--token-file", token)


def test_output_that_cannot_be_written_is_a_failure(ctl, root):
    succeed(ctl, "put", root, "x")
    with open("/dev/full", "wb") as full:
        done = subprocess.run([BIN / "zabctl", "export", root], env=ctl.environment, stdout=full,
                              stderr=subprocess.PIPE)
    assert (done.returncode, b"No space left" in done.stderr) == (1, True)


def values_under(member, top):
    nodes = member.http.get(f"/v1/nodes{top}?recursive").expect(200).json["nodes"]
    return {node["path"].removeprefix(top): (node.get("data"), node.get("data_base64"))
            for node in nodes}


def test_an_export_is_imported_under_another_root(ctl, solo, root):
    ops = [{"op": "put", "path": f"{root}/a/{n % 7}/{n}", "data": f"{n}\n"} for n in range(2100)]
    solo.http.post("/v1/txn", json.dumps({"ops": ops})).expect(200)
    solo.http.put(f"/v1/nodes{root}/a/large", b"\xff" * LARGEST_VALUE).expect(201)
    expected = values_under(solo, f"{root}/a")
    session = solo.http.post("/v1/sessions?ttl=5m").json["session"]
    solo.http.put(f"/v1/nodes{root}/a/here?session={session}").expect(201)

    done = ctl("export", f"{root}/a")
    assert (done.returncode, done.stderr) == (0, b"zabctl: left out 1 ephemeral node\n")
    as_saved = b"\xef\xbb\xbf" + done.stdout.replace(b"\n", b" \r\n") + b"\r\n"
    assert b"would import 2109" in succeed(
        ctl, "import", "--dry-run", "--to", f"{root}/b", stdin=as_saved)
    assert solo.http.get(f"/v1/nodes{root}/b").status == 404
    for _ in range(2):
        succeed(ctl, "import", "--to", f"{root}/b/", stdin=as_saved)
        assert values_under(solo, f"{root}/b") == expected
    solo.http.delete(f"/v1/nodes{root}?recursive").expect(200)


def test_an_export_is_exact_wherever_its_listing_comes_apart(ctl, solo, root):
    values = {f"{root}/{n:03}": 'é"}],{"nodes":[\\\n\u2028😀' * (n * 37 % 400) for n in range(300)}
    for path, value in values.items():
        solo.http.put(f"/v1/nodes{path}", value.encode()).expect(201)
    lines = [json.loads(line) for line in succeed(ctl, "export", root).splitlines()]
    assert [(line["path"], line["data"]) for line in lines[2:-1]] == list(values.items())


def test_an_export_of_everything_skips_what_is_zabds_own(new_ensemble):
    member = new_ensemble(1)[1]
    ctl = Zabctl([member])
    member.http.post("/v1/locks/a?ttl=5m").expect(200)
    succeed(ctl, "put", "/zabd-notes", "x")
    export = succeed(ctl, "export")
    assert [json.loads(line).get("path") for line in export.splitlines()] == [
        None, "/", "/zabd-notes", None]
    succeed(ctl, "import", stdin=export)
    succeed(ctl, "import", "--to", "/copy", stdin=export)
    assert succeed(ctl, "get", "/copy/zabd-notes") == b"x"
    assert "read-only" in fail(2, ctl, "import", "--to", "/zabd/x", stdin=export)


def test_an_export_does_not_quietly_lack_what_acls_hide(ctl, solo, root):
    succeed(ctl, "put", f"{root}/private/key", "x")
    close_to_all_but(solo, f"{root}/private", "alice:a")
    assert "hide 1 subtree" in fail(5, ctl, "export", root)
    assert b"private" not in succeed(ctl, "export", root, "--skip-unreadable")
    assert b"private/key" in succeed(ctl, "export", root, "--user", "alice:a")


@pytest.mark.parametrize("tail, message", [
    ('', "is cut short"),
    ('{"path": "/a/c", "da', "line 3: this is not valid JSON: it is cut short"),
    ('{"end": true, "nodes": 2}', "counts 2 nodes"),
    ('{"end": true}\n{"path": "/a/c"}', "more after the end"),
    ('{"path": "/ab"}\n{"end": true}', "/ab is not under /a"),
    ('{"path": "/a/../c"}\n{"end": true}', "relative name"),
    ('{"path": "/a/b"}\n{"end": true}', "appears twice"),
    ('{"path": "/a/c", "date": "x"}\n{"end": true}', "'date'"),
    ('{"path": "/a/c", "data": 5}\n{"end": true}', "must be a string"),
    ('{"path": "/a/c", "data_base64": "!"}\n{"end": true}', "not base64"),
])
def test_a_faulty_export_imports_nothing(ctl, solo, root, tail, message):
    file = '{"zabd_export": 1, "root": "/a"}\n{"path": "/a/b", "data": "x"}\n' + tail
    assert message in fail(2, ctl, "import", "--to", root, stdin=file.encode())
    assert solo.http.get(f"/v1/nodes{root}").status == 404
