"""How `zabctl import-zookeeper` reads zoo.cfg, and what it writes for it. No member is started."""

import re
import signal
import subprocess

import pytest

from harness import BIN
from harness.waiting import DEADLINE
from importing import contents, imported, refused, run_import
from importing.files import listed, write_data_dir

TRIO = "".join(f"server.{n}=zk{n}.example.org:2888:3888\n" for n in (1, 2, 3))


class Site:
    def __init__(self, directory):
        self.directory = directory
        self.data_dir = write_data_dir(directory / "data")
        self.zoo_cfg = directory / "conf/zoo.cfg"
        self.zoo_cfg.parent.mkdir()
        self.out = directory / "out"

    def arguments(self, text):
        self.zoo_cfg.write_text(f"dataDir={self.data_dir}\n{text}\n")
        return self.zoo_cfg, self.out

    def yamls(self):
        """By member id, each checked by zabd."""
        files = {int(home.name.removeprefix("member-")): home / "zabd.yaml"
                 for home in self.out.iterdir()}
        for file in files.values():
            subprocess.run([BIN / "zabd", "--config", file, "--check"], check=True,
                           timeout=DEADLINE)
        return {id: file.read_text() for id, file in sorted(files.items())}

    def listeners(self, key):
        return [re.search(f'  {key}: "(.*)"', yaml)[1] for yaml in self.yamls().values()]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_an_ensemble_gets_a_directory_for_each_member(site):
    report = imported(*site.arguments(
        f"tickTime=2000\nclientPort=2181\nmaxClientCnxns=9\n{TRIO}server.4=far:2999:3999:observer"))
    assert re.sub(r"(?m)^(#.*)?\n", "", site.yamls()[2]) == """\
id: 2
data_dir: data
protocol: zab
members:
  - {id: 1, address: "zk1.example.org:2888"}
  - {id: 2, address: "zk2.example.org:2888"}
  - {id: 3, address: "zk3.example.org:2888"}
  - {id: 4, address: "far:2999", role: observer}
secret_file: secret
listen:
  http: "127.0.0.1:2180"
  zookeeper: "0.0.0.0:2181"
allow_anonymous: true
"""
    secrets = list(site.out.glob("*/secret"))
    assert [file.stat().st_mode & 0o777 for file in secrets] == [0o600] * 4
    (secret,) = {file.read_text().strip() for file in secrets}
    assert len(secret) == 64 and secret not in report
    assert "open to the network, so zabd's is too, with allow_anonymous" in report
    assert "These keys are not carried over: maxClientCnxns, tickTime." in report


@pytest.mark.parametrize("text, address", [
    ("clientPort=2999\nclientPortAddress=127.0.0.1", "127.0.0.1:2999"),
    ("clientPort=2999\nclientPortAddress=::1", "[::1]:2999"),
    ("server.7=0.0.0.0:2888:3888;localhost:2999", "localhost:2999"),
    ("", "127.0.0.1:2181"),
])
def test_a_standalone_server_on_loopback_stays_there(site, text, address):
    assert "allow_anonymous" not in imported(*site.arguments(text))
    (yaml,) = site.yamls().values()
    assert not re.search("allow_anonymous|secret|members", yaml)
    assert site.listeners("zookeeper") == [address]


def test_the_file_may_be_saved_in_any_of_the_ways_that_java_reads(site):
    odd = site.data_dir.rename(site.directory / "dä🐘 ta=")
    site.zoo_cfg.write_bytes((
        f"\ufeffdataDir : {odd.parent}/d\\u00e4\\ud83d\\udc18\\ ta\\=  \r\n"
        "  ! skipACL=yes\r\n\t# a comment does not continue \\\r\n"
        "clientPort=1\r\n\r\n  clientPort 2999\t\r"
        "server.1 = zk1.example.org:\\\r\n      2888:3888\r\n"
        "server\\.2:ZK2.example.org:2888:3888:Participant ; 2999\r\n"
        "server.3=zk3.example.org:2888:3888\\").encode())
    assert "not carried over: 1 will" in imported(site.zoo_cfg, site.out)
    messy = site.yamls()
    odd.rename(site.data_dir)
    site.out = site.directory / "clean"
    imported(*site.arguments(f"clientPort=2999\n{TRIO}"))
    assert site.yamls() == messy


