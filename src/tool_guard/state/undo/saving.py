"""Copies files and commits into the store, within the room and the time that one save has."""

from __future__ import annotations

import time
from stat import S_ISDIR, S_ISLNK, S_ISREG

from tool_guard.core.disk import signature
from tool_guard.core.system import os
from tool_guard.state.undo.store import CHUNK, Entry, Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any

    from tool_guard.core.world import World
    from tool_guard.stakes.loss import References

MAX_SECONDS = 5.0
_TRIES = 3
_SETTLED = 2_000_000_000  # nanoseconds: the coarsest clock of a file system
_OPERATIONS = ("index", "MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def reason_of(error: OSError) -> str:
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]


class Saver(Writer):
    """`left_out` gives the reason for each path that is not saved.

    A file that stands in `known` and has not changed since the time `known_at` is not read again.
    """

    def __init__(self, room: float, seconds: float = MAX_SECONDS) -> None:
        super().__init__()
        self.entries: dict[str, Entry] = {}
        self.left_out: dict[str, str] = {}
        self.known: Mapping[str, Entry] = {}
        self.known_at = 0
        self._room = room
        self._empty = ""  # the digest of no content
        self._deadline = time.monotonic() + seconds

    def add(self, paths: Iterable[str], is_seen: bool = True) -> None:
        """The smallest come first, so that one large file does not crowd out many."""
        statuses = []
        for path in paths:
            if path not in self.entries:
                try:
                    statuses.append((path, os.lstat(path)))
                except (FileNotFoundError, NotADirectoryError):
                    self.entries[path] = Entry(path, 0, is_seen=is_seen)
                except OSError as error:
                    self._leave_out(path, error)
        for path, status in sorted(statuses, key=lambda pair: pair[1].st_size):
            try:
                self.entries[path] = entry = self._entry(path, status)
                entry.is_seen = is_seen
            except OSError as error:
                self._leave_out(path, error)

    def _leave_out(self, path: str, error: OSError) -> None:
        self.entries[path] = Entry(path, 0)
        self.left_out[path] = reason_of(error)

    def _entry(self, path: str, status: os.stat_result) -> Entry:
        mode, mark = status.st_mode, signature(status)
        if S_ISLNK(mode):
            return Entry(path, mode, self.put(os.readlink(os.fsencode(path))), mark)
        if not S_ISREG(mode):  # a pipe, a socket or a device holds nothing
            return Entry(path, mode if S_ISDIR(mode) else 0)
        if status.st_size > self._room:
            raise OSError(0, "over the size limit")
        self._room -= status.st_size
        known = self.known.get(path)
        if known and known.mode and known.signature == mark and status.st_ctime_ns < self.known_at - _SETTLED:
            return Entry(path, mode, known.digest, mark)
        if time.monotonic() > self._deadline:
            raise OSError(0, "there was no time")
        if not status.st_size:
            self._empty = self._empty or self.put(b"")
            return Entry(path, mode, self._empty, mark)
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb", 0) as file:
            for _ in range(_TRIES):
                before = os.fstat(file.fileno())
                if not S_ISREG(before.st_mode) or before.st_size > status.st_size + self._room:
                    break
                read = self._chunks(file.fileno(), before.st_size)
                digest = self.put(b"".join(read)) if before.st_size <= CHUNK else self.put_stream(read)
                if signature(os.fstat(file.fileno())) == signature(before):
                    return Entry(path, before.st_mode, digest, signature(before))
        raise OSError(0, "it keeps changing")

    def _chunks(self, descriptor: int, size: int) -> Iterator[bytes]:
        for start in range(0, size, CHUNK):
            if time.monotonic() > self._deadline:
                raise OSError(0, "there was no time")
            yield os.pread(descriptor, min(CHUNK, size - start), start)

    def add_references(self, world: World, taken: References, packs: bool) -> dict[str, Any]:
        """With `packs` the commits themselves are copied, so that they outlast git's own clean-up."""
        from tool_guard.core.project import git_folders

        repository = world.repository(taken.top)
        assert repository is not None
        facts: dict[str, Any] = {"top": taken.top, "refs": taken.refs, "stashes": taken.stashes}
        if taken.takes_index:
            paths = [f"{git_folders(world.disk, taken.top)[0]}/{name}" for name in _OPERATIONS]
            facts |= {"head": repository.commit("HEAD"), "index": list(filter(world.disk.exists, paths))}
            self.add(facts["index"])
        wanted = [*(taken.refs.values() if taken.commits else ()), *taken.stashes, *taken.staged.values()]
        if packs and wanted:
            held = repository.line("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
            others = [f"^{line.partition(' ')[0]}" for line in held.split("\n") if line]
            others = [each for each in others if each[1:] not in wanted]
            given = "".join([f"{each}\n" for each in (*wanted, *others)]).encode()
            pack = world.disk.git(taken.top, ("pack-objects", "--revs", "--stdout", "--quiet"), given)
            if pack and len(pack) <= self._room:
                self._room -= len(pack)
                facts["pack"] = self.put(pack)
            else:
                self.left_out[f"{taken.top}/.git"] = "over the size limit" if pack else "git could not copy the commits"
        return facts
