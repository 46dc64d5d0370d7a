"""Masking in the hook: approvals, faults and what is stored."""

import json
import subprocess

import pytest

from tests.secrets.test_masking import MASKED, VALUE
from tests.session.conversation import Conversation, run_hook, write_policy
from tool_guard.hosts import adapter
from tool_guard.secrets import known, outputs
from tool_guard.state import approvals, sessions
from tool_guard.wiring.command import UNMASKED


@pytest.fixture
def chat(project):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    write_policy(project, extends="standard")
    return Conversation(project)


def result(chat, text=VALUE):
    return chat.send("PostToolUse", **chat.last, tool_response={"stdout": text, "interrupted": False})


def shown(answer):
    return answer.output.get("hookSpecificOutput", {}).get("updatedToolOutput", {}).get("stdout")


def test_only_an_output_with_a_secret_is_replaced_and_no_value_is_stored(chat, home):
    chat.bash("python src/app.py")
    assert result(chat, "fine").output == {}
    assert shown(result(chat)) == MASKED
    stored = [path for path in (home / ".local").rglob("*") if path.is_file() and "undo/contents" not in str(path)]
    assert stored and not [path for path in stored if VALUE.encode() in path.read_bytes()]


@pytest.mark.parametrize("ending", ["rm .env", "git stash -a", "mv .env /tmp/x", "echo PORT=1 > .env", "make clean"])
@pytest.mark.parametrize("is_new_in_this_turn", [False, True])
def test_a_value_stays_masked_when_the_call_removes_or_rewrites_its_file(chat, project, ending, is_new_in_this_turn):
    env = project / ".env"
    if is_new_in_this_turn and not ending.startswith(("make", "git")):  # then the call's own save must hold it
        env.unlink()
        chat.bash("make")
        env.write_text(f"API_TOKEN={VALUE}\n")
    chat.bash(f"python src/app.py; {ending}")
    env.write_text("PORT=1\n") if ending.startswith("echo") else env.unlink()
    assert shown(result(chat)) == MASKED
    chat.prompt()
    chat.bash("python src/app.py")
    assert shown(result(chat)) == MASKED


def test_a_command_that_printed_nothing_needs_no_survey(chat, home):
    chat.bash("mkdir new")
    assert result(chat, "").output == {} and not (home / ".local/state/tool-guard/surveys").exists()
    answer = chat.send("PostToolUse", tool_name="mcp__vault__check", tool_input={}, tool_response={VALUE: True})
    assert answer.output["hookSpecificOutput"]["updatedToolOutput"] == {MASKED: True}


def test_with_no_policy_nothing_is_masked_or_stored(project, home):
    (project / ".env").write_text(f"API_TOKEN={VALUE}\n")
    chat = Conversation(project)
    chat.bash()
    assert result(chat).output == {} and not (home / ".local").exists()


def test_what_the_user_approved_is_shown_once(chat):
    assert chat.bash("cat .env").verdict == "ask"
    assert result(chat).output == {}
    chat.bash("python src/app.py")
    assert shown(result(chat)) == MASKED


def test_a_call_that_would_ask_only_now_was_not_approved(chat, project):
    (project / "new").mkdir()
    assert chat.bash("make; grep -r TOKEN new").verdict != "ask"
    (project / "new/.env").write_text(f"API_TOKEN={VALUE}\n")
    assert shown(result(chat)) == MASKED


def test_an_approval_code_counts(chat, project):
    codex = Conversation(project, host="codex")
    code = codex.bash("cat .env").reason.partition("tool-guard approve ")[2][:6]
    approvals.approve(approvals.find(code))
    codex.bash("cat .env")
    assert codex.send("PostToolUse", **codex.last, tool_response=VALUE).output == {}


def test_the_user_is_told_of_a_secret_in_a_failed_command(chat):
    chat.bash("python src/app.py")
    answer = chat.send("PostToolUseFailure", **chat.last, error=f"Exit code 1\n{VALUE}")
    assert list(answer.output) == ["systemMessage"] and "API_TOKEN" in answer.notice and VALUE not in answer.notice


def test_a_fault_withholds_the_output_and_tells_the_user(chat, monkeypatch):
    chat.bash("python src/app.py")
    monkeypatch.setattr(known, "in_file", lambda *_: 1 / 0)
    answer = result(chat)
    assert shown(answer) == outputs.WITHHELD and "withheld" in answer.notice


def test_damaged_state_still_masks(chat, home):
    chat.bash("python src/app.py")
    result(chat)
    for path in [*home.glob(".local/state/tool-guard/surveys/*"), home / sessions.path_of("one")]:
        path.write_text("{")
    assert shown(result(chat)) == MASKED


def test_an_output_that_was_cut_inside_a_character_is_masked(chat):
    chat.bash("python src/app.py")
    done = run_hook(chat.payload("PostToolUse", **chat.last, tool_response=f"{VALUE} \ud83d"))
    assert json.loads(done.stdout)["hookSpecificOutput"]["updatedToolOutput"] == f"{MASKED} ?"


@pytest.mark.parametrize(("host", "status"), [("claude", 2), ("codex", 2), ("gemini", 2), ("copilot", 0)])
def test_an_entry_whose_hook_fails_says_so(project, host, status):
    command = adapter(host).wiring().command(project).text("mask")
    done = subprocess.run(["/bin/sh", "-c", command], env={"PATH": "/none"}, capture_output=True, text=True)
    assert done.returncode == status and UNMASKED in (done.stderr if status else json.loads(done.stdout)["reason"])
