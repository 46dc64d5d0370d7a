"""Drives headless Chromium through the DevTools protocol on a pair of pipes, with no port and no network."""

import json
import os
import select
import subprocess
from contextlib import contextmanager

from tests import needs

_FLAGS = """--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking --no-proxy-server
    --disable-component-update --disable-dev-shm-usage --remote-debugging-pipe""".split()  # noqa: SIM905
_PATIENCE = 120


class Tab:
    """`events` holds what the page has reported so far."""

    def __init__(self, browser):
        self._browser = browser
        self._unread = b""
        self._session = {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        self._browser.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode())
        self._browser.stdin.write(b"\0")
        while "id" not in (message := self._receive()):
            pass
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._browser.stdout], [], [], _PATIENCE)[0], "Chromium does not answer"
            more = os.read(self._browser.stdout.fileno(), 2**20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def open(self, path):
        self.events.clear()
        loader = self.send("Page.navigate", url=path.as_uri())["loaderId"]
        self.send("Page.setLifecycleEventsEnabled", enabled=True)
        while not any((e["params"].get("name"), e["params"].get("loaderId")) == ("load", loader) for e in self.events):
            self._receive()

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def prefer(self, scheme):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])


@contextmanager
def chromium(profile):
    # Chromium reads descriptor 3 and writes descriptor 4.
    pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    argv = [needs.program("chromium"), *_FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
    # Its own TMPDIR would hold a socket, whose path must be short.
    bare = {"HOME": str(profile), "PATH": os.environ["PATH"]}
    with subprocess.Popen(
        [*pipes, *argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=bare
    ) as browser:
        try:
            yield Tab(browser)
        finally:
            browser.terminate()
