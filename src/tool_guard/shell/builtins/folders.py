"""`cd` and its kin. Where the folder may not be there, the script goes on in both places."""

from __future__ import annotations

from posixpath import normpath

from tool_guard.core.disk import MAX_PATH, absolute
from tool_guard.core.text import BELOW, UNKNOWN, gap_of, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell
    from tool_guard.shell.state import Outcome


def _variable(shell: Shell, name: str) -> str:
    from tool_guard.shell.expand.variables import text_of

    return text_of(shell, name) or ""


def _cd(shell: Shell, argv: list[str]) -> Outcome:
    operands = argv[1:]
    options: dict[str, str] = {}
    if operands and operands[0][:1] == "-":
        from tool_guard.shell.builtins.options import split_options

        options, operands = split_options(shell, argv)
    if len(operands) > 1 or not set(options) <= set("LPe"):  # an error in bash, but zsh goes somewhere
        return _enter(shell, UNKNOWN)
    if operands == ["-"]:
        previous = _variable(shell, "OLDPWD")
        shell.output.append(gap_of(previous))
        return _enter(shell, previous)
    good, bad = _enter(shell, operands[0] if operands else _variable(shell, "HOME"), "P" in options)
    return good, [shell.state] if argv[0] == "chdir" else bad  # which only `sh` and zsh have


def _enter(shell: Shell, path: str, physical: bool = False, folders: tuple[str, ...] | None = None) -> Outcome:
    state, trace = shell.state, shell.trace
    searched = state.variables.get("CDPATH") or "cdable_vars" in state.options
    if searched and path.partition("/")[0] not in ("", ".", ".."):
        path = UNKNOWN
    typed = folder = absolute(path, state.cwd)
    certain = False
    if len(typed) > MAX_PATH or not is_known(typed):
        folder = typed.partition(BELOW)[0] + UNKNOWN if BELOW in typed else typed
        folder = UNKNOWN if len(typed) > MAX_PATH or typed[0] != "/" else folder
    else:
        folder = "/" + normpath(typed).lstrip("/")
        if not trace.remote:
            # Bash takes `..` by the letter, and by the links only when that leads nowhere.
            if physical or "physical" in state.options or (".." in typed and not shell.world.can_enter(folder)):
                folder = trace.world.resolve(typed)
            certain = shell.world.can_enter(folder) and (".." not in typed or shell.world.can_enter(typed))
    if shell.traps:
        shell.jumps.append(("exit", 0, state))  # the shell may stop here, and the trap then runs in this folder
    variables = {**state.variables, "OLDPWD": state.cwd}
    variables.pop("PWD", None)
    trace.budget.spend(len(variables) // 16)
    moved = state.but(cwd=folder, variables=variables, folders=state.folders if folders is None else folders)
    return [moved], [] if certain else [state]


def _pushd(shell: Shell, argv: list[str]) -> Outcome:
    state = shell.state
    operands = argv[2:] if argv[1:2] == ["--"] else argv[1:]
    shell.output.append(UNKNOWN)
    if len(operands) == 1 and operands[0][:1] not in "+-":
        return _enter(shell, operands[0], folders=(state.cwd, *state.folders[:64]))
    if not operands and state.folders:
        return _enter(shell, state.folders[0], folders=(state.cwd, *state.folders[1:]))
    return _enter(shell, UNKNOWN, folders=(UNKNOWN,))


def _popd(shell: Shell, argv: list[str]) -> Outcome:
    folders = shell.state.folders
    shell.output.append(UNKNOWN)
    if len(argv) > 1 or not folders or not is_known(folders[0]):
        return _enter(shell, UNKNOWN, folders=(UNKNOWN,))
    return _enter(shell, folders[0], folders=folders[1:])


def _dirs(shell: Shell, argv: list[str]) -> None:
    shell.output.append(UNKNOWN)
    if any("c" in argument or not is_known(argument) for argument in argv[1:]):
        shell.state = shell.state.but(folders=(UNKNOWN,))


def _pwd(shell: Shell, argv: list[str]) -> None:
    folder = shell.state.cwd
    if "-P" in argv and is_known(folder) and not shell.trace.remote:
        folder = shell.world.resolve(folder)
    shell.output.append(folder + "\n")


COMMANDS: Mapping[str, Builtin] = {"cd": _cd, "chdir": _cd, "pushd": _pushd, "popd": _popd, "dirs": _dirs, "pwd": _pwd}
