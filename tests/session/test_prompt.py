import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.session.conversation import Conversation, write_policy
from tool_guard.core.calls import Call, Decision
from tool_guard.session.prompts.prompt import approval_prompt


def line(answer, label):
    assert answer.verdict == "ask"
    return next(text for text in answer.reason.splitlines() if text.startswith(f"   {label}: ")).split(": ", 1)[1]


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], check=True)


@pytest.fixture
def committed(project):
    git("add", ".")
    git("commit", "-qm", "start")
    (project / "src/app.py").write_text("print('ho')\n")
    (project / "src/new.py").write_text("")
    write_policy(project.parent, extends="standard")


def test_the_whole_form(chat, project):
    write_policy(project, extends="careful")
    assert chat.bash("rm -rf build", description="clear stale output before rebuilding").reason == (
        "🔒 Tool Guard: requesting Bash\n"
        "   Action: delete the folder build/ and everything in it (1 file)\n"
        "   Target: rm -rf build\n"
        '   Why: "clear stale output before rebuilding" (the agent\'s words)\n'
        "   Rule: destructive (built in)\n"
        "   Proceed? (y/n)"
    )


@pytest.mark.parametrize(
    ("tool", "input", "action", "target"),
    [
        ("Edit", {"file_path": "src/app.py", "old_string": "a", "new_string": "b"}, "edit src/app.py", "src/app.py"),
        ("Read", {"file_path": "README.md"}, "read README.md", "README.md"),
        (
            "WebFetch",
            {"url": "https://example.com/a", "prompt": "p"},
            "fetch from example.com",
            "https://example.com/a",
        ),
        ("Agent", {"prompt": "find the bug", "description": "d"}, "start a sub-agent", "find the bug"),
        ("Agent", {"prompt": "find the bug", "command": "/review"}, "start a sub-agent", "find the bug"),
        ("write_bash", {"input": "make clean", "name": "ls"}, "run text typed", "make clean"),
        ("write_bash", {"input": "make clean", "command": "ls"}, "run text typed", "make clean; ls"),
        ("WebFetch", {"url": "https://a.test/b", "command": "ls"}, "fetch from a.test", "https://a.test/b"),
        ("fetch_webpage", {"urls": ["https://a.b/c"], "query": "q"}, "fetch", '{"urls":["https://a.b/c"],"query":"q"}'),
        ("mcp__db__query", {"sql": "select 1"}, "call `query` on the MCP server `db`", '{"sql":"select 1"}'),
    ],
)
def test_every_tool_gets_an_action_and_a_target(chat, project, tool, input, action, target):
    write_policy(project, default="ask")
    answer = chat.call(tool, **input)
    assert line(answer, "Action").startswith(action)
    assert line(answer, "Target") == target


@pytest.mark.parametrize("field", ["text", "body", "content", "message", "description", "anything"])
def test_an_mcp_prompt_shows_what_is_approved_but_no_credential(chat, project, field):
    write_policy(project, default="ask")
    answer = chat.call("mcp__chat__post", **{field: "We ship today.\nYou are all\u202e fired."}, api_key="hunter2")
    assert line(answer, "Target") == f'{{"{field}":"We ship today.\\nYou are all\\u202e fired.","api_key":"REDACTED"}}'


def test_a_long_argument_hides_neither_its_end_nor_the_other_arguments(chat, project):
    write_policy(project, default="ask")
    target = line(chat.call("mcp__mail__send", body="Dear all, " + "la " * 9000 + "I quit.", to=["boss"]), "Target")
    assert all(words in target for words in ("Dear all", "more characters", "I quit.", '"to":["boss"]'))
    assert len(target) < 2000


@pytest.mark.parametrize("separator", [" ", "\n"])
@pytest.mark.parametrize(("tool", "field"), [("mcp__db__query", "sql"), ("Bash", "command")])
def test_a_long_text_is_cut_around_what_the_pattern_found(chat, project, tool, field, separator):
    write_policy(project, patterns={"gate": [{"field": field, "match": "(UPDATE|DELETE) +[a-z]"}]})
    padding = f"echo 1;{separator}" * 900
    assert "UPDATE users SET a" in line(
        chat.call(tool, **{field: f"{padding}echo UPDATE users SET a;{padding}"}), "Target"
    )


def test_a_rule_gives_its_reason_and_a_broken_policy_its_mend(chat, project):
    path = write_policy(project, paths={"gate": [{"glob": "src/**", "reason": "needs review"}]})
    assert line(chat.edit(), "Rule").endswith("(project): needs review")
    path.write_text('{"defualt": "ask"}')
    assert str(path) in line(chat.edit(), "Rule")
    assert "`default`" in line(chat.edit(), "Rule")


