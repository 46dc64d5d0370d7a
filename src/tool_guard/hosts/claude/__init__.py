"""Claude Code's hook events and replies."""

from __future__ import annotations

import os

from tool_guard.core.calls import Call
from tool_guard.core.system import one_form
from tool_guard.hosts.event import Adapter, Event, declared_event, envelope, folder_field, plain_call, text_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply, SettingsWatch

# Its event, unlike UserPromptSubmit, never fires for a prompt that the model scheduled or forwarded.
_OUR_COMMAND = ("tool-guard", "tool-guard:tool-guard")
_USE_SKILLS = ("Skill", "CronCreate", "ScheduleWakeup")  # the last two by scheduling a slash command


def read(payload: Payload) -> Event:
    name = text_field(payload, "hook_event_name", required=True)
    kind, detail = declared_event("claude", name, payload)
    if kind == "command" and payload.get("command_name") not in _OUR_COMMAND:
        kind = "other"
    cwd = folder_field(payload, "cwd")
    call = plain_call(payload, cwd) if kind in ("call", "result") else None
    project = one_form(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    project = project if project.startswith("/") else cwd
    return Event(
        kind,
        name,
        text_field(payload, "session_id"),
        cwd,
        project=project,
        call=call,
        implied=_inline_shell(call, project) if call and kind == "call" and call.tool in _USE_SKILLS else None,
        call_id=text_field(payload, "tool_use_id"),
        detail=detail,
        output=payload.get("tool_response", payload.get("error")),
        transcript=text_field(payload, "transcript_path"),
        process=os.environ.get("CLAUDE_PID", ""),
        can_ask=True,
        can_rewrite=kind == "call" or detail == "ran",
        unattended=os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0",
        watch=_watch,
    )


def _inline_shell(call: Call, project: str) -> Call | None:
    if call.tool == "Skill":
        skill, args = text_field(call.input, "skill"), text_field(call.input, "args")
    else:
        skill, args = [*text_field(call.input, "prompt").split(None, 1), "", ""][:2]
        if not skill.startswith("/"):
            return None
    from tool_guard.hosts.claude.skills import inline_script

    script = inline_script(skill, args, project, call.cwd)
    return Call("Bash", {"command": script}, call.cwd, call.agent) if script else None


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    answer: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    if event.kind != "call":
        if reply.verdict == "deny":
            answer = {"decision": "block", "reason": reply.reason}
    elif reply.verdict != "defer":  # Claude Code's own `defer` pauses the run
        # A message for the user is not shown while the dialog is open, and is lost if they refuse.
        aside = f"\n{reply.notice}" if reply.verdict == "ask" and reply.notice and not event.unattended else ""
        specific = {"permissionDecision": reply.verdict, "permissionDecisionReason": reply.reason + aside}
    if reply.input is not None:
        specific["updatedInput"] = reply.input
    if reply.output is not None:
        specific["updatedToolOutput"] = reply.output
    if reply.context:
        specific["additionalContext"] = reply.context
    return envelope(event, reply, specific, answer)


def _watch() -> SettingsWatch:
    from tool_guard.hosts.claude import changes

    return changes


ADAPTER = Adapter(read, write)
