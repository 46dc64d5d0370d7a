"""Reads expansions: parameters, command and process substitutions, arithmetic and `$'...'`."""

from __future__ import annotations

from tool_guard.core.text import NAME_LETTERS
from tool_guard.shell.syntax.reader import END
from tool_guard.shell.syntax.tree import (
    DEFAULTING,
    Arithmetic,
    Block,
    Foreign,
    Parameter,
    Quoted,
    ShellSyntaxError,
    Simple,
    Substitution,
    merged,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.syntax.reader import Reader
    from tool_guard.shell.syntax.tree import Piece


_OPERATORS = DEFAULTING | {"##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", "~~", "~", ":", "@"}
_SPECIAL = "@*#?-$!"
_ZSH_MODIFIERS = "aAcehlPqQrstu"


def read_unquoted(reader: Reader, letter: str, pieces: list[Piece], groups: str = "") -> None:
    """Read what the letter just passed has opened."""
    following = reader.text[reader.at]
    if letter == "(":
        if not groups and not _enables_extglob(reader):
            raise reader.error("unexpected `(`", reader.at - 1)
        pieces += ["(", *read_enclosed(reader, "(", ")", False), ")"]
        if not groups:
            pieces.append(Foreign("(...) after a pattern"))
    elif letter in "<>":
        reader.at += 1
        pieces.append(Substitution(letter, _read_commands(reader), True))
    elif letter == "`":
        pieces.append(Substitution("$", _read_backticks(reader, False), False))
    elif following == "'":
        pieces.append(Quoted(_read_c_string(reader)))
    elif following == '"':
        reader.at += 1
        reader.double_quoted(pieces)
    else:
        _read_dollar(reader, pieces, False)


def read_quoted(reader: Reader, letter: str, pieces: list[Piece], in_quotes: bool) -> None:
    if letter == "`":
        start = reader.at
        pieces.append(Substitution("$", _read_backticks(reader, in_quotes), True))
        if in_quotes and _may_be_braces(reader.text[start : reader.at].partition('"')[2]):
            pieces.append(Foreign("{a,b}"))
    else:
        _read_dollar(reader, pieces, True)


def _enables_extglob(reader: Reader) -> bool:
    return reader.text.find("extglob", 0, min(reader.at, 4096)) >= 0


def _read_dollar(reader: Reader, pieces: list[Piece], quoted: bool) -> None:
    text, at = reader.text, reader.at
    letter = text[at]
    reader.at += 1
    if letter == "(":
        expression = read_arithmetic(reader) if text[at + 1] == "(" else None
        if expression is None:
            pieces.append(Substitution("$", _read_commands(reader), quoted))
        else:
            pieces.append(Arithmetic(expression, quoted))
    elif letter == "{":
        pieces.append(_read_braced(reader, quoted))
    elif letter == "[":
        pieces.append(Arithmetic(read_enclosed(reader, "[", "]", True), quoted))
    elif letter in _SPECIAL or letter in "0123456789":
        pieces.append(Parameter(letter, quoted))
    elif letter in NAME_LETTERS:
        reader.at = end = _name_end(text, at)
        pieces.append(Parameter(text[at:end], quoted, bare=True))
        if text[end] == "[" or (text[end] == ":" and text[end + 1] in _ZSH_MODIFIERS):
            pieces.append(Foreign(text[at - 1 : end + 2].rstrip(END)))
    else:
        reader.at = at
        pieces.append(Quoted("$") if quoted else "$")
        if not quoted and any(not getattr(piece, "quoted", True) for piece in pieces[-8:]):
            pieces.append(Foreign("$name$"))  # bash does not split such a word, against its own rule
        if letter in "=~^+" and text[at + 1] in NAME_LETTERS:
            pieces.append(Foreign(f"${letter}name"))


def _name_end(text: str, at: int, letters: str = NAME_LETTERS) -> int:
    while text[at] in letters:
        at += 1
    return at


def _read_braced(reader: Reader, quoted: bool) -> Parameter:
    text, at = reader.text, reader.at
    parameter = Parameter("", quoted)
    if text[at] in " \t\n|":
        raise reader.error("a command in `${ }`", at - 2)
    if text[at] in "#!" and (text[at + 1] in NAME_LETTERS or (text[at + 1] in _SPECIAL and text[at + 2] == "}")):
        parameter.prefix = text[at]
        at += 1
    if text[at] in _SPECIAL and text[at : at + 2] not in ("$(", "${", "$[", "$'", '$"'):
        end = at + 1
    else:
        end = _name_end(text, at, "0123456789" if text[at].isdigit() else NAME_LETTERS)
    parameter.name = text[at:end]
    reader.at = end
    if text[end] == "[" and parameter.name.isidentifier():
        reader.at += 1
        parameter.index = read_index(reader)
        if any(type(piece) is str and "}" in piece for piece in parameter.index):
            raise reader.error("`}` inside an index", end)
    at = reader.at
    operator = text[at : at + 2] if text[at : at + 2] in _OPERATORS else text[at]
    if parameter.name and (operator in _OPERATORS or (operator == "*" and parameter.prefix == "!")):
        parameter.operator = operator
        reader.at += len(operator)
    elif operator != "}":
        parameter.name = ""
    as_quoted = operator == ":" or (quoted and operator in DEFAULTING)
    parameter.operand = read_enclosed(reader, "", "}", as_quoted)
    if quoted and any(type(piece) is Quoted and _may_be_braces(piece) for piece in parameter.operand):
        raise reader.error("braces in quotes inside a quoted `${ }`", at)
    return parameter


def _may_be_braces(text: str) -> bool:
    """Brace expansion takes an inner `"` for the end of the outer quotes."""
    return "{" in text and ("," in text or ".." in text)


def read_index(reader: Reader) -> list[Piece]:
    return read_enclosed(reader, "[", "]", True)


def read_arithmetic(reader: Reader) -> list[Piece] | None:
    """Read from the second `(` of `((`. None, and nothing is read, when the two do not close together."""
    start = reader.at
    reader.at += 1
    pieces = read_enclosed(reader, "(", ")", True)
    if reader.text[reader.at] == ")":
        reader.at += 1
        return pieces
    if "<<" in reader.text[start : reader.at]:
        raise reader.error("a here-document in a subshell that starts with `((`", start)
    reader.go_back(start)
    return None


def read_enclosed(reader: Reader, opener: str, closer: str, quoted: bool) -> list[Piece]:
    """Read to the matching closer. Where `quoted`, single quotes hide a closer but not an expansion."""
    reader.descend()
    text, start = reader.text, reader.at
    pieces: list[Piece] = []
    depth = 0
    while True:
        stop = reader.in_run.find(1, reader.at)
        if stop > reader.at:
            pieces.append(text[reader.at : stop])
        letter = text[stop]
        reader.at = stop + 1
        if letter == closer and not depth:
            break
        if letter == END:
            raise reader.error(f"missing `{closer}`", start)
        if letter == "\\":
            escaped = reader.escaped()
            pieces.append(Quoted("\\" + escaped if quoted and escaped not in '$`"\\}' else escaped))
        elif letter == '"':  # inside `"${name:-...}"` it ends the outer quotes, as far as backslashes go
            reader.double_quoted(pieces, escapes_all=quoted and closer == "}")
        elif letter == "'" and quoted:
            reader.inner(f"'{reader.single_quoted()}'").double_quoted(pieces, END)
        elif letter == "'":
            pieces.append(Quoted(reader.single_quoted()))
        elif letter == "$" and quoted and text[reader.at] == "'":
            decoded = _read_c_string(reader)
            if any(special in decoded for special in "\\\"'$`{}()[]"):  # bash reads the result as syntax again
                raise reader.error("special characters in `$'...'` inside an expansion", stop)
            pieces.append(Quoted(decoded))
        elif letter in "$`" and quoted and text[reader.at] != '"':
            read_quoted(reader, letter, pieces, False)
        elif letter in "$`" or (letter in "<>" and text[reader.at] == "(" and not quoted):
            read_unquoted(reader, letter, pieces)
        else:
            depth += (letter == opener) - (letter == closer)
            pieces.append(letter)
    reader.depth -= 1
    return merged(pieces)


def _read_commands(reader: Reader) -> Block:
    """The body of `$(`, `<(` or `>(`. Here-documents that were opened outside it wait for a later line."""
    outer = reader.heredocs, reader.substituting
    reader.heredocs, reader.substituting = [], True
    body = reader.block()
    if reader.text[reader.at] != ")":
        raise reader.unexpected(")")
    if reader.heredocs and reader.text.find("\n", reader.at) >= 0:
        raise reader.error("a here-document whose body is outside its substitution")
    reader.at += 1
    reader.heredocs, reader.substituting = outer
    return body


def _closing(reader: Reader, closer: str) -> int:
    """Pass the next closer that has no backslash before it, and return its place."""
    text, start = reader.text, reader.at
    at = start
    while (end := text.find(closer, at)) >= 0:
        run = text[at:end]
        if (len(run) - len(run.rstrip("\\"))) % 2 == 0:
            reader.at = end + 1
            return end
        at = end + 1
    raise reader.error("unclosed backtick" if closer == "`" else "unclosed `$'`", start - 1)


def _read_backticks(reader: Reader, in_quotes: bool) -> Block:
    start = reader.at
    runs = reader.text[start : _closing(reader, "`")].split("\\\\")
    for letter in '$`"' if in_quotes else "$`":
        runs = [run.replace("\\" + letter, letter) for run in runs]
    script = "\\".join(runs)
    inner = reader.inner(script)
    try:
        body = inner.block()
        if inner.text[inner.at] == END:
            return body
    except ShellSyntaxError:
        pass
    # Bash finds this error only when it gets here, as it would in `eval`, and then carries on.
    return Block([Simple([], ["eval", script], [], script, ["eval", script])])


def _read_c_string(reader: Reader) -> str:
    from tool_guard.shell.syntax.escapes import decode

    start = reader.at
    reader.at += 1
    return decode(reader.source(start, _closing(reader, "'") + 1)[1:-1], "string")[0].partition("\0")[0]
