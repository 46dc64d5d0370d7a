"""Codex CLI's hook events and replies. It runs a call whose hook answers `ask`, or anything else that it rejects."""

from __future__ import annotations

from tool_guard.hosts.event import Adapter, Event, declared_event, envelope, folder_field, plain_call, text_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.hosts.event import Payload, Reply


def read(payload: Payload) -> Event:
    name = text_field(payload, "hook_event_name", required=True)
    kind, detail = declared_event("codex", name, payload)
    cwd = folder_field(payload, "cwd")
    return Event(
        kind,
        name,
        text_field(payload, "session_id"),
        cwd,
        call=plain_call(payload, cwd) if kind in ("call", "result") else None,
        call_id=text_field(payload, "tool_use_id"),
        parent_id=text_field(payload, "parent_tool_use_id"),
        detail=detail,
        output=payload.get("tool_response"),
        transcript=text_field(payload, "transcript_path"),
        can_rewrite=True,
    )


def write(event: Event, reply: Reply) -> dict[str, Any] | None:
    answer: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    if event.kind == "call" and reply.verdict == "deny":
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.reason}
    elif reply.output is not None:
        from tool_guard.hosts.fields import in_place_of_result  # no other event needs that module

        answer = {"decision": "block", "reason": in_place_of_result(reply.output)}
    elif reply.input is not None:  # the only use of `allow` that Codex accepts
        specific = {"permissionDecision": "allow", "updatedInput": reply.input}
    elif reply.context:  # never beside a denial, which a version that lacks this field would then ignore
        specific = {"additionalContext": reply.context}
    return envelope(event, reply, specific, answer)


ADAPTER = Adapter(read, write)
