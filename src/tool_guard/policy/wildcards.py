"""`*`, `?` and `[...]` within one name, with no case that is worse than pattern length times name length."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


def fits(pattern: str, name: str) -> bool:
    if "?" in pattern or "[" in pattern or "\\" in pattern:
        return fits_in_order(_tokens(pattern), name, "*", _fits_letter)
    first, *pieces = pattern.split("*")
    if not pieces:
        return pattern == name
    position, end = len(first), len(name) - len(pieces[-1])
    if position > end or not name.startswith(first) or not name.endswith(pieces[-1]):
        return False
    for piece in pieces[:-1]:
        position = name.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


def fits_in_order(tokens: Sequence[str], items: Sequence[str], star: str, fits_one: Callable[[str, str], bool]) -> bool:
    """Each token takes one item, and `star` any number. Only the latest star ever needs to take more."""
    token = item = 0
    latest_star = resume = -1
    while item < len(items):
        if token < len(tokens) and tokens[token] == star:
            latest_star, resume = token, item
            token += 1
        elif token < len(tokens) and fits_one(tokens[token], items[item]):
            token += 1
            item += 1
        elif latest_star < 0:
            return False
        else:
            resume += 1
            token, item = latest_star + 1, resume
    return all(rest == star for rest in tokens[token:])


def _tokens(pattern: str) -> list[str]:
    tokens = []
    start = 0
    while start < len(pattern):
        end = start + 1
        if pattern[start] == "\\":
            end += 1
        elif pattern[start] == "[":
            end = pattern.find("]", start + 2 + pattern.startswith(("!", "^"), end)) + 1 or end
        tokens.append(pattern[start:end])
        start = end
    return tokens


def _fits_letter(token: str, letter: str) -> bool:
    if len(token) < 3:
        return token == "?" or token[-1] == letter
    negated = token[1] in "!^"
    members = token[1 + negated : -1]
    index = 0
    while index < len(members):
        width = 3 if members.startswith("-", index + 1) and index + 2 < len(members) else 1
        if members[index] <= letter <= members[index + width - 1]:
            return not negated
        index += width
    return negated
