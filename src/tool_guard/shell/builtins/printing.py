"""`echo` and `printf`, whose output may become a path, a script or a query."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, gap_of, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell


def _echo(shell: Shell, argv: list[str]) -> None:
    at = 1
    ending, escapes = "\n", ""
    while at < len(argv) and len(option := argv[at]) > 1 and option[0] == "-" and not option[1:].strip("neE"):
        ending = "" if "n" in option else ending
        escapes = option.replace("n", "")[1:][-1:] or escapes
        at += 1
    text = " ".join(argv[at:])
    if at + 1 < len(argv) and not is_known(text[:1]) and any(word[:2] in ("-n", "-e", "-E") for word in argv[at:]):
        text = gap_of(text)  # the gap may be nothing, or an option, so that more options follow
    if "\\" in text and escapes != "E":
        from tool_guard.shell.syntax.escapes import decode

        decoded, cut = decode(text, "echo" if escapes else "%b")
        if escapes:
            text, ending = decoded, "" if cut else ending
        elif decoded != text and shell.capturing:
            shell.note(Kind.UNKNOWN, "backslashes for echo, which zsh and sh read as escapes")
        elif decoded != text and shell.trace.part.argv:  # whoever started this shell may use what it prints
            text += UNKNOWN
    shell.output.append(text + ending)


def _printf(shell: Shell, argv: list[str]) -> None:
    from tool_guard.shell.builtins.formats import formatted
    from tool_guard.shell.builtins.options import may_be_option, split_options
    from tool_guard.shell.expand.variables import assign_named

    options, operands = split_options(shell, argv, "v")
    if operands and may_be_option(operands[0]) and "--" not in argv:
        shell.note(Kind.UNKNOWN, "a format for printf that may be an option")
    text = formatted(shell, operands[0], operands[1:]) if operands else ""
    shell.budget.spend(len(text) // 256)
    if "v" not in options:
        shell.output.append(text if is_known("".join(options)) else gap_of(text))
    elif operands:
        assign_named(shell, options["v"], text.partition("\0")[0])


COMMANDS: Mapping[str, Builtin] = {"echo": _echo, "printf": _printf}
