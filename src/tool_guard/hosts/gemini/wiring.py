"""Where Gemini CLI keeps its hooks, and what switches them off."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tool_guard.core.system import WINDOWS
from tool_guard.wiring.command import TIMEOUT, HookCommand, Role, runs_hook
from tool_guard.wiring.host import Problem, places, switched_off_by
from tool_guard.wiring.settings import Settings, deciding, listed
from tool_guard.wiring.table import TableWiring

_ENTRY_NAME = "tool-guard"
_SYSTEM_SETTINGS = ("/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json")
_SYSTEM_ON_WINDOWS = ("C:/ProgramData/gemini-cli/settings.json",)


class Gemini(TableWiring):
    name = "gemini"
    title = "Gemini CLI"
    programs = ("gemini",)
    remark = "It runs hooks only in a folder that you trust, so answer yes when it asks."
    verdict_at = ("decision",)
    comments = True
    masking = ("AfterTool",)

    def entry(self, event: str, role: Role, command: HookCommand) -> dict[str, Any]:
        return {"name": _ENTRY_NAME, "type": "command", "command": command.text(role), "timeout": TIMEOUT * 1000}

    def problems(self, root: Path) -> Iterator[Problem]:
        yield from super().problems(root)
        system = _SYSTEM_ON_WINDOWS if WINDOWS else _SYSTEM_SETTINGS
        layers = [*map(self.read, places(root)), *(Settings(Path(path), True) for path in system)]
        enabled, source = deciding(layers, "hooksConfig.enabled")
        if enabled is not None and not enabled:
            yield switched_off_by("hooksConfig.enabled", source)
        for settings in layers:
            disabled = listed(settings.get("hooksConfig", "disabled"))
            if any(name == _ENTRY_NAME or runs_hook(name, self.name) for name in disabled):
                yield Problem(f"`hooksConfig.disabled` in {settings.path} lists the hook", "Take it off that list.")
        if layers[0].get("security", "folderTrust", "enabled") is not False and self._distrusts(root):
            yield Problem(
                "this folder is marked as not trusted, and Gemini CLI runs no hook in such a folder",
                "Trust it with `/permissions` in Gemini CLI, or use another host here.",
            )

    def _distrusts(self, root: Path) -> bool:
        if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") in ("true", "false"):
            return os.environ["GEMINI_CLI_TRUST_WORKSPACE"] == "false"
        levels = Settings(self.user_folder() / "trustedFolders.json", comments=True).value
        nearest = next((levels[str(folder)] for folder in (root, *root.parents) if str(folder) in levels), None)
        return bool(nearest == "DO_NOT_TRUST")

    def start(self, command: str, payload: str) -> tuple[list[str], str]:
        return ["bash", "-c", command], payload

    def sample(self, event: str, command: str, cwd: str) -> dict[str, Any]:
        return super().sample(event, command, cwd) | {"tool_name": "run_shell_command", "timestamp": ""}


WIRING = Gemini()
