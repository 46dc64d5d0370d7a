import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.session.conversation import PROGRAM, Conversation, bare_environment, write_policy
from tool_guard.state import log


@pytest.fixture
def logged(project, home):
    write_policy(home, tools={"gate": ["Edit"], "deny": ["Bash"]})
    (home / "project-old").mkdir()
    chat = Conversation(project, "first")
    chat.edit()
    chat.ran()
    chat.bash("echo \x1b[31m\nred")
    Conversation(home / "project-old", "second").call("view", path="a")
    return Path(log.folder(), log.CURRENT)


@pytest.mark.parametrize(
    ("options", "tools"),
    [
        (["--since", "1h", "--until", "2999-01-01"], ["Edit", "Bash", "view"]),
        (["--until", "1h"], []),
        (["--project", "."], ["Edit", "Bash"]),
        (["--session", "sec"], ["view"]),
        (["--tool", "read, e*"], ["Edit", "view"]),
        (["--verdict", "Deny,gate"], ["Edit", "Bash"]),
        (["-n", "1"], ["view"]),
        (["-n", "9" * 20], ["Edit", "Bash", "view"]),
    ],
)
def test_filters(cli, logged, options, tools):
    assert [json.loads(line)["tool"] for line in cli("log", "--json", *options).stdout.splitlines()] == tools


def test_a_line_for_each_decision_holds_no_control_character(cli, logged):
    assert [line[21:] for line in cli("log").stdout.splitlines()[:2]] == [
        "first     ask    approved  Edit  src/app.py  [tools.gate (project)]",
        "first     deny   -         Bash  echo \\x1b[31m ⏎ red  [tools.deny (project)]",
    ]


def test_other_machines_files_are_read_and_bad_lines_counted_aloud(cli, logged, home):
    (home / "theirs.jsonl").write_bytes(b"not ours\n" + logged.read_bytes()[:-20])
    done = cli("log", "--file", home / "theirs.jsonl", "--file", logged.parent)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 5)
    assert done.stderr == f"warning: skipped 2 torn or foreign lines (first: {home}/theirs.jsonl: line 1)\n"


@pytest.mark.parametrize(
    ("options", "status", "says"),
    [
        ([], 0, "The log is empty"),
        (["--since", "soon"], 2, "`soon` is not a time"),
        (["--verdict", "no"], 2, "`no` is not a verdict"),
        (["--file", "gone.jsonl"], 2, "No such file or directory: gone.jsonl"),
    ],
)
def test_nothing_to_show(cli, options, status, says):
    done = cli("log", *options)
    assert (done.returncode, done.stdout) == (status, "")
    assert says in done.stderr


def test_a_long_log_has_a_progress_bar_on_a_terminal(logged):
    logged.write_bytes(logged.read_bytes() * 4000)
    controller, terminal = os.openpty()
    environment = bare_environment() | {"TERM": "xterm"}
    with subprocess.Popen([PROGRAM, "log", "-n", "1"], env=environment, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        shown = b""
        try:
            while piece := os.read(controller, 4096):
                shown += piece
        except OSError:  # how Linux reports that the other end has closed
            pass
    os.close(controller)
    assert b"Reading the log" in shown


def test_a_reader_that_stops_early_is_no_error(logged):
    logged.write_bytes(logged.read_bytes() * 500)
    done = subprocess.run(["sh", "-c", '"$0" log | head -1', PROGRAM], env=bare_environment(), capture_output=True)
    assert (len(done.stdout.splitlines()), done.stderr) == (1, b"")
