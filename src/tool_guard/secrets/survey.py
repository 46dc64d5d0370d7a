"""Finds a project's files of secrets without listing all of it for each call.

A folder's time changes whenever a name in it does. So a survey holds that time for each folder, and only the folders
whose time has moved are listed again.
"""

from __future__ import annotations

import time

from tool_guard.core.project import DEPENDENCY_FOLDERS
from tool_guard.secrets.files import may_hold_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypeAlias

    from tool_guard.core.disk import Disk

    Survey: TypeAlias = dict[str, tuple[int, list[str]]]  # a folder, ending in `/` -> its time and its files of secrets

MAX_FOLDERS = 50_000
_MAX_SECONDS = 4.0
_UNSETTLED = 2_000_000_000  # nanoseconds, within which a second change may leave a folder's time as it is
_AGAIN = -1


def surveyed(disk: Disk, tops: Iterable[str], earlier: Survey, most: int = MAX_FOLDERS) -> tuple[Survey, bool]:
    """The survey as it is now, and whether it is whole. One that ran out of time goes on from there the next time."""
    survey, pending = {}, []
    starts: Survey = {top.rstrip("/") + "/": (_AGAIN, []) for top in tops}
    for folder, entry in (starts | earlier).items():
        if status := disk.status(folder):
            survey[folder] = entry
            if status.st_mtime_ns != entry[0]:
                pending.append(folder)
    deadline, is_whole = time.monotonic() + _MAX_SECONDS, True
    for folder, folders, names in disk.walk(pending):
        status = disk.status(folder)
        changed = status.st_mtime_ns if status and abs(time.time_ns() - status.st_mtime_ns) > _UNSETTLED else _AGAIN
        if names is None:  # being let in later would not move its time
            changed = _AGAIN
        survey[folder] = changed, [name for name in names or () if may_hold_secrets(name)]
        new = [name for name in folders if name not in DEPENDENCY_FOLDERS and f"{folder}{name}/" not in survey]
        folders[:] = new[: max(0, most - len(survey))]
        survey.update({f"{folder}{name}/": (_AGAIN, []) for name in folders})
        if time.monotonic() > deadline:
            is_whole = False
            break
    return survey, is_whole and len(survey) < most
