"""The proxy's routing, line by line."""

import json
from pathlib import Path

import pytest

from tests.secrets.test_masking import MASKED, VALUE
from tool_guard.integrations.mcp.gate import Gate, server_name
from tool_guard.integrations.mcp.relay import Relay
from tool_guard.session.live import live_in
from tool_guard.state import approvals, log, sessions

STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
}


def line(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"


def call(name, id=1, **params):
    return line(id=id, method="tools/call", params={"name": name, **params})


def only(sends, side):
    [(to, sent)] = sends
    assert to == side
    return json.loads(sent)


@pytest.fixture
def relay(project, policy):
    policy(tools={"deny": ["mcp__s__drop"], "gate": ["mcp__s__push"]})
    relay = Relay(Gate("s", str(project), ["server"]))
    relay.from_client(line(id=0, method="initialize", params={"capabilities": {"elicitation": {}}}))
    relay.from_server(line(id=0, result={}))
    return relay


@pytest.mark.parametrize(
    "message",
    [
        b'{"jsonrpc":"2.0","id":1,"method":"vendor/thing","params":{"n":1.10,"big":123456789012345678901234567890}}\n',
        line(method="notifications/progress", params={"progressToken": 1, "progress": 1}),
        line(method="notifications/cancelled", params={"requestId": 9}),
        line(id="a", result={"unknown": ["é"]}),
        line(id=2, error={"code": -1, "message": "no"}),
        call("read", _meta={"progressToken": 4}, arguments={"a": None}),
    ],
)
def test_everything_else_passes_byte_for_byte_in_both_directions(relay, message):
    assert relay.from_client(message) == [("server", message)]
    assert relay.from_server(message) == [("client", message)]


def test_denied_tools_are_hidden_from_every_page(relay):
    for id, names, shown in [(1, ["read", "drop"], ["read"]), (2, ["DROP"], []), (3, ["push"], ["push"])]:
        relay.from_client(line(id=id, method="tools/list", params={"cursor": str(id)}))
        tools = [{"name": name, "annotations": {"readOnlyHint": True}} for name in names]
        page = only(relay.from_server(line(id=id, result={"tools": tools, "nextCursor": "more"})), "client")["result"]
        assert ([tool["name"] for tool in page["tools"]], page["nextCursor"]) == (shown, "more")
    assert only(relay.from_client(call("drop")), "client")["result"]["isError"]


@pytest.mark.parametrize(
    ("message", "id"),
    [
        (b"[" + call("drop").strip() + b"]", 1),
        (call("read").strip() + call("drop"), 1),
        (b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop","name":"read"}}', 1),
        (line(id=1, method="ping", Method="tools/call", params={"name": "drop"}), 1),
        (call("read", Name="drop"), 1),
        (call(["drop"]), 1),
        (call("read", arguments='{"path": ".env"}'), 1),
        (line(id=1, method="tools/call", params=["drop"]), 1),
        (line(id=1, method=["tools/call"], params={"name": "drop"}), 1),
        (line(method="tools/call", params={"name": "read"}), None),
        (call("read", id=None), None),
        (call("read", id=1.5), None),
        (call("drop")[:-5], 1),
        (b"\xff\xfe", None),
        (b"[" * 100_000, None),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_batch_or_a_malformed_message_never_reaches_the_server(relay, message, id):
    answer = only(relay.from_client(message), "client")
    assert (answer["id"], answer["error"]["code"]) == (id, -32600)


def test_a_call_cannot_hide_between_carriage_returns(relay):
    [(_, sent)] = relay.from_client(b'{"jsonrpc":"2.0","method":"a","params":\r' + call("drop").strip() + b"\r}\n")
    assert len(sent.splitlines()) == 1


def test_a_byte_order_mark_and_crlf_change_nothing(relay):
    assert relay.from_client(b"\xef\xbb\xbf" + call("read").replace(b"\n", b"\r\n")) == [("server", call("read"))]


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        ({"action": "accept", "content": {"approve": True}}, True),
        ({"action": "accept", "content": {"approve": False}}, False),
        ({"action": "decline"}, False),
        ({}, False),
    ],
)
def test_only_the_users_yes_runs_a_gated_call(relay, answer, runs):
    question = only(relay.from_client(call("push")), "client")
    assert relay.from_client(call("read", id=2)) == [("server", call("read", id=2))]
    assert only(relay.from_client(line(id=question["id"], result=answer)), "server" if runs else "client")["id"] == 1
    assert relay.from_client(line(id=question["id"], result={"action": "accept"})) == []
    asked, _, outcome = map(json.loads, Path(log.folder(), log.CURRENT).read_text().splitlines())
    assert (outcome["id"], outcome["outcome"]) == (asked["id"], "approved" if runs else "skipped")


def test_a_call_that_is_cancelled_while_it_waits_never_runs(relay):
    question = only(relay.from_client(call("push")), "client")
    withdrawal = only(relay.from_client(line(method="notifications/cancelled", params={"requestId": 1})), "client")
    assert withdrawal["params"] == {"requestId": question["id"]}
    assert relay.from_client(line(id=question["id"], result={"action": "accept"})) == []


def test_a_call_that_is_denied_while_it_waits_never_runs(relay, policy):
    question = only(relay.from_client(call("push")), "client")
    policy(default="deny")
    assert only(relay.from_client(line(id=question["id"], result={"action": "accept"})), "client")["result"]["isError"]


def test_a_call_whose_session_is_damaged_while_it_waits_is_answered(relay):
    question = only(relay.from_client(call("push")), "client")
    for path in Path(sessions.folder()).glob("*.json"):
        path.write_text("{")
    answer = only(relay.from_client(line(id=question["id"], result={"action": "accept"})), "client")
    assert (answer["id"], answer["result"]["isError"]) == (1, True)


def test_a_sessions_rules_hold_from_each_of_the_servers_folders(project, home, policy):
    policy()
    (home / "notes").mkdir()
    gate = Gate("s", str(project), ["server", str(home / "notes")])
    write = call("write_file", arguments={"path": "a.txt", "content": ""})
    with gate:
        assert Relay(gate).from_client(write) == [("server", write)]
        [id] = [each.id for _, each in live_in(str(project))]
        sessions.update(id, lambda session: session.policy.update(paths={"deny": [{"glob": "~/notes/**"}]}))
        assert only(Relay(gate).from_client(write), "client")["result"]["isError"]


def test_an_answer_with_a_malformed_root_still_reaches_the_server(relay):
    answer = line(id="roots", result={"roots": [{"uri": "file://[x/y"}]})
    assert relay.from_client(answer) == [("server", answer)]


def test_a_client_whose_asking_fails_gets_a_code(relay):
    failure = {"code": -32601, "message": "no"}
    question = only(relay.from_client(call("push")), "client")
    said = only(relay.from_client(line(id=question["id"], error=failure)), "client")["result"]["content"][0]["text"]
    approvals.approve(approvals.find(said.partition("tool-guard approve ")[2][:6]))
    question = only(relay.from_client(call("push")), "client")
    assert only(relay.from_client(line(id=question["id"], error=failure)), "server")["params"] == {"name": "push"}


def approving(relay, name="push", **params):
    token = only(relay.from_client(call("push", _meta=STATELESS)), "client")["result"]["requestState"]
    return call(name, 2, _meta=STATELESS, requestState=token, inputResponses={token: {"action": "accept"}}, **params)


def test_a_stateless_approval_fits_one_call_once(relay):
    for other in (approving(relay, "drop"), approving(relay, arguments={"force": True})):
        assert only(relay.from_client(other), "client")["result"]["isError"]
    retry = approving(relay)
    assert only(relay.from_client(retry), "server")["params"] == {"name": "push", "_meta": STATELESS}
    assert only(relay.from_client(retry), "client")["result"]["isError"]


def test_the_servers_own_question_does_not_make_the_guard_ask_again(relay):
    relay.from_client(approving(relay))
    relay.from_server(line(id=2, result={"resultType": "input_required", "requestState": "theirs"}))
    retry = call("push", 3, _meta=STATELESS, requestState="theirs", inputResponses={})
    assert only(relay.from_client(retry), "server") == json.loads(retry)
    assert only(relay.from_client(retry), "client")["result"]["resultType"] == "input_required"


def test_a_broken_policy_asks(relay, project):
    (project / ".safe-agent/policy.json").write_text("{")
    assert "policy.json" in only(relay.from_client(call("read")), "client")["params"]["message"]


def test_when_the_server_ends_every_request_is_answered(relay):
    relay.from_client(call("read", 1))
    relay.from_client(call("push", 2))
    answers = [json.loads(sent) for _, sent in relay.end("gone") + relay.from_client(call("read", 3))]
    assert [answer["id"] for answer in answers if "error" in answer] == [1, 2, 3]


@pytest.mark.parametrize("garbage", [b"hello", b"42", b"{}", b'{"jsonrpc":"2.0","id":1}', b"[]", b'{"id":[]}'])
def test_what_is_not_mcp_is_not_passed_to_the_client(relay, garbage):
    with pytest.raises(ValueError):
        relay.from_server(garbage)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("npx -y @modelcontextprotocol/server-filesystem@1.2 .", "filesystem"),
        ("/usr/bin/mcp-server-filesystem /work", "filesystem"),
        ("node node_modules/server-filesystem/dist/index.js", "filesystem"),
        ("uvx mcp-server-git", "git"),
        ("python3.13 -m my_notes.server", "my-notes"),
        ("docker run -i --rm ghcr.io/github/github-mcp-server:1", "github"),
        ("python server.py", "server"),
    ],
)
def test_the_default_name_comes_from_the_command(command, name):
    assert server_name(command.split()) == name


