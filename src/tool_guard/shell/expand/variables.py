"""Reading and setting variables: plain ones, those with attributes or a meaning to the shell, and arrays.

An array that holds an argument standing for several has no known indexes.
"""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import JOB, NUMBER, UNKNOWN, Several, Split, carrying, gap_of, is_known, is_several
from tool_guard.secrets.environment import environment_listing, inherited
from tool_guard.shell.expand.runs import BLANKS
from tool_guard.shell.state import is_number, texts_of
from tool_guard.shell.syntax.tree import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell
    from tool_guard.shell.state import Array, Value

    Key = int | str | None  # None: not known


_NUMBERS = frozenset(
    {"RANDOM", "SRANDOM", "SECONDS", "LINENO", "BASHPID", "PPID", "UID", "EUID", "SHLVL", "EPOCHSECONDS", "OPTIND"}
    | {"?", "$", "!", "BASH_SUBSHELL", "HISTCMD"}
)
# Bash sets these itself, whatever was assigned to them.
_VOLATILE = _NUMBERS | {"_", "BASH_COMMAND", "BASH_REMATCH", "FUNCNAME", "PIPESTATUS", "DIRSTACK", "EPOCHREALTIME"}
_ALWAYS_SET = _VOLATILE | {"PWD", "HOME", "BASH_SOURCE", "TMPDIR", "IFS"}
_RENAME_COMMANDS = ("BASH_CMDS", "BASH_ALIASES")
_ZSH_SETTINGS = ("path", "fpath", "cdpath", "commands", "functions", "aliases", "argv")
_PRINTED = ("PS3", "PS4", "TIMEFORMAT", "TIMEFMT")  # by `select`, `set -x` and `time`
_SPECIAL = _NUMBERS | {*_RENAME_COMMANDS, *_ZSH_SETTINGS, *_PRINTED, "BASH_ARGV0"}
_MAX_REFERENCES = 8  # as bash


def single(text: str) -> str:
    """One of the arguments that the text stands for."""
    return "".join([text, ""]) if is_several(text) else text


