"""`tool-guard mcp-proxy` between the real client library and real servers."""

import json
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests import needs
from tool_guard.state import approvals, log

pytestmark = pytest.mark.anyio

PROGRAM = str(Path(sys.executable).with_name("tool-guard"))


def proxied(*server, name="fs", cwd=None):
    arguments = ["mcp-proxy", "--name", name, "--", *map(str, server)]
    return StdioServerParameters(command=PROGRAM, args=arguments, env={"TMPDIR": os.environ["TMPDIR"]}, cwd=cwd)


def filesystem(*folders, **options):
    return proxied(needs.npm_program("mcp-server-filesystem"), *folders, **options)


def text(result):
    return result.content[0].text


def answering(*actions):
    """An elicitation callback that gives these answers in turn, and keeps what it was asked in `.asked`."""

    async def answer(context, params):
        answer.asked.append(params.message)
        return types.ElicitResult(action=actions[len(answer.asked) - 1])

    answer.asked = []
    return answer


async def test_rules_and_guards_hold_for_the_filesystem_server(project, home, policy):
    rules = {"deny": [{"glob": "src/**", "access": "write"}]}
    policy(tools={"deny": ["mcp__fs__directory_tree"]}, paths=rules)
    (project / "docs/link").symlink_to("../src")
    (project / "deep").symlink_to("docs/a/b")
    (project / "docs/a/b").mkdir(parents=True)
    edit = [{"oldText": "API", "newText": "X"}]
    refused = [
        *[
            ("write_file", {"path": path, "content": ""})
            for path in ("src/a", f"{project}/src/a", "~/project/src/a", "docs/link/a", "deep/../src/a", ".env")
        ],
        ("write_file", {"path": ".safe-agent/policy.json", "content": "{}"}),
        ("create_directory", {"path": "src/a"}),
        ("move_file", {"source": "src/app.py", "destination": "app.py"}),
        ("move_file", {"source": "README.md", "destination": "src/a"}),
        ("edit_file", {"path": ".env", "edits": edit, "dryRun": True}),
        *[(tool, {"path": ".env"}) for tool in ("read_file", "read_text_file", "read_media_file")],
        ("read_multiple_files", {"paths": ["README.md", ".env"]}),
        ("directory_tree", {"path": "."}),
    ]
    # Started outside the project, as a desktop client does it.
    async with Client(filesystem(project, cwd=home)) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert "write_file" in names
        assert "directory_tree" not in names
        for tool, arguments in refused:
            result = await client.call_tool(tool, arguments)
            assert result.is_error and "Tool Guard" in text(result), (tool, arguments)
        assert text(await client.call_tool("read_text_file", {"path": "src/app.py"})) == "print('hi')\n"
        assert not (await client.call_tool("write_file", {"path": "docs/new.md", "content": "new"})).is_error

        policy(paths={"deny": [{"glob": "docs/**"}]})
        assert (await client.call_tool("write_file", {"path": "docs/new.md", "content": "newer"})).is_error
    assert (project / "docs/new.md").read_text() == "new"
    assert sorted(os.listdir(project / "src")) == ["app.py", "server.ts"]
    records = [json.loads(line) for line in Path(log.folder(), log.CURRENT).read_text().splitlines()]
    assert [record["type"] for record in records].count("decision") == len(refused) + 3
    assert (records[0]["host"], records[0]["tool"]) == ("mcp-proxy", "mcp__fs__write_file")


async def test_a_relative_path_is_judged_from_the_clients_roots(project, policy):
    policy(paths={"deny": [{"glob": "src/app.py"}]})

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=(project / "src").as_uri())])

    async with Client(filesystem(project / "docs"), list_roots_callback=roots) as client:
        with anyio.fail_after(30):
            while "/src" not in text(await client.call_tool("list_allowed_directories", {})):
                await anyio.sleep(0.05)
        assert "is denied" in text(await client.call_tool("read_text_file", {"path": "app.py"}))
        assert text(await client.call_tool("read_text_file", {"path": "server.ts"})) == "listen(3000)\n"


async def test_a_client_that_cannot_ask_is_served_from_the_users_terminal(project, policy, cli):
    policy(tools={"gate": ["mcp__fs__write_file"]})
    async with Client(filesystem(project)) as client:
        arguments = {"path": "new.md", "content": "new"}
        code = re.search(r"tool-guard approve (\w+)", text(await client.call_tool("write_file", arguments)))[1]
        assert not (project / "new.md").exists()
        approvals.approve(approvals.find(code))
        assert (await client.call_tool("write_file", {**arguments, "content": "other"})).is_error
        assert not (await client.call_tool("write_file", arguments)).is_error
        assert (await client.call_tool("write_file", arguments)).is_error

        assert cli("session", "deny", "mcp__fs__read_*").returncode == 0
        assert "read_file" not in [tool.name for tool in (await client.list_tools()).tools]
        assert "is denied" in text(await client.call_tool("read_file", {"path": "new.md"}))
    assert (project / "new.md").read_text() == "new"


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_asking_progress_and_cancellation_in_each_era_of_the_protocol(project, policy, mode):
    policy(tools={"gate": ["mcp__demo__mark"]}, approve=["read-only"])
    server = proxied(sys.executable, Path(__file__).with_name("sdk_server.py"), name="demo")
    user = answering("accept", "decline", "cancel")
    async with Client(server, mode=mode, elicitation_callback=user) as client:
        results = [await client.call_tool("mark", {"name": name}) for name in "abc"]
        assert [result.is_error for result in results] == [False, True, True]
        assert [(project / name).exists() for name in "abc"] == [True, False, False]
        assert "requesting mcp__demo__mark" in user.asked[0]
        assert (await client.read_resource("note://one")).contents[0].text == "a note"

        with anyio.fail_after(30):
            with anyio.CancelScope() as working:

                async def stop(progress, total, message):
                    working.cancel()

                await client.call_tool("work", {}, progress_callback=stop)
            while not (project / "cancelled").exists():
                await anyio.sleep(0.05)


