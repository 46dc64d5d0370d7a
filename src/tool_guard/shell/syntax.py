"""The syntax tree of lists and simple commands.

Expansions are in `parse_dollar` and compound commands in `parse_compound`, which most commands never load.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from tool_guard.shell.parse_assignment import Assignment
    from tool_guard.shell.parse_compound import Compound
    from tool_guard.shell.parse_dollar import Expansion
    from tool_guard.shell.parse_redirect import Redirect

    # A bare `str` is unquoted text as a piece of a word, and the finished argument as a whole word.
    Piece: TypeAlias = "str | Quoted | Foreign | Expansion"
    AnyWord: TypeAlias = "str | Word"
    Node: TypeAlias = "Simple | Pipeline | Chain | Block | Compound"


class ShellSyntaxError(Exception):
    """Text that is not bash, or bash that is not modelled. `before` holds the whole statements ahead of `rest`."""

    def __init__(self, cause: str, line: int, column: int) -> None:
        super().__init__(f"{cause} at line {line}, column {column}")
        self.before = Script([])
        self.rest = ""


class Quoted(str):
    """Text in quotes or after a backslash."""

    __slots__ = ()


class Foreign:
    """Marks a place in a word that zsh, or some version of bash, reads in another way. It stands for no text."""

    __slots__ = ("syntax",)

    def __init__(self, syntax: str) -> None:
        self.syntax = syntax


class Word:
    """A word that needs expanding, with its place in the text."""

    __slots__ = ("end", "pieces", "start")

    def __init__(self, pieces: list[Piece], start: int, end: int) -> None:
        self.pieces = pieces
        self.start = start
        self.end = end


class Simple:
    """`plain` is the argument list when the command has nothing to expand or assign."""

    __slots__ = ("assignments", "plain", "redirects", "source", "words")

    def __init__(
        self,
        assignments: list[Assignment],
        words: list[AnyWord | Assignment],
        redirects: list[Redirect],
        source: str,
        plain: list[str] | None,
    ) -> None:
        self.assignments = assignments
        self.words = words
        self.redirects = redirects
        self.source = source
        self.plain = plain


class Pipeline:
    __slots__ = ("negated", "stages")

    def __init__(self, stages: list[Node], negated: bool) -> None:
        self.stages = stages
        self.negated = negated


class Chain:
    """Commands joined by `&&` (True) and `||` (False)."""

    __slots__ = ("first", "rest")

    def __init__(self, first: Node, rest: list[tuple[bool, Node]]) -> None:
        self.first = first
        self.rest = rest


class Block:
    """Statements in order. Those in parentheses or before `&` are `forked`: they run in a copy of the shell."""

    __slots__ = ("background", "forked", "statements")

    def __init__(self, statements: list[Node], forked: bool = False, background: bool = False) -> None:
        self.background = background
        self.statements = statements
        self.forked = forked


class Script(Block):
    """`line_starts` holds the index of each statement that starts a line, and `reached` the end of the last one."""

    __slots__ = ("line_starts", "reached")

    def __init__(self, statements: list[Node]) -> None:
        self.statements = statements
        self.forked = self.background = False
        self.line_starts: list[int] = []
        self.reached = 0
