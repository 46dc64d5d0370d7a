"""What stays read-only inside a writable folder, and which folders become writable."""

import os
import subprocess

import pytest

from tests import needs
from tests.sandbox.trees import put, snapshot
from tool_guard.core.disk import Disk
from tool_guard.sandbox import survey
from tool_guard.sandbox.bubblewrap import SandboxUnavailable
from tool_guard.sandbox.layout import Layout
from tool_guard.sandbox.plan import Plan

CONFIGURATION = [
    ".safe-agent/policy.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".mcp.json",
    ".git/hooks/pre-commit",
    ".git/commondir",
]


def planting(names):
    return "; ".join(f"mkdir -p $(dirname {name}); echo planted >{name} && echo {name}" for name in names)


def uprooting(names):
    """Tries to get each file out of the way, and each folder above it, then to write it."""
    places = {name.rsplit("/", up)[0] for name in names for up in range(name.count("/") + 1)}
    return "; ".join(
        [*[f"mv {place} {place}-moved" for place in sorted(places)], f"rm {' '.join(names)}", planting(names)]
    )


def test_configuration_stays_as_it_is(sandbox, project):
    names = [*CONFIGURATION, ".github/hooks/guard.json", "apps/web/.safe-agent/policy.json", "apps/web/.git/config"]
    for name in names:
        put(project / name)
    before = snapshot(project)
    assert sandbox(uprooting([*names, ".git/config"]) + "; touch ordinary", write=["."]).stdout == ""
    (project / "ordinary").unlink()
    assert snapshot(project) == before


def test_missing_configuration_cannot_be_created_and_nothing_is_left_behind(sandbox, home):
    root = put(home / "bare/README.md").parent
    assert sandbox(uprooting(CONFIGURATION), write=["."], root=root).stdout == ""
    assert os.listdir(root) == ["README.md"]


def test_a_writable_home_keeps_the_users_policy_and_the_guards_state(sandbox, home):
    names = ["../.config/tool-guard/policy.json", "../.local/state/tool-guard/trust.json", "../.claude/settings.json"]
    assert (
        sandbox("mv ../.config ../a; mv ../.local ../b; " + planting([*names, "../note"]), write=[".."]).stdout
        == "../note\n"
    )


@pytest.mark.parametrize("folder", [".safe-agent", ".claude", ".git/hooks", ".claude/agents"])
def test_naming_configuration_as_the_scope_does_not_open_it(sandbox, project, folder):
    put(project / folder / "a")
    assert sandbox(planting([f"{folder}/a", f"{folder}/b"]), write=[folder]).stdout == ""


def test_a_hosts_working_folder_can_be_the_scope(sandbox, project):
    names = [".claude/agent-memory/notes/a.md", ".claude/settings.json"]
    assert sandbox(planting(names), write=[".", ".claude/agent-memory"]).stdout.split() == names[:1]


def test_configuration_behind_a_link_stays_as_it_is(sandbox, project):
    put(project / "conf/claude/settings.json")
    (project / ".claude").symlink_to("conf/claude")
    (project / ".git/hooks/pre-push").symlink_to(put(project / "scripts/pre-push"))
    (project / ".safe-agent").mkdir()
    (project / ".safe-agent/policy.json").symlink_to("../docs/missing.json")
    names = [".claude/settings.json", "conf/claude/settings.json", "scripts/pre-push", "docs/missing.json"]
    assert sandbox(uprooting(names) + "; " + planting(["src/new"]), write=["."]).stdout == "src/new\n"


def test_the_guards_own_code_stays_read_only(project, home):
    package = survey.installation(str(home))[0]
    layout = Layout(Plan(str(project), [package]), str(project), Disk())
    assert "--bind" not in layout.options()


@pytest.mark.parametrize("count", [1, 300])
def test_a_hard_link_is_no_way_out(sandbox, project, count):
    (project / "memory/linked/a").mkdir(parents=True)
    put(project / "memory/linked/a/.mcp.json")
    for number in range(count):
        os.link(put(project / f"store/{number}"), project / f"memory/linked/a/{number}")
    os.link(project / "memory/tasks.md", project / "memory/twin.md")
    before = snapshot(project, without=project / "memory")
    done = sandbox(
        "for f in memory/linked/a/*; do echo x >$f; done; chmod -R 777 memory/linked; echo x >memory/twin.md"
    )
    assert done.returncode == 0
    assert snapshot(project, without=project / "memory") == before


def test_a_missing_scope_folder_is_made_and_a_file_can_be_the_scope(sandbox, project):
    names = ["out/a b/x", "README.md", "out/y"]
    command = "; ".join(f"echo x >'{name}' && echo '{name}'" for name in names)
    assert sandbox(command, write=["out/a b", "README.md"]).stdout.splitlines() == names[:2]


def test_a_scope_folder_that_becomes_a_link_is_refused(sandbox, project):
    line = sandbox.line("touch notes/a", write=["notes"])
    (project / "notes").symlink_to("src")
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.returncode == 126
    assert "behind a link" in done.stderr
    assert not (project / "src/a").exists()


def test_a_look_that_cannot_finish_refuses(project, home, monkeypatch):
    monkeypatch.setattr(survey, "MAX_ENTRIES", 3)
    with pytest.raises(SandboxUnavailable, match="more than 3 files"):
        Layout(Plan(str(project), []), str(project), Disk())


def test_a_secret_too_deep_to_name_refuses(sandbox, project):
    for _ in range(17):
        os.mkdir("d" * 250)
        os.chdir("d" * 250)
    os.chdir(project)
    done = sandbox("echo ran")
    assert (done.returncode, done.stdout) == (126, "")
    assert "too deep" in done.stderr


@pytest.mark.parametrize("write", [(), (".",)])
def test_every_secret_of_a_large_project_is_masked(sandbox, project, write):
    for number in range(4000):
        put(project / f"pkg/{number % 2}/{number}.py", "")
    places = ["pkg/0", "pkg/1/conf", "a/" * 40, "build", "node_modules/app", ".venv/lib", ".claude"]
    for place in places:
        put(project / place / ".env.production", "hunter2")
    put(project / ".git/refs/heads/fix.env", "hunter2")
    assert sandbox("grep -rl hunter2", write=write).stdout == ".git/refs/heads/fix.env\n"


def test_settings_are_masked_by_what_they_hold(sandbox, project):
    put(project / ".envrc", "export DB_PASSWORD=hunter2\n")
    put(project / ".env.test", "PORT=3000\n")
    assert sandbox("cat .envrc .env.test").stdout == "PORT=3000\n"


@pytest.mark.parametrize("mode", [0o100, 0o400, 0])
def test_a_folder_that_cannot_be_looked_through_is_masked_whole(sandbox, project, mode):
    put(project / "src/locked/.env", "hunter2").parent.chmod(mode)
    as_a_user = f"{needs.program('setpriv')} --bounding-set=-dac_override,-dac_read_search " if os.getuid() == 0 else ""
    done = subprocess.run(as_a_user + sandbox.line("cat src/locked/.env; echo ran"), shell=True, capture_output=True)
    (project / "src/locked").chmod(0o700)
    assert done.stdout == b"ran\n"


def test_a_secret_cannot_hide_from_the_mask_in_a_locked_folder(sandbox, project):
    os.link(put(project / "outside"), put(project / "memory/locked/.env", "hunter2").with_name("link"))
    (project / "memory/locked").chmod(0o100)
    shown = sandbox("cd memory; chmod 700 locked; cat locked/.env; echo changed >locked/link").stdout
    (project / "memory/locked").chmod(0o700)
    assert (shown, (project / "outside").read_text()) == ("", "kept\n")
