"""Gemini CLI's hook events and replies. Its `ask` waits for ever when headless, and a hook cannot tell if it is."""

from __future__ import annotations

from tool_guard.core.calls import Call
from tool_guard.hosts.event import Adapter, Event, declared_event, envelope, folder_field, object_field, text_field
from tool_guard.hosts.fields import heeded, in_place_of_result, mcp_name, working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply

_OWN_FIELDS = ("dir_path", "pattern", "include_pattern")


def read(payload: Payload) -> Event:
    name = text_field(payload, "hook_event_name", required=True)
    kind, detail = declared_event("gemini", name, payload)
    project = folder_field(payload, "cwd")
    call = None
    if kind in ("call", "result"):
        tool = _tool(payload)
        call = Call(tool, heeded(tool, object_field(payload, "tool_input"), _OWN_FIELDS), project)
    return Event(
        kind,
        name,
        text_field(payload, "session_id"),
        working_folder(call, "dir_path") if call else project,
        project=project,
        call=call,
        detail=_outcome(payload) if kind == "result" else detail,
        output=_shown(payload.get("tool_response")),
        can_rewrite=True,
    )


def _tool(payload: Payload) -> str:
    tool = text_field(payload, "tool_name", required=True)
    if payload.get("mcp_context") is not None:
        context = object_field(payload, "mcp_context")
        return mcp_name(text_field(context, "server_name", True), text_field(context, "tool_name", True))
    if tool.startswith("mcp_") and not tool.startswith("mcp__"):
        server, _, rest = tool[4:].partition("_")
        return mcp_name(server, rest)
    return tool


def _outcome(payload: Payload) -> str:
    response = payload.get("tool_response")
    return "failed" if isinstance(response, dict) and response.get("error") else "ran"


def _shown(response: object) -> object:
    """The model gets an error's message, or else the content."""
    if not isinstance(response, dict):
        return response
    error, content = response.get("error"), response.get("llmContent")
    if isinstance(content, list):
        content = "\n".join([str(part.get("text", "") if isinstance(part, dict) else part) for part in content])
    return error.get("message") if isinstance(error, dict) else content


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    answer: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    if event.kind == "call" and reply.verdict == "deny":
        answer = {"decision": "deny", "reason": reply.reason}
    elif reply.output is not None:
        answer = {"decision": "deny", "reason": in_place_of_result(reply.output)}
    elif reply.input is not None:
        specific = {"tool_input": reply.input}
    elif reply.context:
        specific = {"additionalContext": reply.context}
    return envelope(event, reply, specific, answer)


ADAPTER = Adapter(read, write)
