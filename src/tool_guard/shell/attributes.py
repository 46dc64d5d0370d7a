"""Variables that do more than hold text: those given attributes by `declare`, and those special to the shell."""

from __future__ import annotations

from tool_guard.model import UNKNOWN, is_known
from tool_guard.shell.state import gap_of
from tool_guard.shell.values import NUMBER, assign, assign_named, lookup, store, texts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Value

_MAX_REFERENCES = 8  # as bash
_RENAME_COMMANDS = ("BASH_CMDS", "BASH_ALIASES")
_ZSH_SETTINGS = ("path", "fpath", "cdpath", "commands", "functions", "aliases")


def referent(shell: Shell, name: str) -> str:
    """The name at the end of a chain of `declare -n`."""
    state = shell.state
    for _ in range(_MAX_REFERENCES):
        target = state.variables.get(name)
        if "n" not in state.attributes.get(name, "") or not isinstance(target, str):
            return name
        name = target
    return UNKNOWN


def read_through(shell: Shell, name: str) -> Value:
    from tool_guard.shell.arrays import read_reference

    target = referent(shell, name)
    if "n" in shell.state.attributes.get(target, ""):
        return None
    with shell.trace:
        return lookup(shell, target) if target.isidentifier() else read_reference(shell, target)


def assign_special(shell: Shell, name: str, value: Value, export: bool) -> None:
    letters = shell.state.attributes.get(name, "")
    if name in _RENAME_COMMANDS:
        shell.note("opaque", f"{name}, which changes what a command name runs")
    elif name in _ZSH_SETTINGS:
        shell.note("unknown", f"`{name}`, which is a setting in zsh")
    elif name == "BASH_ARGV0":
        shell.state = shell.state.but(arguments=[gap_of(*texts_of(value)), *shell.state.arguments[1:]])
    elif name == "PS4" and "xtrace" in shell.state.options:
        expand_prompt(shell, "".join(texts_of(value)))
    if "n" in letters and (target := referent(shell, name)) != name:
        with shell.trace:
            if target.isidentifier():
                assign(shell, target, value, export)
            else:
                assign_named(shell, target, value)
    elif "r" not in letters or "?" in letters:
        if name != "_" and not letters and lookup(shell, name) is NUMBER:
            letters = "i"
        if isinstance(value, dict):
            value = {key: _converted(shell, text, letters) for key, text in value.items()}
        elif value is not None:
            value = _converted(shell, value, letters)
        store(shell, name, value, export)
    if "r" in letters:
        shell.may_fail()


def _converted(shell: Shell, text: str, letters: str) -> str:
    if "i" in letters:
        from tool_guard.shell.arithmetic import calculate

        number = calculate(shell, text)
        return gap_of(text) if "?" in letters else number
    if "?" in letters:
        return gap_of(text)
    if "c" in letters:
        return text.capitalize()
    return text.lower() if "l" in letters else text.upper() if "u" in letters else text


def expand_prompt(shell: Shell, text: str) -> str:
    """Follow what `${name@P}` or PS4 would run."""
    from tool_guard.shell.escapes import decode
    from tool_guard.shell.expand import expand_again

    if not is_known(text):
        shell.note_code(text, "unknown", "a prompt string that cannot be worked out")
    expanded = expand_again(shell, text)
    if "\\" not in text:
        return expanded
    expand_again(shell, decode(text, "format")[0])  # `\044` is a dollar sign
    shell.note("unknown", "a prompt string with escapes")
    return gap_of(expanded)
