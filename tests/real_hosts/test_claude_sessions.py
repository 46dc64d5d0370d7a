"""Session commands in the real Claude Code, wired by `tool-guard install`, in a project with no policy file."""

import json
import uuid

import pytest

from tests.real_hosts.rig import Host, call

SESSION = str(uuid.UUID(int=1, version=4))
RESUME = ["--resume", SESSION]


@pytest.fixture
def claude(home, project, cli):
    """A conversation in which the user has typed `/tool-guard deny Bash`."""
    host = Host("claude", home, project)
    assert cli("install", "--host", "claude").returncode == 0
    typed = host.run(prompt="/tool-guard deny Bash", flags=["--session-id", SESSION])
    assert "Denied: Bash" in typed.output
    assert typed.requests == []
    return host


def test_a_typed_command_holds_after_a_resume_until_it_is_reset(claude, project):
    run = claude.run(call("Bash", command="touch held"), flags=RESUME)
    assert "Bash is denied" in run.saw[0]
    assert "Denied: Bash" in json.dumps(run.requests[0])
    claude.run(call("Bash", command="touch other-session"))
    assert claude.run(prompt="/tool-guard reset", flags=RESUME).requests == []
    claude.run(call("Bash", command="touch freed"), flags=RESUME)
    assert [(project / name).exists() for name in ("held", "other-session", "freed")] == [False, True, True]


def test_a_sub_agent_is_held_to_it(claude, project):
    start = call(
        "Agent", description="help", prompt="RUN:sub", subagent_type="general-purpose", run_in_background=False
    )
    run = claude.run(start, flags=RESUME, scripts={"sub": [call("Bash", command="touch made")]})
    assert "Bash is denied" in run.seen["sub"][0]
    assert not (project / "made").exists()


@pytest.mark.parametrize("parent", [RESUME, ["--continue"]], ids=["resume", "continue"])
def test_a_fork_inherits_it(claude, project, parent):
    claude.run(flags=RESUME)
    run = claude.run(call("Bash", command="touch made"), flags=[*parent, "--fork-session"])
    assert "Bash is denied" in run.saw[0]
    assert not (project / "made").exists()


def test_the_model_can_neither_schedule_nor_invoke_the_command(claude):
    schedule = call("CronCreate", cron="* * * * *", prompt="/tool-guard reset", recurring=False)
    run = claude.run(
        schedule, call("Skill", skill="tool-guard", args="reset"), call("Bash", command="true"), flags=RESUME
    )
    assert "self-protection" in run.saw[0]
    assert "disable-model-invocation" in run.saw[1]
    assert "Bash is denied" in run.saw[2]


def test_an_unanswered_prompt_reads_as_a_refusal_and_is_counted(claude, project):
    claude.run(prompt="/tool-guard gate Write", flags=RESUME)
    run = claude.run(call("Write", file_path=str(project / "made"), content=""), flags=RESUME)
    assert "Action: write made" in run.saw[0]
    assert "it did not run" in run.saw[0]
    assert "1 (0 approved, 1 skipped)" in claude.run(prompt="/tool-guard status", flags=RESUME).output