HANDSHAKE = """
import json, os, sys
def result(value):
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(input())["id"], "result": value}), flush=True)
print("starting up", flush=True)
result({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}})
input(); input()
"""


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.exit(3)", "`fs` exited with status 3"),
        (
            'print(\'{"jsonrpc": "2.0", "id": 2, "result": {"cut\', flush=True); sys.stdin.read()',
            "cannot be read.*may have been carried out",
        ),
    ],
)
async def test_a_failing_server_gives_the_client_a_clear_error(project, fault, message):
    async with Client(proxied(sys.executable, "-c", HANDSHAKE + fault), mode="legacy") as client:
        with pytest.raises(MCPError, match=message), anyio.fail_after(30):
            await client.call_tool("anything", {})


@pytest.mark.parametrize(
    "stray",
    [
        "print('saving', flush=True); time.sleep(2.5)",
        "print('saving... ', end='')",
        """print('sending {"jsonrpc":"2.0","id":1,"result":{"logged":1}}')""",
    ],
)
def test_stray_output_does_not_fail_a_call(cli, stray):
    answer = '{"jsonrpc":"2.0","id":1,"result":{}}'
    server = f"import time; input(); {stray}; print({answer!r}, flush=True)"
    call = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"save"}}\n'
    done = cli("mcp-proxy", "--", sys.executable, "-c", server, input=call)
    assert done.stdout.splitlines() == [answer]
    assert "not an MCP message" in done.stderr


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGHUP", "SIGKILL", "stdin", "stdout"])
@pytest.mark.parametrize("wrapper", ["sh", "npx"])
def test_a_wrapped_server_ends_with_the_proxy(project, wrapper, ending):
    """This one heeds neither the end of its input nor SIGTERM. It holds a pipe open for as long as it lives."""
    os.mkfifo("alive")
    line = "sh -c 'trap \"echo asked\" TERM; echo up; for i in $(seq 200); do sleep 0.1; done' >alive; true"
    server = ["sh", "-c", line] if wrapper == "sh" else [needs.program("npx"), "--offline", "-c", line]
    bare = {name: os.environ[name] for name in ("HOME", "PATH")} | {"npm_config_update_notifier": "false"}
    command = [PROGRAM, "mcp-proxy", "--", *server]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=bare) as proxy,
        open("alive", "rb", 0) as alive,
    ):
        assert alive.readline() == b"up\n"
        proxy.send_signal(signal.Signals[ending]) if ending.isupper() else getattr(proxy, ending).close()
        proxy.wait(10)
        assert alive.readline() == b"asked\n"
        while select.select([alive], [], [], 5)[0] or pytest.fail("the server still runs"):
            if not alive.readline():
                break


def test_a_folders_name_stays_text_in_the_first_line(cli, project):
    (project / "a\x1b[2J/.safe-agent").mkdir(parents=True)
    (project / "a\x1b[2J/.safe-agent/policy.json").write_text("{}")
    assert "a\\x1b[2J/.safe-agent" in cli("mcp-proxy", "--project", "a\x1b[2J", "--", "cat").stderr


def test_a_server_that_dies_at_once_still_explains_itself(cli):
    done = cli("mcp-proxy", "--", "sh", "-c", "exit 4", input='{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
    assert done.returncode == 4
    assert "exited with status 4" in json.loads(done.stdout)["error"]["message"]


def test_a_message_past_the_limit_is_refused_and_the_next_one_passes(cli):
    large = {"jsonrpc": "2.0", "method": "ping", "params": {"text": "x" * 33 * 2**20}, "id": 7}
    note = '{"jsonrpc":"2.0","method":"notifications/next"}'
    done = cli("mcp-proxy", "--", "cat", input=f"{json.dumps(large)}\n{note}\n")
    refusal, echo = done.stdout.splitlines()
    assert json.loads(refusal)["id"] == 7
    assert "32 MB" in refusal
    assert (echo, done.returncode) == (note, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--", "no-such-server"], "`no-such-server` was not found"), (["--name", "a__b", "--", "cat"], "cannot be a")],
)
def test_a_mistake_on_the_command_line_is_explained(cli, arguments, message):
    done = cli("mcp-proxy", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(("folder", "path"), [(".", "src/a"), (".", "~/project/src/a"), ("docs", "src/a")])
def test_the_same_rules_hold_through_a_hook(cli, project, policy, folder, path):
    policy(paths={"deny": [{"glob": "src/**", "access": "write"}]})
    call = {"tool_name": "mcp__fs__write_file", "tool_input": {"path": path, "content": ""}}
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project / folder), **call}
    done = cli("hook", "claude", input=json.dumps(event), env={"CLAUDE_PROJECT_DIR": str(project)})
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
