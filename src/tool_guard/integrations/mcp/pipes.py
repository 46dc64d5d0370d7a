"""Moves lines between the server and the client, with a thread for each direction."""

import os
import select
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from threading import Lock, Thread

from tool_guard.core.display import one_line, say
from tool_guard.core.limits import MAX_PAYLOAD
from tool_guard.core.system import WINDOWS
from tool_guard.integrations.mcp.gate import Gate
from tool_guard.integrations.mcp.messages import ENDS
from tool_guard.integrations.mcp.relay import Relay, Sends
from tool_guard.integrations.mcp.server import BUFFER, EXIT_SECONDS, exit_status, running

# A line that looks like a damaged answer may be the server's log, so the true answer gets this long to follow.
DOUBT_SECONDS = 2.0
LAST_ANSWERS_SECONDS = 30.0
_TICK = 0.05


def serve(command: Sequence[str], gate: Gate) -> int:
    """Runs until either side is done. Returns 0 if that was the client, and else the server's status or 1."""
    for number in (signal.SIGTERM, signal.SIGINT, *(() if WINDOWS else (signal.SIGHUP,))):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with running(command) as server, gate:
        return _Pumps(server, gate).run()


class _Pumps:
    def __init__(self, server: "subprocess.Popen[bytes]", gate: Gate) -> None:
        assert server.stdin is not None
        self._server = server
        self._name = f"the MCP server `{gate.name}`"
        self._relay = Relay(gate)
        self._routing = Lock()  # never held while writing: a full pipe must not stop the other direction
        self._outlets = {"client": (1, Lock()), "server": (server.stdin.fileno(), Lock())}
        self._doubts: deque[tuple[float, bytes]] = deque()
        self._client_pump = Thread(target=self._read_client, daemon=True)
        self._server_pump = Thread(target=self._read_server, daemon=True)
        self._client_left = 0.0

    def run(self) -> int:
        self._client_pump.start()
        self._server_pump.start()
        while self._server_pump.is_alive() and self._server.poll() is None and not self._has_overstayed():
            self._server_pump.join(_TICK)
            self._settle_doubts(time.monotonic())
        self._server_pump.join(10 * _TICK)  # for the last answers, which a child of the server may keep from ending
        self._settle_doubts(float("inf"))
        if self._client_left and not self._is_answer_awaited():
            return 0
        status = exit_status(self._server)
        fate = "stopped answering" if status is None else f"exited with status {status}"
        reason = f"{self._name} {f'was killed by signal {-status}' if status and status < 0 else fate}"
        say(reason)
        with self._routing:
            sends = self._relay.end(reason)
        self._send(sends)
        self._client_pump.join(EXIT_SECONDS / 2)  # a request that is on its way still gets the reason
        return status if status and status > 0 else 1

    def _has_overstayed(self) -> bool:
        if not self._client_left and not _client_listens():
            self._client_left = time.monotonic()
        patience = LAST_ANSWERS_SECONDS if self._is_answer_awaited() else EXIT_SECONDS
        return bool(self._client_left) and time.monotonic() > self._client_left + patience

    def _is_answer_awaited(self) -> bool:
        return bool(self._relay.waiting) and _client_listens()

    def _read_client(self) -> None:
        assert self._server.stdin is not None
        try:
            for line in _client_lines():
                with self._routing:
                    sends = self._relay.from_client(line)
                self._send(sends)
        finally:
            self._client_left = time.monotonic()
            self._server.stdin.close()

    def _read_server(self) -> None:
        for line in self._server.stdout or ():
            if line.isspace():
                continue
            with self._routing:
                try:
                    sends = self._relay.from_server(line)
                except ValueError:
                    sends = []
                    shown = one_line(line[:ENDS].decode(errors="replace").strip(), 120)
                    say(f"{self._name} wrote something that is not an MCP message: {shown}")
                    if self._relay.may_answer(line):
                        self._doubts.append((time.monotonic() + DOUBT_SECONDS, line))
            self._send(sends)

    def _settle_doubts(self, now: float) -> None:
        while self._doubts and self._doubts[0][0] <= now:
            with self._routing:
                sends = self._relay.salvage(self._doubts.popleft()[1])
            self._send(sends)

    def _send(self, sends: Sends) -> None:
        for side, line in sends:
            descriptor, lock = self._outlets[side]
            rest = memoryview(line)
            with lock, suppress(OSError if WINDOWS else BrokenPipeError):  # that side's pump sees it go
                while rest:
                    rest = rest[os.write(descriptor, rest) :]


def _client_lines() -> Iterator[bytes]:
    """A line past the limit is cut down, to a length that is still past it and with both its ends."""
    with open(0, "rb", BUFFER, closefd=False) as source:
        while line := source.readline(MAX_PAYLOAD + ENDS):
            rest = line
            while len(line) > MAX_PAYLOAD and not rest.endswith(b"\n") and (rest := source.readline(MAX_PAYLOAD)):
                line = line[: MAX_PAYLOAD + ENDS] + rest[-ENDS:]
            if not line.isspace():
                yield line


def _client_listens() -> bool:
    if WINDOWS:  # which cannot tell before a write
        return True
    output = select.poll()
    output.register(1, select.POLLOUT)
    return not any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0))
