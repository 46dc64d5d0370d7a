"""The terms and conditions of a description, worked out over the values that a command gave."""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.globs import fits_stars
from tool_guard.core.text import FETCHED, UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeAlias

    Values: TypeAlias = dict[str, list[str]]
    Test: TypeAlias = tuple[bool, list[str], "Comparison | None"]  # whether it is negated, and its names

_MOST_COMBINATIONS = 10_000


def parse_condition(words: Sequence[str]) -> list[Test]:
    """The tests are `a`, `a|b`, `a=x|y*` and `a!=x|y*`, each of which a leading `!` negates."""
    tests = []
    for word in words:
        names, equals, patterns = word.removeprefix("!").partition("=")
        comparison = Comparison(patterns, names[-1:] != "!") if equals else None
        tests.append((word[0] == "!", names.rstrip("!").split("|"), comparison))
    return tests


class Comparison:
    """Patterns in lower case match any case. A gap matches only `*` and `…`, so it counts for `!=` and not for `=`.

    A path with `..` in it counts as typed and as where it leads, so that `/tmp/../src` does not pass for `/tmp/*`.
    """

    __slots__ = ("_any_case", "_choices", "_wanted", "_wild")

    def __init__(self, patterns: str, wanted: bool) -> None:
        self._choices = [choice.replace("\0", "|") for choice in patterns.replace("\\|", "\0").split("|")]
        self._wild = [(max(choice.split("*"), key=len), choice) for choice in self._choices if "*" in choice]
        self._any_case = patterns.islower()
        self._wanted = wanted

    def holds_for_any(self, found: Sequence[str]) -> bool:
        for value in found:
            if self._wild and "/.." in value and ".." in value.split("/"):
                place = normpath(value)
                if place != value and self.holds_for_any([place]):
                    return True
            text = value.lower() if self._any_case else value
            is_match = text in self._choices or ("…" in self._choices and not is_known(text))
            for longest_piece, pattern in self._wild:
                is_match = is_match or (longest_piece in text and fits_stars(pattern, text))
            if is_match == self._wanted:
                return True
        return False


def holds(condition: Sequence[Test], values: Values) -> bool:
    for negated, names, comparison in condition:
        found = False
        for name in names:
            if name in values and (comparison is None or comparison.holds_for_any(values[name])):
                found = True
                break
        if found == negated:
            return False
    return True


def evaluate(term: Sequence[str], values: Values) -> list[str]:
    """The values of the first alternative that has any."""
    for word in term:
        found = values.get(word)
        if found is None:
            found = _fill(word[1:], values) if word[0] == '"' else _captured(word, values) if "~" in word else None
        if found:
            return found
    return []


def phrase(term: Sequence[str], values: Values) -> str:
    """A term as words for a person, where a name with no value just drops out."""
    for word in term:
        if word[0] != '"':
            text = " ".join(evaluate([word], values)[:5])
        elif "{" not in word:
            text = word[1:]
        else:
            text, *rest = word[1:].split("{")
            for piece in rest:
                name, _, after = piece.partition("}")
                text += phrase([name], values) + after
            text = " ".join(text.split())
        if text:
            return text
    return ""


def _fill(template: str, values: Values) -> list[str]:
    first, *rest = template.split("{")
    texts = [first]
    for piece in rest:
        name, _, after = piece.partition("}")
        options = evaluate([name], values)
        if len(texts) > 1 and len(texts) * len(options) > _MOST_COMBINATIONS:
            options = [UNKNOWN]
        texts = [text + value + after for text in texts for value in options]
    return texts


def _captured(word: str, values: Values) -> list[str]:
    """`name~@%` is what `%` matches in each value. A `*` may open or close the pattern."""
    name, _, pattern = word.partition("~")
    before, _, after = pattern.partition("%")
    if "*" in (before, after):  # nothing says where the piece starts or ends
        return [UNKNOWN for _ in values.get(name, ())]
    found = []
    for value in values.get(name, ()):
        if before[:1] == "*":
            fits, rest = before[1:] in value, value.rpartition(before[1:])[2]
        else:
            fits, rest = value.startswith(before), value[len(before) :]
        if after[-1:] == "*":
            fits, rest = fits and after[:-1] in rest, rest.partition(after[:-1])[0]
        else:
            fits, rest = fits and rest.endswith(after), rest.removesuffix(after)
        if fits:
            found.append(rest)
        elif value and not is_known(value[0]):
            found.append(FETCHED if FETCHED in value else UNKNOWN)
    return found
