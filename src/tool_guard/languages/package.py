"""A script of package.json. `command.argv` is the file, the script's name, and further arguments."""

from __future__ import annotations

from tool_guard.core.disk import absolute
from tool_guard.core.effects import Kind
from tool_guard.core.trace import Command
from tool_guard.programs.manifests import parse_json, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tool_guard.core.trace import Trace


def analyse(text: str, command: Command, trace: Trace) -> None:
    path, name, *arguments = command.argv
    trace.add(Kind.RUN, f"the package script {name}")
    package = parse_json(text)
    if package is None:
        trace.add(Kind.UNKNOWN, "a package.json that cannot be read")
    folder = absolute(path, command.cwd).rpartition("/")[0]
    scripts = table(package, "scripts")
    for step in (f"pre{name}", name, f"post{name}"):
        script = scripts.get(step)
        if isinstance(script, str):
            extra = arguments if step == name else []
            line = f'{script} "$@"' if extra else script
            trace.code("sh", line, Command(["sh", *extra], folder, command.env, command.stdin))
