"""Functions and aliases."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, Split
from tool_guard.core.trace import IN_PROJECT_CODE
from tool_guard.shell.expand.assignments import restored
from tool_guard.shell.process import SPECIAL_BUILTINS
from tool_guard.shell.state import changed, either, undecided, union
from tool_guard.shell.syntax.escapes import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Outcome, State
    from tool_guard.shell.syntax.tree import Function

_MAX_REENTRY = 2
# Bash or zsh calls these without being told to.
_HOOKS = ("command_not_found_handle", "command_not_found_handler", "chpwd", "zshexit", "precmd", "preexec")


def define(shell: Shell, node: Function) -> Outcome:
    state = shell.state
    shell.budget.spend(len(state.functions) // 16)
    node.on_disk = shell.on_disk
    shell.state = state = state.but(functions={**state.functions, node.name: node})
    if node.name in _HOOKS or node.name.startswith("TRAP"):
        jumps, printed = len(shell.jumps), len(shell.output)
        _call(shell, [node.name, Split(UNKNOWN)])
        shell.blur(printed)
        del shell.jumps[jumps:]
    return [state], []


def call_defined(shell: Shell, argv: list[str], source: str) -> Outcome:
    state = shell.state
    name = argv[0]
    is_sure = name in state.functions and name not in state.doubtful and name not in SPECIAL_BUILTINS
    if is_sure and name not in state.aliases:
        return _call(shell, argv)
    # Whether an alias is expanded depends on the shell and its options, so each meaning of the name is judged.
    printed = len(shell.output)
    outcome = _expand_alias(shell, argv) if name in state.aliases else ([], [])
    if name in state.functions:
        shell.state = state
        outcome = either(outcome, _call(shell, argv))
    if not is_sure:
        shell.state = state
        outcome = either(outcome, shell.dispatch(argv, source, False))
    shell.blur(printed)
    return outcome


def _expand_alias(shell: Shell, argv: list[str]) -> Outcome:
    state = shell.state
    text, used = state.aliases[argv[0]], 1
    while text[-1:] in (" ", "\t") and used < len(argv) and argv[used] in state.aliases:
        text += state.aliases[argv[used]]
        used += 1
    others = {name: value for name, value in state.aliases.items() if name != argv[0]}
    shell.budget.spend(len(others) // 16)
    with shell.budget:
        good, bad = shell.evaluate(" ".join([text, *map(quote, argv[used:])]), [state.but(aliases=others)])
    ends = [end.but(aliases={**state.aliases, **end.aliases}) for end in union(good, bad)]
    return ends, ends


def _call(shell: Shell, argv: list[str]) -> Outcome:
    caller, name = shell.state, argv[0]
    function = caller.functions[name]
    if function is None or shell.calls.count(name) >= _MAX_REENTRY:
        reason = "calls itself" if function else "cannot be worked out"
        shell.note(Kind.OPAQUE, f"the function {name}, which {reason}")
        return _skipped(shell)
    if shell.is_spent():
        if function in shell.skimmed:
            return _skipped(shell)
        shell.skimmed.add(function)
    jumps, loops = len(shell.jumps), shell.loops
    shell.calls.append(name)
    shell.loops = 0
    state = caller.but(arguments=[*(caller.arguments[:1] or [UNKNOWN]), *argv[1:]], saved={})
    on_disk, shell.on_disk = shell.on_disk, function.on_disk
    with shell.trace.setting(excused=IN_PROJECT_CODE if function.on_disk else shell.trace.excused):
        good, bad = shell.execute(function.body, [state])
    shell.on_disk = on_disk
    shell.loops = loops
    shell.calls.pop()
    returned = shell.land("return", jumps)
    shell.jumps[jumps:] = [
        (kind, count, _back_in(caller, end) if kind == "error" else end) for kind, count, end in shell.jumps[jumps:]
    ]
    passed = union(good, returned)
    return changed((passed, passed if bad is good else union(bad, returned)), lambda end: _back_in(caller, end))


def _skipped(shell: Shell) -> Outcome:
    shell.output.append(UNKNOWN)
    return undecided(shell.state)


def _back_in(caller: State, end: State) -> State:
    return restored(end, end.saved or {}).but(arguments=caller.arguments, saved=caller.saved)
