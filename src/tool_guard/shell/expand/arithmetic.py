"""Shell arithmetic. A variable's value is itself an expression, and an index in it can run commands."""

from __future__ import annotations

import operator

from tool_guard.core.effects import Kind
from tool_guard.core.text import (
    BELOW,
    COUNT,
    FETCHED,
    JOB,
    NAME_LETTERS,
    NUMBER,
    UNKNOWN,
    gap_of,
    is_known,
    without_origins,
)
from tool_guard.shell.expand.variables import as_array, assign, assign_element, element, key_of, lookup, text_of
from tool_guard.shell.state import is_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tool_guard.shell.expand.variables import Key
    from tool_guard.shell.process import Shell

    Result = int | None  # None: not known

_SOME_DIGITS = "\ufdd3"
_WORD = frozenset(NAME_LETTERS + "#@" + _SOME_DIGITS + UNKNOWN + FETCHED + BELOW)
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %", "**")
_BINDING = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_ASSIGNING = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_SYMBOLS = _ASSIGNING | {*_BINDING, "++", "--"}
_MAX_REVISITS = 3


def _divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "<<": lambda left, right: left << right % 64,
    ">>": lambda left, right: left >> right % 64,
    "**": lambda left, right: pow(left, right, 1 << 64),
}


class InvalidError(Exception):
    """The text is not an expression, so bash stops with an error."""


def _spelled(text: str) -> str:
    """The text for use inside an expression, where an unknown number must not look like unknown code."""
    return text.replace(NUMBER, _SOME_DIGITS).replace(COUNT, _SOME_DIGITS).replace(JOB, _SOME_DIGITS)


def calculate(shell: Shell, text: str) -> str:
    result = _evaluate(shell, _spelled(text), (), True)
    return NUMBER if result is None else str(result)


