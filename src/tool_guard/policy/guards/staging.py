"""Which files `git add` or `git commit` takes, once the earlier parts of the call have run."""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.disk import absolute, is_within
from tool_guard.core.effects import CHANGES, FileEffect, Kind, Mark, Step
from tool_guard.core.search import Search
from tool_guard.core.text import has_wildcard, is_known
from tool_guard.policy.guards.secrets import UNTRACKED, secrets_brought, secrets_packed
from tool_guard.policy.guards.stashes import follows_unstashing, stashed_texts
from tool_guard.secrets.additions import Additions
from tool_guard.secrets.reading import PIECE, is_tracked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.effects import Effect, GitStep
    from tool_guard.core.repository import Repository
    from tool_guard.policy.case import Case

_STAGED = ("diff", "--cached", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules")
_EVERYTHING = (":/",)


class Staging:
    def __init__(self, case: Case, effect: Effect, step: GitStep) -> None:
        world, earlier = case.world, case.effects[: case.effects.index(effect)]
        self.case, self.effect = case, effect
        self.world, self.step, self.folder = world, step, world.resolve(step.folder)
        is_new = any(each.kind is Kind.REPO and "init" in each.part.argv[1:2] for each in earlier)
        self.repository = None if is_new and not world.exists(f"{self.folder}/.git") else world.repository(self.folder)
        self.top = self.repository.top if self.repository else self.folder
        changes = [each for each in earlier if isinstance(each, FileEffect) and each.kind in CHANGES]
        self.changes = {each.on.real: each for each in changes if is_within(each.on.real, self.top)}

    def files_with_secrets(self) -> list[str]:
        step, additions = self.step, Additions(self.world, self.top, "HEAD" if self.repository else "")
        found = []
        if step.step is Step.COMMIT and self.repository:
            staged = self.repository.ask(*_STAGED, "--diff-filter=du")  # less deleted and unmerged
            if staged is None:
                self.world.walker.unfinished = self.top
            found += additions.among_staged(staged or ())
        if step.step is Step.STAGE or step.paths or "all" in step.flags:
            written = self._written()
            found += additions.among_files(self._on_disk()) + additions.among(written)
            found += [each for path, _ in written for each in secrets_packed(self.case, path, self.effect)]
        if "untracked" in step.flags and self.repository and follows_unstashing(self.case, self.effect):
            back = additions.among(stashed_texts(self.world, self.repository, self._is_named))
            ignored = self.repository.ignore_rules(back) if back and "ignored" not in step.flags else {}
            found += [path for path in back if not ignored.get(path)]
        return found

    def _on_disk(self) -> list[str]:
        rules = None if "ignored" in self.step.flags else self._new_ignore_rules()
        listed = self._listed_by_git(self.repository, rules) if self.repository else None
        if listed is not None:
            return listed
        # There is no git to ask, so only the rules that give a name are heeded.
        rules = [] if rules is None else [*rules, *self._text(f"{self.top}/.gitignore").split()]
        search = Search().with_globs([f"!{rule}" for rule in (".git", *rules) if rule[0] != "!"], self.top)
        return list(filter(self._is_named, self.world.walker.files(self.top, search)))

    def _listed_by_git(self, repository: Repository, rules: list[str] | None) -> list[str] | None:
        """`git status` names new files along with changed ones, but only under the ignore rules as they are."""
        specs, folder = self._pathspecs()
        takes_new, has_same_rules = "untracked" in self.step.flags, rules == []
        changes = repository.changes(specs, folder, untracked=takes_new and has_same_rules)
        new: list[str] | None = []
        if takes_new and not has_same_rules:
            ignoring = [] if rules is None else ["--exclude-standard", *[f"--exclude={rule}" for rule in rules]]
            new = repository.ask(*UNTRACKED, *ignoring, "--", *specs, folder=folder)
        if changes is None or new is None:
            return None
        changed = [path for path, change in changes.items() if change.state[1] != "."]
        return [*changed, *[f"{self.top}/{path}" for path in new]]

    def _pathspecs(self) -> tuple[Sequence[str], str]:
        """With the folder that they start in, which git must be able to enter. One that is not known may be any."""
        specs = self.step.paths
        if not specs or not all(map(is_known, specs)):
            return _EVERYTHING, self.top
        if self.world.disk.is_folder(self.folder):
            return specs, self.folder
        has_magic = any(spec.startswith(":") for spec in specs)
        return _EVERYTHING if has_magic else [absolute(spec, self.folder) for spec in specs], self.top

    def _new_ignore_rules(self) -> list[str] | None:
        """The lines that the call has added to the top .gitignore. None when it may have undone a rule in any."""
        added: list[str] = []
        for path in [path for path in self.changes if path.endswith("/.gitignore")]:
            old, new = set(self._text(path).split("\n")) - {""}, (self.world.written(path, "/") or "").split("\n")
            lines = [line for line in new if line and line not in old]
            if not old <= set(new) or any(line[0] == "!" for line in lines):
                return None
            added += filter(is_known, lines if path == f"{self.top}/.gitignore" else ())
        return added

    def _written(self) -> list[tuple[str, str]]:
        """What the call has put in files that the step takes. Where that is not known, the command that wrote it."""
        world, flags = self.world, self.step.flags
        writes = [
            path for path, each in self.changes.items() if each.kind is Kind.WRITE and Mark.FOLDER not in each.marks
        ]
        folders = [path for path in writes if Mark.RECURSIVE in self.changes[path].marks]
        writes += [path for folder in folders for path in self._brought(folder)]
        paths = [path for path in writes if is_known(path) and self._is_named(path)]
        ignored = self.repository.ignore_rules(paths) if self.repository and paths and "ignored" not in flags else {}
        taken = [path for path in paths if ("untracked" in flags and not ignored.get(path)) or is_tracked(world, path)]
        written = [(path, world.written(path, "/") or "") for path in taken]
        texts = [(path, text and world.text(world.text_of(path, "/") or text)) for path, text in written]
        sources = {path: each.part.source for path, each in self.changes.items()}
        return [(path, text if is_known(text) else f"{text}\n{sources.get(path, '')}") for path, text in texts]

    def _brought(self, folder: str) -> list[str]:
        """In a folder that the call has copied or moved: what holds a secret, and what the call had put there."""
        tops = [top for top in self.world.originals(folder) if self.world.walker.spend(len(self.changes) // 8, top)]
        inner = [folder + path[len(top) :] for top in tops for path in self.changes if path.startswith(top + "/")]
        return [*inner, *[path for each in (folder, *inner) for path in secrets_brought(self.case, each)]]

    def _is_named(self, path: str) -> bool:
        specs = self.step.paths
        if not specs or any(has_wildcard(spec) or spec[:1] == ":" or not is_known(spec) for spec in specs):
            return True
        return any(is_within(path, normpath(absolute(spec, self.folder))) for spec in specs)

    def _text(self, path: str) -> str:
        return self.world.disk.text(path, PIECE) or ""
