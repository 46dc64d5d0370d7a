"""Arrays. One that holds an argument standing for several has no known indexes."""

from __future__ import annotations

from tool_guard.model import UNKNOWN, is_known
from tool_guard.shell.expand import expand_again, expand_text, expand_value, expand_word
from tool_guard.shell.parse_assignment import Assignment, is_name
from tool_guard.shell.state import gap_of
from tool_guard.shell.values import NUMBER, assign, is_number, lookup, single, texts_of
from tool_guard.trace import Split, is_several

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Array, Value
    from tool_guard.shell.syntax import AnyWord

    Key = int | str | None  # None: not known


def as_array(value: Value) -> Array:
    if isinstance(value, dict):
        return value
    return {} if value is None else {0: value if is_known(value) or value is NUMBER else Split(value)}


def is_exact(array: Array) -> bool:
    return not any(map(is_several, array.values()))


def items_of(array: Array) -> list[str]:
    if all(type(key) is int for key in array):
        return [array[key] for key in sorted(array)]
    return list(array.values())


def _end(array: Array) -> int:
    return 1 + max((key for key in array if isinstance(key, int)), default=-1)


def key_of(shell: Shell, name: str, index: str) -> Key:
    """An index is arithmetic, which can run commands, unless the array is associative."""
    letters = shell.state.attributes.get(name, "")
    if "A" in letters and "?" not in letters:
        return None if not is_known(index) or "'" in index else 0 if index == "0" else index
    from tool_guard.shell.arithmetic import calculate

    number = calculate(shell, index)
    return int(number) if is_known(number) else None


def element(array: Array, key: Key) -> str | None:
    if key is None or not is_exact(array):
        texts = list(array.values())
        if len(texts) == 1:
            return single(texts[0]) if not is_known(texts[0]) else UNKNOWN
        return NUMBER if -1 in array or all(map(is_number, texts)) else gap_of(*texts)
    return array.get(key + _end(array) if isinstance(key, int) and key < 0 else key)


def with_element(shell: Shell, array: Array, key: Key, text: str | None) -> Array:
    shell.trace.step(len(array) // 8)
    if key == "":
        shell.may_fail()
    if key is None or not is_exact(array):
        return {0: Split(gap_of(text or "", *array.values()))}
    if isinstance(key, int) and key < 0:
        key += _end(array)
        if key < 0:
            shell.may_fail()
            return array
    return {**array, key: text} if text is not None else {at: old for at, old in array.items() if at != key}


def assign_element(shell: Shell, name: str, key: Key, text: str | None, appends: bool = False) -> None:
    array = as_array(lookup(shell, name))
    if appends:
        text = (element(array, key) or "") + (text or "")
    assign(shell, name, with_element(shell, array, key, text))


def build(
    shell: Shell, name: str, values: list[AnyWord | Assignment], appends: bool, associative: bool = False
) -> Array:
    """The array that `name=(values)` makes."""
    array = dict(as_array(lookup(shell, name))) if appends else {}
    shell.trace.step(len(array) // 8 + len(values))
    associative = associative or "A" in shell.state.attributes.get(name, "")
    end = _end(array)
    exact = True
    for value in values:
        if isinstance(value, Assignment):
            index = expand_text(shell, value.index or [])
            key = index if associative and is_known(index) else None if associative else key_of(shell, name, index)
            text = expand_value(shell, value.value)  # type: ignore[arg-type]
            if key is None or (isinstance(key, int) and key < 0) or "'" in index:
                key, exact = end, False
            key = 0 if key == "0" else key
            array[key] = array.get(key, "") + text if value.appends else text
            end = key + 1 if isinstance(key, int) else end
        else:
            exact = exact and not associative  # keys and values in turn
            for text in expand_word(shell, value, in_array=True):
                array[end] = text
                end += 1
    return array if exact else {**array, _end(array): Split(gap_of(*array.values()))}


def split_reference(shell: Shell, reference: str) -> tuple[str, str | None]:
    """The name and expanded index of `name[index]` held in a string. The name is empty when it is not known."""
    name, bracket, index = reference.partition("[")
    if not is_known(name):
        shell.note_code(reference, "unknown", "a variable whose name cannot be worked out")
    if not is_name(name):
        return "", None
    if not bracket:
        return name, None
    if not is_known(index) and "A" in shell.state.attributes.get(name, ""):
        shell.note_code(index, "unknown", "an index that cannot be worked out")
    return name, expand_again(shell, index.removesuffix("]"))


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


def assign_reference(shell: Shell, reference: str, value: Value) -> None:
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
