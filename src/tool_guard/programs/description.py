"""Reads a program's data file. docs/programs.md gives the format. A section is parsed when a call first needs it."""

from __future__ import annotations

from tool_guard.core.effects import ON_PATHS
from tool_guard.programs.terms import parse_condition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from tool_guard.programs.terms import Test

    # The name that rules know it by ("" when inert), how it takes a value, and its first spelling.
    Option: TypeAlias = tuple[str, str, str]

# How an option takes a value, by the ending of its spelling. Longer endings come first.
FLAG, ONE, TWO, ATTACHED, LAST = "", "=", "==", "[=]", "=!"
_ENDINGS = (ATTACHED, LAST, TWO, ONE)
# Every cmdlet takes these. They come last, since a cmdlet's own parameter wins an abbreviation.
_COMMON_PARAMETERS = """
    inert  -Verbose/-vb -Debug/-db -ErrorAction/-ea= -WarningAction/-wa= -InformationAction/-infa= -OutBuffer/-ob=
    inert  -ProgressAction/-proga=
    option variable -OutVariable/-ov= -ErrorVariable/-ev= -WarningVariable/-wv= -InformationVariable/-iv=
    option variable -PipelineVariable/-pv=
"""
_NEVER = 1 << 29
_LOOKING = frozenset(
    {"stat", "use", "read", "search", "prints", "chdir", "done", "input", "set", "exists", "pathname", "variables"}
    | {"target", "lookup", "passes", "words"}
)
_IDLE_WITHOUT_VALUES = frozenset([*ON_PATHS, "exec", "code", "script", "chdir", "mode", "setting", "load", "switches"])


class DescriptionError(ValueError):
    pass


class Rule:
    """`[always] [else] action[:marks] term... [if condition] [safer "text"]`. A term is a list of alternatives."""

    __slots__ = ("action", "always", "chained", "condition", "marks", "needs", "optional_marks", "safer", "terms")

    def __init__(self, line: str) -> None:
        words = _words(line)
        self.always = words[0] == "always"
        self.chained = words[self.always] == "else"
        self.action, _, marks = words[self.always + self.chained].partition(":")
        words = words[self.always + self.chained + 1 :]
        self.marks = tuple([mark for mark in marks.split(",") if mark and mark[-1] != "?"])
        self.optional_marks = [mark[:-1] for mark in marks.split(",") if mark[-1:] == "?"]
        self.safer = ""
        if words[-2:-1] == ["safer"]:
            self.safer, words = words[-1][1:], words[:-2]
        words, self.condition = _cut_condition(words)
        self.terms: list[list[str]] = []
        if "or" in words[:1] + words[-1:]:
            raise DescriptionError(f"`or` needs a term on each side in `{line.strip()}`")
        for index, word in enumerate(words):
            if index and words[index - 1] == "or":
                self.terms[-1].append(word)
            elif word != "or":
                self.terms.append([word])
        # Most rules do not apply to a given command, which one look-up of `needs` then shows.
        self.needs = next((names[0] for negated, names, _ in self.condition if not negated and len(names) == 1), "")
        if not self.condition and self.action in _IDLE_WITHOUT_VALUES and self.terms and len(self.terms[0]) == 1:
            first = self.terms[0][0].partition("~")[0]
            if (
                first.isidentifier()
                and first != "stdin"
                and (len(self.terms) == 1 or self.action in ("code", "script"))
            ):
                self.needs = first


class Section:
    """The program itself or one of its subcommands."""

    __slots__ = ("groups", "is_windows", "like", "only_looks", "operands", "options", "options_end", "rules", "styles")

    def __init__(self, body: str, blocks: dict[str, str]) -> None:
        self.options: dict[str, Option] = {}
        self.operands: list[tuple[list[str], list[Test]]] = []
        self.options_end = _NEVER  # how many operands come before the one at which options stop
        self.rules: list[Rule] = []
        self.styles: list[str] = []
        self.groups: list[str] = []
        self.like: list[str] = []
        self._read(body, blocks)
        self.is_windows = "cmdlet" in self.styles or "slash" in self.styles
        if "cmdlet" in self.styles:
            self._read(_COMMON_PARAMETERS, {})
        self.only_looks = all(rule.action in _LOOKING for rule in self.rules)

    def _read(self, body: str, blocks: dict[str, str]) -> None:
        for line in body.split("\n"):
            keyword, *words = line.split() or ["#"]
            if keyword == "inert":
                self._add_options("", words)
            elif keyword[0] == "#" or keyword == "source":
                continue
            elif keyword == "option" and len(words) > 1:
                self._add_options(words[0], words[1:])
            elif keyword == "operands":
                names, condition = _cut_condition(words)
                self.options_end = names.index("!") if "!" in names else _NEVER
                self.operands.append(([name for name in names if name != "!"], condition))
            elif keyword == "style":
                self.styles += words
            elif keyword == "groups":
                self.groups += words
            elif keyword == "like":
                self.like = words
            elif keyword == "include":
                for name in words:
                    if name not in blocks:
                        raise DescriptionError(f"`include {name}` has no `[@{name}]` block")
                    self._read(blocks[name], {other: text for other, text in blocks.items() if other != name})
            elif keyword in ("always", "else") and not set(words) - {"else"}:
                raise DescriptionError(f"`{line.strip()}` names no action")
            else:
                self.rules.append(Rule(line))

    def _add_options(self, name: str, groups: list[str]) -> None:
        options = self.options
        for group in groups:
            ending = FLAG
            for each in _ENDINGS if group[-1] in "=]!" else ():
                if group.endswith(each):
                    group, ending = group.removesuffix(each), each
                    break
            spellings = group.split("/")
            option = (name, ending, spellings[0])
            for spelling in spellings:
                options[spelling] = option


class Description:
    """`headers` pairs each subcommand's words, as written, with the number of its section."""

    __slots__ = ("_blocks", "_bodies", "_sections", "headers", "name", "root")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        first, *rest = ("\n" + text).partition("\nexamples\n")[0].split("\n[")
        self._bodies: list[str] = []
        self._blocks: dict[str, str] = {}
        self.headers: list[tuple[list[str], int]] = []
        for piece in rest:
            header, _, body = piece.partition("]")
            if header[:1] == "@":
                self._blocks[header[1:]] = body
            else:
                for words in header.split(","):
                    self.headers.append((words.split(), len(self._bodies)))
                self._bodies.append(body)
        self._sections: dict[int, Section] = {}
        self.root = Section(first, self._blocks)

    def section(self, number: int) -> Section:
        section = self._sections.get(number)
        if section is None:
            section = self._sections[number] = Section(self._bodies[number], self._blocks)
        return section


def _words(line: str) -> list[str]:
    """Split on spaces. A quoted text is one word, which keeps its opening quote."""
    pieces = line.split('"')
    if len(pieces) % 2 == 0:
        raise DescriptionError(f"a quote is not closed in `{line.strip()}`")
    return [word for index, piece in enumerate(pieces) for word in (['"' + piece] if index % 2 else piece.split())]


def _cut_condition(words: list[str]) -> tuple[list[str], list[Test]]:
    if "if" not in words:
        return words, []
    at = words.index("if")
    return words[:at], parse_condition(words[at + 1 :])
