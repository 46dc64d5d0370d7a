"""Reads words and quotes. Masks of the text let `bytes.find` jump to the next character that matters."""

from __future__ import annotations

from tool_guard.model import MAX_NESTING, LimitError
from tool_guard.shell.syntax import Foreign, Quoted, ShellSyntaxError, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.continuations import Continuations
    from tool_guard.shell.parse_redirect import Redirect
    from tool_guard.shell.syntax import AnyWord, Block, Piece

END = "\0"
BREAKS = " \t\n;&|()<>\0"
TOO_DEEP = f"the command nests deeper than the limit of {MAX_NESTING} levels"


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
            from tool_guard.shell import continuations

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

    def block(self) -> Block:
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
                from tool_guard.shell.parse_redirect import read_heredocs

                read_heredocs(self, typed)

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
                from tool_guard.shell.parse_dollar import read_unquoted

                read_unquoted(self, letter, pieces, groups)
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
        return Word(merged(pieces), start, stop)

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
                from tool_guard.shell.parse_dollar import read_quoted

                if any(run):
                    pieces.append(Quoted("".join(run)))
                run = []
                self.at = at
                read_quoted(self, letter, pieces, closer == '"')
                at = self.at
                expands = True
        if not expands or any(run):
            pieces.append(Quoted("".join(run)))
        self.at = at
        return expands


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
