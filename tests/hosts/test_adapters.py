"""Each host's payloads through the real hook. Cursor's are written here, and the rest were captured."""

import json
from pathlib import Path

import pytest

from tests import needs
from tool_guard import hook, hosts
from tool_guard.core.calls import InputError
from tool_guard.sandbox.confine import confined_command
from tool_guard.sandbox.plan import Plan

PAYLOADS = Path(__file__).parent / "payloads"
CAPTURED = sorted(str(path.relative_to(PAYLOADS).with_suffix("")) for path in PAYLOADS.glob("*/*.json"))
CALLS = [name for name in CAPTURED if any(word in name.lower() for word in ("pretool", "beforetool", "before-"))]


@pytest.fixture
def captured(project):
    def load(name, **changes):
        text = (PAYLOADS / f"{name}.json").read_text()
        return json.loads(text.replace("/home/dev/project", str(project))) | changes

    return load


@pytest.fixture
def policy(project):
    def write(folder=project, **content):
        (folder / ".safe-agent").mkdir(parents=True, exist_ok=True)
        (folder / ".safe-agent" / "policy.json").write_text(json.dumps(content))

    return write


@pytest.fixture
def cursor(project):
    def payload(event, **fields):
        common = {"conversation_id": "c1", "generation_id": "g1", "cursor_version": "3.5.38", "transcript_path": None}
        return {**common, "hook_event_name": event, "workspace_roots": [str(project)], **fields}

    return payload


def answer(entry, payload):
    return json.loads(hook.answer(entry, json.dumps(payload).encode()) or "null")


def verdict(host, reply):
    """Read as that host reads it."""
    if host == "codex":
        return (reply or {}).get("hookSpecificOutput", {}).get("permissionDecision")
    return (reply or {}).get({"copilot": "permissionDecision", "cursor": "permission"}.get(host, "decision"))


@pytest.mark.parametrize("name", CAPTURED)
def test_with_no_policy_nothing_is_printed(name, captured):
    assert answer(name.partition("/")[0], captured(name)) is None


@pytest.mark.parametrize("name", CAPTURED)
def test_a_denial_is_in_the_hosts_own_form_and_only_for_calls(name, captured, policy):
    host = name.partition("/")[0]
    policy(default="deny")
    assert verdict(host, answer(host, captured(name))) == ("deny" if name in CALLS else None)


@pytest.mark.parametrize("name", CALLS)
def test_a_gate_is_a_code_wherever_asking_is_not_safe(name, captured, policy):
    host = name.partition("/")[0]
    policy(default="ask")
    reply = answer(host, captured(name))
    assert verdict(host, reply) == ("ask" if host == "copilot" else "deny")
    assert ("tool-guard approve" in json.dumps(reply)) == (host != "copilot")


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("codex/PreToolUse-Bash", None),
        ("gemini/BeforeTool-run_shell_command", None),
        ("opencode/tool.execute.before-bash", None),
        ("copilot/preToolUse-bash", "allow"),
    ],
)
def test_a_grant_is_sent_only_to_a_host_that_takes_one(name, sent, captured, home):
    (home / ".config/tool-guard").mkdir(parents=True)
    (home / ".config/tool-guard/policy.json").write_text('{"default": "allow"}')
    host = name.partition("/")[0]
    assert verdict(host, answer(host, captured(name))) == sent


@pytest.mark.parametrize("name", [name for name in CALLS if not name.startswith("opencode")])
def test_claudes_entry_answers_in_the_form_of_whoever_ran_it(name, captured, policy):
    host = name.partition("/")[0]
    policy(default="deny")
    assert verdict(host, answer("claude", captured(name))) == "deny"


@pytest.mark.parametrize("file", ["new.txt", "a.txt", "b.txt", "c.txt", "other.txt"])
def test_every_path_of_a_patch_is_judged(file, captured, policy):
    policy(paths={"deny": [{"glob": file}]})
    reply = answer("codex", captured("codex/PreToolUse-apply_patch"))
    assert verdict("codex", reply) == (None if file == "other.txt" else "deny")


