"""The place that an effect is on, as a person would name it."""

from __future__ import annotations

import os

from tool_guard.display import counted, one_line
from tool_guard.files import Files, is_within
from tool_guard.model import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.model import Effect

MAX_COUNTED = 5000
WIDTH = 100
_LANDMARKS = {".": "the project", "~": "the home folder"}


def short_path(path: str, root: str) -> str:
    """From the project root or `~` where it lies under one."""
    home = os.path.expanduser("~")
    for folder, prefix in ((root, ""), (os.path.realpath(root), ""), (home, "~/")):
        if folder != "/" and is_within(path, folder):
            path = (prefix + path[len(folder) + 1 :]).rstrip("/") or "."
            break
    return one_line(path, WIDTH, path[-WIDTH:])


def place(effect: Effect, root: str) -> str:
    marks = effect.marks
    if len(effect.target) == 1 and not is_known(effect.target):
        return "a path that cannot be worked out" + (", and everything in it" if "recursive" in marks else "")
    name = one_line(effect.target, WIDTH) if effect.remote else short_path(effect.target, root)
    real = name if effect.remote else short_path(effect.real or effect.target, root)
    link = f" (really {real})" if real != name else ""
    landmark = "" if effect.remote else _LANDMARKS.get(name, "")
    files = Files("")
    is_local = not effect.remote and is_known(effect.real)
    exists = is_local and files.exists(effect.real)
    is_folder = exists and files.is_folder(effect.real)
    folder = f"{name.rstrip('/')}/"
    inside = f"in {landmark}{link}" if landmark else f"under {folder}{link}"
    if "recursive" not in marks or (exists and not is_folder):
        # Such as `git diff src` and `git clean`, which pick their own files.
        picks = "bulk" in marks or effect.kind == "read" or ("edit" in marks and "mode" not in marks)
        return f"files {inside}" if is_folder and picks else (landmark or name) + link
    if effect.search is not None and effect.search.include:
        return f"the files named {one_line(', '.join(effect.search.include), WIDTH)} {inside}"
    if "bulk" in marks or effect.kind not in ("delete", "copy"):
        return f"files {inside}"
    if is_local and files.link_target(effect.real) is not None:
        return f"the link {name}"
    note = ""
    if is_local and effect.kind == "delete":
        note = _count(files, effect.real) if exists else " (not there now)"
    return f"{landmark or f'the folder {folder}'}{link} and everything in it{note}"


def _count(files: Files, folder: str) -> str:
    count = 0
    pending = [folder]
    for current in pending:
        for name, is_folder in files.entries(current):
            if is_folder:
                pending.append(f"{current}/{name}")
            else:
                count += 1
            if count > MAX_COUNTED:
                return f" (over {MAX_COUNTED:,} files)"
            if len(pending) > MAX_COUNTED:
                return f" (over {MAX_COUNTED:,} folders)"
    return f" ({counted(count, 'file')})"