@pytest.mark.parametrize(
    ("request_line", "answer"),
    [
        (call("read"), {"id": 1, "result": {"content": [{"text": "@@"}], "structuredContent": {"a": "@@"}}}),
        (call("read"), {"id": 1, "error": {"code": -1, "message": "bad token @@"}}),
        (line(id=1, method="resources/read", params={"uri": "a:b"}), {"id": 1, "result": {"contents": ["@@"]}}),
        (call("read"), {"id": 7, "method": "sampling/createMessage", "params": {"messages": ["@@"]}}),
    ],
)
def test_what_may_reach_a_model_is_masked(relay, project, request_line, answer):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    relay.from_client(request_line)
    sent = only(relay.from_server(line(**answer).replace(b"@@", VALUE.encode())), "client")
    assert sent == json.loads(line(**answer).replace(b"@@", MASKED.encode()))


def test_a_secret_that_the_user_agreed_to_show_is_shown(relay, project):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    question = only(relay.from_client(call("read_file", arguments={"path": ".env"})), "client")
    relay.from_client(line(id=question["id"], result={"action": "accept"}))
    answer = line(id=1, result={"content": [{"text": VALUE}]})
    assert relay.from_server(answer) == [("client", answer)]


def test_that_agreement_outlasts_a_question_of_the_servers(relay, project):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    read = {"arguments": {"path": ".env"}, "_meta": STATELESS}
    token = only(relay.from_client(call("read_file", **read)), "client")["result"]["requestState"]
    relay.from_client(call("read_file", 2, requestState=token, inputResponses={token: {"action": "accept"}}, **read))
    relay.from_server(line(id=2, result={"resultType": "input_required", "requestState": "theirs"}))
    relay.from_client(call("read_file", 3, requestState="theirs", inputResponses={}, **read))
    answer = line(id=3, result={"content": [{"text": VALUE}]})
    assert relay.from_server(answer) == [("client", answer)]


def test_an_error_that_names_no_request_is_masked(relay, project):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    sent = only(relay.from_server(line(id=None, error={"code": -1, "message": VALUE})), "client")
    assert sent["error"]["message"] == MASKED


@pytest.mark.parametrize(
    ("tool", "arguments"), [("query", {"sql": "DROP TABLE a"}), ("upload_file", {"path": ".env"}), ("deleteAll", {})]
)
def test_a_call_is_judged_by_what_it_is_given(relay, tool, arguments):
    assert only(relay.from_client(call(tool, arguments=arguments)), "client")["method"] == "elicitation/create"
