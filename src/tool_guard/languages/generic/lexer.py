"""Text to a tree of tokens. A subclass adds the comments, quotes and regexes of its language.

A token is a kind and a value: `name`, `sign`, `number`, `regex`, `end` (of a line); `text` or `command` with a list of
strings and embedded token lists; or an opening bracket with the tokens inside.
"""

from __future__ import annotations

import re

from tool_guard.core.limits import MAX_NESTING
from tool_guard.core.text import UNKNOWN
from tool_guard.languages.scanning import unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Token: TypeAlias = tuple[str, Any]
    Parts: TypeAlias = list[str | list[Token]]

CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
END: Token = ("end", "")
_FLAGS = re.compile(r"[a-z]*+")
_SPACE = re.compile(r"[^\S\n]*+")
_NUMBER = re.compile(r"0[xX][\da-fA-F_]++|0[oO][0-7]++|\d[\d_]*+(?:\.\d++|\.(?![.\w]))?")
_SIGN = re.compile(
    r"===?|!==?|=>|=~|!~|->|::|\?\.|\.\.\.?|<=>|\+\+|--|(?:&&|\|\||\?\?|<<|>>|[-+*/%.<>&|^])=?|.", re.DOTALL
)
_MOST_FAULTS = 20


class Cursor:
    __slots__ = ("at", "tokens")

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.at = 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[self.at + ahead] if 0 <= self.at + ahead < len(self.tokens) else END

    def take(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def sign(self, ahead: int = 0) -> str:
        kind, value = self.peek(ahead)
        return value if kind == "sign" else ""


class TooHardError(Exception):
    """The code nests too deeply, or has too many faults, to be followed."""


class Lexer:
    """`is_sure` turns false where the real parser might split the text in another way."""

    NAME = re.compile(r"[^\W\d]\w*+")
    COMMENT = re.compile(r"#[^\n]*+")
    EMBEDS = ""  # the letters that may start code inside a string
    BEFORE_VALUE: frozenset[str] = frozenset()  # names that an operand follows

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.faults = 0
        self.is_sure = True
        self.is_balanced = True

    def special(self, tokens: list[Token]) -> Token | None:
        """The language's own token at this place, if there is one. Raises ValueError for one that does not end."""
        raise NotImplementedError

    def embedded(self) -> list[Token] | None:
        """The code that starts at this place in a string, if any does: by default in `${...}` or `#{...}`."""
        if not self.text.startswith("{", self.at + 1):
            return None
        self.at += 2
        return self.group("}")

    def line_ended(self) -> None:
        pass

    def group(self, closer: str = "") -> list[Token]:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise TooHardError
        text = self.text
        tokens: list[Token] = []
        while self.take(_SPACE) is not None and self.at < len(text):
            letter = text[self.at]
            if letter == closer:
                self.at += 1
                break
            if self.take(self.COMMENT):
                continue
            if letter in "([{":
                self.at += 1
                tokens.append((letter, self.group(CLOSERS[letter])))
            elif letter == "\n":
                self.at += 1
                self.line_ended()
                if tokens and tokens[-1][0] not in ("sign", "end"):
                    tokens.append(END)
            else:
                tokens.append(self._token(tokens))
        else:
            self.is_sure = self.is_sure and not closer
            self.is_balanced = self.is_balanced and not closer
        self.depth -= 1
        return tokens

    def _token(self, tokens: list[Token]) -> Token:
        start, depth = self.at, self.depth
        try:
            token = self.special(tokens)
        except (ValueError, IndexError):
            self.at, self.depth, self.is_sure, token = start, depth, False, None
            self.faults += 1
            if self.faults > _MOST_FAULTS:
                raise TooHardError from None
        if token:
            return token
        if name := self.take(self.NAME):
            return "name", name
        if digits := self.take(_NUMBER):
            return "number", _number(digits)
        sign = self.take(_SIGN) or ""
        self.is_sure = self.is_sure and sign not in ")]}"
        return ("sign", sign) if sign.isascii() else ("text", [UNKNOWN])

    def take(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.at)
        if found is None:
            return None
        self.at = found.end()
        return found[0]

    def take_whole(self, pattern: re.Pattern[str]) -> str:
        """For a token that has begun here."""
        found = self.take(pattern)
        if found is None:
            raise ValueError("it does not end")
        return found

    def expects_value(self, tokens: list[Token]) -> bool:
        """Whether a `/` here would start a regex and not divide."""
        kind, value = tokens[-1] if tokens else END
        if kind == "{" or (kind == "sign" and value in ("++", "--")):
            self.is_sure = False
            return False
        if kind == "name":
            return value in self.BEFORE_VALUE and tokens[-2:-1] != [("sign", ".")]
        return kind in ("sign", "end")

    def raw(self) -> str:
        """The text between the delimiter at this place and its match, escapes untouched."""
        text, opener = self.text, self.text[self.at]
        closer, depth = CLOSERS.get(opener, opener), 1
        start = at = self.at + 1
        while depth:
            letter = text[at]
            depth += -1 if letter == closer else letter == opener
            at += 2 if letter == "\\" else 1
        self.at = at
        return text[start : at - 1]

    def string(self) -> Token:
        """What starts with a quote, as PHP and Ruby read it: plain text, text with code in it, or a command."""
        letter = self.text[self.at]
        return self.literal() if letter == "'" else ("text" if letter == '"' else "command", self.quoted())

    def literal(self) -> Token:
        """A string in which a backslash escapes only itself and the quote."""
        quote = self.text[self.at]
        return "text", [self.raw().replace("\\" + quote, quote).replace("\\\\", "\\")]

    def quoted(self) -> Parts:
        """A string with embedded code, in which that code may hold the delimiter."""
        opener = self.text[self.at]
        self.at += 1
        return self.parts(opener, CLOSERS.get(opener, opener))

    def parts(self, opener: str = "", closer: str = "") -> Parts:
        """Up to the closer, or without one to the end."""
        text, start, depth = self.text, self.at, 1
        parts: Parts = []
        while closer or self.at < len(text):
            letter, before = text[self.at], self.at
            depth += -1 if letter == closer else letter == opener
            if not depth:
                break
            code = self.embedded() if letter in self.EMBEDS else None
            if code is None:
                self.at = before + (2 if letter == "\\" else 1)
            else:
                parts += [unescaped(text[start:before]), code]
                start = self.at
        parts.append(unescaped(text[start : self.at]))
        self.at += 1
        return parts

    def within(self, text: str, as_code: bool = False) -> Parts:
        """Read a piece that was cut out first, as a string or as code."""
        inner = type(self)(text, self.depth + 1)
        parts: Parts = [inner.group()] if as_code else inner.parts()
        self.is_sure = self.is_sure and inner.is_sure
        return parts


def _number(digits: str) -> int | str:
    digits = digits.replace("_", "")
    try:
        return int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0) if len(digits) < 20 else UNKNOWN
    except ValueError:
        return UNKNOWN


