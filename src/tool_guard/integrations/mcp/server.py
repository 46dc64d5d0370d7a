"""Runs the server so that all of it ends with the proxy, whatever launcher it is behind."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

EXIT_SECONDS = 2
BUFFER = 64 * 1024  # what a pipe holds
_TICK = 0.01
# Ends the server's process group once its own input closes, which happens even if the proxy is killed.
_WATCHDOG = f"read group || exit; read _; kill -TERM -$group && sleep {EXIT_SECONDS} && kill -KILL -$group"


@contextmanager
def running(command: Sequence[str]) -> Iterator[Popen[bytes]]:
    if sys.platform == "win32":
        from tool_guard.core.windows.kernel import tie_children

        tie_children()
        # Windows itself looks only for `.exe`, and `npx` is a `.cmd`.
        yield Popen([shutil.which(command[0]) or command[0], *command[1:]], bufsize=BUFFER, stdin=PIPE, stdout=PIPE)
        return
    watchdog = Popen(["/bin/sh", "-c", _WATCHDOG], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
    assert watchdog.stdin is not None
    watched = watchdog.stdin.fileno()

    def report() -> None:
        """In the server's process before it starts, so that it is never unwatched. There are no threads yet."""
        os.write(watched, b"%d\n" % os.getpid())

    server = Popen(command, bufsize=BUFFER, stdin=PIPE, stdout=PIPE, process_group=0, preexec_fn=report)
    try:
        yield server
    finally:
        watchdog.stdin.close()
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group that has ended
            while watchdog.poll() is None:
                server.poll()
                os.killpg(server.pid, 0)
                time.sleep(_TICK)
        if watchdog.poll() is None:
            os.killpg(watchdog.pid, signal.SIGKILL)


def exit_status(server: Popen[bytes]) -> int | None:
    try:
        return server.wait(EXIT_SECONDS)
    except TimeoutExpired:
        return None
