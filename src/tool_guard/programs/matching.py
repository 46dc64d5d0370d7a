"""Matches a `commands` rule by meaning: the rule and the command go through the same option parser."""

from __future__ import annotations

from tool_guard.core.globs import fits_stars
from tool_guard.core.text import UNKNOWN, is_known
from tool_guard.programs.catalog import SYSTEM_FOLDERS, find, plain_name
from tool_guard.programs.description import Description
from tool_guard.programs.options import Invocation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_STARTING = ("exec", "code", "script", "setting")
_UNDESCRIBED = Description("", "operands words...")


def program_name(typed: str) -> str:
    """`pip` for `/usr/bin/pip3`."""
    name = plain_name(typed.rpartition("/")[2]).lower()
    if name[-1:].isdigit() and (description := find(name)):
        return description.name
    return name


def outline(argv: Sequence[str]) -> list[str]:
    """The program and its subcommands."""
    return [argv[0], *read(argv).values.get("subcommand", ())]


def read(argv: Sequence[str]) -> Invocation:
    description = find(argv[0].rpartition("/")[2]) or _UNDESCRIBED
    if description.root.like:
        return read([*description.root.like, *argv[1:]])
    return Invocation(description, argv[1:])


def _words(invocation: Invocation) -> list[str]:
    """Subcommands and operands. `docker container rm` is spelled as `docker rm`, the first form in its header."""
    words, subcommand = invocation.words, invocation.subcommand
    if subcommand.forms and (first := subcommand.forms[0]) != subcommand.header:
        spelled = [choice.partition("/")[0] for choice in first]
        words = [*spelled[:-1], words[-1]] if "|" in first[-1] or "*" in first[-1] else spelled
    return [*invocation.values.get("group", ()), *words, *invocation.operands]


class CommandPattern:
    """A program, its subcommands and first operands, and options that must be present. `*` in a word is any text."""

    __slots__ = ("_argv", "_reading", "program")

    def __init__(self, run: str) -> None:
        if "'" in run or '"' in run or "\\" in run:
            import shlex

            self._argv = shlex.split(run)
        else:
            self._argv = run.split()
        if not self._argv or not self._argv[0] or self._argv[0][0] == "-" or "=" in self._argv[0]:
            raise ValueError("it must start with a program's name")
        if "*" in self._argv[0]:
            raise ValueError("a program's name cannot hold `*`")
        if not {"&&", "||", "|", ";", ">", ">>", "<", "&"}.isdisjoint(run.split()):
            raise ValueError("it must be one command, with no shell operators")
        self.program = program_name(self._argv[0])
        self._reading: Invocation | None = None

    def _wanted(self) -> Invocation:
        if self._reading is None:
            self._reading = read(self._argv)
        return self._reading

    def _names_another_subcommand(self, found: Invocation) -> bool:
        """Spares reading the many rules that are about other subcommands of the same program."""
        first = "".join(self._argv[1:2]).lower()
        if not (found.words and first.isalnum()) or found.unlisted or "group" in found.values:
            return False
        if found.description.name != self.program or first == found.values["subcommand"][0].lower():
            return False
        return not any(first in words[0].lower() or "*" in words[0] for words in found.subcommand.forms)

    def may_match(self, argv: Sequence[str], reading: Invocation | None = None) -> bool:
        """For restrictions: case is ignored, and a gap could be whatever the rule asks for.

        `reading` is `read(argv)`, for a caller that tries many rules.
        """
        if program_name(argv[0]) != self.program:
            return False
        found = reading or read(argv)
        if self._names_another_subcommand(found):
            return False
        wanted = self._wanted()
        if not (found.unsure or all(_may_have(found, spelling, value, wanted) for spelling, value in wanted.given)):
            return False
        words = [*wanted.words, *wanted.operands]
        if _may_follow(words, [*found.words, *found.operands], found):
            return True
        return _may_follow(_words(wanted), _words(found), found) or _may_follow(
            words, [word for word in argv[1:] if word[:1] != "-"] if found.unlisted else [], found
        )

    def surely_matches(self, argv: Sequence[str]) -> bool:
        """For grants: the very program, and nothing before the rule's words that could change their meaning."""
        typed, named = argv[0], self._argv[0]
        if "/" in named:
            if typed.removeprefix("./") != named.removeprefix("./"):
                return False
        elif program_name(typed) != self.program or ("/" in typed and typed.rpartition("/")[0] not in SYSTEM_FOLDERS):
            return False
        wanted, found = self._wanted(), read(argv)
        if not all(entry in found.given for entry in wanted.given) or _starts_something_else(found, wanted):
            return False
        words, given = _words(wanted), _words(found)
        if words and found.doubtful_start and not wanted.doubtful_start and len(words) > len(found.words):
            return False
        return len(words) <= len(given) and all(
            is_known(word) and fits_stars(pattern, word) for pattern, word in zip(words, given, strict=False)
        )


def _starts_something_else(found: Invocation, wanted: Invocation) -> bool:
    """Whether an option that the rule does not name changes what runs, as `-c CODE` does to `python x.py`."""
    rules = [rule for section in found.sections for rule in section.rules if rule.action in _STARTING]
    added = {
        section.options[spelling][0]
        for spelling, value in found.given
        for section in found.sections
        if spelling in section.options and (spelling, value) not in wanted.given
    } - {""}
    if wanted.operands and any(rule.action != "setting" for rule in rules):
        return bool(added) or found.unsure
    used = {word.partition("~")[0] for rule in rules for term in rule.terms[:1] for word in term}
    return not added.isdisjoint(used)


def _may_have(found: Invocation, spelling: str, value: str | None, wanted: Invocation) -> bool:
    for other, given in found.given:
        if other == spelling and (value is None or given is None or _may_be(given, value)):
            return True
    # A rule on `git push --force` also hits `--force-with-lease` and a `+` refspec.
    name = next((part.options[spelling][0] for part in wanted.sections if spelling in part.options), "")
    if name == "force" and found.description.name == "git" and found.words == ["push"]:
        return name in found.values or any(operand[:1] == "+" for operand in found.operands)
    return False


def _may_be(word: str, pattern: str) -> bool:
    if not is_known(word):
        start = word.partition(UNKNOWN)[0]
        return not is_known(start) or pattern.lower().startswith(start.lower()) or "*" in pattern
    return fits_stars(pattern.lower().removeprefix("./").rstrip("/"), word.lower().removeprefix("./").rstrip("/"))


def _may_follow(patterns: Sequence[str], words: Sequence[str], found: Invocation) -> bool:
    """The rule's words in order. Others may come between them past the subcommands, or after an unlisted option."""
    fixed = 0 if found.unlisted else len(found.words) or (1 if found.description is _UNDESCRIBED else 0)
    at = 0
    for index, pattern in enumerate(patterns):
        while at < len(words) and not _may_be(words[at], pattern):
            if index < fixed:
                return False
            at += 1
        if at == len(words):
            return False
        at += is_known(words[at])
    return True
