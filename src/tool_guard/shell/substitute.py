"""The value of one expansion in a word."""

from __future__ import annotations

from tool_guard.model import UNKNOWN
from tool_guard.shell.expand import EXPANDED, QUOTED
from tool_guard.shell.parse_dollar import Arithmetic, Parameter
from tool_guard.shell.state import gap_of
from tool_guard.shell.values import text_of
from tool_guard.trace import Content, Pipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.expand import Run
    from tool_guard.shell.flow import Shell
    from tool_guard.shell.parse_dollar import Expansion, Substitution


def substitute(shell: Shell, piece: Expansion, quoted: bool) -> list[Run]:
    kind = QUOTED if quoted else EXPANDED
    if isinstance(piece, Parameter):
        if not (piece.operator or piece.prefix) and piece.index is None and piece.name.isidentifier():
            return [(text_of(shell, piece.name) or "", kind)]
        from tool_guard.shell.parameters import expand_parameter

        with shell.trace:
            return expand_parameter(shell, piece, quoted)
    if isinstance(piece, Arithmetic):
        from tool_guard.shell.arithmetic import calculate_pieces

        with shell.trace:
            return [(calculate_pieces(shell, piece.pieces), kind)]
    if piece.kind == "$":
        return [(_output(shell, piece), kind)]
    pipe = Pipe("/dev/fd/63")
    if piece.kind == "<":
        pipe.text = shell.capture(piece.body, [shell.state])[0]
    else:
        pipe.text = UNKNOWN
        shell.readers.append((piece.body, shell.state, pipe))
    return [(pipe, QUOTED)]


def _output(shell: Shell, piece: Substitution) -> str:
    text = shell.capture(piece.body, [shell.state])[0]
    if isinstance(text, Content):
        return gap_of(text, shell.trace.written(text.path, "/") or "")
    return text.replace("\0", "").rstrip("\n")
