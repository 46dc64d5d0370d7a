"""Finds what a command's name stands for: a block, an alias, a function, a cmdlet, a script or a program."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import UNKNOWN, Split, is_known
from tool_guard.programs.catalog import find
from tool_guard.programs.matching import read
from tool_guard.programs.windows import located, matches
from tool_guard.windows_shells.powershell.aliases import ALIASES, ALSO_PROGRAMS
from tool_guard.windows_shells.powershell.binding import Binding
from tool_guard.windows_shells.powershell.cmdlets import run_cmdlet
from tool_guard.windows_shells.powershell.state import Argument
from tool_guard.windows_shells.session import ALIAS, FUNCTION
from tool_guard.windows_shells.values import (
    Block,
    Either,
    File,
    Some,
    combinations,
    each,
    gap,
    lines,
    merged,
    stream,
    text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tool_guard.windows_shells.powershell.state import PowerShell
    from tool_guard.windows_shells.values import Item, Value

_MODULES = [f"microsoft.powershell.{name}" for name in ("archive", "core", "management", "security", "utility")]


def run_command(shell: PowerShell, target: Item, arguments: Sequence[Argument], piped: Value | None) -> Value:
    if isinstance(target, Block):
        return shell.call(target, arguments, piped)
    name, source = text([target]), shell.source
    module, _, member = name.partition("\\")
    if module.lower() in _MODULES and member.replace("-", "").isalnum():
        name = member
    lower, outputs = name.lower(), []
    with shell.trace.budget:
        for other in shell.variables.get(ALIAS + lower, ()):
            outputs += [run_command(shell, other, arguments, piped)] if other not in (UNKNOWN, target) else []
    cmdlet = ALIASES.get(lower, name).lower()
    for key in dict.fromkeys([lower, cmdlet]):
        for body in shell.variables.get(FUNCTION + key, ()):
            outputs += [shell.call(body, arguments, piped)] if isinstance(body, Block) else []
    shell.source = source
    # There are ways round a function, so it never hides what is described under its name.
    if UNKNOWN in shell.get(FUNCTION + lower) or find(cmdlet, shell.programs):
        outputs += _built_in(shell, name, cmdlet, arguments, piped)
    return merged(outputs)


def _built_in(shell: PowerShell, name: str, cmdlet: str, given: Sequence[Argument], piped: Value | None) -> list[Value]:
    if cmdlet in ("cd..", "cd\\", "cd~"):  # PowerShell's own functions
        name, cmdlet, given = "cd", "set-location", [Argument([cmdlet[2:]])]
    is_plain = is_known(cmdlet) and cmdlet.replace("-", "").isalnum()
    description = find(cmdlet, shell.programs) if is_plain else None
    is_guess = is_plain and description is None  # PowerShell tries `Get-Content` for `Content`
    description = find(f"get-{cmdlet}") if is_guess else description
    if description is None or "cmdlet" not in description.root.styles:
        return _programs(shell, _command_lines(shell, name, given), piped)
    implied = [Argument(["Directory"], "-ItemType")] if name.lower() in ("md", "mkdir") else []
    bound = Binding(description, [*implied, *given])
    if name.lower() not in ALSO_PROGRAMS and not is_guess:
        return [run_cmdlet(shell, bound, piped)]
    # It is read in each way that accepts the arguments, and in both if neither does.
    programs = _command_lines(shell, name, given)
    is_program = not read(programs[0]).unlisted and not any(map(_has_block, given))
    outputs = _programs(shell, programs, piped) if is_program or bound.unlisted or is_guess else []
    if is_program and bound.unlisted:
        return outputs
    output = run_cmdlet(shell, bound, piped)
    return [output] if any(isinstance(item, File) for item in output) else [output, *outputs]


def _has_block(argument: Argument) -> bool:
    return any(not isinstance(item, str) for item in argument.value or ())


def _programs(shell: PowerShell, command_lines: list[list[str]], piped: Value | None) -> list[Value]:
    return [lines(shell.start(argv, stream(piped))) for argv in command_lines]


def _command_lines(shell: PowerShell, name: str, arguments: Sequence[Argument]) -> list[list[str]]:
    choices: list[Sequence[str]] = [[name]]
    for argument in arguments:
        value = argument.value
        if value is None or argument.parameter:
            choices.append([argument.parameter + ("" if value is None else ":" + text(value, ","))])
        elif argument.is_list:
            choices.append([text(value, ",")])
        elif isinstance(value, Either):
            choices.append(each(value))
        elif len(value) == 1 and isinstance(value[0], Block) and name.lower().startswith(("pwsh", "powershell")):
            choices.append([value[0].body.text])
            value[0].has_run = True
        elif isinstance(value, Some) and not all(isinstance(item, File) for item in value):
            shell.note(Kind.UNKNOWN, f"{name} with arguments that cannot be worked out")
            choices += [[word] for word in [*each(value), Split(text(gap(value)))]]
        else:
            for word in each(value):
                if argument.is_bare and (word[:1] == "~" or "*" in word) and word[0] != "-" and "\\" not in word:
                    cwd = shell.folders[0]
                    word = located(word, cwd, shell.trace.world) if word[0] == "~" else word
                    choices += [[path] for path in matches(word, cwd, shell.trace)]
                else:  # a gap may be an array, and so several arguments
                    choices.append([Split(word) if not is_known(word[:1]) and not isinstance(word, File) else word])
    return combinations(choices)
