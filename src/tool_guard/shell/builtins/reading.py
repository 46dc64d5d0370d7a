"""Builtins that set variables from input or from arguments."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import (
    BELOW,
    NUMBER,
    Origin,
    Several,
    Split,
    file_behind,
    gap_from,
    gap_of,
    is_known,
    origins_in,
)
from tool_guard.shell.builtins.options import split_options
from tool_guard.shell.expand.runs import BLANKS, split_keeping
from tool_guard.shell.expand.variables import assign, assign_named, separators_of
from tool_guard.shell.state import is_digits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell
    from tool_guard.shell.state import Outcome

MAX_INPUT = 64 * 1024


def _input(shell: Shell, options: dict[str, str]) -> tuple[int, str]:
    descriptor = options.get("u", "0")
    inputs = shell.state.inputs
    if not is_digits(descriptor):
        return -1, gap_of(*inputs.values())
    number = int(descriptor[:9])
    text = shell.input(number)
    if text is None or len(text) > MAX_INPUT:
        return number, gap_of(text or "")
    if (Origin.INPUT, path := file_behind(text)) in origins_in(text):
        shell.touch(Kind.READ, path)
        return number, gap_from(Origin.CONTENT, path, text[0])
    return number, text


def _leave(shell: Shell, number: int, rest: str) -> None:
    if number in shell.state.inputs:
        shell.state = shell.state.but(inputs={**shell.state.inputs, number: rest})


def _one_path(text: str) -> str | None:
    """What each line is, when the input is the paths that one search found."""
    line = text.rstrip("\n\0")
    return line if BELOW in line and "\n" not in line and "\0" not in line else None


def _read(shell: Shell, argv: list[str]) -> Outcome | None:
    options, names = split_options(shell, argv, "adinNptu")
    number, text = _input(shell, options)
    delimiter = options.get("d", "\n")[:1] or "\0"
    separators = separators_of(shell)
    line, found, rest = text.partition(delimiter)
    simple = set(options) <= set("adprsu") and is_known(separators + delimiter) and all(map(str.isidentifier, names))
    if not simple or not is_known(line) or ("\\" in line and "r" not in options):
        path = _one_path(text) if simple and len(names) <= 1 and "a" not in options else None
        if path is None and not file_behind(text):
            _leave(shell, number, gap_of(text))
        if "a" in options:
            assign_named(shell, options["a"], {0: Split(gap_of(text))})
        for name in names or ["REPLY"] * ("a" not in options):
            assign_named(shell, name, path or gap_of(text))
        return None
    shell.budget.spend(len(line) // 8 + len(rest) // 4096)
    _leave(shell, number, rest)
    line = line.replace("\0", "")
    if "a" in options:
        assign_named(shell, options["a"], dict(enumerate(_split(line, separators, len(line) + 1))))
    elif not names:
        assign(shell, "REPLY", line)
    else:
        fields = _split(line, separators, len(names))
        for name, field in zip(names, fields + [""] * len(names), strict=False):
            assign(shell, name, field)
    return ([shell.state], []) if found else ([], [shell.state])


def _split(line: str, separators: str, most: int) -> list[str]:
    """The last of `most` fields takes the rest of the line."""
    blanks = "".join(letter for letter in separators if letter in BLANKS)
    tokens = split_keeping(line.strip(blanks), separators)[::-1]
    fields: list[str] = []
    while tokens:
        rest = "".join(tokens[::-1]) if len(fields) == most - 1 else None
        field = "" if len(tokens[-1]) == 1 and tokens[-1] in separators else tokens.pop()
        parted = False
        while tokens and len(tokens[-1]) == 1 and tokens[-1] in separators:
            if tokens[-1] not in blanks:
                if parted:
                    break
                parted = True
            tokens.pop()
        if rest is not None and tokens:
            return [*fields, rest]
        fields.append(field)
    return fields


def _mapfile(shell: Shell, argv: list[str]) -> None:
    options, names = split_options(shell, argv, "dnOsuCc")
    number, text = _input(shell, options)
    delimiter = options.get("d", "\n")[:1] or "\0"
    if set(options) <= set("dtu") and is_known(text + delimiter):
        *lines, last = text.split(delimiter)
        ending = "" if "t" in options or delimiter == "\0" else delimiter
        items = [(line + ending).partition("\0")[0] for line in lines] + [last] * bool(last)
        shell.budget.spend(len(items) // 4)
    else:
        path = _one_path(text) if set(options) <= set("dtu") else None
        items = [Several(path) if path else Split(gap_of(text))]
    _leave(shell, number, text if file_behind(text) else gap_of(text))
    assign_named(shell, names[0] if names else "MAPFILE", dict(enumerate(items)))
    if "C" in options:
        with shell.budget:
            shell.evaluate(f"{options['C']} 0 {gap_of(text)}", [shell.state])


def _getopts(shell: Shell, argv: list[str]) -> None:
    gap = gap_of(*argv[3:], *shell.state.arguments)
    if len(argv) > 2:
        assign_named(shell, argv[2], gap)
    assign(shell, "OPTARG", gap)
    assign(shell, "OPTIND", NUMBER)


COMMANDS: Mapping[str, Builtin] = {"read": _read, "mapfile": _mapfile, "readarray": _mapfile, "getopts": _getopts}
