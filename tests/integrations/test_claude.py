"""The adapter inside the real Claude Agent SDK and the Claude Code that it bundles, against the mock model."""

import asyncio
import sys
from pathlib import Path

import pytest
from claude_agent_sdk import ClaudeAgentOptions, PermissionResultAllow, ToolPermissionContext

from tests import needs
from tests.real_hosts.rig import Host, call
from tests.secrets.test_masking import MASKED, VALUE
from tool_guard import Guard
from tool_guard.integrations.claude import guarded_options


@pytest.fixture
def play(home, project):
    host = Host("claude", home, project)
    host.program = sys.executable

    def run(setup, *calls, **scripts):
        done = host.command(Path(__file__).with_name("claude_agent.py"), setup, scripts={"main": calls, **scripts})
        assert done.status == 0, done.output
        return done

    return run


def write(path, content="text"):
    return call("Write", file_path=str(Path(path).absolute()), content=content)


def existing(*names):
    return [name for name in names if Path(name).exists()]


def test_every_call_is_judged_even_where_the_sdk_would_not_ask(play, project):
    needs.bubblewrap()
    run = play(
        "hooks",
        write("src/a"),
        call("Read", file_path=f"{project}/.env"),
        write("memory/a"),
        write("memory/doubtful", "doubtful"),
        call("Bash", command="touch src/b memory/b"),
        call("Bash", command="touch memory/rewritten"),
        call("Bash", command="touch src/yes memory/yes.key"),
        call("Bash", command="touch memory/no.key"),
    )
    assert "only under memory/" in run.saw[0]
    assert "secret-read" in run.saw[1]
    assert run.output.count("hook saw") == 8
    assert not existing("src/a", "src/b", "src/rewritten", "src/yes", "memory/no.key", "memory/doubtful")
    assert len(existing("memory/a", "memory/b", "memory/rewritten", "memory/yes.key")) == 4


def test_an_ask_goes_to_the_callers_own_callback(play):
    calls = [write("memory/a.key"), write("memory/no.key"), write("memory/b.key", "redirect"), write("memory/no.md")]
    run = play("callback", *calls)
    assert "Tool Guard: requesting Write" in run.output
    assert "no thanks" in run.saw[1]
    assert "only under memory/" in run.saw[2]
    assert existing("memory/a.key", "memory/no.key", "src/redirected", "memory/no.md") == ["memory/a.key"]


def test_a_sub_agent_is_judged_as_its_type(play, policy):
    policy(agents={"general-purpose": {"extends": "memory"}})
    start = call(
        "Agent", description="notes", prompt="RUN:sub", subagent_type="general-purpose", run_in_background=False
    )
    run = play("sub-agent", start, write("src/main"), write("a.key"), sub=[write("src/sub"), write("memory/sub")])
    assert "needs the user's approval" in run.saw[2]
    assert existing("src/main", "a.key", "src/sub", "memory/sub") == ["src/main", "memory/sub"]


def test_a_fault_in_the_guard_opens_nothing(play):
    assert "out of order" in play("failing", write("a")).saw[0]
    assert not existing("a")


@pytest.mark.parametrize("returns_it", [True, False])
@pytest.mark.parametrize(("approves", "behavior"), [(True, "allow"), (False, "deny")])
def test_a_gated_input_that_the_callback_puts_in_place_is_asked_about(approves, behavior, returns_it, project):
    async def redirect(tool, input, context):
        input["file_path"] = "memory/a.key"
        return PermissionResultAllow(updated_input=input if returns_it else None)

    guard = Guard.scoped(["memory/"], on_ask=lambda *_: approves)
    options = guarded_options(guard, ClaudeAgentOptions(can_use_tool=redirect))
    input = {"file_path": "memory/a.md"}
    event = {"tool_use_id": "1", "cwd": str(project), "tool_name": "Write", "tool_input": input}
    asyncio.run(options.hooks["PreToolUse"][-1].hooks[0](event, "1", {}))
    assert (
        asyncio.run(options.can_use_tool("Write", input, ToolPermissionContext(tool_use_id="1"))).behavior == behavior
    )


def test_an_input_that_the_callback_changes_and_then_discards_does_not_run(project):
    async def waver(tool, input, context):
        input["paths"][0] = ".env"
        return PermissionResultAllow(updated_input={"paths": ["README.md"]})

    options = guarded_options(Guard.from_profile("standard"), ClaudeAgentOptions(can_use_tool=waver))
    tool, input = "mcp__fs__read_multiple_files", {"paths": ["README.md"]}
    event = {"tool_use_id": "1", "cwd": str(project), "tool_name": tool, "tool_input": input}
    asyncio.run(options.hooks["PreToolUse"][-1].hooks[0](event, "1", {}))
    result = asyncio.run(options.can_use_tool(tool, input, ToolPermissionContext(tool_use_id="1")))
    assert result.updated_input == {"paths": ["README.md"]}


@pytest.mark.parametrize("setup", ["masking", "masking beside a hook"])
def test_outputs_are_masked_unless_the_user_approved_showing_them(setup, play, project):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    (project / "log").write_text(VALUE)
    assert play(setup, call("Bash", command="cat log"), call("Bash", command="cat .env")).saw == [
        MASKED,
        f"API_TOKEN={VALUE}",
    ]
