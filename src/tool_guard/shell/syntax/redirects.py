"""Reads redirections and here-documents."""

from __future__ import annotations

from tool_guard.shell.syntax.reader import END
from tool_guard.shell.syntax.tree import Redirect, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.syntax.reader import Reader
    from tool_guard.shell.syntax.tree import AnyWord, Piece

_OPERATORS = frozenset(["<<<", "<<-", "&>>", "<<", "<&", "<>", ">>", ">&", ">|", "&>", "<", ">"])


def read_redirect(reader: Reader, redirects: list[Redirect]) -> None:
    text, start = reader.text, reader.at
    descriptor = reader.peek()
    if "[" in descriptor:
        raise reader.error("an array element as a file descriptor")
    at = start + len(descriptor)
    operator = text[at : at + 3]
    while operator not in _OPERATORS:
        operator = operator[:-1]
    reader.at = at + len(operator)
    letter = reader.skip_blanks()
    at = reader.at
    if letter == "#":
        raise reader.unexpected()
    target: AnyWord
    if letter == "-" and operator in ("<&", ">&"):  # a token of its own: `>&-ls` runs ls
        reader.at += 1
        target = "-"
    else:
        target = reader.word()
    redirect = Redirect(descriptor, operator, target, reader.source(start, reader.at))
    redirects.append(redirect)
    if operator in ("<<", "<<-"):
        typed = text[at : reader.at]
        redirect.literal = "'" in typed or '"' in typed or "\\" in typed
        redirect.delimiter = _delimiter(reader, target, typed)
        redirect.target = ""
        reader.heredocs.append(redirect)
    elif letter == "!" and text[at - 1] == ">":
        _read_forced(reader, redirect, at + 1, redirects)


def _read_forced(reader: Reader, redirect: Redirect, at: int, redirects: list[Redirect]) -> None:
    """To zsh, `>! name` writes to `name`, so that counts too."""
    resume, reader.at = reader.at, at
    if reader.skip_blanks() not in "\n;&|()<>#\0":
        if any(letter in reader.peek() for letter in "$`\"'"):
            raise reader.error("zsh's `>!`", at - 2)
        redirects.append(Redirect(redirect.descriptor, redirect.operator, reader.word(), redirect.source))
    reader.at = resume


def _delimiter(reader: Reader, word: AnyWord, typed: str) -> str:
    if isinstance(word, Word):
        if all(isinstance(piece, str) for piece in word.pieces):
            word = "".join(word.pieces)  # type: ignore[arg-type]
        elif not any(letter in typed for letter in "'\"\\`({["):
            word = typed
    if isinstance(word, Word) or "\n" in word or "\x01" in word or "\x7f" in word:
        raise reader.error("a here-document delimiter with an expansion or a control character")
    return word


def read_heredocs(reader: Reader, typed_at: int) -> None:
    """Read the bodies that start here, which is `typed_at` in the text that still has its continuations."""
    continuations = reader.continuations
    waiting, reader.heredocs = reader.heredocs, []
    for redirect in waiting:
        start = reader.at
        if redirect.literal and continuations is not None:
            text = continuations.original
            body, typed_at = _body(redirect, text, typed_at, len(text), reader.substituting)
            reader.at = continuations.to_joined(typed_at)
        else:
            body, reader.at = _body(redirect, reader.text, reader.at, len(reader.text) - 1, reader.substituting)
            if continuations is not None:
                typed_at = continuations.to_original(reader.at - 1) + 1
        if redirect is not waiting[-1] and reader.text[reader.at - 1] != "\n" and reader.text[reader.at] != END:
            raise reader.error("a here-document that ends in the middle of a line")
        redirect.body = reader.source(start, reader.at)
        redirect.target = body if redirect.literal else quoted_text(reader, body)


def _body(redirect: Redirect, text: str, start: int, size: int, substituting: bool) -> tuple[str, int]:
    """The body, and the place after its delimiter. The end of the text ends it too."""
    delimiter, indented = redirect.delimiter, redirect.operator == "<<-"
    at = start
    end = after = size
    while at < size and (found := text.find(delimiter, at, size)) >= 0:
        line = text.rfind("\n", at, found) + 1 or at
        stop = text.find("\n", found, size)
        stop = size if stop < 0 else stop
        whole = text[line:stop]
        content = whole.lstrip("\t") if indented and whole != delimiter else whole
        if content == delimiter:
            end, after = line, min(stop + 1, size)
            break
        if substituting and content.startswith(delimiter) and ")" in content[len(delimiter) :]:
            end, after = line, stop - len(content) + len(delimiter)
            break
        at = stop + 1
    body = text[start:end]
    if indented:
        body = "\n".join([line.lstrip("\t") for line in body.split("\n")])
    return (body + "\n" if body and body[-1] != "\n" else body), after


def quoted_text(reader: Reader, text: str) -> AnyWord:
    """Text in which only `$`, backticks and backslashes are special."""
    if "$" not in text and "`" not in text and "\\" not in text:
        return text
    pieces: list[Piece] = []
    if reader.inner(text).double_quoted(pieces, END):
        return Word(pieces)
    return "".join(pieces)  # type: ignore[arg-type]
