"""What an expression in a general-purpose language may come to.

A value is text with gaps (paths too), a number, None, a list, a dict, a `Ref`, or `Either` of several.
"""

from __future__ import annotations

from itertools import islice, product

from tool_guard.core.system import one_form
from tool_guard.core.text import BELOW, UNKNOWN, Origin, gap_from, gap_of, is_known, origins_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, TypeAlias

    Value: TypeAlias = Any

MAX_CHOICES = 32
MAX_TEXT = 16 * 1024
MAX_NAME = 120
ENTRY = gap_from(Origin.SHAPE, "entry", BELOW)  # as BELOW, but in that very folder
# How the functions that make a client end, and what the names that give its settings back hold.
_CLIENTS = ("client", "connect", "connection", "pool", "engine", "from_url", "redis", "postgres", "sequelize", "stripe")
_CLIENT_SETTINGS = (
    *("url", "dsn", "config", "option", "param", "info", "str", "key", "token", "pass", "auth", "header", "secret"),
)


class Ref:
    """Something of a library, by its full name: `os.remove`, or `socket.socket().connect` on what a call returned.

    `subject` is the path or address that the object stands for.
    """

    __slots__ = ("name", "subject")

    def __init__(self, name: str, subject: Value = UNKNOWN) -> None:
        self.name = (name or UNKNOWN) if len(name) <= MAX_NAME else f"{name[: MAX_NAME // 2]}.{name[-MAX_NAME // 2 :]}"
        self.subject = subject


class Either(tuple):  # type: ignore[type-arg]
    """One of several values."""

    __slots__ = ()


def choices(value: Value) -> Sequence[Value]:
    return value if type(value) is Either else (value,)


def either(values: Iterable[Value]) -> Value:
    """Past the limit, the rest become one gap."""
    distinct: dict[object, Value] = {}
    for value in values:
        for choice in choices(value):
            distinct.setdefault(_identity(choice), choice)
        if len(distinct) > MAX_CHOICES:
            kept = list(distinct.values())
            return Either([*kept[: MAX_CHOICES - 1], gap(*kept)])
    if len(distinct) > 1:
        return Either(distinct.values())
    return next(iter(distinct.values()), UNKNOWN)


def first(values: Sequence[Value]) -> Value:
    """Of a call's arguments. One that is missing may be anything."""
    return values[0] if values else UNKNOWN


def options_among(arguments: Sequence[Value]) -> dict[str, Value]:
    return next((one for one in arguments if isinstance(one, dict)), {})


def _identity(value: Value) -> object:
    if type(value) is Ref:
        return value.name, value.subject if isinstance(value.subject, str) else id(value.subject)
    return value if isinstance(value, str) else (id(value),)


def is_reply(callee: Ref) -> bool:
    """Whether it asks a service through a client that was given a secret. The answer does not hold that secret."""
    maker, _, method = callee.name.lower().partition("().")
    is_request = method and maker.endswith(_CLIENTS) and not any(word in method for word in _CLIENT_SETTINGS)
    return bool(is_request and origins_in(gap(callee.subject)))


def gap(*values: Value) -> str:
    """Unknown text made from the values, with their origins."""
    return gap_of(*texts_within(*values))


def texts_within(*values: Value) -> list[str]:
    """At any depth, as far as the limit."""
    pending = list(values[:MAX_CHOICES])
    found = []
    for _ in range(2 * MAX_CHOICES):
        if not pending:
            break
        value = pending.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, list | Either):
            pending += value[:MAX_CHOICES]
        elif isinstance(value, dict):
            pending += islice(value.values(), MAX_CHOICES)
        elif type(value) is Ref:
            pending.append(value.subject)
    return found


def texts(value: Value) -> list[str]:
    """Each text that the value may be. None is no text."""
    if isinstance(value, str):
        return [value]
    return [_text(choice) for choice in choices(value) if choice is not None]


def _text(value: Value) -> str:
    if isinstance(value, str):
        return value
    return str(value) if type(value) is int and abs(value) < 1 << 63 else gap(value)


def combinations(values: Iterable[Value]) -> list[tuple[str, ...]]:
    """Each way to pick one text for every value. Past the limit, a last way has gaps for all that varies."""
    options = [texts(value) or [UNKNOWN] for value in values]
    limit = MAX_CHOICES if len(options) <= MAX_CHOICES else 1
    ways = list(islice(product(*options), limit + 1))
    if len(ways) > limit:
        ways[-1] = tuple(option[0] if len(option) == 1 else gap(*option) for option in options)
    return ways


def bounded(text: str) -> str:
    """Text that doubles itself in a loop must not fill the memory."""
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + gap(text)


def joined(values: Iterable[Value], separator: str = "") -> Value:
    ways = [separator.join([piece[: MAX_TEXT + 1] for piece in way]) for way in combinations(values)]
    return either([bounded(_in_any_folder(way)) for way in ways])


def _in_any_folder(path: str) -> str:
    """`BELOW/name` is spelled `BELOWname`."""
    top, _, name = path.partition(BELOW + "/")
    return top + BELOW + name.removeprefix(ENTRY).removeprefix(BELOW) if name and ".." not in name else path


def joined_path(values: Iterable[Value]) -> Value:
    """As `os.path.join`: an absolute piece starts the path again."""
    paths = []
    for way in combinations(values):
        start = max([index for index, piece in enumerate(way) if one_form(piece)[:1] == "/"], default=0)
        pieces = [piece for piece in way[start:] if piece]
        path = "/".join([piece.rstrip("/") for piece in pieces[:-1]] + pieces[-1:])
        paths.append(bounded(_in_any_folder(path)) or ".")
    return either(paths)


def element(value: Value) -> Value:
    """Any one item of a collection."""
    return either([either(one) if isinstance(one, list | dict) else gap(one) for one in choices(value)])


def item(value: Value, key: Value) -> Value:
    found = []
    for one in choices(value):
        if isinstance(one, dict):
            found.append(one[key] if isinstance(key, str) and key in one else either([*_some(one.values()), UNKNOWN]))
        elif isinstance(one, list) and type(key) is int and -len(one) <= key < len(one):
            found.append(one[key])
        else:
            found.append(element(_some(one) if isinstance(one, list) else one))
    return either(found)


def _some(values: Iterable[Value]) -> list[Value]:
    some = list(islice(values, MAX_CHOICES + 1))
    return some if len(some) <= MAX_CHOICES else [*some, UNKNOWN]


def shuffle(items: list[Value], *added: Value) -> None:
    """After a change that is not worked out, any item may stand anywhere."""
    anything = either([*added, item(items, None)]) if items else either(added)
    items[:] = [anything] * min(len(items) + 1, 3)


def put(collection: list[Value] | dict[str, Value], key: Value, value: Value) -> None:
    """What the place held still counts."""
    if isinstance(collection, list):
        shuffle(collection, value)
        return
    for name in texts(key):
        for slot in [name] if is_known(name) else [*islice(collection, MAX_CHOICES), UNKNOWN]:
            collection[slot] = either([collection[slot], value]) if slot in collection else value


def table(text: str) -> dict[str, str]:
    """Reads lines of `meaning: name name...`. A line with no colon goes on with the meaning above it."""
    meanings = {}
    meaning = ""
    for line in text.split("\n"):
        if ": " in line:
            meaning, _, line = line.strip().partition(": ")
        for name in line.split():
            meanings[name] = meaning
    return meanings
