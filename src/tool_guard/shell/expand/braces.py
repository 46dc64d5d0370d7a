"""Brace expansion: `{a,b}` and `{1..9}`."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.limits import LimitError
from tool_guard.core.text import NAME_LETTERS, UNKNOWN
from tool_guard.shell.state import is_digits
from tool_guard.shell.syntax.tree import Parameter, Quoted, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell
    from tool_guard.shell.syntax.tree import Piece

MAX_WORDS = 20_000
_MARK = str.maketrans({letter: f"\0{letter}\0" for letter in "{,}"})


def expand_braces(shell: Shell, pieces: list[Piece]) -> list[list[Piece]]:
    tokens: list[Piece] = []
    for piece in pieces:
        tokens += filter(None, piece.translate(_MARK).split("\0")) if type(piece) is str else [piece]
    spellings = _expand(shell, tokens)
    return [pieces] if spellings == [tokens] else [_reread(shell, merged(spelling)) for spelling in spellings]


def _is(token: Piece, letter: str) -> bool:
    return type(token) is str and token == letter


def _expand(shell: Shell, tokens: list[Piece]) -> list[list[Piece]]:
    spellings: list[list[Piece]] = [[]]
    done = at = 0
    while at < len(tokens):
        # A word that starts with `{}` is left alone, for `find -exec`.
        opens = _is(tokens[at], "{") and not (at == done and _closes(tokens, at))
        group = _group(shell, tokens, at) if opens else None
        if group is None:
            at += 1
            continue
        choices, end = group
        if len(spellings) * len(choices) > MAX_WORDS:
            raise LimitError(f"braces expand to more than the limit of {MAX_WORDS:,} words")
        longest = len(spellings[0]) + at - done + max(map(len, choices))
        shell.budget.spend(len(spellings) * len(choices) * (1 + longest // 16))
        between = tokens[done:at]
        spellings = [[*start, *between, *choice] for start in spellings for choice in choices]
        done = at = end + 1
    size = sum(len(token) // 64 + 1 if isinstance(token, str) else 1 for token in tokens)
    shell.budget.spend(len(spellings) * (size // 16))
    return [spelling + tokens[done:] for spelling in spellings]


def _group(shell: Shell, tokens: list[Piece], start: int) -> tuple[list[list[Piece]], int] | None:
    """The choices of the group that opens there, and where it closes. As in bash, a `}` before any comma is text."""
    depth = 0
    commas = [start]
    dots = False
    for at in range(start + 1, len(tokens)):
        token = tokens[at]
        if not at % 16:
            shell.budget.spend()
        if type(token) is not str:
            continue
        if token == "}" and not depth and (dots or len(commas) > 1):
            break
        depth += (token == "{") - (token == "}" and depth > 0)
        if not depth and token == ",":
            commas.append(at)
        dots = dots or (
            not depth and ".." in token and not (token.index("..") == len(token) - 2 and _closes(tokens, at))
        )
    else:
        return None
    inside = tokens[start + 1 : at]
    if len(commas) == 1 and not any(isinstance(token, str) and "," in token for token in inside):
        sequence = _sequence(inside[0]) if len(inside) == 1 and type(inside[0]) is str else None
        return ([tokens[start : at + 1]] if sequence is None else [[text] for text in sequence]), at
    choices: list[list[Piece]] = []
    with shell.budget:
        for left, right in zip(commas, [*commas[1:], at], strict=True):
            choices += _expand(shell, tokens[left + 1 : right])
            if len(choices) > MAX_WORDS:
                break
    return choices, at


def _closes(tokens: list[Piece], at: int) -> bool:
    return at + 1 < len(tokens) and _is(tokens[at + 1], "}")


def _is_integer(text: str) -> bool:
    digits = text[1:] if text[:1] in ("-", "+") else text
    return is_digits(digits) and len(digits) < 19


def _sequence(text: str) -> list[str] | None:
    first, last, *rest = text.split("..")
    if len(rest) > 1 or not all(map(_is_integer, rest)):
        return None
    letters = all(len(end) == 1 and end.isascii() and end.isalpha() for end in (first, last))
    if not letters and not (_is_integer(first) and _is_integer(last)):
        return None
    low, high = (ord(first), ord(last)) if letters else (int(first), int(last))
    step = (abs(int(rest[0])) if rest else 1) or 1
    numbers = range(low, high + 1, step) if low <= high else range(low, high - 1, -step)
    if letters:  # bash would read a backtick or a backslash between `Z` and `a` as syntax
        return [UNKNOWN if chr(number) in "`\\" else chr(number) for number in numbers]
    padded = any(end.lstrip("-")[0] == "0" and len(end.lstrip("-")) > 1 for end in (first, last))
    width = max(len(first), len(last)) if padded else 0
    if len(numbers) > MAX_WORDS:  # the ends stand for the rest, with a gap between them
        return [str(low).zfill(width), UNKNOWN, str(numbers[-1]).zfill(width)]
    return [str(number).zfill(width) for number in numbers]


def _reread(shell: Shell, pieces: list[Piece]) -> list[Piece]:
    """Bash expands braces in the text, so that `$a{b,c}` is `$ab $ac`, and `{$,}a` makes a new expansion."""
    result: list[Piece] = []
    for index, piece in enumerate(pieces):
        previous = result[-1] if result else None
        if type(piece) is str and isinstance(previous, Parameter) and previous.bare and not previous.quoted:
            rest = piece.lstrip(NAME_LETTERS)
            result[-1] = Parameter(previous.name + piece[: len(piece) - len(rest)], False)
            piece = rest
        if type(piece) is str and "$" in (piece if index < len(pieces) - 1 else piece[:-1]):
            shell.note(Kind.OPAQUE, "an expansion that braces put together")
            piece = Quoted(UNKNOWN)
        if piece != "" or type(piece) is Quoted:
            result.append(piece)
    return result
