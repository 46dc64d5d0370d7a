"""Reading and setting variables."""

from __future__ import annotations

from tool_guard.model import UNKNOWN, is_known
from tool_guard.shell.state import gap_of
from tool_guard.trace import Several, Split, is_several

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Value


class Gap(str):
    """A gap about which one thing is known, so that it equals only itself."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other


class Sourced(str):
    """A gap for a value that `source` took from the file at `path`. To print it is to show that file's content."""

    path: str


NUMBER = Gap(UNKNOWN)  # some integer: it holds no code, no blank and no slash
INHERITED = Gap(UNKNOWN)  # from the host's environment, where it may be unset
_NUMBERS = frozenset(
    {"RANDOM", "SRANDOM", "SECONDS", "LINENO", "BASHPID", "PPID", "UID", "EUID", "SHLVL", "EPOCHSECONDS", "OPTIND"}
    | {"?", "$", "!", "BASH_SUBSHELL", "HISTCMD"}
)
# Bash sets these itself, whatever was assigned to them.
_VOLATILE = _NUMBERS | {"_", "BASH_COMMAND", "BASH_REMATCH", "FUNCNAME", "PIPESTATUS", "DIRSTACK", "EPOCHREALTIME"}
_SPECIAL = frozenset(
    {"BASH_CMDS", "BASH_ALIASES", "BASH_ARGV0", "PS4", "path", "fpath", "cdpath", "commands", "functions", "aliases"}
    | _NUMBERS
)


def hiding(path: str) -> Sourced:
    gap = Sourced(UNKNOWN)
    gap.path = path
    return gap


def is_number(text: str) -> bool:
    return text is NUMBER or (text.isascii() and text.removeprefix("-").isdigit())


def single(text: str) -> str:
    """One of the arguments that the text stands for."""
    return "".join([text, ""]) if is_several(text) or text is INHERITED else text


def texts_of(value: Value) -> Iterable[str]:
    return () if value is None else (value,) if isinstance(value, str) else value.values()


def lookup(shell: Shell, name: str) -> Value:
    state = shell.state
    if name in _VOLATILE:
        if name in _NUMBERS:
            return NUMBER
        if name == "PIPESTATUS":
            return {0: NUMBER, -1: Several(UNKNOWN)}
        return shell.last_argument if name == "_" else {0: Split(gap_of(*texts_of(state.variables.get(name))))}
    if name in state.variables:
        if "n" in state.attributes.get(name, ""):
            from tool_guard.shell.attributes import read_through

            return read_through(shell, name)
        value = state.variables[name]
        if isinstance(value, dict):
            shell.trace.step(len(value) // 16)
        elif isinstance(value, Sourced):
            shell.quoted_files.add(value.path)
        return value
    if name == "PWD":
        return state.cwd
    if name == "HOME":
        return shell.trace.files.home
    if name == "BASH_SOURCE":
        return state.arguments[0] if state.arguments else UNKNOWN
    return "/tmp" if name == "TMPDIR" else " \t\n" if name == "IFS" else INHERITED


def is_inherited(shell: Shell, name: str) -> bool:
    return name not in shell.state.variables and lookup(shell, name) is INHERITED


def text_of(shell: Shell, name: str) -> str | None:
    """What `$name` gives, or None when it is unset."""
    value = lookup(shell, name)
    if isinstance(value, dict):
        from tool_guard.shell.arrays import element

        return element(value, 0)
    return value


def assign(shell: Shell, name: str, value: Value, export: bool = False) -> None:
    """Set a variable as `name=value` would, or unset it."""
    if name in _SPECIAL or shell.state.attributes.get(name, "x") != "x":
        from tool_guard.shell.attributes import assign_special

        assign_special(shell, name, value, export)
    else:
        store(shell, name, value, export)


def store(shell: Shell, name: str, value: Value, export: bool = False) -> None:
    state = shell.state
    shell.trace.step(1 + len(state.variables) // 16)
    old = state.variables.get(name)
    if shell.traps and old and old != value and _trap_may_use(shell, name):
        shell.jumps.append(("exit", 0, state))  # the shell may stop here, and the trap then sees the old value
    if isinstance(value, str):
        value = single(value)
        if isinstance(old, dict):
            from tool_guard.shell.arrays import with_element

            value = with_element(shell, old, 0, value)
    shell.state = state = state.but(variables={**state.variables, name: value})
    # A name in capitals may have been exported before the call.
    if (
        export
        or name.isupper()
        or name in state.env
        or "x" in state.attributes.get(name, "")
        or "allexport" in state.options
    ):
        if value is None and name != "PATH":  # with no PATH, bash looks for programs in the working folder
            state.env = {key: text for key, text in state.env.items() if key != name}
        elif name not in ("IFS", "REPLY", "OPTARG", "OPTIND", "BASH_REMATCH", "MAPFILE") or export:
            state.env = {**state.env, name: value if isinstance(value, str) else gap_of(*texts_of(value))}


def _trap_may_use(shell: Shell, name: str) -> bool:
    scripts = [*shell.traps, *[function.text for function in shell.state.functions.values() if function]]
    shell.trace.step(len(scripts) // 4 + sum(map(len, scripts)) // 4096)
    return any(f"${name}" in script or f"${{{name}" in script for script in scripts)


def assign_named(shell: Shell, reference: str, value: Value) -> None:
    """Set what a builtin's argument names: a variable, an element of an array, or something unknown."""
    if reference.isidentifier():
        assign(shell, reference, value)
    elif is_known(reference) and "[" not in reference:
        return
    else:
        from tool_guard.shell.arrays import assign_reference

        assign_reference(shell, reference, value)
