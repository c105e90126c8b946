"""The web console, in a real browser."""

import json
from contextlib import closing
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys

from browser import Browser
from harness import KeepAlive, wait_until
from harness.tls import user_line

# One worker runs them all, so that there is one browser.
pytestmark = pytest.mark.xdist_group("console")

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'
VALUE = "main textarea"
ROWS = "[role=option]"
CURSOR = "[role=option][aria-selected=true]"
SAVE = (Keys.CONTROL, Keys.ENTER)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with closing(Browser(tmp_path_factory.mktemp("profile"))) as started:
        yield started


@pytest.fixture
def page(browser, new_ensemble):
    """Fails a test whose page asks another origin, or logs an error that is not in `expected`.

    It depends on `new_ensemble` so that the page closes before the members stop.
    """
    browser.expected = []
    yield browser
    requests, complaints = browser.requests(), browser.complaints()
    browser.new_tab()
    browser.forget()
    assert requests
    assert [url for url in requests if not url.startswith(f"{browser.origin}/")] == []
    # The browser logs each request that fails, however well the page takes it.
    assert [entry for entry in complaints if entry["source"] != "network"
            or not any(cause in entry["message"] for cause in browser.expected)] == []


def node(path):
    return f"/v1/nodes{quote(path)}"


def put(member, path, value=b""):
    member.http.put(node(path), value).expect(200, 201)


def stored(member, path):
    return member.http.get(f"{node(path)}?raw").expect(200).body


def test_the_files_are_served_under_a_strict_policy(solo):
    moved = solo.http.get("/ui").expect(308)
    assert moved.headers["location"] == "/ui/"
    for file, kind in [("", "html"), ("lib/api.js", "javascript"), ("style/page.css", "css")]:
        headers = solo.http.get(f"/ui/{file}").expect(200).headers
        assert headers["content-type"] == f"text/{kind}; charset=utf-8"
        assert headers["x-content-type-options"] == "nosniff"
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
    for file in ["missing.js", "../v1/status", "tsconfig.json", "%ff"]:
        assert solo.http.get(f"/ui/{file}").error == (404, "not_found")


def test_it_follows_the_ensemble_through_the_death_of_leaders(page, new_ensemble):
    page.expected = ["net::ERR_", "status of 503", "status of 410"]
    ensemble = new_ensemble(3)
    old, here = ensemble.leader(), ensemble.followers()[0]
    put(here, "/app/before")
    page.open(here.url)
    page.sees_exactly(".member.leader .id", [str(old.id)])

    def charts_a_write():
        put(here, "/load")
        return "–" not in page.texts("[aria-label='Commit latency'] .legend b")

    wait_until(charts_a_write, "a write shows in the chart", interval=0.2)
    page.open(here.url, "/tree/app")
    page.sees_exactly(ROWS, ["before"])

    old.kill()
    new = ensemble.leader()
    put(new, "/app/after")
    page.sees_exactly(ROWS, ["after", "before"])
    page.sees_exactly(".log a", ["/app/after"])  # From the stream, and only once.
    page.click("Ensemble", "nav a")
    page.sees_exactly(".member.leader .id", [str(new.id)])
    page.sees_exactly(".member.unreachable .id", [str(old.id)])
    page.sees(".log", f"Member {new.id} was elected")

    ensemble.start()
    page.driver.back()
    page.sees_exactly(ROWS, ["after", "before"])
    here.kill()
    page.sees("#trouble", "does not answer")
    ensemble.leader().http.delete(node("/app/before")).expect(200)
    ensemble.start()
    page.sees_exactly(ROWS, ["after"])
    page.sees_exactly("#trouble", [""])


def test_names_and_values_stay_text(page, solo, root):
    names = sorted([MARKUP, "%2F", "%2E%2E", "...", "a#b?c=d&e", "50% + é\\"])
    for name in names:
        put(solo, f"{root}/{name}", f'"zxid":1 </textarea>{name}')
    page.open(solo.url, f"/tree{root}")
    for name in names:
        page.sees_exactly(ROWS, names)
        page.click(name, f"{ROWS} bdi")
        page.sees_exactly(VALUE, [f'"zxid":1 </textarea>{name}'])
        assert page.texts(".crumbs bdi") == [root[1:], name]
        assert page.texts("main img, main b") == []
        page.driver.back()
    page.open(solo.url, f"/tree{root}/%252F")
    page.driver.refresh()
    page.sees(VALUE, ">%2F")
    page.open(solo.url, f"/tree{root}/%252F/..")
    page.sees(".empty", "No part of a path may be")


