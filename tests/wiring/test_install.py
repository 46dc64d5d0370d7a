import json
import os
import subprocess

import pytest

from tool_guard import Guard, __version__
from tool_guard.hosts import HOSTS
from tool_guard.hosts.claude.wiring import PLUGIN, PLUGIN_COMMAND, WIRING
from tool_guard.policy.presets import PRESETS, preset_bytes

EVERY_HOST = [word for name in HOSTS for word in ("--host", name)]
THEIRS = {"type": "command", "command": "notify-send done"}
SETTINGS = {"model": "opus", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}]}, "env": {"É": "ü"}}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=2).encode())
    return path


def load(path):
    return json.loads(path.read_text("utf-8-sig"))


def snapshot(home):
    """Every name, mode and content outside the guard's own state."""
    paths = [path for path in home.rglob("*") if ".local" not in path.relative_to(home).parts]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_installing_is_repeatable_and_uninstalling_leaves_nothing(flags, tool_guard, home, project):
    put(project / ".safe-agent/policy.json", preset_bytes("readonly"))
    before = snapshot(home)

    assert tool_guard("install", *EVERY_HOST, *flags).status == 0
    installed = snapshot(home)
    again = tool_guard("install", *EVERY_HOST, *flags)

    assert before != installed == snapshot(home)
    assert again.out.count("already wired") == len(HOSTS)
    assert tool_guard("uninstall", *flags).status == 0
    assert snapshot(home) == before
    assert "Nothing to remove" in tool_guard("uninstall", *flags).out


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (".claude/settings.json", json.dumps(SETTINGS, indent=4, ensure_ascii=False).encode() + b"\n"),
        (".claude/settings.json", json.dumps(SETTINGS).encode()),
        (".claude/settings.json", b"\xef\xbb\xbf" + json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode()),
        (".claude/settings.json", b"{}\n"),
        (".claude/settings.json", b'{"hooks": {}}'),
        (".claude/settings.json", b'{"hooks": {"PreToolUse": [], "Stop": []}}'),
        (".gemini/settings.json", b'// mine\n{\n  "a": "//", /* keep */\n  "b": 1 // and this\n}\n'),
        (".gemini/settings.json", b"{\n  // nothing yet\n}\n"),
        (".cursor/hooks.json", b'{"version": 1, "hooks": {"preToolUse": [{"command": "./audit"}]}}'),
        (".cursor/hooks.json", b'{"version": 1, "hooks": {}}'),
        (".cursor/hooks.json", b'{"version": 1}'),
        (".codex/hooks.json", json.dumps({"hooks": SETTINGS["hooks"]}).encode()),
    ],
)
def test_the_users_file_comes_back_to_the_byte(file, content, tool_guard, home):
    path = put(home / file, content)
    path.chmod(0o660)

    assert tool_guard("install").status == 0
    assert b"tool-guard-hook" in path.read_bytes()
    assert path.stat().st_mode & 0o777 == 0o660
    assert b"\r\n" not in content or b"\n" not in path.read_bytes().replace(b"\r\n", b"")

    assert tool_guard("uninstall").status == 0
    assert path.read_bytes() == content


def test_other_hooks_and_later_changes_stay(tool_guard, home):
    path = put(home / ".claude/settings.json", SETTINGS)
    tool_guard("install")
    settings = load(path)
    assert list(settings) == list(SETTINGS)
    assert settings["hooks"]["PreToolUse"][0] == SETTINGS["hooks"]["PreToolUse"][0]
    settings["hooks"]["PreToolUse"][1]["hooks"].append(THEIRS)
    put(path, settings | {"theme": "dark"})

    tool_guard("uninstall")

    groups = [*SETTINGS["hooks"]["PreToolUse"], {"hooks": [THEIRS]}]
    assert load(path) == SETTINGS | {"hooks": {"PreToolUse": groups}, "theme": "dark"}


def test_an_entry_from_another_installation_is_replaced_where_it_stands(tool_guard, home):
    old = {
        "hooks": [{"type": "command", "command": "'/old place/bin/python' -I -S '/old place/tool-guard-hook' codex"}]
    }
    path = put(home / ".codex/hooks.json", {"hooks": {"PreToolUse": [old, {"hooks": [THEIRS]}, old], "Stop": [old]}})

    tool_guard("install")

    ours, theirs = load(path)["hooks"]["PreToolUse"]
    assert ours["hooks"][0]["onFailure"] == "block" and theirs == {"hooks": [THEIRS]}
    assert "old place" not in path.read_text() and "Stop" not in load(path)["hooks"]


