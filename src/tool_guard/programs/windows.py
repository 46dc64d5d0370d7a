"""Paths as Windows programs take them: with backslashes and drives, and with wildcards that no shell has expanded.

Only the arguments that a description uses as paths are changed. A regex or a line of code keeps its backslashes.
"""

from __future__ import annotations

from tool_guard.core.effects import ON_PATHS
from tool_guard.core.text import BELOW, has_wildcard
from tool_guard.core.windows_paths import from_windows
from tool_guard.shell.expand.globs import expand_glob
from tool_guard.shell.process import Shell
from tool_guard.shell.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Command, Trace
    from tool_guard.core.world import World
    from tool_guard.programs.options import Invocation

_ON_FILES = (*ON_PATHS, "transfer", "search")
_ON_PATHS = (*_ON_FILES, "script", "chdir", "exists", "pathspec", "pathname", "step", "changes", "listed", "clear")
_TEXT_FIRST = ("search", "code")
_NO_WILDCARDS = ("literal", "destination", "name")


def located(path: str, cwd: str, world: World) -> str:
    """The path in the core's form. `\\a` is on the drive of the working folder."""
    if path == "~" or path[:2] in ("~/", "~\\"):
        path = world.home + path[1:]
    is_rooted = path[:1] == "\\" and path[1:2] not in ("\\", "/", "?") and (cwd + "/")[2:3] == "/"
    return cwd[:2] * is_rooted + from_windows(path)


def matches(pattern: str, cwd: str, trace: Trace) -> list[str]:
    """As bash's, but hidden files and any letter case count. Brackets may also be just part of a name."""
    if not has_wildcard(pattern) or BELOW in pattern:
        return [pattern]
    state = State(cwd, {}, ()).but(options=frozenset(["dotglob", "nocaseglob", "globstar"]))
    glob = pattern.removesuffix(".*") if pattern.endswith("*.*") else pattern
    found = [str(path) for path in expand_glob(Shell(trace, state), glob, pattern)]
    return [*found, pattern] if "[" in pattern and pattern not in found else found


def locate_paths(invocation: Invocation, command: Command, trace: Trace) -> None:
    is_own = invocation.description.root.is_windows
    for name, has_files in _path_names(invocation).items():
        found = []
        for value in invocation.values.get(name, ()):
            is_spelled = "\\" in value or value[1:3] == ":/" or "::$" in value or value[-1:] in (".", " ")
            if "://" not in value and (is_own or is_spelled):
                value = located(value, command.cwd, trace.world)
            is_glob = has_files and not (is_own and name in _NO_WILDCARDS) and "://" not in value
            found += matches(value, command.cwd, trace) if is_glob else [value]
        if found:
            invocation.values[name] = found


def _path_names(invocation: Invocation) -> dict[str, bool]:
    """The names whose values are paths, and whether a wildcard in them picks files."""
    names: dict[str, bool] = {}
    texts: set[str] = set()
    for rule in [rule for section in invocation.sections for rule in section.rules][::-1]:
        used = [
            [piece.partition("}")[0] for word in term for piece in word.split("{")[word[0] == '"' :]]
            for term in rule.terms
        ]
        if rule.action in _TEXT_FIRST and used:
            texts.update(used.pop(0))
        elif rule.action == "script":
            del used[1:]
        is_passed_on = rule.action == "set" and used[0][0] in names
        if is_passed_on or rule.action in _ON_PATHS:
            has_files = names[used[0][0]] if is_passed_on else rule.action in _ON_FILES
            names |= {name: has_files or names.get(name, False) for term in used for name in term}
    return {name: has_files for name, has_files in names.items() if name not in texts and name != "stdin"}
