"""Runs one command in each of several states, and records what they have in common just once."""

from __future__ import annotations

from tool_guard.model import UNKNOWN
from tool_guard.shell.state import union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Outcome, State, States

_MAX_GUESSES = 4


def in_each(shell: Shell, states: States, run: Callable[[State], Outcome]) -> Outcome:
    """A command that asks whether an inherited variable is set (`${name:-default}`) runs again with it unset."""
    if len(states) > 1:
        from tool_guard.shell.merging import affordable

        states = affordable(shell, states)
    trace, output = shell.trace, shell.output
    asked_outside, shell.maybe_unset = shell.maybe_unset, []
    pending = list(states)
    written, printed, last_argument = len(shell.overwritten), len(output), shell.last_argument
    good: States = []
    bad: States = []
    seen: list[object] = []
    outputs: list[list[str]] = []
    last_arguments = set()
    for count, state in enumerate(pending):
        effects, commands = len(trace.effects), len(trace.commands)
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
        found = (
            [(e.kind, e.target, e.real, e.marks, e.remote, e.part.source) for e in trace.effects[effects:]],
            [(part.argv, part.source) for part in trace.commands[commands:]],
        )
        if found in seen and not any(effect.search for effect in trace.effects[effects:]):
            del trace.effects[effects:], trace.commands[commands:]
        else:
            seen.append(found)
    if all(_same_output(texts, outputs[0]) for texts in outputs):
        output += outputs[0]
    else:
        output += [text for texts in outputs for text in texts] or [UNKNOWN]
        shell.blur(printed)
    shell.settle(written)
    shell.last_argument = last_arguments.pop() if len(last_arguments) == 1 else UNKNOWN
    shell.maybe_unset = asked_outside
    return good, bad


def _same_output(first: list[str], second: list[str]) -> bool:
    paths = [[getattr(text, "path", "") for text in texts] for texts in (first, second)]
    return first == second and paths[0] == paths[1]
