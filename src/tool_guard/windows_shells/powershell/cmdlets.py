"""Hands a cmdlet to its description, and works out the objects that it yields."""

from __future__ import annotations

from posixpath import basename, dirname

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, file_behind, is_known
from tool_guard.core.trace import Command
from tool_guard.programs.routines.starting import run_file
from tool_guard.windows_shells.cmd.parser import words_of
from tool_guard.windows_shells.powershell.binding import PATHS
from tool_guard.windows_shells.powershell.dotnet import call_member, call_static, property_of
from tool_guard.windows_shells.powershell.items import (
    LISTINGS,
    files,
    name_pattern,
    names_tested,
    narrowed,
    other_drives,
)
from tool_guard.windows_shells.powershell.state import Argument
from tool_guard.windows_shells.session import ALIAS, FOLDER
from tool_guard.windows_shells.values import (
    Block,
    File,
    Process,
    Some,
    Table,
    concatenated,
    each,
    either,
    gap,
    in_turn,
    lines,
    merged,
    stream,
    text,
    texts,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.windows_shells.powershell.binding import Binding
    from tool_guard.windows_shells.powershell.state import PowerShell
    from tool_guard.windows_shells.values import Value

_WRITERS = ("set-content", "add-content", "out-file", "tee-object", "new-item")
_RUN_BLOCKS = ("foreach-object", "invoke-command", "start-job", "start-threadjob", "measure-command")


def run_cmdlet(shell: PowerShell, bound: Binding, piped: Value | None) -> Value:
    name, source = bound.name, shell.source
    piped = bound.values.pop("input", piped)
    patterns = _patterns(bound) if name == "where-object" else ["*"]
    computed = [] if name in _RUN_BLOCKS else _run_blocks(shell, bound, piped)
    shell.source = source
    if piped is not None and "paths" in bound.spellings and not bound.get(*PATHS) and name != "tee-object":
        if not piped:
            return []
        _take_paths(shell, bound, piped)
    elif piped and patterns != ["*"]:
        piped = [shell.listing(patterns)] if piped == [shell.listing()] else narrowed(piped, patterns)
    elif name == "new-item" and not text(bound.get("type")).lower().startswith(("s", "j", "h")):
        piped = bound.values.pop("target", piped)
    elif name == "start-process":  # the program splits them again
        bound.values["arguments"] = [word.replace('"', "") for word in words_of(text(bound.get("arguments")))]
    elif name == "stop-process":
        ids = [item for item in bound.get("ids") if isinstance(item, Process)]
        if piped or ids:
            bound.values["names"] = [*bound.get("names"), *(piped or []), *ids]
    bound.drop_if_empty("arguments", "destination")
    elsewhere = other_drives(shell, bound) if name not in ("join-path", "split-path") else None
    if elsewhere is not None and not bound.get(*PATHS):
        result = elsewhere
    else:
        if bound.get("filter", "include") and name not in LISTINGS and bound.get(*PATHS):
            bound.values["literal"] = files(shell, bound)
            bound.values.pop("paths", None)
        output = _described(shell, bound, bound.values.get("value", piped))
        result = in_turn([_yielded(shell, bound, piped, computed, output), elsewhere or []])
        result = Some([*result, *gap(result, output)]) if bound.unlisted else result
    for variable in [word.lstrip("+") for word in each(bound.get("variable"))]:
        shell.write(variable, Some([*result, *gap(result, shell.read(variable))]))
    return result


def _patterns(bound: Binding) -> list[str]:
    test, wanted = bound.get("test"), text(bound.get("wanted"))
    if len(test) == 1 and isinstance(test[0], Block):
        return names_tested(test[0].body)
    return [name_pattern(text(test), "".join([name[1:].lower() for name in bound.values if name[0] == "-"]), wanted)]


def _take_paths(shell: PowerShell, bound: Binding, piped: Value) -> None:
    """Select-String searches the text that it is given. To the others, text is a path."""
    bound.values["literal" if "literal" in bound.spellings else "paths"] = Some(
        [item for item in piped if isinstance(item, File)]
    )
    if bound.name != "select-string":
        bound.values["paths"] = Some([*bound.get("paths"), *[item for item in piped if not isinstance(item, File)]])
        if any(isinstance(item, Table) for item in piped):
            shell.note(Kind.UNKNOWN, f"{bound.name} with parameters from the pipeline")
    bound.drop_if_empty(*PATHS)


def _described(shell: PowerShell, bound: Binding, content: Value | None) -> Value:
    if bound.name in _WRITERS:
        shell.note_stored(content or [])
    # These take one value at a time, where a script block or a branch has given several.
    rounds: list[dict[str, Value]] = [{}]
    for name in filter(bound.get, ("destination", "program", *PATHS * (bound.name == "rename-item"))):
        shell.trace.budget.spend(len(rounds) * len(bound.values[name]))
        rounds = [values | {name: [item]} for values in rounds for item in bound.values[name]]
    return merged([lines(shell.start(bound.argv(values), stream(content))) for values in rounds])


def _run_blocks(shell: PowerShell, bound: Binding, piped: Value | None) -> Value:
    """A block among the arguments runs for each item, and gives the parameter its value."""
    computed = []
    for name, value in bound.values.items():
        tables = [item for item in value if isinstance(item, Table)]
        items = [*value, *[item for table in tables for inner in table.entries.values() for item in inner]]
        if blocks := [item for item in items if isinstance(item, Block)]:
            result = shell.over([UNKNOWN] if piped is None else Some(piped), blocks)
            rest = [item.gap if isinstance(item, Table) else item for item in value if not isinstance(item, Block)]
            bound.values[name] = Some([*rest, *result]) if name not in ("test", "property") else [UNKNOWN]
            computed += result if name == "property" else []
    return computed


def _yielded(shell: PowerShell, bound: Binding, piped: Value | None, computed: Value, output: Value) -> Value:
    """What the cmdlet does to the session, and its objects. `output` is what its description says that it prints."""
    values, items, paths = bound.values, piped or [], bound.get(*PATHS)
    passes = "passes" in values or "-PassThru" in values
    match bound.name:
        case name if name in LISTINGS:
            found = files(shell, bound)
            return Some([*property_of(found, "name"), *found]) if "names" in values else found
        case "get-content":
            return [text(output, "\n")] if "raw" in values else output
        case "write-output":
            return items
        case "where-object" | "sort-object" | "get-unique" | "tee-object":
            return Some(items)
        case "select-object":
            names = [name.lower() for name in each(bound.get("expand") or bound.get("property"))]
            if not names or ("expand" not in values and any(isinstance(item, File) for item in items)):
                return Some([*items, *gap(computed)] if computed else items)
            picked = in_turn([property_of(Some(items), name) for name in names])
            return Some(picked if "expand" in values else gap(picked, computed))
        case "write-host" | "write-warning" | "write-error" | "write-verbose" | "write-information" | "out-host":
            shell.shown += gap(output, items)
        case "set-location" | "push-location":
            targets = [UNKNOWN if path in ("-", "+") else path for path in each(paths)]
            pushes = bound.name == "push-location"
            shell.enter(targets or ["." if pushes else "~"], pushes)
            return shell.get(FOLDER) if passes else []
        case "pop-location":
            shell.leave()
            return shell.get(FOLDER) if passes else []
        case "get-process":
            return Some(map(Process, each([*bound.get("name"), *gap(output)])))
        case "get-location":
            return shell.get(FOLDER)
        case "join-path" if "reshaped" not in values:
            child = either(texts(bound.get("child"), "/"))
            more: list[Value] = [[f"/{name}"] for name in each(bound.get("more"))]
            joined = [concatenated([[path], ["/"], child, *more]) for path in paths]
            return Some(in_turn(joined)) if isinstance(paths, Some) else in_turn(joined)
        case "split-path" if "reshaped" not in values and all(map(is_known, each(paths))):
            cut = basename if "leaf" in values else dirname
            return type(paths)([cut(path.replace("\\", "/").rstrip("/")) for path in each(paths)])
        case "invoke-expression":
            return in_turn([_code(shell, code) for code in texts(bound.get("code") or items, "\n")])
        case "new-object":
            owner = text(bound.get("type")).lower().removeprefix("system.")
            return call_static(shell, owner, "new", [[item] for item in bound.get("arguments")])
        case "set-alias" | "new-alias":
            alias = ALIAS + text(bound.get("name")).lower()
            shell.set(alias, merged([shell.get(alias), bound.get("target")]))
        case "set-variable" | "new-variable" | "clear-variable" | "remove-variable":
            for name in each(bound.get("name")):
                shell.write(name, merged([shell.read(name), bound.get("value") or items or [UNKNOWN]]))
            return gap(*map(shell.read, each(bound.get("name")))) if passes else []
        case "get-variable":
            return gap(*shell.variables.values())
        case name if name in _RUN_BLOCKS:
            return _invoked(shell, bound, piped)
        case "new-item":
            made = concatenated([paths or ["."], ["/"], bound.get("name")]) if "name" in values else paths
            return Some([File(shell.place(path, cwd)) for path in each(made) for cwd in shell.folders])
        case "out-null" | "set-content" | "add-content" | "out-file" | "remove-item" if not passes:
            pass
        case _:
            return gap(output, computed)
    return []


def _code(shell: PowerShell, code: str) -> Value:
    if (path := file_behind(code))[:1] == "/":
        return lines(run_file("powershell", path, Command([path], shell.folders[0], {}), shell.trace) or UNKNOWN)
    with shell.trace.budget:
        return shell.follow(code)


def _invoked(shell: PowerShell, bound: Binding, piped: Value | None) -> Value:
    code = bound.get("first", "code", "more", "last")
    blocks = [item for item in code if isinstance(item, Block)]
    arguments = [[item] for item in bound.get("arguments")]
    if bound.name == "foreach-object" and not blocks:
        name = text(bound.get("member") or bound.get("code")).lower()
        return call_member(shell, piped or [], name, [[item] for item in bound.get("more")] + arguments)
    if bound.spellings["code"] == "-Parallel":
        shell.note(Kind.UNKNOWN, "a block with variables and functions of its own")
    if len(blocks) < len(code):
        shell.note_code(text(gap([item for item in code if item not in blocks])), "code that cannot be worked out")
    if bound.name == "foreach-object":
        if len(blocks) == 1:
            return shell.over([UNKNOWN] if piped is None else piped, blocks)
        return shell.repeat(lambda: in_turn([shell.over(Some(piped or [UNKNOWN]), [block]) for block in blocks]))
    output = in_turn([shell.call(block, [Argument(value) for value in arguments], piped) for block in blocks])
    return Some(output) if bound.name != "measure-command" else gap(output)
