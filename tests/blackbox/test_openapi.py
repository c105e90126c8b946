"""/v1/openapi.json, held to the route table and to real requests and replies."""

import json
import re
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
from jsonschema import Draft202012Validator, ValidationError

from harness import wait_until
from harness.tls import basic
from http_helpers import Stream, new_key, pending

METHODS = {"get", "put", "post", "delete"}


def without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs), f"a key is repeated among {[key for key, _ in pairs]}"
    return dict(pairs)


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


class Api:
    """Makes requests as a generated client would, and checks both sides against the document."""

    def __init__(self, member):
        self.member = member
        self.document = json.loads(member.http.get("/v1/openapi.json").expect(200).body,
                                   object_pairs_hook=without_repeats)
        # The document lets replies gain fields; here one that it does not list is an error.
        for schema in objects_in(self.document):
            if schema.get("type") == "object" and "properties" in schema:
                schema.setdefault("additionalProperties", False)
        self.operations = {
            operation["operationId"]: operation | {
                "method": method.upper(), "path": path,
                "parameters": [self.follow(parameter) for owner in (item, operation)
                               for parameter in owner.get("parameters", [])]}
            for path, item in self.document["paths"].items()
            for method, operation in item.items() if method in METHODS}
        self.seen = set()

    def follow(self, value):
        if "$ref" not in value:
            return value
        found = self.document
        for key in value["$ref"].split("/")[1:]:
            found = found[key]
        return found

    def validate(self, value, schema):
        Draft202012Validator(schema | {"components": self.document["components"]}).validate(value)

    def __call__(self, id, status, /, body=None, headers={}, **arguments):
        operation = self.operations[id]
        parameters = {parameter["name"]: parameter for parameter in operation["parameters"]}
        texts = {"path": {}, "query": {}}
        for name, value in arguments.items():
            self.validate(value, parameters[name]["schema"])
            text = value if isinstance(value, str) else json.dumps(value)
            texts[parameters[name]["in"]][name] = text
        if isinstance(body, dict):
            self.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
            body = json.dumps(body)
        path = operation["path"].format_map(
            {name: quote(text, safe="") for name, text in texts["path"].items()})
        target = f"{path}?{urlencode(texts['query'], quote_via=quote)}"
        reply = self.member.http.request(operation["method"], target, body, headers)
        return self.check(id, reply.expect(status))

    def check(self, id, reply):
        """Returns the reply's JSON, if it is that."""
        response = self.follow(self.operations[id]["responses"][str(reply.status)])
        assert {name.lower() for name in response.get("headers", {})} <= reply.headers.keys()
        self.seen.add((id, str(reply.status)))
        if "content" not in response:
            return None
        media_type = reply.headers["content-type"].split(";")[0]
        content = response["content"][media_type]
        if media_type != "application/json":
            return None
        self.validate(reply.json, content["schema"])
        return reply.json


def use_nodes(api):
    api("putNode", 201, b"one", path="app/db", parents=True)
    assert api("putNode", 200, b"\xff", path="app/db", version=0)["path"] == "/app/db"
    api("createNode", 201, path="app/job-", sequential=True, ttl="1h")
    api("getNode", 200, path="app/db")
    api("getNode", 200, path="app/db", raw=True)
    api("getNode", 200, path="app", children=True, limit=1)
    api("getNode", 200, path="app", recursive=True, limit=9, consistency="local", pretty=True)
    api("runTransaction", 200, {"ops": [
        {"op": "create", "path": "/t", "data": "a", "container": True},
        {"op": "put", "path": "/t/u", "data_base64": "/w==", "parents": False},
        {"op": "set", "path": "/t/u", "version": 0},
        {"op": "check", "path": "/t/u", "version": 1},
        {"op": "get", "path": "/t", "children": True, "from": "u"},
        {"op": "get", "path": "/t", "recursive": True, "limit": 1},
        {"op": "delete", "path": "/t", "recursive": True}]})
    failed = api("runTransaction", 404, {"ops": [{"op": "check", "path": "/t"}]})
    assert failed["error"]["index"] == 0

    api("getNode", 404, path="missing")
    api("getNode", 400, path="a/../b")
    api("createNode", 409, path="app")
    api("putNode", 409, path="app", version=7)
    api("putNode", 409, path="app", fence="lock:1")
    api("putNode", 413, path="x" * 9000)
    api("deleteNode", 409, path="app")
    key = new_key()
    api("deleteNode", 200, headers=key, path="app/db")
    api("deleteNode", 422, headers=key, path="app")

    owner = basic("ann", "secret")
    api("putAcl", 200, {"acl": [{"scheme": "auth", "perms": ["all"]}]}, owner, path="app")
    api("getAcl", 200, headers=owner, path="app")
    api("getAcl", 403, path="app")


def use_a_watch(api):
    content = api.operations["watchNode"]["responses"]["200"]["content"]
    with Stream(api.member, "/v1/watch/w") as stream:
        api("putNode", 201, b"\xff", path="w")
        api("putNode", 200, b"text", path="w")
        api("deleteNode", 200, path="w")
        lines = [stream.first, stream.news(), stream.news(), stream.news()]
        api.member.terminate()
        lines.append(stream.news())
        assert "error" in lines[-1]
        for line in lines:
            api.validate(line, content[stream.response.headers["Content-Type"]]["schema"])
    api.seen.add(("watchNode", "200"))


