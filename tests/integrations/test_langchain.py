"""The middleware inside a real LangChain agent, with a scripted model."""

import subprocess
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langsmith import tracing_context

from tests import needs
from tool_guard import Guard
from tool_guard.integrations.langchain import GuardMiddleware

START = {"messages": [("user", "go")]}
THREAD = {"configurable": {"thread_id": "1"}}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def file_write(file_path: str) -> str:
    """Create a file."""
    Path(file_path).touch()
    return "written"


def bash(command: str) -> str:
    """Run a command."""
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def no_tracing():
    with tracing_context(enabled=False):
        yield


def agent_with(guard, *calls, agent=None):
    turn = AIMessage(
        "", tool_calls=[{"name": name, "args": args, "id": str(id)} for id, (name, args) in enumerate(calls)]
    )
    model = Scripted(messages=iter([turn, AIMessage("done")]))
    middleware = [GuardMiddleware(guard, agent=agent)]
    return create_agent(model, [file_write, bash], middleware=middleware, checkpointer=InMemorySaver())


def writing(*paths):
    return [("file_write", {"file_path": path}) for path in paths]


@pytest.mark.anyio
@pytest.mark.parametrize("is_async", [False, True])
async def test_a_denial_reaches_the_model_and_the_run_goes_on(project, policy, is_async):
    policy(agents={"note-taker": {"extends": "memory"}})
    agent = agent_with(Guard.load(project), *writing("src/a", "memory/a", 3), agent="note-taker")
    result = await agent.ainvoke(START, THREAD) if is_async else agent.invoke(START, THREAD)
    refused, written, misshapen, last = result["messages"][2:]
    assert (refused.status, written.content, last.content) == ("error", "written", "done")
    assert "only under memory/" in refused.content
    assert "must be a string" in misshapen.content
    assert not (project / "src/a").exists()


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ({"decisions": [{"type": "approve"}]}, "written"),
        ({"decisions": [{"type": "reject", "message": "not today"}]}, "The user said: not today"),
        ("yes", "needs the user's approval"),
    ],
)
def test_an_ask_is_an_interrupt(project, answer, shown):
    agent = agent_with(Guard.from_profile("standard", project), *writing("server.key"))
    [pause] = agent.invoke(START, THREAD)["__interrupt__"]
    assert "sensitive-write" in pause.value["action_requests"][0]["description"]
    assert not (project / "server.key").exists()
    assert shown in agent.invoke(Command(resume=answer), THREAD)["messages"][2].content
    assert (project / "server.key").exists() == (shown == "written")


def test_a_sandboxed_command_runs_confined(project):
    needs.bubblewrap()
    guard = Guard.scoped(["memory/"], project, "sandboxed")
    agent_with(guard, ("bash", {"command": "touch src/escaped memory/inside"})).invoke(START, THREAD)
    assert [(project / name).exists() for name in ("src/escaped", "memory/inside")] == [False, True]
