"""Where Claude Code keeps its hooks and skills, and the plugin that is the other way in."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tool_guard.core.system import WINDOWS
from tool_guard.guard import Guard
from tool_guard.hosts.claude import shell_settings, switches
from tool_guard.hosts.claude.changes import is_typed_only, our_plugins
from tool_guard.hosts.claude.permissions import import_permissions
from tool_guard.hosts.claude.sandbox import SANDBOX
from tool_guard.wiring import WiringError
from tool_guard.wiring.command import HookCommand, Role
from tool_guard.wiring.edits import Edits
from tool_guard.wiring.host import REINSTALL, Problem, Wired, places, reinstall
from tool_guard.wiring.settings import Settings, read_text, root_of
from tool_guard.wiring.table import TableWiring

PLUGIN = Path(__file__).with_name("plugin")
SKILL = PLUGIN / "skills" / "tool-guard" / "SKILL.md"
PLUGIN_COMMAND = HookCommand("claude", portable=True, removal="claude plugin uninstall tool-guard")
_SKILL_MARK = "Written by tool-guard."
_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_MANAGED_ON_WINDOWS = ("C:/Program Files/ClaudeCode",)


class Claude(TableWiring):
    name = "claude"
    title = "Claude Code"
    programs = ("claude",)
    sandbox = SANDBOX
    imported = staticmethod(import_permissions)
    masking = ("PostToolUse",)
    awaited = ("PostToolUseFailure",)

    def entry(self, event: str, role: Role, command: HookCommand) -> dict[str, Any]:
        """On Windows its shell would depend on whether Git Bash is there, and the hosts that borrow these have none."""
        return super().entry(event, role, command) | ({"shell": "powershell"} if WINDOWS else {})

    def install(self, edits: Edits, project: Path | None) -> None:
        super().install(edits, project)
        skill = self._skill_file(project)
        if (text := read_text(skill)) and _SKILL_MARK not in text:
            raise WiringError(f"{skill} is not tool-guard's own skill", "Move it aside, then run this again.")
        edits.write(skill, read_text(SKILL))

    def uninstall(self, edits: Edits, project: Path | None) -> None:
        super().uninstall(edits, project)
        if _SKILL_MARK in read_text(self._skill_file(project)):
            edits.remove(self._skill_file(project))
        private = [path for path in shell_settings.changed_files(edits) if path.name == "settings.local.json"]
        for path in [self.hook_file(project), *(() if project else private)]:
            shell_settings.remove(edits, path)

    def follow_policy(self, edits: Edits, guard: Guard, project: Path | None) -> None:
        """Claude Code's own denial of Bash goes where it reaches as far as the policy's, and no further."""
        root = root_of(guard)
        if _denies_bash(guard, "project"):
            shell_settings.add(edits, self.hook_file(project) if project else _local_file(root))
        else:
            for path in [_local_file(root), *(self.hook_file(place) for place in places(root) if place)]:
                shell_settings.remove(edits, path)
        if project is None:
            change = shell_settings.add if _denies_bash(guard, "machine", "user") else shell_settings.remove
            change(edits, self.hook_file(None))

    def policy_warnings(self, guard: Guard) -> Iterator[Problem]:
        denying = [*filter(shell_settings.denies_bash, self._layers(root_of(guard)))]
        is_denied = _denies_bash(guard, "machine", "user", "project")
        if is_denied and not denying:
            yield Problem("the policy denies Bash, and the agent has not been given Grep and Glob instead", REINSTALL)
        for settings in () if is_denied else filter(shell_settings.is_ours, denying):
            yield Problem(f"{settings.path} still denies Bash, though the policy no longer does", REINSTALL)

    def wired(self, root: Path) -> Iterator[Wired]:
        yield from super().wired(root)
        for settings in _managed():
            yield from (Wired(command, settings.path, event) for event, command in self.gate_commands(settings))
        plugins = {
            name: Wired(PLUGIN_COMMAND.text("gate"), settings.path, "PreToolUse") if enabled else None
            for settings in self._layers(root)
            for name, enabled in our_plugins(settings.value).items()
        }
        yield from filter(None, plugins.values())

    def problems(self, root: Path) -> Iterator[Problem]:
        yield from super().problems(root)
        managed = [settings for settings in _managed() if self.gate_commands(settings)]
        # Nothing below the managed settings can switch off a hook that they hold.
        yield from switches.switched_off(managed or self._layers(root), dict(os.environ), bool(managed))
        for project in places(root):
            settings = self.read(project)
            if self.gate_commands(settings):
                yield from switches.invalid_values(settings)
                if not is_typed_only(read_text(self._skill_file(project))):
                    yield Problem(f"{self._skill_file(project)} is missing or was edited", reinstall(project))

    def _layers(self, root: Path) -> list[Settings]:
        return [*map(self.read, places(root)), Settings(_local_file(root)), *_managed()]

    def _skill_file(self, project: Path | None) -> Path:
        return self.hook_file(project).parent / "skills" / "tool-guard" / "SKILL.md"


def _denies_bash(guard: Guard, *layer_names: str) -> bool:
    return Guard([layer for layer in guard.layers if layer.name in layer_names], guard.root).tier("Bash")[0] == "deny"


def _local_file(root: Path) -> Path:
    return root / ".claude" / "settings.local.json"


def _managed() -> list[Settings]:
    folders = [*map(Path, _MANAGED_ON_WINDOWS if WINDOWS else _MANAGED_FOLDERS)]
    paths = [folder / "managed-settings.json" for folder in folders]
    paths += [path for folder in folders for path in sorted(folder.glob("managed-settings.d/*.json"))]
    return [*map(Settings, paths)]


WIRING = Claude()
