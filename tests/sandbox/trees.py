"""Helpers for tests that compare a real tree before and after."""

import os
from pathlib import Path


def snapshot(top, without=None):
    """Every entry's mode and content, outside the folder `without`."""
    found = {}
    for folder, folders, names in os.walk(top):
        for path in [Path(folder, name) for name in folders + names]:
            if without is None or not path.is_relative_to(without):
                content = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
                found[path] = (path.lstat().st_mode, content)
    return found


def put(path, text="kept\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
