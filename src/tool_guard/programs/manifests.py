"""The files in which a project declares its scripts, programs and packages, as they are at this point of the call."""

from __future__ import annotations

from jiter import from_json

from tool_guard.core.disk import folders_above, is_within
from tool_guard.core.effects import Kind
from tool_guard.core.jsontext import as_list
from tool_guard.core.limits import MAX_SCRIPT
from tool_guard.core.text import FETCHED, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import TypeAlias

    from tool_guard.core.trace import Trace

    Table: TypeAlias = dict[str, object]

_PYTHON_PROGRAMS = ("project.scripts", "project.gui-scripts", "tool.poetry.scripts")
_STRING_OR_JSONC_EXTRA = r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*+|/\*.*?(?:\*/|\Z)|,(?=\s*+[]}])'


def folders_up(cwd: str, trace: Trace) -> Iterator[str]:
    """The folder, then each one above it. There are none on another machine, or where the folder is not known."""
    folder = trace.world.resolve(cwd) if cwd[:1] == "/" and is_known(cwd) and not trace.remote else ""
    return filter(None, folders_above(folder))


def is_there(path: str, trace: Trace) -> bool:
    return not trace.remote and (trace.world.disk.exists(path) or trace.world.written(path, "/") is not None)


def nearest(names: Sequence[str], cwd: str, trace: Trace) -> str:
    """The path of the first of these that is in the folder or above it, or nothing."""
    paths = (f"{folder}/{name}" for folder in folders_up(cwd, trace) for name in names)
    return next((path for path in paths if is_there(path, trace)), "")


def text_of(path: str, trace: Trace) -> str | None:
    """None for a file that is missing, or that cannot be read, which is recorded."""
    if not is_there(path, trace):
        return None
    text = trace.world.text_of(path, "/")
    if text is None:
        trace.add(Kind.UNREAD, f"what {path.rpartition('/')[2]} declares, which is too long or cannot be opened")
        return None
    text = trace.world.text(text)
    if FETCHED in text:
        trace.add(Kind.REMOTE_CODE, f"run what a downloaded {path.rpartition('/')[2]} declares")
    return text


def read(path: str, trace: Trace) -> Table:
    """A JSON or TOML file. One that is missing is empty."""
    text = text_of(path, trace)
    if text is None:
        return {}
    parse = parse_json if path.endswith((".json", ".jsonc", ".json5")) else parse_toml
    content = parse(text)
    if content is None:
        trace.add(Kind.UNKNOWN, f"what {path.rpartition('/')[2]} declares, which cannot be read")
        # After an edit in place, what the file held is the best guide to what it holds.
        content = parse(trace.world.disk.text(path, MAX_SCRIPT) or "")
    return content or {}


def parse_json(text: str) -> Table | None:
    # Not `jsontext`, which refuses a repeated key: package managers take the last.
    text = text.removeprefix("\ufeff")
    content = _strict_json(text)
    if content is None:
        import re

        for _ in ("comments", "the commas that they left last"):
            text = re.sub(_STRING_OR_JSONC_EXTRA, r"\1", text, flags=re.DOTALL)
        content = _strict_json(text)
    return content


def _strict_json(text: str) -> Table | None:
    try:
        content = from_json(text.encode(errors="replace"))
    except ValueError:
        return None
    return content if isinstance(content, dict) else None


def parse_toml(text: str) -> Table | None:
    import tomllib

    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def table(content: object, keys: str) -> Table:
    """The table at dotted keys such as `tool.pdm.scripts`. Anything else in its place is an empty one."""
    for key in keys.split("."):
        content = content.get(key) if isinstance(content, dict) else None
    return content if isinstance(content, dict) else {}


def strings(value: object) -> list[str]:
    """A string, or those in a list."""
    return [item for item in as_list(value) if isinstance(item, str)]


def is_own_program(name: str, cwd: str, trace: Trace) -> bool:
    """Whether the project declares the program, or links it from one of its packages. A dependency's is not its own."""
    for folder in folders_up(cwd, trace):
        package = read(f"{folder}/package.json", trace)
        is_sole_program = strings(package.get("bin")) and str(package.get("name")).rpartition("/")[2] == name
        if is_sole_program or name in table(package, "bin"):
            return True
        linked = trace.world.resolve(f"{folder}/node_modules/.bin/{name}")
        if is_within(linked, folder) and "/node_modules/" not in linked[len(folder) :]:
            return True
        project = read(f"{folder}/pyproject.toml", trace)
        if any(name in table(project, keys) for keys in _PYTHON_PROGRAMS):
            return True
        if trace.world.disk.exists(f"{folder}/.git"):
            break
    return False