def test_members_on_one_host_get_ports_of_their_own(site):
    (site.data_dir / "myid").write_text("2\n")
    report = imported(*site.arguments(
        "clientPort=2181\nserver.1=localhost:2888:3888\nserver.2=127.0.0.1:2280:3889\n"
        "server.3=localhost:2890:3890;2182"))
    assert site.listeners("zookeeper") == ["0.0.0.0:2183", "0.0.0.0:2181", "0.0.0.0:2182"]
    assert site.listeners("http") == ["127.0.0.1:2180", "127.0.0.1:2380", "127.0.0.1:2480"]
    assert "no client address for member 1: check that 0.0.0.0:2183 is right" in report


def test_one_hosts_client_address_is_not_given_to_the_others(site):
    (site.data_dir / "myid").write_text("1")
    imported(*site.arguments(f"clientPort=2181\nclientPortAddress=192.0.2.1\n{TRIO}"))
    assert site.listeners("zookeeper") == [
        "192.0.2.1:2181", "zk2.example.org:2181", "zk3.example.org:2181"]


def test_a_dynamic_file_with_ipv6_and_a_server_zero(site):
    site.zoo_cfg.with_name("zoo.cfg.dynamic.100000000").write_text(
        "server.0=[2001:db8::1]:2888:3888:participant;[2001:db8::1]:2181\n"
        "server.1=[2001:DB8:0::2]:2888:3888|192.0.2.2:2888:3888:observer;0.0.0.0:2181\n"
        "version=100000000\n")
    report = imported(*site.arguments(
        "dynamicConfigFile=/another/host/zoo.cfg.dynamic.100000000\nquorumListenOnAllIPs=true"))
    assert '{id: 2, address: "[2001:db8::2]:2888", role: observer}' in site.yamls()[1]
    assert site.listeners("zookeeper") == ["[2001:db8::1]:2181", "[::]:2181"]
    assert site.listeners("peer") == ["[::]:2888"] * 2
    assert "each id is one above" in report and "only the first is used" in report


def test_a_relative_data_directory_is_found_unless_it_is_ambiguous(site):
    site.zoo_cfg.write_text("dataDir=./data")
    imported("zoo.cfg", "../out/", cwd=site.zoo_cfg.parent)
    assert list(site.yamls()) == [1]
    (site.zoo_cfg.parent / "data").mkdir()
    assert "fits several places; give the directory with --data-dir" in refused(
        site.zoo_cfg, site.out / "second")


def test_each_security_setting_stops_the_import_until_it_is_waived(site):
    settings = {
        "secureClientPort": 2281, "ssl.keyStore.password": "hunter2", "sslQuorum": "true",
        "client.portUnification": "true", "quorum.auth.enableSasl": "true",
        "sessionRequireClientSASLAuth": "true", "enforce.auth.enabled": "true",
        "authProvider.1": "org.example.Provider", "zookeeper.superUser": "hunter2",
        "DigestAuthenticationProvider.digestAlg": "SHA256", "skipACL": "yes",
        "group.1": "1:2:3", "weight.1": 2, "server.4": "zk4:2888:3888;2181;2281"}
    site.zoo_cfg.with_name("java.env").write_text(
        "# -Dzookeeper.audit.enable=true\nSERVER_JVMFLAGS="
        '"-Xmx1g -Dzookeeper.DigestAuthenticationProvider.superDigest=super:hunter2="\n')
    names = sorted([*settings, "DigestAuthenticationProvider.superDigest"])
    arguments = site.arguments(TRIO + "".join(f"{k}={v}\n" for k, v in settings.items()))

    def named(message):
        assert "hunter2" not in message
        return sorted(re.findall(r"^(?:  |- Waived )([\w.]+): ", message, re.M))

    assert named(refused(*arguments)) == names
    assert named(refused(*arguments, "--waive", ",".join(names[1:]))) == names[:1]
    report = imported(*arguments, "--waive", ",".join([*names, "typo"]))
    assert named(report) == names and "There was no typo to waive" in report


