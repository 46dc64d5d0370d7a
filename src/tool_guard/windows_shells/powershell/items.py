"""The items that a cmdlet's paths and filters pick: files, and what lies on drives such as `env:`."""

from __future__ import annotations

from posixpath import basename, normpath

from tool_guard.core.effects import Kind
from tool_guard.core.text import BELOW, UNKNOWN, has_wildcard, is_known
from tool_guard.core.wildcards import fits
from tool_guard.programs.windows import matches
from tool_guard.shell.expand.globs import below
from tool_guard.windows_shells.powershell.binding import PATHS
from tool_guard.windows_shells.session import dos_patterns
from tool_guard.windows_shells.values import File, Process, Some, each, gap, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.windows_shells.powershell.binding import Binding
    from tool_guard.windows_shells.powershell.state import PowerShell
    from tool_guard.windows_shells.tree import Node
    from tool_guard.windows_shells.values import Value

LISTINGS = ("get-childitem", "get-item", "resolve-path", "convert-path")
_LOOKS = (*LISTINGS, "get-content", "get-itemproperty", "test-path", "select-string")


def files(shell: PowerShell, bound: Binding) -> Value:
    """Those that the paths and filters pick, or more."""
    world, values, is_listing = shell.trace.world, bound.values, bound.name == "get-childitem"
    is_deep = "recursive" in values or "depth" in values
    filters = _filters(bound)
    filters_below_only = is_deep and not is_listing and "filter" in values  # as `Remove-Item * -Recurse` does
    if any(
        "/" in pattern or "\\" in pattern for pattern in each(bound.get("filter", "include"))
    ):  # it leads to another folder
        return Some([File(UNKNOWN)])
    found: Value = []
    named = [(path, name) for name in PATHS for path in each(bound.get(name))] or [(".", "literal")]
    for cwd, (typed, name) in [(cwd, pair) for cwd in shell.folders for pair in named]:
        whole = shell.place(typed, cwd)
        whole = normpath(whole) if is_known(whole) else whole
        is_glob = name == "paths" and has_wildcard(typed)
        if is_glob and is_deep and basename(whole) == "*" and not filters_below_only:
            whole, is_glob = whole[:-1], False
        if is_listing and is_deep and is_known(whole) and not world.is_folder(whole):
            # The last name is then sought in every folder below.
            found += narrowed([File(below(whole))], filters)
        for path in matches(whole, cwd, shell.trace) if is_glob else [whole]:
            shell.trace.budget.spend(len(filters))
            is_folder = not is_known(path) or world.is_folder(path)
            if BELOW in path:
                found.append(File(path.partition(BELOW)[0] + BELOW + "*" if is_listing or is_deep else path))
            elif is_folder and is_deep:
                found += [File(below(f"{path.rstrip('/')}/{each}")) for each in filters]
            elif is_folder and is_listing and not is_glob:
                found += narrowed([*map(File, matches(f"{path.rstrip('/')}/*", cwd, shell.trace))], filters)
            if filters_below_only and not is_folder:
                found.append(File(path))
            elif is_glob or (is_folder and is_deep and not is_listing):
                found += narrowed([File(path)], filters)
            elif not (is_folder and is_listing):  # a filter may leave a plain path alone
                found.append(File(path))
    if ("files" in values) != ("folders" in values):
        wanted = "folders" in values
        found = [File(path) for path in each(found) if not is_known(path) or world.is_folder(path) == wanted]
    return [*found] if not is_listing and len(found) == 1 and world.exists(text(found)) else Some(dict.fromkeys(found))


def _filters(bound: Binding) -> list[str]:
    # Windows PowerShell ignores -Include beside -LiteralPath.
    included = [] if "literal" in bound.values else each(bound.get("include"))
    patterns = [pattern for typed in each(bound.get("filter")) for pattern in dos_patterns(typed)] or included
    return [pattern if pattern and is_known(pattern) else "*" for pattern in patterns] or ["*"]


def narrowed(items: Value, patterns: Sequence[str]) -> Value:
    """Without the files whose names fit none of the patterns. A process takes its name from them."""
    kept: Value = []
    for item in items:
        if isinstance(item, File) and item.endswith(BELOW + "*"):
            kept += [File(item[:-1] + pattern) for pattern in patterns]
        elif isinstance(item, Process) and not is_known(item):
            kept += [item, *[Process(pattern.strip("*")) for pattern in patterns if pattern != "*"]]
        elif not isinstance(item, File) or _may_fit(item, patterns):
            kept.append(item)
    return kept


