"""Keeps the state folder bounded in size and age."""

from __future__ import annotations

import os
import time

MAX_AGE = 90 * 86_400
MAX_LOG = 512 * 1024 * 1024


def close_log(path: str, last_written: str) -> None:
    """Name the current log file after its last record, and drop the oldest files."""
    folder = os.path.dirname(path)
    os.rename(path, f"{folder}/{last_written.replace(':', '')}-{os.urandom(2).hex()}.jsonl")
    prune(folder, MAX_AGE, MAX_LOG)


def prune(folder: str, max_age: float, max_size: float = float("inf")) -> None:
    """Keep the newest files that fit. The caller holds the folder's lock."""
    oldest = time.time() - max_age
    for modified, size, path in newest_first(folder):
        max_size -= size
        if modified < oldest or max_size < 0:
            os.unlink(path)


def newest_first(folder: str) -> list[tuple[float, int, str]]:
    """The time, size and path of each file."""
    files = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        path = f"{folder}/{name}"
        try:
            if os.path.isfile(path):
                found = os.stat(path)
                files.append((found.st_mtime, found.st_size, path))
        except FileNotFoundError:
            continue
    return sorted(files, reverse=True)