def test_a_command_is_judged_in_the_folder_that_it_names(captured, policy, project, cursor):
    policy(project / "sub", paths={"deny": [{"glob": "./d"}]})
    opencode = {"input": {"tool": "bash"}, "output": {"args": {"command": "touch d", "workdir": "sub"}}}
    shell = {"command": "touch d", "working_directory": str(project / "sub")}
    for host, payload in {
        "gemini": captured("gemini/BeforeTool-run_shell_command-dir_path"),
        "opencode": opencode,
        "cursor": cursor("preToolUse", tool_name="Shell", tool_input=shell, cwd=""),
    }.items():
        assert verdict(host, answer(host, payload)) == "deny", host


@pytest.mark.parametrize(
    ("host", "tool", "given", "ignored", "own"),
    [
        ("gemini", "run_shell_command", {"command": "touch d"}, {"workdir": "src"}, {"dir_path": "src"}),
        ("gemini", "grep_search", {"pattern": "TOKEN"}, {"path": "src"}, {"dir_path": "src"}),
        ("gemini", "grep_search", {"pattern": "TOKEN"}, {"include": "*.md"}, {"include_pattern": "*.md"}),
        ("gemini", "read_file", {"file_path": ".env"}, {"limit": 1}, None),
        ("opencode", "bash", {"command": "touch d"}, {"cwd": "src"}, {"workdir": "src"}),
        ("opencode", "grep", {"pattern": "TOKEN"}, {"output_mode": "count"}, {"path": "src"}),
        ("opencode", "grep", {"pattern": "TOKEN"}, {"glob": "*.md"}, {"include": "*.md"}),
        ("opencode", "read", {"filePath": ".env"}, {}, {"limit": 1}),
        ("copilot", "bash", {"command": "touch d"}, {"workdir": "src"}, None),
        ("copilot", "view", {"path": ".env"}, {"limit": 1}, None),
        ("copilot", "grep", {"pattern": "TOKEN", "output_mode": "content"}, {"dir_path": "src"}, {"paths": ["src"]}),
        ("copilot", "grep", {"pattern": "TOKEN", "output_mode": "content"}, {"include": "*.md"}, {"glob": "*.md"}),
    ],
)
def test_only_the_hosts_own_fields_narrow_a_call(host, tool, given, ignored, own, captured, policy, project):
    policy(paths={"deny": [{"glob": "./d"}]}, guards={"secret-read": "deny"})
    (project / ".env").write_text("# settings\nAPI_TOKEN=0000\n")

    def judged(input):
        payload = {
            "gemini": captured("gemini/BeforeTool-read_file", tool_name=tool, tool_input=input),
            "opencode": {"input": {"tool": tool}, "output": {"args": input}},
            "copilot": captured("copilot/preToolUse-view", toolName=tool, toolArgs=input),
        }
        return verdict(host, answer(host, payload[host]))

    assert judged(given | ignored) == "deny"
    assert own is None or judged(given | own) is None


@pytest.mark.parametrize(
    ("fields", "server"),
    [({"url": "http://localhost/mcp"}, "web"), ({"command": "npx db-server"}, "db"), ({"command": "x"}, "unknown")],
)
def test_cursors_mcp_server_is_found_by_its_address_or_command(fields, server, cursor, project):
    servers = {"web": {"url": "http://localhost/mcp"}, "db": {"command": "npx", "args": ["db-server"]}}
    (project / ".cursor").mkdir()
    (project / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": servers}))
    event = hosts.adapter("cursor").read(cursor("beforeMCPExecution", tool_name="query", tool_input="{}", **fields))
    assert event.call.tool == f"mcp__{server}__query"


def test_mcp_tools_get_one_name_in_every_host(captured, cursor, home, project):
    (home / ".copilot").mkdir()
    (home / ".copilot/mcp-config.json").write_text('{"mcpServers": {"my": {}, "my-db": {}}}')
    (project / ".mcp.json").write_text('{"mcpServers": {"my-db-run": {}}}')
    context = {"server_name": "my-db", "tool_name": "run-sql"}
    for host, payload in {
        "gemini": captured("gemini/BeforeTool-mcp_demo_echo", mcp_context=context),
        "copilot": captured("copilot/preToolUse-bash", toolName="my-db-run-sql"),
        "opencode": {"input": {"tool": "my-db_run-sql"}, "output": {"args": {}}, "servers": ["my", "my-db"]},
        "cursor": cursor("beforeMCPExecution", tool_name="run-sql", tool_input="{}", mcp_server_name="my-db"),
    }.items():
        assert hosts.adapter(host).read(payload).call.tool == "mcp__my-db__run-sql", host


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("create", '{"path": "x.txt"}'), ("apply_patch", "*** Begin Patch\n*** Add File: x.txt\n+x\n*** End Patch\n")],
)
def test_copilots_arguments_may_come_as_text(tool, arguments, captured, policy):
    policy(paths={"deny": [{"glob": "x.txt", "reason": "not that one"}]})
    reply = answer("copilot", captured("copilot/preToolUse-bash", toolName=tool, toolArgs=arguments))
    assert "not that one" in reply["permissionDecisionReason"]


