"""Loops. Known values and known input are gone through one by one; otherwise rounds repeat until nothing is new."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import NUMBER, UNKNOWN, Several, gap_of, is_known, is_several
from tool_guard.shell.builtins.jumps import ANY_LOOP
from tool_guard.shell.expand.globs import below
from tool_guard.shell.expand.variables import assign, store
from tool_guard.shell.expand.words import expand_word
from tool_guard.shell.run.alternatives import MAX_REPEATS
from tool_guard.shell.state import is_number, merge, same, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from tool_guard.core.effects import Listing
    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Outcome, State, States
    from tool_guard.shell.syntax.compound import For, While
    from tool_guard.shell.syntax.tree import Node

MAX_UNROLLED = 256  # rounds, counting those of enclosing loops
_EXACT_ROUNDS = 2


class Loop:
    """Collects the states that leave one loop."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.left: States = []

    def run(self, node: Node, states: States, others: States) -> tuple[States, States, States]:
        """The states after success, after failure, and after `continue`."""
        shell = self.shell
        start = len(shell.jumps)
        shell.loops += 1
        good, bad = shell.branch(node, states, others)
        shell.loops -= 1
        continued: States = []
        passing = []
        for kind, count, state in shell.jumps[start:]:
            if kind not in ("break", "continue"):
                passing.append((kind, count, state))
                continue
            if count != 1 and shell.loops:
                passing.append((kind, count if count == ANY_LOOP else count - 1, state))
            if count == ANY_LOOP or (kind == "break" and count == 1):
                self.left = union(self.left, [state])
            if kind == "continue" and count in (1, ANY_LOOP):
                continued = union(continued, [state])
        shell.jumps[start:] = passing
        return good, bad, continued

    def body(self, node: Node, states: States, others: States) -> States:
        """The states that start the next round."""
        repeats = bool(states and others)  # so the number of rounds is not known
        with self.shell.trace.setting(repeating=repeats or self.shell.trace.repeating):
            good, bad, continued = self.run(node, states, others)
        return union(union(good, bad), continued)

    def repeat(self, states: States, one_round: Callable[[States], States]) -> States:
        """Returns every state in which a round starts."""
        shell = self.shell
        seen = started = states
        rounds = 0
        outer = shell.unrolled
        allowance = MAX_UNROLLED // outer
        shell.unrolled = outer * 4
        cover: State | None = None
        while states:
            shell.budget.spend(4)
            changes = shell.world.changes
            following = one_round(states)
            if rounds or shell.world.changes == changes:  # a second round finds the files that the first has written
                following = [state for state in following if not any(same(state, old) for old in seen)]
            if allowance and following and _unread(following) < _unread(states):
                allowance -= 1
                seen = following
            else:
                rounds += 1
                if following and (rounds >= _EXACT_ROUNDS or shell.repeats > MAX_REPEATS):
                    # Each merge only turns values into gaps, so this ends.
                    merged = merge([cover, *following] if cover else [*states, *following])
                    following = [] if cover and same(merged, cover) else [merged]
                    cover = merged
                seen = [*seen, *following]
            started = union(started, following)
            states = [] if following and shell.is_spent() else following
        shell.unrolled = outer
        return started


def _unread(states: States) -> int:
    return max(sum(len(text) for text in state.inputs.values() if is_known(text)) for state in states)


def run_while(shell: Shell, node: While, states: States) -> Outcome:
    loop = Loop(shell)
    printed = len(shell.output)
    entered = False
    exact = True

    def one_round(starting: States) -> States:
        nonlocal entered, exact
        good, bad, continued = loop.run(node.condition, starting, [])
        staying, leaving = (bad, good) if node.until else (good, bad)
        loop.left = union(loop.left, leaving)
        if entered and not staying:
            return continued
        entered = True
        exact = exact and bool(staying) and not leaving and _unread(staying) < _unread(starting)
        following = loop.body(node.body, staying, leaving or ([] if staying else starting))
        if node.step is not None:
            following = union(*shell.branch(node.step, following, [] if following else starting))
        return union(following, continued)

    seen = loop.repeat(states, one_round)
    if not exact:
        shell.blur(printed)
    ends = loop.left or seen  # a loop that seems endless is not trusted to be
    return ends, ends


def run_for(shell: Shell, node: For) -> Outcome:
    listings = len(shell.world.listings)
    if node.words is None:
        values = list(shell.state.arguments[1:])
    else:
        values = [value for word in node.words for value in expand_word(shell, word)]
    if len(values) * shell.unrolled > MAX_UNROLLED:
        values = _summarised(values, shell.world.listings[listings:])
    shell.echo_if_tracing(values)
    if node.selects:
        shell.expose(" ".join(values), Kind.READ)  # in the menu
        assign(shell, "REPLY", gap_of(*shell.state.inputs.values()))
        values = [Several(value) for value in [*values, ""]]
    loop = Loop(shell)
    states = before = [shell.state]
    outer = shell.unrolled
    shell.unrolled = outer * max(1, len(values))
    for value in _while_affordable(shell, values):

        def one_round(starting: States, value: str = value) -> States:
            bound = union([], [_bind(shell, node, state, value) for state in starting])
            return loop.body(node.body, bound, starting if is_several(value) else [])

        states = loop.repeat(states, one_round) if is_several(value) else one_round(states)
        if not states:
            break
    shell.unrolled = outer
    if not values:
        loop.body(node.body, [], [_bind(shell, node, before[0], UNKNOWN)])
    ends = union(states, loop.left)
    return ends, ends


def _while_affordable(shell: Shell, values: list[str]) -> Iterator[str]:
    for index, value in enumerate(values):
        if index < len(values) - 1 and shell.is_spent():
            yield gap_of(*values[index:])
            return
        yield value


def _bind(shell: Shell, node: For, state: State, value: str) -> State:
    shell.state, shell.source = state, node.source
    # A loop over a reference variable points it at each name in turn.
    (store if "n" in state.attributes.get(node.name, "") else assign)(shell, node.name, value)
    return shell.state


def _summarised(values: list[str], listings: Sequence[Listing]) -> list[str]:
    """Numbers, and the matches of each glob, as one value. Other words are kept: any of them may matter."""
    patterns = {path: listing.pattern for listing in listings if len(listing.paths) > 1 for path in listing.paths}
    kept: list[str] = []
    previous = None
    for value in values:
        group = patterns.get(value) or ("0" if is_number(value) else None)
        if group is None:
            kept.append(value)
        elif group != previous:
            kept.append(below(group) if value in patterns else Several(NUMBER))
        previous = group
    return kept
