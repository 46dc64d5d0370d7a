"""Reads `name=value`, `name[index]+=value` and `name=(values)`."""

from __future__ import annotations

from tool_guard.shell.syntax.reader import BREAKS
from tool_guard.shell.syntax.tree import Assignment, is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.syntax.reader import Reader
    from tool_guard.shell.syntax.tree import AnyWord


def read_assignment(reader: Reader, spaced: bool) -> Assignment | None:
    """None when the next word is no assignment. `spaced` says whether bash lets an index hold blanks here."""
    name = reader.peek().partition("=")[0].partition("[")[0].removesuffix("+")
    return _read_after(reader, name, spaced) if is_name(name) else None


def _read_after(reader: Reader, name: str, spaced: bool) -> Assignment | None:
    text, start = reader.text, reader.at
    at = start + len(name)
    index = None
    broken = False
    if text[at] == "[":
        from tool_guard.shell.syntax.dollar import read_index

        reader.at = at + 1
        index = read_index(reader)
        at = reader.at
        broken = any(type(piece) is str and not set(piece).isdisjoint(BREAKS) for piece in index)
    appends = text[at] == "+"
    assigns = text[at + appends] == "="
    if broken and not (assigns and spaced):
        raise reader.error("a blank or an operator between `[` and `]`", start)
    if not assigns:
        reader.go_back(start)
        return None
    reader.at = at = at + appends + 1
    if text[at] == "(" and name:
        return Assignment(name, index, appends, _read_array(reader))
    empty = text[at] in BREAKS and text[at : at + 2] not in ("<(", ">(")
    return Assignment(name, index, appends, "" if empty else reader.word())


def _read_array(reader: Reader) -> list[AnyWord | Assignment]:
    if reader.heredocs:
        raise reader.error("an array between a here-document's operator and its body")
    reader.at += 1
    values: list[AnyWord | Assignment] = []
    while (letter := reader.skip_lines()) != ")":
        values.append((letter == "[" and _read_after(reader, "", True)) or reader.word())
    reader.at += 1
    if reader.text[reader.at] not in BREAKS:
        raise reader.error("text after the `)` of an array")
    return values
