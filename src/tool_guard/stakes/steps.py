"""What git's own commands lose, and what they keep safe for the rest of the call."""

from __future__ import annotations

from tool_guard.core.disk import MAX_PATH, absolute, ancestors, is_within
from tool_guard.core.effects import FileEffect, GitStep, Kind, Step
from tool_guard.core.project import git_folders
from tool_guard.core.search import TRACKED, Search
from tool_guard.core.text import is_known
from tool_guard.stakes.loss import MOST_COMMITS, Loss, Manner, References

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.effects import Effect
    from tool_guard.core.repository import Repository
    from tool_guard.core.world import World

_KEEPING = (Step.STAGE, Step.COMMIT, Step.STASH)
_LOSING = (Step.DISCARD, Step.RESET, Step.DROP, Step.UNSTASH, Step.REMOVE)
_NO_ANSWER = "git cannot say what that takes"
_NOT_KNOWN = "its arguments cannot be worked out"
_UNSETTLED = "an earlier part of the call changes what git holds"
_MOST_STEPS = 100  # each takes a few runs of git
_HOLDERS = {"--branches": "refs/heads/", "--tags": "refs/tags/", "--remotes": "refs/remotes/"}
_IGNORING = ("--exclude-standard", "--ignored")
_DIFF = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all")


class Steps:
    def __init__(self, world: World) -> None:
        self.world = world
        self._courses: dict[Repository, Course] = {}
        self._is_lost = False  # a step took place in a repository that is not known

    def take(self, effect: Effect, step: GitStep, has_blind_spot: bool) -> Loss:
        may_lose = effect.kind is Kind.DESTROY or step.step in _LOSING or "hard" in step.flags or "over" in step.flags
        is_quiet = "kept" in step.flags or not may_lose
        loss = Loss(effect, Manner.EDIT if is_quiet else Manner.BULK)
        folder = self.world.resolve(step.folder) if is_known(step.folder) else ""
        repository = self.world.repository(folder) if folder and self.world.disk.is_folder(folder) else None
        if folder and not (has_blind_spot or self.world.disk.exists(folder) or self.world.repository(folder)):
            return loss  # if a repository is there by then, the call has made it
        if repository is None:
            self._is_lost = True
            loss.doubt = "" if is_quiet or effect.kind is Kind.REPO else "its repository cannot be worked out"
            return loss
        if repository not in self._courses:
            self._courses[repository] = Course(self.world, repository)
        try:
            self._courses[repository].take(loss, step, folder)
        except Doubt as doubt:
            loss.is_open, loss.doubt = True, "" if is_quiet else str(doubt)
        return loss

    def bear_on(self, loss: Loss) -> None:
        """Apply the earlier steps to a loss of files."""
        if loss.manner is not Manner.BULK or not loss.roots:
            return
        for repository, course in self._courses.items():
            if any(is_within(path, repository.top) or is_within(repository.top, path) for path, _ in loss.roots):
                course.bear_on(loss)
        if self._is_lost and isinstance(loss.effect.on, GitStep):
            loss.doubt = _UNSETTLED


class Doubt(Exception):
    """What a step takes cannot be worked out."""


