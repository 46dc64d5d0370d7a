"""From a call's effects, in order, to its losses."""

from __future__ import annotations

from stat import S_ISDIR

from tool_guard.core.disk import folders_above, is_within
from tool_guard.core.effects import FileEffect, GitStep, Kind, Mark
from tool_guard.core.text import UNKNOWN, first_of, is_known
from tool_guard.stakes.loss import LEFTOVERS, MANY, Loss, Manner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.effects import Effect, Listing
    from tool_guard.core.world import World
    from tool_guard.stakes.steps import Steps

_HARMLESS = frozenset([Mark.CREATE, Mark.MODE, Mark.APPEND])
_NOT_KNOWN = "a path cannot be worked out"


class Weighing:
    """`arrivals` maps each place that the call copies or moves to, to where that is before the call, if anywhere."""

    def __init__(self, world: World, effects: Sequence[Effect]) -> None:
        self.world = world
        self.losses: list[Loss] = []
        self.arrivals: dict[str, tuple[str, bool]] = {}  # with whether it is moved
        self._moved_into: dict[str, set[str]] = {}  # a place -> what was moved to it, or to somewhere in it
        self._moved_onto: dict[str, set[str]] = {}  # a place -> what was moved to that very place
        self._departures: list[Effect] = []
        self._steps: Steps | None = None
        self._taken: set[object] = set()
        stepping = {effect.part for effect in effects if isinstance(effect.on, GitStep)}
        self._has_blind_spot = False  # an earlier effect may have made a folder part of any repository
        for effect in effects:
            self._has_blind_spot |= Mark.WORKTREE in effect.marks or (
                effect.picks_files and effect.part not in stepping
            )
            if effect.remote:
                continue
            if isinstance(effect.on, GitStep):
                self._step(effect, effect.on)
            elif not isinstance(effect, FileEffect):
                continue
            elif effect.kind is Kind.DELETE:
                self._delete(effect)
            elif effect.kind is Kind.WRITE and not (effect.part in stepping and Mark.EDIT in effect.marks):
                self._write(effect)
        self._count_deletions()

    def _step(self, effect: Effect, step: GitStep) -> None:
        if (effect.part, step.step) in self._taken:  # one command may word it in two effects
            return
        self._taken.add((effect.part, step.step))
        if self._steps is None:
            from tool_guard.stakes.steps import Steps

            self._steps = Steps(self.world)
        loss = self._steps.take(effect, step, self._has_blind_spot or bool(self._moved_onto))
        self._add(loss)

    def _delete(self, effect: FileEffect) -> None:
        marks, path = effect.marks, effect.on.real
        if Mark.FRESH in marks:
            return
        is_tree = Mark.MOVE in marks or Mark.RECURSIVE in marks or Mark.BULK in marks
        is_folder = is_known(path) and self._is_folder(path)
        is_bulk = Mark.BULK in marks or (is_tree and (is_folder or not self.world.disk.exists(path)))
        loss = Loss(effect, Manner.MOVE if Mark.MOVE in marks else Manner.BULK if is_bulk else Manner.NAMED)
        if not is_known(path):
            loss.doubt = _NOT_KNOWN if Mark.MOVE not in marks else ""
        elif is_tree or not is_folder:
            loss.roots.append((path, effect.on.search))
        self._add(loss)

    def _write(self, effect: FileEffect) -> None:
        marks, path, source = effect.marks, effect.on.real, effect.source
        if _HARMLESS.isdisjoint(marks):
            self._overwrite(effect, source)
        if source is None:
            return
        is_moved, origin = Mark.MOVE in source.marks, source.on.real
        if not is_known(path):
            path, origin = path[: first_of(path, UNKNOWN)].rpartition("/")[0], UNKNOWN
        elif Mark.BULK in marks:
            origin = UNKNOWN
        sources = {origin, *self._moved_to(origin)} if is_known(origin) else {UNKNOWN}
        if is_moved or path not in self._moved_onto:  # a copy into a folder leaves what was moved there
            self.arrivals[path] = (min(sources, key=lambda each: not self.world.disk.exists(each)), is_moved)
        if is_moved:
            self._note_move(origin, path)
            for above in folders_above(path):
                self._moved_into.setdefault(above, set()).update(sources)
            if Mark.CREATE not in marks and origin != UNKNOWN:
                self._departures.append(source)

    def _note_move(self, origin: str, path: str) -> None:
        """What earlier moves have put inside the origin goes along."""
        inner = [place for place in self._moved_onto if is_within(place, origin)] if origin in self._moved_into else []
        moves = [(path + place[len(origin) :], {*self._moved_onto[place]}) for place in inner]
        for place, origins in [(path, {origin, *self._origins_above(origin)}), *moves]:
            self._moved_onto.setdefault(place, set()).update(origins)

    def _overwrite(self, effect: FileEffect, source: FileEffect | None) -> None:
        marks, path = effect.marks, effect.on.real
        loss = Loss(effect, Manner.EDIT if Mark.EDIT in marks else Manner.NAMED)
        if not is_known(path):
            loss.is_open = True
        elif not self._is_folder(path):
            # Some programs put a new file in the place of a link, and others write through it.
            link = self.world.disk.resolve(effect.target, False) if effect.target != path else path
            loss.roots += [(each, None) for each in dict.fromkeys([path, link]) if each[:1] == "/"]
        elif Mark.RECURSIVE not in marks:
            return
        elif source is None or Mark.BULK in marks or not is_known(source.on.real):
            loss.is_open = True
        else:
            loss.manner, walker, top = Manner.BULK, self.world.walker.limited(200_000), source.on.real
            met = [path + each[len(top) :] for each in walker.files(top)]
            loss.roots += [(each, None) for each in met if self.world.disk.exists(each) and not self._is_folder(each)]
            loss.doubt = "the folder is too large to look through" if walker.unfinished else ""
        self._add(loss)

    def _is_folder(self, path: str) -> bool:
        status = self.world.disk.status(path)
        return status is not None and S_ISDIR(status.st_mode)

    def _moved_to(self, path: str) -> set[str]:
        """Where all that the call has moved to this place, or into it, is before the call."""
        return {*self._moved_into.get(path, ()), *self._origins_above(path)}

    def _origins_above(self, path: str) -> list[str]:
        places = folders_above(path) if self._moved_onto else ()
        return [origin + path[len(place) :] for place in places for origin in self._moved_onto.get(place, ())]

    def _add(self, loss: Loss) -> None:
        """Count what earlier parts of the call have put in its places, and taken from them."""
        self.losses.append(loss)
        if loss.manner is Manner.MOVE:
            return
        arrived = {origin for place, _ in loss.roots for origin in self._moved_to(place)}
        loss.roots += [(origin, None) for origin in sorted(arrived) if is_known(origin)]
        if not all(map(is_known, arrived)):
            loss.doubt = "it takes files that the call has moved there"
        after = loss.effect.after
        for move in self._departures[-len(after) * MANY :] if after else ():
            assert isinstance(move, FileEffect)
            left = move.on.real
            if after.get(move.part) and not any(is_within(left, each) or is_within(each, left) for each in arrived):
                loss.spared.add(left)
        if self._steps is not None:
            self._steps.bear_on(loss)

    def _count_deletions(self) -> None:
        """Files that are deleted one by one are bulk all the same, when a glob picks them or they are many."""
        named = [loss for loss in self.losses if loss.manner is Manner.NAMED and loss.effect.kind is Kind.DELETE]
        is_many = len({loss.effect.target for loss in named}) > MANY
        by_listing: dict[Listing | None, list[Loss]] = {}
        for loss in named:
            assert isinstance(loss.effect, FileEffect)
            by_listing.setdefault(loss.effect.on.listing, []).append(loss)
        for listing, losses in by_listing.items():
            stem, _, extension = listing.pattern.rpartition("/")[2].partition(".") if listing else ("", "", "")
            is_leftovers = extension in LEFTOVERS
            is_glob = listing and (stem == "*" or len({loss.effect.target for loss in losses}) > 1)
            for loss in losses if (is_many or is_glob) and not is_leftovers else ():
                loss.manner = Manner.BULK
