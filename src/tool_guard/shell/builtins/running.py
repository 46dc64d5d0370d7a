"""Builtins that run other code: `eval`, `source`, `exec`, `command`, `builtin` and `trap`."""

from __future__ import annotations

from stat import S_ISREG, S_IXOTH

from tool_guard.files import is_within
from tool_guard.model import UNKNOWN, is_known
from tool_guard.shell.assignments import restored, snapshot
from tool_guard.shell.builtins.options import split_options
from tool_guard.shell.commands import dispatch, run_program
from tool_guard.shell.flow import is_program
from tool_guard.shell.merging import same, widened
from tool_guard.shell.state import union
from tool_guard.shell.values import hiding
from tool_guard.trace import Content, Pipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.shell.flow import Shell
    from tool_guard.shell.state import Outcome, State, States

_STANDARD_INPUT = ("/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
_SYSTEM = ("/etc/", "/opt/", "/usr/")
_SECRET = ("KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH", "DSN", "DATABASE_URL")
_BETWEEN_COMMANDS = ("DEBUG", "ERR", "RETURN", "CHLD", "SIGCHLD")


def _inside(shell: Shell, script: str, states: States) -> Outcome:
    """Evaluate the script as the work of the running builtin."""
    trace = shell.trace
    outer, trace.part = trace.part, shell.part
    with trace:
        outcome = shell.evaluate(script, states)
    trace.part = outer
    return outcome


def _eval(shell: Shell, argv: list[str]) -> Outcome:
    return _inside(shell, " ".join(argv[2:] if argv[1:2] == ["--"] else argv[1:]), [shell.state])


def _source(shell: Shell, argv: list[str]) -> Outcome | None:
    _, operands = split_options(shell, argv)
    if not operands:
        return None
    path, state, trace = operands[0], shell.state, shell.trace
    script = path.text if isinstance(path, Pipe) else None
    if path in _STANDARD_INPUT or (script is None and path.startswith("/dev/fd/")):
        number = path.rpartition("/")[2]
        script = shell.input(int(number[:9]) if number.isdecimal() else 0)
        script = UNKNOWN if script is None else script
    if isinstance(script, Content):
        path, script = script.path, None
    if script is not None:
        return _sourced(shell, script, path, operands[1:])
    shell.touch("use", path)
    outer, trace.part = trace.part, shell.part
    trace.add("run", path)
    trace.part = outer
    script = trace.written(path, state.cwd)
    if isinstance(script, Content):  # a copy of another file
        path = script.path
        script = trace.written(path, "/")
    if script is not None:
        return _sourced(shell, script, path, operands[1:])
    if not is_known(path.rpartition("/")[2]):
        shell.note_code(path, "opaque", "a script whose name cannot be worked out")
    script = None if _is_set_up(shell, trace.absolute(path, state.cwd)) else trace.text_of(path, state.cwd)
    if script is None:
        shell.output.append(UNKNOWN)
        return None
    on_disk, shell.on_disk = shell.on_disk, True
    with trace.following():
        ends = _sourced(shell, script.removeprefix("\ufeff").replace("\r\n", "\n"), path, operands[1:])[0]
    shell.on_disk = on_disk
    ends = [_after_set_up(state, end, trace.absolute(path, state.cwd)) for end in widened(ends)]
    return ends, ends


def _is_set_up(shell: Shell, path: str) -> bool:
    """The user's start-up files and version managers are theirs to trust, and would bury the call in effects."""
    if path[0] != "/" or _holds_secrets(path):
        return False
    real, home = shell.trace.resolve(path), shell.trace.files.home
    if is_within(real, shell.first_folder) and shell.first_folder != home:
        return False
    return real.startswith((f"{home}/.", *_SYSTEM)) or "/etc/profile.d/" in real


def _holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(".env") or name.endswith(".env")


def _after_set_up(before: State, after: State, path: str) -> State:
    """What a script on disk exports is the project's business. What may be a secret stays off the record."""
    all_secret = _holds_secrets(path)
    hidden = {
        variable: hiding(path)
        for variable, value in after.variables.items()
        if value != before.variables.get(variable) and (all_secret or any(word in variable.upper() for word in _SECRET))
    }
    sourced = (*after.sourced, path) if hidden and path not in after.sourced else after.sourced
    return after.but(variables={**after.variables, **hidden}, env=before.env, sourced=sourced)


def _sourced(shell: Shell, script: str, path: str, arguments: list[str]) -> Outcome:
    before, jumps = shell.state, len(shell.jumps)
    if shell.calls.count(f"source {path}") > 1:
        shell.note("opaque", "a script that sources itself")
        return [before], [before]
    state = before.but(variables={**before.variables, "BASH_SOURCE": path})
    if arguments:
        state.arguments = [*before.arguments[:1], *arguments]
    shell.calls.append(f"source {path}")
    ends = union(*_inside(shell, script, [state]))
    shell.calls.pop()
    ends = union(ends, shell.land("return", jumps))
    ends = [restored(end, snapshot(before, ["BASH_SOURCE"])) for end in ends]
    if arguments:
        ends = [end.but(arguments=before.arguments) if end.arguments is state.arguments else end for end in ends]
    return ends, ends


def _exec(shell: Shell, argv: list[str]) -> Outcome | None:
    _, command = split_options(shell, argv, "a")
    if not command:
        return None
    outcome = _wrapped(shell, command, program=True)
    if shell.capturing:
        shell.output.append(UNKNOWN)  # what later commands seem to print is never printed
    return outcome


def _command(shell: Shell, argv: list[str]) -> Outcome | None:
    options, command = split_options(shell, argv)
    if "v" in options or "V" in options:
        shell.output.append(_location(shell, command[0]) if len(command) == 1 and "V" not in options else UNKNOWN)
        return None
    return _wrapped(shell, command) if command else None


def _location(shell: Shell, name: str) -> str:
    """Known only for a program that is installed: for any other, `$(command -v name) rm x` runs rm."""
    state, trace = shell.state, shell.trace
    if is_program(name, state) and is_known(name) and "/" not in name and "PATH" not in state.env and not trace.remote:
        for folder in ("/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew/bin"):
            path = f"{folder}/{name}"
            found = trace.files.status(trace.resolve(path))
            if found is not None and S_ISREG(found.st_mode) and found.st_mode & S_IXOTH:
                return path + "\n"
    return UNKNOWN


def _wrapped(shell: Shell, command: list[str], program: bool = False) -> Outcome:
    trace = shell.trace
    source = " ".join(command)
    outer, trace.part = trace.part, shell.part
    with trace:
        outcome = run_program(shell, command, source) if program else dispatch(shell, command, source, False)
    trace.part = outer
    return outcome


def _trap(shell: Shell, argv: list[str]) -> None:
    options, operands = split_options(shell, argv)
    if options or not operands:
        shell.output.append(UNKNOWN)
        return
    script, *signals = operands
    if (not signals and is_known(script)) or script in ("-", ""):
        return
    shell.traps.append(script)
    if any(signal.upper() in _BETWEEN_COMMANDS or not is_known(signal) for signal in signals):
        state, source, jumps = shell.state, shell.source, len(shell.jumps)
        ends = union(*_inside(shell, script, [state]))
        del shell.jumps[jumps:]
        shell.state, shell.source = state, source
        changes = not all(same(end, state) for end in ends)
        shell.note("opaque" if changes and signals != ["ERR"] else "unknown", "a trap that runs between commands")


def run_traps(shell: Shell, states: States, start: int) -> None:
    """Every trap that was set is taken to run at the end, even one that was later replaced."""
    printed = len(shell.output)
    done = set()
    while len(shell.traps) > start:
        script = shell.traps.pop()
        if script not in done:
            done.add(script)
            shell.source = script
            with shell.trace:
                shell.evaluate(script, states or [shell.state])
    shell.blur(printed)


COMMANDS = {
    "eval": _eval,
    "source": _source,
    ".": _source,
    "exec": _exec,
    "command": _command,
    "builtin": _command,
    "trap": _trap,
}
