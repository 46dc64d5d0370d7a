"""What Python's names stand for, and the operations on text, lists and dicts that are worked out."""

from __future__ import annotations

import sys
from itertools import islice

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, is_known, word_set
from tool_guard.languages.actions import FRESH_NAME
from tool_guard.languages.environment import names_settings
from tool_guard.languages.python.tables import (
    ALIASES,
    CONSTANTS,
    GUARD_STATE,
    MUTATING,
    PURE,
    PURE_ATTRIBUTES,
    PURE_MODULES,
    REACHED_MODULES,
    UNCHECKED_MODULES,
)
from tool_guard.languages.values import MAX_CHOICES, Ref, choices, either, gap, item, joined, joined_path, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.languages.actions import Actions
    from tool_guard.languages.values import Value

PRELOADED = word_set("sys os os.path time itertools")
HARMLESS_IMPORTS = PURE_MODULES | word_set(
    "sys os os.path pathlib glob io ast base64 platform time shutil subprocess tempfile codecs typing uuid"
)
SPECIAL_BUILTINS = word_set("open exec eval compile getattr __import__")
# These are handed around far more often than they are called by whoever gets them.
ONLY_WHEN_CALLED = word_set("getattr compile open .open .replace .rename .touch")
_CHANGES_ARGUMENTS = ("shuffle", "update_wrapper", "wraps")
_ON_CHOSEN_VARIABLES = ("get", "setdefault", "pop", "update")
_LONGEST_LIST = 256
_FOLDER_ENTRIES = 5_000


def module(name: str) -> Ref:
    return Ref(ALIASES.get(name, name))


def is_pure(name: str) -> bool:
    """Whether using it can do nothing but compute and print."""
    owner, dot, last = name.rpartition(".")
    if name in PURE or (owner in PURE_MODULES and not last.startswith("_") and last not in _CHANGES_ARGUMENTS):
        return True
    if not dot:
        return name.endswith(("Error", "Exception", "Warning"))
    return last in PURE_ATTRIBUTES and name != ".replace" and (not owner or is_pure(owner) or owner == "file")


def note_use(name: str, actions: Actions) -> None:
    """Some modules are a matter for a person whatever is done with them."""
    if name.startswith(GUARD_STATE):
        actions.add(Kind.TAMPER, f"use {name} from Python")
    elif name.partition(".")[0] in UNCHECKED_MODULES:
        actions.add(Kind.UNKNOWN, f"Python's {name.partition('.')[0]}")


def is_shadowed(actions: Actions) -> bool:
    """Python looks beside the code first, where a `json.py` or an `enum.py` would run in place of the library's."""
    files, argv = actions.trace.world.disk, actions.command.argv
    script = absolute(argv[0] if argv else "", actions.command.cwd)
    for folder in {actions.command.cwd, script.rpartition("/")[0]}:
        entries = list(islice(files.entries(folder), _FOLDER_ENTRIES))
        if not is_known(folder) or len(entries) == _FOLDER_ENTRIES:
            return True
        for name, _ in entries:
            stem, dot, _ = name.partition(".")
            if stem not in sys.stdlib_module_names and stem != "org":  # which `copy` tries, for Jython
                continue
            if name.endswith((".py", ".pyc", ".so")) or (
                not dot and any(inner.startswith("__init__.") for inner, _ in files.entries(f"{folder}/{name}"))
            ):
                return True
    return False


def attribute(owner: Value, name: str, actions: Actions) -> Value:
    if name.lstrip("_") in REACHED_MODULES:  # `os.path.os`, `random._os`
        actions.proved = False
        return module(name.lstrip("_"))
    if type(owner) is Ref and owner.name[0] != ".":
        return _member(owner, name, actions)
    actions.require(name in PURE_ATTRIBUTES or (name in MUTATING and isinstance(owner, list | dict)))
    if name in ("parent", "name") and isinstance(owner, str):
        # A temporary file is its own path here, and its `name` is all of that path.
        is_temporary = name == "name" and owner.endswith(FRESH_NAME)
        return owner if is_temporary else actions.parent(owner) if name == "parent" else actions.base_name(owner)
    return Ref("." + name, owner)


