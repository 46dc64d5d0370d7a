"""`echo` and `printf`, whose output may become a path, a script or a query."""

from __future__ import annotations

from tool_guard.model import UNKNOWN, is_known
from tool_guard.shell.state import gap_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.flow import Shell


def _show_sources(shell: Shell) -> None:
    for path in sorted(shell.quoted_files):
        shell.touch("read", path)


def _echo(shell: Shell, argv: list[str]) -> None:
    if shell.quoted_files:
        _show_sources(shell)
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
        from tool_guard.shell.escapes import decode

        decoded, cut = decode(text, "echo")
        if escapes:
            text, ending = decoded, "" if cut else ending
        elif decoded != text and shell.capturing:
            shell.note("unknown", "backslashes for echo, which zsh and sh read as escapes")
    shell.output.append(text + ending)


def _printf(shell: Shell, argv: list[str]) -> None:
    from tool_guard.shell.builtins.formats import formatted
    from tool_guard.shell.builtins.options import may_be_option, split_options

    options, operands = split_options(shell, argv, "v")
    if operands and may_be_option(operands[0]) and "--" not in argv:
        shell.note("unknown", "a format for printf that may be an option")
    text = formatted(shell, operands[0], operands[1:]) if operands else ""
    shell.trace.step(len(text) // 256)
    if "v" in options:
        from tool_guard.shell.values import assign_named

        if operands:
            assign_named(shell, options["v"], text.partition("\0")[0])
    else:
        _show_sources(shell)
        shell.output.append(text if is_known("".join(options)) else UNKNOWN)


COMMANDS = {"echo": _echo, "printf": _printf}
