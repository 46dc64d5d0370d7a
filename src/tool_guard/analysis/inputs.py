"""A tool's input: its paths and its commands, under each reading that a host may give them."""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.calls import InputError
from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind, Part
from tool_guard.core.limits import MAX_COMMAND, LimitError
from tool_guard.core.system import one_form
from tool_guard.core.trace import Command
from tool_guard.tools import FIELDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.core.calls import Call
    from tool_guard.core.effects import Mark
    from tool_guard.core.trace import Trace


def texts(call: Call, fields: Sequence[str], required: bool = True) -> list[str]:
    """Every string under these names. Each is judged, since hosts differ in which one they act on.

    `a.b` names the field `b` of each object in the list `a`.
    """
    found: list[str] = []
    for field in fields:
        value = _in_each(call, field) if "." in field else call.input.get(field)
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            found += value
        elif hasattr(value, "__fspath__"):
            found.append(str(value))
        elif value is not None:
            raise InputError(f"`{field}` of {call.tool} must be a string, not {type(value).__name__}")
    if required and not found:
        raise InputError(f"{call.tool} needs `{fields[0]}`")
    return found


def _in_each(call: Call, field: str) -> object:
    outer, _, inner = field.partition(".")
    items = call.input.get(outer)
    if items is None:
        return call.input.get(field)
    if not isinstance(items, list | tuple):
        raise InputError(f"`{outer}` of {call.tool} must be a list, not {type(items).__name__}")
    return [item[inner] for item in items if isinstance(item, dict) and inner in item]


def touch(trace: Trace, call: Call, kind: Kind, path: str, marks: Sequence[Mark] = ()) -> None:
    """Record a tool's effect on a path, under each reading that a host may give it."""
    for reading in readings(path, call, trace):
        trace.touch(kind, reading, call.cwd, marks)
        if not reading.isascii():
            from unicodedata import normalize

            # macOS and the MCP filesystem server take an accent in either form for the same name.
            for other in {normalize("NFC", reading), normalize("NFD", reading)} - {reading}:
                if trace.world.disk.exists(absolute(other, call.cwd)):
                    trace.touch(kind, other, call.cwd, marks)


def readings(path: str, call: Call, trace: Trace) -> list[str]:
    if not path or "\0" in path:
        raise InputError(f"the path given to {call.tool} is empty or holds a NUL")
    if path == "~" or one_form(path[:2]) == "~/":
        path = trace.world.home + path[1:]
    elif path[:7] == "file://":
        from tool_guard.programs.routines.network import file_in

        path = file_in(path) or path
    if ".." not in path:
        return [path]
    # After a link, `..` leads elsewhere for the kernel than for a host that tidies the path first.
    whole = absolute(path, call.cwd)
    return [path] if trace.world.resolve(whole) == trace.world.resolve(normpath(whole)) else [path, normpath(whole)]


def shell_call(call: Call, fields: Sequence[str], trace: Trace, language: str = "") -> str:
    """`language` is for a tool that has a shell of its own."""
    scripts = {}
    for field in fields:
        value = call.input.get(field)
        if value is not None:
            is_text = isinstance(value, str)
            scripts[value if is_text else _joined_words(call, field)] = (language or call.shell) if is_text else "sh"
    if not scripts:
        raise InputError(f"{call.tool} needs `{fields[0]}`")
    named = texts(call, FIELDS["working_folder"], required=False) if len(call.input) > 1 else ()
    folders = {absolute(each, call.cwd): None for folder in named if folder for each in readings(folder, call, trace)}
    for script, shell in scripts.items():
        if len(script) > MAX_COMMAND:
            raise LimitError("the command is longer than the limit of 1 MB")
        trace.part = Part(script)
        for cwd in folders or [call.cwd]:
            trace.expose(trace.code(shell, script, Command(("bash" if shell == "sh" else shell,), cwd, {})), Kind.READ)
        if shell != "sh" and not language and ("`" in script or '\\"' in script or "\\'" in script):
            trace.add(Kind.UNKNOWN, "text that means something else if the host was set to use Git Bash")
    return next(iter(scripts))


def _joined_words(call: Call, field: str) -> str:
    if call.tool == "Bash":
        raise InputError(f"`{field}` of Bash must be a string, not {type(call.input[field]).__name__}")
    import shlex

    return shlex.join(texts(call, (field,)))
