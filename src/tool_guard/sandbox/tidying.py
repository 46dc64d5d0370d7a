"""What keeps a command from creating configuration, which no mount can forbid while the name does not exist.

Where a running agent would pick it up at once, an empty read-only folder holds the name. Anywhere else in the scope it
is set aside when the command ends.
"""

from __future__ import annotations

import fcntl
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

SET_ASIDE = ".refused"
_MARK = 0o1700  # tells a placeholder from an empty folder of the user's


class Placeholders:
    """Removing a folder unmounts it in every sandbox, so each that needs it holds a lock and the last removes it."""

    __slots__ = ("_held",)

    def __init__(self) -> None:
        self._held: dict[str, int] = {}

    def hold(self, path: str) -> None:
        """Make sure that something is at the path until `release`."""
        while path not in self._held:
            try:
                os.mkdir(path, _MARK)
            except FileExistsError:
                pass
            try:
                if os.lstat(path).st_mode & 0o171777 != 0o040000 | _MARK:
                    return
                folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            except FileNotFoundError:
                continue
            fcntl.flock(folder, fcntl.LOCK_SH)
            if os.fstat(folder).st_nlink:
                self._held[path] = folder
            else:
                os.close(folder)

    def release(self) -> None:
        while self._held:
            path, folder = self._held.popitem()
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.rmdir(path)
            except OSError:  # another sandbox needs it, or the user has put something in it
                pass
            os.close(folder)

    def hand_over(self) -> None:
        """Leave the locks to a child that shares them."""
        while self._held:
            os.close(self._held.popitem()[1])


class Caretaker:
    """A process that tidies up once the sandbox is gone, even if ours is killed first, as it is on a host's timeout.

    Entering gives the descriptor for bubblewrap's `--info-fd`. Leaving waits until the tidying is done.
    """

    __slots__ = ("_done", "_newcomers", "_placeholders", "_report")

    def __init__(self, newcomers: Callable[[], Iterable[str]], placeholders: Placeholders) -> None:
        self._newcomers = newcomers
        self._placeholders = placeholders

    def __enter__(self) -> int:
        listening, self._report = os.pipe()
        self._done, working = os.pipe()
        child = os.fork()
        if not child:
            try:
                os.setsid()
                if not os.fork():  # a host that kills a whole tree of processes does not find an orphan
                    os.close(self._report)
                    self._tidy_after(listening)
            except Exception as error:
                _say(f"the scope could not be checked for new configuration: {error}")
            finally:
                os._exit(0)
        os.close(listening)
        os.close(working)
        os.waitpid(child, 0)
        self._placeholders.hand_over()
        return self._report

    def __exit__(self, *_: object) -> None:
        os.close(self._report)
        os.read(self._done, 1)
        os.close(self._done)

    def _tidy_after(self, listening: int) -> None:
        with open(listening, "rb") as pipe:
            report = pipe.read()
        first = report.partition(b'"child-pid":')[2].partition(b",")[0].strip()
        while first and _is_running(int(first)):
            time.sleep(0.0005)
        try:
            for path in list(self._newcomers()):
                _set_aside(path)
        finally:
            self._placeholders.release()


def _is_running(process: int) -> bool:
    """The sandbox's first process outlives all the others in it."""
    try:
        with open(f"/proc/{process}/stat", "rb") as status:
            return status.read().rpartition(b") ")[2][:1] not in b"ZX"
    except OSError:
        return False


def _set_aside(path: str) -> None:
    from tool_guard.display import one_line

    folder, _, name = path.rpartition("/")
    aside = f"{folder}/{name.lstrip('.')}{SET_ASIDE}"
    while os.path.lexists(aside):
        aside += SET_ASIDE
    if not os.access(folder, os.W_OK):
        os.chmod(folder, os.stat(folder).st_mode | 0o700)
    os.rename(path, aside)
    _say(one_line(f"a sandboxed command may not create configuration, so {path} is now {aside}"))


def _say(message: str) -> None:
    try:
        os.write(2, f"tool-guard: {message}\n".encode(errors="replace"))
    except OSError:  # the host has stopped listening
        pass
