"""awk programs, as gawk, mawk and BSD awk read them: redirections, pipes, `system` and `getline`."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Mark
from tool_guard.core.text import NAME_LETTERS, UNKNOWN, is_known
from tool_guard.core.trace import Command
from tool_guard.languages.scanning import line_end, regex_end, skip, unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tool_guard.core.trace import Trace

# A program with none of these can only print.
_WAYS_OUT = ("system", "getline", "|", ">", "@", "ARGV", "SYMTAB", "extension", "\\\n", "\\\r")
_PAIRS = ("||", "&&", "|&", ">>", ">=", "<=", "==", "!=", "++", "--")
_BEFORE_VALUE = ("print", "printf", "return", "else", "do", "case", "in", "exit")
_BEFORE_CONDITION = ("if", "while", "for")
_CONTINUES_LINE = (",", "&&", "||", "?", ":", "\n")
_HARMLESS_LIBRARIES = ("time", "ordchr", "fnmatch", "join")
_LONGEST_EXPRESSION = 64


def analyse(text: str, command: Command, trace: Trace) -> None:
    is_whole = is_known(text)
    if "ENVIRON" in text:
        from tool_guard.secrets.environment import printed_variables

        uses = [use.lstrip(" ").removeprefix('["').partition('"]') for use in text.split("ENVIRON")[1:]]
        names = [name if closed and name.isidentifier() else UNKNOWN for name, closed, _ in uses]
        trace.printed.append(printed_variables(trace.world, command.env, names))
    if any(way in text for way in _WAYS_OUT):
        found: dict[tuple[str, str, str], None] = {}
        is_readable = False
        # The awks differ on `length /x/` and `n++ /x/`, so that such a program is read both ways.
        for prefers_regex in (False, True):
            reader = _Reader(text, prefers_regex)
            is_readable = reader.read() or is_readable
            found |= dict.fromkeys(_Program(reader.tokens, command, trace).effects())
            if not reader.is_ambiguous:
                break
        is_whole = is_whole and is_readable
        for kind, target, stdin in found:
            _record(kind, target, stdin, command, trace)
    if not is_whole:
        trace.add(Kind.UNKNOWN, "an awk program that cannot be read in full")


def _record(kind: str, target: str, stdin: str, command: Command, trace: Trace) -> None:
    trace.budget.spend()
    if kind == "shell":
        trace.code("sh", target, Command(["sh"], command.cwd, command.env, stdin or command.stdin))
    elif kind not in ("read", "write", "append"):
        trace.add(Kind(kind), target)
    elif target.startswith("/inet"):  # gawk's /inet/protocol/port/host/port
        trace.add(Kind.SEND, [*target.split("/"), UNKNOWN, UNKNOWN, UNKNOWN][4] if is_known(target) else UNKNOWN)
    elif target != "-" and kind == "append":
        trace.touch(Kind.WRITE, target, command.cwd, (Mark.APPEND,))
    elif target != "-":
        trace.touch(Kind(kind), target, command.cwd)


class _Reader:
    """Splits the program into tokens. A string keeps its opening quote, and a regex becomes the token `/…/`."""

    __slots__ = ("is_ambiguous", "prefers_regex", "text", "tokens")

    def __init__(self, text: str, prefers_regex: bool) -> None:
        self.text = text
        self.prefers_regex = prefers_regex
        self.is_ambiguous = False
        self.tokens: list[str] = []

    def read(self) -> bool:
        try:
            self._read()
        except ValueError:
            return False
        return True

    def _read(self) -> None:
        text, tokens, at = self.text, self.tokens, 0
        conditions: list[bool] = []
        after_condition = False
        while (at := skip(text, at, " \t\r\f\v")) < len(text):
            letter, last = text[at], tokens[-1] if tokens else "\n"
            end = at + 1
            if letter == "#":
                at = line_end(text, at)
                continue
            if letter == "\\" and text.startswith("\n", after := skip(text, end, " \t\r")):
                at = after + 1
                continue
            if letter == '"':
                end = regex_end(text, end, '"', False)
                token = '"' + unescaped(text[at + 1 : end - 1])
            elif letter == "/" and (after_condition or self._starts_regex(last)):
                end, token = regex_end(text, end, "/", bracket_escapes=True), "/…/"
            else:
                if letter in "0123456789":  # `1system("x")` is two tokens
                    end = skip(text, at, "0123456789.")
                elif letter in NAME_LETTERS:
                    end = skip(text, at, NAME_LETTERS)
                token = text[at : end + text.startswith(_PAIRS, at)]
                end = at + len(token)
            if token == "(":
                conditions.append(last in _BEFORE_CONDITION)
            after_condition = token == ")" and bool(conditions) and conditions.pop()
            if token != "\n" or last not in _CONTINUES_LINE:
                tokens.append(token)
            at = end

    def _starts_regex(self, last: str) -> bool:
        if last in ("++", "--", "length", "getline"):
            self.is_ambiguous = True
            return self.prefers_regex
        return last in _BEFORE_VALUE or not _ends_value(last)


def _ends_value(token: str) -> bool:
    return token[0] in NAME_LETTERS or token[0] in '")]' or token == "/…/" or not token.isascii()


class _Program:
    __slots__ = ("constants", "home", "is_uncertain", "tokens")

    def __init__(self, tokens: Sequence[str], command: Command, trace: Trace) -> None:
        """`name=value` among the arguments is what `-v` gave."""
        self.tokens = ["\n", *tokens, "\n", "\n", "\n"]
        self.constants = dict(unescaped(word).split("=", 1) for word in command.argv if "=" in word)
        self.home = trace.world.home
        self.is_uncertain = False  # a name was assigned twice, or on a condition

    def effects(self) -> Iterator[tuple[str, str, str]]:
        """Each is a kind, a target and, for a command, its input."""
        tokens = self.tokens
        depth = 0
        printing: tuple[int, int] | None = None  # where the `print` is, and its depth
        getlines: set[int] = set()  # the depths at which a `<` would now name a file
        for at, token in enumerate(tokens):
            if token in ("(", "["):
                depth += 1
            elif token in (")", "]"):
                getlines.discard(depth)
                depth -= 1
            elif token in ("\n", ";", "{", "}"):
                printing = None
                getlines.clear()
            elif token in ("print", "printf"):
                printing = at, depth
            elif token == "getline" and tokens[at - 1] not in ("|", "|&"):
                getlines.add(depth)
            elif token == "<" and depth in getlines:
                yield from self._each("read", at + 1, 1)
            elif token in (">", ">>") and printing and printing[1] == depth:
                yield from self._each("write" if token == ">" else "append", at + 1, 1)
            elif token in ("|", "|&"):
                if tokens[at + 1] == "getline":
                    yield from self._each("shell", at - 1, -1)
                else:
                    printed = self._text(printing[0] + 1, 1, {}) if printing else UNKNOWN
                    yield from self._each("shell", at + 1, 1, printed + "\n")
            elif token == "system":
                yield from self._each("shell", at + 2, 1)
            elif token == "=" and tokens[at - 1][0] in NAME_LETTERS:
                name = tokens[at - 1]
                if name in self.constants or tokens[at - 2] not in ("{", ";", "\n"):
                    self.is_uncertain = True
                self.constants[name] = self._text(at + 1, 1, {})
            elif token in ("@", "ARGV", "SYMTAB", "extension"):
                yield from self._indirect(at)

    def _each(self, kind: str, at: int, direction: int, stdin: str = "") -> Iterator[tuple[str, str, str]]:
        """A variable may hold what was last assigned to it, or anything else."""
        likely, any_text = self._text(at, direction, self.constants), self._text(at, direction, {})
        kind = "write" if likely.startswith("/inet") else kind
        yield kind, likely, stdin
        if kind == "shell" and likely != any_text and not self.is_uncertain:  # as in `cmd = "date"; cmd | getline`
            yield "unknown", "a command that awk keeps in a variable", ""
        else:
            yield kind, any_text, stdin

    def _text(self, at: int, direction: int, known: dict[str, str]) -> str:
        """The concatenation that starts (or, going backwards, ends) at a token."""
        pieces: list[str] = []
        opener, closer = ("(", ")")[::direction]
        depth = subscripts = 0
        for position in range(at, at + direction * _LONGEST_EXPRESSION, direction):
            token = self.tokens[position]
            if subscripts or token == "[]"[direction < 0]:
                subscripts += ((token == "[") - (token == "]")) * direction
                if token in ("\n", "}"):
                    break
                continue
            if token == "ENVIRON" and self.tokens[position + 2] == '"HOME':
                token = '"' + self.home
            if token in ("\n", ";", "{", "}") or (not depth and token in (closer, "|", "|&", ">", "<", "&&", "||")):
                if token in (">", "<", "&&", "||") and self.tokens[at - 1] in (">", ">>"):
                    return UNKNOWN  # mawk takes the result of the comparison as the name
                break
            depth += (token == opener) - (token == closer)
            if token in ("?", ",", "==", "!=", ">=", "<=", "~", "in") or (
                token == "(" and _ends_value(self.tokens[position - 1]) and direction > 0
            ):
                return self._formatted(at) if not pieces[1:] else UNKNOWN
            if token[0] == '"' or token not in "()":
                pieces.append(token[1:] if token[0] == '"' else known.get(token, UNKNOWN))
        else:
            pieces.append(UNKNOWN)
        text = "".join(pieces[::direction])
        return text.replace(UNKNOWN * 2, UNKNOWN) if pieces else UNKNOWN

    def _formatted(self, at: int) -> str:
        """The format of `printf` or `sprintf`, with a gap for each field."""
        at += 2 * (self.tokens[at] == "sprintf")
        if self.tokens[at][0] != '"' or self.tokens[at + 1] != ",":
            return UNKNOWN
        first, *fields = self.tokens[at][1:].split("%")
        return UNKNOWN.join([first, *[field.lstrip("-.0123456789")[1:] for field in fields]]) + UNKNOWN * (not fields)

    def _indirect(self, at: int) -> Iterator[tuple[str, str, str]]:
        token, following = self.tokens[at], self.tokens[at + 1 : at + 6]
        if token == "ARGV":
            is_element = following[0] == "[" and following[2:3] == ["]"]
            if is_element and following[3:4] == ["="]:
                yield from (effect for effect in self._each("read", at + 5, 1) if effect[1])
            elif (
                not is_element or self.tokens[at - 1] == "getline" or "sub" in "".join(self.tokens[max(at - 6, 0) : at])
            ):
                yield "read", UNKNOWN, ""
        elif token == "SYMTAB":
            yield "unknown", "awk's SYMTAB", ""
        elif following[0] in ("load", "include"):
            if following[1][1:] not in _HARMLESS_LIBRARIES:
                yield "unknown", f"awk's @{following[0]} {following[1][1:]}", ""
        elif following[0] not in ("/…/", "namespace") and (token == "@" or following[0] == "("):
            yield "opaque", "awk calls a function that is picked as it runs", ""
