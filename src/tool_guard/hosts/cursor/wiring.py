"""Where Cursor keeps its hooks."""

from pathlib import Path
from typing import Any

from tool_guard.wiring.command import TIMEOUT, HookCommand, Role
from tool_guard.wiring.table import TableWiring


class Cursor(TableWiring):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    remark = "Its adapter follows Cursor's documentation and has not been run against Cursor itself."
    grouped = False
    comments = True
    header = (("version", 1),)
    events = (
        ("preToolUse", "gate"),
        ("beforeMCPExecution", "gate"),  # only this event says which server a tool belongs to
        ("postToolUse", "record"),
        ("postToolUseFailure", "record"),
        ("sessionStart", "inform"),
        ("sessionEnd", "inform"),
    )

    def user_folder(self) -> Path:
        return Path.home() / ".cursor"

    def hook_file(self, project: Path | None) -> Path:
        return (project / ".cursor" if project else self.user_folder()) / "hooks.json"

    def entry(self, event: str, role: Role, command: HookCommand) -> dict[str, Any]:
        return {"command": command.text(role), "timeout": TIMEOUT} | ({"failClosed": True} if role == "gate" else {})

    def sample(self, command: str, cwd: str) -> dict[str, Any]:
        return {
            "hook_event_name": "preToolUse",
            "conversation_id": "doctor",
            "workspace_roots": [cwd],
            "tool_name": "Shell",
            "tool_input": {"command": command},
        }


WIRING = Cursor()
