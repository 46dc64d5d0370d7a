"""Changes a JSON document while leaving every other character as it is: order, spacing, escapes and comments."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*+[]}])')
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
_DECODER = json.JSONDecoder()


def parse(text: str, comments: bool = False) -> Any:
    """Raises ValueError, also for a repeated key: an edit to one of the two might have no effect."""
    return json.loads(_blanked(text) if comments else text, object_pairs_hook=_unique, parse_constant=_not_json)


def parse_loosely(text: str) -> Any:
    """As an editor reads its settings: with comments, a comma before a closing bracket, and repeated keys."""
    return json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", _blanked(text)))


def has_comments(text: str) -> bool:
    return _blanked(text) != text


def rewrite(text: str, value: Any) -> str:
    """The text of a valid document, changed as little as possible so that it holds the value."""
    return _Document(text).holding(value)


def _blanked(text: str) -> str:
    """Comments become spaces, so that positions stay the same."""
    return _STRING_OR_COMMENT.sub(lambda found: found[0] if found[0][0] == '"' else re.sub(".", " ", found[0]), text)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key `{key}` appears twice")
        found[key] = value
    return found


def _not_json(word: str) -> None:
    raise ValueError(f"`{word}` is not JSON")


@dataclass
class _Member:
    """An item of an array or object. `lead` and `trail` are the spacing and comments up to the nearest commas."""

    lead: str
    label: str
    start: int
    trail: str


class _Document:
    def __init__(self, text: str) -> None:
        self.text = text
        self.code = _blanked(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indent = _INDENT.search(text)
        self.indent = indent[0] if indent else "  "

    def holding(self, value: Any) -> str:
        start = self._skip(0)
        end = _DECODER.raw_decode(self.code, start)[1]
        return self.text[:start] + self._value(start, value, 0) + self.text[end:]

    def _skip(self, position: int) -> int:
        found = _SPACE.match(self.code, position)
        return found.end() if found else position

    def _value(self, start: int, new: Any, depth: int) -> str:
        old, end = _DECODER.raw_decode(self.code, start)
        if _fingerprint(old) == _fingerprint(new):
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._fresh(new, depth)
        members, tail = self._members(start)
        return self.text[start] + self._inside(_paired(old, new), members, tail, depth + 1) + self.text[end - 1]

    def _members(self, opening: int) -> tuple[list[_Member], str]:
        """Also the spacing and comments before the closing bracket."""
        members = []
        position = opening + 1
        while self.code[first := self._skip(position)] not in "]}":
            start = first
            if self.code[opening] == "{":
                start = self._skip(self._skip(_DECODER.raw_decode(self.code, first)[1]) + 1)
            end = _DECODER.raw_decode(self.code, start)[1]
            after = self._skip(end)
            is_last = self.code[after] != ","
            trail = "" if is_last else self.text[end:after]
            members.append(_Member(self.text[position:first], self.text[first:start], start, trail))
            position = end if is_last else after + 1
        return members, self.text[position:first]

    def _inside(self, pairs: list["_Pair"], members: list[_Member], tail: str, depth: int) -> str:
        items = []
        stray = ""  # comments that stood beside a removed member
        was_empty = not members
        last_old = max((place for place, pair in enumerate(pairs) if pair.index is not None), default=-1)
        for place, pair in enumerate(pairs):
            if pair.index is None:
                if place > last_old and tail.strip():  # a closing comment stays with the member that it follows
                    stray, tail = self._joined(stray, tail.rstrip()), tail[len(tail.rstrip()) :]
                label = "" if pair.key is None else f"{json.dumps(pair.key, ensure_ascii=False)}: "
                items.append(stray + self._line(depth) + label + self._fresh(pair.value, depth))
                stray = ""
                continue
            member = members[pair.index]
            if pair.value is _REMOVED:
                stray = self._joined(stray, (member.lead + member.trail).rstrip())
            else:
                value = self._value(member.start, pair.value, depth)
                items.append(self._joined(stray, member.lead + member.label + value + member.trail))
                stray = ""
        if was_empty and "\n" not in tail:
            tail = self._line(depth - 1)
        if not items and not stray and not tail.strip():
            return ""
        return ",".join(items) + self._joined(stray, tail or (self.newline if stray else ""))

    def _joined(self, comments: str, rest: str) -> str:
        """A `//` comment must not swallow what comes next."""
        return comments + (self.newline if comments and rest and rest[0] not in "\r\n" else "") + rest

    def _line(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def _fresh(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", self._line(depth))


_REMOVED = object()


@dataclass
class _Pair:
    """The old member at `index` (None: there was none) and the value that takes its place."""

    index: int | None
    value: Any
    key: str | None = None


def _paired(old: Any, new: Any) -> list[_Pair]:
    if isinstance(old, dict):
        kept = [_Pair(index, new.get(key, _REMOVED)) for index, key in enumerate(old)]
        return kept + [_Pair(None, value, key) for key, value in new.items() if key not in old]
    pairs = []
    matcher = SequenceMatcher(None, [*map(_fingerprint, old)], [*map(_fingerprint, new)], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        values = iter(new[new_start:new_end])
        pairs += [_Pair(index, next(values, _REMOVED)) for index in range(old_start, old_end)]
        pairs += [_Pair(None, value) for value in values]
    return pairs


def _fingerprint(value: Any) -> str:
    """Unlike `==`, this tells `true` from `1`."""
    return json.dumps(value, sort_keys=True)
