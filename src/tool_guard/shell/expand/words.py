"""Turns words into arguments: braces, tildes, expansions, splitting and globs, in bash's order."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.limits import MAX_COMMAND, LimitError
from tool_guard.core.system import WINDOWS
from tool_guard.core.text import (
    BELOW,
    FETCHED,
    JOB,
    NUMBER,
    UNKNOWN,
    Origin,
    Several,
    Split,
    file_behind,
    gap_of,
    has_wildcard,
    is_all_gap,
    is_known,
    origins_in,
    without_origins,
)
from tool_guard.shell.expand.runs import (
    BLANKS,
    BREAK,
    EXPANDED,
    NOTHING,
    QUOTED,
    TYPED,
    expand_text,
    joined,
    pattern_of,
    split_keeping,
)
from tool_guard.shell.expand.variables import is_inherited, separators_of, text_of
from tool_guard.shell.syntax.parser import Parser
from tool_guard.shell.syntax.tree import DEFAULTING, Arithmetic, Foreign, Parameter, Quoted, ShellSyntaxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.shell.process import Run, Shell
    from tool_guard.shell.syntax.tree import AnyWord, Expansion, Piece, Substitution, Word


_TILDE_VARIABLES = {"": "HOME", "+": "PWD", "-": "OLDPWD", "0": "PWD", "+0": "PWD"}


def expand_word(shell: Shell, word: AnyWord, in_array: bool = False) -> list[str]:
    """The arguments, or the elements of an array, that a word becomes."""
    if isinstance(word, str):
        return [word]
    spellings = [word.pieces]
    if has_braces(word):
        from tool_guard.shell.expand.braces import expand_braces

        spellings = expand_braces(shell, word.pieces)
    arguments: list[str] = []
    for pieces in spellings:
        assigns = len(spellings) == 1 and not in_array and _is_assignment(pieces)
        for field in _fields(shell, runs_of(shell, pieces, assigns=assigns)):
            arguments += _arguments(shell, field)
    shell.budget.spend(len(arguments) // 2)
    if len(word.pieces) > 1 and not all(map(is_known, arguments)):  # with the variable unset, `$dir/*` is `/*`
        names = [getattr(piece, "name", "") for piece in word.pieces]
        shell.maybe_unset += [name for name in names if is_inherited(shell, name)]
    return arguments


def has_braces(word: Word) -> bool:
    return any(type(piece) is str and "{" in piece for piece in word.pieces)


def expand_value(shell: Shell, word: AnyWord) -> str:
    """The value of an assignment, a here-string or a word that is neither split nor matched against files."""
    return word if isinstance(word, str) else joined(runs_of(shell, word.pieces, assigns=True, value=True))


def expand_again(shell: Shell, text: str) -> str:
    from tool_guard.shell.syntax.redirects import quoted_text

    shell.budget.spend(1 + len(text) // 16)
    try:
        word = quoted_text(Parser(""), text.replace("\0", ""))
    except ShellSyntaxError:
        shell.note(Kind.OPAQUE, "code in a string that cannot be worked out")
        return gap_of(text)
    with shell.budget:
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
                runs += _expand_tildes(shell, piece, index == 0, index == len(pieces) - 1, assigns, value)
            else:
                runs.append((piece, TYPED))
        elif isinstance(piece, Foreign):
            shell.note(Kind.UNKNOWN, f"`{piece.syntax}`, which shells read in different ways")
        else:
            if isinstance(piece, Parameter) and _may_leave_temp(shell, piece, pieces[index + 1 : index + 2]):
                shell.maybe_unset.append(piece.name)
            added = _substitute(shell, piece, quoted or piece.quoted)
            length = sum([len(text) for text, _ in added])
            shell.budget.spend(1 + length // 256 + len(added) // 8)
            size += length
            if size > MAX_COMMAND:
                raise LimitError(f"a word expands to more than the limit of {MAX_COMMAND:,} characters")
            runs += added
    return runs


def _may_leave_temp(shell: Shell, piece: Parameter, following: Sequence[Piece]) -> bool:
    """Linux leaves `TMPDIR` unset, so that `cd $TMPDIR` goes home, and `$TMPDIR/*` is `/*`.

    A host's sandbox sets it for the shell alone, so a name that `/` lacks is taken to lie in the temp folder.
    """
    if piece.name != "TMPDIR" or piece.operator in DEFAULTING or WINDOWS:
        return False
    if piece.name in shell.state.variables or shell.world.environ.get(piece.name):
        return False
    rest = following[0] if following and isinstance(following[0], str) else ""
    name = rest.lstrip("/").partition("/")[0]
    return rest[:1] != "/" or has_wildcard(name) or "{" in name or shell.world.disk.exists(f"/{name}")


def _fields(shell: Shell, runs: list[Run]) -> list[list[Run]]:
    if all(kind < EXPANDED for _, kind in runs):
        return [runs] if runs else []
    separators = separators_of(shell)
    fields: list[list[Run]] = []
    field: list[Run] = []
    after_blank = False
    for text, kind in runs:
        if kind == EXPANDED and not is_known(separators) and text:
            field.append((gap_of(text), kind))
        elif kind == EXPANDED and any(letter in text for letter in separators):
            shell.budget.spend(len(text) // 8)
            for token in split_keeping(text, separators):
                if token not in separators or len(token) > 1:
                    field.append((token, kind))
                    continue
                blank = token in BLANKS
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
    if field and ("", NOTHING) in runs and is_all_gap(joined(field)):
        field = [(gap_of(joined(field)), EXPANDED)]  # whether an empty word is left depends on where the quotes are
    return [*fields, field] if field else fields


def _arguments(shell: Shell, field: list[Run]) -> list[str]:
    argument = joined(field)
    if not is_known(argument):
        unquoted = "".join([text for text, kind in field if kind == EXPANDED and text != JOB]).replace(NUMBER, "")
        if UNKNOWN in unquoted or FETCHED in unquoted or any(type(text) is Split for text, _ in field):
            return [Split(argument)]
        if BELOW in argument:
            return [Several(argument) if BELOW in unquoted else argument]
    if "noglob" not in shell.state.options:
        unquoted = "".join([text for text, kind in field if kind != QUOTED])
        if "*" in unquoted or "?" in unquoted or ("[" in unquoted and "]" in unquoted) or "(" in unquoted:
            from tool_guard.shell.expand.globs import expand_glob

            return expand_glob(shell, pattern_of(field), argument)
    return [argument]


def expand_as_words(shell: Shell, text: str) -> list[str]:
    """Expand a string that bash reads as words a second time, such as the target of `>&`."""
    if not is_known(text):
        shell.note_code(text, Kind.UNKNOWN, "words that cannot be worked out are expanded again")
    shell.budget.spend(1 + len(text) // 16)
    parser = Parser(text.replace("\0", ""))
    words = []
    try:
        while (letter := parser.skip_blanks()) != "\0":
            if letter in "\n;&|()" or (letter in "<>" and parser.text[parser.at + 1] != "("):
                parser.at += 1
            else:
                words.append(parser.word())
    except ShellSyntaxError:
        shell.note(Kind.OPAQUE, "code in a string that cannot be worked out")
    with shell.budget:
        return [argument for word in words for argument in expand_word(shell, word)]


def _substitute(shell: Shell, piece: Expansion, quoted: bool) -> list[Run]:
    kind = QUOTED if quoted else EXPANDED
    if isinstance(piece, Parameter):
        if not (piece.operator or piece.prefix) and piece.index is None and piece.name.isidentifier():
            return [(text_of(shell, piece.name) or "", kind)]
        from tool_guard.shell.expand.parameters import expand_parameter

        with shell.budget:
            return expand_parameter(shell, piece, quoted)
    if isinstance(piece, Arithmetic):
        with shell.budget:
            return [(shell.calculate(expand_text(shell, piece.pieces)), kind)]
    if piece.kind == "$":
        return [(_printed(shell, piece), kind)]
    if piece.kind == "<":
        return [(shell.world.open_pipe(_captured(shell, piece)), QUOTED)]
    pipe = shell.world.open_pipe(UNKNOWN)
    shell.readers.append((piece.body, shell.state, pipe))
    return [(pipe, QUOTED)]


def _captured(shell: Shell, piece: Substitution) -> str:
    trace = shell.trace
    commands, effects = len(trace.commands), len(trace.effects)
    text = shell.capture(piece.body, [shell.state])[0]
    if not any(each.kind is Kind.READ for each in trace.effects[effects:]):
        return text
    from tool_guard.shell.expand.filters import substituted

    return substituted(shell, piece.body, text, commands, effects)


def _printed(shell: Shell, piece: Substitution) -> str:
    text = _captured(shell, piece)
    folder = dict(origins_in(text)).get(Origin.BRANCH)
    if folder and without_origins(text) == UNKNOWN and not shell.loops and shell.world.disk.is_folder(folder):
        repository = shell.world.repository(shell.world.resolve(folder))
        return (repository.branch().removeprefix("refs/heads/") if repository else "") or UNKNOWN
    path = file_behind(text)
    return gap_of(text, shell.world.written(path, "/") or "") if path else text.replace("\0", "").rstrip("\n")


def _expand_tildes(shell: Shell, text: str, first: bool, last: bool, assigns: bool, value: bool) -> list[Run]:
    """Expand in a piece of unquoted text, which may be the `first` or `last` of its word."""
    runs: list[Run] = []
    if first and assigns and not value:
        name, equals, text = text.partition("=")
        runs.append((name + equals, TYPED))
    entries = text.split(":") if assigns else [text]
    shell.budget.spend(len(entries))
    for index, entry in enumerate(entries):
        if index:
            runs.append((":", TYPED))
        if entry[:1] == "~" and (index or first) and ("/" in entry or last or index < len(entries) - 1):
            user = entry[1:].partition("/")[0].partition(":")[0]
            home = _home(shell, user)
            if home is not None:
                runs.append((home, QUOTED))
                entry = entry[1 + len(user) :]
        runs.append((entry, TYPED))
    return runs


def _home(shell: Shell, user: str) -> str | None:
    if user in _TILDE_VARIABLES:
        folder = text_of(shell, _TILDE_VARIABLES[user])
        return folder if folder is not None else None if user else shell.world.home
    if user.lstrip("+-").isdigit():
        return UNKNOWN
    if shell.trace.remote:
        return "/root" if user == "root" else f"/home/{user}"
    if WINDOWS:
        return f"{shell.world.home.rpartition('/')[0]}/{user}"
    import pwd

    shell.budget.spend(20)
    try:
        return pwd.getpwnam(user).pw_dir
    except (KeyError, ValueError):
        return None
