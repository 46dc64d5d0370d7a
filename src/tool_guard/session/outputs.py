"""Masks the output of a call that has run, for any host or proxy."""

from __future__ import annotations

from tool_guard.core.disk import Disk, signature
from tool_guard.core.display import one_line
from tool_guard.secrets.known import MAX_FILE
from tool_guard.session.context import call_key, guard_for, session_of
from tool_guard.state import log, surveys
from tool_guard.state.sessions import StateError
from tool_guard.tools import common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tool_guard.core.calls import Decision
    from tool_guard.guard import Guard
    from tool_guard.hosts.event import Event, Reply


def mask_output(event: Event, reply: Reply, base: Guard | None = None) -> None:
    """Sets the reply's `output` if the event's has to change. Where it cannot be changed, the user is told."""
    if _printed_nothing(event):
        return
    try:
        session = session_of(event)
        guard = guard_for(session, event.project, event.cwd, base)
    except StateError:  # the session's own layer lifts nothing
        session, guard = None, guard_for(None, event.project, event.cwd, base)
    if not guard.layers:
        return
    earlier = surveys.load(guard.root)
    masker = guard.masker(earlier, event.call.agent if event.call else None)
    masker.former = list(_former_contents(session.saved_secrets)) if session else ()
    output = masker.mask(event.output, lambda: _approved(event, guard))
    notice = masker.fault
    if event.can_rewrite and output is not event.output:
        reply.output = output
    elif masker.names:
        notice = (
            f"the model has seen the value of {', '.join(masker.names[:10])}, in output that the host gives no way to"
            " mask. Consider replacing that secret"
        )
    if notice:
        reply.notice = f"{reply.notice}\nTool Guard: {one_line(notice)}.".lstrip()
    if masker.survey != earlier:
        try:
            surveys.store(guard.root, masker.survey, not earlier)
        except OSError:  # the next call surveys again, and the log has reported the folder
            return


def _former_contents(saved: list[list[str]]) -> Iterator[tuple[str, bytes]]:
    """A call may print a secret, and then remove its file or write another value there."""
    disk = Disk()
    for path, was, digest in saved:
        status = disk.status(path)
        if status is None or signature(status) != was:
            from tool_guard.state.undo.store import content_path

            yield path, disk.head(content_path(digest), MAX_FILE) or b""


def _printed_nothing(event: Event) -> bool:
    """Whether it is the result of a shell command, with nothing in it but the host's own field names and flags."""
    if event.call is None or common_name(event.call.tool) != "Bash" or not isinstance(event.output, dict):
        return False
    return all(value in ("", None, True, False) for value in event.output.values())


def _approved(event: Event, guard: Guard) -> Decision | None:
    """The call's decision, if it was put to the user. That it ran is their answer."""
    if event.call is None:
        return None
    logged = log.recent_decision(call_key(event, event.call.tool, event.call.input))
    return guard.judge(event.call) if logged.get("verdict") == "ask" or logged.get("approval") else None
