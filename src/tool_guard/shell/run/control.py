"""Compound commands: conditions, cases and loops."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import NUMBER, UNKNOWN
from tool_guard.core.wildcards import Wildcard, reading_cost
from tool_guard.shell.builtins.testing import run_test
from tool_guard.shell.expand.runs import QUOTED, expand_pattern, expand_text, pattern_of
from tool_guard.shell.expand.variables import assign
from tool_guard.shell.expand.words import expand_value
from tool_guard.shell.run.alternatives import in_each
from tool_guard.shell.run.functions import define
from tool_guard.shell.run.loops import run_for, run_while
from tool_guard.shell.run.redirects import feed_readers, run_redirected
from tool_guard.shell.state import either, undecided, union
from tool_guard.shell.syntax.compound import Calculation, Coprocess, For, If, Redirected, Selection, Test, While
from tool_guard.shell.syntax.tree import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Outcome, State, States
    from tool_guard.shell.syntax.tree import AnyWord


def run_compound(shell: Shell, node: Any, states: States) -> Outcome:
    written = len(shell.overwritten)
    if type(node) in _ON_ALL_STATES:
        outcome = _ON_ALL_STATES[type(node)](shell, node, states)
    else:
        outcome = for_each(shell, node.source, states, lambda: _ON_EACH_STATE[type(node)](shell, node))
    shell.settle(written)
    return outcome


def for_each(shell: Shell, source: str, states: States, run: Callable[[], Outcome]) -> Outcome:
    """Run something that expands words, and so works on `shell.state`."""

    def run_in(state: State) -> Outcome:
        shell.state, shell.source = state, source
        readers = len(shell.readers)
        outcome = run()
        feed_readers(shell, readers, UNKNOWN)
        return outcome

    return in_each(shell, states, run_in)


def _if(shell: Shell, node: If, states: States) -> Outcome:
    outcome: Outcome = [], []
    taken: States = []
    untaken = states
    for condition, body in node.branches:
        chosen, untaken = shell.branch(condition, untaken, taken or ([] if untaken else states))
        outcome = either(outcome, shell.branch(body, chosen, union(taken, untaken) or ([] if chosen else states)))
        taken = union(taken, chosen)
    if node.otherwise is None:
        return either(outcome, (untaken, []))
    return either(outcome, shell.branch(node.otherwise, untaken, taken or ([] if untaken else states)))


def _case(shell: Shell, node: Selection) -> Outcome:
    subject = expand_value(shell, node.subject)
    shell.expose(subject, Kind.USE)
    shell.echo_if_tracing([subject])
    unmatched = [shell.state]
    outcome: Outcome = [], []
    falling: States = []
    start = unmatched
    for patterns, body, falls in node.arms:
        shell.state, shell.source = start[0], node.source
        answers = [_matches(shell, subject, pattern) for pattern in patterns]
        if shell.state is not start[0] and unmatched:  # a pattern has set a variable
            unmatched = union(unmatched, [shell.state])
        chosen = union(unmatched if set(answers) != {False} else [], falling)
        unmatched = [] if True in answers and not falls else unmatched
        others = unmatched or outcome[0] or outcome[1] or ([] if chosen else start)
        ended = shell.branch(body, chosen, others)
        outcome = either(outcome, ended)
        falling = union(falling, union(*ended)) if falls else falling
    return either(outcome, (unmatched, []))


def _matches(shell: Shell, subject: str, word: AnyWord) -> bool | None:
    """None when that cannot be told."""
    text = pattern_of([(word, QUOTED)]) if isinstance(word, str) else expand_pattern(shell, word.pieces)
    shell.budget.spend(8 + len(shell.state.variables) // 8 + reading_cost(text) + len(subject) * len(text) // 256)
    if text == "*":
        return True
    if not (subject + text).isascii() or "nocasematch" in shell.state.options:
        return None
    pattern = Wildcard(text)
    return pattern.matches(subject) if pattern.exact else None


def _redirected(shell: Shell, node: Redirected) -> Outcome:
    mark = shell.mark()
    outcome = run_redirected(shell, node.redirects, lambda: shell.execute(node.body, [shell.state]))
    shell.note_saved(mark)
    return outcome


def _calculation(shell: Shell, node: Calculation) -> Outcome:
    shell.calculate(expand_text(shell, node.pieces))
    return undecided(shell.state)


def _coprocess(shell: Shell, node: Coprocess) -> Outcome:
    shell.capture(node.body, [shell.state.but(inputs={**shell.state.inputs, 0: UNKNOWN})])
    assign(shell, node.name, {0: NUMBER, 1: NUMBER})
    assign(shell, f"{node.name}_PID", NUMBER)
    return [shell.state], []


_ON_ALL_STATES: dict[type, Callable[[Shell, Any, States], Outcome]] = {If: _if, While: run_while}
_ON_EACH_STATE: dict[type, Callable[[Shell, Any], Outcome]] = {
    Selection: _case,
    For: run_for,
    Redirected: _redirected,
    Test: run_test,
    Calculation: _calculation,
    Function: define,
    Coprocess: _coprocess,
}
