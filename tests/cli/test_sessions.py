import os

import pytest

from tests.session.conversation import Conversation, write_policy
from tool_guard.session.control.person import agent_marker


def started(project, session):
    chat = Conversation(project, session, host="codex")
    chat.send("SessionStart", source="startup")
    return chat


def test_status_with_no_policy_and_with_no_session(cli, project, home):
    assert "No policy applies here" in cli("status").stdout
    assert not (home / ".local").exists()
    write_policy(project, extends="careful")
    done = cli("status", cwd=project / "src")
    assert (done.returncode, done.stdout.splitlines()[1]) == (0, "Profile: careful")


def test_a_command_reaches_the_live_session_and_its_agent(cli, project):
    write_policy(project, extends="standard")
    assert "no session is live" in cli("session", "deny", "Bash").stderr
    started(project, "over").send("SessionEnd", reason="other")
    chat = started(project, "live")
    done = cli("session", "deny", "Bash", "--pattern", "drop table", cwd=project / "src")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Session: live (codex)")
    assert "drop table" in chat.prompt().context
    assert [chat.bash(command).verdict for command in ("echo drop table", "echo drop")] == ["deny", "defer"]
    assert "+ deny pattern: drop table" in cli("status").stdout


def test_with_two_live_sessions_one_must_be_named(cli, project):
    write_policy(project, extends="standard")
    first, second = started(project, "first"), started(project, "second")
    done = cli("session", "deny", "Bash")
    assert done.returncode == 2
    assert "first (codex)" in done.stderr
    assert "second (codex)" in cli("session", "list").stdout
    assert cli("session", "--session", "sec", "deny", "Bash").returncode == 0
    assert [first.bash().verdict, second.bash().verdict] == ["defer", "deny"]
    assert "names no session" in cli("session", "reset", "--session", "../third").stderr


def test_another_project_s_session_is_not_touched(cli, project, home):
    (home / "other").mkdir()
    for folder in (project, home / "other"):
        write_policy(folder, extends="standard")
    started(home / "other", "elsewhere")
    assert "no session is live" in cli("session", "deny", "Bash").stderr


def test_with_no_policy_the_next_session_to_call_takes_the_command(cli, project):
    chat = started(project, "unseen")
    assert "the next session" in cli("session", "deny", "Bash").stdout
    assert [chat.bash().verdict for _ in range(2)] == ["deny", "deny"]
    assert started(project, "later").bash().verdict == "defer"


def test_an_agent_may_look_but_not_change(cli, project):
    chat = Conversation(project)
    chat.type("deny Bash")
    done = cli("session", "reset", env={"CLAUDECODE": "1"})
    assert (done.returncode, chat.bash().verdict) == (2, "deny")
    assert "Deny" in cli("session", "status", env={"CLAUDECODE": "1"}).stdout


def test_help_and_mistakes(cli):
    assert "tool-guard session deny Bash" in cli("session").stdout
    done = cli("session", "deny", "Bsah")
    assert (done.returncode, done.stderr) == (2, "error: `Bsah` is not a known tool\nhint: Did you mean `Bash`?\n")


def test_many_live_sessions_are_counted_and_not_all_named(cli, project):
    write_policy(project, extends="standard")
    for name in "abcde":
        started(project, name)
    assert "(codex) and 2 more" in cli("session", "deny", "Bash").stderr


@pytest.mark.parametrize(
    ("variable", "in_terminal", "is_agent"),
    [("CLAUDECODE", True, False), ("CLAUDECODE", False, True), ("CLAUDE_CODE_SESSION_ID", True, True)],
)
def test_an_editors_terminal_is_the_users_own(variable, in_terminal, is_agent, monkeypatch):
    monkeypatch.setattr(os, "environ", {variable: "1"})
    monkeypatch.setattr(os, "isatty", lambda _: in_terminal)
    assert bool(agent_marker()) == is_agent


def test_status_as_a_session_command_takes_a_session(cli, project):
    write_policy(project, extends="standard")
    started(project, "first"), started(project, "second")
    done = cli("session", "status", "--session", "fir")
    assert (done.returncode, done.stdout) == (0, cli("status", "--session", "fir").stdout)
    assert done.stdout.endswith("Session: first (codex)\n")


def test_only_a_command_that_waits_is_said_to_hold_for_the_next_session(cli):
    done = cli("session", "undo", "--list")
    assert (done.returncode, done.stdout) == (0, "Nothing can be undone here.\n")


@pytest.mark.parametrize("option", ["--session old", "--session=old", "--id old", "--id=old"])
def test_a_session_may_be_named_after_the_command(option, cli, project):
    write_policy(project, extends="standard")
    started(project, "old").send("SessionEnd", reason="other")
    started(project, "live")
    assert cli("session", "status", *option.split()).stdout.splitlines()[-1] == "Session: old (codex)"
    assert cli("session", "deny", "Bash", "--pattern", "--id=1").stdout.splitlines()[-1] == "Session: live (codex)"


def test_away_says_what_it_cannot_do(cli, project):
    assert "no session is live" in cli("session", "away").stderr
    write_policy(project, extends="standard")
    started(project, "live")
    assert "cannot be handed over" in cli("session", "away", "finish", "it").stderr


def test_a_tool_that_an_earlier_glob_still_stops_is_pointed_out(cli):
    cli("session", "deny", "mcp__db__*")
    assert "mcp__db__query stays denied" in cli("session", "gate", "mcp__db__query").stdout


def test_status_counts_each_kind_of_rule(cli, project):
    write_policy(project, commands={"deny": [{"run": "git push"}]}, targets={"gate": [{"branch": "main"}]})
    assert "1 command rule; 1 target rule" in cli("status").stdout
