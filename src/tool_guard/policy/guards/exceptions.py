"""The paths, hosts, names and commands at which a built-in guard does not apply. As a grant, each must surely fit."""

from __future__ import annotations

from tool_guard.core.effects import FileEffect, GitStep, Kind, Mark
from tool_guard.core.text import is_known
from tool_guard.core.wildcards import fits
from tool_guard.policy.rules.path_globs import PathGlob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.core.effects import Effect, Part
    from tool_guard.policy.case import Case
    from tool_guard.policy.layer import Layer

_MAX_EFFECTS = 100


class Exempted:
    __slots__ = ("entries", "globs", "guard", "runs")

    def __init__(self, guard: str, entries: Sequence[str | Mapping[str, str]]) -> None:
        self.guard = guard
        self.entries: Sequence[str] = [entry for entry in entries if isinstance(entry, str)]
        self.runs: Sequence[str] = [entry["run"] for entry in entries if not isinstance(entry, str)]
        self.globs = []
        for index, entry in enumerate(entries):
            if isinstance(entry, str):
                self.globs.append(PathGlob(entry, f"guards.{guard}.except[{index}]"))
            else:
                from tool_guard.policy.rules.commands import command_pattern

                command_pattern(entry["run"], f"guards.{guard}.except[{index}].run")

    def cover(self, case: Case, layer: Layer, effect: Effect, place: str) -> bool:
        """`place` is the effect's target, or the file inside it that the guard found."""
        if self.runs and self._names_command(effect.part):
            return True
        if effect.kind is Kind.SEND or self.guard == "production":
            return self._names_host(place)
        if effect.kind is Kind.REMOTE_CODE:
            return self._names_every_source(case, effect)
        is_pushed = self.guard == "secret-read" and effect.kind in (Kind.CHANGE, Kind.DESTROY)
        if (isinstance(effect.on, GitStep) or is_pushed) and place[:1] == "/":  # a file that is staged or pushed
            return any(glob.grants(case, layer.root, (place,), False) for glob in self.globs)
        if not isinstance(effect, FileEffect) or effect.remote or not is_known(effect.target):
            return False
        is_whole = place in (effect.target, effect.on.real)
        paths = (effect.target, effect.on.real) if is_whole else (place,)
        is_folder = is_whole and (Mark.RECURSIVE in effect.marks or case.disk.is_folder(effect.on.real))
        if any(glob.grants(case, layer.root, paths, is_folder) for glob in self.globs):
            return True
        # `*.pyc` covers a search that picks only `*.pyc`.
        names = effect.on.search.include if is_whole and effect.on.search else ()
        return bool(names) and all(
            any(
                glob.text in (name, f"**/{name}")
                and glob.grants(case, layer.root, [f"{path}/{name}" for path in paths], False)
                for glob in self.globs
            )
            for name in names
        )

    def _names_command(self, part: Part | None) -> bool:
        """As with an allow rule, that takes in whatever the command starts."""
        from tool_guard.policy.rules.spared_commands import is_spared

        while part is not None and not (part.argv and any(is_spared(run, part.argv) for run in self.runs)):
            part = part.parent
        return part is not None

    def _names_host(self, host: str) -> bool:
        return is_known(host) and any(fits(glob.text.lower(), host.lower()) for glob in self.globs)

    def _names_every_source(self, case: Case, effect: Effect) -> bool:
        """The code can only have come from an excepted host: the call does nothing but fetch from those and run it."""
        fetches = [other for other in case.effects[:_MAX_EFFECTS] if other.kind is Kind.FETCH]
        if not fetches or len(case.effects) > _MAX_EFFECTS:
            return False
        expected = {other.part for other in fetches}
        part = effect.part
        while part.parent is not None:
            expected.add(part)
            part = part.parent
        return all(self._names_host(other.target) for other in fetches) and all(
            command in expected or command is part for command in case.analysis.commands
        )
