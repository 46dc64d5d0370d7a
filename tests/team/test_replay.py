import json
import os
import pty
import shutil
import subprocess
import time

import pytest

from tests.session.conversation import PROGRAM, Conversation, bare_environment, write_policy
from tests.team.helpers import changes, decision, own_log, write_json
from tool_guard.core.disk import Disk
from tool_guard.policy.loading.load import load_preset
from tool_guard.team.layering import Setup
from tool_guard.team.tally import Tally

OLD = {
    "extends": "standard",
    "commands": {"gate": [{"run": "git push"}], "deny": [{"run": "helm upgrade"}]},
    "patterns": {"deny": [{"tool": "Write", "field": "content", "match": "TODO"}]},
}
NEW = OLD | {"commands": {"deny": [{"run": "npm install"}], "allow": [{"run": "git push"}]}}
EXPECTED = [
    ("deny", "defer", "helm upgrade web", 1),
    ("ask", "allow", "git push", 2),
    ("defer", "deny", "npm install left-pad", 1),
]


def date(path, seconds):
    os.utime(path, (time.time() + seconds,) * 2)


@pytest.fixture
def policy(project):
    """A history with everything in it that could make an unchanged policy look changed."""
    path = write_policy(project, trusted=False, **OLD)
    date(path, -60)
    talk = Conversation(project)
    assert talk.bash("ls").verdict == "defer"
    write_policy(project, **OLD)
    date(path, -60)
    for text in ("npm install left-pad", "git push", "git push", "helm upgrade web"):
        talk.bash(text)
    assert talk.call("Write", file_path=f"{project}/a.py", content="TODO\n").verdict == "deny"
    assert talk.bash("grep -r API_TOKEN .").verdict == "ask"
    (project / ".env").unlink()
    talk.type("deny Bash")
    assert talk.bash("pwd").verdict == "deny"
    return path


def test_changes_are_grouped_with_loosenings_first(command, policy, project):
    new = write_json(project / "new.json", **NEW)
    assert changes(command("replay", "--policy", new, "--json")) == EXPECTED
    assert command("replay", "--policy", new).stdout.splitlines() == [
        "Replayed 8 calls: 8 from the log.",
        "",
        "Looser: 3 calls",
        "  deny -> defer, 1 call: default (was commands.deny: helm upgrade)",
        "        1  Bash  helm upgrade web",
        "  ask -> allow, 2 calls: commands.allow: git push (was commands.gate: git push)",
        "        2  Bash  git push",
        "",
        "Stricter: 1 call",
        "  defer -> deny, 1 call: commands.deny: npm install (was default)",
        "        1  Bash  npm install left-pad",
        "",
        "Prompts: 2 -> 0. Denials: 1 -> 1. Unchanged: 4 calls.",
    ]


@pytest.mark.parametrize("age", [-60, 60], ids=["older than the calls", "saved again since"])
def test_an_unchanged_policy_shows_no_change(command, policy, project, age):
    date(policy, age)
    for path in (policy, shutil.copy(policy, project / "copy.json")):
        assert command("replay", "--policy", path).stdout.endswith("No verdict would change.\n")


def test_a_policy_edited_in_place_is_compared_with_the_log_or_the_old_file(command, policy, project):
    write_policy(project, trusted=False, **NEW)
    date(policy, 60)
    done = command("replay", "--policy", policy, "--json")
    assert changes(done) == EXPECTED
    assert "compared with the logged verdict" in done.stderr
    done = command("replay", "--policy", policy, "--against", write_json(project / "old.json", **OLD), "--json")
    assert (changes(done), done.stderr) == (EXPECTED, "")


def test_the_users_own_layer_holds_on_both_sides_and_can_be_the_one_replaced(command, policy, project, home):
    (home / ".config/tool-guard").mkdir(parents=True)
    own = write_json(home / ".config/tool-guard/policy.json", commands={"deny": [{"run": "git push"}]})
    new = write_json(project / "new.json", **NEW)
    assert changes(command("replay", "--policy", new, "--json")) == [EXPECTED[0], EXPECTED[2]]
    found = changes(command("replay", "--profile", "standard", "--against", own, "--json"))
    assert found == [("deny", "ask", "git push", 2)]


def test_a_policy_further_down_still_binds_its_calls(command, project):
    policy = write_policy(project, extends="standard")
    write_policy(project / "src", tools={"deny": ["Bash"]})
    assert Conversation(project / "src").bash("touch a").verdict == "deny"
    Conversation(project, session="two").bash("touch b")
    date(policy, 60)
    assert changes(command("replay", "--policy", policy, "--json")) == []
    assert changes(command("replay", "--profile", "careful", "--json")) == [("defer", "ask", "touch b", 1)]


