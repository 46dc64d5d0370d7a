"""Where Copilot CLI keeps its hooks, and what switches them off."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tool_guard.core.system import WINDOWS
from tool_guard.wiring.command import TIMEOUT, HookCommand, PowerShellCommand, Role
from tool_guard.wiring.host import Problem, switched_off_by
from tool_guard.wiring.host_sandbox import HostSandbox
from tool_guard.wiring.settings import Settings, listed
from tool_guard.wiring.table import TableWiring

_FORMS = {"bash": HookCommand, "powershell": PowerShellCommand}
_PROJECT_SETTINGS = (
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)


class CopilotFile(TableWiring):
    """The file of hooks, which VS Code reads too."""

    unwired = ("UserPromptSubmit",)  # its spelling in Claude Code's entries
    masking = ("postToolUse",)
    grouped = False
    command_key = "powershell" if WINDOWS else "bash"
    header = (("version", 1),)

    def command(self, project: Path | None) -> HookCommand:
        return replace(super().command(project), refusal=_refusal)

    def entry(self, event: str, role: Role, command: HookCommand) -> dict[str, Any]:
        """A committed one is for both kinds of system, since each passes over an entry that lacks its own key."""
        forms = {key: form(**vars(command)).text(role) for key, form in _FORMS.items()}
        commands = forms if command.portable else {self.command_key: forms[self.command_key]}
        return {"type": "command", **commands, "timeoutSec": TIMEOUT}


class Copilot(CopilotFile):
    name = "copilot"
    title = "Copilot CLI"
    programs = ("copilot",)
    sandbox = HostSandbox("tool-guard does not set its sandbox: use `/sandbox` in it")
    verdict_at = ("permissionDecision",)

    def problems(self, root: Path) -> Iterator[Problem]:
        yield from super().problems(root)
        own = [self.user_folder() / "settings.json", self.user_folder() / "config.json"]
        for path in (*own, self.hook_file(None), self.hook_file(root), *(root / name for name in _PROJECT_SETTINGS)):
            if Settings(path, comments=True).get("disableAllHooks"):
                yield switched_off_by("disableAllHooks", path)
        is_only_in_project = not self.gate_commands(self.read(None)) and self.gate_commands(self.read(root))
        trusted = listed(Settings(self.user_folder() / "config.json", comments=True).get("trustedFolders"))
        if is_only_in_project and not any(root.is_relative_to(str(folder)) for folder in trusted):
            yield Problem(
                "this folder is not trusted yet, so Copilot CLI skips the project's hooks",
                "Start `copilot` here and trust the folder for good, or run `tool-guard install`.",
            )

    def start(self, command: str, payload: str) -> tuple[list[str], str]:
        return ["/bin/bash", "--norc", "--noprofile", "-c", command], payload

    def sample(self, event: str, command: str, cwd: str) -> dict[str, Any]:
        return {"sessionId": "doctor", "cwd": cwd, "toolName": "bash", "toolArgs": {"command": command}}


def _refusal(reason: str) -> dict[str, str]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


WIRING = Copilot()
