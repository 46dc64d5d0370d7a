"""Saves a whole project, for programs that the guard cannot see into."""

from __future__ import annotations

import os

from tool_guard.core.disk import is_within
from tool_guard.policy.undo import UndoLimits
from tool_guard.session.saves import facts_of, keep_within_limits, note_secrets, secrets_in
from tool_guard.state import log, sessions
from tool_guard.state.folders import replace_file
from tool_guard.state.locks import Lock
from tool_guard.state.undo import store
from tool_guard.state.undo.project import add_project, latest_path
from tool_guard.state.undo.saving import Saver, reason_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.calls import Decision
    from tool_guard.core.world import World
    from tool_guard.guard import Guard
    from tool_guard.hosts.event import Event
    from tool_guard.state.sessions import Session


def save_turn(event: Event, guard: Guard, decision: Decision, session: Session, key: str) -> str:
    """Returns a notice of what had to be left out, if the user has not been told of it."""
    # Calls that start side by side all save. The first to finish does so before any of them has run.
    name, world = f"{session.turn:016x}-{log.checksum(session.id)}", decision.world
    facts = facts_of("turn", event, guard, decision, "", key)
    room, project = UndoLimits(guard.layers).room, facts["project"]
    saver = Saver(room or 0)
    if room is not None and is_within(world.disk.resolve(world.home), project):
        saver.left_out[project] = "it holds the whole home folder"
    elif room is not None:
        try:
            with Lock(store.folder(), is_shared=True):
                add_project(saver, facts, world)
                with Lock(f"{store.folder()}/turns"):
                    if not os.path.exists(f"{store.folder()}/saves/{name}"):
                        saver.record(facts, saver.entries.values(), name)
                        replace_file(latest_path(project), name.encode())
            keep_within_limits(saver, guard)
        except OSError as error:
            saver.left_out = {project: reason_of(error)}
    return sessions.update(session.id, lambda latest: _close(latest, session.turn, saver, guard, world))


def _close(session: Session, turn: int, saver: Saver, guard: Guard, world: World) -> str:
    session.saved_turn = turn
    note_secrets(session, secrets_in(saver))
    # By folder, or each new file of a large data set would be news.
    topics = {path: f"unsaved {path.rpartition('/')[0]}" for path in saver.left_out}
    news = [path for path, topic in topics.items() if topic not in session.told]
    if not news:
        return ""
    from tool_guard.policy.explain.losses import file_names

    session.told += list(dict.fromkeys(map(topics.__getitem__, news)))[:1000]
    return (
        f"Tool Guard could not save {file_names(news, guard.root, world)} for this turn ({saver.left_out[news[0]]}),"
        " so `tool-guard undo --turn` cannot bring that back."
    )
