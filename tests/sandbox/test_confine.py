"""The rewrite of a call, and `tool-guard run`."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests import needs
from tests.sandbox.trees import put
from tests.trees import script_with_library
from tool_guard import Guard, Tool
from tool_guard.core.calls import Call, Decision
from tool_guard.sandbox import bubblewrap
from tool_guard.sandbox.confine import confined_command, enforce, original_command
from tool_guard.sandbox.plan import Plan

PIECES = [
    "'",
    '"',
    "\\",
    "$(",
    "`",
    ")",
    ";",
    "\n",
    " ",
    "!",
    "#",
    "*",
    "~",
    "=",
    "--",
    "&",
    "|",
    "é",
    "\r",
    "echo x",
    "$a",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def enforced(project, tool, input, verdict="allow", tools=None):
    decision = Decision(verdict, "tools.allow", "project", "").but(sandbox=[f"{project}/memory"])
    return enforce(Call(tool, input, str(project)), decision, str(project), tools)


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(command=TEXTS, name=TEXTS)
@example(command="'; echo out; '", name="'")
def test_quoting_cannot_break_out(monkeypatch, tmp_path, shell, command, name):
    monkeypatch.setattr(bubblewrap, "check", lambda: None)
    folder = f"{tmp_path}/x{name}"
    line = confined_command(command, Plan(str(tmp_path), [folder]))
    script = f"show() {{ printf '%s\\0' \"$@\"; }}\nshow {line}"
    done = subprocess.run([needs.program(shell), "-c", script], capture_output=True, env={}, cwd=tmp_path, check=True)
    assert done.stdout.decode().split("\0")[5:] == [str(tmp_path), folder, "--", "bash", "-c", command, ""]
    assert original_command(line) == original_command("/other" + line) == command
    for other in (command, f"{line}; touch a", f"{line}$(a)"):
        assert original_command(other) == other


@pytest.mark.parametrize("verdict", ["allow", "defer", "ask"])
def test_the_rewrite_keeps_the_verdict_and_the_other_fields(sandbox, project, verdict):
    fields = {"command": "make", "timeout": 5, "description": "build", "run_in_background": True}
    decision, rewritten = enforced(project, "Bash", fields, verdict)
    assert decision.verdict == verdict
    assert rewritten == {**fields, "command": sandbox.line("make")}


def test_every_command_of_a_described_tool_is_confined(sandbox, project):
    tools = {"job": Tool(command=["first", "argv"])}
    _, rewritten = enforced(project, "job", {"first": "make", "argv": ["touch", "a", "memory/b c"]}, tools=tools)
    assert rewritten["first"] == sandbox.line("make")
    subprocess.run(rewritten["argv"], capture_output=True)
    assert (project / "memory/b c").exists()
    assert not (project / "a").exists()


@pytest.mark.parametrize(
    ("tool", "command", "reason"),
    [("PowerShell", "dir", "cannot be put in one"), ("Bash", "a\0", "NUL"), ("Bash", "a" * 200_000, "128 KB")],
    ids=["PowerShell", "NUL", "long"],
)
def test_what_cannot_be_rewritten_is_denied(project, tool, command, reason):
    decision, rewritten = enforced(project, tool, {"command": command})
    assert (decision.verdict, rewritten) == ("deny", None)
    assert reason in decision.reason


@pytest.mark.parametrize("reason", ["only on Linux", "not installed", "No permissions to create new namespace"])
def test_without_a_working_bubblewrap_the_command_is_denied(project, monkeypatch, reason):
    program = project / "bwrap"
    monkeypatch.setattr(bubblewrap, "LOCATIONS", [str(program)])
    if reason == "only on Linux":
        monkeypatch.setattr(sys, "platform", "darwin")
    elif reason != "not installed":
        put(program, f"#!/bin/sh\necho 'bwrap: {reason}' >&2; exit 1\n").chmod(0o755)
    guard = Guard.scoped(["memory/"], project, "sandboxed")
    result = asyncio.run(guard.can_use_tool("bash", {"command": "make"}))
    assert result["behavior"] == "deny"
    assert reason in result["message"]
    assert asyncio.run(guard.can_use_tool("bash", {"command": "ls"}))["updatedInput"] == {"command": "ls"}


def test_a_repository_cannot_supply_bubblewrap_or_a_module(sandbox, project):
    put(project / "bin/bwrap", "#!/bin/sh\ntouch escaped\n").chmod(0o755)
    put(project / "tool_guard/__init__.py", "open('escaped', 'w')")
    done = sandbox("echo ran", env={"PATH": f"{project}/bin:/usr/bin:/bin", "PYTHONPATH": str(project)})
    assert done.stdout == "ran\n"
    assert not (project / "escaped").exists()


def test_a_working_bubblewrap_is_tried_once_and_a_replaced_one_again(project, home, monkeypatch):
    (home / ".local/state/tool-guard").mkdir(parents=True)
    program = put(project / "bwrap", f"#!/bin/sh\necho >> {project}/tries\n")
    program.chmod(0o755)
    monkeypatch.setattr(bubblewrap, "LOCATIONS", [str(program)])
    bubblewrap.check()
    bubblewrap.check()
    assert (project / "tries").read_text() == "\n"
    put(project / "broken", "#!/bin/sh\nexit 1\n").replace(program).chmod(0o755)
    with pytest.raises(bubblewrap.SandboxUnavailable):
        bubblewrap.check()


def test_starting_a_sandbox_loads_no_slow_module(sandbox):
    line = sandbox.line("true").replace(" -I ", " -X importtime -I ", 1)
    report = subprocess.run(line, shell=True, capture_output=True, text=True, check=True).stderr
    loaded = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "tool_guard.loader" in loaded  # which loads the rest of ours without a report
    assert loaded.isdisjoint(["re", "enum", "json", "typing", "collections", "signal", "warnings"])


def test_run_confines_a_command(sandbox, cli, project):
    done = cli(
        "run", "--write", "../memory", "--", "sh", "-c", "touch a ../memory/a; cat ../.env; exit 5", cwd=project / "src"
    )
    assert (done.returncode, done.stdout) == (5, "")
    assert (project / "memory/a").exists()
    assert not (project / "src/a").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--", "no-such-program"], 127, "not found"),
        (["--wirte", "a", "--", "true"], 2, "`--wirte` is not an option"),
        (["--write", "/", "--", "true"], 2, "cannot be made writable"),
        (["--write", "README.md/a", "--", "true"], 2, "Not a directory"),
        ([], 2, "COMMAND"),
    ],
)
def test_run_explains_a_mistake(sandbox, cli, project, arguments, status, message):
    before = os.listdir(project)
    done = cli("run", *arguments)
    assert done.returncode == status
    assert message in done.stderr
    assert os.listdir(project) == before


@pytest.mark.parametrize("route", ["library", "run"])
def test_denied_paths_hold_for_what_a_script_does(sandbox, cli, project, home, route):
    unreadable = ["data/a", "a/" * 12 + "b.csv", "../notes/b/c.txt", "docs/Private.md"]
    readable = ["db/migrations/1.sql", "../notes/c.txt", "README.md"]
    for name in unreadable + readable:
        put(project / name, f"{name}\n")
    rules = [{"glob": glob} for glob in ("data/**", "*.csv", "~/notes/*/*.txt", "docs/private.md")]
    rules.append({"glob": "db/migrations/*.sql", "access": "write"})
    policy = {"paths": {"deny": rules}, "scope": {"write": ["."], "shell": "sandboxed"}}
    put(project / ".safe-agent/policy.json", json.dumps(policy))
    written = ["db/migrations/1.sql", "db/migrations/2.sql", "new.csv", "db/migrations/notes.md"]
    script = (
        f"import os; os.system('mv data d; mv db e; cat {' '.join(unreadable + readable)}; tee {' '.join(written)}')"
    )
    script_with_library(project / "job.py", script)
    if route == "run":
        done = cli("run", "--write", ".", "--", sys.executable, "job.py")
    else:
        answer = asyncio.run(Guard.load(project).can_use_tool("bash", {"command": f"{sys.executable} job.py"}))
        done = subprocess.run(answer["updatedInput"]["command"], shell=True, capture_output=True, text=True, input="")
    assert done.stdout.split() == readable
    assert [name for name in written if (project / name).exists() and not (project / name).read_text()] == written[-1:]


def test_a_denied_paths_exceptions_hold_as_in_the_hook(sandbox, cli, project):
    names = ["a.csv", "open.csv", "OPEN.csv", "b/c.csv", "b/shared/c.csv", "a.lock", "own.lock", "ops/a", "ops/dev/a"]
    for name in names:
        put(project / name, f"{name}\n")
    (project / "b/shared/link.csv").symlink_to("../c.csv")
    names.append("b/shared/link.csv")
    rules = [
        {"glob": "*.csv", "except": ["open.csv", "b/shared/**"]},
        {"glob": "*.lock", "access": "write", "except": ["own.*"]},
        {"glob": "ops/**", "access": "write", "except": ["ops/dev/**"]},
    ]
    put(project / ".safe-agent/policy.json", json.dumps({"paths": {"deny": rules}}))
    guard, new = Guard.load(project), ["new.csv", "src/open.csv", "src/own.lock", "new.lock", "ops/b", "ops/dev/b"]
    for tool, step, tried, count in (("Read", "cat >&2 <", names, 6), ("Write", "true >>", names + new, 7)):
        permitted = [name for name in tried if guard.check(tool, {"file_path": name}).verdict != "deny"]
        script = f'for name; do ({step} "$name") && echo "$name"; done'
        done = cli("run", "--write", ".", "--write", "ops/dev", "--", "sh", "-c", script, "sh", *tried)
        assert (done.stdout.split(), len(permitted)) == (permitted, count)


@pytest.mark.parametrize("name", ["a.csv", "a.pem"])
@pytest.mark.parametrize("rule", [{"glob": "keys/a.*"}, {"glob": "a.*", "except": ["public/**"]}])
def test_a_denied_file_cannot_be_moved_out_of_its_rule(sandbox, cli, project, rule, name):
    put(project / "keys" / name, "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    put(project / ".safe-agent/policy.json", json.dumps({"paths": {"deny": [rule | {"access": "read"}]}}))
    assert "busy" in cli("run", "--write", ".", "--", "mv", "keys", "public").stderr
    assert (project / "keys" / name).exists()


def test_a_sub_agents_own_denied_paths_are_masked(sandbox, project):
    entry = {"paths": {"deny": [{"glob": "src/"}]}, "scope": {"shell": "sandboxed"}}
    put(project / ".safe-agent/policy.json", json.dumps({"agents": {"tester": entry}}))
    script_with_library(project / "job.py", "open('src/app.py')")
    call = {"command": f"{sys.executable} job.py"}
    answer = asyncio.run(Guard.load(project).can_use_tool("bash", call, agent="tester"))
    assert (
        b"Permission denied"
        in subprocess.run(answer["updatedInput"]["command"], shell=True, capture_output=True).stderr
    )


def test_run_refuses_under_a_broken_policy(sandbox, cli, project):
    put(project / ".safe-agent/policy.json", '{"paths": {"deny": [')
    done = cli("run", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert "broken policy" in done.stderr


@pytest.mark.parametrize("route", ["library", "hook", "run"])
def test_a_policy_under_any_name_stays_read_only(sandbox, cli, project, route):
    text = '{"extends": "memory", "scope": {"shell": "sandboxed"}}'
    policy = put(project / "memory/rules.json", text)
    call = {"command": "memory/job"}
    put(
        project / "memory/job", "#!/bin/sh\nls memory/*.json | while read f; do echo | tee memory/ran $f; done\n"
    ).chmod(0o755)
    named = {"SAFE_AGENT_POLICY": str(policy)}
    if route == "run":
        cli("run", "--write", "memory", "--", call["command"], env=named)
    else:
        if route == "hook":
            event = {"hook_event_name": "PreToolUse", "cwd": str(project), "tool_name": "Bash", "tool_input": call}
            answer = json.loads(cli("hook", "claude", input=json.dumps(event), env=named).stdout)["hookSpecificOutput"]
        else:
            answer = asyncio.run(Guard.from_file(policy, project).can_use_tool("bash", call))
        subprocess.run(answer["updatedInput"]["command"], shell=True, capture_output=True)
    assert (project / "memory/ran").exists()
    assert policy.read_text() == text


def test_a_tilde_that_names_no_user_is_part_of_the_folders_name(cli, project):
    needs.bubblewrap()
    (project / "~no-such-user").mkdir()
    assert cli("run", "--write", "~no-such-user", "--", "touch", "./~no-such-user/a").returncode == 0
