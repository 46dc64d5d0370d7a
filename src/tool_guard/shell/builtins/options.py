"""The options of a builtin, which all follow one convention."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import is_known
from tool_guard.shell.state import is_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.process import Shell


def split_options(shell: Shell, argv: list[str], valued: str = "") -> tuple[dict[str, str], list[str]]:
    """Each option letter with its value, and the operands. The letters in `valued` take a value."""
    options: dict[str, str] = {}
    at = 1
    while at < len(argv):
        argument = argv[at]
        if argument[:1] != "-" or argument == "-":
            break
        at += 1
        if argument == "--":
            break
        for index, letter in enumerate(argument[1:], 2):
            options[letter] = ""
            if not is_known(letter):
                shell.note(Kind.UNKNOWN, f"an option of {argv[0]} that cannot be worked out")
            elif letter in valued:
                options[letter] = argument[index:] or (argv[at] if at < len(argv) else "")
                at += index == len(argument)
                break
    return options, argv[at:]


def may_be_option(argument: str) -> bool:
    return not is_known(argument[:1]) and not is_number(argument)
