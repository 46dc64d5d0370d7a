"""Saves what one call is seen to take."""

from __future__ import annotations

import os
import time
from posixpath import basename
from stat import S_ISREG

from tool_guard.core.disk import ancestors
from tool_guard.core.effects import FileEffect, Kind
from tool_guard.policy.undo import UndoLimits
from tool_guard.secrets.files import holds_variables, may_hold_secrets
from tool_guard.session.context import subject_of
from tool_guard.stakes.loss import Manner
from tool_guard.state import sessions
from tool_guard.state.locks import Lock
from tool_guard.state.undo import store
from tool_guard.state.undo.saving import Saver, reason_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from tool_guard.core.calls import Call, Decision
    from tool_guard.guard import Guard
    from tool_guard.hosts.event import Event
    from tool_guard.stakes.reckoning import Reckoning
    from tool_guard.state.sessions import Session

_MANY = 500
_MOST_SECRETS = 200


def facts_of(kind: str, event: Event, guard: Guard, decision: Decision, id: str, key: str) -> dict[str, Any]:
    call = event.call
    assert call is not None
    return store.new_facts(kind, decision.world.disk.resolve(guard.root), subject_of(call, decision)) | {
        "other_ids": [id, event.call_id[:200]] if kind == "call" else [],  # the log's and the host's
        "session": event.session,
        "key": key,
        "is_asked": decision.verdict == "ask",
    }


def save_call(facts: dict[str, Any], guard: Guard, reckoning: Reckoning, worktrees: Sequence[str]) -> Mapping[str, str]:
    """Returns what was left out, with the reasons. `worktrees` are saved whole."""
    losses = [loss for loss in reckoning.losses if loss.manner is not Manner.MOVE]
    files = [path for loss in losses for path in reckoning.files(loss)]
    taken = [(loss.references, loss.manner is Manner.BULK) for loss in losses if loss.references]
    is_open = any(loss.is_open or loss.doubt for loss in losses)
    is_history = any(each.commits or each.stashes or each.staged for each, _ in taken)
    if reckoning.room is None:
        return {}
    saver = Saver(reckoning.room)
    if not (files or reckoning.folders or is_open or is_history or worktrees):
        moved = [path for loss in reckoning.losses for path, _ in loss.roots if may_hold_secrets(basename(path))]
        _keep_masked(facts["session"], saver, moved)  # a move loses nothing, and so gets no record
        return {}
    facts["deletes"] = any(loss.effect.kind is not Kind.WRITE for loss in losses)
    try:
        with Lock(store.folder(), is_shared=True):
            if sum(map(reckoning.size, files)) > reckoning.room or len(files) > _MANY:
                saver.add([path for loss in losses for path in reckoning.only_copies(loss)])
            saver.add(files)
            facts["git"] = [saver.add_references(reckoning.world, each, packs) for each, packs in taken]
            saver.add([path for loss in reckoning.losses for path in reckoning.files(loss)] + reckoning.folders)
            # `git rm` and `rmdir -p` also take the folders that they have emptied.
            named = [path for loss in losses if loss.effect.kind is not Kind.WRITE for path, _ in loss.roots]
            above = {each for path in named for each in ancestors(path)}
            saver.add([each for each in above if each.startswith(facts["project"] + "/")], is_seen=False)
            saver.add([path for loss in losses for path in loss.records])
            for worktree in ["", *worktrees] if is_open else worktrees:  # "" is the project
                from tool_guard.state.undo.project import add_project

                add_project(saver, facts, reckoning.world, worktree)
            saver.record(facts, saver.entries.values())
    except OSError as error:
        return dict.fromkeys([*files, *[f"{each.top}/.git" for each, _ in taken]], reason_of(error))
    keep_within_limits(saver, guard)
    _keep_masked(facts["session"], saver)
    return saver.left_out


def _keep_masked(session: str, saver: Saver, more: Sequence[str] = ()) -> None:
    try:
        if session and more:
            with Lock(store.folder(), is_shared=True):
                saver.add(more)
                saver.count()
        if session and (secrets := secrets_in(saver)):
            sessions.update(session, lambda latest: note_secrets(latest, secrets))
    except (OSError, sessions.StateError):  # the session's other records report the fault
        return


def secrets_in(saver: Saver) -> list[list[str]]:
    """Its files of secrets, whose values stay masked once the files are changed or gone."""
    files = [entry for entry in saver.entries.values() if S_ISREG(entry.mode) and entry.size]
    return [[each.path, each.signature, each.digest] for each in files if may_hold_secrets(basename(each.path))]


def note_secrets(session: Session, secrets: list[list[str]]) -> None:
    latest = {(path, digest): was for path, was, digest in [*session.saved_secrets, *secrets]}
    noted = [[path, was, digest] for (path, digest), was in latest.items()]
    noted.sort(key=lambda each: holds_variables(basename(each[0])))  # so that many keys crowd out no env file
    session.saved_secrets = noted[-_MOST_SECRETS:]


def keep_within_limits(saver: Saver, guard: Guard) -> None:
    limits, stamp = UndoLimits(guard.layers), f"{store.folder()}/saves.ages"
    try:
        is_recent = os.access(stamp, os.F_OK) and abs(time.time() - os.stat(stamp).st_mtime) < 86_400
        if saver.count() > limits.total or not is_recent:
            from tool_guard.state.undo.cleaning import clean

            clean(limits.total, limits.days)
    except OSError:  # the save itself is whole, and the next one tries again
        return


def deletion_notice(reckoning: Reckoning, call: Call, root: str, id: str) -> str:
    """For only copies that are deleted or emptied without a question."""
    gone = {
        path
        for loss in reckoning.losses
        if loss.manner is not Manner.MOVE
        and isinstance(loss.effect, FileEffect)
        and _removes(loss.effect, call, reckoning)
        for path in reckoning.only_copies(loss)
    }
    if not gone or reckoning.room is None:
        return ""
    from tool_guard.policy.explain.losses import file_names

    names = file_names(gone, root, reckoning.world)
    return f"Tool Guard saved {names}, which this call deletes or empties. To bring it back: tool-guard undo {id}"


def _removes(effect: FileEffect, call: Call, reckoning: Reckoning) -> bool:
    if effect.kind is Kind.DELETE or effect.part.argv[:1] == ["truncate"]:
        return True
    text = reckoning.world.written(effect.on.real, "/") if "content" not in call.input else call.input["content"]
    return isinstance(text, str) and not text.strip()
