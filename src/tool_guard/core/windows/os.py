"""`os` on Windows, for paths in the one form. It has only what the guard uses, so that a gap is an error."""
# ruff: noqa: F401, I001

from __future__ import annotations

import _winapi
import os
import sys
import time
from errno import ENOENT
from os import F_OK, O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_WRONLY, W_OK, X_OK, PathLike, stat_result
from os import close, devnull, dup2, environ, fsdecode, fsencode, fspath, getpid, isatty, read, urandom, write
from stat import S_IFLNK, S_ISREG
from types import SimpleNamespace

from tool_guard.core.windows import kernel, path
from tool_guard.core.windows.spelling import one_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

assert sys.platform == "win32"

for_system = path.for_system
O_NONBLOCK = O_NOFOLLOW = 0
_BAD_NAME = 123
_PATIENCE = 2.0  # seconds


def _on_a_path(call: Callable[..., Any], follow_last: bool = True) -> Callable[..., Any]:
    def act(place: str, *arguments: Any, **options: Any) -> Any:
        try:
            return call(for_system(place, follow_last), *arguments, **options)
        except OSError as error:  # no file has a name such as `*.txt`
            raise FileNotFoundError(ENOENT, error.strerror, place) if error.winerror == _BAD_NAME else error from None

    return act


def _patiently(call: Callable[[str, str], None]) -> Callable[[str, str], None]:
    """A file cannot be moved or replaced while another process, such as a hook or a virus scanner, reads it."""

    def move(source: str, target: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return call(for_system(source, False), for_system(target, False))
            except PermissionError:
                if time.monotonic() > deadline or not path.lexists(source):
                    raise
                time.sleep(0.01)

    return move


chmod, listdir, scandir, _stat, utime = map(_on_a_path, (os.chmod, os.listdir, os.scandir, os.stat, os.utime))
_lstat, unlink = _on_a_path(os.lstat, False), _on_a_path(os.unlink, False)
makedirs = _on_a_path(os.makedirs)  # Python gives a folder of mode 0o700 an access list for its owner alone
rename, replace = _patiently(os.rename), _patiently(os.replace)


def getcwd() -> str:
    return one_form(os.getcwd())


def uname() -> SimpleNamespace:
    return SimpleNamespace(nodename=kernel.computer_name())


def access(place: str, mode: int, follow_symlinks: bool = True) -> bool:
    return path.lexists(place) if mode == F_OK else path.exists(place) and os.access(for_system(place), mode)


def open(place: str, flags: int, mode: int = 0o777) -> int:
    return os.open(for_system(place), flags | os.O_BINARY, mode)


def pread(descriptor: int, length: int, start: int) -> bytes:
    os.lseek(descriptor, start, os.SEEK_SET)
    return read(descriptor, length)


def pwrite(descriptor: int, data: bytes, start: int) -> int:
    os.lseek(descriptor, start, os.SEEK_SET)
    return write(descriptor, data)


def stat(place: str) -> stat_result:
    return _as_on_posix(_stat(place))


def lstat(place: str) -> stat_result:
    return _as_on_posix(_lstat(place))


def fstat(descriptor: int) -> stat_result:
    return _as_on_posix(os.fstat(descriptor))


def _as_on_posix(status: stat_result) -> stat_result:
    """Windows gives the time of creation for that of change, and takes the right to run from a file's name."""
    (mode, *fields), named = status.__reduce__()[1]
    mode = S_IFLNK | 0o777 if path.is_link(status) else mode & ~0o111 if S_ISREG(mode) else mode
    return stat_result((mode, *fields), named | {"st_ctime_ns": max(status.st_ctime_ns, status.st_mtime_ns)})


def walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
    return ((one_form(folder), folders, names) for folder, folders, names in os.walk(for_system(top)))


def readlink(place: str | bytes) -> str | bytes:
    target = one_form(os.readlink(for_system(place, False)), path.abspath(fsdecode(place)))
    return fsencode(target) if isinstance(place, bytes) else target


def symlink(target: bytes, place: bytes) -> None:
    """A link to a folder is made as a junction, which takes no privilege."""
    text = fsdecode(target)
    whole = path.join(path.dirname(fsdecode(place)), text)
    if path.isdir(whole):
        _winapi.CreateJunction(for_system(whole), for_system(place, False))
    else:
        os.symlink(path.spelled(text) if text[:1] == "/" else text.replace("/", "\\"), for_system(place, False))
