"""`os.path` on Windows, for paths in the one form."""

from __future__ import annotations

import errno
import ntpath
import os
import posixpath
import stat
import sys
from posixpath import basename, commonpath, dirname, normpath, split, splitext  # noqa: F401

from tool_guard.core.text import UNKNOWN
from tool_guard.core.windows import kernel
from tool_guard.core.windows.spelling import native, one_form, top_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

assert sys.platform == "win32"

_LONG = 240  # past this, Windows wants a prefix
_LINKS = (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)
_MOST_LINKS = 64  # Windows gives up after 63
_WILDCARDS = frozenset('*?<>"')
_THIS_MACHINE = ("localhost", "127", "--1", "0--1", kernel.computer_name().lower(), kernel.computer_name().lower()[:15])


def _server(path: str) -> str:
    return path.split("/")[2].lower() if path.startswith("/unc/") else ""


# Windows hands the user's credentials to any server whose file is looked at, so only those in use are.
_servers = {"", _server(one_form(os.getcwd())), _server(one_form(ntpath.expanduser("~")))}
not_links: set[str] = set()  # emptied for each call


def use_server_of(path: str) -> None:
    _servers.add(_server(one_form(path)))


def for_system(path: str | bytes | os.PathLike[str], follow_last: bool = True) -> str:
    """As the system's calls take it. `follow_last` is whether the call would go through a link at the end."""
    place = on_this_machine(abspath(os.fsdecode(path)))
    if far := _far_end(place, follow_last):
        raise PermissionError(errno.EACCES, "another machine's files are not looked at", native(far))
    return spelled(place)


def _far_end(path: str, follow_last: bool) -> str:
    """The place on a server not in use that the path leads to, if any. Each link is read before it is gone through."""
    for _ in range(_MOST_LINKS):
        if _server(path) not in _servers:
            return path
        link, target = _first_link(path, follow_last)
        if not link:
            return ""
        if target.startswith("/dev/"):  # a device's name can stand for any server
            break
        path = on_this_machine(normpath(f"{target}/{path[len(link) :]}"))
    return f"/unc/{UNKNOWN}/{UNKNOWN}"


def _first_link(path: str, follow_last: bool) -> tuple[str, str]:
    """And where it leads. A folder that stands for a whole volume stays on this machine, and does not count."""
    place = top_of(path)
    names = path[len(place) :].split("/")[1:]
    for name in names if follow_last else names[:-1]:
        folder, place = place, f"{place}/{name}"
        try:
            if place in not_links or not is_link(os.lstat(spelled(place))):
                not_links.add(place)
                continue
        except (FileNotFoundError, ValueError):
            break
        except OSError:  # Windows lets a user pass through a folder that they may not look at
            continue
        try:
            target = join(folder, os.readlink(spelled(place)))
        except (OSError, ValueError):
            return place, "/dev/"
        if not (target.startswith("/dev/Volume{") and target.rstrip("/").count("/") == 2):
            return place, target
    return "", ""


def spelled(path: str) -> str:
    place = native(path).replace("/", "\\")
    if len(place) < _LONG:
        return place
    return "\\\\?\\" + ("UNC" + place[1:] if place[0] == "\\" else place)


def on_this_machine(path: str) -> str:
    """Where Git Bash's `/tmp` and this machine's own shares lie."""
    if f"{path}/".startswith("/tmp/"):
        return expanduser("~/AppData/Local/Temp") + path[4:]
    if _server(path).partition(".")[0] in _THIS_MACHINE:
        share, _, rest = "/".join(path.split("/")[3:]).partition("/")
        if folder := share and kernel.shared_folder(share):
            return normpath(f"{one_form(folder)}/{rest}")
    return path


def realpath(path: str | os.PathLike[str], follow_last: bool = True) -> str:
    """Through links, junctions and drive letters that stand for folders, with each name as it is stored."""
    path = on_this_machine(abspath(path))
    if far := _far_end(path, follow_last):
        return f"/unc/{_server(far)}/{UNKNOWN}/" + "/".join(far.split("/")[4:])
    if not top_of(path) or "\0" in path:
        return path
    folder, name = (path, "") if follow_last or path == top_of(path) else split(path)
    try:
        folder = on_this_machine(one_form(ntpath.realpath(spelled(folder))))
    except OSError:  # a drive that is locked or not ready
        pass
    use_server_of(folder)  # that of a mapped drive
    real = top_of(folder)
    names = [each for each in [*folder[len(real) :].split("/"), name] if each]
    for index, each in enumerate(names):
        if not _WILDCARDS.isdisjoint(each):
            return "/".join([real, *names[index:]])
        real += "/" + (kernel.stored_name(spelled(f"{real}/{each}")) or each)
    return real


def abspath(path: str | os.PathLike[str]) -> str:
    return "/" + normpath(join(os.getcwd(), path)).lstrip("/")


def join(start: str | os.PathLike[str], *paths: str | os.PathLike[str]) -> str:
    start = one_form(os.fspath(start))
    return posixpath.join(start, *[one_form(os.fspath(path), start) for path in paths])


def relpath(path: str, start: str) -> str:
    names, starts = abspath(path).split("/"), abspath(start).split("/")
    shared = len(posixpath.commonprefix([names, starts]))
    return "/".join([".."] * (len(starts) - shared) + names[shared:]) or "."


def expanduser(path: str) -> str:
    return one_form(ntpath.expanduser(path))


def is_link(status: os.stat_result) -> bool:
    """A junction is one too."""
    return status.st_reparse_tag in _LINKS


def _asking(question: Callable[[str], bool], follow_last: bool = True) -> Callable[[str], bool]:
    def ask(path: str) -> bool:
        try:
            return question(for_system(path, follow_last))
        except (OSError, ValueError):
            return False

    return ask


exists, isdir, isfile = map(_asking, (ntpath.exists, ntpath.isdir, ntpath.isfile))
lexists = _asking(ntpath.lexists, False)
islink = _asking(lambda path: is_link(os.lstat(path)), False)


def getsize(path: str) -> int:
    return ntpath.getsize(for_system(path))


def getmtime(path: str) -> float:
    return ntpath.getmtime(for_system(path))