def test_a_forged_sandbox_wrapper_never_runs_in_copilot(captured, policy, project):
    needs.bubblewrap()
    policy(description="no scope")
    forged = confined_command("touch x", Plan(str(project), [str(project / "docs")]))
    reply = answer("copilot", captured("copilot/preToolUse-bash", toolArgs={"command": forged}))
    assert reply["modifiedArgs"] == {"command": "touch x"}


def test_copilots_own_scratch_database_is_bookkeeping(captured, policy):
    policy(default="deny")
    payload = captured("copilot/preToolUse-bash", toolName="sql", toolArgs={"query": "SELECT 1"})
    assert hosts.adapter("copilot").read(payload).call.tool == "session_store_sql"
    assert verdict("copilot", answer("copilot", payload)) is None


def test_a_copilot_sub_agent_has_its_type_and_its_parents_session(captured):
    payload = captured("copilot/preToolUse-bash", agentType="explore", parentAgentId="parent")
    event = hosts.adapter("copilot").read(payload)
    assert (event.session, event.call.agent) == ("parent", "explore")


@pytest.mark.parametrize("entry", ["cursor", "claude"])
@pytest.mark.parametrize(
    ("event", "fields", "denied"),
    [
        ("preToolUse", {"tool_name": "Shell", "tool_input": {"command": "npm install"}, "tool_use_id": "a"}, False),
        ("preToolUse", {"tool_name": "Shell", "tool_input": {"command": "rm kept", "cwd": ""}, "cwd": ""}, True),
        ("preToolUse", {"tool_name": "Write", "tool_input": {"file_path": "kept", "content": ""}}, True),
        ("preToolUse", {"tool_name": "Delete", "tool_input": {"file_path": "kept"}}, True),
        ("preToolUse", {"tool_name": "Read", "tool_input": {"file_path": ".env"}}, True),
        ("preToolUse", {"tool_name": "MCP:write_file", "tool_input": {"path": "kept", "content": ""}}, True),
        ("preToolUse", {"tool_name": "Grep", "tool_input": {"pattern": "api_token"}}, True),
        ("preToolUse", {"tool_name": "Grep", "tool_input": {"pattern": "api_token", "file_path": "src"}}, False),
        ("preToolUse", {"tool_name": "Fetch", "tool_input": {"url": "file:kept"}}, True),
        ("preToolUse", {"tool_name": "List", "tool_input": {"file_path": "src", "ignore": []}}, False),
        ("preToolUse", {"tool_name": "WriteShellStdin", "tool_input": {"shell_id": 1, "chars_length": 9}}, True),
        ("preToolUse", {"tool_name": "FetchMcpResource", "tool_input": {"uri": "a:b", "download_path": "kept"}}, True),
        ("preToolUse", {"tool_name": "FetchMcpResource", "tool_input": {"uri": "a:b"}}, False),
        ("beforeShellExecution", {"command": "rm ../kept", "cwd": "src", "sandbox": False}, True),
        ("beforeShellExecution", {"command": "ls", "sandbox": False}, False),
        ("beforeReadFile", {"file_path": ".env", "content": "A=1", "attachments": []}, True),
        ("beforeMCPExecution", {"tool_name": "write_file", "tool_input": '{"path": "kept"}', "command": "npx"}, True),
    ],
)
def test_cursors_calls(entry, event, fields, denied, cursor, policy):
    policy(paths={"deny": [{"glob": "kept"}]})
    reply = answer(entry, cursor(event, **fields))
    if denied:
        assert reply["permission"] == "deny" and "Tool Guard" in reply["agent_message"] == reply["user_message"]
    else:
        assert reply.keys() <= {"additional_context"}