class HeredocLexer(Lexer):
    """For Perl and Ruby, where a here-document's text starts on the next line."""

    HEREDOC = re.compile(r"""<<[~-]?(?:"(\w+)"|'(\w+)'|([A-Z_]\w*+))""")

    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self._pending: list[tuple[str, bool, Parts]] = []

    def flags(self) -> str:
        """Those after a regex."""
        return self.take(_FLAGS) or ""

    def word_list(self) -> Token:
        """As after `qw` or `%w`."""
        return "[", [token for word in self.literal()[1][0].split() for token in (("text", [word]), ("sign", ","))]

    def heredoc(self) -> Token | None:
        found = self.HEREDOC.match(self.text, self.at)
        if not found:
            self.is_sure = self.is_sure and not self.text.startswith("<<", self.at)
            return None
        self.at, self.is_sure = found.end(), False
        parts: Parts = []
        self._pending.append((found[found.lastindex or 0], not found[2], parts))
        return "text", parts

    def line_ended(self) -> None:
        for tag, embeds, parts in self._pending:
            end = re.compile(rf"^[ \t]*+{tag}\r?$", re.MULTILINE).search(self.text, self.at)
            if end is None:
                raise TooHardError
            body, self.at = self.text[self.at : end.start()], end.end()
            parts += self.within(body) if embeds else [body]
        self._pending.clear()
