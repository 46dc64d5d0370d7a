"""What is done before a call that may change something: the turn's save, the call's own, and the journal's note."""

from __future__ import annotations

from tool_guard.core.declarations import DECLARED
from tool_guard.core.disk import is_within
from tool_guard.core.effects import CHANGES, FileEffect, GitStep
from tool_guard.core.project import worktrees
from tool_guard.session.context import call_ids, redaction_of, report_unstored
from tool_guard.state import journal
from tool_guard.state.sessions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from tool_guard.core.calls import Decision
    from tool_guard.guard import Guard
    from tool_guard.hosts.event import Event, Reply
    from tool_guard.stakes.reckoning import Reckoning
    from tool_guard.state.sessions import Session

_MOST_NAMED = 5


def keep_safe(
    event: Event, guard: Guard, session: Session | None, decision: Decision, reply: Reply, noted: dict[str, Any]
) -> tuple[Decision, str]:
    """The decision, which asks if an only copy could not be saved after all, and for a prompt what the call loses.

    What was saved is added to `noted`, for the call's record.
    """
    assert event.call is not None
    _, key = call_ids(event, event.call, reply)
    effects, lost = decision.effects, ""
    try:
        if session and session.turn != session.saved_turn and event.host in DECLARED:  # a proxy sees no turns
            from tool_guard.session.turns import save_turn

            _tell(reply, save_turn(event, guard, decision, session, key))
    except (OSError, StateError) as error:
        report_unstored(reply, error)
    runs = any(each.picks_files for each in effects)
    reckoning, others = None, _other_worktrees(guard, decision, event.call.cwd) if runs else []
    if others or any(each.kind in CHANGES or isinstance(each.on, GitStep) for each in effects):
        reckoning = guard.site.reckon(decision.world, effects)
        if others or reckoning.may_take_anything():
            decision, lost = _save(event, guard, decision, reply, reckoning, others, noted)
    try:
        if session and (reckoning or decision.verdict == "ask" or journal.exists(session.id)):
            before = {}
            if reckoning:
                from tool_guard.session.making import before_writes

                before = before_writes(decision, reckoning)
            journal.note_start(session.id, key, runs, before)
    except OSError as error:
        report_unstored(reply, error)
    return decision, lost


def _other_worktrees(guard: Guard, decision: Decision, cwd: str) -> list[str]:
    """Those that the call works in. A turn's save leaves them out, since other conversations may be at work there."""
    disk, roots = decision.world.disk, guard.site.roots
    paths = {cwd, *[each.on.real for each in decision.effects if isinstance(each, FileEffect) and not each.remote]}
    outside = [path for path in paths if path[:1] == "/" and not f"{path}/".startswith(roots)]
    tops = worktrees(disk, guard.site.real_root) if outside else ()
    return [top for top in tops if any(is_within(path, top) for path in outside)]


def _save(
    event: Event,
    guard: Guard,
    decision: Decision,
    reply: Reply,
    reckoning: Reckoning,
    others: list[str],
    noted: dict[str, Any],
) -> tuple[Decision, str]:
    from tool_guard.session.saves import deletion_notice, facts_of, save_call

    assert event.call is not None
    facts = facts_of("call", event, guard, decision, *call_ids(event, event.call, reply))
    left_out = save_call(facts, guard, reckoning, others)
    if "deletes" in facts and (saved := _saved(facts, reckoning, left_out)):
        noted["saved"] = saved | {"names": redaction_of(event.call, decision).masking.remark(saved["names"], 500)}
    unsaved = (
        [path for loss in reckoning.losses for path in reckoning.only_copies(loss) if path in left_out]
        if left_out
        else []
    )
    if unsaved and decision.verdict != "ask" and guard.site.has_stakes:
        guard.site.is_full = True
        again = guard.judge(event.call)
        guard.site.is_full = False
        decision = again if again.verdict in ("ask", "deny") else decision
    if decision.verdict == "ask" or unsaved:
        from tool_guard.policy.explain.losses import what_is_lost

        lost = what_is_lost(reckoning, guard.root, left_out)
        if decision.verdict != "ask":
            _tell(reply, f"Tool Guard: this call may {lost or 'change a file that could not be saved'}.")
        return decision, lost
    _tell(reply, deletion_notice(reckoning, event.call, guard.root, facts["id"]))
    return decision, ""


def _saved(facts: dict[str, Any], reckoning: Reckoning, left_out: Mapping[str, str]) -> dict[str, Any]:
    files = list({path: None for loss in reckoning.losses for path in reckoning.files(loss) if path not in left_out})
    kept = [each for each in facts["git"] if f"{each['top']}/.git" not in left_out]
    references = [name for each in kept for name in (*each["refs"], *["a stash entry" for _ in each["stashes"]])]
    if not (files or references):
        return {}
    names = [name.removeprefix(facts["project"] + "/") for name in (files + references)[:_MOST_NAMED]]
    counts = {"files": len(files), "references": len(references)}
    return {"id": facts["id"], **counts, "names": ", ".join(names), "deletes": facts["deletes"]}


def _tell(reply: Reply, notice: str) -> None:
    reply.notice = f"{reply.notice}\n{notice}".strip()