@pytest.mark.parametrize("before, keys, after", [
    (b"\xef\xbb\xbfa\r\nb", "\nc", b"\xef\xbb\xbfa\r\nb\r\nc"),
    (b"a\r\nb\nc\rd", "!", b"a\r\nb\nc\rd!"),
    (b"\xff\x00", " 0A", b"\xff\x00\n"),
], ids=["bom-crlf", "mixed", "binary"])
def test_an_edit_keeps_the_other_bytes(page, solo, root, before, keys, after):
    put(solo, root, before)
    page.open(solo.url, f"/tree{root}")
    page.type(VALUE, keys, *SAVE)
    page.sees("#toast", "Saved as version 1")
    assert stored(solo, root) == after


def test_a_conflict_loses_neither_side(page, solo, root):
    page.expected = ["status of 404", "status of 409"]
    put(solo, root, "first")
    page.open(solo.url, f"/tree{root}")
    page.sees_exactly(VALUE, ["first"])
    put(solo, root, "live")
    page.sees_exactly(VALUE, ["live"])
    page.replace(VALUE, "mine")
    # The page has no chance to hear of the other write before it saves.
    page.run("""const other = new XMLHttpRequest();
        other.open('PUT', arguments[0], false);
        other.send('theirs');
        document.querySelector('main .primary').click();""", node(root))
    page.sees("[role=alert]", "Another write came first")
    page.sees_exactly(".notice pre", ["theirs"])
    assert stored(solo, root) == b"theirs"

    page.click("Services", "nav a")
    page.sees("h1", "Services")
    page.driver.back()
    page.sees_exactly(VALUE, ["mine"])
    page.click("Overwrite version 2")
    page.sees("#toast", "Saved as version 3")
    assert stored(solo, root) == b"mine"

    page.replace(VALUE, "again")
    solo.http.delete(node(root)).expect(200)
    page.click("Create it again")
    page.sees("#toast", "Saved as version 0")
    assert stored(solo, root) == b"again"


def test_nodes_are_created_and_deleted(page, solo, root):
    page.expected = ["status of 404"]
    put(solo, root)
    page.open(solo.url, f"/tree{root}")
    page.click("New")
    page.type("dialog [name=value]", "kept")
    page.type("dialog [name=name]", "../up", Keys.ENTER)
    page.sees("dialog [role=alert]", "No part of a path may be")
    page.replace("dialog [name=name]", "a?/b#", Keys.ENTER)
    page.sees_exactly(".crumbs bdi", [root[1:], "a?", "b#"])
    assert stored(solo, f"{root}/a?/b#") == b"kept"

    page.click("a?", ".crumbs a")
    page.sees_exactly(ROWS, ["b#"])
    page.click("Delete")
    page.type("dialog input", "wrong", Keys.ENTER)
    page.sees("dialog [role=alert]", "not the node's name")
    page.replace("dialog input", "a?", Keys.ENTER)
    page.sees_exactly(".crumbs bdi", [root[1:]])
    assert solo.http.get(f"{node(root)}?children").json["children"] == []


def test_a_hundred_thousand_children_by_keyboard(page, new_ensemble):
    member = new_ensemble(1)[1]
    for start in range(0, 100_000, 10_000):
        ops = [{"op": "create", "path": f"/big/n{n:06}"} for n in range(start, start + 10_000)]
        member.http.post("/v1/txn", json.dumps({"ops": ops})).expect(200)
    page.open(member.url, "/tree/big")
    page.sees(".side .badge", "100,000")
    page.sees_exactly(CURSOR, ["n000000"])
    assert sum("children=" in url for url in page.requests()) == 1

    page.press("/")
    page.press("n0543")
    page.sees_exactly(CURSOR, ["n054300"])
    put(member, "/big/n054300-new", "found")
    page.sees(ROWS, "n054300-new")
    page.press(Keys.TAB)
    page.press(Keys.END)
    page.sees_exactly(CURSOR, ["n099999"])
    assert page.texts(f"{CURSOR}[aria-posinset='100001']") == ["n099999"]
    assert len(page.texts(ROWS)) < 60

    page.press("/")
    page.press("n054300-", Keys.ENTER)
    page.sees_exactly(VALUE, ["found"])
    page.press(Keys.ARROW_LEFT)
    page.sees_exactly(CURSOR, ["n054300-new"])
    page.press(Keys.ARROW_DOWN)
    page.sees_exactly(CURSOR, ["n054301"])


def test_a_flood_of_changes_is_caught_up_with(page, solo, root):
    put(solo, f"{root}/big")
    page.open(solo.url, f"/tree{root}")
    page.sees_exactly(ROWS, ["big"])
    ops = [{"op": "put", "path": f"{root}/{name}", "data": "x" * 1_000_000} for name in "abcd"]
    solo.http.post("/v1/txn", json.dumps({"ops": ops})).expect(200)
    page.sees_exactly(ROWS, ["a", "b", "big", "c", "d"])
    solo.http.delete(node(f"{root}/big")).expect(200)
    page.sees_exactly(ROWS, ["a", "b", "c", "d"])


