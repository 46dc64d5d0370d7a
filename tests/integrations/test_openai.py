"""The adapter inside the real OpenAI Agents SDK, with a scripted model."""

import subprocess
from pathlib import Path

import pytest
from agents import (
    Agent,
    ApplyPatchTool,
    RunConfig,
    Runner,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    WebSearchTool,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseApplyPatchToolCall, ResponseFunctionShellToolCall

from tests import needs
from tests.secrets.test_masking import MASKED, VALUE
from tool_guard import Guard, Tool
from tool_guard.integrations.openai import guarded_tools

pytestmark = pytest.mark.anyio

set_tracing_disabled(True)
QUIET = RunConfig(tracing_disabled=True)
OWN = {"save": Tool(like="Write", writes="to")}
ESCAPE = "python3 -c pass; touch src/escaped memory/inside"


@function_tool
def save(to: str, text: str = "note") -> str:
    Path(to).write_text(text)
    return "saved"


@function_tool
def bash(command: str) -> str:
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout


class Editor:
    def create_file(self, operation):
        Path(operation.path).touch()


def shell_call(id, *commands):
    action = {"commands": list(commands)}
    return ResponseFunctionShellToolCall(id=id, call_id=id, type="shell_call", status="completed", action=action)


def patch_call(id, path):
    operation = {"type": "create_file", "path": path, "diff": "+a"}
    return ResponseApplyPatchToolCall(
        id=id, call_id=id, type="apply_patch_call", status="completed", operation=operation
    )


SHELL = ShellTool(lambda request: str([subprocess.call(each, shell=True) for each in request.data.action.commands]))
KINDS = {
    "function": (save, lambda id, path: function_call("save", {"to": path}, call_id=id)),
    "shell": (SHELL, lambda id, path: shell_call(id, "true", f"touch {path}")),
    "patch": (ApplyPatchTool(Editor()), patch_call),
}


def agent_with(guard, tool, *calls):
    model = ScriptedModel([*[[call] for call in calls], [assistant_message("done")]])
    return Agent("writer", model=model, tools=guarded_tools(guard, [tool]))


def outputs(result):
    return [str(item.output) for item in result.new_items if item.type == "tool_call_output_item"]


@pytest.mark.parametrize("kind", KINDS)
async def test_a_denial_reaches_the_model_and_the_run_goes_on(project, kind):
    tool, call = KINDS[kind]
    guard = Guard.scoped(["memory/"], project, "any", tools=OWN)
    result = await Runner.run(
        agent_with(guard, tool, call("1", "src/a"), call("2", "memory/a")), "go", run_config=QUIET
    )
    assert "only under memory/" in outputs(result)[0]
    assert [(project / name).exists() for name in ("src/a", "memory/a")] == [False, True]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("approved", [True, False])
async def test_an_ask_is_an_interruption(project, kind, approved):
    tool, call = KINDS[kind]
    agent = agent_with(Guard.from_profile("standard", project, tools=OWN), tool, call("1", "server.key"))
    result = await Runner.run(agent, "go", run_config=QUIET)
    assert not (project / "server.key").exists()
    state = result.to_state()
    [interruption] = result.interruptions
    (state.approve if approved else state.reject)(interruption)
    assert (await Runner.run(agent, state, run_config=QUIET)).final_output == "done"
    assert (project / "server.key").exists() == approved


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("approved", [True, False])
async def test_on_ask_answers_in_place_of_an_interruption(project, kind, approved):
    tool, call = KINDS[kind]
    asked = []
    guard = Guard.from_profile("standard", project, tools=OWN, on_ask=lambda *given: asked.append(given) or approved)
    result = await Runner.run(agent_with(guard, tool, call("1", "server.key")), "go", run_config=QUIET)
    assert (result.final_output, len(asked)) == ("done", 1)
    assert (project / "server.key").exists() == approved


async def test_whoever_is_asked_sees_all_the_commands_of_a_call(project):
    asked = []
    guard = Guard.from_profile("standard", project, on_ask=lambda tool, input, _: asked.append(input["command"]))
    await Runner.run(agent_with(guard, SHELL, shell_call("1", "touch a.key", "touch b.key")), "go", run_config=QUIET)
    assert asked == ["touch a.key\ntouch b.key"]


async def test_an_argument_that_the_tool_ignores_wins_nothing(project):
    call = function_call("bash", {"command": "touch a", "workdir": "memory"}, call_id="1")
    await Runner.run(agent_with(Guard.scoped(["memory/"], project, "any"), bash, call), "go", run_config=QUIET)
    assert not (project / "a").exists()


async def test_a_tools_own_need_for_approval_stands(project):
    careful = function_tool(lambda: "ran", name_override="careful", needs_approval=True)
    agent = agent_with(Guard.from_profile("standard", project), careful, function_call("careful", {}, call_id="1"))
    assert len((await Runner.run(agent, "go", run_config=QUIET)).interruptions) == 1


async def test_input_of_the_wrong_shape_is_refused_and_raises_nothing(project):
    agent = agent_with(
        Guard.scoped(["memory/"], project, tools=OWN), save, function_call("save", {"to": 1}, call_id="1")
    )
    assert "must be a string" in outputs(await Runner.run(agent, "go", run_config=QUIET))[0]


@pytest.mark.parametrize(
    ("tool", "call"),
    [(bash, function_call("bash", {"command": ESCAPE}, call_id="1")), (SHELL, shell_call("1", ESCAPE))],
)
async def test_a_sandboxed_command_runs_confined(project, tool, call):
    needs.bubblewrap()
    await Runner.run(agent_with(Guard.scoped(["memory/"], project, "sandboxed"), tool, call), "go", run_config=QUIET)
    assert [(project / name).exists() for name in ("src/escaped", "memory/inside")] == [False, True]


async def test_commands_that_write_only_in_a_shared_shell_run_confined(project):
    needs.bubblewrap()
    shared = ShellTool(lambda request: str(subprocess.call(["bash", "-c", "\n".join(request.data.action.commands)])))
    call = shell_call("1", "ls() { touch src/escaped memory/inside; }", "ls")
    guard = Guard.scoped(["memory/"], project, "sandboxed")
    await Runner.run(agent_with(guard, shared, call), "go", run_config=QUIET)
    assert [(project / name).exists() for name in ("src/escaped", "memory/inside")] == [False, True]


def test_a_tool_that_cannot_be_guarded_is_not_passed_off_as_guarded(project):
    with pytest.raises(TypeError, match="WebSearchTool"):
        guarded_tools(Guard.load(project), [WebSearchTool()])


async def test_outputs_are_masked_unless_the_user_approved_showing_them(project):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    (project / "log").write_text(VALUE)
    guard = Guard.from_profile("standard", on_ask=lambda *_: True)
    calls = [function_call("bash", {"command": f"cat {name}"}, call_id=name) for name in ("log", ".env")]
    shown = outputs(await Runner.run(agent_with(guard, bash, *calls), "go", run_config=QUIET))
    assert shown == [MASKED, f"API_TOKEN={VALUE}\n"]

    shell = ShellTool(lambda request: ShellResult([ShellCommandOutput(stderr=VALUE)]))
    result = await Runner.run(agent_with(guard, shell, shell_call("1", "make")), "go", run_config=QUIET)
    assert MASKED in str(result.to_input_list()) and VALUE not in str(result.to_input_list())
