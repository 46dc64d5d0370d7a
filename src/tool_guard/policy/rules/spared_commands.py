"""A command that is excepted from a restriction. It is a grant of sorts, so nothing may ride along with it."""

from __future__ import annotations

from tool_guard.core.globs import fits_stars
from tool_guard.core.text import is_known
from tool_guard.programs.matching import CommandPattern, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.programs.options import Invocation

_KIND_FIRST = ("kubectl", "oc")  # the first operand is a kind of thing, and the others name things of that kind


def is_spared(run: str, argv: Sequence[str]) -> bool:
    """As an allow rule matches, but an option's value may be left open or hold `*`, and no list may grow."""
    pattern = CommandPattern(run)
    wanted, found = pattern._wanted(), read(argv)
    if found.unsure and (wanted.given or wanted.operands):
        return False
    if not all(spelling in dict(found.given) for spelling, _ in wanted.given):
        return False
    names = found.option_names()
    named = {names.get(spelling) or spelling for spelling, _ in wanted.given}
    # Each use of an option counts, and so does its kin: `--force` is not spared along with `--force-with-lease`.
    uses = [(spelling, value) for spelling, value in found.given if (names.get(spelling) or spelling) in named]
    for spelling, value in uses:
        if not any(its == spelling and (glob is None or _fits(glob, value)) for its, glob in wanted.given):
            return False
    if wanted.unlisted and len(uses) > len(wanted.given):  # which words are its values cannot be told
        return False
    if "force" in named and any(word[:1] == "+" for word in found.operands):  # git's other spelling of `--force`
        return False
    packages = _naming_packages(found)
    has_more = (found.operands and not wanted.operands) or any(
        names.get(its) in packages - named for its, _ in found.given
    )
    if has_more and named & packages:  # `pip install -r` is not for a package that stands beside the list
        return False
    wanted.given = uses
    if inner := wanted.values.get("command"):  # what `sudo` and its kin start is matched by meaning too
        wanted.operands = [*wanted.operands[: -len(inner)], "*"]
        return pattern.surely_matches(argv) and _starts_spared(inner, found.values.get("command", ()))
    return pattern.surely_matches(argv) and _adds_no_operand(wanted, found)


def _starts_spared(wanted: Sequence[str], argv: Sequence[str]) -> bool:
    import shlex

    try:
        return bool(argv) and is_spared(shlex.join(wanted), argv)
    except ValueError:
        return False


def _fits(glob: str, word: str | None) -> bool:
    return word is not None and is_known(word) and (word == glob or ("/.." not in word and fits_stars(glob, word)))


def _naming_packages(found: Invocation) -> set[str]:
    rules = [rule for section in found.sections for rule in section.rules if rule.action == "target"]
    return {word for rule in rules if "package" in rule.marks for term in rule.terms for word in term}


def _adds_no_operand(wanted: Invocation, found: Invocation) -> bool:
    """Where the exception names some of a list, as `rm build` does, the command may name no others in that list."""
    globs, given = wanted.operands, found.operands
    if not all(map(_fits, globs, given)):
        return False
    if not (globs and found.description.name) or (found.description.name in _KIND_FIRST and len(globs) == 1):
        return True  # nor are the words of a program with no description known to be a list
    lists = {name[:-3] for names, _ in found.sections[-1].operands for name in names if name.endswith("...")}
    others = [word for name in lists - {"arguments"} if wanted.values.get(name) for word in found.values.get(name, ())]
    return all(any(_fits(glob, word) for glob in globs) for word in others)