def test_services_and_locks_are_live(page, new_ensemble):
    member = new_ensemble(1)[1]
    page.open(member.url, "/services")
    page.sees(".empty", "No services are registered")
    instance = {"address": "::1", "port": 80, "tags": [MARKUP], "meta": {"zone": MARKUP}}
    member.http.put(f"/v1/services/{quote(MARKUP)}/one?ttl=1h", json.dumps(instance)).expect(201)
    page.sees_exactly("main td", ["one", "[::1]:80", MARKUP, f"zone={MARKUP}"])
    assert page.texts("main img, main b") == []

    page.click("Locks", "nav a")
    page.sees(".empty", "No locks are held")
    lock = f"/v1/locks/{quote(MARKUP)}"
    grant = member.http.post(f"{lock}?ttl=1h", MARKUP).expect(200).json
    with closing(KeepAlive(member.port)) as waiter:
        waiter.send("POST", f"{lock}?ttl=1h&wait=5m", "next")
        page.sees_exactly("[aria-label=Waiters] td:nth-child(2)", ["next"])
        assert page.texts("[aria-label=Holders] bdi") == [MARKUP, str(grant["token"])]
        assert page.texts("main img, main b") == []
        assert grant["session"] not in page.driver.page_source

        page.click("Sign in")
        page.type("[name=token]", member.admin()["Authorization"].split()[1], Keys.ENTER)
        page.sees("#account", "administrator")
        page.click("Break", "[aria-label=Holders] button")
        page.click("Break", "dialog button")
        waiter.receive().expect(200)
    page.sees_exactly("[aria-label=Holders] td:nth-child(2)", ["next"])


def test_locks_are_shown_by_pages(page, new_ensemble):
    member = new_ensemble(1)[1]
    session = member.http.post("/v1/sessions?ttl=1h").expect(200, 201).json["session"]
    for number in range(401):
        member.http.post(f"/v1/locks/l{number:03}?session={session}").expect(200)
    page.open(member.url, "/locks")
    for first in ["l000", "l200"]:
        page.sees_exactly(".row:first-child bdi", [first])
        page.click("Next page")
    page.sees_exactly(".row bdi", ["l400"])
    page.type(".jump", "l399")
    page.sees_exactly(".row bdi", ["l399", "l400"])


def test_a_zxid_keeps_every_digit(page, solo):
    page.open(solo.url)
    parsed = page.run("return import('/ui/lib/api.js').then((api) => api.parseJson(arguments[0]))",
                      json.dumps({"zxid": 2**63 + 1, "token": 2**53 + 1}, separators=",:"))
    assert parsed == {"zxid": str(2**63 + 1), "token": str(2**53 + 1)}


def test_signing_in_over_https_lasts_as_long_as_the_tab(page, new_ensemble, tmp_path):
    page.expected = ["status of 401", "certificate"]
    password = "pä:ss"
    users = tmp_path / "users"
    users.touch(0o600)
    users.write_text(user_line("ann", password) + "\n")
    member = new_ensemble(1, tls=True, require_authentication=True, users_file=str(users))[1]
    put(member, "/greeting", "hello")

    page.open(member.url, "/tree/greeting")
    page.type("[name=user]", "ann")
    page.type("[name=password]", "wrong", Keys.ENTER)
    page.sees("dialog [role=alert]", "does not accept")
    # The refusal of an earlier poll arrives only after the user has signed in.
    page.run("""const send = window.fetch;
        window.fetch = (url, options) => send(url, options).then((reply) => reply.ok ? reply
            : new Promise((resolve) => { window.deliver = () => resolve(reply); }));""")
    wait_until(lambda: page.run("return 'deliver' in window"), "a poll is refused", interval=0.1)
    page.replace("[name=password]", password, Keys.ENTER)
    page.sees_exactly(VALUE, ["hello"])
    page.run("deliver()")
    page.sees("#health", "Member 1")
    page.driver.refresh()
    page.type(VALUE, "!", *SAVE)
    page.sees("#toast", "Saved")
    assert stored(member, "/greeting") == b"hello!"

    page.new_tab()
    page.open(member.url, "/tree/greeting")
    page.type("[name=token]", f" {member.admin()['Authorization'].split()[1]} ", Keys.ENTER)
    page.sees_exactly(VALUE, ["hello!"])
    page.click("Sign out administrator")
    page.sees("dialog", "Sign in")
    assert page.texts(VALUE) == []
