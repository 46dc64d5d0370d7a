"""Deleting what a listing or a glob of one folder gave takes those entries, as in the shell, and not the whole tree."""

from __future__ import annotations

from tool_guard.core.disk import folders_above
from tool_guard.core.effects import Kind
from tool_guard.core.text import first_of, has_wildcard, is_known
from tool_guard.languages.values import ENTRY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.effects import Mark
    from tool_guard.core.trace import Trace


class Entries:
    """Code that also lists an unknown folder may be working its way down, so that the tree counts after all."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._may_descend = False
        self._narrowed: list[tuple[str, tuple[Mark, ...]]] = []

    def note_listed(self, folder: str) -> None:
        self._may_descend = self._may_descend or not is_known(folder)

    def delete(self, path: str, marks: tuple[Mark, ...]) -> None:
        folder, is_entry, name = path.partition("/" + ENTRY)
        paths = [path]
        is_plain = is_known(folder + name) and first_of(name, "/[(\\") == len(name)
        if is_entry and is_plain and self._is_as_before(folder):
            from tool_guard.programs.windows import matches

            self._narrowed.append((path, marks))
            found = matches(name if has_wildcard(name) else f"*{name}", folder or "/", self.trace)
            paths = [f"{folder}/{each}" for each in found]
        for each in paths:
            self.trace.touch(Kind.DELETE, each, "/", marks)

    def _is_as_before(self, folder: str) -> bool:
        """What is in a folder that the call has moved or copied there cannot be listed."""
        return not any(self.trace.world.has_changed(above or "/", 0) for above in folders_above(folder))

    def finish(self) -> None:
        for path, marks in self._narrowed if self._may_descend else ():
            self.trace.touch(Kind.DELETE, path, "/", marks)
