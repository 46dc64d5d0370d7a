"""Which files of a folder a search opens, and which lines it or a filter prints."""

from __future__ import annotations

from tool_guard.core.disk import fold, is_within
from tool_guard.core.text import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Literal

_SPECIAL = frozenset("\\.[]()*+?{}|^$\n")
TRACKED: tuple[str, ...] = ("ls-files", "-z", "--full-name")  # for `git_lists`
MOST_GLOBS = 200  # later ones exclude nothing


class Exclusion:
    """Leaves out the files, the folders or both whose name fits `glob`, unless it also fits one of `overruled_by`.

    With `inside`, a real folder that ends in `/`, it holds only for the folders directly in that one.
    """

    __slots__ = ("glob", "inside", "of_files", "of_folders", "overruled_by")

    def __init__(
        self, glob: str, of_files: bool, of_folders: bool, overruled_by: Sequence[str] = (), inside: str = ""
    ) -> None:
        self.glob = glob
        self.of_files = of_files
        self.of_folders = of_folders
        self.overruled_by = overruled_by
        self.inside = inside

    def fits(self, name: str) -> bool:
        from tool_guard.core.wildcards import surely_fits

        return (
            is_known(self.glob)
            and surely_fits(self.glob, name)
            and not any(_may_name(glob, name) for glob in self.overruled_by)
        )


class Search:
    """Shows lines that match `patterns` (None: any line), in files named as `include` and not as `exclude` says.

    `skips_ignored` is what it leaves out of all that git ignores. With `git_lists` it opens no files but those that
    these git commands, run in the folder, name from the top of the work tree.
    """

    __slots__ = (
        *("_opened", "exclude", "git_lists", "ignore_case", "include", "patterns", "skips_hidden", "skips_ignored"),
        *("overruling", "syntax"),
    )

    def __init__(
        self,
        patterns: Sequence[str] | None = None,
        syntax: Literal["basic", "extended", "fixed", "perl"] = "basic",
        ignore_case: bool = False,
        include: Sequence[str] = (),
        exclude: Sequence[Exclusion] = (),
        skips_hidden: bool = False,
        skips_ignored: Literal["", "folders", "all"] = "",
        git_lists: Sequence[Sequence[str]] = (),
    ) -> None:
        self.patterns = patterns
        self.syntax = syntax
        self.ignore_case = ignore_case
        self.include = include
        self.exclude = exclude
        self.skips_hidden = skips_hidden
        self.skips_ignored = skips_ignored
        self.git_lists = git_lists
        self.overruling: Sequence[tuple[str, str]] = ()  # globs that come before git's rules, each after its folder
        self._opened: dict[str, bool] = {}  # several guards ask about each name of a large tree

    def of_files_named(self, name: str) -> Search:
        include = self.include if name in ("", "*") else (name,)
        return Search(self.patterns, self.syntax, self.ignore_case, include, self.exclude, git_lists=self.git_lists)

    def with_globs(self, globs: Sequence[str], cwd: str) -> Search:
        """As ripgrep takes them: in the syntax of gitignore, where the last that fits decides, and before git's rules.

        `cwd` is the real folder in which a glob with a `/` starts, or nothing if that is not sure.
        """
        self.include = [glob for glob in globs if glob[:1] != "!"]
        self.exclude = [
            _exclusion(glob[1:], [later for later in globs[at:] if later[:1] != "!"], cwd)
            for at, glob in enumerate(globs[:MOST_GLOBS])
            if glob[:1] == "!"
        ]
        if self.include:
            self.skips_hidden, self.skips_ignored = False, "folders" if self.skips_ignored else ""
            self.overruling = tuple([(_start_of(glob, cwd), glob) for glob in self.include])
        return self

    def takes_back(self, folder: str) -> bool:
        """Whether a glob may make it enter a folder that git ignores."""
        name, folder = folder.rpartition("/")[2], fold(folder)
        return any(is_within(folder, start) and _may_name(glob.rstrip("/"), name) for start, glob in self.overruling)

    def passes_over(self, folder: str, name: str) -> bool:
        """Whether it stays out of the folder of that name in `folder`, which ends in `/`."""
        if name[0] == "." and self.skips_hidden:
            return True
        # What git stores is compressed, so no search shows a line of it.
        if name == "objects" and folder.endswith("/.git/"):
            return True
        return any(each.of_folders and each.inside in ("", folder) and each.fits(name) for each in self.exclude)

    def opens(self, name: str) -> bool:
        """Whether a file of this name is taken, hidden or ignored as it may be."""
        if not (self.include or self.exclude):
            return True
        if name not in self._opened:
            is_included = not self.include or any(_may_name(glob, name) for glob in self.include)
            self._opened[name] = is_included and not any(each.of_files and each.fits(name) for each in self.exclude)
        return self._opened[name]

    def is_plain(self) -> bool:
        """Whether matching needs no regex."""
        return self.syntax == "fixed" or all(_SPECIAL.isdisjoint(each) for each in self.patterns or ())

    def may_match(self, text: str) -> bool:
        for pattern in ("",) if self.patterns is None else self.patterns:
            if not is_known(pattern):
                return True
            words = pattern.split({"fixed": "\n", "basic": "\\|"}.get(self.syntax, "|"))
            if self.syntax == "fixed" or all(_SPECIAL.isdisjoint(word) for word in words):
                found = any(word.lower() in text.lower() if self.ignore_case else word in text for word in words)
            else:
                from tool_guard.core.regex.dialects import may_match

                found = may_match(pattern, self.syntax, self.ignore_case, text)
            if found:
                return True
        return False