def test_security_settings_that_are_off_stop_nothing(site):
    imported(*site.arguments("sslQuorum=FALSE\nskipACL=no\nenforce.auth.enabled=false"))


@pytest.mark.parametrize("text, cause", [
    ("clientPort=2181 # usual", 'zoo.cfg:2: clientPort is "2181 # usual": the port must be'),
    ("server.1=zk1", 'zoo.cfg:2: server.1 is "zk1": write HOST:PORT:PORT'),
    ("server.1=[::1:2888:3888", "write HOST:PORT:PORT"),
    ("server.1=zk1:2888:3888:arbiter", "write HOST:PORT:PORT"),
    ('server.1=a"}b:2888:3888', "the host is neither a name nor an IP address"),
    ("server.x=zk1:2888:3888", "the server's id must be a number"),
    (f"{TRIO}server.01=zk4:2888:3888", "another server has the same id or address"),
    (f"{TRIO}server.2=0.0.0.0:2888:3888", "the other members cannot dial this"),
    ("server.1=a:1:2:observer\nserver.2=b:1:2:observer", "every server is an observer"),
    ("server.1=a:1:2;1\nserver.2=b:1:2", "use the same port"),
    ("dynamicConfigFile=lost.dynamic", "cannot find this file"),
    ("dataDir=", "dataDir is not set"),
    ("dataLogDir=/no/such/place", "it does not exist here; give the directory with --data-log-dir"),
    ("dataDir=C:\\users", "zoo.cfg:2: \\u needs four hexadecimal digits"),
    ("dataDir=\\ud83d.", "zoo.cfg:2: \\u gives only half of a character"),
    ("a\0=\0b\0", "save it as UTF-8"),
])
def test_a_bad_file_gets_its_cause_named(site, text, cause):
    assert cause in refused(*site.arguments(text))


def test_a_missing_file_is_named(site):
    assert "zoo.cfg: cannot read: No such file" in refused(site.zoo_cfg, site.out)


def test_the_output_must_be_empty_and_outside_the_source(site):
    zoo_cfg, out = site.arguments("")
    (site.directory / "link").symlink_to(site.data_dir)
    before = contents(site.data_dir)
    assert "lies within ZooKeeper's" in refused(zoo_cfg, site.directory / "link/new")
    assert contents(site.data_dir) == before

    out.mkdir()
    imported(zoo_cfg, out)
    before = contents(out)
    for taken in (out, out / "member-1/zabd.yaml"):
        done = run_import(zoo_cfg, taken)
        assert done.returncode > 0 and "is not an empty directory" in done.stderr
    assert contents(out) == before


def test_a_refusal_leaves_the_output_as_it_was(site):
    zoo_cfg, out = site.arguments("skipACL=yes")
    refused(zoo_cfg, out / "a/b")
    assert not out.exists()
    out.mkdir()
    assert run_import(zoo_cfg, out).returncode > 0
    assert list(out.iterdir()) == []


def test_an_interrupted_import_clears_up(site):
    zoo_cfg, out = site.arguments("")
    with listed(site.data_dir, "log")[0].open("ab") as log:
        log.truncate(1 << 40)  # Sparse padding, which would take minutes to read.
    with subprocess.Popen([BIN / "zabctl", "import-zookeeper", "--zoo-cfg", zoo_cfg, "--out", out],
                          stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("%" in line for line in process.stderr), "it shows how far it is"
            process.send_signal(signal.SIGTERM)
            assert process.wait(DEADLINE) > 0
        finally:
            process.kill()
            listed(site.data_dir, "log")[0].unlink()
        assert "interrupted" in process.stderr.read()
    assert not out.exists()
