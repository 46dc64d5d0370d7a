"""`run`: one command in the sandbox."""

import os
from collections.abc import Sequence
from pathlib import Path

import click
from click.exceptions import Exit

from tool_guard.cli import PASS_THROUGH, PATH
from tool_guard.cli.choosing import chosen_guard
from tool_guard.cli.printing import fail
from tool_guard.sandbox import bubblewrap
from tool_guard.sandbox.plan import Plan


@click.command(context_settings=PASS_THROUGH)
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option(
    "--write",
    "-w",
    multiple=True,
    type=PATH,
    metavar="DIR",
    help="A folder that the command may write. Repeat for more.",
)
def run(command: Sequence[str], write: Sequence[Path]) -> None:
    """Run a command in the sandbox: no writes but where named, no secrets, no network.

    COMMAND: The program and its arguments.
    """
    if command[0].startswith("-"):
        raise fail(f"`{command[0]}` is not an option of `run`", "Usage: tool-guard run [--write DIR]... -- COMMAND")
    writable = [os.path.abspath(os.path.expanduser(folder)) for folder in write]
    guard = chosen_guard(None, None)
    try:
        bubblewrap.check()
        from tool_guard.sandbox import running

        plan = Plan.under(guard.layers, guard.root, writable)
        # Through a shell, so that a missing program has the usual message and status.
        status = running.run(plan, ["/bin/sh", "-c", 'exec "$@"', "tool-guard", *command])
    except bubblewrap.SandboxUnavailable as error:
        raise fail(f"the command did not run: {error}") from None
    raise Exit(status)
