"""What the task runners share."""

from __future__ import annotations

from tool_guard.core.effects import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Trace


def note_unread(phrase: str, trace: Trace) -> None:
    """What may run was not found, which is not excused as the project's code."""
    with trace.setting(excused=(), script=None):
        trace.add(Kind.UNKNOWN, phrase)
