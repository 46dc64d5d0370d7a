"""Text to syntax tree, for code with gaps and code of another Python version too."""

from __future__ import annotations

import _warnings
import sys

from tool_guard.core.text import BELOW, FETCHED, UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Node: TypeAlias = Any

_ONLY_AST = 1024
_ORIGIN = "<guarded code>"
# `catch_warnings` is not safe among threads, and `filterwarnings` imports `re`.
_QUIET = ("ignore", None, Warning, _ORIGIN, 0)
# Letters that are valid in a name, so that code with a gap outside a string still parses.
_STAND_INS = {UNKNOWN: "\ua011", FETCHED: "\ua012", BELOW: "\ua013"}
_HIDE = str.maketrans(_STAND_INS)
_SHOW = str.maketrans({letter: sign for sign, letter in _STAND_INS.items()})
_LONGEST_STATEMENT = 30
_PYTHON_2 = {"print ": "", "exec ": "exec", "elif ": "", "return ": ""}


def parse(text: str) -> list[Node] | None:
    """The statements, or None for a syntax error."""
    _silence()
    try:
        tree: Node = compile(text if is_known(text) else text.translate(_HIDE), _ORIGIN, "exec", _ONLY_AST, True)
    except (SyntaxError, ValueError):
        return None
    return list(tree.body)


def _silence() -> None:
    """The parser warns of a bad escape, and of a number that touches a keyword."""
    filters = sys.modules.get("warnings", _warnings).filters  # the built-in's list holds until `warnings` is imported
    if _QUIET not in filters[:1]:
        filters.insert(0, _QUIET)


def with_gaps(literal: str) -> str:
    return literal if literal.isascii() else literal.translate(_SHOW)


def salvage(text: str) -> list[Node]:
    """The statements that parse one by one, in code that this Python refuses but another may run."""
    statements: list[Node] = []
    lines = text.split("\n")
    at = 0
    while at < len(lines):
        end = _brackets_closed(lines, at)
        whole = _statement("\n".join(lines[at:end]))
        if whole is None:
            end = at + 1
            pieces = lines[at].split(";")
            whole = [one for piece in pieces for one in _statement(piece) or _statement(piece.partition(":")[2]) or ()]
        statements += whole
        at = end
    return statements


def _brackets_closed(lines: list[str], start: int) -> int:
    depth = 0
    for at, line in enumerate(lines[start : start + _LONGEST_STATEMENT], start + 1):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if depth <= 0:
            return at
    return start + 1


def _statement(text: str) -> list[Node] | None:
    text = text.strip()
    if "(" not in text and "=" not in text and not text.startswith(("import", "from", "exec")):
        return None
    for keyword, function in _PYTHON_2.items():
        if text.startswith(keyword) and ";" not in text:
            text = f"{function}({text.removeprefix(keyword).removesuffix(':')}\n)"
    return parse(text + " pass" if text.endswith(":") else text)
