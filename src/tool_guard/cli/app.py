"""The table of commands. Only the module of the command that was asked for is imported."""

import io
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from keyword import iskeyword

import click

from tool_guard import __version__
from tool_guard.cli.printing import fail
from tool_guard.core.display import one_line
from tool_guard.core.system import os
from tool_guard.policy.layer import PolicyError
from tool_guard.state import approvals
from tool_guard.wiring import WiringError

# Command -> its module. The module holds a Click command of that name.
COMMANDS = {
    "init": "setup",
    "install": "setup",
    "uninstall": "setup",
    "doctor": "setup",
    "import": "importing",
    "trust": "policies",
    "validate": "policies",
    "check": "check",
    "status": "sessions",
    "session": "sessions",
    "approve": "sessions",
    "undo": "undo",
    "hook": "sessions",
    "log": "log",
    "schema": "team",
    "test": "team",
    "replay": "team",
    "suggest": "team",
    "report": "team",
    "run": "run",
    "mcp-proxy": "proxy",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            close = "".join(f" Did you mean `{name}`?" for name in get_close_matches(cmd_name, COMMANDS, 1))
            ctx.fail(f"`{one_line(cmd_name)}` is not a command.{close}")
        module = import_module(f"tool_guard.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_") + "_" * iskeyword(cmd_name))
        command.short_help = (command.help or "").partition("\n")[0]  # or the list of commands cuts it short
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="%(prog)s %(version)s")
def _root() -> None:
    """Decide allow, ask or deny for every tool call of an AI coding agent.

    Start with `tool-guard init` in a project.
    """
    approvals.sweep()


def run(arguments: Sequence[str]) -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, as by `<&-`
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            _root(list(arguments), prog_name="tool-guard")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes again as it ends
        sys.exit(1)
    except PolicyError as error:
        sys.exit(fail(error.fault, error.mend).exit_code)
    except WiringError as error:
        sys.exit(fail(str(error), error.hint).exit_code)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not error.filename:  # only `getcwd` names none
            sys.exit(fail("the current folder has been deleted", "Change to one that exists.").exit_code)
        sys.exit(fail(f"{error.strerror}: {error.filename}" if error.filename else str(error)).exit_code)
    except Exception as error:
        sys.exit(fail(f"internal error: {type(error).__name__}: {error}", "Please report this.").exit_code)
