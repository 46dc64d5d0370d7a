"""`declare` and its kin, `unset` and `let`."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, Split, gap_of, is_known
from tool_guard.shell.builtins.options import split_options
from tool_guard.shell.expand.assignments import Declared, build, perform, snapshot
from tool_guard.shell.expand.variables import assign, assign_named, forget_all, listing, lookup, split_reference, store
from tool_guard.shell.state import FUNCTION_PREFIX, texts_of
from tool_guard.shell.syntax.parser import DECLARERS, Parser
from tool_guard.shell.syntax.tree import ShellSyntaxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell

_KEPT = frozenset("aAcilnrux")
_IMPLIED = {"export": "x", "readonly": "r"}


def _declare(shell: Shell, argv: list[str]) -> None:
    command = argv[0]
    added = set(_IMPLIED.get(command, ""))
    removed: set[str] = set()
    at = 1
    while at < len(argv) and argv[at][:1] in ("-", "+") and len(argv[at]) > 1:
        at += 1
        if argv[at - 1] == "--":
            break
        (added if argv[at - 1][0] == "-" else removed).update(argv[at - 1][1:])
    if not added | removed <= _KEPT | set("fFgpt") or (command in _IMPLIED and not added <= set("xrnfpaA")):
        shell.note(Kind.UNKNOWN, f"an option of {command}")
        added.add("?")
    if command in _IMPLIED and "n" in added:
        added, removed = set(), {"x"}
    if at == len(argv) or ("p" in added and command not in _IMPLIED) or added & {"f", "F"}:
        if added & {"f", "F"}:
            shell.output.append(UNKNOWN)
        elif at < len(argv) and all(map(is_known, argv[at:])):
            shell.output.append(_values_of(shell, argv[at:]))
        else:
            shell.output.append(listing(shell))
        if added >= {"f", "x"}:
            _export_functions(shell, argv[at:])
        return
    local = command not in _IMPLIED and "g" not in added and shell.state.saved is not None
    if not (added or removed or local):  # zsh prints each variable that is given no value
        shell.expose(_values_of(shell, [name for name in argv[at:] if name.isidentifier()]), Kind.READ)
    if command == "local" and not local:  # an error in bash, but not in zsh
        added.add("?")
    for argument in argv[at:]:
        _declare_one(shell, argument, added, removed, local)


def _values_of(shell: Shell, names: list[str]) -> str:
    return gap_of(*[text for name in names for text in texts_of(lookup(shell, name))])


def _export_functions(shell: Shell, names: list[str]) -> None:
    state = shell.state
    exported = {
        f"{FUNCTION_PREFIX}{name}%%": f"() {found.text}" for name in names if (found := state.functions.get(name))
    }
    shell.state = state.but(env={**state.env, **exported})


def _declare_one(shell: Shell, argument: str, added: set[str], removed: set[str], local: bool) -> None:
    declared = argument if isinstance(argument, Declared) else _from_text(shell, argument)
    if declared is None:
        return
    name, state = declared.name, shell.state
    letters = set(state.attributes.get(name, ""))
    if "r" in letters and "?" not in letters:
        return
    if local and state.saved is not None and name not in state.saved:
        saved = {**state.saved, **snapshot(state, [name])}
        shell.state = state.but(saved=saved, variables={**state.variables, name: None})
        letters &= {"x"}
        if name == "PATH":
            store(shell, name, None)
    elif "g" in added and shell.calls:
        added = added | {"?"}  # a local variable may hide the one that is set
    if added & {"l", "u", "c"}:
        letters -= {"l", "u", "c"}
    letters = (letters | (added & (_KEPT | {"?"}))) - removed
    _set_letters(shell, name, letters - {"r"} - (added & {"n"}))
    if letters & {"a", "A"} and not isinstance(old := lookup(shell, name), dict):
        store(shell, name, {0: old} if old is not None and name in shell.state.variables else {})
    value = declared.value
    if isinstance(value, str) and isinstance(shell.state.variables.get(name), dict) and declared.index_text is None:
        declared = _as_array(shell, declared, value)
    if value is not None:
        perform(shell, declared, export="x" in letters)
    elif "x" in added and name in shell.state.variables:
        store(shell, name, shell.state.variables[name], export=True)
    _set_letters(shell, name, letters)


def _set_letters(shell: Shell, name: str, letters: set[str]) -> None:
    state = shell.state
    text = "".join(sorted(letters))
    if text != state.attributes.get(name, ""):
        shell.budget.spend(len(state.attributes) // 16)
        shell.state = state.but(attributes={**state.attributes, name: text})


def _from_text(shell: Shell, argument: str) -> Declared | None:
    """An argument that became `name=value`, or just a name, only after expansion."""
    bracket, equals = argument.find("["), argument.find("=")
    if 0 <= bracket < equals:
        equals = max(argument.find("]=", bracket) + 1, argument.find("]+=", bracket) + 2, equals)
    reference = argument if equals < 0 else argument[:equals]
    declared = Declared(argument)
    declared.name, declared.index_text = split_reference(shell, reference.removesuffix("+"))
    declared.appends = reference.endswith("+")
    declared.value = None if equals < 0 else argument[equals + 1 :]
    if not is_known(reference) and not declared.name:
        forget_all(shell, argument)
    elif isinstance(argument, Split):
        shell.note(Kind.UNKNOWN, "a declaration that may become several")
    return declared if declared.name else None


def _as_array(shell: Shell, declared: Declared, value: str) -> Declared:
    """Given to an array, a value in parentheses is read again as code."""
    if not is_known(value):
        shell.note_code(value, Kind.UNKNOWN, "an array whose text cannot be worked out")
    if value[:1] != "(" or value[-1:] != ")":
        return declared
    shell.budget.spend(len(value) // 16)
    try:
        assignment = Parser(f"{declared.name}={value}".replace("\0", "")).assignment([], False)
    except ShellSyntaxError:
        assignment = None
    if assignment is None or not isinstance(assignment.value, list):
        shell.note(Kind.OPAQUE, "code in a string that cannot be worked out")
        return declared
    array = Declared(declared)
    array.name, array.index_text, array.appends = declared.name, None, False
    with shell.budget:
        array.value = build(shell, declared.name, assignment.value, declared.appends)
    return array


def _unset(shell: Shell, argv: list[str]) -> None:
    options, names = split_options(shell, argv)
    for name in names:
        state = shell.state
        letters = state.attributes.get(name, "")
        if "f" in options or (not options and name in state.functions and state.variables.get(name) is None):
            functions = {key: found for key, found in state.functions.items() if key != name}
            shell.state = state.but(functions=functions if is_known(name) else dict.fromkeys(functions))
        elif not name.isidentifier() or ("n" in letters and "n" not in options):
            assign_named(shell, name, None)
        elif "r" not in letters and ("n" in letters or "n" not in options):
            _set_letters(shell, name, set())
            assign(shell, name, None)
            if state.saved is not None and name not in state.saved and len(shell.calls) > 1:
                store(shell, name, UNKNOWN)  # a caller's local variable goes, and shows the one that it hid


def _let(shell: Shell, argv: list[str]) -> None:
    for expression in argv[1:]:
        shell.calculate(expression)


COMMANDS: Mapping[str, Builtin] = {"unset": _unset, "let": _let} | dict.fromkeys(DECLARERS, _declare)