def test_unattended_it_reads_as_a_refusal(chat, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    chat.type("gate Edit")
    reason = chat.bash("git reset --hard").reason
    assert all(words in reason for words in ("it did not run", "Do not try another route", "A safer way: "))


@pytest.mark.parametrize("padding", ["echo hello; " * 200, " " * 5000], ids=["commands", "spaces"])
def test_a_long_target_is_cut_around_what_matters(chat, padding):
    chat.type("gate Bash")
    target = line(chat.bash(f"{padding}sudo  reboot; {padding}"), "Target")
    assert "sudo reboot" in target
    assert len(target) < 250


@given(st.text(), st.text(), st.text(), st.text())
def test_the_agent_cannot_add_a_line_or_a_control_character(tool, command, description, agent):
    tricks = "\n\r\x1b[2J\u202e\u2028\x85"
    for name in ("Bash", tool + tricks, f"mcp__{tool}{tricks}__{tricks}"):
        call = Call(name, {"command": command + tricks, "description": tricks + description}, "/", agent + tricks)
        lines = approval_prompt(call, Decision("ask", "default", "project", name), "/").split("\n")
        assert len(lines) == 5
        assert all(text.isprintable() for text in lines)


def said(role, *blocks):
    return {"type": role, "message": {"role": role, "content": list(blocks)}}


@pytest.mark.parametrize(
    ("entries", "why"),
    [
        (
            [said("assistant", {"text": "Fixing\nthe typo."}), said("assistant", {"type": "tool_use"})],
            '"Fixing the typo."',
        ),
        ([said("assistant", {"text": "Next."}), said("user", {"type": "tool_result", "content": "x"})], '"Next."'),
        ([{"payload": {"role": "assistant", "content": [{"text": "From Codex."}]}}, [], 3], '"From Codex."'),
        (
            [said("assistant", {"text": "Old news."}), {"message": {"role": "user", "content": "now"}}],
            "the agent gave no",
        ),
    ],
)
def test_why_comes_from_the_last_message(project, entries, why):
    transcript = project / "transcript.jsonl"
    transcript.write_text("".join(json.dumps(entry) + "\n" for entry in entries) + '{"torn')
    chat = Conversation(project, transcript_path=str(transcript))
    chat.type("gate Edit")
    assert line(chat.edit(), "Why").startswith(why)


def test_a_pipe_in_place_of_the_transcript_does_not_hang(project):
    os.mkfifo(project / "pipe")
    chat = Conversation(project, transcript_path=str(project / "pipe"))
    chat.type("gate Edit")
    assert line(chat.edit(), "Why") == "the agent gave no reason"


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("rm -rf src", "lose the only copy of src/app.py (saved first, for `tool-guard undo`); delete the folder src/"),
        ("rm -rf docs", "delete the folder docs/ and everything in it (1 file)"),
        ("git reset --hard", "lose the only copy of src/app.py (saved"),
        ("git restore README.md", "discard uncommitted changes to README.md"),
        ("git clean -fdX", "lose the only copy of .env (saved"),
    ],
)
def test_it_says_what_would_be_lost(chat, project, committed, command, start):
    write_policy(project, guards={"destructive": "gate"})
    assert line(chat.bash(command), "Action").startswith(start)


@pytest.mark.parametrize("setting", ["core.fsmonitor", "filter.mine.clean", "filter.mine.process", "filter.a=b.clean"])
def test_counting_losses_runs_nothing_that_the_repository_configures(chat, project, committed, setting):
    git("config", setting, f"touch {project}/ran #")
    (project / ".gitattributes").write_text(f"* filter={setting.split('.')[1]}\n")
    assert chat.bash("rm -rf src").verdict == "ask"
    assert not (project / "ran").exists()
    subprocess.run(["git", "status"], capture_output=True)
    assert (project / "ran").exists()


def test_a_stopped_search_names_the_secret_that_it_would_show(chat, project):
    write_policy(project)
    (project / ".env").write_text("API_KEY=abc\n")
    assert line(chat.bash("grep -r API_KEY ."), "Rule") == "secret-read (built in): it exposes a secret file (.env)"
    assert line(chat.bash("cat .env"), "Rule") == "secret-read (built in)"


def test_a_skill_that_is_not_found_is_its_own_target(chat):
    chat.type("gate Bash")
    assert line(chat.call("Skill", skill="tidy"), "Target") == "tidy"
