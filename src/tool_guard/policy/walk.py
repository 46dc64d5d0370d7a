"""A bounded look inside a folder, for effects that touch what is in it. Shallow files come first."""

from __future__ import annotations

from itertools import islice

from tool_guard.model import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from tool_guard.files import Files
    from tool_guard.model import Effect, Search
    from tool_guard.policy.case import Case

    Spend = Callable[[int], None]

MAX_DEPTH = 8
MAX_ENTRIES = 3000
MAX_IN_FOLDER = 1000
# Other people's files in their thousands: these would use up the bound before the project's own were seen.
_VENDORED = frozenset(
    [".git", ".hg", "node_modules", "__pycache__", ".venv", "venv", "site-packages", ".tox", ".cache"]
)


def listings(
    files: Files, folder: str, search: Search | None = None, spend: Spend | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each folder under this one, ending in `/`, with the names of what is in it and is not a folder."""
    budget = MAX_ENTRIES
    pending = [(folder.rstrip("/") + "/", 0)]
    for current, depth in pending:
        if budget <= 0:
            return
        names = []
        cost = 5  # opening a folder costs about as much as five entries
        for name, is_folder in islice(files.entries(current), MAX_IN_FOLDER):
            cost += 1
            if not is_folder:
                names.append(name)
            elif depth < MAX_DEPTH and name not in _VENDORED and not (search and skips(search, name)):
                pending.append((f"{current}{name}/", depth + 1))
        budget -= cost
        if spend is not None:
            spend(cost)
        yield current, names


def skips(search: Search, name: str) -> bool:
    if search.skips_hidden and name[0] == ".":
        return True
    return bool(search.exclude) and any(_names(glob, name) for glob in search.exclude if is_known(glob))


def opens(search: Search | None, name: str) -> bool:
    """Whether a search takes a file of this name. Asking for a name overrides the skipping of hidden files."""
    if search is None:
        return True
    if not search.include:
        return not skips(search, name)
    if not any(_may_name(glob, name) for glob in search.include):
        return False
    return not any(_names(glob, name) for glob in search.exclude if is_known(glob))


def _names(glob: str, name: str) -> bool:
    from tool_guard.policy.wildcards import fits

    return fits(glob.removeprefix("**/").removesuffix("/**").rstrip("/"), name)


def _may_name(glob: str, name: str) -> bool:
    """Errs towards yes: letter case is ignored, and so are the folders in the glob."""
    if not is_known(glob):
        return True
    before, brace, rest = glob.partition("{")
    choices, closed, after = rest.partition("}")
    if not brace or not closed:
        return _names(glob.rpartition("/")[2].lower() or "*", name.lower())
    return "{" in rest or any(_may_name(before + choice + after, name) for choice in choices.split(","))


def files_in(files: Files, folder: str, search: Search | None = None, spend: Spend | None = None) -> Iterator[str]:
    for current, names in listings(files, folder, search, spend):
        yield from [current + name for name in names if opens(search, name)]


def changed_inside(case: Case, effect: Effect) -> Iterator[str]:
    """The files that a write or a delete of a folder can be seen to change.

    Those of a copy are its source's. A formatter or a checkout picks its own, so it yields none.
    """
    if effect.remote or not is_known(effect.real):
        return
    if "bulk" in effect.marks or effect.kind == "delete":
        yield from files_in(case.files, effect.real, effect.search, case.spend)
    elif "recursive" in effect.marks:
        for source in case.sources_of(effect):
            if not source.remote and is_known(source.real):
                for path in files_in(case.files, source.real, source.search, case.spend):
                    yield effect.real.rstrip("/") + path[len(source.real.rstrip("/")) :]
