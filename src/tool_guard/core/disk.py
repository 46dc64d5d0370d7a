"""The file system as it is before the call, read-only. No method blocks."""

from __future__ import annotations

import sys
from stat import S_ISDIR, S_ISLNK, S_ISREG

from tool_guard.core.system import WINDOWS, one_form, os
from tool_guard.core.text import FETCHED, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

MAX_LINKS = 40  # as the kernel, which then gives ELOOP
MAX_PATH = 4096
# The quick way to ask answers no to everything under some containers' system-call filters, which would hide each link.
_CAN_ASK = os.access("/", os.F_OK, follow_symlinks=False)
_PER_PROCESS = ("/dev/std", "/dev/fd", "/proc/")  # what these point to depends on the process that asks


def is_within(path: str, folder: str) -> bool:
    """Whether a normalised path is the folder or lies under it, by whole components."""
    return path.startswith(folder) and (len(path) == len(folder) or path[len(folder)] == "/" or folder == "/")


def absolute(path: str, cwd: str) -> str:
    """A path that starts with a gap may lead anywhere, so it is left as it is."""
    path = one_form(path, cwd) if WINDOWS else path
    return path if path[:1] in ("/", UNKNOWN, FETCHED) else f"{cwd}/{path}"


def folders_above(path: str) -> Iterator[str]:
    """The normalised path and each folder that holds it, innermost first. The last is "", which stands for `/`."""
    path = path.rstrip("/")
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield path


def ancestors(path: str) -> list[str]:
    """The folders above an absolute path, nearest first, without `/`."""
    return list(folders_above(path))[1:-1]


