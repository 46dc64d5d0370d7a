"""VS Code reads Copilot CLI's file of hooks, so the two share their entries. It has switches of its own."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tool_guard.hosts.copilot.wiring import CopilotFile
from tool_guard.wiring.host import Problem, switched_off_by
from tool_guard.wiring.host_sandbox import HostSandbox
from tool_guard.wiring.settings import read_text

_USER_DATA = (
    ".config/Code/User",
    "Library/Application Support/Code/User",
    ".vscode-server/data/User",
    "AppData/Roaming/Code/User",
)
_SWITCHED_OFF = re.compile(r"""(?m)^(?:(?!//).)*"(chat\.useHooks|~/\.copilot/hooks|\.github/hooks)"\s*:\s*false""")


class VSCode(CopilotFile):
    name = "vscode"
    title = "Copilot in VS Code"
    programs = ()
    sandbox = HostSandbox("tool-guard does not set its sandbox: see `chat.agent.sandbox`")
    shares_entries_of = "copilot"
    remark = "Its adapter follows VS Code's source and has not been run against VS Code itself."

    def is_in_use(self) -> bool:
        return any((Path.home() / data / "globalStorage" / "github.copilot-chat").is_dir() for data in _USER_DATA)

    def problems(self, root: Path) -> Iterator[Problem]:
        yield from super().problems(root)
        for folder in (*(Path.home() / data for data in _USER_DATA), root / ".vscode"):
            # Searched and not parsed, because these files may hold commas that JSON forbids.
            for key in _SWITCHED_OFF.findall(read_text(folder / "settings.json")):
                yield switched_off_by(key, folder / "settings.json")

    def masking_gaps(self, root: Path) -> Iterator[Problem]:
        return iter(())  # no entry would close them

    def sample(self, event: str, command: str, cwd: str) -> dict[str, Any]:
        fields = {"tool_name": "run_in_terminal", "timestamp": "", "tool_use_id": "doctor"}
        return super().sample("PreToolUse", command, cwd) | fields


WIRING = VSCode()
