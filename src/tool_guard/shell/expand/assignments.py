"""Assignments: alone, ahead of a command, and as arguments of `declare` and its kin."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.limits import MAX_COMMAND, LimitError
from tool_guard.core.text import Split, gap_of
from tool_guard.shell.expand.runs import expand_text
from tool_guard.shell.expand.variables import (
    as_array,
    assign,
    assign_element,
    end_of,
    key_of,
    lookup,
    text_key,
    text_of,
)
from tool_guard.shell.expand.words import expand_value, expand_word, has_braces
from tool_guard.shell.state import INHERITED
from tool_guard.shell.syntax.tree import Assignment, Quoted, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Array, Saved, State, Value
    from tool_guard.shell.syntax.tree import AnyWord


class Declared(str):
    """An argument of `declare` that was typed as an assignment, with its parts already expanded."""

    name: str
    index_text: str | None
    appends: bool
    value: Value


def as_arguments(shell: Shell, assignment: Assignment, argv: list[str]) -> list[Declared]:
    """Unlike one that stands alone, an assignment given to `declare` has its braces expanded."""
    word = assignment.value
    if not isinstance(word, Word) or not has_braces(word):
        return [as_argument(shell, assignment, argv)]
    from tool_guard.shell.expand.braces import expand_braces

    spellings = expand_braces(shell, word.pieces)
    if len(spellings) == 1:
        return [as_argument(shell, assignment, argv)]
    name, index, appends = assignment.name, assignment.index, assignment.appends
    declared = []
    for pieces in spellings:
        value = Word([Quoted(""), *pieces])
        declared.append(as_argument(shell, Assignment(name, index, appends, value), argv))
        if not all(isinstance(piece, str) for piece in pieces):  # and is then split like any other word
            shell.note(Kind.OPAQUE, "a declaration that braces put together")
    return declared


def as_argument(shell: Shell, assignment: Assignment, argv: list[str]) -> Declared:
    """`argv` is what comes before it in a declaration, whose options say what kind of array it makes."""
    name, appends = assignment.name, assignment.appends
    index = None if assignment.index is None else expand_text(shell, assignment.index)
    value: Value
    if isinstance(assignment.value, list):
        associative = any(option[:1] == "-" and "A" in option for option in argv[:8])
        value, appends = build(shell, name, assignment.value, appends, associative), False
        shown = f"({' '.join(value.values())})"
    else:
        value = shown = expand_value(shell, assignment.value)
    declared = Declared(f"{name}{'' if index is None else f'[{index}]'}{'+' * assignment.appends}={shown}")
    declared.name, declared.index_text, declared.appends, declared.value = name, index, appends, value
    return declared


def perform(shell: Shell, declared: Declared, export: bool = False) -> None:
    name, value = declared.name, declared.value
    if declared.index_text is not None and isinstance(value, str):
        assign_element(shell, name, key_of(shell, name, declared.index_text), value, declared.appends)
        return
    if declared.appends and isinstance(value, str):
        old = text_of(shell, name) or ""
        value = f"{old or 0}+({value or 0})" if "i" in shell.state.attributes.get(name, "") else old + value
        shell.budget.spend(len(value) // 4096)
        if len(value) > MAX_COMMAND:
            raise LimitError(f"a variable grows past the limit of {MAX_COMMAND:,} characters")
    assign(shell, name, value, export)


def snapshot(state: State, names: Iterable[str]) -> Saved:
    return {
        name: (state.variables.get(name, INHERITED), state.attributes.get(name, ""), state.env.get(name))
        for name in names
    }


def restored(state: State, saved: Saved) -> State:
    """The state with those variables as they were."""
    if not saved:
        return state
    variables, attributes, env = dict(state.variables), dict(state.attributes), dict(state.env)
    for name, (value, letters, exported) in saved.items():
        for table in (variables, attributes, env):
            table.pop(name, None)
        if value != INHERITED:
            variables[name] = value
        if letters:
            attributes[name] = letters
        if exported is not None:
            env[name] = exported
    return state.but(variables=variables, attributes=attributes, env=env)


def build(
    shell: Shell, name: str, values: list[AnyWord | Assignment], appends: bool, associative: bool = False
) -> Array:
    """The array that `name=(values)` makes."""
    array = dict(as_array(lookup(shell, name))) if appends else {}
    shell.budget.spend(len(array) // 8 + len(values))
    associative = associative or "A" in shell.state.attributes.get(name, "")
    end = end_of(array)
    exact = True
    for value in values:
        if isinstance(value, Assignment):
            index = expand_text(shell, value.index or [])
            key = text_key(shell, index) if associative else key_of(shell, name, index)
            text = expand_value(shell, value.value)  # type: ignore[arg-type]
            if key is None or (isinstance(key, int) and key < 0) or "'" in index:
                key, exact = end, False
            array[key] = array.get(key, "") + text if value.appends else text
            end = key + 1 if isinstance(key, int) else end
        else:
            exact = exact and not associative  # keys and values in turn
            for text in expand_word(shell, value, in_array=True):
                array[end] = text
                end += 1
    return array if exact else {**array, end_of(array): Split(gap_of(*array.values()))}
