"""Rewrites a tool call so that its command runs in the sandbox."""

from __future__ import annotations

from tool_guard.core.calls import Decision
from tool_guard.sandbox import bubblewrap
from tool_guard.sandbox.bubblewrap import SandboxUnavailable
from tool_guard.sandbox.plan import Plan
from tool_guard.tools import FIELDS, common_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from tool_guard.core.calls import Call
    from tool_guard.policy.layer import Layer
    from tool_guard.tools import Tool

MAX_ARGUMENT = 128 * 1024 - 1  # Linux passes no longer argument to a program
_COMMAND_FIELDS = {"Bash": FIELDS["command"], "Monitor": ["command"]}
_PLAIN_SIGNS = str.maketrans("/._-", "aaaa")
_ANY_START = "/tool_guard/sandbox/start.py"


def enforce(
    call: Call, decision: Decision, root: str, tools: Mapping[str, Tool] | None = None, layers: Sequence[Layer] = ()
) -> tuple[Decision, dict[str, Any] | None]:
    """The final decision, and the tool's whole new input if it needs one. With no sandbox to be had, a denial.

    The files of the `layers` stay read-only, whatever they are called, and the paths that they deny are masked.
    """
    input = dict(call.input)
    layers = [*layers, *[entry for layer in layers if call.agent for entry in layer.entries_for(call.agent)]]
    try:
        plan = Plan.under(layers, root, decision.sandbox or ())
        for name in _command_fields(call, tools):
            confine = confined_command if isinstance(input[name], str) else _confined
            input[name] = confine(input[name], plan)
    except (SandboxUnavailable, OSError) as error:
        reason = f"the command may run only in a sandbox, and {error}"
        instead = "Commands that are proved read-only still run."
        return decision.but(verdict="deny", rule="scope.shell", reason=reason, cause=None, instead=instead), None
    return decision, input


def confined_command(command: str, plan: Plan) -> str:
    """A line for any POSIX shell that runs `command` under bash, in the sandbox, in that shell's working folder."""
    return " ".join(map(_quoted, _confined(["bash", "-c", command], plan)))


def original_command(line: str) -> str:
    """The command in a line that `confined_command` made; any other line as it is.

    An agent can write such a line too, with folders of its own. So run what was judged, never the line itself.
    """
    import shlex  # which loads `re`

    try:
        words = shlex.split(line)
    except ValueError:
        return line
    # Another hook entry may run from another installation.
    is_ours = words[1:3] == ["-I", "-S"] and words[4:][-4:-1] == ["--", "bash", "-c"] and words[3].endswith(_ANY_START)
    return words[-1] if is_ours and " ".join(map(_quoted, words)) == line else line


def _command_fields(call: Call, tools: Mapping[str, Tool] | None) -> list[str]:
    own = tools.get(call.tool) if tools else None
    if own is None:
        names: Sequence[str] = _COMMAND_FIELDS.get(common_name(call.tool), ())
    else:
        names = [name for name, role in own.roles.items() if role == "command"]
    given = [name for name in names if call.input.get(name) is not None]
    if not given:
        raise SandboxUnavailable(f"a call of {call.tool} cannot be put in one")
    return given


def _confined(argv: Sequence[str], plan: Plan) -> list[str]:
    if any("\0" in word for word in argv):
        raise SandboxUnavailable("a command that holds a NUL cannot be passed to one")
    if any(len(word.encode(errors="replace")) > MAX_ARGUMENT for word in argv):
        raise SandboxUnavailable("it is longer than the limit of 128 KB for one")
    bubblewrap.check()
    plan.real_scope()
    return plan.command_line(argv)


def _quoted(word: str) -> str:
    """Stricter than bash needs, since any shell may read the line: zsh expands a word that starts with `=`."""
    if word.isascii() and word.translate(_PLAIN_SIGNS).isalnum():
        return word
    return "'" + word.replace("'", "'\\''") + "'"