def lookup(shell: Shell, name: str) -> Value:
    state = shell.state
    if name in _VOLATILE:
        if name in _NUMBERS:
            return JOB if name == "!" and shell.has_jobs else NUMBER
        if name == "PIPESTATUS":
            return {0: NUMBER, -1: Several(UNKNOWN)}
        return shell.last_argument if name == "_" else {0: Split(gap_of(*texts_of(state.variables.get(name))))}
    if name in state.variables:
        if "n" in state.attributes.get(name, ""):
            return _read_through(shell, name)
        value = state.variables[name]
        if isinstance(value, dict):
            shell.budget.spend(len(value) // 16)
        elif value and name.isupper() and not is_known(value):  # whatever it holds, its name may tell
            return carrying(value, inherited(shell.world, name))
        return value
    if name == "PWD":
        return state.cwd
    if name == "HOME":
        return shell.world.home
    if name in ("argv", "BASH_ARGV"):
        return gap_of(*state.arguments)
    if name == "BASH_SOURCE":
        return state.arguments[0] if state.arguments else UNKNOWN
    if name == "TMPDIR":
        return shell.world.temp_folder
    return BLANKS if name == "IFS" else inherited(shell.world, name, state.env)


def is_inherited(shell: Shell, name: str) -> bool:
    """Whether it comes from the host's environment, where it may be unset."""
    return name.isidentifier() and name not in shell.state.variables and name not in _ALWAYS_SET


def text_of(shell: Shell, name: str) -> str | None:
    """What `$name` gives, or None when it is unset."""
    value = lookup(shell, name)
    return element(value, 0) if isinstance(value, dict) else value


def separators_of(shell: Shell) -> str:
    separators = text_of(shell, "IFS")
    return BLANKS if separators is None else separators


def assign(shell: Shell, name: str, value: Value, export: bool = False) -> None:
    """Set a variable as `name=value` would, or unset it."""
    if name in _SPECIAL or shell.state.attributes.get(name, "x") != "x":
        _assign_special(shell, name, value, export)
    else:
        store(shell, name, value, export)


def store(shell: Shell, name: str, value: Value, export: bool = False) -> None:
    state = shell.state
    shell.budget.spend(1 + len(state.variables) // 16)
    old = state.variables.get(name)
    if shell.traps and old and old != value and _trap_may_use(shell, name):
        shell.jumps.append(("exit", 0, state))  # the shell may stop here, and the trap then sees the old value
    if isinstance(value, str):
        value = single(value)
        if isinstance(old, dict):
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
    shell.budget.spend(len(scripts) // 4 + sum(map(len, scripts)) // 4096)
    return any(f"${name}" in script or f"${{{name}" in script or "${!" in script for script in scripts)


def assign_named(shell: Shell, reference: str, value: Value, export: bool = False) -> None:
    """Set what a builtin's argument names: a variable, an element of an array, or something unknown."""
    if reference.isidentifier():
        assign(shell, reference, value, export)
    elif "[" in reference or not is_known(reference):
        _assign_reference(shell, reference, value)


def _referent(shell: Shell, name: str) -> str:
    """The name at the end of a chain of `declare -n`."""
    state = shell.state
    for _ in range(_MAX_REFERENCES):
        target = state.variables.get(name)
        if "n" not in state.attributes.get(name, "") or not isinstance(target, str):
            return name
        name = target
    return UNKNOWN


def _read_through(shell: Shell, name: str) -> Value:
    target = _referent(shell, name)
    if "n" in shell.state.attributes.get(target, ""):
        return None
    with shell.budget:
        return lookup(shell, target) if target.isidentifier() else read_reference(shell, target)


def _assign_special(shell: Shell, name: str, value: Value, export: bool) -> None:
    letters = shell.state.attributes.get(name, "")
    if name in _RENAME_COMMANDS:
        shell.note(Kind.OPAQUE, f"{name}, which changes what a command name runs")
    elif name in _ZSH_SETTINGS:
        shell.note(Kind.UNKNOWN, f"`{name}`, which is a setting in zsh")
    elif name == "BASH_ARGV0":
        shell.state = shell.state.but(arguments=[gap_of(*texts_of(value)), *shell.state.arguments[1:]])
    elif name == "PS4" and "xtrace" in shell.state.options:
        show_prompt(shell, value)
    elif name in _PRINTED:
        shell.expose("".join(texts_of(value)), Kind.READ)
    if "n" in letters and (target := _referent(shell, name)) != name:
        with shell.budget:
            assign_named(shell, target, value, export)
    elif "r" not in letters or "?" in letters:
        if not letters and lookup(shell, name) == NUMBER:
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
        number = shell.calculate(text)
        return gap_of(text) if "?" in letters else number
    if "?" in letters:
        return gap_of(text)
    if "c" in letters:
        return text.capitalize()
    return text.lower() if "l" in letters else text.upper() if "u" in letters else text


def show_prompt(shell: Shell, value: Value) -> None:
    shell.expose(expand_prompt(shell, "".join(texts_of(value))), Kind.READ)


def expand_prompt(shell: Shell, text: str) -> str:
    """Follow what `${name@P}` or PS4 would run."""
    from tool_guard.shell.syntax.escapes import decode

    if not is_known(text):
        shell.note_code(text, Kind.UNKNOWN, "a prompt string that cannot be worked out")
    expanded = shell.expand_again(text)
    if "\\" not in text:
        return expanded
    shell.expand_again(decode(text, "format")[0])  # `\044` is a dollar sign
    shell.note(Kind.UNKNOWN, "a prompt string with escapes")
    return gap_of(expanded)


def as_array(value: Value) -> Array:
    if isinstance(value, dict):
        return value
    return {} if value is None else {0: value if is_known(value) or is_number(value) else Split(value)}


def is_exact(array: Array) -> bool:
    return not any(map(is_several, array.values()))


def items_of(array: Array) -> list[str]:
    if all(type(key) is int for key in array):
        return [array[key] for key in sorted(array)]
    return list(array.values())


def end_of(array: Array) -> int:
    return 1 + max((key for key in array if isinstance(key, int)), default=-1)


def key_of(shell: Shell, name: str, index: str) -> Key:
    """An index is arithmetic, which can run commands, unless the array is associative."""
    letters = shell.state.attributes.get(name, "")
    if "A" in letters and "?" not in letters:
        return text_key(shell, index)
    number = shell.calculate(index)
    return int(number) if is_known(number) else None


def text_key(shell: Shell, index: str) -> Key:
    """A key of an associative array. One that is not known is not kept, so a secret in it is not followed further."""
    shell.expose(index, Kind.USE)
    return None if not is_known(index) or "'" in index else 0 if index == "0" else index


def element(array: Array, key: Key) -> str | None:
    if key is None or not is_exact(array):
        texts = list(array.values())
        if len(texts) == 1:
            return single(texts[0]) if not is_known(texts[0]) else UNKNOWN
        return NUMBER if -1 in array or all(map(is_number, texts)) else gap_of(*texts)
    return array.get(key + end_of(array) if isinstance(key, int) and key < 0 else key)


def with_element(shell: Shell, array: Array, key: Key, text: str | None) -> Array:
    shell.budget.spend(len(array) // 8)
    if key == "":
        shell.may_fail()
    if key is None or not is_exact(array):
        return {0: Split(gap_of(text or "", *array.values()))}
    if isinstance(key, int) and key < 0:
        key += end_of(array)
        if key < 0:
            shell.may_fail()
            return array
    return {**array, key: text} if text is not None else {at: old for at, old in array.items() if at != key}


def assign_element(shell: Shell, name: str, key: Key, text: str | None, appends: bool = False) -> None:
    array = as_array(lookup(shell, name))
    if appends:
        text = (element(array, key) or "") + (text or "")
    assign(shell, name, with_element(shell, array, key, text))


def split_reference(shell: Shell, reference: str) -> tuple[str, str | None]:
    """The name and expanded index of `name[index]` held in a string. The name is empty when it is not known."""
    name, bracket, index = reference.partition("[")
    if not is_known(name):
        shell.note_code(reference, Kind.UNKNOWN, "a variable whose name cannot be worked out")
    if not is_name(name):
        return "", None
    if not bracket:
        return name, None
    if not is_known(index) and "A" in shell.state.attributes.get(name, ""):
        shell.note_code(index, Kind.UNKNOWN, "an index that cannot be worked out")
    return name, shell.expand_again(index.removesuffix("]"))


def read_reference(shell: Shell, reference: str) -> Value:
    name, index = split_reference(shell, reference)
    if not name:
        return gap_of(reference)
    value = lookup(shell, name)
    if index is None:
        return value
    if index in ("@", "*"):
        return Split(gap_of(*texts_of(value)))
    return element(as_array(value), key_of(shell, name, index))


def _assign_reference(shell: Shell, reference: str, value: Value) -> None:
    name, index = split_reference(shell, reference)
    if not name:
        if not is_known(reference):
            forget_all(shell, gap_of(*texts_of(value)))
    elif index is None or index in ("@", "*"):
        assign(shell, name, value)
    else:
        text = value if value is None or isinstance(value, str) else gap_of(*value.values())
        assign_element(shell, name, key_of(shell, name, index), text)


def forget_all(shell: Shell, gap: str) -> None:
    """Any variable may have been set."""
    variables = shell.state.variables
    shell.state = shell.state.but(variables={name: gap_of(gap, *texts_of(old)) for name, old in variables.items()})


def listing(shell: Shell) -> str:
    """What `set` and `declare -p` print."""
    return environment_listing(
        shell.world, [text for value in shell.state.variables.values() for text in texts_of(value)]
    )
