"""Which files are only copies. Every other answer needs proof."""

from __future__ import annotations

from stat import S_ISLNK, S_ISREG

from tool_guard.core.disk import folders_above, is_within
from tool_guard.core.project import git_folders
from tool_guard.stakes.history import NEW, fingerprint
from tool_guard.stakes.loss import MOST_COMMITS
from tool_guard.stakes.trees import Tree, Trees, by_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

    from tool_guard.core.repository import Repository
    from tool_guard.core.world import World
    from tool_guard.stakes.history import History
    from tool_guard.stakes.loss import References

_MOST_COMPARED = 300  # each takes a run of git
_MERGING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge")  # each starts from committed content


class Holdings:
    """`survives` tells whether a repository's own records outlast the call."""

    def __init__(self, world: World, history: History, survives: Callable[[Repository], bool]) -> None:
        self.world = world
        self.history = history
        self.survives = survives
        self.trees = Trees(world)
        self.sizes: dict[str, int] = {}  # of the files that were looked at
        self._brought: set[str] | None = None
        self._own_commits: dict[str, bool] = {}
        self._compared = 0

    def only_copies(self, paths: Collection[str]) -> set[str]:
        world = self.world
        left = {}
        for path in paths:
            status = world.disk.status(path)
            self.sizes[path] = status.st_size if status else 0
            if status and status.st_size and (S_ISREG(status.st_mode) or S_ISLNK(status.st_mode)):
                left[path] = status
        origins = {path: self.history.origins(world.disk, path, status) for path, status in left.items()}
        # The `.git` file of a linked worktree only points at the repository.
        left = {path: status for path, status in left.items() if NEW not in origins[path] and path[-5:] != "/.git"}
        untracked = dict(left)
        for repository, its in by_repository(world, left).items():
            tracked = repository.tracked(its)
            for path in its if tracked is None else tracked:
                untracked.pop(path, None)
            if tracked and self.survives(repository):
                its_origins = {path: origins[path] for path in its if path in tracked}
                for path in self._committed(repository, its_origins, tracked):
                    del left[path]
        outputs = self.trees.outputs_above({path.rpartition("/")[0] for path in untracked})
        rebuildable = {path for path in untracked if path.rpartition("/")[0] in outputs}
        rebuildable |= self.trees.output_files({path: untracked[path] for path in untracked.keys() - rebuildable})
        return left.keys() - {path for path in rebuildable if self.brought().isdisjoint(folders_above(path))}

    def brought(self) -> set[str]:
        """What was moved here from among the user's work. It is no output, wherever it lies now."""
        if self._brought is None:
            moved = self.history.moved()
            outputs = self.trees.outputs_above(set(moved.values()))
            self._brought = {path for path, origin in moved.items() if origin not in outputs}
        return self._brought

    def under(self, tops: Collection[str]) -> dict[str, Tree]:
        trees = self.trees.under(tops)
        for top, tree in trees.items():
            for path in [path for path in self.brought() if is_within(path, top)] if tree.has_output else ():
                inside = self.world.walker.files(path) if self.world.disk.is_folder(path) else [path]
                tree.files = list(dict.fromkeys([*tree.files, *inside]))
        return trees

    def _committed(
        self, repository: Repository, origins: Mapping[str, Sequence[str]], is_watched: Mapping[str, bool]
    ) -> Iterator[str]:
        """The tracked files that are as in HEAD, or were when the agent began to change them.

        A file in conflict is compared with what the merge made of it, which git keeps and can make again.
        """
        changes = repository.changes(list(origins)) if origins else None
        if changes is None:
            return
        disk = self.world.disk
        for path, its in origins.items():
            change = changes.get(path)
            is_merged = change is not None and change.is_conflict and self._is_merging(repository)
            is_committed = is_watched[path] if change is None else change.head in its and not change.is_conflict
            if is_committed:
                yield path
            elif its or is_merged or not is_watched[path]:
                revision = "AUTO_MERGE" if is_merged else "HEAD"
                held = self._blob(repository, f"{revision}:{path[len(repository.top) + 1 :]}")
                if held is not None and (fingerprint(held) in its or disk.head(path, len(held) + 1) == held):
                    yield path

    def _is_merging(self, repository: Repository) -> bool:
        records = git_folders(self.world.disk, repository.top)[0]
        return any(self.world.disk.exists(f"{records}/{name}") for name in _MERGING)

    def _blob(self, repository: Repository, name: str) -> bytes | None:
        self._compared += 1
        return repository.blob(name) if self._compared <= _MOST_COMPARED else None

    def are_agents_commits(self, taken: References) -> bool:
        repository = self.world.repository(taken.top)
        if repository is None or len(taken.commits) >= MOST_COMMITS:
            return False
        for commit in taken.commits:
            if commit not in self._own_commits:
                self._own_commits[commit] = self._is_agents_commit(repository, commit)
            if not self._own_commits[commit]:
                return False
        return True

    def _is_agents_commit(self, repository: Repository, commit: str) -> bool:
        """Made during one of its calls, of nothing but its own changes. Committing the user's work does not count."""
        second = repository.line("rev-list", "--timestamp", "--max-count=1", commit).partition(" ")[0]
        if not (second.isdecimal() and self.history.was_at_work(int(second))):
            return False
        fields = repository.ask("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", commit) or []
        changes = [(*facts.split()[2:], name) for facts, name in zip(fields[::2], fields[1::2], strict=True)]
        earlier = {old for old, *_ in changes}
        for old, new, state, name in changes:
            if state == "D" or new in earlier:
                continue
            content = self._blob(repository, new)
            if content is None:
                return False
            origins = self.history.origins_of_content(self.world.disk, f"{repository.top}/{name}", content)
            if NEW not in origins and old not in origins:
                held = self._blob(repository, old) if origins else None
                if held is None or fingerprint(held) not in origins:
                    return False
        return bool(changes)  # git lists none for a merge
