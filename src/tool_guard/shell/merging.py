"""Keeps the number of states small: equal ones are dropped, and where many differ, the differences become gaps."""

from __future__ import annotations

from tool_guard.model import UNKNOWN
from tool_guard.shell.state import State, gap_of
from tool_guard.shell.values import INHERITED, NUMBER, is_number, texts_of
from tool_guard.trace import Split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from tool_guard.shell.state import States, Value

MAX_STATES = 8
MAX_FOLDERS = 4


def same(first: State, second: State) -> bool:
    if first is second:
        return True
    return all(
        (mine := getattr(first, field)) is (theirs := getattr(second, field)) or mine == theirs
        for field in vars(first) | vars(second)
    )


def distinct(states: States) -> States:
    kept: States = []
    for state in states:
        if not any(same(state, other) for other in kept):
            kept.append(state)
            if len(kept) > MAX_STATES:
                kept = widened(kept)
    return kept


def widened(states: States) -> States:
    """One state for each folder, or one in all, that covers those given."""
    by_folder: dict[str, States] = {}
    for state in states:
        by_folder.setdefault(state.cwd, []).append(state)
    if len(by_folder) > MAX_FOLDERS:
        return [merge(states)]
    return [merge(group) for group in by_folder.values()]


def merge(states: States) -> State:
    first = states[0]
    changes: dict[str, object] = {}
    for field, combine in _COMBINE.items():
        values = [getattr(state, field) for state in states]
        if not _agree(values):
            changes[field] = combine(values)
    merged = first.but(**changes)
    if "attributes" in changes:  # what an assignment does is now in doubt, which `?` says
        doubtful = {name: UNKNOWN for name, letters in merged.attributes.items() if "?" in letters}
        merged.variables = doubtful | dict(merged.variables)
    return merged


def _agree(values: Sequence[object]) -> bool:
    return all(value is values[0] or value == values[0] for value in values)


def _each(tables: Sequence[Mapping[Any, Any]], missing: object) -> list[tuple[Any, list[Any]]]:
    names = {name: None for table in tables for name in table}
    return [(name, [table.get(name, missing) for table in tables]) for name in names]


def _value(values: Sequence[Value]) -> Value:
    if _agree(values):
        return values[0]
    if all(value is None or (isinstance(value, str) and is_number(value)) for value in values):
        return NUMBER
    gap = gap_of(*[text for value in values for text in texts_of(value)])
    return {0: Split(gap)} if any(isinstance(value, dict) for value in values) else gap


def _texts(tables: Sequence[Mapping[Any, str]]) -> dict[Any, str]:
    return {name: texts[0] if _agree(texts) else gap_of(*texts) for name, texts in _each(tables, UNKNOWN)}


def _attributes(tables: Sequence[Mapping[str, str]]) -> dict[str, str]:
    merged = {}
    for name, found in _each(tables, ""):
        doubt = "" if _agree([letters.replace("x", "") for letters in found]) else "?"
        merged[name] = "".join(sorted({*"".join(found), *doubt}))
    return merged


def _saved(tables: Sequence[Mapping[str, tuple[Value, str, str | None]] | None]) -> object:
    known = [table or {} for table in tables]
    return {name: old[0] if _agree(old) else (UNKNOWN, "", None) for name, old in _each(known, None)}


def _functions(tables: Sequence[Mapping[str, object]]) -> dict[str, object]:
    return {name: found[0] if _agree(found) else None for name, found in _each(tables, None)}


_COMBINE: dict[str, Any] = {
    "cwd": lambda folders: UNKNOWN,
    "env": _texts,
    "variables": lambda tables: {name: _value(values) for name, values in _each(tables, INHERITED)},
    "arguments": lambda lists: [*lists[0][:1], Split(gap_of(*[text for texts in lists for text in texts]))],
    "aliases": _texts,
    "attributes": _attributes,
    "functions": _functions,
    "inputs": _texts,
    # Globs are expanded unless every state has them off, and every other option widens what they match.
    "options": lambda sets: frozenset.union(*sets) - ({"noglob"} - frozenset.intersection(*sets)),
    "folders": lambda stacks: (UNKNOWN,),
    "saved": _saved,
}
