"""One call as every rule sees it: its tool, its effects, and the places that they are measured against."""

from __future__ import annotations

import time
from posixpath import normpath

from tool_guard.core.calls import Analysis
from tool_guard.core.disk import is_within
from tool_guard.core.effects import FileEffect, Kind, Mark
from tool_guard.core.limits import Budget
from tool_guard.core.project import worktrees
from tool_guard.core.system import WINDOWS
from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
    from typing import Any

    from tool_guard.core.calls import Call
    from tool_guard.core.disk import Disk
    from tool_guard.core.effects import Effect, Listing, Part
    from tool_guard.core.world import World
    from tool_guard.policy.layer import Layer
    from tool_guard.stakes.history import History
    from tool_guard.stakes.reckoning import Reckoning
    from tool_guard.tools import Tool

# Never $TMPDIR: a repository can set the hook's environment.
_TEMP = tuple(f"{top}/{name}/" for top in ("", "/private") for name in ("tmp", "var/tmp", "var/folders"))
# A tool -> the one whose denial or gate holds for it too.
KIN = {
    **dict.fromkeys(["monitor", "powershell", "shellinput", "runtask", "runtests"], "bash"),
    **dict.fromkeys(["multiedit", "notebookedit"], "edit"),
}


class Site:
    """The places that stay the same from call to call. `policies` are the files that the layers came from.

    `began` and `calls` are a conversation's, as History takes them. `is_saving` says that somebody saves
    before each call, as the library does not, and `is_full` that they could not.
    """

    began = 0
    calls: Callable[[], Iterable[dict[str, Any]]] = staticmethod(tuple)
    is_saving = is_full = False
    own_places: Any = None  # self-protection's, once a call has changed a file

    def __init__(self, disk: Disk, root: str, home: str, state: str, layers: Sequence[Layer]) -> None:
        self.root = root
        self.real_root = disk.resolve(root)
        self.roots = (f"{root.rstrip('/')}/", f"{self.real_root.rstrip('/')}/")
        self.home = home
        self.real_home = disk.resolve(home)
        self.state = state
        self.layers = layers
        self.policies = [path for layer in layers for path in layer.paths]
        self.has_stakes = any(
            policy.guards.get("destructive", "-")[0] == "stakes"
            for layer in layers
            if layer.trusted
            for policy in (layer.policy, *layer.policy.agents.values())
        )

    def reckon(self, world: World, effects: Sequence[Effect]) -> Reckoning:
        """What the whole call loses."""
        from tool_guard.policy.undo import UndoLimits
        from tool_guard.stakes.reckoning import Reckoning

        def work_out() -> Reckoning:
            return Reckoning(world, effects, self._history, 0 if self.is_full else UndoLimits(self.layers).room)

        return world.once(Reckoning, work_out)

    def earlier_writes(self) -> set[str]:
        return {path for call in self.calls() for path in call["after"]}

    def _history(self) -> History:
        from tool_guard.stakes.history import History

        began = self.began or time.time_ns()
        return History(began, self.calls, lambda path: self.is_temp(path) and not path.startswith(self.roots))

    def is_temp(self, path: str) -> bool:
        """The home folder is never scratch space, even where it lies in the temp folder."""
        if WINDOWS:
            return is_within(path, f"{self.real_home}/AppData/Local/Temp") or is_within(path, "/tmp")
        return f"{path}/".startswith(_TEMP) and not any(
            is_within(path, home) or is_within(home, path) for home in (self.home, self.real_home) if home != "/"
        )


