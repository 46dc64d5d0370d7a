"""The hook events and replies of Copilot's agent in VS Code, as its source gives them."""

from __future__ import annotations

from tool_guard.core.calls import Call
from tool_guard.core.system import os
from tool_guard.hosts.event import Adapter, Event, declared_event, envelope, folder_field, text_field
from tool_guard.hosts.fields import heeded, in_tool_name, input_field, mcp_name, mcp_servers
from tool_guard.tools import INDEX_SEARCHES, common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply

_LISTINGS = ("list_dir", "copilot_listDirectory")  # its searches take no `path`
_SERVER_LETTERS = 13  # as many of a server's name as go into a tool's


def read(payload: Payload) -> Event:
    name = text_field(payload, "hookEventName") or text_field(payload, "hook_event_name", required=True)
    kind, detail = declared_event("vscode", name, payload)
    cwd = folder_field(payload, "cwd") if "cwd" in payload else os.getcwd()  # a window may have no folder open
    return Event(
        kind,
        name,
        text_field(payload, "sessionId") or text_field(payload, "session_id"),
        cwd,
        project=cwd,
        call=_call(payload, cwd) if kind in ("call", "result") else None,
        call_id=text_field(payload, "tool_use_id"),
        detail=detail,
        can_ask=True,
    )


def _call(payload: Payload, cwd: str) -> Call:
    tool, input = text_field(payload, "tool_name", required=True), input_field(payload, "tool_input")
    if tool.startswith("mcp_") and not tool.startswith("mcp__"):
        return Call(_mcp_tool(tool[4:], cwd), input, cwd)
    input = heeded(tool, input, ("path",) if tool in _LISTINGS else ("query", "offset", "limit"))
    if common_name(tool) == "Grep" and tool.lower() not in INDEX_SEARCHES:
        input["follow"] = True
        # Any other pattern may name a folder, and so every file in it.
        names = text_field(input, "includePattern").rpartition("/")[2]
        if names.startswith("*.") and names[2:].isalnum() and "," not in input["includePattern"]:
            input["glob"] = names
    return Call(tool, input, cwd)


def _mcp_tool(joined: str, project: str) -> str:
    for server in sorted(mcp_servers(f"{project}/.vscode/mcp.json", "servers"), key=len, reverse=True):
        if joined.startswith(start := in_tool_name(server.lower()[:_SERVER_LETTERS]) + "_"):
            return mcp_name(server, joined.removeprefix(start))
    server, _, tool = joined.partition("_")
    return mcp_name(server, tool)


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    """No grant is sent: it would lift VS Code's own prompt, and the hook is not told its terminal's folder."""
    specific: dict[str, Any] = {"additionalContext": reply.context} if reply.context else {}
    if event.kind == "call" and reply.verdict in ("ask", "deny"):
        specific |= {"permissionDecision": reply.verdict, "permissionDecisionReason": reply.reason}
    return envelope(event, reply, specific)


ADAPTER = Adapter(read, write)
