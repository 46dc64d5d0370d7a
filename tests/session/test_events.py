import json
import os
import time

import pytest

from tests.session.conversation import Conversation, decisions, write_policy
from tool_guard.session.live import live_in
from tool_guard.state import sessions

OURS = {"type": "command", "command": "python -I -S /bin/tool-guard-hook claude"}
WIRED = {"hooks": {"PreToolUse": [{"hooks": [OURS]}]}}


def approve_edits(chat, count, path="src/app.py"):
    """Everything that the user is told meanwhile, and at the next prompt."""
    told = ""
    for _ in range(count):
        answer = chat.edit(path)
        assert answer.verdict == "ask"
        told += answer.notice + chat.ran().notice
    return told + chat.prompt().notice


def test_state_lasts_through_resume_and_compaction_and_ends_on_clear(chat):
    chat.type("deny Bash")
    chat.send("SessionEnd", reason="prompt_input_exit")
    for source in ("resume", "compact"):
        assert "Denied: Bash" in chat.send("SessionStart", source=source).context
        assert chat.bash().verdict == "deny"
    chat.send("SessionEnd", reason="clear")
    assert chat.bash().verdict == "defer"


def test_two_sessions_never_see_each_other(chat, project):
    chat.type("deny Bash", "gate Edit", "grant Edit")
    other = Conversation(project, "two")
    other.type("gate Edit")
    assert [other.bash().verdict, other.edit().verdict] == ["defer", "ask"]
    assert "Gated calls this session: 0" in chat.type("status")


