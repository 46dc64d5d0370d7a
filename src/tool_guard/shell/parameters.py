"""`${...}` with an index, a prefix or an operator, and the positional parameters."""

from __future__ import annotations

from tool_guard.model import FETCHED, UNKNOWN, is_known
from tool_guard.shell.arrays import as_array, assign_element, element, is_exact, items_of, key_of, split_reference
from tool_guard.shell.expand import BREAK, EXPANDED, NOTHING, QUOTED, TYPED, expand_text, runs_of
from tool_guard.shell.parse_dollar import DEFAULTING, Parameter
from tool_guard.shell.state import gap_of
from tool_guard.shell.syntax import Quoted
from tool_guard.shell.values import INHERITED, NUMBER, assign, lookup, single, text_of, texts_of
from tool_guard.trace import Split, is_several

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.arrays import Key
    from tool_guard.shell.expand import Run
    from tool_guard.shell.flow import Shell

    Found = str | list[str] | None  # a list for `@` and `*`


def expand_parameter(shell: Shell, parameter: Parameter, quoted: bool) -> list[Run]:
    name, operator = parameter.name, parameter.operator
    kind = QUOTED if quoted else EXPANDED
    if not name:
        operand = expand_text(shell, parameter.operand)
        shell.note("opaque" if operand[:1] == "(" else "unknown", "a `${...}` that only zsh can expand")
        shell.may_fail()
        return [(gap_of(operand), kind)]
    index = None if parameter.index is None else expand_text(shell, parameter.index)
    if index == "":
        shell.may_fail()
    every = name if name in ("@", "*") else index if parameter.index in (["@"], ["*"]) else None
    if parameter.prefix == "!":
        if every and name != every:
            return _runs(shell, _keys(shell, name), every, quoted)
        if operator in ("*", "@") and not parameter.operand:
            return [(Split(UNKNOWN), kind)]
    key = 0 if index is None or every else key_of(shell, name, index)
    shown = set(shell.quoted_files)
    found = _find(shell, name, every, None if index is None else (key,))
    if parameter.prefix == "!":
        return _indirect(shell, parameter, found, quoted)
    if parameter.prefix == "#" or operator[-1:] == "+":  # which show nothing of the value
        shell.quoted_files &= shown
    if parameter.prefix == "#":
        if operator or (index is not None and found is None):
            expand_text(shell, parameter.operand)
            shell.may_fail()
        return [(_length(found), kind)]
    if operator in DEFAULTING:
        return _defaulted(shell, parameter, found, key, every, quoted)
    if operator:
        from tool_guard.shell.operators import operate

        found = operate(shell, parameter, found)
        if isinstance(found, list) and not quoted and text_of(shell, "IFS") == "":  # bash may then join the items
            found = [Split(gap_of(*found))]
    return _runs(shell, found, every, quoted)


def _find(shell: Shell, name: str, every: str | None, keys: tuple[Key] | None) -> Found:
    arguments = shell.state.arguments
    shell.trace.step(len(arguments) // 16)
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
    if reference is NUMBER:
        name = ""
    elif not (reference.isascii() and (reference.isdigit() or reference in ("@", "*", "#"))):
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
        separators = text_of(shell, "IFS")
        separator = " " if separators is None else separators[:1]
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
    word = [(run, EXPANDED if kind == TYPED else kind) for run, kind in runs_of(shell, parameter.operand, quoted)]
    word = [("", QUOTED if quoted else EXPANDED), *[run for run in word if not (quoted and run[1] == NOTHING)]]
    value = "".join([run for run, _ in word])
    missing = text is None or (not text and parameter.operator[0] == ":")
    if (operator == "?" and missing) or (operator == "=" and not name.isidentifier()):
        shell.may_fail()
    if isinstance(found, list) and any(isinstance(item, Split) for item in found) and operator != "?":
        return [(Split(gap_of(*found, value)), QUOTED if quoted else EXPANDED)]
    if text is INHERITED and name not in before.variables and operator != "?":
        shell.maybe_unset.append(name)
    elif text and not text.strip(UNKNOWN + FETCHED) and text is not NUMBER and operator != "?":  # it may be empty
        if operator == "=" and name.isidentifier() and parameter.index is None:
            assign(shell, name, gap_of(text, value))
        return [(gap_of(text, value), QUOTED if quoted else EXPANDED)]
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
