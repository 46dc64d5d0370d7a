"""What is particular to Codex, Copilot and OpenCode."""

import json
import sys
from pathlib import Path

from tests import needs
from tests.real_hosts.rig import Host, call
from tool_guard.hosts.codex.wiring import WIRING, trust_record


def set_policy(project, policy):
    (project / ".safe-agent").mkdir(exist_ok=True)
    (project / ".safe-agent" / "policy.json").write_text(json.dumps(policy))


def decisions(cli):
    return [record for record in map(json.loads, cli("log", "--json").stdout.splitlines()) if "verdict" in record]


def test_codex_and_doctor_agree_on_trust_and_a_workdir_does_not_shed_the_policy(home, project, cli):
    codex = Host("codex", home, project)
    assert "/hooks" in cli("init", "--profile", "careful", "--host", "codex").stdout
    (home / "elsewhere").mkdir()
    flags = ["-s", "danger-full-access"]

    codex.run(call("exec_command", cmd="touch untrusted"), lenient=False, flags=flags)
    assert (project / "untrusted").exists()
    assert cli("doctor").returncode == 1

    hooks = WIRING.read(None)
    with open(home / ".codex" / "config.toml", "a") as config:
        for event, _ in WIRING.events:
            key, digest = trust_record(hooks.path, event, next(WIRING.found(hooks, event)))
            config.write(f'\n[hooks.state.{json.dumps(key)}]\ntrusted_hash = "{digest}"\n')
    away = call("exec_command", cmd="touch trusted", workdir=str(home / "elsewhere"))
    codex.run(call("exec_command", cmd="touch trusted"), away, lenient=False, flags=flags)

    assert list(home.glob("*/trusted")) == []
    assert cli("doctor").returncode == 0


def test_a_workdir_does_not_shed_the_policy_when_no_state_can_be_stored(home, project, cli):
    codex = Host("codex", home, project)
    set_policy(project, {"tools": {"deny": ["Bash"]}})
    (home / ".local").write_text("in the state folder's way")
    cli("install", "--host", "codex")

    run = codex.run(call("exec_command", cmd="touch shed", workdir=str(home)))

    assert "Tool Guard" in run.saw[0] and not (home / "shed").exists()


def test_copilot_running_claudes_entry_judges_rightly_and_with_its_own_too_logs_a_call_once(home, project, cli):
    needs.bubblewrap()
    copilot = Host("copilot", home, project)
    set_policy(project, {"scope": {"write": ["memory/"], "shell": "sandboxed"}})
    (project / "Makefile").write_text("alone both:\n\ttouch memory/$@.made $@.made\n")
    cli("install", "--project", "--host", "claude")
    (home / ".copilot").mkdir()
    (home / ".copilot" / "config.json").write_text(json.dumps({"trustedFolders": [str(project)]}))
    env = {"PATH": f"{Path(sys.executable).parent}:{Path(needs.program('node')).parent}:/usr/bin:/bin"}

    def attempt(name):
        denied = call("create", path=str(project / "denied.made"), file_text="x")
        return copilot.run(denied, call("bash", command=f"make {name}", description="a step"), env=env)

    alone = attempt("alone")
    cli("install", "--host", "copilot")
    attempt("both")

    assert "Tool Guard" in alone.saw[0]
    made = sorted(str(path.relative_to(project)) for path in project.rglob("*.made"))
    assert made == ["memory/alone.made", "memory/both.made"]
    assert [record["host"] for record in decisions(cli)] == ["copilot"] * 4


def test_opencode_names_mcp_tools_and_sub_agents(home, project, cli):
    opencode = Host("opencode", home, project)
    set_policy(project, {"tools": {"deny": ["mcp__my_files__list_*"]}, "agents": {"general": {"extends": "readonly"}}})
    server = {"type": "local", "command": [needs.npm_program("mcp-server-filesystem"), str(project)]}
    (project / "opencode.json").write_text(json.dumps({"mcp": {"my_files": server}}))
    cli("install", "--host", "opencode")

    run = opencode.run(
        call("my_files_list_directory", path=str(project)),
        call("my_files_write_file", path=str(project / ".env.local"), content="x"),
        call("task", description="a job", prompt="RUN:sub", subagent_type="general"),
        call("bash", command="touch by-main", description="a step"),
        scripts={"sub": [call("bash", command="touch by-sub", description="a step")]},
    )

    assert "Tool Guard" in run.saw[0] and not (project / ".env.local").exists()
    assert "Tool Guard" in run.seen["sub"][0]
    assert [path.name for path in project.glob("by-*")] == ["by-main"]
    assert len({record["session"] for record in decisions(cli)}) == 1