def test_a_policy_above_the_project_keeps_its_own_root(command, project):
    write_policy(project.parent, extends="standard")
    Conversation(project).bash("touch src/a")
    new = write_json(project / "new.json", extends="standard", paths={"deny": [{"glob": "project/src/**"}]})
    assert [change[1] for change in changes(command("replay", "--policy", new, "--json"))] == ["deny"]


def test_another_machines_calls_are_judged_from_their_own_root(command, project):
    write_policy(project, extends="standard")
    edit = decision(tool="Write", input={"file_path": "/home/ada/app/db/1.sql"}, verdict="defer")
    own_log().write_text(edit)
    new = write_json(project / "new.json", paths={"deny": [{"glob": "db/**"}]})
    assert "No past call" in command("replay", "--policy", new).stdout
    (project / "ada.jsonl").write_text(edit)
    done = command("replay", "--policy", new, "ada.jsonl", "--file", own_log(), "--json")
    assert changes(done) == [("defer", "deny", "db/1.sql", 1)]


def test_torn_lines_cut_calls_and_retries_are_left_out_aloud(command, project):
    write_policy(project, extends="careful")
    lines = [
        decision("touch a", "approved", project),
        '{"v":1,"type":"deci\n{"level":"info"}\n',
        decision("touch a", None, project, verdict="allow", approval="1"),
        decision("python - <<E\nCONTENT\nE", None, project, partial=True),
    ]
    own_log().write_text("".join(lines))
    done = command("replay", "--profile", "standard", "--json")
    assert changes(done) == [("ask", "defer", "touch a", 1)]
    assert "skipped 2 torn or foreign lines" in done.stderr
    assert "left out 1 call that the log holds only in part" in done.stderr


@pytest.mark.parametrize("arguments", [["replay", "--profile", "readonly"], ["suggest", "--min", "1"], ["report"]])
def test_odd_values_in_a_record_are_not_fatal(command, project, arguments):
    write_policy(project, extends="careful")
    texts = [
        {field: text} for field in ("project", "cwd", "tool", "time", "agent") for text in ("", "\0", "9999-12-31T23")
    ]
    odd = [*texts, {"input": {}}, {"input": {"command": 1}}, {"input": {"command": "'' a"}}, {"time": "0001-01-01T00"}]
    (project / "odd.jsonl").write_text("".join(decision("touch a", "approved", **fields) for fields in odd))
    done = command(*arguments, "odd.jsonl")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "name the policy"),
        (["--policy", "none.json"], "no such file"),
        (["--profile", "careful", "none.jsonl"], "none.jsonl"),
        (["--profile", "careful", "--source", "vim"], "`vim` is not a source"),
    ],
)
def test_bad_arguments(command, arguments, said):
    done = command("replay", *arguments)
    assert done.returncode == 2
    assert said in done.stderr


@pytest.mark.parametrize("arguments", [["log"], ["replay", "--profile", "careful", "--json"], ["report"]])
def test_a_long_log_shows_a_progress_bar_on_a_terminal(project, arguments):
    line = decision(project=project, reason="long " * 2000)
    own_log().write_text("".join(line.replace('"id": "', f'"id": "{number}') for number in range(500)))
    terminal, its_end = pty.openpty()
    env = bare_environment() | {"TERM": "xterm"}
    with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=its_end, env=env) as process:
        os.close(its_end)
        shown = b""
        with open(terminal, "rb", 0) as screen:
            try:
                while piece := screen.read(4096):
                    shown += piece
            except OSError:  # how Linux says that the other end has closed
                pass
    assert process.returncode == 0
    assert b"100%" in shown


def test_a_tally_stays_small_and_keeps_what_is_common():
    tally = Tally(10)
    for number in range(5000):
        tally.add("common" if number > 2000 and number % 3 == 0 else json.dumps(number))
    assert (tally.total, tally.counts.most_common(1)[0][0]) == (5000, "common")
    assert len(tally.counts) <= 20


def test_git_is_not_started_anew_for_each_call(project, monkeypatch):
    asked, run_git = [], Disk.git
    monkeypatch.setattr(Disk, "git", lambda *given: asked.append(given[2]) or run_git(*given))
    guards = Setup(str(project)).judging(load_preset("standard"))
    for number in range(5):
        command = f"git add -A && git commit -m {number}"
        call = {"project": str(project), "cwd": str(project), "tool": "Bash", "input": {"command": command}}
        assert guards.judge(call | {"agent": None}).verdict == "defer"
    assert 0 < len(asked) == len(set(asked))
