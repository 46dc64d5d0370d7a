"""`test`, `[` and `[[`: they look at files, and some operators read their operands as code."""

from __future__ import annotations

from tool_guard.core.effects import Kind, Part
from tool_guard.core.text import Split, gap_of, is_known
from tool_guard.shell.expand.variables import read_reference, store
from tool_guard.shell.expand.words import expand_value
from tool_guard.shell.state import is_number, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell
    from tool_guard.shell.state import Outcome
    from tool_guard.shell.syntax.compound import Test

_ON_A_FILE = frozenset(f"-{letter}" for letter in "abcdefghkprsuwxGLNOS")
_ON_TWO_FILES = ("-nt", "-ot", "-ef")
_ON_NUMBERS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_ON_TEXT = ("=", "==", "!=")
_CONNECTIVES = ("&&", "||", "-a", "-o")
_BEFORE_A_TEST = ("!", "(", *_CONNECTIVES)


def _test(shell: Shell, argv: list[str]) -> Outcome | None:
    operands = argv[1:-1] if argv[0] == "[" else argv[1:]
    _look(shell, operands)
    # An unquoted gap may become `-v 'a[$(...)]'`, and so may two quoted ones side by side.
    gaps = [not is_known(operand) and not is_number(operand) for operand in operands]
    pairs = any(gap and (gaps[at] or "[" in operands[at]) for at, gap in enumerate(gaps[:-1], 1))
    if pairs or any(isinstance(operand, Split) for operand in operands):
        shell.note(Kind.UNKNOWN, "a test whose operators cannot be worked out")
    if argv[0] == "[" and argv[-1] != "]":
        return None
    return _decided(shell, operands)


def _decided(shell: Shell, operands: list[str]) -> Outcome | None:
    """Only a single comparison of known text is worked out."""
    if not all(map(is_known, operands)):
        return None
    if len(operands) == 2 and operands[0] in ("-n", "-z"):
        holds = bool(operands[1]) == (operands[0] == "-n")
    elif len(operands) == 3 and operands[1] in _ON_TEXT and "".join(operands).isascii():
        holds = (operands[0] == operands[2]) == (operands[1] != "!=")
    else:
        return None
    return ([shell.state], []) if holds else ([], [shell.state])


def _compared(operands: list[str]) -> list[str]:
    """Whether a secret is set tells nothing of it. A comparison does, and so does the error from a faulty test."""
    terms: list[list[str]] = [[]]
    for operand in operands:
        if operand in _CONNECTIVES:
            terms.append([])
        elif terms[-1] or operand != "!":
            terms[-1].append(operand)
    return [operand for term in terms if not (all(terms) and _tests_presence(term)) for operand in term]


def _tests_presence(term: list[str]) -> bool:
    if len(term) == 3:
        return term[1] in _ON_TEXT and "" in term
    return len(term) == 1 or (len(term) == 2 and term[0] in ("-n", "-z"))


def _look(shell: Shell, operands: list[str]) -> None:
    if not "".join(operands).isascii():
        shell.expose(" ".join(_compared(operands)), Kind.USE)
    for at, operand in enumerate(operands[:-1]):
        following = operands[at + 1]
        if operand in _ON_TWO_FILES and at:
            shell.touch(Kind.STAT, operands[at - 1])
            shell.touch(Kind.STAT, following)
        elif operand in ("-v", "-R") and not following.isidentifier():
            read_reference(shell, following)
        elif operand in _ON_A_FILE and following and (not at or operands[at - 1] in _BEFORE_A_TEST):
            shell.touch(Kind.STAT, following)


def run_test(shell: Shell, node: Test) -> Outcome:
    before = shell.state
    operands = [expand_value(shell, word) for word in node.words]
    shell.budget.spend(len(operands))
    shell.part = Part(node.source, (), shell.trace.part)
    shell.echo_if_tracing(operands)
    _look(shell, [operand for word, operand in zip(node.words, operands, strict=True) if word not in ("(", ")")])
    for at, word in enumerate(node.words[1:-1], 1):
        if word in _ON_NUMBERS:
            shell.calculate(operands[at - 1])
            shell.calculate(operands[at + 1])
        elif word == "=~":
            store(shell, "BASH_REMATCH", gap_of(operands[at - 1]))
    # An operator counts only as typed, and the right side of `==` may be a pattern.
    typed = len(operands) > 1 and isinstance(node.words[-2], str)
    plain = len(operands) == 2 or (
        typed and set(operands[-1]).isdisjoint("*?[(\\") and "nocasematch" not in before.options
    )
    decided = _decided(shell, operands) if typed and plain else None
    states = union([shell.state], [before] if "&&" in node.words or "||" in node.words else [])
    return decided or (states, states)


COMMANDS: Mapping[str, Builtin] = {"test": _test, "[": _test}
