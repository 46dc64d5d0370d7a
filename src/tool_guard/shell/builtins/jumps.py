"""Builtins that give a status, or leave a loop, a function or the shell."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import NUMBER, UNKNOWN, is_known
from tool_guard.shell.state import is_digits, is_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell
    from tool_guard.shell.state import Outcome

ANY_LOOP = -1


def _true(shell: Shell, argv: list[str]) -> Outcome:
    return [shell.state], []


def _false(shell: Shell, argv: list[str]) -> Outcome:
    return [], [shell.state]


def _jump(shell: Shell, argv: list[str]) -> Outcome | None:
    kind = argv[0]
    count = argv[1] if len(argv) > 1 else "1"
    plain = len(argv) <= 2 and is_digits(count) and len(count) < 9
    if not plain and kind != "logout" and not is_number(count) and is_known(count):  # zsh reads it as arithmetic
        shell.note(Kind.UNKNOWN, f"{kind} with something other than a number")
    if len(argv) > 2:
        shell.may_fail()
    # Outside a function or a loop these fail, and the script goes on.
    if (
        kind == "logout"
        or (kind == "return" and not shell.calls)
        or (kind in ("break", "continue") and not shell.loops)
    ):
        return None
    if shell.conditional:
        shell.output.append(UNKNOWN)  # what is printed after this point may not be
    loops = min(int(count), shell.loops) if plain and int(count) else ANY_LOOP
    shell.jumps.append((kind, loops, shell.state))
    return [], [] if plain or (len(argv) == 2 and count[:2] != "--") else [shell.state]


def _wait(shell: Shell, argv: list[str]) -> None:
    if len(argv) > 2 or (len(argv) == 2 and argv[1][:1] == "-"):
        from tool_guard.shell.builtins.options import split_options
        from tool_guard.shell.expand.variables import assign_named

        options, _ = split_options(shell, argv, "p")
        if "p" in options:
            assign_named(shell, options["p"], NUMBER)


COMMANDS: Mapping[str, Builtin] = {"true": _true, ":": _true, "false": _false, "wait": _wait} | dict.fromkeys(
    ["exit", "logout", "return", "break", "continue"], _jump
)
