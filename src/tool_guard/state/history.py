"""Reads decision logs as a stream: this machine's, or files from others."""

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from tool_guard.jsontext import loads
from tool_guard.model import STRICTNESS
from tool_guard.state import log

Record = dict[str, Any]

MAX_LINE = 1024 * 1024
_WINDOW = 5000
_PROGRESS_STEP = 1024 * 1024
_TEXT_FIELDS = {
    "decision": (
        "time",
        "id",
        "machine",
        "host",
        "project",
        "cwd",
        "session",
        "tool",
        "verdict",
        "rule",
        "layer",
        "reason",
    ),
    "outcome": ("time", "id", "machine", "session", "outcome"),
}


def log_files(places: Sequence[str | os.PathLike[str]] = ()) -> list[str]:
    """The files named, and those in the folders named, oldest first. With no place, this user's log."""
    files = []
    for place in [os.fspath(place) for place in places] or [log.folder()]:
        if os.path.isdir(place):
            files += [os.path.join(place, name) for name in sorted(os.listdir(place)) if name.endswith(".jsonl")]
        elif places:
            files.append(place)
    return list(dict.fromkeys(files))


class History:
    """`skipped` counts the lines that were torn or foreign. `advance` is told how many more bytes have been read."""

    def __init__(self, files: Iterable[str], advance: Callable[[int], object] = lambda _: None) -> None:
        self.files = list(files)
        self.advance = advance
        self.skipped = 0

    def records(self) -> Iterator[Record]:
        """Decisions and outcomes, as stored."""
        for path in self.files:
            with open(path, "rb") as file:
                for line in self._lines(file):
                    record = parse_record(line)
                    if record is not None:
                        yield record
                    elif not line.isspace():
                        self.skipped += 1

    def decisions(self) -> Iterator[Record]:
        """Each decision in order, with its last `outcome`, or None. An outcome is sought in the next few thousand."""
        window: OrderedDict[int, Record] = OrderedDict()
        latest: dict[str, Record] = {}
        for number, record in enumerate(self.records()):
            if record["type"] == "outcome":
                if record["id"] in latest:
                    latest[record["id"]]["outcome"] = record["outcome"]
                continue
            record["outcome"] = None
            window[number] = latest[record["id"]] = record
            if len(window) > _WINDOW:
                oldest = window.popitem(last=False)[1]
                if latest.get(oldest["id"]) is oldest:
                    del latest[oldest["id"]]
                yield oldest
        yield from window.values()

    def _lines(self, file: BinaryIO) -> Iterator[bytes]:
        unreported = 0
        while line := file.readline(MAX_LINE):
            piece = line
            unreported += len(piece)
            while len(piece) == MAX_LINE and not piece.endswith(b"\n"):  # too long for a record: pass over the rest
                piece = file.readline(MAX_LINE)
                unreported += len(piece)
            if unreported > _PROGRESS_STEP:
                self.advance(unreported)
                unreported = 0
            yield line
        self.advance(unreported)


def parse_record(line: bytes) -> Record | None:
    try:
        record = loads(line.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        return None
    if (
        not isinstance(record, dict)
        or record.get("v") != log.VERSION
        or record.get("type") not in ("decision", "outcome")
    ):
        return None
    for field in _TEXT_FIELDS[record["type"]]:
        if not isinstance(record.get(field), str):
            return None
    if record["type"] == "decision":
        is_call = isinstance(record.get("input"), dict) and isinstance(record.setdefault("agent", None), str | None)
        return record if is_call and record["verdict"] in STRICTNESS else None
    return record