def use_sessions_and_locks(api):
    session = api("openSession", 201, ttl="10m")["session"]
    api("keepSessionAlive", 200, session=session)
    api("putNode", 201, path="ephemeral", session=session)
    api("putNode", 409, path="ephemeral/child")
    api("acquireLock", 200, b"note", name="l", session=session)
    api("acquireLock", 409, name="l", ttl="10m")
    api("acquireLock", 200, b"\xff", name="m", ttl="10m", limit=2, wait="1s")
    assert api("listLocks", 200, limit=1)["next"]
    assert not api("listLocks", 200)["next"]
    api("getLock", 200, name="m")
    with pending(api.member, "POST", "/v1/locks/l?ttl=10m&wait=10m") as waiter:
        wait_until(lambda: api("getLock", 200, name="l", waiters=True)["waiters"], "one waits")
        api("releaseLock", 200, name="l", session=session)
        api.check("acquireLock", waiter.receive().expect(200))
    api("closeSession", 200, session=session)
    api("keepSessionAlive", 404, session=session)


def use_services(api):
    instance = {"address": "10.0.0.1", "port": 80, "tags": ["a"], "meta": {"zone": "1"}}
    for status in (201, 200):
        api("registerInstance", status, instance, name="web", id="1", ttl="10m")
    for format in ("json", "prometheus"):
        api("listServices", 200, format=format)
        api("getService", 200, name="web", tag="a", format=format)
    api("deregisterInstance", 200, name="web", id="1")


def use_the_ensemble(api, ensemble):
    admin = api.member.admin()
    for id in ("getStatus", "getMembers", "getMetrics", "getOpenApi", "getHealth", "getReadiness",
               "getIndex"):
        api(id, 200)
    observer = {"id": 2, "address": ensemble.spare_address(), "role": "observer"}
    api("addMember", 201, observer, admin)
    api("addMember", 200, observer, admin)
    api("addMember", 401, observer)
    api("removeMember", 200, headers=admin, id=2)
    api("removeMember", 404, headers=admin, id=2)
    api("removeMember", 409, headers=admin, id=1)
    api("handOver", 200, headers=admin, to=1)
    api("getBackup", 200, headers=admin)
    api("getBackup", 401)
    api("getConsole", 200, file="index.html")
    api("getConsole", 404, file="missing")
    api.check("getConsole", api.member.http.get("/ui").expect(308))


def test_the_document_has_exactly_the_routes_and_their_parameters(solo):
    index = solo.http.get("/").json
    assert solo.http.get(index["openapi"]).json == solo.http.get("/v1/openapi.json?pretty").json
    described = {
        (operation["method"], operation["path"]): (operation["summary"], sorted(
            item["name"] for item in operation["parameters"] if item["in"] == "query"))
        for operation in Api(solo).operations.values()}
    assert described == {
        (route["method"], route["path"]): (route["summary"], sorted(route["parameters"]))
        for route in index["routes"]}


def test_the_document_is_well_formed(solo):
    api = Api(solo)
    assert api.document["openapi"] == "3.1.0"
    schemas = list(api.document["components"]["schemas"].values())
    for item in objects_in(api.document):
        api.follow(item)
        # A comma in a description without quotes would have split it.
        assert not any(" " in key or key == "<<" for key in item)
        if "schema" in item and item["schema"] not in schemas:
            schemas.append(item["schema"])
    for schema in schemas:
        Draft202012Validator.check_schema(schema)
    for operation in api.operations.values():
        assert re.findall("{(.+?)}", operation["path"]) == [
            item["name"] for item in operation["parameters"] if item["in"] == "path"]


def test_the_document_and_the_manual_list_the_same_errors(solo):
    api = Api(solo)
    described = {
        (status, code) for operation in api.operations.values()
        for status, response in operation["responses"].items() if status >= "400"
        for item in objects_in(api.follow(response)) for code in item.get("enum", [])}
    manual = (Path(__file__).parents[2] / "docs/http-api.md").read_text()
    assert described | {("405", "method_not_allowed")} == {
        (status, code) for status, codes in re.findall(r"^\| (\d{3}) \| (.+?) \|", manual, re.M)
        for code in re.findall(r"\w+", codes)}


def test_an_undocumented_field_would_be_noticed(solo):
    api = Api(solo)
    node = api("getNode", 200, path="")
    node["stat"]["surprise"] = 1
    with pytest.raises(ValidationError, match="surprise"):
        api.validate(node, {"$ref": "#/components/schemas/Node"})


def test_every_success_and_the_usual_errors_match_the_document(new_ensemble):
    ensemble = new_ensemble(1, joinable=True)
    api = Api(ensemble[1])
    use_nodes(api)
    use_sessions_and_locks(api)
    use_services(api)
    use_the_ensemble(api, ensemble)
    use_a_watch(api)
    assert not {(id, status) for id, operation in api.operations.items()
                for status in operation["responses"] if status < "400"} - api.seen


def test_every_operation_refuses_as_the_document_says(solo):
    api = Api(solo)
    for id, operation in api.operations.items():
        method, path = operation["method"], re.sub("{.+?}", "1", operation["path"])
        api.check(id, solo.http.request(method, f"{path}?unknown").expect(400))
        foreign = {"Origin": "http://elsewhere.example"}
        api.check(id, solo.http.request(method, path, headers=foreign).expect(403))


def test_replies_without_a_quorum_match_the_document(new_ensemble):
    member = new_ensemble(3, start=False, request_timeout="100ms")[1]
    member.start()
    api = Api(member)
    assert api("getStatus", 200)["leader"] is None
    api("getMembers", 200)
    api("getReadiness", 503)
    api("getNode", 503, path="a")
    api("putNode", 503, path="a")
    api("watchNode", 503, path="a")
    api("getBackup", 503, headers=member.admin())
    api("handOver", 503, headers=member.admin())
