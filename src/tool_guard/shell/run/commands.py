"""Carries out a simple command: its words, its redirections and its assignments, in that order."""

from __future__ import annotations

from tool_guard.core.effects import LEFT_OUT, Content
from tool_guard.core.text import gap_of, is_all_gap
from tool_guard.shell.process import SPECIAL_BUILTINS
from tool_guard.shell.state import changed, either, undecided
from tool_guard.shell.syntax.tree import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Outcome, State, States
    from tool_guard.shell.syntax.tree import Simple


_COMMAND_STEPS = 5


def run_simple(shell: Shell, node: Simple, states: States) -> Outcome:
    if (
        len(states) == 1
        and node.plain
        and not (node.redirects and any(type(each.target) is Word for each in node.redirects))
    ):
        return _run_in(shell, node, states[0])
    from tool_guard.shell.run.alternatives import in_each

    return in_each(shell, states, lambda state: _run_in(shell, node, state))


def _run_in(shell: Shell, node: Simple, state: State) -> Outcome:
    shell.budget.spend(_COMMAND_STEPS)
    shell.state, shell.source, shell.settings = state, node.source, None
    readers = len(shell.readers)
    listings, mark = len(shell.world.listings), shell.mark()
    argv = node.plain or _arguments(shell, node)
    printed = len(shell.output)
    if node.words and node.words[0] in ("echo", "printf"):
        _note_printer(shell, node)
    if node.redirects:
        from tool_guard.shell.run.redirects import run_redirected

        outcome = run_redirected(shell, node.redirects, lambda: _start(shell, node, argv), argv)
    else:
        outcome = _start(shell, node, argv)
    if len(shell.readers) > readers:
        from tool_guard.shell.run.redirects import feed_readers

        stdin = state.inputs.get(0, "")
        feed_readers(shell, readers, stdin if argv[:1] == ["tee"] and stdin else gap_of(stdin, *shell.output[printed:]))
    if node.redirects:
        shell.note_saved(mark)
    if len(shell.world.listings) > listings and argv and shell.is_program(argv[0]):
        is_told = not is_all_gap("".join(shell.output[printed:])) or shell.world.changes > mark[1]
        if not is_told:  # as after `ls *`, nothing holds the matches any more
            del shell.world.listings[listings:]
    shell.last_argument = argv[-1] if argv else ""
    if not shell.last_argument.isascii():
        shell.some_argument = gap_of(shell.some_argument, shell.last_argument)
    return outcome


def _arguments(shell: Shell, node: Simple) -> list[str]:
    argv: list[str] = []
    for word in node.words:
        if isinstance(word, str):
            argv.append(word)
        elif isinstance(word, Word):
            from tool_guard.shell.expand.words import expand_word

            argv += expand_word(shell, word)
        else:
            from tool_guard.shell.expand.assignments import as_arguments

            argv += as_arguments(shell, word, argv)
    return argv


def _start(shell: Shell, node: Simple, argv: list[str]) -> Outcome:
    if node.assignments:
        return _run_with(shell, node, argv)
    return shell.dispatch(argv, node.source) if argv else undecided(shell.state)


def _run_with(shell: Shell, node: Simple, argv: list[str]) -> Outcome:
    from tool_guard.shell.expand.assignments import as_argument, perform, restored, snapshot

    before = shell.state
    for assignment in node.assignments:
        declared = as_argument(shell, assignment, [])
        shell.echo_if_tracing([declared])
        perform(shell, declared, export=bool(argv))
    states = [shell.state]
    if not argv:
        return states, states if "$(" in node.source or "`" in node.source or before.attributes else []
    saved = snapshot(before, [assignment.name for assignment in node.assignments])
    outcome = shell.dispatch(argv, node.source)
    after = changed(outcome, lambda state: restored(state, saved))
    return either(after, outcome) if argv[0] in SPECIAL_BUILTINS else after


def _note_printer(shell: Shell, node: Simple) -> None:
    if len(node.words) > 1 and not shell.trace.excused:
        blanked = " ".join([str(node.words[0]), LEFT_OUT, *[redirect.source for redirect in node.redirects]])
        shell.printers.append(Content(node.source, blanked, shell.trace.part))
