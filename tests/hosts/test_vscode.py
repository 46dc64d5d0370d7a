"""Copilot's agent in VS Code. The payloads are written after its source, and none was captured."""

import json

import pytest

from tests.session.conversation import decisions, write_policy
from tool_guard import Guard, hook
from tool_guard.hosts import vscode


@pytest.fixture
def send(project):
    def verdict(tool, input, entry="copilot", event="hook_event_name", session="session_id"):
        common = {"timestamp": "2027-01-02T12:00:00.000Z", event: "PreToolUse", session: "s", "cwd": str(project)}
        call = {"transcript_path": "/none", "tool_name": tool, "tool_input": input, "tool_use_id": tool}
        raw = json.dumps(common | call).replace("{ROOT}", str(project)).encode()
        reply = json.loads(hook.answer(entry, raw) or "{}")
        assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    return verdict


def reaching(path):
    """A call of each tool that reads or changes the file."""
    return {
        "run_in_terminal": {"command": f"rm {path}", "explanation": "", "isBackground": False},
        "create_and_run_task": {"workspaceFolder": "{ROOT}", "task": {"command": "sh", "args": ["-c", f"rm {path}"]}},
        "create_file": {"filePath": path, "content": ""},
        "copilot_createFile": {"filePath": path, "content": ""},
        "create_directory": {"dirPath": path},
        "insert_edit_into_file": {"filePath": path, "code": ""},
        "replace_string_in_file": {"filePath": path, "oldString": "a", "newString": "b"},
        "multi_replace_string_in_file": {"replacements": [{"filePath": "{ROOT}/README.md"}, {"filePath": path}]},
        "edit_notebook_file": {"filePath": path, "editType": "delete", "cellId": "1"},
        "apply_patch": {"input": f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch", "explanation": ""},
        "read_file": {"filePath": path, "startLine": 1, "endLine": 9},
        "view_image": {"filePath": path},
        "read_notebook_cell_output": {"filePath": path, "cellId": "1"},
        "copilot_getNotebookSummary": {"filePath": path},
        "get_errors": {"filePaths": [path]},
        "fetch_webpage": {"urls": ["https://example.com", f"file://{path}"], "query": ""},
        "open_browser_page": {"url": f"file://{path}"},
        "mcp_files_write_file": {"path": path, "content": ""},
    }


@pytest.mark.parametrize("tool", reaching(""))
def test_a_path_rule_holds_for_each_tool(tool, send, project):
    write_policy(project, paths={"deny": [{"glob": "kept.txt"}]})
    assert send(tool, reaching("{ROOT}/kept.txt")[tool]) == "deny"
    assert send(tool, reaching("{ROOT}/other.txt")[tool]) == ("ask" if tool == "create_and_run_task" else None)


@pytest.mark.parametrize("entry", ["copilot", "claude"])
@pytest.mark.parametrize("spelling", [{}, {"event": "hookEventName", "session": "sessionId"}])
def test_it_is_known_through_either_hosts_entry_and_is_asked(entry, spelling, send, project):
    write_policy(project, extends="standard")
    assert send("run_in_terminal", {"command": "rm -rf src"}, entry, **spelling) == "ask"
    assert [(record["host"], record["session"]) for record in decisions()] == [("vscode", "s")]


@pytest.mark.parametrize(
    ("tool", "input", "verdict"),
    [
        ("run_in_terminal", {"command": "ls"}, None),
        ("send_to_terminal", {"id": "1", "command": "y"}, "ask"),
        ("run_task", {"id": "shell: build", "workspaceFolder": "{ROOT}"}, "ask"),
        ("run_notebook_cell", {"filePath": "a.ipynb", "cellId": "1"}, "ask"),
        ("run_vscode_command", {"commandId": "workbench.action.terminal.sendSequence", "name": ""}, "ask"),
        ("runTests", {}, None),
        ("grep_search", {"query": "api_token", "isRegexp": False}, "ask"),
        ("grep_search", {"query": "api_token", "isRegexp": False, "path": "src", "output_mode": "count"}, "ask"),
        ("grep_search", {"query": "api_token", "isRegexp": False, "includePattern": "**/*.py"}, None),
        ("grep_search", {"pattern": "listen"}, "ask"),
        ("grep_search", {"query": "a+b", "isRegexp": True}, "ask"),
        ("grep_search", {"query": "listen", "isRegexp": False}, None),
        ("semantic_search", {"query": "api_token"}, None),
        ("fetch_webpage", {"urls": ["{ROOT}/.env"], "query": ""}, "ask"),
        ("create_file", {"filePath": "{ROOT}/.vscode/settings.json", "content": ""}, "ask"),
        ("multi_replace_string_in_file", {"filePath": "README.md", "replacements": "[]"}, "deny"),
    ],
)
def test_under_the_standard_preset(tool, input, verdict, send, project):
    write_policy(project, extends="standard")
    (project / ".env").write_text("API_TOKEN=a+b\n")
    assert send(tool, input) == verdict


@pytest.mark.parametrize(("tool", "is_kept"), [("list_dir", True), ("file_search", False), ("list_code_usages", False)])
def test_only_a_listing_is_narrowed_by_a_path(tool, is_kept):
    event = vscode.read({"hookEventName": "PreToolUse", "tool_name": tool, "tool_input": {"path": "src"}})
    assert ("path" in event.call.input) == is_kept


def test_a_search_by_meaning_may_show_any_file_that_git_does_not_ignore(send, project):
    write_policy(project, extends="standard")
    (project / ".gitignore").write_text("")
    assert send("semantic_search", {"query": "how is the server started"}) == "ask"


def test_the_library_knows_its_tools_and_a_reader_can_work(project):
    guard = Guard.from_profile("readonly", project)
    reading = {
        "list_dir": {"path": "src"},
        "file_search": {"query": "**/*.py"},
        "semantic_search": {"query": "where"},
        "runSubagent": {"prompt": "look"},
    }
    assert {guard.check(tool, input).verdict for tool, input in reading.items()} == {"allow"}
    assert guard.check("manage_todo_list", {}).verdict == "defer"


@pytest.mark.parametrize("tool", ["run_task", "runTests", "run_notebook_cell", "send_to_terminal"])
def test_denying_bash_denies_its_other_ways_to_run_code(tool, send, project):
    write_policy(project, tools={"deny": ["Bash"]})
    assert send(tool, {}) == "deny"


@pytest.mark.parametrize("tool", ["drop_table", "tables__purge"])
@pytest.mark.parametrize(
    "servers",
    [
        '{"servers": {"My_long_server_name": {}}}',
        '{\n  // ours\n  "servers": {"My_long_server_name": {"url": "http://localhost/,}",}, /* more */},\n}',
        '{"inputs": [], "inputs": [], "servers": {"My_long_server_name": {}}}',
    ],
)
def test_an_mcp_tool_gets_its_servers_whole_name(servers, tool, send, project):
    write_policy(project, tools={"deny": [f"mcp__My_long_server_name__{tool}"]})
    (project / ".vscode").mkdir()
    (project / ".vscode/mcp.json").write_text(servers)
    assert send(f"mcp_my_long_serve_{tool}", {}) == "deny"
