"""Turns words into arguments: braces, tildes, expansions, splitting and globs, in bash's order."""

from __future__ import annotations

from tool_guard.model import BELOW, FETCHED, MAX_COMMAND, UNKNOWN, LimitError, is_known
from tool_guard.shell.state import gap_of
from tool_guard.shell.syntax import Foreign, Quoted, ShellSyntaxError
from tool_guard.shell.values import NUMBER, is_inherited, text_of
from tool_guard.trace import Several, Split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.shell.flow import Shell
    from tool_guard.shell.syntax import AnyWord, Piece, Word

    Run = tuple[str, int]  # text, and one of the kinds below

# BREAK parts the items of `$@`, and its text joins them in a single value. NOTHING is a `"$@"` with no items.
QUOTED, TYPED, EXPANDED, BREAK, NOTHING = range(5)
_BLANKS = " \t\n"


def expand_word(shell: Shell, word: AnyWord, in_array: bool = False) -> list[str]:
    """The arguments, or the elements of an array, that a word becomes."""
    if isinstance(word, str):
        return [word]
    spellings = [word.pieces]
    if has_braces(word):
        from tool_guard.shell.braces import expand_braces

        spellings = expand_braces(shell, word.pieces)
    arguments: list[str] = []
    for pieces in spellings:
        assigns = len(spellings) == 1 and not in_array and _is_assignment(pieces)
        for field in _fields(shell, runs_of(shell, pieces, assigns=assigns)):
            arguments += _arguments(shell, field)
    shell.trace.step(len(arguments) // 2)
    if len(word.pieces) > 1 and not all(map(is_known, arguments)):  # with the variable unset, `$dir/*` is `/*`
        names = [getattr(piece, "name", "") for piece in word.pieces]
        shell.maybe_unset += [name for name in names if name.isidentifier() and is_inherited(shell, name)]
    return arguments


def has_braces(word: Word) -> bool:
    return any(type(piece) is str and "{" in piece for piece in word.pieces)


def expand_value(shell: Shell, word: AnyWord) -> str:
    """The value of an assignment, a here-string or a word that is neither split nor matched against files."""
    return word if isinstance(word, str) else _text(runs_of(shell, word.pieces, assigns=True, value=True))


def expand_text(shell: Shell, pieces: Sequence[Piece]) -> str:
    """As in double quotes."""
    return _text(runs_of(shell, pieces, quoted=True))


def expand_pattern(shell: Shell, pieces: Sequence[Piece]) -> str:
    return pattern_of(runs_of(shell, pieces))


def expand_again(shell: Shell, text: str) -> str:
    """Expand a string that bash reads as code a second time, such as an index or a prompt."""
    from tool_guard.shell.parse_redirect import quoted_text
    from tool_guard.shell.parser import Parser

    shell.trace.step(1 + len(text) // 16)
    try:
        word = quoted_text(Parser(""), text.replace("\0", ""))
    except ShellSyntaxError:
        shell.note("opaque", "code in a string that cannot be worked out")
        return gap_of(text)
    with shell.trace:
        return text if word is text else expand_value(shell, word)


def _is_assignment(pieces: Sequence[Piece]) -> bool:
    first = pieces[0] if pieces else ""
    return type(first) is str and "=" in first and first.partition("=")[0].removesuffix("+").isidentifier()


def runs_of(
    shell: Shell, pieces: Sequence[Piece], quoted: bool = False, assigns: bool = False, value: bool = False
) -> list[Run]:
    """Expand each piece. In a word that `assigns`, a tilde also counts after `:` and before the `value`."""
    runs: list[Run] = []
    size = 0
    for index, piece in enumerate(pieces):
        if type(piece) is Quoted or (quoted and type(piece) is str):
            runs.append((str(piece), QUOTED))
        elif isinstance(piece, str):
            if "~" in piece:
                from tool_guard.shell.tilde import expand_tildes

                runs += expand_tildes(shell, piece, index == 0, index == len(pieces) - 1, assigns, value)
            else:
                runs.append((piece, TYPED))
        elif isinstance(piece, Foreign):
            shell.note("unknown", f"`{piece.syntax}`, which shells read in different ways")
        else:
            from tool_guard.shell.substitute import substitute

            added = substitute(shell, piece, quoted or piece.quoted)
            length = sum([len(text) for text, _ in added])
            shell.trace.step(1 + length // 256 + len(added) // 8)
            size += length
            if size > MAX_COMMAND:
                raise LimitError(f"a word expands to more than the limit of {MAX_COMMAND:,} characters")
            runs += added
    return runs


def _text(runs: list[Run]) -> str:
    """Text from a single expansion keeps its type, which says more about it."""
    texts = [text for text, _ in runs if text]
    return texts[0] if len(texts) == 1 else "".join(texts)


def pattern_of(runs: list[Run]) -> str:
    """A pattern, with a backslash before each special character that was quoted."""
    texts = []
    for text, kind in runs:
        if kind == QUOTED:
            for letter in "\\*?[]()!^-&":
                text = text.replace(letter, "\\" + letter)
        texts.append(text)
    return "".join(texts)


def _fields(shell: Shell, runs: list[Run]) -> list[list[Run]]:
    if all(kind < EXPANDED for _, kind in runs):
        return [runs] if runs else []
    separators = text_of(shell, "IFS")
    separators = _BLANKS if separators is None else separators
    fields: list[list[Run]] = []
    field: list[Run] = []
    after_blank = False
    for text, kind in runs:
        if kind == EXPANDED and not is_known(separators) and text:
            field.append((gap_of(text), kind))
        elif kind == EXPANDED and any(letter in text for letter in separators):
            shell.trace.step(len(text) // 8)
            for token in split_keeping(text, separators):
                if token not in separators or len(token) > 1:
                    field.append((token, kind))
                    continue
                blank = token in _BLANKS
                if field or not (blank or after_blank):
                    fields.append(field or [("", QUOTED)])
                after_blank = blank and (bool(field) or after_blank)
                field = []
        elif kind == BREAK:
            if field:
                fields.append(field)
            field, after_blank = [], False
        elif text or kind == QUOTED:
            field.append((text, kind))
    if field and ("", NOTHING) in runs and not _text(field).strip(UNKNOWN + FETCHED):
        field = [(gap_of(_text(field)), EXPANDED)]  # whether an empty word is left depends on where the quotes are
    return [*fields, field] if field else fields


def split_keeping(text: str, separators: str) -> list[str]:
    """The separators one by one, and the text between them."""
    marked = text.translate({ord(letter): f"\0{letter}\0" for letter in separators})
    return [token for token in marked.split("\0") if token]


def _arguments(shell: Shell, field: list[Run]) -> list[str]:
    argument = _text(field)
    if not is_known(argument):
        loose = "".join([text for text, kind in field if kind == EXPANDED and text is not NUMBER])
        if UNKNOWN in loose or FETCHED in loose or any(type(text) is Split for text, _ in field):
            return [Split(argument)]
        if BELOW in argument:
            return [Several(argument) if BELOW in loose else argument]
    if "noglob" not in shell.state.options:
        unquoted = "".join([text for text, kind in field if kind != QUOTED])
        if "*" in unquoted or "?" in unquoted or ("[" in unquoted and "]" in unquoted) or "(" in unquoted:
            from tool_guard.shell.globs import expand_glob

            return expand_glob(shell, pattern_of(field), argument)
    return [argument]


def expand_as_words(shell: Shell, text: str) -> list[str]:
    """Expand a string that bash reads as words a second time, such as the target of `>&`."""
    from tool_guard.shell.parser import Parser

    if not is_known(text):
        shell.note_code(text, "unknown", "words that cannot be worked out are expanded again")
    shell.trace.step(1 + len(text) // 16)
    parser = Parser(text.replace("\0", ""))
    words = []
    try:
        while (letter := parser.skip_blanks()) != "\0":
            if letter in "\n;&|()" or (letter in "<>" and parser.text[parser.at + 1] != "("):
                parser.at += 1
            else:
                words.append(parser.word())
    except ShellSyntaxError:
        shell.note("opaque", "code in a string that cannot be worked out")
    with shell.trace:
        return [argument for word in words for argument in expand_word(shell, word)]
