"""Shell patterns, matched in linear time: each place in the pattern is one bit of an integer."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_CLASSES: dict[str, Callable[[str], bool]] = {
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


def pattern_steps(text: str) -> int:
    """The work of reading a pattern: each `[` may be scanned to the end."""
    return len(text) // 4 + min(len(text), MAX_PATTERN) * text.count("[") // 16


class Pattern:
    """Where `exact` is false it has a group such as `@(a|b)` or an odd bracket, and matches more than bash would."""

    def __init__(self, text: str, ignore_case: bool = False, backwards: bool = False) -> None:
        self.exact = len(text) <= MAX_PATTERN
        self.ignore_case = ignore_case
        self.tests = list(self._read(text)) if self.exact else [None]
        if backwards:
            self.tests.reverse()
        self.is_literal = all(isinstance(test, str) for test in self.tests)
        self._steps = [test for test in self.tests if test is not None]
        self._stars = 0
        place = 0
        for test in self.tests:
            if test is None:
                self._stars |= 1 << place
            else:
                place += 1
        self._masks: dict[str, int] = {}

    def _read(self, text: str) -> Iterator[str | Callable[[str], bool] | None]:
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
            elif letter == "[" and (bracket := self._bracket(text, at)):
                test, at = bracket
                yield test
            elif letter == "\\" and at < len(text):
                at += 1
                yield text[at - 1]
            else:
                yield letter

    def _bracket(self, text: str, at: int) -> tuple[Callable[[str], bool], int] | None:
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

        return holds, at + 1

    def _mask(self, letter: str) -> int:
        spellings = {letter, letter.lower(), letter.upper()} if self.ignore_case else {letter}
        mask = 0
        for place, test in enumerate(self._steps):
            if test in spellings if isinstance(test, str) else any(map(test, spellings)):
                mask |= 1 << place
        self._masks[letter] = mask
        return mask

    def ends(self, text: str, start: int = 0) -> list[int]:
        """Each place where a match that begins at `start` can end."""
        masks, stars, whole = self._masks, self._stars, 1 << len(self._steps)
        places = 1
        found = [start] if whole == 1 else []
        for at in range(start, len(text)):
            letter = text[at]
            mask = masks[letter] if letter in masks else self._mask(letter)
            places = (places & mask) << 1 | places & stars
            if not places:
                break
            if places & whole:
                found.append(at + 1)
        return found

    def matches(self, text: str) -> bool:
        return self.ends(text)[-1:] == [len(text)]
