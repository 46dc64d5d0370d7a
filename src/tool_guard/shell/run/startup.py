"""What a shell that another command starts takes from its environment and its name."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.shell.state import FUNCTION_PREFIX, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import State

_NOT_INHERITED = ("IFS", "PWD", "RANDOM", "_")
# To a plain POSIX shell, `[[ a || b ]]` and `a &>f b` each hold a second command.
_BASH_ONLY = ("[[", "&>", "$'", "$[", "((")


def start(shell: Shell, script: str) -> State:
    state = shell.state
    starter = shell.trace.part
    shell.source = starter.source
    if state.arguments and (name := state.arguments[0]) not in ("sh", "bash"):
        stored = shell.world.text_of(name, state.cwd) if shell.world.written(name, state.cwd) is None else None
        shell.on_disk = stored is not None and stored.removeprefix("\ufeff").splitlines() == script.splitlines()
    if starter.argv and starter.argv[0].rpartition("/")[2] in ("sh", "dash", "ash"):
        portable = script.replace("$((", "")
        if any(syntax in portable for syntax in _BASH_ONLY):
            shell.note(Kind.UNKNOWN, "bash syntax that `sh` may read in another way")
    if any(name in state.env for name in _NOT_INHERITED):
        state = state.but(variables={name: text for name, text in state.env.items() if name not in _NOT_INHERITED})
    for name, text in state.env.items():
        if name.startswith(FUNCTION_PREFIX) and text.startswith("()"):
            definition = name.removeprefix(FUNCTION_PREFIX).removesuffix("%%") + text
            state = (union(*shell.evaluate(definition, [state])) or [state])[0]
    return state