def test_a_link_into_a_dotfiles_folder_stays_a_link(tool_guard, home):
    real = put(home / "dotfiles/claude.json", {})
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(real)

    tool_guard("install")
    assert "PreToolUse" in load(real)["hooks"]
    tool_guard("uninstall")

    assert (home / ".claude/settings.json").is_symlink() and load(real) == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"model": ', "not valid JSON"),
        (b'{"a": 1} // note', "not valid JSON"),
        (b'{"hooks": {}, "hooks": {}}', "appears twice"),
        (b"\xff\xfe{\0}\0", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"hooks": []}', "`hooks` must be an object"),
        (b'{"hooks": {"PreToolUse": {}}}', "`hooks.PreToolUse` must be a list"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_parsed_stops_everything(content, cause, tool_guard, home):
    put(home / ".claude/settings.json", content)
    before = snapshot(home)

    done = tool_guard("init", "--host", "gemini", "--host", "claude")

    assert done.status == 2 and cause in done.err and "settings.json" in done.err
    assert snapshot(home) == before


@pytest.mark.parametrize("file", [".claude/skills/tool-guard/SKILL.md", ".config/opencode/plugins/tool-guard.js"])
def test_a_file_of_the_users_own_is_never_replaced_or_removed(file, tool_guard, home):
    path = put(home / file, b"mine")
    assert tool_guard("install").status == 2
    assert tool_guard("uninstall").status == 0
    assert path.read_bytes() == b"mine"


def test_a_pipe_in_a_files_place_is_refused_without_waiting(tool_guard, home):
    (home / ".claude").mkdir()
    os.mkfifo(home / ".claude/settings.json")
    assert "not a regular file" in tool_guard("install").err


def test_a_failed_write_leaves_the_old_file_and_no_draft(tool_guard, home, monkeypatch):
    path = put(home / ".codex/hooks.json", SETTINGS)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    done = tool_guard("install")

    assert done.status == 2 and "No space left" in done.err
    assert load(path) == SETTINGS and list(path.parent.iterdir()) == [path]


def test_one_broken_file_does_not_keep_the_hook_in_the_other_hosts(tool_guard, home):
    tool_guard("install", "--host", "claude", "--host", "gemini")
    put(home / ".claude/settings.json", b"{")
    assert tool_guard("uninstall").status == 2
    assert not (home / ".gemini").exists()


def test_a_projects_broken_settings_do_not_stop_the_users_install(tool_guard, project):
    put(project / ".claude/settings.json", b"{")
    done = tool_guard("init")
    assert done.status == 0 and "not valid JSON" in done.out


def test_hosts_are_found_by_folder_or_program_and_claude_is_the_default(tool_guard, home, programs):
    assert "No host was found" in tool_guard("install").out
    assert (home / ".claude/settings.json").exists()
    (home / ".gemini").mkdir()
    (programs / "opencode").symlink_to("/bin/sh")

    wired = [line.partition(":")[0] for line in tool_guard("install").out.splitlines() if "wired in" in line]

    assert wired == ["Claude Code", "Gemini CLI", "OpenCode"]


@pytest.mark.parametrize(
    ("host", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/tool-guard.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/tool-guard.js"),
    ],
)
def test_a_hosts_folder_may_be_moved(host, variable, file, tool_guard, home, monkeypatch):
    monkeypatch.setenv(variable, str(home / "moved"))
    tool_guard("install", "--host", host)
    assert (home / "moved" / file).exists()


@pytest.mark.parametrize(
    ("flag", "value", "guess"), [("--host", "claud", "claude"), ("--profile", "carefull", "careful")]
)
def test_a_mistyped_name_changes_nothing_and_gets_a_suggestion(flag, value, guess, tool_guard, home):
    before = snapshot(home)
    done = tool_guard("init", flag, value)
    assert done.status == 2 and f"`{guess}`" in done.err
    assert snapshot(home) == before


def test_project_entries_name_no_path_of_this_machine(tool_guard, home, project):
    before = snapshot(home)
    tool_guard("install", "--project", *EVERY_HOST)
    for path, (_, content) in snapshot(home).items():
        if content and path not in before:
            assert path.is_relative_to(project)
            assert os.fsencode(home) not in content and b"tool-guard-hook" not in content


@pytest.mark.parametrize("preset", PRESETS)
def test_init_writes_the_preset_in_full_and_trusts_it(preset, tool_guard, project):
    assert tool_guard("init", "--profile", preset).status == 0
    assert (project / ".safe-agent/policy.json").read_bytes() == preset_bytes(preset)
    assert [layer.trusted for layer in Guard.load(project).layers] == [True]


def test_init_neither_replaces_nor_trusts_an_existing_policy_without_force(tool_guard, project):
    policy = put(project / ".safe-agent/policy.json", {"default": "allow"})

    assert "--force" in tool_guard("init").err
    assert load(policy) == {"default": "allow"} and not Guard.load(project).layers[0].trusted

    assert tool_guard("init", "--force").status == 0
    assert tool_guard("init").status == 0
    assert load(policy)["profile"] == "standard"


def test_init_does_not_write_through_a_clones_link(tool_guard, home, project):
    precious = put(home / "notes/policy.json", b"precious")
    (project / ".safe-agent").symlink_to(precious.parent)
    assert tool_guard("init", "--force").status == 2

    (project / ".safe-agent").unlink()
    (project / ".safe-agent").mkdir()
    (project / ".safe-agent/policy.json").symlink_to(precious)
    assert tool_guard("init", "--force").status == 0
    assert precious.read_bytes() == b"precious"


@pytest.mark.parametrize(("preset", "warns"), [("readonly", True), ("untrusted-repo", True), ("explore", False)])
def test_init_warns_when_codex_could_not_work(preset, warns, tool_guard):
    assert ("`explore`" in tool_guard("init", "--profile", preset, "--host", "codex").out) == warns


@pytest.mark.parametrize("own", [{"permissions": {"deny": ["Bash"]}}, {"permissions": {"deny": [], "allow": ["Read"]}}])
def test_claudes_own_denial_of_bash_follows_the_policy_and_spares_the_users(own, tool_guard, project):
    local = put(project / ".claude/settings.local.json", own)

    tool_guard("init", "--profile", "readonly")
    assert load(local)["permissions"]["deny"] == ["Bash"] and load(local)["disableSkillShellExecution"]

    put(project / ".safe-agent/policy.json", {})
    tool_guard("install")
    assert load(local) == own


def test_a_users_own_denial_of_bash_reaches_every_project_and_is_never_committed(tool_guard, home, project):
    policy = put(home / ".config/tool-guard/policy.json", {"tools": {"deny": ["Bash"]}})
    tool_guard("install", "--project")
    tool_guard("install")
    assert "permissions" not in load(project / ".claude/settings.json")
    assert load(home / ".claude/settings.json")["permissions"] == {"deny": ["Bash"]}

    policy.unlink()
    tool_guard("install")
    assert list(load(home / ".claude/settings.json")) == ["hooks"]


def test_uninstalling_from_anywhere_gives_every_project_its_bash_back(tool_guard, home, project, monkeypatch):
    tool_guard("init", "--profile", "readonly")
    monkeypatch.chdir(home)
    tool_guard("uninstall")
    assert not (project / ".claude").exists()


def test_a_missing_guard_blocks_calls_and_nothing_else(tool_guard, project, programs):
    tool_guard("install", "--project", "--host", "claude")
    (programs / "tool-guard").unlink()

    for event, (group,) in load(project / ".claude/settings.json")["hooks"].items():
        (entry,) = group["hooks"]
        done = subprocess.run(entry["command"], shell=True, input="{}", capture_output=True, text=True)
        blocks = event == "PreToolUse"
        assert (done.returncode, "onFailure" in entry) == (2 if blocks or event == "PostToolUse" else 1, blocks)
        assert ("install tool-guard" in done.stderr) == blocks
        assert entry.get("async", False) == (event == "PermissionDenied")


def test_the_plugin_holds_the_same_entries_as_install():
    assert load(PLUGIN / "hooks/hooks.json") == {"hooks": WIRING.table(PLUGIN_COMMAND)}
    assert load(PLUGIN / ".claude-plugin/plugin.json")["version"] == __version__


@pytest.mark.parametrize("command", [["uninstall"], ["init", "--force"]])
def test_an_agent_can_neither_take_the_hook_out_nor_replace_the_policy(command, tool_guard, home, monkeypatch):
    tool_guard("init", "--profile", "readonly")
    before = snapshot(home)
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    done = tool_guard(*command)
    assert (done.status, snapshot(home)) == (2, before)
    assert "your own terminal" in done.err


def test_a_policy_below_the_repository_s_top_is_wired_examined_and_unwired_in_one_place(
    tool_guard, project, monkeypatch
):
    (project / ".git").mkdir(exist_ok=True)
    (project / "app/src").mkdir(parents=True)
    monkeypatch.chdir(project / "app")
    tool_guard("init", "--project", "--host", "claude")
    monkeypatch.chdir(project / "app/src")
    assert "already wired" in tool_guard("install", "--project", "--host", "claude").out
    assert tool_guard("doctor", "--host", "claude").status == 0
    tool_guard("uninstall", "--project")
    assert not [*project.rglob("settings.json")]


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(tool_guard, home):
    path = home / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text('{"model": "x"}')
    os.chown(path, 1234, 1235)
    assert tool_guard("install").status == 0
    assert (path.stat().st_uid, path.stat().st_gid, "hooks" in path.read_text()) == (1234, 1235, True)
