"""What a shell that another command starts takes from its environment and its name."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import is_known
from tool_guard.core.trace import SWITCHES
from tool_guard.shell.state import FUNCTION_PREFIX, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import State

_NOT_INHERITED = ("IFS", "PWD", "RANDOM", "_")
# With any other option on, a script does no more than without it.
_REVEALING = {"xtrace": "x", "verbose": "v", "allexport": "a", "keyword": "k"}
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
    if names := _switched_on(state.env, script):
        from tool_guard.shell.builtins.settings import switch

        shell.state = state.but(env={name: text for name, text in state.env.items() if name != SWITCHES})
        for name in _REVEALING:
            if name in names or not is_known(names):
                switch(shell, name, True)
        state = shell.state
    for name, text in state.env.items():
        if name.startswith(FUNCTION_PREFIX) and text.startswith("()"):
            definition = name.removeprefix(FUNCTION_PREFIX).removesuffix("%%") + text
            state = (union(*shell.evaluate(definition, [state])) or [state])[0]
    return state


def _switched_on(env: Mapping[str, str], script: str) -> str:
    """The names of the options on the shell's command line, in `SHELLOPTS`, and after `#!`."""
    names = env.get(SWITCHES, "") + env.get("SHELLOPTS", "")
    for word in script.partition("\n")[0].split() if script.startswith("#!") else ():
        if word[0] == "-" and word[1:].isalpha():
            names += "".join([name for name, letter in _REVEALING.items() if letter in word])
    return names
