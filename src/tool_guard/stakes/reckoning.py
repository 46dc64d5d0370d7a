"""A call's losses, with the files of each and which of them are at stake."""

from __future__ import annotations

from stat import S_ISDIR

from tool_guard.core.disk import folders_above, is_within
from tool_guard.core.effects import Kind
from tool_guard.core.search import Search
from tool_guard.stakes.loss import Manner
from tool_guard.stakes.weighing import Weighing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from tool_guard.core.effects import Effect
    from tool_guard.core.repository import Repository
    from tool_guard.core.world import World
    from tool_guard.stakes.history import History
    from tool_guard.stakes.holdings import Holdings
    from tool_guard.stakes.loss import Loss


class Reckoning:
    """`room` is how many bytes can be saved before the call, and None when undo is off."""

    def __init__(
        self, world: World, effects: Sequence[Effect], history: Callable[[], History], room: int | None
    ) -> None:
        weighing = Weighing(world, effects)
        self.world = world
        self.room = room
        self.losses = weighing.losses
        self.arrivals = weighing.arrivals
        self.of = {loss.effect: loss for loss in self.losses}
        self.folders: list[str] = []  # that the losses take
        self._history = history
        self._holdings: Holdings | None = None
        self._files: dict[Loss, list[str]] = {}
        self._only: dict[str, bool] = {}
        self._unsaved: set[str] | None = None

    @property
    def holdings(self) -> Holdings:
        if self._holdings is None:
            from tool_guard.stakes.holdings import Holdings

            self._holdings = Holdings(self.world, self._history(), self._survives)
        return self._holdings

    def _survives(self, repository: Repository) -> bool:
        records = repository.records()
        return not any(
            is_within(records, path) and (search is None or (not search.git_lists and search.opens(".git")))
            for loss in self.losses
            if loss.manner is Manner.BULK
            for path, search in loss.roots
        )

    def may_take_anything(self) -> bool:
        exists = self.world.disk.exists
        return any(
            loss.is_open or loss.doubt or loss.references or any(exists(path) for path, _ in loss.roots)
            for loss in self.losses
        )

    def files(self, loss: Loss) -> list[str]:
        """All that it takes, apart from rebuildable folders."""
        if loss not in self._files:
            self._find([each for each in self.losses if (each.manner is Manner.MOVE) == (loss.manner is Manner.MOVE)])
        return self._files[loss]

    def _find(self, losses: Sequence[Loss]) -> None:
        world = self.world
        roots = {loss: [each for root in loss.roots for each in self._listed(*root)] for loss in losses}
        statuses = {path: world.disk.status(path) for its in roots.values() for path, _ in its}
        tops = {path for path, status in statuses.items() if status and S_ISDIR(status.st_mode)}
        trees = self.holdings.under(tops) if tops else {}
        for loss, its in roots.items():
            found = self._files[loss] = []
            for path, search in its:
                if path in trees:
                    tree = trees[path]
                    found += [file for file in tree.files if search is None or _picks(search, file[len(path) :])]
                    self.folders += [each for each in tree.folders if not search or _picks(search, each[len(path) :])]
                    if not tree.is_whole and loss.manner is Manner.BULK:
                        loss.doubt = "not all of the folder could be looked through"
                elif statuses[path]:
                    found.append(path)

    def _listed(self, path: str, search: Search | None) -> Sequence[tuple[str, Search | None]]:
        """Where git picks the files, it names them."""
        if search is None or not search.git_lists:
            return [(path, search)]
        found = [each.rstrip("/") for each in self.world.walker.files(path, search)]
        outputs = self.holdings.trees.outputs_above({each.rpartition("/")[0] for each in found})
        is_untracked = "--others" in search.git_lists[0]
        brought = self.holdings.brought() if outputs else set()
        made = {each for each in found if each.rpartition("/")[0] in outputs} if is_untracked else set()
        kept = [each for each in found if each not in made or (brought and not brought.isdisjoint(folders_above(each)))]
        self.folders += {above for each in kept for above in folders_above(each) if is_within(above, path)} - {*kept}
        if is_untracked:  # it names no folder that holds no file
            wider = Search(git_lists=tuple([(*each[:3], "--directory", *each[3:]) for each in search.git_lists]))
            tops = [each[:-1] for each in self.world.walker.files(path, wider) if each[-1] == "/"]
            self.folders += [folder for tree in self.holdings.trees.under(tops).values() for folder in tree.folders]
        return [(each, None) for each in kept]

    def only_copies(self, loss: Loss) -> list[str]:
        files = self.files(loss)
        if loss.manner is Manner.MOVE:
            return []
        if not all(map(self._only.__contains__, files)):  # git is asked about the like losses all at once
            like = [each for each in self.losses if each.manner is loss.manner]
            asked = {path for each in like for path in self.files(each)} - self._only.keys()
            only = self.holdings.only_copies(asked)
            self._only |= {path: path in only for path in asked}
        spared = loss.spared
        return [path for path in files if self._only[path] and (not spared or spared.isdisjoint(folders_above(path)))]

    def only_commits(self, loss: Loss) -> dict[str, str]:
        """The commits that nothing else holds, with their subjects, unless they are all the agent's own."""
        taken = loss.references
        return taken.commits if taken and taken.commits and not self.holdings.are_agents_commits(taken) else {}

    def unsaved(self, loss: Loss) -> list[str]:
        """Its only copies for which there is no room. The smallest files of the call get it first."""
        if self._unsaved is None:
            losses = [each for each in self.losses if each.manner is not Manner.MOVE]
            sizes = {path: self.size(path) for each in losses for path in self.files(each)}
            room, self._unsaved = self.room or 0, set()
            if sum(sizes.values()) > room:
                only = {path for each in losses if self._needs_room(each) for path in self.only_copies(each)}
                for path in sorted(only, key=sizes.__getitem__):
                    room -= sizes[path]
                    if room < 0:
                        self._unsaved.add(path)
        return [path for path in self.only_copies(loss) if path in self._unsaved] if self._unsaved else []

    def _needs_room(self, loss: Loss) -> bool:
        """Whoever switches undo off does not want a question at every edit."""
        return self.room is not None or loss.manner is not Manner.EDIT

    def size(self, path: str) -> int:
        sizes = self._holdings.sizes if self._holdings else {}
        if path not in sizes:
            status = self.world.disk.status(path)
            sizes[path] = status.st_size if status else 0
        return sizes[path]

    def is_at_stake(self, loss: Loss) -> bool:
        """Whether it takes an only copy in bulk or through git, or one that cannot be saved."""
        if loss.manner is Manner.BULK:
            taken = loss.references
            is_taken = self.only_copies(loss) or (taken and (taken.stashes or taken.staged or self.only_commits(loss)))
            return bool(is_taken or (loss.doubt and not self._takes_only_output(loss)))
        return bool(loss.doubt) or (
            loss.manner is not Manner.MOVE and self._needs_room(loss) and bool(self.unsaved(loss))
        )

    def _takes_only_output(self, loss: Loss) -> bool:
        """Whatever else git does in the call, it leaves an ignored folder alone."""
        paths = {path for path, _ in loss.roots}
        return loss.is_open and loss.effect.kind is Kind.DELETE and self.holdings.trees.outputs_above(paths) == paths


def _picks(search: Search, inner: str) -> bool:
    """A folder that a search picks is taken with all that is in it."""
    *folders, name = inner.split("/")
    return search.opens(name) or (bool(search.include) and any(map(search.opens, filter(None, folders))))
