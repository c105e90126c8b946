"""zabctl init, certificate and user: the files, and an ensemble that runs on them."""

import json
import re
import shlex
import signal
import subprocess
from contextlib import ExitStack, closing

import pytest

from harness import BIN, Ports, Process, wait_until
from harness.waiting import DEADLINE
from harness.zookeeper import JAVA, JVM_FLAGS, class_path

from ctl_support import Shell

MEMBER_FILES = {
    "zabd.yaml": 0o644, "quorum.env": 0o644, "ca.crt": 0o644, "member.crt": 0o644,
    "member.key": 0o600, "secret": 0o600, "admin.token": 0o600, "users": 0o600}
CURL = f'curl -qsS -m {DEADLINE:g} --cacert "$ZABD_CA_FILE"'


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)


def mode_of(path):
    return path.stat().st_mode & 0o777


def listeners(home):
    return re.findall(r'^  (?:http|zookeeper|peer): "(.*)"', (home / "zabd.yaml").read_text(), re.M)


def test_each_host_gets_a_secured_configuration(sh, tmp_path):
    report = sh.succeed(
        "umask 077; zabctl init Zab1.example.org. 192.0.2.2,[2001:db8::3] --name zab.example.org")
    out = tmp_path / "zabd-ensemble"
    names = ["zab1.example.org", "192.0.2.2", "2001:db8::3"]
    assert {entry.name for entry in out.iterdir()} == {*names, "ca", "client"}
    for name in names:
        assert {file.name: mode_of(file) for file in (out / name).iterdir()} == MEMBER_FILES
        assert f"ssh -t {name} 'sudo cp " in report
        sh.succeed(f"zabd --config zabd-ensemble/{name}/zabd.yaml --check")
    assert listeners(out / names[0]) == ["0.0.0.0:2180", "0.0.0.0:2181", "0.0.0.0:2888"]
    assert listeners(out / names[2]) == ["[::]:2180", "[::]:2181", "[::]:2888"]
    for shared in "secret", "admin.token", "users":
        (text,) = {(out / name / shared).read_text() for name in names}
        assert text.split()[-1] not in report
    assert len({(out / name / "member.key").read_text() for name in names}) == 3
    for private in "ca/ca.key", "client/client.key", "client/client.pem", "client/password":
        assert mode_of(out / private) == 0o600

    verify = "cd zabd-ensemble; openssl verify -x509_strict -CAfile ca/ca.crt -purpose"
    for name, check in zip(names, ("hostname", "ip", "ip")):
        sh.succeed(f"{verify} sslserver -verify_{check} {name} {name}/member.crt")
    sh.succeed(f"{verify} sslserver -verify_hostname zab.example.org 192.0.2.2/member.crt")
    sh.fail(2, f"{verify} sslserver -verify_hostname zab1.example.org 192.0.2.2/member.crt")
    sh.fail(2, f"{verify} sslclient 192.0.2.2/member.crt")
    sh.fail(2, f"{verify} sslserver client/client.crt")
    forty_years = 40 * 365 * 86400
    sh.succeed(f"openssl x509 -checkend {forty_years} -in zabd-ensemble/192.0.2.2/member.crt")


def test_members_on_one_host_keep_apart(sh, tmp_path):
    report = sh.succeed("zabctl init box box ca -o out --data-dir '/srv/a: #b' --protocol raft")
    assert "enable --now zabd@box-2" in report and "/* /etc/zabd/box-2/" in report
    assert listeners(tmp_path / "out/box-2") == ["0.0.0.0:2280", "0.0.0.0:2281", "0.0.0.0:2889"]
    assert listeners(tmp_path / "out/ca-3") == listeners(tmp_path / "out/box-1")
    yaml = (tmp_path / "out/box-2/zabd.yaml").read_text()
    assert 'data_dir: "/srv/a: #b/box-2"\n' in yaml and "protocol: raft\n" in yaml


def test_a_mistake_leaves_nothing_behind(sh, tmp_path):
    for code, arguments, message in [
        (2, "init -o new/out", "HOST is required"),
        (2, "init -o new/out a:2888", "no scheme, user or port"),
        (2, "init -o new/out ../a", "bad host"),
        (2, "init -o new/out 0.0.0.0", "wildcard"),
        (2, "init -o new/out a localhost", "loopback"),
        (2, "init -o new/out a --protocol paxos", "zab or raft"),
        (2, "init -o new/out a a --http-port 2181", "port 2181 is used twice"),
        (2, "init -o new/out a a --peer-port 65535", "not from 1 to 65535"),
        (2, "init -o new/out a a a --peer-port 1,2", "one for each member"),
        (1, "init -o new/out $(seq -f h%g 65)", "at most 64 members"),
        (2, "certificate client a -o new/out", "cannot read zabd-ensemble/ca/ca."),
        (2, "certificate client a,OU=b -o new/out", "bad name"),
        (2, "user a:b", "bad name"),
        (2, "user a --password-file /dev/null", "the password alone"),
    ]:
        assert message in sh.fail(code, f"zabctl {arguments}")
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(sh):
    sh.succeed("zabctl init a && cp -r zabd-ensemble copy")
    for command in "init a", "certificate member a -o zabd-ensemble/a":
        assert "is not an empty directory" in sh.fail(1, f"zabctl {command}")
    sh.succeed("diff -r zabd-ensemble copy")


def test_the_client_directory_can_move(sh, tmp_path):
    sh.succeed("zabctl init a -o \"it's here\"")
    show = "printenv ZABD_CA_FILE ZABD_ENDPOINTS"
    assert sh.succeed(f"dash -c '. ./it*/client/env; {show}'") == (
        f"{tmp_path}/it's here/client/ca.crt\nhttps://a:2180\n")
    assert sh.succeed(f"mv it*/client moved; . moved/env; {show}").startswith(f"{tmp_path}/moved/")


