"""OpenCode's tool events, as `plugin.js` passes them on, and the replies that it acts on. A plugin cannot ask."""

from __future__ import annotations

from tool_guard.core.calls import Call
from tool_guard.core.system import os
from tool_guard.hosts.event import Adapter, Event, declared_event, folder_field, object_field, text_field
from tool_guard.hosts.fields import heeded, split_mcp_name, working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply

_OWN_FIELDS = ("workdir", "path", "pattern", "include", "offset", "limit")


def read(payload: Payload) -> Event:
    """`input` and `output` are the arguments of OpenCode's own hook; the plugin adds the other fields."""
    given = object_field(payload, "input")
    project = folder_field(payload, "cwd") if "cwd" in payload else os.getcwd()
    arguments = object_field(object_field(payload, "output"), "args")
    tool = _tool(text_field(given, "tool", required=True), payload.get("servers"))
    call = Call(tool, heeded(tool, arguments, _OWN_FIELDS), project, text_field(payload, "agent") or None)
    name = text_field(payload, "event") or "tool.execute.before"
    kind, detail = declared_event("opencode", name, payload)
    return Event(
        kind,
        name,
        text_field(payload, "session") or text_field(given, "sessionID"),
        working_folder(call, "workdir"),
        project=project,
        call=call,
        call_id=text_field(given, "callID"),
        detail=detail,
        output=payload.get("result"),
        can_rewrite=True,
    )


def _tool(name: str, servers: object) -> str:
    """An MCP tool is called `server_tool`. A server named `apply` must not hide `apply_patch`."""
    if not isinstance(servers, list) or name == "apply_patch":
        return name
    return split_mcp_name(name, "_", map(str, servers)) or name


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    answer: dict[str, Any] = {}
    if reply.verdict == "deny":
        answer = {"decision": "deny", "reason": reply.reason}
    elif reply.input is not None:
        answer["args"] = reply.input
    elif reply.output is not None:
        answer["result"] = reply.output
    if reply.notice:
        answer["notice"] = reply.notice
    return answer or None


ADAPTER = Adapter(read, write)
