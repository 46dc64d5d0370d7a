"""Reads a program's data file. docs/programs.md gives the format. A section is parsed when a call first needs it."""

from __future__ import annotations

from tool_guard.core.effects import ON_PATHS
from tool_guard.core.globs import fits_stars
from tool_guard.programs.terms import parse_condition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from tool_guard.programs.terms import Test

    # The name that rules know it by ("" when inert), how it takes a value, and its first spelling.
    Option: TypeAlias = tuple[str, str, str]
    Header: TypeAlias = tuple[list[str], int]  # a subcommand's words as written, and the number of its section

# How an option takes a value, by the ending of its spelling.
FLAG, ONE, TWO, ATTACHED, LAST = "", "=", "==", "[=]", "=!"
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
_IDLE_WITHOUT_VALUES = ON_PATHS | {"exec", "code", "script", "chdir", "mode", "setting", "load", "switches", "clear"}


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
        self.marks = tuple(marks.split(",")) if marks else ()
        self.optional_marks: list[str] = []
        if "?" in marks:
            self.optional_marks = [mark[:-1] for mark in self.marks if mark[-1:] == "?"]
            self.marks = tuple([mark for mark in self.marks if mark[-1:] != "?"])
        self.safer = ""
        if words[-2:-1] == ["safer"]:
            self.safer, words = words[-1][1:], words[:-2]
        words, self.condition = _cut_condition(words)
        self.terms = _alternatives(words, line) if "or" in words else [[word] for word in words]
        self.needs = self._needed_name()

    def _needed_name(self) -> str:
        """Most rules do not apply to a given command, which one look-up of this name then shows."""
        for negated, names, _ in self.condition:
            if not negated and len(names) == 1:
                return names[0]
        terms = self.terms[:1] if self.action in ("code", "script") else self.terms
        if self.condition or self.action not in _IDLE_WITHOUT_VALUES or len(terms) != 1 or len(terms[0]) != 1:
            return ""
        name = terms[0][0].partition("~")[0]
        return name if name.isidentifier() and name != "stdin" else ""


class Section:
    """The program itself or one of its subcommands."""

    __slots__ = ("groups", "is_windows", "like", "operands", "options", "options_end", "rules", "styles")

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

    @property
    def only_looks(self) -> bool:
        return all(rule.action in _LOOKING for rule in self.rules)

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
            spelled = group.rstrip("[=]!")
            spellings = spelled.split("/")
            option = (name, group[len(spelled) :], spellings[0])
            for spelling in spellings:
                options[spelling] = option


class Description:
    """`top` is the program before any subcommand, and `root` its section."""

    __slots__ = ("_blocks", "_parts", "_sections", "has_subcommands", "name", "root", "top")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        first, *rest = ("\n" + text.partition("\nexamples\n")[0]).split("\n[")
        parts = [piece.partition("]") for piece in rest]
        self._blocks = {title[1:]: body for title, _, body in parts if title[:1] == "@"}
        self._parts = [part for part in parts if part[0][:1] != "@"]
        self._sections: dict[int, Section] = {}
        self.has_subcommands = bool(self._parts)
        self.root = Section(first, self._blocks)
        self.top = Subcommand(self)

    def headers(self, word: str = "") -> list[Header]:
        """All of them, or those that the word may occur in."""
        numbers = [number for number, (title, _, _) in enumerate(self._parts) if word in title or "*" in title]
        return [(words, number) for number in numbers for words in self.forms(number)]

    def forms(self, number: int) -> list[list[str]]:
        return [form.split() for form in self._parts[number][0].split(",")]

    def section(self, number: int) -> Section:
        section = self._sections.get(number)
        if section is None:
            section = self._sections[number] = Section(self._parts[number][2], self._blocks)
        return section


class Subcommand:
    """Where some `words` after the program's name lead, with what is inherited on the way.

    `sections` runs from the program to the deepest section that the words complete, whose header is `header`.
    `forms` has every form of that header, and `goes_on` says that a further word may lead deeper.
    """

    def __init__(self, description: Description) -> None:
        root = description.root
        self._description = description
        self._deeper: list[Header] = []
        self._next: dict[str, Subcommand] = {}
        self.goes_on = description.has_subcommands
        self.words: list[str] = []
        self.header: list[str] = []
        self.forms: list[list[str]] = []
        self.sections, self.options, self.styles, self.rules = [root], root.options, root.styles, root.rules

    def after(self, word: str) -> Subcommand | None:
        if word in self._next:
            return self._next[word]
        depth = len(self.words)
        headers = self._deeper if depth else self._description.headers(word)
        fitting = [(words, number) for words, number in headers if words and _spelled(word, words[depth])]
        if not fitting:
            return None
        found = self._entered(_spelled(word, fitting[0][0][depth]), fitting)
        if any(word in words[depth].replace("|", "/").split("/") for words, _ in fitting):  # no end of words fit a `*`
            self._next[word] = found
        return found

    def _entered(self, word: str, headers: list[Header]) -> Subcommand:
        new = Subcommand(self._description)
        new.words = [*self.words, word]
        new._deeper = [header for header in headers if len(header[0]) > len(new.words)]
        new.goes_on = bool(new._deeper)
        new.header, new.forms, new.sections = self.header, self.forms, self.sections
        new.options, new.styles, new.rules = self.options, self.styles, self.rules
        for words, number in headers:
            if len(words) == len(new.words):
                section = self._description.section(number)
                new.header, new.forms = words, self._description.forms(number)
                new.sections = [*self.sections, section]
                new.options, new.styles = self.options | section.options, self.styles + section.styles
                new.rules = [rule for rule in self.rules if rule.always] + section.rules
                break
        return new


def _spelled(word: str, choices: str) -> str:
    """The word's first spelling among `list/ls|show|get-*`, or "" when it is none of them."""
    for choice in choices.split("|") if word in choices or "*" in choices else ():
        spellings = choice.split("/")
        if word in spellings:
            return spellings[0]
        if "*" in choice and fits_stars(choice, word):
            return word
    return ""


def _alternatives(words: list[str], line: str) -> list[list[str]]:
    if "or" in (words[0], words[-1]):
        raise DescriptionError(f"`or` needs a term on each side in `{line.strip()}`")
    terms: list[list[str]] = []
    for index, word in enumerate(words):
        if index and words[index - 1] == "or":
            terms[-1].append(word)
        elif word != "or":
            terms.append([word])
    return terms


def _words(line: str) -> list[str]:
    """Split on spaces. A quoted text is one word, which keeps its opening quote."""
    if '"' not in line:
        return line.split()
    pieces = line.split('"')
    if len(pieces) % 2 == 0:
        raise DescriptionError(f"a quote is not closed in `{line.strip()}`")
    return [word for index, piece in enumerate(pieces) for word in (['"' + piece] if index % 2 else piece.split())]


def _cut_condition(words: list[str]) -> tuple[list[str], list[Test]]:
    if "if" not in words:
        return words, []
    at = words.index("if")
    return words[:at], parse_condition(words[at + 1 :])
