"""The table of commands. Only the module of the command that was asked for is imported."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from tool_guard import __version__
from tool_guard.cli.errors import fail

# Command -> its module. The module holds a function of the command's name, or a Typer group of that name.
COMMANDS = {
    "init": "setup",
    "install": "setup",
    "uninstall": "setup",
    "doctor": "setup",
    "trust": "policies",
    "validate": "policies",
    "check": "check",
    "status": "sessions",
    "session": "sessions",
    "approve": "sessions",
    "hook": "sessions",
    "log": "log",
    "schema": "team",
    "test": "team",
    "replay": "team",
    "suggest": "team",
    "report": "team",
    "run": "confine",
    "mcp-proxy": "confine",
}
# These take words that are meant for something else, options included.
PASS_THROUGH = ("session", "run", "mcp-proxy")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tool-guard {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Decide allow, ask or deny for every tool call of an AI coding agent.

    Start with `tool-guard init` in a project.
    """


def run(arguments: Sequence[str]) -> None:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f"tool_guard.cli.{COMMANDS[name]}"), name.replace("-", "_"))
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            passes = {"ignore_unknown_options": True, "allow_interspersed_args": False}
            summary = command.__doc__.partition("\n")[0]  # or the list of commands cuts it short
            app.command(name, short_help=summary, context_settings=passes if name in PASS_THROUGH else None)(command)
    try:
        app(list(arguments), prog_name="tool-guard")
    except OSError as error:
        sys.exit(fail(f"{error.strerror}: {error.filename}" if error.filename else str(error)).exit_code)
    except Exception as error:
        sys.exit(fail(f"internal error: {type(error).__name__}: {error}", "Please report this.").exit_code)
