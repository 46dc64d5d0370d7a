"""Reads words and quotes. Masks of the text let `bytes.find` jump to the next character that matters."""

from __future__ import annotations

from tool_guard.core.limits import MAX_NESTING, TOO_DEEP, LimitError
from tool_guard.shell.syntax.tree import Foreign, Quoted, ShellSyntaxError, Word, merged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.syntax.continuations import Continuations
    from tool_guard.shell.syntax.tree import AnyWord, Block, Node, Piece, Redirect

END = "\0"
BREAKS = " \t\n;&|()<>\0"


def _table(letters: str) -> bytes:
    table = bytearray(256)
    for code in letters.encode():
        table[code] = 1
    return bytes(table)


# Encoding turns all that is not ASCII into `?`. The control characters are those that `str.split` takes for blanks.
_MARKS = "\t\n;&|()<>\0'\"\\$`*?[]{}~#\r\v\f\x1c\x1d\x1e\x1f"
_IN_RUN = _table(_MARKS)
_IN_WORD = _table(_MARKS + " ")
_IN_QUOTES = _table('"\\$`\0')
_BREAKS = _table(BREAKS)


class Reader:
    """A place in the text, which has lost its backslash-newline pairs and ends with `END`."""

    __slots__ = (
        *("at", "breaks", "commands", "continuations", "depth", "heredocs", "in_quotes", "in_run", "in_word"),
        *("reread", "substituting", "text"),
    )

    def __init__(self, text: str, depth: int = 0) -> None:
        self.continuations: Continuations | None = None
        if "\\\n" in text:
            from tool_guard.shell.syntax import continuations

            self.continuations = continuations.Continuations(text)
            text = self.continuations.joined
        self.text = text = text + END
        letters = text.encode("ascii", "replace")
        self.in_run = letters.translate(_IN_RUN)
        self.in_word = letters.translate(_IN_WORD)
        self.in_quotes = letters.translate(_IN_QUOTES)
        self.breaks = letters.translate(_BREAKS)
        self.at = self.commands = self.reread = 0
        self.depth = depth
        self.heredocs: list[Redirect] = []
        self.substituting = False

    # What a word or a line can hold in turn. The parser supplies these.

    def block(self) -> Block:
        raise NotImplementedError

    def simple(self, head: str) -> Node:
        raise NotImplementedError

    def expansion(self, letter: str, pieces: list[Piece], groups: str) -> None:
        raise NotImplementedError

    def quoted_expansion(self, letter: str, pieces: list[Piece], in_quotes: bool) -> None:
        raise NotImplementedError

    def bodies(self, typed_at: int) -> None:
        raise NotImplementedError

    def inner(self, text: str) -> Reader:
        """A reader for text that bash reads a second time, such as that between backticks."""
        return type(self)(text, self.depth)

    def error(self, cause: str, at: int | None = None) -> ShellSyntaxError:
        before = self.source(0, self.at if at is None else at)
        return ShellSyntaxError(cause, before.count("\n") + 1, len(before) - before.rfind("\n"))

    def unexpected(self, wanted: str = "") -> ShellSyntaxError:
        letter = self.text[self.at]
        found = {END: "end of the command", "\n": "end of the line"}.get(letter) or f"`{self.peek()[:20] or letter}`"
        return self.error(f"expected `{wanted}` but found {found}" if wanted else f"unexpected {found}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(TOO_DEEP)

    def go_back(self, start: int) -> None:
        """Read some text again, within a budget: nesting would double the work at each level."""
        self.reread += self.at - start
        if self.reread > len(self.text) + MAX_NESTING**2:
            raise self.error("too much text that can be read in two ways", start)
        self.at = start

    def source(self, start: int, end: int) -> str:
        """The text as it was typed."""
        return self.text[start:end] if self.continuations is None else self.continuations.typed(start, end)

    def peek(self) -> str:
        """The text up to the next blank or operator: enough to tell a reserved word."""
        return self.text[self.at : self.breaks.find(1, self.at)]

    def skip_blanks(self) -> str:
        """Returns the character after them."""
        text, at = self.text, self.at
        while text[at] in " \t":
            at += 1
        self.at = at
        return text[at]

    def skip_lines(self) -> str:
        """Skip blanks, comments and line ends, with the here-documents that follow those."""
        while True:
            letter = self.text[self.at]
            if letter in " \t":
                letter = self.skip_blanks()
            if letter not in "\n#":
                return letter
            start = self.at
            self.at = self.text.find("\n", start) + 1 or len(self.text) - 1
            typed = 0
            if self.continuations is not None:
                self.at, typed = self.continuations.next_line(start)
            if self.heredocs:
                self.bodies(typed)

    def word(self, groups: str = "") -> AnyWord:
        """Read one word. `groups` allows parentheses in it: "pattern" as in `@(a|b)`, "regex" anywhere."""
        text, find = self.text, self.in_word.find
        start = at = self.at
        pieces: list[Piece] = []
        marks = ""
        while True:
            stop = find(1, at)
            if stop > at:
                pieces.append(text[at:stop])
            letter = text[stop]
            at = stop + 1
            if letter in " \n\0;&)\t" or (letter == "|" and groups != "regex"):
                break
            self.at = at
            if letter == "'":
                pieces.append(Quoted(self.single_quoted()))
            elif letter == '"':
                if self.double_quoted(pieces):
                    marks = "$"
            elif letter == "\\":
                pieces.append(Quoted(self.escaped()))
            elif letter in "$`<>(":
                if letter in "<>" and text[at] != "(":
                    break
                if letter == "(" and not groups and (stop == start or text[stop - 1] not in "?*+@!"):
                    break
                self.expansion(letter, pieces, groups)
                marks = "$"
            else:
                pieces.append(letter)
                if letter in "*?" or (
                    letter == "~" and (stop == start or (stop > start + 1 and text[stop - 1] in "=:"))
                ):
                    marks = "$"
                elif letter in "[{" and letter not in marks:
                    marks += letter
            at = self.at
        self.at = stop
        if stop == start:
            raise self.unexpected()
        if marks and "$" not in marks:
            typed = text[start:stop]
            if not ("[" in marks and "]" in typed) and not ("{" in marks and ("," in typed or ".." in typed)):
                marks = ""
        if text[start] == "=" and text[start + 1].isalpha():
            pieces.append(Foreign("=command"))
        elif not marks:
            return "".join(pieces)  # type: ignore[arg-type]
        return Word(merged(pieces))

    def escaped(self) -> str:
        """The character after a backslash."""
        letter = self.text[self.at]
        if letter == END:
            return "\\"
        self.at += 1
        return letter

    def single_quoted(self) -> str:
        start = self.at
        end = self.text.find("'", start)
        if end < 0:
            raise self.error("unclosed `'`", start - 1)
        self.at = end + 1
        return self.text[start:end] if self.continuations is None else self.source(start - 1, end + 1)[1:-1]

    def double_quoted(self, pieces: list[Piece], closer: str = '"', escapes_all: bool = False) -> bool:
        """Read up to the closer, which is `END` for a here-document. Returns whether anything needs expanding."""
        text, find = self.text, self.in_quotes.find
        start = at = self.at
        run: list[str] = []
        expands = False
        while True:
            stop = find(1, at)
            run.append(text[at:stop])
            letter = text[stop]
            at = stop + 1
            if letter == closer:
                break
            if letter == "\\" and (escapes_all or text[at] in "$`\\" + closer) and text[at] != END:
                run.append(text[at])
                at += 1
            elif letter == END:
                raise self.error('unclosed `"`', start - 1)
            elif letter in '\\"' or (letter == "$" and text[at] in '" \n/\\\0'):
                run.append(letter)
            else:
                if any(run):
                    pieces.append(Quoted("".join(run)))
                run = []
                self.at = at
                self.quoted_expansion(letter, pieces, closer == '"')
                at = self.at
                expands = True
        if not expands or any(run):
            pieces.append(Quoted("".join(run)))
        self.at = at
        return expands

    def names_descriptor(self) -> bool:
        """Whether the `2` of `2>` or the `{name}` of `{name}>` is next."""
        token = self.peek()
        after = self.at + len(token)
        if self.text[after] not in "<>" or self.text[after + 1] == "(" or not token.isascii():
            return False
        if token.isdigit():
            return len(token) < 10
        return token[:1] == "{" and token[-1] == "}" and token[1:-1].partition("[")[0].isidentifier()