class Secured:
    """Three running members from init, in a directory whose name needs care."""

    def __init__(self, sh, cleanup):
        ports = cleanup.enter_context(closing(Ports()))
        options = " ".join(f"--{kind}-port " + ",".join(str(ports.reserve()) for _ in range(3))
                           for kind in ("http", "zookeeper", "peer"))
        made = json.loads(
            sh.succeed(f"zabctl init --json {options} 127.0.0.1 127.0.0.1 127.0.0.1 -o 'né w'"))
        self.members = made["members"]
        self.processes = []
        for member in self.members:
            process = Process([BIN / "zabd", "--config", f"{member['directory']}/zabd.yaml"],
                              sh.directory / f"member-{member['id']}.log")
            process.spawn()
            cleanup.callback(process.terminate)
            self.processes.append(process)
        sh.prelude = ". 'né w/client/env'"
        sh.succeed("zabctl wait --all")


@pytest.fixture
def secured(sh):
    with ExitStack() as cleanup:
        yield Secured(sh, cleanup)


def test_the_ensemble_serves_zabctl_and_curl_and_refuses_strangers(sh, secured):
    url = secured.members[1]["endpoint"]
    status = json.loads(sh.succeed("zabctl status --json"))
    assert [member["state"] for member in status["members"]] == ["ready"] * 3
    sh.succeed("head -c 900000 /dev/urandom > big; zabctl put /big < big")
    sh.succeed("zabctl get /big | cmp - big; zabctl put /a b")
    sh.succeed("zabctl backup saved && zabctl backup verify saved")

    get = f"{CURL} -w %{{http_code}} '{url}/v1/nodes/a?raw'"
    assert sh.succeed(f'{get} -u "$ZABD_USER"') == "b200"
    assert sh.succeed(f'{get} --cert "$ZABD_CLIENT_DIR/client.pem"') == "b200"
    assert sh.succeed(get).endswith("401")

    bare = "unset ZABD_USER ZABD_TOKEN_FILE ZABD_CERT_FILE ZABD_KEY_FILE"
    sh.fail(5, f"{bare}; zabctl get /a")
    sh.succeed(f"{bare}; cd 'né w/127.0.0.1-1'; set -a; . ./quorum.env; zabctl wait")
    sh.fail(5, "zabctl --user operator:wrong --cert-file '' get /a")
    assert "b" == sh.succeed(
        f"{bare}; unset ZABD_CA_FILE; cd 'né w/client'; zabctl --ca-file ca.crt --cert-file "
        f"client.pem -e {url.removeprefix('https://')} lock l -- sh -c 'cd /; zabctl get /a'")

    sh.succeed("zabctl init other -o other")
    assert "unknown CA" in sh.fail(5, "zabctl --ca-file other/ca/ca.crt get /a")
    assert "unknown CA" in sh.fail(5, "zabctl --ca-file '' status")
    assert "refused the certificate" in sh.fail(
        5, "zabctl --cert-file other/client/client.pem get /a")
    assert "https://" in sh.fail(5, f"zabctl -e {url.replace('https', 'http')} get /a")


def test_further_credentials_work(sh, secured):
    first = secured.members[0]
    home = shlex.quote(first["directory"])
    sh.succeed("zabctl certificate client billing --ca 'né w/ca' -o billing --days 2")
    sh.fail(1, f"openssl x509 -checkend {3 * 86400} -in billing/client.crt")
    sh.succeed("ZABD_USER= ZABD_TOKEN_FILE= zabctl --cert-file billing/client.pem put /a b")

    sh.succeed(f"printf '\\xef\\xbb\\xbfpass:wörd\\r\\n' | zabctl user ann --password-file - "
               f">> {home}/users")
    bob = sh.run(f"zabctl user bob >> {home}/users").stderr.split()[-1]
    sh.succeed(f"zabctl certificate member zab.example.org --ca 'né w/ca' -o new; cp new/* {home}")
    secured.processes[0].send_signal(signal.SIGHUP)
    get = f"zabctl -e {first['endpoint']} --cert-file '' get /a --user"
    wait_until(lambda: sh.run(f"{get} ann:pass:wörd").stdout == "b", "ann is let in")
    assert sh.succeed(f"{get} bob:{bob}") == "b"
    port = first["endpoint"].rpartition(":")[2]
    sh.succeed(f"{CURL} --resolve zab.example.org:{port}:127.0.0.1 "
               f"https://zab.example.org:{port}/healthz")


def test_the_java_client_works_with_the_properties_file(sh, secured, tmp_path):
    sh.succeed("zabctl put /a from-zabctl")
    # Debian's zookeeper.jar names only some of the parts that its TLS needs.
    netty = [f"netty-{part}" for part in ("handler", "transport", "transport-native-epoll",
                                          "transport-native-unix-common", "buffer", "codec",
                                          "common", "resolver")]
    done = subprocess.run(
        [JAVA, *JVM_FLAGS, "-cp", class_path(*netty), "org.apache.zookeeper.ZooKeeperMain",
         "-client-configuration", "./client/zookeeper.properties",
         "-server", secured.members[0]["zookeeper"], "get", "/a"],
        cwd=tmp_path / "né w", env={"LC_ALL": "C.UTF-8"}, capture_output=True, text=True,
        timeout=3 * DEADLINE)
    assert "from-zabctl" in done.stdout, done.stderr
