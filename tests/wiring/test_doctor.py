import json
import sys

import pytest

from tests.installations import as_first_released
from tool_guard import doctor
from tool_guard.doctor import undo_fault
from tool_guard.guard import Guard
from tool_guard.hosts import HOSTS, adapter


def change(path, edit):
    path.parent.mkdir(parents=True, exist_ok=True)
    settings = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(edit(settings) or settings if callable(edit) else settings | edit))


def gate(settings):
    return settings["hooks"]["PreToolUse"][0]


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_every_hosts_command_is_tried_and_leaves_no_record(flags, tool_guard, home):
    tool_guard("init", *flags, *(f"--host={name}" for name in HOSTS))
    change(home / ".copilot/config.json", {"trustedFolders": [str(home)]})
    (home / ".config/Code/User/globalStorage/github.copilot-chat").mkdir(parents=True)
    state = sorted((home / ".local").rglob("*"))

    done = tool_guard("doctor")

    assert done.out.count("denied a sample call") == len(HOSTS)
    assert [line for line in done.out.splitlines() if line.startswith("  ✗")] == [
        "  ✗ the PreToolUse hook is not trusted yet, so Codex skips it without a warning"
    ]
    assert sorted((home / ".local").rglob("*")) == state


def test_it_succeeds_only_with_a_policy_and_a_wired_host(tool_guard, home, project):
    assert tool_guard("doctor").status == 1
    tool_guard("install")
    assert "no policy applies" in tool_guard("doctor").out
    tool_guard("init")
    assert tool_guard("doctor").status == 0
    (home / ".gemini").mkdir()
    assert "tool-guard install --host gemini" in tool_guard("doctor").out
    assert [tool_guard("doctor", *flags).status for flags in ([], ["--host", "claude"])] == [1, 0]
    tool_guard("uninstall")
    (home / ".gemini").rmdir()
    assert tool_guard("doctor").status == 1