def _evaluate(shell: Shell, text: str, reading: tuple[str, ...], certain: bool) -> Result:
    if not is_known(text):
        shell.note_code(text, Kind.UNKNOWN, "arithmetic on text that cannot be worked out")
    shell.budget.spend(1 + len(text) // 4)
    expression = Expression(shell, _tokens(without_origins(text)), reading, certain)
    try:
        result = expression.sequence() if expression.tokens else 0
        if expression.tokens:
            raise InvalidError
    except InvalidError:
        shell.note(Kind.UNKNOWN, "arithmetic that is not valid")
        shell.may_fail()
        for token in expression.tokens:
            if token[0] == "[":
                shell.expand_again(token)
        return None
    return result


def _tokens(text: str) -> list[str]:
    """Last first. An index, with its brackets, is one token."""
    tokens = []
    at = 0
    while at < len(text):
        end = at + 1
        if text[at] in _WORD:
            while end < len(text) and text[end] in _WORD:
                end += 1
        elif text[at] == "[":
            depth = 1
            while end < len(text) and depth:
                depth += (text[end] == "[") - (text[end] == "]")
                end += 1
        else:
            end = next((at + size for size in (3, 2) if text[at : at + size] in _SYMBOLS), end)
        if text[at] not in " \t\n\r":
            tokens.append(text[at:end])
        at = end
    return tokens[::-1]


def _wrapped(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def _constant(token: str) -> Result:
    if not token.isascii() or len(token) > 64:
        return None
    base, mark, digits = token.rpartition("#")
    if not mark:
        base, digits = ("16", token[2:]) if token[:2] in ("0x", "0X") else ("8" if token[0] == "0" else "10", token)
    if not base.isdigit() or not 2 <= int(base) <= 64:
        raise InvalidError
    number = 0
    for letter in digits if int(base) > 36 else digits.lower():
        digit = _DIGITS.find(letter)
        if not 0 <= digit < int(base):
            raise InvalidError
        number = number * int(base) + digit
    return _wrapped(number)


class Expression:
    """Evaluates as it reads. Where it is not `certain` that bash does too, an assignment leaves a gap."""

    def __init__(self, shell: Shell, tokens: list[str], reading: tuple[str, ...], certain: bool) -> None:
        self.shell = shell
        self.tokens = tokens
        self.reading = reading
        self.certain = certain

    def _take(self, *symbols: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in symbols else ""

    def _name_is_next(self) -> bool:
        return bool(self.tokens) and self.tokens[-1].isidentifier()

    def _maybe(self, taken: bool | None, read: Callable[[], Result]) -> Result:
        certain, before = self.certain, self.shell.state
        self.certain = certain and taken is True
        with self.shell.budget:
            result = read()
        self.certain = certain
        if taken is False:
            self.shell.state = before
        return result

    def sequence(self) -> Result:
        result = self._assignment()
        while self._take(","):
            result = self._assignment()
        return result

    def _assignment(self) -> Result:
        ahead = [token for token in self.tokens[-2:-4:-1] if token[0] != "["]
        if not (self._name_is_next() and ahead and ahead[0] in _ASSIGNING):
            return self._conditional()
        name, keys = self._variable()
        symbol = self.tokens.pop()
        old = None if symbol == "=" else self._read(name, keys)
        with self.shell.budget:
            result = self._assignment()
        return self._write(name, keys, result if symbol == "=" else self._apply(symbol[:-1], old, result))

    def _conditional(self) -> Result:
        condition = self._binary(1)
        if not self._take("?"):
            return condition
        first = self._maybe(None if condition is None else bool(condition), self.sequence)
        if not self._take(":"):
            raise InvalidError
        second = self._maybe(None if condition is None else not condition, self._conditional)
        return None if condition is None else first if condition else second

    def _binary(self, lowest: int) -> Result:
        left = self._unary()
        while self.tokens:
            if self.tokens[-1] in ("++", "--"):  # `1++2` is `1 + +2`
                self.tokens[-1:] = self.tokens[-1]
            level = _BINDING.get(self.tokens[-1], 0)
            if level < lowest:
                break
            symbol = self.tokens.pop()
            if symbol in ("&&", "||"):
                needed = None if left is None else bool(left) == (symbol == "&&")
                right = self._maybe(needed, lambda level=level: self._binary(level + 1))  # type: ignore[misc]
                left = (
                    int(bool(left)) if needed is False else None if left is None or right is None else int(bool(right))
                )
            elif symbol == "**":
                with self.shell.budget:
                    left = self._apply(symbol, left, self._binary(level))
            else:
                left = self._apply(symbol, left, self._binary(level + 1))
        return left

    def _apply(self, symbol: str, left: Result, right: Result) -> Result:
        if (symbol in ("/", "%") and not right) or (symbol == "**" and (right is None or right < 0)):
            self.shell.may_fail()
            return None
        if left is None or right is None:
            return None
        return _wrapped(_OPERATIONS[symbol](left, right))

    def _unary(self) -> Result:
        symbol = self._take("++", "--", "+", "-", "!", "~", "(")
        if not symbol:
            return self._operand()
        if len(symbol) == 2 and self._name_is_next():
            name, keys = self._variable()
            return self._write(name, keys, self._apply(symbol[0], self._read(name, keys), 1))
        with self.shell.budget:
            result = self.sequence() if symbol == "(" else self._unary()
        if symbol == "(" and not self._take(")"):
            raise InvalidError
        if result is None:
            return None
        return _wrapped({"-": -result, "!": int(not result), "~": ~result}.get(symbol, result))

    def _operand(self) -> Result:
        if not self.tokens or self.tokens[-1][0] not in _WORD:
            raise InvalidError
        if not self._name_is_next():
            token = self.tokens.pop()
            if not token[0].isdigit() and token.strip(_SOME_DIGITS + "0123456789") and is_known(token):
                raise InvalidError
            if _SOME_DIGITS in token and token not in (_SOME_DIGITS, f"10#{_SOME_DIGITS}"):
                self.shell.may_fail()  # `0$n` is not octal
            return _constant(token)
        name, keys = self._variable()
        result = self._read(name, keys)
        if symbol := self._take("++", "--"):
            self._write(name, keys, self._apply(symbol[0], result, 1))
        return result

    def _variable(self) -> tuple[str, list[Key]]:
        name = self.tokens.pop()
        if not self.tokens or self.tokens[-1][0] != "[":
            return name, []
        index = self.tokens.pop()[1:].removesuffix("]")
        if self.shell.calls.count(f"index {index}") >= _MAX_REVISITS:
            raise InvalidError
        self.shell.calls.append(f"index {index}")
        with self.shell.budget:
            key = key_of(self.shell, name, self.shell.expand_again(index))
        self.shell.calls.pop()
        return name, [None if _SOME_DIGITS in index else key]

    def _text(self, name: str, keys: list[Key]) -> str:
        return (element(as_array(lookup(self.shell, name)), keys[0]) if keys else text_of(self.shell, name)) or ""

    def _read(self, name: str, keys: list[Key]) -> Result:
        text = self._text(name, keys)
        if self.reading.count(text) >= _MAX_REVISITS:
            raise InvalidError
        with self.shell.budget:
            return _evaluate(self.shell, _spelled(text), (*self.reading, text), self.certain)

    def _write(self, name: str, keys: list[Key], result: Result) -> Result:
        text = NUMBER if result is None else str(result)
        if not self.certain:
            old = self._text(name, keys)
            text = NUMBER if not old or is_number(old) else gap_of(old)
        if keys:
            assign_element(self.shell, name, keys[0], text)
        else:
            assign(self.shell, name, text)
        return result