def fold(path: str) -> str:
    """One form for all the spellings that macOS takes for the same name: any letter case, accents joined or apart."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFC", path.casefold())


def signature(status: os.stat_result) -> str:
    """It changes with the content, and not with the name."""
    return f"{status.st_size}.{status.st_mtime_ns}.{status.st_ino}"


class Disk:
    """Paths are absolute. `root` is a folder that most paths start with, which is resolved just once.

    Only the first six methods reach the system, so a fake disk replaces those.
    """

    is_windows = WINDOWS  # which resolves paths in its own way

    def __init__(self, root: str = "/") -> None:
        if sys.platform == "win32":
            os.path.use_server_of(root)
        self._start, self._free_of_links = ("/", ""), ""
        self.root = self.resolve(root)
        self._start = (root.rstrip("/") + "/", self.root.rstrip("/"))
        self._free_of_links = f"{self.root}/" if self.exists(f"{self.root}/.") else ""

    def status(self, path: str) -> os.stat_result | None:
        """The entry itself, not what a link points to."""
        try:
            return os.lstat(path)
        except (OSError, ValueError):
            return None

    def exists(self, path: str) -> bool:
        try:
            return os.access(path, os.F_OK, follow_symlinks=False) if _CAN_ASK else os.path.lexists(path)
        except ValueError:
            return False

    def link_target(self, path: str) -> str | None:
        try:
            return os.readlink(path) if S_ISLNK(os.lstat(path).st_mode) else None
        except (OSError, ValueError):
            return None

    def scan(self, folder: str) -> Iterator[tuple[str, bool]]:
        """Each name in the folder, and whether it is a real folder and not a link to one. This one raises OSError."""
        with os.scandir(f"{folder}/.") as found:  # the dot takes the right to enter, as well as to list
            for entry in found:
                is_folder = entry.is_dir(follow_symlinks=False)
                if sys.platform == "win32" and is_folder:
                    is_folder = not os.path.is_link(entry.stat(follow_symlinks=False))
                yield entry.name, is_folder

    def head(self, path: str, limit: int, start: int = 0) -> bytes | None:
        """The bytes of a regular file from `start` on, or None when it is anything else or unreadable."""
        try:
            found = os.stat(path)
            if not S_ISREG(found.st_mode):
                return None
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                file.seek(start)
                return file.read(min(limit, found.st_size or limit)) or b""
        except (OSError, ValueError):
            return None

    def git(self, folder: str, arguments: Sequence[str], given: bytes = b"") -> bytes | None:
        """What git prints there, or None when it fails, takes too long or is not installed."""
        from tool_guard.core.git import run_git

        return run_git(folder, arguments, given)

    def entries(self, folder: str) -> Iterator[tuple[str, bool]]:
        """As far as the folder can be listed."""
        try:
            yield from self.scan(folder)
        except (OSError, ValueError):
            return

    def walk(self, pending: list[str], most: int = -1) -> Iterator[tuple[str, list[str], list[str] | None]]:
        """Each folder at or under those `pending`, ending in `/`, with the names of its folders and of the rest.

        Shallow ones come first, and the caller may prune both lists. The rest is None where we may not look. Any other
        failure, and a folder with more than `most` entries, raises OSError.
        """
        pending[:] = [top.rstrip("/") + "/" for top in pending]
        for folder in pending:
            folders: list[str] = []
            names: list[str] = []
            try:
                for count, (name, is_folder) in enumerate(self.scan(folder)):
                    if count == most:
                        raise OSError(f"{folder} has too many entries")
                    (folders if is_folder else names).append(name)
            except (FileNotFoundError, NotADirectoryError, ValueError):
                continue
            except PermissionError:
                yield folder, [], None
                continue
            yield folder, folders, names
            pending += [f"{folder}{name}/" for name in folders]

    def is_folder(self, path: str) -> bool:
        found = self.status(path) if self.exists(path) else None
        if found is not None and S_ISLNK(found.st_mode):
            found = self.status(self.resolve(path))
        return found is not None and S_ISDIR(found.st_mode)

    def size(self, path: str) -> int:
        """Of the regular file that the path leads to, and 0 for anything else."""
        found = self.status(self.resolve(path))
        return found.st_size if found is not None and S_ISREG(found.st_mode) else 0

    def text(self, path: str, limit: int) -> str | None:
        """A regular file's content, or None when it is anything else, unreadable or longer than the limit."""
        content = self.head(path, limit + 1)
        return None if content is None or len(content) > limit else content.decode(errors="replace")

    def resolve(self, path: str, follow_last: bool = True, plain: set[str] | None = None) -> str:
        """Where the kernel would end up: links and `..` in order, and parts that do not exist yet as typed.

        `plain` gathers the places that are no links, for a caller with several paths in the same folders.
        """
        if len(path) > MAX_PATH:
            return "/" + os.path.normpath(path).lstrip("/")
        if sys.platform == "win32" and self.is_windows:
            return os.path.realpath(path or "/", follow_last)
        known, real = self._start
        rest = path.removeprefix(known)
        if len(rest) == len(path):
            real = ""
        pending = rest.split("/")[::-1]
        links = missing = 0
        while pending:
            name = pending.pop()
            if name == "..":
                real, missing = real.rpartition("/")[0], max(0, missing - 1)
            elif name and name != ".":
                folder, real = real, f"{real}/{name}"
                if missing:
                    missing += 1
                elif self._free_of_links.startswith(f"{real}/") or (plain and real in plain):
                    continue
                elif (pending or follow_last) and links < MAX_LINKS and not real.startswith(_PER_PROCESS):
                    if not self.exists(real):
                        if "./" not in f"{rest}/" and "//" not in f"{rest}/" and not links:
                            return "/".join([real, *pending[::-1]])
                        missing = 1
                    elif target := self.link_target(real):
                        links += 1
                        pending += target.split("/")[::-1]
                        real = "" if target[0] == "/" else folder
                    elif plain is not None:
                        plain.add(real)
        return real or "/"

    def has_other_names(self, path: str) -> bool:
        """Whether a hard link shares this file's content."""
        found = self.status(path)
        return found is not None and not S_ISDIR(found.st_mode) and found.st_nlink > 1