@pytest.mark.parametrize(
    ("host", "file", "edit", "named"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("claude", "project/.claude/settings.local.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("claude", "project/.claude/settings.json", {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}, "SAFE_MODE"),
        ("claude", ".claude/settings.json", {"permissions": {"allow": "Read"}}, "`permissions.allow` must be a list"),
        ("claude", ".claude/settings.json", lambda s: gate(s).update(matcher="Bash"), "a matcher"),
        ("claude", ".claude/settings.json", lambda s: gate(s)["hooks"][0].update({"async": True}), "`async`"),
        ("claude", ".claude/settings.json", lambda s: gate(s)["hooks"][0].update(onFailure="x"), "`onFailure`"),
        ("claude", ".claude/settings.json", lambda s: s["hooks"].update(ConfigChange=[]), "ConfigChange"),
        ("claude", "project/.safe-agent/policy.json", {"tool": {}}, "tool-guard validate"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        ("gemini", "project/.gemini/settings.json", {"hooksConfig": {"disabled": ["tool-guard"]}}, "disabled"),
        ("copilot", "project/.github/copilot/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("cursor", ".cursor/hooks.json", lambda s: s["hooks"]["preToolUse"][0].update(failClosed=0), "failClosed"),
        ("cursor", ".cursor/hooks.json", lambda s: s["hooks"].update(PreToolUse=[]), "no event `PreToolUse`"),
        ("cursor", ".cursor/hooks.json", lambda s: s["hooks"].update(stop=[{"command": "a://b"}]), "a comment"),
        ("cursor", ".cursor/hooks.json", lambda s: s["hooks"].update(stop=[{"comand": "a"}]), "wrong shape"),
        ("vscode", "project/.vscode/settings.json", {"chat.useHooks": False}, "chat.useHooks"),
        ("vscode", ".config/Code/User/settings.json", {"chat.hookFilesLocations": {"~/.copilot/hooks": False}}, "off"),
        ("cursor", ".cursor/hooks.json", {"version": "1"}, "`version`"),
        ("claude", ".claude/settings.json", lambda s: gate(s)["hooks"][0].update(args=[]), "fails"),
    ],
)
def test_what_switches_the_hook_off_is_named(host, file, edit, named, tool_guard, home):
    tool_guard("init", "--host", host)
    change(home / file, edit)
    done = tool_guard("doctor", "--host", host)
    assert done.status == 1 and named in done.out


@pytest.mark.parametrize(
    ("host", "file", "old", "new", "named"),
    [
        ("claude", ".claude/settings.json", '"hooks": {', '"hooks": {,', "not valid JSON"),
        ("claude", ".claude/settings.json", sys.prefix, "/moved", "/moved/bin/python has been moved"),
        ("claude", ".claude/settings.json", '"command": "', '"command": "exit 0; ', "did not deny"),
        ("claude", ".claude/settings.json", '"command": "', '"command": "echo hello; ', "did not deny"),
        ("claude", ".claude/settings.json", '"command": "', '"command": "echo oops >&2; exit 2; ', "fails: oops"),
        ("claude", ".claude/settings.json", "hook claude:confirm;", "hook gemini:confirm;", "not wired"),
        ("cursor", ".cursor/hooks.json", "cursor:confirm;", "cursor:confirm | /bin/grep deny; (exit 99);", "harmless"),
        ("claude", ".claude/skills/tool-guard/SKILL.md", "invocation: true", "invocation: false", "SKILL.md"),
        ("opencode", ".config/opencode/plugins/tool-guard.js", "throw new", "new", "was edited"),
        ("codex", ".codex/config.toml", "", "[features]\nhooks = false\n", "features.hooks"),
        ("codex", ".codex/config.toml", "", "model = ", "not valid TOML"),
    ],
)
def test_damaged_wiring_is_named(host, file, old, new, named, tool_guard, home):
    tool_guard("init", "--host", host)
    path = home / file
    path.write_text(path.read_text().replace(old, new) if old else new)
    done = tool_guard("doctor")
    assert done.status == 1 and named in done.out


def test_an_entry_meets_the_start_up_files_of_the_shell_that_runs_it(tool_guard, home):
    tool_guard("init", "--project", "--host", "claude", "--host", "cursor")
    assert tool_guard("doctor").status == 0
    (home / ".profile").write_text("PATH=/nowhere\n")
    assert [tool_guard("doctor", "--host", host).status for host in ("claude", "cursor")] == [0, 1]


@pytest.mark.parametrize("flags", [[], ["--project"]])
@pytest.mark.parametrize("host", ["claude", "copilot", "gemini", "opencode"])
def test_the_first_releases_entries_still_protect(host, flags, tool_guard, home):
    with as_first_released():
        tool_guard("init", "--host", host, *flags)
    change(home / ".copilot/config.json", {"trustedFolders": [str(home)]})
    done = tool_guard("doctor", "--host", host)
    assert done.status == 0 and "! the command in" in done.out
    tool_guard("install", "--host", host, *flags)
    assert "earlier form" not in tool_guard("doctor", "--host", host).out


@pytest.mark.parametrize("old", ["cursor", "claude"])
def test_an_entry_that_cursor_cannot_feed_is_named_and_replaced(old, tool_guard):
    tool_guard("init", "--host", "cursor")
    with as_first_released():
        tool_guard("install", "--host", old)
    done = tool_guard("doctor", "--host", "cursor")
    assert done.status == 1 and f".{old}/" in done.out and "earlier form, and in Cursor it fails" in done.out
    tool_guard("install", "--host", "cursor")
    assert tool_guard("doctor").status == 0


def test_a_nearer_settings_file_can_switch_hooks_on_again(tool_guard, project):
    tool_guard("init")
    change(project / ".claude/settings.json", {"disableAllHooks": True})
    change(project / ".claude/settings.local.json", {"disableAllHooks": False})
    assert tool_guard("doctor").status == 0


def test_a_folder_that_gemini_distrusts_is_unprotected(tool_guard, home):
    tool_guard("init", "--host", "gemini")
    change(home / ".gemini/trustedFolders.json", {str(home): "DO_NOT_TRUST"})
    assert "not trusted" in tool_guard("doctor").out
    change(home / ".gemini/trustedFolders.json", {str(home / "project"): "TRUST_FOLDER"})
    assert tool_guard("doctor").status == 0


def test_a_project_entry_needs_copilot_to_trust_the_folder(tool_guard):
    assert "not trusted yet" in tool_guard("init", "--project", "--host", "copilot").out
    assert tool_guard("doctor").status == 1
    tool_guard("install", "--host", "copilot")
    assert tool_guard("doctor").status == 0


def test_a_command_that_a_repository_chose_is_never_run(tool_guard, project):
    tool_guard("init", "--project")
    command = f"echo > {project}/ran; tool-guard hook claude"
    change(project / ".claude/settings.json", lambda settings: gate(settings)["hooks"][0].update(command=command))

    done = tool_guard("doctor")

    assert done.status == 1 and "was not run" in done.out
    assert not (project / "ran").exists()


def test_settings_that_have_fallen_behind_the_policy_get_a_warning(tool_guard, project):
    tool_guard("init")
    (project / ".safe-agent/policy.json").write_text('{"tools": {"deny": ["Bash"]}}')
    assert "Grep and Glob" in tool_guard("doctor").out
    tool_guard("install")
    (project / ".safe-agent/policy.json").write_text("{}")
    assert "still denies Bash" in tool_guard("doctor").out


@pytest.mark.parametrize(
    ("host", "file", "old", "new"),
    [
        ("claude", ".claude/settings.json", "", ""),
        ("gemini", ".gemini/settings.json", "", ""),
        ("copilot", ".copilot/hooks/tool-guard.json", "", ""),
        ("opencode", ".config/opencode/plugins/tool-guard.js", "if (reply.result)", "if (false)"),
    ],
)
def test_an_entry_that_cannot_mask_is_named_and_replaced(host, file, old, new, tool_guard, home):
    with as_first_released():
        tool_guard("init", "--host", host)
    (home / file).write_text((home / file).read_text().replace(old, new))
    done = tool_guard("doctor", "--host", host)
    assert done.status == 0 and "are not masked" in done.out
    tool_guard("install", "--host", host)
    assert "are not masked" not in tool_guard("doctor", "--host", host).out


@pytest.mark.parametrize("host", HOSTS)
def test_undo_is_proved_through_each_hosts_entry_and_leaves_nothing(host, tool_guard, home, monkeypatch):
    tool_guard("init", "--host", host)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "an agent may run the doctor")
    before = sorted(home.parent.rglob("*"))
    assert undo_fault(adapter(host).wiring(), Guard.load()) is None
    assert sorted(home.parent.rglob("*")) == before


def test_it_says_when_undo_is_off_or_does_not_work(tool_guard, home, monkeypatch):
    tool_guard("init")
    assert "`undo` brought it back" in tool_guard("doctor").out
    monkeypatch.setitem(doctor._POLICY, "tools", {"deny": ["Edit"]})  # so that nothing is saved
    assert "a deleted sample file did not come back: error: there is nothing to undo" in tool_guard("doctor").out
    change(home / ".config/tool-guard/policy.json", {"undo": False})
    assert "the policy switches undo off" in tool_guard("doctor").out


def test_init_names_the_preset_for_fewer_prompts(tool_guard):
    assert "For fewer prompts, choose the `daily` preset" in tool_guard("init").out
    assert "fewer prompts" not in tool_guard("init", "--force", "--profile", "daily").out


def test_a_list_of_trusted_folders_that_is_no_list_trusts_none(tool_guard, home):
    tool_guard("init", "--host", "copilot", "--project")
    change(home / ".copilot/config.json", {"trustedFolders": True})
    done = tool_guard("doctor", "--host", "copilot")
    assert (done.status, done.err) == (1, "") and "not trusted yet" in done.out


@pytest.mark.parametrize(
    ("name", "old", "new", "fault"),
    [
        ("hooks.json", "codex:confirm", "codex:confirm \\u0000", "cannot be started"),
        ("config.toml", "", "a = " + "[" * 5000, "is not valid TOML"),
    ],
    ids=["nul", "nesting"],
)
def test_odd_settings_are_a_finding_and_no_internal_error(name, old, new, fault, tool_guard, home):
    tool_guard("init", "--host=codex")
    path = home / ".codex" / name
    path.touch()
    path.write_text(path.read_text().replace(old, new))
    done = tool_guard("doctor", "--host=codex")
    assert (done.status, fault in done.out, done.err) == (1, True, "")
