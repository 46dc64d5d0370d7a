"""Finds the mistakes in a description that reading it on demand would meet only later, or never."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tool_guard.core.display import counted
from tool_guard.core.effects import LOOKS, MARKS, Step
from tool_guard.core.targets import TARGET_KINDS
from tool_guard.core.text import word_set
from tool_guard.core.trace import WINDOWS_SHELLS
from tool_guard.programs.description import ATTACHED, FLAG, LAST, ONE, TWO, Description, DescriptionError, Rule, Section
from tool_guard.programs.effects import action_named
from tool_guard.programs.routines.git import STEP_FLAGS
from tool_guard.programs.targets.aims import RAILS_MODES, READERS
from tool_guard.secrets.sieves import SIEVES

if TYPE_CHECKING:
    from collections.abc import Collection

    from tool_guard.programs.terms import Test

_STYLES = word_set("abbreviations bare bundled cmdlet equals long open raw slash")
_ALWAYS_THERE = word_set("stdin first several late subcommand verb group members declared undeclared")
_LANGUAGES = word_set(
    "sh python javascript perl ruby php sql redis mongo sed awk ed diff patch make just task package other"
).union(WINDOWS_SHELLS)
# The first mark of these actions says which sort it is.
_FIRST_MARKS: dict[str, Collection[str]] = {
    "code": _LANGUAGES,
    "script": _LANGUAGES,
    "step": Step.__members__.values(),
    "target": TARGET_KINDS,
    "passes": SIEVES,
    "input": LOOKS,
    "pathname": ("base", "folder", "real", "repository"),
}
# Any other action takes the marks of effects.
_MARKS: dict[str, Collection[str]] = {
    **dict.fromkeys(_FIRST_MARKS, ()),
    "write": (*MARKS, "stdout", "input", "built"),
    "search": ("recursive", "fixed", "extended", "perl", "visible", "tracked"),
    "exec": ("assign", "local", "own"),
    "members": ("pnpm", "root", "with_root"),
    "step": STEP_FLAGS,
    "listed": ("others", "ignored", "only_ignored"),
    "target": (*RAILS_MODES, "optional", "code", "own"),
    "send": ("web",),
    "chdir": ("last",),
    "tasks": ("qualified",),
    "code": ("words", "each"),
    "script": ("up", "module", "matching", "tests"),
    "transfer": word_set(
        "recursive move symbolic relative hard into onto keeps backup slash bsd mirror hosts urls container"
    ),
    "prints": ("fetched", "content", "paths", "revision", "count", "names"),
}
# Any other action needs one.
_FEWEST_TERMS = {
    **dict.fromkeys(
        word_set("done prints input run repo change unknown members variables changes step passes current submodules"),
        0,
    ),
    "lookup": 2,
    "shared": 2,
    "declared": 3,
}
_GIVE_A_NAME = ("set", "words", "exists", "pathspec", "lookup", "shared", "picked")


def check(name: str, text: str) -> None:
    """Raise DescriptionError, a ValueError, at the first mistake."""
    description = Description(name, text.replace("\r\n", "\n"))
    sections = {"the top": description.root}
    sections |= {f"[{' '.join(words)}]": description.section(number) for words, number in description.headers()}
    names = _ALWAYS_THERE.union(*map(_names_given, sections.values()))
    for place, section in sections.items():
        try:
            _check_section(section, names)
        except DescriptionError as error:
            raise DescriptionError(f"{name}, at {place}: {error}") from None


def _names_given(section: Section) -> set[str]:
    return {
        *(name for name, _, _ in section.options.values()),
        *(name.removesuffix("...") for names, _ in section.operands for name in names),
        *(rule.terms[0][0] for rule in section.rules if rule.action in _GIVE_A_NAME and rule.terms),
    }


def _check_section(section: Section, names: frozenset[str]) -> None:
    for style in set(section.styles) - _STYLES:
        raise DescriptionError(f"`{style}` is not a style")
    for spelling, (_, ending, _) in section.options.items():
        if ending not in (FLAG, ONE, TWO, ATTACHED, LAST):
            raise DescriptionError(f"`{ending}` is not an option's ending")
        if not spelling or "=" in spelling or "[" in spelling[1:]:
            raise DescriptionError(f"`{spelling}` is not an option's spelling; the ending goes after the last one")
    for rule in section.rules:
        _check_rule(rule)
    tested = [_names_tested(condition) for _, condition in section.operands]
    for unknown in set().union(*map(_names_used, section.rules), *tested) - names:
        raise DescriptionError(f"no option or operand is named `{unknown}`")


def _check_rule(rule: Rule) -> None:
    action, marks = rule.action, list(rule.marks)
    if action != "done" and action_named(action) is None:
        raise DescriptionError(f"`{action}` is not a keyword or an action")
    if action in _FIRST_MARKS and not (marks and marks.pop(0) in _FIRST_MARKS[action]):
        raise DescriptionError(f"the first mark of `{action}` must be one of {', '.join(sorted(_FIRST_MARKS[action]))}")
    for mark in {*marks, *rule.optional_marks}.difference(_MARKS.get(action, MARKS)):
        raise DescriptionError(f"`{mark}` is not a mark of `{action}`")
    if len(rule.terms) < (fewest := _FEWEST_TERMS.get(action, 1)):
        raise DescriptionError(f"`{action}` needs {counted(fewest, 'term')}")


def _names_used(rule: Rule) -> set[str]:
    words = [word for term in rule.terms for word in term]
    if rule.action in ("target", "lookup"):
        words = [word for word in words if word[0] not in "-$^" and "#" not in word and word not in READERS]
    words = [name for word in words for name in (re.findall(r"\{(.*?)\}", word) if word[0] == '"' else [word])]
    return {word.partition("~")[0] for word in words} | set(rule.optional_marks) | _names_tested(rule.condition)


def _names_tested(condition: list[Test]) -> set[str]:
    return {name for _, names, _ in condition for name in names}
