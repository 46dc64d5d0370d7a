"""Runs one command in each of several states."""

from __future__ import annotations

from tool_guard.core.text import UNKNOWN
from tool_guard.shell.state import merge, union, widened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Outcome, State, States

MAX_REPEATS = 200
_MAX_GUESSES = 4


def in_each(shell: Shell, states: States, run: Callable[[State], Outcome]) -> Outcome:
    """A command that asks whether an inherited variable is set (`${name:-default}`) runs again with it unset."""
    if len(states) > 1:
        states = _affordable(shell, states)
    output = shell.output
    asked_outside, shell.maybe_unset = shell.maybe_unset, []
    pending = list(states)
    written, printed, last_argument = len(shell.overwritten), len(output), shell.last_argument
    good: States = []
    bad: States = []
    outputs: list[list[str]] = []
    last_arguments = set()
    for count, state in enumerate(pending):
        shell.last_argument = last_argument
        shell.conditional += count > 0
        passed, failed = run(state)
        shell.conditional -= count > 0
        if shell.maybe_unset and len(pending) < len(states) + _MAX_GUESSES and not shell.gave_up:
            pending.append(state.but(variables={**state.variables, **dict.fromkeys(shell.maybe_unset)}))
        shell.maybe_unset = []
        if len(pending) == 1:
            shell.maybe_unset = asked_outside
            return passed, failed
        good, bad = union(good, passed), union(bad, failed)
        outputs.append(output[printed:])
        del output[printed:]
        last_arguments.add(shell.last_argument)
    if all(texts == outputs[0] for texts in outputs):
        output += outputs[0]
    else:
        output += [text for texts in outputs for text in texts] or [UNKNOWN]
        shell.blur(printed)
    shell.settle(written)
    shell.last_argument = last_arguments.pop() if len(last_arguments) == 1 else shell.some_argument
    shell.maybe_unset = asked_outside
    return good, bad


def _affordable(shell: Shell, states: States) -> States:
    """The longer a script has gone on in several states, the fewer it keeps."""
    if shell.repeats > MAX_REPEATS:
        states = widened(states) if shell.repeats < 3 * MAX_REPEATS else [merge(states)]
    shell.repeats += len(states) - 1
    state = states[0]
    shell.budget.spend((len(state.variables) + len(state.inputs) + len(state.functions)) // 16)
    return states
