"""The paths and hosts at which a built-in guard does not apply. An exception is a grant, so it must surely fit."""

from __future__ import annotations

from tool_guard.model import is_known
from tool_guard.policy.case import ON_PATHS
from tool_guard.policy.globs import Glob
from tool_guard.policy.wildcards import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.model import Effect
    from tool_guard.policy.case import Case
    from tool_guard.policy.layer import Layer

_MAX_SOURCES = 20


class Exceptions:
    __slots__ = ("globs",)

    def __init__(self, guard: str, entries: Sequence[str]) -> None:
        self.globs = [Glob(entry, f"guards.{guard}.except[{index}]") for index, entry in enumerate(entries)]

    def cover(self, case: Case, layer: Layer, effect: Effect, place: str) -> bool:
        """`place` is the effect's target, or the file inside it that the guard found."""
        if effect.kind == "send":
            return self._names_host(place)
        if effect.kind == "remote-code":
            return self._names_every_source(case, effect)
        if effect.kind not in ON_PATHS or effect.remote or not is_known(effect.target):
            return False
        is_whole = place in (effect.target, effect.real)
        paths = (effect.target, effect.real) if is_whole else (place,)
        is_folder = is_whole and ("recursive" in effect.marks or case.files.is_folder(effect.real))
        if any(glob.grants(case, layer.root, paths, is_folder) for glob in self.globs):
            return True
        # `*.pyc` covers a search that picks only `*.pyc`.
        names = effect.search.include if is_whole and effect.search else ()
        return bool(names) and all(
            any(
                glob.text in (name, f"**/{name}")
                and glob.grants(case, layer.root, [f"{path}/{name}" for path in paths], False)
                for glob in self.globs
            )
            for name in names
        )

    def _names_host(self, host: str) -> bool:
        return is_known(host) and any(fits(glob.text.lower(), host.lower()) for glob in self.globs)

    def _names_every_source(self, case: Case, effect: Effect) -> bool:
        """The code can only have come from an excepted host: the call does nothing but fetch from those and run it."""
        fetches = case.of_kind("fetch")
        if not 0 < len(fetches) <= _MAX_SOURCES:
            return False
        expected = {other.part for other in fetches}
        part = effect.part
        while part.parent is not None:
            expected.add(part)
            part = part.parent
        return all(self._names_host(other.target) for other in fetches) and all(
            command in expected or command is part for command in case.analysis.commands
        )
