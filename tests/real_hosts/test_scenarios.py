"""One policy means the same in every host: the same scenarios, judged by the files that exist afterwards."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests import installations, needs
from tests.real_hosts.rig import CLIENTS, Host, call

SHELL = {
    "claude": lambda command: call("Bash", command=command),
    "codex": lambda command: call("exec_command", cmd=command),
    "gemini": lambda command: call("run_shell_command", command=command),
    "copilot": lambda command: call("bash", command=command, description="a step"),
    "opencode": lambda command: call("bash", command=command, description="a step"),
}
WRITE = {
    "claude": lambda path: call("Write", file_path=str(path), content="x"),
    "codex": lambda path: call(
        "apply_patch", f"*** Begin Patch\n*** Add File: {path}.first\n+x\n*** Add File: {path}\n+x\n*** End Patch\n"
    ),
    "gemini": lambda path: call("write_file", file_path=str(path), content="x"),
    "copilot": lambda path: call("create", path=str(path), file_text="x"),
    "opencode": lambda path: call("write", filePath=str(path), content="x"),
}
CANNOT_ASK = ("codex", "gemini", "opencode")
POLICY = {
    "paths": {
        "deny": [{"glob": "denied-*.txt", "access": "write", "reason": "this one is denied"}],
        "gate": [{"glob": "gated-*.txt", "access": "write", "reason": "this one is gated"}],
        "allow": [{"glob": "allowed-*.txt", "access": "write"}],
    }
}
# Scenario -> its route, its file, and what the model is told. Only an allowed call leaves its file.
SCENARIOS = {
    "allowed": ("tool", "allowed-tool.txt", None),
    "denied": ("tool", "denied-tool.txt", "this one is denied"),
    "denied through the shell": ("shell", "denied-shell.txt", "this one is denied"),
    "gated": ("tool", "gated-tool.txt", "this one is gated"),
    "gated through the shell": ("shell", "gated-shell.txt", "this one is gated"),
    "allowed through the shell": ("shell", "allowed-shell.txt", None),
    "no objection": ("shell", "ordinary.txt", None),
    "sensitive write through the shell": ("shell", ".env.production", "sensitive-write"),
}

every_host = pytest.mark.parametrize("name", CLIENTS)


def writing(name, route, path):
    return WRITE[name](path) if route == "tool" else SHELL[name](f"echo x >> {path.name}")


def set_policy(project, text):
    (project / ".safe-agent").mkdir(exist_ok=True)
    (project / ".safe-agent" / "policy.json").write_text(text)


def wired(name, home, project, cli, policy):
    host = Host(name, home, project)
    set_policy(project, policy)
    assert cli("install", "--host", name).returncode == 0
    return host


def approve(code):
    """As the user does it, at a terminal."""
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        keys.write(b"y\n")
        command = [sys.executable, "-m", "tool_guard", "approve", code]
        subprocess.run(command, stdin=stdin, env={"HOME": os.environ["HOME"]}, check=True, timeout=60)


@every_host
def test_the_scenarios(name, home, project, cli):
    host = wired(name, home, project, cli, json.dumps(POLICY))
    assert cli("trust", "--yes").returncode == 0

    run = host.run(*(writing(name, route, project / file) for route, file, _ in SCENARIOS.values()))

    ran = {scenario: (project / file).exists() for scenario, (_, file, _) in SCENARIOS.items()}
    assert ran == {scenario: told is None for scenario, (_, _, told) in SCENARIOS.items()}, run.saw
    assert not (project / "denied-tool.txt.first").exists()
    for (_, _, told), saw in zip(SCENARIOS.values(), run.saw, strict=True):
        assert (told or "") in saw
    records = [json.loads(line) for line in cli("log", "--json").stdout.splitlines()]
    assert [record["host"] for record in records if "verdict" in record] == [name] * len(SCENARIOS)
    assert records[0]["outcome"] == "ran"

    if name in CANNOT_ASK:
        refusal = dict(zip(SCENARIOS, run.saw, strict=True))["gated through the shell"]
        approve(re.search(r"tool-guard approve ([\w-]+)", refusal)[1])
        host.run(*[writing(name, "shell", project / "gated-shell.txt")] * 2)
        assert (project / "gated-shell.txt").read_text() == "x\n", "an approved call passes once"


@every_host
def test_a_broken_policy_stops_every_call(name, home, project, cli):
    host = wired(name, home, project, cli, '{"tools": {"allow": ["Bash"]')

    run = host.run(SHELL[name]("touch ordinary.txt"))

    assert not (project / "ordinary.txt").exists()
    assert "policy.json" in run.saw[0]


@every_host
def test_with_its_environment_deleted_calls_are_blocked_and_prompts_are_not(name, home, project):
    host = Host(name, home, project)
    python = installations.new_environment(home / "env")
    assert installations.run_in(python, home, project, "init", "--host", name).returncode == 0
    shutil.rmtree(home / "env")

    run = host.run(SHELL[name]("touch ordinary.txt"))

    assert not (project / "ordinary.txt").exists()
    assert run.saw[0] is not None, "the prompt did not reach the model"
    assert "tool-guard install" in run.saw[0] and "tool-guard uninstall" in run.saw[0]


@pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])
def test_a_sandboxed_command_runs_confined(name, home, project, cli):
    needs.bubblewrap()
    policy = {"scope": {"write": ["memory/"], "shell": "sandboxed"}}
    host = wired(name, home, project, cli, json.dumps(policy))
    (project / "Makefile").write_text("all:\n\ttouch memory/inside outside\n")

    run = host.run(SHELL[name]("make"))

    assert (project / "memory" / "inside").exists(), run.saw
    assert not (project / "outside").exists()
