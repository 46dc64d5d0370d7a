"""The syntax tree. The kinds of compound command are in `compound`, which most calls never load."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    # A bare `str` is unquoted text as a piece of a word, and the finished argument as a whole word.
    Expansion: TypeAlias = "Parameter | Substitution | Arithmetic"
    Piece: TypeAlias = "str | Quoted | Foreign | Expansion"
    AnyWord: TypeAlias = "str | Word"
    Node: TypeAlias = "Simple | Pipeline | Chain | Block | Compound"


DEFAULTING = frozenset([":-", ":=", ":?", ":+", "-", "=", "?", "+"])


class ShellSyntaxError(Exception):
    """Text that is not bash, or bash that is not modelled. `before` holds the whole statements ahead of `rest`."""

    def __init__(self, cause: str, line: int, column: int) -> None:
        super().__init__(f"{cause} at line {line}, column {column}")
        self.before = Script()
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
    """A word that needs expanding."""

    __slots__ = ("pieces",)

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces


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

    def __init__(self) -> None:
        super().__init__([])
        self.line_starts: list[int] = []
        self.reached = 0


class Parameter:
    """`${<prefix><name>[<index>]<operator><operand>}`. With no name it is not valid in bash; `bare` is `$name`."""

    __slots__ = ("bare", "index", "name", "operand", "operator", "prefix", "quoted")

    def __init__(self, name: str, quoted: bool, bare: bool = False) -> None:
        self.name = name
        self.quoted = quoted
        self.bare = bare
        self.prefix = self.operator = ""
        self.index: list[Piece] | None = None
        self.operand: list[Piece] = []


class Substitution:
    """`kind` is `$` for the output of the body, and `<` or `>` for a pipe from or to it."""

    __slots__ = ("body", "kind", "quoted")

    def __init__(self, kind: str, body: Block, quoted: bool) -> None:
        self.kind = kind
        self.body = body
        self.quoted = quoted


class Arithmetic:
    __slots__ = ("pieces", "quoted")

    def __init__(self, pieces: list[Piece], quoted: bool) -> None:
        self.pieces = pieces
        self.quoted = quoted


class Assignment:
    """A list as the `value` is an array. In it, `[index]=value` is an Assignment with no name."""

    __slots__ = ("appends", "index", "name", "value")

    def __init__(
        self, name: str, index: list[Piece] | None, appends: bool, value: AnyWord | list[AnyWord | Assignment]
    ) -> None:
        self.name = name
        self.index = index
        self.appends = appends
        self.value = value


class Redirect:
    """`descriptor` is a number, a `{name}` or empty. A here-document's text is `target`, and `body` as typed."""

    after_pipe = before_pipe = False  # where its command stands
    delimiter = body = ""
    literal = False

    def __init__(self, descriptor: str, operator: str, target: AnyWord, source: str) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target
        self.source = source


class Compound:
    """`source` is the start of its text, to show beside an effect."""

    source = ""


class Function(Compound):
    on_disk = False

    def __init__(self, name: str, body: Node, text: str) -> None:
        self.name = name
        self.body = body
        self.text = text


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def merged(pieces: list[Piece]) -> list[Piece]:
    """The same pieces with each run of unquoted text as one."""
    result: list[Piece] = []
    run: list[str] = []
    for piece in pieces:
        if type(piece) is str:
            run.append(piece)
            continue
        if run:
            result.append("".join(run))
            run = []
        result.append(piece)
    if run:
        result.append("".join(run))
    return result
