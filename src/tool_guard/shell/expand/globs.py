"""Expands a glob against the files that exist, and those that the call has just written."""

from __future__ import annotations

from itertools import islice

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind, Listing
from tool_guard.core.text import BELOW, Several, Split, is_known
from tool_guard.core.wildcards import Wildcard, reading_cost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell

MAX_MATCHES = 1000
MAX_ENTRIES = 20_000
_MAX_DEPTH = 64
_DOTS = (".", "\\.")


def expand_glob(shell: Shell, pattern: str, typed: str) -> list[str]:
    """`pattern` has backslashes before what was quoted, and `typed` is the word that stays when nothing matches."""
    names, state = pattern.split("/"), shell.state
    shell.budget.spend(2 + reading_cost(pattern))
    if all(Wildcard(name).literal is not None for name in names):
        return [typed]
    if "**" in names or "***" in names:
        if "globstar" not in state.options and not _stays_below(shell, names):
            shell.note(Kind.UNKNOWN, "`**`, which zsh expands through every folder")
        return [below(pattern)]
    if shell.trace.remote or len(names) > _MAX_DEPTH:
        return [below(pattern)]
    if not is_known(absolute(pattern, state.cwd)):
        # An unknown folder is most often the project's root, so the names that match there are judged as well.
        likely = _matches(shell, names, shell.first_folder) if is_known(pattern + shell.first_folder) else None
        return [Split(path) for path in [typed, *(likely or [])]]
    found = _matches(shell, names, state.cwd)
    if found is None:
        return [below(pattern)]
    if not found and "failglob" in state.options:
        shell.may_fail()
    if not found and "nullglob" in state.options:
        return []
    shell.world.listings.append(Listing(pattern, state.cwd, found or [typed]))
    return found or [typed]


def _stays_below(shell: Shell, names: list[str]) -> bool:
    """zsh goes through every folder and follows no link. To bash `**` is `*`, which does follow one."""
    cwd, world = shell.state.cwd, shell.world
    if "***" in names or shell.trace.remote or len(names) > _MAX_DEPTH or not is_known(cwd + "".join(names)):
        return False
    found = _matches(shell, names, cwd)
    start = world.resolve(cwd)
    return found is not None and all(world.resolve(absolute(path, cwd)) == absolute(path, start) for path in found)


def below(pattern: str) -> str:
    """Any path under the pattern's fixed folders whose name matches its last part."""
    *folders, name = pattern.rstrip("/").split("/")
    fixed = []
    for folder in folders:
        literal = Wildcard(folder).literal
        if literal is None:
            break
        fixed.append(literal + "/")
    if name == ".." or any(each.startswith(_DOTS) and Wildcard(each).matches("..") for each in folders[len(fixed) :]):
        fixed = ["/"]
    return Several("".join(fixed) + BELOW + (name.replace("**", "*") if Wildcard(name).exact else "*"))


def _matches(shell: Shell, names: list[str], cwd: str) -> list[str] | None:
    """None when there are too many to list."""
    state, world = shell.state, shell.world
    dots = "dotglob" in state.options or bool(state.variables.get("GLOBIGNORE"))
    paths = [""]
    left = MAX_ENTRIES
    unchecked = False
    for index, name in enumerate(names):
        wildcard = Wildcard(name, "nocaseglob" in state.options)
        slash = "/" if index < len(names) - 1 else ""
        if wildcard.literal is not None:
            paths = [path + wildcard.literal + slash for path in paths]
            unchecked = True
            continue
        is_dotted = name.startswith(_DOTS)
        hidden = dots or is_dotted or not wildcard.exact
        # In dash, and in bash before 5.2, `.*/a` also leads through these.
        dot_folders = [".", ".."] if is_dotted and any(names[index + 1 :]) else []
        found = []
        for path in paths:
            entries = list(islice(world.names_in(world.resolve(absolute(path, cwd))), left + 1))
            left -= len(entries) + 1
            shell.budget.spend(8 + len(entries) // 3)
            if left < 0:
                return None
            entries += dot_folders
            found += [path + each + slash for each in entries if (hidden or each[:1] != ".") and wildcard.matches(each)]
        paths, unchecked = found, False
    if unchecked:
        shell.budget.spend(len(paths))
        paths = [path for path in paths if world.exists(absolute(path, cwd))]
    return sorted(paths) if len(paths) <= MAX_MATCHES else None
