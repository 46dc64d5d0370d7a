"""`${...}` with an index, a prefix or an operator, and the positional parameters."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import NUMBER, UNKNOWN, Split, gap_of, is_all_gap, is_known, is_several
from tool_guard.shell.expand.operators import operate
from tool_guard.shell.expand.runs import BREAK, EXPANDED, NOTHING, QUOTED, TYPED, expand_text
from tool_guard.shell.expand.variables import (
    as_array,
    assign,
    assign_element,
    element,
    is_exact,
    is_inherited,
    items_of,
    key_of,
    lookup,
    separators_of,
    single,
    split_reference,
    text_of,
)
from tool_guard.shell.state import is_digits, is_number, texts_of
from tool_guard.shell.syntax.tree import DEFAULTING, Parameter, Quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.expand.operators import Found
    from tool_guard.shell.expand.variables import Key
    from tool_guard.shell.process import Run, Shell


def expand_parameter(shell: Shell, parameter: Parameter, quoted: bool) -> list[Run]:
    name, operator = parameter.name, parameter.operator
    kind = QUOTED if quoted else EXPANDED
    if not name:
        operand = expand_text(shell, parameter.operand)
        shell.note(Kind.OPAQUE if operand[:1] == "(" else Kind.UNKNOWN, "a `${...}` that only zsh can expand")
        shell.may_fail()
        return [(gap_of(operand), kind)]
    index = None if parameter.index is None else expand_text(shell, parameter.index)
    if index == "":
        shell.may_fail()
    every = name if name in ("@", "*") else index if parameter.index in (["@"], ["*"]) else None
    if parameter.prefix == "!":
        if every and name != every and not operator:
            return _runs(shell, _keys(shell, name), every, quoted)
        if operator in ("*", "@") and not parameter.operand:
            return [(Split(UNKNOWN), kind)]
    key = 0 if index is None or every else key_of(shell, name, index)
    found = _find(shell, name, every, None if index is None else (key,))
    if parameter.prefix == "!":
        return _indirect(shell, parameter, found, quoted)
    if parameter.prefix == "#":
        if operator or (index is not None and found is None):
            expand_text(shell, parameter.operand)
            shell.may_fail()
        return [(_length(found), kind)]
    if operator in DEFAULTING:
        return _defaulted(shell, parameter, found, key, every, quoted)
    if operator:
        found = operate(shell, parameter, found)
        if isinstance(found, list) and not quoted and text_of(shell, "IFS") == "":  # bash may then join the items
            found = [Split(gap_of(*found))]
    return _runs(shell, found, every, quoted)


def _find(shell: Shell, name: str, every: str | None, keys: tuple[Key] | None) -> Found:
    arguments = shell.state.arguments
    shell.budget.spend(len(arguments) // 16)
    if name in ("@", "*"):
        return list(arguments[1:])
    if name == "#":
        return _length(list(arguments[1:]))
    if name.isdigit():
        place = int(name[:9])
        if any(map(is_several, arguments[1 : place + 1])):
            return single(arguments[-1]) if not any(map(is_several, arguments[:-1])) else gap_of(*arguments)
        if place < len(arguments):
            return arguments[place]
        # A program such as xargs may stand one gap in for many arguments.
        return None if arguments and (len(arguments) == 1 or is_known(arguments[-1]) or shell.calls) else UNKNOWN
    if every:
        return items_of(as_array(lookup(shell, name)))
    if keys is None:
        return text_of(shell, name)
    return element(as_array(lookup(shell, name)), keys[0])


def _keys(shell: Shell, name: str) -> list[str]:
    array = as_array(lookup(shell, name))
    if not is_exact(array):
        return [Split(gap_of(*texts_of(array)))]
    return [str(key) for key in (sorted(array) if all(type(key) is int for key in array) else array)]


def _length(found: Found) -> str:
    if isinstance(found, list):
        return NUMBER if any(map(is_several, found)) else str(len(found))
    return str(len(found or "")) if (found or "").isascii() else NUMBER


def _indirect(shell: Shell, parameter: Parameter, found: Found, quoted: bool) -> list[Run]:
    reference = " ".join(found) if isinstance(found, list) else found or ""
    name, index = reference, None
    if reference == NUMBER:
        name = ""
    elif not (is_digits(reference) or reference in ("@", "*", "#")):
        name, index = split_reference(shell, reference)
    if not name or "n" in shell.state.attributes.get(parameter.name, ""):
        operand = expand_text(shell, parameter.operand)
        shell.may_fail()
        return [(Split(gap_of(reference, operand, *shell.state.arguments)), QUOTED if quoted else EXPANDED)]
    target = Parameter(name, quoted)
    target.index = None if index is None else [Quoted(index)]
    target.operator, target.operand = parameter.operator, parameter.operand
    return expand_parameter(shell, target, quoted)


def _runs(shell: Shell, found: Found, every: str | None, quoted: bool) -> list[Run]:
    kind = QUOTED if quoted else EXPANDED
    if not isinstance(found, list):
        return [(found or "", kind)]
    separator = " "
    if every == "*":
        separators = separators_of(shell)
        separator = separators[:1] if is_known(separators[:1]) else gap_of(separators)
        if quoted:
            return [(separator.join(map(single, found)), kind)]
    runs: list[Run] = []
    for text in found:
        runs += [(separator, BREAK), (text, kind)]
    return runs[1:] or [("", NOTHING if quoted else EXPANDED)]


def _defaulted(
    shell: Shell, parameter: Parameter, found: Found, key: Key, every: str | None, quoted: bool
) -> list[Run]:
    """`${name:-word}` and its kin. The word is judged even where it is not used."""
    operator, name = parameter.operator[-1], parameter.name
    text = (" ".join(found) if found else None) if isinstance(found, list) else found
    before = shell.state
    word = [(run, EXPANDED if kind == TYPED else kind) for run, kind in shell.runs(parameter.operand, quoted)]
    word = [("", QUOTED if quoted else EXPANDED), *[run for run in word if not (quoted and run[1] == NOTHING)]]
    value = "".join([run for run, _ in word])
    if operator == "?":  # the word is an error message
        shell.expose(value, Kind.READ)
    missing = text is None or (not text and parameter.operator[0] == ":")
    if (operator == "?" and missing) or (operator == "=" and not name.isidentifier()):
        shell.may_fail()
    if isinstance(found, list) and any(isinstance(item, Split) for item in found) and operator != "?":
        return [(Split(gap_of(*found, value)), QUOTED if quoted else EXPANDED)]
    if is_inherited(shell, name) and parameter.index is None and operator != "?":
        shell.maybe_unset.append(name)
    elif text and is_all_gap(text) and not is_number(text) and operator != "?":  # it may be empty
        if operator == "=" and name.isidentifier() and parameter.index is None:
            assign(shell, name, gap_of(text, value))
        return [(gap_of(value if operator == "+" else text + value), QUOTED if quoted else EXPANDED)]
    if missing == (operator == "+"):
        shell.state = before
        return _runs(shell, None if operator == "+" and not isinstance(found, list) else found, every, quoted)
    if operator == "=" and name.isidentifier():
        if parameter.index is None:
            assign(shell, name, value)
        else:
            assign_element(shell, name, key, value)
        return _runs(shell, _find(shell, name, None, (key,)), None, quoted)
    return _runs(shell, None, None, quoted) if operator == "?" else word
