"""Notes each place that a call writes, before and after, so that the agent's own files can be told later."""

from __future__ import annotations

import time
from stat import S_ISDIR

from tool_guard.core.disk import Disk, folders_above, is_within, signature
from tool_guard.core.effects import FileEffect, Kind, Mark
from tool_guard.core.text import is_known
from tool_guard.stakes.history import FOLDER, fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tool_guard.core.calls import Decision
    from tool_guard.core.effects import Part
    from tool_guard.stakes.reckoning import Reckoning

_MOST_NOTED = 500
_MOST_COMPARED = 1024 * 1024
_SWEEP = "sweep"  # stands among the paths, for an edit that picks its own files
_JUST_NOW = 5 * 10**9  # nanoseconds. What changed earlier may be the user's work while a prompt was open.


def before_writes(decision: Decision, reckoning: Reckoning) -> dict[str, list[Any]]:
    """Each place that the call writes, as it is now, and what is copied or moved there."""
    disk = decision.world.disk
    noted: dict[str, list[Any]] = {}
    writes = [each for each in decision.effects if isinstance(each, FileEffect) and each.kind is Kind.WRITE]
    places = [each.on.real for each in writes if not each.remote and Mark.MODE not in each.marks]
    # Every move is noted, or in the temp folder the user's file would pass for a new one.
    moved = [path for path, (_, is_moved) in reckoning.arrivals.items() if is_moved]
    others = list(dict.fromkeys([*reckoning.arrivals, *filter(is_known, places)]))[:_MOST_NOTED]
    for path in dict.fromkeys([*others, *moved]):
        source, is_moved = reckoning.arrivals.get(path, ("", False))
        is_new = is_known(source) and not disk.exists(source)  # made by this same call, or not given
        if is_moved and not is_new:
            noted[path] = [_state(disk, source) if is_known(source) else "unknown", "", source, True]
        elif state := _state(disk, path):
            noted[path] = [state, _fingerprint(disk, path), "", False]
        else:
            noted[path] = ["", "", "" if is_new else source, False]
        made = [above for above in folders_above(path) if above and not disk.exists(above)][-1:]
        noted |= {each: ["", "", "", False] for each in made if each not in noted}
    if sweep := _sweep(decision, reckoning):
        noted[_SWEEP] = ["", sweep, "", False]
    return noted


def _sweep(decision: Decision, reckoning: Reckoning) -> dict[str, Any] | None:
    """Where a formatter or `xargs sed -i` will edit, and the files there that already differ from git's.

    Only for a call that does nothing else, so that what has changed by its end is that edit's work.
    """
    world = decision.world
    edits = [loss.effect for loss in reckoning.losses if loss.is_open and Mark.EDIT in loss.effect.marks]
    if not edits or reckoning.arrivals:
        return None
    parts = set()
    for edit in edits:
        part: Part | None = edit.part
        while part:
            parts.add(part)
            part = part.parent
    if not all(isinstance(each, FileEffect) or each.part in parts for each in decision.effects):
        return None
    if any(each.kind in (Kind.REPO, Kind.DESTROY) for each in decision.effects):
        return None
    root = world.disk.resolve(world.disk.root)
    places = [each.on.real if is_known(each.on.real) else root for each in edits if isinstance(each, FileEffect)]
    repository = world.repository(places[0])
    changes = repository.changes(untracked=True, ignored=True) if repository else None  # as the save has asked
    if repository is None or changes is None or len(changes) > _MOST_NOTED:
        return None
    changed = {path: _state(world.disk, path) for path, change in changes.items() if change.state != "!!"}
    return {"top": repository.top, "places": places, "changed": changed}


def after_writes(before: dict[str, Any]) -> dict[str, Any]:
    """The fields of the call's last note: each place's signature, its content, and what a sweep has edited."""
    disk = Disk()
    after = {path: state for path in before if path != _SWEEP and (state := _state(disk, path))}
    swept = _swept(disk, **before[_SWEEP][1]) if _SWEEP in before else {}
    swept = {path: each for path, each in swept.items() if path not in before}
    written = [*after, *swept][:_MOST_NOTED]
    return {"after": after, "swept": swept, "contents": {path: _fingerprint(disk, path) for path in written}}


def _swept(disk: Disk, top: str, places: list[str], changed: dict[str, str]) -> dict[str, list[str]]:
    """For each file: its signature before, or else the committed blob that it held, and its signature now."""
    from tool_guard.core.repository import Repository

    found, since = {}, time.time_ns() - _JUST_NOW
    for path, change in (Repository(disk, top).changes(untracked=True) or {}).items():
        status = disk.status(path)
        if status and status.st_ctime_ns > since and any(is_within(path, place) for place in places):
            was_committed = path not in changed and change.state == ".M"
            if was_committed or changed.get(path) not in (None, signature(status)):
                found[path] = [changed.get(path, ""), change.head if was_committed else "", signature(status)]
    return found


def _fingerprint(disk: Disk, path: str) -> str:
    content = disk.head(path, _MOST_COMPARED)
    return "" if content is None else fingerprint(content)


def _state(disk: Disk, path: str) -> str:
    status = disk.status(path)
    return "" if status is None else FOLDER if S_ISDIR(status.st_mode) else signature(status)
