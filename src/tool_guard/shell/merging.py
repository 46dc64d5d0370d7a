"""Keeps the number of states small: equal ones are dropped, and where many differ, the differences become gaps."""

from __future__ import annotations

from tool_guard.model import UNKNOWN
from tool_guard.shell.state import State, gap_of
from tool_guard.shell.values import INHERITED, NUMBER, is_number, texts_of
from tool_guard.trace import Split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import States, Value

MAX_STATES = 8
MAX_FOLDERS = 4
MAX_REPEATS = 200
_ABSENT = object()


def same(first: State, second: State) -> bool:
    if first is second:
        return True
    return all(
        (mine := getattr(first, field)) is (theirs := getattr(second, field)) or mine == theirs
        for field in vars(first) | vars(second)
    )


def distinct(known: States, states: States) -> States:
    """The `known` states, and those of the others that are new."""
    kept = list(known)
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


def affordable(shell: Shell, states: States) -> States:
    """The longer a script has gone on in several states, the fewer it keeps."""
    if shell.repeats > MAX_REPEATS:
        states = widened(states) if shell.repeats < 3 * MAX_REPEATS else [merge(states)]
    shell.repeats += len(states) - 1
    state = states[0]
    shell.trace.step((len(state.variables) + len(state.inputs) + len(state.functions)) // 16)
    return states


def merge(states: States) -> State:
    first = states[0]
    changes: dict[str, object] = {}
    for field, combine in _COMBINE.items():
        values = [getattr(state, field) for state in states]
        if not _agree(values):
            changes[field] = combine(values)
    merged = first.but(**changes)
    if "functions" in changes:
        merged.doubtful |= {name for state in states for name in merged.functions.keys() - state.functions.keys()}
    if "attributes" in changes:  # what an assignment does is now in doubt, which `?` says
        doubtful = {name: UNKNOWN for name, letters in merged.attributes.items() if "?" in letters}
        merged.variables = doubtful | dict(merged.variables)
    return merged


def _agree(values: Sequence[object]) -> bool:
    return all(value is values[0] or value == values[0] for value in values)


def _by_name(tables: Sequence[Mapping[Any, Any]], missing: object, combine: Callable[[list[Any]], Any]) -> Any:
    """One table, with the values that differ combined."""
    merged = dict(tables[0])
    differing = set()
    for table in tables[1:]:
        differing |= table.keys() ^ merged.keys()
        differing.update([name for name, value in table.items() if merged.get(name) is not value])
    for name in sorted(differing):
        values = [table.get(name, missing) for table in tables]
        merged[name] = values[0] if _agree(values) else combine(values)
    return merged


def _value(values: Sequence[Value]) -> Value:
    if all(value is None or (isinstance(value, str) and is_number(value)) for value in values):
        return NUMBER
    gap = gap_of(*[text for value in values for text in texts_of(value)])
    return {0: Split(gap)} if any(isinstance(value, dict) for value in values) else gap


def _texts(tables: Sequence[Mapping[Any, str]]) -> object:
    return _by_name(tables, UNKNOWN, lambda texts: gap_of(*texts))


def _function(found: list[object]) -> object:
    defined = [function for function in found if function is not _ABSENT]
    return defined[0] if _agree(defined) else None


def _letters(found: list[str]) -> str:
    doubt = "" if _agree([letters.replace("x", "") for letters in found]) else "?"
    return "".join(sorted({*"".join(found), *doubt}))


_COMBINE: dict[str, Any] = {
    "cwd": lambda folders: UNKNOWN,
    "env": _texts,
    "variables": lambda tables: _by_name(tables, INHERITED, _value),
    "arguments": lambda lists: [*lists[0][:1], Split(gap_of(*[text for texts in lists for text in texts]))],
    "aliases": _texts,
    "attributes": lambda tables: _by_name(tables, "", _letters),
    "functions": lambda tables: _by_name(tables, _ABSENT, _function),
    "doubtful": lambda sets: frozenset.union(*sets),
    "inputs": _texts,
    # Globs are expanded unless every state has them off, and every other option widens what they match.
    "options": lambda sets: frozenset.union(*sets) - ({"noglob"} - frozenset.intersection(*sets)),
    "folders": lambda stacks: (UNKNOWN,),
    "saved": lambda tables: _by_name([table or {} for table in tables], None, lambda _: (UNKNOWN, "", None)),
    "sourced": lambda lists: tuple(sorted({path for paths in lists for path in paths})),
}
