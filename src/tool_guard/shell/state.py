"""What the shell knows at one point of a script. A branch leaves several states, which go on side by side.

Equal states are dropped, and where many differ, the differences become gaps.
"""

from __future__ import annotations

from tool_guard.core.text import JOB, NUMBER, UNKNOWN, Origin, Split, gap_from, gap_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, TypeAlias

    from tool_guard.shell.syntax.tree import Function

    Array: TypeAlias = dict[int | str, str]
    Value: TypeAlias = str | Array | None  # None: unset
    Saved: TypeAlias = Mapping[str, tuple[Value, str, str | None]]
    States: TypeAlias = list["State"]
    Outcome: TypeAlias = tuple[States, States]  # after success, and after failure

MAX_STATES = 8
MAX_FOLDERS = 4
FUNCTION_PREFIX = "BASH_FUNC_"  # of the variable that holds an exported function
INHERITED = gap_from(Origin.SHAPE, "inherited")  # in place of a variable that a state does not list
_NOTHING: dict[Any, Any] = {}
_ABSENT = object()


class State:
    """Never changed once in use: `but` gives a changed copy. A variable that is not listed is inherited.

    `attributes` holds `declare`'s letters, `inputs` the unread text on each descriptor, `folders` the stack of
    `pushd`, and `saved` what the running function's local variables hide. A function that is None is unknown.
    """

    aliases: Mapping[str, str] = _NOTHING
    attributes: Mapping[str, str] = _NOTHING
    functions: Mapping[str, Function | None] = _NOTHING
    inputs: Mapping[int, str] = _NOTHING
    doubtful: frozenset[str] = frozenset()  # functions that may not be defined
    options: frozenset[str] = frozenset()
    folders: tuple[str, ...] = ()
    saved: Saved | None = None

    def __init__(self, cwd: str, env: Mapping[str, str], arguments: Sequence[str]) -> None:
        self.cwd = cwd
        self.env = env
        self.variables: Mapping[str, Value] = env
        self.arguments = arguments

    def but(self, **changes: object) -> State:
        state = object.__new__(State)
        state.__dict__ = self.__dict__ | changes
        return state


def union(first: States, second: States) -> States:
    if first is second or not second:
        return first
    if len(second) == 1 and (not first or (len(first) == 1 and first[0] is second[0])):
        return second
    return distinct(first, second)


def is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def is_number(text: str) -> bool:
    return text in (NUMBER, JOB) or is_digits(text.removeprefix("-"))


def texts_of(value: Value) -> Iterable[str]:
    return () if value is None else (value,) if isinstance(value, str) else value.values()


def undecided(state: State) -> Outcome:
    """The outcome of a command that may succeed or fail."""
    states = [state]
    return states, states


def changed(outcome: Outcome, change: Callable[[State], State]) -> Outcome:
    good, bad = outcome
    passed = [change(state) for state in good]
    return passed, passed if bad is good else [change(state) for state in bad]


def either(first: Outcome, second: Outcome) -> Outcome:
    return union(first[0], second[0]), union(first[1], second[1])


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
}
