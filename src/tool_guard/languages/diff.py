"""Unified, context and git diffs, as `patch` and `git apply` read them. `command.argv[1]` is the `-p` level."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import ON_PATHS, Kind, Mark
from tool_guard.core.text import UNKNOWN, is_known
from tool_guard.languages.scanning import regex_end, unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Command, Trace

_NOTHING = "/dev/null"
# git writes these names without the `a/` and `b/`. Each has the kind and marks of its effect.
_WHOLE_NAMES: dict[str, tuple[Kind, tuple[Mark, ...]]] = {
    "rename from ": (Kind.DELETE, (Mark.MOVE,)),
    "rename old ": (Kind.DELETE, (Mark.MOVE,)),
    "rename to ": (Kind.WRITE, ()),
    "rename new ": (Kind.WRITE, ()),
    "copy from ": (Kind.COPY, ()),
    "copy to ": (Kind.WRITE, ()),
}
_MODES = ("new file mode ", "new mode ", "deleted file mode ")


class _Section:
    """What the diff says about one file."""

    __slots__ = ("added", "has_hunk", "is_context", "is_deleted", "is_link", "is_new", "names", "whole")

    def __init__(self) -> None:
        self.names: list[str] = []
        self.whole: list[tuple[str, str]] = []
        self.added: list[str] = []
        self.has_hunk = self.is_context = self.is_new = self.is_deleted = self.is_link = False


def analyse(text: str, command: Command, trace: Trace) -> None:
    given = command.argv[1] if len(command.argv) > 1 else ""
    level = int(given) if given.isascii() and given.isdigit() and len(given) < 9 else None
    touched = trace.count(ON_PATHS)
    for section in _sections(text):
        trace.budget.spend()
        _record(section, level, command.cwd, trace)
    if trace.count(ON_PATHS) == touched or not is_known(text + given):
        trace.touch(Kind.WRITE, UNKNOWN, command.cwd, (Mark.EDIT,))


def _sections(text: str) -> list[_Section]:
    sections = [_Section()]
    old_lines = new_lines = 0  # what is left of the hunk, where `--- x` is only a removed line
    for raw in text.removeprefix("\ufeff").split("\n"):
        section = sections[-1]
        line = raw.removesuffix("\r")
        if (old_lines > 0 and line[:1] in ("", " ", "-")) or (new_lines > 0 and line[:1] == "+"):
            old_lines -= line[:1] != "+"
            new_lines -= line[:1] != "-"
            if line[:1] == "+":
                section.added.append(line[1:] + "\n")
            continue
        if line[:1] != "\\":
            old_lines = new_lines = 0
        bare = line.lstrip(" \tX").removeprefix("- ")  # patch undoes indenting and the quoting of mail
        if bare.startswith("@@ -"):
            old_lines, new_lines = _lengths(bare) if bare == line and section.names else (0, 0)
            section.has_hunk = True
        elif bare.startswith("***************"):
            section.has_hunk = True
        elif bare.startswith(("diff --git ", "--- ", "+++ ", "*** ", "Index:")) and not _is_range(bare):
            if section.has_hunk or bare.startswith("diff"):
                sections.append(section := _Section())
            _add_names(bare, section)
        elif bare.startswith(_MODES):
            section.is_link = bare.rstrip().endswith("120000")
            section.is_new = section.is_new or bare.startswith("new file")
            section.is_deleted = bare.startswith("deleted")
        else:
            section.whole += [(key, bare[len(key) :]) for key in _WHOLE_NAMES if bare.startswith(key)]
    return sections


def _lengths(header: str) -> tuple[int, int]:
    try:
        old, new = (int(span.partition(",")[2] or 1) for span in header.split()[1:3])
    except ValueError:
        return 0, 0
    return old, new


def _is_range(line: str) -> bool:
    """`*** 1,4 ****` and `--- 1,4 ----` in a context diff."""
    return line.endswith((" ****", " ----")) and not line[4:-5].strip("0123456789,")


def _add_names(line: str, section: _Section) -> None:
    if line.startswith("diff"):
        section.names += [_unquoted(name) for name in _both_names(line.removeprefix("diff --git "))]
        return
    section.is_context = section.is_context or line.startswith("***")
    rest = line[6 if line.startswith("Index:") else 4 :].strip(" ")
    name = _unquoted(rest.partition("\t")[0].rstrip(" "))
    if name == _NOTHING or name.startswith(_NOTHING + " "):
        is_second = line.startswith("+++") or (line.startswith("---") and section.is_context)
        section.is_deleted, section.is_new = is_second, not is_second
    elif name:
        # With no tab after the name, patch ends it at the first space and git does not.
        section.names += [name] if "\t" in rest or rest[0] == '"' else [name, name.split()[0] if name.strip() else name]


def _both_names(pair: str) -> list[str]:
    """Names may hold spaces, so that the likeliest place to cut comes first."""
    middle = len(pair) // 2
    if pair[middle : middle + 1] == " " and pair[:middle].endswith(pair[middle:].partition("/")[2]):
        return [pair[:middle], pair[middle + 1 :]]
    cut = next((at + (sign[0] == '"') for sign in (' "', '" ', " b/", " ") if (at := pair.find(sign)) >= 0), len(pair))
    return [pair[:cut], pair[cut + 1 :]]


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    try:
        inside = name[1 : regex_end(name, 1, '"', False) - 1]
        return unescaped(inside).encode("latin-1").decode() if inside.isascii() else unescaped(inside)
    except ValueError:
        return UNKNOWN


def _stripped(name: str, level: int | None) -> list[str]:
    """Without a level, patch takes the base name or the whole, and git drops one folder."""
    if level is None:
        one_less = name.partition("/")[2] if name.startswith(("a/", "b/")) else name
        return [one_less, name.rpartition("/")[2]]
    while "//" in name:
        name = name.replace("//", "/")
    return [name.split("/", level)[-1]]


def _record(section: _Section, level: int | None, cwd: str, trace: Trace) -> None:
    done = {""}
    for key, name in section.whole:
        kind, marks = _WHOLE_NAMES[key]
        for path in _stripped(_unquoted(name), max((level or 1) - 1, 0)):
            trace.touch(kind, path, cwd, marks)
            done |= {path} if kind is not Kind.COPY or not section.has_hunk else set()
    content = "".join(section.added) or UNKNOWN  # only the lines of a plain unified hunk are gathered
    # After a rename the other names still count: git goes by the lines above, but patch goes by these.
    for path in dict.fromkeys(path for name in section.names for path in _stripped(name, level) if path not in done):
        if section.is_deleted:
            trace.touch(Kind.DELETE, path, cwd)
        elif section.is_link:
            trace.touch(Kind.WRITE, path, cwd, (Mark.LINK,))
            place = absolute(path, cwd)
            trace.world.note_link(place, absolute(content.rstrip("\n") or UNKNOWN, place.rpartition("/")[0]))
        elif section.is_new or not trace.world.disk.exists(absolute(path, cwd)):
            trace.touch(Kind.WRITE, path, cwd)
            trace.world.note_text(path, cwd, content if section.is_new else UNKNOWN)
        else:
            trace.touch(Kind.WRITE, path, cwd, (Mark.EDIT,))
