"""Builtins that run other code: `eval`, `source`, `exec`, `command`, `builtin` and `trap`."""

from __future__ import annotations

from stat import S_ISREG, S_IXOTH

from tool_guard.core.disk import absolute, is_within
from tool_guard.core.effects import Kind
from tool_guard.core.limits import too_large
from tool_guard.core.text import UNKNOWN, Origin, file_behind, gap_from, gap_of, is_known, unix_text, without_origins
from tool_guard.core.trace import IN_PROJECT_CODE, LOADED, STANDARD_INPUT
from tool_guard.secrets.environment import SOURCED
from tool_guard.secrets.files import is_env_file, is_private_settings
from tool_guard.secrets.values import is_secret
from tool_guard.shell.builtins.options import split_options
from tool_guard.shell.expand.assignments import restored, snapshot
from tool_guard.shell.state import same, texts_of, union, widened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from tool_guard.shell.process import Builtin, Shell
    from tool_guard.shell.state import Outcome, State, States

_SYSTEM = ("/etc/", "/opt/", "/usr/")
_BETWEEN_COMMANDS = ("DEBUG", "ERR", "RETURN", "CHLD", "SIGCHLD")


def _inside(shell: Shell, script: str, states: States) -> Outcome:
    """Evaluate the script as the work of the running builtin."""
    with shell.trace.setting(part=shell.part), shell.budget:
        return shell.evaluate(script, states)


def _eval(shell: Shell, argv: list[str]) -> Outcome:
    return _inside(shell, " ".join(argv[2:] if argv[1:2] == ["--"] else argv[1:]), [shell.state])


def _source(shell: Shell, argv: list[str]) -> Outcome | None:
    _, operands = split_options(shell, argv)
    if not operands:
        return None
    path, state, trace = operands[0], shell.state, shell.trace
    script = shell.world.piped(path)
    if path in STANDARD_INPUT or (script is None and path.startswith("/dev/fd/")):
        number = path.rpartition("/")[2]
        script = shell.input(int(number[:9]) if number.isdecimal() else 0)
        script = UNKNOWN if script is None else script
    if script and file_behind(script):
        path, script = file_behind(script), None
    if script is not None:
        return _sourced(shell, script, path, operands[1:])
    shell.touch(Kind.READ if state.options & {"xtrace", "verbose"} else Kind.USE, path)  # both print each assignment
    with trace.setting(part=shell.part):
        trace.add(Kind.RUN, path)
    path, script = trace.world.origin_of(path, state.cwd)
    if script is not None:
        return _sourced(shell, script, path, operands[1:])
    if not is_known(path.rpartition("/")[2]):
        shell.note_code(path, Kind.OPAQUE, "a script whose name cannot be worked out")
    is_set_up = _is_set_up(shell, absolute(path, state.cwd))
    script = None if is_set_up else trace.world.text_of(path, state.cwd)
    if script is None:
        if not is_set_up and shell.world.is_too_large(path, state.cwd):
            shell.note(Kind.UNREAD, too_large(path))
        shell.output.append(UNKNOWN)
        return None
    on_disk, shell.on_disk = shell.on_disk, True
    with trace.setting(excused=IN_PROJECT_CODE, scripts=(*trace.scripts, absolute(path, state.cwd))):
        ends = _sourced(shell, unix_text(script), path, operands[1:])[0]
    shell.on_disk = on_disk
    ends = [_after_set_up(state, end, absolute(path, state.cwd)) for end in widened(ends)]
    return ends, ends


def _is_set_up(shell: Shell, path: str) -> bool:
    """The user's start-up files and version managers are theirs to trust, and would bury the call in effects."""
    if path[0] != "/" or is_env_file(path):
        return False
    real, home = shell.world.resolve(path), shell.world.home
    if is_within(real, shell.first_folder) and shell.first_folder != home:
        return False
    return real.startswith((f"{home}/.", *_SYSTEM)) or "/etc/profile.d/" in real


def _after_set_up(before: State, after: State, path: str) -> State:
    """What a script on disk exports is the project's business. To print a secret of it is to show the file."""
    changed = {
        name: "".join(texts_of(new)) for name, new in after.variables.items() if new != before.variables.get(name)
    }
    tells = is_secret
    if is_env_file(path) or is_private_settings(path):
        from tool_guard.secrets.contents import is_secret_setting as tells
    secrets = {value for name, value in changed.items() if tells(name, value)}
    hidden = {
        name: gap_from(Origin.FILE, path) if any(secret in value for secret in secrets) else gap_of(value)
        for name, value in changed.items()
        if value in secrets or is_env_file(path)
    }
    # A program that lists its environment finds them there.
    env = {**before.env, SOURCED: gap_of(before.env.get(SOURCED, ""), *hidden.values())} if hidden else before.env
    if changed:
        env = {**env, LOADED: f"{env.get(LOADED, '')}\n{without_origins(path)}"}
    named = {name: gap_from(Origin.VARIABLE, f"{name}={path}", gap) for name, gap in hidden.items()}
    return after.but(variables={**after.variables, **named}, env=env)


def _sourced(shell: Shell, script: str, path: str, arguments: list[str]) -> Outcome:
    before, jumps = shell.state, len(shell.jumps)
    if shell.calls.count(f"source {path}") > 1:
        shell.note(Kind.OPAQUE, "a script that sources itself")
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
    if shell.is_program(name) and is_known(name) and "/" not in name and "PATH" not in state.env and not trace.remote:
        for folder in ("/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew/bin"):
            path = f"{folder}/{name}"
            found = trace.world.disk.status(trace.world.resolve(path))
            if found is not None and S_ISREG(found.st_mode) and found.st_mode & S_IXOTH:
                return path + "\n"
    return UNKNOWN


def _wrapped(shell: Shell, command: list[str], program: bool = False) -> Outcome:
    source = " ".join(command)
    with shell.trace.setting(part=shell.part), shell.budget:
        return shell.run_program(command, source) if program else shell.dispatch(command, source, False)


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
        shell.note(Kind.OPAQUE if changes and signals != ["ERR"] else Kind.UNKNOWN, "a trap that runs between commands")


COMMANDS: Mapping[str, Builtin] = {
    "eval": _eval,
    "source": _source,
    ".": _source,
    "exec": _exec,
    "command": _command,
    "builtin": _command,
    "trap": _trap,
}