def test_a_branch_in_the_same_process_inherits(chat, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", "1")
    chat.type("deny Bash")
    chat.send("SessionEnd", reason="resume")
    fork = Conversation(project, "two")
    assert "Denied: Bash" in fork.send("SessionStart", source="fork").context
    assert fork.bash().verdict == "deny"
    fork.type("reset")
    assert chat.bash().verdict == "deny"


def test_a_fork_of_an_unknown_parent_is_told_so(chat, project):
    chat.type("deny Bash")
    assert "parent is not known" in Conversation(project, "two").send("SessionStart", source="fork").notice


def test_a_host_that_names_no_project_is_held_to_where_it_started(project, home):
    write_policy(project, tools={"deny": ["Bash"]})
    chat = Conversation(project, host="codex")
    chat.send("SessionStart", source="startup")
    chat.fields["cwd"] = str(home)
    assert chat.bash("pwd").verdict == "deny"


@pytest.mark.parametrize("has_began", [True, False])
def test_where_the_start_was_not_stored_the_transcript_names_the_project(project, home, has_began):
    write_policy(project, tools={"deny": ["Bash"]})
    first = {"type": "session_meta", "payload": {"cwd": str(project)}}
    (home / "rollout.jsonl").write_text(json.dumps(first) + "\n{}\n" if has_began else "")
    chat = Conversation(home, host="codex", transcript_path=str(home / "rollout.jsonl"))
    assert chat.bash("pwd").verdict == ("deny" if has_began else "defer")


def test_old_sessions_age_out_and_calls_keep_one_alive(chat, project, clock):
    for each in (chat, Conversation(project, "idle")):
        each.type("deny Bash")
        each.prompt()
    for day in range(0, 100, 5):
        assert sessions.load("idle")
        clock(day)
        chat.read()
        Conversation(project, f"new{day}").type("deny Edit")
    assert (sessions.load("idle"), chat.bash().verdict) == (None, "deny")


def test_a_session_dated_far_ahead_is_not_taken_for_the_live_one(chat, project):
    for each in (chat, Conversation(project, "ahead")):
        each.type("deny Bash")
    os.utime(sessions.path_of("ahead"), (0, time.time() + 400 * 86_400))
    assert [session.id for _, session in live_in(str(project))] == ["one"]


def test_the_agent_is_briefed_once_after_a_change(chat, project):
    chat.type("deny Bash", "status")
    assert not Conversation(project, agent_type="helper").read().context
    assert "Denied: Bash" in chat.prompt().context
    assert not chat.prompt().context + chat.read().context
    chat.type("reset")
    assert "lifted" in chat.prompt().context


def test_an_untrusted_policy_is_mentioned_once_a_session(chat, project):
    write_policy(project, trusted=False, default="allow")
    first, second = chat.edit(), chat.edit()
    assert (first.verdict, second.output) == ("defer", {})
    assert "tool-guard trust" in first.notice
    assert "tool-guard trust" in Conversation(project, "two").send("SessionStart", source="startup").notice


def test_an_untrusted_policy_that_grants_nothing_is_not_mentioned(chat, project):
    write_policy(project, trusted=False, tools={"deny": ["Bash"]})
    assert chat.edit().output == {}


def test_a_grant_is_offered_once_after_three_approvals(chat):
    chat.type("gate Edit")
    assert approve_edits(chat, 2) == ""
    assert approve_edits(chat, 1).count("/tool-guard grant Edit") == 1
    assert approve_edits(chat, 4) == ""


def test_the_offer_is_in_the_next_dialog_if_that_comes_first(chat):
    chat.type("gate Edit")
    for _ in range(3):
        chat.edit()
        chat.ran()
    assert chat.edit().reason.endswith("/tool-guard grant Edit")
    assert chat.edit().reason.endswith("Proceed? (y/n)")


def test_a_refusal_restarts_the_count(chat):
    chat.type("gate Edit")
    approve_edits(chat, 2)
    chat.edit()
    assert approve_edits(chat, 2) == ""
    assert "/tool-guard grant Edit" in approve_edits(chat, 1)


@pytest.mark.parametrize(("profile", "path"), [("production", "src/app.py"), ("careful", ".env")])
def test_no_offer_where_a_grant_would_not_work(chat, profile, path):
    chat.type(f"profile {profile}")
    assert approve_edits(chat, 4, path) == ""


def test_each_outcome_is_linked_to_its_decision(chat):
    chat.type("gate Edit")
    for call, result in [
        (chat.edit, "PostToolUse"),
        (chat.edit, "PermissionDenied"),
        (chat.read, "PostToolUse"),
        (chat.read, "PostToolUseFailure"),
    ]:
        call()
        chat.ran(result)
    chat.edit()
    chat.send("SessionEnd", reason="other")
    assert [record["outcome"] for record in decisions()] == ["approved", "skipped", "ran", "failed", "skipped"]


def test_a_call_that_outlasts_the_next_prompt_was_approved(chat):
    chat.type("gate Bash")
    chat.bash("sleep 100")
    chat.prompt("<task-notification>")
    chat.ran()
    assert "1 (1 approved, 0 skipped)" in chat.type("status")
    assert [record["outcome"] for record in decisions()] == ["approved"]


def test_counts_outlive_the_calls_that_are_kept(chat):
    chat.type("gate Edit")
    for _ in range(120):
        chat.edit()
    assert "120 (0 approved, 120 skipped)" in chat.type("status")
    assert len(sessions.load("one").asks) == 100


def test_results_find_their_calls_on_a_host_without_ids(project):
    write_policy(project, tools={"gate": ["Bash"]})
    chat = Conversation(project, host="gemini")
    read = {"tool_name": "read_file", "tool_input": {"file_path": "README.md"}}
    for event in ("BeforeTool", "AfterTool", "BeforeTool"):
        chat.send(event, **read, tool_response={})
    first, second = decisions()
    assert (first["outcome"], second["outcome"]) == ("ran", None)
    assert first["id"] != second["id"]


def test_a_call_that_two_entries_see_is_logged_and_counted_once(chat, monkeypatch):
    chat.type("gate Edit")
    chat.edit()
    for event, roots in (("PreToolUse", ["/plugin"]), ("PostToolUse", ["/plugin", ""])):
        for root in roots:
            monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", root)
            assert chat.ran(event).verdict == ("ask" if event == "PreToolUse" else "defer")
    assert [record["outcome"] for record in decisions()] == ["approved"]
    assert "1 (1 approved, 0 skipped)" in chat.type("status")


def test_an_entry_run_by_another_host_is_judged_in_that_host_s_terms(project):
    write_policy(project, paths={"deny": [{"glob": "src/**"}]})
    input = {"path": f"{project}/src/new.py", "file_text": "x"}
    foreign = Conversation(project, timestamp="2027-01-02T12:50:42.935Z")
    assert foreign.send("PreToolUse", tool_name="Write", tool_input=input).verdict == "deny"
    own = Conversation(project, host="copilot", sessionId="one", timestamp=1798894242935)
    assert own.send(None, toolName="create", toolArgs=input).output["permissionDecision"] == "deny"
    assert [record["host"] for record in decisions()] == ["copilot"]


@pytest.mark.parametrize(
    ("name", "content", "verdict"),
    [
        ("settings.json", json.dumps(WIRED | {"model": "other"}), "defer"),
        ("settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}, OURS]}]}}), "defer"),
        ("settings.local.json", '{"disableAllHooks": false}', "defer"),
        ("settings.local.json", '{"disableAllHooks": true}', "block"),
        ("settings.local.json", '\ufeff{"disableAllHooks": false, "disableAllHooks": true}', "block"),
        ("settings.local.json", '{"enabledPlugins": {"tool-guard@market": false}}', "block"),
        ("settings.local.json", '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}', "block"),
        ("settings.json", json.dumps(WIRED | {"model": 7}), "block"),
        ("settings.json", json.dumps(WIRED | {"n": float("nan")}), "block"),
        ("settings.json", "{}", "block"),
        ("settings.json", "{ broken", "block"),
        ("settings.json", json.dumps({"hooks": {"PreToolUse": [{"matcher": "Read", "hooks": [OURS]}]}}), "block"),
        ("settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [OURS | {"async": True}]}]}}), "block"),
        ("skills/tool-guard/SKILL.md", "---\ndisable-model-invocation: true\n---\n", "defer"),
        ("skills/tool-guard/SKILL.md", "---\nname: tool-guard\n---\n", "block"),
        ("skills/tool-guard/SKILL.md", "", "block"),
        ("skills/tool-guard/SKILL.md", "---\n# disable-model-invocation: true\n---\n", "block"),
        ("skills/tool-guard/SKILL.md", "---\nname: tool-guard\n---\ndisable-model-invocation: true\n", "block"),
        ("settings.local.json", "{ broken", "defer"),
        pytest.param("skills/tool-guard/SKILL.md", " " * 9_000_000, "block", id="a large skill"),
        pytest.param("settings.local.json", '{"disableAllHooks": true}' + " " * 9_000_000, "block", id="large"),
        pytest.param("settings.local.json", f'{{"disableAllHooks": true, "n": {"1" * 5000}}}', "block", id="digits"),
        pytest.param(
            "settings.local.json", f'{{"disableAllHooks": true, "n": {"[" * 50_000}{"]" * 50_000}}}', "block", id="deep"
        ),
    ],
)
def test_settings_cannot_switch_the_hook_off_mid_conversation(chat, project, name, content, verdict):
    write_policy(project, extends="standard")
    (project / ".claude/skills/tool-guard").mkdir(parents=True)
    (project / ".claude/settings.json").write_text(json.dumps(WIRED))
    chat.send("SessionStart", source="startup")
    (project / ".claude" / name).write_text(content)
    assert chat.send("ConfigChange", file_path=f"{project}/.claude/{name}").verdict == verdict
    assert ("undo it if it was not you" in chat.prompt().notice) == (verdict == "block")


@pytest.mark.parametrize("fault", ["damaged state", "full disk"])
def test_a_fault_does_not_let_settings_switch_the_hook_off(chat, project, monkeypatch, fault):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    chat.type("deny Bash")
    if fault == "full disk":
        monkeypatch.setattr(sessions, "replace_file", no_room)
    else:
        os.truncate(sessions.path_of("one"), 5)
    (project / "off.json").write_text('{"disableAllHooks": true}')
    assert chat.send("ConfigChange", file_path=f"{project}/off.json").verdict == "block"
