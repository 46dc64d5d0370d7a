"""The one model of what is there: the disk, git and the environment, with this call's own changes laid over them.

Analysis tells the world of each change as it meets it, so a later part of the call finds the script, link or folder
that an earlier part made. `disk` stays as it is before the call, which is what policy weighs.
"""

from __future__ import annotations

import sys

from tool_guard.core.disk import Disk, absolute, folders_above
from tool_guard.core.effects import Kind, Listing, Mark
from tool_guard.core.limits import MAX_NESTING, MAX_SCRIPT
from tool_guard.core.system import WINDOWS, os
from tool_guard.core.text import FETCHED, UNKNOWN, Origin, file_behind, gap_from, is_known, without_origins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
    from typing import Any, TypeVar

    from tool_guard.core.arrivals import Arrivals
    from tool_guard.core.repository import Repository
    from tool_guard.core.walk import Walker

    Fact = TypeVar("Fact")

_CLOCK_LAG = 2_000_000_000  # nanoseconds, by which the time of a file may be behind
_FIRST_PIPE = 63  # as in bash


class World:
    """One call's. `home` and `environ` are those of the user whom the agent works for."""

    began = 0  # when the conversation did, in nanoseconds
    earlier_writes: Callable[[], Collection[str]] = staticmethod(tuple)  # the places that its earlier calls wrote

    def __init__(self, disk: Disk, home: str, environ: Mapping[str, str]) -> None:
        if sys.platform == "win32":
            os.path.not_links.clear()
        self.disk = disk
        self.home = home
        self.environ = environ
        self.changes = 0  # how many the call has made so far
        self._texts: dict[str, str] = {}
        self._changed_at: dict[str, int] = {}
        self._new_names: dict[str, set[str]] = {}
        self._made_at: dict[str, int] = {}  # folders, and those that hold them
        self._barred_at: dict[str, int] = {}  # what was deleted, or given another mode
        self._fresh: set[str] = set()
        self._arrivals: Arrivals | None = None
        self._links: dict[str, str] = {}
        self.earlier_links: Sequence[dict[str, str]] = ()
        self._pipes: dict[str, str] = {}
        self.listings: list[Listing] = []  # globs whose matches the call still holds
        self._listed: dict[str, Listing] = {}
        self._indexed: set[Listing] = set()
        self._repositories: dict[str, Repository | None] = {}
        self._walker: Walker | None = None
        self._worked_out: dict[type, Any] = {}

    @property
    def temp_folder(self) -> str:
        """Where `TMPDIR` leads. Which places count as scratch space does not depend on it."""
        named = self.environ.get("TMPDIR", "")
        return named if named[:1] == "/" else "/tmp"

    # Facts that cost more, each loaded when a call first needs it.

    @property
    def walker(self) -> Walker:
        if self._walker is None:
            from tool_guard.core.walk import Walker

            self._walker = Walker(self.disk, self.repository)
        return self._walker

    @property
    def unfinished(self) -> str:
        """A folder that was too large to look through."""
        return self._walker.unfinished if self._walker else ""

    def once(self, kind: type[Fact], work_out: Callable[[], Fact]) -> Fact:
        """What a later stage derives from the whole call, for whoever else needs it."""
        if kind not in self._worked_out:
            self._worked_out[kind] = work_out()
        fact: Fact = self._worked_out[kind]
        return fact

    def repository(self, folder: str) -> Repository | None:
        """The one whose work tree holds a real path."""
        if folder not in self._repositories:
            from tool_guard.core.repository import Repository

            above = folder.rpartition("/")[0]
            is_top = self.disk.exists(records := f"{folder}/.git")
            # git passes over an empty folder, such as Codex's sandbox leaves in each place that it may write.
            is_top = is_top and (self.disk.exists(f"{records}/HEAD") or not self.disk.is_folder(records))
            outer = self.repository(above) if above and not is_top else None
            self._repositories[folder] = Repository(self.disk, folder) if is_top else outer
        return self._repositories[folder]

    # Paths.

    def resolve(self, path: str, follow_last: bool = True, links: Mapping[str, str] | None = None) -> str:
        """The real place of an absolute path, counting the links that this call has made."""
        if ".." in path and not is_known(path):
            return UNKNOWN
        links = self._links if links is None else links
        for _ in range(MAX_NESTING) if links else ():
            moved = self._through_new_link(path, follow_last, links)
            if moved is None:
                break
            path = moved
            if path[0] != "/":
                return path
        return self.disk.resolve(path, follow_last)

    def places(self, path: str, follow_last: bool) -> Sequence[str]:
        """Also where the path leads if making a link failed, or was in a branch that is not taken."""
        if not self._links:
            return (self.resolve(path, follow_last),)
        return list({self.resolve(path, follow_last, links): None for links in (self._links, *self.earlier_links)})

    def _through_new_link(self, path: str, follow_last: bool, links: Mapping[str, str]) -> str | None:
        names = path.split("/")
        for end in range(2, len(names) + follow_last):
            target = links.get(self.disk.resolve("/".join(names[:end]), False))
            if target is not None:
                return "/".join([target, *names[end:]])
        return None

    def note_link(self, path: str, target: str) -> None:
        """From here on, the absolute `path` leads to the absolute `target`."""
        if path[0] == "/":
            place, target = self.resolve(without_origins(path), False), without_origins(target)
            if self._links.get(place, target) != target or not self.earlier_links:
                self.earlier_links = [*self.earlier_links, self._links]
            self._links = {**self._links, place: target}

    # What is there now.

    def note_change(self, kind: Kind, real: str, marks: Collection[Mark]) -> None:
        self.changes = self._changed_at[real] = self.changes + 1
        if Mark.CREATE not in marks and Mark.MODE not in marks:
            self._texts[real] = UNKNOWN
        if kind is Kind.DELETE or Mark.MODE in marks:
            self._barred_at[real] = self.changes
        if Mark.MOVE in marks:
            self._fresh.clear()  # older files may be in there now
        if kind is Kind.WRITE and is_known(real):
            if Mark.FOLDER in marks:
                self._made_at.update(dict.fromkeys(folders_above(real), self.changes))
            for path in folders_above(real):
                folder, _, name = path.rpartition("/")
                names = self._new_names.setdefault(folder, set())
                if not name or name in names:
                    break
                names.add(name)

    def note_arrival(self, real: str, source: str) -> None:
        """The file or folder now holds what the other one does."""
        if is_known(real + source):
            from tool_guard.core.arrivals import Arrivals

            self._arrivals = self._arrivals or Arrivals()
            self._arrivals.note(real, source)

    def originals(self, real: str, is_tree: bool = False) -> list[str]:
        """Where the path has been, if the call has copied or moved it or a folder above. For a tree, its files too."""
        return self._arrivals.originals(real, is_tree) if self._arrivals else []

    def has_changed(self, path: str, since: int) -> bool:
        """Whether the absolute path was changed after the call had made that many changes."""
        return self.changes > since and self._changed_at.get(self._real(path), 0) > since

    def names_in(self, folder: str) -> Iterator[str]:
        """Of a real folder. What the call has deleted is still named, since the deletion may have failed."""
        met: set[str] = set()
        for each in (folder, *self.originals(folder)):
            for names in (self._new_names.get(each.rstrip("/"), ()), (name for name, _ in self.disk.entries(each))):
                for name in names:
                    if name not in met:
                        met.add(name)
                        yield name

    def exists(self, path: str) -> bool:
        if self.disk.exists(path):
            return True
        if not self.changes:
            return False
        real = self.resolve(path)
        originals = self.originals(real)
        places = [each.rpartition("/") for each in (real, *originals)]
        is_new = any(name in self._new_names.get(folder, ()) for folder, _, name in places)
        return is_new or any(map(self.disk.exists, originals))

    def is_folder(self, path: str) -> bool:
        real = self.resolve(path)
        return any(each in self._made_at or self.disk.is_folder(each) for each in (real, *self.originals(real)))

    def can_enter(self, folder: str) -> bool:
        """Whether the folder exists or the call has just made it, and the call has done nothing to bar the way."""
        if self.changes:
            real = self.resolve(folder)
            made = self._made_at.get(real, 0)
            barred = max([self._barred_at.get(above, 0) for above in folders_above(real)])
            if made or barred:
                return made >= barred
        return self.disk.is_folder(folder + "/.")

    def note_fresh(self, path: str) -> None:
        """This call made the file or folder under a new name, so that removing it again loses nothing."""
        self._fresh.add(self.resolve(path))

    def is_fresh(self, real: str) -> bool:
        return bool(self._fresh) and is_known(real) and not self._fresh.isdisjoint(folders_above(real))

    def listing_of(self, real: str) -> Listing | None:
        """The glob through which the call may have come by this path, however it was spelled since."""
        for listing in self.listings:
            if listing not in self._indexed:
                self._indexed.add(listing)
                for path in listing.paths:
                    self._listed[self.resolve(absolute(path, listing.cwd), False)] = listing
        found = self._listed.get(real)
        return found if found is not None and found in self.listings else None

    # Content.

    def _real(self, path: str) -> str:
        return self.resolve(without_origins(path)) if path[0] == "/" else ""

    def note_text(self, path: str, cwd: str, text: str) -> None:
        """Say what a file that this call has just written holds, for when the call goes on to use it."""
        real = self._real(absolute(path, cwd))
        if real:
            self._texts[real] = UNKNOWN if _may_be_apart(path) else text

    def open_pipe(self, text: str) -> str:
        """The path that stands for a process substitution. Reading it gives the text."""
        path = f"/dev/fd/{_FIRST_PIPE + len(self._pipes)}"
        self._pipes[path] = text
        return path

    def piped(self, path: str) -> str | None:
        return self._pipes.get(path)

    def written(self, path: str, cwd: str) -> str | None:
        """What this call has put in the file or pipe, or None when it has left it alone."""
        if path in self._pipes:
            return self._pipes[path]
        return self._put_in(self._real(absolute(path, cwd))) if self._texts or self._arrivals else None

    def _put_in(self, real: str) -> str | None:
        """A file in a folder that was copied or moved stands for its original."""
        if real in self._texts:
            return self._texts[real]
        for original in self.originals(real):
            if original in self._texts:
                return self._texts[original]
            if self.disk.exists(original) and not self.disk.is_folder(original):
                return gap_from(Origin.CONTENT, original)
        return None

    def all_written(self) -> list[str]:
        return [*self._texts, *self.earlier_writes()]

    def was_written(self, real: str) -> bool:
        """By an earlier call of the conversation."""
        status = self.disk.status(real) if self.began else None
        return status is not None and status.st_ctime_ns > self.began - _CLOCK_LAG and real in self.earlier_writes()

    def text_of(self, path: str, cwd: str) -> str | None:
        """What a file holds at this point of the call, gaps included. None when it cannot be read."""
        if path in self._pipes:
            return self.text(self._pipes[path])
        joined = absolute(path, cwd)
        if not is_known(joined) or _may_be_apart(path):
            return None
        real = self.resolve(joined)
        text = self._put_in(real)
        if text and (original := file_behind(text)) and self.resolve(original) in self.originals(real):
            text, real = None, self.resolve(original)  # as it was when copied, whatever has become of it since
        return self.disk.text(real, MAX_SCRIPT) if text is None else text

    def origin_of(self, path: str, cwd: str) -> tuple[str, str | None]:
        """The file that this one is a fresh copy of (or itself), and the text that this call wrote there."""
        written = self.written(path, cwd)
        for _ in range(MAX_NESTING):
            original = file_behind(written) if written and FETCHED not in written else ""
            if not original:
                break
            is_rewritten = self.written(original, "/") not in (None, UNKNOWN)
            if is_rewritten and self.resolve(original) in self.originals(self._real(absolute(path, cwd))):
                return path, self.text_of(path, cwd) or UNKNOWN
            path, written = original, self.written(original, "/")
        return path, written

    def text(self, stream: str) -> str:
        """The stream, or the text of the file that it stands for where that can be read."""
        path = file_behind(stream)
        found = self.text_of(path, "/") if path else None
        return stream if found is None else found

    def is_too_large(self, path: str, cwd: str) -> bool:
        joined = absolute(path, cwd)
        return is_known(joined) and self.disk.size(self.resolve(joined)) > MAX_SCRIPT


def _may_be_apart(path: str) -> bool:
    """On Windows the rules for `a` hold for its stream `a:b`, and for `a.`. Their contents may differ."""
    return WINDOWS and (":" in path[2:] or path.endswith((".", " ")))


class OtherDisk(Disk):
    """Another machine's or a container's, of which nothing can be seen."""

    is_windows = False

    def status(self, path: str) -> os.stat_result | None:
        return None

    def exists(self, path: str) -> bool:
        return False

    def scan(self, folder: str) -> Iterator[tuple[str, bool]]:
        return iter(())

    def head(self, path: str, limit: int, start: int = 0) -> bytes | None:
        return None