class Course:
    """One repository, through the steps of one call."""

    def __init__(self, world: World, repository: Repository) -> None:
        self.world = world
        self.repository = repository
        self.count = 0
        self.is_unsettled = False  # the work tree may hold only copies that are not there now
        self.has_new_refs = False  # a reference may hold commits that it does not now
        self.keepers: list[tuple[Effect, GitStep, str]] = []  # and, in their order, the steps that unstage
        self.new_branches: dict[str, tuple[Effect, str]] = {}  # each with where it starts
        self.switch: tuple[Effect, GitStep] | None = None
        self.gone: set[str] = set()  # references, and options in _HOLDERS, that no longer hold anything
        self.stashes: list[str] | None = None
        self.changed: set[str] = set()

    @property
    def has_unstaged(self) -> bool:
        """Whether a new file may be untracked again."""
        return any(step.step not in _KEEPING for _, step, _ in self.keepers)

    def take(self, loss: Loss, step: GitStep, folder: str) -> None:
        kind, flags = step.step, step.flags
        self.count += 1
        if self.count > _MOST_STEPS:
            self.is_unsettled = True
            raise Doubt(f"it has more than {_MOST_STEPS} git commands")
        if kind in _KEEPING:
            self.keepers.append((loss.effect, step, folder))
        if kind is Step.STASH and all(map(is_known, step.paths)):
            # git does not stash a change that it was told to overlook, and then resets the file.
            loss.manner = Manner.BULK
            loss.roots = [(path, None) for path in self.repository.hidden(step.paths or [":/"], folder, False) or ()]
        elif kind is Step.UNSETTLE:
            self._unsettle(loss, step, folder)
        elif kind is Step.PRUNE:
            self.gone.add("--remotes")
        elif kind is Step.REWRITE and step.revisions[1:] and is_known(step.revisions[1]):
            self._drop(loss, [f"refs/heads/{step.revisions[1]}"], ())
        elif kind is Step.REWRITE and self.switch is None and (branch := self._branch_in_rebase()):
            self._drop(loss, [branch], ())
        elif kind is Step.REWRITE or "amend" in flags:
            self._move_head(loss, "")
        elif kind not in _KEEPING:
            if not all(map(is_known, (*step.revisions, *step.paths))):
                self.is_unsettled = True
                raise Doubt(_NOT_KNOWN)
            self._lose(loss, step, folder)
        self.has_new_refs |= kind in (Step.COMMIT, Step.REWRITE)

    def _unsettle(self, loss: Loss, step: GitStep, folder: str) -> None:
        self.is_unsettled |= not step.flags
        self.has_new_refs |= "new" in step.flags
        if "untracked" in step.flags:
            self.keepers.append((loss.effect, step, folder))
        has_moved = self.gone or self.switch or self.has_new_refs or self.is_unsettled
        if "holds" in step.flags and not has_moved and all(map(is_known, step.revisions)):
            name, start, *_ = *step.revisions, "HEAD"
            self.new_branches[f"refs/heads/{name}"] = loss.effect, start
        if loss.manner is Manner.BULK:
            raise Doubt("what git discards there cannot be worked out")

    def _lose(self, loss: Loss, step: GitStep, folder: str) -> None:
        kind, flags, revisions = step.step, step.flags, step.revisions
        if kind is Step.DROP:
            self._drop(loss, revisions, step.paths)
            self.has_new_refs |= "new" in flags
        elif kind is Step.UNSTASH:
            self._unstash(loss, step, folder)
        elif kind is Step.REMOVE:
            self._remove_worktree(loss, revisions[0], folder)
        elif kind is Step.SWITCH:
            self._switch(loss, step, folder)
        elif kind is Step.DISCARD:
            source = revisions[0] if revisions else ""
            is_path = source in step.paths and not self._commit(source)
            # Once the index has been reset, it holds no more than HEAD.
            self._discard(loss, source if source and not is_path else "HEAD" * self.has_unstaged, step.paths, folder)
        else:
            revision = self._after_switch(revisions[0], loss.effect) if revisions[0] != "HEAD" else "HEAD"
            if "hard" in flags:
                self._discard(loss, revision, (), folder)
            else:
                self.keepers.append((loss.effect, step, folder))
            if revision != "HEAD" and ("kept" not in flags or self._commit(revision)):
                self._move_head(loss, revision)
                self.is_unsettled |= "kept" in flags
                loss.is_open |= "kept" not in flags

    def _switch(self, loss: Loss, step: GitStep, folder: str) -> None:
        name, *start = step.revisions
        goal = (start[0] if start else "HEAD") if "new" in step.flags else "@{-1}" if name == "-" else name
        if "hard" in step.flags:
            self._discard(loss, goal if self._commit(goal) else f"origin/{goal}", (), folder)
        elif goal != "HEAD" and (overwritten := self._ignored_but_held_by(goal)):
            loss.manner, loss.roots = Manner.BULK, [(path, None) for path in overwritten]
        if "over" in step.flags:
            self._drop(loss, [f"refs/heads/{name}"], [goal])
            loss.is_open |= self.repository.branch() == f"refs/heads/{name}"  # then it is a reset
        elif self.switch is None and not self.repository.branch() and goal != "HEAD":
            self._move_head(loss, goal if self._commit(goal) else "")
        self.switch = loss.effect, step

    def _remove_worktree(self, loss: Loss, name: str, folder: str) -> None:
        disk, path = self.world.disk, self.world.resolve(absolute(name, folder))
        worktree = self.world.repository(path) if disk.exists(f"{path}/.git") else None
        if worktree is None and (disk.exists(path) or not name.startswith(("/", "./", "../"))):
            raise Doubt("the worktree cannot be found")  # git also takes the end of a worktree's path
        loss.roots.append((path, None))
        if worktree is not None:
            loss.records = list(self.world.walker.files(git_folders(disk, path)[0]))
            if not worktree.branch() and (commit := worktree.commit("HEAD")):
                self._give_up(loss, {"HEAD": commit}, ())

    # Files.

    def _ignored_but_held_by(self, revision: str) -> list[str]:
        """git spares an untracked file that is in the way of a switch, unless it is ignored."""
        repository = self.repository
        asked = [(*_DIFF, "--diff-filter=A", "HEAD", name, "--") for name in (revision, f"origin/{revision}")]
        answers = (repository.ask(*each) for each in asked if revision[:1] != "-")
        added = next((names for names in answers if names is not None), [])
        present = [path for name in added if self.world.disk.exists(path := f"{repository.top}/{name}")]
        return [path for path, is_ignored in repository.ignore_rules(present).items() if is_ignored] if present else []

    def _discard(self, loss: Loss, revision: str, specs: Sequence[str], folder: str) -> None:
        repository, disk, top = self.repository, self.world.disk, self.repository.top
        if self.is_unsettled or revision[:1] == "-":
            raise Doubt(_UNSETTLED)
        specs = specs or [":/"]
        differing = repository.ask(*_DIFF, *filter(None, [revision]), "--", *specs, folder=folder)
        changes, hidden = repository.changes(specs, folder), repository.hidden(specs, folder, skipped=False)
        if differing is None or changes is None or hidden is None:
            raise Doubt(_NO_ANSWER)
        if disk.exists(f"{top}/.gitmodules") and self._enters_submodules(loss.effect):
            raise Doubt("it goes into the submodules too")
        gone = [path for path, change in changes.items() if change.state[1] == "D"]  # git prunes their empty folders
        paths = {f"{top}/{name}" for name in differing} | {*hidden, *gone}
        if revision:
            # What an earlier part of the call has staged goes too, new files included.
            for _, step, its_folder in self.keepers:
                if step.step is Step.STAGE:
                    if not all(map(is_known, step.paths)):
                        raise Doubt(_UNSETTLED)
                    paths |= self._covered(step, its_folder) - {*self._watched([":/"], top)}
            references = self._references(loss)
            references.takes_index = True
            references.staged = {path: change.index for path, change in changes.items() if change.is_only_staged}
        # A file or a link gives way to the folder that git needs in its place.
        folders = {above for path in paths for above in ancestors(path) if is_within(above, top)}
        paths |= {above for above in folders if disk.link_target(above) or not disk.is_folder(above)}
        loss.roots += [(path, None) for path in sorted(paths)]
        loss.is_open = revision not in ("", "HEAD")  # a fetch in the same call may bring more
        self.changed |= paths

    def _enters_submodules(self, effect: Effect) -> bool:
        setting = self.repository.ask("config", "-z", "--type=bool", "submodule.recurse")
        return setting == ["true"] or any("recurse" in word for word in effect.part.argv)

    def bear_on(self, loss: Loss) -> None:
        effect = loss.effect
        search = effect.on.search if isinstance(effect, FileEffect) else None
        if search is not None and search.git_lists and self._ignores_other_files():
            lists = tuple([tuple([word for word in each if word not in _IGNORING]) for each in search.git_lists])
            loss.roots = [(path, its and Search(git_lists=lists)) for path, its in loss.roots]
        if search is not None and search.git_lists and "--others" not in search.git_lists[0]:
            is_staging = any(step.step is Step.STAGE for _, step, _ in self.keepers)
            loss.roots = [(path, None if is_staging else its) for path, its in loss.roots]
        elif search is not None and search.git_lists and self.has_unstaged:
            loss.roots += [(path, None) for path in self._added()]
        if self.is_unsettled and isinstance(effect, FileEffect):
            loss.is_open, loss.doubt = True, _UNSETTLED
        loss.spared |= self._put_in_safety(effect)
        if loss.references is not None:
            loss.references.staged = {
                path: blob for path, blob in loss.references.staged.items() if path not in loss.spared
            }

    def _put_in_safety(self, effect: Effect) -> set[str]:
        """The files that a stash or a commit surely holds by the time of the effect."""
        safe: set[str] = set()
        staged: set[str] = set()
        has_unstaged = False
        for keeper, step, folder in self.keepers:
            if step.step not in _KEEPING:
                staged, has_unstaged = set(), True
                continue
            has_succeeded = effect.after.get(keeper.part)
            if has_succeeded is None or "partial" in step.flags or not all(map(is_known, step.paths)):
                continue
            if not (has_succeeded or (step.step is Step.STASH and self._can_stash())):
                continue
            if step.step is not Step.COMMIT or step.paths or "all" in step.flags:
                covered = self._covered(step, folder)
                if has_unstaged and "untracked" not in step.flags:
                    covered.difference_update(self._added())
                (staged if step.step is Step.STAGE else safe).update(covered)
            if step.step is Step.COMMIT and not step.paths:
                changes = {} if has_unstaged else self.repository.changes() or {}
                safe |= staged | {path for path, change in changes.items() if change.state[1] == "."}
        return safe

    def _added(self) -> list[str]:
        return [path for path, change in (self.repository.changes() or {}).items() if "A" in change.state]

    def _ignores_other_files(self) -> bool:
        """Whether the rules of what git ignores may have changed in the course of the call."""
        is_stashed = any(step.step is Step.STASH for _, step, _ in self.keepers)
        paths = [*self.changed, *((self.repository.changes(untracked=True) or ()) if is_stashed else ())]
        if self.switch is not None and "new" not in self.switch[1].flags:
            paths += self.repository.ask(*_DIFF, "--end-of-options", self.switch[1].revisions[0], "--") or []
        return any(path.endswith(".gitignore") for path in paths)

    def _can_stash(self) -> bool:
        """git refuses in the middle of a conflict, with a file that is only announced, or before the first commit."""
        changes = self.repository.changes()
        is_stuck = changes is None or any(change.is_conflict or change.state == ".A" for change in changes.values())
        return not is_stuck and bool(self._commit("HEAD"))

    def _watched(self, specs: Sequence[str], folder: str) -> list[str]:
        return [path for path, is_watched in (self.repository.tracked(specs, folder) or {}).items() if is_watched]

    def _covered(self, step: GitStep, folder: str) -> set[str]:
        specs, repository = step.paths or [":/"], self.repository
        found = set(self._watched(specs, folder))
        if "untracked" in step.flags or "ignored" in step.flags:
            options = ["--others"] if "ignored" in step.flags else ["--others", "--exclude-standard"]
            names = repository.ask(*TRACKED, *options, "--", *specs, folder=folder) or []
            found |= {f"{repository.top}/{name}" for name in names}
        # Of a repository inside this one, git keeps only which commit it is at.
        return {path for path in found if not self.world.disk.exists(f"{path}/.git")}

    # Commits.

    def _commit(self, revision: str) -> str:
        return self.repository.commit(revision)

    def _references(self, loss: Loss) -> References:
        loss.references = loss.references or References(self.repository.top)
        return loss.references

    def _after_switch(self, revision: str, effect: Effect) -> str:
        if self.switch is None:
            return revision
        switching, step = self.switch
        if not effect.after.get(switching.part) or revision[0] == "@":
            raise Doubt(_UNSETTLED)
        start = step.revisions[-1] if "new" not in step.flags or step.revisions[1:] else "HEAD"
        return start + revision[4:] if revision.startswith("HEAD") else revision

    def _move_head(self, loss: Loss, revision: str) -> None:
        name = self.repository.branch() or "HEAD"
        if self.switch is not None:
            step = self.switch[1]
            if "new" in step.flags and not self.has_new_refs:
                return
            name = f"refs/heads/{step.revisions[0]}"
        self._drop(loss, [name], [revision] if revision else [])

    def _branch_in_rebase(self) -> str:
        """It keeps its old commits until the last step."""
        records = git_folders(self.world.disk, self.repository.top)[0]
        name = (self.world.disk.text(f"{records}/rebase-merge/head-name", MAX_PATH) or "").strip()
        return name if name.startswith("refs/heads/") else ""

    def _drop(self, loss: Loss, names: Sequence[str], holders: Sequence[str]) -> None:
        if loss.manner is Manner.BULK and (self.is_unsettled or self.has_new_refs):
            raise Doubt(_UNSETTLED)
        if any("@{" in name or "*" in name or name.endswith("/-") for name in names):
            raise Doubt(_NOT_KNOWN)
        if self.gone and not self.new_branches.keys().isdisjoint(names):  # an earlier step may have counted on it
            raise Doubt(_UNSETTLED)
        refs = {name: commit for name in names if (commit := self.repository.resolved(name))}
        self.gone.update(names)
        if refs:
            self._give_up(loss, refs, holders)

    def _give_up(self, loss: Loss, refs: dict[str, str], holders: Sequence[str]) -> None:
        """Note the references, and those of their commits that nothing else holds."""
        kept = list(map(self._commit, holders))
        for name, (making, start) in self.new_branches.items():
            if loss.effect.after.get(making.part) and name not in self.gone:
                kept += filter(None, [self._commit(start)])
        for option, prefix in _HOLDERS.items():
            excluded = [f"--exclude={name.removeprefix(prefix)}" for name in self.gone if name.startswith(prefix)]
            kept += [*excluded, option] if option not in self.gone else []
        limit = f"--max-count={MOST_COMMITS}"
        commits = self.repository.ask("log", "-z", "--format=%H %s", limit, *refs.values(), "--not", *kept, "--")
        if commits is None:
            raise Doubt(_NO_ANSWER)
        references = self._references(loss)
        references.refs |= refs
        references.commits |= _described(commits)

    def _unstash(self, loss: Loss, step: GitStep, folder: str) -> None:
        name = step.revisions[0].removeprefix("stash@{").removesuffix("}") if step.revisions else ""
        own = [keeper for keeper in self.keepers if keeper[1].step is Step.STASH]
        if "kept" in step.flags:  # `pop`, after which the work tree holds it
            is_own = own and name == "0"
            self.is_unsettled |= not is_own
            self.keepers = [keeper for keeper in self.keepers if not (is_own and keeper is own[-1])]
            self.keepers.append((loss.effect, step, folder))  # what was staged comes back unstaged
            return
        if self.stashes is None:
            self.stashes = self.repository.ask("stash", "list", "-z", "--format=%H %gs")
        if own or self.is_unsettled or self.stashes is None or not (name.isdecimal() or "all" in step.flags):
            raise Doubt(_NO_ANSWER if self.stashes is None else _UNSETTLED)
        start, end = (0, None) if "all" in step.flags else (int(name[:9]), int(name[:9]) + 1)
        self._references(loss).stashes = _described(self.stashes[start:end])
        self.stashes = [*self.stashes[:start], *(self.stashes[end:] if end else ())]


def _described(entries: Sequence[str]) -> dict[str, str]:
    """Each entry is a commit, a blank and some text."""
    return dict([entry.partition(" ")[::2] for entry in entries])
