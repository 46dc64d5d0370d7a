"""What the shell knows at one point of a script. A branch leaves several states, which go on side by side."""

from __future__ import annotations

from tool_guard.model import FETCHED, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, TypeAlias

    from tool_guard.shell.parse_compound import Function

    Array: TypeAlias = dict[int | str, str]
    Value: TypeAlias = str | Array | None  # None: unset
    Saved: TypeAlias = Mapping[str, tuple[Value, str, str | None]]
    States: TypeAlias = list["State"]
    Outcome: TypeAlias = tuple[States, States]  # after success, and after failure

_NOTHING: dict[Any, Any] = {}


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
    sourced: tuple[str, ...] = ()  # files whose values are among the variables

    def __init__(self, cwd: str, env: Mapping[str, str], arguments: Sequence[str]) -> None:
        self.cwd = cwd
        self.env = env
        self.variables: Mapping[str, Value] = env
        self.arguments = arguments

    def but(self, **changes: object) -> State:
        state = object.__new__(State)
        state.__dict__ = self.__dict__ | changes
        return state


def gap_of(*texts: str) -> str:
    """The gap for text that is made from these in some unknown way."""
    for text in texts:
        if FETCHED in text:
            return FETCHED
    return UNKNOWN


def joined(outputs: list[str]) -> str:
    """A single output keeps its type, which may say what file it came from."""
    return outputs[0] if len(outputs) == 1 else "".join(outputs)


def union(first: States, second: States) -> States:
    if first is second or not second:
        return first
    if len(second) == 1 and (not first or (len(first) == 1 and first[0] is second[0])):
        return second
    from tool_guard.shell.merging import distinct

    return distinct(first, second)
