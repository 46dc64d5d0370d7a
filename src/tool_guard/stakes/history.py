"""Which files a conversation's own calls made, worked out from what was noted before and after each call."""

from __future__ import annotations

from _blake2 import blake2b  # hashlib's own, without the 2 ms that it takes to load OpenSSL

from tool_guard.core.disk import folders_above, signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from tool_guard.core.disk import Disk

NEW = "new"
FOLDER = "folder"
_SECOND = 10**9


def digester() -> blake2b:
    return blake2b(digest_size=20)


def fingerprint(content: bytes) -> str:
    digest = digester()
    digest.update(content)
    return digest.hexdigest()


class Made:
    """A file or folder as a call left it. `origins` is each content that the agent's run of changes started from,
    as a fingerprint or as the name of git's blob.

    It is a copy of `source`, if there is one. A folder's `signature` is FOLDER, and `span` is its call's.
    """

    __slots__ = ("origins", "signature", "source", "span")

    def __init__(self, signature: str, origins: Sequence[str], source: str, span: tuple[int, int]) -> None:
        self.signature = signature
        self.origins = origins
        self.source = source
        self.span = span

    def is_users(self, disk: Disk) -> bool:
        """Once the original is gone, a copy is as good as the file moved."""
        return not self.origins or bool(self.source and not disk.exists(self.source))


class History:
    """`began` is in nanoseconds. `calls` gives the notes of each call, in order, as `state/journal` has them.

    `is_scratch` tells the temp folder from the rest.
    """

    def __init__(
        self, began: int, calls: Callable[[], Iterable[dict[str, Any]]], is_scratch: Callable[[str], bool]
    ) -> None:
        self.began = began
        self.is_scratch = is_scratch
        self._calls = calls
        self._moved: dict[str, str] = {}
        self._made: dict[str, Made] = {}
        self._contents: dict[tuple[str, str], Made] = {}  # by path and fingerprint, whatever is there now
        self._spans: list[tuple[int, int]] = []
        self._runs: list[tuple[int, int]] = []  # when programs ran that we cannot see into

    def origins(self, disk: Disk, path: str, status: os.stat_result) -> Sequence[str]:
        """If only the agent has changed the file since it held one of these contents. NEW stands for no file."""
        self._catch_up()
        made = next(filter(None, map(self._made.get, folders_above(path))), None) if self._made else None
        if made and made.is_users(disk):
            return ()
        if made and made.signature == signature(status):
            return made.origins
        if self.is_scratch(path):
            return [NEW] if status.st_ctime_ns > self.began and (not made or NEW in made.origins) else ()
        if not made or made.signature != FOLDER:
            return ()
        # A file that was moved there keeps its older time of change. One from an archive does too, so its call counts.
        changed, written = status.st_ctime_ns, status.st_mtime_ns
        is_own = made.span[0] <= changed <= made.span[1] or any(
            start <= written <= changed <= end for start, end in self._runs
        )
        return [NEW] if is_own else ()

    def origins_of_content(self, disk: Disk, path: str, content: bytes) -> Sequence[str]:
        """As `origins`, for a content that some call left at the path."""
        self._catch_up()
        made = self._contents.get((path, fingerprint(content)))
        return () if made is None or made.is_users(disk) else made.origins

    def was_at_work(self, second: int) -> bool:
        self._catch_up()
        return any(start // _SECOND <= second <= end // _SECOND for start, end in self._spans)

    def moved(self) -> dict[str, str]:
        """Each place that the user's files were moved to, and where they came from."""
        self._catch_up()
        return self._moved

    def _catch_up(self) -> None:
        calls, self._calls = self._calls, tuple
        for call in calls():
            self._add(call)

    def _add(self, call: dict[str, Any]) -> None:
        span = call["start"], call["end"]
        changes: dict[str, Made] = {}
        self._spans.append(span)
        if call["runs"]:
            self._runs.append(span)
        for path, (before, content, source, is_moved) in call["before"].items():
            after = call["after"].get(path, "")
            if is_moved:
                changes |= self._move(source, before, path, after, span)
            elif after and not before:
                changes[path] = Made(after, [NEW], source, span)
            elif after and before != FOLDER:
                changes[path] = self._edit(path, before, content, after, span)
        for path, (before, blob, after) in call.get("swept", {}).items():
            changes[path] = self._edit(path, before, blob, after, span)
        self._made |= changes
        contents = call.get("contents", {})
        self._contents |= {(path, contents[path]): made for path, made in changes.items() if path in contents}

    def _move(self, source: str, before: str, path: str, after: str, span: tuple[int, int]) -> dict[str, Made]:
        """`before` is the source's signature. The user's file counts as moved even where it was not seen to arrive."""
        known, earlier = self._made, self._made.get(source)
        if earlier and earlier.signature == before and NEW in earlier.origins:
            changes = {path: earlier} if after else {}
        else:
            changes = {path: Made(after, (), "", span)}
            self._moved[path] = self._moved.get(source, source)
        inner = [each for each in known if each.startswith(f"{source}/")] if after and before == FOLDER else []
        return changes | {path + each[len(source) :]: known[each] for each in inner}

    def _edit(self, path: str, before: str, origin: str, after: str, span: tuple[int, int]) -> Made:
        earlier = self._made.get(path)
        is_unbroken = earlier and earlier.signature == before
        origins = [*earlier.origins[:1], *earlier.origins[1:][-20:]] if earlier and is_unbroken else []
        return Made(after, [*origins, origin], earlier.source if earlier else "", span)
