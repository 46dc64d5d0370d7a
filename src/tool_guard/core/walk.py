"""The one walk through a tree. It goes wherever the command that it stands for would, so it costs no more than that."""

from __future__ import annotations

import time

from tool_guard.core.disk import folders_above, is_within
from tool_guard.core.search import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence

    from tool_guard.core.disk import Disk
    from tool_guard.core.repository import Repository

    Folders = Sequence[tuple[str, Sequence[str]]]  # each folder, ending in `/`, and the names of its other entries

MAX_ENTRIES = 1_000_000  # for all the walks of one call
MAX_SECONDS = 3.5  # which leaves the rest of a call room within five
_WORTH_ASKING_GIT = 2000  # entries, which take about as long to list as git does to start
_MAX_SEARCHED = 1024 * 1024
_EVERYTHING = Search()
_OTHER_IGNORE_FILES = (".ignore", ".rgignore", ".fdignore")


class Walker:
    """`unfinished` names the first folder that could not be looked through. Whoever asked must then not grant."""

    def __init__(self, disk: Disk, repository: Callable[[str], Repository | None], most: int = MAX_ENTRIES) -> None:
        self.disk = disk
        self.repository = repository
        self.unfinished = ""
        self.hidden: set[str] = set()  # every hidden file or folder that was met, entered or not
        self._left = most
        self._deadline = time.monotonic() + MAX_SECONDS
        self._walked: dict[object, Folders] = {}

    def folders(
        self, top: str, search: Search | None = None, follow: bool = False, leaving_out: Collection[str] = ()
    ) -> Folders:
        """Every folder that the search may enter, shallow ones first. `follow` goes through links too."""
        search = search or _EVERYTHING
        narrowing = (search.skips_hidden, search.skips_ignored, *search.exclude, *search.overruling, *search.git_lists)
        key = (top, follow, leaving_out, narrowing)
        if key not in self._walked:
            listed = self._listed_by_git(top, search) if search.git_lists else None
            self._walked[key] = self._walk(top, search, follow, leaving_out) if listed is None else listed
        return self._walked[key]

    def files(self, top: str, search: Search | None = None, leaving_out: Collection[str] = ()) -> Iterator[str]:
        for folder, names in self.folders(top, search, False, leaving_out):
            self.spend(len(names) // 8, top)
            if self.unfinished and self._left < -MAX_ENTRIES:
                return
            yield from [folder + name for name in (names if search is None else filter(search.opens, names))]

    def limited(self, most: int) -> Walker:
        """For a glance, which need not finish."""
        return Walker(self.disk, self.repository, most)

    def count(self, top: str, most: int) -> int | None:
        """The files in a folder, or None past about that many entries."""
        walker = self.limited(most)
        count = sum([len(names) for _, names in walker.folders(top)])
        return None if walker.unfinished else count

    def spend(self, entries: int, top: str) -> bool:
        """Count work, of which a kilobyte of text is as one entry. False once there has been too much."""
        self._left -= entries
        if self._left < 0 or time.monotonic() > self._deadline:
            self.unfinished = self.unfinished or top
            return False
        return True

    def _walk(self, top: str, search: Search, follow: bool, leaving_out: Collection[str]) -> Folders:
        disk = self.disk
        found: list[tuple[str, list[str]]] = []
        pending, followed = [top], [top]
        seen, next_question = 0, _WORTH_ASKING_GIT
        try:
            for folder, folders, names in disk.walk(pending, max(1, self._left)):
                if names is None:  # the command may not look there either
                    continue
                for name in [name for name in names if disk.is_folder(folder + name)] if follow else ():
                    real = disk.resolve(folder + name)
                    if not any(is_within(real, other) for other in followed):
                        followed.append(real)
                        folders.append(name)
                self.hidden.update([folder + name for name in folders + names if name[0] == "."])
                folders[:] = [name for name in folders if not (name in leaving_out or search.passes_over(folder, name))]
                found.append((folder, names))
                cost = len(names) + 8 * len(folders)  # opening a folder costs about as much as eight entries
                if not self.spend(cost, top):
                    break
                seen += cost
                if search.skips_ignored and seen > next_question:
                    next_question, later = 3 * seen, pending.index(folder) + 1
                    waiting = [*[each[:-1] for each in pending[later:]], *[folder + name for name in folders]]
                    rules = self._ignore_rules(top, [each for each in waiting if not _is_taken_back(top, search, each)])
                    pending[later:] = [each for each in pending[later:] if not rules.get(each[:-1])]
                    folders[:] = [name for name in folders if not rules.get(folder + name)]
        except OSError:
            self.unfinished = self.unfinished or top
        return found

    def _listed_by_git(self, top: str, search: Search) -> Folders | None:
        first = search.git_lists[0]
        repository = self.repository(first[1] if first[0] == "-C" else top)  # `top` may be a repository inside it
        if repository is None:
            return None
        by_folder: dict[str, list[str]] = {}
        for arguments in search.git_lists:
            paths = repository.ask(*arguments, folder=top)
            # Where git works and is in time, the command itself fails as this one did, as for a misspelt revision.
            if paths is None and self.spend(0, top) and repository.ask("rev-parse", "--git-dir") is None:
                return None
            for path in dict.fromkeys([each.lstrip("\n") for each in paths or ()]):
                folder, slash, name = path.rpartition("/")
                by_folder.setdefault(f"{repository.top}/{folder}{slash}", []).append(name)
        return list(by_folder.items())

    def _ignore_rules(self, top: str, paths: Collection[str]) -> dict[str, bool]:
        """Nothing where the search starts in an ignored folder, or where its own ignore files may overrule git's."""
        repository = self.repository(top)
        if repository is None or not paths or self._is_overruled(top, repository):
            return {}
        own = [path for path in paths if self.repository(path.rpartition("/")[0]) is repository]
        rules = repository.ignore_rules(own if top == repository.top else [top, *own])
        return {} if rules.get(top) else rules

    def _is_overruled(self, folder: str, repository: Repository | None) -> bool:
        above = [each for each in folders_above(folder) if is_within(each, repository.top if repository else folder)]
        texts = [self.disk.text(f"{each}/{name}", _MAX_SEARCHED) for each in above for name in _OTHER_IGNORE_FILES]
        return any("\n!" in f"\n{text}" for text in texts)

    @staticmethod
    def enters(top: str, search: Search, folder: str) -> bool:
        """Whether the names on the way let a search from `top` reach the folder."""
        steps = [each.rpartition("/") for each in folders_above(folder) if len(each) > len(top)]
        return not any(search.passes_over(f"{above}/", name) for above, _, name in steps)

    def shows(self, top: str, search: Search | None, path: str) -> bool:
        """Whether a search from `top` opens this file, and may print a line of it."""
        disk, search = self.disk, search or _EVERYTHING
        folder, _, name = path.rpartition("/")
        if not search.opens(name) or (is_within(folder, top) and not self.enters(top, search, folder)):
            return False
        if search.patterns is not None or not search.git_lists:
            text = disk.text(path, _MAX_SEARCHED)
            if text is None and (disk.is_folder(path) or not disk.exists(path)):
                return False
            if text is not None and not search.may_match(text.replace("\0", "")):
                return False
        is_hidden = search.skips_hidden and name[:1] == "."
        if path == top or not (search.skips_ignored or is_hidden):
            return True
        if self._is_overruled(folder, self.repository(folder)) or _is_taken_back(top, search, folder):
            return True
        asked = folder if search.skips_ignored == "folders" else path
        is_ignored = self._ignore_rules(top, [asked]).get(asked) if asked != top else None
        # A `!` line brings back a hidden file too.
        return is_ignored is False or not (is_hidden or (is_ignored and search.skips_ignored))


def _is_taken_back(top: str, search: Search, folder: str) -> bool:
    """git calls a folder ignored when one above it is, so any of those may be the one."""
    above = folders_above(folder) if search.overruling else ()
    return any(search.takes_back(each) for each in above if len(each) > len(top))
