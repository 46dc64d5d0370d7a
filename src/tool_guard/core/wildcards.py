"""Reads the wildcards of a shell, a search or a policy into segments for `globs`."""

from __future__ import annotations

from tool_guard.core.globs import before_last, find_segment, is_at, segments_match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from tool_guard.core.globs import Segment, Test

_CLASSES: dict[str, Test] = {
    "alpha": str.isalpha,
    "digit": str.isdigit,
    "alnum": str.isalnum,
    "upper": str.isupper,
    "lower": str.islower,
    "space": str.isspace,
    "print": str.isprintable,
    "ascii": str.isascii,
    "blank": lambda letter: letter in " \t",
    "cntrl": lambda letter: letter < " " or letter == "\x7f",
    "graph": lambda letter: letter.isprintable() and letter != " ",
    "punct": lambda letter: letter.isprintable() and letter != " " and not letter.isalnum(),
    "word": lambda letter: letter.isalnum() or letter == "_",
    "xdigit": lambda letter: letter in "0123456789abcdefABCDEF",
}
MAX_PATTERN = 1024
_MOST_KEPT = 4096
_kept: dict[tuple[str, bool], Wildcard] = {}


def fits(pattern: str, text: str, ignore_case: bool = False) -> bool:
    """`*`, `?`, `[...]` and backslashes mean what they do to a shell."""
    return _read(pattern, ignore_case).matches(text)


def surely_fits(pattern: str, text: str) -> bool:
    wildcard = _read(pattern, False)
    return wildcard.exact and wildcard.matches(text)


def _read(pattern: str, ignore_case: bool) -> Wildcard:
    wildcard = _kept.get((pattern, ignore_case))
    if wildcard is None:
        if len(_kept) > _MOST_KEPT:
            _kept.clear()
        wildcard = _kept[pattern, ignore_case] = Wildcard(pattern, ignore_case)
    return wildcard


def fits_path(patterns: Sequence[str], names: Sequence[str], ignore_case: bool = False) -> bool:
    """Each pattern takes one name of a path, and `**` any number."""
    segments: list[list[str | Test]] = [[]]
    for pattern in patterns:
        if pattern == "**":
            segments.append([])
        else:
            segments[-1].append(lambda name, pattern=pattern: fits(pattern, name, ignore_case))  # type: ignore[misc]
    return segments_match(segments, names)


def reading_cost(pattern: str) -> int:
    """The steps that reading a pattern takes: each `[` may be scanned to the end."""
    return len(pattern) // 4 + min(len(pattern), MAX_PATTERN) * pattern.count("[") // 16


class Wildcard:
    """Where `exact` is false it has a group such as `@(a|b)` or an odd bracket, and matches more than bash would.

    `literal` is its text when nothing in it is wild. `width` is how many tests a character of the text may cost.
    """

    __slots__ = ("_segments", "exact", "literal", "width")

    def __init__(self, text: str, ignore_case: bool = False, backwards: bool = False) -> None:
        self.exact = len(text) <= MAX_PATTERN
        tests = list(self._read(text, ignore_case)) if self.exact else [None]
        letters = [test for test in tests if isinstance(test, str)]
        self.literal = "".join(letters) if len(letters) == len(tests) else None
        segments: list[list[str | Test]] = [[]]
        for test in tests[::-1] if backwards else tests:
            if test is None:
                segments.append([])
            elif ignore_case and isinstance(test, str) and test.lower() != test.upper():
                segments[-1].append({test, test.lower(), test.upper()}.__contains__)
            else:
                segments[-1].append(test)
        self._segments = [_plainest(segment) for segment in segments]
        self.width = max([len(segment) for segment in self._segments if not isinstance(segment, str)], default=1)

    @property
    def has_star(self) -> bool:
        return len(self._segments) > 1

    def _read(self, text: str, ignore_case: bool) -> Iterator[str | Test | None]:
        """A character, a test of one, or None for `*`."""
        at = 0
        while at < len(text):
            letter = text[at]
            at += 1
            if letter in "?*+@!" and text[at : at + 1] == "(" and (end := text.rfind(")")) > at:
                self.exact = False
                at = end + 1
                yield None
            elif letter == "*":
                yield None
            elif letter == "?":
                yield bool
            elif letter == "[" and (bracket := self._bracket(text, at, ignore_case)):
                test, at = bracket
                yield test
            elif letter == "\\" and at < len(text):
                at += 1
                yield text[at - 1]
            else:
                yield letter

    def _bracket(self, text: str, at: int, ignore_case: bool) -> tuple[Test, int] | None:
        negated = text[at : at + 1] in ("!", "^")
        start = at = at + negated
        ranges: list[tuple[str, str]] = []
        classes = []
        while at < len(text) and (text[at] != "]" or at == start):
            if text[at : at + 2] in ("[:", "[=", "[.") and (end := text.find(text[at + 1] + "]", at + 2)) >= 0:
                test = _CLASSES.get(text[at + 2 : end]) if text[at + 1] == ":" else None
                if test is None:
                    self.exact = False
                classes.append(test or (lambda letter: not negated))
                at = end + 2
                continue
            at += text[at] == "\\"
            low = high = text[at : at + 1]
            if text[at + 1 : at + 2] == "-" and text[at + 2 : at + 3] not in ("]", ""):
                at += 2 + (text[at + 2] == "\\")
                high = text[at : at + 1]
            ranges.append((low, high))
            at += 1
        if at >= len(text):
            return None

        def holds(letter: str) -> bool:
            return (any(low <= letter <= high for low, high in ranges) or any(t(letter) for t in classes)) != negated

        def holds_in_any_case(letter: str) -> bool:
            return holds(letter) or holds(letter.lower()) or holds(letter.upper())

        return holds_in_any_case if ignore_case else holds, at + 1

    def matches(self, text: str) -> bool:
        return segments_match(self._segments, text)

    def end(self, text: str, start: int = 0, longest: bool = True) -> int:
        """Where the longest or the shortest match that begins at `start` ends, or -1."""
        last = self._segments[-1]
        at = before_last(self._segments, text, start)
        if at < 0 or not self.has_star:
            return at
        if longest:
            at = next((place for place in range(len(text) - len(last), at - 1, -1) if is_at(last, text, place)), -1)
        else:
            at = find_segment(last, text, at)
        return -1 if at < 0 else at + len(last)


def _plainest(segment: list[str | Test]) -> Segment:
    letters = [test for test in segment if isinstance(test, str)]
    return "".join(letters) if len(letters) == len(segment) else segment