class Case:
    """`tool` is the common name and `spelling` the host's own, both in lower case. `described` is the caller's Tool."""

    policies: Sequence[str] = ()  # the files of another project's policy, beyond the site's
    _sources: dict[object, list[FileEffect]] | None = None
    _copiers: set[Part] | None = None
    _worktrees: tuple[str, ...] | None = None
    _entered: dict[str, str] | None = None
    _listed: dict[Listing, set[str]] | None = None

    def __init__(self, call: Call, analysis: Analysis, world: World, site: Site, described: Tool | None) -> None:
        self.call = call
        self.analysis = analysis
        self.effects = self._all_effects = analysis.effects
        self.world = world
        self.disk = world.disk
        self.site = site
        self.described = described
        self.tool = analysis.tool.lower()
        self.spelling = call.tool.lower()
        self.runs_command = (
            KIN.get(self.tool, self.tool) == "bash"
            or bool(analysis.commands)
            or (described is not None and "command" in described.roles.values())
        )
        self.passed: set[Effect] = set()  # what a guard would have stopped, had anything been at stake
        self._budget = Budget()

    def within(self, folder: str, layers: Sequence[Layer]) -> Case:
        """The same call, as far as it touches the folder or works in it. `layers` also hold there."""
        analysis = self.analysis
        effects = [
            effect
            for effect in analysis.on_files
            if not effect.remote
            and (
                is_within(effect.target, folder)
                or is_within(effect.on.real, folder)
                or (reaches_inside(effect) and is_within(folder, effect.on.real))
            )
        ]
        self._budget.spend((len(analysis.on_files) + len(analysis.commands)) // 8)
        there = {each for each, real in self.entered().items() if is_within(real, folder)}
        parts = {*[effect.part for effect in effects], *[part for part in analysis.commands if part.folder in there]}
        its = [effect for effect in self.effects if effect.part in parts and not isinstance(effect, FileEffect)]
        commands = [part for part in analysis.commands if part in parts]
        narrowed = Analysis(analysis.tool, analysis.subject, commands, [*effects, *its])
        case = Case(self.call, narrowed, self.world, self.site, self.described)
        case._all_effects = self._all_effects
        case.policies = [form for layer in layers for path in layer.paths for form in (path, self.disk.resolve(path))]
        return case

    def entered(self) -> dict[str, str]:
        """Each other folder than the call's own that a program works in, and where it really is."""
        if self._entered is None:
            folders = {part.folder: None for part in self.analysis.commands if part.folder not in ("", self.call.cwd)}
            self._entered = {folder: self.world.resolve(folder) for folder in folders}
        return self._entered

    @property
    def reckoning(self) -> Reckoning:
        return self.site.reckon(self.world, self._all_effects)

    def is_near(self, path: str) -> bool:
        """Whether the path is in the project, in another worktree of it, or in the temp folder."""
        if f"{path}/".startswith(self.site.roots) or self.site.is_temp(path):
            return True
        if self._worktrees is None:
            tops = worktrees(self.disk, self.site.real_root)
            self._worktrees = tuple([f"{top}/" for top in tops if not is_within(self.site.real_home, top)])
        return f"{path}/".startswith(self._worktrees)

    def deleted_of(self, listing: Listing) -> int:
        """How many of a glob's matches the call deletes."""
        if self._listed is None:
            self._listed = {}
            for effect in self.analysis.on_files:
                if effect.on.listing is not None and effect.kind is Kind.DELETE and Mark.MOVE not in effect.marks:
                    self._listed.setdefault(effect.on.listing, set()).add(effect.on.real)
        return len(self._listed.get(listing, ()))

    def sources_of(self, written: FileEffect) -> Sequence[FileEffect]:
        """What the same command copies or moves there. In `cp a b dir`, dir/a comes from a alone."""
        if self._sources is None:
            self._sources = {}
            for effect in self.analysis.on_files:
                name = effect.target.rpartition("/")[2]
                for key in (effect.part, (effect.part, name)) if effect.kind is Kind.COPY else ():
                    self._sources.setdefault(key, []).append(effect)
        sources = self._sources.get((written.part, written.target.rpartition("/")[2]))
        sources = sources or self._sources.get(written.part, [])
        self._budget.spend(len(sources) // 2)
        return sources

    def is_copied_locally(self, source: FileEffect) -> bool:
        """Whether the command that copies it does nothing but write files on this machine."""
        if self._copiers is None:
            writers = {each.part for each in self.effects if each.kind is Kind.WRITE}
            others = {each.part for each in self.effects if each.remote or not isinstance(each, FileEffect)}
            self._copiers = writers - others
        return source.part in self._copiers

    def changed_inside(self, effect: FileEffect, leaving_out: Collection[str] = ()) -> Iterator[str]:
        """The files that a write or a delete of a folder can be seen to change.

        Those of a copy are its source's. A formatter or a checkout picks its own, so it yields none.
        """
        walker, top = self.world.walker, effect.on.real
        if effect.remote or not is_known(top):
            return
        if Mark.BULK in effect.marks or effect.kind is Kind.DELETE:
            yield from walker.files(top, effect.on.search, leaving_out)
        elif Mark.RECURSIVE in effect.marks:
            for source in self.sources_of(effect):
                if not source.remote and is_known(source.on.real):
                    for path in walker.files(source.on.real, source.on.search, leaving_out):
                        yield top.rstrip("/") + path[len(source.on.real.rstrip("/")) :]

    def spellings(self, effect: FileEffect) -> Sequence[str]:
        """What a restriction is tried on: the path as typed, as resolved, and where its known part points."""
        target, real = effect.target, effect.on.real
        if real == target and target.isascii():
            return (target,)
        paths = (target,) if real == target else (target, real)
        if is_known(target) and is_known(real):
            return paths
        found = []
        for path in paths:
            path = path.replace(FETCHED, UNKNOWN).replace(BELOW, UNKNOWN)
            starts = [""] if path[0] == "/" else [f"{self.site.root}/", f"{self.site.home}/", "/"]
            # A gap that is a whole name stays a name, or `$x` would be the folder that holds it.
            bare = "/".join([name.replace(UNKNOWN, "") or name for name in path.lstrip(UNKNOWN).split("/")])
            if bare.strip(f"/.{UNKNOWN}"):
                found += [
                    normpath(start + form.lstrip("/") if start else form) for start in starts for form in (bare, path)
                ]
        return found


def reaches_inside(effect: FileEffect) -> bool:
    """Whether an effect on a folder shows, copies or changes the files in it."""
    is_whole = Mark.RECURSIVE in effect.marks or Mark.MOVE in effect.marks
    return is_whole and effect.kind not in (Kind.STAT, Kind.USE) and is_known(effect.on.real) and not effect.remote
