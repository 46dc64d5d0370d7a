"""Copilot CLI's hook events and replies, in its own spelling and in the one it uses for Claude Code's entries."""

from __future__ import annotations

import os

from tool_guard.core.calls import Call, InputError
from tool_guard.core.declarations import moved
from tool_guard.core.system import one_form
from tool_guard.hosts.event import Adapter, Event, declared_event, folder_field, text_field
from tool_guard.hosts.fields import before_confinement, heeded, input_field, mcp_name, mcp_servers, split_mcp_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply

# In its own spelling a payload does not name its event, so the first of these fields that it holds tells.
_TELLTALES = {
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "toolArgs": "PreToolUse",
    "prompt": "UserPromptSubmit",
    "source": "SessionStart",
    "reason": "SessionEnd",
}
_OWN_SPELLING = {
    "sessionId": "session_id",
    "parentAgentId": "parent_agent_id",
    "agentType": "agent_type",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
}
_UNWRAPPED = "unwrapped"


def read(payload: Payload) -> Event:
    name = text_field(payload, "hook_event_name")
    standard = name or next((_TELLTALES[key] for key in _TELLTALES if key in payload), "")
    if not standard:
        raise InputError("`toolName` is missing")
    fields = {_OWN_SPELLING.get(key, key): value for key, value in payload.items()}
    kind, detail = declared_event("copilot", standard, fields)
    cwd = folder_field(fields, "cwd")
    project = one_form(os.environ.get("COPILOT_PROJECT_DIR", ""))
    project = project if project.startswith("/") else cwd
    call = None
    if kind in ("call", "result"):
        tool = _tool(text_field(fields, "tool_name", required=True), project)
        input = heeded(tool, input_field(fields, "tool_input"), ("path", "paths", "pattern", "glob", "output_mode"))
        call = Call(tool, input, cwd, text_field(fields, "agent_type") or None)
    if call and kind == "call" and (original := before_confinement(call)):
        call.input, detail = {**call.input, "command": original}, _UNWRAPPED
    return Event(
        kind,
        name,
        # A sub-agent has a session id of its own, but belongs to the conversation that started it.
        text_field(fields, "parent_agent_id") or text_field(fields, "session_id"),
        cwd,
        project=project,
        call=call,
        detail="startup" if kind == "start" and detail == "new" else detail,
        output=_result(payload),
        can_ask=True,
        can_rewrite=True,
    )


def _result(payload: Payload) -> object:
    """In its own spelling, which is the only one that it reads in a reply."""
    other = payload.get("tool_result")
    if isinstance(other, dict):
        return {"resultType": other.get("result_type"), "textResultForLlm": other.get("text_result_for_llm")}
    return payload.get("toolResult")


def _tool(name: str, project: str) -> str:
    """Only an MCP tool has a hyphen in its name, which is `server-tool`."""
    if name == "sql":  # its own scratch database. Anywhere else a tool of that name is no bookkeeping.
        return "session_store_sql"
    if "-" not in name or name.startswith("mcp__"):
        return name
    own = moved("copilot", ".copilot") or os.path.expanduser("~/.copilot")
    # The user's servers come first, so that a repository cannot claim one of their tools.
    for path in (f"{own}/mcp-config.json", f"{project}/.mcp.json", f"{project}/.github/mcp.json"):
        if found := split_mcp_name(name, "-", mcp_servers(path)):
            return found
    server, _, tool = name.rpartition("-")
    return mcp_name(server, tool)


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    answer: dict[str, Any] = {}
    if event.kind == "call" and reply.verdict != "defer":
        answer = {"permissionDecision": reply.verdict, "permissionDecisionReason": reply.reason}
    if reply.context:
        answer["additionalContext"] = reply.context
    if answer and event.name:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, **answer}
    if reply.output is not None:
        answer["modifiedResult"] = reply.output
    if reply.input is not None:
        answer["modifiedArgs"] = reply.input
    elif event.call and event.detail == _UNWRAPPED:  # the agent may have forged the wrapper, which was not judged
        answer["modifiedArgs"] = event.call.input
    return answer or None


ADAPTER = Adapter(read, write)
