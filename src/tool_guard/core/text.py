"""Text that is only partly known: an ordinary string, with a Unicode noncharacter for each gap.

Where a gap's text comes from is spelled right after it, in more noncharacters. So the origin is part of the string:
whatever joins, splits, stores or passes the string keeps it. An operation that cannot keep the text, such as taking a
substring of a gap, gives `gap_of` its inputs, which has all of their origins.
"""

from __future__ import annotations

import os

from tool_guard.core.closed import Closed

UNKNOWN = "\ufdd0"  # any text at all
FETCHED = "\ufdd1"  # unknown text that was downloaded or decoded
BELOW = "\ufdd2"  # `src/<BELOW>*.py` is any path under src/ whose name matches *.py

ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
NAME_LETTERS = ALPHANUMERIC + "_"

_DIGITS, _HIDDEN_DIGITS = "0123456789abcdef", "".join(map(chr, range(0xFDE0, 0xFDF0)))
_HIDE, _REVEAL = str.maketrans(_DIGITS, _HIDDEN_DIGITS), str.maketrans(_HIDDEN_DIGITS, _DIGITS)
# An origin opens with a number that no command can guess, so that none can spell one.
_OPEN, _CLOSE = "\ufdd4" + os.urandom(4).hex().translate(_HIDE), "\ufdd5"
_SPELLED = str.maketrans({UNKNOWN: "…", FETCHED: "…", BELOW: "**/", **dict.fromkeys("\ufdd4\ufdd5" + _HIDDEN_DIGITS)})
_MOST_ORIGINS = 32


class Origin(Closed):
    """What a gap stands for. Each comes with a name: a path, a variable or a phrase."""

    SECRET = "a"  # it holds the credential that the phrase names
    FILE = "b"  # it comes from the file, and no effect says yet that the file is shown
    POSSIBLE = "c"  # it is what the phrase names, which often holds a credential
    LINE = "d"  # it is the secret variable's line in a listing of the environment
    INPUT = "e"  # it is all of the file, as after `< file`, and no effect says yet that the file is shown
    CONTENT = "f"  # it is all of the file, as `cat` has shown it
    SHAPE = "g"  # only its form is known
    VARIABLE = "h"  # it is the value of `NAME` in the environment, or of `NAME=path` in a file that was sourced
    GIT_FILES = "i"  # it is the names that git prints, given this folder and these arguments
    BRANCH = "j"  # it is the branch that is checked out in this folder


def is_known(text: str) -> bool:
    return text.isascii() or not (UNKNOWN in text or FETCHED in text or BELOW in text)


def is_all_gap(text: str, also: str = "") -> bool:
    """Whether nothing of the text is known, apart from the characters in `also`."""
    return not without_origins(text).strip(UNKNOWN + FETCHED + also)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unix_text(text: str) -> str:
    """A file's text without the byte order mark and the line ends of a Windows editor."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def first_of(text: str, signs: str) -> int:
    """The place of the first of these characters, or the length of the text."""
    return min([at for at in map(text.find, signs) if at >= 0], default=len(text))


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def legible(text: str) -> str:
    """The text with its gaps spelled for a person."""
    return text if text.isascii() else text.translate(_SPELLED)


def _spelled(origin: Origin, name: str) -> str:
    return _OPEN + (origin + name).encode(errors="surrogatepass").hex().translate(_HIDE) + _CLOSE


def gap_from(origin: Origin, name: str, gap: str = UNKNOWN) -> str:
    return gap + _spelled(origin, without_origins(name))


def origins_in(text: str) -> list[tuple[Origin, str]]:
    if text.isascii() or _OPEN not in text:
        return []
    spellings = [piece.partition(_CLOSE) for piece in text.split(_OPEN)[1:]]
    distinct = dict.fromkeys([digits for digits, closed, _ in spellings if closed])
    found = [bytes.fromhex(digits.translate(_REVEAL)).decode(errors="surrogatepass") for digits in distinct]
    return [(Origin(each[0]), each[1:]) for each in found]


def without_origins(text: str) -> str:
    if text.isascii() or _OPEN not in text:
        return text
    first, *rest = text.split(_OPEN)
    return "".join([first, *[piece.partition(_CLOSE)[2] for piece in rest]])


NUMBER = gap_from(Origin.SHAPE, "number")  # some integer: it holds no code, no blank and no slash
JOB = gap_from(Origin.SHAPE, "job")  # the process id of a job that the call has started
REVISION = gap_from(Origin.SHAPE, "revision")  # a hash that git printed, or nothing if that failed
COUNT = gap_from(Origin.SHAPE, "count")  # digits that a program printed, or nothing if that failed
BUILT = "\0" + gap_from(Origin.SHAPE, "built")  # a program that a compiler made


def gap_of(*texts: str) -> str:
    """The gap for text that is made from these in some unknown way."""
    text = "".join([text for text in texts if not text.isascii()])
    gap = FETCHED if FETCHED in text else UNKNOWN
    if _OPEN not in text:
        return gap
    kept = set()
    for origin, name in origins_in(text):
        if origin is Origin.LINE:
            kept.add((Origin.SECRET, f"the variable {name}"))
        elif origin not in (Origin.CONTENT, Origin.SHAPE, Origin.VARIABLE, Origin.GIT_FILES, Origin.BRANCH):
            kept.add((Origin.FILE if origin is Origin.INPUT else origin, name))
    return gap + "".join([_spelled(*each) for each in sorted(kept)[:_MOST_ORIGINS]])


def carrying(text: str, *sources: str) -> str:
    """The text, followed by whatever may be a secret in the sources and is not in it already."""
    gap = gap_of(*sources)
    if len(gap) == 1 or gap_of(text, gap)[1:] == gap_of(text)[1:]:
        return text
    return gap_of(text, gap) if len(text) == 1 and not is_known(text) else text + gap


def file_behind(text: str) -> str:
    """The path of the file that the text is the whole content of, or nothing."""
    if not text.startswith(_OPEN, 1) or text.find(_CLOSE) != len(text) - 1:
        return ""
    ((origin, path),) = origins_in(text)
    return path if origin in (Origin.INPUT, Origin.CONTENT) else ""


# These two are the form of an argument, not of its text: quoting or assigning it makes it a single one.
class Split(str):
    """An argument with a gap that was not quoted, so that it may become several arguments, options among them."""

    __slots__ = ()


class Several(str):
    """Any number of paths that a search or a large glob found."""

    __slots__ = ()


def is_several(argument: str) -> bool:
    """Whether the argument stands for an unknown number of them."""
    return isinstance(argument, Split | Several)