def _may_fit(path: str, patterns: Sequence[str]) -> bool:
    return not is_known(path) or "*" in path or any(fits(pattern, basename(path), True) for pattern in patterns)


def names_tested(test: Node) -> list[str]:
    """The patterns that a name must fit for a test such as `{ $_.Name -like '*.tmp' -and ... }` to hold."""
    while test.kind in ("list", "pipeline", "group") and len(test.parts) == 1:
        test = test.parts[0]
    operators = [part.text for part in test.parts[1::2]]
    if test.kind != "operation" or not {"xor", "?", "??"}.isdisjoint(operators):
        return ["*"]
    patterns, start = [], 0
    for end in [*[2 * at + 1 for at, operator in enumerate(operators) if operator == "or"], len(test.parts)]:
        left, operator, right, *rest = [*test.parts[start:end], test, test]
        is_plain = left.kind == "property" and [part.kind for part in left.parts] == ["variable", "text"]
        is_plain = is_plain and left.parts[0].text == "_" and right.kind == "text"
        is_plain = is_plain and (rest[0] is test or rest[0].text == "and")
        patterns.append(name_pattern(left.parts[1].text, operator.text, right.text) if is_plain else "*")
        start = end + 1
    return patterns if "or" not in operators or "and" not in operators else ["*"]


def name_pattern(member: str, operator: str, wanted: str) -> str:
    pattern = {"eq": wanted, "like": wanted, "match": f"*{wanted}*" if wanted.isalnum() else ""}.get(operator)
    if not pattern or not is_known(wanted) or any(sign in wanted for sign in "/\\`[{"):
        return "*"
    return {"name": pattern, "processname": pattern, "extension": f"*{pattern}"}.get(member.lower(), "*")


def other_drives(shell: PowerShell, bound: Binding) -> Value | None:
    """Take the paths that are not files', such as `env:CI` and `HKCU:\\Software`, and return what they yield."""
    output: Value | None = None
    for name in [name for name in (*PATHS, "destination") if name in bound.values]:
        kept: Value = []
        for item in bound.values[name]:
            path = item if isinstance(item, str) else UNKNOWN
            drive, colon, rest = path.partition(":")
            drive = drive.lower().removeprefix("microsoft.powershell.core\\")
            if bound.name in LISTINGS[:2] and not is_known(path[:4]) and not isinstance(item, File):
                shell.note(Kind.UNKNOWN, "a listing of a drive that cannot be worked out")
            if not colon or len(drive) < 2 or not drive.isalnum():
                kept.append(item)
            elif drive in ("filesystem", "temp"):
                kept.append(rest[1:] if rest[:1] == ":" else f"{text(shell.read('env:TEMP'))}/{rest}")
            else:
                drive = "env" if drive == "environment" else drive
                output = [*(output or []), *_on_drive(shell, bound, drive, rest.lstrip(":.\\/"), path)]
        if kept != bound.values[name]:
            bound.values[name] = Some(kept)
            bound.drop_if_empty(name)
    return output


def _on_drive(shell: PowerShell, bound: Binding, drive: str, name: str, path: str) -> Value:
    is_look = bound.name in _LOOKS
    if drive == "env" and bound.name == "test-path":
        return [UNKNOWN]
    if drive == "env" and is_look:
        is_one = name and is_known(name) and not has_wildcard(name)
        return gap(shell.read(f"env:{name}")) if is_one else [shell.listing([name if name and is_known(name) else "*"])]
    if drive == "env" and bound.name in ("remove-item", "set-item"):
        shell.export(name, bound.get("value"))
        return []
    if drive in ("function", "alias", "variable", "env") and not is_look:
        return shell.note(Kind.OPAQUE, f"commands after {bound.name} on {path}")
    if bound.name == "remove-item" and (drive[:2] == "hk" or drive == "registry") and "dry" not in bound.values:
        return shell.note(Kind.DESTROY, f"delete the registry key {path}")
    shell.note(Kind.UNKNOWN if is_look else Kind.CHANGE, f"{bound.name} on {path}" if is_look else f"change {path}")
    return gap(*shell.variables.values()) if drive == "variable" else [UNKNOWN]