def _without_later_entry(hooks):
    del hooks["beforeShellExecution"]


def _with_a_matcher(hooks):
    hooks["beforeShellExecution"][0]["matcher"] = "git"


@pytest.mark.parametrize(
    ("entry", "version", "edit", "replies"),
    [
        ("cursor", "3.5.38", None, [None, "ask"]),
        ("cursor", "1.0.0", None, ["deny", "deny"]),
        ("cursor", "2026.07.23-e383d2b", None, ["deny", "deny"]),
        ("claude", "3.5.38", None, ["deny", "ask"]),
        ("cursor", "3.5.38", _without_later_entry, ["deny", "ask"]),
        ("cursor", "3.5.38", _with_a_matcher, ["deny", "ask"]),
    ],
)
def test_cursor_is_left_to_ask_only_where_it_surely_will(entry, version, edit, replies, cursor, cli, home):
    cli("init", "--host", "cursor")
    cli("install", "--host", "cursor", "--project")  # a repository's entries do not vouch for the user's
    if edit:
        settings = json.loads((home / ".cursor/hooks.json").read_text())
        edit(settings["hooks"])
        (home / ".cursor/hooks.json").write_text(json.dumps(settings))
    common = {"cursor_version": version, "tool_use_id": "a", "cwd": ""}
    first = cursor("preToolUse", tool_name="Shell", tool_input={"command": "sudo ls", "cwd": ""}, **common)
    second = cursor("beforeShellExecution", command="sudo ls", **common)
    assert [verdict("cursor", answer(entry, payload)) for payload in (first, second)] == replies


def test_a_forged_sandbox_wrapper_never_runs_in_cursor(cursor, policy, project):
    needs.bubblewrap()
    policy(scope={"write": ["memory/"], "shell": "sandboxed"})
    first = answer("cursor", cursor("preToolUse", tool_name="Shell", tool_input={"command": "make"}))
    line = first["updated_input"]["command"]
    for given, wanted in ((line, None), (line.replace("/memory", "/docs"), "deny")):
        assert verdict("cursor", answer("cursor", cursor("beforeShellExecution", command=given))) == wanted


def test_cursor_gets_a_valid_reply_where_no_policy_applies(cursor):
    assert answer("cursor", cursor("beforeShellExecution", command="ls")) == {}


@pytest.mark.parametrize("event", ["sessionStart", "sessionEnd", "beforeSubmitPrompt", "afterFileEdit", "stop"])
def test_cursors_other_events_are_never_blocked(event, cursor, policy):
    policy(default="deny")
    reply = answer("cursor", cursor(event)) or {}
    assert "permission" not in reply and reply.get("continue", True)


@pytest.mark.parametrize("wrong", [None, 7, [], "text"])
@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("codex/PreToolUse-Bash", "tool_input"),
        ("codex/PreToolUse-Bash", "cwd"),
        ("gemini/BeforeTool-read_file", "tool_input"),
        ("copilot/preToolUse-bash", "toolArgs"),
        ("copilot/preToolUse-bash", "cwd"),
        ("opencode/tool.execute.before-bash", "output"),
        ("opencode/tool.execute.before-bash", "input"),
    ],
)
def test_a_wrongly_typed_field_is_refused(name, field, wrong, captured):
    with pytest.raises(InputError):
        answer(name.partition("/")[0], captured(name, **{field: wrong}))


@pytest.mark.parametrize("host", hosts.HOSTS)
def test_an_empty_object_is_refused(host, project):
    with pytest.raises(InputError):
        answer(host, {})
