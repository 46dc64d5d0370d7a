"""Carries out a simple command that has expansions, assignments or redirections, or that is not a program."""

from __future__ import annotations

from tool_guard.loader import on_demand
from tool_guard.model import UNKNOWN, Part, is_known
from tool_guard.shell import BUILTINS
from tool_guard.shell.flow import COMMAND_STEPS
from tool_guard.shell.state import gap_of, union
from tool_guard.shell.syntax import Word
from tool_guard.trace import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Outcome, State, States
    from tool_guard.shell.syntax import Node, Simple

    # A builtin changes `shell.state`. It returns None when it may succeed or fail in that state.
    Builtin = Callable[[Shell, list[str]], Outcome | None]

# Given no file, these may take just the start of their input, and leave the rest to the next command.
_NIBBLERS = frozenset(["head", "dd", "line", "sed", "grep", "awk", "od", "xxd", "cmp", "perl", "python", "python3"])


def run_simple(shell: Shell, node: Simple, states: States) -> Outcome:
    if len(states) == 1 and node.plain and not any(isinstance(each.target, Word) for each in node.redirects):
        return _run_in(shell, node, states[0])
    from tool_guard.shell.alternatives import in_each

    return in_each(shell, states, lambda state: _run_in(shell, node, state))


def run_stage(shell: Shell, stage: Node, states: States, text: str | None) -> tuple[str, States]:
    """One command of a pipeline, given what the one before prints. Returns what it prints, and how it ends."""
    if text is None:
        return shell.capture(stage, states)
    fed = [state.but(inputs={**state.inputs, 0: text}) for state in states]
    shell.begun.discard(text)
    output, ends = shell.capture(stage, fed)
    changed = [end for end in ends if end not in fed]
    return output, [end.but(inputs=states[0].inputs) for end in changed]


def _run_in(shell: Shell, node: Simple, state: State) -> Outcome:
    shell.trace.step(COMMAND_STEPS)
    shell.state, shell.source = state, node.source
    readers = len(shell.readers)
    shell.quoted_files.clear()
    argv = node.plain or _arguments(shell, node)
    printed = len(shell.output)
    if node.redirects:
        from tool_guard.shell.redirects import run_redirected

        outcome = run_redirected(shell, node.redirects, lambda: _start(shell, node, argv), argv)
    else:
        outcome = _start(shell, node, argv)
    if len(shell.readers) > readers:
        from tool_guard.shell.redirects import feed_readers

        stdin = state.inputs.get(0, "")
        feed_readers(shell, readers, stdin if argv[:1] == ["tee"] and stdin else gap_of(stdin, *shell.output[printed:]))
    shell.last_argument = argv[-1] if argv else ""
    return outcome


def _arguments(shell: Shell, node: Simple) -> list[str]:
    argv: list[str] = []
    for word in node.words:
        if isinstance(word, str):
            argv.append(word)
        elif isinstance(word, Word):
            from tool_guard.shell.expand import expand_word

            argv += expand_word(shell, word)
        else:
            from tool_guard.shell.assignments import as_arguments

            argv += as_arguments(shell, word, argv)
    return argv


def _start(shell: Shell, node: Simple, argv: list[str]) -> Outcome:
    if node.assignments:
        from tool_guard.shell.assignments import run_with

        return run_with(shell, node, argv)
    if not argv:
        states = [shell.state]
        return states, states
    return dispatch(shell, argv, node.source)


def dispatch(shell: Shell, argv: list[str], source: str, definitions: bool = True) -> Outcome:
    """Start an alias, a function, a builtin or a program. `command` leaves out the first two, the `definitions`."""
    name, state = argv[0], shell.state
    if definitions and (name in state.functions or name in state.aliases):
        from tool_guard.shell.functions import call_defined

        return call_defined(shell, argv, source)
    if name not in BUILTINS:
        return run_program(shell, argv, source)
    builtin: Builtin = on_demand(f"shell.builtins.{BUILTINS[name]}").COMMANDS[name]
    shell.source = source
    shell.part = Part(source, argv, shell.trace.part)
    shell.trace.commands.append(shell.part)
    outcome = builtin(shell, argv)
    if outcome is None:
        states = [shell.state]
        return states, states
    return outcome


def run_program(shell: Shell, argv: list[str], source: str) -> Outcome:
    state, trace = shell.state, shell.trace
    stdin = shell.input()
    if state.sourced and argv[0] in ("env", "printenv") and (len(argv) == 1 or argv[0] == "printenv"):
        shell.part = Part(source, (), trace.part)
        for path in state.sourced:
            shell.touch("read", path)
    effects = len(trace.effects)
    shell.output.append(trace.run(Command(argv, state.cwd, state.env, stdin), source))
    if stdin and argv[0] in _NIBBLERS and is_known(stdin) and not any(e.real for e in trace.effects[effects:]):
        state = state.but(inputs={**state.inputs, 0: UNKNOWN})
    states = [state]
    return states, states


def either(first: Outcome, second: Outcome) -> Outcome:
    return union(first[0], second[0]), union(first[1], second[1])