def _member(owner: Ref, name: str, actions: Actions) -> Value:
    if name in ("__dict__", "__call__"):
        actions.proved = False
        return owner
    full = name if owner.name == "builtins" else f"{owner.name}.{name}"
    full = ALIASES.get(full, full)
    if full in CONSTANTS:
        return CONSTANTS[full]
    if owner.name == "os.environ" and name in _ON_CHOSEN_VARIABLES:
        actions.environment.excuse()
    if full == "os.environ":
        return Ref(full, actions.environment.whole())
    if full == "sys.argv":
        return actions.place.setdefault(full, list(actions.command.argv) or ["-c"])
    if full == "file.name":
        return owner.subject
    if full.startswith("tool_guard"):
        note_use(full, actions)
    actions.require(not name.startswith("_") or is_pure(full))
    return Ref(full, actions.environment.subject_of(owner, name))


def subscript(owner: Value, key: Value, actions: Actions) -> Value:
    if type(owner) is not Ref:
        return item(owner, key)
    if owner.name == "os.environ":
        actions.environment.excuse()
        return variable(key, actions)
    if owner.name == ".parents" and type(key) is int and 0 <= key < MAX_CHOICES:
        for _ in range(key + 1):
            owner = Ref(owner.name, actions.perform("parent", owner.subject))
        return owner.subject
    if owner.name == "sys.modules" or owner.name in REACHED_MODULES:
        actions.proved = False
        return by_name(None if owner.name == "sys.modules" else owner, key, actions)
    actions.require(is_pure(owner.name))
    if owner.name.startswith("git.Repo()."):  # a remote or a branch
        return Ref(f"{owner.name}.{key if isinstance(key, str) else 'origin'}", owner.subject)
    if key == "default" and names_settings(owner.name):  # Django's `DATABASES["default"]` holds more settings
        return owner
    return gap(actions.environment.subject_of(owner, key) if isinstance(key, str) else owner)


def by_name(owner: Value, name: Value, actions: Actions) -> Value:
    """A module, or a member of `owner`, that the code picks with a string."""
    found = []
    for text in texts(name):
        for one in choices(owner):
            if is_known(text) and text:
                if one is None:
                    note_use(text, actions)
                found.append(module(text) if one is None else attribute(one, text, actions))
            else:
                if type(one) is Ref and one.name in REACHED_MODULES:
                    actions.add(Kind.OPAQUE, f"a function of Python's {one.name} that is picked as the code runs")
                found.append(gap(text))
    return either(found)


def pathlib_path(pieces: Sequence[Value]) -> Value:
    """As `pathlib` joins and spells them: with no `.`, and no slash that is doubled or last."""
    paths = []
    for path in texts(joined_path(pieces)):
        names = [name for name in path.split("/") if name not in ("", ".")]
        paths.append("/" * path.startswith("/") + "/".join(names) or ".")
    return either(paths)


def variable(name: Value, actions: Actions) -> Value:
    assigned = actions.place.get("env", {})
    return either([either([assigned.get(one), actions.variable(one)]) for one in texts(name)])


def extend(items: list[Value], more: Value) -> list[Value]:
    is_short = isinstance(more, list) and len(items) + len(more) <= _LONGEST_LIST
    items += more if is_short else [item(more, None)]
    return items


def unpacked(value: Value) -> dict[str, Value]:
    """What `**value` adds."""
    return value if isinstance(value, dict) and len(value) <= MAX_CHOICES else {UNKNOWN: gap(value)}


def filled(template: str, sign: str, values: Sequence[Value], keywords: dict[str, Value]) -> Value:
    """The result of `%` (sign `%`) or of `format` (sign `{`)."""
    first, *fields = template.split(sign, MAX_CHOICES)
    if not is_known(template) or sign * 2 in template or len(fields) == MAX_CHOICES:
        return gap(template, keywords, *values)
    pieces = [first]
    for index, field in enumerate(fields):
        name, _, rest = (field[:1], "", field[1:]) if sign == "%" else field.partition("}")
        if name in (("s", "d") if sign == "%" else ("", str(index))) and index < len(values):
            pieces += [values[index], rest]
        else:
            pieces += [keywords.get(name, gap(keywords, *values)), rest]
    return joined(pieces)


def handed_on(callee: Value, arguments: list[Value]) -> list[Value]:
    """The arguments that a library's function may call in any way. `atexit` passes only those that it is given."""
    name = callee.name if type(callee) is Ref else ""
    if name == "atexit.register" and arguments and type(arguments[0]) is Ref:
        return arguments[1:]
    return [] if name == "print" else arguments
