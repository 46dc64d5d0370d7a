"""What a variable or a pipeline holds: a list of text with gaps, files, script blocks and tables."""

from __future__ import annotations

from tool_guard.core.text import BELOW, UNKNOWN, gap_of, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tool_guard.windows_shells.tree import Node

MOST_ALTERNATIVES = 8


class File(str):
    """The object for the file or folder at this absolute path."""

    __slots__ = ()


class Number(str):
    __slots__ = ()


class Process(str):
    """The object for a process of this name, or its id."""

    __slots__ = ()


class Block:
    """Code as a value. Unless it is known where it runs, it is judged at the end, as if anything had called it."""

    def __init__(self, body: Node) -> None:
        self.body = body
        self.has_run = self.is_lost = False


class Table:
    """A hashtable or a custom object, by keys in lower case. `gap` has the origins of all that it holds."""

    def __init__(self) -> None:
        self.entries: dict[str, Value] = {}
        self.gap = UNKNOWN

    def put(self, key: str, value: Value) -> None:
        self.gap = gap_of(self.gap, key, *[text_of(item) for item in value if not isinstance(item, Block)])
        key = key.lower() if is_known(key) else UNKNOWN
        self.entries[key] = merged([self.entries[key], value]) if key in self.entries else value


Item = str | Block | Table
Value = list[Item]


class Array(Value):
    """Written as an array, so that it is one even with a single item."""


class Some(Value):
    """Any of the items, any number of times, in any order."""


class Either(Some):
    """Exactly one of the items."""


def is_single(value: Value) -> bool:
    """Whether it is surely one item, and not an array."""
    return isinstance(value, Either) or (type(value) is list and len(value) == 1)


def text_of(item: Item) -> str:
    if isinstance(item, Block):
        item.is_lost = True
    elif isinstance(item, Table):
        for value in item.entries.values():
            for inner in value:
                if isinstance(inner, Block):
                    inner.is_lost = True
        return item.gap
    return item if isinstance(item, str) else UNKNOWN


def each(value: Value) -> list[str]:
    return [text_of(item) for item in value]


def gap(*values: Value) -> Value:
    """Something that is made from these in an unknown way."""
    return [gap_of(*[text_of(item) for value in values for item in value])]


def texts(value: Value, separator: str = " ") -> list[str]:
    """Each string that the value may turn into."""
    if isinstance(value, Either):
        return each(value)
    if isinstance(value, Some) and not (len(value) == 1 and isinstance(value[0], File) and BELOW in value[0]):
        return each(gap(value))
    return [separator.join(each(value))]


def text(value: Value, separator: str = " ") -> str:
    found = texts(value, separator)
    return found[0] if len(found) == 1 else gap_of(*found)


def either(alternatives: Iterable[Item]) -> Value:
    distinct = list(dict.fromkeys(alternatives))
    if len(distinct) > MOST_ALTERNATIVES:
        return gap(distinct)
    return Either(distinct) if len(distinct) > 1 else distinct


def concatenated(values: Sequence[Value]) -> Value:
    choices = [texts(value) for value in values]
    if sum([len(choice) > 1 for choice in choices]) > 3:
        choices = [[text(value)] for value in values]
    return either(["".join(pieces) for pieces in combinations(choices)])


def combinations(choices: Sequence[Sequence[str]]) -> list[list[str]]:
    found: list[list[str]] = [[]]
    for choice in choices:
        choice = choice if len(found) * len(choice) <= MOST_ALTERNATIVES**2 else [gap_of(*choice)]
        found += [[*start, word] for word in choice[1:] for start in found]
        for start in found[: len(found) // len(choice)]:
            start.append(choice[0])
    return found


def merged(values: Sequence[Value]) -> Value:
    """One of the values."""
    if all(value is values[0] or (type(value) is type(values[0]) and value == values[0]) for value in values):
        return values[0]
    items = [item for value in values for item in value]
    if all(map(is_single, values)):
        return either(items)
    return Some(dict.fromkeys(items))


def in_turn(values: Sequence[Value]) -> Value:
    """The items of each value, one after another."""
    values = [value for value in values if value]
    if len(values) == 1:
        return list(values[0]) if isinstance(values[0], Array) else values[0]
    items = [item for value in values for item in value]
    return Some(items) if any(isinstance(value, Some) for value in values) else items


def stream(value: Value | None) -> str | None:
    """As a program's input."""
    content = None if value is None else text(value, "\n")
    return content + "\n" if content and is_known(content) else content


def printed(value: Value) -> str:
    return gap_of(*each(value)) if isinstance(value, Some) else stream(value) or ""


def lines(output: str) -> Value:
    return [*output.replace("\r\n", "\n").removesuffix("\n").split("\n")] if output else []
