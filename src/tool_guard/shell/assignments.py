"""Assignments: alone, ahead of a command, and as arguments of `declare` and its kin."""

from __future__ import annotations

from tool_guard.model import MAX_COMMAND, LimitError
from tool_guard.shell.commands import dispatch, either
from tool_guard.shell.expand import expand_text, expand_value, has_braces
from tool_guard.shell.flow import is_program
from tool_guard.shell.parse_assignment import Assignment
from tool_guard.shell.syntax import Quoted, Word
from tool_guard.shell.values import INHERITED, assign, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Outcome, Saved, State, Value
    from tool_guard.shell.syntax import Simple

# In POSIX mode an assignment ahead of one of these outlasts it.
_SPECIAL_BUILTINS = frozenset(
    {":", ".", "source", "break", "continue", "eval", "exec", "export", "readonly", "return", "set", "shift"}
    | {"times", "trap", "unset", "declare", "typeset", "local"}
)


class Declared(str):
    """An argument of `declare` that was typed as an assignment, with its parts already expanded."""

    name: str
    index_text: str | None
    appends: bool
    value: Value


def run_with(shell: Shell, node: Simple, argv: list[str]) -> Outcome:
    before = shell.state
    for assignment in node.assignments:
        declared = as_argument(shell, assignment, [])
        perform(shell, declared, export=bool(argv))
    states = [shell.state]
    if not argv:
        return states, states if "$(" in node.source or "`" in node.source or before.attributes else []
    saved = snapshot(before, [assignment.name for assignment in node.assignments])
    outcome = good, bad = dispatch(shell, argv, node.source)
    if is_program(argv[0], before) and all(isinstance(assignment.value, str) for assignment in node.assignments):
        states = [before]
        return states, states
    undone = [restored(state, saved) for state in good]
    after = undone, undone if bad is good else [restored(state, saved) for state in bad]
    return either(after, outcome) if argv[0] in _SPECIAL_BUILTINS else after


def as_arguments(shell: Shell, assignment: Assignment, argv: list[str]) -> list[Declared]:
    """Unlike one that stands alone, an assignment given to `declare` has its braces expanded."""
    word = assignment.value
    if not isinstance(word, Word) or not has_braces(word):
        return [as_argument(shell, assignment, argv)]
    from tool_guard.shell.braces import expand_braces

    spellings = expand_braces(shell, word.pieces)
    if len(spellings) == 1:
        return [as_argument(shell, assignment, argv)]
    name, index, appends = assignment.name, assignment.index, assignment.appends
    declared = []
    for pieces in spellings:
        value = Word([Quoted(""), *pieces], word.start, word.end)
        declared.append(as_argument(shell, Assignment(name, index, appends, value), argv))
        if not all(isinstance(piece, str) for piece in pieces):  # and is then split like any other word
            shell.note("opaque", "a declaration that braces put together")
    return declared


def as_argument(shell: Shell, assignment: Assignment, argv: list[str]) -> Declared:
    """`argv` is what comes before it in a declaration, whose options say what kind of array it makes."""
    name, appends = assignment.name, assignment.appends
    index = None if assignment.index is None else expand_text(shell, assignment.index)
    value: Value
    if isinstance(assignment.value, list):
        from tool_guard.shell.arrays import build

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
        from tool_guard.shell.arrays import assign_element, key_of

        assign_element(shell, name, key_of(shell, name, declared.index_text), value, declared.appends)
        return
    if declared.appends and isinstance(value, str):
        old = text_of(shell, name) or ""
        if "i" in shell.state.attributes.get(name, ""):
            from tool_guard.shell.arithmetic import spelled

            value = f"{spelled(old) or 0}+({spelled(value) or 0})"
        else:
            value = old + value
        shell.trace.step(len(value) // 4096)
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
        if value is not INHERITED:
            variables[name] = value
        if letters:
            attributes[name] = letters
        if exported is not None:
            env[name] = exported
    return state.but(variables=variables, attributes=attributes, env=env)
