"""Asks git what it holds, so that nothing here reads its index or its ignore rules a second way."""

from __future__ import annotations

from tool_guard.core.project import git_folders
from tool_guard.core.system import WINDOWS, os
from tool_guard.core.text import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from tool_guard.core.disk import Disk

_COMPARES_FILES = ("status", "diff")  # which passes them through filters

_TO_FILTERS = ("filter", "include")
_LONGEST_CONFIG = 1024 * 1024
_MOST_PATHSPECS = 64


class Change:
    """How a path stands in `git status`. `head` and `index` are its blobs there, and all zeros for none."""

    __slots__ = ("head", "index", "is_conflict", "state")

    def __init__(self, state: str, head: str = "", index: str = "", is_conflict: bool = False) -> None:
        self.state = state  # the index against HEAD, then the file against the index; or `??`, or `!!`
        self.head = head
        self.index = index
        self.is_conflict = is_conflict

    @property
    def is_only_staged(self) -> bool:
        """Whether the index holds a content that neither HEAD nor the file does."""
        return self.state[0] in "MAT" and self.state[1] != "." and not self.is_conflict


class Repository:
    """The work tree at `top`. Each question is put once."""

    def __init__(self, disk: Disk, top: str) -> None:
        self.disk = disk
        self.top = top
        self._answers: dict[object, list[str] | None] = {}
        self._lines: dict[object, str] = {}
        self._tracked: dict[object, dict[str, bool] | None] = {}

    def ask(self, *arguments: str, given: Sequence[str] = (), folder: str = "") -> list[str] | None:
        """The NUL-ended fields that a command prints at the top or in the folder, or None when git cannot say."""
        key = (arguments, tuple(given), folder)
        if key not in self._answers:
            settings = self._without_filters() if arguments[0] in _COMPARES_FILES else []
            fields = os.fsencode("".join([f"{each}\0" for each in given]))
            output = None if settings is None else self._run((*settings, *arguments), fields, folder)
            self._answers[key] = None if output is None else os.fsdecode(output).split("\0")[:-1]
        return self._answers[key]

    def line(self, *arguments: str) -> str:
        """What a command prints on one line, or nothing."""
        if arguments not in self._lines:
            self._lines[arguments] = os.fsdecode(self._run(arguments) or b"").strip()
        return self._lines[arguments]

    def _run(self, arguments: Sequence[str], given: bytes = b"", folder: str = "") -> bytes | None:
        # A `.git` file can send git to another server, and the user's credentials with it.
        if WINDOWS and not is_known("".join(git_folders(self.disk, self.top))):
            return None
        return self.disk.git(folder or self.top, arguments, given)

    def resolved(self, name: str) -> str:
        return self.line("rev-parse", "--quiet", "--verify", "--end-of-options", name)

    def commit(self, revision: str) -> str:
        return self.resolved(f"{revision}^{{commit}}")

    def branch(self) -> str:
        """The full name of the current branch, or nothing."""
        return self.line("symbolic-ref", "--quiet", "HEAD")

    def blob(self, name: str) -> bytes | None:
        return self._run(("cat-file", "blob", name))

    def records(self) -> str:
        """The folder that holds its commits."""
        return git_folders(self.disk, self.top)[1]

    def tracked(self, specs: Sequence[str] = (), folder: str = "") -> dict[str, bool] | None:
        """Each tracked path, and whether git would notice a change in it. `specs` as for `changes`."""
        key = (*specs, folder)
        if key not in self._tracked:  # a search asks again for each folder
            entries = self._in_tree("ls-files", "-z", "-v", "--full-name", specs=specs, folder=folder)
            found = {f"{self.top}/{entry[2:]}": entry[0] in "HM" for entry in entries or ()}
            self._tracked[key] = None if entries is None else found
        return self._tracked[key]

    def hidden(self, specs: Sequence[str] = (), folder: str = "", skipped: bool = True) -> list[str] | None:
        """The tracked paths in which git was told not to look for changes. It leaves the `skipped` ones alone too."""
        entries = self._in_tree("ls-files", "-z", "-v", "--full-name", specs=specs, folder=folder)
        others = "HM" if skipped else "HMSs"
        return None if entries is None else [f"{self.top}/{entry[2:]}" for entry in entries if entry[0] not in others]

    def changes(
        self, specs: Sequence[str] = (), folder: str = "", untracked: bool = False, ignored: bool = False
    ) -> dict[str, Change] | None:
        """By absolute path. `specs` are pathspecs as typed in `folder`. Without one they are absolute paths.

        The answer may cover more than the paths. A folder that is ignored or a repository ends in `/`.
        """
        options = ["-uall" if untracked else "-uno", "--ignored=matching" if ignored else "--ignored=no"]
        options += ["--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=all"]
        entries = self._in_tree("status", *options, specs=specs, folder=folder)
        found = {}
        for entry in entries or ():
            if entry[0] in "?!":
                found[f"{self.top}/{entry[2:]}"] = Change(entry[0] * 2)
            elif entry[0] != "#":
                fields = entry.split(" ", 10 if entry[0] == "u" else 8)
                found[f"{self.top}/{fields[-1]}"] = Change(fields[1], fields[6], fields[7], entry[0] == "u")
        return None if entries is None else found

    def _in_tree(self, *arguments: str, specs: Sequence[str], folder: str) -> list[str] | None:
        if specs and not folder:
            paths = specs if len(specs) <= _MOST_PATHSPECS else [os.path.commonpath(specs)]
            specs = [f":(literal){path}" for path in paths]
        return self.ask(*arguments, "--", *specs, folder=folder)

    def _without_filters(self) -> list[str] | None:
        private, shared = git_folders(self.disk, self.top)
        home = os.path.expanduser("~")
        files = (f"{shared}/config", f"{private}/config.worktree", f"{home}/.gitconfig", f"{home}/.config/git/config")
        texts = [self.disk.text(file, _LONGEST_CONFIG) for file in files if self.disk.exists(file)]
        # Most settings can hold no filter, and git need not be asked which.
        is_plain = texts and all(text is not None and not any(map(text.lower().count, _TO_FILTERS)) for text in texts)
        names = [] if is_plain else self.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        if names is None or any("=" in name for name in names):  # `-c` cannot name such a filter
            return None
        # `core.worktree` would have git compare some other folder.
        return [f"--work-tree={self.top}", *[word for name in names for word in ("-c", f"{name}=")]]

    def ignore_rules(self, paths: Collection[str]) -> dict[str, bool]:
        """For each absolute path that an ignore rule fits: True if it is ignored, and False if a `!` brings it back."""
        relative = [f".{path[len(self.top) :]}" for path in paths]
        fields = self.ask("check-ignore", "--no-index", "--stdin", "-z", "-v", given=relative) or []
        return {self.top + path[1:]: rule[:1] != "!" for rule, path in zip(fields[2::4], fields[3::4], strict=False)}
