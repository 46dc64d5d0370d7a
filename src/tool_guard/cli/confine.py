"""`run` and `mcp-proxy`: commands that start another program under the guard."""

import os
from pathlib import Path
from typing import Annotated

import typer

from tool_guard.cli.errors import fail


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The program and its arguments.")],
    write: Annotated[
        list[Path] | None,
        typer.Option("--write", "-w", metavar="DIR", help="A folder that the command may write. Repeat for more."),
    ] = None,
) -> None:
    """Run a command in the sandbox: no writes but where named, no secrets, no network."""
    from tool_guard.sandbox import bubblewrap, running

    if command[0].startswith("-"):
        raise fail(f"`{command[0]}` is not an option of `run`", "Usage: tool-guard run [--write DIR]... -- COMMAND")
    writable = [os.path.abspath(folder.expanduser()) for folder in write or ()]
    try:
        bubblewrap.check()
        # Through a shell, so that a missing program has the usual message and status.
        status = running.run(["/bin/sh", "-c", 'exec "$@"', "tool-guard", *command], writable, _project_root())
    except bubblewrap.SandboxUnavailable as error:
        raise fail(f"the command did not run: {error}") from None
    raise typer.Exit(status)


def _project_root() -> str:
    here = Path.cwd()
    marked = (
        folder for folder in (here, *here.parents) for mark in (".safe-agent", ".git") if (folder / mark).exists()
    )
    return str(next(marked, here))


def mcp_proxy(
    server: Annotated[list[str], typer.Argument(metavar="-- SERVER...", help="The command that starts the server.")],
    name: Annotated[
        str | None,
        typer.Option(help="Policies know the server's tools as mcp__NAME__TOOL. Default: from the command."),
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The project whose policy applies. Default: this folder."),
    ] = None,
) -> None:
    """Guard an MCP server for any client, over standard input and output."""
    if server[0].startswith("-"):
        raise fail(f"`{server[0]}` is not an option of `mcp-proxy`", "Usage: tool-guard mcp-proxy -- SERVER...")
    try:
        from tool_guard.integrations.mcp.process import serve
    except ImportError as error:
        raise fail(str(error)) from None
    raise typer.Exit(serve(server, name, os.path.abspath(project or ".")))
