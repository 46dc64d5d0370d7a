"""Adds a whole project to a save."""

from __future__ import annotations

from tool_guard.core.disk import is_within
from tool_guard.stakes.survey import Survey
from tool_guard.state import log
from tool_guard.state.folders import state_folder
from tool_guard.state.undo import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.core.world import World
    from tool_guard.state.undo.saving import Saver

_THOROUGH_EVERY = 3600 * 10**9


def add_project(saver: Saver, facts: dict[str, Any], world: World, worktree: str = "") -> None:
    """Add every file that git could not bring back, and the commits that hold the rest."""
    project = worktree or facts["project"]
    if is_within(world.disk.resolve(world.home), project):
        return
    try:
        latest = store.load(world.disk.text(latest_path(project), 100) or "none")
        saver.known, saver.known_at = {entry.path: entry for entry in latest.entries()}, latest.facts["time"]
        facts["thorough"] = latest.facts["thorough"]
    except (OSError, ValueError, KeyError):
        facts["thorough"] = 0
    is_thorough = not worktree and not 0 <= facts["time"] - facts["thorough"] < _THOROUGH_EVERY
    survey = Survey(world, project, [world.disk.resolve(state_folder())], is_thorough)
    saver.add(survey.work, is_seen=False)
    saver.add(survey.data, is_seen=False)
    saver.left_out |= dict.fromkeys(survey.unfinished, "too many files, or a folder that may not be entered")
    # Between thorough looks, what was copied last time is copied again, in case git would not give it back the same.
    carried = [path for path, entry in saver.known.items() if entry.mode and not is_thorough]
    left_out = dict(saver.left_out)
    others = [path for path in survey.irregular + carried if path not in saver.entries]
    saver.add(filter(world.disk.exists, others), is_seen=False)
    for path in saver.left_out.keys() - left_out.keys():  # git's own copy is better than none
        del saver.entries[path], saver.left_out[path]
    facts["commits"] |= survey.commits
    facts["thorough"] = facts["time"] if is_thorough else facts["thorough"]


def latest_path(project: str) -> str:
    """Holds the name of the project's latest turn."""
    return f"{store.folder()}/turns/{log.checksum(project)}"