class Sieve:
    """What a command lets through of its `files` or its input, when it does nothing with them but print.

    `options` has each by its first spelling, and `values` what its description names. `secrets.sieves` has the kinds.
    """

    __slots__ = ("cwd", "files", "kind", "options", "values")

    def __init__(
        self,
        kind: str,
        options: Mapping[str, str | None],
        values: Mapping[str, Sequence[str]] | None = None,
        files: Sequence[str] = (),
        cwd: str = "",
    ) -> None:
        self.kind = kind
        self.options = options
        self.values = values or {}
        self.files = files
        self.cwd = cwd

    def is_alone(self) -> bool:
        """Whether it reads just one file or stream."""
        return len(self.files) < 2 and all(map(is_known, self.files))


def _exclusion(glob: str, later: Sequence[str], cwd: str) -> Exclusion:
    path = glob.removesuffix("/**") if glob.endswith("/**") else glob.removesuffix("/")
    above, _, name = path.rpartition("/")
    is_anywhere = above == "**" or "/" not in glob.removesuffix("/")
    # `a/**` is for what lies in the folder, which a later glob may take back whatever the folder's name.
    overruled_by = ["*"] if later and glob.endswith("/**") else later
    inside = "" if is_anywhere else f"{cwd}/{above.lstrip('/')}".rstrip("/") + "/" if cwd else UNKNOWN
    return Exclusion(name, is_anywhere and path == glob, True, overruled_by, inside)


def _start_of(glob: str, cwd: str) -> str:
    """A folder that holds all that the glob fits, in lower case."""
    first, _, rest = glob.lstrip("/").partition("/")
    return fold(f"{cwd}/{first}") if cwd and rest and first.replace("-", "_").lstrip(".").isidentifier() else "/"


def _may_name(glob: str, name: str) -> bool:
    """Errs towards yes: letter case is ignored, and so are the folders in the glob."""
    from tool_guard.core.wildcards import fits

    if not is_known(glob):
        return True
    before, brace, rest = glob.partition("{")
    choices, closed, after = rest.partition("}")
    if not brace or not closed:
        return fits(glob.rpartition("/")[2] or "*", name, ignore_case=True)
    return "{" in rest or any(_may_name(before + choice + after, name) for choice in choices.split(","))
