"""Expands a glob against the files that exist, and those that the call has just written."""

from __future__ import annotations

from itertools import islice

from tool_guard.model import BELOW, is_known
from tool_guard.shell.patterns import Pattern, pattern_steps
from tool_guard.trace import Matched, Several, Split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.flow import Shell

MAX_MATCHES = 1000
MAX_ENTRIES = 20_000
_RECENT_EFFECTS = 200


class Unlisted(Matched, Split):
    """A glob with a gap in it, which may match any number of files."""


def expand_glob(shell: Shell, pattern: str, typed: str) -> list[str]:
    """`pattern` has backslashes before what was quoted, and `typed` is the word that stays when nothing matches."""
    names = pattern.split("/")
    shell.trace.step(2 + pattern_steps(pattern))
    if len(names) > 64 or all(Pattern(name).is_literal for name in names):
        return [typed]
    if "**" in names or "***" in names:
        if "globstar" not in shell.state.options:
            shell.note("unknown", "`**`, which zsh expands through every folder")
        return [below(pattern)]
    if shell.trace.remote:
        return [below(pattern)]
    if not is_known(shell.trace.absolute(pattern, shell.state.cwd)):
        # An unknown folder is most often the project's root, so the names that match there are judged as well.
        likely = _matches(shell, names, shell.first_folder) if is_known(pattern + shell.first_folder) else None
        return [_matched(Unlisted(path), typed, 0) for path in [typed, *(likely or [])]]
    found = _matches(shell, names, shell.state.cwd)
    if found is None:
        return [below(pattern)]
    if not found and "failglob" in shell.state.options:
        shell.may_fail()
    if not found and "nullglob" in shell.state.options:
        return []
    return [_matched(Matched(path), typed, len(found)) for path in found or [typed]]


def below(pattern: str) -> str:
    """Any path under the pattern's fixed folders whose name matches its last part."""
    *folders, name = pattern.rstrip("/").split("/")
    fixed = []
    for folder in folders:
        parsed = Pattern(folder)
        if not parsed.is_literal:
            break
        fixed.append(_literal(parsed) + "/")
    if ".." in folders[len(fixed) :] or name == "..":
        fixed = ["/"]
    return Several("".join(fixed) + BELOW + (name.replace("**", "*") if Pattern(name).exact else "*"))


def _literal(pattern: Pattern) -> str:
    return "".join(map(str, pattern.tests))


def _matched(matched: Matched, pattern: str, total: int) -> Matched:
    matched.pattern, matched.total = pattern, total
    return matched


def _matches(shell: Shell, names: list[str], cwd: str) -> list[str] | None:
    """None when there are too many to list."""
    state, trace = shell.state, shell.trace
    dots = "dotglob" in state.options or bool(state.variables.get("GLOBIGNORE"))
    written = [
        e.real for e in trace.effects[-_RECENT_EFFECTS:] if e.kind == "write" and not e.remote and is_known(e.real)
    ]
    paths = [""]
    budget = MAX_ENTRIES
    unchecked = False
    for index, name in enumerate(names):
        pattern = Pattern(name, "nocaseglob" in state.options)
        slash = "/" if index < len(names) - 1 else ""
        if pattern.is_literal:
            paths = [path + _literal(pattern) + slash for path in paths]
            unchecked = True
            continue
        hidden = dots or pattern.tests[0] == "." or not pattern.exact
        found = []
        for path in paths:
            folder = trace.resolve(trace.absolute(path, cwd))
            entries = {entry for entry, _ in islice(trace.files.entries(folder), budget + 1)}
            inside = folder.rstrip("/") + "/"
            entries.update(new[len(inside) :].partition("/")[0] for new in written if new.startswith(inside))
            budget -= len(entries) + 1
            trace.step(8 + (len(entries) + len(written)) // 3)
            if budget < 0:
                return None
            found += [
                path + entry + slash for entry in entries if (hidden or entry[:1] != ".") and pattern.matches(entry)
            ]
        paths, unchecked = found, False
    if unchecked:
        trace.step(len(paths))
        paths = [path for path in paths if _exists(shell, trace.absolute(path, cwd), written)]
    return sorted(paths) if len(paths) <= MAX_MATCHES else None


def _exists(shell: Shell, absolute: str, written: list[str]) -> bool:
    return shell.trace.files.exists(absolute) or (bool(written) and shell.trace.resolve(absolute) in written)
